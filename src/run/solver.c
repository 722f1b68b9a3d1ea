/* The life of a HeatSolver. */
#include "run/run.h"

#include "base/clock.h"
#include "report/remarks.h"

#include <inttypes.h>
#include <stdlib.h>

const char *heat_version(void)
{
    return HEAT_VERSION;
}

void heat_run_say(const HeatSolver *run, HeatText *text)
{
    if (run->comm.rank == 0 && !run->options->quiet && !run->options->json) {
        heat_options_deliver(run->options, HEAT_MESSAGE_REPORT, text);
    }
    heat_text_free(text);
}

static void hear_report(void *context, const char *line)
{
    HeatText text = {0};
    heat_text_add(&text, "%s", line);
    heat_run_say(context, &text);
}

static void hear_warning(void *context, const char *line)
{
    const HeatOptions *options = ((const HeatSolver *)context)->options;
    if (options->on_message) {
        options->on_message(options->message_context, HEAT_MESSAGE_WARNING, line);
    }
}

static HeatStatus choose_directory(HeatSolver *run, HeatError *error)
{
    const HeatOptions *options = run->options;
    HeatDirectory *directory = &run->directory;
    HeatManifest *manifest = &run->origin.manifest;
    if (run->comm.rank == 0) {
        heat_directory_choose(directory, options, &run->warnings, error);
    }
    heat_comm_broadcast(&run->comm, &directory->path, sizeof directory->path);
    HEAT_TRY(heat_comm_agree(&run->comm, error));
    HEAT_TRY(heat_manifest_load(&run->comm, directory, manifest, error));
    heat_retention_admit(directory, options, manifest->text != NULL, error);
    return heat_comm_agree(&run->comm, error);
}

HeatStatus heat_run_prepare(MPI_Comm comm, const HeatOptions *options, bool is_program,
                            HeatSolver **created, HeatError *error)
{
    HeatComm ours = heat_comm_create(comm);
    HeatSolver *run = heat_allocate(1, sizeof *run, error);
    HeatOptions *copy = heat_options_copy(options, error);
    heat_options_check(options, error);
    *created = NULL;
    if (heat_comm_agree(&ours, error) != HEAT_OK || !run) {
        heat_options_destroy(copy);
        free(run);
        heat_comm_destroy(&ours);
        return error->status == HEAT_OK ? HEAT_FAILED : error->status;
    }
    *created = run;
    run->comm = ours;
    run->options = copy;
    run->is_program = is_program;
    if (ours.rank == 0) {
        run->reports = (HeatListener){hear_report, run};
        run->warnings = (HeatListener){hear_warning, run};
    }
    run->has_files = is_program || options->output || options->resume;
    HEAT_TRY(run->has_files ? choose_directory(run, error) : HEAT_OK);
    HEAT_TRY(heat_origin_start(run, error));
    const int readings = run->problem->probe_count + run->problem->monitor_count;
    run->readings = heat_allocate((size_t)readings, sizeof *run->readings, error);
    run->block_readings =
        heat_allocate(2 * (size_t)heat_case_block_count(run->problem), sizeof(double), error);
    return heat_comm_agree(&run->comm, error);
}

static void say_header(const HeatSolver *run)
{
    if (run->comm.rank != 0) {
        return;
    }
    const HeatReport report = heat_ending_report(run);
    HeatText text = {0};
    heat_report_header(&report, &text);
    heat_run_say(run, &text);
    heat_remarks_warn(report.placement, &run->warnings);
    if (run->origin.path.chars[0]) {
        heat_tell(&run->reports, "Going on from step %" PRId64 " of %s, read in %.3g s",
                  report.state->step, run->origin.path.chars, run->origin.read_seconds);
    }
}

HeatStatus heat_run_begin(HeatSolver *run, HeatError *error)
{
    if (run->has_files) {
        HEAT_TRY(heat_succession_take_over(run, error));
    }
    say_header(run);
    run->setup_seconds = heat_clock_now() - run->options->started;
    heat_loop_start(run);
    if (run->has_files && run->comm.rank == 0) {
        heat_watch_start(&run->watch, &run->directory, heat_loop_status(run), error);
    }
    return heat_records_open(run, error);
}

HeatStatus heat_solver_create(MPI_Comm comm, const HeatOptions *options, HeatSolver **solver,
                              HeatError *error)
{
    *error = (HeatError){0};
    *solver = NULL;
    if (options->verify || options->plan_ranks || options->check) {
        return heat_fail(error, HEAT_BAD_INPUT, "verify, plan and check are options of heat_run");
    }
    if (heat_run_prepare(comm, options, false, solver, error) != HEAT_OK ||
        heat_run_begin(*solver, error) != HEAT_OK) {
        heat_solver_destroy(*solver);
        *solver = NULL;
    }
    return error->status;
}

void heat_solver_destroy(HeatSolver *solver)
{
    if (!solver) {
        return;
    }
    heat_checkpoints_finish(solver);
    heat_watch_close(&solver->watch);
    heat_retention_close(&solver->retention);
    heat_records_close(solver);
    heat_directory_release(&solver->directory);
    heat_sim_destroy(solver->sim);
    heat_machine_close(&solver->machine);
    heat_case_destroy(solver->problem);
    heat_manifest_free(&solver->origin.manifest);
    free(solver->origin.case_text);
    heat_options_destroy(solver->options);
    heat_text_free(&solver->summary);
    heat_comm_destroy(&solver->comm);
    free(solver->readings);
    free(solver->block_readings);
    free(solver);
}

HeatStatus heat_run_enter(HeatSolver *run, HeatError *error)
{
    *error = run->failure;
    HEAT_TRY(error->status);
    heat_sim_take_back(run->sim, error);
    run->failure = *error;
    heat_loop_update_progress(run);
    return error->status;
}

HeatStatus heat_solver_step(HeatSolver *solver, int64_t steps, HeatError *error)
{
    HEAT_TRY(heat_run_enter(solver, error));
    if (steps < 0) {
        return heat_fail(error, HEAT_BAD_INPUT, "cannot take %" PRId64 " steps", steps);
    }
    const HeatState *state = heat_sim_state(solver->sim);
    if (solver->has_ending && state->outcome == HEAT_RUNNING) {
        HEAT_TRY(heat_succession_reopen(solver, error));
    }
    heat_loop_advance(solver, state->step + heat_least(steps, INT64_MAX - state->step), error);
    solver->failure = *error;
    heat_loop_show_progress(solver);
    heat_watch_post(&solver->watch, heat_loop_status(solver));
    const bool is_over = error->status != HEAT_OK || solver->progress.state != HEAT_SOLVER_RUNNING;
    return is_over && solver->has_files ? heat_ending_write(solver, error) : error->status;
}

HeatStatus heat_solver_solve(HeatSolver *solver, HeatError *error)
{
    return heat_solver_step(solver, INT64_MAX, error);
}

const HeatProgress *heat_solver_progress(const HeatSolver *solver)
{
    return &solver->progress;
}

HeatStatus heat_solver_summary(HeatSolver *solver, const char **json, HeatError *error)
{
    heat_run_enter(solver, error); /* a failure is for the summary to tell */
    *error = (HeatError){0};
    heat_ending_summarise(solver, error);
    *json = heat_text_get(&solver->summary);
    return error->status;
}

HeatStatus heat_solver_checkpoint(HeatSolver *solver, const char *path, HeatError *error)
{
    HEAT_TRY(heat_run_enter(solver, error));
    const double started = heat_clock_now();
    const HeatFileContents contents = heat_checkpoints_contents(solver, false);
    heat_state_write(&solver->comm, path, &contents, error);
    solver->io_seconds += heat_clock_now() - started;
    return error->status;
}
