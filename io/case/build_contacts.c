/* How the surfaces inside the grid are counted, and the resistances between materials. */
#include "io/case/build.h"

static HeatStatus read_contact(const HeatBuilder *builder, const HeatYamlNode *node, bool *is_given)
{
    const HeatCase *problem = builder->problem;
    const int count = problem->material_count;
    const HeatYamlNode *between = heat_yaml_find(node, "between");
    if (!between || between->count != 2) {
        return heat_build_refuse(builder, between ? between : node,
                                 "needs the names of two materials, as in 'between: [a, b]'");
    }
    int a = 0;
    int b = 0;
    HEAT_TRY(heat_build_find_kind(builder, between->first, true, &a));
    HEAT_TRY(heat_build_find_kind(builder, between->last, true, &b));
    if (a == b) {
        return heat_build_refuse(builder, between,
                                 "names '%s' twice; give each side a material of its own",
                                 problem->materials[a].name);
    }
    if (is_given[a * count + b]) {
        return heat_build_refuse(builder, between, "'%s' and '%s' already have a contact",
                                 problem->materials[a].name, problem->materials[b].name);
    }
    const double resistance =
        heat_build_number(node, "resistance", 1 / heat_build_number(node, "conductance", 0));
    if (!isfinite(resistance)) {
        return heat_build_refuse(builder, node, "needs a 'resistance' or a 'conductance'");
    }
    is_given[a * count + b] = is_given[b * count + a] = true;
    problem->contacts[a * count + b] = problem->contacts[b * count + a] = resistance;
    return HEAT_OK;
}

HeatStatus heat_build_contacts(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *surfaces =
        heat_yaml_find(heat_yaml_find(builder->root, "grid"), "surfaces");
    problem->surfaces = surfaces ? (HeatSurfaces)surfaces->word : HEAT_SURFACES_DEFAULT;

    const HeatYamlNode *section = heat_yaml_find(builder->root, "contacts");
    if (!section) {
        return HEAT_OK;
    }
    const size_t pairs = (size_t)problem->material_count * (size_t)problem->material_count;
    problem->contacts = heat_pool_allocate(builder->pool, pairs * sizeof(double), builder->error);
    bool *is_given = heat_pool_allocate(builder->pool, pairs * sizeof(bool), builder->error);
    if (!problem->contacts || !is_given) {
        return HEAT_FAILED;
    }
    HEAT_FOR_CHILDREN(section, node)
    {
        HEAT_TRY(read_contact(builder, node, is_given));
    }
    return HEAT_OK;
}
