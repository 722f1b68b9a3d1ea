#include "solver/floating.h"

#include "operator/body/connectivity.h"

enum {
    SWEEPS_BETWEEN_LOOKS = 1000
};

static bool is_stuck(double now, double before)
{
    return before > 0 && now >= before * (1 - 1e-7);
}

HeatStatus heat_floating_watch(HeatFloating *floating, HeatSolverContext *solver, HeatError *error)
{
    const HeatCase *problem = solver->domain->as_given->problem;
    HeatState *state = solver->state;
    const bool is_last = state->step >= problem->solve.max_steps;
    if (!heat_body_may_fall_apart(solver->op) ||
        (state->step < floating->step + SWEEPS_BETWEEN_LOOKS && !is_last)) {
        return HEAT_OK;
    }
    const bool suspect = is_last || is_stuck(state->residual, floating->residual);
    floating->step = state->step;
    floating->residual = state->residual;
    if (!suspect) {
        return HEAT_OK;
    }
    if (!floating->mask.handle) {
        HEAT_TRY(heat_floating_cells(solver->op, &floating->mask, error));
    }
    const double change =
        heat_floating_change(solver->op, floating->mask, solver->field, solver->spare);
    if (change >= problem->solve.tolerance && (is_last || is_stuck(change, floating->change))) {
        state->outcome = HEAT_NOT_CONVERGED;
        heat_tell(&solver->domain->listener,
                  "a part that conducts to no fixed or ambient temperature still changes "
                  "by %.3g a sweep, and keeps `jacobi` from converging: use `method: multigrid`",
                  change);
    }
    floating->change = change;
    return HEAT_OK;
}
