/* Creating a sim, and advancing it. */
#include "base/clock.h"
#include "io/case/case_file.h"
#include "operator/body/connectivity.h"
#include "operator/initial.h"
#include "operator/ledger.h"
#include "operator/passes/passes.h"
#include "operator/vectors.h"
#include "sim/blocking.h"
#include "sim/homogenize.h"
#include "sim/parts.h"
#include "solver/multigrid/vcycle.h"
#include "solver/schedule.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Of the ghosts: a layer for each sweep that a method takes between two exchanges. */
static int halo_depth(const HeatSolverMethod *method, const HeatDecomp *decomp, int steps_a_pass)
{
    return method->sweeps ? steps_a_pass : heat_hierarchy_halo_depth(decomp);
}

int64_t heat_sim_estimate_bytes(const HeatCase *problem, const HeatDecomp *decomp,
                                const HeatTuning *tuning)
{
    const HeatSolverMethod *method = heat_solver_method(problem->solve.method);
    HeatSqueeze squeeze;
    heat_squeeze_plan(problem, decomp, &squeeze);
    const int steps = heat_blocking_guess_depth(&squeeze, tuning);
    const int depth = halo_depth(method, &squeeze.decomp, steps);
    const HeatBlock block = heat_domain_block(&squeeze.decomp, 0, depth);
    const int64_t fields = method->sweeps ? 2 : 1;
    const int64_t staging = (int64_t)heat_stream_buffer_cells(block.owned);
    const HeatBlock given = heat_squeeze_given_block(&squeeze, &block);
    const int64_t bytes =
        fields * heat_field_bytes(problem, &block) + staging * (int64_t)sizeof(double) +
        heat_halo_estimate_bytes(&squeeze.decomp, depth, sizeof(double)) +
        heat_domain_volume_count(&problem->grid, given.owned) * (int64_t)sizeof(double) +
        heat_operator_estimate_bytes(problem, &given) +
        (steps > 1 ? heat_passes_estimate_bytes(problem, &block) : 0) +
        heat_events_estimate_bytes(problem, &block) +
        heat_monitors_estimate_bytes(problem, given.owned);
    return bytes + (method->estimate_bytes ? method->estimate_bytes(&squeeze.problem, &block) : 0);
}

typedef struct {
    double now, halo, reduce;
    int64_t reductions, rounds, bytes;
} Meters;

static Meters read_meters(const HeatSim *sim)
{
    return (Meters){heat_clock_now(),
                    sim->transport.seconds,
                    sim->domain.comm->reduce_seconds,
                    sim->domain.comm->reductions,
                    sim->transport.rounds,
                    sim->transport.bytes};
}

static void charge_solve(HeatSim *sim, Meters before)
{
    heat_device_wait(sim->domain.device, HEAT_QUEUE_MAIN);
    heat_blocking_describe(sim);
    const Meters after = read_meters(sim);
    sim->info.solve_seconds += after.now - before.now;
    sim->info.halo_seconds += after.halo - before.halo;
    sim->info.reduce_seconds += after.reduce - before.reduce;
    sim->info.reductions += after.reductions - before.reductions;
    sim->info.message_rounds += after.rounds - before.rounds;
    sim->info.message_bytes += after.bytes - before.bytes;
}

static HeatStatus create_operator(HeatSim *sim, HeatSweepPlan plan, const HeatRestart *restart,
                                  HeatError *error)
{
    const HeatCase *problem = sim->domain.problem;
    HeatSource kinds = {0};
    if (restart) {
        kinds = heat_case_has_kinds(problem) ? restart->kinds : heat_kinds_all_first();
    }
    HEAT_TRY(heat_operator_create(&sim->domain, plan, kinds, sim->state.time, &sim->op, error));
    return heat_case_is_steady(problem) ? heat_require_steady_state(&sim->op, error) : HEAT_OK;
}

static HeatStatus create_fields(HeatSim *sim, const HeatRestart *restart, HeatError *error)
{
    HeatDomain *domain = &sim->domain;
    HeatSolverContext *solver = &sim->solver;
    solver->field = heat_field_create(domain);
    if (restart) {
        heat_field_restore(domain, sim->op.kinds, restart->temperature, solver->field, error);
    } else {
        heat_field_initialise(domain, sim->op.kinds, solver->field, error);
    }
    heat_field_write_wall_nodes(domain, sim->state.time, solver->field, error);
    heat_operator_prepare_field(&sim->op, solver->field, error);
    if (sim->method->sweeps) {
        solver->spare = heat_field_create(domain);
        heat_block_copy(domain->device, &domain->block, domain->block.stored, solver->field,
                        solver->spare);
    }
    /* A device that ran out of memory is the cause of whatever else went wrong. */
    if (domain->device->error.status != HEAT_OK) {
        *error = domain->device->error;
    }
    return heat_domain_agree(domain, error);
}

/* A restart's case may ask for more than the stored run did, or for another method. */
static void reopen(HeatState *state, const HeatCase *problem)
{
    const HeatSolve *solve = &problem->solve;
    const bool same_measure = !heat_state_has_time_step(state) &&
                              (state->first_residual > 0) == (solve->method == HEAT_MULTIGRID);
    const bool stays_converged = state->outcome == HEAT_CONVERGED && solve->steps < 0 &&
                                 heat_case_is_steady(problem) && same_measure &&
                                 state->residual < solve->tolerance;
    state->outcome = stays_converged ? HEAT_CONVERGED : HEAT_RUNNING;
    if (heat_case_is_steady(problem)) {
        state->time_step = 0;
    }
    if (!solve->is_adaptive) {
        state->first_step = 0;
    }
}

/* The step past which the run may not go. */
static int64_t step_limit(const HeatSim *sim)
{
    const HeatSolve *solve = &sim->domain.problem->solve;
    if (sim->info.planned_steps >= 0) {
        return sim->info.planned_steps;
    }
    if (solve->is_adaptive) {
        return INT64_MAX;
    }
    return sim->changed_at + heat_least(solve->max_steps, INT64_MAX - sim->changed_at);
}

static void judge(HeatSim *sim)
{
    if (sim->state.outcome == HEAT_RUNNING && sim->state.step >= step_limit(sim)) {
        sim->state.outcome = sim->info.planned_steps >= 0 ? HEAT_FINISHED : HEAT_NOT_CONVERGED;
    }
}

/* Only now is the step known, and with it how many there are, or where they end. */
static HeatStatus review_schedule(const HeatSim *sim, HeatError *error)
{
    const HeatCase *problem = sim->domain.problem;
    const HeatState *state = &sim->state;
    if (sim->info.planned_steps > HEAT_MAX_STEPS) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: solve.end_time: %g s takes %.3g steps of %.3g s, and a run may take "
                         "%g; shorten it, or give a longer solve.time_step to `method: implicit`",
                         problem->name, problem->solve.end_time,
                         problem->solve.end_time / state->time_step, state->time_step,
                         (double)HEAT_MAX_STEPS);
    }
    const double left = (double)(sim->info.planned_steps - state->step) * state->time_step;
    const double end = problem->solve.end_time >= 0 ? problem->solve.end_time : state->time + left;
    heat_case_warn_of_slips(sim->given, heat_case_is_steady(problem) ? 0 : end,
                            &sim->domain.listener);
    return HEAT_OK;
}

/* Takes the fastest kernels that a run of `steps` can afford to find. A shallower pass gets a
 * shallower halo, and the method forgets what it knew of the old ones. */
static HeatStatus tune(HeatSim *sim, int64_t steps, HeatError *error)
{
    HeatSolverContext *solver = &sim->solver;
    if (!heat_autotune(&sim->tuner, solver, steps, &sim->info)) {
        return HEAT_OK;
    }
    sim->method->stop(solver);
    solver->own = NULL;
    HEAT_TRY(heat_blocking_replan(sim, heat_autotune_plan(&sim->tuner, sim->op.plan.tile), error));
    return sim->method->start(solver, error);
}

/* A steady solve may pass through temperatures that its answer does not have. */
static HeatStatus review_properties(HeatSim *sim, HeatError *error)
{
    if (heat_case_is_steady(sim->domain.problem) && sim->state.outcome == HEAT_RUNNING) {
        return HEAT_OK;
    }
    heat_substances_follow_surface(&sim->op, sim->solver.field);
    return heat_substances_review(&sim->op, sim->solver.field, sim->state.time, (double[2]){0},
                                  error);
}

static HeatStatus start_method(HeatSim *sim, HeatError *error)
{
    const HeatCase *problem = sim->domain.problem;
    if (review_properties(sim, error) != HEAT_OK) {
        return error->status = sim->domain.device->error.status ? HEAT_FAILED : HEAT_BAD_INPUT;
    }
    if (sim->state.step == 0 && heat_case_keeps_energy(problem)) {
        sim->state.initial_energy = heat_sim_energy(sim);
    }
    const Meters before = read_meters(sim);
    HEAT_TRY(sim->method->start(&sim->solver, error));
    sim->info.time_step = sim->state.time_step;
    sim->info.limiting_cell = sim->solver.limiting_cell.chars;
    sim->info.planned_steps = heat_schedule_last_step(&problem->solve, &sim->state);
    HEAT_TRY(tune(sim, sim->info.planned_steps - sim->state.step, error));
    charge_solve(sim, before);
    judge(sim);
    return review_schedule(sim, error);
}

static HeatStatus create_domain(HeatSim *sim, const HeatSimSetup *setup, HeatSweepPlan *plan,
                                HeatError *error)
{
    HeatSqueeze *squeeze = &sim->squeeze;
    heat_squeeze_plan(setup->problem, setup->decomp, squeeze);
    HEAT_TRY(heat_transport_choose(setup->comm, &squeeze->decomp, setup->device, setup->tuning.halo,
                                   setup->tuning.halo_self, &sim->transport, error));
    sim->info.halo_is_direct = sim->transport.is_direct;
    snprintf(sim->info.halo_reason, sizeof sim->info.halo_reason, "%s", sim->transport.reason);

    sim->solver =
        (HeatSolverContext){.domain = &sim->squeezed, .op = &sim->op, .state = &sim->state};
    *plan = heat_blocking_choose(sim, *setup);
    const int depth = halo_depth(sim->method, &squeeze->decomp, plan->depth);
    heat_domain_create(&squeeze->problem, &sim->transport, depth, setup->listener, &sim->squeezed,
                       error);
    heat_squeeze_link(squeeze, &sim->squeezed, &sim->domain);
    return heat_domain_create_volumes(&sim->domain, error);
}

static HeatStatus assemble(HeatSim *sim, const HeatSimSetup *setup, HeatError *error)
{
    const HeatCase *problem = setup->problem;
    sim->given = problem;
    sim->method = heat_solver_method(problem->solve.method);
    sim->state = setup->restart ? setup->restart->state : (HeatState){.residual = NAN};
    reopen(&sim->state, problem);
    heat_ledger_open_accounts(problem, &sim->state, error);
    HEAT_TRY(heat_comm_agree(setup->comm, error));

    HeatSweepPlan plan = {0};
    HeatSimSetup posed = *setup;
    problem = posed.problem = heat_homogenize_pose(sim, problem);
    HEAT_TRY(create_domain(sim, &posed, &plan, error));
    HEAT_TRY(create_operator(sim, plan, setup->restart, error));
    heat_boundaries_create(problem, &sim->boundaries, error);
    sim->boundaries.substances =
        sim->op.substances.conductivity_varies ? &sim->op.substances : NULL;
    HEAT_TRY(create_fields(sim, setup->restart, error));
    HEAT_TRY(heat_sim_load_fractions(sim, setup->restart, error));
    HEAT_TRY(heat_blocking_sort_cells(sim, &setup->tuning, error));
    HEAT_TRY(heat_probes_create(&sim->domain, sim->op.kinds, &sim->probes, error));
    HEAT_TRY(heat_sim_start_events(sim, setup->restart, error));
    HEAT_TRY(heat_monitors_create(&sim->domain, &sim->monitors, error));
    return start_method(sim, error);
}

HeatStatus heat_sim_create(const HeatSimSetup *setup, HeatSim **created, HeatError *error)
{
    HeatSim *sim = heat_allocate(1, sizeof *sim, error);
    heat_range_push(&setup->device->ranges, "set-up");
    if (heat_comm_agree(setup->comm, error) != HEAT_OK || !sim ||
        assemble(sim, setup, error) != HEAT_OK) {
        heat_sim_destroy(sim);
        sim = NULL;
    }
    heat_range_pop(&setup->device->ranges);
    *created = sim;
    return error->status;
}

void heat_sim_destroy(HeatSim *sim)
{
    if (sim && sim->domain.device) {
        sim->method->stop(&sim->solver);
        heat_probes_destroy(&sim->probes);
        heat_monitors_destroy(&sim->monitors);
        heat_boundaries_destroy(&sim->boundaries);
        heat_sim_drop_snapshot(sim);
        heat_device_free(sim->domain.device, &sim->solver.field.span);
        heat_device_free(sim->domain.device, &sim->solver.spare.span);
        heat_operator_destroy(&sim->op);
        heat_domain_destroy(&sim->squeezed);
    }
    free(sim ? sim->state.accounts.joules : NULL);
    free(sim);
}

/* No kernel reads the wall nodes of a case whose walls move, so they catch up only here. */
static HeatStatus move_wall_nodes(HeatSim *sim, HeatError *error)
{
    if (!sim->op.surface.laws_vary || sim->domain.problem->grid.type != HEAT_GRID_NODES) {
        return HEAT_OK;
    }
    if (heat_field_write_wall_nodes(&sim->domain, sim->state.time, sim->solver.field, error)) {
        error->status = HEAT_FAILED;
    }
    return heat_domain_agree(&sim->domain, error);
}

/* More may be drawn from a body than radiation can bring it. The face law goes on below 0 K, to
 * keep Newton's method safe, so that such a case converges to nonsense. */
static HeatStatus require_kelvin(HeatSim *sim, HeatError *error)
{
    if (sim->state.outcome != HEAT_CONVERGED || !heat_case_radiates(sim->domain.problem)) {
        return HEAT_OK;
    }
    double min = 0;
    double max = 0;
    heat_sim_range(sim, &min, &max);
    min -= sim->domain.problem->absolute_zero;
    if (min >= -1e-6 * fmax(max, 1)) {
        return HEAT_OK;
    }
    sim->state.outcome = HEAT_NOT_CONVERGED;
    return heat_fail(error, HEAT_FAILED,
                     "the case has no steady state: its heat balances only at %.6g K. Radiation "
                     "needs temperatures in kelvin, or temperature_unit: celsius, and cannot make "
                     "up for any loss",
                     min);
}

HeatStatus heat_sim_advance(HeatSim *sim, int64_t steps, HeatError *error)
{
    HeatState *state = &sim->state;
    judge(sim);
    if (state->outcome != HEAT_RUNNING || steps < 1) {
        return HEAT_OK;
    }
    const int64_t first = state->step;
    const Meters before = read_meters(sim);
    heat_range_push(&sim->domain.device->ranges, "solve");
    /* Of a run that a tolerance ends, all we know is that it is as long as it has been. */
    if (sim->info.planned_steps >= 0 || tune(sim, sim->info.steps_taken, error) == HEAT_OK) {
        sim->method->advance(&sim->solver, heat_least(steps, step_limit(sim) - first), error);
    }
    if (error->status == HEAT_OK) {
        heat_homogenize_go_on(sim, error);
    }
    heat_range_pop(&sim->domain.device->ranges);
    charge_solve(sim, before);
    sim->info.steps_taken += state->step - first;
    if (sim->domain.problem->solve.is_adaptive) {
        sim->info.time_step = state->time_step;
        sim->info.planned_steps = heat_schedule_last_step(&sim->domain.problem->solve, state);
    }
    HEAT_TRY(error->status);

    /* A failed device makes its reductions NaN, so this is how the other ranks learn of it. */
    if (!isfinite(state->residual)) {
        HEAT_TRY(heat_domain_agree(&sim->domain, error));
        return heat_fail(error, HEAT_FAILED,
                         "a temperature is not finite by step %" PRId64
                         ": look for a wall or source whose formula gives NaN or overflows",
                         state->step);
    }
    heat_operator_warn(&sim->op);
    judge(sim);
    HEAT_TRY(review_properties(sim, error));
    if (state->outcome == HEAT_CONVERGED || state->outcome == HEAT_FINISHED) {
        heat_varying_renew(&sim->op, sim->solver.field, (HeatVaryingArgs){.keeps_faults = true});
    }
    HEAT_TRY(heat_varying_check(&sim->op.surface, error));
    HEAT_TRY(require_kelvin(sim, error));
    return move_wall_nodes(sim, error);
}

int64_t heat_sim_step_reaching(const HeatSim *sim, double time)
{
    const bool is_known =
        heat_state_has_time_step(&sim->state) && !sim->domain.problem->solve.is_adaptive;
    return is_known ? heat_schedule_step_reaching(&sim->state, time) : INT64_MAX;
}

const HeatState *heat_sim_state(const HeatSim *sim)
{
    return &sim->state;
}

const HeatSimInfo *heat_sim_info(const HeatSim *sim)
{
    return &sim->info;
}

HeatBox heat_sim_box(const HeatSim *sim)
{
    return sim->domain.block.owned;
}

void heat_sim_read_blocks(HeatSim *sim, double *values)
{
    const HeatChips *chips = &sim->op.power.chips;
    if (chips->count > 0) {
        heat_chips_measure(chips, sim->solver.field, values, values + chips->count);
    }
}

HeatStatus heat_sim_read(HeatSim *sim, double *values, HeatError *error)
{
    HEAT_TRY(heat_probes_read(&sim->probes, &sim->boundaries, sim->solver.field, sim->state.time,
                              values, error));
    return heat_monitors_read(&sim->monitors, &sim->op, sim->solver.field, sim->state.time,
                              values + sim->domain.problem->probe_count, error);
}
