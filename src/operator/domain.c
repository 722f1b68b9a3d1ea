#include "operator/domain.h"

#include <stdlib.h>

HeatBlock heat_domain_block(const HeatDecomp *decomp, int rank, int depth)
{
    if (depth == 1) {
        return heat_block_make_compact(heat_decomp_box(decomp, rank), decomp->dims);
    }
    int depths[3];
    for (int axis = 0; axis < 3; axis++) {
        depths[axis] = heat_halo_crosses(decomp, axis) ? depth : 1;
    }
    return heat_block_make_uneven(heat_decomp_box(decomp, rank), decomp->dims, depths);
}

static HeatBox owned_by(const void *decomp, int rank)
{
    return heat_decomp_box(decomp, rank);
}

HeatDistribution heat_domain_distribution(const HeatDecomp *decomp)
{
    return (HeatDistribution){owned_by, decomp};
}

HeatStatus heat_domain_create(const HeatCase *problem, HeatTransport *transport, int depth,
                              HeatListener listener, HeatDomain *domain, HeatError *error)
{
    *domain = (HeatDomain){
        .problem = problem,
        .comm = transport->comm,
        .device = transport->device,
        .transport = transport,
        .listener = transport->comm->rank == 0 ? listener : (HeatListener){0},
        .block = heat_domain_block(transport->decomp, transport->comm->rank, depth),
        .depth = depth,
    };
    domain->solved = heat_box_intersect(domain->block.owned, heat_domain_unknowns(&problem->grid));
    return heat_domain_set_halo_depth(domain, depth, error);
}

HeatStatus heat_domain_set_halo_depth(HeatDomain *domain, int depth, HeatError *error)
{
    heat_halo_destroy(domain->halo);
    heat_halo_create(domain->transport, &domain->block, depth, sizeof(double), &domain->halo,
                     error);
    return heat_domain_agree(domain, error);
}

void heat_domain_destroy(HeatDomain *domain)
{
    heat_halo_destroy(domain->halo);
    domain->halo = NULL;
    if (domain->as_given) {
        heat_device_free(domain->device, &domain->as_given->volumes.span);
    }
}

HeatStatus heat_domain_agree(HeatDomain *domain, HeatError *error)
{
    heat_device_wait(domain->device, HEAT_QUEUE_MAIN);
    heat_device_report(domain->device, error);
    return heat_comm_agree(domain->comm, error);
}

static HeatBox solved_by(const void *context, int rank)
{
    const HeatDomain *domain = context;
    return heat_box_intersect(heat_decomp_box(domain->transport->decomp, rank),
                              heat_domain_unknowns(&domain->problem->grid));
}

HeatDistribution heat_domain_solved_boxes(const HeatDomain *domain)
{
    return (HeatDistribution){solved_by, domain};
}

HeatBox heat_domain_unknowns(const HeatGrid *grid)
{
    return heat_box_grow(heat_grid_box(grid), grid->dims, grid->type == HEAT_GRID_NODES ? -1 : 0);
}

HeatBox heat_domain_wall_layer(const HeatGrid *grid, int wall, HeatBox within)
{
    const int axis = wall / 2;
    const HeatBox unknowns = heat_domain_unknowns(grid);
    const int64_t index = wall % 2 ? unknowns.hi[axis] : unknowns.lo[axis] - 1;
    return heat_box_intersect(heat_box_slab(within, axis, index, index + 1), within);
}

HeatDiagnosticArgs heat_domain_diagnostic_args(const HeatDomain *domain)
{
    return (HeatDiagnosticArgs){.layout = domain->block.layout,
                                .whole = heat_layout_dense(heat_grid_box(&domain->problem->grid)),
                                .volumes = domain->volume_layout};
}

HeatBox heat_domain_box_as_solved(const HeatDomain *domain, HeatBox given)
{
    HeatBox box = given;
    for (int axis = 0; axis < 3; axis++) {
        box = heat_box_slab(box, domain->solved_axis[axis], given.lo[axis], given.hi[axis]);
    }
    return box;
}

int64_t heat_domain_volume_count(const HeatGrid *grid, HeatBox box)
{
    return heat_grid_is_plain(grid) ? 0 : heat_box_axes_length(box);
}

HeatStatus heat_domain_create_volumes(HeatDomain *given, HeatError *error)
{
    const HeatGrid *grid = &given->problem->grid;
    const HeatBox box = given->block.owned;
    if (heat_grid_is_plain(grid)) {
        return error->status;
    }
    const int64_t count = heat_domain_volume_count(grid, box);
    const int64_t starts[3] = {heat_box_axis_origin(box, 0), heat_box_axis_origin(box, 1),
                               heat_box_axis_origin(box, 2)};
    double *factors = heat_allocate((size_t)count, sizeof *factors, error);
    for (int axis = 0; factors && axis < 3; axis++) {
        for (int64_t n = box.lo[axis]; n < box.hi[axis]; n++) {
            factors[starts[axis] + n] =
                heat_grid_volume_factor(grid, axis, n) / heat_grid_plain_width(grid, axis);
        }
    }
    given->volumes = HEAT_DUPLICATE(given->device, double, factors, factors ? count : 0);
    given->volume_layout = (HeatVolumeLayout){starts[0], starts[1], starts[2], count};
    free(factors);
    return heat_domain_agree(given, error);
}

void heat_domain_integrate(HeatDomain *given, const HeatDiagnosticArgs *args, HeatBox box,
                           HEAT_ARRAY(double) field, HEAT_ARRAY(uint8_t) kinds, double tallies[2])
{
    HEAT_REDUCE(given->device, tallies, total, args, box, .field = field, .kinds = kinds,
                .volumes = given->volumes);
}
