#include "io/picture/canvas.h"

#include "base/portable.h"
#include "io/disk.h"

#include <string.h>

#ifdef HEAT_HAVE_PNG
#include <png.h>
#include <zlib.h>
#endif

HeatStatus heat_canvas_create(HeatCanvas *canvas, int width, int height, HeatError *error)
{
    const size_t count = (size_t)width * (size_t)height;
    *canvas = (HeatCanvas){width, height, heat_allocate(count, sizeof(HeatColour), error)};
    if (!canvas->pixels) {
        return HEAT_FAILED;
    }
    memset(canvas->pixels, 255, count * sizeof(HeatColour));
    return HEAT_OK;
}

void heat_canvas_fill(HeatCanvas *canvas, HeatRectangle area, HeatColour colour)
{
    const int64_t right = heat_least(area.left + area.width, canvas->width);
    const int64_t bottom = heat_least(area.top + area.height, canvas->height);
    for (int64_t y = heat_most(area.top, 0); y < bottom; y++) {
        for (int64_t x = heat_most(area.left, 0); x < right; x++) {
            canvas->pixels[y * canvas->width + x] = colour;
        }
    }
}

static double distance_to_line(HeatPoint point, HeatPoint from, HeatPoint to)
{
    const HeatPoint along = {to.x - from.x, to.y - from.y};
    const HeatPoint away = {point.x - from.x, point.y - from.y};
    const double square = along.x * along.x + along.y * along.y;
    const double share =
        square > 0 ? heat_share_within((away.x * along.x + away.y * along.y) / square) : 0;
    const HeatPoint off = {away.x - share * along.x, away.y - share * along.y};
    return sqrt(off.x * off.x + off.y * off.y);
}

void heat_canvas_line(HeatCanvas *canvas, HeatPoint from, HeatPoint to, double width,
                      HeatColour ink)
{
    const double reach = (width + 1) / 2;
    const int left = (int)fmax(fmin(from.x, to.x) - reach, 0);
    const int right = (int)fmin(fmax(from.x, to.x) + reach, canvas->width - 1);
    const int top = (int)fmax(fmin(from.y, to.y) - reach, 0);
    const int bottom = (int)fmin(fmax(from.y, to.y) + reach, canvas->height - 1);
    for (int y = top; y <= bottom; y++) {
        for (int x = left; x <= right; x++) {
            const double cover = reach - distance_to_line((HeatPoint){x + 0.5, y + 0.5}, from, to);
            if (cover <= 0) {
                continue;
            }
            const HeatColour shade = heat_colour_mix(HEAT_WHITE, ink, cover);
            uint8_t *rgb = canvas->pixels[y * canvas->width + x].rgb;
            for (int n = 0; n < 3; n++) {
                rgb[n] = (uint8_t)heat_least(rgb[n], shade.rgb[n]);
            }
        }
    }
}

#ifdef HEAT_HAVE_PNG
/* libpng would print its errors. */
static void give_up(png_structp png, const char *message)
{
    (void)message;
    png_longjmp(png, 1);
}

/* Each row as its difference from the last, in runs: several times faster than libpng's default. */
static bool write_rows(png_structp png, png_infop info, const HeatCanvas *canvas, FILE *file)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    png_init_io(png, file);
    png_set_filter(png, 0, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_set_IHDR(png, info, (png_uint_32)canvas->width, (png_uint_32)canvas->height, 8,
                 PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, 0, 0);
    png_write_info(png, info);
    for (ptrdiff_t y = 0; y < canvas->height; y++) {
        png_write_row(png, canvas->pixels[y * canvas->width].rgb);
    }
    png_write_end(png, NULL);
    return true;
}

static bool write_png(const HeatCanvas *canvas, FILE *file)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, NULL);
    png_infop info = png_create_info_struct(png);
    const bool is_written = info && write_rows(png, info, canvas, file);
    png_destroy_write_struct(&png, &info);
    return is_written;
}
#endif

HeatStatus heat_canvas_save(const HeatCanvas *canvas, const char *path, HeatError *error)
{
#ifdef HEAT_HAVE_PNG
    HeatDraft draft;
    if (heat_draft_open(&draft, path, error) == HEAT_OK && !write_png(canvas, draft.file)) {
        heat_draft_fail(&draft, error);
    }
    return heat_draft_close(&draft, error);
#else
    (void)canvas;
    return heat_fail(error, HEAT_FAILED, "cannot write %s: this build has no libpng", path);
#endif
}
