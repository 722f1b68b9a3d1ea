/* The run loop. The sim takes its steps in batches; between two, the ranks agree in one reduction
 * on the time and on what the user has asked for, and then make the same decisions from the same
 * numbers. */
#include "run/run.h"

#include "base/clock.h"

#include <stdlib.h>
#include <time.h>

/* The largest of each over the ranks. */
typedef struct {
    double batch_seconds, elapsed, checkpoint_age, is_writing;
} Poll;

static double find_limit(const HeatSolver *run)
{
    const HeatOptions *options = run->options;
    double limit = options->wall_time > 0 ? options->wall_time : INFINITY;
    const char *slurm = getenv("SLURM_JOB_END_TIME");
    const double end = slurm && run->has_files ? strtod(slurm, NULL) : 0;
    if (end > 0) {
        struct timespec now;
        timespec_get(&now, TIME_UTC);
        const double left = end - (double)now.tv_sec - 1e-9 * (double)now.tv_nsec;
        limit = fmin(limit, fmax(heat_clock_now() - options->started + left, 0));
    }
    return limit;
}

void heat_loop_start(HeatSolver *run)
{
    const double now = heat_clock_now();
    double traits[] = {heat_sim_info(run->sim)->depth, !run->machine.device.info.is_gpu,
                       -find_limit(run), now - run->options->started};
    heat_comm_max(&run->comm, traits, HEAT_LENGTH(traits));
    run->pace =
        heat_pace_start((HeatWorkload){.method = run->problem->solve.method,
                                       .cells = heat_box_count(heat_decomp_box(&run->decomp, 0)),
                                       .depth = (int)traits[0],
                                       .ranks = run->comm.size,
                                       .is_gpu = traits[1] == 0});
    const double cells = (double)heat_box_count(heat_grid_box(&run->problem->grid));
    int fields = 1;
    for (HeatExtraField field = 0; field < HEAT_EXTRA_COUNT; field++) {
        fields += heat_case_has_extra(run->problem, field);
    }
    run->deadline = (HeatDeadline){.limit_seconds = -traits[2],
                                   .setup_seconds = traits[3],
                                   .bytes = sizeof(double) * cells * fields,
                                   .nodes = run->machine.placement.nodes,
                                   .recorded_seconds = run->origin.write_seconds};
    run->checkpoints.begun_at = now;
    heat_loop_update_progress(run);
}

void heat_loop_update_progress(HeatSolver *run)
{
    static const HeatSolverState states[] = {[HEAT_RUNNING] = HEAT_SOLVER_RUNNING,
                                             [HEAT_CONVERGED] = HEAT_SOLVER_CONVERGED,
                                             [HEAT_FINISHED] = HEAT_SOLVER_FINISHED,
                                             [HEAT_NOT_CONVERGED] = HEAT_SOLVER_NOT_CONVERGED};
    const HeatState *state = heat_sim_state(run->sim);
    const HeatSimInfo *info = heat_sim_info(run->sim);
    const bool is_over = state->outcome != HEAT_RUNNING;
    const double left = is_over ? 0
                                : heat_pace_steps_left(&run->pace, &run->problem->solve, state,
                                                       info->planned_steps);
    HeatProgress *progress = &run->progress;
    progress->state = run->stop && !is_over ? HEAT_SOLVER_STOPPED : states[state->outcome];
    progress->step = state->step;
    progress->time = state->time;
    progress->time_step = info->time_step;
    progress->residual = state->residual;
    progress->fraction_done = is_over ? 1 : (double)state->step / ((double)state->step + left);
    if (!is_over && info->planned_steps < 0 && run->problem->solve.is_adaptive) {
        progress->fraction_done = state->time / run->problem->solve.end_time;
    }
    progress->seconds_left = is_over ? 0 : left * run->pace.seconds / (double)run->pace.steps;
}

bool heat_loop_show_progress(HeatSolver *run)
{
    const HeatOptions *options = run->options;
    heat_loop_update_progress(run);
    return options->on_progress && options->on_progress(options->progress_context, &run->progress);
}

HeatRunStatus heat_loop_status(const HeatSolver *run)
{
    return (HeatRunStatus){.progress = run->progress,
                           .checkpoint = heat_retention_newest(&run->retention),
                           .slowest_rank =
                               heat_decomp_launch_rank(&run->decomp, run->slowest_rank)};
}

/* The others wait for the rank that computes longest. Its number rides in the low digits of its
 * time, so that a plain maximum finds it. */
static double rank_by_compute_time(const HeatSolver *run)
{
    const HeatSimInfo *info = heat_sim_info(run->sim);
    const double seconds = info->solve_seconds - info->halo_seconds - info->reduce_seconds;
    return floor(1e4 * fmax(seconds, 0)) * run->comm.size + run->comm.rank;
}

void heat_loop_find_slowest_rank(HeatSolver *run)
{
    double most = rank_by_compute_time(run);
    heat_comm_max(&run->comm, &most, 1);
    run->slowest_rank = (int)fmod(most, run->comm.size);
}

static Poll poll_ranks(HeatSolver *run, double batch_seconds)
{
    const bool caller_stops = heat_loop_show_progress(run);
    const double now = heat_clock_now();
    const HeatStop stop = heat_watch_take_stop(&run->watch) ? HEAT_STOP_FOR_FILE
                          : caller_stops                    ? HEAT_STOP_FOR_CALLER
                                                            : HEAT_GO_ON;
    HeatCheckpoints *checkpoints = &run->checkpoints;
    double values[] = {batch_seconds,
                       now - run->options->started,
                       now - checkpoints->begun_at,
                       checkpoints->writer && heat_state_is_busy(checkpoints->writer),
                       stop,
                       heat_watch_take_checkpoint(&run->watch),
                       rank_by_compute_time(run)};
    heat_comm_max(&run->comm, values, HEAT_LENGTH(values));
    run->stop = run->stop ? run->stop : (HeatStop)values[4];
    checkpoints->is_requested |= values[5] > 0;
    run->slowest_rank = (int)fmod(values[6], run->comm.size);
    heat_watch_post(&run->watch, heat_loop_status(run));
    return (Poll){values[0], values[1], values[2], values[3]};
}

/* The time in which steps may still be taken. */
static double room(const HeatSolver *run, const Poll *poll)
{
    return heat_deadline_room(&run->deadline, heat_checkpoints_margin(run), poll->elapsed);
}

static bool is_out_of_time(const HeatSolver *run, const Poll *poll)
{
    return room(run, poll) < 2 * run->pace.step_seconds + 0.01;
}

static void mind_deadline(HeatSolver *run, Poll *poll)
{
    const HeatDeadline *deadline = &run->deadline;
    if (run->has_files && is_out_of_time(run, poll) &&
        heat_deadline_is_in_doubt(deadline, heat_checkpoints_margin(run))) {
        heat_checkpoints_begin(run, false);
        *poll = poll_ranks(run, 0);
    }
    if (run->stop || !is_out_of_time(run, poll)) {
        return;
    }
    const double margin = heat_checkpoints_margin(run);
    run->stop = HEAT_STOP_FOR_TIME;
    run->wall_time_too_short = heat_deadline_is_too_short(deadline, margin);
    if (run->wall_time_too_short) {
        heat_tell(&run->warnings,
                  "the wall time of %.3g s is too short to get anywhere: the set-up takes %.3g s, "
                  "and a checkpoint needs a margin of %.3g s",
                  deadline->limit_seconds, deadline->setup_seconds, margin);
    }
}

static void checkpoint_if(HeatSolver *run, bool is_due, Poll *poll)
{
    const HeatCheckpoints *checkpoints = &run->checkpoints;
    const bool is_wanted = is_due || (checkpoints->is_requested && !checkpoints->writer);
    if (run->has_files && is_wanted && !run->stop && !checkpoints->has_present_state) {
        heat_checkpoints_begin(run, true);
        *poll = poll_ranks(run, 0);
    }
}

/* After a batch: checkpoints, and the deadline. */
static void keep_safe(HeatSolver *run, Poll *poll)
{
    const HeatPeriod period = run->options->checkpoint_every;
    if (poll->is_writing == 0) {
        heat_checkpoints_finish(run);
    }
    mind_deadline(run, poll);
    const bool is_due = period.steps > 0 ? heat_sim_state(run->sim)->step % period.steps == 0
                                         : period.seconds > 0 && !run->checkpoints.writer &&
                                               poll->checkpoint_age >= period.seconds;
    checkpoint_if(run, is_due, poll);
}

static int64_t plan_batch(const HeatSolver *run, const Poll *poll, int64_t until)
{
    const int64_t step = heat_sim_state(run->sim)->step;
    const int64_t planned = heat_sim_info(run->sim)->planned_steps;
    const HeatPeriod period = run->options->checkpoint_every;
    int64_t end = heat_least(until, planned > step ? planned : INT64_MAX);
    double seconds = room(run, poll);
    if (run->has_files) {
        /* Were each row of multigrid's history to end a batch, that would double its reductions. */
        const bool is_iterating = run->problem->solve.method == HEAT_MULTIGRID;
        const int64_t record =
            is_iterating ? run->records.alarms[HEAT_FRAMES].step : heat_records_next(run);
        end = heat_least(end, heat_least(record, heat_next_multiple(step, period.steps)));
        seconds = period.seconds > 0 ? fmin(seconds, 2 * period.seconds) : seconds;
    }
    return heat_pace_batch(&run->pace, end - step, seconds);
}

/* Takes the steps up to `end`, and keeps their records. `seconds` gets the time of the steps. */
static HeatStatus take_batch(HeatSolver *run, int64_t end, double *seconds, HeatError *error)
{
    const HeatState *state = heat_sim_state(run->sim);
    run->checkpoints.has_present_state = false;
    do {
        const int64_t pause = heat_least(end, heat_records_next(run));
        const double started = heat_clock_now();
        HEAT_TRY(heat_sim_advance(run->sim, pause - state->step, error));
        *seconds += heat_clock_now() - started;
        HEAT_TRY(heat_records_add(run, error));
    } while (state->outcome == HEAT_RUNNING && state->step < end);
    return HEAT_OK;
}

HeatStatus heat_loop_advance(HeatSolver *run, int64_t until, HeatError *error)
{
    const HeatState *state = heat_sim_state(run->sim);
    run->stop = HEAT_GO_ON;
    run->wall_time_too_short = false;
    if (run->pace.steps == 0) {
        heat_watch_look(&run->watch);
    }
    /* The deadline is not asked here: even a job that is too short gets somewhere. */
    Poll poll = poll_ranks(run, 0);
    checkpoint_if(run, false, &poll);
    while (state->outcome == HEAT_RUNNING && state->step < until && !run->stop) {
        const int64_t first = state->step;
        double seconds = 0;
        HEAT_TRY(take_batch(run, first + plan_batch(run, &poll, until), &seconds, error));
        if (state->outcome != HEAT_RUNNING) {
            break;
        }
        poll = poll_ranks(run, seconds);
        heat_pace_note(&run->pace, state->step - first, poll.batch_seconds, state);
        keep_safe(run, &poll);
    }
    return HEAT_OK;
}
