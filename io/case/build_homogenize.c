/* solve.homogenize, which stands in for the walls. */
#include "io/case/build.h"

static HeatStatus refuse_beside(const HeatBuilder *builder, const HeatYamlNode *node,
                                const char *reason)
{
    return node ? heat_build_refuse(builder, node, "cannot be combined with solve.homogenize, %s",
                                    reason)
                : HEAT_OK;
}

static HeatStatus check_body(const HeatBuilder *builder)
{
    const HeatCase *problem = builder->problem;
    const HeatYamlNode *grid = heat_yaml_find(builder->root, "grid");
    const HeatYamlNode *sources = heat_yaml_find(builder->root, "sources");
    HEAT_TRY(refuse_beside(builder, heat_yaml_find(builder->root, "walls"),
                           "which sets them itself; remove them (--set walls=null)"));
    HEAT_TRY(refuse_beside(builder, problem->source_count > 0 ? sources : NULL,
                           "which measures conduction alone"));
    HEAT_TRY(refuse_beside(builder, heat_yaml_find(grid, "nodes"), "which needs grid.cells"));
    const HeatYamlNode *coordinates = heat_yaml_find(grid, "coordinates");
    HEAT_TRY(refuse_beside(builder, coordinates && coordinates->word > 1 ? coordinates : NULL,
                           "whose tensor is Cartesian"));
    const HeatWall *wall = problem->surroundings;
    HEAT_FOR_CHILDREN(heat_yaml_find(builder->root, "surroundings"), node)
    {
        HEAT_TRY(refuse_beside(builder, wall++->type == HEAT_WALL_INSULATED ? NULL : node,
                               "for which every surrounding must be insulated"));
    }
    const HeatMaterial *material = problem->materials;
    HEAT_FOR_CHILDREN(heat_yaml_find(builder->root, "materials"), node)
    {
        const bool varies = heat_material_conductivity_varies(material++);
        HEAT_TRY(refuse_beside(builder, varies ? heat_yaml_find(node, "conductivity") : NULL,
                               "which needs conductivities that do not depend on T"));
    }
    return HEAT_OK;
}

HeatStatus heat_build_homogenize(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *section = heat_yaml_find(builder->root, "solve");
    const HeatYamlNode *node = heat_yaml_find(section, "homogenize");
    if (!node) {
        return HEAT_OK;
    }
    if (problem->solve.method != HEAT_MULTIGRID || problem->solve.steps >= 0) {
        return heat_build_refuse(builder, node,
                                 "needs the method multigrid, and no steps or end_time");
    }
    HEAT_TRY(check_body(builder));
    problem->solve.homogenize = (HeatHomogenize)node->word;
    for (int axis = 0; axis < problem->grid.dims; axis++) {
        problem->grid.periodic[axis] = problem->solve.homogenize == HEAT_HOMOGENIZE_PERIODIC;
    }
    heat_case_drive_along(problem, problem->grid.dims - 1);
    return HEAT_OK;
}
