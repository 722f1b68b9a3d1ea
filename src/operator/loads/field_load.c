#include "operator/loads/field_load.h"

#include "io/formula/compile.h"

#include <stdlib.h>
#include <string.h>

/* Lengths of time, in units of 1 / the frequency, over which two, four and six points integrate an
 * exponential to 1e-13. */
static const double SHORT_STEP = 0.002;
static const double MODEST_STEP = 0.3;
static const double PIECE = 1.5;

static HeatGaussRule rule_for(double length)
{
    static const HeatGaussRule rules[] = {{2, 0.5773502691896257, 0.5, 0, 0, 0, 0},
                                          {4, 0.33998104358485626, 0.32607257743127307,
                                           0.8611363115940526, 0.17392742256872693, 0, 0},
                                          {6, 0.2386191860831969, 0.23395696728634552,
                                           0.6612093864662645, 0.1803807865240693,
                                           0.932469514203152, 0.08566224618958517}};
    return rules[(length > SHORT_STEP) + (length > MODEST_STEP)];
}

enum {
    WINDOW_STEPS = 32, /* at least */
    FEW_PIECES = 2,
    MOST_PIECES = 64,
    MOST_CUTS = 3
};

int64_t heat_field_load_bytes(const HeatExpression *expression, int64_t count)
{
    HeatCode code = {0};
    HeatParts parts = {0};
    heat_code_add(&code, expression, &parts, &(int32_t){0}, &(HeatError){0});
    free(code.instructions);
    return count * (3 + parts.count + 1) * (int64_t)sizeof(double);
}

HeatStatus heat_field_load_create(HeatDomain *domain, const HeatExpression *expression,
                                  HeatLoadRegion region, int64_t count, HeatFieldLoad *load,
                                  HeatError *error)
{
    *load = (HeatFieldLoad){domain, .region = region, .count = count, .args.count = count};
    load->places = heat_allocate(3 * (size_t)count, sizeof *load->places, error);
    load->targets = heat_allocate((size_t)count, sizeof *load->targets, error);
    HEAT_TRY(error->status);
    return heat_sampler_create(&domain->problem->grid, expression, 1, &load->sampler, error);
}

void heat_field_load_add(HeatFieldLoad *load, const double at[3], int64_t target)
{
    for (int axis = 0; axis < 3; axis++) {
        load->places[axis * load->count + load->added] = at[axis];
    }
    if (!load->weights.handle) {
        load->targets[load->added] = target;
    }
    load->added++;
}

static void fill_columns(HeatFieldLoad *load, const HeatCode *code, const HeatParts *parts,
                         HeatError *error)
{
    HeatDevice *device = load->domain->device;
    const int64_t count = load->count;
    const int64_t bytes = count * (int64_t)sizeof(double);
    double *values = heat_allocate(parts->count ? (size_t)count : 0, sizeof *values, error);
    load->columns = HEAT_ALLOCATE(device, double, (3 + parts->count) * count);
    heat_device_upload(device, HEAT_QUEUE_MAIN, load->columns.span, load->places, 3 * bytes);
    for (int part = 0; values && part < parts->count; part++) {
        const HeatInstruction *program = code->instructions + parts->starts[part];
#pragma omp parallel for num_threads(device->threads) if (count > 4096)
        for (int64_t n = 0; n < count; n++) {
            values[n] = heat_program_run(program, load->places + n, count, 0, 0);
        }
        heat_device_write(device, heat_span_add(load->columns.span, (3 + part) * bytes), values,
                          bytes);
    }
    heat_device_wait(device, HEAT_QUEUE_MAIN);
    free(values);
}

HeatStatus heat_field_load_upload(HeatFieldLoad *load, HeatError *error)
{
    HeatDevice *device = load->domain->device;
    HeatCode code = {0};
    HeatParts parts = {0};
    if (heat_code_add(&code, load->sampler.expression, &parts, &load->args.start, error) ==
            HEAT_OK &&
        load->count > 0) {
        load->code = HEAT_DUPLICATE(device, HeatInstruction, code.instructions, code.length);
        load->args.has_weights = load->weights.handle != NULL;
        if (!load->args.has_weights) {
            load->device_targets = HEAT_DUPLICATE(device, int64_t, load->targets, load->count);
        }
        fill_columns(load, &code, &parts, error);
    }
    free(code.instructions);
    free(load->targets);
    load->targets = NULL;
    return error->status;
}

void heat_field_load_destroy(HeatFieldLoad *load)
{
    if (load->domain) {
        HEAT_FREE_ALL(load->domain->device, &load->code.span, &load->columns.span,
                      &load->given.span, &load->device_targets.span, &load->weights.span);
        heat_sampler_destroy(&load->sampler);
        heat_load_destroy(&load->on_host);
        free(load->places);
        free(load->targets);
        free(load->host_values);
    }
    *load = (HeatFieldLoad){0};
}

/* ---- On the host ---- */

/* A failure is left with the device, whose errors reach all ranks. */
static void create_on_host(HeatFieldLoad *load)
{
    HeatDevice *device = load->domain->device;
    load->host_values = heat_allocate((size_t)load->count, sizeof(double), &device->error);
    load->given = HEAT_ALLOCATE(device, double, load->count);
    if (heat_load_create(load->domain, load->sampler.expression, load->count, &load->on_host,
                         &device->error) != HEAT_OK ||
        !load->host_values) {
        load->on_host.count = 0;
    }
    for (int64_t n = 0; n < load->on_host.count; n++) {
        for (int axis = 0; axis < 3; axis++) {
            load->on_host.places[n].at[axis] = load->places[axis * load->count + n];
        }
    }
}

static void begin_on_host(HeatFieldLoad *load, double start, double end)
{
    if (!load->on_host.domain) {
        create_on_host(load);
    }
    heat_load_begin_step(&load->on_host, start, end);
    load->args.rule.points = 0;
    load->enclosure.moves = load->on_host.moves;
}

static void upload_stage(HeatFieldLoad *load, HeatStageTimes stage)
{
    HeatDevice *device = load->domain->device;
    const int64_t count = load->on_host.count;
    unsigned signs = 0;
#pragma omp parallel for num_threads(device->threads) reduction(| : signs) if (count > 4096)
    for (int64_t n = 0; n < count; n++) {
        load->host_values[n] = heat_profile_at(load->on_host.places[n].profile, stage);
        signs |= heat_load_sign(load->host_values[n]);
    }
    load->enclosure.signs = signs;
    heat_device_write(device, load->given.span, load->host_values, count * (int64_t)sizeof(double));
}

/* ---- Steps ---- */

/* Windows lie at multiples of a power of two, whatever the time at which a run begins. */
static void enclose_window(HeatFieldLoad *load, double start, double end)
{
    int exponent = 0;
    frexp(end - start, &exponent);
    const double overlap = ldexp(1, exponent);
    const double spacing = WINDOW_STEPS * overlap;
    const double first = floor(start / spacing) * spacing;
    if (first != load->window_start || spacing + overlap != load->window_length) {
        load->window_start = first;
        load->window_length = spacing + overlap;
        load->window = heat_enclosure_nothing();
        heat_enclosure_add(&load->window, load->sampler.formulas[0], &load->region, first,
                           first + load->window_length, SHORT_STEP / overlap);
    }
    load->enclosure = load->window;
}

/* With more switches than cuts, the last part has an infinite frequency. */
static void enclose_step(HeatFieldLoad *load, double start, double end, double cuts[MOST_CUTS])
{
    HeatFormula *formula = load->sampler.formulas[0];
    const HeatLoadRegion *region = &load->region;
    load->enclosure = heat_enclosure_nothing();
    double from = start;
    for (int n = 0; from < end && isfinite(load->enclosure.frequency); n++) {
        double to = end;
        if (n < MOST_CUTS) {
            to = cuts[n] = heat_next_switch(formula, region->lo, region->hi, from, end);
        }
        heat_enclosure_add(&load->enclosure, formula, region, from, to, PIECE / (end - start));
        from = to;
    }
    load->enclosure.moves |= cuts[0] < end;
}

void heat_field_load_begin_step(HeatFieldLoad *load, double start, double end)
{
    const HeatEnclosure *enclosure = &load->enclosure;
    const double length = end - start;
    double cuts[MOST_CUTS] = {end, end, end};
    enclose_window(load, start, end);
    if (!(enclosure->frequency * length < FEW_PIECES * PIECE)) {
        enclose_step(load, start, end, cuts);
    }
    if (!(enclosure->frequency * length < MOST_PIECES * PIECE && length > 0)) {
        begin_on_host(load, start, end);
        return;
    }
    // clang-format off
    load->args = (HeatLoadArgs){
        load->count, load->args.start, load->args.has_weights, rule_for(enclosure->frequency * length),
        start, cuts[0], cuts[1], cuts[2], end, enclosure->frequency / PIECE,
        enclosure->lo[0], enclosure->hi[0], enclosure->lo[1], enclosure->hi[1], enclosure->lo[2], enclosure->hi[2],
        .stage = {0, 0}};
    // clang-format on
}

static HeatLoadArgs at_instant(const HeatFieldLoad *load, double time)
{
    // clang-format off
    return (HeatLoadArgs){load->count, load->args.start, load->args.has_weights,
                          {1, .inner_weight = 1}, time, time, time, time, time, 0,
                          -INFINITY, INFINITY, -INFINITY, INFINITY, -INFINITY, INFINITY, {0, 0}};
    // clang-format on
}

void heat_field_load_set(HeatFieldLoad *load, HeatMoment moment, HEAT_ARRAY(double) values)
{
    HeatLoadArgs args = moment.stages ? load->args : at_instant(load, moment.time);
    if (moment.stages) {
        args.stage = heat_stage_times(moment.stages, moment.stage);
    }
    if (args.rule.points == 0 && load->count > 0) {
        upload_stage(load, args.stage);
    }
    HEAT_LAUNCH(load->domain->device, evaluate_load, &args, heat_box_of_size(load->count, 1, 1),
                .code = load->code, .columns = load->columns, .given = load->given,
                .targets = load->device_targets, .weights = load->weights, .values = values);
}
