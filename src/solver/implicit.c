/* Backward Euler, and the two-stage method SDIRK2 (Alexander, SIAM J. Numer. Anal. 14, 1977). Both
 * damp what a step is too long to follow.
 *
 * With f = b - A T, a stage solves C (T - base) / (gamma dt) = f(T). The first stage's base is the
 * old field. The second's also holds the first stage's share, (1 - gamma) dt f / C. */
#include "operator/ledger.h"
#include "solver/newton.h"
#include "solver/schedule.h"
#include "solver/solver.h"
#include "solver/step_check.h"
#include "solver/step_control.h"
#include "solver/step_error.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

#define GAMMA (1 - M_SQRT1_2)
static const HeatStages BACKWARD_EULER = {1, {1}, {1}};
static const HeatStages SDIRK2 = {2, {GAMMA, 1}, {1 - GAMMA, GAMMA}};

typedef struct {
    HeatNewton newton;
    HeatStepCheck check;
    HEAT_ARRAY(double) old, base; /* the field before the step, and the second stage's base */
    double length;                /* of the step under way */
    bool has_warned;              /* of temperatures below absolute zero */
} Implicit;

static int64_t estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    return heat_newton_estimate_bytes(problem, block) +
           problem->solve.order * heat_field_bytes(problem, block);
}

static HeatStatus start(HeatSolverContext *solver, HeatError *error)
{
    HeatDomain *domain = solver->domain;
    const HeatSolve *solve = &domain->problem->solve;
    if (solve->is_adaptive) {
        double rates[2];
        heat_operator_rates(solver->op, solver->field, rates);
        heat_step_control_start(solver->state, &domain->problem->grid, rates[0]);
    } else {
        heat_schedule_start(solver->state, solve->time_step);
    }
    Implicit *own = solver->own = heat_allocate(1, sizeof *own, error);
    if (own) {
        heat_newton_create(solver->op, solver->field, &own->newton, error);
        own->old = heat_field_create(domain);
    }
    if (own && solve->order == 2) {
        own->base = heat_field_create(domain);
        own->check = heat_step_check_create(&own->newton.equation, own->old, GAMMA);
    }
    if (heat_domain_agree(domain, error) != HEAT_OK || !own) {
        return error->status;
    }
    /* The aggregates of `auto` must also suit the long steps to come. */
    const double stage = solve->is_adaptive ? 100 * solver->state->first_step
                                            : (solve->order == 2 ? GAMMA : 1) * solve->time_step;
    heat_equation_set_stage(&own->newton.equation, stage, own->old);
    return heat_equation_aggregate(&own->newton.equation, error);
}

static bool is_solved(const Implicit *own)
{
    return own->newton.reason == HEAT_STOP_CONVERGED;
}

/* Solves the stage that the operator is at, and books its share of the step's energy. */
static HeatStatus solve_stage(HeatSolverContext *solver, const HeatStages *stages, int stage,
                              HeatError *error)
{
    Implicit *own = solver->own;
    HeatNewton *newton = &own->newton;
    const HeatSolve *solve = &solver->domain->problem->solve;
    const double gamma = stages->times[0];
    heat_equation_set_stage(&newton->equation, gamma * own->length,
                            stage == 0 ? own->old : own->base);
    HEAT_TRY(heat_newton_start(newton, solve->tolerance, 0, error));
    HEAT_TRY(heat_newton_solve(newton, solve->max_steps, error));
    solver->state->solver_iterations += newton->cg.iterations;
    solver->state->residual = heat_newton_residual(newton);
    heat_ledger_book(solver->op, solver->field, stages->weights[stage] * own->length);
    return HEAT_OK;
}

static void take_back(HeatSolverContext *solver)
{
    const Implicit *own = solver->own;
    heat_field_copy(solver->domain, own->old, solver->field);
    heat_ledger_cancel(solver->op);
}

static HeatStatus step_by_euler(HeatSolverContext *solver, HeatError *error)
{
    heat_operator_set_stage(solver->op, &BACKWARD_EULER, 0);
    return solve_stage(solver, &BACKWARD_EULER, 0, error);
}

static HeatStatus solve_checked_stage(HeatSolverContext *solver, int stage, HeatError *error)
{
    Implicit *own = solver->own;
    heat_operator_set_stage(solver->op, &SDIRK2, stage);
    heat_step_check_note_stage(&own->check);
    return solve_stage(solver, &SDIRK2, stage, error);
}

/* A step that cannot be trusted is taken again, at first order. */
static HeatStatus step_by_sdirk(HeatSolverContext *solver, HeatError *error)
{
    Implicit *own = solver->own;
    heat_step_check_begin(&own->check);
    HEAT_TRY(solve_checked_stage(solver, 0, error));
    if (!is_solved(own)) {
        return HEAT_OK;
    }
    heat_step_check_find_base(&own->check, own->base);
    HEAT_TRY(solve_checked_stage(solver, 1, error));

    double widest_range = solver->state->widest_range;
    const HeatStepVerdict verdict = heat_step_check_judge(&own->check, &widest_range);
    const bool falls_back =
        is_solved(own) ? verdict != HEAT_STEP_TRUSTED : verdict == HEAT_STEP_BASE_OUT_OF_RANGE;
    if (!is_solved(own)) {
        widest_range = solver->state->widest_range; /* a failed stage may hold anything */
    }
    if (falls_back) {
        take_back(solver);
        HEAT_TRY(step_by_euler(solver, error));
    }
    if (is_solved(own)) {
        solver->state->fallback_steps += falls_back;
        solver->state->widest_range = widest_range;
    }
    return HEAT_OK;
}

/* A residual that is not finite is the caller's to report. */
static void give_up(HeatSolverContext *solver)
{
    const HeatNewton *newton = &((const Implicit *)solver->own)->newton;
    take_back(solver);
    if (newton->reason == HEAT_STOP_STAGNATED) {
        heat_newton_explain(newton);
    }
    if (newton->reason != HEAT_STOP_NOT_FINITE) {
        solver->state->outcome = HEAT_NOT_CONVERGED;
        heat_tell(&solver->domain->listener,
                  "step %" PRId64 " did not converge in %" PRId64 " iterations, and was taken back",
                  solver->state->step + 1, newton->cg.iterations);
    }
}

/* No step overshoots it, but the loads may draw more than the body has. */
static void watch_absolute_zero(HeatSolverContext *solver)
{
    Implicit *own = solver->own;
    const HeatStopTest *stop = &own->newton.stop;
    const double min = heat_stop_min(stop) - solver->domain->problem->absolute_zero;
    const double scale = fmax(fmax(stop->measures.extremes.max, solver->state->widest_range), 1);
    if (heat_case_radiates(solver->domain->problem) && min < -1e-6 * scale && !own->has_warned) {
        own->has_warned = true;
        heat_tell(&solver->domain->listener,
                  "a temperature is %.6g K at t = %.6g s: radiation needs temperatures in kelvin, "
                  "or temperature_unit: celsius, and cannot make up for any loss",
                  min, solver->state->time);
    }
}

/* ---- Steps. Each depends on nothing but the field and the state that it starts from, so a restart
 * gives the same bits ---- */

static void begin_step(HeatSolverContext *solver, double length, double end)
{
    Implicit *own = solver->own;
    own->length = length;
    heat_equation_forget_tangent(&own->newton.equation);
    heat_field_copy(solver->domain, solver->field, own->old);
    heat_operator_begin_step(solver->op, solver->state->time, end);
}

/* Once the state has moved on. */
static HeatStatus keep_step(HeatSolverContext *solver, HeatError *error)
{
    const Implicit *own = solver->own;
    HeatOperator *op = solver->op;
    heat_events_note_long_step(op, own->old, solver->field);
    heat_ledger_settle(op, 1, solver->state);
    watch_absolute_zero(solver);
    heat_varying_renew(op, solver->field, (HeatVaryingArgs){.keeps_faults = true});
    return heat_substances_review(op, solver->field, solver->state->time, (double[2]){0}, error);
}

static HeatStatus take_fixed_step(HeatSolverContext *solver, HeatError *error)
{
    const HeatSolve *solve = &solver->domain->problem->solve;
    HeatState after = *solver->state;
    heat_schedule_pass(solve, &after, 1);
    begin_step(solver, heat_schedule_length(solve, solver->state, after.step), after.time);
    HEAT_TRY((solve->order == 2 ? step_by_sdirk : step_by_euler)(solver, error));
    if (!is_solved(solver->own)) {
        give_up(solver);
        return HEAT_OK;
    }
    heat_schedule_pass(solve, solver->state, 1);
    return keep_step(solver, error);
}

static HeatStatus try_step(HeatSolverContext *solver, HeatStepTrial *trial, HeatError *error)
{
    Implicit *own = solver->own;
    HeatTangent *tangent = &own->newton.equation.tangent;
    begin_step(solver, trial->end - solver->state->time, trial->end);
    /* The step may end on a jump of a wall's temperature, and must not see beyond it. */
    HeatStages stages = SDIRK2;
    stages.times[1] -= fmin(16 * DBL_EPSILON * trial->end / own->length, 0.5);
    HeatWallBounds walls[2];
    HeatSdirkBase start;
    trial->error = NAN;
    for (int stage = 0; stage < 2; stage++) {
        heat_operator_set_stage(solver->op, &stages, stage);
        heat_measure_walls(tangent, HEAT_NO_ARRAY(double), &walls[stage]);
        if (stage == 1) {
            heat_measure_sdirk_base(own->check.step, own->base, &start);
        }
        HEAT_TRY(solve_stage(solver, &stages, stage, error));
        if (!is_solved(own)) {
            return HEAT_OK;
        }
    }
    trial->error = heat_step_error(&own->newton, own->length, GAMMA, own->old, own->base);
    const HeatStopMeasures *end = &own->newton.stop.measures;
    trial->highest = fmax(fmax(start.old_max, end->extremes.max), fmax(walls[0].max, walls[1].max));
    trial->lowest = -fmax(fmax(start.old_minus_min, end->extremes.minus_min),
                          fmax(walls[0].minus_min, walls[1].minus_min));
    return HEAT_OK;
}

static HeatStatus take_chosen_step(HeatSolverContext *solver, bool *pauses, HeatError *error)
{
    HeatState *state = solver->state;
    HeatStepTrial trial = {0};
    HeatTrialVerdict verdict = HEAT_TRIAL_REJECTED;
    while (verdict == HEAT_TRIAL_REJECTED) {
        if (trial.rejections > 0) {
            take_back(solver);
        }
        heat_step_control_plan(state, solver->op, &trial);
        HEAT_TRY(try_step(solver, &trial, error));
        verdict = heat_step_control_judge(state, &solver->domain->problem->solve, &trial);
    }
    *pauses = trial.ends_at_output || verdict == HEAT_TRIAL_HOPELESS;
    if (verdict == HEAT_TRIAL_ACCEPTED) {
        return keep_step(solver, error);
    }
    if (is_solved(solver->own)) {
        take_back(solver);
        return heat_fail(error, HEAT_FAILED,
                         "no step from t = %.9g s is short enough for solve.accuracy: look for a "
                         "wall or source that is singular there",
                         state->time);
    }
    give_up(solver);
    return HEAT_OK;
}

static HeatStatus advance(HeatSolverContext *solver, int64_t steps, HeatError *error)
{
    bool pauses = false;
    do {
        HEAT_TRY(solver->domain->problem->solve.is_adaptive
                     ? take_chosen_step(solver, &pauses, error)
                     : take_fixed_step(solver, error));
    } while (--steps > 0 && is_solved(solver->own) && !pauses);
    return HEAT_OK;
}

static void stop(HeatSolverContext *solver)
{
    Implicit *own = solver->own;
    if (own) {
        heat_step_check_destroy(&own->check);
        heat_newton_destroy(&own->newton);
        HEAT_VECTOR_FREE(solver->domain, &own->old);
        HEAT_VECTOR_FREE(solver->domain, &own->base);
    }
    free(own);
}

const HeatSolverMethod heat_method_implicit = {
    .estimate_bytes = estimate_bytes, .start = start, .advance = advance, .stop = stop};
