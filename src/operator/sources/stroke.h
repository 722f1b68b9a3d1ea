/* The cells that a beam heats from a few places, and their watts. Not collective. */
#ifndef HEAT_STROKE_H
#define HEAT_STROKE_H

#include "base/beam.h"
#include "base/geometry.h"

enum {
    HEAT_BEAM_REACH = 6, /* sigmas. The last cell takes the tail, which is 1e-9 */
    HEAT_STROKE_SPOTS = 64
};

/* The beam at rest: a node of the quadrature along its path. */
typedef struct {
    double at[3];
    double watts;
} HeatBeamSpot;

/* Spots that lie close together, and so share a launch. Their watts are a sum of `products` of
 * three vectors, each as long as the box. */
typedef struct {
    const HeatBeam *beam;
    const HeatGrid *grid;
    HeatBox box; /* along a periodic axis it may go on beyond the high wall */
    int products;
    int count;
    HeatBeamSpot spots[HEAT_STROKE_SPOTS];
} HeatStroke;

/* The box of a stroke whose spots lie between two corners. */
HeatBox heat_stroke_box(const HeatBeam *beam, const HeatGrid *grid, const double lo[3],
                        const double hi[3]);

/* The one axis along which the spots differ, any if they do not, or -1 if there are several. */
int heat_stroke_axis(const HeatStroke *stroke);

/* Fills `vectors` with x, y and z of each product in turn. */
void heat_stroke_tabulate(const HeatStroke *stroke, double *vectors);

/* Whether a place lies beyond a wall, or on the lowest along z, so that it heats nothing there. */
bool heat_spot_is_outside(const HeatGrid *grid, const double at[3]);

#endif
