/* Conjugate gradients, preconditioned by multigrid, on the heat balance of every cell:
 *
 *     C (T - anchor) / stage = b - A T
 *
 * With a stage of 0 the left side is left out, and that is the steady state. Radiation is replaced
 * by its tangent. newton.h decides when to begin again and when to stop. Functions are collective.
 */
#ifndef HEAT_CG_H
#define HEAT_CG_H

#include "multigrid/vcycle.h"
#include "operator.h"

typedef struct {
    HeatOperator *op;
    HeatSpan field, anchor; /* borrowed */
    HeatCgArgs args;
    HeatSpan table, tangents;
    HeatFineGrid grid; /* its b is the residual r */
    HeatLevel *levels;
    HeatSpan p, z, scalars;
    double products[4]; /* the head of the scalars, on its way through MPI */

    double norm;      /* of r, in watts */
    double noise;     /* the norm that rounding T to doubles leaves, as of the last beginning */
    double magnitude; /* a typical |T| then */
} HeatCg;

/* How far the field is from the solution, as the preconditioner sees it; and the scales. */
typedef struct {
    double temperature, range, largest; /* K: the largest error, max T - min T, and max |T| */
    double flow, throughput;            /* W: the error over all surfaces, and what flows */
    double conductance;                 /* W/K of all surfaces */
} HeatCgError;

/* Destroy it even after a failure. */
HeatStatus heat_cg_create(HeatOperator *op, HeatSpan field, HeatCg *cg, HeatError *error);
void heat_cg_destroy(HeatCg *cg);
int64_t heat_cg_estimate_bytes(const HeatCase *problem, const HeatBlock *block);

/* Call it before the first beginning. A new length of the stage, in seconds, drops the levels. */
HeatStatus heat_cg_set_stage(HeatCg *cg, double stage, HeatSpan anchor, HeatError *error);

/* The next beginning builds them anew: for when the tangents have changed. Not collective. */
void heat_cg_drop_levels(HeatCg *cg);

/* Computes the true residual of the field, and forgets all directions. Radiation's slope is taken
 * at no less than `warmth` kelvin. Two reductions, and those of building levels. */
HeatStatus heat_cg_begin(HeatCg *cg, double warmth, HeatError *error);

/* One iteration, in one reduction. If no direction leads on, the norm stays as it is. */
void heat_cg_iterate(HeatCg *cg);

/* Only the start of one, which moves the field. Begin again after it. Not collective. */
void heat_cg_step(HeatCg *cg);

/* Two reductions. */
HeatCgError heat_cg_estimate_error(HeatCg *cg);

#endif
