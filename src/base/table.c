#include "base/table.h"

#include "base/portable.h"

/* A corner is sharp if it moves the next value by this share of the table's range. */
static const double SHARP = 0.01;

enum {
    LEAF = 16 /* pieces. Piece n lies between points n and n + 1 */
};

static const HeatTableSpan NOTHING = {.lo = INFINITY, .hi = -INFINITY};

/* The last point that is not beyond `u`, or -1. */
static int64_t find(const HeatTable *table, double u)
{
    return heat_count_up_to(table->at, table->count, 1, u) - 1;
}

static double value_in(const HeatTable *table, int64_t piece, double u)
{
    if (piece < 0 || piece == table->count - 1 || table->is_held) {
        return table->values[heat_most(piece, 0)];
    }
    const double *at = table->at + piece;
    const double *values = table->values + piece;
    return values[0] + (u - at[0]) / (at[1] - at[0]) * (values[1] - values[0]);
}

static double period_start(const HeatTable *table, double u)
{
    if (table->period == 0) {
        return 0;
    }
    const double whole = floor(u / table->period);
    return table->period *
           (whole + (table->period * (whole + 1) <= u) - (table->period * whole > u));
}

double heat_table_value(const HeatTable *table, double argument)
{
    const double u = argument - period_start(table, argument);
    return isnan(u) ? u : value_in(table, find(table, u), u);
}

/* ---- Spans ---- */

static HeatTableSpan join(HeatTableSpan a, HeatTableSpan b)
{
    return (HeatTableSpan){a.length + b.length, a.integral + b.integral,
                           a.moment + b.moment + a.length * b.integral, fmin(a.lo, b.lo),
                           fmax(a.hi, b.hi)};
}

static HeatTableSpan part_of(const HeatTable *table, int64_t piece, double from, double to)
{
    const double first = value_in(table, piece, from);
    const double last = value_in(table, piece, to);
    const double length = to - from;
    return length > 0 ? (HeatTableSpan){length, length * (first + last) / 2,
                                        length * length * (first + 2 * last) / 6, fmin(first, last),
                                        fmax(first, last)}
                      : NOTHING;
}

static HeatTableSpan walk(const HeatTable *table, int64_t first, int64_t end)
{
    HeatTableSpan span = NOTHING;
    for (int64_t n = first; n < end; n++) {
        span = join(span, part_of(table, n, table->at[n], table->at[n + 1]));
    }
    return span;
}

int64_t heat_table_span_count(int64_t count)
{
    return 2 * ((count - 1) / LEAF);
}

/* Node n joins nodes 2n and 2n + 1, and the leaves fill the second half. */
void heat_table_prepare(HeatTable *table)
{
    const int64_t leaves = heat_table_span_count(table->count) / 2;
    for (int64_t n = 2 * leaves - 1; n > 0; n--) {
        table->spans[n] = n >= leaves ? walk(table, (n - leaves) * LEAF, (n - leaves + 1) * LEAF)
                                      : join(table->spans[2 * n], table->spans[2 * n + 1]);
    }
}

static HeatTableSpan pieces(const HeatTable *table, int64_t first, int64_t end)
{
    int64_t left = heat_parts(first, LEAF);
    int64_t right = end / LEAF;
    if (left >= right) {
        return walk(table, first, end);
    }
    HeatTableSpan before = walk(table, first, left * LEAF);
    HeatTableSpan after = walk(table, right * LEAF, end);
    const int64_t leaves = heat_table_span_count(table->count) / 2;
    for (left += leaves, right += leaves; left < right; left /= 2, right /= 2) {
        before = left % 2 ? join(before, table->spans[left++]) : before;
        after = right % 2 ? join(table->spans[--right], after) : after;
    }
    return join(before, after);
}

static HeatTableSpan within_period(const HeatTable *table, double from, double to)
{
    const int64_t first = find(table, from);
    const int64_t last = find(table, to);
    if (first >= last) {
        return part_of(table, first, from, to);
    }
    const HeatTableSpan head = part_of(table, first, from, table->at[first + 1]);
    return join(join(head, pieces(table, first + 1, last)),
                part_of(table, last, table->at[last], to));
}

static HeatTableSpan repeat(HeatTableSpan one, double times)
{
    const double moment = times * (one.moment + (times - 1) / 2 * one.length * one.integral);
    return times > 0
               ? (HeatTableSpan){times * one.length, times * one.integral, moment, one.lo, one.hi}
               : NOTHING;
}

HeatTableSpan heat_table_span(const HeatTable *table, double from, double to)
{
    const double period = table->period;
    if (period > 0 && isinf(to - from)) {
        return within_period(table, 0, period);
    }
    const double first = period_start(table, from);
    const double last = period_start(table, to);
    HeatTableSpan span = within_period(table, from - first, first == last ? to - first : period);
    if (first != last) {
        const double between = rint((last - first) / period) - 1;
        span = join(join(span, repeat(within_period(table, 0, period), between)),
                    within_period(table, 0, to - last));
    }
    if (span.length == 0) {
        span.lo = span.hi = heat_table_value(table, from);
    }
    return span;
}

/* ---- Points ---- */

/* The end of a period counts as the point after the last. */
static double point_at(const HeatTable *table, double start, int64_t point)
{
    if (point < table->count && (table->period == 0 || table->at[point] < table->period)) {
        return start + table->at[point];
    }
    return table->period > 0 ? table->period * (rint(start / table->period) + 1) : INFINITY;
}

static int64_t point_after(const HeatTable *table, double start, double argument)
{
    int64_t point = heat_most(find(table, argument - start), 0);
    while (point < table->count && point_at(table, start, point) <= argument) {
        point++;
    }
    return point;
}

double heat_table_next_point(const HeatTable *table, double argument)
{
    const double start = period_start(table, argument);
    return point_at(table, start, point_after(table, start, argument));
}

static bool is_switch(const HeatTable *table, int64_t point, double range)
{
    const double *at = table->at + point;
    const double *values = table->values + point;
    if (point == table->count) {
        return true;
    }
    if (table->is_held) {
        return point > 0 && values[0] != values[-1];
    }
    const bool is_last = point == table->count - 1;
    const double before = point > 0 ? at[0] - at[-1] : INFINITY;
    const double after = is_last ? INFINITY : at[1] - at[0];
    const double bend = (is_last ? 0 : (values[1] - values[0]) / after) -
                        (point > 0 ? (values[0] - values[-1]) / before : 0);
    return fabs(bend) * fmin(before, after) > SHARP * range;
}

double heat_table_next_switch(const HeatTable *table, double from, double to)
{
    const HeatTableSpan all = heat_table_span(table, -INFINITY, INFINITY);
    const double start = period_start(table, from);
    for (int64_t point = point_after(table, start, from); all.lo < all.hi; point++) {
        const double at = point_at(table, start, point);
        if (at >= to || is_switch(table, point, all.hi - all.lo)) {
            return at > from ? fmin(at, to) : to;
        }
    }
    return to;
}
