/* A table from CSV, as spreadsheets and data loggers save it: docs/materials.md has the rules. */
#ifndef HEAT_TABLE_FILE_H
#define HEAT_TABLE_FILE_H

#include "base/table.h"
#include "io/lines.h"

/* Sets the table's count and its points, for which it has heat_lines_count items of room. `column`
 * is a header's name or a number from 1. A value must lie within `range`. Not collective. */
HeatStatus heat_table_read(HeatLines lines, const char *column, const double range[2],
                           HeatTable *table, HeatError *error);

#endif
