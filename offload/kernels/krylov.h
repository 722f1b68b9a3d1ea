/* The kernels of conjugate gradients on A dT = r, where r is each cell's imbalance in watts.
 *
 * The direction p is a float, like the preconditioner's z. That costs no accuracy: whatever p is,
 * T and r take the same step along it, in double. */
#ifndef HEAT_KERNELS_KRYLOV_H
#define HEAT_KERNELS_KRYLOV_H

#include "offload/kernels/balance.h"
#include "offload/kernels/cycle.h"

typedef struct {
    HeatEquationArgs equation;
    double alpha;
    double scale;  /* as in HeatRelaxArgs */
    double weight; /* of the V-cycle's first sweep */
} HeatCgArgs;

/* The surface's part of the next kernel, which it precedes. A good conductor at a wall turns the
 * last bit of T into a visible heat flow, so what T's rounding drops is kept as a remainder. */
#define HEAT_CG_SURFACE_MOVE_ARRAYS(IN, OUT)                                     \
    IN(double, field) IN(HeatSurfaceCell, cells) IN(double, slopes) IN(float, p) \
    OUT(double, residual) OUT(double, remainders)
HEAT_POINT(cg_surface_move, HeatCgArgs, HEAT_CG_SURFACE_MOVE_ARRAYS)
{
    const int64_t at = cells[i].at;
    const double along = p[at];
    residual[at] -= args.alpha * along * slopes[i];
    remainders[i] += fma(args.alpha, along, field[at] - fma(args.alpha, along, field[at]));
}

HEAT_DEFINE_CONDUCTION(heat_conduct_direction, HeatMaterialArgs, double, float, HeatBalance,
                       heat_balance_add, heat_conductance)

/* T += alpha p and r -= alpha A p; and, while r is at hand, the next V-cycle's first sweep. */
#define HEAT_CG_MOVE_ARRAYS(IN, OUT)                                                      \
    IN(uint8_t, kinds) IN(double, table) IN(float, sinks) IN(float, p) OUT(double, field) \
    OUT(double, residual) OUT(float, z)
HEAT_FAMILY(cg_move, HeatCgArgs, HEAT_CG_MOVE_ARRAYS)
{
    const HeatEquationArgs equation = args.equation;
    const HeatCell cell = heat_cell(equation.body.layout, i, j, k);
    const int64_t at = cell.at;
    const double along = p[at];
    const HeatBalance stored = {-heat_cell_mass(equation, kinds, table, form, at) * along, 0};
    const HeatBalance balance =
        heat_conduct_direction(stored, equation.body, p, kinds, table, form, cell);
    const double r = fma(args.alpha, balance.flow, residual[at]);
    field[at] = fma(args.alpha, along, field[at]);
    residual[at] = r;
    z[at] = (float)args.weight * heat_to_float(args.scale * r) *
            heat_inverse_or_zero((float)(equation.per_unit * balance.conductance) + sinks[at]);
}
HEAT_DEFINE_FORMS(cg_move)

/* Tallies: r·r, r·z, z·Az and p·Az, with the network's float table. The last two are summed face by
 * face, where nothing cancels. */
#define HEAT_CG_PRODUCTS_ARRAYS(IN, OUT)                                                   \
    IN(uint8_t, kinds) IN(float, table) IN(float, sinks) IN(float, p) IN(double, residual) \
    IN(float, z)
HEAT_FAMILY(cg_products, HeatNetwork, HEAT_CG_PRODUCTS_ARRAYS)
{
    const HeatCell cell = heat_cell(args.layout, i, j, k);
    const int64_t at = cell.at;
    float zaz = sinks[at] * z[at] * z[at];
    float paz = sinks[at] * z[at] * p[at];
    HEAT_UNROLL
    for (int side = 1; side < heat_form_sides(form); side += 2) {
        const int64_t other = heat_beyond(args.layout, side, at);
        const float flow =
            (z[other] - z[at]) * heat_network_conductance(args, kinds, table, form, cell, side);
        zaz += flow * (z[other] - z[at]);
        paz += flow * (p[other] - p[at]);
    }
    tally[0] = residual[at] * residual[at];
    tally[1] = residual[at] * z[at];
    tally[2] = zaz;
    tally[3] = paz;
}
HEAT_DEFINE_FORMS(cg_products)

typedef struct {
    HeatLayout layout;
    double factor;
} HeatLineArgs;

/* p = z + factor p. */
#define HEAT_CG_DIRECTION_ARRAYS(IN, OUT) OUT(float, p) IN(float, z)
HEAT_POINT(cg_direction, HeatLineArgs, HEAT_CG_DIRECTION_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    p[at] = z[at] + (float)args.factor * p[at];
}

#endif
