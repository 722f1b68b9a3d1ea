/* The large levels of a box of one material, which are grids: see kernels/coarse_grid.h. */
#include "operator/operator.h"
#include "solver/multigrid/level.h"

enum {
    /* On a rank. A grid misjudges a block left over at an odd end; a graph does not. */
    LEAST_CELLS = 4096,
    LEAST_WIDTH = 8,
    KINDS = HEAT_SOLID + 1
};

bool heat_case_is_solid_box(const HeatCase *problem)
{
    bool is_solid = !heat_case_has_kinds(problem) && !heat_operator_will_be_assembled(problem);
    for (int axis = 0; axis < problem->grid.dims; axis++) {
        is_solid &= !problem->grid.periodic[axis] && problem->grid.count[axis] >= LEAST_WIDTH &&
                    heat_kind_conductivity(problem, 0, axis) > 0;
    }
    return is_solid;
}

bool heat_level_can_halve(const HeatLevel *level)
{
    const HeatCase *problem = level->domain->problem;
    bool can = heat_level_is_grid(level) && heat_case_is_solid_box(problem) &&
               heat_lattice_cells(&level->lattice) >= LEAST_CELLS;
    for (int axis = 0; axis < problem->grid.dims; axis++) {
        can &= level->lattice.widest[axis] >= LEAST_WIDTH;
    }
    return can;
}

/* A block's face is as large as its cells' together, and its centre is further from the next. */
static void scale_conductances(const HeatHalvingArgs *args, HeatLevel *coarse)
{
    const int32_t *halves = args->fine.halves;
    float table[3][KINDS][KINDS] = {0};
    for (int axis = 0; axis < 3; axis++) {
        const int doublings = halves[0] + halves[1] + halves[2] - 2 * halves[axis];
        table[axis][HEAT_SOLID][HEAT_SOLID] = coarse->network.conductances[axis] =
            ldexpf(args->fine.network.conductances[axis], doublings);
    }
    coarse->grid.table = HEAT_DUPLICATE(coarse->domain->device, float, table, 3 * KINDS * KINDS);
}

/* A layer of ghosts for each sweep, unless a neighbour is thinner. The ranks' widths differ by one
 * cell at most, or are well above the sweeps. */
static void shape_block(HeatLevel *level)
{
    const HeatLattice *lattice = &level->lattice;
    level->depth = heat_lattice_ranks(lattice) > 1 ? level->sweeps : 1;
    for (int axis = 0; axis < 3; axis++) {
        if (lattice->parts[axis] > 1) {
            level->depth = (int)heat_least(level->depth, lattice->widest[axis] - 1);
        }
    }
    int depths[3];
    for (int axis = 0; axis < 3; axis++) {
        depths[axis] = lattice->parts[axis] > 1 ? level->depth : 1;
    }
    level->box = heat_box_of_size(lattice->own[0], lattice->own[1], lattice->own[2]);
    level->grid.block = heat_block_make_uneven(level->box, level->domain->block.dims, depths);
    level->items = level->grid.block.items;
}

/* The block's own cells, and its ghosts wherever another rank is. */
static HeatBox joined_cells(const HeatLevel *level)
{
    const HeatDomain *domain = level->domain;
    HeatBox joined = level->box;
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        if (heat_decomp_beyond_wall(domain->transport->decomp, domain->comm->rank, wall) >= 0) {
            joined.lo[wall / 2] -= wall % 2 ? 0 : level->depth;
            joined.hi[wall / 2] += wall % 2 ? level->depth : 0;
        }
    }
    return joined;
}

void heat_level_refresh_grid(const HeatLevel *fine)
{
    const HeatLevel *coarse = fine->coarser;
    HEAT_LAUNCH(fine->domain->device, halve_grid, &coarse->grid.halving, coarse->network.joined,
                .sinks = fine->sinks, .wall_axes = fine->grid.wall_axes,
                .coarse_kinds = coarse->grid.kinds, .coarse_sinks = coarse->sinks,
                .coarse_wall_axes = coarse->grid.wall_axes,
                .inverse_diagonal = coarse->inverse_diagonal);
}

void heat_level_halve(HeatLevel *fine, HeatError *error)
{
    HeatDomain *domain = fine->domain;
    HeatLevel *coarse = fine->coarser;
    HeatHalvingArgs *args = &coarse->grid.halving;
    args->fine.network = fine->network;
    coarse->lattice = heat_lattice_coarsen(domain->problem, fine->lattice, &args->fine);
    shape_block(coarse);
    coarse->network = (HeatNetwork){.layout = coarse->grid.block.layout,
                                    .kinds = KINDS,
                                    .dims = coarse->grid.block.dims,
                                    .form = HEAT_FORM_SOLID,
                                    .joined = joined_cells(coarse)};
    coarse->grid.scale = 1;
    scale_conductances(args, coarse);
    args->coarse = coarse->network;
    args->cells = fine->box;
    args->blocks = coarse->box;
    args->weight = coarse->weights[0];

    coarse->grid.kinds = HEAT_LEVEL_ALLOCATE(coarse, uint8_t);
    coarse->grid.wall_axes = HEAT_LEVEL_ALLOCATE(coarse, uint8_t);
    coarse->sinks = HEAT_LEVEL_ALLOCATE(coarse, float);
    coarse->inverse_diagonal = HEAT_LEVEL_ALLOCATE(coarse, float);
    heat_level_refresh_grid(fine);
    heat_device_report(domain->device, error);
}
