/* Around the iteration of cg.h: forming each cell's heat balance, and estimating its error. */
#ifndef HEAT_KERNELS_BALANCE_H
#define HEAT_KERNELS_BALANCE_H

#include "cg.h"

/* Watts that go into warming the cell. */
HEAT_INLINE double heat_cg_storage(HeatCgArgs args, HeatArrays arrays, int64_t at)
{
    HEAT_ARRAY(const double, field, HEAT_ARRAY_FIELD);
    HEAT_ARRAY(const double, anchor, HEAT_ARRAY_ANCHOR);
    return args.body.time_step > 0 ? heat_cg_inertia(args, arrays, at) * (field[at] - anchor[at])
                                   : 0;
}

/* The first step of forming the equation. It has all arrays of materials.h. */
HEAT_POINT(cg_tangents, HeatCgArgs)
{
    HEAT_ARRAY(const double, field, HEAT_ARRAY_FIELD);
    HEAT_ARRAY(const HeatSurfaceCell, cells, HEAT_ARRAY_SURFACE);
    HEAT_ARRAY(const HeatFace, faces, HEAT_ARRAY_FACES);
    HEAT_ARRAY(const HeatFaceLaw, laws, HEAT_ARRAY_LAWS);
    HEAT_ARRAY(HeatTangent, tangents, HEAT_ARRAY_OUT);
    HEAT_ARRAY(uint8_t, wall_axes, HEAT_ARRAY_OUT + 1);
    const double t = field[cells[i].at];
    HeatTangent tangent = {0, 0};
    int axes = 0;
    for (int64_t f = cells[i].first_face; f < cells[i + 1].first_face; f++) {
        const HeatFaceLaw law = laws[faces[f].law];
        const HeatExchange exchange = heat_face_exchange(faces[f], law, t);
        tangent.flow += exchange.flow;
        tangent.slope += law.radiation > 0 && fabs(t) < args.warmth
                             ? heat_face_exchange(faces[f], law, args.warmth).conductance
                             : exchange.conductance;
        axes |= 1 << faces[f].law % 3;
    }
    tangents[i] = tangent;
    wall_axes[cells[i].at] = (uint8_t)axes;
}

/* The second step: puts the tangents where the third will find them. */
HEAT_POINT(cg_surface_start, HeatCgArgs)
{
    HEAT_ARRAY(const HeatSurfaceCell, cells, HEAT_ARRAY_CELLS);
    HEAT_ARRAY(const HeatTangent, tangents, HEAT_ARRAY_TANGENTS);
    HEAT_ARRAY(double, remainders, HEAT_ARRAY_REMAINDERS);
    HEAT_ARRAY(double, residual, HEAT_ARRAY_RESIDUAL);
    HEAT_ARRAY(float, sinks, HEAT_ARRAY_SINKS);
    residual[cells[i].at] = tangents[i].flow;
    sinks[cells[i].at] = (float)(args.per_unit * tangents[i].slope);
    remainders[i] = 0;
}

/* The third: r = b - A T. With d the diagonal of A, the tallies are r², (d T)² and d². */
HEAT_POINT(cg_start, HeatCgArgs)
{
    HEAT_ARRAY(const double, field, HEAT_ARRAY_FIELD);
    HEAT_ARRAY(const double, power, HEAT_ARRAY_POWER);
    HEAT_ARRAY(double, residual, HEAT_ARRAY_RESIDUAL);
    HEAT_ARRAY(float, sinks, HEAT_ARRAY_SINKS);
    HEAT_ARRAY(const uint8_t, wall_axes, HEAT_ARRAY_WALL_AXES);
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const HeatBalance balance = heat_material_conduction(args.body, arrays, at);
    const double r = balance.flow + (wall_axes[at] ? residual[at] : 0) +
                     (args.body.has_power ? power[at] : 0) - heat_cg_storage(args, arrays, at);
    const double sink =
        (wall_axes[at] ? sinks[at] : 0) + args.per_unit * heat_cg_inertia(args, arrays, at);
    const double diagonal = args.per_unit * balance.conductance + sink;
    residual[at] = r;
    sinks[at] = (float)sink;
    tally[0] = r * r;
    tally[1] = diagonal * field[at] * diagonal * field[at];
    tally[2] = diagonal * diagonal;
}

/* Tallies, the largest of each: T, -T, |z| and |storage|. */
HEAT_POINT(cg_extremes, HeatCgArgs)
{
    HEAT_ARRAY(const double, field, HEAT_ARRAY_FIELD);
    HEAT_ARRAY(const float, z, HEAT_ARRAY_CORRECTION);
    HEAT_ARRAY(const uint8_t, kinds, HEAT_ARRAY_KINDS);
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const double unless_solved = kinds[at] < args.body.materials ? 0 : -(double)INFINITY;
    tally[0] = unless_solved + field[at];
    tally[1] = unless_solved - field[at];
    tally[2] = fabs((double)z[at]);
    tally[3] = fabs(heat_cg_storage(args, arrays, at));
}

/* With the arrays of materials.h, then z and the remainders. Tallies: the flow that z would change,
 * the flow itself, and the conductance. */
HEAT_POINT(cg_surface_error, HeatCgArgs)
{
    HEAT_ARRAY(const HeatSurfaceCell, cells, HEAT_ARRAY_SURFACE);
    HEAT_ARRAY(const float, z, HEAT_ARRAY_OUT);
    HEAT_ARRAY(const double, remainders, HEAT_ARRAY_OUT + 1);
    const HeatBalance exchange = heat_material_exchange(args.body, arrays, i);
    tally[0] = exchange.conductance * fabs((double)z[cells[i].at]);
    tally[1] = fabs(exchange.flow - exchange.conductance * remainders[i]);
    tally[2] = exchange.conductance;
}

/* Arrays: a field, an earlier one, and the result, which lies on the line through them. */
HEAT_POINT(extrapolate, HeatCgArgs)
{
    HEAT_ARRAY(const double, field, 0);
    HEAT_ARRAY(const double, earlier, 1);
    HEAT_ARRAY(double, result, 2);
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    result[at] = fma(args.weight, field[at] - earlier[at], earlier[at]);
}

#endif
