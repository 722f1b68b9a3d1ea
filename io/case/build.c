#include "io/case/build.h"

#include "io/case/case_file.h"

#include <string.h>

double heat_build_number(const HeatYamlNode *map, const char *name, double otherwise)
{
    return heat_build_expression(map, name, otherwise).value;
}

HeatExpression heat_build_expression(const HeatYamlNode *map, const char *name, double otherwise)
{
    const HeatYamlNode *node = heat_yaml_find(map, name);
    return node && node->is_number ? node->number : (HeatExpression){.value = otherwise};
}

HeatStatus heat_build_per_axis(const HeatBuilder *builder, const HeatYamlNode *node,
                               bool one_serves_all, double values[3])
{
    const int dims = builder->problem->grid.dims;
    if (!node) {
        return HEAT_OK;
    }
    const int count = node->type == HEAT_YAML_LIST ? node->count : 1;
    if (count != dims && !(one_serves_all && node->type != HEAT_YAML_LIST)) {
        return heat_build_refuse(builder, node, "has %d number%s, but the grid is %dD", count,
                                 count == 1 ? "" : "s", dims);
    }
    const HeatYamlNode *item = node->type == HEAT_YAML_LIST ? node->first : node;
    for (int axis = 0; axis < dims; axis++) {
        values[axis] = item->number.value;
        item = item != node && item->next ? item->next : item;
    }
    return HEAT_OK;
}

HeatStatus heat_build_refuse_any(const HeatBuilder *builder, const HeatYamlNode *node,
                                 const char *const *names, const char *why)
{
    for (; *names; names++) {
        const HeatYamlNode *key = heat_yaml_find(node, *names);
        if (key) {
            return heat_build_refuse(builder, key, "%s", why);
        }
    }
    return HEAT_OK;
}

void *heat_build_array(const HeatBuilder *builder, const HeatYamlNode *section, size_t item_bytes)
{
    const size_t count = section ? (size_t)section->count : 1;
    return heat_pool_allocate(builder->pool, count * item_bytes, builder->error);
}

HeatStatus heat_build_path(const HeatBuilder *builder, const HeatYamlNode *node, char **path)
{
    if (!*node->text) {
        return heat_build_refuse(builder, node, "the path is empty");
    }
    const char *slash = builder->case_path ? strrchr(builder->case_path, '/') : NULL;
    const size_t folder =
        slash && *node->text != '/' ? (size_t)(slash + 1 - builder->case_path) : 0;
    *path = heat_pool_allocate(builder->pool, folder + strlen(node->text) + 1, builder->error);
    if (!*path) {
        return HEAT_FAILED;
    }
    memcpy(mempcpy(*path, folder ? builder->case_path : "", folder), node->text,
           strlen(node->text));
    return HEAT_OK;
}

HeatStatus heat_build_check_timeless(const HeatBuilder *builder, const HeatYamlNode *node)
{
    if (node && node->number.uses & HEAT_USES_T && heat_case_is_steady(builder->problem)) {
        return heat_build_refuse(builder, node,
                                 "depends on t, but %s finds a steady state; to follow time, "
                                 "give solve.end_time%s",
                                 heat_case_method_name(builder->problem->solve.method),
                                 node->number.table ? ". A table in the temperature needs `of: T`"
                                                    : "");
    }
    return HEAT_OK;
}

HeatStatus heat_build_case(const HeatBuilder *builder)
{
    const HeatYamlNode *title = heat_yaml_find(builder->root, "title");
    builder->problem->title = title ? title->text : "";
    HEAT_TRY(heat_build_tables(builder));
    HEAT_TRY(heat_build_grid(builder));
    HEAT_TRY(heat_build_solve(builder));
    HEAT_TRY(heat_build_materials(builder));
    HEAT_TRY(heat_build_boundaries(builder));
    HEAT_TRY(heat_build_regions(builder));
    HEAT_TRY(heat_build_contacts(builder));
    HEAT_TRY(heat_build_sources(builder));
    HEAT_TRY(heat_build_fit(builder));
    HEAT_TRY(heat_build_homogenize(builder));
    HEAT_TRY(heat_build_initial(builder));
    HEAT_TRY(heat_build_typical_temperatures(builder));
    HEAT_TRY(heat_build_probes(builder));
    HEAT_TRY(heat_build_monitors(builder));
    HEAT_TRY(heat_build_output(builder));
    HEAT_TRY(heat_build_block_times(builder));
    HEAT_TRY(heat_build_check_kinds(builder));
    HEAT_TRY(heat_build_check_header(builder));
    return builder->problem->solve.homogenize ? HEAT_OK : heat_build_check_steady(builder);
}
