/* blocks.csv: the mean temperatures of the floorplans' blocks at the end of each row of the traces.
 * An end that falls inside a step gets the straight line between that step's two states, so the run
 * also pauses a step before it. */
#include "run/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

HeatText heat_blocks_header(const HeatCase *problem)
{
    HeatText header = {0};
    heat_text_add(&header, "step,time");
    HEAT_FOR_BLOCKS (problem, block) {
        heat_journal_add_column(&header, block->name);
    }
    heat_text_add(&header, "\n");
    return header;
}

static double reached(const HeatSolver *run)
{
    return heat_records_time_reached(run) * (1 + 2 * HEAT_SAME_TIME);
}

static void add_row(HeatSolver *run, double time)
{
    HeatBlockRecords *blocks = &run->records.blocks;
    const HeatState *state = heat_sim_state(run->sim);
    const bool is_inside = blocks->earlier_step == state->step - 1 && time < state->time;
    const double back = is_inside ? (state->time - time) / (state->time - blocks->earlier_time) : 0;
    heat_text_add(&blocks->journal.pending, "%" PRId64 ",%.17g", state->step, time);
    for (int n = 0, count = heat_case_block_count(run->problem); n < count; n++) {
        const double mean = run->block_readings[n];
        heat_text_add(&blocks->journal.pending, ",%.17g",
                      mean + back * (blocks->earlier[n] - mean));
    }
    heat_text_add(&blocks->journal.pending, "\n");
    blocks->journal.last_step = state->step;
}

void heat_blocks_add(HeatSolver *run)
{
    HeatBlockRecords *blocks = &run->records.blocks;
    const HeatState *state = heat_sim_state(run->sim);
    if (!blocks->earlier || (blocks->next > reached(run) &&
                             state->step + 1 < run->records.alarms[HEAT_BLOCK_HISTORY].step)) {
        return;
    }
    heat_sim_read_blocks(run->sim, run->block_readings);
    while (blocks->next <= reached(run)) {
        if (blocks->journal.is_open) {
            add_row(run, fmin(blocks->next, state->time));
        }
        blocks->next =
            heat_timetable_next(&run->problem->output.due[HEAT_BLOCK_HISTORY], blocks->next);
    }
    memcpy(blocks->earlier, run->block_readings,
           (size_t)heat_case_block_count(run->problem) * sizeof(double));
    blocks->earlier_step = state->step;
    blocks->earlier_time = state->time;
}

HeatStatus heat_blocks_open(HeatSolver *run, HeatError *error)
{
    HeatBlockRecords *blocks = &run->records.blocks;
    const HeatTimetable *table = &run->problem->output.due[HEAT_BLOCK_HISTORY];
    if (!run->has_files || heat_timetable_is_empty(table)) {
        return HEAT_OK;
    }
    blocks->earlier =
        heat_allocate((size_t)heat_case_block_count(run->problem), sizeof(double), error);
    blocks->earlier_step = INT64_MIN;
    blocks->next = heat_timetable_next(table, reached(run) * (1 - HEAT_SAME_TIME));
    HEAT_TRY(heat_records_open_csv(run, &blocks->journal, HEAT_BLOCKS_FILE,
                                   heat_blocks_header(run->problem), error));
    heat_blocks_add(run);
    return HEAT_OK;
}
