/* history.csv, with the probes and the monitors, and the picture of it. */
#include "run/run.h"

#include "base/c_locale.h"
#include "io/picture/chart.h"

#include <inttypes.h>
#include <stdlib.h>

static int reading_count(const HeatCase *problem)
{
    return problem->probe_count + problem->monitor_count;
}

HeatText heat_history_header(const HeatCase *problem)
{
    HeatText header = {0};
    heat_text_add(&header, "step,time,residual");
    for (int n = 0; n < problem->probe_count; n++) {
        heat_journal_add_column(&header, problem->probes[n].name);
    }
    for (int n = 0; n < problem->monitor_count; n++) {
        heat_journal_add_column(&header, problem->monitors[n].name);
    }
    heat_text_add(&header, "\n");
    return header;
}

HeatStatus heat_history_add_row(HeatSolver *run, HeatError *error)
{
    HeatRecords *records = &run->records;
    const HeatState *state = heat_sim_state(run->sim);
    HEAT_TRY(heat_sim_read(run->sim, run->readings, error));
    if (run->comm.rank != 0) {
        return HEAT_OK;
    }
    HeatText row = {0};
    heat_text_add(&row, "%" PRId64 ",%.17g,%.17g", state->step, state->time,
                  state->step > 0 ? state->residual : 0);
    for (int n = 0; n < reading_count(run->problem); n++) {
        heat_text_add(&row, ",%.17g", run->readings[n]);
    }
    if (records->history.is_open && records->history.last_step != state->step) {
        heat_text_add(&records->history.pending, "%s\n", heat_text_get(&row));
        records->history.last_step = state->step;
    }
    if (run->options->keep_history && records->kept_step != state->step) {
        heat_text_add(&records->kept_history, "%s\n", heat_text_get(&row));
        records->kept_step = state->step;
    }
    heat_text_free(&row);
    return HEAT_OK;
}

HeatStatus heat_history_open(HeatSolver *run, HeatError *error)
{
    HeatRecords *records = &run->records;
    HEAT_TRY(heat_records_open_csv(run, &records->history, HEAT_HISTORY_FILE,
                                   heat_history_header(run->problem), error));
    if (run->comm.rank == 0 && run->options->keep_history) {
        records->kept_history = heat_history_header(run->problem);
        records->kept_step = -1;
    }
    const HeatState *state = heat_sim_state(run->sim);
    const bool is_due = state->step == 0 && run->problem->output.due[HEAT_HISTORY].at_start;
    return is_due || state->outcome != HEAT_RUNNING ? heat_history_add_row(run, error) : HEAT_OK;
}

const char *heat_solver_history(const HeatSolver *solver)
{
    return heat_text_get(&solver->records.kept_history);
}

/* ---- The picture, from the file, which also has the rows from before a restart ---- */

typedef struct {
    const HeatSolver *run;
    double *row;
    HeatRowVisitor *visit;
    void *visitor;
} Replay;

static bool replay_line(void *context, int64_t step, char *line)
{
    const Replay *replay = context;
    const HeatCase *problem = replay->run->problem;
    /* The step, the time and the residual leave one number, which is the first. */
    for (int n = -2; n <= reading_count(problem); n++) {
        const double value = strtod(line + (*line == ','), &line);
        if (n == -1 || n > 0) {
            replay->row[heat_most(n, 0)] = value;
        }
    }
    replay->row[0] = heat_case_is_steady(problem) ? (double)step : replay->row[0];
    replay->visit(replay->visitor, replay->row);
    return true;
}

static void replay_file(void *context, HeatRowVisitor *visit, void *visitor)
{
    Replay *replay = context;
    replay->visit = visit;
    replay->visitor = visitor;
    HeatText header = heat_history_header(replay->run->problem);
    const locale_t locale = heat_c_locale_enter();
    heat_journal_read(replay->run->records.history.path.chars, heat_text_get(&header),
                      (HeatLineFilter){replay_line, replay});
    heat_c_locale_leave(locale);
    heat_text_free(&header);
}

HeatStatus heat_history_draw(HeatSolver *run, HeatError *error)
{
    if (!run->problem->output.history_image) {
        return HEAT_OK;
    }
    const size_t columns = 1 + (size_t)reading_count(run->problem);
    Replay replay = {run, heat_allocate(columns, sizeof(double), error), NULL, NULL};
    if (replay.row && run->comm.rank == 0) {
        const HeatPath path = heat_directory_file(&run->directory, HEAT_HISTORY_PICTURE_FILE);
        heat_chart_write(run->problem, (HeatRows){replay_file, &replay}, path.chars, error);
    }
    free(replay.row);
    return heat_comm_agree(&run->comm, error);
}
