#include "solver/line_search.h"

static const double WOLFE_SHARE = 0.1; /* of the first slope, that may remain */

/* Over a step this small beside the temperatures, F is linear, and the slope mostly rounding. */
static const double SMALL_STEP = 1e-6;

enum {
    MAX_TRIALS = 40
};

typedef struct {
    HeatEquation *equation;
    double length; /* λ, at which the field now is */
    HeatStepProducts products;
} Line;

/* Moves the field to a length, and returns the slope there. */
static double slope_at(Line *line, double length)
{
    HeatEquation *equation = line->equation;
    HeatTangent *tangent = &equation->tangent;
    if (length != line->length && tangent->follows) {
        heat_tangent_walk(tangent, length);
    } else if (length != line->length) {
        heat_vector_rescale_step(equation->domain, tangent->field, tangent->linearised_at,
                                 length / line->length);
    }
    line->length = length;
    heat_equation_linearise(equation);
    heat_vector_step_products(&tangent->reduction, tangent->field, tangent->linearised_at,
                              tangent->residual, &line->products);
    HeatStepProducts of_unknown = {0};
    if (tangent->follows) {
        heat_vector_step_products(&tangent->reduction, tangent->step, HEAT_NO_ARRAY(double),
                                  tangent->residual, &of_unknown);
    }
    heat_reduction_finish(&tangent->reduction);
    return tangent->follows ? of_unknown.step_residual : line->products.step_residual / length;
}

static bool is_small(const Line *line)
{
    return line->products.step_step < SMALL_STEP * SMALL_STEP * line->products.field_field;
}

/* A cold tangent can make Newton's step too long by many powers of ten, so the bracket is halved on
 * a logarithmic scale. A short step is only doubled, which cannot pass absolute zero. `left` is the
 * slope at the last length, as a share of the first. */
static double next_length(double too_short, double too_long, double left)
{
    if (too_long == INFINITY) {
        return 2 * too_short;
    }
    if (too_short == 0) { /* between the secant's answer, which is too short, and the last */
        return too_long / sqrt(fmin(1 - left, 1e12));
    }
    return sqrt(too_short * too_long);
}

void heat_line_search(HeatEquation *equation, double first_slope)
{
    Line line = {.equation = equation, .length = 1};
    double slope = slope_at(&line, 1);
    if (first_slope <= 0 || (is_small(&line) && slope < first_slope / 2)) {
        return;
    }
    double too_short = 0;
    double too_long = INFINITY;
    for (int trial = 1; trial < MAX_TRIALS && !(fabs(slope) <= WOLFE_SHARE * first_slope);
         trial++) {
        *(slope > 0 ? &too_short : &too_long) = line.length;
        slope = slope_at(&line, next_length(too_short, too_long, slope / first_slope));
    }
}
