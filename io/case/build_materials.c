/* What the body is made of. */
#include "io/case/build.h"
#include "io/formula.h"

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

static double *typical_value(HeatMaterial *material, int property)
{
    return property == HEAT_SPECIFIC_HEAT ? &material->specific_heat
                                          : &material->conductivity[property];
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
        .label = (int)heat_build_number(node, "label", -1),
    };
    HEAT_TRY(heat_build_per_axis(builder, conductivity, true, material->conductivity));
    const HeatYamlNode *first =
        conductivity->type == HEAT_YAML_LIST ? conductivity->first : conductivity;
    const HeatYamlNode *item = first;
    for (int axis = 0; axis < 3; axis++) {
        material->properties[axis] = item->number;
        item = first != conductivity && item->next && axis + 1 < builder->problem->grid.dims
                   ? item->next
                   : first;
    }
    material->properties[HEAT_SPECIFIC_HEAT] = heat_build_expression(node, "specific_heat", 1);
    for (int property = 0; property < HEAT_PROPERTY_COUNT; property++) {
        const HeatExpression *given = &material->properties[property];
        if (given->table && given->table->period > 0) {
            return heat_build_refuse(builder, node, "a table in T has no 'period'");
        }
        *typical_value(material, property) = given->uses ? 1 : given->value;
    }
    if (builder->problem->solve.method == HEAT_JACOBI &&
        heat_material_conductivity_varies(material)) {
        return heat_build_refuse(
            builder, conductivity,
            "depends on T, which jacobi cannot follow; use `method: multigrid`");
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

/* ---- The typical temperature ---- */

typedef struct {
    HeatMaterial *material;
    HeatFormula *formulas[HEAT_PROPERTY_COUNT]; /* of those that vary */
} Trial;

/* Takes it, if all properties are positive there. */
static bool try_temperature(const Trial *trial, double t)
{
    for (int property = 0; property < HEAT_PROPERTY_COUNT; property++) {
        if (trial->formulas[property]) {
            const double value =
                heat_formula_evaluate_with(trial->formulas[property], (double[3]){0}, 0, t);
            if (!(value > 1e-30 && value < 1e30)) {
                return false;
            }
            *typical_value(trial->material, property) = value;
        }
    }
    trial->material->typical_temperature = t;
    return true;
}

static bool try_constant(const Trial *trial, const HeatExpression *temperature)
{
    return !temperature->uses && try_temperature(trial, temperature->value);
}

/* One that the case names, or else any. */
static bool find_temperature(const HeatCase *problem, const Trial *trial)
{
    bool is_found = !problem->initial_file.path && try_constant(trial, &problem->initial);
    for (int n = 0; !is_found && n < heat_case_boundary_count(problem); n++) {
        const HeatWall *wall = heat_case_boundary(problem, n);
        is_found = heat_boundary_is_anchor(wall) &&
                   try_constant(trial, wall->type == HEAT_WALL_TEMPERATURE ? &wall->temperature
                                                                           : &wall->ambient);
    }
    const double room = problem->absolute_zero + 300;
    for (int n = 0; !is_found && n < 4000; n++) {
        const double factor = exp2((n % 2 ? n : -n) / 200.0);
        is_found = try_temperature(trial, room * factor) || try_temperature(trial, -factor);
    }
    return is_found;
}

HeatStatus heat_build_typical_temperatures(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    HeatMaterial *material = problem->materials;
    HEAT_FOR_CHILDREN(heat_yaml_find(builder->root, "materials"), node)
    {
        Trial trial = {.material = material++};
        for (int property = 0; property < HEAT_PROPERTY_COUNT; property++) {
            if (trial.material->properties[property].uses) {
                heat_formula_create(&trial.material->properties[property],
                                    &trial.formulas[property], builder->error);
            }
        }
        const bool is_found = builder->error->status != HEAT_OK ||
                              !heat_material_varies(trial.material) ||
                              find_temperature(problem, &trial);
        for (int property = 0; property < HEAT_PROPERTY_COUNT; property++) {
            heat_formula_destroy(trial.formulas[property]);
        }
        HEAT_TRY(is_found ? builder->error->status
                          : heat_build_refuse(builder, node,
                                              "no temperature was found at which its conductivity "
                                              "and specific_heat are positive"));

        /* A steady solve's first guess is free, and had better be one at which heat flows. */
        if (heat_case_is_steady(problem) && heat_material_conductivity_varies(trial.material) &&
            !problem->initial.uses) {
            problem->initial.value = trial.material->typical_temperature;
        }
    }
    return HEAT_OK;
}
