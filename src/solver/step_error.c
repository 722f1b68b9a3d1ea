#include "solver/step_error.h"

double heat_step_error(HeatNewton *newton, double length, double gamma,
                       HEAT_ARRAY(double) first_base, HEAT_ARRAY(double) scratch)
{
    HeatEquation *equation = &newton->equation;
    HeatTangent *tangent = &equation->tangent;

    /* As a step of backward Euler, the result has the residual (1 - gamma) C (k2 - k1). */
    heat_equation_set_stage(equation, length, first_base);
    heat_equation_linearise(equation);
    heat_reduction_finish(&tangent->reduction);
    const double norm = heat_equation_norm(equation);
    heat_vector_copy(equation->domain, tangent->residual, scratch);

    /* The levels are still those of the stages, and this brings the finest back to them. */
    heat_equation_set_stage(equation, gamma * length, first_base);
    heat_equation_linearise(equation);
    heat_vector_copy(equation->domain, scratch, tangent->residual);
    heat_cg_start(&newton->cg, norm, &newton->stop);

    double largest = newton->stop.measures.extremes.error;
    if (tangent->follows) {
        heat_measure_enthalpy_error(tangent, newton->cg.z, &largest);
        heat_reduction_finish(&tangent->reduction);
    }
    /* A V-cycle falls short on smooth errors, and CG's first step tells by how much. */
    const double unit = fmax(newton->cg.alpha, tangent->per_unit / newton->cg.scale);
    return unit * largest / (1 - gamma);
}
