/* What the body is made of. */
#include "io/case/build.h"

static HeatStatus read_melting(const HeatBuilder *builder, const HeatYamlNode *node,
                               HeatMaterial *material)
{
    if (!node) {
        return HEAT_OK;
    }
    material->melts = true;
    material->solidus = heat_build_number(node, "solidus", NAN);
    material->liquidus = heat_build_number(node, "liquidus", NAN);
    material->latent_heat = heat_build_number(node, "latent_heat", NAN);
    if (isnan(material->solidus) || isnan(material->liquidus) || isnan(material->latent_heat)) {
        return heat_build_refuse(builder, node,
                                 "needs a 'solidus', a 'liquidus' and a 'latent_heat'");
    }
    if (material->liquidus < material->solidus) {
        return heat_build_refuse(builder, node, "its liquidus, %g, is below its solidus, %g",
                                 material->liquidus, material->solidus);
    }
    return HEAT_OK;
}

static HeatStatus read_material(const HeatBuilder *builder, const HeatYamlNode *node,
                                HeatMaterial *material)
{
    const HeatYamlNode *conductivity = heat_yaml_find(node, "conductivity");
    if (!conductivity) {
        return heat_build_refuse(builder, node, "needs a 'conductivity'");
    }
    *material = (HeatMaterial){
        .name = node->name,
        .density = heat_build_number(node, "density", 1),
        .specific_heat = heat_build_number(node, "specific_heat", 1),
        .label = (int)heat_build_number(node, "label", -1),
    };
    HEAT_TRY(heat_build_per_axis(builder, conductivity, true, material->conductivity));
    for (int axis = builder->problem->grid.dims; axis < 3; axis++) {
        material->conductivity[axis] = material->conductivity[0];
    }
    HEAT_TRY(read_melting(builder, heat_yaml_find(node, "melting"), material));
    const double volume = heat_grid_plain_volume(&builder->problem->grid);
    return isnormal(material->density * material->specific_heat * volume)
               ? HEAT_OK
               : heat_build_refuse(builder, node, "a cell's heat capacity overflows or vanishes");
}

HeatStatus heat_build_materials(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *section = heat_yaml_find(builder->root, "materials");
    const HeatYamlNode *mean = heat_yaml_find(builder->root, "face_mean");
    problem->arithmetic_mean = mean && mean->word == 2;
    problem->materials = heat_build_array(builder, section, sizeof *problem->materials);
    if (!problem->materials) {
        return HEAT_FAILED;
    }
    if (!section) {
        problem->materials[problem->material_count++] =
            (HeatMaterial){"default", {1, 1, 1}, 1, 1, .label = -1};
    }
    HEAT_FOR_CHILDREN(section, node)
    {
        if (problem->material_count == 1 && problem->grid.type == HEAT_GRID_NODES) {
            return heat_build_refuse(builder, node, "grid.nodes has one material; use grid.cells");
        }
        if (problem->material_count == HEAT_MAX_KINDS) {
            return heat_build_refuse(builder, node, "more than %d materials", HEAT_MAX_KINDS);
        }
        HEAT_TRY(read_material(builder, node, &problem->materials[problem->material_count++]));
    }
    return HEAT_OK;
}
