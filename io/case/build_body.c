/* Where the body is made of what, and what heats it: regions and sources. */
#include "io/case/build.h"
#include "io/case/kind_names.h"

#include <string.h>

static HeatStatus read_shape(const HeatBuilder *builder, const HeatYamlNode *node, HeatShape *shape)
{
    const HeatYamlNode *box = heat_yaml_find(node, "box");
    *shape = (HeatShape){.has_box = box != NULL,
                         .has_where = heat_yaml_find(node, "where") != NULL,
                         .lo = {-INFINITY, -INFINITY, -INFINITY},
                         .hi = {INFINITY, INFINITY, INFINITY},
                         .where = heat_build_expression(node, "where", 1)};
    if (box && box->count != builder->problem->grid.dims) {
        return heat_build_refuse(builder, box,
                                 "must hold one [low, high] for each axis, and the grid is %dD",
                                 builder->problem->grid.dims);
    }
    int axis = 0;
    HEAT_FOR_CHILDREN(box, range)
    {
        if (range->count != 2 || range->first->number.value >= range->last->number.value) {
            return heat_build_refuse(builder, range,
                                     "must be [low, high] along %c, with low < high", 'x' + axis);
        }
        shape->lo[axis] = range->first->number.value;
        shape->hi[axis++] = range->last->number.value;
    }
    return HEAT_OK;
}

/* The names of the kinds from `first` to before `end`, for heat_text_free. */
static HeatText list_kinds(const HeatCase *problem, int first, int end)
{
    HeatText names = {0};
    for (int n = first; n < end; n++) {
        heat_text_add(&names, "%s%s", n > first ? ", " : "", heat_case_kind_name(problem, n));
    }
    heat_text_add(&names, "%s", first < end ? "" : "none");
    return names;
}

HeatStatus heat_build_find_kind(const HeatBuilder *builder, const HeatYamlNode *node,
                                bool is_material, int *kind)
{
    const int materials = builder->problem->material_count;
    const int first = is_material ? 0 : materials;
    const int end = materials + (is_material ? 0 : builder->problem->surrounding_count);
    int alike = 0;
    for (int n = first; n < end; n++) {
        if (strcasecmp(heat_case_kind_name(builder->problem, n), node->text) == 0) {
            *kind = n;
            alike++;
        }
        if (strcmp(heat_case_kind_name(builder->problem, n), node->text) == 0) {
            return HEAT_OK;
        }
    }
    if (alike == 1) {
        return HEAT_OK;
    }
    HeatText known = list_kinds(builder->problem, first, end);
    heat_yaml_record(node, builder->error, "no %s is called '%.60s'; the case has %s",
                     is_material ? "material" : "surrounding", node->text, heat_text_get(&known));
    heat_text_free(&known);
    return HEAT_BAD_INPUT;
}

static char *read_name(const HeatYamlNode *node)
{
    const HeatYamlNode *name = heat_yaml_find(node, "name");
    return name ? name->text : NULL;
}

static HeatStatus read_region(const HeatBuilder *builder, const HeatYamlNode *node,
                              HeatRegion *region)
{
    const HeatYamlNode *material = heat_yaml_find(node, "material");
    const HeatYamlNode *surrounding = heat_yaml_find(node, "surrounding");
    const HeatYamlNode *initial = heat_yaml_find(node, "initial");
    region->name = read_name(node);
    region->has_initial = initial != NULL;
    region->initial = heat_build_expression(node, "initial", 0);
    HEAT_TRY(read_shape(builder, node, &region->shape));
    if (material) {
        return heat_build_find_kind(builder, material, true, &region->kind);
    }
    if (!surrounding) {
        return heat_build_refuse(builder, node, "needs a 'material' or a 'surrounding'");
    }
    if (initial) {
        return heat_build_refuse(builder, initial, "a surrounding is not solved, and has none");
    }
    return heat_build_find_kind(builder, surrounding, false, &region->kind);
}

HeatStatus heat_build_regions(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *section = heat_yaml_find(builder->root, "regions");
    problem->regions = heat_build_array(builder, section, sizeof *problem->regions);
    if (!problem->regions) {
        return HEAT_FAILED;
    }
    HEAT_FOR_CHILDREN(section, node)
    {
        HEAT_TRY(read_region(builder, node, &problem->regions[problem->region_count++]));
    }
    return HEAT_OK;
}

static HeatStatus read_source(const HeatBuilder *builder, const HeatYamlNode *node,
                              HeatPowerSource *source)
{
    const HeatYamlNode *total = heat_yaml_find(node, "power");
    const HeatYamlNode *power = total ? total : heat_yaml_find(node, "power_density");
    source->name = read_name(node);
    source->file = node->file;
    source->line = node->line;
    source->is_total = total != NULL;
    source->power = power ? power->number : source->power;
    source->scale = heat_build_expression(node, "scale", 1);
    HEAT_TRY(heat_build_check_timeless(builder, heat_yaml_find(node, "scale")));
    HEAT_TRY(heat_build_density(builder, power, source));
    HEAT_TRY(read_shape(builder, node, &source->shape));
    HEAT_TRY(heat_build_imported(builder, node, source));
    return power || source->beam || source->floorplan
               ? HEAT_OK
               : heat_build_refuse(
                     builder, node,
                     "needs a 'power' or a 'power_density', a 'floorplan' or a 'beam'");
}

HeatStatus heat_build_sources(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *section = heat_yaml_find(builder->root, "sources");
    problem->sources = heat_build_array(builder, section, sizeof *problem->sources);
    if (!problem->sources) {
        return HEAT_FAILED;
    }
    HEAT_FOR_CHILDREN(section, node)
    {
        HEAT_TRY(read_source(builder, node, &problem->sources[problem->source_count++]));
    }
    return heat_build_block_names(builder, section);
}

bool heat_build_is_placed(const HeatCase *problem, int kind)
{
    bool is_placed = problem->image.path ? heat_case_kind_label(problem, kind) >= 0 : kind == 0;
    for (int n = 0; n < problem->region_count && !is_placed; n++) {
        is_placed = problem->regions[n].kind == kind;
    }
    return is_placed;
}

/* A file may list more materials than it uses. But one that --set adds and nothing uses is a
 * misspelt name, and the run would go on with the value that was meant to be replaced. */
static HeatStatus refuse_added(const HeatBuilder *builder, const HeatYamlNode *node, int kind)
{
    const int materials = builder->problem->material_count;
    HeatText known = list_kinds(builder->problem, kind < materials ? 0 : materials, kind);
    heat_yaml_record(node, builder->error, "is a new name, and no region uses it; the case has %s",
                     heat_text_get(&known));
    heat_text_free(&known);
    return HEAT_BAD_INPUT;
}

static HeatStatus check_kind(const HeatBuilder *builder, const HeatYamlNode *node, int kind)
{
    const HeatCase *problem = builder->problem;
    const HeatYamlNode *label = heat_yaml_find(node, "label");
    for (int other = 0; label && other < kind; other++) {
        if (heat_case_kind_label(problem, other) == heat_case_kind_label(problem, kind)) {
            return heat_build_refuse(builder, label, "'%s' already has the label %d",
                                     heat_case_kind_name(problem, other),
                                     heat_case_kind_label(problem, kind));
        }
    }
    if (heat_build_is_placed(problem, kind)) {
        return HEAT_OK;
    }
    if (problem->image.path) {
        return heat_build_refuse(builder, node, "needs its 'label' in the image, or a region");
    }
    return node->is_added ? refuse_added(builder, node, kind) : HEAT_OK;
}

HeatStatus heat_build_check_kinds(const HeatBuilder *builder)
{
    int kind = 0;
    const HeatYamlNode *materials = heat_yaml_find(builder->root, "materials");
    const HeatYamlNode *surroundings = heat_yaml_find(builder->root, "surroundings");
    HEAT_FOR_CHILDREN(materials, node)
    {
        HEAT_TRY(check_kind(builder, node, kind++));
    }
    kind = builder->problem->material_count;
    HEAT_FOR_CHILDREN(surroundings, node)
    {
        HEAT_TRY(check_kind(builder, node, kind++));
    }
    return HEAT_OK;
}
