#include "solver/stepper.h"

void heat_stepper_destroy(HeatStepper *stepper)
{
    heat_replay_forget(&stepper->replay, stepper->solver->op);
}

void heat_stepper_set_time_step(HeatStepper *stepper, double time_step)
{
    if (time_step != stepper->weights.time_step) {
        stepper->weights.time_step = time_step;
        heat_replay_forget(&stepper->replay, stepper->solver->op);
    }
}

void heat_stepper_swap(HeatStepper *stepper)
{
    const HEAT_ARRAY(double) field = stepper->solver->field;
    stepper->solver->field = stepper->solver->spare;
    stepper->solver->spare = field;
}

void heat_stepper_pass(HeatStepper *stepper, int steps, const HeatStepHooks *hooks)
{
    const HeatSolverContext *solver = stepper->solver;
    heat_passes_take(solver->op, stepper->weights, steps, solver->field, solver->spare, hooks);
    heat_stepper_swap(stepper);
}

double heat_stepper_last_change(const HeatStepper *stepper)
{
    const HeatSolverContext *solver = stepper->solver;
    const HeatDomain *domain = solver->domain;
    double change =
        heat_operator_peek(solver->op, solver->field, solver->spare, domain->solved, INFINITY)
            .largest;
    heat_comm_max(domain->comm, &change, 1);
    return change;
}

void heat_stepper_run(HeatStepper *stepper, int64_t steps)
{
    const HeatSolverContext *solver = stepper->solver;
    steps -= heat_replay_steps(&stepper->replay, solver->op, stepper->weights, steps, solver->field,
                               solver->spare);
    while (steps > 0) {
        const int length = heat_operator_pass_length(solver->op, steps);
        heat_operator_step(solver->op, stepper->weights, length, solver->field, solver->spare);
        heat_stepper_swap(stepper);
        steps -= length;
    }
}

double heat_stepper_measure(HeatStepper *stepper)
{
    const HeatSolverContext *solver = stepper->solver;
    double change =
        heat_operator_measure_step(solver->op, stepper->weights, solver->field, solver->spare);
    heat_stepper_swap(stepper);
    heat_comm_max(solver->domain->comm, &change, 1);
    return change;
}
