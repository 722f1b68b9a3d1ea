/* The grid, and every place, width, area and volume that follows from it. Only what builds, copies
 * or stores a grid reads its spacing or faces; all else asks here.
 *
 * Places along an axis are given as indices: a cell's centre, or a node, lies at a whole one, and
 * the cell's faces at ± 0.5. Within a cell, the coordinate is linear in the index. A ghost is as
 * large as the cell that it stands for on a periodic axis, and else as the nearest cell. A `side`
 * of a cell is numbered like the walls: 2 axis + high. */
#ifndef HEAT_GEOMETRY_H
#define HEAT_GEOMETRY_H

#include "base/box.h"

#include <stddef.h>

typedef enum {
    HEAT_GRID_CELLS, /* finite volumes, from `cells` or `image` */
    HEAT_GRID_NODES  /* finite differences; the outer nodes are the walls */
} HeatGridType;

/* What an axis measures. Round areas and volumes are those of the whole turn. */
typedef enum {
    HEAT_AXIS_STRAIGHT,
    HEAT_AXIS_CYLINDER_RADIUS,
    HEAT_AXIS_SPHERE_RADIUS
} HeatAxisType;

/* A missing axis has one cell, 1 m thick, whose coordinate is 0. A copy borrows the faces. */
typedef struct {
    HeatGridType type;
    int dims;
    int64_t count[3];
    double spacing[3]; /* along a graded axis, the mean */
    double origin[3];  /* the lowest face, or the first node */
    bool periodic[3];
    HeatAxisType axis_type[3];
    const double *faces[3]; /* count + 1 of a graded axis, which the case owns; else NULL */
} HeatGrid;

static inline HeatBox heat_grid_box(const HeatGrid *grid)
{
    return heat_box_of_size(grid->count[0], grid->count[1], grid->count[2]);
}

static inline bool heat_axis_is_graded(const HeatGrid *grid, int axis)
{
    return grid->faces[axis] != NULL;
}

static inline bool heat_grid_is_graded(const HeatGrid *grid)
{
    return grid->faces[0] || grid->faces[1] || grid->faces[2];
}

static inline bool heat_grid_is_round(const HeatGrid *grid)
{
    return grid->axis_type[0] || grid->axis_type[1] || grid->axis_type[2];
}

static inline const char *heat_grid_coordinates_name(const HeatGrid *grid)
{
    return grid->axis_type[0] == HEAT_AXIS_CYLINDER_RADIUS ? "cylindrical"
           : heat_grid_is_round(grid)                      ? "spherical"
                                                           : "cartesian";
}

/* Whether its cells are equal and Cartesian. */
static inline bool heat_grid_is_plain(const HeatGrid *grid)
{
    return !heat_grid_is_graded(grid) && !heat_grid_is_round(grid);
}

/* ---- Places ---- */

/* How far the body goes on beyond its first and last whole index. */
static inline double heat_grid_rim(const HeatGrid *grid)
{
    return grid->type == HEAT_GRID_CELLS ? 0.5 : 0;
}

double heat_grid_graded_coordinate(const HeatGrid *grid, int axis, double index);

static inline double heat_grid_coordinate(const HeatGrid *grid, int axis, double index)
{
    const double cells = index + heat_grid_rim(grid);
    return axis >= grid->dims  ? 0
           : grid->faces[axis] ? heat_grid_graded_coordinate(grid, axis, index)
                               : grid->origin[axis] + cells * grid->spacing[axis];
}

/* Its inverse: by how many cells a coordinate lies beyond the index `from`. */
double heat_grid_cells_to(const HeatGrid *grid, int axis, double from, double coordinate);

/* The cell that holds a coordinate, or else the nearest. It bisects a graded axis. */
int64_t heat_grid_cell_of(const HeatGrid *grid, int axis, double coordinate);

/* The coordinate of the low face of cell `index`. Along a missing axis the faces are 0 and 1. */
double heat_grid_face(const HeatGrid *grid, int axis, int64_t index);

double heat_grid_width(const HeatGrid *grid, int axis, int64_t index);

typedef struct {
    double least, most;
} HeatWidths;

HeatWidths heat_grid_widths(const HeatGrid *grid, int axis);

/* Of the body, from wall to wall. */
static inline double heat_grid_length(const HeatGrid *grid, int axis)
{
    const int64_t count = grid->count[axis];
    return grid->faces[axis]
               ? grid->faces[axis][count] - grid->faces[axis][0]
               : (double)(count - (grid->type == HEAT_GRID_NODES)) * grid->spacing[axis];
}

/* A box may reach a period beyond periodic walls. Each cell (i, j, k) of its `laps` counts periods
 * by which it moves down, to an image that meets the grid. An image is cut off at the walls. */
HeatBox heat_grid_laps(const HeatGrid *grid, HeatBox box);
HeatBox heat_grid_image(const HeatGrid *grid, HeatBox box, int64_t i, int64_t j, int64_t k);

/* ---- One factor for each axis ----
 *
 * With V, A and R for the three factors of a cell (i, j, k), and for its faces across x:
 *
 *   volume = Vx[i] Vy[j] Vz[k]
 *   area = Ax[i + high] Vy[j] Vz[k]
 *   resistance from the centre to the face = Rx[i, high] / (conductivity Vy[j] Vz[k])
 *
 * On a straight axis V is the width, A is 1 and R is half the width. */

double heat_grid_volume_factor(const HeatGrid *grid, int axis, int64_t index);

/* Of the low face of cell `index`. It is 0 at a radius of 0, where R is infinite. */
double heat_grid_area_factor(const HeatGrid *grid, int axis, int64_t index);
double heat_grid_resistance_factor(const HeatGrid *grid, int axis, int64_t index, bool high);

/* Of the whole body between its two walls across an axis: its conductance over its conductivity. */
double heat_grid_shape_factor(const HeatGrid *grid, int axis);

/* Along a radius, equal steps of the index do not sweep equal volumes. These turn an index into one
 * whose steps within each cell do, and back. On a straight axis they change nothing. */
double heat_grid_to_volume_index(const HeatGrid *grid, int axis, double index);
double heat_grid_from_volume_index(const HeatGrid *grid, int axis, double index);

/* ---- Of one cell ---- */

double heat_grid_cell_volume(const HeatGrid *grid, const int64_t cell[3]);
/* Over heat_grid_plain_volume: exactly 1 on a plain grid. */
double heat_grid_relative_volume(const HeatGrid *grid, const int64_t cell[3]);
double heat_grid_face_area(const HeatGrid *grid, const int64_t cell[3], int side);

/* From the centre to a face, K/W. Two in series join two cells. */
double heat_grid_half_resistance(const HeatGrid *grid, const int64_t cell[3], int side,
                                 double conductivity);

/* "x = 0.5, y = 2": the centre of the cell at an offset in a dense array of the grid. */
typedef struct {
    char chars[64];
} HeatPlaceName;
HeatPlaceName heat_grid_name_cell(const HeatGrid *grid, int64_t offset);

/* ---- Of any cell of a plain grid. On another they are only a scale ---- */

static inline double heat_grid_plain_width(const HeatGrid *grid, int axis)
{
    return grid->spacing[axis];
}

static inline double heat_grid_plain_area(const HeatGrid *grid, int axis)
{
    return grid->spacing[(axis + 1) % 3] * grid->spacing[(axis + 2) % 3];
}

static inline double heat_grid_plain_volume(const HeatGrid *grid)
{
    return grid->spacing[0] * grid->spacing[1] * grid->spacing[2];
}

/* Fourier's law: the W/K of a path through a face that is `cells` long. That is 1 between two
 * centres, and 0.5 from a centre to the surface. */
static inline double heat_grid_plain_conductance(const HeatGrid *grid, int axis,
                                                 double conductivity, double cells)
{
    return conductivity * heat_grid_plain_area(grid, axis) / (cells * grid->spacing[axis]);
}

#endif
