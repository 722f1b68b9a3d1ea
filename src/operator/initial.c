#include "operator/initial.h"

#include "io/volume/volume.h"
#include "operator/body/regions.h"

#include <stdlib.h>

/* Checks temperatures, and puts them into a field. */
typedef struct {
    HeatDomain *domain;
    HEAT_ARRAY(uint8_t) kinds;
    HEAT_ARRAY(double) field;
    const char *what;
} Loader;

static HeatStatus clear_surroundings(const Loader *loader, HeatBox part, double *values,
                                     HeatError *error)
{
    HeatDomain *domain = loader->domain;
    const int64_t count = heat_box_count(part);
    uint8_t *kinds = heat_allocate((size_t)count, 1, error);
    if (!kinds) {
        return HEAT_FAILED;
    }
    heat_block_read(domain->device, &domain->block, loader->kinds.span, 1, part, kinds);
    for (int64_t n = 0; n < count; n++) {
        values[n] = kinds[n] < domain->problem->material_count ? values[n] : 0;
    }
    free(kinds);
    return HEAT_OK;
}

static HeatStatus load_part(void *context, HeatBox part, void *values, HeatError *error)
{
    const Loader *loader = context;
    HeatDomain *domain = loader->domain;
    if (domain->problem->surrounding_count > 0) {
        HEAT_TRY(clear_surroundings(loader, part, values, error));
    }
    HEAT_TRY(heat_require_finite(domain->problem, loader->what, part, values, error));
    if (loader->field.handle) {
        heat_block_write(domain->device, &domain->block, loader->field.span, 8, part, values);
    }
    return HEAT_OK;
}

HeatStatus heat_field_load(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, const char *what,
                           HeatSource source, HEAT_ARRAY(double) field, HeatError *error)
{
    const HeatSink sink = {load_part, &(Loader){domain, kinds, field, what}};
    return heat_stream_copy(domain->solved, sizeof(double), source, sink, error);
}

HeatStatus heat_field_restore(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, HeatSource file,
                              HEAT_ARRAY(double) field, HeatError *error)
{
    const HeatSink sink = {load_part, &(Loader){domain, kinds, field, "the stored temperature"}};
    return heat_two_phase_read(domain->comm, heat_domain_solved_boxes(domain),
                               heat_grid_box(&domain->problem->grid), sizeof(double), file, sink,
                               error);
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
    HEAT_ARRAY(double) field;
} Target;

static void write_values(void *context, HeatBox part, const double *values)
{
    const Target *target = context;
    heat_block_write(target->domain->device, &target->domain->block, target->field.span, 8, part,
                     values);
}

HeatStatus heat_field_write_wall_nodes(HeatDomain *domain, double time, HEAT_ARRAY(double) field,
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
    Loader loader;
    HeatVolume *file;
    HeatExpression everywhere;
    HeatSampler sampler;
    bool regions_differ;
    HeatRegions regions;
    HeatSampler *region_samplers;
} Initial;

static HeatStatus open_initial(Initial *initial, HeatError *error)
{
    HeatDomain *domain = initial->loader.domain;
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

static HeatStatus sample_initial(void *context, HeatBox part, void *values, HeatError *error)
{
    (void)error;
    Initial *initial = context;
    heat_sampler_fill(&initial->sampler, part, 0, values);
    return HEAT_OK;
}

static HeatStatus overlay_regions(Initial *initial, HeatBox part, double *values, HeatError *error)
{
    const HeatCase *problem = initial->loader.domain->problem;
    HeatRegions *regions = &initial->regions;
    HEAT_TRY(heat_regions_assign(regions, part, error));
    for (int region = 0; region < problem->region_count; region++) {
        if (problem->regions[region].has_initial) {
            const HeatBox near = heat_box_intersect(part, regions->masks[region].bounds);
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

static HeatStatus load_initial(void *context, HeatBox part, void *values, HeatError *error)
{
    Initial *initial = context;
    HEAT_TRY(initial->regions_differ ? overlay_regions(initial, part, values, error) : HEAT_OK);
    return load_part(&initial->loader, part, values, error);
}

HeatStatus heat_field_initialise(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds,
                                 HEAT_ARRAY(double) field, HeatError *error)
{
    const HeatCase *problem = domain->problem;
    Initial initial = {.loader = {domain, kinds, field, "the initial temperature"},
                       .everywhere = problem->initial};
    const HeatSink sink = {load_initial, &initial};
    open_initial(&initial, error);
    if (problem->initial_file.path) {
        heat_volume_read(domain->comm, initial.file, heat_domain_solved_boxes(domain), sink, error);
    } else if (initial.regions_differ || initial.everywhere.uses) {
        heat_stream_copy(domain->solved, sizeof(double), (HeatSource){sample_initial, &initial},
                         sink, error);
    } else if (error->status == HEAT_OK && problem->surrounding_count > 0) {
        const HeatFillBodyArgs args = {domain->block.layout, initial.everywhere.value,
                                       problem->material_count};
        HEAT_LAUNCH(domain->device, fill_body, &args, domain->solved, .kinds = kinds, .to = field);
    } else if (error->status == HEAT_OK) {
        const HeatFillArgs args = {domain->block.layout, initial.everywhere.value};
        HEAT_LAUNCH(domain->device, fill, &args, domain->solved, .to = field);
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
