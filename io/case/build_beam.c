/* A beam, and its scan path in the form of ORNL's Finch and AdditiveFOAM. */
#include "base/beam.h"
#include "io/case/build.h"

#include <string.h>

enum {
    MODE,
    X,
    Y,
    Z,
    POWER,
    PARAMETER,
    COLUMNS
};

#define FORM "Mode X Y Z Power Parameter"

static const char *const column_names[] = {"Mode", "X", "Y", "Z", "Power", "Parameter"};

/* Returns what is wrong with the row, or NULL. */
static const char *add_row(HeatBeam *beam, const double values[COLUMNS])
{
    const HeatScanRow last = beam->row_count ? beam->rows[beam->row_count - 1] : (HeatScanRow){0};
    HeatScanRow *row = &beam->rows[beam->row_count++];
    *row = (HeatScanRow){.power = values[POWER], .moves = values[MODE] == 0};
    double length = 0;
    for (int axis = 0; axis < 3; axis++) {
        row->to[axis] = values[X + axis];
        length = hypot(length, row->to[axis] - last.to[axis]);
    }
    row->end = last.end + (row->moves ? length / values[PARAMETER] : values[PARAMETER]);
    if (!row->moves && values[MODE] != 1) {
        return "Mode must be 0, to move, or 1, to jump and stay";
    }
    if (row->power < 0) {
        return "Power must not be negative";
    }
    if (row->moves ? values[PARAMETER] <= 0 : values[PARAMETER] < 0) {
        return row->moves ? "Parameter is a speed in mode 0, and must be positive"
                          : "Parameter is a time in mode 1, and must not be negative";
    }
    return isfinite(row->end) && length < HEAT_MOST_WIDTH ? NULL : "the row is too long";
}

static HeatStatus read_list(const HeatBuilder *builder, const HeatYamlNode *path, HeatBeam *beam)
{
    beam->rows = heat_build_array(builder, path, sizeof *beam->rows);
    if (!beam->rows) {
        return HEAT_FAILED;
    }
    HEAT_FOR_CHILDREN(path, row)
    {
        if (row->count != COLUMNS) {
            return heat_build_refuse(builder, row, "must hold six numbers: " FORM);
        }
        double values[COLUMNS] = {0};
        int column = 0;
        HEAT_FOR_CHILDREN(row, item)
        {
            values[column++] = item->number.value;
        }
        const char *fault = add_row(beam, values);
        if (fault) {
            return heat_build_refuse(builder, row, "%s", fault);
        }
    }
    return HEAT_OK;
}

/* The header, and any title above it, is told from a row with a slip by how few numbers it has. */
static bool is_heading(HeatLines line)
{
    int numbers = 0;
    double value = 0;
    for (HeatWord word = heat_lines_word(&line); word.length; word = heat_lines_word(&line)) {
        numbers += heat_word_number(word, &value) || heat_word_number_with(word, ',', &value);
    }
    return numbers < COLUMNS / 2;
}

/* The columns count by their places, so a header that names them in another order is a trap. */
static HeatStatus check_heading(HeatLines line, HeatError *error)
{
    int known = 0;
    bool is_in_order = true;
    for (int place = 0; place < COLUMNS; place++) {
        const HeatWord word = heat_lines_word(&line);
        for (int column = 0; column < COLUMNS; column++) {
            if (word.length == (int)strlen(column_names[column]) &&
                strncasecmp(word.chars, column_names[column], (size_t)word.length) == 0) {
                known++;
                is_in_order &= column == place;
            }
        }
    }
    return is_in_order || known <= COLUMNS / 2
               ? HEAT_OK
               : heat_lines_refuse(&line, error, "the columns must be in the order " FORM);
}

static HeatStatus read_row(HeatLines *lines, HeatBeam *beam, HeatError *error)
{
    double values[COLUMNS];
    for (int column = 0; column < COLUMNS; column++) {
        HEAT_TRY(heat_lines_number(lines, column_names[column], &values[column], error));
    }
    const char *fault =
        heat_lines_word(lines).length ? "a row has six numbers: " FORM : add_row(beam, values);
    return fault ? heat_lines_refuse(lines, error, "%s", fault) : HEAT_OK;
}

static HeatStatus read_file(const HeatBuilder *builder, const HeatYamlNode *path, HeatBeam *beam)
{
    HeatLines lines;
    HEAT_TRY(heat_build_attach(builder, path, &lines));
    beam->rows = heat_pool_allocate(
        builder->pool, (size_t)heat_lines_count(&lines) * sizeof *beam->rows, builder->error);
    while (beam->rows && heat_lines_next_row(&lines)) {
        HEAT_TRY(beam->row_count == 0 && is_heading(lines)
                     ? check_heading(lines, builder->error)
                     : read_row(&lines, beam, builder->error));
    }
    return builder->error->status;
}

/* A 2D case may keep the sigma along z of a 3D one. */
static HeatStatus read_sigma(const HeatBuilder *builder, const HeatYamlNode *node, double sigma[3])
{
    if (node->count == 3) {
        sigma[0] = node->first->number.value;
        sigma[1] = node->first->next->number.value;
        sigma[2] = node->last->number.value;
    } else {
        HEAT_TRY(heat_build_per_axis(builder, node, true, sigma));
    }
    for (int axis = 0; axis < builder->problem->grid.dims; axis++) {
        if ((sigma[axis] < HEAT_LEAST_WIDTH && (axis < 2 || sigma[axis] > 0)) ||
            sigma[axis] > HEAT_MOST_WIDTH) {
            return heat_build_refuse(builder, node, "must be from %g to %g m, or 0 along z alone",
                                     HEAT_LEAST_WIDTH, HEAT_MOST_WIDTH);
        }
    }
    return HEAT_OK;
}

HeatStatus heat_build_beam(const HeatBuilder *builder, const HeatYamlNode *node,
                           HeatPowerSource *source)
{
    const HeatYamlNode *path = heat_yaml_find(node, "path");
    const HeatYamlNode *sigma = heat_yaml_find(node, "sigma");
    if (heat_case_is_steady(builder->problem)) {
        return heat_build_refuse(builder, node,
                                 "follows its path in time, but this case finds a steady state; "
                                 "give solve.end_time");
    }
    if (!path || !sigma) {
        return heat_build_refuse(builder, node, "needs a '%s'", path ? "sigma" : "path");
    }
    if (source->scale.value < 0) {
        return heat_build_refuse(builder, node, "its scale must not be negative");
    }
    HeatBeam *beam = heat_pool_allocate(builder->pool, sizeof *beam, builder->error);
    if (!beam) {
        return HEAT_FAILED;
    }
    source->beam = beam;
    beam->absorption = heat_build_number(node, "absorption", 1) * source->scale.value;
    HEAT_TRY(read_sigma(builder, sigma, beam->sigma));
    HEAT_TRY((path->type == HEAT_YAML_LIST ? read_list : read_file)(builder, path, beam));
    return beam->row_count > 0 ? HEAT_OK
                               : heat_build_refuse(builder, path,
                                                   "has no row of six numbers, split by spaces, "
                                                   "tabs or commas, in no quotes: " FORM);
}
