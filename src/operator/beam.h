/* Where a beam puts its heat between two times. All of it is worked out on the host for the whole
 * grid, from those times alone, so it is the same on any split and back end. Not collective. */
#ifndef HEAT_OPERATOR_BEAM_H
#define HEAT_OPERATOR_BEAM_H

#include "base/beam.h"
#include "base/geometry.h"

enum {
    HEAT_STROKE_SPOTS = 64
};

/* The beam at rest: a node of the quadrature along its path. */
typedef struct {
    double at[3];
    double watts;
} HeatSpot;

/* Spots that lie close together, and so share a launch. Their watts are a sum of `products` of
 * three vectors, each as long as the box. */
typedef struct {
    const HeatBeam *beam;
    const HeatGrid *grid;
    HeatBox box; /* along a periodic axis it may go on beyond the high wall */
    int products;
    int count;
    HeatSpot spots[HEAT_STROKE_SPOTS];
} HeatStroke;

typedef void HeatStrokeVisitor(void *context, const HeatStroke *stroke);
typedef void HeatBoxVisitor(void *context, HeatBox box);

/* Visits the strokes of a step. With a `lean` of 0 they add up to its mean power. Else they are
 * those of a stage, which lies that share of the step after its middle. */
void heat_beam_trace(const HeatBeam *beam, const HeatGrid *grid, double start, double end,
                     double lean, HeatStrokeVisitor *visit, void *context);

/* Of one product's vectors together. */
static inline int64_t heat_stroke_length(HeatBox box)
{
    return heat_box_extent(box, 0) + heat_box_extent(box, 1) + heat_box_extent(box, 2);
}

/* Fills `vectors` with x, y and z of each product in turn. */
void heat_stroke_tabulate(const HeatStroke *stroke, double *vectors);

/* The part of a stroke's box that comes back into the grid through the periodic walls that the
 * bits of `image`, from 0 to 7, name. `shift` gets how far it has moved down. */
HeatBox heat_stroke_image(const HeatGrid *grid, HeatBox box, int image, int64_t shift[3]);

/* Visits boxes that hold all the strokes of any steps between two times. */
void heat_beam_visit_boxes(const HeatBeam *beam, const HeatGrid *grid, double start, double end,
                           HeatBoxVisitor *visit, void *context);

/* The first time after `from` at which the beam jumps, turns or changes its power, or has moved by
 * two sigma; or else `to`. */
double heat_beam_next_switch(const HeatBeam *beam, double from, double to);

/* The first place beyond the grid's walls at which the beam is on, or NULL. */
const double *heat_beam_find_outside(const HeatBeam *beam, const HeatGrid *grid);

#endif
