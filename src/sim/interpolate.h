/* The temperature at a point, from the eight cells around the nearest corner. On the host. */
#ifndef HEAT_SIM_INTERPOLATE_H
#define HEAT_SIM_INTERPOLATE_H

#include "sim/face.h"

enum {
    HEAT_CORNER_CELLS = 8 /* cell n lies (n >> axis & 1) beyond the first along each axis */
};

typedef struct {
    int64_t first[3];   /* may lie beyond a wall */
    double fraction[3]; /* of the way from the first cell's centre to the next */
    int leans;          /* bit a: before it was rounded onto a face along axis a, it lay above */
    HeatCellState cells[HEAT_CORNER_CELLS];
} HeatCorner;

/* With `cells` left for the caller to fill. */
HeatCorner heat_corner_near(const HeatGrid *grid, const double at[3]);

/* The index in the grid of cell n, across periodic walls. False if there is no such cell. */
bool heat_corner_cell(const HeatGrid *grid, const HeatCorner *corner, int n, int64_t cell[3]);

/* False if the point is inside a surrounding. */
bool heat_corner_is_in_body(const HeatCorner *corner, const HeatCase *problem);

/* Exact for a field that is linear in each material, with a continuous flux. On a surface it is the
 * surface's temperature, and inside a surrounding NaN. */
double heat_corner_interpolate(const HeatCorner *corner, HeatBoundaries *boundaries, double time);

#endif
