/* Turns every table in the tree into a number that varies, as a formula is one. */
#include "io/case/build.h"
#include "io/case/keys.h"
#include "io/table_file.h"

#include <string.h>

static HeatStatus make_room(const HeatBuilder *builder, int64_t count, HeatTable *table)
{
    const size_t points = (size_t)count;
    table->at = heat_pool_allocate(builder->pool, 2 * points * sizeof(double), builder->error);
    table->values = table->at ? table->at + points : NULL;
    table->spans = heat_pool_allocate(
        builder->pool, (size_t)heat_table_span_count(count) * sizeof *table->spans, builder->error);
    return table->at && table->spans ? HEAT_OK : HEAT_FAILED;
}

static HeatStatus read_list(const HeatBuilder *builder, const HeatYamlNode *list,
                            const double range[2], HeatTable *table)
{
    if (list->count == 0) {
        return heat_build_refuse(builder, list, "has no points");
    }
    HEAT_TRY(make_room(builder, list->count, table));
    HEAT_FOR_CHILDREN(list, point)
    {
        if (point->count != 2) {
            return heat_build_refuse(builder, point, "must be [argument, value]");
        }
        const double at = table->at[table->count] = point->first->number.value;
        const double value = table->values[table->count] = point->last->number.value;
        if (table->count > 0 && at <= table->at[table->count - 1]) {
            return heat_build_refuse(builder, point,
                                     "the arguments must rise, but %.12g follows %.12g", at,
                                     table->at[table->count - 1]);
        }
        if (value < range[0] || value > range[1]) {
            return heat_build_refuse(builder, point, "the value %.12g is too %s for this key",
                                     value, value < range[0] ? "low" : "high");
        }
        table->count++;
    }
    return HEAT_OK;
}

static HeatStatus read_points(const HeatBuilder *builder, const HeatKey *key,
                              const HeatYamlNode *node, HeatTable *table)
{
    const HeatYamlNode *points = heat_yaml_find(node, "table");
    const HeatYamlNode *column = heat_yaml_find(node, "column");
    double range[2];
    heat_key_range(key, range);
    if (!points) {
        return heat_build_refuse(builder, node,
                                 "needs its 'table': a CSV file, or a list of points");
    }
    if (points->type == HEAT_YAML_LIST) {
        return column ? heat_build_refuse(builder, column, "is only for a table in a file")
                      : read_list(builder, points, range, table);
    }
    HeatLines lines;
    HeatError cause = {0};
    HEAT_TRY(heat_build_attach(builder, points, &lines));
    HEAT_TRY(make_room(builder, heat_lines_count(&lines), table));
    return heat_table_read(lines, column ? column->text : "2", range, table, &cause) == HEAT_OK
               ? HEAT_OK
               : heat_build_refuse(builder, points, "%s", cause.message);
}

static HeatStatus read_variable(const HeatBuilder *builder, const HeatKey *key, HeatYamlNode *node)
{
    const HeatYamlNode *of = heat_yaml_find(node, "of");
    char allowed[2 * sizeof HEAT_VARIABLES] = "";
    node->number.uses = key->variables & HEAT_USES_T ? HEAT_USES_T : HEAT_USES_TEMPERATURE;
    for (int n = 0; of && HEAT_VARIABLES[n]; n++) {
        const char name[] = {' ', HEAT_VARIABLES[n], '\0'};
        if (!(key->variables & 1U << n)) {
            continue;
        }
        if (strcmp(of->text, name + 1) == 0) {
            node->number.uses = 1U << n;
            return HEAT_OK;
        }
        memcpy(allowed + strlen(allowed), name, sizeof name);
    }
    return of ? heat_build_refuse(builder, of,
                                  "must be one of%s here, not '%.60s' (t is the time, and T the "
                                  "temperature)",
                                  allowed, of->text)
              : HEAT_OK;
}

static HeatStatus read_table(const HeatBuilder *builder, const HeatKey *key, HeatYamlNode *node)
{
    const HeatYamlNode *between = heat_yaml_find(node, "between");
    HeatTable *table = heat_pool_allocate(builder->pool, sizeof *table, builder->error);
    if (!table) {
        return HEAT_FAILED;
    }
    table->is_held = between && between->word == 2;
    table->period = heat_build_number(node, "period", 0);
    HEAT_TRY(read_variable(builder, key, node));
    HEAT_TRY(read_points(builder, key, node, table));
    const double last = table->at[table->count - 1];
    if (table->period > 0 && (table->at[0] < 0 || last > table->period)) {
        return heat_build_refuse(
            builder, heat_yaml_find(node, "period"),
            "the points must lie from 0 to the period, not from %.12g to %.12g", table->at[0],
            last);
    }
    heat_table_prepare(table);
    node->is_number = true;
    node->number.table = table;
    node->number.text = "a table";
    return HEAT_OK;
}

static HeatStatus visit(const HeatBuilder *builder, const HeatKey *key, const HeatYamlNode *node)
{
    HEAT_FOR_CHILDREN(node, child)
    {
        const HeatKey *own = heat_key_of_child(key, child);
        HEAT_TRY(heat_key_form(own, child) != own ? read_table(builder, own, child)
                                                  : visit(builder, own, child));
    }
    return HEAT_OK;
}

HeatStatus heat_build_tables(const HeatBuilder *builder)
{
    return visit(builder, heat_key_root(), builder->root);
}
