/* What makes a grid other than plain: `grid.x`, `y` and `z`, `refine` and `coordinates`. */
#include "base/grading.h"
#include "io/case/build.h"

#include <stdio.h>
#include <string.h>

static const char *const axis_names[] = {"x", "y", "z"};

double *heat_build_faces(const HeatBuilder *builder, const HeatYamlNode *node, int axis,
                         double cells)
{
    if (cells > HEAT_MAX_GRADED_CELLS) {
        heat_yaml_record(node, builder->error,
                         "makes %.15g cells along %c; a graded axis may have %g", cells, 'x' + axis,
                         HEAT_MAX_GRADED_CELLS);
        return NULL;
    }
    double *faces =
        heat_pool_allocate(builder->pool, ((size_t)cells + 1) * sizeof *faces, builder->error);
    builder->problem->grid.faces[axis] = faces;
    builder->problem->grid.count[axis] = (int64_t)cells;
    builder->problem->lists_faces = true;
    return faces;
}

/* ---- grid.x, y and z ---- */

static HeatStatus read_faces(const HeatBuilder *builder, const HeatYamlNode *node, int axis)
{
    const HeatYamlNode *list = heat_yaml_find(node, "faces");
    if (!list || list->count < 2) {
        return heat_build_refuse(builder, node, "needs at least two 'faces'");
    }
    const double origin = builder->problem->grid.origin[axis];
    if (origin != 0 && origin != list->first->number.value) {
        return heat_build_refuse(builder, list, "begins at %g, but grid.origin says %g",
                                 list->first->number.value, origin);
    }
    double *faces = heat_build_faces(builder, node, axis, list->count - 1);
    if (!faces) {
        return builder->error->status;
    }
    HEAT_FOR_CHILDREN(list, face)
    {
        if (face != list->first && face->number.value <= faces[-1]) {
            return heat_build_refuse(builder, face, "must lie beyond the face before it, at %g",
                                     faces[-1]);
        }
        *faces++ = face->number.value;
    }
    return HEAT_OK;
}

static HeatStatus read_segments(const HeatBuilder *builder, const HeatYamlNode *node, int axis)
{
    double cells = 0;
    HEAT_FOR_CHILDREN(node, segment)
    {
        if (!heat_yaml_find(segment, "to") || !heat_yaml_find(segment, "cells")) {
            return heat_build_refuse(builder, segment, "needs 'to' and 'cells'");
        }
        cells += heat_build_number(segment, "cells", 0);
    }
    if (cells == 0) {
        return heat_build_refuse(builder, node, "needs a segment, such as {to: 1, cells: 10}");
    }
    double *faces = heat_build_faces(builder, node, axis, cells);
    if (!faces) {
        return builder->error->status;
    }
    faces[0] = builder->problem->grid.origin[axis];
    HEAT_FOR_CHILDREN(node, segment)
    {
        const HeatYamlNode *to = heat_yaml_find(segment, "to");
        const int64_t count = (int64_t)heat_build_number(segment, "cells", 0);
        if (to->number.value <= faces[0]) {
            return heat_build_refuse(builder, to, "must lie beyond %g, where the segment begins",
                                     faces[0]);
        }
        heat_grade_segment(faces, count, to->number.value, heat_build_number(segment, "growth", 1));
        faces += count;
    }
    return HEAT_OK;
}

bool heat_build_has_axes(const HeatYamlNode *section)
{
    return heat_yaml_find(section, "x") || heat_yaml_find(section, "y") ||
           heat_yaml_find(section, "z");
}

HeatStatus heat_build_axes(const HeatBuilder *builder, const HeatYamlNode *section)
{
    static const char *const rivals[] = {"cells", "nodes", "image", "fit", "size", "spacing", NULL};
    HeatGrid *grid = &builder->problem->grid;
    HEAT_TRY(heat_build_refuse_any(
        builder, section, rivals,
        "cannot be combined with grid.x, y and z, which lay out the cells themselves"));
    int dims = 0;
    for (int axis = 0; axis < 3; axis++) {
        const HeatYamlNode *node = heat_yaml_find(section, axis_names[axis]);
        if (node && dims < axis) {
            return heat_build_refuse(builder, node, "needs grid.%s too", axis_names[dims]);
        }
        dims += node != NULL;
    }
    grid->dims = dims;
    HEAT_TRY(heat_build_per_axis(builder, heat_yaml_find(section, "origin"), true, grid->origin));
    for (int axis = 0; axis < dims; axis++) {
        const HeatYamlNode *node = heat_yaml_find(section, axis_names[axis]);
        HEAT_TRY((node->type == HEAT_YAML_MAP ? read_faces : read_segments)(builder, node, axis));
        grid->origin[axis] = grid->faces[axis][0];
    }
    return HEAT_OK;
}

/* ---- grid.coordinates ---- */

HeatStatus heat_build_coordinates(const HeatBuilder *builder, const HeatYamlNode *section)
{
    HeatGrid *grid = &builder->problem->grid;
    const HeatYamlNode *node = heat_yaml_find(section, "coordinates");
    grid->axis_type[0] = node ? (HeatAxisType)(node->word - 1) : HEAT_AXIS_STRAIGHT;
    if (!heat_grid_is_round(grid)) {
        return HEAT_OK;
    }
    if (grid->type == HEAT_GRID_NODES) {
        return heat_build_refuse(builder, node, "grid.nodes is Cartesian; use grid.cells");
    }
    const bool is_sphere = grid->axis_type[0] == HEAT_AXIS_SPHERE_RADIUS;
    if (grid->dims > (is_sphere ? 1 : 2)) {
        return heat_build_refuse(builder, node, "a %s, and this one is %dD",
                                 is_sphere
                                     ? "spherical grid has only x, the radius"
                                     : "cylindrical grid has only x, the radius, and y, the axis",
                                 grid->dims);
    }
    return grid->origin[0] >= 0
               ? HEAT_OK
               : heat_build_refuse(builder, node, "x is the radius, which cannot begin at %g",
                                   grid->origin[0]);
}

/* ---- grid.refine ---- */

HeatStatus heat_build_refinement(const HeatBuilder *builder, const HeatYamlNode *section)
{
    const HeatYamlNode *node = heat_yaml_find(section, "refine");
    if (node && builder->problem->grid.type == HEAT_GRID_NODES) {
        return heat_build_refuse(builder, node, "splits cells, and grid.nodes has none");
    }
    double parts[3] = {1, 1, 1};
    HEAT_TRY(heat_build_per_axis(builder, node, true, parts));
    for (int axis = 0; axis < 3; axis++) {
        builder->problem->refine[axis] = (int64_t)parts[axis];
    }
    return HEAT_OK;
}

static HeatStatus refine(const HeatBuilder *builder, const HeatYamlNode *node, int axis)
{
    HeatGrid *grid = &builder->problem->grid;
    const int64_t parts = builder->problem->refine[axis];
    const int64_t count = grid->count[axis];
    const double *coarse = grid->faces[axis];
    grid->count[axis] *= parts;
    grid->spacing[axis] /= (double)parts;
    if (!coarse || parts == 1) {
        return HEAT_OK;
    }
    double *faces = heat_build_faces(builder, node, axis, (double)grid->count[axis]);
    if (!faces) {
        return builder->error->status;
    }
    faces[0] = coarse[0];
    for (int64_t n = 0; n < count; n++) {
        heat_grade_segment(faces + n * parts, parts, coarse[n + 1], 1);
    }
    return HEAT_OK;
}

/* ---- The finished grid ---- */

/* Cells that happen to be equal need no faces, and so can take the fastest kernels. */
static void drop_equal_faces(HeatGrid *grid, int axis)
{
    const double *faces = grid->faces[axis];
    const int64_t count = grid->count[axis];
    const double rounding = 4e-15 * fmax(fabs(faces[0]), fabs(faces[count]));
    grid->spacing[axis] = (faces[count] - faces[0]) / (double)count;
    for (int64_t n = 1; n < count; n++) {
        if (!(fabs(faces[0] + (double)n * grid->spacing[axis] - faces[n]) <= rounding)) {
            return;
        }
    }
    grid->faces[axis] = NULL;
}

static HeatStatus check_widths(const HeatBuilder *builder, const HeatYamlNode *node, int axis)
{
    const HeatGrid *grid = &builder->problem->grid;
    for (int64_t n = 0; n < (grid->faces[axis] ? grid->count[axis] : 1); n++) {
        const double width = heat_grid_width(grid, axis, n);
        const double at = heat_grid_face(grid, axis, n);
        if (!(width >= fmax(HEAT_LEAST_WIDTH, 1e-14 * fabs(at)) && width <= HEAT_MOST_WIDTH)) {
            return heat_build_refuse(builder, node,
                                     "makes a cell %g m wide at %c = %g; a width must lie from %g "
                                     "to %g, and be 1e-14 of its coordinate or more",
                                     width, 'x' + axis, at, HEAT_LEAST_WIDTH, HEAT_MOST_WIDTH);
        }
    }
    return HEAT_OK;
}

HeatStatus heat_build_finish_grid(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    HeatGrid *grid = &problem->grid;
    const HeatYamlNode *section = heat_yaml_find(builder->root, "grid");
    const HeatYamlNode *refinement = heat_yaml_find(section, "refine");
    double cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        cells *= (double)grid->count[axis] * (double)problem->refine[axis];
    }
    if (cells > HEAT_MAX_CELLS || cells < 1) {
        return heat_build_refuse(builder, refinement ? refinement : section,
                                 "has %g cells; a grid may have from 1 to %g", cells,
                                 HEAT_MAX_CELLS);
    }
    if (refinement) {
        const size_t used = strlen(problem->grid_advice);
        snprintf(problem->grid_advice + used, sizeof problem->grid_advice - used,
                 "%sgrid.refine makes %.15g cells: lower it", used ? "; " : "", cells);
    }
    for (int axis = 0; axis < 3 && (refinement || problem->lists_faces); axis++) {
        const HeatYamlNode *node = heat_yaml_find(section, axis_names[axis]);
        if (grid->faces[axis]) {
            drop_equal_faces(grid, axis);
        }
        HEAT_TRY(refine(builder, refinement, axis));
        HEAT_TRY(check_widths(builder, node ? node : section, axis));
    }
    if (builder->known_count &&
        memcmp(grid->count, builder->known_count, sizeof grid->count) != 0) {
        return heat_build_refuse(builder, section, "is not the shape of the stored field");
    }
    return HEAT_OK;
}
