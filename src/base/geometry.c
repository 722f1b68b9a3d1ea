#include "base/geometry.h"

#include <stdio.h>

/* The cell whose size a ghost has. */
static int64_t model_of(const HeatGrid *grid, int axis, int64_t index)
{
    const int64_t count = grid->count[axis];
    return grid->periodic[axis] ? (index % count + count) % count
                                : heat_most(0, heat_least(index, count - 1));
}

double heat_grid_width(const HeatGrid *grid, int axis, int64_t index)
{
    if (!grid->faces[axis]) {
        return grid->spacing[axis];
    }
    const double *low = grid->faces[axis] + model_of(grid, axis, index);
    return low[1] - low[0];
}

HeatWidths heat_grid_widths(const HeatGrid *grid, int axis)
{
    HeatWidths widths = {INFINITY, 0};
    for (int64_t n = 0; n < (grid->faces[axis] ? grid->count[axis] : 1); n++) {
        const double width = heat_grid_width(grid, axis, n);
        widths = (HeatWidths){fmin(widths.least, width), fmax(widths.most, width)};
    }
    return widths;
}

double heat_grid_face(const HeatGrid *grid, int axis, int64_t index)
{
    const double *faces = grid->faces[axis];
    if (!faces) {
        const double cells = (double)index - 0.5 + heat_grid_rim(grid);
        return grid->origin[axis] + cells * grid->spacing[axis];
    }
    if (index >= 0 && index <= grid->count[axis]) {
        return faces[index];
    }
    const int64_t model = model_of(grid, axis, index);
    return faces[model] +
           (double)(index - model) *
               (grid->periodic[axis] ? grid->spacing[axis] : heat_grid_width(grid, axis, model));
}

double heat_grid_graded_coordinate(const HeatGrid *grid, int axis, double index)
{
    const double cell = floor(index + 0.5);
    return heat_grid_face(grid, axis, (int64_t)cell) +
           (index + 0.5 - cell) * heat_grid_width(grid, axis, (int64_t)cell);
}

int64_t heat_grid_cell_of(const HeatGrid *grid, int axis, double coordinate)
{
    const int64_t last = grid->count[axis] - 1;
    if (grid->faces[axis]) {
        return heat_count_up_to(grid->faces[axis] + 1, last, 1, coordinate);
    }
    const double cell = floor(heat_grid_cells_to(grid, axis, -0.5, coordinate));
    return (int64_t)fmin(fmax(cell, 0), (double)last);
}

double heat_grid_cells_to(const HeatGrid *grid, int axis, double from, double coordinate)
{
    if (!grid->faces[axis]) {
        return (coordinate - heat_grid_coordinate(grid, axis, from)) / grid->spacing[axis];
    }
    const int64_t cell = heat_grid_cell_of(grid, axis, coordinate);
    return (double)cell - 0.5 - from +
           (coordinate - grid->faces[axis][cell]) / heat_grid_width(grid, axis, cell);
}

HeatBox heat_grid_laps(const HeatGrid *grid, HeatBox box)
{
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = -(grid->periodic[axis] && box.lo[axis] < 0);
        box.hi[axis] = 1 + (grid->periodic[axis] && box.hi[axis] > grid->count[axis]);
    }
    return box;
}

HeatBox heat_grid_image(const HeatGrid *grid, HeatBox box, int64_t i, int64_t j, int64_t k)
{
    const int64_t laps[3] = {i, j, k};
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] -= laps[axis] * grid->count[axis];
        box.hi[axis] -= laps[axis] * grid->count[axis];
    }
    return heat_box_intersect(box, heat_grid_box(grid));
}

/* The mean of the area factor from one coordinate to another. */
static double mean_area(HeatAxisType type, double lo, double hi)
{
    return type == HEAT_AXIS_STRAIGHT          ? 1
           : type == HEAT_AXIS_CYLINDER_RADIUS ? M_PI * (lo + hi)
                                               : 4 * M_PI / 3 * (lo * lo + lo * hi + hi * hi);
}

/* V of all that lies between two coordinates. */
static double volume_factor_between(const HeatGrid *grid, int axis, double lo, double hi)
{
    return (hi - lo) * mean_area(grid->axis_type[axis], lo, hi);
}

double heat_grid_volume_factor(const HeatGrid *grid, int axis, int64_t index)
{
    const double width = heat_grid_width(grid, axis, index);
    if (grid->axis_type[axis] == HEAT_AXIS_STRAIGHT) {
        return width;
    }
    const double low = heat_grid_face(grid, axis, model_of(grid, axis, index));
    return width * mean_area(grid->axis_type[axis], low, low + width);
}

double heat_grid_area_factor(const HeatGrid *grid, int axis, int64_t index)
{
    const double at =
        heat_grid_face(grid, axis, heat_most(0, heat_least(index, grid->count[axis])));
    return mean_area(grid->axis_type[axis], at, at);
}

/* Of a shell, or a slab: the integral of 1 / the area factor. */
static double resistance_of(HeatAxisType type, double inner, double thickness)
{
    return type == HEAT_AXIS_STRAIGHT ? thickness
           : type == HEAT_AXIS_CYLINDER_RADIUS
               ? log1p(thickness / inner) / (2 * M_PI)
               : thickness / (4 * M_PI * inner * (inner + thickness));
}

/* A solid body is smooth on its axis, so the face's area serves. In a hollow one the field may be
 * as steep as log r or 1 / r beside a small bore, and the resistance is the shell's own. */
double heat_grid_resistance_factor(const HeatGrid *grid, int axis, int64_t index, bool high)
{
    const int64_t cell = model_of(grid, axis, index);
    const double half = heat_grid_width(grid, axis, cell) / 2;
    if (grid->axis_type[axis] == HEAT_AXIS_STRAIGHT || grid->origin[axis] == 0) {
        return half / heat_grid_area_factor(grid, axis, cell + high);
    }
    const double inner = heat_grid_face(grid, axis, cell) + (high ? half : 0);
    return resistance_of(grid->axis_type[axis], inner, half);
}

double heat_grid_shape_factor(const HeatGrid *grid, int axis)
{
    double factor = 1;
    for (int n = 0; n < 3; n++) {
        const double first = grid->origin[n];
        const double length = heat_grid_length(grid, n);
        factor *= n == axis ? 1 / resistance_of(grid->axis_type[n], first, length)
                            : length * mean_area(grid->axis_type[n], first, first + length);
    }
    return factor;
}

double heat_grid_to_volume_index(const HeatGrid *grid, int axis, double index)
{
    if (grid->axis_type[axis] == HEAT_AXIS_STRAIGHT) {
        return index;
    }
    const int64_t cell = (int64_t)floor(index + 0.5);
    const double low = heat_grid_face(grid, axis, cell);
    const double into = (index + 0.5 - (double)cell) * heat_grid_width(grid, axis, cell);
    return (double)cell - 0.5 +
           volume_factor_between(grid, axis, low, low + into) /
               heat_grid_volume_factor(grid, axis, cell);
}

double heat_grid_from_volume_index(const HeatGrid *grid, int axis, double index)
{
    if (grid->axis_type[axis] == HEAT_AXIS_STRAIGHT) {
        return index;
    }
    const int64_t cell = (int64_t)floor(index + 0.5);
    const double low = heat_grid_face(grid, axis, cell) / heat_grid_width(grid, axis, cell);
    const double share = index + 0.5 - (double)cell;
    const double radius = grid->axis_type[axis] == HEAT_AXIS_CYLINDER_RADIUS
                              ? sqrt(low * low + share * (2 * low + 1))
                              : cbrt(low * low * low + share * (3 * low * (low + 1) + 1));
    return (double)cell - 0.5 + (radius - low);
}

double heat_grid_cell_volume(const HeatGrid *grid, const int64_t cell[3])
{
    return heat_grid_volume_factor(grid, 0, cell[0]) * heat_grid_volume_factor(grid, 1, cell[1]) *
           heat_grid_volume_factor(grid, 2, cell[2]);
}

double heat_grid_relative_volume(const HeatGrid *grid, const int64_t cell[3])
{
    return heat_grid_cell_volume(grid, cell) / heat_grid_plain_volume(grid);
}

static double section_of(const HeatGrid *grid, const int64_t cell[3], int axis)
{
    const int next = (axis + 1) % 3;
    const int last = (axis + 2) % 3;
    return heat_grid_volume_factor(grid, next, cell[next]) *
           heat_grid_volume_factor(grid, last, cell[last]);
}

double heat_grid_face_area(const HeatGrid *grid, const int64_t cell[3], int side)
{
    const int axis = side / 2;
    return heat_grid_area_factor(grid, axis, cell[axis] + side % 2) * section_of(grid, cell, axis);
}

double heat_grid_half_resistance(const HeatGrid *grid, const int64_t cell[3], int side,
                                 double conductivity)
{
    const int axis = side / 2;
    return heat_grid_resistance_factor(grid, axis, cell[axis], side % 2) /
           (conductivity * section_of(grid, cell, axis));
}

HeatPlaceName heat_grid_name_cell(const HeatGrid *grid, int64_t offset)
{
    const HeatBox cell = heat_box_cell_at(heat_grid_box(grid), offset);
    HeatPlaceName name = {0};
    for (int axis = 0, used = 0; axis < grid->dims; axis++) {
        used += snprintf(name.chars + used, sizeof name.chars - (size_t)used, "%s%c = %g",
                         axis ? ", " : "", 'x' + axis,
                         heat_grid_coordinate(grid, axis, (double)cell.lo[axis]));
    }
    return name;
}
