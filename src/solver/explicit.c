/* Forward Euler: T += dt / C (b - A T), with b taken at the start of the step. */
#include "schedule.h"
#include "stepper.h"

#include <stdlib.h>

static const double DEFAULT_SHARE = 0.9; /* of the longest step that keeps the maximum principle */
static const double ROUNDING = 1e-12;    /* the stability limit itself is allowed */

static HeatStatus choose_time_step(HeatStepper *stepper, double *time_step, HeatError *error)
{
    const HeatCase *problem = stepper->solver->domain->problem;
    double rates[2];
    heat_stepper_rates(stepper, rates);
    HEAT_TRY(heat_domain_agree(stepper->solver->domain, error));
    *time_step = problem->solve.time_step > 0 ? problem->solve.time_step : DEFAULT_SHARE / rates[0];
    if (!isfinite(*time_step) || *time_step == 0) {
        return heat_fail(error, HEAT_BAD_INPUT, "%s: solve.time_step must be given, since %s",
                         problem->name,
                         rates[0] == 0 ? "nothing conducts" : "the stable step is out of range");
    }
    if (*time_step * rates[1] > 1 + ROUNDING) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: solve.time_step: %.6g s is unstable: `explicit` allows at most "
                         "%.15g s on this grid. Leave it out, or use `method: implicit`",
                         problem->name, *time_step, 1 / rates[1]);
    }
    return HEAT_OK;
}

static HeatStatus start(HeatSolverContext *solver, HeatError *error)
{
    HeatStepper *stepper = solver->own = heat_allocate(1, sizeof *stepper, error);
    if (stepper) {
        heat_stepper_create(solver, stepper);
    }
    if (heat_domain_agree(solver->domain, error) != HEAT_OK || !stepper) {
        return error->status;
    }
    double time_step = 0;
    HEAT_TRY(choose_time_step(stepper, &time_step, error));
    heat_schedule_start(solver->state, time_step);
    return HEAT_OK;
}

/* Readies the walls, the sources and the weights for the next step, and adds what it will bring to
 * `energy`: this rank's joules that enter, and that are generated. */
static void prepare_step(HeatSolverContext *solver, double *energy)
{
    const HeatState *state = solver->state;
    const double length =
        heat_schedule_length(&solver->domain->problem->solve, state, state->step + 1);
    heat_stepper_set_time_step(solver->own, length);
    if (solver->op) {
        heat_operator_set_time(solver->op, state->time);
    }
    if (solver->op && energy) {
        energy[0] += length * heat_operator_inflow(solver->op, solver->field, -1);
        energy[1] += length * heat_power_watts(&solver->op->power);
    }
}

static HeatStatus advance(HeatSolverContext *solver, int64_t steps, HeatError *error)
{
    (void)error;
    const HeatCase *problem = solver->domain->problem;
    HeatState *state = solver->state;
    double gains[2] = {0, 0};
    double *energy = problem->output.energy ? gains : NULL;
    const bool steps_differ = energy || (solver->op && heat_operator_varies(solver->op));

    for (int64_t left = steps - 1; left > 0;) {
        const int64_t alike = steps_differ ? 1 : left;
        prepare_step(solver, energy);
        heat_stepper_run(solver->own, alike);
        heat_schedule_pass(&problem->solve, state, alike);
        left -= alike;
    }
    prepare_step(solver, energy);
    state->residual = heat_stepper_measure(solver->own);
    heat_schedule_pass(&problem->solve, state, 1);
    heat_comm_max(solver->domain->comm, &state->residual, 1);

    if (energy) {
        heat_comm_sum(solver->domain->comm, energy, 2);
        state->entered += energy[0];
        state->generated += energy[1];
        state->energy_steps += steps;
    }
    return HEAT_OK;
}

static void stop(HeatSolverContext *solver)
{
    if (solver->own) {
        heat_stepper_destroy(solver->own);
    }
    free(solver->own);
}

const HeatSolverMethod heat_method_explicit = {
    .sweeps = true, .start = start, .advance = advance, .stop = stop};
