#include "io/picture/plot.h"

#include <string.h>

enum {
    FLAT_CELL_PIXELS = 16 /* cells this large are drawn as they are, not blended */
};

static const HeatColour outline_ink = {{0, 190, 180}};
static const HeatColour liquidus_ink = {{0, 90, 255}};
static const double MOST_OUTLINE = 0.08; /* of the pixels: more stay faint, to show the field */
static const double FAINT = 0.3;

/* Where a column or a row of pixels lies among the samples. */
typedef struct {
    int own, other; /* the sample that it is in, and the next on its side of that one's centre */
    double share;   /* of the way from the one's centre to the other's */
    double apart;   /* in pixels, those centres */
} Seat;

/* A value, and how much it changes over a pixel. */
typedef struct {
    double value, slope;
} Shade;

static double edge_of(const HeatGrid *grid, const HeatSlice *slice, int n, int sample)
{
    return heat_slice_place(grid, slice, n, (double)slice->first[n][sample] - 0.5);
}

static double centre_of(const HeatGrid *grid, const HeatSlice *slice, int n, int sample)
{
    return (edge_of(grid, slice, n, sample) + edge_of(grid, slice, n, sample + 1)) / 2;
}

static void seat_pixels(const HeatGrid *grid, const HeatSlice *slice, int n, Seat *seats)
{
    const int last = slice->count[n] - 1;
    for (int pixel = 0, own = 0; pixel < slice->pixels[n]; pixel++) {
        while (own < last && edge_of(grid, slice, n, own + 1) <= pixel + 0.5) {
            own++;
        }
        const double centre = centre_of(grid, slice, n, own);
        const int other =
            (int)(pixel + 0.5 < centre ? heat_most(own - 1, 0) : heat_least(own + 1, last));
        const double apart =
            other == own ? INFINITY : fabs(centre_of(grid, slice, n, other) - centre);
        seats[pixel] = (Seat){own, other, fabs(pixel + 0.5 - centre) / apart, apart};
    }
}

/* Bilinear between four samples. The field is taken to be flat towards one in the surroundings. */
static Shade shade_at(const HeatSlice *slice, Seat x, Seat y)
{
    const float *row = slice->values + (ptrdiff_t)y.own * slice->count[0];
    const float *next = slice->values + (ptrdiff_t)y.other * slice->count[0];
    const double own = row[x.own];
    const double across = row[x.other] - own;
    const double up = next[x.own] - own;
    const double twist = next[x.other] - own - across - up;
    const double terms[3] = {isnan(across) ? 0 : across, isnan(up) ? 0 : up,
                             isnan(twist) ? 0 : twist};
    const double slopes[2] = {(terms[0] + y.share * terms[2]) / x.apart,
                              (terms[1] + x.share * terms[2]) / y.apart};
    return (Shade){own + x.share * terms[0] + y.share * (terms[1] + x.share * terms[2]),
                   sqrt(slopes[0] * slopes[0] + slopes[1] * slopes[1])};
}

/* How much of a pixel an isotherm covers. They fade where they would crowd, and there are none on a
 * plateau or at the ends of the scale, where they would only trace round-off. */
static double isotherm_cover(const HeatTicks *ticks, Shade shade)
{
    if (shade.slope < 1e-5) {
        return 0;
    }
    const double steps = rint((shade.value - ticks->share[0]) / ticks->share_step);
    const double level = ticks->share[0] + steps * ticks->share_step;
    const double off = fabs(shade.value - level);
    if (off > 1.1 * shade.slope || level < 0.005 || level > 0.995) {
        return 0;
    }
    return (1.1 - off / shade.slope) *
           heat_share_within(ticks->share_step / shade.slope / 6 - 0.25);
}

static inline HeatColour colour_of(const HeatColour *palette, Shade shade,
                                   const HeatTicks *isotherms)
{
    if (isnan(shade.value)) {
        return HEAT_WHITE;
    }
    const double share = heat_share_within(shade.value);
    const HeatColour colour = palette[(int)rint(share * (HEAT_PALETTE_SIZE - 1))];
    const double cover = isotherm_cover(isotherms, shade);
    return cover > 0 ? heat_colour_mix(colour, HEAT_WHITE, (0.3 + 0.45 * share) * cover) : colour;
}

/* Of a frame, counted from its foot. */
static HeatColour *row_of(const HeatCanvas *canvas, HeatRectangle frame, int y)
{
    return canvas->pixels + frame.left +
           (ptrdiff_t)(frame.top + frame.height - 1 - y) * canvas->width;
}

static bool are_parted(const HeatSlice *slice, int sample, int other)
{
    const int kinds[2] = {slice->kinds[sample], slice->kinds[other]};
    return kinds[0] != kinds[1] && heat_most(kinds[0], kinds[1]) < HEAT_SLICE_OUTSIDE;
}

/* Tints the pixels that lie beside another material. Returns their share of the map. */
static double outline(HeatCanvas *canvas, HeatRectangle frame, const HeatSlice *slice,
                      const Seat *columns, const Seat *rows, double strength)
{
    const int width = slice->count[0];
    int count = 0;
    for (int y = 0; y < frame.height; y++) {
        HeatColour *pixels = row_of(canvas, frame, y);
        for (int x = 0; x < frame.width; x++) {
            const int own = rows[y].own * width + columns[x].own;
            if (are_parted(slice, own, rows[y].own * width + columns[x - (x > 0)].own) ||
                are_parted(slice, own, rows[y - (y > 0)].own * width + columns[x].own)) {
                pixels[x] = heat_colour_mix(pixels[x], outline_ink, strength);
                count++;
            }
        }
    }
    return (double)count / frame.width / frame.height;
}

bool heat_plot_map(HeatCanvas *canvas, HeatRectangle frame, const HeatGrid *grid,
                   const HeatSlice *slice, const HeatTicks *isotherms)
{
    HeatColour palette[HEAT_PALETTE_SIZE];
    heat_palette_fill(palette);
    Seat columns[HEAT_MAX_SLICE_PIXELS] = {0};
    Seat rows[HEAT_MAX_SLICE_PIXELS] = {0};
    seat_pixels(grid, slice, 0, columns);
    seat_pixels(grid, slice, 1, rows);
    const bool is_flat = frame.width >= FLAT_CELL_PIXELS * slice->count[0] &&
                         frame.height >= FLAT_CELL_PIXELS * slice->count[1];
    for (int y = 0; y < frame.height; y++) {
        HeatColour *pixels = row_of(canvas, frame, y);
        for (int x = 0; x < frame.width; x++) {
            const Shade flat = {slice->values[rows[y].own * slice->count[0] + columns[x].own], 0};
            pixels[x] = colour_of(palette, is_flat ? flat : shade_at(slice, columns[x], rows[y]),
                                  isotherms);
        }
    }
    const size_t samples = (size_t)slice->count[0] * (size_t)slice->count[1];
    const bool is_mixed = memcmp(slice->kinds, slice->kinds + 1, samples - 1) != 0;
    const double share = is_mixed ? outline(canvas, frame, slice, columns, rows, FAINT) : 0;
    if (share > 0 && share < MOST_OUTLINE) {
        outline(canvas, frame, slice, columns, rows, 1);
    }
    return share > 0;
}

bool heat_plot_liquidus(HeatCanvas *canvas, HeatRectangle frame, const HeatPicture *picture,
                        const HeatSlice *slice)
{
    const HeatCase *problem = picture->problem;
    const HeatValueRange range = heat_range_between(picture->min, picture->max);
    Seat columns[HEAT_MAX_SLICE_PIXELS] = {0};
    Seat rows[HEAT_MAX_SLICE_PIXELS] = {0};
    seat_pixels(&problem->grid, slice, 0, columns);
    seat_pixels(&problem->grid, slice, 1, rows);
    bool is_drawn = false;
    for (int y = 0; y < frame.height && heat_case_melts(problem); y++) {
        HeatColour *pixels = row_of(canvas, frame, y);
        for (int x = 0; x < frame.width; x++) {
            const int kind = slice->kinds[rows[y].own * slice->count[0] + columns[x].own];
            if (kind >= problem->material_count || !problem->materials[kind].melts) {
                continue;
            }
            const Shade shade = shade_at(slice, columns[x], rows[y]);
            const double level = heat_range_share(range, problem->materials[kind].liquidus);
            const double cover = 1.6 - fabs(shade.value - level) / shade.slope;
            if (shade.slope >= 1e-5 && cover > 0) {
                pixels[x] = heat_colour_mix(pixels[x], liquidus_ink, heat_share_within(cover));
                is_drawn = true;
            }
        }
    }
    return is_drawn;
}

void heat_plot_bar(HeatCanvas *canvas, HeatRectangle frame, const HeatTicks *isotherms)
{
    HeatColour palette[HEAT_PALETTE_SIZE];
    heat_palette_fill(palette);
    for (int y = 0; y < frame.height; y++) {
        const HeatRectangle row = {frame.left, frame.top + frame.height - 1 - y, frame.width, 1};
        heat_canvas_fill(
            canvas, row,
            colour_of(palette, (Shade){(y + 0.5) / frame.height, 1.0 / frame.height}, isotherms));
    }
}

void heat_plot_curve(HeatCanvas *canvas, HeatRectangle frame, const HeatGrid *grid,
                     const HeatSlice *slice)
{
    const HeatColour ink = {{184, 40, 84}};
    const bool has_dots = frame.width > FLAT_CELL_PIXELS * slice->count[0];
    const double bottom = frame.top + frame.height;
    const double width = 3.5;
    int changes = 0;
    for (int n = 1; n < slice->count[0]; n++) {
        changes += are_parted(slice, n, n - 1);
    }
    for (int n = 1; n < slice->count[0] && changes < MOST_OUTLINE * frame.width; n++) {
        const int x = frame.left + (int)edge_of(grid, slice, 0, n);
        const bool differs = are_parted(slice, n, n - 1);
        heat_canvas_fill(canvas, (HeatRectangle){x, frame.top, differs, frame.height}, outline_ink);
    }
    HeatPoint last = {NAN, NAN};
    for (int n = 0; n < slice->count[0]; n++) {
        const double x = frame.left + centre_of(grid, slice, 0, n);
        const HeatPoint low = {x, bottom - (double)slice->values[n] * frame.height};
        const HeatPoint high = {x,
                                bottom - (double)slice->values[slice->count[0] + n] * frame.height};
        const HeatPoint middle = {x, (low.y + high.y) / 2};
        if (!isnan(middle.y)) {
            heat_canvas_line(canvas, low, high, has_dots ? 10 : width, ink);
            heat_canvas_line(canvas, isnan(last.y) ? middle : last, middle, width, ink);
        }
        last = middle;
    }
}
