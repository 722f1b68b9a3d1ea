/* The kernels of conjugate gradients on A dT = r, where r is each cell's imbalance in watts.
 *
 * The direction p is a float, like the preconditioner's z. That costs no accuracy: whatever p is,
 * T and r take the same step along it, in double. */
#ifndef HEAT_KERNELS_CG_H
#define HEAT_KERNELS_CG_H

#include "cycle.h"
#include "materials.h"

/* Kernels over the box have the first four arrays of materials.h, and then these. The table is
 * their own, and ends with each kind's inertia: its capacity over the length of the stage, W/K. */
enum {
    HEAT_ARRAY_RESIDUAL = HEAT_ARRAY_POWER + 1,
    HEAT_ARRAY_SINKS,
    HEAT_ARRAY_WALL_AXES,
    HEAT_ARRAY_ANCHOR, /* the temperatures that the inertia pulls towards */
    HEAT_ARRAY_DIRECTION,
    HEAT_ARRAY_CORRECTION
};
enum {
    HEAT_ARRAY_SCALARS = HEAT_ARRAY_ANCHOR /* in its place, once the equation is formed */
};

/* CG's scalars live on the device, so that it never waits for the host to pass one on. */
typedef struct {
    double rr, rz, zaz, paz; /* the tallies of cg_products */
    double pap;              /* of the last direction; 0 if there is none */
    double alpha, beta;
} HeatCgScalars;

typedef struct {
    HeatMaterialArgs body; /* its time_step is 0 in a steady solve */
    HeatNetwork network;   /* the float one */
    double per_unit;       /* 1 / the conductance that the float network counts in */
    double solid[4];       /* of a solid grid: its three conductances, and its inertia */
    double scale;          /* as in HeatRelaxArgs */
    double warmth;         /* radiation's slope is taken at no less than this temperature */
    double weight;         /* of the V-cycle's first sweep; of T in `extrapolate` */
} HeatCgArgs;

HEAT_INLINE double heat_cg_inertia(HeatCgArgs args, HeatArrays arrays, int64_t at)
{
    HEAT_ARRAY(const uint8_t, kinds, HEAT_ARRAY_KINDS);
    HEAT_ARRAY(const double, table, HEAT_ARRAY_TABLE);
    return table[3 * args.body.kinds * args.body.kinds + kinds[at]];
}

/* What CG knows of a surface cell. */
typedef struct {
    double flow, slope; /* W in through its faces, and -d flow / dT, when CG last began */
} HeatTangent;

/* Kernels over the surface cells, but for cg_tangents, have three arrays of their own. */
enum {
    HEAT_ARRAY_CELLS = HEAT_ARRAY_KINDS,
    HEAT_ARRAY_TANGENTS,
    HEAT_ARRAY_REMAINDERS /* of each cell's temperature, below its last bit */
};

/* The surface's part of the next kernel, which it precedes. A good conductor at a wall turns the
 * last bit of T into a visible heat flow, so what T's rounding drops is kept. */
HEAT_POINT(cg_surface_move, HeatCgArgs)
{
    HEAT_ARRAY(const double, field, HEAT_ARRAY_FIELD);
    HEAT_ARRAY(const HeatSurfaceCell, cells, HEAT_ARRAY_CELLS);
    HEAT_ARRAY(const HeatTangent, tangents, HEAT_ARRAY_TANGENTS);
    HEAT_ARRAY(double, remainders, HEAT_ARRAY_REMAINDERS);
    HEAT_ARRAY(double, residual, HEAT_ARRAY_RESIDUAL);
    HEAT_ARRAY(const float, p, HEAT_ARRAY_DIRECTION);
    HEAT_ARRAY(const HeatCgScalars, scalars, HEAT_ARRAY_SCALARS);
    const double alpha = scalars->alpha;
    const int64_t at = cells[i].at;
    const double along = p[at];
    residual[at] -= alpha * along * tangents[i].slope;
    remainders[i] += fma(alpha, along, field[at] - fma(alpha, along, field[at]));
}

/* T += alpha p and r -= alpha A p; and, while r is at hand, the next V-cycle's first sweep. */
HEAT_INLINE void heat_cg_move(HeatCgArgs args, HeatArrays arrays, int64_t i, int64_t j, int64_t k,
                              double *tally, HeatForm form)
{
    (void)tally;
    HEAT_ARRAY(const double, table, HEAT_ARRAY_TABLE);
    HEAT_ARRAY(double, field, HEAT_ARRAY_FIELD);
    HEAT_ARRAY(const uint8_t, kinds, HEAT_ARRAY_KINDS);
    HEAT_ARRAY(double, residual, HEAT_ARRAY_RESIDUAL);
    HEAT_ARRAY(const float, sinks, HEAT_ARRAY_SINKS);
    HEAT_ARRAY(const float, p, HEAT_ARRAY_DIRECTION);
    HEAT_ARRAY(float, z, HEAT_ARRAY_CORRECTION);
    HEAT_ARRAY(const HeatCgScalars, scalars, HEAT_ARRAY_SCALARS);
    const double alpha = scalars->alpha;
    const int64_t at = heat_layout_at(args.network.layout, i, j, k);
    const double along = p[at];
    const int width = args.body.kinds;
    HEAT_GLOBAL const double *inertias = table + 3 * width * width;
    const double inertia = form == HEAT_FORM_SOLID ? args.solid[3]
                           : form == HEAT_FORM_PAIR
                               ? HEAT_OF_PAIR(double, fma, inertias[0], inertias[1], kinds[at])
                               : inertias[kinds[at]];
    double outflow = inertia * along;
    double conductance = 0;
    HEAT_UNROLL
    for (int side = 0; side < heat_form_sides(form); side++) {
        const int axis = side / 2;
        const int64_t other = heat_network_beyond(args.network, side, at);
        double g;
        if (form == HEAT_FORM_SOLID) {
            g = heat_network_goes_on(args.network, side, i, j, k) ? args.solid[axis] : 0;
        } else if (form == HEAT_FORM_PAIR) {
            g = HEAT_FACE_OF_PAIR(double, fma, table + axis * width * width, width, kinds[at],
                                  kinds[other]);
        } else {
            g = heat_material_conductance(args.body, arrays, axis, kinds[at], kinds[other]);
        }
        outflow = fma(g, along - (double)p[other], outflow);
        conductance += g;
    }
    const double r = fma(-alpha, outflow, residual[at]);
    field[at] = fma(alpha, along, field[at]);
    residual[at] = r;
    z[at] = (float)args.weight * heat_to_float(args.scale * r) *
            heat_inverse_or_zero((float)(args.per_unit * conductance) + sinks[at]);
}
HEAT_DEFINE_FORMS(cg_move, HeatCgArgs)

/* Tallies: r·r, r·z, z·Az and p·Az, with the network's float table. The last two are summed face by
 * face, where nothing cancels. */
HEAT_INLINE void heat_cg_products(HeatCgArgs args, HeatArrays arrays, int64_t i, int64_t j,
                                  int64_t k, double *tally, HeatForm form)
{
    HEAT_ARRAY(const uint8_t, kinds, HEAT_ARRAY_KINDS);
    HEAT_ARRAY(const float, table, HEAT_ARRAY_TABLE);
    HEAT_ARRAY(const double, residual, HEAT_ARRAY_RESIDUAL);
    HEAT_ARRAY(const float, sinks, HEAT_ARRAY_SINKS);
    HEAT_ARRAY(const float, p, HEAT_ARRAY_DIRECTION);
    HEAT_ARRAY(const float, z, HEAT_ARRAY_CORRECTION);
    const int64_t at = heat_layout_at(args.network.layout, i, j, k);
    float zaz = sinks[at] * z[at] * z[at];
    float paz = sinks[at] * z[at] * p[at];
    HEAT_UNROLL
    for (int side = 1; side < heat_form_sides(form); side += 2) {
        const int64_t other = heat_network_beyond(args.network, side, at);
        const float flow = (z[other] - z[at]) * heat_network_conductance(args.network, kinds, table,
                                                                         form, side, i, j, k);
        zaz += flow * (z[other] - z[at]);
        paz += flow * (p[other] - p[at]);
    }
    tally[0] = residual[at] * residual[at];
    tally[1] = residual[at] * z[at];
    tally[2] = zaz;
    tally[3] = paz;
}
HEAT_DEFINE_FORMS(cg_products, HeatCgArgs)

/* One point. This is the flexible form, which makes p conjugate to the last direction whatever
 * rounding did to z. Its p·Ap follows from the products of z, which spares a second reduction. If
 * no direction leads on, the step is 0. */
HEAT_POINT(cg_coefficients, HeatCgArgs)
{
    HEAT_ARRAY(HeatCgScalars, all, HEAT_ARRAY_SCALARS);
    HEAT_GLOBAL HeatCgScalars *scalars = &all[i];
    const double beta = scalars->pap > 0 ? -scalars->paz / scalars->pap : 0;
    const double pap = scalars->zaz + beta * scalars->paz;
    const bool leads_on = pap > 0 && pap < (double)INFINITY && scalars->rz > 0;
    scalars->pap = leads_on ? pap : 0;
    scalars->alpha = leads_on ? args.per_unit * scalars->rz / pap : 0;
    scalars->beta = leads_on ? beta : 0;
}

HEAT_POINT(cg_direction, HeatCgArgs)
{
    HEAT_ARRAY(const HeatCgScalars, scalars, HEAT_ARRAY_SCALARS);
    HEAT_ARRAY(float, p, HEAT_ARRAY_DIRECTION);
    HEAT_ARRAY(const float, z, HEAT_ARRAY_CORRECTION);
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const float direction = z[at] + (float)scalars->beta * p[at];
    p[at] = scalars->pap > 0 ? direction : 0; /* z may not be finite */
}

#endif
