/* The one definition of a face's conductance, and of what a cell gains by conduction. Every kernel
 * over stored coefficients inlines them: in double for the equation, and in float for multigrid.
 * C has no templates, so each is a macro that defines a function. */
#ifndef HEAT_KERNELS_CONDUCTION_H
#define HEAT_KERNELS_CONDUCTION_H

#include "offload/kernels/forms.h"

typedef struct {
    int64_t at;      /* in the block's arrays */
    int64_t i, j, k; /* only HEAT_FORM_SOLID reads these */
} HeatCell;

HEAT_INLINE HeatCell heat_cell(HeatLayout layout, int64_t i, int64_t j, int64_t k)
{
    const HeatCell cell = {heat_layout_at(layout, i, j, k), i, j, k};
    return cell;
}

HEAT_INLINE HeatCell heat_listed_cell(int64_t at)
{
    const HeatCell cell = {at, 0, 0, 0};
    return cell;
}

/* The cell beyond a side; sides are numbered like the walls. */
HEAT_INLINE int64_t heat_beyond(HeatLayout layout, int side, int64_t at)
{
    return at + (side % 2 ? 1 : -1) * heat_layout_stride(layout, side / 2);
}

/* Whether a box goes on beyond a side of a cell. In 32 bits, which a CPU does in vectors. */
HEAT_INLINE bool heat_goes_on(HeatBox box, int side, int64_t i, int64_t j, int64_t k)
{
    const int axis = side / 2;
    const int64_t last = side % 2 ? box.hi[axis] - 1 : box.lo[axis];
    return (uint32_t)(axis == 0 ? i : axis == 1 ? j : k) != (uint32_t)last;
}

/* Where a table that is `kinds` wide has the face between two kinds. */
HEAT_INLINE int32_t heat_face_of_kinds(int32_t kinds, int axis, int kind, int other)
{
    return (axis * kinds + kind) * kinds + other;
}

/* Defines the conductance of the face on a side of a cell: 0 unless both its cells are solved. A
 * Grid has the members of a HeatNetwork that say where it is stored. By face, the table has a plane
 * of low faces for each axis; a missing axis borrows the first. */
#define HEAT_DEFINE_CONDUCTANCE(name, Grid, Real, Index)                                         \
    HEAT_INLINE Real name(const Grid grid, HEAT_GLOBAL const uint8_t *kinds,                     \
                          HEAT_GLOBAL const Real *table, int form, HeatCell cell, int side)      \
    {                                                                                            \
        const int axis = side / 2;                                                               \
        const int64_t other = heat_beyond(grid.layout, side, cell.at);                           \
        if (form == HEAT_FORM_SOLID) {                                                           \
            return heat_goes_on(grid.joined, side, cell.i, cell.j, cell.k)                       \
                       ? grid.conductances[axis]                                                 \
                       : 0;                                                                      \
        }                                                                                        \
        if (form == HEAT_FORM_FACES) {                                                           \
            const int64_t first = axis < grid.dims ? axis * grid.plane : 0;                      \
            return (Real)(axis < grid.dims) * table[first + (side % 2 ? other : cell.at)];       \
        }                                                                                        \
        if (form == HEAT_FORM_PAIR) {                                                            \
            return HEAT_FACE_OF_PAIR(Real, table + heat_face_of_kinds(grid.kinds, axis, 0, 0),   \
                                     grid.kinds, kinds[cell.at], kinds[other]);                  \
        }                                                                                        \
        return table[(Index)heat_face_of_kinds(grid.kinds, axis, kinds[cell.at], kinds[other])]; \
    }

/* Defines what flows into a cell, with the sum of the conductances that it comes through; and the
 * function that adds a face. Each face's flow is the exact opposite of what its other cell sees, so
 * no energy is made or lost. */
#define HEAT_DEFINE_BALANCE(Balance, add, Real, fma)                      \
    typedef struct {                                                      \
        Real flow, conductance;                                           \
    } Balance;                                                            \
    HEAT_INLINE Balance add(Balance balance, Real conductance, Real rise) \
    {                                                                     \
        balance.flow = fma(conductance, rise, balance.flow);              \
        balance.conductance += conductance;                               \
        return balance;                                                   \
    }

/* Defines the function that adds all of a cell's faces to a balance, in the order of the walls. */
#define HEAT_DEFINE_CONDUCTION(name, Grid, Real, Value, Balance, add, conductance)              \
    HEAT_INLINE Balance name(Balance balance, const Grid grid, HEAT_GLOBAL const Value *values, \
                             HEAT_GLOBAL const uint8_t *kinds, HEAT_GLOBAL const Real *table,   \
                             int form, HeatCell cell)                                           \
    {                                                                                           \
        HEAT_UNROLL                                                                             \
        for (int side = 0; side < heat_form_sides(form); side++) {                              \
            const Real rise =                                                                   \
                (Real)values[heat_beyond(grid.layout, side, cell.at)] - (Real)values[cell.at];  \
            balance = add(balance, conductance(grid, kinds, table, form, cell, side), rise);    \
        }                                                                                       \
        return balance;                                                                         \
    }

#endif
