#include "sim/monitors.h"

#include "operator/body/mask.h"
#include "operator/body/share.h"

#include <stdlib.h>

/* ---- The cells that each watches ---- */

/* A region's box takes whole cells, and needs no shares. */
static bool has_shares(const HeatMonitor *monitor)
{
    const HeatShape *shape = monitor->shape;
    return shape && (shape->has_where || (monitor->source && shape->has_box));
}

/* Returns the box around the shape's cells in `owned`. Destroy the shares even after a failure. */
static HeatBox open_shares(const HeatCase *problem, const HeatMonitor *monitor, int threads,
                           HeatBox owned, HeatShares *shares, HeatError *error)
{
    if (heat_shares_create(&problem->grid, monitor->shape, threads, shares, error) != HEAT_OK) {
        return (HeatBox){0};
    }
    shares->by_centres = !monitor->source;
    return heat_shares_footprint(shares, owned, 1 << 9).hull;
}

static void upload_shares(HeatDevice *device, HeatShares *shares, HeatWatchedCells *watched,
                          HeatError *error)
{
    const HeatBox box = watched->box;
    double *values = heat_allocate(heat_stream_buffer_cells(box), sizeof *values, error);
    float *rounded = heat_allocate(heat_stream_buffer_cells(box), sizeof *rounded, error);
    watched->shares = HEAT_ALLOCATE(device, float, heat_box_count(box));
    HeatSpan to = watched->shares.span;
    HEAT_FOR_PARTS (box, part) {
        if (values && rounded) {
            heat_shares_fill(shares, part, values);
            const int64_t count = heat_box_count(part);
            for (int64_t n = 0; n < count; n++) {
                rounded[n] = (float)values[n];
            }
            heat_device_write(device, to, rounded, count * 4);
            to = heat_span_add(to, count * 4);
        }
    }
    free(values);
    free(rounded);
}

static void find_cells(HeatDomain *domain, const HeatMonitor *monitor, HeatWatchedCells *watched,
                       HeatError *error)
{
    const HeatCase *problem = domain->problem;
    watched->box = domain->block.owned;
    if (has_shares(monitor)) {
        HeatShares shares;
        watched->box =
            open_shares(problem, monitor, domain->device->threads, watched->box, &shares, error);
        upload_shares(domain->device, &shares, watched, error);
        heat_shares_destroy(&shares);
    } else if (monitor->shape) {
        HeatMask mask;
        heat_mask_create(problem, monitor->shape, 1, &mask, error);
        watched->box = heat_box_intersect(watched->box, mask.bounds);
        heat_mask_destroy(&mask);
    }
    if (monitor->namesakes > 1) {
        heat_tell(&domain->listener,
                  "monitors.%s: several things are called '%s', and it watches the %s; rename one "
                  "to watch another",
                  monitor->name, monitor->of,
                  monitor->source  ? "first such source"
                  : monitor->shape ? "first such region"
                                   : "material");
    }
}

/* Each axis of the box has a cell more at either end. */
static int64_t axis_cell_count(HeatBox box)
{
    return heat_box_axes_length(box) + 6;
}

static void upload_axes(HeatMonitors *monitors, HeatError *error)
{
    const HeatGrid *grid = &monitors->domain->problem->grid;
    const HeatBox owned = monitors->domain->block.owned;
    HeatAxisCell *cells = heat_allocate((size_t)axis_cell_count(owned), sizeof *cells, error);
    int64_t *const origins[] = {&monitors->args.x, &monitors->args.y, &monitors->args.z};
    int64_t count = 0;
    for (int axis = 0; axis < 3 && cells && !heat_box_is_empty(owned); axis++) {
        *origins[axis] = count + 1 - owned.lo[axis];
        for (int64_t n = owned.lo[axis] - 1; n <= owned.hi[axis]; n++) {
            const double rim = heat_grid_rim(grid);
            cells[count++] = (HeatAxisCell){heat_grid_coordinate(grid, axis, (double)n),
                                            heat_grid_coordinate(grid, axis, (double)n - rim),
                                            heat_grid_coordinate(grid, axis, (double)n + rim),
                                            heat_grid_volume_factor(grid, axis, n)};
        }
    }
    monitors->axes = HEAT_DUPLICATE(monitors->domain->device, HeatAxisCell, cells, count);
    free(cells);
}

int64_t heat_monitors_estimate_bytes(const HeatCase *problem, HeatBox owned)
{
    int64_t bytes = problem->monitor_count ? axis_cell_count(owned) * 32 : 0;
    for (int n = 0; n < problem->monitor_count; n++) {
        if (has_shares(&problem->monitors[n])) {
            HeatShares shares;
            const HeatBox hull =
                open_shares(problem, &problem->monitors[n], 1, heat_grid_box(&problem->grid),
                            &shares, &(HeatError){0});
            bytes += heat_least(heat_box_count(hull), heat_box_count(owned)) * 4;
            heat_shares_destroy(&shares);
        }
    }
    return bytes;
}

HeatStatus heat_monitors_create(HeatDomain *domain, HeatMonitors *monitors, HeatError *error)
{
    const size_t count = (size_t)domain->problem->monitor_count;
    *monitors = (HeatMonitors){.domain = domain, .args.cells.layout = domain->block.layout};
    if (count == 0) {
        return HEAT_OK;
    }
    monitors->watched = heat_allocate(count, sizeof *monitors->watched, error);
    monitors->downloaded = heat_allocate(2 * count, sizeof(double), error);
    monitors->terms = heat_allocate(2 * count, sizeof(HeatCommTerm), error);
    monitors->tallies = HEAT_ALLOCATE(domain->device, double, 2 * (int64_t)count);
    upload_axes(monitors, error);
    for (size_t n = 0; n < count && error->status == HEAT_OK; n++) {
        find_cells(domain, &domain->problem->monitors[n], &monitors->watched[n], error);
    }
    return heat_domain_agree(domain, error);
}

void heat_monitors_destroy(HeatMonitors *monitors)
{
    if (monitors->domain) {
        HeatDevice *device = monitors->domain->device;
        for (int n = 0; monitors->watched && n < monitors->domain->problem->monitor_count; n++) {
            heat_device_free(device, &monitors->watched[n].shares.span);
        }
        heat_device_free(device, &monitors->axes.span);
        heat_device_free(device, &monitors->tallies.span);
    }
    free(monitors->watched);
    free(monitors->downloaded);
    free(monitors->terms);
    *monitors = (HeatMonitors){0};
}

/* ---- Reading ---- */

static void launch(const HeatMonitors *monitors, int index, HEAT_ARRAY(uint8_t) kinds,
                   HEAT_ARRAY(double) field)
{
    const HeatCase *problem = monitors->domain->problem;
    const HeatMonitor *monitor = &problem->monitors[index];
    const HeatWatchedCells *watched = &monitors->watched[index];
    HeatMonitorArgs args = monitors->args;
    args.cells.whole = heat_layout_dense(watched->box);
    args.cells.level = monitor->level;
    args.cells.end_kind = problem->surrounding_count > 0 ? problem->material_count : 0;
    if (monitor->material >= 0 && heat_case_has_kinds(problem)) {
        args.cells.first_kind = monitor->material;
        args.cells.end_kind = monitor->material + 1;
    }
    args.has_shares = has_shares(monitor);
    args.axis = monitor->axis;
    args.last = problem->grid.count[monitor->axis] - 1;

#define LAUNCH_OF(kernel)                                                       \
    HEAT_LAUNCH_OF(kernel, &args, watched->box, .field = field, .kinds = kinds, \
                   .axes = monitors->axes, .shares = watched->shares)
    HeatLaunch *launch = monitor->type == HEAT_MONITOR_MEAN     ? LAUNCH_OF(monitor_mean)
                         : monitor->type == HEAT_MONITOR_EXTENT ? LAUNCH_OF(monitor_extent)
                                                                : LAUNCH_OF(monitor_range);
    launch->result = heat_span_add(monitors->tallies.span, 2 * (int64_t)sizeof(double) * index);
    heat_device_launch(monitors->domain->device, launch);
}

static double value_of(HeatMonitorType type, double first, double second)
{
    switch (type) {
    case HEAT_MONITOR_MAX:
        return first > -INFINITY ? first : NAN;
    case HEAT_MONITOR_MIN:
        return second > -INFINITY ? -second : NAN;
    case HEAT_MONITOR_MEAN:
        return second > 0 ? first / second : NAN;
    case HEAT_MONITOR_EXTENT:
        return fmax(first + second, 0);
    default:
        return first;
    }
}

HeatStatus heat_monitors_read(HeatMonitors *monitors, HeatOperator *op, HEAT_ARRAY(double) field,
                              double time, double *values, HeatError *error)
{
    HeatDomain *domain = monitors->domain;
    const HeatMonitor *list = domain->problem->monitors;
    const int count = domain->problem->monitor_count;
    if (count == 0) {
        return HEAT_OK;
    }
    bool has_ghosts = false;
    for (int n = 0; n < count; n++) {
        if (list[n].type == HEAT_MONITOR_EXTENT && !has_ghosts) {
            heat_halo_exchange(domain->halo, field.span);
            has_ghosts = true;
        }
        if (list[n].type != HEAT_MONITOR_FLOW) {
            launch(monitors, n, op->kinds, field);
        }
    }
    const bool has_failed =
        heat_device_read(domain->device, monitors->downloaded, monitors->tallies.span,
                         2 * (int64_t)sizeof(double) * count) != HEAT_OK;

    for (int n = 0; n < 2 * count; n++) {
        const HeatMonitor *monitor = &list[n / 2];
        const bool is_flow = monitor->type == HEAT_MONITOR_FLOW;
        if (is_flow && n % 2 == 0 &&
            heat_boundary_is_open(heat_case_boundary(domain->problem, monitor->boundary))) {
            heat_operator_set_time(op, time);
            monitors->downloaded[n] = heat_operator_inflow(op, field, monitor->boundary);
        }
        monitors->terms[n] = (HeatCommTerm){has_failed ? NAN : monitors->downloaded[n],
                                            !is_flow && monitor->type != HEAT_MONITOR_MEAN};
    }
    heat_comm_sum_and_max(domain->comm, monitors->terms, 2 * count);
    const HeatCommTerm *terms = monitors->terms;
    for (int n = 0; n < count; n++, terms += 2) {
        values[n] = value_of(list[n].type, terms[0].value, terms[1].value);
    }
    return isnan(monitors->terms[0].value) ? heat_domain_agree(domain, error) : HEAT_OK;
}
