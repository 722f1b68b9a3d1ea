#include "operator/measures.h"

void heat_measure_errors(HeatTangent *tangent, HEAT_ARRAY(float) z, double kelvin,
                         HeatStopMeasures *measures)
{
    HeatReduction *reduction = &tangent->reduction;
    const HeatOperator *op = tangent->op;
    const HeatEquationArgs *args = &tangent->args;
    const HeatSurface *surface = &op->surface;
    heat_varying_renew(op, tangent->field, (HeatVaryingArgs){.needs_slope = true});
    measures->kelvin = tangent->is_kirchhoff
                           ? kelvin * tangent->enthalpy.cells / tangent->enthalpy.unknown_slope
                           : kelvin;
    HEAT_REDUCE_LATER(reduction, measures->extremes.all, error_extremes, args, op->domain->solved,
                      HEAT_BALANCE_OF(tangent), .z = z);
    HEAT_REDUCE_LATER(reduction, measures->surface.all, surface_error, args,
                      heat_surface_box(surface), HEAT_SURFACE_OF(surface), .field = tangent->field,
                      .remainders = surface->remainders, .z = z);
    if (heat_case_is_linear(op->domain->problem)) {
        return;
    }
    HEAT_REDUCE_LATER(reduction, measures->budget.all, cell_budget, args, op->domain->solved,
                      HEAT_BALANCE_OF(tangent));
    if (tangent->is_kirchhoff) {
        measures->tangent.behind = measures->tangent.ahead = 0;
        return; /* whose field is measured only where it was linearised */
    }
    HEAT_REDUCE_LATER(reduction, measures->tangent.all, tangent_error, args,
                      heat_surface_box(surface), HEAT_SURFACE_OF(surface), .field = tangent->field,
                      .kinds = op->kinds, .table = op->table, .z = z, .slopes = tangent->slopes,
                      .linearised_at = tangent->linearised_at);
}

void heat_measure_enthalpy_error(HeatTangent *tangent, HEAT_ARRAY(float) z, double *largest)
{
    const HeatOperator *op = tangent->op;
    const HeatEnthalpyArgs args = {.equation = tangent->args,
                                   .is_kirchhoff = tangent->is_kirchhoff};
    HEAT_REDUCE_LATER(&tangent->reduction, largest, enthalpy_error, &args, op->domain->solved,
                      HEAT_SUBSTANCES_OF(op), .field = tangent->field,
                      .typical = op->substances.typical, .table = op->table, .z = z);
}

static HeatSdirkArgs sdirk_args(HeatSdirkStep step)
{
    const HeatCase *problem = step.tangent->op->domain->problem;
    HeatSdirkArgs args = {step.tangent->args.body, step.gamma, problem->absolute_zero,
                          step.tangent->follows,   NAN,        NAN};
    for (int n = 0; n < problem->material_count; n++) {
        if (problem->materials[n].melts) {
            args.solidus = fmin(args.solidus, problem->materials[n].solidus);
            args.liquidus = fmax(args.liquidus, problem->materials[n].liquidus);
        }
    }
    return args;
}

/* The kernels of a step all begin with the same arrays. */
#define MEASURE(step, measures, kernel, ...)                                                   \
    HEAT_REDUCE_LATER(&(step).tangent->reduction, (measures)->all, kernel,                     \
                      (HeatSdirkArgs[]){sdirk_args(step)}, (step).tangent->op->domain->solved, \
                      .field = (step).tangent->field, .kinds = (step).tangent->op->kinds,      \
                      .old = (step).old, __VA_ARGS__)

void heat_measure_sdirk_base(HeatSdirkStep step, HEAT_ARRAY(double) base, HeatSdirkBase *measures)
{
    if (step.tangent->follows) {
        heat_enthalpy_sum(step.tangent->op, step.old, (1 - step.gamma) / step.gamma,
                          step.tangent->field, 0, base);
    }
    MEASURE(step, measures, sdirk_base, .bases = base);
}

void heat_measure_sdirk_result(HeatSdirkStep step, HeatSdirkResult *measures)
{
    MEASURE(step, measures, sdirk_estimate, .bases = step.tangent->base);
}

void heat_measure_sdirk_rates(HeatSdirkStep step, HeatSdirkRates *measures)
{
    const HeatOperator *op = step.tangent->op;
    MEASURE(step, measures, sdirk_rates, .bases = step.tangent->base,
            .table = step.tangent->follows ? op->substances.typical : op->table);
}

void heat_measure_walls(HeatTangent *tangent, HEAT_ARRAY(double) last, HeatWallBounds *measures)
{
    const HeatSurface *surface = &tangent->op->surface;
    const HeatWallBoundsArgs args = {last.handle != NULL};
    HEAT_REDUCE_LATER(&tangent->reduction, measures->all, wall_bounds, &args,
                      heat_box_of_size(surface->face_count, 1, 1), .faces = surface->device_faces,
                      .laws = surface->device_laws, .last = last);
}

HEAT_ARRAY(double) heat_measure_create_last_walls(const HeatOperator *op)
{
    return HEAT_ALLOCATE(op->domain->device, double, op->surface.face_count);
}
