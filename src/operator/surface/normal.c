#include "operator/surface/normal.h"

#include "offload/kernels/kernel.h"

/* ---- From a formula, which may say no more than inside or outside ---- */

enum {
    TANGENT_BITS = 11,
    MOST_BISECTIONS = 64
};

/* Of a cell's least width. Only so near a corner does a face see both of its sides. */
static const double RADIUS = 0x1p-6;

typedef struct {
    const HeatGrid *grid;
    HeatFormula *where;
    int axis;
    double at[3]; /* on the edge, once that is found */
    bool holds_high;
    double radius;
} Crossing;

/* Whether a point near the crossing lies on the side of the high cell. */
static bool is_high(const Crossing *crossing, double along, int tangent, double across)
{
    const HeatGrid *grid = crossing->grid;
    double at[3] = {crossing->at[0], crossing->at[1], crossing->at[2]};
    at[crossing->axis] += along;
    at[tangent] += across;
    if (at[crossing->axis] < grid->origin[crossing->axis]) { /* beyond a periodic wall */
        at[crossing->axis] += heat_grid_length(grid, crossing->axis);
    }
    return (heat_formula_evaluate(crossing->where, at, 0) != 0) == crossing->holds_high;
}

/* By bisection, from the high cell's centre. */
static void find_edge(Crossing *crossing, double low)
{
    double high = 0;
    const double precision = crossing->radius / (2 << TANGENT_BITS);
    for (int n = 0; n < MOST_BISECTIONS && high - low > precision; n++) {
        const double middle = (low + high) / 2;
        *(is_high(crossing, middle, 0, 0) ? &high : &low) = middle;
    }
    crossing->at[crossing->axis] += (low + high) / 2;
}

/* Half a diamond around the crossing, on one side of it along a tangent axis, leads from the low
 * side at -1 to the high one at 1. */
static bool is_high_on_diamond(const Crossing *crossing, int tangent, int sign, double place)
{
    const double radius = crossing->radius;
    return is_high(crossing, radius * place, tangent, radius * sign * (1 - fabs(place)));
}

/* Where the edge cuts that, to within 2^-TANGENT_BITS. */
static double find_cut(const Crossing *crossing, int tangent, int sign)
{
    double place = 0;
    for (int n = 1; n <= TANGENT_BITS; n++) {
        place += (is_high_on_diamond(crossing, tangent, sign, place) ? -1.0 : 1.0) / (1 << n);
    }
    return place;
}

/* How steeply the edge leaves the face's plane along a tangent axis. It mostly goes straight on. On
 * a corner it does not, and the flatter side is the one that the face belongs to. */
static double find_slope(const Crossing *crossing, int tangent)
{
    const double slack = 1.0 / (1 << TANGENT_BITS);
    const double cut = find_cut(crossing, tangent, 1);
    const bool is_settled =
        fabs(cut) == slack || (is_high_on_diamond(crossing, tangent, -1, slack - cut) &&
                               !is_high_on_diamond(crossing, tangent, -1, -slack - cut));
    const double rise =
        is_settled ? fabs(cut) : fmin(fabs(cut), fabs(find_cut(crossing, tangent, -1)));
    return rise == slack ? 0 : rise / (1 - rise);
}

double heat_slant_of_formula(const HeatGrid *grid, HeatFormula *where, const int64_t cell[3],
                             int axis)
{
    Crossing crossing = {grid, where, axis, .radius = INFINITY};
    for (int n = 0; n < grid->dims; n++) {
        crossing.at[n] = heat_grid_coordinate(grid, n, (double)cell[n]);
        crossing.radius = fmin(crossing.radius, RADIUS * heat_grid_width(grid, n, cell[n]));
    }
    crossing.holds_high = heat_formula_evaluate(where, crossing.at, 0) != 0;
    find_edge(&crossing,
              heat_grid_coordinate(grid, axis, (double)cell[axis] - 1) - crossing.at[axis]);

    double squares = 1;
    for (int tangent = 0; tangent < grid->dims; tangent++) {
        const double slope = tangent == axis ? 0 : find_slope(&crossing, tangent);
        squares += slope * slope;
    }
    return 1 / sqrt(squares);
}

/* ---- From voxels: the sum of the vector areas of the faces around, under a parabolic window ----
 */

static const double LEAST_SLANT = 1e-3; /* where the faces around cancel, this one still conducts */

typedef struct {
    const uint8_t *high; /* the face's high cell */
    int64_t strides[3];  /* from voxel to voxel; 0 along an axis of one cell */
    int axis;
} Window;

/* Those across one axis, counted up if they face as the window's own does. */
static int count_faces(const Window *window, int across)
{
    const int high = *window->high;
    const int low = window->high[-window->strides[window->axis]];
    int weights[3][2 * HEAT_NORMAL_REACH + 1];
    HeatBox around;
    for (int axis = 0; axis < 3; axis++) {
        const int shift = (axis == window->axis) - (axis == across); /* in half voxels */
        around.lo[axis] = shift <= 0;
        around.hi[axis] = 2 * HEAT_NORMAL_REACH + (shift < 0);
        for (int n = 0; n <= 2 * HEAT_NORMAL_REACH; n++) {
            const int halves = 2 * (n - HEAT_NORMAL_REACH) + shift;
            weights[axis][n] = 4 * HEAT_NORMAL_REACH * HEAT_NORMAL_REACH - halves * halves;
        }
    }
    const int64_t *strides = window->strides;
    int sum = 0;
    HEAT_FOR_CELLS (around, i, j, k) {
        const uint8_t *above = window->high + (i - HEAT_NORMAL_REACH) * strides[0] +
                               (j - HEAT_NORMAL_REACH) * strides[1] +
                               (k - HEAT_NORMAL_REACH) * strides[2];
        const int below = above[-strides[across]];
        if (*above != below) {
            const int sign = (*above == high && below == low) - (*above == low && below == high);
            sum += sign * weights[0][i] * weights[1][j] * weights[2][k];
        }
    }
    return sum;
}

double heat_slant_of_voxels(const HeatCase *problem, const uint8_t *kinds, HeatBox box,
                            const int64_t cell[3], int axis)
{
    const HeatLayout layout = heat_layout_dense(box);
    Window window = {kinds + heat_box_offset(box, cell[0], cell[1], cell[2]), .axis = axis};
    for (int n = 0; n < 3; n++) {
        const bool is_long = problem->grid.count[n] > 1;
        window.strides[n] = is_long ? problem->refine[n] * heat_layout_stride(layout, n) : 0;
    }
    double normal[3];
    for (int n = 0; n < 3; n++) {
        const double area = heat_grid_plain_area(&problem->grid, n) / (double)problem->refine[n];
        normal[n] = count_faces(&window, n) * area; /* in proportion to a whole voxel's */
    }
    const double length = hypot(hypot(normal[0], normal[1]), normal[2]);
    return length > 0 ? fmax(fabs(normal[axis]) / length, LEAST_SLANT) : 1;
}
