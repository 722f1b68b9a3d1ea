#include "solver/stop.h"

#include <float.h>

static const double ERROR_PER_TOLERANCE = 300; /* 3e-8 by default, for a promise of 1e-6 */
static const double LEAST_SHARE = 1e-13;
static const double DEFAULT_TOLERANCE = 1e-10;
static const double ROUNDINGS = 64; /* last bits of T that a solve may be off by */

/* Such a solve converges only linearly, and so ends with no digits to spare for its energy. */
static const double SHARE_OF_ENTHALPY = 0.01;

void heat_stop_set_target(HeatStopTest *test)
{
    const HeatEquation *equation = test->equation;
    test->first_norm = test->first_norm > 0 ? test->first_norm : heat_equation_norm(equation);
    test->magnitude = fmax(test->magnitude, heat_equation_magnitude(equation));
    test->target = fmax(test->tolerance * test->first_norm, heat_equation_noise(equation));
}

double heat_stop_share(double tolerance)
{
    return fmax(ERROR_PER_TOLERANCE * tolerance, LEAST_SHARE);
}

/* By what factor an error is too large, or 0. A NaN is as large as can be. */
static double excess(double error, double allowed)
{
    return error <= allowed ? 0 : fmin(error / allowed, DBL_MAX);
}

/* Where all is at one temperature and nothing flows, rounding is the only measure. That of a
 * latent heat counts too: all may rest at a melting point of 0. */
static double last_bit(const HeatStopTest *test)
{
    const HeatCase *problem = test->equation->domain->problem;
    double largest = fmax(test->measures.extremes.max, test->measures.extremes.minus_min);
    for (int n = 0; n < problem->material_count && !test->equation->is_steady; n++) {
        largest = fmax(largest, heat_material_melt(&problem->materials[n]).latent);
    }
    return DBL_EPSILON * fmax(test->magnitude, largest) *
           fmax(test->tolerance / DEFAULT_TOLERANCE, 1);
}

static double temperature_excess(const HeatStopTest *test, double error)
{
    const double range = fmax(test->measures.extremes.max + test->measures.extremes.minus_min, 0);
    return excess(error, heat_stop_share(test->tolerance) * range + ROUNDINGS * last_bit(test));
}

static double flow_excess(const HeatStopTest *test)
{
    const HeatStopMeasures *measures = &test->measures;
    const double error = measures->kelvin * measures->surface.error;
    const double throughput = fmax(measures->surface.throughput / 2, measures->extremes.storage);
    const double rounding = last_bit(test) / ROUNDINGS * measures->surface.conductance;
    return throughput + error <= rounding
               ? 0
               : excess(
                     error,
                     heat_stop_share(test->tolerance) * throughput +
                         (test->equation->tangent.follows ? ROUNDINGS * ROUNDINGS * rounding : 0));
}

/* Conduction cancels in the sum over all cells, and with it the rounding that can hide a good
 * conductor's imbalance in the residual. */
static double energy_excess(const HeatStopTest *test)
{
    const HeatStopMeasures *measures = &test->measures;
    const double throughput = measures->surface.throughput + measures->budget.storage;
    const double conductance = measures->surface.conductance + measures->budget.mass +
                               test->equation->tangent.enthalpy.mass;
    const double share = heat_stop_share(test->tolerance) *
                         (test->equation->tangent.follows ? SHARE_OF_ENTHALPY : 1);
    return excess(fabs(measures->surface.inflow + measures->budget.surplus),
                  share * throughput + ROUNDINGS * last_bit(test) * conductance);
}

static double tangent_excess(const HeatStopTest *test)
{
    const HeatStopMeasures *measures = &test->measures;
    return temperature_excess(test, measures->tangent.behind +
                                        measures->kelvin * measures->tangent.ahead);
}

HeatStopReason heat_stop_test(HeatStopTest *test, double norm)
{
    test->excess = 0;
    test->needs_new_tangent = false;
    if (!isfinite(norm)) {
        return HEAT_STOP_NOT_FINITE;
    }
    if (norm > test->target) {
        return HEAT_KEEP_GOING;
    }
    const HeatStopMeasures *measures = &test->measures;
    const double nonlinear =
        test->equation->is_linear ? 0 : fmax(energy_excess(test), tangent_excess(test));
    const double linear = fmax(
        temperature_excess(test, measures->kelvin * measures->extremes.error), flow_excess(test));
    test->excess = fmax(linear, nonlinear);
    test->needs_new_tangent = nonlinear > 0;
    return test->excess == 0 ? HEAT_STOP_CONVERGED : HEAT_KEEP_GOING;
}
