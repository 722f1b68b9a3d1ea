/* What the stop test and the line search measure. z is the preconditioner's estimate of the error.
 */
#ifndef HEAT_KERNELS_CONVERGENCE_H
#define HEAT_KERNELS_CONVERGENCE_H

#include "offload/kernels/krylov.h"

/* Tallies, the largest of each: T, -T, |z| and |storage|. */
#define HEAT_ERROR_EXTREMES_ARRAYS(IN, OUT) HEAT_BALANCE_ARRAYS(IN, OUT) IN(float, z)
HEAT_POINT(error_extremes, HeatEquationArgs, HEAT_ERROR_EXTREMES_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const double unless_solved = kinds[at] < args.body.materials ? 0 : -(double)INFINITY;
    const double mass = heat_cell_mass(args, kinds, table, heat_general_form(args.body), at);
    tally[0] = unless_solved + field[at];
    tally[1] = unless_solved - field[at];
    tally[2] = fabs((double)z[at]);
    tally[3] = fabs(heat_cell_storage(args, field, base, mass, at));
}

/* Tallies: the flow that z would change, the flow's size, the conductance, and the flow itself. */
#define HEAT_SURFACE_ERROR_ARRAYS(IN, OUT) HEAT_SURFACE_FLOW_ARRAYS(IN, OUT) IN(float, z)
HEAT_POINT(surface_error, HeatEquationArgs, HEAT_SURFACE_ERROR_ARRAYS)
{
    const HeatBalance exchange = heat_material_exchange(args.body, field, cells, faces, laws, i);
    const double flow = exchange.flow - exchange.conductance * remainders[i];
    tally[0] = exchange.conductance * fabs((double)z[cells[i].at]);
    tally[1] = fabs(flow);
    tally[2] = exchange.conductance;
    tally[3] = flow;
}

/* Tallies: the watts that are generated and not stored, the size of those stored, and the mass. */
HEAT_POINT(cell_budget, HeatEquationArgs, HEAT_BALANCE_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const double mass = heat_cell_mass(args, kinds, table, heat_general_form(args.body), at);
    const double storage = heat_cell_storage(args, field, base, mass, at);
    tally[0] = heat_cell_power(args, power, at) - storage;
    tally[1] = fabs(storage);
    tally[2] = args.has_storage ? 0 : mass;
}

/* Tallies: how far the true slope is from the tangent's, times the way that T has come along the
 * tangent; and times the way z that it has still to go. By the maximum principle, the tangent
 * misplaces no temperature by more than their sum. */
#define HEAT_TANGENT_ERROR_ARRAYS(IN, OUT) \
    HEAT_CONDUCTION_ARRAYS(IN, OUT)        \
    HEAT_SURFACE_ARRAYS(IN, OUT) IN(float, z) IN(double, slopes) IN(double, linearised_at)
HEAT_POINT(tangent_error, HeatEquationArgs, HEAT_TANGENT_ERROR_ARRAYS)
{
    const int64_t at = cells[i].at;
    const double slope =
        heat_material_exchange(args.body, field, cells, faces, laws, i).conductance;
    const double mass = heat_cell_mass(args, kinds, table, heat_general_form(args.body), at);
    const double drift = heat_slope_drift(slope, slopes[i], mass);
    const double way = fabs(field[at] - linearised_at[at]);
    tally[0] = way == 0 ? 0 : drift * way; /* the drift may be infinite */
    tally[1] = z[at] == 0 ? 0 : drift * fabs((double)z[at]);
}

/* With d = T - factor · start, the tallies are d·r, d·d and T·T. */
#define HEAT_LINE_PRODUCTS_ARRAYS(IN, OUT) IN(double, field) IN(double, start) IN(double, residual)
HEAT_POINT(line_products, HeatLineArgs, HEAT_LINE_PRODUCTS_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    const double step = field[at] - args.factor * start[at];
    tally[0] = step * residual[at];
    tally[1] = step * step;
    tally[2] = field[at] * field[at];
}

/* Makes the step from the start longer by the factor. */
#define HEAT_LINE_RESCALE_ARRAYS(IN, OUT) OUT(double, field) IN(double, start)
HEAT_POINT(line_rescale, HeatLineArgs, HEAT_LINE_RESCALE_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    field[at] = fma(args.factor, field[at] - start[at], start[at]);
}

#endif
