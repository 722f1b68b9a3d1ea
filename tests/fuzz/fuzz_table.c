/* Any text is either refused with a reason, or is a table whose arguments rise. */
#include "io/table_file.h"

#include <stdlib.h>
#include <string.h>

static void read_column(HeatLines lines, const char *column)
{
    const int64_t room = heat_lines_count(&lines);
    HeatError error = {0};
    HeatTable table = {.at = calloc((size_t)room, sizeof(double)),
                       .values = calloc((size_t)room, sizeof(double))};
    if (heat_table_read(lines, column, (double[2]){-1e9, 1e9}, &table, &error) == HEAT_OK) {
        if (table.count < 1 || heat_table_value(&table, -INFINITY) != table.values[0]) {
            abort();
        }
        for (int64_t n = 1; n < table.count; n++) {
            if (!(table.at[n] > table.at[n - 1])) {
                abort();
            }
        }
    } else if (!*error.message) {
        abort();
    }
    free(table.at);
    free(table.values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    read_column((HeatLines){"table", .rest = text}, "2");
    read_column((HeatLines){"table", .rest = text}, "gas");
    free(text);
    return 0;
}
