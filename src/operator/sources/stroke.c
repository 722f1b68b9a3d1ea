/* The moving Gaussian of Eagar and Tsai (Welding Journal 62, 1983), with a depth of its own as in
 * Nguyen et al. (Welding Journal 78, 1999). Its integral over a cell is a product of three
 * differences of erf. */
#include "operator/sources/stroke.h"

#include <string.h>

static const double ON_FACE = 1e-6; /* of a cell */

/* In cells from the lowest face. A periodic axis goes on for ever. */
static double cells_to(const HeatGrid *grid, int axis, double coordinate)
{
    const double length = heat_grid_length(grid, axis);
    const double laps =
        grid->periodic[axis] ? floor((coordinate - grid->origin[axis]) / length) : 0;
    return laps * (double)grid->count[axis] +
           heat_grid_cells_to(grid, axis, -0.5, coordinate - laps * length);
}

/* The cells along an axis that spots between two coordinates heat. */
static void find_range(const HeatBeam *beam, const HeatGrid *grid, int axis, double lo, double hi,
                       int64_t range[2])
{
    const double reach = HEAT_BEAM_REACH * beam->sigma[axis];
    const double slack = reach == 0 ? ON_FACE : 0;
    const double ends[] = {ceil(cells_to(grid, axis, lo - reach) - slack) - 1,
                           ceil(cells_to(grid, axis, axis == 2 ? hi : hi + reach) - slack)};
    const double most = grid->periodic[axis] ? 0x1p60 : (double)grid->count[axis];
    for (int n = 0; n < 2; n++) {
        range[n] = (int64_t)fmin(fmax(ends[n], grid->periodic[axis] ? -most : 0), most);
    }
}

static int64_t wrap(int64_t index, int64_t count)
{
    return (index % count + count) % count;
}

HeatBox heat_stroke_box(const HeatBeam *beam, const HeatGrid *grid, const double lo[3],
                        const double hi[3])
{
    HeatBox box = heat_box_of_size(1, 1, 1);
    for (int axis = 0; axis < grid->dims; axis++) {
        int64_t range[2];
        find_range(beam, grid, axis, lo[axis], hi[axis], range);
        box.lo[axis] = wrap(range[0], grid->count[axis]);
        box.hi[axis] = box.lo[axis] + heat_least(range[1] - range[0], grid->count[axis]);
    }
    return box;
}

/* The share of a spot's heat that lies below a face, less a constant. */
static double share_below(const HeatStroke *stroke, int axis, double centre, int64_t face)
{
    const double u =
        (heat_grid_face(stroke->grid, axis, face) - centre) / stroke->beam->sigma[axis];
    const double both_halves = fabs(u) >= HEAT_BEAM_REACH ? copysign(1, u) : erf(u * M_SQRT1_2);
    return axis == 2 ? fmin(both_halves, 0) : both_halves / 2;
}

static void add_vector(const HeatStroke *stroke, int axis, double centre, double factor,
                       double *vector)
{
    const HeatGrid *grid = stroke->grid;
    if (axis >= grid->dims) {
        vector[0] += factor;
        return;
    }
    int64_t range[2];
    find_range(stroke->beam, grid, axis, centre, centre, range);
    const bool is_flat = stroke->beam->sigma[axis] == 0;
    int64_t place = wrap(range[0] - stroke->box.lo[axis], grid->count[axis]);
    double below = is_flat ? 0 : share_below(stroke, axis, centre, range[0]);
    for (int64_t cell = range[0]; cell < range[1]; cell++) {
        const double above = is_flat ? 1 : share_below(stroke, axis, centre, cell + 1);
        if (place < heat_box_extent(stroke->box, axis)) {
            vector[place] += factor * (above - below);
        }
        place = place + 1 < grid->count[axis] ? place + 1 : 0;
        below = above;
    }
}

int heat_stroke_axis(const HeatStroke *stroke)
{
    unsigned axes = 0;
    for (int n = 1; n < stroke->count; n++) {
        for (int axis = 0; axis < 3; axis++) {
            axes |= (unsigned)(stroke->spots[n].at[axis] != stroke->spots[0].at[axis]) << axis;
        }
    }
    return axes & (axes - 1) ? -1 : (int)axes / 2;
}

void heat_stroke_tabulate(const HeatStroke *stroke, double *vectors)
{
    const int along = heat_stroke_axis(stroke);
    for (int product = 0; product < stroke->products; product++) {
        const HeatBeamSpot *spot = &stroke->spots[product];
        for (int axis = 0; axis < 3; axis++) {
            const int64_t length = heat_box_extent(stroke->box, axis);
            const bool has_watts = axis == (along < 0 ? 0 : along);
            memset(vectors, 0, (size_t)length * sizeof *vectors);
            for (int n = 0; n < (axis == along ? stroke->count : 1); n++) {
                add_vector(stroke, axis, spot[n].at[axis], has_watts ? spot[n].watts : 1, vectors);
            }
            vectors += length;
        }
    }
}

bool heat_spot_is_outside(const HeatGrid *grid, const double at[3])
{
    bool is_beyond = false;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double cells = cells_to(grid, axis, at[axis]);
        is_beyond |= !grid->periodic[axis] && (cells < (axis == 2 ? ON_FACE : -ON_FACE) ||
                                               cells > (double)grid->count[axis] + ON_FACE);
    }
    return is_beyond;
}
