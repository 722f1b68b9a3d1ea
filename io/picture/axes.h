/* The words and marks around a frame, for every kind of picture. */
#ifndef HEAT_AXES_H
#define HEAT_AXES_H

#include "base/case.h"
#include "io/picture/font.h"
#include "io/picture/scale.h"

/* In pixels. */
enum {
    HEAT_MARGIN = 40,
    HEAT_HEADING = 140,
    HEAT_FOOT = 110,
    HEAT_GAP = 16,
    HEAT_TICKS_APART = 56
};

#define HEAT_NAME_FONT ((HeatFont){.height = 16, .weight = 2, .ink = {{40, 42, 52}}})
#define HEAT_NOTE_FONT ((HeatFont){.height = 15, .weight = 1.8, .ink = {{92, 96, 108}}})
#define HEAT_RULE_COLOUR ((HeatColour){{120, 124, 134}})

/* A case that does not say so may still mean degrees Celsius, so kelvin goes unnamed. */
static inline const char *heat_axes_name_temperature(const HeatCase *problem)
{
    return problem->absolute_zero != 0 ? "Temperature (°C)" : "Temperature";
}

/* As many as there is room for, side by side. */
HeatTicks heat_axes_ticks_across(HeatValueRange range, int width);

/* The room that marks, their labels and a name take beside a frame. */
int heat_axes_side_room(const HeatTicks *ticks);

/* On the frame's left if `side` is -1, on its right if 1. */
void heat_axes_draw_side(HeatCanvas *canvas, HeatRectangle frame, int side, const HeatTicks *ticks,
                         const char *name);
void heat_axes_draw_foot(HeatCanvas *canvas, HeatRectangle frame, const HeatTicks *ticks,
                         const char *name);

/* What curves are drawn over: a faint line at each tick, and a dark one at the foot. */
void heat_axes_draw_rules(HeatCanvas *canvas, HeatRectangle frame, const HeatTicks *ticks);

void heat_axes_draw_heading(HeatCanvas *canvas, const char *title, const char *caption);

#endif
