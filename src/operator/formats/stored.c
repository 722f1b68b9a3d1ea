#include "operator/formats/stored.h"

#include "operator/formats/uniform.h"
#include "operator/ledger.h"
#include "operator/materials/melting.h"

#include <string.h>

HeatStatus heat_stored_create(HeatOperator *op, HeatSource stored_kinds, double time,
                              HeatError *error)
{
    HeatDomain *domain = op->domain->as_given;
    const HeatCase *problem = op->domain->problem;
    op->args = (HeatMaterialArgs){.layout = op->domain->block.layout,
                                  .kinds = heat_kind_outside(problem) + 1,
                                  .materials = problem->material_count,
                                  .boundary = -1,
                                  .dims = problem->grid.dims,
                                  .solidus = INFINITY,
                                  .fractions = heat_field_fractions(problem, &op->domain->block),
                                  .joined = heat_domain_unknowns(&problem->grid)};
    for (int axis = 0; axis < 3; axis++) {
        op->args.joined.lo[axis] -= problem->grid.periodic[axis];
        op->args.joined.hi[axis] += problem->grid.periodic[axis];
    }
    HEAT_TRY(heat_kinds_paint(domain, stored_kinds, &op->kinds, error));
    HEAT_TRY(heat_slants_create(domain, op->kinds, &op->slants, error));
    heat_surface_create(domain, op->kinds, &op->slants, time, &op->surface, error);
    if (error->status == HEAT_OK) {
        heat_ledger_create(op, error);
    }
    HEAT_TRY(heat_domain_agree(domain, error));
    return heat_power_create(domain, op->kinds, time, false, &op->power, error);
}

HeatMaterialArgs heat_operator_args(const HeatOperator *op)
{
    HeatMaterialArgs args = op->args;
    args.has_power = op->power.total.handle != NULL;
    return args;
}

HeatStoredStep heat_stored_begin_step(const HeatOperator *op, HeatWeights weights,
                                      HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    HeatStoredStep step = {op, {.body = heat_operator_args(op)}, from, to};
    step.args.body.is_jacobi = weights.is_jacobi;
    step.args.body.time_step = weights.time_step;
    step.args.surface_stride = op->ordinary.is_ordinary ? 2 : 1;
    memcpy(step.args.centres, op->ordinary.centres, sizeof step.args.centres);
    heat_uniform_renew_walls(op, from);
    return step;
}

void heat_stored_finish_step(const HeatStoredStep *step)
{
    const HeatOperator *op = step->op;
    HeatSurface listed = op->surface;
    if (op->ordinary.is_ordinary) {
        listed.cell_count = op->ordinary.other_count;
        listed.device_cells = op->ordinary.others;
    }
    heat_varying_renew(op, step->from,
                       (HeatVaryingArgs){.needs_slope = step->args.body.is_jacobi,
                                         .keeps_faults = !step->args.body.is_jacobi});
    HEAT_LAUNCH(op->domain->device, surface_step, &step->args, heat_surface_box(&listed),
                HEAT_STEP_OF(step), HEAT_SURFACE_OF(&listed));
    heat_power_deposit(&op->power, step->args.body, op->table, step->to);
}

void heat_stored_step(const HeatOperator *op, HeatWeights weights, HEAT_ARRAY(double) from,
                      HEAT_ARRAY(double) to,
                      void (*launch_cells)(void *context, HeatBox box, HeatQueue queue, int part))
{
    HeatStoredStep step = heat_stored_begin_step(op, weights, from, to);
    const HeatOverlap overlap = {launch_cells, &step, op->domain->solved, {HEAT_PLAIN_GRAIN, 1, 1}};
    heat_halo_overlap(op->thin_halo ? op->thin_halo : op->domain->halo, from.span, &overlap);
    heat_stored_finish_step(&step);
    heat_substances_end_step(op, from, to);
}

void heat_stored_peek(const HeatOperator *op, HEAT_ARRAY(double) field, HEAT_ARRAY(double) before,
                      HeatBox box, double level, double tallies[3])
{
    HeatDiagnosticArgs args = heat_domain_diagnostic_args(op->domain);
    args.level = level;
    HEAT_REDUCE(op->domain->device, tallies, difference, &args, box, .field = field,
                .kinds = HEAT_NO_ARRAY(uint8_t), .other = before);
}

double heat_stored_measure_step(const HeatOperator *op, HeatWeights weights,
                                HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    heat_operator_step(op, weights, 1, from, to);
    return heat_operator_peek(op, to, from, op->domain->solved, INFINITY).largest;
}

double heat_stored_inflow(const HeatOperator *op, HEAT_ARRAY(double) field, int boundary)
{
    HeatMaterialArgs args = heat_operator_args(op);
    args.boundary = boundary;
    double flow = 0;
    heat_substances_follow_surface(op, field);
    heat_varying_renew(op, field, (HeatVaryingArgs){.needs_slope = true});
    HEAT_REDUCE(op->domain->device, &flow, surface_flow, &args, heat_surface_box(&op->surface),
                HEAT_SURFACE_OF(&op->surface), .field = field,
                .remainders = op->surface.remainders);
    return flow;
}

void heat_stored_surface_range(const HeatOperator *op, HEAT_ARRAY(double) field, double range[2])
{
    const HeatMaterialArgs args = heat_operator_args(op);
    heat_substances_follow_surface(op, field);
    heat_varying_renew(op, field, (HeatVaryingArgs){0});
    HEAT_REDUCE(op->domain->device, range, surface_range, &args, heat_surface_box(&op->surface),
                HEAT_SURFACE_OF(&op->surface), .field = field);
}
