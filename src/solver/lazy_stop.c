#include "solver/lazy_stop.h"

#include "operator/vectors.h"

#include <float.h>

enum {
    LONG_BATCH_PASSES = 64,
    WITNESS_RADIUS = 1 /* a single cell may rest on every other sweep */
};

/* Below this share of the largest |T|, round-off can make the largest change grow. */
static const double LEAST_TOLERANCE = 1e-10;

void heat_lazy_stop_create(HeatStepper *stepper, HeatLazyStop *test)
{
    HeatDomain *domain = stepper->solver->domain;
    *test = (HeatLazyStop){.stepper = stepper};
    if (heat_vectors_are_short(domain)) { /* then a third field costs less than the waits */
        test->kept = HEAT_VECTOR_CREATE(domain, double);
    }
    heat_lazy_stop_reset(test);
}

void heat_lazy_stop_destroy(HeatLazyStop *test)
{
    if (test->stepper) {
        HEAT_VECTOR_FREE(test->stepper->solver->domain, &test->kept);
    }
}

void heat_lazy_stop_reset(HeatLazyStop *test)
{
    const HeatSolverContext *solver = test->stepper->solver;
    const bool is_linear = heat_case_is_linear(solver->domain->problem);
    const int64_t passes = test->kept.handle ? LONG_BATCH_PASSES : 1;
    test->batch = is_linear ? passes * heat_operator_pass_length(solver->op, INT64_MAX) : 0;
    test->witness = heat_box_of_size(0, 0, 0);
    test->magnitude = 0;
}

static HeatChange peek(const HeatLazyStop *test, HeatBox box, double level)
{
    const HeatSolverContext *solver = test->stepper->solver;
    return heat_operator_peek(solver->op, solver->field, solver->spare, box, level);
}

/* Whether a change on some rank proves that none of the last `sweeps` sweeps converged. */
static bool is_proof(HeatLazyStop *test, HeatChange change, int64_t sweeps)
{
    HeatDomain *domain = test->stepper->solver->domain;
    const double tolerance = domain->problem->solve.tolerance;
    double most[] = {change.largest, fmax(change.magnitude, test->magnitude)};
    heat_comm_max(domain->comm, most, 2);
    test->magnitude = most[1];
    const double round_off = 8 * DBL_EPSILON * most[1] * (double)(sweeps + 1);
    return tolerance >= LEAST_TOLERANCE * most[1] && most[0] >= tolerance + round_off &&
           isfinite(most[0]);
}

/* Witnesses keep clear of other ranks' cells, so that asking them needs no exchange. */
static bool search(HeatLazyStop *test, int64_t sweeps)
{
    HeatStepper *stepper = test->stepper;
    HeatDomain *domain = stepper->solver->domain;
    const HeatBox inner = heat_box_intersect(heat_halo_interior(domain->halo), domain->solved);
    heat_halo_exchange(domain->halo, stepper->solver->field.span);
    HeatChange change = peek(test, domain->solved, INFINITY);
    if (!is_proof(test, change, sweeps)) {
        return false;
    }
    if (heat_box_count(inner) < heat_box_count(domain->solved)) {
        change = peek(test, inner, INFINITY);
    }
    const double position = peek(test, inner, change.largest).position;
    if (position >= 0) {
        const HeatBox cell =
            heat_box_cell_at(heat_grid_box(&domain->problem->grid), (int64_t)position);
        test->witness = heat_box_intersect(heat_box_grow(cell, 3, WITNESS_RADIUS), inner);
    }
    return true;
}

static bool try_batch(HeatLazyStop *test, int64_t sweeps)
{
    HeatStepper *stepper = test->stepper;
    HeatSolverContext *solver = stepper->solver;
    HeatDomain *domain = solver->domain;
    const bool is_one_pass = heat_operator_pass_length(solver->op, sweeps) == sweeps;
    if (!is_one_pass) {
        heat_vector_copy(domain, solver->field, test->kept);
    }
    heat_stepper_run(stepper, sweeps);
    if (is_proof(test, peek(test, test->witness, INFINITY), sweeps) || search(test, sweeps)) {
        return true;
    }
    if (is_one_pass) {
        heat_stepper_swap(stepper);
    } else {
        heat_vector_copy(domain, test->kept, solver->field);
    }
    return false;
}

int64_t heat_lazy_stop_skip(HeatLazyStop *test, int64_t sweeps)
{
    int64_t taken = 0;
    while (taken < sweeps && test->batch > 0) {
        int64_t length = heat_least(test->batch, sweeps - taken);
        if (!test->kept.handle) {
            length = heat_operator_pass_length(test->stepper->solver->op, length);
        }
        if (try_batch(test, length)) {
            taken += length;
        } else {
            test->batch = length / 4;
        }
    }
    return taken;
}
