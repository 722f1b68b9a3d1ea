/* The grid, and what is laid on it from outside: the initial field and the probes. */
#include "io/case/build.h"
#include "io/case/keys.h"
#include "io/volume/volume.h"

#include <stdlib.h>
#include <string.h>

/* Returns how many numbers were given. */
static int read_counts(const HeatYamlNode *node, int64_t count[3])
{
    int dims = 0;
    if (node->type == HEAT_YAML_SCALAR) {
        count[dims++] = (int64_t)node->number.value;
    }
    HEAT_FOR_CHILDREN(node, item)
    {
        count[dims++] = (int64_t)item->number.value;
    }
    return dims;
}

/* Passes on a failure to open a file, with the place in the case that names the file. */
static HeatStatus blame(const HeatBuilder *builder, const HeatYamlNode *node,
                        const HeatError *cause)
{
    if (cause->status == HEAT_BAD_INPUT) {
        return heat_build_refuse(builder, node, "%s", cause->message);
    }
    return cause->status ? heat_fail(builder->error, cause->status, "%s", cause->message) : HEAT_OK;
}

/* The words of grid.type say it all: int16, float32. */
static HeatSampleType read_sample_type(const HeatYamlNode *node)
{
    const HeatKey *key = heat_key_find(heat_key_find(heat_key_root(), "grid"), "type");
    const char *word = key->words[node ? node->word - 1 : 0];
    return (HeatSampleType){.bits = (int)strtol(word + strcspn(word, "123456789"), NULL, 10),
                            .is_signed = word[0] == 'i',
                            .is_real = word[0] == 'f'};
}

static HeatStatus read_raw_format(const HeatBuilder *builder, const HeatYamlNode *section)
{
    HeatArrayFile *image = &builder->problem->image;
    const HeatYamlNode *shape = heat_yaml_find(section, "shape");
    const HeatYamlNode *type = heat_yaml_find(section, "type");
    const HeatYamlNode *order = heat_yaml_find(section, "byte_order");
    const HeatYamlNode *stray = type    ? type
                                : order ? order
                                        : heat_yaml_find(section, "header_bytes");
    if (!shape) {
        return stray ? heat_build_refuse(builder, stray,
                                         "is for a raw image, which also needs grid.shape")
                     : HEAT_OK;
    }
    if (heat_yaml_find(section, "dataset")) {
        return heat_build_refuse(builder, shape, "is for a raw image; a dataset knows its shape");
    }
    if (read_counts(shape, builder->problem->grid.count) < 2) {
        return heat_build_refuse(builder, shape, "must be [nx, ny] or [nx, ny, nz]");
    }
    image->raw_sample = read_sample_type(type);
    image->raw_big_endian = order && order->word == 2;
    image->raw_header_bytes = (int64_t)heat_build_number(section, "header_bytes", -1);
    return HEAT_OK;
}

static HeatStatus read_image(const HeatBuilder *builder, const HeatYamlNode *node)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *dataset = heat_yaml_find(node->parent, "dataset");
    problem->image.dataset = dataset ? dataset->text : NULL;
    HEAT_TRY(heat_build_path(builder, node, &problem->image.path));
    HEAT_TRY(read_raw_format(builder, node->parent));
    if (builder->known_count) {
        problem->grid.dims = builder->known_count[2] > 1 ? 3 : 2;
        HEAT_TRY(heat_build_refinement(builder, node->parent));
        for (int axis = 0; axis < 3; axis++) {
            problem->grid.count[axis] = builder->known_count[axis] / problem->refine[axis];
        }
    } else {
        HeatError cause = {0};
        heat_volume_measure(&problem->image, problem->grid.count, &cause);
        HEAT_TRY(blame(builder, node, &cause));
    }
    problem->grid.dims = problem->grid.count[2] > 1 ? 3 : 2;
    return HEAT_OK;
}

static HeatStatus refuse_image_keys(const HeatBuilder *builder, const HeatYamlNode *section)
{
    static const char *const image_keys[] = {"dataset",    "shape",        "type",
                                             "byte_order", "header_bytes", NULL};
    return builder->problem->image.path
               ? HEAT_OK
               : heat_build_refuse_any(builder, section, image_keys, "is only for a grid.image");
}

static HeatStatus read_extents(const HeatBuilder *builder, const HeatYamlNode *section)
{
    HeatGrid *grid = &builder->problem->grid;
    const HeatYamlNode *image = heat_yaml_find(section, "image");
    const HeatYamlNode *fit = heat_yaml_find(section, "fit");
    const HeatYamlNode *size = heat_yaml_find(section, "size");
    const HeatYamlNode *nodes = heat_yaml_find(section, "nodes");
    const HeatYamlNode *counts = nodes ? nodes : heat_yaml_find(section, "cells");
    if (image) {
        return read_image(builder, image);
    }
    if (fit) {
        builder->problem->is_fitted = true;
        grid->dims = size && size->count ? size->count : 1;
        return size ? HEAT_OK
                    : heat_build_refuse(builder, fit,
                                        "needs grid.size, with a length for each axis");
    }
    if (!counts) {
        return heat_build_refuse(builder, section, "needs one of cells, nodes, image, x and fit");
    }
    grid->type = nodes ? HEAT_GRID_NODES : HEAT_GRID_CELLS;
    grid->dims = read_counts(counts, grid->count);
    return HEAT_OK;
}

static int64_t intervals(const HeatGrid *grid, int axis)
{
    return grid->count[axis] - (grid->type == HEAT_GRID_NODES);
}

static HeatStatus read_lengths(const HeatBuilder *builder, const HeatYamlNode *section)
{
    HeatGrid *grid = &builder->problem->grid;
    const HeatYamlNode *size = heat_yaml_find(section, "size");
    const HeatYamlNode *given = size ? size : heat_yaml_find(section, "spacing");
    const HeatYamlNode *origin = heat_yaml_find(section, "origin");
    HEAT_TRY(heat_build_per_axis(builder, given, true, grid->spacing));
    HEAT_TRY(heat_build_per_axis(builder, origin, true, grid->origin));
    for (int axis = 0; axis < grid->dims; axis++) {
        grid->spacing[axis] /= size ? (double)intervals(grid, axis) : 1;
        if (grid->spacing[axis] < HEAT_LEAST_WIDTH || grid->spacing[axis] > HEAT_MOST_WIDTH) {
            return heat_build_refuse(builder, given, "the spacing, %g m, must lie from %g to %g",
                                     grid->spacing[axis], HEAT_LEAST_WIDTH, HEAT_MOST_WIDTH);
        }
        if (fabs(grid->origin[axis]) > 1e14 * grid->spacing[axis]) {
            return heat_build_refuse(builder, origin, "is too far out to tell the cells apart");
        }
    }
    return HEAT_OK;
}

HeatStatus heat_build_grid(const HeatBuilder *builder)
{
    HeatGrid *grid = &builder->problem->grid;
    const HeatYamlNode *section = heat_yaml_find(builder->root, "grid");
    if (!section) {
        return heat_build_refuse(builder, builder->root,
                                 "a case needs a grid, such as 'grid: {cells: [100, 100]}'");
    }
    *grid = (HeatGrid){.count = {1, 1, 1}, .spacing = {1, 1, 1}};
    if (heat_build_has_axes(section)) {
        HEAT_TRY(heat_build_axes(builder, section));
    } else {
        HEAT_TRY(read_extents(builder, section));
        HEAT_TRY(read_lengths(builder, section));
    }
    HEAT_TRY(refuse_image_keys(builder, section));
    HEAT_TRY(heat_build_coordinates(builder, section));
    HEAT_TRY(heat_build_refinement(builder, section));
    return builder->problem->is_fitted ? HEAT_OK : heat_build_finish_grid(builder);
}

HeatStatus heat_build_check_header(const HeatBuilder *builder)
{
    HeatError cause = {0};
    if (builder->problem->image.raw_header_bytes < 0 && !builder->known_count) {
        heat_volume_find_header(builder->problem, &builder->problem->image.raw_header_bytes,
                                &cause);
    }
    return blame(builder, heat_yaml_find(heat_yaml_find(builder->root, "grid"), "image"), &cause);
}

static HeatStatus read_initial_file(const HeatBuilder *builder, const HeatYamlNode *node)
{
    HeatArrayFile *array = &builder->problem->initial_file;
    const HeatYamlNode *file = node->type == HEAT_YAML_MAP ? heat_yaml_find(node, "file") : node;
    const HeatYamlNode *dataset = heat_yaml_find(node, "dataset");
    if (!file) {
        return heat_build_refuse(builder, node, "needs a 'file'");
    }
    HEAT_TRY(heat_build_path(builder, file, &array->path));
    array->dataset = dataset ? dataset->text : "/temperature";
    HeatError cause = {0};
    HeatVolume *volume = NULL;
    if (!builder->known_count) {
        heat_volume_open_initial(builder->problem, &volume, &cause);
        heat_volume_close(volume);
    }
    return blame(builder, file, &cause);
}

HeatStatus heat_build_initial(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *node = heat_yaml_find(builder->root, "initial");
    problem->initial = heat_build_expression(builder->root, "initial", 0);
    if (!node || node->is_number) {
        return HEAT_OK;
    }
    if (!node->word) {
        return read_initial_file(builder, node);
    }
    problem->initial_is_wall_mean = true;
    return problem->grid.type == HEAT_GRID_NODES
               ? HEAT_OK
               : heat_build_refuse(builder, node,
                                   "wall_mean needs grid.nodes; on cells, give a temperature");
}

static HeatStatus read_probe(const HeatBuilder *builder, const HeatYamlNode *node, HeatProbe *probe)
{
    const HeatGrid *grid = &builder->problem->grid;
    probe->name = node->name;
    if (!strcmp(node->name, "step") || !strcmp(node->name, "time") ||
        !strcmp(node->name, "residual")) {
        return heat_build_refuse(builder, node, "history.csv already has a column of this name");
    }
    HEAT_TRY(heat_build_per_axis(builder, node, false, probe->at));
    for (int axis = 0; axis < grid->dims; axis++) {
        const double lo = grid->origin[axis];
        const double hi = lo + heat_grid_length(grid, axis);
        /* A point that is meant to lie on a wall may miss it by a rounding. */
        const double slack = 1e-12 * fmax(fabs(lo), fabs(hi));
        if (probe->at[axis] < lo - slack || probe->at[axis] > hi + slack) {
            return heat_build_refuse(builder, node,
                                     "%c = %.12g is outside the grid, which spans %.12g to %.12g; "
                                     "move the probe, or drop all with --set probes=null",
                                     'x' + axis, probe->at[axis], lo, hi);
        }
        probe->at[axis] = fmin(fmax(probe->at[axis], lo), hi);
    }
    return HEAT_OK;
}

HeatStatus heat_build_probes(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *section = heat_yaml_find(builder->root, "probes");
    problem->probes = heat_build_array(builder, section, sizeof *problem->probes);
    if (!problem->probes) {
        return HEAT_FAILED;
    }
    HEAT_FOR_CHILDREN(section, node)
    {
        HEAT_TRY(read_probe(builder, node, &problem->probes[problem->probe_count++]));
    }
    return HEAT_OK;
}
