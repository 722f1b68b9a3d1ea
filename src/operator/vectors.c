#include "operator/vectors.h"

#include "operator/materials/melting.h"

void heat_vector_copy(const HeatDomain *domain, HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    heat_block_copy(domain->device, &domain->block, domain->solved, from, to);
}

void heat_copy_items(const HeatDomain *domain, int64_t count, HEAT_ARRAY(double) from,
                     HEAT_ARRAY(double) to)
{
    const HeatBox items = heat_box_of_size(count, 1, 1);
    const HeatCopyArgs dense = {heat_layout_dense(items), heat_layout_dense(items)};
    HEAT_LAUNCH(domain->device, copy, &dense, items, .from = from, .to = to);
}

int64_t heat_field_bytes(const HeatCase *problem, const HeatBlock *block)
{
    return (block->items + heat_field_fractions(problem, block)) * (int64_t)sizeof(double);
}

HEAT_ARRAY(double) heat_field_create(const HeatDomain *domain)
{
    return HEAT_AS(double, heat_device_allocate(domain->device,
                                                heat_field_bytes(domain->problem, &domain->block)));
}

HEAT_ARRAY(double) heat_field_second_half(const HeatDomain *domain, HEAT_ARRAY(double) field)
{
    return HEAT_AS(double,
                   heat_span_add(field.span, domain->block.items * (int64_t)sizeof(double)));
}

void heat_field_copy(const HeatDomain *domain, HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    heat_vector_copy(domain, from, to);
    if (heat_case_melts_at_point(domain->problem)) {
        heat_vector_copy(domain, heat_field_second_half(domain, from),
                         heat_field_second_half(domain, to));
    }
}

void heat_vector_shift(const HeatDomain *domain, HEAT_ARRAY(double) x, HeatBox box, double value)
{
    HEAT_LAUNCH(domain->device, shift, (&(HeatFillArgs){domain->block.layout, value}), box,
                .to = x);
}

void heat_vector_exchange_temperatures(const HeatDomain *domain, HEAT_ARRAY(double) field)
{
    heat_halo_exchange(domain->halo, field.span);
    const HeatDomain *given = domain->as_given;
    const HeatBox owned = given->block.owned;
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        const int axis = wall / 2;
        const int64_t count = given->problem->grid.count[axis];
        const int64_t ghost = wall % 2 ? count : -1;
        const double rise = given->problem->rise[axis];
        const bool is_beside = wall % 2 ? owned.hi[axis] == count : owned.lo[axis] == 0;
        if (rise != 0 && count > 1 && is_beside) { /* an axis of one cell has no ghosts */
            heat_vector_shift(given, field, heat_box_slab(owned, axis, ghost, ghost + 1),
                              wall % 2 ? rise : -rise);
        }
    }
}

void heat_vector_aypx(const HeatDomain *domain, HEAT_ARRAY(float) y, double a, HEAT_ARRAY(float) x)
{
    const int layers = heat_box_is_empty(domain->solved) ? 0 : 1;
    const HeatBox box = heat_box_grow(domain->solved, domain->block.dims, layers);
    const HeatLineArgs args = {domain->block.layout, a};
    HEAT_LAUNCH(domain->device, cg_direction, &args, box, .p = y, .z = x);
}

void heat_vector_rescale_step(const HeatDomain *domain, HEAT_ARRAY(double) x,
                              HEAT_ARRAY(double) start, double factor)
{
    const HeatLineArgs args = {domain->block.layout, factor};
    HEAT_LAUNCH(domain->device, line_rescale, &args, domain->solved, .field = x, .start = start);
}

void heat_vector_step_products(HeatReduction *reduction, HEAT_ARRAY(double) x,
                               HEAT_ARRAY(double) start, HEAT_ARRAY(double) residual,
                               HeatStepProducts *products)
{
    const HeatLineArgs args = {reduction->domain->block.layout, start.handle != NULL};
    HEAT_REDUCE_LATER(reduction, products->all, line_products, &args, reduction->domain->solved,
                      .field = x, .start = start.handle ? start : x, .residual = residual);
}

bool heat_vectors_are_short(const HeatDomain *domain)
{
    const bool is_gpu = heat_comm_any(domain->comm, domain->device->info.is_gpu);
    return heat_box_count(heat_decomp_box(domain->transport->decomp, 0)) <=
           (is_gpu ? 1 << 24 : 1 << 16);
}
