/* Forward Euler: T += dt / C (b - A T), where b has the step's mean sources and fluxes, and the
 * wall and ambient temperatures of its start. */
#include "operator/ledger.h"
#include "operator/passes/passes.h"
#include "solver/schedule.h"
#include "solver/substeps.h"

#include <stdlib.h>

/* Properties may start out so slow that a stable step would be the whole run. */
static const double FEWEST_VARYING_STEPS = 200;

static HeatStatus choose_time_step(HeatSolverContext *solver, double *time_step, HeatError *error)
{
    const HeatCase *problem = solver->domain->problem;
    const HeatState *state = solver->state;
    const bool varies = heat_case_properties_vary(problem);
    if (varies && state->step > 0 &&
        heat_state_has_time_step(state)) { /* a run goes on as it began */
        *time_step = problem->solve.time_step > 0 ? problem->solve.time_step : state->time_step;
        return HEAT_OK;
    }
    HEAT_TRY(varies ? heat_substances_prepare_step(solver->op, solver->field, state->time, error)
                    : HEAT_OK);
    double rates[2];
    heat_operator_rates(solver->op, solver->field, rates);
    solver->limiting_cell = heat_operator_limiting_cell(solver->op, solver->field, rates[1]);
    HEAT_TRY(heat_domain_agree(solver->domain, error));
    *time_step = problem->solve.time_step > 0 ? problem->solve.time_step
                                              : HEAT_DEFAULT_STEP_SHARE / rates[0];
    if (varies && problem->solve.time_step == 0 && problem->solve.end_time > 0) {
        *time_step = fmin(*time_step, problem->solve.end_time / FEWEST_VARYING_STEPS);
    }
    if (!isfinite(*time_step) || *time_step == 0) {
        return heat_fail(error, HEAT_BAD_INPUT, "%s: solve.time_step must be given, since %s",
                         problem->name,
                         rates[0] == 0 ? "nothing conducts" : "the stable step is out of range");
    }
    if (*time_step * rates[1] > 1 + HEAT_STEP_ROUNDING) {
        const char *cell = solver->limiting_cell.chars;
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: solve.time_step: %.6g s is unstable: `explicit` allows at most "
                         "%.15g s %s%s. Leave it out, or use `method: implicit`",
                         problem->name, *time_step, 1 / rates[1], *cell ? "in " : "on this grid",
                         cell);
    }
    return HEAT_OK;
}

static HeatStatus start(HeatSolverContext *solver, HeatError *error)
{
    HeatStepper *stepper = solver->own = heat_allocate(1, sizeof *stepper, error);
    if (stepper) {
        stepper->solver = solver;
    }
    HEAT_TRY(heat_domain_agree(solver->domain, error));
    double time_step = 0;
    HEAT_TRY(choose_time_step(solver, &time_step, error));
    heat_schedule_start(solver->state, time_step);
    return HEAT_OK;
}

/* Gives the stepper the length of the next step. Only a run's last may differ from the rest. */
static void set_length(HeatSolverContext *solver)
{
    const HeatState *state = solver->state;
    heat_stepper_set_time_step(
        solver->own, heat_schedule_length(&solver->domain->problem->solve, state, state->step + 1));
}

static double time_after(const HeatSolverContext *solver, int64_t steps)
{
    HeatState after = *solver->state;
    heat_schedule_pass(&solver->domain->problem->solve, &after, steps);
    return after.time;
}

/* Has the sources worked out ahead, as far as the run goes. */
static void plan_sources(void *context, int most, HeatQueue queue)
{
    const HeatSolverContext *solver = context;
    if (!heat_power_needs_plan(heat_operator_power(solver->op), solver->state->time)) {
        return;
    }
    const int64_t left = heat_schedule_last_step(&solver->domain->problem->solve, solver->state) -
                         solver->state->step;
    const int steps = left > 0 && left < most ? (int)left : most;
    double times[HEAT_PLANNED_STEPS + 1];
    for (int n = 0; n <= steps; n++) {
        times[n] = time_after(solver, n);
    }
    heat_power_plan(heat_operator_power(solver->op), times, steps, queue);
}

/* Readies the walls and the loads for the next step, and books what it will bring. */
static void before_step(void *context, HEAT_ARRAY(double) from)
{
    const HeatSolverContext *solver = context;
    const HeatStepper *stepper = solver->own;
    plan_sources(context, HEAT_PLANNED_STEPS, HEAT_QUEUE_MAIN);
    heat_operator_begin_euler_step(solver->op, solver->state->time, time_after(solver, 1));
    if (solver->domain->problem->output.energy) {
        heat_ledger_book(solver->op, from, stepper->weights.time_step);
    }
}

static void after_step(void *context, HeatBox changing, HEAT_ARRAY(double) from,
                       HEAT_ARRAY(double) to)
{
    const HeatSolverContext *solver = context;
    const double start = solver->state->time;
    heat_schedule_pass(&solver->domain->problem->solve, solver->state, 1);
    heat_events_note(solver->op, changing, from, to, start, solver->state->time);
}

/* Each of these returns the largest change in the last step, which is a pass of its own. */
static double take_unlike_steps(HeatSolverContext *solver, int64_t steps)
{
    for (int64_t left = steps; left > 0;) {
        const int length = heat_operator_pass_length(solver->op, heat_most(left - 1, 1));
        const HeatStepHooks hooks = {solver->state->time, time_after(solver, length),
                                     plan_sources,        before_step,
                                     after_step,          solver};
        set_length(solver);
        heat_stepper_pass(solver->own, length, &hooks);
        left -= length;
    }
    return heat_stepper_last_change(solver->own);
}

static double take_like_steps(HeatSolverContext *solver, int64_t steps)
{
    const HeatSolve *solve = &solver->domain->problem->solve;
    set_length(solver);
    heat_stepper_run(solver->own, steps - 1);
    heat_schedule_pass(solve, solver->state, steps - 1);
    set_length(solver);
    heat_schedule_pass(solve, solver->state, 1);
    return heat_stepper_measure(solver->own);
}

static HeatStatus advance(HeatSolverContext *solver, int64_t steps, HeatError *error)
{
    const HeatCase *problem = solver->domain->problem;
    const bool steps_differ = problem->output.energy || heat_operator_varies(solver->op) ||
                              heat_passes_move(solver->op) || heat_case_notes_events(problem);
    if (heat_case_properties_vary(problem)) {
        HEAT_TRY(heat_substeps_take(solver->own, steps, error));
    } else {
        solver->state->residual =
            (steps_differ ? take_unlike_steps : take_like_steps)(solver, steps);
    }
    if (problem->output.energy) {
        heat_ledger_settle(solver->op, steps, solver->state);
    }
    return HEAT_OK;
}

static void forget(HeatSolverContext *solver)
{
    heat_passes_forget(solver->op);
}

static void stop(HeatSolverContext *solver)
{
    if (solver->own) {
        heat_stepper_destroy(solver->own);
    }
    free(solver->own);
}

const HeatSolverMethod heat_method_explicit = {
    .sweeps = true, .start = start, .advance = advance, .forget = forget, .stop = stop};
