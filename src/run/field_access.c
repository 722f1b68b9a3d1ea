/* An embedding program's access to a solver's arrays. */
#include "run/run.h"

void heat_solver_box(const HeatSolver *solver, int64_t first[3], int64_t count[3])
{
    const HeatBox box = heat_sim_box(solver->sim);
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = box.lo[axis];
        count[axis] = heat_box_is_empty(box) ? 0 : heat_box_extent(box, axis);
    }
}

void heat_solver_faces(const HeatSolver *solver, int axis, double *coordinates)
{
    int64_t first[3];
    int64_t count[3];
    heat_solver_box(solver, first, count);
    const HeatGrid *grid = &solver->problem->grid;
    for (int64_t n = 0; n <= count[axis]; n++) {
        coordinates[n] = heat_grid_coordinate(grid, axis, (double)(first[axis] + n) - 0.5);
    }
}

HeatStatus heat_solver_get_temperature(HeatSolver *solver, double *values, HeatError *error)
{
    HEAT_TRY(heat_run_enter(solver, error));
    const HeatBox box = heat_sim_box(solver->sim);
    const HeatSource source = heat_sim_temperature(solver->sim);
    HEAT_FOR_PARTS (box, part) {
        if (error->status == HEAT_OK) {
            source.read(source.context, part, values, error);
            values += heat_box_count(part);
        }
    }
    return heat_comm_agree(&solver->comm, error);
}

typedef HeatStatus Setter(HeatSim *sim, HeatSource values, HeatError *error);
typedef HeatStatus Viewer(HeatSim *sim, HeatSimView *view, HeatError *error);

/* What was saved or had converged may no longer describe the fields. */
static HeatStatus note_change(HeatSolver *solver, const HeatError *error)
{
    if (error->status == HEAT_FAILED) {
        solver->failure = *error;
    }
    solver->checkpoints.has_present_state = false;
    heat_loop_update_progress(solver);
    return error->status;
}

static HeatStatus set(HeatSolver *solver, Setter *setter, const double *values, HeatError *error)
{
    HEAT_TRY(heat_run_enter(solver, error));
    const HeatHostArray array = {heat_sim_box(solver->sim), values, sizeof *values};
    setter(solver->sim, heat_host_array_source(&array), error);
    return note_change(solver, error);
}

static HeatStatus look(HeatSolver *solver, Viewer *viewer, HeatView *view, HeatError *error)
{
    *view = (HeatView){0};
    *error = solver->failure; /* nothing is taken back, so an earlier view stays good */
    HEAT_TRY(error->status);
    HeatSimView inner = {0};
    viewer(solver->sim, &inner, error);
    const HeatDevice *device = &solver->machine.device;
    *view = (HeatView){inner.first,
                       {inner.stride[0], inner.stride[1], inner.stride[2]},
                       device->info.is_host_memory,
                       device->index};
    return note_change(solver, error);
}

HeatStatus heat_solver_set_temperature(HeatSolver *solver, const double *values, HeatError *error)
{
    return set(solver, heat_sim_set_temperature, values, error);
}

HeatStatus heat_solver_set_power(HeatSolver *solver, const double *values, HeatError *error)
{
    return set(solver, heat_sim_set_power, values, error);
}

HeatStatus heat_solver_view_temperature(HeatSolver *solver, HeatView *view, HeatError *error)
{
    return look(solver, heat_sim_view_temperature, view, error);
}

HeatStatus heat_solver_view_power(HeatSolver *solver, HeatView *view, HeatError *error)
{
    return look(solver, heat_sim_view_power, view, error);
}
