/* Where a beam puts its heat between two times. All of it is worked out on the host for the whole
 * grid, from those times alone, so it is the same on any split and back end. Not collective. */
#ifndef HEAT_OPERATOR_BEAM_H
#define HEAT_OPERATOR_BEAM_H

#include "operator/sources/stroke.h"

typedef void HeatStrokeVisitor(void *context, const HeatStroke *stroke);
typedef void HeatBoxVisitor(void *context, HeatBox box);

/* Visits the strokes of a step. With a `stage_offset` of 0 they add up to its mean power. Else they
 * are those of a stage, which lies that share of the step after its middle. */
void heat_beam_trace(const HeatBeam *beam, const HeatGrid *grid, double start, double end,
                     double stage_offset, HeatStrokeVisitor *visit, void *context);

/* Visits boxes that hold all the strokes of any steps between two times. */
void heat_beam_visit_boxes(const HeatBeam *beam, const HeatGrid *grid, double start, double end,
                           HeatBoxVisitor *visit, void *context);

/* The first time after `from` at which the beam jumps, turns or changes its power, or has moved by
 * two sigma; or else `to`. */
double heat_beam_next_switch(const HeatBeam *beam, double from, double to);

/* The first place beyond the grid's walls at which the beam is on, or NULL. */
const double *heat_beam_find_outside(const HeatBeam *beam, const HeatGrid *grid);

#endif
