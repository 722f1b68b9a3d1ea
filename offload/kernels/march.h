/* The step of materials.h again, in the shape that suits a GPU, with the same bits.
 *
 * Cell by cell, a step takes 21 loads, and the caches bound it before memory does. Here a point
 * is two cells side by side, loaded as one, and it marches along the last axis. The cells behind
 * and ahead, and the face between them, stay in registers. */
#ifndef HEAT_KERNELS_MARCH_H
#define HEAT_KERNELS_MARCH_H

#include "offload/kernels/materials.h"

enum {
    HEAT_MARCH_LONGEST = 8,
    HEAT_MARCH_FORESIGHT = 3, /* steps ahead that are asked for early */
    HEAT_MARCH_ENOUGH_POINTS = 1 << 18
};

typedef struct {
    HeatStepArgs step;
    HeatBox box;
    int64_t first; /* where along x the first pair starts: on an even place in memory */
    int64_t length;
} HeatMarchArgs;

HEAT_INLINE HeatMarchArgs heat_march_plan(HeatStepArgs step, HeatBox box)
{
    const int64_t spare = heat_box_count(box) / 2 / HEAT_MARCH_ENOUGH_POINTS;
    const HeatMarchArgs args = {step, box, box.lo[0] - ((step.body.layout.origin + box.lo[0]) & 1),
                                heat_most(heat_least(spare, HEAT_MARCH_LONGEST), 1)};
    return args;
}

/* What to launch over: pairs along x, and marches along the last axis. */
HEAT_INLINE HeatBox heat_march_points(HeatMarchArgs args, int dims)
{
    const HeatBox pairs = heat_box_slab(args.box, 0, 0, heat_parts(args.box.hi[0] - args.first, 2));
    return heat_box_slab(pairs, dims - 1, 0,
                         heat_parts(heat_box_extent(args.box, dims - 1), args.length));
}

typedef struct {
    double t[2];
    int kind[2];
} HeatPair;

typedef struct {
    double of[2];
} __attribute__((aligned(16))) HeatTwoDoubles;

typedef struct {
    uint8_t of[2];
} __attribute__((aligned(2))) HeatTwoBytes;

HEAT_INLINE HeatPair heat_pair_load(HEAT_GLOBAL const double *field,
                                    HEAT_GLOBAL const uint8_t *kinds, int64_t at)
{
    const HeatTwoDoubles t = *(HEAT_GLOBAL const HeatTwoDoubles *)(field + at);
    const HeatTwoBytes kind = *(HEAT_GLOBAL const HeatTwoBytes *)(kinds + at);
    const HeatPair pair = {{t.of[0], t.of[1]}, {kind.of[0], kind.of[1]}};
    return pair;
}

/* Adds the faces between each cell of `own` and the same cell of `other`. */
HEAT_INLINE void heat_pair_add(const HeatMaterialArgs body, HEAT_GLOBAL const double *table,
                               int axis, HeatPair own, HeatPair other, HeatBalance *balances,
                               HeatNeighbourCell *beside)
{
    HEAT_UNROLL
    for (int n = 0; n < 2; n++) {
        const HeatNeighbourCell found = {
            other.kind[n], other.t[n],
            heat_material_conductance(body, table, axis, own.kind[n], other.kind[n])};
        balances[n] = heat_balance_add(balances[n], found.conductance, found.t - own.t[n]);
        beside[n] = found;
    }
}

HEAT_INLINE void heat_pair_add_x(const HeatMaterialArgs body, HEAT_GLOBAL const double *field,
                                 HEAT_GLOBAL const uint8_t *kinds, HEAT_GLOBAL const double *table,
                                 int64_t at, HeatPair own, HeatBalance *balances,
                                 HeatNeighbourCell *low, HeatNeighbourCell *high)
{
    const double west = heat_material_conductance(body, table, 0, own.kind[0], kinds[at - 1]);
    const double middle = heat_material_conductance(body, table, 0, own.kind[0], own.kind[1]);
    const double east = heat_material_conductance(body, table, 0, own.kind[1], kinds[at + 2]);
    const HeatNeighbourCell row[4] = {{kinds[at - 1], field[at - 1], west},
                                      {own.kind[0], own.t[0], middle},
                                      {own.kind[1], own.t[1], middle},
                                      {kinds[at + 2], field[at + 2], east}};
    HEAT_UNROLL
    for (int n = 0; n < 2; n++) {
        const HeatBalance none = {0, 0};
        low[n] = row[n];
        high[n] = row[n + 2];
        balances[n] =
            heat_balance_add(heat_balance_add(none, low[n].conductance, low[n].t - own.t[n]),
                             high[n].conductance, high[n].t - own.t[n]);
    }
}

HEAT_INLINE void heat_pair_add_uniform(const HeatStepArgs args, HEAT_GLOBAL const double *table,
                                       int axis, HeatPair own, const HeatNeighbourCell *low,
                                       const HeatNeighbourCell *high, HeatUniformStep *steps)
{
    HEAT_UNROLL
    for (int n = 0; n < 2; n++) {
        const double rate = args.body.time_step *
                            heat_inverse_capacity(args.body, table, HEAT_FORM_3D, 0, own.kind[n]);
        steps[n] = heat_uniform_step_add(steps[n], args, axis, own.kind[n], own.t[n], rate, low[n],
                                         high[n]);
    }
}

/* A pair may stick out of the box, at either end of a row. */
HEAT_INLINE void heat_pair_store(HEAT_GLOBAL double *next, int64_t at, HeatTwoDoubles t,
                                 bool has_first, bool has_second)
{
    if (has_first && has_second) {
#ifdef HEAT_NVCC_DEVICE /* which would split a plain assignment in two */
        __stwb((double2 *)(next + at), make_double2(t.of[0], t.of[1]));
#else
        *(HEAT_GLOBAL HeatTwoDoubles *)(next + at) = t;
#endif
    }
    if (has_first != has_second) {
        next[at + has_second] = has_second ? t.of[1] : t.of[0];
    }
}

/* The form is 2 for a Jacobi sweep or 4 for a step with ordinary cells, which may melt, plus 1 in
 * 3D. */
HEAT_FAMILY(march, HeatMarchArgs, HEAT_MATERIAL_STEP_ARRAYS)
{
    const int last_axis = 1 + form % 2;
    const bool is_jacobi = form & 2;
    const HeatMaterialArgs body = args.step.body;
    const int64_t x = args.first + 2 * i;
    const int64_t start = args.box.lo[last_axis] + (last_axis == 2 ? k : j) * args.length;
    const int64_t stride = heat_layout_stride(body.layout, last_axis);
    int64_t at = last_axis == 2 ? heat_layout_at(body.layout, x, j, start)
                                : heat_layout_at(body.layout, x, start, k);
    HeatPair behind = heat_pair_load(field, kinds, at - stride);
    HeatPair own = heat_pair_load(field, kinds, at);
    HeatBalance balances[2] = {{0, 0}, {0, 0}};
    HeatNeighbourCell along[2]; /* with the faces between those two */
    heat_pair_add(body, table, last_axis, own, behind, balances, along);
    HEAT_NO_UNROLL
    for (int left = (int)heat_least(args.length, args.box.hi[last_axis] - start); left > 0;
         left--) {
        const HeatPair ahead = heat_pair_load(field, kinds, at + stride);
        if (left >= HEAT_MARCH_FORESIGHT) {
            HEAT_PREFETCH(field + (at + HEAT_MARCH_FORESIGHT * stride));
            HEAT_PREFETCH(kinds + (at + HEAT_MARCH_FORESIGHT * stride));
        }
        HeatUniformStep steps[2] = {{form >= 4, own.t[0]}, {form >= 4, own.t[1]}};
        HeatNeighbourCell low[2];
        HeatNeighbourCell high[2];
        heat_pair_add_x(body, field, kinds, table, at, own, balances, low, high);
        heat_pair_add_uniform(args.step, table, 0, own, low, high, steps);
        if (last_axis == 2) {
            heat_pair_add(body, table, 1, own, heat_pair_load(field, kinds, at - body.layout.row),
                          balances, low);
            heat_pair_add(body, table, 1, own, heat_pair_load(field, kinds, at + body.layout.row),
                          balances, high);
            heat_pair_add_uniform(args.step, table, 1, own, low, high, steps);
        }
        HEAT_UNROLL
        for (int n = 0; n < 2; n++) {
            const HeatNeighbourCell back = {behind.kind[n], behind.t[n], along[n].conductance};
            low[n] = back;
            balances[n] = heat_balance_add(balances[n], back.conductance, back.t - own.t[n]);
        }
        heat_pair_add(body, table, last_axis, own, ahead, balances, along);
        heat_pair_add_uniform(args.step, table, last_axis, own, low, along, steps);
        HeatTwoDoubles t;
        HEAT_UNROLL
        for (int n = 0; n < 2; n++) {
            t.of[n] = heat_material_update(body, table, power, HEAT_FORM_3D, at + n, own.kind[n],
                                           own.t[n], balances[n], steps[n], is_jacobi);
            if (form >= 4 && x + n >= args.box.lo[0] && x + n < args.box.hi[0]) {
                t.of[n] = heat_material_settle(body, table, field, next, at + n, own.kind[n],
                                               own.t[n], t.of[n]);
            }
        }
        heat_pair_store(next, at, t, x >= args.box.lo[0], x + 1 < args.box.hi[0]);
        behind = own;
        own = ahead;
        at += stride;
    }
}
HEAT_FORM(march_step_2d, march, 0)
HEAT_FORM(march_step_3d, march, 1)
HEAT_FORM(march_sweep_2d, march, 2)
HEAT_FORM(march_sweep_3d, march, 3)
HEAT_FORM(march_ordinary_2d, march, 4)
HEAT_FORM(march_ordinary_3d, march, 5)

#endif
