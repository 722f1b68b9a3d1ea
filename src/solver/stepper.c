#include "solver/stepper.h"

enum {
    RECORDED_PASSES = 16,     /* even, so that a replay ends in the field that it began with */
    RECORDED_CELLS = 1 << 24, /* a pass over more takes far longer than its launch */
};

static void drop_recordings(HeatStepper *stepper)
{
    for (int n = 0; n < 2; n++) {
        heat_device_free_recording(stepper->solver->domain->device,
                                   stepper->recordings[n].launches);
        stepper->recordings[n].launches = stepper->recordings[n].from = NULL;
    }
}

void heat_stepper_destroy(HeatStepper *stepper)
{
    drop_recordings(stepper);
}

void heat_stepper_set_time_step(HeatStepper *stepper, double time_step)
{
    if (time_step != stepper->weights.time_step) {
        stepper->weights.time_step = time_step;
        drop_recordings(stepper);
    }
}

void heat_stepper_swap(HeatStepper *stepper)
{
    const HEAT_ARRAY(double) field = stepper->solver->field;
    stepper->solver->field = stepper->solver->spare;
    stepper->solver->spare = field;
}

static void pass(HeatStepper *stepper, int steps)
{
    const HeatSolverContext *solver = stepper->solver;
    heat_operator_step(solver->op, stepper->weights, steps, solver->field, solver->spare);
    heat_stepper_swap(stepper);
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

int heat_stepper_pass_length(const HeatStepper *stepper, int64_t steps)
{
    const HeatOperator *op = stepper->solver->op;
    const HeatSweepPlan *plan = &op->plan;
    const bool rests = op->passes && !heat_passes_are_blocked(op);
    int length = (int)heat_least(steps, rests ? 1 : plan->depth);
    while (length > 1 && !(plan->depths >> length & 1)) {
        length--;
    }
    return length;
}

/* A small block is bound by its launches, so a run of passes is recorded once and replayed. Gives
 * NULL where that cannot be done. */
static void *recorded_passes(HeatStepper *stepper)
{
    const HeatSolverContext *solver = stepper->solver;
    HeatDomain *domain = solver->domain;
    const int slot =
        stepper->recordings[0].from && stepper->recordings[0].from != solver->field.handle;
    if (!stepper->recordings[slot].launches && !heat_halo_sends_messages(domain->halo) &&
        heat_box_count(domain->solved) <= RECORDED_CELLS && heat_device_record(domain->device)) {
        for (int n = 0; n < RECORDED_PASSES; n++) {
            pass(stepper, solver->op->plan.depth);
        }
        stepper->recordings[slot].launches = heat_device_end_recording(domain->device);
        stepper->recordings[slot].from = solver->field.handle;
    }
    return stepper->recordings[slot].launches;
}

void heat_stepper_run(HeatStepper *stepper, int64_t steps)
{
    const int64_t recorded_steps = (int64_t)RECORDED_PASSES * stepper->solver->op->plan.depth;
    void *recording = steps >= recorded_steps ? recorded_passes(stepper) : NULL;
    for (; recording && steps >= recorded_steps; steps -= recorded_steps) {
        heat_device_replay(stepper->solver->domain->device, recording);
    }
    while (steps > 0) {
        const int length = heat_stepper_pass_length(stepper, steps);
        pass(stepper, length);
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
