/* Evaluates a case's expressions on boxes of the grid, with all of a rank's threads.
 * Nothing here is collective. */
#ifndef HEAT_SAMPLER_H
#define HEAT_SAMPLER_H

#include "base/case.h"
#include "io/formula.h"

typedef struct {
    const HeatGrid *grid;
    const HeatExpression *expression;
    int threads;
    HeatFormula **formulas; /* one for each thread */
} HeatSampler;

/* Destroy it even after a failure. */
HeatStatus heat_sampler_create(const HeatGrid *grid, const HeatExpression *expression, int threads,
                               HeatSampler *sampler, HeatError *error);
void heat_sampler_destroy(HeatSampler *sampler);

/* Fills a dense array of `box` with the values at its cells' centres. */
void heat_sampler_fill(HeatSampler *sampler, HeatBox box, double time, double *values);

/* The value at one place, given as indices. Halves name faces. */
double heat_sampler_at(HeatSampler *sampler, const double index[3], double time);
double heat_sampler_on_thread(const HeatSampler *sampler, int thread, const double index[3],
                              double time);

/* Says in `error` that `what` is not finite at a cell, and returns HEAT_BAD_INPUT. */
HeatStatus heat_refuse_value(const HeatCase *problem, const char *what, const double index[3],
                             HeatError *error);

/* Does that for the first value in a dense array of `box` that is not finite. */
HeatStatus heat_require_finite(const HeatCase *problem, const char *what, HeatBox box,
                               const double *values, HeatError *error);

#endif
