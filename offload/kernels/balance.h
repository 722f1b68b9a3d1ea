/* Each cell's heat balance F(T), in watts, and its tangent. */
#ifndef HEAT_KERNELS_BALANCE_H
#define HEAT_KERNELS_BALANCE_H

#include "offload/kernels/materials.h"

/* The base holds the temperatures that the stage steps from. */
#define HEAT_BALANCE_ARRAYS(IN, OUT) \
    HEAT_CONDUCTION_ARRAYS(IN, OUT) IN(double, power) IN(double, base)

typedef struct {
    HeatMaterialArgs body;
    double per_second;      /* 1 / the length of the stage */
    double per_unit;        /* 1 / the conductance that the float network counts in */
    double solid_capacity;  /* for HEAT_FORM_SOLID */
    double coldest_tangent; /* radiation is linearised at no fewer kelvin than this */
    double absolute_zero;
    int64_t is_steady;   /* then there is no base, and per_second is 0 */
    int64_t has_storage; /* in place of the base, in watts: see enthalpy.h */
} HeatEquationArgs;

/* The cell's capacity over the length of the stage, W/K. */
HEAT_INLINE double heat_cell_mass(HeatEquationArgs args, HEAT_GLOBAL const uint8_t *kinds,
                                  HEAT_GLOBAL const double *table, int form, int64_t at)
{
    return args.per_second * (form == HEAT_FORM_SOLID
                                  ? args.solid_capacity
                                  : heat_capacity(args.body, table, form, at, kinds[at]));
}

/* Watts that go into warming the cell. */
HEAT_INLINE double heat_cell_storage(HeatEquationArgs args, HEAT_GLOBAL const double *field,
                                     HEAT_GLOBAL const double *base, double mass, int64_t at)
{
    return args.is_steady ? 0 : args.has_storage ? base[at] : mass * (field[at] - base[at]);
}

HEAT_INLINE double heat_cell_power(HeatEquationArgs args, HEAT_GLOBAL const double *power,
                                   int64_t at)
{
    return args.body.has_power ? power[at] : 0;
}

/* -d flow / dT of a face, as the tangent has it. */
HEAT_INLINE double heat_face_slope(const HeatEquationArgs args, HeatFace face, HeatFaceLaw law,
                                   double t)
{
    const bool is_cold = law.radiation > 0 && fabs(t - law.absolute_zero) < args.coldest_tangent;
    return heat_face_exchange(face, law, is_cold ? law.absolute_zero + args.coldest_tangent : t)
        .conductance;
}

/* Point i is a surface cell. Leaves the flow through its faces, and its slope -d flow / dT, where
 * the next kernel will find them. */
#define HEAT_SURFACE_TANGENT_ARRAYS(IN, OUT)                                                   \
    IN(double, field) HEAT_SURFACE_ARRAYS(IN, OUT) OUT(double, slopes) OUT(double, remainders) \
    OUT(double, residual) OUT(float, sinks) OUT(uint8_t, wall_axes)
HEAT_POINT(surface_tangent, HeatEquationArgs, HEAT_SURFACE_TANGENT_ARRAYS)
{
    const int64_t at = cells[i].at;
    double flow = 0;
    double slope = 0;
    int axes = 0;
    for (int64_t f = cells[i].first_face; f < cells[i + 1].first_face; f++) {
        const HeatFaceLaw law = laws[faces[f].law];
        flow += heat_face_exchange(faces[f], law, field[at]).flow;
        slope += heat_face_slope(args, faces[f], law, field[at]);
        axes |= 1 << faces[f].axis;
    }
    slopes[i] = slope;
    remainders[i] = 0;
    residual[at] = flow;
    sinks[at] = (float)(args.per_unit * slope);
    wall_axes[at] = (uint8_t)axes;
}

/* r = F(T). With d the diagonal of the tangent, the tallies are r², (d T)² and d². Form 1 is for
 * the assembled format. */
#define HEAT_CELL_RESIDUAL_ARRAYS(IN, OUT) \
    HEAT_BALANCE_ARRAYS(IN, OUT) IN(uint8_t, wall_axes) OUT(double, residual) OUT(float, sinks)
HEAT_FAMILY(cell_residuals, HeatEquationArgs, HEAT_CELL_RESIDUAL_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const int general = form ? HEAT_FORM_FACES : HEAT_FORM_3D;
    const HeatBalance balance =
        heat_material_conduction(args.body, field, kinds, table, general, at);
    const double mass = heat_cell_mass(args, kinds, table, general, at);
    const double r = balance.flow + (wall_axes[at] ? residual[at] : 0) +
                     heat_cell_power(args, power, at) -
                     heat_cell_storage(args, field, base, mass, at);
    const double outer = wall_axes[at] ? sinks[at] : 0;
    const double sink = outer + args.per_unit * mass;
    const double diagonal = args.per_unit * balance.conductance + (args.has_storage ? outer : sink);
    residual[at] = r;
    sinks[at] = (float)sink;
    tally[0] = r * r;
    tally[1] = diagonal * field[at] * diagonal * field[at];
    tally[2] = diagonal * diagonal;
}
HEAT_FORM(cell_residual, cell_residuals, 0)
HEAT_FORM(cell_residual_faces, cell_residuals, 1)

/* Takes to 0 K every temperature below the coldest tangent's. */
#define HEAT_ZERO_COLD_CELLS_ARRAYS(IN, OUT) OUT(double, field)
HEAT_POINT(zero_cold_cells, HeatEquationArgs, HEAT_ZERO_COLD_CELLS_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    field[at] = fabs(field[at] - args.absolute_zero) < args.coldest_tangent ? args.absolute_zero
                                                                            : field[at];
}

/* How far two slopes of a cell are apart, as a share of the smaller with the cell's mass. */
HEAT_INLINE double heat_slope_drift(double slope, double other, double mass)
{
    return slope == other ? 0 : fabs(slope - other) / (fmin(slope, other) + mass);
}

/* Point i is a surface cell. Tally: the largest drift of a slope from an earlier one. */
#define HEAT_SLOPE_DRIFT_ARRAYS(IN, OUT)                                               \
    IN(uint8_t, kinds) IN(double, table) IN(HeatSurfaceCell, cells) IN(double, slopes) \
    IN(double, earlier)
HEAT_POINT(slope_drift, HeatEquationArgs, HEAT_SLOPE_DRIFT_ARRAYS)
{
    const double mass =
        heat_cell_mass(args, kinds, table, heat_general_form(args.body), cells[i].at);
    tally[0] = heat_slope_drift(slopes[i], earlier[i], mass);
}

#endif
