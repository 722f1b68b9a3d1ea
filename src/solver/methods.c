#include "solver/solver.h"

const HeatSolverMethod *heat_solver_method(HeatMethod method)
{
    static const HeatSolverMethod *const methods[HEAT_IMPLICIT + 1] = {
        [HEAT_JACOBI] = &heat_method_jacobi,
        [HEAT_MULTIGRID] = &heat_method_multigrid,
        [HEAT_EXPLICIT] = &heat_method_explicit,
        [HEAT_IMPLICIT] = &heat_method_implicit,
    };
    return methods[method];
}
