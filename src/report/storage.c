#include "report/storage.h"

#include "base/floorplan.h"
#include "io/state/state_file.h"
#include "operator/body/kinds.h"
#include "operator/ledger.h"

#include <stdlib.h>

enum {
    NUMBER_BYTES = 25 /* at most, with 17 digits and a comma */
};

/* Only whether there is a source counts, and not what it gives. */
static double file_bytes(const HeatCase *problem, bool to_view, bool is_light)
{
    const HeatSource some = heat_kinds_all_first();
    const HeatSource none = {0};
    HeatFileContents contents = {.problem = problem,
                                 .is_light = is_light,
                                 .kinds = heat_case_has_kinds(problem) ? some : none,
                                 .heat_flux = to_view && problem->output.heat_flux ? some : none};
    for (HeatExtraField field = 0; field < HEAT_EXTRA_COUNT; field++) {
        contents.extras[field] = heat_case_has_extra(problem, field) ? some : none;
    }
    HeatError ignored = {0};
    heat_ledger_open_accounts(problem, &contents.state, &ignored);
    const int64_t bytes = heat_state_bytes(&contents);
    free(contents.state.accounts.joules);
    return (double)bytes;
}

/* Near the step that `explicit` will choose: 0.9 of the limit for a corner cell of the quickest
 * material. A wall that holds the temperature is half a cell away, and counts twice. */
static double guess_stable_step(const HeatCase *problem)
{
    const HeatGrid *grid = &problem->grid;
    double rate = 0;
    for (int kind = 0; kind < problem->material_count; kind++) {
        const HeatMaterial *material = &problem->materials[kind];
        double sum = 0;
        for (int axis = 0; axis < grid->dims; axis++) {
            const bool is_held = grid->type == HEAT_GRID_CELLS &&
                                 (problem->walls[2 * axis].type == HEAT_WALL_TEMPERATURE ||
                                  problem->walls[2 * axis + 1].type == HEAT_WALL_TEMPERATURE);
            sum += (2 + is_held) * material->conductivity[axis] /
                   pow(heat_grid_widths(grid, axis).least, 2);
        }
        rate = fmax(rate, sum / (material->density * material->specific_heat));
    }
    return 0.9 / rate;
}

HeatStorage heat_storage_forecast(const HeatCase *problem, HeatCheckpointPolicy policy)
{
    const HeatSolve *solve = &problem->solve;
    const HeatOutput *output = &problem->output;
    const double time_step = solve->time_step > 0 ? solve->time_step
                             : solve->is_adaptive ? NAN
                                                  : guess_stable_step(problem);
    const double steps = solve->steps >= 0      ? (double)solve->steps
                         : solve->end_time >= 0 ? ceil(solve->end_time / time_step - 1e-9)
                                                : NAN;
    const double end_time = solve->end_time >= 0 ? solve->end_time : steps * time_step;

    HeatStorage storage = {.checkpoint_bytes = file_bytes(problem, false, false),
                           .result_bytes = output->fields ? file_bytes(problem, true, false) : 0,
                           .checkpoints = policy.every < 0 ? 0 : policy.kept + 1.0};
    if (policy.every > 0 && steps > 0) {
        storage.checkpoints = fmin(storage.checkpoints, floor((steps - 1) / (double)policy.every));
    }
    if (!heat_timetable_is_empty(&output->due[HEAT_FRAMES])) {
        storage.frame_bytes = file_bytes(problem, true, output->frames.is_light);
        storage.frames = 1 + heat_timetable_count(&output->due[HEAT_FRAMES], steps, end_time);
    }
    const double rows = 1 + heat_timetable_count(&output->due[HEAT_HISTORY], steps, end_time);
    const double block_rows =
        heat_timetable_count(&output->due[HEAT_BLOCK_HISTORY], steps, end_time);
    const double numbers = fmax(block_rows, 0) * (2 + heat_case_block_count(problem)) +
                           fmax(rows, 0) * (3 + problem->probe_count + problem->monitor_count) +
                           output->csv * (double)heat_box_count(heat_grid_box(&problem->grid));
    const double at_the_end =
        fmin(storage.checkpoints, policy.kept) * storage.checkpoint_bytes + storage.result_bytes;
    storage.total_bytes = fmax(storage.checkpoints * storage.checkpoint_bytes, at_the_end) +
                          fmax(storage.frames, 0) * storage.frame_bytes +
                          ceil(numbers) * NUMBER_BYTES;
    return storage;
}

void heat_storage_add_words(const HeatStorage *storage, HeatText *text)
{
    heat_text_add(text, "  disk      ");
    heat_text_add_bytes(text, storage->checkpoint_bytes);
    heat_text_add(text, " a checkpoint; about ");
    heat_text_add_bytes(text, storage->total_bytes);
    heat_text_add(text, " in all");
    if (isnan(storage->frames)) {
        heat_text_add(text, ", and for each frame ");
    } else if (storage->frames > 0) {
        heat_text_add(text, ", with %.15g frame%s of ", storage->frames,
                      storage->frames > 1 ? "s" : "");
    }
    if (storage->frames != 0) {
        heat_text_add_bytes(text, storage->frame_bytes);
    }
    heat_text_add(text, "\n");
}

void heat_storage_add_json(const HeatStorage *storage, HeatJson *json)
{
    heat_json_open_object(json, "disk", HEAT_JSON_BLOCK);
    heat_json_number(json, "checkpoint_bytes", storage->checkpoint_bytes);
    heat_json_number(json, "checkpoints", storage->checkpoints);
    heat_json_number(json, "result_bytes", storage->result_bytes);
    heat_json_number(json, "frame_bytes", storage->frame_bytes);
    heat_json_number(json, "frames", storage->frames);
    heat_json_number(json, "total_bytes", storage->total_bytes);
    heat_json_close_object(json);
}
