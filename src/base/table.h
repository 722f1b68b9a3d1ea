/* A function of one argument, given by points. Beyond its ends it keeps their values. No query
 * costs more than the logarithm of its length. */
#ifndef HEAT_TABLE_H
#define HEAT_TABLE_H

#include <stdbool.h>
#include <stdint.h>

/* What a table does between two arguments. */
typedef struct {
    double length;
    double integral, moment; /* of the value, and of the value times the way from the start */
    double lo, hi;
} HeatTableSpan;

typedef struct {
    int64_t count;        /* at least 1 */
    double *at, *values;  /* `at` rises */
    bool is_held;         /* a value holds from its point to the next; else lines join them */
    double period;        /* if not 0, the argument is taken modulo this, and no point is beyond */
    HeatTableSpan *spans; /* a segment tree over the points */
} HeatTable;

/* The owner gives `spans` so many items, and has them filled in once the rest is set. */
int64_t heat_table_span_count(int64_t count);
void heat_table_prepare(HeatTable *table);

double heat_table_value(const HeatTable *table, double argument);

/* Exact, for from <= to. Of an infinite span only `lo` and `hi` mean anything. */
HeatTableSpan heat_table_span(const HeatTable *table, double from, double to);

/* The first point beyond `argument`, in whatever period; or infinity. */
double heat_table_next_point(const HeatTable *table, double argument);

/* The first jump or sharp corner strictly between two arguments; or else `to`. The points of a
 * finely sampled curve are neither. It looks at every point on its way. */
double heat_table_next_switch(const HeatTable *table, double from, double to);

#endif
