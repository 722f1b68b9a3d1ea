#include "io/case/case_file.h"
#include "report/columns.h"
#include "report/remarks.h"
#include "report/sections.h"

#include <inttypes.h>
#include <string.h>

static void add_extents(HeatText *text, HeatBox box, int dims)
{
    for (int axis = 0; axis < dims; axis++) {
        heat_text_add(text, "%s%" PRId64, axis ? " x " : "", heat_box_extent(box, axis));
    }
}

static void add_grid(const HeatGrid *grid, HeatText *text)
{
    heat_text_add(text, "\n  grid      ");
    add_extents(text, heat_grid_box(grid), grid->dims);
    heat_text_add(text, " %s", grid->type == HEAT_GRID_NODES ? "nodes" : "cells");
    if (heat_grid_is_round(grid)) {
        heat_text_add(text, ", %s", heat_grid_coordinates_name(grid));
    }
    heat_text_add(text, "\n");
    for (int axis = 0; axis < grid->dims; axis++) {
        const HeatWidths widths = heat_grid_widths(grid, axis);
        if (heat_axis_is_graded(grid, axis)) {
            heat_text_add(text, "            %.3g to %.3g m wide along %c\n", widths.least,
                          widths.most, 'x' + axis);
        }
    }
}

static void add_method(const HeatReport *report, HeatText *text)
{
    const HeatSolve *solve = &report->problem->solve;
    const double time_step =
        report->info && !solve->is_adaptive ? report->info->time_step : solve->time_step;
    heat_text_add(text, "  method    %s", heat_case_method_name(solve->method));
    if (solve->steps >= 0) {
        heat_text_add(text, ", %" PRId64 " step%s", solve->steps, heat_plural(solve->steps));
    } else if (heat_case_is_steady(report->problem)) {
        heat_text_add(text, ", to a tolerance of %g", solve->tolerance);
    } else {
        heat_text_add(text, ", to t = %g s%s", solve->end_time, time_step > 0 ? " in steps" : "");
    }
    if (time_step > 0) {
        heat_text_add(text, " of %g s", time_step);
    } else if (solve->accuracy > 0) {
        heat_text_add(text, ", choosing its steps for %g K", solve->accuracy);
    } else if (solve->is_adaptive) {
        heat_text_add(text, ", choosing its steps");
    }
    if (report->info && report->info->limiting_cell && *report->info->limiting_cell) {
        heat_text_add(text, "\n            the step is limited by ");
        heat_text_add_printable(text, report->info->limiting_cell);
    }
    heat_text_add(text, "\n");
}

static void add_parts(HeatText *text, const HeatDecomp *decomp)
{
    add_extents(text, heat_box_of_size(decomp->parts[0], decomp->parts[1], decomp->parts[2]),
                decomp->dims);
}

static void add_split(const HeatReport *report, HeatText *text)
{
    const HeatDecomp *decomp = report->decomp;
    const int ranks = report->placement->ranks;
    const int nodes = report->placement->nodes;
    heat_text_add(text, "  split     %d rank%s", ranks, heat_plural(ranks));
    if (nodes > 1) {
        heat_text_add(text, " on %d nodes", nodes);
    }
    if (ranks > 1) {
        heat_text_add(text, " as ");
        add_parts(text, decomp);
        heat_text_add(text, ", in blocks of up to ");
        add_extents(text, heat_decomp_box(decomp, 0), decomp->dims);
    }
    if (heat_decomp_idle_ranks(decomp) > 0) {
        heat_text_add(text, "; %d idle", heat_decomp_idle_ranks(decomp));
    }
    heat_text_add(text, "\n");
}

static void explain_idle_ranks(const HeatReport *report, HeatText *text)
{
    const int ranks = report->placement->ranks;
    if (report->decomp->idling == HEAT_IDLE_FOR_GRID) {
        heat_text_add(text, "the grid cannot be cut into %d blocks", ranks);
    } else if (report->decomp->idling == HEAT_IDLE_AS_ASKED) {
        heat_text_add(text, "--split needs only %d", report->decomp->ranks);
    } else {
        HeatDecomp on_all;
        HeatError ignored = {0};
        heat_decomp_create(&report->problem->grid, ranks, (int[3]){0}, &on_all, &ignored);
        add_parts(text, report->decomp);
        heat_text_add(text, " is forecast to be faster than ");
        add_parts(text, &on_all);
        heat_text_add(text, ". --split overrides this");
    }
}

static void add_remarks(const HeatReport *report, HeatText *text)
{
    const HeatPlacement *placement = report->placement;
    const int idle = heat_decomp_idle_ranks(report->decomp);
    HeatRemarks remarks = {0};
    if (idle > 0) {
        HeatText reason = {0};
        explain_idle_ranks(report, &reason);
        heat_remarks_add(&remarks, "idle_ranks", "%d rank%s idle: %s.", idle,
                         idle == 1 ? " is" : "s are", heat_text_get(&reason));
        heat_text_free(&reason);
    }
    heat_remarks_judge_placement(&remarks, placement);
    if (placement->vendor == HEAT_VENDOR_AMD && strcmp(placement->backend, "hip") != 0) {
        heat_remarks_add(
            &remarks, "hip",
            "--backend hip may be faster here, but has not yet been run on an AMD GPU.");
    }
    heat_remarks_print(&remarks, text);
}

void heat_report_layout(const HeatReport *report, const char *lines, HeatText *text)
{
    const HeatCase *problem = report->problem;
    heat_text_add(text, "heat_mpi %s: ", HEAT_VERSION);
    heat_text_add_printable(text,
                            *problem->title || !problem->name ? problem->title : problem->name);
    add_grid(&problem->grid, text);
    add_method(report, text);
    add_split(report, text);
    heat_text_add(text, "%s\n", lines);
    heat_report_places(report->placement, text);
    add_remarks(report, text);
}

void heat_report_header(const HeatReport *report, HeatText *text)
{
    const HeatSimInfo *info = report->info;
    HeatText lines = {0};
    heat_text_add(&lines, "  memory    ");
    heat_text_add_bytes(&lines, (double)report->bytes_per_rank);
    heat_text_add(&lines, " a rank\n  back end  %s", report->placement->backend);
    heat_text_add(&lines, ": %s\n  halo      %s%s%s\n", info->kernels,
                  info->halo_is_direct ? "direct" : "staged", *info->halo_reason ? ": " : "",
                  info->halo_reason);
    heat_report_layout(report, heat_text_get(&lines), text);
    heat_text_free(&lines);
}
