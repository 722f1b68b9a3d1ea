/* The part of table.h that `multigrid` and `implicit` use. */
#ifndef HEAT_KERNELS_MULTIGRID_H
#define HEAT_KERNELS_MULTIGRID_H

#include "offload/kernels/coarse_grid.h"
#include "offload/kernels/coarse_network.h"
#include "offload/kernels/cycle.h"
#include "offload/kernels/solvers.h"

// clang-format off
#define HEAT_IN_FORMS(X, name, Args, rows, tallies)  \
    X(name##_2d,    Args, rows, tallies, HEAT_SUM)   \
    X(name##_3d,    Args, rows, tallies, HEAT_SUM)   \
    X(name##_pair,  Args, rows, tallies, HEAT_SUM)   \
    X(name##_solid, Args, rows, tallies, HEAT_SUM)   \
    X(name##_faces, Args, rows, tallies, HEAT_SUM)

#define HEAT_IN_WALKS(X, name, Args)      \
    X(name##_grid,  Args, 1, 0, HEAT_SUM) \
    X(name##_graph, Args, 1, 0, HEAT_SUM)

#define HEAT_MULTIGRID_KERNELS(X)                               \
    HEAT_IN_FORMS(X, relax,       HeatRelaxArgs, 4, 0)          \
    HEAT_IN_WALKS(X, find_strength,   HeatAggregationArgs)      \
    HEAT_IN_WALKS(X, choose_leader,   HeatAggregationArgs)      \
    HEAT_IN_WALKS(X, list_aggregate,  HeatAggregationArgs)      \
    HEAT_IN_WALKS(X, measure_reaches, HeatAggregationArgs)      \
    HEAT_IN_WALKS(X, galerkin_edges,  HeatGalerkinArgs)         \
    X(join_singleton,    HeatAggregationArgs, 1, 0, HEAT_SUM)   \
    X(place_aggregate,   HeatAggregationArgs, 1, 0, HEAT_SUM)   \
    X(edge_factors,      HeatFactorArgs,      1, 0, HEAT_SUM)   \
    X(galerkin_sinks,    HeatSinkArgs,        1, 0, HEAT_SUM)   \
    X(rescale_walls,     HeatSinkArgs,        1, 0, HEAT_SUM)   \
    X(invert_diagonal,   HeatSinkArgs,        1, 0, HEAT_SUM)   \
    X(scan,              HeatScanArgs,        1, 0, HEAT_SUM)   \
    X(pick,              HeatPickArgs,        1, 0, HEAT_SUM)   \
    X(halve_grid,        HeatHalvingArgs,     1, 0, HEAT_SUM)   \
    X(restrict_to_grid,  HeatHalvingArgs,     1, 0, HEAT_SUM)   \
    X(add_from_grid,     HeatHalvingArgs,     4, 0, HEAT_SUM)   \
    X(relax_graph,       HeatRelaxArgs,       1, 0, HEAT_SUM)   \
    X(relax_rim_last,    HeatRelaxArgs,       1, 0, HEAT_SUM)   \
    X(relax_corrected,   HeatRelaxArgs,       1, 0, HEAT_SUM)   \
    X(restrict_from_x,   HeatRelaxArgs,       1, 0, HEAT_SUM)   \
    X(restrict_residual, HeatTransferArgs,    1, 0, HEAT_SUM)   \
    X(add_correction,    HeatTransferArgs,    1, 0, HEAT_SUM)   \
    X(apply_inverse,     HeatInverseArgs,     1, 0, HEAT_SUM)   \
    HEAT_SOLVER_KERNELS(X)
// clang-format on

#endif
