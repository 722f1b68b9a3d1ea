#include "operator/body/mask.h"

#include <omp.h>

enum {
    HULL_TILES = 4096, /* of the grid, that a hull is made of */
    TILE_CELLS = 256,  /* bounding fewer cells costs more than evaluating them */
    BATCH = 1024       /* tiles that the threads share */
};

static HeatBox bounds_of(const HeatGrid *grid, const HeatShape *shape)
{
    const double slack = 1e-6; /* of a cell: a centre on the edge is inside, however it rounds */
    HeatBox box = heat_grid_box(grid);
    for (int axis = 0; axis < grid->dims && shape->has_box; axis++) {
        const double count = (double)grid->count[axis];
        const double lo = ceil(heat_grid_cells_to(grid, axis, 0, shape->lo[axis]) - slack);
        const double hi = floor(heat_grid_cells_to(grid, axis, 0, shape->hi[axis]) + slack) + 1;
        box.lo[axis] = (int64_t)fmin(fmax(lo, 0), count);
        box.hi[axis] = (int64_t)fmin(fmax(hi, 0), count);
    }
    return box;
}

HeatStatus heat_mask_create(const HeatCase *problem, const HeatShape *shape, int threads,
                            HeatMask *mask, HeatError *error)
{
    *mask = (HeatMask){.problem = problem, .bounds = bounds_of(&problem->grid, shape)};
    HEAT_TRY(heat_shares_create(&problem->grid, shape, threads, &mask->shares, error));
    if (shape->has_where) {
        const int64_t most_cells = heat_most(heat_box_count(mask->bounds) / HULL_TILES, TILE_CELLS);
        mask->bounds = heat_shares_footprint(&mask->shares, mask->bounds, most_cells).hull;
    }
    return HEAT_OK;
}

void heat_mask_destroy(HeatMask *mask)
{
    heat_shares_destroy(&mask->shares);
}

static double evaluate(const HeatMask *mask, int thread, int64_t i, int64_t j, int64_t k)
{
    const double centre[3] = {(double)i, (double)j, (double)k};
    return heat_sampler_on_thread(&mask->shares.where, thread, centre, 0);
}

bool heat_mask_holds(const HeatMask *mask, int thread, const int64_t cell[3])
{
    return heat_box_holds(mask->bounds, cell[0], cell[1], cell[2]) &&
           (!mask->shares.where.expression->uses ||
            evaluate(mask, thread, cell[0], cell[1], cell[2]) != 0);
}

typedef struct {
    const HeatMask *mask;
    HeatBox part;
    int32_t value, *values;
    uint64_t held;
    int64_t first_bad; /* in the part: a cell where the formula is not finite */
    int tile_count;
    struct {
        HeatBox cells;
        bool is_cut;
    } tiles[BATCH];
} Painting;

static void paint_tiles(Painting *painting)
{
    const HeatMask *mask = painting->mask;
    uint64_t held = 0;
    int64_t first_bad = painting->first_bad;
#pragma omp parallel for schedule(dynamic, 4) reduction(+ : held) reduction(min : first_bad) \
    num_threads(mask->shares.where.threads) if (painting->tile_count > 16)
    for (int n = 0; n < painting->tile_count; n++) {
        const HeatBox tile = painting->tiles[n].cells;
        const bool is_cut = painting->tiles[n].is_cut;
        const int32_t value = painting->value;
        const HeatBox part = painting->part;
        const int thread = omp_get_thread_num();
        HEAT_FOR_CELLS (tile, i, j, k) {
            const int64_t at = heat_box_offset(part, i, j, k);
            const double inside = is_cut ? evaluate(mask, thread, i, j, k) : 1;
            first_bad = isfinite(inside) ? first_bad : heat_least(first_bad, at);
            if (inside != 0) {
                painting->values[at] = value;
                held++;
            }
        }
    }
    painting->held += held;
    painting->first_bad = first_bad;
    painting->tile_count = 0;
}

static void add_tile(void *context, HeatBox tile, bool is_cut)
{
    Painting *painting = context;
    painting->tiles[painting->tile_count].cells = tile;
    painting->tiles[painting->tile_count++].is_cut = is_cut;
    if (painting->tile_count == BATCH) {
        paint_tiles(painting);
    }
}

HeatStatus heat_mask_paint(HeatMask *mask, HeatBox part, int32_t value, int32_t *values,
                           uint64_t *held, HeatError *error)
{
    const HeatBox near = heat_box_intersect(part, mask->bounds);
    if (heat_box_is_empty(near)) {
        return HEAT_OK;
    }
    Painting painting = {mask, part, value, .values = values, .first_bad = INT64_MAX};
    if (mask->shares.shape->has_where) {
        heat_shares_tile(&mask->shares, near, TILE_CELLS, add_tile, &painting);
    } else {
        add_tile(&painting, near, false);
    }
    paint_tiles(&painting);
    *held += painting.held;
    if (painting.first_bad == INT64_MAX) {
        return HEAT_OK;
    }
    const HeatBox bad = heat_box_cell_at(part, painting.first_bad);
    const double index[3] = {(double)bad.lo[0], (double)bad.lo[1], (double)bad.lo[2]};
    return heat_refuse_value(mask->problem, "a `where`", index, error);
}
