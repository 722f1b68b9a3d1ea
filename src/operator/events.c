#include "operator/events.h"

#include "operator/materials/melting.h"
#include "operator/operator.h"

#include <stdlib.h>

/* Of the buffer. A launch may have so many cells, and the host waits once for that many. */
static int64_t capacity_for(const HeatBlock *block)
{
    const int64_t cells = heat_box_count(block->owned);
    return heat_least(heat_most(cells / 8, heat_least(4 * cells, 1 << 18)), 1 << 30);
}

int64_t heat_events_estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    const HeatOutput *output = &problem->output;
    return (output->peak + output->solidification) * block->items * (int64_t)sizeof(double) +
           output->solidification * capacity_for(block) * (int64_t)sizeof(HeatEvent);
}

/* That of the liquid as it begins to freeze, over the typical one. */
static double liquid_capacity(const HeatSubstances *all, int kind, double liquidus)
{
    const double above = liquidus + 1e-9 * fmax(fabs(liquidus), 1);
    return heat_piecewise_value(all->list.pieces, all->by_kind[kind].capacity, above);
}

static void upload_melts(HeatOperator *op)
{
    const HeatCase *problem = op->domain->problem;
    HeatMelt melts[HEAT_MAX_KINDS + 1];
    for (int kind = 0; kind <= heat_kind_outside(problem); kind++) {
        melts[kind] = heat_kind_melt(problem, kind);
        if (melts[kind].latent > 0 && op->substances.by_kind) {
            melts[kind].latent /= liquid_capacity(&op->substances, kind, melts[kind].liquidus);
        }
        op->events.args.lowest_liquidus =
            fmin(op->events.args.lowest_liquidus, melts[kind].liquidus);
    }
    op->events.melts =
        HEAT_DUPLICATE(op->domain->device, HeatMelt, melts, heat_kind_outside(problem) + 1);
}

void heat_events_create(HeatOperator *op, HEAT_ARRAY(double) field)
{
    const HeatCase *problem = op->domain->problem;
    const HeatBlock *block = &op->domain->block;
    HeatDevice *device = op->domain->device;
    HeatEvents *events = &op->events;
    events->args = (HeatEventArgs){.layout = block->layout,
                                   .whole = heat_layout_dense(heat_grid_box(&problem->grid)),
                                   .fractions = heat_field_fractions(problem, block),
                                   .lowest_liquidus = INFINITY};
    if (problem->output.peak) {
        events->peak = HEAT_BLOCK_ALLOCATE(device, block, double);
        heat_block_copy(device, block, block->owned, field, events->peak);
    }
    if (problem->output.solidification) {
        upload_melts(op);
        events->melted_at = HEAT_BLOCK_ALLOCATE(device, block, double);
        const HeatFillArgs never = {block->layout, -1};
        HEAT_LAUNCH(device, fill, &never, block->owned, .to = events->melted_at);
        events->capacity = capacity_for(block);
        events->buffer = HEAT_ALLOCATE(device, HeatEvent, events->capacity);
        events->counter = HEAT_ALLOCATE(device, uint32_t, 1);
    }
}

void heat_events_destroy(HeatOperator *op)
{
    HeatEvents *events = &op->events;
    HEAT_FREE_ALL(op->domain->device, &events->peak.span, &events->melted_at.span,
                  &events->melts.span, &events->buffer.span, &events->counter.span);
    free(events->found);
    *events = (HeatEvents){0};
}

static void drain(HeatEvents *events, HeatDevice *device, int64_t count)
{
    static const uint32_t none = 0;
    if (HEAT_RESERVE(events->found, events->found_capacity, events->found_count + count,
                     &events->error)) {
        heat_device_download(device, HEAT_QUEUE_MAIN, events->found + events->found_count,
                             events->buffer.span, count * (int64_t)sizeof(HeatEvent));
        events->found_count += count;
    }
    heat_device_write(device, events->counter.span, &none, sizeof none);
}

/* Makes sure that the buffer has room for `room` more events. */
static void make_room(HeatEvents *events, HeatDevice *device, int64_t room)
{
    if (events->most_waiting + room <= events->capacity) {
        return;
    }
    uint32_t count = 0;
    heat_device_read(device, &count, events->counter.span, sizeof count);
    events->most_waiting = count;
    if (count + room > events->capacity || count > events->capacity / 2) {
        drain(events, device, count);
        events->most_waiting = 0;
    }
}

static void note(HeatOperator *op, HeatBox box, HEAT_ARRAY(double) before, HEAT_ARRAY(double) after,
                 const HeatEventArgs *args)
{
    HeatDevice *device = op->domain->device;
    HeatEvents *events = &op->events;
    if (events->peak.handle) {
        HEAT_LAUNCH(device, raise_peak, args, op->domain->solved, .after = after,
                    .peak = events->peak);
    }
    box = heat_box_intersect(box, op->domain->solved);
    const int64_t parts = events->capacity > 0 ? heat_stream_part_count(box, events->capacity) : 0;
    for (int64_t n = 0; n < parts; n++) {
        const HeatBox part = heat_stream_part(box, events->capacity, n);
        make_room(events, device, heat_box_count(part));
        events->most_waiting += heat_box_count(part);
        HEAT_LAUNCH(device, cross_liquidus, args, part, .before = before, .after = after,
                    .kinds = op->kinds, .melts = events->melts, .melted_at = events->melted_at,
                    .events = events->buffer, .count = events->counter);
    }
}

void heat_events_note(HeatOperator *op, HeatBox box, HEAT_ARRAY(double) before,
                      HEAT_ARRAY(double) after, double start, double end)
{
    HeatEventArgs args = op->events.args;
    args.start = start;
    args.end = end;
    note(op, box, before, after, &args);
}

void heat_events_note_long_step(HeatOperator *op, HEAT_ARRAY(double) before,
                                HEAT_ARRAY(double) after)
{
    HeatEventArgs args = op->events.args;
    args.start = op->start;
    args.end = op->end;
    args.knows_ghosts_after = true;
    if (op->domain->problem->output.solidification) {
        heat_halo_exchange(op->domain->halo, before.span);
        heat_halo_exchange(op->domain->halo, after.span);
    }
    note(op, op->domain->solved, before, after, &args);
}

HeatStatus heat_events_take(HeatOperator *op, HeatEvent **taken, int64_t *count, HeatError *error)
{
    HeatEvents *events = &op->events;
    make_room(events, op->domain->device, events->capacity);
    *taken = events->found;
    *count = events->found_count;
    events->found = NULL;
    events->found_count = events->found_capacity = 0;
    if (events->error.status != HEAT_OK) {
        *error = events->error;
    }
    return heat_device_report(op->domain->device, error);
}
