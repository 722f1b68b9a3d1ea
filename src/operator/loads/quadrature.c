#include "operator/loads/quadrature.h"

#include <float.h>

static const double TOLERANCE = 1e-11; /* of one piece, relative to the integral of |f| so far */
static const double TAIL = 1e-4;       /* of a series whose mean is then good to about 1e-10 */
static const double PROMISE = 1e-5;

enum {
    NODES = HEAT_SERIES_TERMS,
    DEEPEST = 100,  /* halvings; only near t = 0 do the doubles allow so many */
    PATIENCE = 256, /* undecided pieces in a row; a true switch leaves fewer than DEEPEST */
    MANY_PERIODS = 4
};

/* Gauss-Legendre on [-1, 1], with weights that sum to 1: the positive half of each rule. */
static const double NODES_12[] = {0.1252334085114689, 0.3678314989981802, 0.5873179542866175,
                                  0.7699026741943047, 0.9041172563704748, 0.9815606342467192};
static const double WEIGHTS_12[] = {0.12457352290670139, 0.11674626826917740, 0.10158371336153296,
                                    0.08003916427167311, 0.05346966299765922, 0.02358766819325591};
static const double NODES_4[] = {0.33998104358485626, 0.8611363115940526};
static const double WEIGHTS_4[] = {0.32607257743127307, 0.17392742256872693};

/* ---- Series ---- */

static double sample(const HeatIntegrand *f, double time)
{
    return heat_formula_evaluate(f->formula, f->at, time);
}

static HeatBounds bound_over(HeatFormula *formula, const double lo[3], const double hi[3],
                             double from, double to)
{
    const double first = nextafter(from, to);
    return heat_formula_bound(formula, (double[4]){lo[0], lo[1], lo[2], first},
                              (double[4]){hi[0], hi[1], hi[2], fmax(nextafter(to, from), first)});
}

HeatBounds heat_integrand_bound(const HeatIntegrand *f, double from, double to)
{
    return bound_over(f->formula, f->at, f->at, from, to);
}

/* Bonnet's recursion. */
static inline void legendre(double u, double values[NODES])
{
    values[0] = 1;
    values[1] = u;
    HEAT_UNROLL
    for (int n = 2; n < NODES; n++) {
        values[n] = (2 * n - 1.0) / n * u * values[n - 1] - (n - 1.0) / n * values[n - 2];
    }
}

static HeatSeries interpolate(const HeatIntegrand *f, double from, double to,
                              const HeatBounds *bounds)
{
    const double half = (to - from) / 2;
    const double first = nextafter(from, to); /* rounding must not take a node out of the bounds */
    const double last = nextafter(to, from);
    HeatSeries series = {.lo = INFINITY, .hi = -INFINITY};
    for (int node = 0; node < NODES / 2; node++) {
        const double late = sample(f, fmin(from + half * (1 + NODES_12[node]), last));
        const double early = sample(f, fmax(from + half * (1 - NODES_12[node]), first));
        double basis[NODES];
        legendre(NODES_12[node], basis);
        for (int n = 0; n < NODES; n++) {
            series.terms[n] +=
                (2 * n + 1) * WEIGHTS_12[node] * basis[n] * (n % 2 ? late - early : late + early);
        }
        series.lo = fmin(series.lo, fmin(early, late));
        series.hi = fmax(series.hi, fmax(early, late));
    }
    const double tail = fabs(series.terms[NODES - 2]) + fabs(series.terms[NODES - 1]);
    series.error = heat_max_or_nan(tail - 64 * (isfinite(bounds->noise) ? bounds->noise : 0), 0);
    return series;
}

static double largest(const HeatSeries *series)
{
    return fmax(-series->lo, series->hi);
}

static double smallest(const HeatBounds *bounds)
{
    return fmax(fmax(bounds->lo, -bounds->hi), 0);
}

static bool is_flat(const HeatIntegrand *f, const HeatBounds *bounds)
{
    return heat_bounds_is_point(bounds) || bounds->hi - bounds->lo <= f->negligible;
}

bool heat_series_fit(const HeatIntegrand *f, double from, double to, HeatSeries *series)
{
    const HeatBounds bounds = heat_integrand_bound(f, from, to);
    if (is_flat(f, &bounds)) {
        const double value = sample(f, from + (to - from) / 2);
        *series = (HeatSeries){.terms = {value}, .lo = value, .hi = value};
        return true;
    }
    if (bounds.switches || bounds.hidden > f->negligible + TOLERANCE * smallest(&bounds)) {
        return false;
    }
    *series = interpolate(f, from, to, &bounds);
    return true;
}

HeatSeriesPart heat_series_part(double from, double to)
{
    HeatSeriesPart part = {{0}, {0}};
    for (int node = 0; node < 4; node++) {
        const double u = node % 2 ? NODES_4[node / 2] : -NODES_4[node / 2];
        double basis[NODES];
        legendre(from + to - 1 + u * (to - from), basis);
        for (int n = 0; n < NODES; n++) {
            part.mean[n] += WEIGHTS_4[node / 2] * basis[n];
            part.rise[n] += 6 * WEIGHTS_4[node / 2] * u * basis[n];
        }
    }
    return part;
}

/* ---- The adaptive rule ---- */

/* Integrals over the pieces so far, with the step's length as the unit of time. */
typedef struct {
    double mass, moment; /* of f, and of f times the time since the step's middle */
    double absolute;     /* of |f| */
    double slivers;      /* of |f| within a rounding of the time from a switch */
    double guessed;      /* of the range of f, where it may switch unseen */
} Sums;

typedef struct {
    const HeatIntegrand *f;
    double start, length;
    Sums sums;
    double lo, hi;
    int64_t pieces_left;

    /* Bounds cannot decide a comparison such as sin(t) < sin(t). After many undecided pieces in a
     * row, those up to the width `trusted` are left to their samples. */
    int undecided;
    double trusted;
} Rule;

static void add(Rule *rule, double from, double to, double mean, double rise)
{
    const double share = (to - from) / rule->length;
    const double middle = (from - rule->start) / rule->length + share / 2 - 0.5;
    rule->sums.mass += share * mean;
    rule->sums.moment += share * (mean * middle + rise * share / 12);
    rule->sums.absolute += share * fmax(fabs(mean), fabs(rise) / 4);
}

static void meet(Rule *rule, double lo, double hi)
{
    rule->lo = fmin(rule->lo, lo);
    rule->hi = fmax(rule->hi, hi);
}

static void note_decision(Rule *rule, bool is_decided, double width)
{
    rule->undecided = is_decided ? 0 : rule->undecided + 1;
    rule->trusted = rule->undecided > PATIENCE ? fmin(2 * width, rule->length / 16) : 0;
}

static bool is_sliver(double from, double to, const HeatBounds *bounds, int depth)
{
    const double last_bits = isfinite(bounds->hi - bounds->lo) ? 1 : 2;
    return depth >= DEEPEST || to - from <= last_bits * DBL_EPSILON * fabs(to);
}

/* A formula may be singular at an instant, and still have an integral. */
static void add_sliver(Rule *rule, double from, double to)
{
    const double value = sample(rule->f, from + (to - from) / 2);
    add(rule, from, to, isfinite(value) ? value : 0, 0);
    const double size = fabs(isfinite(value) ? value : sample(rule->f, to + (to - from)));
    rule->sums.slivers += isfinite(size) ? (to - from) / rule->length * size : 0;
    note_decision(rule, false, to - from);
}

/* A switch that falls between two pieces is known only to the last bit of its time. */
static void note_switch(Rule *rule, double time)
{
    const double bit = DBL_EPSILON * fabs(time);
    const double jump = fabs(sample(rule->f, time + bit) - sample(rule->f, time - bit));
    rule->sums.slivers += isfinite(jump) ? bit / rule->length * jump : 0;
}

static void visit(Rule *rule, double from, double to, const HeatBounds *bounds, int depth);

static void visit_anew(Rule *rule, double from, double to, int depth)
{
    if (from < to) {
        const HeatBounds bounds = heat_integrand_bound(rule->f, from, to);
        visit(rule, from, to, &bounds, depth);
    }
}

/* One period stands for all the whole ones. */
static void repeat(Rule *rule, double from, double to, double period, int depth)
{
    const double count = floor((to - from) / period);
    const Sums before = rule->sums;
    rule->sums = (Sums){.absolute = before.absolute / count};
    visit_anew(rule, from, from + period, depth + 1);
    const Sums one = rule->sums;
    const double delay = (count - 1) / 2 * period / rule->length; /* of the periods, on average */
    rule->sums =
        (Sums){before.mass + count * one.mass,
               before.moment + count * (one.moment + delay * one.mass), count * one.absolute,
               before.slivers + count * one.slivers, before.guessed + count * one.guessed};
    visit_anew(rule, from + count * period, to, depth + 1);
}

/* The half that may hold more comes first, so that the other can be judged against it. */
static void halve(Rule *rule, double from, double to, bool switches, int depth)
{
    const double times[] = {from, from + (to - from) / 2, to};
    const HeatBounds halves[] = {heat_integrand_bound(rule->f, times[0], times[1]),
                                 heat_integrand_bound(rule->f, times[1], times[2])};
    if (switches && !halves[0].switches && !halves[1].switches) {
        note_switch(rule, times[1]);
    }
    const int first = heat_bounds_magnitude(&halves[1]) > heat_bounds_magnitude(&halves[0]);
    for (int n = first, turn = 0; turn < 2; n = !n, turn++) {
        visit(rule, times[n], times[n + 1], &halves[n], depth + 1);
    }
}

static bool try_series(Rule *rule, double from, double to, const HeatBounds *bounds, double allowed)
{
    const HeatSeries series = interpolate(rule->f, from, to, bounds);
    if (series.error > allowed + TAIL * largest(&series)) {
        return false;
    }
    add(rule, from, to, series.terms[0], 2 * series.terms[1]);
    meet(rule, series.lo, series.hi);
    if (bounds->switches) {
        const double range = isnan(bounds->lo) ? largest(&series) : bounds->hi - bounds->lo;
        rule->sums.guessed += (to - from) / rule->length * range;
    }
    note_decision(rule, !bounds->switches, to - from);
    return true;
}

static void visit(Rule *rule, double from, double to, const HeatBounds *bounds, int depth)
{
    if (rule->pieces_left-- <= 0 || !isfinite(rule->sums.mass)) {
        return;
    }
    const double width = to - from;
    const double allowed =
        rule->f->negligible +
        TOLERANCE * (smallest(bounds) + rule->sums.absolute / width * rule->length);
    if (depth > 0 && is_sliver(from, to, bounds, depth)) {
        add_sliver(rule, from, to);
    } else if (heat_bounds_is_point(bounds) || bounds->hi - bounds->lo <= allowed) {
        const double value = sample(rule->f, from + width / 2);
        add(rule, from, to, value, 0);
        meet(rule, value, value);
        note_decision(rule, !bounds->switches, width);
    } else if (bounds->rate == 0 && bounds->period > 0 && width >= MANY_PERIODS * bounds->period) {
        repeat(rule, from, to, bounds->period, depth);
    } else if ((bounds->switches && width > rule->trusted) || bounds->hidden > allowed ||
               !try_series(rule, from, to, bounds, allowed)) {
        halve(rule, from, to, bounds->switches, depth);
    }
}

/* The last resort: samples that keep out of step with any period, by the golden ratio. */
static void scatter(Rule *rule, int64_t count)
{
    rule->sums = (Sums){0};
    for (int64_t n = 0; n < count; n++) {
        const double share = fmod(((double)n + 0.5) * 0.6180339887498949, 1);
        const double value = sample(rule->f, rule->start + share * rule->length);
        rule->sums.mass += value / (double)count;
        meet(rule, value, value);
    }
}

/* A step that only touches a pulse holds nothing but slivers, and is in no doubt. */
static bool is_doubtful(const Sums *sums, const HeatBounds *bounds)
{
    const bool holds_more =
        sums->absolute > 64 * sums->slivers || !isfinite(bounds->hi - bounds->lo);
    return sums->guessed + (holds_more ? sums->slivers / 2 : 0) > PROMISE * sums->absolute;
}

static HeatProfile integrate_table(const HeatTable *table, double start, double end)
{
    const HeatTableSpan span = heat_table_span(table, start, end);
    if (span.lo == span.hi) {
        return (HeatProfile){.mean = span.lo, .lo = span.lo, .hi = span.lo};
    }
    const double mean = span.integral / span.length;
    return (HeatProfile){.mean = mean,
                         .rise = 12 * (span.moment / span.length / span.length - mean / 2),
                         .lo = span.lo,
                         .hi = span.hi,
                         .is_abrupt = heat_table_next_point(table, start) < end};
}

HeatProfile heat_integrate_between(const HeatIntegrand *f, double start, double end,
                                   const double *switches, int count, int64_t most_pieces)
{
    Rule rule = {
        f, start, end - start, .lo = INFINITY, .hi = -INFINITY, .pieces_left = most_pieces};
    if (!(start < end)) { /* a step below the last bit of its time */
        const double value = sample(f, start);
        return (HeatProfile){.mean = value, .lo = value, .hi = value};
    }
    if (heat_formula_time_table(f->formula)) {
        return integrate_table(heat_formula_time_table(f->formula), start, end);
    }
    const HeatBounds bounds = heat_integrand_bound(f, start, end);
    double from = start;
    for (int n = 0; n < count && bounds.switches; n++) {
        visit_anew(&rule, from, switches[n], 1);
        note_switch(&rule, switches[n]);
        from = switches[n];
    }
    if (from == start) {
        visit(&rule, start, end, &bounds, 0);
    } else {
        visit_anew(&rule, from, end, 1);
    }
    const bool gave_up = rule.pieces_left < 0 && isfinite(rule.sums.mass);
    if (gave_up) {
        scatter(&rule, most_pieces / 4);
    }
    return (HeatProfile){.mean = rule.sums.mass,
                         .rise = 12 * rule.sums.moment,
                         .lo = rule.lo,
                         .hi = rule.hi,
                         .is_abrupt = rule.pieces_left < most_pieces - 1,
                         .is_doubtful = gave_up || is_doubtful(&rule.sums, &bounds)};
}

HeatProfile heat_integrate(const HeatIntegrand *f, double start, double end, int64_t most_pieces)
{
    return heat_integrate_between(f, start, end, NULL, 0, most_pieces);
}

/* ---- Switches ---- */

/* It marches on in pieces, which halve whenever they may hold a switch. */
double heat_next_switch(HeatFormula *formula, const double lo[3], const double hi[3], double from,
                        double to)
{
    if (heat_formula_time_table(formula)) {
        return heat_table_next_switch(heat_formula_time_table(formula), from, to);
    }
    const double shortest = ldexp(to - from, -DEEPEST);
    double clear = nextafter(from, to); /* no switch lies between `from` and this */
    double width = to - from;
    for (int tries = 0; tries < 8 * DEEPEST && clear < nextafter(to, from); tries++) {
        const double next = fmin(fmax(clear + width, nextafter(clear, to)), nextafter(to, from));
        const HeatBounds bounds =
            heat_formula_bound(formula, (double[4]){lo[0], lo[1], lo[2], clear},
                               (double[4]){hi[0], hi[1], hi[2], next});
        if (!(bounds.switches & HEAT_SWITCHES_IN_TIME)) {
            clear = next;
        } else if (next == nextafter(clear, to) || width <= shortest) {
            return next;
        } else {
            width /= 2;
        }
    }
    return clear < nextafter(to, from) ? clear : to;
}
