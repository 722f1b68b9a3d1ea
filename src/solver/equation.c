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

/* An enthalpy's slope, in typical capacities, that is as good as infinite. */
static const double STEEPEST = 1e12;

/* An enthalpy's inverse, and Kirchhoff's, leave a few roundings in T. */
static const double ROUNDINGS_OF_INVERSE = 4;

/* Shares of the residual that a step leaves. */
static const double BRISK = 0.1;
static const double CRAWLING = 0.6;

enum {
    EXACT_STEPS = 3, /* before a slope is relaxed */
    MAX_CRAWLS = 6   /* of Picard's iteration */
};

void heat_equation_set_stage(HeatEquation *equation, double stage, HEAT_ARRAY(double) base)
{
    equation->levels_suit &= !heat_tangent_set_stage(&equation->tangent, stage, base);
}

static HeatVariation variation(const HeatCase *problem)
{
    return (HeatVariation){
        .sinks = problem->solve.is_adaptive ||
                 (heat_case_follows_temperature(problem) && !heat_case_is_steady(problem)),
        .edges = heat_tangent_faces_will_vary(problem)};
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
                                    .kinds = tangent->kinds,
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
    equation->levels_suit &=
        equation->has_settled || !(equation->grid.varies.sinks || equation->grid.varies.edges);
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
    const HeatTangent *tangent = &equation->tangent;
    const double noise = DBL_EPSILON * sqrt(equation->squares.weighted_field) / tangent->per_unit;
    return tangent->follows
               ? ROUNDINGS_OF_INVERSE * (noise + DBL_EPSILON * sqrt(tangent->enthalpy.rounding))
               : noise;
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
        heat_tangent_accept(tangent);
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

static void set_coldest(HeatEquation *equation, double kelvin)
{
    equation->coldest = kelvin;
    heat_tangent_set_coldest(&equation->tangent, kelvin);
}

void heat_equation_begin_solve(HeatEquation *equation)
{
    set_coldest(equation, equation->is_steady ? FIRST_COLDEST_TANGENT : 0);
    equation->has_tried_zero = false;
    equation->tangent.steepest = STEEPEST;
    equation->exact_steps = equation->relaxations = 0;
    equation->crawls = 0;
    equation->has_settled = false;
    equation->tangent.shuns_picard = false;
    equation->tangent.spread = 1;
    equation->tangent.is_kirchhoff &= !equation->tangent.faces_vary;
}

bool heat_equation_is_relaxed(const HeatEquation *equation)
{
    return equation->tangent.steepest < STEEPEST;
}

/* In the exact tangent a melting cell holds its temperature, so a front gains one cell a step, and
 * may go round in circles. With a lesser slope heat soaks through (Berger, Brezis and Rogers, RAIRO
 * Anal. Numér. 13, 1979). So where exact steps are slow, the slope starts low and doubles with each
 * step: their number then grows with the logarithm of the front's way. Should that fail, it starts
 * again and grows more slowly. */
static void relax(HeatEquation *equation, bool is_slow)
{
    double *steepest = &equation->tangent.steepest;
    if (heat_equation_is_relaxed(equation)) {
        *steepest = fmin(*steepest * exp2(1.0 / equation->relaxations), STEEPEST);
    } else if (++equation->exact_steps >= EXACT_STEPS && is_slow) {
        *steepest = 2;
        equation->exact_steps = 0;
        equation->relaxations++;
    }
}

void heat_equation_end_step(HeatEquation *equation, double rate, bool was_short)
{
    equation->crawls +=
        rate > CRAWLING && !equation->tangent.is_kirchhoff && !heat_equation_is_relaxed(equation);
    equation->tangent.shuns_picard = equation->crawls >= MAX_CRAWLS;
    if (equation->grid.varies.sinks) {
        relax(equation, rate > BRISK);
    }
    const bool may_melt = !equation->is_steady && heat_case_melts(equation->domain->problem);
    equation->has_settled =
        was_short && !may_melt && equation->relaxations == 0 && equation->crawls == 0;
    const double coldest = equation->coldest / 4;
    set_coldest(equation, coldest < LAST_COLDEST_TANGENT ? 0 : coldest);
}

/* `lowest` may be only a size, with no sign. */
bool heat_equation_try_zero(HeatEquation *equation, double lowest)
{
    if (!heat_case_radiates(equation->domain->problem) || !equation->is_steady ||
        equation->has_tried_zero ||
        fabs(fabs(lowest) + equation->domain->problem->absolute_zero) > NEARLY_ZERO) {
        return false;
    }
    equation->has_tried_zero = true;
    set_coldest(equation, 2 * NEARLY_ZERO);
    heat_tangent_zero_cold_cells(&equation->tangent);
    return true;
}
