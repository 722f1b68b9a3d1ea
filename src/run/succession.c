/* How a run follows on from the one in its directory: whether there is anything left to do, and
 * what it will compute again. retention.c draws the consequences for the files. */
#include "run/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A case of the same body as the run's, or NULL. */
static HeatCase *read_back(const HeatSolver *run, const char *text, const HeatCaseInput *input)
{
    const int64_t *count = run->problem->grid.count;
    const HeatStoredCase stored = {
        "", text, {count[0], count[1], count[2]}, .files = run->problem->files};
    HeatCase *problem = NULL;
    HeatError ignored = {0};
    if (text) {
        heat_case_read(input, &stored, &problem, &ignored);
    }
    return problem;
}

/* The case without the keys that say only where it ends, and what it leaves there. */
static HeatCase *course_of(const HeatSolver *run, const HeatCase *problem)
{
    char method[64];
    snprintf(method, sizeof method, "solve.method=%s",
             heat_case_method_name(problem->solve.method));
    const char *const overrides[] = {
        "solve.method=null", "solve.steps=null", "solve.max_steps=null", "output.fields=null",
        "output.image=null", "output.csv=null",  "output.fields=false",  method,
        "solve.steps=1"};
    const HeatCaseInput input = {.overrides = overrides, .override_count = HEAT_LENGTH(overrides)};
    return read_back(run, problem->text, &input);
}

static bool takes_same_course(const HeatSolver *run, const HeatCase *earlier)
{
    HeatCase *before = course_of(run, earlier);
    HeatCase *now = course_of(run, run->problem);
    const bool is_same = before && now && strcmp(before->text, now->text) == 0;
    heat_case_destroy(before);
    heat_case_destroy(now);
    return is_same;
}

static bool probes_moved(const HeatCase *now, const HeatCase *before)
{
    for (int n = 0; n < now->probe_count && n < before->probe_count; n++) {
        for (int axis = 0; axis < 3; axis++) {
            if (now->probes[n].at[axis] != before->probes[n].at[axis]) {
                return true;
            }
        }
    }
    for (int n = 0; n < now->monitor_count && n < before->monitor_count; n++) {
        const HeatMonitor *a = &now->monitors[n];
        const HeatMonitor *b = &before->monitors[n];
        if (a->type != b->type || a->level != b->level || strcmp(a->of, b->of) != 0) {
            return true;
        }
    }
    return false;
}

/* The latest invocation wrote what lies after the step, unless it began later still. */
static void compare_with_earlier(const HeatSolver *run, HeatSuccession *succession)
{
    const HeatCase *problem = run->problem;
    const HeatManifest *manifest = &run->origin.manifest;
    const int64_t step = succession->step;
    const int64_t planned = heat_sim_info(run->sim)->planned_steps;
    HeatCase *stored = read_back(run, run->origin.case_text, &(HeatCaseInput){0});
    HeatCase *latest = read_back(run, manifest->text, &(HeatCaseInput){0});
    const HeatCase *earlier = latest ? latest : stored;
    if (earlier && manifest->first_step <= step && takes_same_course(run, earlier)) {
        const HeatSolve *solve = &problem->solve;
        const double steps_left = solve->is_adaptive ? 0 : (double)(planned - step);
        const bool ends_no_sooner =
            earlier->solve.end_time >= 0 && solve->end_time >= earlier->solve.end_time;
        succession->repeats_until = planned >= 0          ? planned
                                    : !solve->is_adaptive ? solve->max_steps
                                    : ends_no_sooner      ? INT64_MAX
                                                          : -1;
        succession->repeats_until_time =
            earlier->solve.steps >= 0 && solve->steps >= earlier->solve.steps
                ? INFINITY
                : fmax(solve->end_time,
                       succession->time + steps_left * heat_sim_state(run->sim)->time_step);
    }
    succession->probes_moved = earlier && probes_moved(problem, earlier);
    succession->has_closing_row = stored &&
                                  !heat_records_has_row(stored, heat_sim_state(run->sim)) &&
                                  !heat_records_has_row(problem, heat_sim_state(run->sim));
    heat_case_destroy(stored);
    heat_case_destroy(latest);
}

static HeatSuccession describe(const HeatSolver *run, const char *history_header)
{
    const HeatOrigin *origin = &run->origin;
    const HeatState *state = heat_sim_state(run->sim);
    HeatEntry *source = origin->entry;
    if (!source && origin->path.chars[0]) {
        source = heat_directory_entry_at(&run->directory, origin->path.chars);
    }
    const bool overwrites = run->options->overwrite && !origin->is_resumed;
    HeatSuccession succession = {.overwrites = overwrites,
                                 .step = overwrites && !source ? -1 : state->step,
                                 .time = state->time,
                                 .source = source,
                                 .keeps_result = source && source->kind == HEAT_RESULT_STATE &&
                                                 state->outcome != HEAT_RUNNING &&
                                                 run->problem->output.fields,
                                 .repeats_until = -1,
                                 .history_header = history_header,
                                 .has_monitors = run->problem->monitor_count > 0};
    if (source) {
        source->step = state->step; /* the result's name does not say */
    }
    if (succession.step >= 0 && run->directory.found.count > 0) {
        compare_with_earlier(run, &succession);
    }
    return succession;
}

HeatStatus heat_succession_save_manifest(const HeatSolver *run, HeatSolverState state,
                                         HeatError *error)
{
    const HeatManifest manifest = {.state = state,
                                   .first_step = run->origin.step,
                                   .last_step = heat_sim_state(run->sim)->step,
                                   .last_time = heat_sim_state(run->sim)->time,
                                   .inputs = run->origin.inputs,
                                   .text = run->problem->text};
    return heat_manifest_save(&run->directory, &manifest, error);
}

/* On rank 0. The manifest comes last, so that one that is cut short is judged alike the next time.
 */
static HeatStatus take_over(HeatSolver *run, HeatError *error)
{
    HeatDirectory *directory = &run->directory;
    const HeatOptions *options = run->options;
    if (!directory->is_locked) {
        /* What appeared while this run was being set up is not what it was asked to resume. */
        const HeatOptions newcomer = {.overwrite = options->overwrite && !options->resume};
        HEAT_TRY(heat_directory_create(directory, &newcomer, &run->warnings, error));
        HEAT_TRY(heat_retention_admit(directory, &newcomer, false, error));
    }
    run->retention = (HeatRetention){
        .directory = directory, .warnings = &run->warnings, .keep = options->keep_checkpoints};
    HeatText header = heat_history_header(run->problem);
    HeatText blocks = heat_blocks_header(run->problem);
    HeatSuccession succession = describe(run, heat_text_get(&header));
    succession.blocks_header = heat_text_get(&blocks);
    run->result_step = succession.keeps_result ? succession.step : -1;
    heat_retention_take_over(&run->retention, &succession, error);
    run->origin.entry = NULL;
    heat_text_free(&header);
    heat_text_free(&blocks);
    HEAT_TRY(error->status);
    return heat_succession_save_manifest(run, HEAT_SOLVER_RUNNING, error);
}

HeatStatus heat_succession_take_over(HeatSolver *run, HeatError *error)
{
    HeatDirectory *directory = &run->directory;
    if (run->comm.rank == 0) {
        take_over(run, error);
    }
    heat_comm_broadcast(&run->comm, &directory->path, sizeof directory->path);
    run->progress.directory = directory->path.chars;
    run->has_ending = heat_sim_state(run->sim)->outcome != HEAT_RUNNING;
    /* If it is stopped before its first step, the state that it came from need not be saved again.
     */
    run->checkpoints.has_present_state =
        heat_comm_any(&run->comm, run->origin.is_resumed &&
                                      heat_retention_newest(&run->retention) == run->origin.step);
    return heat_comm_agree(&run->comm, error);
}

HeatStatus heat_succession_reopen(HeatSolver *run, HeatError *error)
{
    if (run->comm.rank == 0 &&
        heat_retention_supersede(&run->retention, run->result_step, error) == HEAT_OK) {
        heat_succession_save_manifest(run, HEAT_SOLVER_RUNNING, error);
    }
    run->result_step = -1;
    run->has_ending = false;
    return heat_comm_agree(&run->comm, error);
}

/* Such as the first command of a run that has been extended since. */
static bool ends_earlier(const HeatSolve *solve, const HeatManifest *ended)
{
    return ended->state == HEAT_SOLVER_FINISHED &&
           (solve->steps >= 0 ? solve->steps < ended->last_step
                              : solve->end_time >= 0 && solve->end_time < ended->last_time);
}

bool heat_succession_is_done(HeatSolver *run)
{
    const HeatOrigin *origin = &run->origin;
    const HeatManifest *ended = &origin->manifest;
    if (!run->options->resume || ended->state == HEAT_SOLVER_RUNNING) {
        return false;
    }
    const bool lacks_result = run->problem->output.fields && !origin->is_result;
    const bool is_same =
        strcmp(ended->text, run->problem->text) == 0 &&
        !heat_inputs_compare(run->problem, origin->inputs, ended->inputs, "", &(HeatError){0});
    const bool is_past = origin->follows_manifest && ends_earlier(&run->problem->solve, ended);
    const HeatPath path = heat_directory_file(&run->directory, HEAT_SUMMARY_FILE);
    const bool may_be_done = (is_same && !lacks_result) || is_past;
    char *summary = may_be_done && run->comm.rank == 0 ? heat_disk_load(path.chars) : NULL;
    if (!heat_comm_any(&run->comm, summary != NULL)) {
        free(summary);
        return false;
    }
    heat_text_add(&run->summary, "%s", summary ? summary : "");
    free(summary);
    run->progress.state = ended->state;
    const char *directory = run->directory.path.chars;
    if (is_past) {
        heat_tell(&run->reports,
                  "Nothing to do: the run in %s has finished at step %" PRId64
                  ", later than this case ends",
                  directory, ended->last_step);
    } else {
        heat_tell(&run->reports, "Nothing to do: the run in %s has %s", directory,
                  ended->state == HEAT_SOLVER_NOT_CONVERGED
                      ? "ended unconverged; --set solve.max_steps=N takes it further"
                      : "finished");
    }
    return true;
}
