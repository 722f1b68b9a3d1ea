#include "solver/step_check.h"

#include <float.h>

/* The error estimate, as a share of the step's largest change. The first is that of a step twice as
 * long as the time in which the change dies away. Between the two lie also the sudden starts of a
 * flux or a hot spot, which SDIRK2 follows better than backward Euler does. */
static const double SUSPECT = 0.35;
static const double UNRESOLVED = 0.9;

/* What is left of the first stage's rate in the second, over the whole body: 0.11 in such a step,
 * and 0.4 at the start of a flux. */
static const double LEAST_RATE_LEFT = 0.15;

static const double NEGLIGIBLE = 1e-3; /* share of the widest range, that is not worth an order */

/* Where walls or loads move smoothly, the field turns round within a step, and passes the walls as
 * they were sampled. That is allowed for: so many times the walls' drift, and at most a share of
 * the widest range. A sine passes with ten steps in its period. */
typedef struct {
    double drifts, share;
} Allowance;

static const Allowance FOR_RESULT = {1, 0.04};
static const Allowance FOR_BASE = {4, 0.2};
static const Allowance FOR_ERROR = {8, 0.25};

/* Radiation has a scale of its own: this share of the absolute temperature changes it by half. */
static const double RADIANT_ERROR = 0.1;

static bool walls_move(const HeatCase *problem)
{
    unsigned uses = 0;
    for (int boundary = 0; boundary < heat_case_boundary_count(problem); boundary++) {
        const HeatWall *wall = heat_case_boundary(problem, boundary);
        uses |= wall->temperature.uses | wall->ambient.uses;
    }
    return (uses & HEAT_USES_T) != 0;
}

HeatStepCheck heat_step_check_create(HeatEquation *equation, HEAT_ARRAY(double) old, double gamma)
{
    HeatStepCheck check = {.op = equation->tangent.op,
                           .step = {&equation->tangent, old, gamma},
                           .walls_move = walls_move(equation->domain->problem)};
    if (check.walls_move) {
        check.last_walls = heat_measure_create_last_walls(check.op);
    }
    return check;
}

void heat_step_check_destroy(HeatStepCheck *check)
{
    if (check->op) {
        HEAT_VECTOR_FREE(check->op->domain, &check->last_walls);
    }
}

/* Walls that never move are sampled once in a run. */
static void sample_walls(HeatStepCheck *check)
{
    if (check->walls_move || check->wall_samples == 0) {
        heat_measure_walls(check->step.tangent, check->last_walls,
                           &check->walls[check->wall_samples++]);
    }
}

void heat_step_check_begin(HeatStepCheck *check)
{
    HeatOperator *op = check->op;
    if (check->walls_move) {
        check->wall_samples = 0;
    }
    sample_walls(check);
    check->loads_heat = check->loads_cool = 0;
    check->loads_move = heat_operator_loads_move(op);
}

void heat_step_check_note_stage(HeatStepCheck *check)
{
    sample_walls(check);
    const unsigned signs = heat_operator_load_signs(check->op);
    check->loads_heat = fmax(check->loads_heat, (signs & HEAT_LOADS_HEAT) != 0);
    check->loads_cool = fmax(check->loads_cool, (signs & HEAT_LOADS_COOL) != 0);
}

void heat_step_check_find_base(HeatStepCheck *check, HEAT_ARRAY(double) base)
{
    heat_measure_sdirk_base(check->step, base, &check->base);
    if (check->walls_move) { /* half way to the second stage: see find_drift */
        heat_operator_set_time(check->op,
                               heat_operator_time_in_step(check->op, (1 + check->step.gamma) / 2));
        sample_walls(check);
    }
}

typedef struct {
    double low, high;
} Range;

/* Of the old field and the walls. */
static Range find_given_range(const HeatStepCheck *check)
{
    Range range = {-check->base.old_minus_min, check->base.old_max};
    for (int n = 0; n < check->wall_samples; n++) {
        range.low = fmin(range.low, -check->walls[n].minus_min);
        range.high = fmax(range.high, check->walls[n].max);
    }
    return range;
}

/* The median of the walls' three movements between samples. A wall that jumps has no drift, and one
 * that turns round has. */
static double find_drift(const HeatStepCheck *check)
{
    const double a = check->walls[1].movement;
    const double b = check->walls[2].movement;
    return fmax(fmax(fmin(a, b), fmin(fmax(a, b), check->walls[3].movement)), 0);
}

static double allow(Allowance allowance, double drift, double scale)
{
    return fmin(allowance.drifts * drift, allowance.share * scale);
}

/* A load opens the range on its side; but what radiates ends at absolute zero. */
static Range open_to_loads(const HeatStepCheck *check, Range range)
{
    const double zero = check->op->domain->problem->absolute_zero;
    const bool is_kelvin = heat_case_radiates(check->op->domain->problem) && range.low >= zero;
    if (check->loads_cool > 0) {
        range.low = is_kelvin ? zero : -INFINITY;
    }
    if (check->loads_heat > 0) {
        range.high = INFINITY;
    }
    return range;
}

static bool leaves(Range range, double max, double minus_min, double slack)
{
    return max > range.high + slack || -minus_min < range.low - slack;
}

/* What the stages' solves and rounding may have left in a temperature. */
static double find_noise(const HeatStepCheck *check, Range given, double scale)
{
    const double share = 10 * heat_stop_share(check->op->domain->problem->solve.tolerance);
    return fmin(share, NEGLIGIBLE) * scale + 256 * DBL_EPSILON * fmax(given.high, -given.low);
}

static double allowed_error(const HeatStepCheck *check, double scale)
{
    const double drift = check->loads_move > 0 ? INFINITY : find_drift(check);
    const double allowed = NEGLIGIBLE * scale + allow(FOR_ERROR, drift, scale);
    const double kelvin = check->base.old_max - check->op->domain->problem->absolute_zero;
    return heat_case_radiates(check->op->domain->problem) ? fmin(allowed, RADIANT_ERROR * kelvin)
                                                          : allowed;
}

/* Whether the body as a whole comes to rest within the step, or radiation in any cell. */
static bool dies_away(HeatStepCheck *check)
{
    HeatSdirkRates rates;
    heat_measure_sdirk_rates(check->step, &rates);
    heat_reduction_finish(&check->step.tangent->reduction);
    return rates.first_second < LEAST_RATE_LEFT * rates.first_first ||
           (heat_case_radiates(check->op->domain->problem) && rates.halved_cells > 0);
}

HeatStepVerdict heat_step_check_judge(HeatStepCheck *check, double *widest_range)
{
    HeatReduction *reduction = &check->step.tangent->reduction;
    heat_measure_sdirk_result(check->step, &check->result);
    heat_reduction_add(reduction, HEAT_MAX, &check->loads_heat);
    heat_reduction_add(reduction, HEAT_MAX, &check->loads_cool);
    heat_reduction_add(reduction, HEAT_MAX, &check->loads_move);
    heat_reduction_finish(reduction);

    const Range given = find_given_range(check);
    const Range allowed = open_to_loads(check, given);
    const double scale = fmax(fmax(given.high - given.low, check->result.change), *widest_range);
    const double noise = find_noise(check, given, scale);
    const double drift = find_drift(check);
    *widest_range = scale;

    if (leaves(allowed, check->base.max, check->base.minus_min,
               noise + NEGLIGIBLE * scale + allow(FOR_BASE, drift, scale))) {
        return HEAT_STEP_BASE_OUT_OF_RANGE;
    }
    if (leaves(allowed, check->result.max, check->result.minus_min,
               noise + allow(FOR_RESULT, drift, scale))) {
        return HEAT_STEP_RESULT_OUT_OF_RANGE;
    }
    const double error = check->result.error;
    if (error <= SUSPECT * check->result.change || error <= noise + allowed_error(check, scale)) {
        return HEAT_STEP_TRUSTED;
    }
    return error > UNRESOLVED * check->result.change || dies_away(check) ? HEAT_STEP_UNRESOLVED
                                                                         : HEAT_STEP_TRUSTED;
}
