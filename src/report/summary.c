#include "io/case/case_file.h"
#include "report/sections.h"

#include <inttypes.h>
#include <stdio.h>

static void add_numbers(HeatJson *json, const char *key, const double *values, int count)
{
    heat_json_open_array(json, key, HEAT_JSON_LINE);
    for (int axis = 0; axis < count; axis++) {
        heat_json_number(json, NULL, values[axis]);
    }
    heat_json_close_array(json);
}

static void add_counts(HeatJson *json, const char *key, int64_t x, int64_t y, int64_t z)
{
    heat_json_open_array(json, key, HEAT_JSON_LINE);
    heat_json_integer(json, NULL, x);
    heat_json_integer(json, NULL, y);
    heat_json_integer(json, NULL, z);
    heat_json_close_array(json);
}

static void add_cell_sizes(const HeatCase *problem, HeatJson *json)
{
    const HeatGrid *grid = &problem->grid;
    double spacing[3];
    double narrowest[3];
    double widest[3];
    for (int axis = 0; axis < 3; axis++) {
        narrowest[axis] = heat_grid_widths(grid, axis).least;
        widest[axis] = heat_grid_widths(grid, axis).most;
        spacing[axis] = heat_axis_is_graded(grid, axis) ? NAN : widest[axis];
    }
    add_numbers(json, "spacing", spacing, 3);
    if (problem->lists_faces) {
        add_numbers(json, "narrowest", narrowest, 3);
        add_numbers(json, "widest", widest, 3);
    }
    if (heat_grid_is_round(grid)) {
        heat_json_string(json, "coordinates", heat_grid_coordinates_name(grid));
    }
    if (problem->refine[0] * problem->refine[1] * problem->refine[2] > 1) {
        add_counts(json, "refine", problem->refine[0], problem->refine[1], problem->refine[2]);
    }
}

void heat_report_case_json(const HeatCase *problem, HeatJson *json)
{
    const HeatGrid *grid = &problem->grid;
    heat_json_string(json, "title", problem->title);
    heat_json_string(json, "method", heat_case_method_name(problem->solve.method));
    heat_json_integer(json, "cells", heat_box_count(heat_grid_box(grid)));
    heat_json_open_object(json, "grid", HEAT_JSON_BLOCK);
    heat_json_string(json, "type", grid->type == HEAT_GRID_NODES ? "nodes" : "cells");
    heat_json_integer(json, "dims", grid->dims);
    add_counts(json, "count", grid->count[0], grid->count[1], grid->count[2]);
    add_cell_sizes(problem, json);
    heat_json_close_object(json);
}

static void add_progress(const HeatReport *report, HeatJson *json)
{
    const HeatState *state = report->state;
    heat_json_integer(json, "steps", state->step);
    heat_json_integer(json, "steps_this_run", report->info->steps_taken);
    heat_json_number(json, "time", state->time);
    heat_json_number(json, "residual", state->residual);
    heat_json_integer(json, "solver_iterations", state->solver_iterations);
    heat_json_integer(json, "fallback_steps", state->fallback_steps);
    if (report->problem->solve.is_adaptive) {
        heat_json_integer(json, "rejected_steps", state->rejected_steps);
    }
}

static void add_extremes(const HeatDiagnostics *diagnostics, HeatJson *json)
{
    if (diagnostics->has_inert_cells) {
        heat_json_open_object(json, "conducting_temperature", HEAT_JSON_LINE);
        heat_json_number(json, "min", diagnostics->conducting.min);
        heat_json_number(json, "max", diagnostics->conducting.max);
        heat_json_number(json, "mean", diagnostics->conducting.mean);
        heat_json_close_object(json);
    }
    heat_json_open_object(json, "extreme_temperature", HEAT_JSON_LINE);
    heat_json_number(json, "min", diagnostics->lowest);
    heat_json_number(json, "max", diagnostics->highest);
    heat_json_close_object(json);
}

static void add_temperatures(const HeatReport *report, HeatJson *json)
{
    const HeatDiagnostics *diagnostics = report->diagnostics;
    heat_json_open_object(json, "temperature", HEAT_JSON_LINE);
    heat_json_number(json, "min", diagnostics ? diagnostics->min : NAN);
    heat_json_number(json, "max", diagnostics ? diagnostics->max : NAN);
    heat_json_number(json, "mean", diagnostics ? diagnostics->mean : NAN);
    heat_json_close_object(json);
    char checksum[17];
    if (diagnostics) {
        add_extremes(diagnostics, json);
        add_numbers(json, "hottest", diagnostics->hottest, 3);
        snprintf(checksum, sizeof checksum, "%016" PRIx64, diagnostics->checksum);
    }
    heat_json_string(json, "checksum", diagnostics ? checksum : NULL);
    heat_json_open_object(json, "probes", HEAT_JSON_BLOCK);
    for (int n = 0; n < report->problem->probe_count; n++) {
        heat_json_number(json, report->problem->probes[n].name,
                         report->probes ? report->probes[n] : NAN);
    }
    heat_json_close_object(json);
    if (report->problem->monitor_count > 0) {
        heat_json_open_object(json, "monitors", HEAT_JSON_BLOCK);
        for (int n = 0; n < report->problem->monitor_count; n++) {
            heat_json_number(json, report->problem->monitors[n].name,
                             report->monitors ? report->monitors[n] : NAN);
        }
        heat_json_close_object(json);
    }
}

static void add_blocks(const HeatReport *report, HeatJson *json)
{
    const int count = heat_case_block_count(report->problem);
    const double *means = report->blocks;
    if (count == 0 || !means) {
        return;
    }
    heat_json_open_object(json, "blocks", HEAT_JSON_BLOCK);
    HEAT_FOR_BLOCKS (report->problem, block) {
        heat_json_open_object(json, block->name, HEAT_JSON_LINE);
        heat_json_number(json, "mean", means[0]);
        heat_json_number(json, "max", means[count]);
        heat_json_close_object(json);
        means++;
    }
    heat_json_close_object(json);
}

static void add_by_boundary(const HeatCase *problem, const char *key, const double *values,
                            HeatJson *json)
{
    heat_json_open_object(json, key, HEAT_JSON_BLOCK);
    for (int n = 0; n < heat_case_boundary_count(problem); n++) {
        if (n < 2 * problem->grid.dims || n >= HEAT_WALL_COUNT) {
            heat_json_number(json, heat_case_boundary(problem, n)->name, values[n]);
        }
    }
    heat_json_close_object(json);
}

static void add_energy(const HeatCase *problem, const HeatDiagnostics *diagnostics, HeatJson *json)
{
    heat_json_open_object(json, "energy", HEAT_JSON_BLOCK);
    heat_json_number(json, "stored", diagnostics->stored);
    heat_json_number(json, "entered", diagnostics->entered);
    heat_json_number(json, "generated", diagnostics->generated);
    heat_json_number(json, "imbalance",
                     diagnostics->stored - diagnostics->entered - diagnostics->generated);
    if (diagnostics->accounts.count > 0) {
        add_by_boundary(problem, "by_wall", diagnostics->accounts.joules, json);
        heat_json_open_array(json, "by_source", HEAT_JSON_LINE);
        for (int n = heat_case_boundary_count(problem); n < diagnostics->accounts.count; n++) {
            heat_json_number(json, NULL, diagnostics->accounts.joules[n]);
        }
        heat_json_close_array(json);
    }
    heat_json_close_object(json);
}

static void add_tensor(int dims, const HeatDiagnostics *diagnostics, HeatJson *json)
{
    heat_json_open_array(json, "conductivity_tensor", HEAT_JSON_BLOCK);
    for (int row = 0; row < dims; row++) {
        add_numbers(json, NULL, diagnostics->conductivity_tensor[row], dims);
    }
    heat_json_close_array(json);
    add_numbers(json, "tortuosity", diagnostics->tortuosity, dims);
}

static void add_heat(const HeatCase *problem, const HeatDiagnostics *diagnostics, HeatJson *json)
{
    if (diagnostics->has_flows) {
        add_by_boundary(problem, "heat_flow", diagnostics->heat_flow, json);
    }
    if (diagnostics->has_energy) {
        add_energy(problem, diagnostics, json);
    }
    heat_json_open_object(json, "materials", HEAT_JSON_BLOCK);
    for (int n = 0; n < problem->material_count; n++) {
        heat_json_open_object(json, problem->materials[n].name, HEAT_JSON_LINE);
        heat_json_number(json, "volume", diagnostics->volume[n]);
        heat_json_number(json, "mean_temperature", diagnostics->mean_temperature[n]);
        if (heat_case_melts(problem)) {
            heat_json_number(json, "liquid_volume", diagnostics->liquid_volume[n]);
        }
        heat_json_close_object(json);
    }
    heat_json_close_object(json);
    if (problem->solve.homogenize) {
        add_tensor(problem->grid.dims, diagnostics, json);
    }
    if (diagnostics->has_effective_conductivity) {
        heat_json_number(json, "effective_conductivity", diagnostics->effective_conductivity);
    }
}

static void add_placement(const HeatReport *report, HeatJson *json)
{
    const HeatPlacement *placement = report->placement;
    HeatPlace most = {0};
    heat_json_open_array(json, "placement", HEAT_JSON_BLOCK);
    for (int rank = 0; rank < placement->ranks; rank++) {
        const HeatPlace place = heat_placement_at(placement, rank);
        most.threads = (int)heat_most(most.threads, place.threads);
        most.shares_device |= place.shares_device;
        most.shares_cores |= place.shares_cores;
        heat_json_open_object(json, NULL, HEAT_JSON_LINE);
        heat_report_place_json(&place, rank, json);
        if (heat_decomp_is_idle(report->decomp, rank)) {
            heat_json_boolean(json, "idle", true);
        }
        heat_json_close_object(json);
    }
    heat_json_close_array(json);
    heat_json_integer(json, "nodes", placement->nodes);
    heat_json_integer(json, "threads", most.threads);
    heat_json_boolean(json, "shares_device", most.shares_device);
    heat_json_boolean(json, "shares_cores", most.shares_cores);
}

static void add_trials(const HeatSimInfo *info, HeatJson *json)
{
    heat_json_number(json, "tuning_seconds", info->tuning_seconds);
    heat_json_open_array(json, "trials", info->trial_count ? HEAT_JSON_BLOCK : HEAT_JSON_LINE);
    for (int n = 0; n < info->trial_count; n++) {
        heat_json_open_object(json, NULL, HEAT_JSON_LINE);
        heat_json_integer(json, "depth", info->trials[n].depth);
        heat_json_string(json, "tiles", info->trials[n].tiles);
        heat_json_number(json, "seconds_per_step", info->trials[n].step_seconds);
        heat_json_close_object(json);
    }
    heat_json_close_array(json);
}

void heat_report_run_json(const HeatReport *report, const char *halo, HeatJson *json)
{
    const HeatDecomp *decomp = report->decomp;
    heat_json_integer(json, "ranks", report->placement->ranks);
    heat_json_integer(json, "idle_ranks", heat_decomp_idle_ranks(decomp));
    add_counts(json, "split", decomp->parts[0], decomp->parts[1], decomp->parts[2]);
    heat_json_string(json, "backend", report->placement->backend);
    heat_json_string(json, "halo", halo);
    if (report->info) {
        heat_json_string(json, "halo_reason", report->info->halo_reason);
        heat_json_integer(json, "depth", report->info->depth);
        heat_json_string(json, "kernels", report->info->kernels);
        add_trials(report->info, json);
    }
    heat_json_integer(json, "bytes_per_rank", report->bytes_per_rank);
    add_placement(report, json);
}

static void add_spread(HeatJson *json, const char *key, HeatSpread spread)
{
    heat_json_open_object(json, key, HEAT_JSON_LINE);
    heat_json_number(json, "min", spread.min);
    heat_json_number(json, "mean", spread.mean);
    heat_json_number(json, "max", spread.max);
    heat_json_close_object(json);
}

static void add_times(const HeatReport *report, HeatJson *json)
{
    const HeatTimes *times = &report->times;
    heat_json_open_object(json, "seconds", HEAT_JSON_BLOCK);
    heat_json_number(json, "total", times->slowest.total);
    heat_json_number(json, "setup", times->slowest.setup);
    heat_json_number(json, "solve", times->slowest.solve);
    heat_json_number(json, "halo", times->slowest.halo);
    heat_json_number(json, "reduce", times->slowest.reduce);
    heat_json_number(json, "io", times->slowest.io);
    heat_json_close_object(json);
    heat_json_open_object(json, "rank_seconds", HEAT_JSON_BLOCK);
    add_spread(json, "compute", times->compute);
    add_spread(json, "halo", times->halo);
    add_spread(json, "reduce", times->reduce);
    add_spread(json, "io", times->io);
    heat_json_close_object(json);
    heat_json_integer(json, "reductions", report->info->reductions);
    heat_json_open_object(json, "messages", HEAT_JSON_LINE);
    heat_json_integer(json, "rounds", report->info->message_rounds);
    heat_json_integer(json, "bytes", report->info->message_bytes);
    heat_json_close_object(json);
    heat_json_number(json, "cell_updates_per_second", heat_report_update_rate(report));
}

void heat_report_summary(const HeatReport *report, HeatText *text)
{
    HeatJson json = heat_report_open_json(text);
    HeatText reason = {0};
    heat_report_reason(report, &reason);
    heat_json_string(&json, "status", heat_report_status(report));
    heat_json_string(&json, "reason", heat_text_get(&reason));
    heat_text_free(&reason);
    if (report->wall_time_too_short) {
        heat_json_boolean(&json, "wall_time_too_short", true);
    }
    if (report->failure) {
        heat_json_string(&json, "message", report->failure);
    }
    heat_report_case_json(report->problem, &json);
    add_progress(report, &json);
    add_temperatures(report, &json);
    add_blocks(report, &json);
    if (report->diagnostics) {
        add_heat(report->problem, report->diagnostics, &json);
    }
    heat_json_open_object(&json, "run", HEAT_JSON_BLOCK);
    heat_report_run_json(report, report->info->halo_is_direct ? "direct" : "staged", &json);
    heat_json_close_object(&json);
    add_times(report, &json);
    heat_report_close_json(&json);
}
