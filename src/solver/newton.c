#include "newton.h"

#include <float.h>
#include <inttypes.h>

static const double NEWTON_GAIN = 1e-3;  /* asked of CG on one tangent */
static const double LINEAR_GAIN = 1e-14; /* and on an equation that has no other */
static const double NEARLY = 100;        /* times its target, a residual is as good as there */
static const double ERROR_PER_TOLERANCE = 300; /* 3e-8 by default, for a promise of 1e-6 */
static const double LEAST_SHARE = 1e-13;
static const double DEFAULT_TOLERANCE = 1e-10;

/* At 0 K radiation has no slope, and Newton's first step no end. So a steady solve takes the slope
 * at this temperature at least, and halves it with each step. */
static const double FIRST_WARMTH = 300;

enum {
    MAX_STALLS = 5,
    PATIENCE = 150 /* iterations for the residual to halve */
};

static bool is_steady(const HeatNewton *newton)
{
    return newton->cg->args.body.time_step == 0;
}

static double ratio(double error, double allowed)
{
    return error > allowed ? error / allowed : 0;
}

/* A small residual proves little: a good conductor at a wall, or a start 273 K off, makes the first
 * one huge. So the errors themselves must be small too. Returns by what factor they are not, or 0.
 * Where all is at one temperature and nothing flows, rounding is the only measure. */
static double excess_error(const HeatNewton *newton)
{
    const HeatCgError error = heat_cg_estimate_error(newton->cg);
    const double share = fmax(ERROR_PER_TOLERANCE * newton->tolerance, LEAST_SHARE);
    const double last_bit = DBL_EPSILON * fmax(newton->magnitude, error.largest) *
                            fmax(newton->tolerance / DEFAULT_TOLERANCE, 1);
    const bool flows = error.throughput + error.flow > last_bit / 64 * error.conductance;
    return fmax(ratio(error.temperature, share * error.range + 64 * last_bit),
                flows ? ratio(error.flow, share * error.throughput) : 0);
}

static void judge(HeatNewton *newton)
{
    const HeatCg *cg = newton->cg;
    const double excess = cg->norm > 0 ? excess_error(newton) : 0;
    if (excess == 0) {
        newton->progress = HEAT_SOLVED;
        return;
    }
    newton->goal = cg->norm * fmax(0.5 / excess, NEWTON_GAIN);
    newton->is_trusted &= !cg->op->surface.radiates || newton->true_norm <= NEARLY * cg->noise;
}

static HeatStatus begin(HeatNewton *newton, HeatError *error)
{
    HeatCg *cg = newton->cg;
    const bool radiates = cg->op->surface.radiates;
    if (radiates && is_steady(newton)) {
        heat_cg_drop_levels(cg);
    }
    HEAT_TRY(heat_cg_begin(cg, newton->warmth, error));
    newton->warmth /= 2;
    newton->gain = 1;
    newton->stalls += cg->norm > 0.9 * newton->true_norm && newton->warmth < 1;
    newton->best_norm = newton->true_norm = cg->norm;
    newton->best_iteration = newton->iterations;
    newton->magnitude = fmax(newton->magnitude, cg->magnitude);
    newton->first_norm = newton->first_norm > 0 ? newton->first_norm : cg->norm;

    const double target = fmax(newton->tolerance * newton->first_norm, cg->noise);
    newton->goal = fmax(target, cg->norm * (radiates ? NEWTON_GAIN : LINEAR_GAIN));
    /* A time step starts close to its answer, so little rounding piles up on the way. */
    newton->is_trusted =
        cg->norm <= NEARLY * target || (!is_steady(newton) && newton->goal == target && !radiates);
    if (!isfinite(cg->norm)) {
        newton->progress = HEAT_DIVERGED;
    } else if (cg->norm <= target) {
        judge(newton);
    }
    if (newton->progress == HEAT_SOLVING && newton->stalls >= MAX_STALLS) {
        newton->progress = HEAT_STAGNATED;
    }
    return HEAT_OK;
}

HeatStatus heat_newton_start(HeatNewton *newton, HeatCg *cg, double tolerance, double first_norm,
                             HeatError *error)
{
    *newton = (HeatNewton){
        .cg = cg, .tolerance = tolerance, .first_norm = first_norm, .true_norm = INFINITY};
    newton->warmth = is_steady(newton) && cg->op->surface.radiates ? FIRST_WARMTH : 0;
    return begin(newton, error);
}

HeatStatus heat_newton_iterate(HeatNewton *newton, HeatError *error)
{
    HeatCg *cg = newton->cg;
    const double before = cg->norm;
    newton->iterations++;
    /* A beginning runs a cycle of its own, so the iteration that should lead to one needs none. */
    if (before * newton->gain <= newton->goal && !newton->is_trusted) {
        heat_cg_step(cg);
        return begin(newton, error);
    }
    heat_cg_iterate(cg);
    newton->gain = cg->norm / before;
    if (cg->norm < newton->best_norm / 2) {
        newton->best_norm = cg->norm;
        newton->best_iteration = newton->iterations;
    }
    const bool is_stuck = cg->norm == before || !isfinite(cg->norm) ||
                          newton->iterations - newton->best_iteration >= PATIENCE;
    if (is_stuck || (cg->norm <= newton->goal && !newton->is_trusted)) {
        return begin(newton, error);
    }
    if (cg->norm <= newton->goal) {
        judge(newton);
    }
    return HEAT_OK;
}

double heat_newton_residual(const HeatNewton *newton)
{
    return newton->first_norm == 0 ? 0 : newton->cg->norm / newton->first_norm;
}

void heat_newton_explain(const HeatNewton *newton)
{
    heat_tell(&newton->cg->op->domain->listener,
              "the solve has stagnated at a residual of %.3g after %" PRId64 " iterations: the "
              "case may have no solution, or conductances too far apart for the arithmetic",
              heat_newton_residual(newton), newton->iterations);
}
