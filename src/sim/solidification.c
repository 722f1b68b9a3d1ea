/* From the device's events to the rows of solidification.csv. */
#include "sim/parts.h"

#include <stdlib.h>

/* As the given grid sees it. Along an axis that the solver left out, a cell is its own neighbour.
 */
static HeatCellState neighbour(const HeatSim *sim, const HeatEvent *event, const int64_t cell[3],
                               int side)
{
    const HeatCase *problem = sim->domain.problem;
    const int axis = side / 2;
    const int solved = 2 * sim->domain.solved_axis[axis] + side % 2;
    const bool is_outside = !problem->grid.periodic[axis] &&
                            cell[axis] == (side % 2 ? problem->grid.count[axis] - 1 : 0);
    const int kind = (int)(event->kinds >> (8 * solved) & UINT8_MAX);
    return (HeatCellState){is_outside ? heat_kind_outside(problem) : kind, event->beside[solved]};
}

/* Of a face with another material, on the cell's own side of any contact. */
static double interface_temperature(HeatSim *sim, const int64_t cell[3], int side,
                                    HeatCellState own, HeatCellState other, double flow)
{
    const HeatGrid *grid = &sim->domain.problem->grid;
    const int axis = side / 2;
    const double conductance = heat_cell_conductivity(&sim->boundaries, own, axis) *
                               heat_grid_face_area(grid, cell, side) /
                               (heat_grid_width(grid, axis, cell[axis]) / 2);
    const double jump = other.temperature - own.temperature;
    return own.temperature + (flow != 0 ? fmin(flow / conductance / jump, 1) * jump : 0);
}

/* The difference of the temperatures of two faces, over the cell's width. */
static double gradient_along(HeatSim *sim, const HeatEvent *event, const int64_t cell[3], int axis)
{
    const HeatGrid *grid = &sim->domain.problem->grid;
    const HeatCellState own = {(int)(event->kinds >> 48), event->own};
    const double centre[3] = {(double)cell[0], (double)cell[1], (double)cell[2]};
    const double width = heat_grid_width(grid, axis, cell[axis]);
    double faces[2];
    for (int high = 0; high < 2; high++) {
        const int side = 2 * axis + high;
        const HeatCellState other = neighbour(sim, event, cell, side);
        if (other.kind == own.kind || grid->type == HEAT_GRID_NODES) {
            const double beyond = heat_grid_width(grid, axis, cell[axis] + (high ? 1 : -1));
            faces[high] =
                own.temperature + width / (width + beyond) * (other.temperature - own.temperature);
        } else {
            const HeatFaceState face =
                heat_face_state(&sim->boundaries, centre, side, 1, own, other, event->time);
            faces[high] = other.kind < sim->domain.problem->material_count
                              ? interface_temperature(sim, cell, side, own, other, face.flow)
                              : face.temperature;
        }
    }
    return (faces[1] - faces[0]) / width;
}

static HeatSolidification describe(HeatSim *sim, const HeatEvent *event)
{
    const HeatGrid *grid = &sim->domain.problem->grid;
    const HeatBox cell = heat_box_cell_at(heat_grid_box(grid), event->position);
    HeatSolidification row = {.position = event->position,
                              .melted_at = event->melted_at,
                              .time = event->time,
                              .cooling_rate = event->cooling_rate};
    for (int axis = 0; axis < grid->dims; axis++) {
        row.at[axis] = heat_grid_coordinate(grid, axis, (double)cell.lo[axis]);
        row.gradient[axis] = gradient_along(sim, event, cell.lo, axis);
    }
    return row;
}

HeatStatus heat_sim_take_solidifications(HeatSim *sim, HeatSolidification **rows, int64_t *count,
                                         HeatError *error)
{
    HeatEvent *events = NULL;
    *rows = NULL;
    if (heat_events_take(&sim->op, &events, count, error) == HEAT_OK) {
        *rows = heat_allocate((size_t)*count, sizeof **rows, error);
    }
    for (int64_t n = 0; *rows && n < *count; n++) {
        (*rows)[n] = describe(sim, &events[n]);
    }
    free(events);
    return error->status;
}
