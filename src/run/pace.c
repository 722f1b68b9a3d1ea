#include "run/pace.h"

/* A launcher may kill a second after its signal, so batches are short. But each costs about one
 * extra pass through memory, so on a large grid they stretch to some dozens of passes. Each also
 * costs a reduction, which is to stay a small share of those of multigrid's iterations. */
static const double usual_batch_seconds = 0.25;
static const double longest_batch_seconds = 4;
static const double worthwhile_passes = 48;
static const double worthwhile_iterations = 8;

HeatPace heat_pace_start(HeatWorkload workload)
{
    if (workload.method == HEAT_MULTIGRID || workload.method == HEAT_IMPLICIT) {
        return (HeatPace){.worthwhile =
                              workload.method == HEAT_MULTIGRID ? worthwhile_iterations : 0,
                          .step_seconds = usual_batch_seconds,
                          .most_steps = 1};
    }
    /* Slow guesses: a first batch that is too short costs a pass, one too long may miss the end. */
    const double cells_a_second = workload.is_gpu ? 1e11 : 2e8;
    const double latency = workload.ranks > 1 ? 1e-3 : 2e-5;
    const int depth = (int)heat_most(workload.depth, 1);
    return (HeatPace){.depth = depth,
                      .worthwhile = worthwhile_passes * depth,
                      .step_seconds = latency + (double)workload.cells / cells_a_second,
                      .most_steps = INT32_MAX};
}

void heat_pace_note(HeatPace *pace, int64_t steps, double seconds, const HeatState *state)
{
    if (steps <= 0) {
        return;
    }
    pace->step_seconds = fmax(seconds, 1e-9) / (double)steps;
    pace->steps += steps;
    pace->seconds += seconds;
    pace->most_steps = heat_least(pace->steps, INT32_MAX) * (pace->depth ? 256 : 16);

    /* The decay slows as the fast modes die, so it is judged over the last part of the run. */
    const HeatDecayPoint now = {state->step, state->residual};
    if (pace->newer.step == 0) {
        pace->older = pace->newer = now;
    } else if (now.step - pace->newer.step > pace->steps / 8) {
        pace->older = pace->newer;
        pace->newer = now;
    }
}

int64_t heat_pace_batch(const HeatPace *pace, int64_t limit, double seconds)
{
    /* The first guess is for the plain kernels. Were it to cut a blocked run into batches of less
     * than a pass, a short run would pay for more passes on few ranks than on many. */
    const double gain = pace->steps == 0 ? sqrt(fmax(pace->depth, 1)) : 1;
    const double worthwhile =
        fmin(pace->worthwhile, gain * longest_batch_seconds / pace->step_seconds);
    const double usual = fmax(usual_batch_seconds / pace->step_seconds, worthwhile);
    const double most = fmin((double)pace->most_steps, 0.5 * seconds / pace->step_seconds);
    if ((double)limit <= fmin(1.5 * usual, most)) {
        return limit; /* rather than leave a stub of a batch */
    }
    const int64_t steps = (int64_t)fmax(fmin(usual, most), 1);
    return pace->depth && steps > pace->depth ? steps - steps % pace->depth : steps;
}

double heat_pace_steps_left(const HeatPace *pace, const HeatSolve *solve, const HeatState *state,
                            int64_t planned)
{
    if (planned >= 0) {
        return (double)heat_most(planned - state->step, 0);
    }
    if (solve->is_adaptive) { /* steps mostly grow, so those to come are no shorter than the mean */
        const double mean = state->time / (double)state->step;
        return ceil((solve->end_time - state->time) / fmax(state->time_step, mean));
    }
    const double decay =
        log(pace->older.residual / state->residual) / (double)(state->step - pace->older.step);
    if (!(decay > 0 && isfinite(decay))) {
        return NAN;
    }
    const double left = log(state->residual / solve->tolerance) / decay;
    return fmax(fmin(left, (double)(solve->max_steps - state->step)), 0);
}
