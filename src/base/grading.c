/* Cell i of a span's n is as wide as the least of three: a ramp from the low end, ends[0] growth^i;
 * a ramp from the high end; and a plateau. The count is the least for which they can cover the
 * span. The plateau then sinks until they fit it exactly, which breaks no limit. */
#include "base/grading.h"

/* A span that is a whole number of cells long must not get one more from a rounding. */
static const double SLACK = 1e-10;

void heat_grade_segment(double *faces, int64_t cells, double to, double growth)
{
    const double rate = log(growth);
    for (int64_t n = 1; n < cells; n++) {
        const double share = growth == 1 ? (double)n / (double)cells
                                         : expm1(rate * (double)n) / expm1(rate * (double)cells);
        faces[n] = faces[0] + share * (to - faces[0]);
    }
    faces[cells] = to;
}

/* How many cells follow the ramp from one end, before it meets the plateau or the other ramp. */
static double ramp_cells(const HeatGradedSpan *span, int end, double growth)
{
    const double crossing = (log(span->ends[1] / span->ends[0]) / log(growth) + span->cells) / 2;
    const double low = fmin(fmax(floor(crossing + 0.5), 0), span->cells);
    const double below = ceil(log(span->plateau / span->ends[end]) / log(growth));
    return fmin(fmax(below, 0), end ? span->cells - low : low);
}

double heat_graded_span_growing_cells(const HeatGradedSpan *span, double growth)
{
    return ramp_cells(span, 0, growth) + ramp_cells(span, 1, growth);
}

static double ramp_length(double first, double cells, double growth)
{
    return first * expm1(cells * log(growth)) / (growth - 1);
}

/* The length of the first `cells`. */
static double length_of(const HeatGradedSpan *span, double cells, double growth)
{
    const double rising = fmin(ramp_cells(span, 0, growth), cells);
    const double falling = ramp_cells(span, 1, growth);
    const double left_out = fmin(span->cells - cells, falling);
    return ramp_length(span->ends[0], rising, growth) +
           (cells - rising - (falling - left_out)) * span->plateau +
           (ramp_length(span->ends[1], falling, growth) -
            ramp_length(span->ends[1], left_out, growth));
}

/* The least value of `member`, above `low`, with which the cells are `length` long. */
static void bisect(HeatGradedSpan *span, double *member, double low, double high, double length,
                   double growth)
{
    for (;;) {
        *member = member == &span->cells ? floor((low + high) / 2) : (low + high) / 2;
        if (*member <= low || *member >= high) {
            break;
        }
        *(length_of(span, span->cells, growth) < length ? &low : &high) = *member;
    }
    *member = high;
}

static void grade(HeatGradedSpan *span, double growth)
{
    const double length = span->to - span->from;
    const double narrowest = fmin(span->widest, fmin(span->ends[0], span->ends[1]));
    span->plateau = fmin(span->widest, length);
    bisect(span, &span->cells, 0, ceil(length / narrowest), length * (1 - SLACK), growth);
    bisect(span, &span->plateau, length / span->cells / 2, span->plateau, length, growth);
}

static double end_width(const HeatGradedSpan *span, int end, double growth)
{
    const double from_other_end = span->ends[!end] * pow(growth, span->cells - 1);
    return fmin(fmin(span->ends[end], from_other_end), span->plateau);
}

/* Whether the cell at one end of `span` was too wide for the one across the edge. */
static bool narrow(HeatGradedSpan *span, int end, double growth)
{
    const double allowed = growth * end_width(end ? span + 1 : span - 1, !end, growth);
    if (end_width(span, end, growth) <= allowed * (1 + SLACK)) {
        return false;
    }
    span->ends[end] = allowed;
    grade(span, growth);
    return true;
}

double heat_grade_spans(HeatGradedSpan *spans, int count, double growth, double most_cells)
{
    for (int n = 0; n < count; n++) {
        spans[n].ends[0] = fmin(spans[n].ends[0], spans[n].widest);
        spans[n].ends[1] = fmin(spans[n].ends[1], spans[n].widest);
        grade(&spans[n], growth);
    }
    for (bool changed = true;;) {
        double cells = 0;
        for (int n = 0; n < count; n++) {
            cells += spans[n].cells;
        }
        if (!changed || cells > most_cells) {
            return cells;
        }
        changed = false;
        for (int n = 1; n < count; n++) {
            changed |= narrow(&spans[n], 0, growth);
        }
        for (int n = count - 2; n >= 0; n--) {
            changed |= narrow(&spans[n], 1, growth);
        }
    }
}

void heat_graded_span_fill(const HeatGradedSpan *span, double growth, double *faces)
{
    const double scale = (span->to - span->from) / length_of(span, span->cells, growth);
    const int64_t cells = (int64_t)span->cells;
    for (int64_t n = 0; n < cells; n++) {
        faces[n] = span->from + scale * length_of(span, (double)n, growth);
    }
    faces[cells] = span->to;
}
