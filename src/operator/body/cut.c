/* The cell is first trimmed to the part that the formula's bounds cannot rule out. That is exact
 * for an edge along the axes, and finds a shape far smaller than the cell. The part is then crossed
 * by parallel lines, whose lengths inside the shape are found by bisection: the height functions of
 * the volume-of-fluid method. If the shape is too thin for their samples, the part is divided. */
#include "operator/body/cut.h"

#include "offload/kernels/kernel.h"

#include <string.h>

enum {
    TRIM_BITS = 20,
    TRIM_ROUNDS = 3,
    CROSSING_BITS = 7,
    MOST_SAMPLES = 64
};

/* By the number of axes that the formula uses: samples along each, and the most divisions. */
static const int SAMPLES[] = {1, 64, 8, 4};
static const int DIVISIONS[] = {0, 8, 5, 3};

/* A box in space, as volume indices (geometry.h): a cell reaches from its own - 0.5 to + 0.5. */
typedef struct {
    double lo[3], hi[3];
} Extent;

typedef struct {
    const HeatSampler *where;
    int thread;
    double *inside;
} Cut;

/* ---- Bounds ---- */

static Extent extent_of(HeatBox box)
{
    Extent extent;
    for (int axis = 0; axis < 3; axis++) {
        extent.lo[axis] = (double)box.lo[axis] - 0.5 + HEAT_FACE_SLACK;
        extent.hi[axis] = (double)box.hi[axis] - 0.5 - HEAT_FACE_SLACK;
    }
    return extent;
}

static double index_of(const Cut *cut, int axis, double volume_index)
{
    const HeatGrid *grid = cut->where->grid;
    return grid->axis_type[axis] ? heat_grid_from_volume_index(grid, axis, volume_index)
                                 : volume_index;
}

static HeatBounds bound(const Cut *cut, const Extent *extent)
{
    double lo[4] = {0};
    double hi[4] = {0};
    for (int axis = 0; axis < 3; axis++) {
        lo[axis] =
            heat_grid_coordinate(cut->where->grid, axis, index_of(cut, axis, extent->lo[axis]));
        hi[axis] =
            heat_grid_coordinate(cut->where->grid, axis, index_of(cut, axis, extent->hi[axis]));
    }
    return heat_formula_bound(cut->where->formulas[cut->thread], lo, hi);
}

HeatBounds heat_cut_bound(const HeatSampler *where, HeatBox box)
{
    const Extent extent = extent_of(box);
    return bound(&(Cut){.where = where}, &extent);
}

static bool is_outside(const Cut *cut, const Extent *extent)
{
    const HeatBounds bounds = bound(cut, extent);
    return heat_bounds_is_zero(&bounds);
}

/* Cuts off the thickest slab at one side that holds none of the shape. Returns its share. */
static double trim_side(const Cut *cut, Extent *extent, int side)
{
    const int axis = side / 2;
    Extent slab = *extent;
    double *edge = side % 2 ? &extent->hi[axis] : &extent->lo[axis];
    double *inner = side % 2 ? &slab.lo[axis] : &slab.hi[axis];
    const double across = *inner - *edge;
    *inner = *edge + across / (1 << TRIM_BITS);
    if (!is_outside(cut, &slab)) {
        return 0;
    }
    double empty = 0;
    for (int bit = 1; bit <= TRIM_BITS; bit++) {
        const double more = empty + 1.0 / (1 << bit);
        *inner = *edge + more * across;
        empty = is_outside(cut, &slab) ? more : empty;
    }
    *edge += empty * across;
    return empty;
}

/* Only a speck needs more than one round. */
static void trim(const Cut *cut, Extent *extent)
{
    bool is_speck = true;
    for (int round = 0; round < TRIM_ROUNDS && is_speck; round++) {
        is_speck = false;
        for (int side = 0; side < 6; side++) {
            is_speck |= heat_cut_uses(cut->where, side / 2) && trim_side(cut, extent, side) > 0.999;
        }
    }
}

/* In cells. */
static double volume_of(const Extent *extent)
{
    double volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double width = extent->hi[axis] - extent->lo[axis];
        volume *= width < HEAT_FACE_SLACK ? 0 : width > 1 - 4 * HEAT_FACE_SLACK ? 1 : width;
    }
    return volume;
}

/* ---- Lines ---- */

typedef struct {
    const Cut *cut;
    const Extent *extent;
    HeatBox points;
    bool is_in[MOST_SAMPLES];
    bool is_thin; /* a line has met the shape, or a gap in it, at one sample alone */
} Lattice;

static int used_axes(const Cut *cut)
{
    return heat_cut_uses(cut->where, 0) + heat_cut_uses(cut->where, 1) +
           heat_cut_uses(cut->where, 2);
}

/* `at` is in the lattice's own cells. */
static bool holds(const Lattice *lattice, const double at[3])
{
    const Cut *cut = lattice->cut;
    const Extent *extent = lattice->extent;
    double index[3];
    for (int axis = 0; axis < 3; axis++) {
        const double share = at[axis] / (double)lattice->points.hi[axis];
        index[axis] =
            index_of(cut, axis, extent->lo[axis] + share * (extent->hi[axis] - extent->lo[axis]));
    }
    const bool is_in = fabs(heat_sampler_on_thread(cut->where, cut->thread, index, 0)) > 0;
    if (is_in) {
        memcpy(cut->inside, index, sizeof index);
    }
    return is_in;
}

static bool holds_along(const Lattice *lattice, double at[3], int axis, double position)
{
    at[axis] = position;
    return holds(lattice, at);
}

static double find_crossing(const Lattice *lattice, double at[3], int axis, double in, double out)
{
    for (int bit = 0; bit < CROSSING_BITS; bit++) {
        const double middle = (in + out) / 2;
        *(holds_along(lattice, at, axis, middle) ? &in : &out) = middle;
    }
    return (in + out) / 2;
}

/* How many of the lattice's cells lie inside, on the line that begins at one of its points. */
static double measure_line(Lattice *lattice, const int64_t point[3], int axis)
{
    const double margin = 1e-4; /* steps over what trimming has left of an empty slab */
    const int64_t count = lattice->points.hi[axis];
    const int64_t stride = heat_layout_stride(heat_layout_dense(lattice->points), axis);
    const bool *is_in =
        &lattice->is_in[heat_box_offset(lattice->points, point[0], point[1], point[2])];
    double at[3] = {(double)point[0] + 0.5, (double)point[1] + 0.5, (double)point[2] + 0.5};
    bool was_in = holds_along(lattice, at, axis, margin);
    bool has_just_crossed = false;
    double length = 0;
    for (int64_t n = 0; n <= count; n++) {
        const double from = n > 0 ? (double)n - 0.5 : 0;
        const double to = n < count ? (double)n + 0.5 : (double)count;
        const bool now =
            n < count ? is_in[n * stride] : holds_along(lattice, at, axis, to - margin);
        if (now == was_in) {
            length += now ? to - from : 0;
        } else {
            length += now ? to - find_crossing(lattice, at, axis, to, from)
                          : find_crossing(lattice, at, axis, from, to) - from;
        }
        lattice->is_thin |= has_just_crossed && now != was_in;
        has_just_crossed = now != was_in;
        was_in = now;
    }
    return length;
}

/* Samples the lattice, and counts for each axis the neighbours that the edge parts; -1 for an axis
 * that the formula does not use. */
static void sample(Lattice *lattice, int crossings[3])
{
    const HeatLayout layout = heat_layout_dense(lattice->points);
    for (int axis = 0; axis < 3; axis++) {
        crossings[axis] = heat_cut_uses(lattice->cut->where, axis) ? 0 : -1;
    }
    HEAT_FOR_CELLS (lattice->points, i, j, k) {
        const int64_t point[] = {i, j, k};
        bool *is_in = &lattice->is_in[heat_layout_at(layout, i, j, k)];
        *is_in = holds(lattice, (double[3]){(double)i + 0.5, (double)j + 0.5, (double)k + 0.5});
        for (int axis = 0; axis < 3; axis++) {
            crossings[axis] +=
                point[axis] > 0 && *is_in != is_in[-heat_layout_stride(layout, axis)];
        }
    }
}

/* Lines run along the axis that crosses the edge most, or along each of several that do so alike.
 */
static double measure_lines(const Cut *cut, const Extent *extent, bool *is_thin)
{
    Lattice lattice = {.cut = cut, .extent = extent};
    for (int axis = 0; axis < 3; axis++) {
        lattice.points.hi[axis] = heat_cut_uses(cut->where, axis) ? SAMPLES[used_axes(cut)] : 1;
    }
    int crossings[3];
    sample(&lattice, crossings);
    const int64_t most = heat_most(crossings[0], heat_most(crossings[1], crossings[2]));
    double length = 0;
    int directions = 0;
    for (int axis = 0; axis < 3; axis++) {
        const HeatBox starts = heat_box_slab(lattice.points, axis, 0, crossings[axis] == most);
        HEAT_FOR_CELLS (starts, i, j, k) {
            length += measure_line(&lattice, (int64_t[3]){i, j, k}, axis);
        }
        directions += crossings[axis] == most;
    }
    *is_thin = lattice.is_thin || (most == 0 && !lattice.is_in[0]);
    return length / directions / (double)heat_box_count(lattice.points);
}

/* ---- A cell ---- */

typedef struct {
    int done, least;
} Divisions;

static double measure(const Cut *cut, Extent extent, Divisions divisions);

static double measure_halves(const Cut *cut, Extent extent, int axis, Divisions divisions)
{
    if (axis == 3) {
        return measure(cut, extent, (Divisions){divisions.done + 1, divisions.least});
    }
    if (!heat_cut_uses(cut->where, axis)) {
        return measure_halves(cut, extent, axis + 1, divisions);
    }
    Extent upper = extent;
    upper.lo[axis] = extent.hi[axis] = (extent.lo[axis] + extent.hi[axis]) / 2;
    return measure_halves(cut, extent, axis + 1, divisions) +
           measure_halves(cut, upper, axis + 1, divisions);
}

static double measure(const Cut *cut, Extent extent, Divisions divisions)
{
    if (is_outside(cut, &extent)) {
        return 0;
    }
    const Extent whole = extent;
    trim(cut, &extent);
    if (volume_of(&extent) == 0) {
        return 0;
    }
    bool is_thin = false;
    const double share = measure_lines(cut, &extent, &is_thin);
    for (int axis = 0; axis < 3 && share < 1; axis++) {
        if (whole.lo[axis] < extent.lo[axis] && extent.hi[axis] < whole.hi[axis]) {
            divisions.least = 2; /* it turns right round within the cell */
        }
    }
    const int wanted = is_thin ? DIVISIONS[used_axes(cut)] : divisions.least;
    return divisions.done < wanted ? measure_halves(cut, extent, 0, divisions)
                                   : share * volume_of(&extent);
}

double heat_cut_share(const HeatSampler *where, int thread, HeatBox cell, double inside[3])
{
    const Cut cut = {where, thread, inside};
    return measure(&cut, extent_of(cell), (Divisions){0, 0});
}
