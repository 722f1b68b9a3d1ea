/* The walls of the grid, and the surroundings inside it. */
#include "io/case/build.h"

#include <string.h>

static const char *const wall_names[] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max"};

static HeatStatus check_condition(const HeatBuilder *builder, const HeatYamlNode *node,
                                  const HeatWall *wall)
{
    const HeatYamlNode *ambient = heat_yaml_find(node, "ambient");
    const HeatYamlNode *convection = heat_yaml_find(node, "convection");
    const HeatYamlNode *exchange = convection ? convection : heat_yaml_find(node, "radiation");
    const double zero = builder->problem->absolute_zero;
    HEAT_FOR_CHILDREN(node, child)
    {
        HEAT_TRY(heat_build_check_timeless(builder, child));
        if (wall->type == HEAT_WALL_TEMPERATURE && strcmp(child->name, "temperature") != 0 &&
            strcmp(child->name, "label") != 0) {
            return heat_build_refuse(builder, child, "cannot be combined with a fixed temperature");
        }
    }
    if (exchange && !ambient) {
        return heat_build_refuse(builder, exchange, "needs an 'ambient' temperature");
    }
    if (ambient && !exchange) {
        return heat_build_refuse(builder, ambient, "needs 'convection' or 'radiation'");
    }
    if (!heat_expression_is_zero(&wall->emissivity) && !wall->ambient.uses &&
        wall->ambient.value < zero) {
        return heat_build_refuse(
            builder, ambient,
            zero < 0 ? "is below absolute zero"
                     : "is negative, but radiation needs kelvin, or temperature_unit: celsius");
    }
    return HEAT_OK;
}

/* With no node, it is insulated. */
static HeatStatus read_condition(const HeatBuilder *builder, const HeatYamlNode *node,
                                 const char *name, HeatWall *wall)
{
    *wall = (HeatWall){
        .name = (char *)name,
        .temperature = heat_build_expression(node, "temperature", 0),
        .flux = heat_build_expression(node, "flux", 0),
        .ambient = heat_build_expression(node, "ambient", 0),
        .convection = heat_build_expression(node, "convection", 0),
        .emissivity = heat_build_expression(node, "radiation", 0),
        .label = (int)heat_build_number(node, "label", -1),
    };
    if (heat_yaml_find(node, "temperature")) {
        wall->type = HEAT_WALL_TEMPERATURE;
    } else if (node && node->count > (wall->label >= 0)) {
        wall->type = HEAT_WALL_EXCHANGE;
    } else if (node && node->word == 2) {
        wall->type = HEAT_WALL_PERIODIC;
    }
    return check_condition(builder, node, wall);
}

static HeatStatus read_wall(const HeatBuilder *builder, const HeatYamlNode *section, int index)
{
    HeatCase *problem = builder->problem;
    HeatWall *wall = &problem->walls[index];
    const HeatYamlNode *node = heat_yaml_find(section, wall_names[index]);
    if (index / 2 >= problem->grid.dims) {
        return node ? heat_build_refuse(builder, node, "a %dD grid has no such wall",
                                        problem->grid.dims)
                    : read_condition(builder, NULL, wall_names[index], wall);
    }
    const bool is_radial = index < 2 && heat_grid_is_round(&problem->grid);
    const bool is_axis = is_radial && index == 0 && problem->grid.origin[0] == 0;
    node = node || is_axis ? node : heat_yaml_find(section, "all");
    HEAT_TRY(read_condition(builder, node, wall_names[index], wall));
    if (is_radial && wall->type == HEAT_WALL_PERIODIC) {
        return heat_build_refuse(builder, node, "x is the radius, which cannot be periodic");
    }
    if (is_axis && wall->type != HEAT_WALL_INSULATED) {
        return heat_build_refuse(builder, node,
                                 "lies at a radius of 0, and has no area; leave it out, or give "
                                 "the body a bore with grid.origin");
    }
    const HeatYamlNode *place = node ? node : section;
    if (problem->grid.type == HEAT_GRID_NODES && wall->type != HEAT_WALL_TEMPERATURE) {
        return heat_build_refuse(builder, place ? place : heat_yaml_find(builder->root, "grid"),
                                 "with grid.nodes every wall is a temperature, and %s is not; for "
                                 "other walls use grid.cells",
                                 wall->name);
    }
    if (index % 2 == 1) {
        problem->grid.periodic[index / 2] = wall->type == HEAT_WALL_PERIODIC;
        if (problem->grid.periodic[index / 2] != (wall[-1].type == HEAT_WALL_PERIODIC)) {
            return heat_build_refuse(builder, place, "%s and %s must both be periodic, or neither",
                                     wall[-1].name, wall->name);
        }
    }
    return HEAT_OK;
}

static HeatStatus read_surrounding(const HeatBuilder *builder, const HeatYamlNode *node)
{
    HeatCase *problem = builder->problem;
    if (problem->grid.type == HEAT_GRID_NODES) {
        return heat_build_refuse(builder, node, "grid.nodes has no surroundings; use grid.cells");
    }
    if (problem->material_count + problem->surrounding_count == HEAT_MAX_KINDS) {
        return heat_build_refuse(builder, node, "more than %d materials and surroundings",
                                 HEAT_MAX_KINDS);
    }
    for (int n = 0; n < HEAT_WALL_COUNT; n++) {
        if (strcmp(node->name, wall_names[n]) == 0) {
            return heat_build_refuse(builder, node, "a wall already has this name");
        }
    }
    return read_condition(builder, node, node->name,
                          &problem->surroundings[problem->surrounding_count++]);
}

HeatStatus heat_build_boundaries(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *unit = heat_yaml_find(builder->root, "temperature_unit");
    problem->absolute_zero = unit && unit->word == 2 ? -273.15 : 0;
    for (int n = 0; n < HEAT_WALL_COUNT; n++) {
        HEAT_TRY(read_wall(builder, heat_yaml_find(builder->root, "walls"), n));
    }
    const HeatYamlNode *section = heat_yaml_find(builder->root, "surroundings");
    problem->surroundings = heat_build_array(builder, section, sizeof *problem->surroundings);
    if (!problem->surroundings) {
        return HEAT_FAILED;
    }
    HEAT_FOR_CHILDREN(section, node)
    {
        HEAT_TRY(read_surrounding(builder, node));
    }
    return HEAT_OK;
}

HeatStatus heat_build_check_steady(const HeatBuilder *builder)
{
    const HeatCase *problem = builder->problem;
    for (int n = 0; n < heat_case_boundary_count(problem); n++) {
        /* A surrounding that is placed nowhere touches nothing. */
        const int kind = problem->material_count + n - HEAT_WALL_COUNT;
        if (heat_boundary_is_anchor(heat_case_boundary(problem, n)) &&
            (n < HEAT_WALL_COUNT || heat_build_is_placed(problem, kind))) {
            return HEAT_OK;
        }
    }
    const HeatYamlNode *walls = heat_yaml_find(builder->root, "walls");
    return heat_case_is_steady(problem)
               ? heat_build_refuse(
                     builder, walls ? walls : builder->root,
                     "a steady case needs a fixed or ambient temperature on some wall "
                     "or surrounding; to follow time instead, give solve.end_time")
               : HEAT_OK;
}
