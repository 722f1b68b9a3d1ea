/* What a steady solve or an implicit stage solves: F(T) = 0 for the operator's balance F, with its
 * tangent, and the multigrid levels that precondition the tangent.
 *
 * All that knows why F is not linear is here and in the operator. Newton's method asks only that
 * the tangent be symmetric and positive. */
#ifndef HEAT_EQUATION_H
#define HEAT_EQUATION_H

#include "operator/tangent.h"
#include "solver/multigrid/vcycle.h"

typedef struct {
    HeatDomain *domain;
    HeatTangent tangent;
    HeatSquares squares; /* at the last linearisation */
    bool is_linear, is_steady;
    HeatFineGrid grid; /* the tangent's network */
    HeatLevel *levels;
    bool levels_suit;  /* they have the numbers of an accepted tangent of this stage */
    int64_t refreshes; /* of those numbers, so far */

    /* Only if it is not linear. */
    double drift;   /* of the tangent from those numbers */
    double coldest; /* kelvin, at which radiation is linearised */
    bool has_tried_zero;
    int exact_steps, relaxations, crawls; /* of this solve: see heat_equation_end_step */
    bool has_settled; /* so that materials change the tangent too little for a refresh */
} HeatEquation;

/* Not collective: agree on the device afterwards. Destroy it even after a failure. */
void heat_equation_create(HeatOperator *op, HEAT_ARRAY(double) field, HeatEquation *equation,
                          HeatError *error);
void heat_equation_destroy(HeatEquation *equation);

/* Builds the levels before the first solve, from the case and the first stage's length alone, so
 * that a restart finds the same ones. Without it they are built for the first tangent. Collective.
 */
HeatStatus heat_equation_aggregate(HeatEquation *equation, HeatError *error);

int64_t heat_equation_estimate_bytes(const HeatCase *problem, const HeatBlock *block);

/* In a transient case, before all else. A new length, in seconds, outdates the levels' numbers. */
void heat_equation_set_stage(HeatEquation *equation, double stage, HEAT_ARRAY(double) base);

/* Computes the residual and the tangent at the field. Collective. What is known of them below
 * holds once the reduction has been finished. */
void heat_equation_linearise(HeatEquation *equation);
double heat_equation_norm(const HeatEquation *equation);      /* of the residual, in watts */
double heat_equation_noise(const HeatEquation *equation);     /* what rounding T leaves of that */
double heat_equation_magnitude(const HeatEquation *equation); /* a typical |T| */

bool heat_equation_needs_levels(const HeatEquation *equation); /* none suit the tangent */

/* Makes that tangent the one to solve with, and refreshes the levels if they need it. Collective.
 */
HeatStatus heat_equation_accept_tangent(HeatEquation *equation, HeatError *error);

/* Outdates numbers that bear the mark of an earlier field. Not collective, nor is what follows. */
void heat_equation_forget_tangent(HeatEquation *equation);

/* Radiation has no slope at 0 K, so a steady solve's first tangents are taken at warmer
 * temperatures than the field's. And an enthalpy's may be taken as less steep than it is. These
 * tell the equation how far Newton's method has come, what share of the residual its last step
 * left, and whether that step was short beside the others. */
void heat_equation_begin_solve(HeatEquation *equation);
void heat_equation_end_step(HeatEquation *equation, double rate, bool was_short);
bool heat_equation_is_relaxed(const HeatEquation *equation);

/* A part that nothing warms settles at 0 K, which Newton's method only creeps towards. So once in a
 * steady solve, when its lowest temperature is nearly there, this takes all such cells to 0 and
 * returns true. Those that belong elsewhere will warm again. */
bool heat_equation_try_zero(HeatEquation *equation, double lowest);

#endif
