#include "solver/step_control.h"

#include "operator/loads/switches.h"

#include <float.h>

static const double USUAL_ACCURACY = 1e-3; /* of the range of temperatures */

/* A load that rises from nothing has the same relative error however short the step is. So the
 * range counts as at least this share of what a rejected step would have reached. */
static const double LEAST_RANGE = 1e-2;

static const double SAFETY = 0.9;
static const double MOST_GROWTH = 10;
static const double STRETCH = 1.1; /* of a step, rather than leave a sliver before an output */
static const double LONGEST = 1e20;
static const double ROOM = 293; /* stands for the temperatures until a step has measured them */

/* Of a step that is tried again. The estimate need not fall with its square while it is stiff. */
static const double MOST_KEPT = 0.8;
static const double LEAST_KEPT = 0.01;
static const double KEPT_IF_UNSOLVED = 0.25;

static const double ROUNDINGS = 8 * DBL_EPSILON;

enum {
    MOST_REJECTIONS = 40
};

/* A hundredth of the time in which heat crosses the grid at the quickest cell's pace. It owes
 * nothing to the end of the run, so one that is extended takes the steps of an unbroken one. */
void heat_step_control_start(HeatState *state, const HeatGrid *grid, double rate)
{
    if (state->first_step > 0) {
        return;
    }
    const double cells =
        (double)heat_most(grid->count[0], heat_most(grid->count[1], grid->count[2]));
    const double step = fmax(cells * cells / 100, 1) / rate;
    state->first_step = state->time_step = step > 0 && step < LONGEST ? step : 1;
    state->lowest = INFINITY;
    state->highest = -INFINITY;
}

static double next_output(const HeatCase *problem, double time)
{
    const double end = problem->solve.end_time >= 0 ? problem->solve.end_time : INFINITY;
    double next = end;
    for (int series = 0; series < HEAT_SERIES_COUNT; series++) {
        next = fmin(next, heat_timetable_next(&problem->output.due[series], time));
    }
    return next * (1 + HEAT_SAME_TIME) >= end ? end : next;
}

void heat_step_control_plan(const HeatState *state, const HeatOperator *op, HeatStepTrial *trial)
{
    const double output = next_output(op->domain->problem, state->time);
    const double step = fmax(state->time_step, 8 * ROUNDINGS * state->time);
    const double end = state->time + STRETCH * step >= output ? output : state->time + step;
    const bool has_range = state->lowest <= state->highest;
    const double range[] = {has_range ? state->lowest : ROOM, has_range ? state->highest : ROOM};
    const double turn = heat_operator_next_switch(op, range, state->time * (1 + ROUNDINGS), end);
    trial->end = turn < end * (1 - ROUNDINGS) ? turn : end;
    trial->ends_at_output = trial->end >= output * (1 - HEAT_SAME_TIME);
}

/* The trial's error over what is allowed, beyond what rounding explains. */
static double error_ratio(const HeatState *state, const HeatSolve *solve,
                          const HeatStepTrial *trial)
{
    const double range = fmax(state->highest, trial->highest) - fmin(state->lowest, trial->lowest);
    const double allowed =
        solve->accuracy > 0 ? solve->accuracy : USUAL_ACCURACY * fmax(range, state->least_range);
    const double noise = 32 * ROUNDINGS * fmax(fabs(trial->highest), fabs(trial->lowest));
    return trial->error <= noise + DBL_MIN ? 0 : (trial->error - noise) / allowed;
}

static HeatTrialVerdict reject(HeatState *state, HeatStepTrial *trial, double factor)
{
    const double length = trial->end - state->time;
    if (isfinite(trial->error)) {
        state->least_range =
            fmax(state->least_range, LEAST_RANGE * (trial->highest - trial->lowest));
    }
    state->rejected_steps++;
    if (++trial->rejections > MOST_REJECTIONS || length <= 16 * ROUNDINGS * state->time) {
        return HEAT_TRIAL_HOPELESS;
    }
    factor = isfinite(trial->error) ? fmin(fmax(factor / trial->rejections, LEAST_KEPT), MOST_KEPT)
                                    : KEPT_IF_UNSOLVED;
    state->time_step = factor * length;
    return HEAT_TRIAL_REJECTED;
}

HeatTrialVerdict heat_step_control_judge(HeatState *state, const HeatSolve *solve,
                                         HeatStepTrial *trial)
{
    const double ratio = error_ratio(state, solve, trial);
    const double factor = SAFETY / sqrt(ratio); /* the estimate goes with the square of the step */
    if (!(ratio <= 1)) {
        return reject(state, trial, factor);
    }
    /* A step that was cut short to land somewhere does not hold the next one back. */
    const double length = trial->end - state->time;
    const double most =
        trial->rejections > 0 ? length : fmax(MOST_GROWTH * length, state->time_step);
    state->time_step = fmin(fmin(factor * length, most), LONGEST);
    state->lowest = fmin(state->lowest, trial->lowest);
    state->highest = fmax(state->highest, trial->highest);
    state->epoch_step = ++state->step;
    state->epoch_time = state->time = trial->end;
    return HEAT_TRIAL_ACCEPTED;
}
