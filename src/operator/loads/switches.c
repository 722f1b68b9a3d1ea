#include "operator/loads/switches.h"

#include "operator/loads/quadrature.h"

static const double HIDDEN = 0.01; /* of its swing over the run, a step may hide so much */
static const double UNSEEN = 0.05; /* the same, by bounds over a whole box, which are looser */

enum {
    POINTS = 27, /* the corners of a box, and the middles of it, its faces and its edges */
    MOST_HALVINGS = 40
};

static HeatIntegrand at_point(HeatFormula *formula, const double lo[3], const double hi[3],
                              int point)
{
    HeatIntegrand f = {.formula = formula};
    for (int axis = 0; axis < 3; axis++, point /= 3) {
        f.at[axis] = lo[axis] + point % 3 / 2.0 * (hi[axis] - lo[axis]);
    }
    return f;
}

static double before_pulse(HeatFormula *formula, const double lo[3], const double hi[3], int points,
                           double from, double to, double end_time)
{
    double swing = 0;
    for (int point = 0; point < points; point++) {
        const HeatIntegrand f = at_point(formula, lo, hi, point);
        const HeatBounds run = heat_integrand_bound(&f, 0, fmax(end_time, to));
        swing = fmax(swing, run.hi - run.lo);
    }
    for (int point = 0, halvings = 0; point < points && halvings < MOST_HALVINGS;) {
        const HeatIntegrand f = at_point(formula, lo, hi, point);
        const double middle = from + (to - from) / 2;
        if (middle > from && heat_integrand_bound(&f, from, to).hidden > HIDDEN * swing) {
            to = middle;
            halvings++;
        } else {
            point++;
        }
    }
    return to;
}

static HeatBounds bound_between(HeatFormula *formula, double box[2][5], double from, double to)
{
    box[0][3] = from;
    box[1][3] = to;
    return heat_formula_bound_with(formula, box[0], box[1]);
}

/* How far the range over the box strays, within a step, from a straight course between its ends. */
static double straying(HeatFormula *formula, double box[2][5], double from, double to)
{
    const double middle = from + (to - from) / 2;
    const double end = nextafter(to, from); /* it may end on a switch */
    const HeatBounds first = bound_between(formula, box, from, from);
    const HeatBounds half = bound_between(formula, box, middle, middle);
    const HeatBounds last = bound_between(formula, box, end, end);
    const HeatBounds all = bound_between(formula, box, from, end);
    return fmax(
        fmax(all.hi - fmax(first.hi, last.hi), fmin(first.lo, last.lo) - all.lo),
        fmax(fabs(half.hi - (first.hi + last.hi) / 2), fabs(half.lo - (first.lo + last.lo) / 2)));
}

/* A moving edge switches at each place in turn, and a spot may come and go between the points. */
static double before_visit(HeatFormula *formula, double box[2][5], double from, double to,
                           double end_time)
{
    const int points = bound_between(formula, box, from, to).switches ? POINTS : 0;
    for (int point = 0; point < points; point++) {
        const HeatIntegrand f = at_point(formula, box[0], box[1], point);
        const double turn = heat_next_switch(formula, f.at, f.at, from, to);
        /* On the edge of max(x*t, y*t) the bounds see a switch at every instant. */
        to = turn - from > 1e-9 * (to - from) ? turn : to;
    }
    const HeatBounds run = bound_between(formula, box, 0, fmax(end_time, to));
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        const double middle = from + (to - from) / 2;
        if (!(middle > from && straying(formula, box, from, to) > UNSEEN * (run.hi - run.lo))) {
            break;
        }
        to = middle;
    }
    return to;
}

/* Over the grid, or over one wall if `boundary` is one. */
static double next_switch(const HeatCase *problem, const HeatExpression *expression, int boundary,
                          const double temperatures[2], double from, double to)
{
    HeatFormula *formula = NULL;
    if (!(expression->uses & HEAT_USES_T) ||
        heat_formula_create(expression, &formula, &(HeatError){0}) != HEAT_OK) {
        return to;
    }
    double ends[2][5] = {{[4] = temperatures[0]}, {[4] = temperatures[1]}};
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        const int axis = wall / 2;
        const bool is_high = boundary / 2 == axis ? boundary % 2 : wall % 2;
        ends[wall % 2][axis] = heat_grid_coordinate(
            &problem->grid, axis, is_high * (double)problem->grid.count[axis] - 0.5);
    }
    to = heat_next_switch(formula, ends[0], ends[1], from, to);
    to = before_pulse(formula, ends[0], ends[1], expression->uses & HEAT_USES_SPACE ? POINTS : 1,
                      from, to, problem->solve.end_time);
    if (expression->uses != HEAT_USES_T) {
        to = before_visit(formula, ends, from, to, problem->solve.end_time);
    }
    heat_formula_destroy(formula);
    return to;
}

double heat_operator_next_switch(const HeatOperator *op, const double temperatures[2], double from,
                                 double to)
{
    const HeatCase *problem = op->domain->as_given->problem;
    for (int n = 0; n < heat_case_boundary_count(problem); n++) {
        const HeatWall *wall = heat_case_boundary(problem, n);
        const HeatExpression *values[] = {&wall->temperature, &wall->flux, &wall->ambient,
                                          &wall->convection, &wall->emissivity};
        for (int value = 0; value < HEAT_LENGTH(values); value++) {
            to = next_switch(problem, values[value], n, temperatures, from, to);
        }
    }
    for (int n = 0; n < problem->source_count; n++) {
        to = next_switch(problem, &problem->sources[n].scale, HEAT_WALL_COUNT, temperatures, from,
                         to);
        to = next_switch(problem, &problem->sources[n].power, HEAT_WALL_COUNT, temperatures, from,
                         to);
    }
    return heat_power_next_switch(problem, from, to);
}
