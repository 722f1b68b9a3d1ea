#include "solver/newton.h"

#include "solver/line_search.h"

#include <inttypes.h>

/* Forcing terms: the share of its residual that CG may leave in one step. */
static const double LOOSEST_FORCING = 1e-3;
static const double TIGHTEST_FORCING = 1e-6;
static const double LINEAR_FORCING = 1e-14;
static const double ROUGH_FORCING = 0.03; /* for a tangent that is not the true one */

static const double NEARLY = 100;   /* times its target, a residual is as good as there */
static const double PROGRESS = 0.9; /* of what it was, a residual must fall to, or it has stalled */

/* A step whose decrement is this share of the last one's needs no line search. */
static const double SHORT_STEP = 1e-4;

enum {
    MAX_STALLS = 5,
    MAX_STEPS = 200
};

void heat_newton_create(HeatOperator *op, HEAT_ARRAY(double) field, HeatNewton *newton,
                        HeatError *error)
{
    heat_equation_create(op, field, &newton->equation, error);
    newton->cg = heat_cg_create(&newton->equation);
}

void heat_newton_destroy(HeatNewton *newton)
{
    heat_cg_release(&newton->cg);
    heat_equation_destroy(&newton->equation);
}

int64_t heat_newton_estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    const int64_t direction = block->items * (int64_t)sizeof(float);
    return heat_equation_estimate_bytes(problem, block) + direction;
}

/* Eisenstat and Walker's second choice, which keeps the convergence quadratic. */
static double forcing_term(const HeatNewton *newton)
{
    if (newton->equation.is_linear) {
        return LINEAR_FORCING;
    }
    const HeatTangent *tangent = &newton->equation.tangent;
    if (tangent->faces_vary || heat_equation_is_relaxed(&newton->equation)) {
        return ROUGH_FORCING;
    }
    return fmax(fmin(newton->rate * newton->rate, LOOSEST_FORCING), TIGHTEST_FORCING);
}

/* The residual meets its target, but an error does not: that should fall along with it. */
static double goal_for_errors(const HeatNewton *newton)
{
    return newton->cg.norm * fmax(0.5 / newton->stop.excess, LOOSEST_FORCING);
}

/* CG's residual is free of the rounding of T, which hides the last errors in the true one. But the
 * two drift apart on a long way. A linear stage starts close to its answer, so its way is short. */
static bool is_last_step(const HeatNewton *newton)
{
    const double target = newton->stop.target;
    if (newton->equation.tangent.follows) {
        return false; /* CG does not move the field */
    }
    if (!newton->equation.is_linear) {
        return newton->norm <= fmax(target, NEARLY * heat_equation_noise(&newton->equation));
    }
    return newton->norm <= NEARLY * target ||
           (!newton->equation.is_steady && newton->goal == target);
}

/* Judges the field by its true residual, where CG has just started, and plans the next step. */
static HeatStopReason plan_step(HeatNewton *newton)
{
    HeatStopTest *stop = &newton->stop;
    const double norm = newton->cg.norm;
    heat_stop_set_target(stop);
    const HeatStopReason reason = heat_stop_test(stop, norm);
    /* A step that only the true residual can end should not just miss. */
    const double target = newton->equation.tangent.follows ? stop->target / 4 : stop->target;
    newton->rate = newton->steps > 0 ? norm / newton->norm : 1;
    newton->goal =
        stop->excess > 0 ? goal_for_errors(newton) : fmax(target, norm * forcing_term(newton));
    newton->norm = norm;
    newton->is_last_step = is_last_step(newton);
    const bool gives_up = newton->stalls >= MAX_STALLS || newton->steps >= MAX_STEPS;
    return reason == HEAT_KEEP_GOING && gives_up ? HEAT_STOP_STAGNATED : reason;
}

/* Starts CG on the tangent at the field, whose true residual is known. */
static HeatStatus start_linear_solve(HeatNewton *newton, HeatError *error)
{
    HeatEquation *equation = &newton->equation;
    const double norm = newton->cg.norm = heat_equation_norm(equation);
    heat_stop_set_target(&newton->stop);
    if (heat_equation_needs_levels(equation) &&
        (newton->steps == 0 || !equation->tangent.follows)) {
        heat_cg_release(&newton->cg); /* a failed solve may have left NaN in it */
    }
    if (isfinite(norm)) {
        HEAT_TRY(heat_equation_accept_tangent(equation, error));
        const bool may_stop = norm <= 2 * newton->stop.target; /* CG sums it in another order */
        heat_cg_start(&newton->cg, norm, may_stop ? &newton->stop : NULL);
    }
    return HEAT_OK;
}

static HeatStatus begin_at_field(HeatNewton *newton, HeatError *error)
{
    heat_equation_linearise(&newton->equation);
    heat_reduction_finish(&newton->equation.tangent.reduction);
    return start_linear_solve(newton, error);
}

HeatStatus heat_newton_start(HeatNewton *newton, double tolerance, double first_norm,
                             HeatError *error)
{
    HeatEquation *equation = &newton->equation;
    newton->stop =
        (HeatStopTest){.equation = equation, .tolerance = tolerance, .first_norm = first_norm};
    newton->steps = newton->stalls = 0;
    newton->decrement = 0;
    newton->cg.iterations = 0;
    heat_equation_begin_solve(equation);
    HEAT_TRY(begin_at_field(newton, error));
    newton->reason = plan_step(newton);
    return HEAT_OK;
}

/* Takes the whole step. CG's residual tells how large the true one will be, and the levels most
 * likely serve on. So the true residual, the stop test and CG's start share one reduction. */
static HeatStatus take_full_step(HeatNewton *newton, HeatError *error)
{
    HeatEquation *equation = &newton->equation;
    const double expected = fmax(newton->cg.norm, heat_equation_noise(equation));
    heat_equation_linearise(equation);
    HEAT_TRY(heat_equation_accept_tangent(equation, error));
    heat_cg_start(&newton->cg, expected, &newton->stop);
    return heat_equation_needs_levels(equation) ? start_linear_solve(newton, error) : HEAT_OK;
}

/* The stop test has it if that asked for this step. Else a typical temperature must do. */
static double lowest_known(const HeatNewton *newton)
{
    return newton->stop.needs_new_tangent ? heat_stop_min(&newton->stop)
                                          : heat_equation_magnitude(&newton->equation);
}

/* Ends the step that CG has found, and starts CG on the next.
 *
 * Far from the answer the residual may rise, and in a good conductor it may be all rounding. So a
 * nonlinear step also makes progress if it is shorter than the last, or changes the tangent. */
static HeatStatus finish_step(HeatNewton *newton, HeatError *error)
{
    HeatEquation *equation = &newton->equation;
    const double decrement = newton->cg.decrement;
    const int64_t refreshes = equation->refreshes;
    const bool follows = equation->tangent.follows;
    if (follows) {
        heat_tangent_walk(&equation->tangent, 1);
    }
    newton->largest_decrement = fmax(newton->steps > 0 ? newton->largest_decrement : 0, decrement);
    heat_equation_end_step(equation, newton->rate,
                           decrement < SHORT_STEP * newton->largest_decrement);
    const bool is_short = decrement < SHORT_STEP * newton->decrement;
    /* The line search would not see the error of a cell that melts at its temperature. */
    const bool may_melt = !equation->is_steady && (heat_case_melts(equation->domain->problem) ||
                                                   heat_equation_is_relaxed(equation));
    if ((newton->steps > 0 && heat_equation_try_zero(equation, lowest_known(newton))) ||
        (follows && (is_short || may_melt))) {
        HEAT_TRY(begin_at_field(newton, error));
    } else if (equation->is_linear || is_short) {
        HEAT_TRY(take_full_step(newton, error));
    } else {
        heat_line_search(equation, decrement);
        HEAT_TRY(start_linear_solve(newton, error));
    }

    const bool has_fallen = newton->cg.norm <= PROGRESS * newton->norm;
    const bool is_on_its_way =
        decrement < PROGRESS * newton->decrement || equation->refreshes > refreshes;
    const bool is_stuck = follows ? newton->cg.norm <= NEARLY * heat_equation_noise(equation)
                                  : equation->is_linear || !is_on_its_way;
    newton->stalls += !has_fallen && is_stuck;
    newton->decrement = decrement;
    newton->steps++;
    return HEAT_OK;
}

HeatStatus heat_newton_solve(HeatNewton *newton, int64_t limit, HeatError *error)
{
    HeatStopTest *stop = &newton->stop;
    while (newton->reason == HEAT_KEEP_GOING) {
        const HeatCgReason reason =
            heat_cg_solve(&newton->cg, newton->goal, limit, newton->is_last_step ? stop : NULL);
        if (reason == HEAT_CG_PAUSED) {
            break;
        }
        if (reason == HEAT_CG_REACHED_GOAL && newton->is_last_step) {
            newton->reason = heat_stop_test(stop, newton->cg.norm);
            newton->goal = stop->excess > 0 ? goal_for_errors(newton) : stop->target;
            if (!stop->needs_new_tangent) {
                continue;
            }
        }
        HEAT_TRY(finish_step(newton, error));
        newton->reason = plan_step(newton);
    }
    return HEAT_OK;
}

double heat_newton_residual(const HeatNewton *newton)
{
    /* If materials follow the temperature, the field waits for the end of CG's step. */
    const bool waits = newton->equation.tangent.follows && newton->reason == HEAT_KEEP_GOING;
    return newton->stop.first_norm == 0
               ? 0
               : (waits ? newton->norm : newton->cg.norm) / newton->stop.first_norm;
}

void heat_newton_explain(const HeatNewton *newton)
{
    heat_tell(&newton->equation.domain->listener,
              "the solve has stagnated at a residual of %.3g after %" PRId64 " iterations: the "
              "case may have no solution, or conductances too far apart for the arithmetic",
              heat_newton_residual(newton), newton->cg.iterations);
}
