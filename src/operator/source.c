#include "operator/source.h"

#include "base/stream.h"
#include "operator/share.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SPARSE = 4, /* a source that fills less than one in so many cells of its box lists them */
    TILE_CELLS = 512,
    DIGITS = 6, /* of a sum of shares: the whole cells, and five places after the point */
    DIGIT_BITS = 26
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
    HeatHeatedCell *list;
    uint64_t volume[DIGITS]; /* in cells. Integers add up to the same bits on any split */
    double sum;              /* of the densities */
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

static void add_volume(uint64_t volume[DIGITS], double share)
{
    for (int digit = 0; digit < DIGITS && share > 0; digit++) {
        const uint64_t whole = (uint64_t)share;
        volume[digit] += whole;
        share = (share - (double)whole) * (1 << DIGIT_BITS);
    }
}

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

/* Leaves each cell's density, times its share, in `values`. */
static HeatStatus sample_part(Sampling *sampling, HeatBox part)
{
    HeatDomain *domain = sampling->domain;
    heat_shares_fill(&sampling->shares, part, sampling->fractions);
    heat_sampler_fill(&sampling->density, part, 0, sampling->values);
    heat_block_read(domain->device, &domain->block, sampling->kinds.span, 1, part,
                    sampling->part_kinds);
    for (int64_t n = 0, count = heat_box_count(part); n < count; n++) {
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
        *value *= share;
        add_volume(sampling->volume, share);
        sampling->sum += *value;
        sampling->term->signs |= heat_load_sign(*value);
    }
    return HEAT_OK;
}

/* ---- The whole block ---- */

static void store_densely(Sampling *sampling)
{
    HeatDevice *device = sampling->domain->device;
    HeatPowerTerm *term = sampling->term;
    const HeatBlock dense = {.layout = heat_layout_dense(term->box)};
    term->listed = -1;
    term->densities = HEAT_ALLOCATE(device, double, heat_box_count(term->box));
    HEAT_FOR_PARTS (term->box, part) {
        if (sampling->error->status == HEAT_OK && sample_part(sampling, part) == HEAT_OK) {
            heat_block_write(device, &dense, term->densities.span, 8, part, sampling->values);
        }
    }
}

static void list_tile(void *context, HeatBox tile, bool is_cut)
{
    (void)is_cut;
    Sampling *sampling = context;
    const HeatLayout layout = sampling->domain->block.layout;
    HEAT_FOR_PARTS (tile, part) {
        if (sampling->error->status != HEAT_OK || sample_part(sampling, part) != HEAT_OK) {
            continue;
        }
        const double *value = sampling->values;
        HEAT_FOR_CELLS (part, i, j, k) {
            if (*value++ != 0) {
                sampling->list[sampling->term->listed++] =
                    (HeatHeatedCell){heat_layout_at(layout, i, j, k), value[-1]};
            }
        }
    }
}

static void store_list(Sampling *sampling)
{
    HeatPowerTerm *term = sampling->term;
    const HeatFootprint tiles = heat_shares_footprint(&sampling->shares, term->box, TILE_CELLS);
    sampling->list = heat_allocate((size_t)tiles.cells, sizeof *sampling->list, sampling->error);
    term->listed = 0;
    heat_shares_tile(&sampling->shares, term->box, TILE_CELLS, list_tile, sampling);
    term->cells =
        HEAT_DUPLICATE(sampling->domain->device, HeatHeatedCell, sampling->list, term->listed);
    free(sampling->list);
}

static bool is_sparse(HeatFootprint footprint)
{
    return SPARSE * footprint.cells < heat_box_count(footprint.hull);
}

void heat_term_free_densities(HeatDomain *domain, HeatPowerTerm *term)
{
    heat_device_free(domain->device, &term->densities.span);
    heat_device_free(domain->device, &term->cells.span);
}

static void store(Sampling *sampling)
{
    const HeatFootprint footprint =
        heat_shares_footprint(&sampling->shares, sampling->domain->solved, 1);
    const size_t cells = heat_stream_buffer_cells(footprint.hull);
    heat_term_free_densities(sampling->domain, sampling->term);
    sampling->term->box = footprint.hull;
    sampling->fractions = heat_allocate(cells, sizeof(double), sampling->error);
    sampling->values = heat_allocate(cells, sizeof(double), sampling->error);
    sampling->part_kinds = heat_allocate(cells, 1, sampling->error);
    (is_sparse(footprint) ? store_list : store_densely)(sampling);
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
    heat_comm_sum_integers(sampling->domain->comm, sampling->volume, DIGITS);
    double cells = 0;
    for (int digit = DIGITS - 1; digit >= 0; digit--) {
        cells = ldexp(cells, -DIGIT_BITS) + (double)sampling->volume[digit];
    }
    return cells;
}

HeatStatus heat_term_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, int index,
                            HeatPowerTerm *term, HeatError *error)
{
    const HeatCase *problem = domain->problem;
    const HeatPowerSource *source = &problem->sources[index];
    const int threads = domain->device->threads;
    *term = (HeatPowerTerm){.scale = source->scale.value};
    Sampling sampling = {domain, kinds, index, term, .error = error};
    if (!heat_shares_create(&problem->grid, &source->shape, threads, &sampling.shares, error) &&
        !heat_sampler_create(&problem->grid, &source->power, threads, &sampling.density, error) &&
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
    term->watts = term->factor * sampling.sum;
    return HEAT_OK;
}

void heat_term_destroy(HeatDomain *domain, HeatPowerTerm *term)
{
    heat_term_free_densities(domain, term);
    heat_load_destroy(&term->scaling);
}

/* By tiles, so that it is quick for a block of any size. */
int64_t heat_term_estimate_bytes(const HeatCase *problem, int index, HeatBox box)
{
    HeatError error = {0};
    HeatShares shares;
    HeatFootprint footprint = {0};
    if (!heat_shares_create(&problem->grid, &problem->sources[index].shape, 1, &shares, &error)) {
        footprint = heat_shares_footprint(&shares, box, heat_most(heat_box_count(box) >> 18, 1));
    }
    heat_shares_destroy(&shares);
    return is_sparse(footprint) ? footprint.cells * (int64_t)sizeof(HeatHeatedCell)
                                : heat_box_count(footprint.hull) * (int64_t)sizeof(double);
}
