/* One solve of F(T) = 0 by an inexact Newton method: CG solves each tangent only as far as a
 * forcing term asks (Eisenstat and Walker, SIAM J. Sci. Comput. 17, 1996), and a line search
 * follows.
 *
 * A linear equation goes the same way. Its second step, from the true residual, confirms the first
 * or refines it. Functions are collective. */
#ifndef HEAT_NEWTON_H
#define HEAT_NEWTON_H

#include "solver/cg.h"

typedef struct {
    HeatEquation equation;
    HeatCg cg;
    HeatStopTest stop;
    HeatStopReason reason;

    int steps, stalls;
    double goal;       /* for CG's residual, in this step */
    bool is_last_step; /* the stop test may take CG's residual for the true one */
    double norm;       /* of the true residual, where this step began */
    double rate;       /* that norm over the one before */
    double decrement;  /* CG's, of the step before */
    double largest_decrement;
} HeatNewton;

/* Not collective: agree on the device
 * afterwards. It may not be moved. Destroy it even after a failure. */
void heat_newton_create(HeatOperator *op, HEAT_ARRAY(double) field, HeatNewton *newton,
                        HeatError *error);
void heat_newton_destroy(HeatNewton *newton);
int64_t heat_newton_estimate_bytes(const HeatCase *problem, const HeatBlock *block);

/* Starts from the field as it is, which may already be solved. `first_norm` is 0, or that of an
 * earlier solve that this one continues. */
HeatStatus heat_newton_start(HeatNewton *newton, double tolerance, double first_norm,
                             HeatError *error);

/* Goes on until there is a reason to stop, or CG has taken `limit` iterations since the start. */
HeatStatus heat_newton_solve(HeatNewton *newton, int64_t limit, HeatError *error);

/* The norm of the residual, relative to the first. Not collective, nor is the next. */
double heat_newton_residual(const HeatNewton *newton);

/* Tells the user why a solve that stagnated was given up. */
void heat_newton_explain(const HeatNewton *newton);

#endif
