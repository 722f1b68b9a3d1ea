#include "sim/blocking.h"

#include "offload/sweep.h"
#include "operator/passes/passes.h"

#include <stdio.h>
#include <string.h>

/* NULL if there is none. */
static const char *reason_for_plain(const HeatSqueeze *squeeze, const HeatTuning *tuning)
{
    const HeatCase *problem = &squeeze->problem;
    const HeatDecomp *decomp = &squeeze->decomp;
    const char *obstacle = heat_operator_will_be_uniform(squeeze->given_problem)
                               ? NULL
                               : heat_passes_obstacle(squeeze->given_problem);
    obstacle = problem->output.peak ? "output.peak looks at every cell after every step" : obstacle;
    obstacle = obstacle ? obstacle : heat_squeeze_why_plain(squeeze, tuning->depth > 1);
    if (obstacle) {
        return obstacle;
    }
    if (tuning->depth == 1) {
        return "as asked";
    }
    if (problem->solve.method == HEAT_JACOBI && problem->solve.check_every == 1) {
        return "every sweep is tested";
    }
    if (problem->grid.dims == 1) {
        return "blocking is for 2D and 3D";
    }
    return heat_halo_max_depth(decomp) < 2 ? "a rank's block is one cell thin" : NULL;
}

int heat_blocking_guess_depth(const HeatSqueeze *squeeze, const HeatTuning *tuning)
{
    if (!heat_solver_method(squeeze->problem.solve.method)->sweeps ||
        reason_for_plain(squeeze, tuning)) {
        return 1;
    }
    const int usual = squeeze->problem.grid.dims == 2 ? 16 : 4;
    return (int)heat_least(heat_least(tuning->depth ? tuning->depth : usual, HEAT_MAX_DEPTH),
                           heat_halo_max_depth(&squeeze->decomp));
}

/* Ranks may have unlike devices, so they settle on rank 0's tilings, at the depths that all have.
 */
static HeatBlocking plan_together(const HeatSimSetup *setup)
{
    HeatBlocking blocking =
        heat_sweep_plan(setup->device, setup->decomp->dims, heat_decomp_box(setup->decomp, 0));
    uint32_t depths = blocking.depths;
    MPI_Allreduce(MPI_IN_PLACE, &depths, 1, MPI_UINT32_T, MPI_BAND, setup->comm->mpi);
    heat_comm_broadcast(setup->comm, &blocking, sizeof blocking);
    const int wanted = setup->tuning.depth        ? setup->tuning.depth
                       : blocking.plain_is_faster ? 1
                                                  : (int)heat_most(blocking.tilings[0].depth, 1);
    const int64_t limit =
        heat_least(heat_least(wanted, HEAT_MAX_DEPTH), heat_halo_max_depth(setup->decomp));
    blocking.depths = depths & heat_depths_up_to((int)limit);
    return blocking;
}

/* Leaves the tilings at the depths that are to be had, the deepest first, and only that one if the
 * user chose it. Where no tiling is made for it, the back end finds one that will do. */
static void shortlist(HeatBlocking *blocking, bool is_chosen)
{
    const HeatBlocking offered = *blocking;
    int deepest = HEAT_MAX_DEPTH;
    while (!(offered.depths >> deepest & 1)) {
        deepest--;
    }
    int first = 0;
    while (first < offered.count && offered.tilings[first].depth != deepest) {
        first++;
    }
    blocking->count = 1;
    if (first < offered.count) {
        blocking->tilings[0] = offered.tilings[first];
    } else {
        blocking->tilings[0].depth = deepest;
        blocking->tilings[0].name[0] = 0;
    }
    for (int n = 0; n < offered.count && !is_chosen && blocking->count < HEAT_MAX_TILINGS; n++) {
        if (n != first && offered.depths >> offered.tilings[n].depth & 1) {
            blocking->tilings[blocking->count++] = offered.tilings[n];
        }
    }
}

/* Why the blocked kernels cannot be trusted here, which the user is told; or NULL. */
static const char *find_fault(const HeatSimSetup *setup, const HeatBlocking *blocking)
{
    const HeatCase *problem = setup->problem;
    const HeatListener *listener = setup->comm->rank == 0 ? &setup->listener : NULL;
    int asked = 0;
    int given = 0;
    const bool is_whole =
        heat_sweep_has_whole_teams(setup->device, problem->grid.dims, &asked, &given);
    double shortfall[2] = {is_whole ? 0 : asked, is_whole ? -INFINITY : -(double)given};
    heat_comm_max(setup->comm, shortfall, 2);
    if (shortfall[0] > 0) {
        heat_tell(listener,
                  "OpenMP gives a team %.0f of the %.0f threads that the blocked kernels need, so "
                  "the plain ones are used. Is OMP_TEAMS_THREAD_LIMIT set, or were they compiled "
                  "with -fopenmp-assume-no-nested-parallelism?",
                  fabs(shortfall[1]), shortfall[0]);
        return "a team has too few threads for the blocked ones";
    }
    const bool rescaled =
        problem->solve.method == HEAT_JACOBI && problem->grid.type == HEAT_GRID_CELLS;
    const bool differs = setup->device->info.is_gpu &&
                         !heat_sweep_check(setup->device, problem->grid.dims, blocking, rescaled);
    if (heat_comm_any(setup->comm, differs)) {
        heat_tell(listener, "the blocked kernels differ from the plain ones on this device, so the "
                            "plain ones are used. Please report it");
        return "the blocked ones failed their self-check";
    }
    return NULL;
}

/* Fills `tuner`, or returns why only the plain kernel will do. */
static const char *find_candidates(const HeatSimSetup *setup, HeatAutotuner *tuner)
{
    HeatBlocking blocking = plan_together(setup);
    if (!blocking.depths) {
        return "this back end has nothing faster for this grid";
    }
    const bool is_chosen = setup->tuning.depth > 0;
    shortlist(&blocking, is_chosen);
    const char *reason = find_fault(setup, &blocking);
    if (reason) {
        return reason;
    }
    tuner->depths = blocking.depths;
    for (int n = 0; n < blocking.count; n++) {
        tuner->candidates[tuner->count++] = blocking.tilings[n];
        if (n == 0 && !is_chosen) {
            tuner->candidates[tuner->count++] = (HeatTiling){.depth = 1, .name = "plain"};
        }
    }
    return NULL;
}

HeatSweepPlan heat_blocking_choose(HeatSim *sim, HeatSimSetup setup)
{
    const HeatSweepPlan plain = {.depth = 1};
    HeatSimInfo *info = &sim->info;
    info->depth = 1;
    if (!sim->method->sweeps) {
        snprintf(info->kernels, sizeof info->kernels, "conjugate gradients with multigrid");
        return plain;
    }
    setup.problem = &sim->squeeze.problem;
    setup.decomp = &sim->squeeze.decomp;
    const char *reason = reason_for_plain(&sim->squeeze, &setup.tuning);
    reason = reason ? reason : find_candidates(&setup, &sim->tuner);
    if (reason) {
        snprintf(info->kernels, sizeof info->kernels, "plain (%s)", reason);
        return plain;
    }
    heat_autotune_describe(&sim->tuner, info);
    return heat_autotune_plan(&sim->tuner, setup.tuning.tile);
}

HeatStatus heat_blocking_replan(HeatSim *sim, HeatSweepPlan plan, HeatError *error)
{
    sim->op.plan = plan;
    heat_domain_set_halo_depth(&sim->squeezed, plan.depth, error);
    sim->domain.halo = sim->squeezed.halo;
    return error->status;
}

HeatStatus heat_blocking_give_up(HeatSim *sim, const char *reason, HeatError *error)
{
    if (sim->tuner.count == 0) {
        return HEAT_OK;
    }
    heat_passes_destroy(&sim->op);
    sim->tuner = (HeatAutotuner){0};
    sim->info.depth = 1;
    snprintf(sim->info.kernels, sizeof sim->info.kernels, "plain (%s)", reason);
    return heat_blocking_replan(sim, (HeatSweepPlan){.depth = 1}, error);
}

HeatStatus heat_blocking_sort_cells(HeatSim *sim, const HeatTuning *tuning, HeatError *error)
{
    if (sim->op.plan.depth == 1 || heat_operator_will_be_uniform(sim->domain.problem)) {
        return HEAT_OK;
    }
    const char *reason = NULL;
    HEAT_TRY(heat_passes_create(&sim->op, sim->solver.field, tuning->depth > 0, &reason, error));
    return reason ? heat_blocking_give_up(sim, reason, error) : HEAT_OK;
}

void heat_blocking_describe(HeatSim *sim)
{
    HeatSimInfo *info = &sim->info;
    if (sim->op.passes && info->depth > 1) {
        heat_autotune_describe(&sim->tuner, info);
        const size_t length = strlen(info->kernels);
        snprintf(info->kernels + length, sizeof info->kernels - length,
                 "; %.3g%% of the cells step by step", 100 * heat_passes_special_share(&sim->op));
    }
}
