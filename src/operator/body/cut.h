/* How much of a cell lies where a formula is not 0. Not collective. */
#ifndef HEAT_CUT_H
#define HEAT_CUT_H

#include "operator/body/sampler.h"

#define HEAT_FACE_SLACK 1e-9 /* of a cell: an edge so close to a face lies on it */

static inline bool heat_cut_uses(const HeatSampler *where, int axis)
{
    return axis < where->grid->dims && where->expression->uses & (HEAT_USES_X << axis);
}

/* The formula's bounds inside a box of cells. */
HeatBounds heat_cut_bound(const HeatSampler *where, HeatBox box);

/* The share of the cell's volume. If that is not 0, `inside` gets a point of it, as indices. */
double heat_cut_share(const HeatSampler *where, int thread, HeatBox cell, double inside[3]);

#endif
