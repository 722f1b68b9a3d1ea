#include "solver/equation.h"

#include <float.h>

/* Levels serve on while no slope is off by more than this share. They only steer CG, and scale the
 * stop test's estimate, which has margin enough. */
static const double MAX_DRIFT = 0.5;

/* Kelvin. Radiation is linearised at the first at least, and at a quarter of that with each step,
 * down to the last. */
static const double FIRST_COLDEST_TANGENT = 300;
static const double LAST_COLDEST_TANGENT = 1e-2;
static const double NEARLY_ZERO = 1;

void heat_equation_set_stage(HeatEquation *equation, double stage, HEAT_ARRAY(double) base)
{
    equation->levels_suit &= !heat_tangent_set_stage(&equation->tangent, stage, base);
}

static HeatVariation variation(const HeatCase *problem)
{
    (void)problem;
    return (HeatVariation){.sinks = false, .edges = false};
}

void heat_equation_create(HeatOperator *op, HEAT_ARRAY(double) field, HeatEquation *equation,
                          HeatError *error)
{
    HeatDomain *domain = op->domain;
    const HeatTangent *tangent = &equation->tangent;
    *equation = (HeatEquation){.domain = domain,
                               .tangent = heat_tangent_create(op, field),
                               .is_linear = heat_case_is_linear(domain->problem),
                               .is_steady = heat_case_is_steady(domain->problem)};
    equation->grid = (HeatFineGrid){.domain = domain,
                                    .varies = variation(domain->problem),
                                    .kinds = op->kinds,
                                    .table = tangent->conductances,
                                    .sinks = tangent->sinks,
                                    .wall_axes = tangent->wall_axes,
                                    .b = tangent->residual};
    heat_halo_create(domain->transport, &domain->block, 1, sizeof(float), &equation->grid.halo,
                     error);
}

static HeatStatus create_levels(HeatEquation *equation, HeatError *error)
{
    equation->grid.network = equation->tangent.network;
    return heat_hierarchy_create(&equation->grid, &equation->levels, error);
}

HeatStatus heat_equation_aggregate(HeatEquation *equation, HeatError *error)
{
    if (equation->is_linear) {
        heat_equation_linearise(equation);
        heat_reduction_finish(&equation->tangent.reduction);
    } else {
        heat_tangent_leave_out_surface(&equation->tangent);
    }
    return create_levels(equation, error);
}

void heat_equation_destroy(HeatEquation *equation)
{
    if (equation->domain) {
        heat_hierarchy_destroy(equation->levels);
        heat_halo_destroy(equation->grid.halo);
        heat_tangent_destroy(&equation->tangent);
    }
    *equation = (HeatEquation){0};
}

int64_t heat_equation_estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    return heat_tangent_estimate_bytes(problem, block) +
           heat_hierarchy_estimate_bytes(problem, block, variation(problem));
}

void heat_equation_linearise(HeatEquation *equation)
{
    heat_tangent_linearise(&equation->tangent, &equation->squares);
    equation->drift = 0;
    if (!equation->is_linear && equation->levels_suit) {
        heat_tangent_drift(&equation->tangent, &equation->drift);
    }
}

double heat_equation_norm(const HeatEquation *equation)
{
    return sqrt(equation->squares.residual);
}

double heat_equation_noise(const HeatEquation *equation)
{
    return DBL_EPSILON * sqrt(equation->squares.weighted_field) / equation->tangent.args.per_unit;
}

double heat_equation_magnitude(const HeatEquation *equation)
{
    return equation->squares.diagonal > 0
               ? sqrt(equation->squares.weighted_field / equation->squares.diagonal)
               : 0;
}

bool heat_equation_needs_levels(const HeatEquation *equation)
{
    return !equation->levels_suit || equation->drift > MAX_DRIFT;
}

HeatStatus heat_equation_accept_tangent(HeatEquation *equation, HeatError *error)
{
    HeatTangent *tangent = &equation->tangent;
    if (!equation->is_linear) {
        heat_vector_copy(equation->domain, tangent->field, tangent->linearised_at);
    }
    if (!heat_equation_needs_levels(equation)) {
        return HEAT_OK;
    }
    if (!equation->is_linear) {
        heat_tangent_keep(tangent);
    }
    equation->levels_suit = true;
    equation->refreshes++;
    return equation->levels ? heat_hierarchy_refresh(equation->levels, error)
                            : create_levels(equation, error);
}

void heat_equation_forget_tangent(HeatEquation *equation)
{
    equation->levels_suit &= equation->is_linear;
}

void heat_equation_begin_solve(HeatEquation *equation)
{
    equation->tangent.args.coldest_tangent = equation->is_steady ? FIRST_COLDEST_TANGENT : 0;
    equation->has_tried_zero = false;
}

void heat_equation_end_step(HeatEquation *equation)
{
    const double coldest = equation->tangent.args.coldest_tangent / 4;
    equation->tangent.args.coldest_tangent = coldest < LAST_COLDEST_TANGENT ? 0 : coldest;
}

bool heat_equation_try_zero(HeatEquation *equation, double lowest)
{
    if (equation->is_linear || !equation->is_steady || equation->has_tried_zero ||
        fabs(lowest) > NEARLY_ZERO) {
        return false;
    }
    equation->has_tried_zero = true;
    equation->tangent.args.coldest_tangent = 2 * NEARLY_ZERO;
    heat_tangent_zero_cold_cells(&equation->tangent);
    return true;
}
