#include "solver/cg.h"

/* Floats hold a residual whose norm is within this factor of the one it was scaled for. */
static const double SCALE_MARGIN = 1e6;

/* The stop test measures when the norm is expected within this factor of the goal. Measuring in
 * vain costs a tenth of an iteration, and too late a reduction. */
static const double MEASURE_MARGIN = 3;

enum {
    PATIENCE = 150 /* iterations for the residual to halve */
};

HeatCg heat_cg_create(HeatEquation *equation)
{
    return (HeatCg){.equation = equation};
}

void heat_cg_release(HeatCg *cg)
{
    if (cg->equation) {
        HEAT_VECTOR_FREE(cg->equation->domain, &cg->p);
    }
}

/* T += alpha p and r -= alpha A p. The same pass begins the next V-cycle. */
static void move(HeatCg *cg)
{
    cg->scale = cg->norm > 0 ? 1 / cg->norm : 1;
    HeatFirstSweep sweep = {.scale = cg->scale};
    sweep.z = heat_vcycle_first_sweep(cg->equation->levels, &sweep.weight);
    heat_tangent_move(&cg->equation->tangent, cg->alpha, cg->p, sweep);
}

static void measure(const HeatCg *cg, HeatStopTest *test)
{
    HeatTangent *tangent = &cg->equation->tangent;
    heat_measure_errors(tangent, cg->z, tangent->per_unit / cg->scale, &test->measures);
}

/* z = M r, and all inner products, in the one reduction that the stop test shares. */
static void precondition(HeatCg *cg, HeatStopTest *test)
{
    HeatEquation *equation = cg->equation;
    cg->z = heat_vcycle_run(equation->levels, cg->scale);
    heat_tangent_products(&equation->tangent, cg->p, cg->z, &cg->products);
    if (test) {
        measure(cg, test);
    }
    heat_reduction_finish(&equation->tangent.reduction);
    cg->norm = sqrt(cg->products.rr);
}

/* alpha and beta. The new direction's p·Ap follows from the products of z. */
static void find_coefficients(HeatCg *cg)
{
    const double beta = cg->pap > 0 ? -cg->products.paz / cg->pap : 0;
    const double pap = cg->products.zaz + beta * cg->products.paz;
    const bool leads_on = pap > 0 && isfinite(pap) && cg->products.rz > 0;
    cg->pap = leads_on ? pap : 0;
    cg->alpha = leads_on ? cg->equation->tangent.per_unit * cg->products.rz / pap : 0;
    cg->beta = beta;
}

void heat_cg_start(HeatCg *cg, double expected, HeatStopTest *test)
{
    if (!cg->p.handle) {
        cg->p = HEAT_VECTOR_CREATE(cg->equation->domain, float);
    }
    cg->alpha = 0;
    cg->norm = expected;
    move(cg);
    precondition(cg, test);
    if (cg->norm > SCALE_MARGIN * expected ||
        (cg->norm > 0 && SCALE_MARGIN * cg->norm < expected)) {
        move(cg);
        precondition(cg, test);
    }
    cg->pap = 0;
    find_coefficients(cg);
    cg->rate = 1;
    cg->decrement = 0;
    cg->best_norm = cg->norm;
    cg->best_iteration = cg->iterations;
}

static bool has_stalled(HeatCg *cg)
{
    if (cg->norm < cg->best_norm / 2) {
        cg->best_norm = cg->norm;
        cg->best_iteration = cg->iterations;
    }
    return cg->iterations - cg->best_iteration >= PATIENCE || !isfinite(cg->norm);
}

HeatCgReason heat_cg_solve(HeatCg *cg, double goal, int64_t limit, HeatStopTest *test)
{
    while (cg->iterations < limit) {
        cg->iterations++;
        if (cg->pap == 0) {
            return HEAT_CG_BROKE_DOWN;
        }
        heat_vector_aypx(cg->equation->domain, cg->p, cg->beta, cg->z); /* so p needs no exchange */
        move(cg);
        cg->decrement += cg->alpha * cg->products.rz;

        const double before = cg->norm;
        const double expected = cg->rate * before;
        if (expected <= goal && !test) {
            cg->norm = expected;
            return HEAT_CG_REACHED_GOAL;
        }
        const bool measures = expected <= MEASURE_MARGIN * goal;
        precondition(cg, measures ? test : NULL);
        find_coefficients(cg);
        cg->rate = cg->norm / before;

        if (has_stalled(cg)) {
            return HEAT_CG_STALLED;
        }
        if (cg->norm <= goal) {
            if (test && !measures) {
                measure(cg, test);
                heat_reduction_finish(&cg->equation->tangent.reduction);
            }
            return HEAT_CG_REACHED_GOAL;
        }
    }
    return HEAT_CG_PAUSED;
}
