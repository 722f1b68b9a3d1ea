/* Handing a sim's fields out to be written. */
#include "operator/flux.h"
#include "sim/parts.h"

#include <stdlib.h>

static HeatStatus read_masked(HeatSim *sim, HEAT_ARRAY(double) array, bool hides_inert,
                              HeatBox part, double *values, HeatError *error)
{
    HeatDomain *domain = &sim->domain;
    heat_block_read(domain->device, &domain->block, array.span, 8, part, values);
    if (domain->problem->surrounding_count == 0 && !hides_inert) {
        return heat_device_report(domain->device, error);
    }
    bool shows[HEAT_MAX_KINDS + 1] = {0};
    for (int material = 0; material < domain->problem->material_count; material++) {
        shows[material] = !hides_inert || !heat_sim_is_inert(sim, material);
    }
    uint8_t *kinds = heat_allocate((size_t)heat_box_count(part), 1, error);
    if (!kinds) {
        return HEAT_FAILED;
    }
    heat_block_read(domain->device, &domain->block, sim->op.kinds.span, 1, part, kinds);
    for (int64_t n = 0, count = heat_box_count(part); n < count; n++) {
        values[n] = shows[kinds[n]] ? values[n] : NAN;
    }
    free(kinds);
    return heat_device_report(domain->device, error);
}

HeatStatus heat_sim_read_body(HeatSim *sim, HEAT_ARRAY(double) array, HeatBox part, double *values,
                              HeatError *error)
{
    return read_masked(sim, array, false, part, values, error);
}

static HeatStatus read_temperature(void *context, HeatBox part, void *values, HeatError *error)
{
    HeatSim *sim = context;
    return read_masked(sim, sim->solver.field, false, part, values, error);
}

HeatSource heat_sim_temperature(HeatSim *sim)
{
    return (HeatSource){read_temperature, sim};
}

static HeatStatus read_conducting(void *context, HeatBox part, void *values, HeatError *error)
{
    const HeatSim *sim = context;
    return read_masked(context, sim->solver.field, heat_case_has_kinds(sim->domain.problem), part,
                       values, error);
}

HeatSource heat_sim_conducting_temperature(HeatSim *sim)
{
    return (HeatSource){read_conducting, sim};
}

/* Kinds never change, so this needs no snapshot. */
static HeatStatus read_kinds(void *context, HeatBox part, void *values, HeatError *error)
{
    HeatSim *sim = context;
    heat_block_read(sim->domain.device, &sim->domain.block, sim->op.kinds.span, 1, part, values);
    return heat_device_report(sim->domain.device, error);
}

HeatSource heat_sim_kinds(HeatSim *sim)
{
    return (HeatSource){heat_case_has_kinds(sim->domain.problem) ? read_kinds : NULL, sim};
}

static HeatStatus read_heat_flux(void *context, HeatBox part, void *values, HeatError *error)
{
    HeatSim *sim = context;
    return heat_flux_read(&sim->op, sim->solver.field, part, values, error);
}

HeatSource heat_sim_heat_flux(HeatSim *sim)
{
    heat_flux_prepare(&sim->op, sim->solver.field, sim->state.time);
    return (HeatSource){read_heat_flux, sim};
}

static HeatStatus read_snapshot(void *context, HeatBox part, void *values, HeatError *error)
{
    const HeatSim *sim = context;
    const int64_t first =
        heat_box_offset(sim->domain.block.owned, part.lo[0], part.lo[1], part.lo[2]);
    return heat_device_fetch(sim->domain.device, values,
                             heat_span_add(sim->snapshot.span, 8 * first), 8 * heat_box_count(part),
                             error);
}

bool heat_sim_snapshot(HeatSim *sim, int64_t host_bytes, HeatSource *snapshot)
{
    HeatDevice *device = sim->domain.device;
    const HeatBox owned = sim->domain.block.owned;
    const int64_t bytes = heat_box_count(owned) * (int64_t)sizeof(double);
    /* The host hands out memory that it does not have, so there it is no use to try. */
    const bool takes_host_memory = device->info.is_host_memory || !device->info.is_gpu;
    if (!takes_host_memory || bytes <= host_bytes) {
        sim->snapshot = HEAT_AS(double, heat_device_try_allocate(device, bytes));
    }
    HeatDiagnosticArgs args = heat_sim_diagnostic_args(sim);
    args.whole = heat_layout_dense(owned);
    if (sim->snapshot.handle) {
        HEAT_LAUNCH(device, publish, &args, owned, .field = sim->solver.field,
                    .kinds = sim->op.kinds, .to = sim->snapshot);
    }
    const bool is_sound = heat_device_wait(device, HEAT_QUEUE_MAIN) == HEAT_OK;
    if (heat_comm_any(sim->domain.comm, !sim->snapshot.handle || !is_sound)) {
        heat_sim_drop_snapshot(sim);
        return false;
    }
    *snapshot = (HeatSource){read_snapshot, sim};
    return true;
}

void heat_sim_drop_snapshot(HeatSim *sim)
{
    heat_device_free(sim->domain.device, &sim->snapshot.span);
}
