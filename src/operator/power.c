#include "operator/power.h"

#include <stdlib.h>

enum {
    LAUNCH_CELLS = 4096 /* a launch costs about as much as clearing so many */
};

static void add(HeatPower *power, HeatBox box, HEAT_ARRAY(double) densities, HeatLayout layout,
                double scale)
{
    HeatDomain *domain = power->domain;
    const HeatAddPowerArgs args = {domain->block.layout, layout, scale,
                                   domain->problem->material_count};
    HEAT_LAUNCH(domain->device, add_power, &args, box, .densities = densities,
                .kinds = power->kinds, .total = power->total);
}

static void add_term(HeatPower *power, const HeatPowerTerm *term)
{
    const double scale = term->factor * term->scale;
    if (scale != 0 && term->listed < 0) {
        add(power, term->box, term->densities, heat_layout_dense(term->box), scale);
    } else if (scale != 0) {
        const HeatAddPowerArgs args = {.scale = scale};
        HEAT_LAUNCH(power->domain->device, add_listed_power, &args,
                    heat_box_of_size(term->listed, 1, 1), .cells = term->cells,
                    .total = power->total);
    }
}

static double scale_at(HeatPowerTerm *term, double time)
{
    return term->scaling.count ? heat_sampler_at(&term->scaling.sampler, (double[3]){0}, time)
                               : term->scale;
}

static bool any_varies(const HeatCase *problem)
{
    bool varies = false;
    for (int n = 0; n < problem->source_count; n++) {
        varies |= problem->sources[n].scale.uses != 0;
    }
    return varies;
}

HeatStatus heat_power_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, double time,
                             bool accepts_given, HeatPower *power, HeatError *error)
{
    const HeatCase *problem = domain->problem;
    *power = (HeatPower){.domain = domain, .kinds = kinds, .varies = any_varies(problem)};
    if (problem->source_count == 0 && !accepts_given) {
        return HEAT_OK;
    }
    power->total = HEAT_BLOCK_ALLOCATE(domain->device, &domain->block, double);
    if (accepts_given) {
        power->given = HEAT_BLOCK_ALLOCATE(domain->device, &domain->block, double);
    }
    power->terms = heat_allocate((size_t)problem->source_count, sizeof *power->terms, error);
    HEAT_TRY(heat_domain_agree(domain, error));
    for (int n = 0; power->terms && n < problem->source_count; n++) {
        HeatPowerTerm *term = &power->terms[power->term_count++];
        HEAT_TRY(heat_term_create(domain, kinds, n, term, error));
        term->scale = scale_at(term, time);
        if (!isfinite(term->scale)) {
            return heat_fail(error, HEAT_BAD_INPUT, "%s.scale: is not finite at t = %g",
                             heat_source_name(problem, n).chars, time);
        }
        add_term(power, term);
        if (!power->varies && !accepts_given) {
            heat_term_free_densities(domain, term); /* never to be summed again */
        }
    }
    return HEAT_OK;
}

void heat_power_destroy(HeatPower *power)
{
    if (!power->domain) {
        return;
    }
    for (int n = 0; n < power->term_count; n++) {
        heat_term_destroy(power->domain, &power->terms[n]);
    }
    heat_device_free(power->domain->device, &power->total.span);
    heat_device_free(power->domain->device, &power->given.span);
    free(power->terms);
    *power = (HeatPower){0};
}

int64_t heat_power_estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    int64_t bytes = problem->source_count > 0 ? block->items * (int64_t)sizeof(double) : 0;
    for (int n = any_varies(problem) ? problem->source_count : 0; n-- > 0;) {
        bytes += heat_term_estimate_bytes(problem, n, block->owned);
    }
    return bytes;
}

static void clear(HeatPower *power)
{
    HeatDomain *domain = power->domain;
    const HeatFillArgs zero = {.layout = domain->block.layout};
    int64_t one_by_one = 0;
    for (int n = 0; n < power->term_count; n++) {
        one_by_one += heat_box_count(power->terms[n].box) + (n > 0 ? LAUNCH_CELLS : 0);
    }
    if (power->given.handle || one_by_one > heat_box_count(domain->solved)) {
        HEAT_LAUNCH(domain->device, fill, &zero, domain->solved, .to = power->total);
        return;
    }
    for (int n = 0; n < power->term_count; n++) {
        HEAT_LAUNCH(domain->device, fill, &zero, power->terms[n].box, .to = power->total);
    }
}

static void sum_again(HeatPower *power)
{
    HeatDomain *domain = power->domain;
    clear(power);
    if (power->given.handle) {
        add(power, domain->solved, power->given, domain->block.layout,
            heat_grid_plain_volume(&domain->problem->grid));
    }
    for (int n = 0; n < power->term_count; n++) {
        add_term(power, &power->terms[n]);
    }
}

void heat_power_note_given(HeatPower *power)
{
    HeatDomain *domain = power->domain;
    HeatDiagnosticArgs args = heat_domain_diagnostic_args(domain);
    args.end_kind = domain->problem->material_count;
    double tallies[2];
    HEAT_REDUCE(domain->device, tallies, total, &args, domain->solved, .field = power->given,
                .kinds = power->kinds);
    power->given_watts = tallies[0] * heat_grid_plain_volume(&domain->problem->grid);
    HEAT_REDUCE(domain->device, tallies, range, &args, domain->solved, .field = power->given,
                .kinds = power->kinds);
    power->given_signs =
        (tallies[0] > 0 ? HEAT_LOADS_HEAT : 0) | (tallies[1] > 0 ? HEAT_LOADS_COOL : 0);
    sum_again(power);
}

/* Returns whether that is a change. */
static bool rescale(HeatPowerTerm *term, double scale)
{
    const bool changes = scale != term->scale;
    term->scale = scale;
    return changes;
}

void heat_power_set_time(HeatPower *power, double time)
{
    bool changed = false;
    for (int n = 0; n < power->term_count && power->varies; n++) {
        changed |= rescale(&power->terms[n], scale_at(&power->terms[n], time));
    }
    if (changed) {
        sum_again(power);
    }
}

bool heat_power_begin_step(HeatPower *power, double start, double end)
{
    bool moves = false;
    for (int n = 0; n < power->term_count && power->varies; n++) {
        HeatLoad *scaling = &power->terms[n].scaling;
        if (scaling->count) {
            heat_load_begin_step(scaling, start, end);
            moves |= scaling->moves;
        }
    }
    return moves;
}

void heat_power_set_stage(HeatPower *power, const HeatStages *stages, int stage)
{
    bool changed = false;
    for (int n = 0; n < power->term_count && power->varies; n++) {
        HeatPowerTerm *term = &power->terms[n];
        if (term->scaling.count) {
            changed |=
                rescale(term, heat_profile_at_stage(&term->scaling.places->profile, stages, stage));
        }
    }
    if (changed) {
        sum_again(power);
    }
}

unsigned heat_power_signs(const HeatPower *power)
{
    unsigned signs = power->given_signs;
    for (int n = 0; n < power->term_count; n++) {
        const HeatPowerTerm *term = &power->terms[n];
        signs |= term->signs & HEAT_LOADS_HEAT ? heat_load_sign(term->scale) : 0;
        signs |= term->signs & HEAT_LOADS_COOL ? heat_load_sign(-term->scale) : 0;
    }
    return signs;
}

void heat_power_warn(HeatPower *power)
{
    for (int n = 0; n < power->term_count && power->varies; n++) {
        HeatLoad *scaling = &power->terms[n].scaling;
        const double time = scaling->count ? heat_load_take_doubt(scaling) : NAN;
        if (!isnan(time)) {
            heat_tell(&power->domain->listener, "%s.scale: " HEAT_LOAD_DOUBT,
                      heat_source_name(power->domain->problem, n).chars, time);
        }
    }
}
