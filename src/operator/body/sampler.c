#include "operator/body/sampler.h"

#include <omp.h>
#include <stdlib.h>

HeatStatus heat_sampler_create(const HeatGrid *grid, const HeatExpression *expression, int threads,
                               HeatSampler *sampler, HeatError *error)
{
    *sampler = (HeatSampler){grid, expression, expression->uses ? threads : 1, NULL};
    sampler->formulas = heat_allocate((size_t)sampler->threads, sizeof(HeatFormula *), error);
    if (!sampler->formulas) {
        return HEAT_FAILED;
    }
    for (int thread = 0; thread < sampler->threads; thread++) {
        HEAT_TRY(heat_formula_create(expression, &sampler->formulas[thread], error));
    }
    return HEAT_OK;
}

void heat_sampler_destroy(HeatSampler *sampler)
{
    for (int thread = 0; sampler->formulas && thread < sampler->threads; thread++) {
        heat_formula_destroy(sampler->formulas[thread]);
    }
    free((void *)sampler->formulas);
    sampler->formulas = NULL;
}

double heat_sampler_on_thread(const HeatSampler *sampler, int thread, const double index[3],
                              double time)
{
    double at[3];
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = heat_grid_coordinate(sampler->grid, axis, index[axis]);
    }
    return heat_formula_evaluate(sampler->formulas[thread], at, time);
}

double heat_sampler_at(HeatSampler *sampler, const double index[3], double time)
{
    return heat_sampler_on_thread(sampler, 0, index, time);
}

/* A formula is evaluated only along the axes that it uses, into the front of the array, and then
 * spread over the rest from the back. */
void heat_sampler_fill(HeatSampler *sampler, HeatBox box, double time, double *values)
{
    if (heat_box_is_empty(box)) {
        return;
    }
    HeatBox distinct = box;
    for (int axis = 0; axis < 3; axis++) {
        if (!(sampler->expression->uses & (HEAT_USES_X << axis))) {
            distinct.hi[axis] = distinct.lo[axis] + 1;
        }
    }
    const int64_t width = heat_box_extent(distinct, 0);
    const int64_t count = heat_box_count(distinct);
#pragma omp parallel for schedule(static) num_threads(sampler->threads) if (count > 4096)
    for (int64_t n = 0; n < count; n++) {
        const HeatBox cell = heat_box_cell_at(distinct, n);
        const double index[3] = {(double)cell.lo[0], (double)cell.lo[1], (double)cell.lo[2]};
        values[n] = heat_sampler_on_thread(sampler, omp_get_thread_num(), index, time);
    }
    if (count == heat_box_count(box)) {
        return;
    }
    for (int64_t k = box.hi[2] - 1; k >= box.lo[2]; k--) {
        for (int64_t j = box.hi[1] - 1; j >= box.lo[1]; j--) {
            const double *from =
                values + heat_box_offset(distinct, box.lo[0], heat_least(j, distinct.hi[1] - 1),
                                         heat_least(k, distinct.hi[2] - 1));
            double *to = values + heat_box_offset(box, box.lo[0], j, k);
            const double first = from[0];
            for (int64_t i = heat_box_extent(box, 0) - 1; i >= 0; i--) {
                to[i] = width > 1 ? from[i] : first;
            }
        }
    }
}

HeatStatus heat_refuse_value(const HeatCase *problem, const char *what, const double index[3],
                             HeatError *error)
{
    const HeatGrid *grid = &problem->grid;
    return heat_fail(error, HEAT_BAD_INPUT, "%s: %s is not finite at x = %g, y = %g, z = %g",
                     problem->name, what, heat_grid_coordinate(grid, 0, index[0]),
                     heat_grid_coordinate(grid, 1, index[1]),
                     heat_grid_coordinate(grid, 2, index[2]));
}

HeatStatus heat_require_finite(const HeatCase *problem, const char *what, HeatBox box,
                               const double *values, HeatError *error)
{
    for (int64_t n = 0, count = heat_box_count(box); n < count; n++) {
        if (!isfinite(values[n])) {
            const HeatBox cell = heat_box_cell_at(box, n);
            const double index[3] = {(double)cell.lo[0], (double)cell.lo[1], (double)cell.lo[2]};
            return heat_refuse_value(problem, what, index, error);
        }
    }
    return HEAT_OK;
}
