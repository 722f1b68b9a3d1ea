/* The large levels of a box of one material, which are grids: see kernels/coarse_grid.h. */
#include "kinds.h"
#include "level.h"

enum {
    /* On a rank. A grid misjudges a block left over at an odd end; a graph does not. */
    LEAST_CELLS = 4096,
    LEAST_WIDTH = 8,
    KINDS = HEAT_SOLID + 1
};

bool heat_case_is_solid_box(const HeatCase *problem)
{
    bool is_solid = !heat_case_has_kinds(problem);
    for (int axis = 0; axis < problem->grid.dims; axis++) {
        is_solid &= !problem->grid.periodic[axis] && problem->grid.count[axis] >= LEAST_WIDTH &&
                    heat_kind_conductivity(problem, 0, axis) > 0;
    }
    return is_solid;
}

bool heat_level_can_halve(const HeatLevel *level)
{
    const HeatCase *problem = level->domain->problem;
    const int64_t *widest = level->lattice.widest;
    bool can = heat_level_is_grid(level) && heat_case_is_solid_box(problem) &&
               widest[0] * widest[1] * widest[2] >= LEAST_CELLS;
    for (int axis = 0; axis < problem->grid.dims; axis++) {
        can &= widest[axis] >= LEAST_WIDTH;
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
    coarse->links = heat_device_duplicate(coarse->domain->device, table, sizeof table);
}

void heat_level_halve(HeatLevel *fine, HeatError *error)
{
    HeatDomain *domain = fine->domain;
    HeatLevel *coarse = fine->coarser;
    HeatHalvingArgs *args = &coarse->halving;
    args->fine.network = fine->network;
    coarse->lattice = heat_lattice_coarsen(domain->problem, fine->lattice, &args->fine);
    const int64_t *own = coarse->lattice.own;
    const HeatBlock block =
        heat_block_make(heat_box_of_size(own[0], own[1], own[2]), domain->block.dims, 1);
    coarse->box = block.owned;
    coarse->items = block.items;
    coarse->network = (HeatNetwork){.layout = block.layout,
                                    .kinds = KINDS,
                                    .dims = block.dims,
                                    .form = HEAT_FORM_SOLID,
                                    .joined = block.owned};
    scale_conductances(args, coarse);
    heat_border_of_block(domain->transport, &block, &coarse->border, error);
    for (int n = 0; n < coarse->border.side_count; n++) {
        const int wall = coarse->border.sides[n].wall;
        coarse->network.joined.lo[wall / 2] -= wall % 2 == 0;
        coarse->network.joined.hi[wall / 2] += wall % 2 == 1;
    }
    args->coarse = coarse->network;
    args->cells = fine->box;
    args->blocks = block.owned;

    coarse->first = heat_level_allocate(coarse, 1);
    coarse->sites = heat_level_allocate(coarse, 1);
    coarse->sinks = heat_level_allocate(coarse, sizeof(float));
    coarse->inverse_diagonal = heat_level_allocate(coarse, sizeof(float));
    HEAT_LAUNCH(domain->device, halve_grid, args, coarse->network.joined, fine->sinks, fine->sites,
                coarse->first, coarse->sinks, coarse->sites, coarse->inverse_diagonal);
    heat_device_report(domain->device, error);
}
