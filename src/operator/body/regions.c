#include "operator/body/regions.h"

#include "base/stream.h"
#include "base/text.h"
#include "io/case/kind_names.h"

#include <stdlib.h>

HeatStatus heat_regions_create(HeatDomain *domain, HeatRegions *regions, HeatError *error)
{
    const HeatCase *problem = domain->problem;
    const size_t count = (size_t)problem->region_count;
    const size_t cells = heat_stream_buffer_cells(domain->block.owned);
    *regions = (HeatRegions){
        .domain = domain,
        .masks = heat_allocate(count, sizeof(HeatMask), error),
        .held = heat_allocate(count, sizeof(uint64_t), error),
        .inside = heat_allocate(cells, sizeof(double), error),
        .owners = heat_allocate(cells, sizeof(int32_t), error),
    };
    HEAT_TRY(error->status);
    for (size_t n = 0; n < count; n++) {
        HEAT_TRY(heat_mask_create(problem, &problem->regions[n].shape, domain->device->threads,
                                  &regions->masks[n], error));
    }
    return HEAT_OK;
}

void heat_regions_destroy(HeatRegions *regions)
{
    for (int n = 0; regions->masks && n < regions->domain->problem->region_count; n++) {
        heat_mask_destroy(&regions->masks[n]);
    }
    free(regions->masks);
    free(regions->held);
    free(regions->inside);
    free(regions->owners);
    *regions = (HeatRegions){0};
}

HeatStatus heat_regions_assign(HeatRegions *regions, HeatBox part, HeatError *error)
{
    int32_t *owners = regions->owners;
    const int64_t count = heat_box_count(part);
#pragma omp parallel for num_threads(heat_stream_threads(part, regions->domain->device->threads))
    for (int64_t n = 0; n < count; n++) {
        owners[n] = -1;
    }
    for (int32_t region = 0; region < regions->domain->problem->region_count; region++) {
        HEAT_TRY(heat_mask_paint(&regions->masks[region], part, region, regions->owners,
                                 &regions->held[region], error));
    }
    return HEAT_OK;
}

/* Describes the box that the cells really fill. True if it is not the one asked for. */
static bool describe_real_box(const HeatGrid *grid, const HeatShape *shape, HeatBox cells,
                              HeatText *text)
{
    bool differs = false;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double first = heat_grid_coordinate(grid, axis, -0.5);
        const double last = heat_grid_coordinate(grid, axis, (double)grid->count[axis] - 0.5);
        const double lo = heat_grid_coordinate(grid, axis, (double)cells.lo[axis] - 0.5);
        const double hi = heat_grid_coordinate(grid, axis, (double)cells.hi[axis] - 0.5);
        const double miss =
            fmax(fabs(lo - fmax(shape->lo[axis], first)), fabs(hi - fmin(shape->hi[axis], last)));
        differs |= miss > 1e-4 * fmin(heat_grid_width(grid, axis, cells.lo[axis]),
                                      heat_grid_width(grid, axis, cells.hi[axis] - 1));
        heat_text_add(text, "%s[%.9g, %.9g]", axis ? ", " : "", lo, hi);
    }
    return differs;
}

void heat_regions_review(HeatRegions *regions)
{
    const HeatDomain *domain = regions->domain;
    const HeatCase *problem = domain->problem;
    heat_comm_sum_integers(domain->comm, regions->held, problem->region_count);
    for (int n = 0; n < problem->region_count; n++) {
        const HeatRegion *region = &problem->regions[n];
        const char *name = heat_case_kind_name(problem, region->kind);
        HeatText box = {0};
        if (regions->held[n] == 0) {
            heat_tell(&domain->listener,
                      "regions[%d] (%s) holds no cell's centre, so its size is 0: "
                      "refine the grid",
                      n, name);
        } else if (region->shape.has_box && problem->grid.type == HEAT_GRID_CELLS &&
                   describe_real_box(&problem->grid, &region->shape, regions->masks[n].bounds,
                                     &box)) {
            heat_tell(&domain->listener,
                      "the box of regions[%d] (%s) does not lie on cell faces: "
                      "it is really [%s]",
                      n, name, heat_text_get(&box));
        }
        heat_text_free(&box);
    }
}
