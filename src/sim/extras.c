/* The arrays beside the temperatures that a state file may hold. */
#include "io/volume/volume.h"
#include "operator/initial.h"
#include "operator/vectors.h"
#include "sim/parts.h"

#include <stdlib.h>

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

static HeatStatus read_liquid_fraction(void *context, HeatBox part, void *values, HeatError *error)
{
    HeatSim *sim = context;
    HeatDomain *domain = &sim->domain;
    const HeatCase *problem = domain->problem;
    const int64_t count = heat_box_count(part);
    double *field = heat_allocate(2 * (size_t)count, sizeof *field, error); /* in its two halves */
    uint8_t *kinds = heat_allocate((size_t)count, 1, error);
    if (field && kinds) {
        heat_block_read(domain->device, &domain->block, sim->solver.field.span, 8, part, field);
        if (heat_case_melts_at_point(problem)) {
            heat_block_read(domain->device, &domain->block,
                            heat_field_second_half(domain, sim->solver.field).span, 8, part,
                            field + count);
        }
        if (heat_case_has_kinds(problem)) {
            heat_block_read(domain->device, &domain->block, sim->op.kinds.span, 1, part, kinds);
        }
        for (int64_t n = 0; n < count; n++) {
            ((double *)values)[n] =
                kinds[n] < problem->material_count
                    ? heat_phase_load(heat_material_melt(&problem->materials[kinds[n]]), field, n,
                                      count)
                          .liquid
                    : NAN;
        }
        heat_device_report(domain->device, error);
    }
    free(field);
    free(kinds);
    return error->status;
}

HeatStatus heat_sim_load_fractions(HeatSim *sim, const HeatRestart *restart, HeatError *error)
{
    HeatDomain *domain = &sim->domain;
    if (!heat_case_melts_at_point(domain->problem)) {
        return HEAT_OK;
    }
    HeatSource stored = restart ? restart->extras[HEAT_EXTRA_LIQUID_FRACTION] : (HeatSource){0};
    if (restart && !stored.read) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "the stored run melts, but has no /liquid_fraction");
    }
    HeatCase with_fractions = *domain->problem;
    HeatArrayFile *file = &with_fractions.initial_file;
    HeatVolume *volume = NULL;
    if (!restart && file->path && strcmp(file->dataset, "/temperature") == 0) {
        file->dataset = "/liquid_fraction";
        heat_volume_open_initial(&with_fractions, &volume, &(HeatError){0});
        stored = heat_comm_any(domain->comm, !volume) ? stored : heat_volume_source(volume);
    }
    if (stored.read) {
        heat_field_restore(domain, sim->op.kinds, stored,
                           heat_field_second_half(domain, sim->solver.field), error);
    }
    heat_volume_close(volume);
    return heat_domain_agree(domain, error);
}

HeatSource heat_sim_extra(HeatSim *sim, HeatExtraField field)
{
    const HeatSource sources[HEAT_EXTRA_COUNT] = {
        [HEAT_EXTRA_PEAK] = {read_peak, sim},
        [HEAT_EXTRA_MELT_TIME] = {read_melt_time, sim},
        [HEAT_EXTRA_LIQUID_FRACTION] = {read_liquid_fraction, sim}};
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
