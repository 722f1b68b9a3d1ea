/* Takes the steps T += W (b - A T) of `jacobi` and `explicit`, in passes from the solver's field to
 * its spare one and back. Every rank calls each function. */
#ifndef HEAT_STEPPER_H
#define HEAT_STEPPER_H

#include "operator/passes/passes.h"
#include "operator/replay.h"
#include "solver/solver.h"

/* It starts as its first two members, and zeros. */
typedef struct {
    HeatSolverContext *solver;
    HeatWeights weights;
    bool has_warned; /* of steps that are taken in parts */
    HeatReplay replay;
} HeatStepper;

void heat_stepper_destroy(HeatStepper *stepper);

void heat_stepper_set_time_step(HeatStepper *stepper, double time_step);

/* Queues `steps` steps. */
void heat_stepper_run(HeatStepper *stepper, int64_t steps);

/* After a pass of `jacobi`, `spare` holds what it began with, and this undoes it. */
void heat_stepper_swap(HeatStepper *stepper);

/* Takes one step, and returns its largest change in the whole grid. */
double heat_stepper_measure(HeatStepper *stepper);

/* Not in the uniform format: queues one pass of steps that differ; and, after a pass of one step,
 * its largest change in the whole grid. */
void heat_stepper_pass(HeatStepper *stepper, int steps, const HeatStepHooks *hooks);
double heat_stepper_last_change(const HeatStepper *stepper);

#endif
