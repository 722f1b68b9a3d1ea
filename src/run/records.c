/* What a run records on its way: its history, frames, and the list that makes them a time series.
 * What is due depends on the state alone, so a resumed run writes what an unbroken one would. */
#include "run/run.h"

#include "base/clock.h"
#include "io/state/xdmf.h"

#include <stdlib.h>
#include <unistd.h>

static const double flush_period = 1;

/* ---- What is due ---- */

double heat_records_time_reached(const HeatSolver *run)
{
    const HeatState *state = heat_sim_state(run->sim);
    return state->time + (run->problem->solve.is_adaptive ? 0 : 1e-9 * state->time_step);
}

static void set_alarm(HeatSolver *run, HeatSeriesOfRecords series)
{
    const HeatTimetable *table = &run->problem->output.due[series];
    const HeatState *state = heat_sim_state(run->sim);
    const double time =
        heat_timetable_next(table, heat_records_time_reached(run)) * (1 - HEAT_SAME_TIME);
    const int64_t step = isfinite(time) ? heat_sim_step_reaching(run->sim, time)
                                        : heat_next_multiple(state->step, table->every);
    run->records.alarms[series] =
        (HeatAlarm){step, run->problem->solve.is_adaptive ? time : INFINITY};
}

/* If so, the alarm is set for the next time. */
static bool is_due(HeatSolver *run, HeatSeriesOfRecords series)
{
    const HeatState *state = heat_sim_state(run->sim);
    const HeatAlarm alarm = run->records.alarms[series];
    const bool rings = state->step >= alarm.step || state->time >= alarm.time;
    if (rings) {
        set_alarm(run, series);
    }
    return rings;
}

static bool has_records(const HeatSolver *run)
{
    return run->has_files || run->options->keep_history;
}

int64_t heat_records_next(const HeatSolver *run)
{
    int64_t step = INT64_MAX;
    for (int series = 0; series < HEAT_SERIES_COUNT && has_records(run); series++) {
        const int64_t due = run->records.alarms[series].step;
        const bool needs_step_before = series == HEAT_BLOCK_HISTORY && due < INT64_MAX &&
                                       due - 1 > heat_sim_state(run->sim)->step;
        step = heat_least(step, due - needs_step_before);
    }
    return step;
}

bool heat_records_has_row(const HeatCase *problem, const HeatState *state)
{
    const HeatTimetable *table = &problem->output.due[HEAT_HISTORY];
    if (table->every > 0 || state->step == 0) {
        return table->every > 0 ? state->step % table->every == 0 : table->at_start;
    }
    const double step = problem->solve.is_adaptive ? 4 * HEAT_SAME_TIME * state->time
                                                   : (1 - 1e-9) * state->time_step;
    return heat_timetable_next(table, state->time - step) !=
           heat_timetable_next(table, state->time);
}

/* ---- Writing ---- */

HeatStatus heat_records_open_csv(HeatSolver *run, HeatJournal *journal, const char *name,
                                 HeatText header, HeatError *error)
{
    if (run->comm.rank == 0 && run->has_files) {
        const HeatPath path = heat_directory_file(&run->directory, name);
        heat_journal_open(journal, path.chars, heat_text_get(&header), "", error);
    }
    heat_text_free(&header);
    return heat_comm_agree(&run->comm, error);
}

static HeatStatus flush_all(HeatRecords *records, bool sync, HeatError *error)
{
    heat_journal_flush(&records->history, sync, error);
    heat_journal_flush(&records->blocks.journal, sync, error);
    heat_journal_flush(&records->solidification, sync, error);
    return heat_journal_flush(&records->series, sync, error);
}

static void flush(HeatSolver *run)
{
    HeatRecords *records = &run->records;
    HeatError failure = {0};
    flush_all(records, false, &failure);
    if (failure.status != HEAT_OK && !records->has_warned) {
        heat_tell(&run->warnings, "%s; its lines are kept, and the run goes on", failure.message);
    }
    records->has_warned = failure.status != HEAT_OK;
    records->flushed_at = heat_clock_now();
}

static void list_frame(HeatSolver *run)
{
    const HeatState *state = heat_sim_state(run->sim);
    const HeatPath name = heat_numbered_name(HEAT_FRAME_FILE, state->step);
    HeatJournal *series = &run->records.series;
    const double time = heat_case_is_steady(run->problem) ? (double)state->step : state->time;
    HeatError failure = {0};
    if (!series->is_open || series->last_step >= state->step) {
        return;
    }
    if (!heat_grid_is_graded(&run->problem->grid)) {
        heat_text_add(&series->pending, "%c{\"name\": \"%s\", \"time\": %.17g}\n",
                      series->last_step < 0 ? ' ' : ',', name.chars, time);
    } else if (heat_xdmf_add_grid(&series->pending, run->directory.path.chars, name.chars, time,
                                  &failure) != HEAT_OK) {
        heat_tell(&run->warnings, "%s; " HEAT_SERIES_XDMF " leaves it out", failure.message);
    }
    series->last_step = state->step;
    flush(run);
}

static void write_frame(HeatSolver *run)
{
    /* A run may resume from the frame, and will not compute the rows before it again. */
    HeatError ignored = {0};
    heat_records_sync(run, &ignored);

    const HeatPath path =
        heat_directory_numbered(&run->directory, HEAT_FRAME_FILE, heat_sim_state(run->sim)->step);
    HeatFileContents contents = heat_checkpoints_contents(run, true);
    contents.is_light = run->problem->output.frames.is_light;
    HeatError failure = {0};
    if (heat_state_write(&run->comm, path.chars, &contents, &failure) == HEAT_OK) {
        list_frame(run);
    } else {
        heat_tell(&run->warnings, "%s; the run goes on without this frame", failure.message);
    }
}

HeatStatus heat_records_add(HeatSolver *run, HeatError *error)
{
    const double started = heat_clock_now();
    if (run->problem->output.solidification) {
        HEAT_TRY(heat_solidification_add_rows(run, error));
    }
    if (!has_records(run)) {
        return HEAT_OK;
    }
    if (is_due(run, HEAT_HISTORY) || heat_sim_state(run->sim)->outcome != HEAT_RUNNING) {
        HEAT_TRY(heat_history_add_row(run, error));
    }
    is_due(run, HEAT_BLOCK_HISTORY); /* for its alarm */
    heat_blocks_add(run);
    if (is_due(run, HEAT_FRAMES) && run->has_files) {
        write_frame(run);
    }
    if (started - run->records.flushed_at >= flush_period) {
        flush(run);
    }
    run->io_seconds += heat_clock_now() - started;
    return HEAT_OK;
}

static HeatStatus open_frames(HeatSolver *run, HeatError *error)
{
    const int64_t step = heat_sim_state(run->sim)->step;
    const bool is_graded = heat_grid_is_graded(&run->problem->grid);
    const HeatPath series =
        heat_directory_file(&run->directory, is_graded ? HEAT_SERIES_XDMF : HEAT_SERIES_FILE);
    const HeatPath frame = heat_directory_numbered(&run->directory, HEAT_FRAME_FILE, step);
    const bool wants_frames = !heat_timetable_is_empty(&run->problem->output.due[HEAT_FRAMES]);
    const bool has_frame =
        heat_comm_any(&run->comm, run->comm.rank == 0 && access(frame.chars, F_OK) == 0);
    if (run->comm.rank == 0 && (wants_frames || has_frame)) {
        heat_journal_open(&run->records.series, series.chars,
                          is_graded ? HEAT_XDMF_SERIES_HEADER : HEAT_SERIES_HEADER,
                          is_graded ? HEAT_XDMF_SERIES_TRAILER : HEAT_SERIES_TRAILER, error);
    }
    HEAT_TRY(heat_comm_agree(&run->comm, error));
    if (has_frame) {
        list_frame(run); /* a run may be killed between a frame and its line */
    } else if (wants_frames && step == 0) {
        write_frame(run);
    }
    return HEAT_OK;
}

HeatStatus heat_records_open(HeatSolver *run, HeatError *error)
{
    if (!has_records(run)) {
        return HEAT_OK;
    }
    const double started = heat_clock_now();
    for (int series = 0; series < HEAT_SERIES_COUNT; series++) {
        set_alarm(run, series);
    }
    if (run->has_files && run->comm.rank == 0 && run->problem->output.solidification) {
        const HeatPath path = heat_directory_file(&run->directory, HEAT_SOLIDIFICATION_FILE);
        heat_journal_open(&run->records.solidification, path.chars, HEAT_SOLIDIFICATION_HEADER, "",
                          error);
    }
    HEAT_TRY(heat_history_open(run, error));
    HEAT_TRY(heat_blocks_open(run, error));
    HEAT_TRY(run->has_files ? open_frames(run, error) : HEAT_OK);
    flush(run);
    run->io_seconds += heat_clock_now() - started;
    return HEAT_OK;
}

HeatStatus heat_records_sync(HeatSolver *run, HeatError *error)
{
    return flush_all(&run->records, true, error);
}

void heat_records_close(HeatSolver *run)
{
    flush_all(&run->records, false, &(HeatError){0});
    heat_journal_close(&run->records.history);
    heat_journal_close(&run->records.blocks.journal);
    free(run->records.blocks.earlier);
    heat_journal_close(&run->records.series);
    heat_journal_close(&run->records.solidification);
    heat_text_free(&run->records.kept_history);
}
