#include "operator/passes/bricks.h"

#include <stdlib.h>

static const int64_t SIZES[2][3] = {{32, 64, 1}, {32, 8, 8}}; /* in 2D and 3D */

static HeatBox indices_of(const HeatBricks *bricks, HeatBox cells)
{
    HeatBox indices = {0};
    for (int axis = 0; axis < 3 && !heat_box_is_empty(cells); axis++) {
        indices.lo[axis] = cells.lo[axis] / bricks->size[axis];
        indices.hi[axis] = heat_parts(cells.hi[axis], bricks->size[axis]);
    }
    return indices;
}

static HeatBox cells_of(const HeatBricks *bricks, HeatBox indices)
{
    for (int axis = 0; axis < 3; axis++) {
        indices.lo[axis] *= bricks->size[axis];
        indices.hi[axis] *= bricks->size[axis];
    }
    return indices;
}

HeatBox heat_bricks_cells(const HeatBricks *bricks, HeatBox indices)
{
    return heat_box_intersect(cells_of(bricks, indices), bricks->domain->solved);
}

HeatBricks heat_bricks_of(HeatBox solved, int dims)
{
    const int64_t *size = SIZES[dims == 3];
    HeatBricks bricks = {.size = {size[0], size[1], size[2]}};
    bricks.indices = indices_of(&bricks, solved);
    return bricks;
}

HeatStatus heat_bricks_create(HeatDomain *domain, HeatBricks *bricks, HeatError *error)
{
    *bricks = heat_bricks_of(domain->solved, domain->block.dims);
    const size_t count = (size_t)heat_box_count(bricks->indices);
    bricks->domain = domain;
    bricks->slots = heat_allocate(count, sizeof *bricks->slots, error);
    bricks->sorts = heat_allocate(count, sizeof *bricks->sorts, error);
    bricks->list = heat_allocate(count, sizeof *bricks->list, error);
    return error->status;
}

void heat_bricks_destroy(HeatBricks *bricks)
{
    free(bricks->slots);
    free(bricks->sorts);
    free(bricks->list);
}

/* A brick is listed if its slot points back at it, so shortening the list clears no slot: the
 * sparse set of Briggs and Torczon (ACM Lett. Program. Lang. Syst. 2, 1993). */
const HeatBrick *heat_bricks_find(const HeatBricks *bricks, int64_t i, int64_t j, int64_t k)
{
    const int32_t slot = bricks->slots[heat_box_offset(bricks->indices, i, j, k)];
    const HeatBrick *brick = &bricks->list[slot];
    const int64_t *size = bricks->size;
    const bool is_listed = slot < bricks->count && brick->corner[0] == i * size[0] &&
                           brick->corner[1] == j * size[1] && brick->corner[2] == k * size[2];
    return is_listed ? brick : NULL;
}

static HeatBrick *find_or_add(HeatBricks *bricks, int64_t i, int64_t j, int64_t k)
{
    const int64_t number = heat_box_offset(bricks->indices, i, j, k);
    int32_t *slot = &bricks->slots[number];
    if (!heat_bricks_find(bricks, i, j, k)) {
        const int64_t *size = bricks->size;
        const HeatBrickSort sort = bricks->sorts[number];
        *slot = (int32_t)bricks->count++;
        bricks->list[*slot] =
            (HeatBrick){.corner = {i * size[0], j * size[1], k * size[2]},
                        .kind = heat_part_count(sort.special) > 0 ? -1 : sort.kind};
    }
    return &bricks->list[*slot];
}

HeatBox heat_brick_box(const HeatBrick *brick, HeatBrickRole role)
{
    HeatBox box;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = brick->corner[axis] + brick->parts[role].lo[axis];
        box.hi[axis] = brick->corner[axis] + brick->parts[role].hi[axis];
    }
    return box;
}

static void widen(HeatBricks *bricks, HeatBrickRole role, HeatBox box)
{
    box = heat_box_intersect(box, bricks->domain->solved);
    const HeatBox indices = indices_of(bricks, box);
    HEAT_FOR_CELLS (indices, i, j, k) {
        HeatBrick *brick = find_or_add(bricks, i, j, k);
        HeatBrickPart *part = &brick->parts[role];
        const bool is_new = heat_part_count(*part) == 0;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t lo = heat_most(box.lo[axis] - brick->corner[axis], 0);
            const int64_t hi = heat_least(box.hi[axis] - brick->corner[axis], bricks->size[axis]);
            part->lo[axis] = (uint8_t)(is_new ? lo : heat_least(lo, part->lo[axis]));
            part->hi[axis] = (uint8_t)heat_most(hi, part->hi[axis]);
        }
    }
}

void heat_bricks_add(HeatBricks *bricks, HeatBrickRole role, HeatBox box)
{
    const HeatGrid *grid = &bricks->domain->problem->grid;
    const HeatBox laps = heat_grid_laps(grid, box);
    HEAT_FOR_CELLS (laps, i, j, k) {
        widen(bricks, role, heat_grid_image(grid, box, i, j, k));
    }
}

HeatBox heat_bricks_add_core(HeatBricks *bricks, HeatBox box, int margin)
{
    HeatBox bounds = {0};
    const HeatGrid *grid = &bricks->domain->problem->grid;
    const HeatBox laps = heat_grid_laps(grid, box);
    HEAT_FOR_CELLS (laps, i, j, k) {
        const HeatBox image = heat_grid_image(grid, box, i, j, k);
        const HeatBox core =
            heat_box_intersect(cells_of(bricks, indices_of(bricks, image)), heat_grid_box(grid));
        bounds = heat_box_join(bounds, heat_box_intersect(image, bricks->domain->solved));
        if (!heat_box_is_empty(core)) {
            widen(bricks, HEAT_BRICK_CORE, core);
            heat_bricks_add(bricks, HEAT_BRICK_ACTIVE, heat_box_grow(core, grid->dims, margin));
        }
    }
    return bounds;
}

HeatBrickTotals heat_bricks_lay_out(HeatBricks *bricks)
{
    HeatBrickTotals totals = {0};
    for (HeatBrick *brick = bricks->list; brick < bricks->list + bricks->count; brick++) {
        const HeatBrickPart part = brick->parts[HEAT_BRICK_ACTIVE];
        const int active = heat_part_count(part);
        for (int axis = 0; axis < 2; axis++) {
            brick->inverses[axis] = (uint32_t)heat_parts(1 << 16, part.hi[axis] - part.lo[axis]);
        }
        brick->rim = totals.rim;
        totals.rim += active > heat_part_count(brick->parts[HEAT_BRICK_CORE]) ? active : 0;
        totals.active += active;
        totals.largest = heat_most(totals.largest, active);
    }
    return totals;
}
