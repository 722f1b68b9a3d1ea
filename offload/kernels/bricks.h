/* The general step on a list of bricks, for the few cells that a blocked pass gets wrong.
 *
 * A brick's *core* is to get the general steps' results. It takes them with its *active* part,
 * which reaches a cell further for each step but one, in the same two fields as the rest of the
 * block. The *rim* between the two goes wrong from the outside in, so what it held is kept and put
 * back.
 *
 * Point (i, 0, k) is active cell i of brick k. */
#ifndef HEAT_KERNELS_BRICKS_H
#define HEAT_KERNELS_BRICKS_H

#include "offload/kernels/materials.h"

typedef enum {
    HEAT_BRICK_CORE,
    HEAT_BRICK_ACTIVE
} HeatBrickRole;

/* A box, from the brick's corner. */
typedef struct {
    uint8_t lo[3], hi[3];
} HeatBrickPart;

typedef struct {
    int64_t corner[3];
    int64_t rim;          /* where its active cells are kept, if any is outside the core */
    uint32_t inverses[2]; /* 2^16 over the active part's width and its height, rounded up */
    HeatBrickPart parts[2];
    int32_t kind; /* of all its cells, if they are ordinary; else -1 */
} HeatBrick;
HEAT_DEFINE_ARRAY(HeatBrick);

HEAT_INLINE int heat_part_count(HeatBrickPart part)
{
    return (part.hi[0] - part.lo[0]) * (part.hi[1] - part.lo[1]) * (part.hi[2] - part.lo[2]);
}

typedef struct {
    HeatCell cell;
    bool is_active, is_core;
} HeatBrickCell;

HEAT_INLINE HeatBrickCell heat_brick_cell(const HeatBrick brick, HeatLayout layout, uint32_t n)
{
    const HeatBrickPart active = brick.parts[HEAT_BRICK_ACTIVE];
    const HeatBrickPart core = brick.parts[HEAT_BRICK_CORE];
    const uint32_t width = (uint32_t)(active.hi[0] - active.lo[0]);
    const uint32_t height = (uint32_t)(active.hi[1] - active.lo[1]);
    const uint32_t row = n * brick.inverses[0] >> 16;
    const uint32_t layer = row * brick.inverses[1] >> 16;
    const uint32_t x = active.lo[0] + (n - row * width);
    const uint32_t y = active.lo[1] + (row - layer * height);
    const uint32_t z = active.lo[2] + layer;
    const HeatBrickCell found = {
        heat_cell(layout, brick.corner[0] + x, brick.corner[1] + y, brick.corner[2] + z),
        n < (uint32_t)heat_part_count(active),
        x >= core.lo[0] && x < core.hi[0] && y >= core.lo[1] && y < core.hi[1] && z >= core.lo[2] &&
            z < core.hi[2]};
    return found;
}

typedef struct {
    HeatStepArgs step;
    int32_t is_first, is_last; /* of the pass */
} HeatBrickStepArgs;

#define HEAT_BRICK_STEP_ARRAYS(IN, OUT) \
    HEAT_MATERIAL_STEP_ARRAYS(IN, OUT) IN(HeatBrick, bricks) OUT(double, rim)
HEAT_POINT(brick_step, HeatBrickStepArgs, HEAT_BRICK_STEP_ARRAYS)
{
    const HeatBrick brick = bricks[k];
    const HeatBrickCell own = heat_brick_cell(brick, args.step.body.layout, (uint32_t)i);
    const int64_t at = own.cell.at;
    if (!own.is_active || (args.is_last && !own.is_core)) {
        return;
    }
    if (args.is_first && !own.is_core) {
        rim[brick.rim + i] = next[at];
    }
    next[at] = heat_cell_next(args.step, field, kinds, table, power, next, own.cell, brick.kind);
}

/* A cell at the threshold or above stamps its index along each axis. All write the same number. */
typedef struct {
    HeatLayout layout;
    int64_t origins[3]; /* where each axis's index 0 would be in the marks */
    double threshold;
    uint32_t stamp;
} HeatMarkArgs;

HEAT_INLINE void heat_mark(const HeatMarkArgs args, HEAT_GLOBAL uint32_t *marks, HeatCell cell,
                           double t)
{
    if (t >= args.threshold) {
        marks[args.origins[0] + cell.i] = args.stamp;
        marks[args.origins[1] + cell.j] = args.stamp;
        marks[args.origins[2] + cell.k] = args.stamp;
    }
}

/* Over a box of cells. */
#define HEAT_MARK_ARRAYS(IN, OUT) IN(double, field) OUT(uint32_t, marks)
HEAT_POINT(mark_hot, HeatMarkArgs, HEAT_MARK_ARRAYS)
{
    const HeatCell cell = heat_cell(args.layout, i, j, k);
    heat_mark(args, marks, cell, field[cell.at]);
}

typedef struct {
    HeatMarkArgs hot;  /* its threshold is NaN where nothing melts */
    int64_t fractions; /* see melting.h */
    int32_t steps;
} HeatBrickEndArgs;

/* Ends a pass from `field` to `next`. An even number of steps has left the core in `field`. */
#define HEAT_BRICK_END_ARRAYS(IN, OUT) \
    HEAT_MARK_ARRAYS(IN, OUT) IN(HeatBrick, bricks) IN(double, rim) OUT(double, next)
HEAT_POINT(brick_end, HeatBrickEndArgs, HEAT_BRICK_END_ARRAYS)
{
    const HeatBrick brick = bricks[k];
    const HeatBrickCell own = heat_brick_cell(brick, args.hot.layout, (uint32_t)i);
    const int64_t at = own.cell.at;
    if (own.is_active && own.is_core) {
        const double t = args.steps % 2 ? next[at] : field[at];
        next[at] = t;
        if (args.fractions && args.steps % 2 == 0) {
            next[at + args.fractions] = field[at + args.fractions];
        }
        heat_mark(args.hot, marks, own.cell, t);
    } else if (own.is_active && args.steps > 1) {
        next[at] = rim[brick.rim + i];
    }
}

/* Over a box of cells. Tally: those that are not ordinary. */
#define HEAT_COUNT_MIXED_ARRAYS(IN, OUT) IN(uint8_t, kinds)
HEAT_POINT(count_mixed, HeatMaterialArgs, HEAT_COUNT_MIXED_ARRAYS)
{
    tally[0] = !heat_is_ordinary(args, kinds, heat_layout_at(args.layout, i, j, k));
}

/* What a brick is mostly made of, and a box around its cells that are not ordinary ones of that. */
typedef struct {
    HeatBrickPart special;
    uint8_t kind;
} HeatBrickSort;
HEAT_DEFINE_ARRAY(HeatBrickSort);

typedef struct {
    HeatLayout layout, sorts;
    HeatBox solved;
    int64_t size[3];
    int32_t dims, outside;
} HeatBrickSortArgs;

/* Point (i, j, k) is a brick. Its kind is the lowest at a corner, since case files begin with the
 * material that fills the grid. */
#define HEAT_BRICK_SORT_ARRAYS(IN, OUT) IN(uint8_t, kinds) OUT(HeatBrickSort, sorts)
HEAT_POINT(brick_sort, HeatBrickSortArgs, HEAT_BRICK_SORT_ARRAYS)
{
    const HeatBox whole = {
        {i * args.size[0], j * args.size[1], k * args.size[2]},
        {(i + 1) * args.size[0], (j + 1) * args.size[1], (k + 1) * args.size[2]}};
    const HeatBox own = heat_box_intersect(whole, args.solved);
    int64_t kind = args.outside;
    for (int corner = 0; corner < 8; corner++) {
        kind = heat_least(kind,
                          kinds[heat_layout_at(args.layout, corner & 1 ? own.hi[0] - 1 : own.lo[0],
                                               corner & 2 ? own.hi[1] - 1 : own.lo[1],
                                               corner & 4 ? own.hi[2] - 1 : own.lo[2])]);
    }
    const int reach = args.dims == 3;
    HeatBox special = heat_box_of_size(0, 0, 0);
    for (int64_t z = own.lo[2] - reach; z < own.hi[2] + reach; z++) {
        for (int64_t y = own.lo[1] - 1; y <= own.hi[1]; y++) {
            for (int64_t x = own.lo[0] - 1; x <= own.hi[0]; x++) {
                const int other = kinds[heat_layout_at(args.layout, x, y, z)];
                if (other != kind && other != args.outside) {
                    special =
                        heat_box_join(special, heat_box_grow(heat_box_of_cell(x, y, z), 3, 1));
                }
            }
        }
    }
    special = heat_box_intersect(special, own);
    HEAT_GLOBAL HeatBrickSort *sort = sorts + heat_layout_at(args.sorts, i, j, k); /* of zeros */
    sort->kind = (uint8_t)kind;
    if (!heat_box_is_empty(special)) {
        HEAT_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            sort->special.lo[axis] = (uint8_t)(special.lo[axis] - whole.lo[axis]);
            sort->special.hi[axis] = (uint8_t)(special.hi[axis] - whole.lo[axis]);
        }
    }
}

// clang-format off
#define HEAT_BRICK_KERNELS(X)                          \
    X(count_mixed, HeatMaterialArgs,  1, 1, HEAT_SUM)  \
    X(brick_sort,  HeatBrickSortArgs, 1, 0, HEAT_SUM)  \
    X(brick_step,  HeatBrickStepArgs, 1, 0, HEAT_SUM)  \
    X(brick_end,   HeatBrickEndArgs,  1, 0, HEAT_SUM)  \
    X(mark_hot,    HeatMarkArgs,      4, 0, HEAT_SUM)
// clang-format on

#endif
