#include "operator/sources/source.h"

#include "base/stream.h"
#include "operator/body/kinds.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TILE_CELLS = 512
};

typedef struct {
    HeatDomain *domain;
    HEAT_ARRAY(uint8_t) kinds;
    int index;
    HeatPowerTerm *term;
    HeatShares shares;
    HeatSampler density;
    double *fractions, *values; /* of one part */
    uint8_t *part_kinds;
    HeatHeatedList *list; /* NULL if the term is dense */
    HeatVolumeSum volume;
    double sum; /* of the weights */
    unsigned signs;
    HeatError *error;
} Sampling;

HeatSourceName heat_source_name(const HeatCase *problem, int index)
{
    const HeatPowerSource *source = &problem->sources[index];
    HeatSourceName name;
    if (source->file) {
        snprintf(name.chars, sizeof name.chars, "%.280s:%d: sources[%d]", source->file,
                 source->line, index);
    } else {
        snprintf(name.chars, sizeof name.chars, "--set sources[%d]", index);
    }
    return name;
}

int heat_source_reaching(const HeatCase *problem, HeatBox cell)
{
    for (int n = 0; n < problem->source_count; n++) {
        HeatError error = {0};
        HeatShares shares;
        double share = 0;
        if (!heat_shares_create(&problem->grid, &problem->sources[n].shape, 1, &shares, &error)) {
            heat_shares_fill(&shares, cell, &share);
        }
        heat_shares_destroy(&shares);
        if (share > 0) {
            return n;
        }
    }
    return -1;
}

/* ---- A part of the block ---- */

static HeatStatus refuse(const Sampling *sampling, const char *key, HeatBox cell)
{
    const HeatCase *problem = sampling->domain->problem;
    const HeatGrid *grid = &problem->grid;
    return heat_fail(sampling->error, HEAT_BAD_INPUT,
                     "%s.%s: is not finite at x = %g, y = %g, z = %g",
                     heat_source_name(problem, sampling->index).chars, key,
                     heat_grid_coordinate(grid, 0, (double)cell.lo[0]),
                     heat_grid_coordinate(grid, 1, (double)cell.lo[1]),
                     heat_grid_coordinate(grid, 2, (double)cell.lo[2]));
}

/* A source may have the shape of a region that lies in a perfect insulator. What it would spill
 * into that could never leave, and the case would have no steady state. */
static bool is_spilt(Sampling *sampling, HeatBox part, int64_t n)
{
    const HeatCase *problem = sampling->domain->problem;
    const double *k = problem->materials[sampling->part_kinds[n]].conductivity;
    return heat_case_is_steady(problem) && k[0] + k[1] + k[2] == 0 &&
           !heat_shares_hold_centre(&sampling->shares, heat_box_cell_at(part, n));
}

/* A density need not be defined outside its shape, where a cut cell's centre may lie. */
static HeatStatus mend_density(Sampling *sampling, HeatBox cell, double *density)
{
    if (!heat_shares_hold_centre(&sampling->shares, cell)) {
        double index[3];
        heat_shares_find_inside(&sampling->shares, cell, index);
        *density = heat_sampler_at(&sampling->density, index, 0);
    }
    return isfinite(*density) ? HEAT_OK : refuse(sampling, "power_density", cell);
}

static void read_kinds(const Sampling *sampling, HeatBox part)
{
    HeatDomain *domain = sampling->domain;
    if (heat_case_has_kinds(domain->problem)) {
        heat_block_read(domain->device, &domain->block, sampling->kinds.span, 1, part,
                        sampling->part_kinds);
    }
}

/* Leaves each cell's weight in `values`: its density, times the volume that it has in the shape.
 * The part's kinds must have been read. */
static HeatStatus sample_part(Sampling *sampling, HeatBox part)
{
    HeatDomain *domain = sampling->domain;
    const HeatGrid *grid = &domain->problem->grid;
    const bool is_plain = heat_grid_is_plain(grid);
    heat_shares_fill(&sampling->shares, part, sampling->fractions);
    heat_sampler_fill(&sampling->density, part, 0, sampling->values);
    int64_t n = -1;
    HEAT_FOR_CELLS (part, i, j, k) {
        n++;
        const double share = sampling->fractions[n];
        double *value = &sampling->values[n];
        if (isnan(share)) {
            return refuse(sampling, "where", heat_box_cell_at(part, n));
        }
        if (share == 0 || sampling->part_kinds[n] >= domain->problem->material_count ||
            (share < 1 && is_spilt(sampling, part, n))) {
            *value = 0;
            continue;
        }
        if (!isfinite(*value)) {
            HEAT_TRY(mend_density(sampling, heat_box_cell_at(part, n), value));
        }
        const double volume =
            is_plain ? share : share * heat_grid_relative_volume(grid, (int64_t[]){i, j, k});
        *value *= volume;
        heat_volume_sum_add(&sampling->volume, volume);
        sampling->sum += *value;
        sampling->signs |= heat_load_sign(*value);
    }
    return HEAT_OK;
}

/* ---- The whole block ---- */

/* A thread's sampling, with formulas of its own. */
typedef struct {
    Sampling sampling;
    HeatError error;
} Worker;

static void create_worker(const Sampling *whole, Worker *worker)
{
    const HeatGrid *grid = &whole->domain->problem->grid;
    Sampling *own = &worker->sampling;
    *own = (Sampling){.domain = whole->domain, .index = whole->index, .error = &worker->error};
    heat_shares_create(grid, whole->shares.shape, 1, &own->shares, whole->error);
    heat_sampler_create(grid, whole->density.expression, 1, &own->density, whole->error);
    own->shares.by_centres = whole->shares.by_centres;
}

/* Pieces are added up in their order, so the sum does not depend on the threads. */
static void sample_in_pieces(Sampling *whole, HeatBox part, Worker *workers, int threads)
{
    const int64_t pieces = heat_stream_part_count(part, HEAT_THREAD_CELLS);
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads)
    for (int64_t n = 0; n < pieces; n++) {
        const HeatBox piece = heat_stream_part(part, HEAT_THREAD_CELLS, n);
        const int64_t first = heat_box_offset(part, piece.lo[0], piece.lo[1], piece.lo[2]);
        Sampling own = workers[omp_get_thread_num()].sampling;
        own.fractions = whole->fractions + first;
        own.values = whole->values + first;
        own.part_kinds = whole->part_kinds + first;
        sample_part(&own, piece);
#pragma omp ordered
        {
            for (int digit = 0; digit < HEAT_VOLUME_DIGITS; digit++) {
                whole->volume.digits[digit] += own.volume.digits[digit];
            }
            whole->sum += own.sum;
            whole->signs |= own.signs;
            if (whole->error->status == HEAT_OK) {
                *whole->error = *own.error;
            }
        }
    }
}

static void store_densely(Sampling *sampling)
{
    HeatDevice *device = sampling->domain->device;
    HeatPowerTerm *term = sampling->term;
    HeatError *error = sampling->error;
    const HeatBlock dense = {.layout = heat_layout_dense(term->box)};
    const int threads = heat_stream_threads(term->box, device->threads);
    Worker *workers = heat_allocate((size_t)threads, sizeof *workers, error);
    for (int n = 0; workers && n < threads; n++) {
        create_worker(sampling, &workers[n]);
    }
    term->densities = HEAT_ALLOCATE(device, double, heat_box_count(term->box));
    HEAT_FOR_PARTS (term->box, part) {
        if (workers && error->status == HEAT_OK) {
            read_kinds(sampling, part);
            sample_in_pieces(sampling, part, workers, threads);
            heat_block_write(device, &dense, term->densities.span, 8, part, sampling->values);
        }
    }
    for (int n = 0; workers && n < threads; n++) {
        heat_shares_destroy(&workers[n].sampling.shares);
        heat_sampler_destroy(&workers[n].sampling.density);
    }
    free(workers);
}

static void list_tile(void *context, HeatBox tile, bool is_cut)
{
    (void)is_cut;
    Sampling *sampling = context;
    const HeatLayout layout = sampling->domain->block.layout;
    HEAT_FOR_PARTS (tile, part) {
        if (sampling->error->status != HEAT_OK) {
            continue;
        }
        read_kinds(sampling, part);
        if (sample_part(sampling, part) != HEAT_OK ||
            heat_heated_reserve(sampling->list, heat_box_count(part), sampling->error) != HEAT_OK) {
            continue;
        }
        const double *value = sampling->values;
        HEAT_FOR_CELLS (part, i, j, k) {
            if (*value++ != 0) {
                heat_heated_add(sampling->list, heat_layout_at(layout, i, j, k), sampling->index,
                                value[-1]);
            }
        }
    }
}

static void store(Sampling *sampling)
{
    const HeatFootprint footprint =
        heat_shares_footprint(&sampling->shares, sampling->domain->solved, 1);
    const size_t cells = heat_stream_buffer_cells(footprint.hull);
    heat_device_free(sampling->domain->device, &sampling->term->densities.span);
    sampling->term->box = footprint.hull;
    sampling->fractions = heat_allocate(cells, sizeof(double), sampling->error);
    sampling->values = heat_allocate(cells, sizeof(double), sampling->error);
    sampling->part_kinds = heat_allocate(cells, 1, sampling->error);
    if (sampling->list) {
        heat_shares_tile(&sampling->shares, footprint.hull, TILE_CELLS, list_tile, sampling);
    } else {
        store_densely(sampling);
    }
    free(sampling->fractions);
    free(sampling->values);
    free(sampling->part_kinds);
}

/* Returns how many cells' worth of the body it heats, on all ranks. Collective. */
static double store_and_measure(Sampling *sampling)
{
    if (sampling->error->status == HEAT_OK) {
        store(sampling);
    }
    if (heat_domain_agree(sampling->domain, sampling->error) != HEAT_OK) {
        return NAN;
    }
    double cells = 0;
    heat_volume_sums_total(sampling->domain->comm, &sampling->volume, 1, &cells);
    return cells;
}

/* What was stored for a density of 1 becomes the weights of its cells. */
static void create_moving(HeatDomain *domain, const HeatPowerSource *source, HeatPowerTerm *term,
                          HeatError *error)
{
    const HeatGrid *grid = &domain->problem->grid;
    HeatLoadRegion region = {
        .places = 1, .is_filled = !source->shape.has_where && !domain->problem->surrounding_count};
    for (int axis = 0; axis < grid->dims; axis++) {
        const int64_t first = heat_grid_cell_of(
            grid, axis, fmax(source->shape.lo[axis], heat_grid_coordinate(grid, axis, 0)));
        const int64_t last = heat_grid_cell_of(
            grid, axis,
            fmin(source->shape.hi[axis],
                 heat_grid_coordinate(grid, axis, (double)grid->count[axis] - 1)));
        region.lo[axis] = heat_grid_coordinate(grid, axis, (double)heat_least(first, last));
        region.hi[axis] = heat_grid_coordinate(grid, axis, (double)heat_most(first, last));
        region.places *= (double)(heat_most(last - first, 0) + 1);
    }
    const int64_t count = heat_box_count(term->box);
    if (heat_field_load_create(domain, &source->power, region, count, &term->moving, error)) {
        return;
    }
    term->moving.weights = term->densities;
    term->densities = HEAT_ALLOCATE(domain->device, double, count);
    HEAT_FOR_CELLS (term->box, i, j, k) {
        const double at[3] = {heat_grid_coordinate(grid, 0, (double)i),
                              heat_grid_coordinate(grid, 1, (double)j),
                              heat_grid_coordinate(grid, 2, (double)k)};
        heat_field_load_add(&term->moving, at, 0);
    }
    heat_field_load_upload(&term->moving, error);
}

void heat_term_move(HeatPowerTerm *term, HeatMoment moment)
{
    heat_field_load_set(&term->moving, moment, term->densities);
    term->signs = term->moving.enclosure.signs;
}

double heat_term_weight(const HeatPowerTerm *term)
{
    double tallies[2] = {term->weight};
    if (term->moving.count > 0) {
        const HeatDiagnosticArgs args = {.layout = heat_layout_dense(term->box)};
        HEAT_REDUCE(term->moving.domain->device, tallies, total, &args, term->box,
                    .field = term->densities, .kinds = HEAT_NO_ARRAY(uint8_t),
                    .volumes = HEAT_NO_ARRAY(double));
    }
    return tallies[0];
}

HeatStatus heat_term_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, int index,
                            HeatPowerTerm *term, HeatHeatedList *list, HeatError *error)
{
    const HeatCase *problem = domain->problem;
    const HeatPowerSource *source = &problem->sources[index];
    const int threads = domain->device->threads;
    *term = (HeatPowerTerm){.scale = source->scale.value};
    const bool moves = source->power.uses & HEAT_USES_T;
    const HeatExpression one = {.value = 1};
    Sampling sampling = {domain, kinds, index, term, .error = error};
    sampling.list = heat_source_is_wide(problem, index) ? NULL : list;
    if (!heat_shares_create(&problem->grid, &source->shape, threads, &sampling.shares, error) &&
        !heat_sampler_create(&problem->grid, moves ? &one : &source->power, threads,
                             &sampling.density, error) &&
        source->scale.uses) {
        heat_load_create(domain, &source->scale, 1, &term->scaling, error);
    }
    double cells = store_and_measure(&sampling);
    if (cells == 0 && source->shape.has_where) { /* x == 0.5 has no volume, but may pick cells */
        sampling.shares.by_centres = true;
        cells = store_and_measure(&sampling);
    }
    heat_shares_destroy(&sampling.shares);
    heat_sampler_destroy(&sampling.density);
    HEAT_TRY(error->status);

    if (cells == 0 && source->is_total) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: holds no part of any solved cell, so its power has nowhere to go",
                         heat_source_name(problem, index).chars);
    }
    if (cells == 0) {
        heat_tell(&domain->listener, "%s: holds no part of any solved cell, and heats nothing",
                  heat_source_name(problem, index).chars);
    }
    term->factor = source->is_total ? 1 / cells : heat_grid_plain_volume(&problem->grid);
    term->weight = sampling.sum;
    term->signs = sampling.signs;
    if (moves) {
        create_moving(domain, source, term, error);
        return heat_domain_agree(domain, error);
    }
    return HEAT_OK;
}

void heat_term_destroy(HeatDomain *domain, HeatPowerTerm *term)
{
    heat_device_free(domain->device, &term->densities.span);
    heat_load_destroy(&term->scaling);
    heat_field_load_destroy(&term->moving);
}

/* ---- From the case alone ---- */

void heat_source_tile(const HeatCase *problem, int index, HeatBox box, HeatTileVisitor *visit,
                      void *context)
{
    HeatError error = {0};
    HeatShares shares;
    if (problem->sources[index].beam) {
        return;
    }
    if (!heat_shares_create(&problem->grid, &problem->sources[index].shape, 1, &shares, &error)) {
        heat_shares_tile(&shares, box, heat_most(heat_box_count(box) >> 14, 8), visit, context);
    }
    heat_shares_destroy(&shares);
}

static void count_tile(void *context, HeatBox tile, bool is_cut)
{
    (void)is_cut;
    *(int64_t *)context += heat_box_count(tile);
}

int64_t heat_source_count_cells(const HeatCase *problem, int index, HeatBox box)
{
    int64_t cells = 0;
    heat_source_tile(problem, index, box, count_tile, &cells);
    return cells;
}

bool heat_source_is_wide(const HeatCase *problem, int index)
{
    const HeatBox grid = heat_grid_box(&problem->grid);
    return problem->sources[index].power.uses & HEAT_USES_T ||
           (!problem->sources[index].floorplan &&
            2 * heat_source_count_cells(problem, index, grid) > heat_box_count(grid));
}
