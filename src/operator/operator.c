#include "operator/formats/format.h"
#include "operator/formats/ordinary.h"
#include "operator/formats/uniform.h"
#include "operator/ledger.h"
#include "operator/passes/passes.h"

bool heat_operator_will_be_uniform(const HeatCase *problem)
{
    return heat_case_is_uniform(problem) && problem->solve.method != HEAT_MULTIGRID &&
           !heat_case_keeps_energy(problem) && !heat_operator_will_be_assembled(problem);
}

bool heat_operator_will_be_assembled(const HeatCase *problem)
{
    return !heat_grid_is_plain(&problem->grid) || heat_case_has_smooth_contacts(problem) ||
           heat_substances_need_assembly(problem);
}

static const HeatFormat *choose_format(const HeatCase *problem)
{
    return heat_operator_will_be_uniform(problem)     ? &heat_format_uniform
           : heat_operator_will_be_assembled(problem) ? &heat_format_assembled
                                                      : &heat_format_tabulated;
}

HeatStatus heat_operator_create(HeatDomain *domain, HeatSweepPlan plan, HeatSource stored_kinds,
                                double time, HeatOperator *op, HeatError *error)
{
    *op = (HeatOperator){
        .domain = domain->as_solved, .format = choose_format(domain->problem), .plan = plan};
    HEAT_TRY(op->format->create(op, stored_kinds, time, error));
    return heat_substances_create(op, error);
}

HeatStatus heat_operator_renew_surface(HeatOperator *op, HeatError *error)
{
    heat_surface_destroy(&op->surface);
    heat_surface_create(op->domain->as_given, op->kinds, &op->slants, 0, &op->surface, error);
    return heat_domain_agree(op->domain, error);
}

HeatStatus heat_operator_accept_power(HeatOperator *op, double time, HeatError *error)
{
    if (op->format == &heat_format_uniform) {
        op->format = &heat_format_tabulated;
        HEAT_TRY(op->format->create(op, heat_kinds_all_first(), time, error));
    }
    heat_power_destroy(&op->power);
    return heat_power_create(op->domain->as_given, op->kinds, time, true, &op->power, error);
}

void heat_operator_destroy(HeatOperator *op)
{
    if (op->domain) {
        heat_substances_destroy(op);
        heat_ledger_destroy(op);
        heat_events_destroy(op);
        heat_power_destroy(&op->power);
        heat_surface_destroy(&op->surface);
        heat_ordinary_destroy(op);
        heat_passes_destroy(op);
        HEAT_FREE_ALL(op->domain->device, &op->table.span, &op->kinds.span,
                      &op->assembly.properties.span, &op->assembly.factors.span,
                      &op->assembly.contacts.span, &op->assembly.slants.span);
        heat_slants_destroy(&op->slants);
        heat_device_free(op->domain->device, &op->uniform.scales.span);
        heat_device_free(op->domain->device, &op->uniform.changes.span);
    }
    op->domain = NULL;
}

/* The surface of surroundings is not known before the cells are painted, and is left out. */
int64_t heat_operator_estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    if (heat_operator_will_be_uniform(problem)) {
        return 0;
    }
    const int64_t cells = heat_box_count(block->owned);
    const int64_t face_bytes =
        (int64_t)(sizeof(HeatFace) + sizeof(HeatSurfaceCell) +
                  (heat_substances_need_assembly(problem) ? sizeof(HeatHalfCell) : 0) +
                  (heat_case_keeps_energy(problem) ? 2 : 1) * sizeof(double));
    int64_t bytes = block->items;
    if (heat_operator_will_be_assembled(problem)) {
        bytes +=
            (1 + heat_substances_need_assembly(problem)) * heat_assembled_bytes(problem, block);
    }
    for (int wall = 0; wall < HEAT_WALL_COUNT && cells > 0; wall++) {
        if (heat_boundary_is_open(&problem->walls[wall])) {
            const int64_t faces = cells / heat_box_extent(block->owned, wall / 2);
            bytes += faces * face_bytes + heat_moving_bytes(&problem->walls[wall], faces);
        }
    }
    return bytes + heat_power_estimate_bytes(problem, block);
}

HeatStatus heat_operator_prepare_field(const HeatOperator *op, HEAT_ARRAY(double) field,
                                       HeatError *error)
{
    return op->format->prepare_field ? op->format->prepare_field(op, field, error) : error->status;
}

int heat_operator_pass_length(const HeatOperator *op, int64_t steps)
{
    const bool rests = op->passes && !heat_passes_are_blocked(op);
    int length = (int)heat_least(steps, rests ? 1 : op->plan.depth);
    while (length > 1 && !(op->plan.depths >> length & 1)) {
        length--;
    }
    return length;
}

void heat_operator_step(const HeatOperator *op, HeatWeights weights, int steps,
                        HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    op->format->step(op, weights, steps, from, to);
}

double heat_operator_measure_step(const HeatOperator *op, HeatWeights weights,
                                  HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    return op->format->measure_step(op, weights, from, to);
}

HeatChange heat_operator_peek(const HeatOperator *op, HEAT_ARRAY(double) field,
                              HEAT_ARRAY(double) before, HeatBox box, double level)
{
    double tallies[3];
    op->format->peek(op, field, before, box, level, tallies);
    return (HeatChange){heat_max_or_nan(tallies[0], 0), heat_max_or_nan(tallies[1], 0), tallies[2]};
}

void heat_operator_rates(const HeatOperator *op, HEAT_ARRAY(double) field, double rates[2])
{
    op->format->rates(op, field, rates);
}

double heat_operator_inflow(const HeatOperator *op, HEAT_ARRAY(double) field, int boundary)
{
    return op->format->inflow(op, field, boundary);
}

void heat_operator_surface_range(const HeatOperator *op, HEAT_ARRAY(double) field, double range[2])
{
    op->format->surface_range(op, field, range);
}

bool heat_operator_varies(const HeatOperator *op)
{
    return op->surface.laws_vary || op->power.varies;
}

void heat_operator_set_time(HeatOperator *op, double time)
{
    if (heat_operator_varies(op)) {
        heat_surface_set(&op->surface, (HeatMoment){.time = time});
    }
}

void heat_operator_begin_step(HeatOperator *op, double start, double end)
{
    op->start = start;
    op->end = end;
    op->loads_move = heat_surface_begin_step(&op->surface, start, end);
    op->loads_move |= heat_power_begin_step(&op->power, start, end);
}

void heat_operator_begin_euler_step(HeatOperator *op, double start, double end)
{
    static const HeatStages forward_euler = {1, {0}, {1}};
    if (heat_operator_varies(op)) {
        heat_operator_begin_step(op, start, end);
        heat_operator_set_stage(op, &forward_euler, 0);
    }
}

void heat_operator_warn(HeatOperator *op)
{
    heat_surface_warn(&op->surface);
    heat_power_warn(&op->power);
}

bool heat_operator_loads_move(const HeatOperator *op)
{
    return op->loads_move;
}

double heat_operator_time_in_step(const HeatOperator *op, double share)
{
    return share == 1 ? op->end : op->start + share * (op->end - op->start);
}

void heat_operator_set_stage(HeatOperator *op, const HeatStages *stages, int stage)
{
    const double time = heat_operator_time_in_step(op, stages->times[stage]);
    heat_surface_set(&op->surface, (HeatMoment){time, stages, stage});
    heat_power_set_stage(&op->power, stages, stage);
}

unsigned heat_operator_load_signs(const HeatOperator *op)
{
    return heat_surface_signs(&op->surface) | heat_power_signs(&op->power);
}
