#include "operator/flux.h"

#include "operator/formats/format.h"
#include "operator/formats/uniform.h"
#include "operator/vectors.h"

#include <stdlib.h>

void heat_flux_prepare(HeatOperator *op, HEAT_ARRAY(double) field, double time)
{
    heat_vector_exchange_temperatures(op->domain->as_given, field);
    heat_operator_set_time(op, time);
    heat_substances_follow_surface(op, field);
    heat_varying_renew(op, field, (HeatVaryingArgs){.needs_slope = true});
}

static HeatFluxArgs describe(const HeatOperator *op, HeatBox part, int axis)
{
    const HeatDomain *domain = op->domain;
    const HeatCase *problem = domain->as_given->problem;
    const HeatGrid *grid = &problem->grid;
    const int given = domain->given_axis[axis];
    const bool is_of_nodes = grid->type == HEAT_GRID_NODES;
    HeatFluxArgs args = {.body = op->args,
                         .assembly = op->assembly.args,
                         .part = part,
                         .is_solid = is_of_nodes || op->format == &heat_format_uniform,
                         .follows = op->substances.conductivity_varies,
                         .is_of_nodes = is_of_nodes,
                         .axis = axis,
                         .component = given,
                         .area = heat_grid_is_plain(grid) ? heat_grid_plain_area(grid, given) : 0,
                         .last = -1};
    if (args.is_solid) {
        args.body.layout = domain->block.layout;
        args.body.dims = domain->block.dims;
        args.solid = heat_face_conductance(problem, 0, 0, given);
        args.low_wall = heat_uniform_wall_ratio(problem, 2 * given);
        args.high_wall = heat_uniform_wall_ratio(problem, 2 * given + 1);
        args.last = grid->periodic[given] ? -1 : grid->count[given] - 1;
    }
    return args;
}

/* How many of the surface's cells lie before a place in the block's arrays. */
static int64_t count_before(const HeatSurface *surface, int64_t at)
{
    int64_t first = 0;
    for (int64_t end = surface->cell_count; first < end;) {
        const int64_t middle = (first + end) / 2;
        if (surface->cells[middle].at < at) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

/* `part` is in the solvers' axes. */
static void launch(const HeatOperator *op, HEAT_ARRAY(double) field, HeatBox part,
                   HEAT_ARRAY(double) flux)
{
    HeatDevice *device = op->domain->device;
    const HeatLayout layout = op->domain->block.layout;
    const int64_t first = heat_layout_at(layout, part.lo[0], part.lo[1], part.lo[2]);
    const int64_t end = heat_layout_at(layout, part.hi[0], part.hi[1] - 1, part.hi[2] - 1);
    const HeatBox listed = {{count_before(&op->surface, first), 0, 0},
                            {count_before(&op->surface, end), 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        const HeatFluxArgs args = describe(op, part, axis);
        HEAT_LAUNCH(device, cell_flux, &args, part, HEAT_SUBSTANCES_OF(op), .field = field,
                    .properties = op->assembly.properties, .factors = op->assembly.factors,
                    .table = args.follows ? op->substances.typical : op->table, .flux = flux);
        if (!args.is_solid) {
            HEAT_LAUNCH(device, surface_flux, &args, listed, HEAT_SURFACE_OF(&op->surface),
                        .field = field, .factors = op->assembly.factors, .flux = flux);
        }
    }
}

/* Along a periodic axis of one cell, a cell conducts to its own next period. */
static void add_rise(const HeatOperator *op, HeatBox part, int axis, double *flux, HeatError *error)
{
    const HeatDomain *domain = op->domain->as_given;
    const HeatCase *problem = domain->problem;
    const double gradient = problem->rise[axis] / heat_grid_length(&problem->grid, axis);
    const int64_t count = heat_box_count(part);
    uint8_t *kinds = heat_allocate((size_t)count, 1, error);
    if (kinds) {
        heat_block_read(domain->device, &domain->block, op->kinds.span, 1, part, kinds);
        for (int64_t n = 0; n < count; n++) {
            flux[3 * n + axis] -= heat_kind_conductivity(problem, kinds[n], axis) * gradient;
        }
    }
    free(kinds);
}

HeatStatus heat_flux_read(const HeatOperator *op, HEAT_ARRAY(double) field, HeatBox part,
                          double *flux, HeatError *error)
{
    const HeatDomain *domain = op->domain;
    const HeatBox solved = heat_domain_box_as_solved(domain, part);
    const int64_t limit = heat_most((int64_t)heat_stream_buffer_cells(domain->block.owned) / 3, 1);
    double *next = flux;
    for (int64_t n = 0; n < heat_stream_part_count(solved, limit); n++) {
        const HeatBox piece = heat_stream_part(solved, limit, n);
        const int64_t bytes = 3 * heat_box_count(piece) * (int64_t)sizeof(double);
        const HeatSpan dense = heat_device_staging(domain->device, bytes);
        launch(op, field, piece, HEAT_AS(double, dense));
        heat_device_download(domain->device, HEAT_QUEUE_MAIN, next, dense, bytes);
        next += 3 * heat_box_count(piece);
    }
    heat_device_wait(domain->device, HEAT_QUEUE_MAIN);
    const HeatCase *problem = domain->as_given->problem;
    for (int axis = 0; axis < 3; axis++) {
        if (problem->rise[axis] != 0 && problem->grid.count[axis] == 1) {
            add_rise(op, part, axis, flux, error);
        }
    }
    return heat_device_report(domain->device, error);
}
