/* One solve: CG inside Newton's method, and the decision to stop.
 *
 * Each time that CG has reached its goal it begins again from the true residual. With radiation
 * that is a Newton step; without, it confirms the answer, or refines it. Collective. */
#ifndef HEAT_NEWTON_H
#define HEAT_NEWTON_H

#include "cg.h"

typedef enum {
    HEAT_SOLVING,
    HEAT_SOLVED,
    HEAT_STAGNATED,
    HEAT_DIVERGED /* the residual is not finite */
} HeatVerdict;

typedef struct {
    HeatCg *cg;
    double tolerance;
    double first_norm; /* that the tolerance is relative to */
    HeatVerdict progress;
    int64_t iterations;

    double goal;      /* the norm at which to look up */
    bool is_trusted;  /* CG's own residual will then do for the true one */
    double gain;      /* of the last iteration: its norm over the one before */
    double true_norm; /* at the last beginning */
    double magnitude; /* the largest of CG's */
    double warmth;
    int stalls; /* beginnings that found no gain */
    double best_norm;
    int64_t best_iteration;
} HeatNewton;

/* Starts from the field as it is, which may already be solved. `first_norm` is 0, or that of an
 * earlier solve that this one continues. */
HeatStatus heat_newton_start(HeatNewton *newton, HeatCg *cg, double tolerance, double first_norm,
                             HeatError *error);

/* One iteration of CG, and whatever follows from it. */
HeatStatus heat_newton_iterate(HeatNewton *newton, HeatError *error);

/* The norm of the residual, relative to the first. */
double heat_newton_residual(const HeatNewton *newton);

/* Tells the user why a solve that stagnated was given up. Not collective. */
void heat_newton_explain(const HeatNewton *newton);

#endif
