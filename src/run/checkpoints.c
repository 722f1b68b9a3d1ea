/* Checkpoints: in the background where there is memory for a snapshot, and else while the solve
 * waits. retention.c hears of each one that is whole, and removes older ones. */
#include "run/run.h"

#include "base/clock.h"
#include "operator/domain.h"

#include <stdio.h>

HeatFileContents heat_checkpoints_contents(HeatSolver *run, bool to_view)
{
    HeatFileContents contents = {.problem = run->problem,
                                 .state = *heat_sim_state(run->sim),
                                 .distribution = heat_domain_distribution(&run->decomp),
                                 .threads = run->machine.device.threads};
    if (to_view && run->problem->output.heat_flux) {
        contents.heat_flux = heat_sim_heat_flux(run->sim);
    }
    contents.temperature = heat_sim_temperature(run->sim);
    contents.kinds = heat_sim_kinds(run->sim);
    for (HeatExtraField field = 0; field < HEAT_EXTRA_COUNT; field++) {
        contents.extras[field] = heat_sim_extra(run->sim, field);
    }
    snprintf(contents.build, sizeof contents.build, "heat_mpi %s, compiler %s, back end %s, %d %s",
             HEAT_VERSION, __VERSION__, heat_backend_name(run->machine.device.backend),
             run->comm.size, run->comm.size == 1 ? "rank" : "ranks");
    return contents;
}

/* `stall` is how much of `seconds` the solve stood still for; negative if it never overlapped. */
static void note_saved(HeatSolver *run, int64_t step, double seconds, double stall)
{
    HeatCheckpoints *checkpoints = &run->checkpoints;
    double slowest[] = {seconds, stall};
    heat_comm_max(&run->comm, slowest, HEAT_LENGTH(slowest));
    heat_deadline_note_write(&run->deadline, slowest[0]);
    if (run->comm.rank != 0) {
        return;
    }
    const HeatPath name = heat_numbered_name(HEAT_CHECKPOINT_FILE, step);
    if (stall < 0) {
        heat_tell(&run->reports, "Wrote %s in %.3g s while the solve waited%s", name.chars,
                  slowest[0], checkpoints->lacks_memory ? ": no memory for a snapshot" : "");
    } else {
        heat_tell(&run->reports, "Wrote %s in %.3g s in the background; the solve stalled %.3g s",
                  name.chars, slowest[0], slowest[1]);
    }
    heat_retention_add_checkpoint(&run->retention, step);
}

/* After a write, good or not. */
static void answer_request(HeatSolver *run)
{
    heat_watch_post(&run->watch, heat_loop_status(run));
    if (run->checkpoints.serves_request) {
        heat_watch_checkpoint_done(&run->watch);
    }
    run->checkpoints.serves_request = false;
}

static void warn(const HeatSolver *run, const HeatError *failure)
{
    if (failure->status != HEAT_OK) {
        heat_tell(&run->warnings, "%s; the run goes on without this checkpoint", failure->message);
    }
}

void heat_checkpoints_finish(HeatSolver *run)
{
    HeatCheckpoints *checkpoints = &run->checkpoints;
    if (!checkpoints->writer) {
        return;
    }
    const double started = heat_clock_now();
    HeatError failure = {0};
    HeatWriteSeconds seconds;
    heat_state_finish(checkpoints->writer, &seconds, &failure);
    checkpoints->writer = NULL;
    heat_sim_drop_snapshot(run->sim);
    const double stall = checkpoints->writer_stall + heat_clock_now() - started;
    if (failure.status == HEAT_OK) {
        note_saved(run, checkpoints->writer_step, stall + seconds.thread - seconds.waited, stall);
    }
    warn(run, &failure);
    answer_request(run);
    run->io_seconds += heat_clock_now() - started;
}

static HeatStatus write_one(HeatSolver *run, bool may_overlap, HeatError *error)
{
    HeatCheckpoints *checkpoints = &run->checkpoints;
    heat_checkpoints_finish(run);
    const double started = checkpoints->begun_at = heat_clock_now();
    heat_retention_wait(&run->retention);
    checkpoints->serves_request = checkpoints->is_requested;
    checkpoints->is_requested = false;

    /* Rows that the checkpoint has passed will not be computed again. If they cannot be saved
     * that has had its own warning, and is no reason to lose the field too. */
    HeatError ignored = {0};
    heat_records_sync(run, &ignored);

    HeatFileContents contents = heat_checkpoints_contents(run, false);
    const int64_t step = contents.state.step;
    const HeatPath path = heat_directory_numbered(&run->directory, HEAT_CHECKPOINT_FILE, step);
    const int64_t host_bytes = may_overlap ? heat_machine_host_bytes(&run->machine) : 0;
    if (may_overlap && (!heat_state_needs_snapshot(&run->comm, &contents) ||
                        heat_sim_snapshot(run->sim, host_bytes, &contents.temperature))) {
        heat_state_begin(&run->comm, path.chars, &contents, host_bytes, &checkpoints->writer,
                         error);
    } else {
        heat_state_write(&run->comm, path.chars, &contents, error);
    }
    checkpoints->lacks_memory = may_overlap && !checkpoints->writer;
    if (checkpoints->writer) {
        checkpoints->writer_step = step;
        checkpoints->writer_stall = heat_clock_now() - started;
    } else {
        heat_sim_drop_snapshot(run->sim);
        if (error->status == HEAT_OK) {
            checkpoints->has_present_state = true;
            note_saved(run, step, heat_clock_now() - started, -1);
        }
        answer_request(run);
    }
    run->io_seconds += heat_clock_now() - started;
    return error->status;
}

void heat_checkpoints_begin(HeatSolver *run, bool may_overlap)
{
    HeatError failure = {0};
    write_one(run, may_overlap, &failure);
    warn(run, &failure);
}

HeatStatus heat_checkpoints_save(HeatSolver *run, HeatError *error)
{
    return run->checkpoints.has_present_state ? HEAT_OK : write_one(run, false, error);
}

double heat_checkpoints_margin(const HeatSolver *run)
{
    if (!run->has_files) {
        return 0;
    }
    const HeatCase *problem = run->problem;
    const bool has_frames = !heat_timetable_is_empty(&problem->output.due[HEAT_FRAMES]);
    const int frames = !has_frames ? 0 : problem->output.heat_flux ? 4 : 1;
    return heat_deadline_margin(&run->deadline, (run->checkpoints.writer != NULL) + frames);
}
