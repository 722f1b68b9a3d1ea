/* The times of a transient run's steps. Plain arithmetic, the same on every rank. */
#ifndef HEAT_SCHEDULE_H
#define HEAT_SCHEDULE_H

#include "base/case.h"
#include "base/state.h"

/* Steps from here on are `time_step` long. */
void heat_schedule_start(HeatState *state, double time_step);

/* The first step after this one at which the time is at least `time`. */
int64_t heat_schedule_step_reaching(const HeatState *state, double time);

/* The step at which `steps` or `end_time` ends the run, or -1 if that is not known yet. */
int64_t heat_schedule_last_step(const HeatSolve *solve, const HeatState *state);

/* How long the step is that ends as step number `step`: only the last may be short. */
double heat_schedule_length(const HeatSolve *solve, const HeatState *state, int64_t step);

/* Moves the step and the time on by `steps`. */
void heat_schedule_pass(const HeatSolve *solve, HeatState *state, int64_t steps);

#endif
