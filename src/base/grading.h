/* Cutting one axis into cells whose widths grow geometrically. */
#ifndef HEAT_GRADING_H
#define HEAT_GRADING_H

#include "base/portable.h"

/* Fills faces[1] to faces[cells], from faces[0]. Each cell is `growth` times the last. */
void heat_grade_segment(double *faces, int64_t cells, double to, double growth);

/* The stretch between two neighbouring edges, each of which is to be a face. */
typedef struct {
    double from, to;
    double widest;  /* that any cell may be */
    double ends[2]; /* that the first and the last may be */
    double cells;   /* a whole number, which may be too large for an integer */
    double plateau; /* the width at which the cells stop growing */
} HeatGradedSpan;

/* Finds `cells` and `plateau` for a row of spans: few cells, of which no two neighbours differ by
 * more than `growth`, across an edge either. For that it narrows `ends`. It gives up when there are
 * more than `most_cells`. Returns how many there are. `growth` is above 1. */
double heat_grade_spans(HeatGradedSpan *spans, int count, double growth, double most_cells);

/* How many of its cells are still growing. */
double heat_graded_span_growing_cells(const HeatGradedSpan *span, double growth);

/* Fills faces[0] to faces[span->cells]. */
void heat_graded_span_fill(const HeatGradedSpan *span, double growth, double *faces);

#endif
