/* A chip's floorplan and power trace, in the forms of HotSpot (Skadron et al., ISCA 2003). As
 * there, the letter case of a block's name does not count. */
#include "base/floorplan.h"
#include "io/case/build.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BLOCKS = 1 << 22, /* of a case */
    MOST_NAME_BYTES = 200
};

static bool next_line(HeatLines *lines)
{
    while (heat_lines_next_row(lines)) {
        HeatLines line = *lines;
        if (heat_lines_word(&line).chars[0] != '#') {
            return true;
        }
    }
    return false;
}

static int count_words(HeatLines line)
{
    int count = 0;
    for (HeatWord word = heat_lines_word(&line); word.length && word.chars[0] != '#';
         word = heat_lines_word(&line)) {
        count++;
    }
    return count;
}

/* ---- Blocks by name ---- */

typedef struct {
    HeatChipBlock *block;
    int source;
} Entry;

static int compare_entries(const void *a, const void *b)
{
    return strcasecmp(((const Entry *)a)->block->name, ((const Entry *)b)->block->name);
}

static int compare_word(const void *key, const void *entry)
{
    const HeatWord *word = key;
    const char *name = ((const Entry *)entry)->block->name;
    const int order = strncasecmp(word->chars, name, (size_t)word->length);
    return order ? order : -(name[word->length] != '\0');
}

/* The blocks of the sources from `first` on, sorted by name. In the pool, or NULL. */
static Entry *make_index(const HeatBuilder *builder, int first, size_t *count)
{
    const HeatCase *problem = builder->problem;
    *count = 0;
    for (int n = first; n < problem->source_count; n++) {
        const HeatFloorplan *plan = problem->sources[n].floorplan;
        *count += plan ? (size_t)plan->block_count : 0;
    }
    Entry *index = heat_pool_allocate(builder->pool, *count * sizeof *index, builder->error);
    for (int n = first, at = 0; index && n < problem->source_count; n++) {
        const HeatFloorplan *plan = problem->sources[n].floorplan;
        for (int block = 0; plan && block < plan->block_count; block++) {
            index[at++] = (Entry){&plan->blocks[block], n};
        }
    }
    if (index) {
        qsort(index, *count, sizeof *index, compare_entries);
    }
    return index;
}

static HeatStatus refuse_repeats(const HeatBuilder *builder, const Entry *index, size_t count)
{
    for (size_t n = 1; n < count; n++) {
        if (compare_entries(&index[n - 1], &index[n]) == 0) {
            const HeatChipBlock *a = index[n - 1].block;
            const HeatChipBlock *b = index[n].block;
            const HeatLines line = {builder->problem->sources[index[n].source].floorplan->file,
                                    .number = heat_most(a->line, b->line)};
            return heat_lines_refuse(&line, builder->error,
                                     "the block of line %" PRId64 " is also called '%.60s'",
                                     heat_least(a->line, b->line), b->name);
        }
    }
    return HEAT_OK;
}

/* ---- The floorplan ---- */

static bool is_wire(HeatLines line)
{
    double value = 0;
    heat_lines_word(&line);
    const HeatWord other = heat_lines_word(&line);
    return count_words(line) == 1 && !heat_word_number(other, &value) &&
           heat_word_number(heat_lines_word(&line), &value);
}

static HeatStatus read_block(const HeatBuilder *builder, HeatLines *lines, HeatFloorplan *plan)
{
    static const char *const columns[] = {"the width",    "the height",        "the left x",
                                          "the bottom y", "the heat capacity", "the resistivity"};
    const HeatWord name = heat_lines_word(lines);
    const int count = count_words(*lines);
    if (count < 4 || count > HEAT_LENGTH(columns) || name.length > MOST_NAME_BYTES) {
        return heat_lines_refuse(
            lines, builder->error,
            "a block has a name of up to %d bytes, and its width, height, left "
            "x and bottom y, split by spaces or tabs",
            MOST_NAME_BYTES);
    }
    double values[HEAT_LENGTH(columns)] = {0};
    for (int n = 0; n < count; n++) {
        HEAT_TRY(heat_lines_number(lines, columns[n], &values[n], builder->error));
    }
    HeatChipBlock *block = &plan->blocks[plan->block_count++];
    block->name = heat_pool_copy(builder->pool, name.chars, (size_t)name.length, builder->error);
    block->line = lines->number;
    for (int axis = 0; axis < 2; axis++) {
        block->lo[axis] = values[2 + axis];
        block->hi[axis] = values[2 + axis] + values[axis];
        if (block->hi[axis] <= block->lo[axis] || values[axis] > HEAT_MOST_WIDTH) {
            return heat_lines_refuse(lines, builder->error, "%s must be positive, and in metres",
                                     columns[axis]);
        }
    }
    if (count > 4 && !plan->line_with_extras) {
        plan->line_with_extras = lines->number;
    }
    return builder->error->status;
}

static HeatStatus read_blocks(const HeatBuilder *builder, const HeatYamlNode *node,
                              HeatFloorplan *plan)
{
    HeatLines lines;
    HEAT_TRY(heat_build_attach(builder, node, &lines));
    const size_t most = (size_t)heat_least(heat_lines_count(&lines), MOST_BLOCKS);
    plan->file = heat_pool_copy(builder->pool, lines.name, strlen(lines.name), builder->error);
    plan->blocks = heat_pool_allocate(builder->pool, most * sizeof *plan->blocks, builder->error);
    while (builder->error->status == HEAT_OK && next_line(&lines)) {
        if (plan->block_count == MOST_BLOCKS) {
            return heat_lines_refuse(&lines, builder->error, "more than %d blocks", MOST_BLOCKS);
        }
        HEAT_TRY(is_wire(lines) ? HEAT_OK : read_block(builder, &lines, plan));
    }
    HEAT_TRY(builder->error->status);
    return plan->block_count > 0 ? HEAT_OK : heat_build_refuse(builder, node, "holds no block");
}

static HeatStatus read_pair(const HeatBuilder *builder, const HeatYamlNode *node, const char *form,
                            double pair[2])
{
    if (node && node->count != 2) {
        return heat_build_refuse(builder, node, "must be %s", form);
    }
    pair[0] = node ? node->first->number.value : pair[0];
    pair[1] = node ? node->last->number.value : pair[1];
    return HEAT_OK;
}

/* Moves the plan's lower left corner to the offset, and makes its outline the source's box. */
static HeatStatus place(const HeatBuilder *builder, const HeatYamlNode *node, HeatFloorplan *plan,
                        HeatShape *shape)
{
    const HeatYamlNode *z = heat_yaml_find(node, "z");
    if (!z == (builder->problem->grid.dims == 3)) {
        return heat_build_refuse(builder, z ? z : node, "%s",
                                 z ? "the grid is 2D, and has none"
                                   : "needs a 'z': the [low, high] between which it heats");
    }
    double layer[2] = {-INFINITY, INFINITY};
    double offset[2] = {0};
    HEAT_TRY(read_pair(builder, z, "[low, high]", layer));
    HEAT_TRY(read_pair(builder, heat_yaml_find(node, "offset"), "[x, y]", offset));
    if (layer[0] >= layer[1]) {
        return heat_build_refuse(builder, z, "must be [low, high], with low < high");
    }
    *shape = (HeatShape){.has_box = true,
                         .lo = {offset[0], offset[1], layer[0]},
                         .hi = {offset[0], offset[1], layer[1]},
                         .where = shape->where};
    for (int axis = 0; axis < 2; axis++) {
        double corner = INFINITY;
        for (int n = 0; n < plan->block_count; n++) {
            corner = fmin(corner, plan->blocks[n].lo[axis]);
        }
        for (int n = 0; n < plan->block_count; n++) {
            HeatChipBlock *block = &plan->blocks[n];
            block->lo[axis] = block->lo[axis] - corner + offset[axis];
            block->hi[axis] = block->hi[axis] - corner + offset[axis];
            shape->hi[axis] = fmax(shape->hi[axis], block->hi[axis]);
        }
    }
    return HEAT_OK;
}

/* ---- The trace ---- */

typedef struct {
    HeatFloorplan *plan;
    const Entry *index;
    int *blocks; /* of each column, or -1 */
    HeatLines header;
} Trace;

static int find_block(const Trace *trace, HeatWord name)
{
    const Entry *entry =
        bsearch(&name, trace->index, (size_t)trace->plan->block_count, sizeof *entry, compare_word);
    return entry ? (int)(entry->block - trace->plan->blocks) : -1;
}

/* It is the first line that names a block, so a title may stand above it. */
static void find_header(Trace *trace, HeatLines lines)
{
    trace->header = lines;
    next_line(&trace->header);
    while (next_line(&lines)) {
        HeatLines line = lines;
        for (int left = count_words(line); left > 0; left--) {
            if (find_block(trace, heat_lines_word(&line)) >= 0) {
                trace->header = lines;
                return;
            }
        }
    }
}

static HeatStatus match_columns(const HeatBuilder *builder, Trace *trace)
{
    HeatFloorplan *plan = trace->plan;
    HeatLines line = trace->header;
    plan->column_count = count_words(line);
    trace->blocks =
        heat_pool_allocate(builder->pool, (size_t)plan->column_count * sizeof(int), builder->error);
    bool *has_column = heat_pool_allocate(builder->pool, (size_t)plan->block_count, builder->error);
    if (!trace->blocks || !has_column) {
        return HEAT_FAILED;
    }
    for (int column = 0; column < plan->column_count; column++) {
        const int block = trace->blocks[column] = find_block(trace, heat_lines_word(&line));
        if (block >= 0 && has_column[block]) {
            return heat_lines_refuse(&line, builder->error, "two columns are called '%.60s'",
                                     plan->blocks[block].name);
        }
        if (block >= 0) {
            has_column[block] = true;
        }
    }
    for (int block = 0; block < plan->block_count; block++) {
        if (!has_column[block]) {
            return heat_lines_refuse(&line, builder->error,
                                     "the block '%.60s' of %s:%" PRId64 " has no column among "
                                     "these names, which are split by spaces or tabs",
                                     plan->blocks[block].name, plan->file,
                                     plan->blocks[block].line);
        }
    }
    return HEAT_OK;
}

/* A steady case keeps only the mean of the rows. */
static HeatStatus read_rows(const HeatBuilder *builder, const Trace *trace, double scale)
{
    HeatFloorplan *plan = trace->plan;
    int64_t rows = 0;
    for (HeatLines lines = trace->header; next_line(&lines); rows++) {
        if (count_words(lines) != plan->column_count) {
            return heat_lines_refuse(&lines, builder->error,
                                     "has %d values, but line %" PRId64 " has %d names",
                                     count_words(lines), trace->header.number, plan->column_count);
        }
    }
    if (rows == 0) {
        return heat_lines_refuse(&trace->header, builder->error, "no row of watts follows");
    }
    const bool is_mean = heat_case_is_steady(builder->problem);
    plan->row_count = is_mean ? 1 : rows;
    double *row = plan->watts = heat_pool_allocate(
        builder->pool, (size_t)(plan->row_count * plan->block_count) * sizeof *row, builder->error);
    for (HeatLines lines = trace->header; row && next_line(&lines);) {
        for (int column = 0; column < plan->column_count; column++) {
            double watts = 0;
            HEAT_TRY(heat_lines_number(&lines, "a power", &watts, builder->error));
            if (trace->blocks[column] >= 0) {
                row[trace->blocks[column]] += scale * watts / (is_mean ? (double)rows : 1);
            }
        }
        row += is_mean ? 0 : plan->block_count;
    }
    return builder->error->status;
}

HeatStatus heat_build_floorplan(const HeatBuilder *builder, const HeatYamlNode *node,
                                HeatPowerSource *source)
{
    const HeatYamlNode *file = heat_yaml_find(node, "trace");
    if (builder->problem->grid.dims == 1 || !file) {
        return heat_build_refuse(builder, node, "a floorplan needs %s",
                                 file ? "a 2D or 3D grid" : "a 'trace' with its blocks' watts");
    }
    HeatFloorplan *plan = heat_pool_allocate(builder->pool, sizeof *plan, builder->error);
    if (!plan) {
        return HEAT_FAILED;
    }
    source->floorplan = plan;
    plan->trace = file->text;
    plan->interval = heat_build_number(node, "interval", INFINITY);
    HEAT_TRY(read_blocks(builder, heat_yaml_find(node, "floorplan"), plan));
    HEAT_TRY(place(builder, node, plan, &source->shape));

    size_t count = 0;
    Trace trace = {plan, .index = make_index(builder, builder->problem->source_count - 1, &count)};
    HEAT_TRY(trace.index ? refuse_repeats(builder, trace.index, count) : HEAT_FAILED);
    HeatLines lines;
    HEAT_TRY(heat_build_attach(builder, file, &lines));
    HeatLines first = lines;
    if (!next_line(&first)) {
        return heat_build_refuse(builder, file, "is empty");
    }
    find_header(&trace, lines);
    HEAT_TRY(match_columns(builder, &trace));
    HEAT_TRY(read_rows(builder, &trace, source->scale.value));
    return plan->row_count == 1 || isfinite(plan->interval)
               ? HEAT_OK
               : heat_build_refuse(
                     builder, node,
                     "needs an 'interval': the seconds that a row of its trace holds");
}

/* ---- Names that two dies share, or that blocks.csv needs ---- */

static void qualify(const HeatBuilder *builder, Entry entry)
{
    const char *die = builder->problem->sources[entry.source].name;
    HeatText name = {0};
    if (die) {
        heat_text_add(&name, "%s.%s", die, entry.block->name);
    } else {
        heat_text_add(&name, "sources[%d].%s", entry.source, entry.block->name);
    }
    char *copy = heat_pool_copy(builder->pool, heat_text_get(&name), name.length, builder->error);
    entry.block->name = copy ? copy : entry.block->name;
    heat_text_free(&name);
}

HeatStatus heat_build_block_names(const HeatBuilder *builder, const HeatYamlNode *sources)
{
    size_t count = 0;
    Entry *index = make_index(builder, 0, &count);
    if (!index || count > MOST_BLOCKS) {
        return index ? heat_build_refuse(builder, sources, "more than %d blocks", MOST_BLOCKS)
                     : HEAT_FAILED;
    }
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare_entries(&index[first], &index[end]) == 0) {
            end++;
        }
        const char *name = index[first].block->name;
        const bool clashes = end > first + 1 || !strcmp(name, "step") || !strcmp(name, "time");
        for (size_t n = first; n < end && clashes; n++) {
            qualify(builder, index[n]);
        }
    }
    qsort(index, count, sizeof *index, compare_entries);
    for (size_t n = 1; n < count; n++) {
        if (compare_entries(&index[n - 1], &index[n]) == 0) {
            return heat_build_refuse(builder, sources,
                                     "two blocks would be called '%.60s': give each floorplan's "
                                     "source a name of its own",
                                     index[n].block->name);
        }
    }
    return builder->error->status;
}
