#include "operator/formats/ordinary.h"

#include "operator/formats/uniform.h"

#include <stdlib.h>

static const double FINELY_MIXED = 0.05; /* of the cells beside another kind: too many to block */
static const double FEW_CELLS = 1 << 20; /* too few for the choice of arithmetic to matter */

/* The ghosts of a flux or of convection depend on the conductivity, and have the first material's.
 */
static bool is_held(const HeatCase *problem, int boundary, int kind)
{
    return boundary < HEAT_WALL_COUNT && heat_uniform_holds_wall(problem, boundary) &&
           (kind == 0 || problem->walls[boundary].type == HEAT_WALL_TEMPERATURE);
}

/* `kinds` is a dense array of `around`, which holds the cell and what neighbours it has. */
static bool is_ordinary(const HeatSurface *surface, int64_t n, HeatBox around, const uint8_t *kinds)
{
    const HeatCase *problem = surface->domain->problem;
    int64_t cell[3];
    heat_block_locate(&surface->domain->block, surface->cells[n].at, cell);
    const int kind = kinds[heat_box_offset(around, cell[0], cell[1], cell[2])];
    for (int side = 0; side < HEAT_WALL_COUNT; side++) {
        int64_t at[3] = {cell[0], cell[1], cell[2]};
        at[side / 2] += side % 2 ? 1 : -1;
        const int other = heat_box_holds(around, at[0], at[1], at[2])
                              ? kinds[heat_box_offset(around, at[0], at[1], at[2])]
                              : kind;
        if (other != kind && other != heat_kind_outside(problem)) {
            return false;
        }
    }
    for (int64_t f = surface->cells[n].first_face; f < surface->cells[n + 1].first_face; f++) {
        if (!is_held(problem, surface->faces[f].boundary, kind)) {
            return false;
        }
    }
    return true;
}

/* Of the cells whose first face is on this wall. Returns how many are ordinary. */
static int64_t sort_wall(HeatOperator *op, int wall, HeatError *error)
{
    const HeatSurface *surface = &op->surface;
    HeatDomain *domain = surface->domain;
    const HeatBox layer = heat_box_face(domain->solved, wall, false);
    const HeatBox around =
        heat_box_intersect(heat_box_grow(layer, domain->block.dims, 1), domain->block.stored);
    uint8_t *kinds = heat_allocate((size_t)heat_box_count(around), 1, error);
    if (!kinds) {
        return 0;
    }
    heat_block_read(domain->device, &domain->block, op->kinds.span, 1, around, kinds);
    int64_t count = 0;
    for (int64_t n = 0; n < surface->cell_count; n++) {
        if (surface->faces[surface->cells[n].first_face].boundary == wall) {
            count += op->ordinary.is_ordinary[n] = is_ordinary(surface, n, around, kinds);
        }
    }
    free(kinds);
    return count;
}

static HeatStatus list_others(HeatOperator *op, HeatError *error)
{
    const HeatSurface *surface = &op->surface;
    HeatOrdinary *ordinary = &op->ordinary;
    HeatSurfaceCell *others =
        heat_allocate(2 * (size_t)ordinary->other_count, sizeof *others, error);
    int64_t count = 0;
    for (int64_t n = 0; others && n < surface->cell_count; n++) {
        if (!ordinary->is_ordinary[n]) {
            others[count++] = surface->cells[n];
            others[count++] = surface->cells[n + 1];
        }
    }
    ordinary->others = HEAT_DUPLICATE(op->domain->device, HeatSurfaceCell, others, count);
    free(others);
    return error->status;
}

/* Both arithmetics in one kernel cost a GPU a quarter of its rate, so a body that can never be
 * blocked has only the general one. No split or depth changes the answer to this. */
static bool may_be_blocked(const HeatOperator *op)
{
    HeatDomain *domain = op->domain;
    const double cells = (double)heat_box_count(heat_grid_box(&domain->problem->grid));
    double mixed = 0;
    if (op->power.total.handle) {
        return false;
    }
    if (heat_case_has_kinds(domain->problem) && cells > FEW_CELLS) {
        HEAT_REDUCE(domain->device, &mixed, count_mixed, &op->args, domain->solved,
                    .kinds = op->kinds);
        heat_comm_sum(domain->comm, &mixed, 1);
    }
    return !(mixed > FINELY_MIXED * cells);
}

HeatStatus heat_ordinary_create(HeatOperator *op, HeatError *error)
{
    const HeatSurface *surface = &op->surface;
    HeatOrdinary *ordinary = &op->ordinary;
    ordinary->are_uniform = heat_case_melts(op->domain->problem) || may_be_blocked(op);
    if (!ordinary->are_uniform || error->status != HEAT_OK) {
        return error->status;
    }
    const HeatUniformArgs stencil = heat_uniform_stencil(op->domain, (HeatWeights){.time_step = 1});
    for (int side = 0; side < HEAT_WALL_COUNT; side++) {
        ordinary->centres[side / 2][side % 2] = stencil.centre[side / 2][side % 2];
    }
    ordinary->other_count = surface->cell_count;
    ordinary->is_ordinary = heat_allocate((size_t)surface->cell_count, sizeof(bool), error);
    for (int wall = 0; wall < HEAT_WALL_COUNT && error->status == HEAT_OK; wall++) {
        if (surface->cell_count > 0 && heat_uniform_holds_wall(surface->domain->problem, wall)) {
            ordinary->other_count -= sort_wall(op, wall, error);
        }
    }
    if (ordinary->other_count < surface->cell_count) {
        return list_others(op, error);
    }
    free(ordinary->is_ordinary);
    ordinary->is_ordinary = NULL;
    return error->status;
}

void heat_ordinary_destroy(HeatOperator *op)
{
    free(op->ordinary.is_ordinary);
    heat_device_free(op->domain->device, &op->ordinary.others.span);
}
