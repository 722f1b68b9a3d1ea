/* The arrays beside the temperatures that a state file may hold. */
#include "operator/initial.h"
#include "sim/parts.h"

static HeatStatus read_peak(void *context, HeatBox part, void *values, HeatError *error)
{
    HeatSim *sim = context;
    return heat_sim_read_body(sim, sim->op.events.peak, part, values, error);
}

static HeatStatus read_melt_time(void *context, HeatBox part, void *values, HeatError *error)
{
    HeatSim *sim = context;
    return heat_sim_read_body(sim, sim->op.events.melted_at, part, values, error);
}

HeatSource heat_sim_extra(HeatSim *sim, HeatExtraField field)
{
    const HeatSource sources[HEAT_EXTRA_COUNT] = {
        [HEAT_EXTRA_PEAK] = {read_peak, sim}, [HEAT_EXTRA_MELT_TIME] = {read_melt_time, sim}};
    return heat_case_has_extra(sim->domain.problem, field) ? sources[field] : (HeatSource){0};
}

void heat_sim_note_field(HeatSim *sim)
{
    const HeatDomain *domain = &sim->squeezed;
    if (sim->state.step == 0 && sim->op.events.peak.handle) {
        heat_block_copy(domain->device, &domain->block, domain->solved, sim->solver.field,
                        sim->op.events.peak);
    }
    heat_events_note(&sim->op, sim->squeezed.solved, sim->solver.field, sim->solver.field,
                     sim->state.time, sim->state.time);
}

HeatStatus heat_sim_start_events(HeatSim *sim, const HeatRestart *restart, HeatError *error)
{
    const HeatCase *problem = sim->domain.problem;
    if (!heat_case_notes_events(problem)) {
        return HEAT_OK;
    }
    heat_events_create(&sim->op, sim->solver.field);
    const struct {
        HeatExtraField field;
        HEAT_ARRAY(double) array;
        const char *key;
    } kept[] = {{HEAT_EXTRA_PEAK, sim->op.events.peak, "peak"},
                {HEAT_EXTRA_MELT_TIME, sim->op.events.melted_at, "solidification"}};
    for (int n = 0; n < HEAT_LENGTH(kept) && restart; n++) {
        const HeatSource stored = restart->extras[kept[n].field];
        if (!heat_case_has_extra(problem, kept[n].field)) {
            continue;
        }
        if (stored.read) {
            heat_field_restore(&sim->domain, sim->op.kinds, stored, kept[n].array, error);
        } else if (sim->state.step > 0) {
            heat_tell(&sim->domain.listener,
                      "output.%s was off until now, so it knows nothing from before t = %g s",
                      kept[n].key, sim->state.time);
        }
    }
    heat_sim_note_field(sim);
    return heat_domain_agree(&sim->domain, error);
}
