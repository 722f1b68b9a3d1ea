#include "sim/autotune.h"

#include "base/clock.h"
#include "operator/formats/uniform.h"

#include <stdio.h>

static const double SHARE = 0.02;         /* of a run's time, for all the trials */
static const double LEAST_SECONDS = 1e-3; /* of a trial, so that it times more than the host */
static const double SHORTEST_PASS = 1e-4; /* the time of a shorter one is mostly the host's */
static const double MARGIN = 1.05;        /* by which a candidate must beat the first guess */

enum {
    LEAST_PASSES = 2,       /* of a trial, after one to warm up */
    SHORTEST_RUN = 600,     /* passes: a shorter run cannot afford two trials */
    UNEXPECTED_SLOWNESS = 2 /* of the next trial, beside the longest so far */
};

HeatSweepPlan heat_autotune_plan(const HeatAutotuner *tuner, int tile)
{
    const HeatTiling *tiling = &tuner->candidates[tuner->chosen];
    return (HeatSweepPlan){.depth = tiling->depth,
                           .depths = tuner->depths & heat_depths_up_to(tiling->depth),
                           .shape = tiling->shape,
                           .grain = {tiling->grain[0], tiling->grain[1], tiling->grain[2]},
                           .tile = tile};
}

/* On the slowest rank. NaN if a device has failed. */
static double time_passes(const HeatSolverContext *solver, const HeatTiling *tiling, int passes)
{
    HeatDomain *domain = solver->domain;
    const HeatWeights weights = {heat_case_is_steady(domain->problem), solver->state->time_step};
    heat_device_wait(domain->device, HEAT_QUEUE_MAIN);
    const double start = heat_clock_now();
    for (int n = 0; n < passes; n++) {
        heat_uniform_rehearse(solver->op, weights, tiling, solver->field, solver->spare);
    }
    const bool is_sound = heat_device_wait(domain->device, HEAT_QUEUE_MAIN) == HEAT_OK;
    double seconds = is_sound ? fmax(heat_clock_now() - start, 1e-9) : NAN;
    heat_comm_max(domain->comm, &seconds, 1);
    return seconds;
}

static void time_next(HeatAutotuner *tuner, const HeatSolverContext *solver, HeatSimInfo *info)
{
    const HeatTiling *tiling = &tuner->candidates[info->trial_count];
    const double first = time_passes(solver, tiling, 1);
    const int passes = (int)fmax(LEAST_PASSES, fmin(LEAST_SECONDS / first, 1000));
    const double seconds = time_passes(solver, tiling, passes);
    HeatTrial *trial = &info->trials[info->trial_count++];
    trial->depth = tiling->depth;
    trial->step_seconds = seconds / (passes * tiling->depth);
    snprintf(trial->tiles, sizeof trial->tiles, "%s", tiling->name);
    tuner->longest_trial = fmax(tuner->longest_trial, first + seconds);
    info->tuning_seconds += first + seconds;
}

static int fastest(const HeatSimInfo *info, double margin)
{
    int best = 0;
    for (int n = 1; n < info->trial_count; n++) {
        const double to_beat = info->trials[best].step_seconds / (best == 0 ? margin : 1);
        best = info->trials[n].step_seconds < to_beat ? n : best;
    }
    return best;
}

/* The run is taken to be as fast as the fastest so far. One trial alone is of no use. */
static bool can_afford_next(const HeatAutotuner *tuner, int64_t steps, const HeatSimInfo *info)
{
    const double step =
        info->trial_count ? info->trials[fastest(info, 1)].step_seconds : tuner->guessed_step;
    const double next =
        (info->trial_count ? UNEXPECTED_SLOWNESS : 1 + UNEXPECTED_SLOWNESS) * tuner->longest_trial;
    return info->trial_count < tuner->count &&
           tuner->guessed_step * tuner->candidates[0].depth >= SHORTEST_PASS &&
           info->tuning_seconds + next <= SHARE * step * (double)steps;
}

static void time_first_guess(HeatAutotuner *tuner, const HeatSolverContext *solver,
                             HeatSimInfo *info)
{
    const double pass = time_passes(solver, &tuner->candidates[0], 1);
    tuner->guessed_step = pass / tuner->candidates[0].depth;
    tuner->longest_trial = pass + fmax(LEAST_PASSES * pass, LEAST_SECONDS);
    info->tuning_seconds += pass;
}

bool heat_autotune(HeatAutotuner *tuner, HeatSolverContext *solver, int64_t steps,
                   HeatSimInfo *info)
{
    if (tuner->count < 2 || steps / tuner->candidates[0].depth < SHORTEST_RUN ||
        (tuner->guessed_step != 0 && !can_afford_next(tuner, steps, info))) {
        return false;
    }
    if (tuner->guessed_step == 0) {
        time_first_guess(tuner, solver, info);
    }
    while (can_afford_next(tuner, steps, info)) {
        time_next(tuner, solver, info);
    }

    const int before = tuner->chosen;
    tuner->chosen = fastest(info, MARGIN);
    heat_autotune_describe(tuner, info);
    return tuner->chosen != before;
}

void heat_autotune_describe(const HeatAutotuner *tuner, HeatSimInfo *info)
{
    const HeatTiling *tiling = &tuner->candidates[tuner->chosen];
    char why[48] = "";
    if (info->trial_count > 1) {
        snprintf(why, sizeof why, " (the best of %d that were timed)", info->trial_count);
    }
    info->depth = tiling->depth;
    if (tiling->depth == 1) {
        snprintf(info->kernels, sizeof info->kernels, "plain%s", why);
    } else {
        snprintf(info->kernels, sizeof info->kernels, "blocked, %d steps a pass%s%s%s",
                 tiling->depth, *tiling->name ? ", in " : "", tiling->name, why);
    }
}
