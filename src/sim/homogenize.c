#include "sim/homogenize.h"

#include "operator/body/connectivity.h"
#include "operator/initial.h"
#include "operator/vectors.h"
#include "sim/parts.h"
#include "solver/stop.h"

#include <stdlib.h>

static int present_axis(const HeatState *state, const HeatGrid *grid)
{
    return (int)heat_least(state->tensor.axes, grid->dims - 1);
}

const HeatCase *heat_homogenize_pose(HeatSim *sim, const HeatCase *given)
{
    const HeatSolve *solve = &given->solve;
    HeatState *state = &sim->state;
    if (state->tensor.kind != solve->homogenize ||
        (solve->homogenize && solve->tolerance < state->tensor.tolerance)) {
        state->tensor = (HeatTensor){.kind = solve->homogenize};
        state->outcome = HEAT_RUNNING;
        state->first_residual = 0;
    }
    if (!solve->homogenize) {
        return given;
    }
    state->tensor.axes = heat_most(state->tensor.axes, 0);
    state->tensor.tolerance = solve->tolerance;
    sim->posed = *given;
    heat_case_drive_along(&sim->posed, present_axis(state, &given->grid));
    return &sim->posed;
}

static double volume_of(const HeatGrid *grid)
{
    return heat_grid_length(grid, 0) * heat_grid_length(grid, 1) * heat_grid_length(grid, 2);
}

/* As much heat crosses each layer of cells along an axis as any other, so the first will do. */
static HeatStatus find_mean_flux(HeatSim *sim, double means[3], HeatError *error)
{
    const HeatGrid *grid = &sim->posed.grid;
    const HeatSource source = heat_sim_heat_flux(sim);
    const HeatBox owned = heat_sim_box(sim);
    double(*flux)[3] = heat_allocate(heat_stream_buffer_cells(owned), sizeof *flux, error);
    for (int axis = 0; flux && axis < grid->dims; axis++) {
        const HeatBox layer = heat_box_intersect(owned, heat_box_slab(owned, axis, 0, 1));
        const double section = volume_of(grid) / heat_grid_length(grid, axis);
        HEAT_FOR_PARTS (layer, part) {
            source.read(source.context, part, flux, error);
            HEAT_FOR_CELLS (part, i, j, k) {
                const double area = heat_grid_face_area(grid, (int64_t[3]){i, j, k}, 2 * axis);
                const double along = flux[heat_box_offset(part, i, j, k)][axis];
                means[axis] += isnan(along) ? 0 : along * area / section;
            }
        }
    }
    free(flux);
    heat_comm_sum(sim->domain.comm, means, 3);
    return heat_domain_agree(&sim->domain, error);
}

static double mean_conductivity(const HeatCase *problem, const HeatDiagnostics *diagnostics,
                                int axis)
{
    double sum = 0;
    for (int n = 0; n < problem->material_count; n++) {
        sum += diagnostics->volume[n] * problem->materials[n].conductivity[axis];
    }
    return sum / volume_of(&problem->grid);
}

/* Where no path leads from one period to the next, the flux is only what the solve left over. */
static HeatStatus note_periodic_column(HeatSim *sim, int axis, const HeatDiagnostics *diagnostics,
                                       HeatError *error)
{
    const HeatCase *problem = &sim->posed;
    double flux[3] = {0};
    HEAT_TRY(find_mean_flux(sim, flux, error));
    const double resolution = fmin(heat_stop_share(problem->solve.tolerance), 1e-3) *
                              mean_conductivity(problem, diagnostics, axis);
    const bool conducts = -flux[axis] > resolution || !heat_body_may_fall_apart(&sim->op);
    for (int row = 0; row < 3; row++) {
        sim->state.tensor.conductivity[row][axis] = conducts ? 0 - flux[row] : 0;
    }
    if (!conducts) {
        heat_tell(&sim->domain.listener,
                  "no path conducts along %c, or none that solve.tolerance can tell from none, so "
                  "that conductivity is 0",
                  'x' + axis);
    }
    /* The solve leaves a constant open. This one makes T the coordinate in a uniform body. */
    const double middle =
        heat_grid_face(&problem->grid, axis, 0) + heat_grid_length(&problem->grid, axis) / 2;
    heat_vector_shift(&sim->domain, sim->solver.field, sim->domain.solved,
                      middle - diagnostics->conducting.mean);
    return HEAT_OK;
}

/* The method is stopped first, since it has arrays as long as the surface. */
static HeatStatus move_walls(HeatSim *sim, HeatError *error)
{
    sim->method->stop(&sim->solver);
    sim->solver.own = NULL;
    heat_boundaries_destroy(&sim->boundaries);
    heat_boundaries_create(&sim->posed, &sim->boundaries, error);
    HEAT_TRY(heat_operator_renew_surface(&sim->op, error));
    return sim->method->start(&sim->solver, error);
}

static HeatStatus begin_axis(HeatSim *sim, int axis, HeatError *error)
{
    heat_case_drive_along(&sim->posed, axis);
    if (sim->posed.solve.homogenize == HEAT_HOMOGENIZE_INSULATED) {
        HEAT_TRY(move_walls(sim, error));
    }
    sim->method->forget(&sim->solver);
    sim->state.outcome = HEAT_RUNNING;
    sim->said_no_path = false;
    heat_field_initialise(&sim->domain, sim->op.kinds, sim->solver.field, error);
    return heat_domain_agree(&sim->domain, error);
}

HeatStatus heat_homogenize_go_on(HeatSim *sim, HeatError *error)
{
    HeatTensor *tensor = &sim->state.tensor;
    if (!tensor->kind || sim->state.outcome != HEAT_CONVERGED) {
        return HEAT_OK;
    }
    const int axis = present_axis(&sim->state, &sim->posed.grid);
    HeatDiagnostics diagnostics;
    HEAT_TRY(heat_sim_diagnose(sim, &diagnostics, error));
    if (tensor->kind == HEAT_HOMOGENIZE_PERIODIC) {
        HEAT_TRY(note_periodic_column(sim, axis, &diagnostics, error));
    } else {
        tensor->conductivity[axis][axis] = diagnostics.effective_conductivity;
    }
    tensor->axes = axis + 1;
    return axis + 1 < sim->posed.grid.dims ? begin_axis(sim, axis + 1, error) : HEAT_OK;
}

void heat_homogenize_report(const HeatSim *sim, HeatDiagnostics *diagnostics)
{
    const HeatTensor *tensor = &sim->state.tensor;
    const double(*conductivity)[3] = tensor->conductivity;
    for (int axis = 0; axis < 3; axis++) {
        const bool is_known = axis < tensor->axes;
        for (int row = 0; row < 3; row++) {
            const bool is_cut = row < tensor->axes && conductivity[row][row] == 0;
            diagnostics->conductivity_tensor[row][axis] = !is_known ? NAN
                                                          : is_cut  ? 0
                                                                    : conductivity[row][axis];
        }
        diagnostics->tortuosity[axis] =
            is_known && conductivity[axis][axis] > 0
                ? mean_conductivity(sim->domain.problem, diagnostics, axis) /
                      conductivity[axis][axis]
                : NAN;
    }
}
