/* In a box of one material every block is an aggregate, so a coarser level can be a grid again,
 * with no edges to find, store or read. */
#ifndef HEAT_KERNELS_COARSE_GRID_H
#define HEAT_KERNELS_COARSE_GRID_H

#include "offload/kernels/coarse_network.h"

enum {
    HEAT_SOLID = 1 /* the kind of a coarse grid's cells, for the set-up; 0 is the outside */
};

typedef struct {
    HeatAggregationArgs fine;
    HeatBox cells; /* of the fine grid */
    HeatNetwork coarse;
    HeatBox blocks; /* the coarse grid's cells */
    float weight;   /* of the coarse grid's first sweep */
} HeatHalvingArgs;

HEAT_INLINE HeatBox heat_cells_of_block(HeatHalvingArgs args, int64_t i, int64_t j, int64_t k)
{
    HeatBox box = heat_box_of_cell(i, j, k);
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first = (box.lo[axis] << args.fine.halves[axis]) - args.fine.shift[axis];
        box.lo[axis] = heat_most(first, args.cells.lo[axis]);
        box.hi[axis] = heat_least(first + 1 + args.fine.halves[axis], args.cells.hi[axis]);
    }
    return box;
}

/* Over coarse.joined. It is to a grid what the kernels of coarse_network.h are to a graph. */
#define HEAT_HALVE_GRID_ARRAYS(IN, OUT)                                                         \
    IN(float, sinks) IN(uint8_t, wall_axes) OUT(uint8_t, coarse_kinds) OUT(float, coarse_sinks) \
    OUT(uint8_t, coarse_wall_axes) OUT(float, inverse_diagonal)
HEAT_POINT(halve_grid, HeatHalvingArgs, HEAT_HALVE_GRID_ARRAYS)
{
    const int64_t at = heat_layout_at(args.coarse.layout, i, j, k);
    coarse_kinds[at] = HEAT_SOLID;
    if (!heat_box_holds(args.blocks, i, j, k)) {
        return;
    }
    const HeatBox cells = heat_cells_of_block(args, i, j, k);
    float sink = 0;
    float walls[3] = {0, 0, 0};
    uint8_t axes = 0;
    HEAT_FOR_CELLS (cells, x, y, z) {
        const int64_t cell = heat_layout_at(args.fine.network.layout, x, y, z);
        axes |= wall_axes[cell];
        sink += wall_axes[cell] ? 0 : sinks[cell];
        HEAT_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            walls[axis] += sinks[cell] * heat_wall_share(wall_axes[cell], axis);
        }
    }

    float edges = 0;
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int64_t ends = heat_box_extent(cells, axis) > 1 ? heat_box_count(cells) : 0;
        sink += heat_wall_from_centre(walls[axis],
                                      (float)ends * args.fine.network.conductances[axis], 1);
        const int faces = heat_goes_on(args.coarse.joined, 2 * axis, i, j, k) +
                          heat_goes_on(args.coarse.joined, 2 * axis + 1, i, j, k);
        edges += (float)faces * args.coarse.conductances[axis];
    }
    coarse_sinks[at] = sink;
    coarse_wall_axes[at] = axes;
    inverse_diagonal[at] = heat_inverse_or_zero(sink + edges);
}

/* Over the blocks: what restrict_residual is to a graph. */
#define HEAT_RESTRICT_TO_GRID_ARRAYS(IN, OUT) \
    IN(float, residual) IN(float, inverse_diagonal) OUT(double, b) OUT(float, x)
HEAT_POINT(restrict_to_grid, HeatHalvingArgs, HEAT_RESTRICT_TO_GRID_ARRAYS)
{
    const HeatBox cells = heat_cells_of_block(args, i, j, k);
    float sum = 0;
    HEAT_UNROLL
    for (int n = 0; n < 8; n++) {
        const int64_t ci = cells.lo[0] + n % 2;
        const int64_t cj = cells.lo[1] + n / 2 % 2;
        const int64_t ck = cells.lo[2] + n / 4;
        if (ci < cells.hi[0] && cj < cells.hi[1] && ck < cells.hi[2]) {
            sum += residual[heat_layout_at(args.fine.network.layout, ci, cj, ck)];
        }
    }
    const int64_t at = heat_layout_at(args.coarse.layout, i, j, k);
    b[at] = sum;
    x[at] = args.weight * inverse_diagonal[at] * sum;
}

/* Over the cells: what add_correction is to a graph. */
#define HEAT_ADD_FROM_GRID_ARRAYS(IN, OUT) IN(float, correction) OUT(float, x)
HEAT_POINT(add_from_grid, HeatHalvingArgs, HEAT_ADD_FROM_GRID_ARRAYS)
{
    x[heat_layout_at(args.fine.network.layout, i, j, k)] += correction[heat_layout_at(
        args.coarse.layout, (i + args.fine.shift[0]) >> args.fine.halves[0],
        (j + args.fine.shift[1]) >> args.fine.halves[1],
        (k + args.fine.shift[2]) >> args.fine.halves[2])];
}

#endif
