/* What a run leaves when it ends. The summary comes after all else, so a directory that has one is
 * complete. */
#include "run/run.h"

#include "base/clock.h"
#include "io/csv.h"
#include "io/picture/picture.h"
#include "io/state/xdmf.h"

#include <errno.h>
#include <unistd.h>

HeatReport heat_ending_report(const HeatSolver *run)
{
    const char *const reasons[] = {
        [HEAT_GO_ON] = "the caller",
        [HEAT_STOP_FOR_TIME] = "the wall time",
        [HEAT_STOP_FOR_FILE] = "a STOP file",
        [HEAT_STOP_FOR_CALLER] = run->is_program ? "a signal" : "the caller",
    };
    const HeatState *state = heat_sim_state(run->sim);
    return (HeatReport){.problem = run->problem,
                        .decomp = &run->decomp,
                        .placement = &run->machine.placement,
                        .info = heat_sim_info(run->sim),
                        .state = state,
                        .bytes_per_rank = run->bytes_per_rank,
                        .stopped_by = state->outcome == HEAT_RUNNING ? reasons[run->stop] : NULL,
                        .wall_time_too_short = run->wall_time_too_short};
}

static HeatStatus add_answers(HeatSolver *run, HeatDiagnostics *diagnostics, HeatReport *report,
                              HeatError *error)
{
    HEAT_TRY(heat_sim_diagnose(run->sim, diagnostics, error));
    HEAT_TRY(heat_sim_read(run->sim, run->readings, error));
    heat_diagnostics_add_probes(diagnostics, run->readings, run->problem->probe_count);
    heat_sim_read_blocks(run->sim, run->block_readings);
    report->blocks = run->block_readings;
    report->diagnostics = diagnostics;
    report->probes = run->readings;
    report->monitors = run->readings + run->problem->probe_count;
    return HEAT_OK;
}

/* Completes the report, and makes the summary of it. */
static void summarise(HeatSolver *run, HeatReport *report, const HeatError *failure)
{
    const HeatSimInfo *info = report->info;
    const HeatSeconds mine = {.total = heat_clock_now() - run->options->started,
                              .setup = run->setup_seconds,
                              .solve = info->solve_seconds,
                              .halo = info->halo_seconds,
                              .reduce = info->reduce_seconds,
                              .io = run->io_seconds};
    report->times = heat_times_gather(&run->comm, mine);
    double peak = (double)run->machine.device.peak_bytes;
    heat_comm_max(&run->comm, &peak, 1);
    report->bytes_per_rank = (int64_t)peak;
    report->failure = failure->status == HEAT_OK ? NULL : failure->message;
    heat_text_free(&run->summary);
    if (run->comm.rank == 0) {
        heat_report_summary(report, &run->summary);
    }
}

HeatStatus heat_ending_summarise(HeatSolver *run, HeatError *error)
{
    HeatReport report = heat_ending_report(run);
    HeatDiagnostics diagnostics;
    if (run->failure.status == HEAT_OK) {
        HEAT_TRY(add_answers(run, &diagnostics, &report, error));
    }
    summarise(run, &report, &run->failure);
    return HEAT_OK;
}

/* On rank 0: the file by whose name ParaView chooses its reader. */
static void point_to_result(HeatSolver *run, HeatError *error)
{
    const bool is_graded = heat_grid_is_graded(&run->problem->grid);
    const HeatPath path =
        heat_directory_file(&run->directory, is_graded ? HEAT_RESULT_XDMF : HEAT_RESULT_LINK);
    if (is_graded) {
        HeatText text = {0};
        heat_text_add(&text, HEAT_XDMF_HEADER);
        heat_xdmf_add_grid(&text, run->directory.path.chars, HEAT_RESULT_FILE,
                           heat_sim_state(run->sim)->time, error);
        heat_text_add(&text, HEAT_XDMF_TRAILER);
        if (heat_disk_report(text.failed ? ENOMEM : 0, path.chars, error) == HEAT_OK) {
            heat_disk_save(path.chars, text.chars, error);
        }
        heat_text_free(&text);
    } else if (access(path.chars, F_OK) != 0 && symlink(HEAT_RESULT_FILE, path.chars) != 0) {
        heat_tell(&run->warnings, "cannot make the link %s; ParaView opens %s as VTKHDF",
                  path.chars, HEAT_RESULT_FILE);
    }
}

static HeatStatus write_result(HeatSolver *run, HeatError *error)
{
    const HeatPath path = heat_directory_file(&run->directory, HEAT_RESULT_FILE);
    const HeatFileContents contents = heat_checkpoints_contents(run, true);
    HEAT_TRY(heat_state_write(&run->comm, path.chars, &contents, error));
    run->result_step = contents.state.step;
    if (run->comm.rank == 0) {
        point_to_result(run, error);
    }
    return heat_comm_agree(&run->comm, error);
}

static HeatStatus write_views(HeatSolver *run, const HeatDiagnostics *diagnostics, HeatError *error)
{
    const HeatOutput *output = &run->problem->output;
    const HeatSource temperature = heat_sim_temperature(run->sim);
    /* The hottest cell may be one that conducts nothing, and is not shown. */
    const bool has_peak =
        diagnostics->conducting.max == diagnostics->max && diagnostics->min < diagnostics->max;
    const HeatPicture picture = {.problem = run->problem,
                                 .state = heat_sim_state(run->sim),
                                 .box = heat_sim_box(run->sim),
                                 .temperature = diagnostics->has_inert_cells
                                                    ? heat_sim_conducting_temperature(run->sim)
                                                    : temperature,
                                 .min = diagnostics->conducting.min,
                                 .max = diagnostics->conducting.max,
                                 .kinds = heat_sim_kinds(run->sim),
                                 .hottest = has_peak ? diagnostics->hottest : NULL};
    if (output->fields && output->image) {
        const HeatPath path = heat_directory_file(&run->directory, HEAT_PICTURE_FILE);
        HEAT_TRY(heat_picture_write(&run->comm, &picture, path.chars, error));
    }
    if (output->csv) {
        const HeatPath path = heat_directory_file(&run->directory, HEAT_TABLE_FILE);
        HEAT_TRY(
            heat_csv_write(&run->comm, run->problem, picture.box, temperature, path.chars, error));
    }
    return heat_history_draw(run, error);
}

/* The field is saved before anything else is asked of it: time may be short. */
static HeatStatus write_files(HeatSolver *run, HeatDiagnostics *diagnostics, HeatReport *report,
                              HeatError *error)
{
    const bool has_ended = report->state->outcome != HEAT_RUNNING;
    HEAT_TRY(has_ended ? heat_records_add(run, error) : heat_checkpoints_save(run, error));
    double started = heat_clock_now();
    HeatError records = {0};
    heat_records_sync(run, &records);
    if (has_ended && run->problem->output.fields) {
        HEAT_TRY(write_result(run, error));
    }
    run->io_seconds += heat_clock_now() - started;
    HEAT_TRY(add_answers(run, diagnostics, report, error));
    started = heat_clock_now();
    if (has_ended) {
        HEAT_TRY(write_views(run, diagnostics, error));
    }
    run->io_seconds += heat_clock_now() - started;
    *error = records;
    return heat_comm_agree(&run->comm, error);
}

/* On rank 0. The status comes after the summary, so that whoever watches it finds that there. */
static void save_summary(HeatSolver *run, const HeatReport *report, HeatError *error)
{
    const HeatPath summary = heat_directory_file(&run->directory, HEAT_SUMMARY_FILE);
    if (run->summary.failed) {
        heat_error_record(error, HEAT_FAILED, "out of host memory");
    } else {
        heat_disk_save(summary.chars, heat_text_get(&run->summary), error);
    }
    HeatRunStatus status = heat_loop_status(run);
    status.ending = error->status == HEAT_OK ? heat_report_status(report) : "failed";
    heat_watch_post(&run->watch, status);
    heat_watch_flush(&run->watch);
    if (error->status == HEAT_OK && run->progress.state != HEAT_SOLVER_STOPPED) {
        heat_succession_save_manifest(run, run->progress.state, error);
    }
}

HeatStatus heat_ending_write(HeatSolver *run, HeatError *error)
{
    HeatReport report = heat_ending_report(run);
    HeatDiagnostics diagnostics;
    heat_checkpoints_finish(run);
    if (error->status == HEAT_OK) {
        write_files(run, &diagnostics, &report, error);
    }
    summarise(run, &report, error);
    heat_loop_find_slowest_rank(run);
    if (run->comm.rank == 0) {
        save_summary(run, &report, error);
    }
    run->has_ending = true;
    /* No rank passes this, and so none exits, before the summary is on the disk. */
    if (heat_comm_agree(&run->comm, error) == HEAT_OK && run->comm.rank == 0) {
        HeatText text = {0};
        heat_text_add(&text, "\n");
        heat_report_answer(&report, &text);
        heat_report_times(&report, &text);
        heat_text_add(&text, "\nThe files are in %s\n", run->directory.path.chars);
        heat_run_say(run, &text);
    }
    return error->status;
}
