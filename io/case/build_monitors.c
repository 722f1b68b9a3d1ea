/* `monitors`, and when the history has its rows. */
#include "io/case/build.h"
#include "io/case/keys.h"

#include <stdio.h>
#include <string.h>

enum {
    USUAL_ROWS = 200
};

/* ---- What a monitor watches ---- */

static void offer(HeatText *names, const char *name)
{
    if (name && names->length < 200) {
        heat_text_add(names, "%s%s", names->length ? ", " : "", name);
    }
}

static HeatStatus refuse_name(const HeatBuilder *builder, const HeatYamlNode *node,
                              const char *what, HeatText *names)
{
    heat_yaml_record(node, builder->error, "no %s is called '%.60s'; there are %s", what,
                     node->text, heat_text_get(names));
    heat_text_free(names);
    return HEAT_BAD_INPUT;
}

static HeatStatus find_boundary(const HeatBuilder *builder, const HeatYamlNode *node,
                                HeatMonitor *monitor)
{
    const HeatCase *problem = builder->problem;
    if (problem->grid.type == HEAT_GRID_NODES) {
        return heat_build_refuse(builder, node, "heat flows need grid.cells, not grid.nodes");
    }
    HeatText names = {0};
    for (int n = 0; n < heat_case_boundary_count(problem); n++) {
        const char *name = heat_case_boundary(problem, n)->name;
        const bool is_wall = n < HEAT_WALL_COUNT;
        if (is_wall && n >= 2 * problem->grid.dims) {
            continue;
        }
        if (is_wall ? heat_key_same_word(name, node->text) : strcmp(name, node->text) == 0) {
            monitor->boundary = n;
            heat_text_free(&names);
            return HEAT_OK;
        }
        offer(&names, name);
    }
    return refuse_name(builder, node, "wall or surrounding", &names);
}

/* Counts a bearer of the name that the monitor asks for. True for the first, which is meant. */
static bool is_meant(HeatMonitor *monitor, const char *name, HeatText *names)
{
    offer(names, name);
    return name && strcmp(name, monitor->of) == 0 && monitor->namesakes++ == 0;
}

static HeatStatus find_cells(const HeatBuilder *builder, const HeatYamlNode *node,
                             HeatMonitor *monitor)
{
    const HeatCase *problem = builder->problem;
    HeatText names = {0};
    monitor->material = -1;
    for (int n = 0; n < problem->material_count; n++) {
        if (is_meant(monitor, problem->materials[n].name, &names)) {
            monitor->material = n;
        }
    }
    for (int n = 0; n < problem->region_count; n++) {
        if (is_meant(monitor, problem->regions[n].name, &names)) {
            monitor->material = problem->regions[n].kind;
            monitor->shape = &problem->regions[n].shape;
        }
    }
    for (int n = 0; n < problem->source_count; n++) {
        if (is_meant(monitor, problem->sources[n].name, &names)) {
            monitor->shape = &problem->sources[n].shape;
            monitor->source = &problem->sources[n];
        }
    }
    is_meant(monitor, "all", &names);
    if (monitor->namesakes == 0) {
        return refuse_name(builder, node, "material, region or source", &names);
    }
    heat_text_free(&names);
    if (monitor->source && monitor->source->beam) {
        return heat_build_refuse(
            builder, node,
            "'%.60s' is a beam, which has no cells of its own; watch a material or a region",
            node->text);
    }
    if (monitor->material >= problem->material_count) {
        return heat_build_refuse(builder, node, "'%.60s' is a surrounding, which is not solved",
                                 node->text);
    }
    return HEAT_OK;
}

/* ---- Columns ---- */

static bool is_column(const HeatCase *problem, const char *name)
{
    bool is_taken = !strcmp(name, "step") || !strcmp(name, "time") || !strcmp(name, "residual");
    for (int n = 0; n < problem->probe_count; n++) {
        is_taken |= strcmp(name, problem->probes[n].name) == 0;
    }
    for (int n = 0; n < problem->monitor_count; n++) {
        is_taken |= strcmp(name, problem->monitors[n].name) == 0;
    }
    return is_taken;
}

static HeatStatus add_column(const HeatBuilder *builder, const HeatYamlNode *node,
                             HeatMonitor monitor)
{
    HeatCase *problem = builder->problem;
    if (is_column(problem, monitor.name)) {
        return heat_build_refuse(builder, node, "history.csv already has a column called '%s'",
                                 monitor.name);
    }
    problem->monitors[problem->monitor_count++] = monitor;
    return HEAT_OK;
}

static HeatStatus add_extents(const HeatBuilder *builder, const HeatYamlNode *node, double level)
{
    const size_t bytes = strlen(node->name) + sizeof "_x";
    for (int axis = 0; axis < builder->problem->grid.dims; axis++) {
        char *name = heat_pool_allocate(builder->pool, bytes, builder->error);
        if (!name) {
            return HEAT_FAILED;
        }
        snprintf(name, bytes, "%s_%c", node->name, 'x' + axis);
        const HeatMonitor monitor = {.name = name,
                                     .type = HEAT_MONITOR_EXTENT,
                                     .of = "",
                                     .material = -1,
                                     .axis = axis,
                                     .level = level};
        HEAT_TRY(add_column(builder, node, monitor));
    }
    return HEAT_OK;
}

static HeatStatus read_monitor(const HeatBuilder *builder, const HeatYamlNode *node)
{
    const HeatYamlNode *what = node->first;
    if (!what) {
        return heat_build_refuse(builder, node, "needs max, min, mean, heat_flow or extent_above");
    }
    const HeatKey *key = heat_key_find(heat_key_root(), "monitors")->entry;
    HeatMonitor monitor = {.name = node->name,
                           .type = (HeatMonitorType)(heat_key_find(key, what->name) - key->keys),
                           .of = what->text};
    if (monitor.type == HEAT_MONITOR_EXTENT) {
        return add_extents(builder, node, what->number.value);
    }
    HEAT_TRY(
        (monitor.type == HEAT_MONITOR_FLOW ? find_boundary : find_cells)(builder, what, &monitor));
    return add_column(builder, node, monitor);
}

HeatStatus heat_build_monitors(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *section = heat_yaml_find(builder->root, "monitors");
    problem->monitors = heat_build_array(builder, section, 3 * sizeof *problem->monitors);
    if (!problem->monitors) {
        return HEAT_FAILED;
    }
    HEAT_FOR_CHILDREN(section, node)
    {
        HEAT_TRY(read_monitor(builder, node));
    }
    return HEAT_OK;
}

/* ---- Rows ---- */

static HeatStatus read_times(const HeatBuilder *builder, const HeatYamlNode *list,
                             HeatTimetable *table)
{
    double *times = heat_build_array(builder, list, sizeof *times);
    if (!times) {
        return HEAT_FAILED;
    }
    table->times = times;
    HEAT_FOR_CHILDREN(list, node)
    {
        const double time = node->number.value;
        if (table->count > 0 && time <= times[table->count - 1]) {
            return heat_build_refuse(builder, node, "the times must rise, but %g follows %g", time,
                                     times[table->count - 1]);
        }
        times[table->count++] = time;
        table->at_start |= time == 0;
    }
    return HEAT_OK;
}

HeatStatus heat_build_history(const HeatBuilder *builder, const HeatYamlNode *output)
{
    const HeatSolve *solve = &builder->problem->solve;
    HeatTimetable *table = &builder->problem->output.due[HEAT_HISTORY];
    const HeatYamlNode *times = heat_yaml_find(output, "history_times");
    table->every = (int64_t)heat_build_number(output, "history_every", 0);
    table->interval = heat_build_number(output, "history_interval", 0);
    table->at_start = table->interval > 0;
    if (times || !heat_timetable_is_empty(table)) {
        return times ? read_times(builder, times, table) : HEAT_OK;
    }
    table->at_start = builder->problem->monitor_count > 0 && !heat_case_is_steady(builder->problem);
    if (!table->at_start) {
        table->every = solve->method == HEAT_JACOBI || solve->method == HEAT_EXPLICIT ? 1000 : 1;
    } else if (solve->steps >= 0) {
        table->every = heat_most((solve->steps + USUAL_ROWS / 2) / USUAL_ROWS, 1);
    } else {
        table->interval = solve->end_time / USUAL_ROWS;
    }
    return HEAT_OK;
}
