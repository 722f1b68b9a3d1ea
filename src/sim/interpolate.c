/* On a grid of cells the field has kinks at faces, so it is interpolated within one eighth of one
 * cell. That eighth's corners are the cell's centre, three face centres, three edge midpoints and a
 * vertex. Each cell that touches such a point offers its temperature, carried through those of its
 * surfaces that meet there, and the offers are weighted by conductivity and nearness.
 *
 * Every step is a mean with positive weights, so only a flux can take a value outside those of the
 * cells and ambients around it. Adding up each surface's drop would be as accurate on a fine grid,
 * but where h dx / k is large it takes a corner three times the way to the ambient. */
#include "sim/interpolate.h"

#include "operator/body/kinds.h"

#include <float.h>

static const double ON_THE_LINE = 1e-7;       /* cells: this near a face or a centre is on it */
static const double ALMOST_HALF = 0.5 - 1e-9; /* a formula may jump, or end, on the very edge */

HeatCorner heat_corner_near(const HeatGrid *grid, const double at[3])
{
    HeatCorner corner = {0};
    for (int axis = 0; axis < grid->dims; axis++) {
        double index = heat_grid_cells_to(grid, axis, 0, at[axis]);
        const double nearest = round(2 * index) / 2;
        const double rim = heat_grid_rim(grid);
        const double line = heat_grid_coordinate(grid, axis, nearest);
        const double rounding = 4 * DBL_EPSILON * (fabs(line) + fabs(grid->origin[axis]));
        corner.leans |= (at[axis] > line + rounding) << axis;
        index = fabs(index - nearest) < ON_THE_LINE ? nearest : index;
        index = fmin(fmax(index, -rim), (double)grid->count[axis] - 1 + rim);
        corner.first[axis] = (int64_t)floor(index);
        corner.fraction[axis] = index - floor(index);
    }
    return corner;
}

bool heat_corner_cell(const HeatGrid *grid, const HeatCorner *corner, int n, int64_t cell[3])
{
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = corner->first[axis] + (n >> axis & 1);
        if (grid->periodic[axis]) {
            cell[axis] = (cell[axis] + grid->count[axis]) % grid->count[axis];
        }
    }
    return heat_box_holds(heat_grid_box(grid), cell[0], cell[1], cell[2]);
}

/* The weight of corner n of a box, at `fraction` of the way across. */
static double weight_of(int n, const double fraction[3])
{
    double weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        weight *= n >> axis & 1 ? fraction[axis] : 1 - fraction[axis];
    }
    return weight;
}

typedef struct {
    double sum, weight;
} Average;

static void add(Average *average, double value, double weight)
{
    average->sum += weight * value;
    average->weight += weight;
}

typedef struct {
    const HeatCorner *corner;
    HeatBoundaries *boundaries;
    double time;
} Reading;

static bool is_solved(const Reading *reading, int n)
{
    return reading->corner->cells[n].kind < reading->boundaries->problem->material_count;
}

/* Cell n's surface along one axis, if the cell were at `inside`. Its values are taken where it
 * meets the surfaces along the axes of `beside`, a mask. */
static HeatFaceState surface_of(const Reading *reading, int n, int axis, int beside, double inside)
{
    const HeatCorner *corner = reading->corner;
    int64_t cell[3];
    double from[3];
    heat_corner_cell(&reading->boundaries->problem->grid, corner, n, cell);
    for (int other = 0; other < 3; other++) {
        const double outwards = n >> other & 1 ? -ALMOST_HALF : ALMOST_HALF;
        from[other] = (double)cell[other] + (beside >> other & 1 ? outwards : 0);
    }
    return heat_face_state(reading->boundaries, from, 2 * axis + !(n >> axis & 1), 1,
                           (HeatCellState){corner->cells[n].kind, inside},
                           corner->cells[n ^ (1 << axis)], reading->time);
}

/* Where cell n's surfaces along `axes` meet. Each is applied to the result of the others, as in the
 * product solution of a cooling brick. Any may come last, and the strongest counts most. */
static double through_surfaces(const Reading *reading, int n, int axes)
{
    Average weighted = {0};
    Average plain = {0};
    for (int axis = 0; axis < 3; axis++) {
        if (axes >> axis & 1) {
            const int others = axes ^ (1 << axis);
            const HeatFaceState last =
                surface_of(reading, n, axis, others, through_surfaces(reading, n, others));
            add(&weighted, last.temperature, last.biot);
            add(&plain, last.temperature, 1);
        }
    }
    const Average best = weighted.weight > 0 ? weighted : plain;
    return axes ? best.sum / best.weight : reading->corner->cells[n].temperature;
}

/* Those of `axes` along which two materials meet at the point of shared_point; else all of them.
 * Only the conductivity across an interface decides its temperature. */
static int interface_axes(const Reading *reading, int home, int axes)
{
    const HeatCellState *cells = reading->corner->cells;
    int found = 0;
    for (int n = 0; n < HEAT_CORNER_CELLS; n++) {
        for (int step = 1; step < HEAT_CORNER_CELLS && !((n ^ home) & ~axes); step *= 2) {
            const bool meet = is_solved(reading, n) && is_solved(reading, n ^ step) &&
                              cells[n].kind != cells[n ^ step].kind;
            found |= meet ? step & axes : 0;
        }
    }
    return found ? found : axes;
}

/* How much nearer cell n is to its faces along `axes` than the cells beyond them are. */
static double nearness(const Reading *reading, int n, int axes)
{
    const HeatGrid *grid = &reading->boundaries->problem->grid;
    double product = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first = reading->corner->first[axis];
        const bool is_inner = grid->periodic[axis] || (first >= 0 && first + 1 < grid->count[axis]);
        if (axes >> axis & 1 && is_inner) {
            const double below = heat_grid_resistance_factor(grid, axis, first, true);
            const double above = heat_grid_resistance_factor(grid, axis, first + 1, false);
            product *= 2 * (n >> axis & 1 ? below : above) / (below + above);
        }
    }
    return product;
}

/* The resistance of a contact between cell n and cell `home`, over that of n's half cell. */
static double contact_biot(const Reading *reading, int home, int n, int across)
{
    const HeatCase *problem = reading->boundaries->problem;
    const HeatCorner *corner = reading->corner;
    const int kind = corner->cells[n].kind;
    const double contact = heat_contact_resistance(problem, corner->cells[home].kind, kind);
    double biot = 0;
    for (int axis = 0; axis < 3 && contact > 0; axis++) {
        if ((across & (n ^ home)) >> axis & 1) {
            const HeatAxisFactors along =
                heat_axis_factors(&problem->grid, axis, corner->first[axis] + 1);
            const double length = along.area * (n >> axis & 1 ? along.above : along.below);
            biot =
                fmax(biot, contact *
                               heat_cell_conductivity(reading->boundaries, corner->cells[n], axis) /
                               length);
        }
    }
    return biot;
}

/* The point that lies on the faces between cell `home` and its neighbours along `axes`, a mask;
 * at a contact, on the side of `home`. */
static double shared_point(const Reading *reading, int home, int axes)
{
    const int across = interface_axes(reading, home, axes);
    Average fixed = {0};
    Average weighted = {0};
    Average plain = {0};
    for (int n = 0; n < HEAT_CORNER_CELLS; n++) {
        if ((n ^ home) & ~axes || !is_solved(reading, n)) {
            continue;
        }
        const HeatCellState own = reading->corner->cells[n];
        const double near = nearness(reading, n, axes);
        int surfaces = 0;
        double conductivity = 0;
        for (int axis = 0; axis < 3; axis++) {
            surfaces |= is_solved(reading, n ^ (1 << axis)) ? 0 : axes & (1 << axis);
            if (across >> axis & 1) {
                conductivity += heat_cell_conductivity(reading->boundaries, own, axis);
            }
        }
        for (int axis = 0; axis < 3; axis++) {
            if (surfaces >> axis & 1) {
                const HeatFaceState face =
                    surface_of(reading, n, axis, surfaces ^ (1 << axis), own.temperature);
                add(&fixed, face.temperature, face.is_fixed * near);
            }
        }
        const double offer = through_surfaces(reading, n, surfaces);
        add(&weighted, offer, conductivity * near / (1 + contact_biot(reading, home, n, across)));
        add(&plain, offer, near);
    }
    const Average best = fixed.weight > 0 ? fixed : weighted.weight > 0 ? weighted : plain;
    return best.sum / best.weight;
}

/* A solved cell that the point is in or on, and how far the point is from its centre towards its
 * faces; or -1. */
static int find_home(const HeatCorner *corner, const HeatCase *problem, double outwards[3])
{
    for (int tried = 0; tried < HEAT_CORNER_CELLS; tried++) {
        const int n = tried ^ corner->leans;
        bool holds = corner->cells[n].kind < problem->material_count;
        for (int axis = 0; axis < 3; axis++) {
            outwards[axis] = 2 * fabs(corner->fraction[axis] - (n >> axis & 1));
            holds &= outwards[axis] <= 1;
        }
        if (holds) {
            return n;
        }
    }
    return -1;
}

bool heat_corner_is_in_body(const HeatCorner *corner, const HeatCase *problem)
{
    return find_home(corner, problem, (double[3]){0}) >= 0;
}

double heat_corner_interpolate(const HeatCorner *corner, HeatBoundaries *boundaries, double time)
{
    const HeatCase *problem = boundaries->problem;
    double value = 0;
    if (problem->grid.type == HEAT_GRID_NODES) {
        for (int n = 0; n < HEAT_CORNER_CELLS; n++) {
            value += weight_of(n, corner->fraction) * corner->cells[n].temperature;
        }
        return value;
    }
    const Reading reading = {corner, boundaries, time};
    double outwards[3];
    const int home = find_home(corner, problem, outwards);
    for (int axes = 0; axes < HEAT_CORNER_CELLS && home >= 0; axes++) {
        const double weight = weight_of(axes, outwards);
        value += weight > 0 ? weight * shared_point(&reading, home, axes) : 0;
    }
    return home >= 0 ? value : NAN;
}
