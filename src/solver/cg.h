/* Conjugate gradients on the tangent of an equation, preconditioned by one V-cycle. It moves the
 * field itself, and keeps the residual up to date by recurrence. Functions are collective.
 *
 * This is flexible CG (Notay, SIAM J. Sci. Comput. 22, 2000), which makes each direction conjugate
 * to the last whatever rounding did to the preconditioner. Its inner products are taken together,
 * for one reduction an iteration (Chronopoulos and Gear, J. Comput. Appl. Math. 25, 1989). */
#ifndef HEAT_CG_H
#define HEAT_CG_H

#include "solver/stop.h"

typedef enum {
    HEAT_CG_REACHED_GOAL,
    HEAT_CG_PAUSED,     /* at the limit of iterations: it can go on */
    HEAT_CG_BROKE_DOWN, /* no direction leads on */
    HEAT_CG_STALLED     /* the residual has stopped falling */
} HeatCgReason;

typedef struct {
    HeatEquation *equation;
    HEAT_ARRAY(float) p, z; /* the direction, and the levels' own z = M r */
    double alpha, beta;
    double scale; /* that brings r into the range of float */
    HeatKrylovProducts products;
    double pap; /* 0 if no direction leads on */

    int64_t iterations; /* the caller's to reset */
    double norm;        /* of the residual, in watts */
    double rate;        /* the norm over the one before */
    double decrement;   /* Newton's: d·A d, for the field's step d since the start */
    double best_norm;
    int64_t best_iteration;
} HeatCg;

/* A start allocates the direction, if it has none, and a release frees it. Not collective. */
HeatCg heat_cg_create(HeatEquation *equation);
void heat_cg_release(HeatCg *cg);

/* Starts from the equation's residual, whose norm is about `expected`, in one reduction. If there
 * is a stop test, that measures the field too. */
void heat_cg_start(HeatCg *cg, double expected, HeatStopTest *test);

/* Iterates until the norm falls to `goal`, or `iterations` reaches `limit`. With a stop test, it
 * leaves a field that has reached the goal measured. Without, it does not check the step that
 * should reach the goal, and must be started again. */
HeatCgReason heat_cg_solve(HeatCg *cg, double goal, int64_t limit, HeatStopTest *test);

#endif
