#include "io/picture/axes.h"

enum {
    TICK = 7 /* pixels */
};

static const HeatFont title_font = {.height = 26, .weight = 3.4, .ink = {{24, 24, 34}}};
static const HeatColour faint = {{228, 230, 234}};

static int widest_label(const HeatTicks *ticks)
{
    double widest = 0;
    for (int n = 0; n < ticks->count; n++) {
        widest = fmax(widest, heat_font_measure(HEAT_NOTE_FONT, ticks->label[n]));
    }
    return (int)ceil(widest);
}

HeatTicks heat_axes_ticks_across(HeatValueRange range, int width)
{
    int parts = width / HEAT_TICKS_APART;
    HeatTicks ticks = heat_ticks_choose(range, parts);
    while (parts > 2 && ticks.share_step * width < widest_label(&ticks) + 2 * HEAT_GAP) {
        ticks = heat_ticks_choose(range, --parts);
    }
    ticks.count = ticks.share_step * width < widest_label(&ticks) + HEAT_GAP ? 1 : ticks.count;
    return ticks;
}

int heat_axes_side_room(const HeatTicks *ticks)
{
    return 2 * TICK + widest_label(ticks) + HEAT_GAP + (int)HEAT_NAME_FONT.height + TICK;
}

void heat_axes_draw_side(HeatCanvas *canvas, HeatRectangle frame, int side, const HeatTicks *ticks,
                         const char *name)
{
    const int edge = side < 0 ? frame.left : frame.left + frame.width;
    for (int n = 0; n < ticks->count; n++) {
        const int y = frame.top + (int)lround((1 - ticks->share[n]) * (frame.height - 1));
        heat_canvas_fill(canvas, (HeatRectangle){side < 0 ? edge - TICK : edge, y, TICK, 1},
                         HEAT_RULE_COLOUR);
        heat_font_draw(canvas, HEAT_NOTE_FONT,
                       (HeatPoint){edge + side * 2 * TICK, y + HEAT_NOTE_FONT.height / 2}, side < 0,
                       ticks->label[n]);
    }
    HeatFont font = HEAT_NAME_FONT;
    font.upward = true;
    const double baseline =
        edge + side * (heat_axes_side_room(ticks) - TICK) + (side < 0) * font.height;
    heat_font_draw(canvas, font, (HeatPoint){baseline, frame.top + frame.height / 2.0}, 0.5, name);
}

void heat_axes_draw_foot(HeatCanvas *canvas, HeatRectangle frame, const HeatTicks *ticks,
                         const char *name)
{
    const int edge = frame.top + frame.height;
    const double baseline = edge + 2 * TICK + HEAT_NOTE_FONT.height;
    for (int n = 0; n < ticks->count; n++) {
        const int x = frame.left + (int)lround(ticks->share[n] * (frame.width - 1));
        heat_canvas_fill(canvas, (HeatRectangle){x, edge, 1, TICK}, HEAT_RULE_COLOUR);
        heat_font_draw(canvas, HEAT_NOTE_FONT, (HeatPoint){x, baseline}, 0.5, ticks->label[n]);
    }
    const HeatPoint middle = {frame.left + frame.width / 2.0,
                              baseline + HEAT_GAP + HEAT_NAME_FONT.height};
    heat_font_draw(canvas, HEAT_NAME_FONT, middle, 0.5, name);
}

void heat_axes_draw_rules(HeatCanvas *canvas, HeatRectangle frame, const HeatTicks *ticks)
{
    for (int n = 0; n < ticks->count; n++) {
        const int y = frame.top + (int)lround((1 - ticks->share[n]) * (frame.height - 1));
        heat_canvas_fill(canvas, (HeatRectangle){frame.left, y, frame.width, 1}, faint);
    }
    heat_canvas_fill(canvas, (HeatRectangle){frame.left, frame.top + frame.height, frame.width, 1},
                     HEAT_RULE_COLOUR);
}

void heat_axes_draw_heading(HeatCanvas *canvas, const char *title, const char *caption)
{
    const double room = canvas->width - 2 * HEAT_MARGIN;
    HeatFont font = title_font;
    const double shrink = fmax(fmin(0.99 * room / heat_font_measure(font, title), 1), 0.7);
    font.height *= shrink;
    font.weight *= shrink;
    HeatPoint at = {HEAT_MARGIN, HEAT_MARGIN + title_font.height};
    heat_font_draw_within(canvas, font, at, room, title);
    at.y += HEAT_NOTE_FONT.height + HEAT_GAP + TICK;
    heat_font_draw_within(canvas, HEAT_NOTE_FONT, at, room, caption);
}
