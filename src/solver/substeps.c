#include "solver/substeps.h"

#include "operator/ledger.h"
#include "solver/schedule.h"

static const double MAX_PARTS = 1e6;

/* Into how many equal parts so many seconds must be cut; NaN if the field is not finite. */
static double count_parts(HeatStepper *stepper, double seconds)
{
    const HeatSolverContext *solver = stepper->solver;
    const bool is_given = solver->domain->problem->solve.time_step > 0;
    double rates[2];
    heat_operator_rates(solver->op, solver->field, rates);
    if (seconds * rates[is_given] <= 1 + HEAT_STEP_ROUNDING) {
        return 1;
    }
    if (is_given && !stepper->has_warned && isfinite(rates[1])) {
        stepper->has_warned = true;
        heat_tell(&solver->domain->listener,
                  "solve.time_step: the properties allow at most %.6g s at t = %.6g s, so steps "
                  "are taken in parts",
                  1 / rates[1], solver->state->time);
    }
    return ceil(seconds * rates[0] / HEAT_DEFAULT_STEP_SHARE);
}

static HeatStatus take_step(HeatStepper *stepper, HeatError *error)
{
    HeatSolverContext *solver = stepper->solver;
    HeatOperator *op = solver->op;
    const HeatCase *problem = solver->domain->problem;
    HeatState after = *solver->state;
    heat_schedule_pass(&problem->solve, &after, 1);
    double time = solver->state->time;
    for (double left = heat_schedule_length(&problem->solve, solver->state, after.step);
         left > 0;) {
        heat_operator_begin_euler_step(op, time, after.time);
        HEAT_TRY(heat_substances_prepare_step(op, solver->field, time, error));
        const double parts = count_parts(stepper, left);
        if (parts > MAX_PARTS) {
            return heat_fail(error, HEAT_FAILED,
                             "by t = %.6g s the properties allow explicit steps of %.3g s only, a "
                             "millionth of the first: look for a conductivity that runs away or a "
                             "specific_heat that vanishes, or use `method: implicit`",
                             time, left / parts);
        }
        const double length = parts > 1 ? left / parts : left;
        const double end = parts > 1 ? time + length : after.time;
        if (parts > 1 && heat_operator_varies(op)) {
            heat_operator_begin_euler_step(op, time, end);
            heat_substances_follow_surface(op, solver->field);
        }
        if (problem->output.energy) {
            heat_ledger_book(op, solver->field, length);
        }
        heat_operator_step(op, (HeatWeights){.time_step = length}, 1, solver->field, solver->spare);
        heat_events_note(op, solver->domain->solved, solver->field, solver->spare, time, end);
        heat_stepper_swap(stepper);
        left -= length;
        time = end;
    }
    heat_schedule_pass(&problem->solve, solver->state, 1);
    return HEAT_OK;
}

HeatStatus heat_substeps_take(HeatStepper *stepper, int64_t steps, HeatError *error)
{
    for (; steps > 0; steps--) {
        HEAT_TRY(take_step(stepper, error));
    }
    stepper->solver->state->residual = heat_stepper_last_change(stepper);
    return HEAT_OK;
}
