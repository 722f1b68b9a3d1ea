#include "sim/flux.h"

#include "operator/kinds.h"
#include "sim/face.h"

#include <stdlib.h>

/* A part of the block with one layer of neighbours, on the host. */
typedef struct {
    const HeatCase *problem;
    HeatBoundaries *boundaries;
    const HeatSlants *slants;
    HeatBox box;
    double *temperatures;
    uint8_t *kinds;
    double time;
} Patch;

static HeatCellState state_at(const Patch *patch, const int64_t cell[3], int axis, int step)
{
    const HeatGrid *grid = &patch->problem->grid;
    int64_t at[3] = {cell[0], cell[1], cell[2]};
    const bool is_outside =
        !grid->periodic[axis] && (at[axis] + step < 0 || at[axis] + step >= grid->count[axis]);
    at[axis] += grid->count[axis] > 1 ? step : 0; /* an axis of one cell may have no ghosts */
    const int64_t n = heat_box_offset(patch->box, at[0], at[1], at[2]);
    return (HeatCellState){is_outside ? heat_kind_outside(patch->problem) : patch->kinds[n],
                           patch->temperatures[n] +
                               (grid->count[axis] > 1 ? 0 : step * patch->problem->rise[axis])};
}

static double flux_along(const Patch *patch, const int64_t cell[3], int axis)
{
    const HeatGrid *grid = &patch->problem->grid;
    const HeatCellState own = state_at(patch, cell, axis, 0);
    const double centre[3] = {(double)cell[0], (double)cell[1], (double)cell[2]};
    double sum = 0;
    int faces = 0;
    for (int high = 0; high < 2; high++) {
        const HeatCellState other = state_at(patch, cell, axis, high ? 1 : -1);
        /* A wall node has a face on one side only. */
        if (grid->type == HEAT_GRID_CELLS || other.kind == 0) {
            const double slant = heat_slant_of(patch->slants, cell, 2 * axis + high);
            const double flow = heat_face_state(patch->boundaries, centre, 2 * axis + high, slant,
                                                own, other, patch->time)
                                    .flow;
            const double area = heat_grid_is_plain(grid)
                                    ? heat_grid_plain_area(grid, axis)
                                    : heat_grid_face_area(grid, cell, 2 * axis + high);
            sum += area > 0 ? (high ? -flow : flow) / area : 0;
            faces++;
        }
    }
    return faces ? sum / faces : 0;
}

HeatStatus heat_flux_read(HeatDomain *domain, HeatBoundaries *boundaries, const HeatOperator *op,
                          HEAT_ARRAY(double) field, double time, HeatBox part, double *flux,
                          HeatError *error)
{
    const HeatCase *problem = domain->problem;
    if (heat_box_is_empty(part)) {
        return HEAT_OK;
    }
    const HeatBox around = heat_box_grow(part, problem->grid.dims, 1);
    Patch patch = {problem, boundaries, &op->slants,
                   heat_box_intersect(around, domain->block.stored), .time = time};
    patch.temperatures = heat_allocate((size_t)heat_box_count(patch.box), sizeof(double), error);
    patch.kinds = heat_allocate((size_t)heat_box_count(patch.box), 1, error);
    if (patch.temperatures && patch.kinds) {
        heat_block_read(domain->device, &domain->block, field.span, 8, patch.box,
                        patch.temperatures);
        if (heat_case_has_kinds(problem)) {
            heat_block_read(domain->device, &domain->block, op->kinds.span, 1, patch.box,
                            patch.kinds);
        }
        HEAT_FOR_CELLS (part, i, j, k) {
            const int64_t cell[3] = {i, j, k};
            const bool is_solved = state_at(&patch, cell, 0, 0).kind < problem->material_count;
            for (int axis = 0; axis < 3; axis++) {
                *flux++ = !is_solved                  ? NAN
                          : axis < problem->grid.dims ? flux_along(&patch, cell, axis)
                                                      : 0;
            }
        }
        heat_device_report(domain->device, error);
    }
    free(patch.temperatures);
    free(patch.kinds);
    return error->status;
}
