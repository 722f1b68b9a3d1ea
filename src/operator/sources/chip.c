#include "operator/sources/chip.h"

#include "base/stream.h"
#include "operator/body/kinds.h"
#include "operator/sources/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    RUN_CELLS = 128
};

/* ---- Set-up ---- */

/* One floorplan on this rank. */
typedef struct {
    HeatDomain *domain;
    HeatBox box;
    uint8_t *kinds; /* of all that */
    double *shares; /* of one part */
    HeatHeatedList *list;
} Die;

static HeatStatus list_part(const Die *die, HeatBox part, int channel, HeatVolumeSum *volume,
                            HeatError *error)
{
    const HeatCase *problem = die->domain->problem;
    HEAT_TRY(heat_heated_reserve(die->list, heat_box_count(part), error));
    HEAT_FOR_CELLS (part, i, j, k) {
        const double weight = die->shares[heat_box_offset(part, i, j, k)] *
                              heat_grid_relative_volume(&problem->grid, (int64_t[]){i, j, k});
        if (weight > 0 &&
            die->kinds[heat_box_offset(die->box, i, j, k)] < problem->material_count) {
            heat_heated_add(die->list, heat_layout_at(die->domain->block.layout, i, j, k), channel,
                            weight);
            heat_volume_sum_add(volume, weight);
        }
    }
    return HEAT_OK;
}

static HeatShape shape_of(const HeatPowerSource *source, int block)
{
    HeatShape shape = source->shape;
    memcpy(shape.lo, source->floorplan->blocks[block].lo, 2 * sizeof(double));
    memcpy(shape.hi, source->floorplan->blocks[block].hi, 2 * sizeof(double));
    return shape;
}

static void list_block(const Die *die, HeatShape shape, int channel, HeatVolumeSum *volume,
                       HeatError *error)
{
    HeatShares shares;
    if (heat_shares_create(&die->domain->problem->grid, &shape, 1, &shares, error) == HEAT_OK) {
        const HeatBox box = heat_box_intersect(shares.bounds, die->box);
        HEAT_FOR_PARTS (box, part) {
            heat_shares_fill(&shares, part, die->shares);
            list_part(die, part, channel, volume, error);
        }
    }
    heat_shares_destroy(&shares);
}

static void list_die(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, const HeatPowerSource *source,
                     int channel, HeatVolumeSum *volumes, HeatHeatedList *list, HeatError *error)
{
    HeatShares outline;
    heat_shares_create(&domain->problem->grid, &source->shape, 1, &outline, error);
    /* A small block snaps to the faces less readily than the outline does. */
    Die die = {domain, heat_box_intersect(heat_box_grow(outline.bounds, 3, 1), domain->solved),
               .list = list};
    heat_shares_destroy(&outline);
    die.kinds = heat_allocate((size_t)heat_box_count(die.box), 1, error);
    die.shares = heat_allocate(heat_stream_buffer_cells(die.box), sizeof(double), error);
    if (error->status == HEAT_OK && !heat_box_is_empty(die.box)) {
        heat_block_read(domain->device, &domain->block, kinds.span, 1, die.box, die.kinds);
    }
    for (int n = 0; n < source->floorplan->block_count && error->status == HEAT_OK; n++) {
        list_block(&die, shape_of(source, n), channel + n, &volumes[n], error);
    }
    free(die.kinds);
    free(die.shares);
}

static void cut_into_runs(HeatChips *chips, const HeatHeatedCell *cells, int64_t count,
                          HeatError *error)
{
    HeatDevice *device = chips->domain->device;
    const size_t most = (size_t)(count / RUN_CELLS + chips->count);
    uint32_t *starts = heat_allocate(most + 1, sizeof *starts, error);
    chips->run_blocks = heat_allocate(most, sizeof *chips->run_blocks, error);
    chips->host_results = heat_allocate(2 * most, sizeof *chips->host_results, error);
    if (count > UINT32_MAX) {
        heat_error_record(error, HEAT_BAD_INPUT, "the floorplans hold over 2^32 cells of one rank");
    }
    if (starts && chips->run_blocks && error->status == HEAT_OK) {
        int64_t runs = 0;
        for (int64_t n = 0; n < count; n++) {
            const int block =
                heat_heated_channel(cells[n].key) - chips->domain->problem->source_count;
            if (n == 0 || block != chips->run_blocks[runs - 1] ||
                n - starts[runs - 1] == RUN_CELLS) {
                chips->run_blocks[runs] = block;
                starts[runs++] = (uint32_t)n;
            }
        }
        starts[runs] = (uint32_t)count;
        chips->run_count = runs;
        chips->cells = HEAT_DUPLICATE(device, HeatHeatedCell, cells, count);
        chips->starts = HEAT_DUPLICATE(device, uint32_t, starts, runs + 1);
        chips->results = HEAT_ALLOCATE(device, double, 2 * runs);
    }
    free(starts);
}

/* A wrong offset or z would otherwise crowd the watts into what is left, and nobody would know. */
static HeatStatus review_die(const HeatDomain *domain, int index, const double *volumes,
                             HeatError *error)
{
    const HeatCase *problem = domain->problem;
    const HeatFloorplan *plan = problem->sources[index].floorplan;
    int worst = 0;
    double least = 1;
    for (int n = 0; n < plan->block_count; n++) {
        const HeatShape shape = shape_of(&problem->sources[index], n);
        double held = volumes[n] * heat_grid_plain_volume(&problem->grid);
        for (int axis = 0; axis < problem->grid.dims; axis++) {
            held /= shape.hi[axis] - shape.lo[axis];
        }
        worst = held < least ? n : worst;
        least = fmin(least, held);
    }
    const HeatSourceName name = heat_source_name(problem, index);
    const HeatChipBlock *block = &plan->blocks[worst];
    if (least == 0) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: the block '%.60s' of %s:%" PRId64
                         ", at x = %g to %g and y = %g to %g, "
                         "holds no part of any solved cell: see the source's offset and z",
                         name.chars, block->name, plan->file, block->line, block->lo[0],
                         block->hi[0], block->lo[1], block->hi[1]);
    }
    if (least < 0.99) {
        heat_tell(&domain->listener,
                  "%s: only %.3g%% of the block of %s:%" PRId64 " lies in solved cells, and they "
                  "get all its power",
                  name.chars, 100 * least, plan->file, block->line);
    }
    int unused = plan->column_count;
    for (int n = 0; n < problem->source_count; n++) {
        const HeatFloorplan *other = problem->sources[n].floorplan;
        if (other && strcmp(other->trace, plan->trace) == 0) {
            unused = n < index ? 0 : unused - other->block_count;
        }
    }
    if (unused > 0) {
        heat_tell(&domain->listener, "%s.trace: %d of its %d columns belong to no block",
                  name.chars, unused, plan->column_count);
    }
    if (plan->line_with_extras) {
        heat_tell(&domain->listener,
                  "%s:%" PRId64 ": a block's own heat capacity and resistivity are ignored: give "
                  "it a region",
                  plan->file, plan->line_with_extras);
    }
    return HEAT_OK;
}

HeatStatus heat_chips_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, HeatChips *chips,
                             HeatHeatedList *list, HeatError *error)
{
    const HeatCase *problem = domain->problem;
    *chips = (HeatChips){.domain = domain, .count = heat_case_block_count(problem)};
    if (chips->count == 0) {
        return HEAT_OK;
    }
    const int64_t listed = list->count;
    HeatVolumeSum *sums = heat_allocate((size_t)chips->count, sizeof *sums, error);
    chips->volumes = heat_allocate((size_t)chips->count, sizeof *chips->volumes, error);
    for (int n = 0, first = 0; n < problem->source_count && error->status == HEAT_OK; n++) {
        const HeatPowerSource *source = &problem->sources[n];
        if (source->floorplan) {
            list_die(domain, kinds, source, problem->source_count + first, sums + first, list,
                     error);
            first += source->floorplan->block_count;
        }
    }
    cut_into_runs(chips, list->cells ? list->cells + listed : NULL, list->count - listed, error);
    if (heat_domain_agree(domain, error) == HEAT_OK) {
        heat_volume_sums_total(domain->comm, sums, chips->count, chips->volumes);
    }
    free(sums);
    for (int n = 0, first = 0; n < problem->source_count && error->status == HEAT_OK; n++) {
        if (problem->sources[n].floorplan) {
            review_die(domain, n, chips->volumes + first, error);
            first += problem->sources[n].floorplan->block_count;
        }
    }
    return error->status;
}

void heat_chips_destroy(HeatChips *chips)
{
    if (chips->domain) {
        HEAT_FREE_ALL(chips->domain->device, &chips->cells.span, &chips->starts.span,
                      &chips->results.span);
    }
    free(chips->volumes);
    free(chips->run_blocks);
    free(chips->host_results);
}

/* ---- Temperatures ---- */

void heat_chips_measure(const HeatChips *chips, HEAT_ARRAY(double) field, double *means,
                        double *maxima)
{
    HeatDevice *device = chips->domain->device;
    const HeatListedArgs none = {0};
    HEAT_LAUNCH(device, block_runs, &none, heat_box_of_size(chips->run_count, 1, 1),
                .cells = chips->cells, .starts = chips->starts, .field = field,
                .results = chips->results);
    const bool has_failed =
        heat_device_read(device, chips->host_results, chips->results.span,
                         2 * chips->run_count * (int64_t)sizeof(double)) != HEAT_OK;
    for (int block = 0; block < chips->count; block++) {
        means[block] = has_failed ? NAN : 0;
        maxima[block] = has_failed ? NAN : -INFINITY;
    }
    for (int64_t run = 0; run < chips->run_count; run++) {
        const int block = chips->run_blocks[run];
        means[block] += chips->host_results[2 * run] / chips->volumes[block];
        maxima[block] = heat_max_or_nan(maxima[block], chips->host_results[2 * run + 1]);
    }
    heat_comm_sum(chips->domain->comm, means, chips->count);
    heat_comm_max(chips->domain->comm, maxima, chips->count);
}

/* ---- The trace ---- */

/* A time in rows. One that only rounding keeps from a row's end is on it. */
static double rows_to(const HeatFloorplan *plan, double time)
{
    const double rows = time / plan->interval;
    return fabs(rows - rint(rows)) <= 1e-14 * rows ? rint(rows) : rows;
}

static int64_t row_at(const HeatFloorplan *plan, double rows)
{
    return (int64_t)fmin(rows, (double)(plan->row_count - 1));
}

int64_t heat_floorplan_row(const HeatFloorplan *plan, double start, double end)
{
    const int64_t row = row_at(plan, rows_to(plan, start));
    return row == plan->row_count - 1 || rows_to(plan, end) <= (double)(row + 1) ? row : -1;
}

/* Stages get a third of the slope of the line that fits best, so that no row counts negatively. */
void heat_floorplan_watts(const HeatFloorplan *plan, double start, double end, double stage_offset,
                          double *watts)
{
    const int64_t only = heat_floorplan_row(plan, start, end);
    const size_t bytes = (size_t)plan->block_count * sizeof *watts;
    if (only >= 0) {
        memcpy(watts, plan->watts + only * plan->block_count, bytes);
        return;
    }
    memset(watts, 0, bytes);
    const double from = rows_to(plan, start);
    const double span = rows_to(plan, end) - from;
    double before = 0;
    for (int64_t row = row_at(plan, from); before < 1; row++) {
        const double after =
            row < plan->row_count - 1 ? fmin(((double)(row + 1) - from) / span, 1) : 1;
        const double weight = (after - before) * (1 + 2 * stage_offset * (before + after - 1));
        for (int block = 0; block < plan->block_count; block++) {
            watts[block] += weight * plan->watts[row * plan->block_count + block];
        }
        before = after;
    }
}

double heat_floorplan_next_switch(const HeatFloorplan *plan, double from, double to)
{
    const int64_t row = row_at(plan, rows_to(plan, from));
    return row < plan->row_count - 1 ? fmin(to, (double)(row + 1) * plan->interval) : to;
}
