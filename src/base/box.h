/* Boxes of cells. Indices are those of the whole grid, in the order x, y, z, on every rank. */
#ifndef HEAT_BOX_H
#define HEAT_BOX_H

#include "base/portable.h"

/* The cells lo <= index < hi. A missing axis is [0, 1). */
typedef struct {
    int64_t lo[3], hi[3];
} HeatBox;

/* Visits the cells of `box` with x fastest, which is the order of every dense host array. */
#define HEAT_FOR_CELLS(box, i, j, k)                        \
    for (int64_t k = (box).lo[2]; k < (box).hi[2]; k++)     \
        for (int64_t j = (box).lo[1]; j < (box).hi[1]; j++) \
            for (int64_t i = (box).lo[0]; i < (box).hi[0]; i++)

HEAT_INLINE HeatBox heat_box_of_size(int64_t nx, int64_t ny, int64_t nz)
{
    const HeatBox box = {{0, 0, 0}, {nx, ny, nz}};
    return box;
}

HEAT_INLINE HeatBox heat_box_of_cell(int64_t i, int64_t j, int64_t k)
{
    const HeatBox box = {{i, j, k}, {i + 1, j + 1, k + 1}};
    return box;
}

HEAT_INLINE int64_t heat_box_extent(HeatBox box, int axis)
{
    return heat_most(box.hi[axis] - box.lo[axis], 0);
}

HEAT_INLINE int64_t heat_box_count(HeatBox box)
{
    return heat_box_extent(box, 0) * heat_box_extent(box, 1) * heat_box_extent(box, 2);
}

HEAT_INLINE bool heat_box_is_empty(HeatBox box)
{
    return box.hi[0] <= box.lo[0] || box.hi[1] <= box.lo[1] || box.hi[2] <= box.lo[2];
}

HEAT_INLINE bool heat_box_holds(HeatBox box, int64_t i, int64_t j, int64_t k)
{
    return i >= box.lo[0] && i < box.hi[0] && j >= box.lo[1] && j < box.hi[1] && k >= box.lo[2] &&
           k < box.hi[2];
}

/* Where a cell of `box` lies in a dense array of it. */
HEAT_INLINE int64_t heat_box_offset(HeatBox box, int64_t i, int64_t j, int64_t k)
{
    return (i - box.lo[0]) +
           (box.hi[0] - box.lo[0]) * ((j - box.lo[1]) + (box.hi[1] - box.lo[1]) * (k - box.lo[2]));
}

HEAT_INLINE HeatBox heat_box_intersect(HeatBox a, HeatBox b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.lo[axis] = heat_most(a.lo[axis], b.lo[axis]);
        a.hi[axis] = heat_most(a.lo[axis], heat_least(a.hi[axis], b.hi[axis]));
    }
    return a;
}

/* The smallest box that holds the cells of both. */
HEAT_INLINE HeatBox heat_box_join(HeatBox a, HeatBox b)
{
    if (heat_box_is_empty(a) || heat_box_is_empty(b)) {
        return heat_box_is_empty(a) ? b : a;
    }
    for (int axis = 0; axis < 3; axis++) {
        a.lo[axis] = heat_least(a.lo[axis], b.lo[axis]);
        a.hi[axis] = heat_most(a.hi[axis], b.hi[axis]);
    }
    return a;
}

/* `box`, with its range along one axis replaced. */
HEAT_INLINE HeatBox heat_box_slab(HeatBox box, int axis, int64_t lo, int64_t hi)
{
    box.lo[axis] = lo;
    box.hi[axis] = hi;
    return box;
}

/* The layer of cells just inside a wall of `box`, or just outside it. Wall 2 a is the low one of
 * axis a, and 2 a + 1 the high one. */
HEAT_INLINE HeatBox heat_box_face(HeatBox box, int wall, bool outside)
{
    const int axis = wall / 2;
    const int64_t at = wall % 2 ? box.hi[axis] - !outside : box.lo[axis] - outside;
    return heat_box_slab(box, axis, at, at + 1);
}

/* `box` with `cells` more on each side of its first `dims` axes; fewer, if that is negative. */
HEAT_INLINE HeatBox heat_box_grow(HeatBox box, int dims, int64_t cells)
{
    for (int axis = 0; axis < dims; axis++) {
        box.lo[axis] -= cells;
        box.hi[axis] += cells;
    }
    return box;
}

/* An array along the axes has an item for each index of `box` along x, then y, then z. */
HEAT_INLINE int64_t heat_box_axes_length(HeatBox box)
{
    return heat_box_extent(box, 0) + heat_box_extent(box, 1) + heat_box_extent(box, 2);
}

/* Where index 0 of an axis would lie in that. */
HEAT_INLINE int64_t heat_box_axis_origin(HeatBox box, int axis)
{
    return (axis > 0) * heat_box_extent(box, 0) + (axis > 1) * heat_box_extent(box, 1) -
           box.lo[axis];
}

/* The cell at `offset` in a dense array of `box`. */
HEAT_INLINE HeatBox heat_box_cell_at(HeatBox box, int64_t offset)
{
    const int64_t nx = box.hi[0] - box.lo[0];
    const int64_t ny = box.hi[1] - box.lo[1];
    return heat_box_of_cell(box.lo[0] + offset % nx, box.lo[1] + offset / nx % ny,
                            box.lo[2] + offset / nx / ny);
}

#endif
