/* Jacobi's method: sweep until the largest change falls below the tolerance. */
#include "operator/vectors.h"
#include "solver/floating.h"
#include "solver/lazy_stop.h"

#include <stdlib.h>

typedef struct {
    HeatStepper stepper;
    HeatLazyStop test;
    HeatFloating floating;
} Jacobi;

static HeatStatus start(HeatSolverContext *solver, HeatError *error)
{
    Jacobi *jacobi = solver->own = heat_allocate(1, sizeof *jacobi, error);
    if (jacobi) {
        jacobi->stepper = (HeatStepper){.solver = solver, .weights.is_jacobi = true};
    }
    if (heat_domain_agree(solver->domain, error) != HEAT_OK || !jacobi) {
        return error->status;
    }
    heat_lazy_stop_create(&jacobi->stepper, &jacobi->test);
    return heat_domain_agree(solver->domain, error);
}

/* Takes up to `sweeps` sweeps that need no stop test, and returns how many. */
static int64_t sweep_untested(HeatSolverContext *solver, int64_t sweeps)
{
    Jacobi *jacobi = solver->own;
    const HeatSolve *solve = &solver->domain->problem->solve;
    if (solve->check_every > 0) {
        sweeps =
            heat_least(sweeps, solve->check_every - 1 - solver->state->step % solve->check_every);
    } else if (solve->steps < 0) {
        return heat_lazy_stop_skip(&jacobi->test, sweeps);
    }
    heat_stepper_run(&jacobi->stepper, sweeps);
    return sweeps;
}

static HeatStatus advance(HeatSolverContext *solver, int64_t steps, HeatError *error)
{
    Jacobi *jacobi = solver->own;
    const HeatSolve *solve = &solver->domain->problem->solve;
    HeatState *state = solver->state;
    const int64_t end = state->step + steps;
    state->first_residual = 0;
    while (state->step < end) {
        state->step += sweep_untested(solver, end - state->step - 1);

        state->residual = heat_stepper_measure(&jacobi->stepper);
        state->step++;
        if (!isfinite(state->residual)) {
            return HEAT_OK;
        }
        const bool is_tested =
            solve->steps < 0 && (solve->check_every == 0 || state->step % solve->check_every == 0);
        if (is_tested && state->residual < solve->tolerance) {
            state->outcome = HEAT_CONVERGED;
            return HEAT_OK;
        }
    }
    return solve->steps < 0 ? heat_floating_watch(&jacobi->floating, solver, error) : HEAT_OK;
}

static void forget(HeatSolverContext *solver)
{
    Jacobi *jacobi = solver->own;
    heat_lazy_stop_reset(&jacobi->test);
    jacobi->floating.residual = jacobi->floating.change = 0;
}

static void stop(HeatSolverContext *solver)
{
    Jacobi *jacobi = solver->own;
    if (jacobi) {
        HEAT_VECTOR_FREE(solver->domain, &jacobi->floating.mask);
        heat_lazy_stop_destroy(&jacobi->test);
        heat_stepper_destroy(&jacobi->stepper);
    }
    free(jacobi);
}

const HeatSolverMethod heat_method_jacobi = {
    .sweeps = true, .start = start, .advance = advance, .forget = forget, .stop = stop};
