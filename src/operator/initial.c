#include "initial.h"

#include "regions.h"
#include "volume/volume.h"

#include <stdlib.h>

static void clear_surroundings(HeatDomain *domain, HeatSpan kinds, HeatBox part,
                               uint8_t *part_kinds, double *values)
{
    const HeatCase *problem = domain->problem;
    if (problem->surrounding_count > 0) {
        heat_block_read(domain->device, &domain->block, kinds, 1, part, part_kinds);
        for (int64_t n = 0, count = heat_box_count(part); n < count; n++) {
            values[n] = part_kinds[n] < problem->material_count ? values[n] : 0;
        }
    }
}

HeatStatus heat_field_load(HeatDomain *domain, HeatSpan kinds, const char *what, HeatSource source,
                           HeatSpan field, HeatError *error)
{
    const size_t cells = heat_stream_buffer_cells(domain->solved);
    double *values = heat_allocate(cells, sizeof *values, error);
    uint8_t *part_kinds = heat_allocate(cells, 1, error);
    HEAT_FOR_PARTS (domain->solved, part) {
        if (error->status != HEAT_OK || source.read(source.context, part, values, error)) {
            continue;
        }
        clear_surroundings(domain, kinds, part, part_kinds, values);
        if (!heat_require_finite(domain->problem, what, part, values, error) && field.handle) {
            heat_block_write(domain->device, &domain->block, field, 8, part, values);
        }
    }
    free(values);
    free(part_kinds);
    return error->status;
}

/* The nodes of `within` that belong to a wall. Where walls meet, the later axis has them. */
static HeatBox wall_nodes(const HeatGrid *grid, int wall, HeatBox within)
{
    const HeatBox unknowns = heat_domain_unknowns(grid);
    HeatBox nodes = heat_domain_wall_layer(grid, wall, heat_grid_box(grid));
    for (int later = wall / 2 + 1; later < 3; later++) {
        nodes = heat_box_slab(nodes, later, unknowns.lo[later], unknowns.hi[later]);
    }
    return heat_box_intersect(nodes, within);
}

typedef void VisitValues(void *context, HeatBox part, const double *values);

static HeatStatus visit_wall_nodes(HeatDomain *domain, HeatBox within, double time,
                                   VisitValues *visit, void *context, HeatError *error)
{
    const HeatCase *problem = domain->problem;
    for (int wall = 0; wall < 2 * problem->grid.dims && error->status == HEAT_OK; wall++) {
        const HeatBox nodes = wall_nodes(&problem->grid, wall, within);
        double *values = heat_allocate(heat_stream_buffer_cells(nodes), sizeof *values, error);
        HeatSampler sampler;
        heat_sampler_create(&problem->grid, &problem->walls[wall].temperature, 1, &sampler, error);
        HEAT_FOR_PARTS (nodes, part) {
            if (error->status == HEAT_OK) {
                heat_sampler_fill(&sampler, part, time, values);
                heat_require_finite(problem, problem->walls[wall].name, part, values, error);
                visit(context, part, values);
            }
        }
        heat_sampler_destroy(&sampler);
        free(values);
    }
    return error->status;
}

typedef struct {
    HeatDomain *domain;
    HeatSpan field;
} Target;

static void write_values(void *context, HeatBox part, const double *values)
{
    const Target *target = context;
    heat_block_write(target->domain->device, &target->domain->block, target->field, 8, part,
                     values);
}

HeatStatus heat_field_write_wall_nodes(HeatDomain *domain, double time, HeatSpan field,
                                       HeatError *error)
{
    if (domain->problem->grid.type != HEAT_GRID_NODES) {
        return HEAT_OK;
    }
    return visit_wall_nodes(domain, domain->block.owned, time, write_values,
                            &(Target){domain, field}, error);
}

typedef struct {
    double sum, count;
} Mean;

static void add_values(void *context, HeatBox part, const double *values)
{
    Mean *mean = context;
    for (int64_t n = 0, count = heat_box_count(part); n < count; n++) {
        mean->sum += values[n];
    }
    mean->count += (double)heat_box_count(part);
}

typedef struct {
    HeatDomain *domain;
    HeatVolume *file;
    HeatExpression everywhere;
    HeatSampler sampler;
    bool regions_differ;
    HeatRegions regions;
    HeatSampler *region_samplers;
} Initial;

static HeatStatus open_initial(Initial *initial, HeatError *error)
{
    HeatDomain *domain = initial->domain;
    const HeatCase *problem = domain->problem;
    if (problem->initial_is_wall_mean) {
        /* Every rank sums all wall nodes in one order, so that the bits ignore the split. */
        Mean mean = {0};
        HEAT_TRY(
            visit_wall_nodes(domain, heat_grid_box(&problem->grid), 0, add_values, &mean, error));
        initial->everywhere = (HeatExpression){.value = mean.sum / mean.count};
    }
    if (problem->initial_file.path) {
        HEAT_TRY(heat_volume_open_initial(problem, &initial->file, error));
    }
    initial->region_samplers =
        heat_allocate((size_t)problem->region_count, sizeof(HeatSampler), error);
    for (int n = 0; n < problem->region_count && initial->region_samplers; n++) {
        if (problem->regions[n].has_initial) {
            initial->regions_differ = true;
            HEAT_TRY(heat_sampler_create(&problem->grid, &problem->regions[n].initial,
                                         domain->device->threads, &initial->region_samplers[n],
                                         error));
        }
    }
    if (initial->regions_differ) {
        HEAT_TRY(heat_regions_create(domain, &initial->regions, error));
    }
    heat_sampler_create(&problem->grid, &initial->everywhere, domain->device->threads,
                        &initial->sampler, error);
    return error->status;
}

static HeatStatus read_initial(void *context, HeatBox part, void *into, HeatError *error)
{
    Initial *initial = context;
    const HeatCase *problem = initial->domain->problem;
    double *values = into;
    if (initial->file) {
        const HeatSource file = heat_volume_source(initial->file);
        HEAT_TRY(file.read(file.context, part, values, error));
    } else {
        heat_sampler_fill(&initial->sampler, part, 0, values);
    }
    if (!initial->regions_differ) {
        return HEAT_OK;
    }
    HeatRegions *regions = &initial->regions;
    HEAT_TRY(heat_regions_assign(regions, part, error));
    for (int region = 0; region < problem->region_count; region++) {
        if (problem->regions[region].has_initial) {
            const HeatBox near = heat_box_intersect(part, regions->covers[region].bounds);
            heat_sampler_fill(&initial->region_samplers[region], near, 0, regions->inside);
            HEAT_FOR_CELLS (near, i, j, k) {
                const int64_t n = heat_box_offset(part, i, j, k);
                if (regions->owners[n] == region) {
                    values[n] = regions->inside[heat_box_offset(near, i, j, k)];
                }
            }
        }
    }
    return HEAT_OK;
}

HeatStatus heat_field_initialise(HeatDomain *domain, HeatSpan kinds, HeatSpan field,
                                 HeatError *error)
{
    const HeatCase *problem = domain->problem;
    Initial initial = {.domain = domain, .everywhere = problem->initial};
    if (open_initial(&initial, error) == HEAT_OK) {
        if (initial.file || initial.regions_differ || initial.everywhere.uses ||
            problem->surrounding_count > 0) {
            heat_field_load(domain, kinds, "the initial temperature",
                            (HeatSource){read_initial, &initial}, field, error);
        } else {
            const HeatFillArgs args = {domain->block.layout, initial.everywhere.value};
            HEAT_LAUNCH(domain->device, fill, &args, domain->solved, field);
        }
    }
    for (int n = 0; initial.region_samplers && n < problem->region_count; n++) {
        heat_sampler_destroy(&initial.region_samplers[n]);
    }
    free(initial.region_samplers);
    heat_regions_destroy(&initial.regions);
    heat_sampler_destroy(&initial.sampler);
    heat_volume_close(initial.file);
    return error->status;
}
