/* The method `multigrid`: the steady state in one solve, whose iterations are the run's steps. */
#include "solver/newton.h"
#include "solver/solver.h"

#include <stdlib.h>

typedef struct {
    HeatNewton newton;
    bool is_started;
} Steady;

static HeatStatus start(HeatSolverContext *solver, HeatError *error)
{
    Steady *steady = solver->own = heat_allocate(1, sizeof *steady, error);
    if (steady) {
        heat_newton_create(solver->op, solver->field, &steady->newton, error);
    }
    return heat_domain_agree(solver->domain, error);
}

static HeatStatus advance(HeatSolverContext *solver, int64_t steps, HeatError *error)
{
    Steady *steady = solver->own;
    HeatNewton *newton = &steady->newton;
    HeatState *state = solver->state;
    const HeatSolve *solve = &solver->domain->problem->solve;
    const bool is_counted = solve->steps >= 0; /* then the tolerance has no say */
    if (!steady->is_started) {
        HEAT_TRY(heat_newton_start(newton, is_counted ? 0 : solve->tolerance, state->first_residual,
                                   error));
        state->first_residual = newton->stop.first_norm;
        steady->is_started = true;
    }
    const int64_t before = newton->cg.iterations;
    HEAT_TRY(heat_newton_solve(newton, before + heat_least(steps, INT64_MAX - before), error));
    const int64_t iterations = newton->cg.iterations - before;
    state->solver_iterations += iterations;
    state->step += is_counted && newton->reason != HEAT_STOP_NOT_FINITE ? steps : iterations;
    state->residual = heat_newton_residual(newton);
    if (!is_counted && newton->reason == HEAT_STOP_CONVERGED) {
        state->outcome = HEAT_CONVERGED;
    } else if (!is_counted && newton->reason == HEAT_STOP_STAGNATED) {
        state->outcome = HEAT_NOT_CONVERGED;
        heat_newton_explain(newton);
    }
    return HEAT_OK;
}

static void forget(HeatSolverContext *solver)
{
    Steady *steady = solver->own;
    steady->is_started = false;
    solver->state->first_residual = 0;
}

static void stop(HeatSolverContext *solver)
{
    Steady *steady = solver->own;
    if (steady) {
        heat_newton_destroy(&steady->newton);
    }
    free(steady);
}

const HeatSolverMethod heat_method_multigrid = {.estimate_bytes = heat_newton_estimate_bytes,
                                                .start = start,
                                                .advance = advance,
                                                .forget = forget,
                                                .stop = stop};
