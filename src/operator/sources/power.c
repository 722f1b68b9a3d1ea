#include "operator/sources/power.h"

#include <stdlib.h>

/* ---- Launches ---- */

static const HeatPlannedStep *current(const HeatPower *power)
{
    return &power->plan->steps[power->step];
}

static HeatMaterialArgs body_of(const HeatPower *power, double seconds)
{
    return (HeatMaterialArgs){.layout = power->domain->block.layout,
                              .materials = power->domain->problem->material_count,
                              .time_step = seconds};
}

typedef struct {
    const HeatPower *power;
    HeatMaterialArgs body;
    HEAT_ARRAY(double) table, target; /* with no target, the joules are booked */
} Deposit;

static void deposit_stroke(void *context, const HeatPlannedStroke *stroke)
{
    const Deposit *deposit = context;
    const HeatPower *power = deposit->power;
    HeatDomain *domain = power->domain;
    const HeatGrid *grid = &domain->problem->grid;
    const HeatBox whole = stroke->box;
    const HeatBox laps = heat_grid_laps(grid, whole);
    HEAT_FOR_CELLS (laps, i, j, k) {
        const HeatBox box =
            heat_box_intersect(heat_grid_image(grid, whole, i, j, k), domain->solved);
        if (heat_box_is_empty(box)) {
            continue;
        }
        const HeatBeamArgs args = {
            deposit->body,
            stroke->vectors + heat_box_axis_origin(whole, 0) + i * grid->count[0],
            stroke->vectors + heat_box_axis_origin(whole, 1) + j * grid->count[1],
            stroke->vectors + heat_box_axis_origin(whole, 2) + k * grid->count[2],
            stroke->products,
            heat_box_axes_length(whole)};
        if (deposit->target.handle) {
            HEAT_LAUNCH(domain->device, deposit_beam, &args, box, .plan = power->plan->on_device,
                        .kinds = power->kinds, .table = deposit->table, .target = deposit->target);
            continue;
        }
        const HeatSpan joules = heat_span_add(power->joules.span, stroke->source * (int64_t)8);
        const HeatBeamBookArgs book = {
            args, heat_layout_at(domain->block.layout, box.lo[0], box.lo[1], box.lo[2])};
        HeatLaunch *launch =
            HEAT_LAUNCH_OF(book_beam, &book, box, .plan = power->plan->on_device,
                           .kinds = power->kinds, .booked = HEAT_AS(double, joules));
        launch->result = joules;
        heat_device_launch(domain->device, launch);
    }
}

static void deposit_planned(Deposit deposit)
{
    const HeatPower *power = deposit.power;
    const HeatListedArgs args = {deposit.body, power->cell_count, power->term_count,
                                 current(power)->scales, current(power)->blocks};
    HEAT_LAUNCH(power->domain->device, deposit_listed, &args,
                heat_box_of_size(power->cell_count, 1, 1), .cells = power->cells,
                .plan = power->plan->on_device, .kinds = power->kinds, .table = deposit.table,
                .target = deposit.target);
    heat_power_visit_strokes(power, deposit_stroke, &deposit);
}

void heat_power_deposit(const HeatPower *power, HeatMaterialArgs body, HEAT_ARRAY(double) table,
                        HEAT_ARRAY(double) field)
{
    if (power->plan && !power->total.handle) {
        body.layout = power->domain->block.layout; /* as given, like the beams' boxes */
        deposit_planned((Deposit){power, body, table, field});
    }
}

static void add_dense(HeatPower *power, HeatBox box, HEAT_ARRAY(double) densities,
                      HeatAddPowerArgs args)
{
    HeatDomain *domain = power->domain;
    args.layout = domain->block.layout;
    args.materials = domain->problem->material_count;
    HEAT_LAUNCH(domain->device, add_power, &args, box, .densities = densities,
                .volumes = domain->volumes, .kinds = power->kinds, .total = power->total);
}

static double amplitude_of(const HeatPower *power, int source)
{
    const HeatPowerPlan *plan = power->plan;
    return plan->values ? plan->values[current(power)->scales + source] : NAN;
}

static void add_to_total(HeatPower *power)
{
    for (int n = 0; n < power->term_count; n++) {
        const HeatPowerTerm *term = &power->terms[n];
        if (term->densities.handle && amplitude_of(power, n) != 0) {
            add_dense(power, term->box, term->densities,
                      (HeatAddPowerArgs){.source = heat_layout_dense(term->box),
                                         .scale = amplitude_of(power, n)});
        }
    }
    deposit_planned((Deposit){power, body_of(power, 0), HEAT_NO_ARRAY(double), power->total});
}

static void sum_again(HeatPower *power)
{
    HeatDomain *domain = power->domain;
    const HeatFillArgs zero = {.layout = domain->block.layout};
    HEAT_LAUNCH(domain->device, fill, &zero, domain->solved, .to = power->total);
    if (power->given.handle) {
        add_dense(power, domain->solved, power->given,
                  (HeatAddPowerArgs){.source = domain->block.layout,
                                     .scale = heat_grid_plain_volume(&domain->problem->grid),
                                     .volumes = domain->volume_layout});
    }
    add_to_total(power);
}

/* ---- Set-up ---- */

static void store_list(HeatPower *power, HeatHeatedList *list, HeatError *error)
{
    if (list->count > 0 && heat_heated_sort(list, error) == HEAT_OK) {
        power->cells =
            HEAT_DUPLICATE(power->domain->device, HeatHeatedCell, list->cells, list->count);
        power->cell_count = list->count;
    }
    list->count = 0;
}

/* What is never to be summed again goes into the total source by source, and leaves no memory. */
static void sum_for_good(HeatPower *power, HeatPowerTerm *term, HeatHeatedList *list,
                         HeatError *error)
{
    HeatDevice *device = power->domain->device;
    store_list(power, list, error);
    heat_power_plan_stage(power, 0, 0, 0);
    add_to_total(power);
    heat_device_wait(device, HEAT_QUEUE_MAIN);
    heat_device_free(device, &power->cells.span);
    power->cell_count = 0;
    if (term) {
        heat_device_free(device, &term->densities.span);
    }
}

static HeatStatus create_term(HeatPower *power, int index, double time, HeatHeatedList *list,
                              HeatError *error)
{
    const HeatCase *problem = power->domain->problem;
    HeatPowerTerm *term = &power->terms[index];
    HEAT_TRY(heat_term_create(power->domain, power->kinds, index, term, list, error));
    if (term->scaling.count) {
        term->scale = heat_sampler_at(&term->scaling.sampler, (double[3]){0}, time);
    }
    return isfinite(term->scale)
               ? HEAT_OK
               : heat_fail(error, HEAT_BAD_INPUT, "%s.scale: is not finite at t = %g",
                           heat_source_name(problem, index).chars, time);
}

static HeatStatus create_terms(HeatPower *power, double time, HeatHeatedList *list,
                               HeatError *error)
{
    const HeatCase *problem = power->domain->problem;
    const bool is_for_good = power->total.handle && !power->varies && !power->given.handle;
    for (int n = 0; n < power->term_count; n++) {
        if (problem->sources[n].beam) {
            power->has_beams = true;
            HEAT_TRY(heat_power_review_beam(power->domain, n, error));
        } else if (!problem->sources[n].floorplan) {
            HEAT_TRY(create_term(power, n, time, list, error));
        }
        if (is_for_good) {
            sum_for_good(power, &power->terms[n], list, error);
            HEAT_TRY(heat_domain_agree(power->domain, error));
        }
    }
    HEAT_TRY(heat_chips_create(power->domain, power->kinds, &power->chips, list, error));
    if (is_for_good) {
        sum_for_good(power, NULL, list, error);
    } else {
        store_list(power, list, error);
        heat_power_plan_stage(power, time, time, 0);
    }
    if (power->has_beams) {
        power->joules = HEAT_ALLOCATE(power->domain->device, double, power->term_count);
    }
    if (power->total.handle && !is_for_good) {
        add_to_total(power);
    }
    return heat_domain_agree(power->domain, error);
}

HeatStatus heat_power_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, double time,
                             bool accepts_given, HeatPower *power, HeatError *error)
{
    const HeatCase *problem = domain->problem;
    *power = (HeatPower){.domain = domain, .kinds = kinds, .varies = heat_power_varies(problem)};
    if (problem->source_count == 0 && !accepts_given) {
        return HEAT_OK;
    }
    if (accepts_given || !heat_power_is_local(problem)) {
        power->total = HEAT_BLOCK_ALLOCATE(domain->device, &domain->block, double);
    }
    if (accepts_given) {
        power->given = HEAT_BLOCK_ALLOCATE(domain->device, &domain->block, double);
    }
    power->terms = heat_allocate((size_t)problem->source_count, sizeof *power->terms, error);
    power->plan = heat_allocate(1, sizeof *power->plan, error);
    if (heat_domain_agree(domain, error) != HEAT_OK || !power->terms || !power->plan) {
        return error->status;
    }
    power->term_count = problem->source_count;
    HeatHeatedList list = {0};
    const HeatStatus status = create_terms(power, time, &list, error);
    free(list.cells);
    return status;
}

void heat_power_destroy(HeatPower *power)
{
    if (!power->domain) {
        return;
    }
    HeatDevice *device = power->domain->device;
    for (int n = 0; n < power->term_count; n++) {
        heat_term_destroy(power->domain, &power->terms[n]);
    }
    if (power->plan) {
        heat_device_free(device, &power->plan->on_device.span);
        free(power->plan->values);
    }
    heat_chips_destroy(&power->chips);
    HEAT_FREE_ALL(device, &power->cells.span, &power->joules.span, &power->total.span,
                  &power->given.span);
    free(power->plan);
    free(power->terms);
    *power = (HeatPower){0};
}

/* ---- Steps ---- */

void heat_power_note_given(HeatPower *power)
{
    HeatDomain *domain = power->domain;
    HeatDiagnosticArgs args = heat_domain_diagnostic_args(domain);
    args.end_kind = domain->problem->material_count;
    double tallies[2];
    heat_domain_integrate(domain, &args, domain->solved, power->given, power->kinds, tallies);
    power->given_watts = tallies[0] * heat_grid_plain_volume(&domain->problem->grid);
    HEAT_REDUCE(domain->device, tallies, range, &args, domain->solved, .field = power->given,
                .kinds = power->kinds);
    power->given_signs =
        (tallies[0] > 0 ? HEAT_LOADS_HEAT : 0) | (tallies[1] > 0 ? HEAT_LOADS_COOL : 0);
    sum_again(power);
}

bool heat_power_begin_step(HeatPower *power, double start, double end)
{
    if (!power->varies) {
        return false;
    }
    power->is_planned =
        !heat_power_needs_plan(power, start) && power->plan->steps[power->step + 1].end == end;
    power->step += power->is_planned;
    power->start = start;
    power->end = end;
    bool moves = power->has_beams;
    for (int n = 0; n < power->term_count && power->total.handle; n++) {
        if (power->terms[n].moving.domain) {
            heat_field_load_begin_step(&power->terms[n].moving, start, end);
            moves |= power->terms[n].moving.enclosure.moves;
        }
    }
    for (int n = 0; n < power->term_count && !power->is_planned; n++) {
        const HeatFloorplan *floorplan = power->domain->problem->sources[n].floorplan;
        HeatLoad *scaling = &power->terms[n].scaling;
        if (scaling->count) {
            heat_load_begin_step(scaling, start, end);
            moves |= scaling->moves;
        }
        moves |= floorplan && heat_floorplan_row(floorplan, start, end) < 0;
    }
    return moves;
}

/* Whether the planned step under way has the sources of the one before it. */
static bool repeats(const HeatPower *power)
{
    const HeatPlannedStep *step = current(power);
    return power->step > 0 && step->scales == step[-1].scales && step->blocks == step[-1].blocks &&
           step->end_stroke == step[-1].first_stroke;
}

void heat_power_set_stage(HeatPower *power, const HeatStages *stages, int stage)
{
    if (power->varies && !power->is_planned) {
        for (int n = 0; n < power->term_count; n++) {
            HeatPowerTerm *term = &power->terms[n];
            if (term->scaling.count) {
                term->scale = heat_profile_at_stage(&term->scaling.places->profile, stages, stage);
            }
        }
        heat_power_plan_stage(power, power->start, power->end,
                              stages->count > 1 ? stages->times[stage] - 0.5 : 0);
    }
    bool has_moved = false;
    for (int n = 0; n < power->term_count && power->varies && power->total.handle; n++) {
        if (power->terms[n].moving.domain) {
            heat_term_move(&power->terms[n], (HeatMoment){.stages = stages, .stage = stage});
            has_moved = true;
        }
    }
    if (power->varies && power->total.handle && (has_moved || !repeats(power))) {
        sum_again(power);
    }
}

unsigned heat_power_signs(const HeatPower *power)
{
    unsigned signs = power->given_signs;
    for (int n = 0; n < power->term_count; n++) {
        const unsigned own = power->terms[n].signs;
        signs |= own & HEAT_LOADS_HEAT ? heat_load_sign(amplitude_of(power, n)) : 0;
        signs |= own & HEAT_LOADS_COOL ? heat_load_sign(-amplitude_of(power, n)) : 0;
    }
    for (int block = 0; block < power->chips.count; block++) {
        signs |= heat_load_sign(power->plan->values[current(power)->blocks + block]);
    }
    const bool beam_is_on =
        power->has_beams && (power->plan->stroke_count || power->plan->overflows);
    return signs | (beam_is_on ? HEAT_LOADS_HEAT : 0);
}

void heat_power_warn(HeatPower *power)
{
    for (int n = 0; n < power->term_count && power->varies; n++) {
        HeatPowerTerm *term = &power->terms[n];
        HeatLoad *load = term->scaling.count ? &term->scaling : &term->moving.on_host;
        const double time = load->domain ? heat_load_take_doubt(load) : NAN;
        if (!isnan(time)) {
            heat_tell(&power->domain->listener, "%s.%s: " HEAT_LOAD_DOUBT,
                      heat_source_name(power->domain->problem, n).chars,
                      term->scaling.count ? "scale" : "power_density", time);
        }
    }
}

/* ---- The ledger ---- */

/* All of a floorplan's watts reach the body, so one rank books them. */
void heat_power_book(HeatPower *power, double seconds, double *joules)
{
    const bool books_blocks = power->chips.count > 0 && power->domain->comm->rank == 0;
    for (int n = 0; n < power->term_count; n++) {
        joules[n] += seconds * amplitude_of(power, n) * heat_term_weight(&power->terms[n]);
        if (books_blocks) {
            joules[n] +=
                seconds * power->plan->values[current(power)->blocks + power->chips.count + n];
        }
    }
    joules[power->term_count] += seconds * power->given_watts;
    if (power->has_beams) {
        Deposit booking = {.power = power, .body = body_of(power, seconds)};
        heat_power_visit_strokes(power, deposit_stroke, &booking);
    }
}

void heat_power_collect(HeatPower *power, double *joules)
{
    HeatDevice *device = power->domain->device;
    for (int n = 0; n < power->term_count; n++) {
        if (power->domain->problem->sources[n].beam) {
            heat_device_download(device, HEAT_QUEUE_MAIN, &joules[n],
                                 heat_span_add(power->joules.span, n * (int64_t)8), 8);
        }
    }
}

void heat_power_cancel(HeatPower *power)
{
    if (power->has_beams) {
        const HeatFillArgs zero = {.value = 0};
        HEAT_LAUNCH(power->domain->device, fill, &zero, heat_box_of_size(power->term_count, 1, 1),
                    .to = power->joules);
    }
}
