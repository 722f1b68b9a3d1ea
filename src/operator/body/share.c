/* A box's shares are exact. For a `where`, the formula's bounds settle whole blocks of cells at
 * once, and cut.c measures the cells that are left. */
#include "operator/body/share.h"

#include "operator/body/cut.h"

#include <omp.h>
#include <string.h>

enum {
    BATCH = 512 /* cut cells that the threads share */
};

/* ---- The box ---- */

static double snap(double cells, double slack)
{
    return fabs(cells - rint(cells)) <= slack ? rint(cells) : cells;
}

static void place_box(HeatShares *shares, int axis)
{
    const HeatGrid *grid = shares->grid;
    const double count = (double)grid->count[axis];
    shares->lo[axis] = 0;
    shares->hi[axis] = count;
    if (shares->shape->has_box && axis < grid->dims) {
        const double lo = heat_grid_cells_to(grid, axis, -0.5, shares->shape->lo[axis]);
        const double hi = heat_grid_cells_to(grid, axis, -0.5, shares->shape->hi[axis]);
        const double reach = heat_grid_length(grid, axis) + fabs(heat_grid_face(grid, axis, 0));
        const double rounding = 1e-15 * reach / heat_grid_widths(grid, axis).least;
        const double slack = fmin(HEAT_FACE_SLACK + rounding, 1e-6 * (hi - lo));
        shares->lo[axis] = fmin(fmax(snap(lo, slack), 0), count);
        shares->hi[axis] = fmin(fmax(snap(hi, slack), 0), count);
    }
    shares->bounds.lo[axis] = (int64_t)floor(shares->lo[axis]);
    shares->bounds.hi[axis] = (int64_t)ceil(shares->hi[axis]);
}

static double box_share(const HeatShares *shares, int axis, int64_t index)
{
    const double lo = (double)index > shares->lo[axis] ? (double)index : shares->lo[axis];
    const double hi = (double)index + 1 < shares->hi[axis] ? (double)index + 1 : shares->hi[axis];
    return shares->grid->axis_type[axis] == HEAT_AXIS_STRAIGHT || hi - lo == 1
               ? hi - lo
               : heat_grid_to_volume_index(shares->grid, axis, hi - 0.5) -
                     heat_grid_to_volume_index(shares->grid, axis, lo - 0.5);
}

HeatStatus heat_shares_create(const HeatGrid *grid, const HeatShape *shape, int threads,
                              HeatShares *shares, HeatError *error)
{
    static const HeatExpression everywhere = {.value = 1};
    *shares = (HeatShares){.grid = grid, .shape = shape};
    for (int axis = 0; axis < 3; axis++) {
        place_box(shares, axis);
    }
    return heat_sampler_create(grid, shape->has_where ? &shape->where : &everywhere, threads,
                               &shares->where, error);
}

void heat_shares_destroy(HeatShares *shares)
{
    heat_sampler_destroy(&shares->where);
}

/* ---- Blocks of cells ---- */

void heat_shares_tile(HeatShares *shares, HeatBox box, int64_t most_cells, HeatTileVisitor *visit,
                      void *context)
{
    box = heat_box_intersect(box, shares->bounds);
    if (heat_box_is_empty(box)) {
        return;
    }
    const HeatBounds bounds = heat_cut_bound(&shares->where, box);
    if (heat_bounds_is_zero(&bounds)) {
        return;
    }
    int longest = 0;
    int64_t length = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (heat_cut_uses(&shares->where, axis) && heat_box_extent(box, axis) >= length) {
            longest = axis;
            length = heat_box_extent(box, axis);
        }
    }
    const bool is_cut = !heat_bounds_is_nonzero(&bounds);
    if (!is_cut || length == 1 || heat_box_count(box) <= most_cells) {
        visit(context, box, is_cut);
        return;
    }
    const int64_t ends[] = {box.lo[longest], box.lo[longest] + length / 2, box.hi[longest]};
    for (int half = 0; half < 2; half++) {
        heat_shares_tile(shares, heat_box_slab(box, longest, ends[half], ends[half + 1]),
                         most_cells, visit, context);
    }
}

static void add_to_footprint(void *context, HeatBox tile, bool is_cut)
{
    (void)is_cut;
    HeatFootprint *footprint = context;
    HeatBox *hull = &footprint->hull;
    for (int axis = 0; axis < 3; axis++) {
        hull->lo[axis] =
            footprint->cells ? heat_least(hull->lo[axis], tile.lo[axis]) : tile.lo[axis];
        hull->hi[axis] =
            footprint->cells ? heat_most(hull->hi[axis], tile.hi[axis]) : tile.hi[axis];
    }
    footprint->cells += heat_box_count(tile);
}

HeatFootprint heat_shares_footprint(HeatShares *shares, HeatBox box, int64_t most_cells)
{
    HeatFootprint footprint = {0};
    heat_shares_tile(shares, box, most_cells, add_to_footprint, &footprint);
    return footprint;
}

/* ---- One cell ---- */

static double cut_share(const HeatShares *shares, int thread, HeatBox cell, double inside[3])
{
    for (int axis = 0; axis < 3; axis++) {
        inside[axis] = (double)cell.lo[axis];
    }
    const double at_centre = heat_sampler_on_thread(&shares->where, thread, inside, 0);
    if (!isfinite(at_centre) || shares->by_centres) {
        return isfinite(at_centre) ? at_centre != 0 : NAN;
    }
    return heat_cut_share(&shares->where, thread, cell, inside);
}

bool heat_shares_hold_centre(HeatShares *shares, HeatBox cell)
{
    double centre[3];
    bool holds = true;
    for (int axis = 0; axis < 3; axis++) {
        centre[axis] = (double)cell.lo[axis];
        holds &= shares->lo[axis] <= centre[axis] + 0.5 && centre[axis] + 0.5 <= shares->hi[axis];
    }
    return holds && heat_sampler_at(&shares->where, centre, 0) != 0;
}

void heat_shares_find_inside(HeatShares *shares, HeatBox cell, double index[3])
{
    cut_share(shares, 0, cell, index);
    for (int axis = 0; axis < 3 && shares->shape->has_box; axis++) {
        const double lo = fmax(shares->lo[axis], (double)cell.lo[axis]);
        index[axis] = lo - 0.5 + (fmin(shares->hi[axis], (double)cell.hi[axis]) - lo) / 2;
    }
}

/* ---- Filling an array ---- */

typedef struct {
    HeatShares *shares;
    HeatBox part;
    double *values;
    HeatBox cut[BATCH];
    int cut_count;
} Filling;

static void paint(const Filling *filling, HeatBox tile, double share)
{
    const HeatShares *shares = filling->shares;
    HEAT_FOR_CELLS (tile, i, j, k) {
        filling->values[heat_box_offset(filling->part, i, j, k)] =
            share * box_share(shares, 0, i) * box_share(shares, 1, j) * box_share(shares, 2, k);
    }
}

static void paint_cut(Filling *filling)
{
    const HeatShares *shares = filling->shares;
#pragma omp parallel for schedule(dynamic, 8) \
    num_threads(shares->where.threads) if (filling->cut_count > 64)
    for (int n = 0; n < filling->cut_count; n++) {
        const HeatBox tile = filling->cut[n];
        double inside[3];
        paint(filling, tile,
              cut_share(shares, omp_get_thread_num(), heat_box_cell_at(tile, 0), inside));
    }
    filling->cut_count = 0;
}

static void fill_tile(void *context, HeatBox tile, bool is_cut)
{
    Filling *filling = context;
    if (!is_cut) {
        paint(filling, tile, 1);
        return;
    }
    filling->cut[filling->cut_count++] = tile;
    if (filling->cut_count == BATCH) {
        paint_cut(filling);
    }
}

void heat_shares_fill(HeatShares *shares, HeatBox part, double *values)
{
    Filling filling = {.shares = shares, .part = part, .values = values};
    memset(values, 0, (size_t)heat_box_count(part) * sizeof *values);
    heat_shares_tile(shares, part, 1, fill_tile, &filling);
    paint_cut(&filling);
}
