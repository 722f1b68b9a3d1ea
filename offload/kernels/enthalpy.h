/* The kernels of materials whose properties depend on the temperature. They work on the assembled
 * format, and `typical` is its table as first assembled. */
#ifndef HEAT_KERNELS_ENTHALPY_H
#define HEAT_KERNELS_ENTHALPY_H

#include "offload/kernels/assembly.h"
#include "offload/kernels/balance.h"
#include "offload/kernels/diagnostics.h"
#include "offload/kernels/substance.h"

/* ---- Conductances ---- */

typedef struct {
    HeatAssemblyArgs faces;
    int32_t is_weighted; /* the conductances are those of the weights, whatever the field */
    int32_t kind;        /* if not negative, the table stays, and this kind is measured */
} HeatFollowArgs;

/* Fills the table for a cell's low faces. Tallies: the kind's highest conductivity where it meets
 * another, and minus the lowest. */
#define HEAT_FOLLOW_FACES_ARRAYS(IN, OUT)                                           \
    IN(double, field) HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(HeatProperties, properties) \
    IN(HeatAxisFactors, factors) IN(double, typical) OUT(double, table)
HEAT_POINT(follow_faces, HeatFollowArgs, HEAT_FOLLOW_FACES_ARRAYS)
{
    const HeatAssemblyArgs faces = args.faces;
    const int64_t at = heat_layout_at(faces.layout, i, j, k);
    HEAT_GLOBAL const HeatSubstance *own = substances + kinds[at];
    HEAT_NO_UNROLL
    for (int axis = 0; axis < faces.dims; axis++) {
        const int64_t face = axis * faces.plane + at;
        const int64_t other = heat_beyond(faces.layout, 2 * axis, at);
        if (typical[face] == 0 ||
            (args.kind >= 0 && (kinds[at] == args.kind) == (kinds[other] == args.kind))) {
            continue;
        }
        const HeatPiecewise above = own->conductivity[axis];
        if (kinds[other] == kinds[at]) {
            table[face] =
                typical[face] * (args.is_weighted
                                     ? own->weight
                                     : heat_piecewise_mean(pieces, above, field[other], field[at]));
            continue;
        }
        const HeatCellPair pair = heat_cell_pair(
            faces, factors, axis, i, j, k, properties[kinds[other]].conductivity[axis],
            properties[kinds[at]].conductivity[axis], typical[face]);
        if (args.is_weighted) {
            table[face] = heat_pair_scaled(pair, substances[kinds[other]].weight, own->weight,
                                           faces.is_arithmetic);
            continue;
        }
        const HeatJoint joint =
            heat_pair_join(pieces, pair, substances[kinds[other]].conductivity[axis], above,
                           field[other], field[at], faces.is_arithmetic);
        if (args.kind < 0) {
            table[face] = joint.conductance;
        } else {
            const double there =
                heat_piecewise_value(pieces, substances[args.kind].conductivity[axis],
                                     kinds[at] == args.kind ? joint.above : joint.below);
            tally[0] = fmax(tally[0], there);
            tally[1] = fmax(tally[1], -there);
        }
    }
}

/* Point i is a surface cell, here and in the next kernel. */
#define HEAT_FOLLOW_SURFACE_ARRAYS(IN, OUT)                                     \
    IN(double, field) HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(HeatSurfaceCell, cells) \
    OUT(HeatFace, faces) IN(HeatFaceLaw, laws) OUT(HeatHalfCell, halves)
HEAT_POINT(follow_surface, HeatMaterialArgs, HEAT_FOLLOW_SURFACE_ARRAYS)
{
    const double t = field[cells[i].at];
    for (int64_t f = cells[i].first_face; f < cells[i + 1].first_face; f++) {
        HeatFace face = faces[f];
        if (face.law != face.boundary) {
            continue; /* linearise_faces does this for it */
        }
        const HeatPiecewise of = substances[kinds[cells[i].at]].conductivity[face.axis];
        face.inner = halves[f].typical;
        const double s = heat_surface_temperature(pieces, of, face, laws[face.boundary], t);
        faces[f].inner = face.inner * heat_piecewise_mean(pieces, of, t, s);
        halves[f].temperature = s;
        halves[f].conductivity = heat_piecewise_value(pieces, of, s);
    }
}

/* Replaces the slopes of surface_tangent by those in Kirchhoff's potential, in which the half cell
 * has its typical conductance, and what lies beyond it seems smaller by the conductivity there. */
#define HEAT_KIRCHHOFF_SLOPES_ARRAYS(IN, OUT)                         \
    IN(double, field) HEAT_SURFACE_ARRAYS(IN, OUT) IN(uint8_t, kinds) \
    IN(HeatSubstance, substances) IN(HeatHalfCell, halves) OUT(double, slopes) OUT(float, sinks)
HEAT_POINT(kirchhoff_slopes, HeatEquationArgs, HEAT_KIRCHHOFF_SLOPES_ARRAYS)
{
    double slope = 0;
    for (int64_t f = cells[i].first_face; f < cells[i + 1].first_face; f++) {
        const HeatFace face = faces[f];
        const double both = heat_face_slope(args, face, laws[face.law], field[cells[i].at]);
        const double beyond = fmax(1 / both - 1 / face.inner, 0.0);
        slope += both > 0 ? 1 / (1 / halves[f].typical + halves[f].conductivity * beyond) : 0;
    }
    slope *= substances[kinds[cells[i].at]].weight;
    slopes[i] = slope;
    sinks[cells[i].at] = (float)(args.per_unit * slope);
}

typedef struct {
    HeatLayout layout;
    int32_t kind, is_surface; /* point i is then a surface cell */
    double level;
} HeatKindRangeArgs;

/* Tallies, over one kind's cells or faces: the highest temperature, minus the lowest, and where in
 * the block's arrays one is at the level. */
#define HEAT_KIND_RANGE_ARRAYS(IN, OUT) \
    IN(double, field) IN(uint8_t, kinds) IN(HeatSurfaceCell, cells) IN(HeatHalfCell, halves)
HEAT_POINT(kind_range, HeatKindRangeArgs, HEAT_KIND_RANGE_ARRAYS)
{
    const int64_t at = args.is_surface ? cells[i].at : heat_layout_at(args.layout, i, j, k);
    const int64_t first = args.is_surface ? cells[i].first_face : 0;
    const int64_t end = args.is_surface ? cells[i + 1].first_face : 1;
    for (int64_t f = first; f < end && kinds[at] == args.kind; f++) {
        const double t = args.is_surface ? halves[f].temperature : field[at];
        tally[0] = heat_max_or_nan(tally[0], t);
        tally[1] = heat_max_or_nan(tally[1], -t);
        tally[2] = t == args.level ? (double)at : tally[2];
    }
}

/* ---- Enthalpy ---- */

typedef struct {
    HeatMaterialArgs body;
    double low, high;
} HeatLeastCapacityArgs;

/* For an explicit step, which may take a cell towards either end of the body's range: the least
 * capacity that it will have on average on the way. */
#define HEAT_LEAST_CAPACITY_ARRAYS(IN, OUT) \
    IN(double, field) HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(double, typical) OUT(double, table)
HEAT_POINT(least_capacity, HeatLeastCapacityArgs, HEAT_LEAST_CAPACITY_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const HeatPiecewise of = substances[kinds[at]].capacity;
    double least = (double)INFINITY;
    HEAT_NO_UNROLL
    for (int n = 0; n < 3; n++) {
        const double end = n == 0 ? field[at] : n == 1 ? args.low : args.high;
        least = fmin(least, heat_piecewise_mean(pieces, of, field[at], end));
    }
    table[args.body.capacities + at] = least * typical[args.body.capacities + at];
}

/* An explicit step has taken the table's capacity for constant. Gives each cell the temperature
 * that the same heat truly leads to. */
#define HEAT_ENTHALPY_STEP_ARRAYS(IN, OUT)                                                 \
    IN(double, field) HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(double, typical) IN(double, table) \
    OUT(double, next)
HEAT_POINT(enthalpy_step, HeatMaterialArgs, HEAT_ENTHALPY_STEP_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    HEAT_GLOBAL const HeatSubstance *of = substances + kinds[at];
    if (kinds[at] < args.materials) {
        const double share = table[args.capacities + at] / typical[args.capacities + at];
        const HeatPhase from = heat_phase_load(of->point, field, at, args.fractions);
        const HeatPhase to = heat_enthalpy_add(pieces, of, from, share * (next[at] - field[at]));
        heat_phase_store(of->point, to, next, at, args.fractions);
    }
}

/* Stores the liquid fraction that each temperature implies. */
#define HEAT_KEEP_PHASES_ARRAYS(IN, OUT) HEAT_SUBSTANCE_ARRAYS(IN, OUT) OUT(double, field)
HEAT_POINT(keep_phases, HeatMaterialArgs, HEAT_KEEP_PHASES_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    field[at + args.fractions] =
        heat_phase_load(substances[kinds[at]].point, field, at, args.fractions).liquid;
}

typedef struct {
    HeatMaterialArgs body;
    double first, second;
} HeatEnthalpySumArgs;

/* In enthalpy, sum = from + first (one - from) + second (sum - from). */
#define HEAT_ENTHALPY_SUM_ARRAYS(IN, OUT) \
    HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(double, from) IN(double, one) OUT(double, sum)
HEAT_POINT(enthalpy_sum, HeatEnthalpySumArgs, HEAT_ENTHALPY_SUM_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const int64_t fractions = args.body.fractions;
    HEAT_GLOBAL const HeatSubstance *of = substances + kinds[at];
    const HeatPhase start = heat_phase_load(of->point, from, at, fractions);
    double gain = 0;
    const int terms = args.second == 0 ? 1 : 2;
    HEAT_NO_UNROLL
    for (int n = 0; n < terms; n++) {
        const HeatPhase end = heat_phase_load(of->point, n == 0 ? one : sum, at, fractions);
        gain += (n == 0 ? args.first : args.second) * heat_enthalpy_between(pieces, of, start, end);
    }
    heat_phase_store(of->point, heat_enthalpy_add(pieces, of, start, gain), sum, at, fractions);
}

/* Newton's unknown is the temperature, or else Kirchhoff's potential. */
typedef struct {
    HeatEquationArgs equation;
    double steepest; /* that the enthalpy's slope is taken to be */
    double length;   /* of the walk, in Newton steps */
    int64_t is_kirchhoff;
} HeatEnthalpyArgs;

/* The conductivity by which the unknown differs from the temperature. */
HEAT_INLINE double heat_unknown_slope(const HeatEnthalpyArgs args,
                                      HEAT_GLOBAL const HeatPolynomial *pieces,
                                      HEAT_GLOBAL const HeatSubstance *of, double t)
{
    return args.is_kirchhoff ? heat_piecewise_value(pieces, of->conductivity[0], t) / of->weight
                             : 1;
}

/* Of the enthalpy by the unknown, given that of the enthalpy by the temperature. */
HEAT_INLINE double heat_enthalpy_slope(const HeatEnthalpyArgs args,
                                       HEAT_GLOBAL const HeatSubstance *of, HeatPhase phase,
                                       double capacity, double conductivity)
{
    const bool is_melting = of->point.latent > 0 && phase.liquid > 0 && phase.liquid < 1;
    return is_melting ? args.steepest : fmin(capacity / conductivity, args.steepest);
}

/* Leaves each cell's storage in watts, and the tangent's capacity in the table. Tallies: the square
 * of what rounding scales with in the storage, the mass, the unknown's slope, and 1. */
#define HEAT_ENTHALPY_TANGENT_ARRAYS(IN, OUT)                                             \
    IN(double, field) HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(double, base) IN(double, typical) \
    OUT(double, table) OUT(double, storage)
HEAT_POINT(enthalpy_tangent, HeatEnthalpyArgs, HEAT_ENTHALPY_TANGENT_ARRAYS)
{
    const HeatMaterialArgs body = args.equation.body;
    const int64_t at = heat_layout_at(body.layout, i, j, k);
    HEAT_GLOBAL const HeatSubstance *of = substances + kinds[at];
    if (kinds[at] >= body.materials) {
        return;
    }
    const double conductivity = heat_unknown_slope(args, pieces, of, field[at]);
    tally[2] = conductivity;
    tally[3] = 1;
    if (args.equation.is_steady) {
        return;
    }
    const HeatPhase now = heat_phase_load(of->point, field, at, body.fractions);
    const HeatPhase before = heat_phase_load(of->point, base, at, body.fractions);
    const double capacity = heat_piecewise_value(pieces, of->capacity, now.temperature);
    const double mass = args.equation.per_second * typical[body.capacities + at];
    const double scale = mass * (capacity * fabs(now.temperature) + of->point.latent * now.liquid);
    storage[at] = mass * heat_enthalpy_between(pieces, of, before, now);
    table[body.capacities + at] =
        typical[body.capacities + at] * heat_enthalpy_slope(args, of, now, capacity, conductivity);
    tally[0] = scale * scale;
    tally[1] = mass * capacity;
}

/* Tally: what an error z of the unknown means for the temperature, now or once the heat that it
 * stands for has come out of a melt. */
#define HEAT_ENTHALPY_ERROR_ARRAYS(IN, OUT)                                                \
    IN(double, field) HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(double, typical) IN(double, table) \
    IN(float, z)
HEAT_POINT(enthalpy_error, HeatEnthalpyArgs, HEAT_ENTHALPY_ERROR_ARRAYS)
{
    const HeatMaterialArgs body = args.equation.body;
    const int64_t at = heat_layout_at(body.layout, i, j, k);
    if (kinds[at] < body.materials) {
        const double slope = heat_unknown_slope(args, pieces, substances + kinds[at], field[at]);
        tally[0] = fabs((double)z[at]) *
                   fmax(1 / slope, table[body.capacities + at] / typical[body.capacities + at]);
    }
}

/* A Newton step foretells both the unknown and the enthalpy. Each cell follows whichever changes
 * its temperature less: so it neither jumps over its latent heat, nor shoots out of it. */
#define HEAT_ENTHALPY_WALK_ARRAYS(IN, OUT) \
    HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(double, start) IN(double, step) OUT(double, field)
HEAT_POINT(enthalpy_walk, HeatEnthalpyArgs, HEAT_ENTHALPY_WALK_ARRAYS)
{
    const HeatMaterialArgs body = args.equation.body;
    const int64_t at = heat_layout_at(body.layout, i, j, k);
    HEAT_GLOBAL const HeatSubstance *of = substances + kinds[at];
    const HeatPhase from = heat_phase_load(of->point, start, at, body.fractions);
    const double t = from.temperature;
    const double way = args.length * step[at];
    HeatPhase to = {args.is_kirchhoff
                        ? heat_piecewise_reach(pieces, of->conductivity[0], t, of->weight * way)
                        : t + way,
                    from.liquid};
    if (!args.equation.is_steady) {
        const double slope =
            heat_enthalpy_slope(args, of, from, heat_piecewise_value(pieces, of->capacity, t),
                                heat_unknown_slope(args, pieces, of, t));
        const HeatPhase stored = heat_enthalpy_add(pieces, of, from, slope * way);
        const bool is_nearer = fabs(stored.temperature - t) <= fabs(to.temperature - t);
        to.temperature = is_nearer ? stored.temperature : to.temperature;
        to.liquid = stored.liquid;
    }
    heat_phase_store(of->point, to, field, at, body.fractions);
}

typedef struct {
    HeatDiagnosticArgs cells;
    HeatMelt melt;
    double origin; /* the temperature at which the enthalpy equals it, in a solid */
    int64_t fractions;
} HeatEnthalpyTotalArgs;

/* Tallies, over the cells of the first kind and by volume: the enthalpy and the liquid fraction. */
#define HEAT_ENTHALPY_TOTAL_ARRAYS(IN, OUT) \
    IN(double, field) HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(double, volumes)
HEAT_POINT(enthalpy_total, HeatEnthalpyTotalArgs, HEAT_ENTHALPY_TOTAL_ARRAYS)
{
    const int64_t at = heat_layout_at(args.cells.layout, i, j, k);
    HEAT_GLOBAL const HeatSubstance *of = substances + args.cells.first_kind;
    if (heat_cell_counts(args.cells, kinds, at)) {
        const HeatPhase origin = {args.origin, 0};
        const HeatPhase phase = heat_phase_load(args.melt, field, at, args.fractions);
        const double volume = heat_relative_volume(args.cells.volumes, volumes, i, j, k);
        tally[0] = volume * (args.origin + heat_enthalpy_between(pieces, of, origin, phase));
        tally[1] = volume * phase.liquid;
    }
}

// clang-format off
#define HEAT_ENTHALPY_KERNELS(X)                               \
    X(follow_faces,     HeatFollowArgs,        1, 2, HEAT_MAX) \
    X(follow_surface,   HeatMaterialArgs,      1, 0, HEAT_SUM) \
    X(kirchhoff_slopes, HeatEquationArgs,      1, 0, HEAT_SUM) \
    X(kind_range,       HeatKindRangeArgs,     2, 3, HEAT_MAX) \
    X(least_capacity,   HeatLeastCapacityArgs, 1, 0, HEAT_SUM) \
    X(enthalpy_step,    HeatMaterialArgs,      1, 0, HEAT_SUM) \
    X(keep_phases,      HeatMaterialArgs,      1, 0, HEAT_SUM) \
    X(enthalpy_sum,     HeatEnthalpySumArgs,   1, 0, HEAT_SUM) \
    X(enthalpy_tangent, HeatEnthalpyArgs,      1, 4, HEAT_SUM) \
    X(enthalpy_error,   HeatEnthalpyArgs,      1, 1, HEAT_MAX) \
    X(enthalpy_walk,    HeatEnthalpyArgs,      1, 0, HEAT_SUM) \
    X(enthalpy_total,   HeatEnthalpyTotalArgs, 1, 2, HEAT_SUM)
// clang-format on

#endif
