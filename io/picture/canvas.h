/* Pixels, and smooth lines on them. x runs right and y down; pixel (i, j) covers [i, i + 1) ×
 * [j, j + 1). What falls outside the canvas is dropped. */
#ifndef HEAT_CANVAS_H
#define HEAT_CANVAS_H

#include "base/status.h"

#include <stdint.h>

typedef struct {
    uint8_t rgb[3];
} HeatColour;

typedef struct {
    double x, y;
} HeatPoint;

typedef struct {
    int left, top, width, height;
} HeatRectangle;

typedef struct {
    int width, height;
    HeatColour *pixels; /* for free() */
} HeatCanvas;

#define HEAT_WHITE ((HeatColour){{255, 255, 255}})

/* From 0 to 1, and 0 for a NaN. It runs for every pixel, where fmin and fmax would be calls. */
static inline double heat_share_within(double share)
{
    return share > 0 ? (share < 1 ? share : 1) : 0;
}

/* `from` at a share of 0, `to` at 1. */
static inline HeatColour heat_colour_mix(HeatColour from, HeatColour to, double share)
{
    share = heat_share_within(share);
    for (int n = 0; n < 3; n++) {
        from.rgb[n] = (uint8_t)(from.rgb[n] + 0.5 + share * (to.rgb[n] - from.rgb[n]));
    }
    return from;
}

/* All white. */
HeatStatus heat_canvas_create(HeatCanvas *canvas, int width, int height, HeatError *error);

void heat_canvas_fill(HeatCanvas *canvas, HeatRectangle area, HeatColour colour);

/* A line with round ends. It only ever darkens, so lines join without a seam. */
void heat_canvas_line(HeatCanvas *canvas, HeatPoint from, HeatPoint to, double width,
                      HeatColour ink);

/* As a PNG file. Fails in a build without libpng. */
HeatStatus heat_canvas_save(const HeatCanvas *canvas, const char *path, HeatError *error);

#endif
