/* The first row of numbers gives the separator. What stands above it is the head: titles, names and
 * units. Every row from there on must be a point, since to pass over one would change the answer.
 */
#include "io/table_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char SEPARATORS[] = "\t;|, "; /* a comma may be a decimal one, so it comes late */

typedef struct {
    HeatLines lines;
    char separator;
    bool has_cell; /* still to be taken from this row */
    int quoted_lines;
} Rows;

/* ---- Cells, quoted as in RFC 4180 ---- */

static const char *skip_padding(const char *c, char separator)
{
    while (*c == ' ' || (*c == '\t' && separator != '\t')) {
        c++;
    }
    return c;
}

static bool ends_cell(char c, char separator)
{
    return !c || c == '\n' || c == separator;
}

/* NULL unless the quotes enclose the whole cell. */
static const char *closing_quote(const char *start, char separator)
{
    const char *quote = *start == '"' ? strchr(start + 1, '"') : NULL;
    while (quote && quote[1] == '"') {
        quote = strchr(quote + 2, '"');
    }
    return quote && (quote[1] == separator ||
                     ends_cell(*skip_padding(quote + 1, separator), separator))
               ? quote
               : NULL;
}

static HeatWord trim(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start)) {
        start++;
    }
    while (start < end && isspace((unsigned char)end[-1])) {
        end--;
    }
    return (HeatWord){start, (int)(end - start)};
}

static HeatWord take_cell(Rows *rows)
{
    HeatLines *lines = &rows->lines;
    const char *start = skip_padding(lines->at, rows->separator);
    const char *quote = closing_quote(start, rows->separator);
    const char *end = quote ? quote : start;
    while (lines->end < end) { /* a name of several lines */
        lines->end = strchrnul(lines->end + 1, '\n');
        lines->rest = lines->end + (*lines->end == '\n');
        rows->quoted_lines++;
    }
    while (!ends_cell(*end, rows->separator)) {
        end++;
    }
    rows->has_cell = end < lines->end;
    lines->at = end + rows->has_cell;
    return quote ? trim(start + 1, quote) : trim(start, end);
}

/* From 0. It is empty if the row is shorter. */
static HeatWord cell_at(Rows rows, int64_t column)
{
    HeatWord cell = take_cell(&rows);
    for (; column > 0 && rows.has_cell; column--) {
        cell = take_cell(&rows);
    }
    return column > 0 ? (HeatWord){"", 0} : cell;
}

/* Up to the last cell that is not empty. */
static int64_t width_of(Rows rows)
{
    int64_t width = 0;
    for (int64_t column = 1; rows.has_cell; column++) {
        width = take_cell(&rows).length ? column : width;
    }
    return width;
}

static bool next_row(Rows *rows)
{
    do {
        while (rows->has_cell) {
            take_cell(rows);
        }
        rows->lines.number += rows->quoted_lines;
        rows->quoted_lines = 0;
        rows->has_cell = heat_lines_next(&rows->lines);
    } while (rows->has_cell && width_of(*rows) == 0);
    return rows->has_cell;
}

/* ---- The head ---- */

static bool is_number(HeatWord cell)
{
    return heat_word_number_with(cell, ',', &(double){0});
}

static bool has_value(Rows rows)
{
    take_cell(&rows);
    while (rows.has_cell) {
        if (is_number(take_cell(&rows))) {
            return true;
        }
    }
    return false;
}

/* Returns the number of the first row with an argument and a value, or 0. */
static int64_t find_separator(HeatLines lines, char *separator)
{
    while (heat_lines_next(&lines)) {
        for (const char *tried = SEPARATORS; *tried; tried++) {
            const Rows rows = {lines, *tried, true, 0};
            if (is_number(cell_at(rows, 0)) && has_value(rows)) {
                *separator = *tried;
                return lines.number;
            }
        }
    }
    return 0;
}

/* The number of the head's last row, or 0. A point with a slip in it is no part of the head. */
static int64_t find_head(Rows rows, int64_t first_point)
{
    int64_t last = 0;
    while (next_row(&rows) && rows.lines.number < first_point) {
        const HeatWord first = cell_at(rows, 0);
        const bool is_point = (is_number(first) && rows.separator != ' ') ||
                              (isdigit((unsigned char)*first.chars) && has_value(rows));
        last = is_point ? last : rows.lines.number;
    }
    return last;
}

/* 3 for the very name, 2 in another letter case, 1 with a unit after it, as in "gas (°C)". */
static int likeness(HeatWord cell, const char *name)
{
    const int length = (int)strlen(name);
    if (cell.length < length || strncasecmp(cell.chars, name, (size_t)length) != 0) {
        return 0;
    }
    if (cell.length == length) {
        return strncmp(cell.chars, name, (size_t)length) == 0 ? 3 : 2;
    }
    return strchr("([/", *trim(cell.chars + length, cell.chars + cell.length).chars) != NULL;
}

typedef struct {
    Rows row; /* the widest, or the one with the name */
    int64_t width, column, twin;
    int likeness;
} Header;

static void consider(Header *header, Rows row, const char *name)
{
    Header own = {row, width_of(row), 0, 0, 0};
    take_cell(&row);
    for (int64_t column = 1; name && row.has_cell; column++) {
        const int like = likeness(take_cell(&row), name);
        if (like > own.likeness) {
            own = (Header){own.row, own.width, column, 0, like};
        } else if (like > 0 && like == own.likeness) {
            own.twin = column;
        }
    }
    if (own.likeness > 0 || (header->likeness == 0 && own.width > header->width)) {
        *header = own;
    }
}

static HeatStatus check_name(const Header *header, const Rows *first_point, const char *name,
                             HeatError *error)
{
    const HeatLines *lines = &header->row.lines;
    if (header->width == 0) {
        return heat_lines_refuse(&first_point->lines, error,
                                 "no header above this row names a column '%.60s'", name);
    }
    if (header->likeness == 0) {
        return heat_lines_refuse(lines, error,
                                 "no column after the first is called '%.60s' in: %.*s", name,
                                 (int)heat_least(lines->end - lines->at, 160), lines->at);
    }
    if (header->twin) {
        return heat_lines_refuse(lines, error,
                                 "columns %" PRId64 " and %" PRId64 " are both called '%.60s': "
                                 "give the column's number",
                                 header->column + 1, header->twin + 1, name);
    }
    if (first_point->separator == ' ' && header->width != width_of(*first_point)) {
        return heat_lines_refuse(lines, error,
                                 "spaces part the columns, and the header has another number of "
                                 "words than the rows: give the column's number");
    }
    return HEAT_OK;
}

/* ---- The points ---- */

/* A point or a comma may also part thousands. One mark in the whole file is the decimal one, unless
 * it is out of place for the separator and could be the other in every number. */
typedef struct {
    char mark;
    HeatLines first; /* with that mark */
    HeatWord example;
    bool is_decimal;
} Marks;

static HeatStatus read_number(const Rows *rows, int64_t column, Marks *marks, double *value,
                              HeatError *error)
{
    const HeatWord cell = cell_at(*rows, column);
    if (!heat_word_number_with(cell, ',', value)) {
        return heat_lines_refuse(&rows->lines, error,
                                 "column %" PRId64 " must hold a plain number, not %s%.*s%s",
                                 column + 1, cell.length ? "'" : "nothing", HEAT_WORD_SHOWN(cell),
                                 cell.length ? "'" : "");
    }
    const char *digits = cell.chars + (*cell.chars == '-' || *cell.chars == '+');
    const char *mark = digits + strspn(digits, "0123456789");
    if (mark >= cell.chars + cell.length || (*mark != '.' && *mark != ',')) {
        return HEAT_OK;
    }
    if (!marks->mark) {
        *marks = (Marks){*mark, rows->lines, cell, *mark == (rows->separator == ';' ? ',' : '.')};
    }
    marks->is_decimal |= *digits == '0' || mark == digits || mark - digits > 3 ||
                         cell.chars + cell.length != mark + 4 ||
                         strspn(mark + 1, "0123456789") != 3;
    return *mark == marks->mark
               ? HEAT_OK
               : heat_lines_refuse(&rows->lines, error,
                                   "'%.*s' and '%.*s' on line %" PRId64 " have different decimal "
                                   "marks, or one parts thousands: save plain numbers",
                                   HEAT_WORD_SHOWN(cell), HEAT_WORD_SHOWN(marks->example),
                                   marks->first.number);
}

static HeatStatus read_points(Rows rows, const Header *header, const double range[2],
                              HeatTable *table, HeatError *error)
{
    const int64_t width = header->width > 1 ? header->width : width_of(rows);
    Marks marks = {.is_decimal = true};
    for (table->count = 0; rows.has_cell; next_row(&rows)) {
        if (*rows.lines.at == '#') {
            continue;
        }
        if (rows.separator == ',' && width_of(rows) > width) {
            return heat_lines_refuse(&rows.lines, error,
                                     "has more than the %" PRId64 " columns above it: commas "
                                     "cannot both part columns and mark decimals",
                                     width);
        }
        double *at = &table->at[table->count];
        double *value = &table->values[table->count];
        HEAT_TRY(read_number(&rows, 0, &marks, at, error));
        HEAT_TRY(read_number(&rows, header->column, &marks, value, error));
        if (table->count++ > 0 && at[0] <= at[-1]) {
            return heat_lines_refuse(&rows.lines, error,
                                     "the first column must rise, but %.12g follows %.12g%s", at[0],
                                     at[-1], at[0] < at[-1] ? ": sort the rows by it" : "");
        }
        if (*value < range[0] || *value > range[1]) {
            return heat_lines_refuse(&rows.lines, error, "the value %.12g is too %s for this key",
                                     *value, *value < range[0] ? "low" : "high");
        }
    }
    return marks.is_decimal ? HEAT_OK
                            : heat_lines_refuse(&marks.first, error,
                                                "the '%c' in '%.*s' may mark decimals or part "
                                                "thousands: save the numbers with another format",
                                                marks.mark, HEAT_WORD_SHOWN(marks.example));
}

HeatStatus heat_table_read(HeatLines lines, const char *column, const double range[2],
                           HeatTable *table, HeatError *error)
{
    Rows rows = {.lines = lines};
    const int64_t first_point = find_separator(lines, &rows.separator);
    if (first_point == 0) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: no row begins with a number and has a second one; the first column "
                         "must be the argument, as a plain number",
                         lines.name);
    }
    const char *name = column[strspn(column, "0123456789")] ? column : NULL;
    Header header = {0};
    for (const int64_t head = find_head(rows, first_point);
         next_row(&rows) && rows.lines.number <= head;) {
        Rows row = rows;
        row.lines.at += *row.lines.at == '#'; /* as NumPy writes a header */
        consider(&header, row, name);
    }
    if (!rows.has_cell) {
        return heat_lines_refuse(&rows.lines, error, "all of its numbers lie within quotes");
    }
    if (name) {
        HEAT_TRY(check_name(&header, &rows, name, error));
    } else if ((header.column = heat_most(strtoll(column, NULL, 10), 0) - 1) < 1) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: column 1 is the argument, and the values are in column 2 or later",
                         lines.name);
    }
    return read_points(rows, &header, range, table, error);
}
