#include "operator/passes/melt_pool.h"

#include <stdlib.h>

static const double ROUNDING = 1e-9; /* by which steps may take a cell past all its neighbours */

HeatStatus heat_melt_pool_create(HeatDomain *domain, double solidus, HeatMeltPool *pool,
                                 HeatError *error)
{
    *pool = (HeatMeltPool){.domain = domain,
                           .args = {.layout = domain->block.layout, .threshold = NAN, .stamp = 1}};
    if (!isfinite(solidus)) {
        return HEAT_OK;
    }
    pool->args.threshold = solidus - ROUNDING * (1 + fabs(solidus));
    for (int axis = 0; axis < 3; axis++) {
        pool->args.origins[axis] = heat_box_axis_origin(domain->solved, axis);
    }
    pool->marks = HEAT_ALLOCATE(domain->device, uint32_t, heat_box_axes_length(domain->solved) + 1);
    pool->fetched =
        heat_allocate((size_t)heat_box_axes_length(domain->solved), sizeof(uint32_t), error);
    return error->status;
}

void heat_melt_pool_destroy(HeatMeltPool *pool)
{
    if (pool->domain) {
        heat_device_free(pool->domain->device, &pool->marks.span);
    }
    free(pool->fetched);
}

void heat_melt_pool_mark(HeatMeltPool *pool, HEAT_ARRAY(double) field)
{
    if (pool->fetched && !pool->is_marked) {
        pool->args.stamp++;
        HEAT_LAUNCH(pool->domain->device, mark_hot, &pool->args, pool->domain->solved,
                    .field = field, .marks = pool->marks);
    }
    pool->is_marked = true;
}

HeatBox heat_melt_pool_find(HeatMeltPool *pool)
{
    HeatDomain *domain = pool->domain;
    HeatBox box = {0};
    if (!pool->fetched) {
        return box;
    }
    heat_device_download(domain->device, HEAT_QUEUE_HALO, pool->fetched, pool->marks.span,
                         heat_box_axes_length(domain->solved) * (int64_t)sizeof(uint32_t));
    heat_device_wait(domain->device, HEAT_QUEUE_HALO);
    for (int axis = 0; axis < 3; axis++) {
        for (int64_t n = domain->solved.lo[axis]; n < domain->solved.hi[axis]; n++) {
            if (pool->fetched[pool->args.origins[axis] + n] == pool->args.stamp) {
                box = heat_box_slab(box, axis, box.hi[axis] > 0 ? box.lo[axis] : n, n + 1);
            }
        }
    }
    pool->args.stamp++;
    return heat_comm_join(domain->comm, box);
}
