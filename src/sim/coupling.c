/* Letting a program that embeds the solver change its temperatures and sources. */
#include "operator/body/connectivity.h"
#include "operator/initial.h"
#include "sim/blocking.h"

/* What the method knew of the field is void, and a steady run begins a new solve. */
static void note_change(HeatSim *sim)
{
    if (heat_case_is_steady(sim->domain.problem) && sim->state.outcome != HEAT_FINISHED) {
        sim->state.outcome = HEAT_RUNNING;
    }
    sim->changed_at = sim->state.step;
    sim->state.first_residual = 0;
    if (sim->method->forget) {
        sim->method->forget(&sim->solver);
    }
}

static void note_temperature(HeatSim *sim)
{
    if (sim->state.step == 0) {
        sim->state.initial_energy = heat_sim_energy(sim);
    }
    heat_sim_note_field(sim);
    note_change(sim);
}

static HeatStatus note_power(HeatSim *sim, HeatError *error)
{
    heat_power_note_given(&sim->op.power);
    note_change(sim);
    HEAT_TRY(heat_domain_agree(&sim->domain, error));
    return heat_case_is_steady(sim->domain.problem) ? heat_require_steady_state(&sim->op, error)
                                                    : HEAT_OK;
}

/* A source takes a case off the blocked kernels, so the method starts again. */
static HeatStatus restart_with_power(HeatSim *sim, HeatError *error)
{
    HeatSolverContext *solver = &sim->solver;
    sim->method->stop(solver);
    solver->own = NULL;
    HEAT_TRY(heat_blocking_give_up(sim, "a source was set", error));
    HEAT_TRY(heat_operator_accept_power(&sim->op, sim->state.time, error));
    return sim->method->start(solver, error);
}

static HeatStatus accept_power(HeatSim *sim, HeatError *error)
{
    if (sim->domain.problem->solve.homogenize) {
        return heat_fail(error, HEAT_BAD_INPUT, "solve.homogenize takes no power density");
    }
    if (!sim->op.power.given.handle && restart_with_power(sim, error) != HEAT_OK) {
        error->status = HEAT_FAILED; /* whatever the cause, the old method is gone */
    }
    return error->status;
}

/* With no array it only checks. That is done first, so that a refusal changes nothing. */
static HeatStatus load(HeatSim *sim, const char *what, HeatSource values, HEAT_ARRAY(double) array,
                       HeatError *error)
{
    heat_field_load(&sim->domain, sim->op.kinds, what, values, array, error);
    return heat_domain_agree(&sim->domain, error);
}

HeatStatus heat_sim_set_temperature(HeatSim *sim, HeatSource values, HeatError *error)
{
    const char *what = "the given temperature";
    HEAT_TRY(load(sim, what, values, HEAT_NO_ARRAY(double), error));
    heat_substances_keep_phases(&sim->op, sim->solver.field);
    HEAT_TRY(load(sim, what, values, sim->solver.field, error));
    note_temperature(sim);
    return HEAT_OK;
}

HeatStatus heat_sim_set_power(HeatSim *sim, HeatSource values, HeatError *error)
{
    const char *what = "the given power density";
    HEAT_TRY(load(sim, what, values, HEAT_NO_ARRAY(double), error));
    HEAT_TRY(accept_power(sim, error));
    HEAT_TRY(load(sim, what, values, sim->op.power.given, error));
    return note_power(sim, error);
}

static HeatStatus require_addresses(HeatSim *sim, HeatError *error)
{
    if (!sim->domain.device->info.has_raw_pointers) {
        heat_error_record(error, HEAT_BAD_INPUT, "this back end's arrays have no address to lend");
    }
    return heat_comm_agree(sim->domain.comm, error);
}

/* It waits for our kernels, since the caller's run on another queue. */
static HeatStatus lend(HeatSim *sim, HEAT_ARRAY(double) array, HeatSimView *view, HeatError *error)
{
    const HeatBlock *block = &sim->domain.block;
    HEAT_TRY(heat_domain_agree(&sim->domain, error));
    const int64_t *corner = block->owned.lo;
    *view = (HeatSimView){(double *)heat_span_pointer(array.span) +
                              heat_layout_at(block->layout, corner[0], corner[1], corner[2]),
                          {1, block->layout.row, block->layout.plane}};
    return HEAT_OK;
}

HeatStatus heat_sim_view_temperature(HeatSim *sim, HeatSimView *view, HeatError *error)
{
    HEAT_TRY(require_addresses(sim, error));
    if (!sim->field_was_lent && heat_case_is_steady(sim->domain.problem)) {
        sim->lent_checksum = heat_sim_checksum(sim);
    }
    if (!sim->field_was_lent) {
        heat_substances_keep_phases(&sim->op, sim->solver.field);
    }
    sim->field_was_lent = true;
    return lend(sim, sim->solver.field, view, error);
}

HeatStatus heat_sim_view_power(HeatSim *sim, HeatSimView *view, HeatError *error)
{
    HEAT_TRY(require_addresses(sim, error));
    HEAT_TRY(accept_power(sim, error));
    sim->power_was_lent = true;
    note_change(sim);
    return lend(sim, sim->op.power.given, view, error);
}

HeatStatus heat_sim_take_back(HeatSim *sim, HeatError *error)
{
    if (sim->field_was_lent) {
        sim->field_was_lent = false;
        heat_field_write_wall_nodes(&sim->domain, sim->state.time, sim->solver.field, error);
        HEAT_TRY(heat_domain_agree(&sim->domain, error));
        /* Only to look must not undo a steady solve. A time step has nothing to lose. */
        if (!heat_case_is_steady(sim->domain.problem) ||
            heat_sim_checksum(sim) != sim->lent_checksum) {
            note_temperature(sim);
        }
    }
    if (sim->power_was_lent) {
        sim->power_was_lent = false;
        return note_power(sim, error);
    }
    return HEAT_OK;
}
