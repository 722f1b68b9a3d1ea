#include "io/picture/font.h"

#include "base/utf8.h"
#include "io/picture/glyphs.h"

#include <math.h>
#include <stdlib.h>

enum {
    LETTER_GAP = 7,  /* in the units of the glyphs */
    CURVE_LINES = 16 /* in an arc or a Bézier curve */
};

typedef struct {
    HeatCanvas *canvas;
    HeatFont font;
    HeatPoint origin; /* of the text, in pixels */
    HeatPoint shift;  /* of the present path within the text */
    HeatPoint at;     /* within that path */
} Pen;

/* Takes one character off the front. Broken UTF-8 gives one that the font lacks. */
static uint32_t next_code(const char **text)
{
    const HeatCharacter character = heat_utf8_first(*text);
    *text += character.length;
    return character.code;
}

static HeatPoint to_pixels(const Pen *pen, HeatPoint point)
{
    const double scale = pen->font.height / HEAT_CAPITAL_HEIGHT;
    const double along = (pen->shift.x + point.x) * scale;
    const double up = (pen->shift.y + point.y) * scale;
    return pen->font.upward ? (HeatPoint){pen->origin.x - up, pen->origin.y - along}
                            : (HeatPoint){pen->origin.x + along, pen->origin.y - up};
}

static void go(Pen *pen, HeatPoint to, bool down)
{
    if (down) {
        heat_canvas_line(pen->canvas, to_pixels(pen, pen->at), to_pixels(pen, to), pen->font.weight,
                         pen->font.ink);
    }
    pen->at = to;
}

static HeatPoint next_pair(const char **path)
{
    char *end = NULL;
    const double x = (double)strtol(*path, &end, 10);
    const double y = (double)strtol(end, &end, 10);
    *path = end;
    return (HeatPoint){x, y};
}

static void draw_curve(Pen *pen, const char **path)
{
    const HeatPoint from = pen->at;
    const HeatPoint pull = next_pair(path);
    const HeatPoint to = next_pair(path);
    for (int n = 1; n <= CURVE_LINES; n++) {
        const double t = (double)n / CURVE_LINES;
        const double s = 1 - t;
        const HeatPoint point = {s * s * from.x + 2 * s * t * pull.x + t * t * to.x,
                                 s * s * from.y + 2 * s * t * pull.y + t * t * to.y};
        go(pen, point, true);
    }
}

static void draw_arc(Pen *pen, const char **path, bool joined)
{
    const HeatPoint centre = next_pair(path);
    const HeatPoint radius = next_pair(path);
    const HeatPoint degrees = next_pair(path);
    for (int n = 0; n <= CURVE_LINES; n++) {
        const double angle = (degrees.x + (degrees.y - degrees.x) * n / CURVE_LINES) * M_PI / 180;
        go(pen, (HeatPoint){centre.x + radius.x * cos(angle), centre.y + radius.y * sin(angle)},
           joined || n > 0);
    }
}

static void draw_path(Pen *pen, HeatPoint shift, const char *path)
{
    pen->shift = shift;
    while (path && *path) {
        const char command = *path++;
        if (command == 'M' || command == 'L') {
            go(pen, next_pair(&path), command == 'L');
        } else if (command == 'A' || command == 'O') {
            draw_arc(pen, &path, command == 'A');
        } else if (command == 'Q') {
            draw_curve(pen, &path);
        }
    }
}

/* Draws as much as fits in `room` from `start` on, both in glyph units. Returns where it ended. */
static double draw_text(Pen *pen, double start, double room, const char *text)
{
    double x = start;
    while (*text) {
        const HeatGlyph glyph = heat_glyph_find(next_code(&text));
        if (x + glyph.width > start + room) {
            break;
        }
        draw_path(pen, (HeatPoint){x, 0}, glyph.path);
        draw_path(pen, (HeatPoint){x + glyph.width / 2.0, glyph.accent_rise}, glyph.accent);
        x += glyph.width + LETTER_GAP;
    }
    return x;
}

static double units(const char *text)
{
    double width = 0;
    while (*text) {
        width += heat_glyph_find(next_code(&text)).width + LETTER_GAP;
    }
    return fmax(width - LETTER_GAP, 0);
}

double heat_font_measure(HeatFont font, const char *text)
{
    return units(text) * font.height / HEAT_CAPITAL_HEIGHT;
}

void heat_font_draw(HeatCanvas *canvas, HeatFont font, HeatPoint at, double anchor,
                    const char *text)
{
    Pen pen = {.canvas = canvas, .font = font, .origin = at};
    draw_text(&pen, -anchor * units(text), INFINITY, text);
}

void heat_font_draw_within(HeatCanvas *canvas, HeatFont font, HeatPoint at, double room,
                           const char *text)
{
    if (heat_font_measure(font, text) <= room) {
        heat_font_draw(canvas, font, at, 0, text);
        return;
    }
    Pen pen = {.canvas = canvas, .font = font, .origin = at};
    const double kept = room * HEAT_CAPITAL_HEIGHT / font.height - LETTER_GAP - units("…");
    draw_text(&pen, draw_text(&pen, 0, kept, text), INFINITY, "…");
}
