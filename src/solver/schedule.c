#include "solver/schedule.h"

/* A time that is within this many steps of a step's own falls on it: 0.3 is three steps of 0.1. */
static double slack(double steps)
{
    return 1e-9 + 1e-14 * steps;
}

static double time_of(const HeatState *state, int64_t step)
{
    return state->epoch_time + (double)(step - state->epoch_step) * state->time_step;
}

static void start_epoch(HeatState *state)
{
    state->epoch_step = state->step;
    state->epoch_time = state->time;
}

void heat_schedule_start(HeatState *state, double time_step)
{
    if (time_step != state->time_step) {
        start_epoch(state);
        state->time_step = time_step;
    }
}

static double steps_until(const HeatState *state, double time)
{
    return (time - state->epoch_time) / state->time_step;
}

int64_t heat_schedule_step_reaching(const HeatState *state, double time)
{
    const double steps = steps_until(state, time);
    const double whole = fmax(fmin(ceil(steps - slack(steps)), 0x1p62), 0);
    return heat_most(state->epoch_step + (int64_t)whole, state->step + 1);
}

int64_t heat_schedule_last_step(const HeatSolve *solve, const HeatState *state)
{
    if (solve->end_time < 0 || !heat_state_has_time_step(state)) {
        return solve->steps;
    }
    return state->time >= solve->end_time ? state->step
           : solve->is_adaptive           ? -1
                                          : heat_schedule_step_reaching(state, solve->end_time);
}

static bool lands_on_end(const HeatSolve *solve, const HeatState *state, int64_t step)
{
    return solve->end_time >= 0 && step == heat_schedule_last_step(solve, state);
}

double heat_schedule_length(const HeatSolve *solve, const HeatState *state, int64_t step)
{
    if (!lands_on_end(solve, state, step)) {
        return state->time_step;
    }
    const double steps = steps_until(state, solve->end_time);
    const bool is_short = (double)(step - state->epoch_step) - steps > slack(steps);
    return is_short ? solve->end_time - time_of(state, step - 1) : state->time_step;
}

void heat_schedule_pass(const HeatSolve *solve, HeatState *state, int64_t steps)
{
    const int64_t step = state->step + steps;
    const bool lands = steps > 0 && lands_on_end(solve, state, step);
    const bool was_short = lands && heat_schedule_length(solve, state, step) != state->time_step;
    state->time = lands ? solve->end_time : steps > 0 ? time_of(state, step) : state->time;
    state->step = step;
    if (was_short) {
        start_epoch(state);
    }
}
