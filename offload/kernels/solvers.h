/* The part of table.h that CG, Newton's method and the implicit steps use. */
#ifndef HEAT_KERNELS_SOLVERS_H
#define HEAT_KERNELS_SOLVERS_H

#include "offload/kernels/balance.h"
#include "offload/kernels/convergence.h"
#include "offload/kernels/krylov.h"
#include "offload/kernels/sdirk.h"

// clang-format off
#define HEAT_SOLVER_KERNELS(X)                             \
    X(surface_tangent, HeatEquationArgs,  1, 0, HEAT_SUM)  \
    X(cell_residual,   HeatEquationArgs,  1, 3, HEAT_SUM)  \
    X(cell_residual_faces, HeatEquationArgs, 1, 3, HEAT_SUM) \
    X(zero_cold_cells, HeatEquationArgs,  4, 0, HEAT_SUM)  \
    X(slope_drift,     HeatEquationArgs,  1, 1, HEAT_MAX)  \
    X(cg_surface_move, HeatCgArgs,        1, 0, HEAT_SUM)  \
    HEAT_IN_FORMS(X, cg_move,     HeatCgArgs, 2, 0)        \
    HEAT_IN_FORMS(X, cg_products, HeatNetwork, 4, 4)       \
    X(cg_direction,    HeatLineArgs,      4, 0, HEAT_SUM)  \
    X(error_extremes,  HeatEquationArgs,  2, 4, HEAT_MAX)  \
    X(surface_error,   HeatEquationArgs,  1, 4, HEAT_SUM)  \
    X(cell_budget,     HeatEquationArgs,  2, 3, HEAT_SUM)  \
    X(tangent_error,   HeatEquationArgs,  1, 2, HEAT_MAX)  \
    X(line_products,   HeatLineArgs,      2, 3, HEAT_SUM)  \
    X(line_rescale,    HeatLineArgs,      4, 0, HEAT_SUM)  \
    X(sdirk_base,      HeatSdirkArgs,     2, 4, HEAT_MAX)  \
    X(sdirk_estimate,  HeatSdirkArgs,     2, 4, HEAT_MAX)  \
    X(sdirk_rates,     HeatSdirkArgs,     2, 3, HEAT_SUM)  \
    X(wall_bounds,     HeatWallBoundsArgs, 1, 3, HEAT_MAX)
// clang-format on

#endif
