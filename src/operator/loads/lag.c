#include "operator/loads/lag.h"

#include "operator/loads/quadrature.h"

#include <stdlib.h>
#include <string.h>

/* Of the swing, a step may miss so much. A sine then needs about seven steps a period. */
static const double ALLOWED = 0.05;

enum {
    LONELY_STEPS = 20, /* a jump so long after the last is only a little late */
    MOST_PLACES = 1021,
    STEP_PIECES = 1 << 9,
    RUN_PIECES = 1 << 12
};

HeatStatus heat_lag_create(HeatDomain *domain, const HeatExpression *expression, int64_t count,
                           HeatLag *lag, HeatError *error)
{
    *lag = (HeatLag){.domain = domain, .stride = count / MOST_PLACES * 2 + 1};
    lag->count = heat_parts(count, lag->stride);
    lag->places = heat_allocate((size_t)lag->count, sizeof *lag->places, error);
    return lag->places
               ? heat_sampler_create(&domain->problem->grid, expression, 1, &lag->sampler, error)
               : HEAT_FAILED;
}

void heat_lag_offer_place(HeatLag *lag, const double at[3])
{
    const int64_t place = lag->offered++;
    if (place < lag->count * lag->stride && place % lag->stride == 0) {
        memcpy(lag->places[place / lag->stride].at, at, 3 * sizeof *at);
    }
}

void heat_lag_destroy(HeatLag *lag)
{
    heat_sampler_destroy(&lag->sampler);
    free(lag->places);
    *lag = (HeatLag){0};
}

/* Looks ahead for a stretch of steps over which it is smooth, or hardly changes. */
static bool find_calm(const HeatLag *lag, HeatLagPlace *place, const HeatIntegrand *f, double start,
                      double end)
{
    for (int steps = 256; steps >= 4; steps /= 8) {
        const double until = start + steps * (end - start);
        const HeatBounds bounds = heat_integrand_bound(f, start, until);
        if ((bounds.switches ? bounds.hi - bounds.lo : bounds.hidden) <= ALLOWED / 4 * lag->swing) {
            place->calm_until = until - (end - start) / 2; /* a jump at its very end is unseen */
            return true;
        }
    }
    return false;
}

static void measure_swing(HeatLag *lag, const HeatIntegrand *f, double start, double end)
{
    const HeatSolve *solve = &lag->domain->problem->solve;
    const double last =
        solve->end_time >= 0 ? solve->end_time : (double)solve->steps * (end - start);
    const HeatProfile run = heat_integrate(f, 0, fmax(last, end), RUN_PIECES);
    lag->swing = fmax(lag->swing, run.hi - run.lo);
}

/* A step sees a straight line between its ends. It takes the value at one of them exactly, so a
 * jump just there counts too, unless it is the one that starts the run. */
static void examine(HeatLag *lag, HeatLagPlace *place, const HeatIntegrand *f, double start,
                    double end)
{
    const bool takes_start = lag->domain->problem->solve.method == HEAT_EXPLICIT;
    const double first = heat_formula_evaluate(
        f->formula, f->at, takes_start && start > 0 ? start : nextafter(start, end));
    const double last =
        heat_formula_evaluate(f->formula, f->at, takes_start ? nextafter(end, start) : end);
    const HeatProfile step = heat_integrate(f, start, end, STEP_PIECES);
    const double overshoot = fmax(step.hi - fmax(first, last), fmin(first, last) - step.lo);
    const double bend =
        fmax(fabs(step.mean - (first + last) / 2), fabs(step.rise - (last - first)) / 4);
    double missed = fmax(overshoot, bend);
    if (!(missed > ALLOWED * lag->swing)) {
        return;
    }
    if (overshoot <= ALLOWED * fabs(last - first) &&
        start - place->last_jump >= LONELY_STEPS * (end - start)) {
        missed = 0;
    }
    place->last_jump = end;
    if (missed > lag->missed || lag->swing == 0) {
        lag->missed = fmax(lag->missed, missed);
        measure_swing(lag, f, start, end);
    }
}

static bool has_missed(const HeatLag *lag)
{
    return lag->missed > ALLOWED * lag->swing && lag->swing > 0;
}

/* After a miss it rests until the ranks have compared their swings. */
void heat_lag_check_step(HeatLag *lag, double start, double end)
{
    if (lag->count == 0 || lag->domain->problem->solve.is_adaptive) {
        return; /* those steps are as short as the temperatures need */
    }
    for (int64_t n = 0; n < lag->count && !has_missed(lag); n++) {
        HeatLagPlace *place = &lag->places[n];
        if (end <= place->calm_until) {
            continue;
        }
        const HeatIntegrand f = {
            lag->sampler.formulas[0], {place->at[0], place->at[1], place->at[2]}, 0};
        if (!find_calm(lag, place, &f, start, end)) {
            examine(lag, place, &f, start, end);
        }
    }
}

double heat_lag_take_miss(HeatLag *lag)
{
    if (lag->has_warned) {
        return 0;
    }
    double most[] = {lag->missed, lag->swing};
    if (lag->sampler.expression->uses & HEAT_USES_SPACE) {
        heat_comm_max(lag->domain->comm, most, HEAT_LENGTH(most));
    }
    lag->missed = most[0];
    lag->swing = most[1];
    lag->has_warned = has_missed(lag);
    return lag->has_warned ? lag->missed : 0;
}
