#include "operator/body/connectivity.h"

#include "operator/body/flood.h"

#include <stdlib.h>

enum {
    ANCHORS = -1 /* in place of a boundary: all that tie the body to a temperature */
};

/* The cells that conduct to a boundary. */
typedef struct {
    HeatBox box;    /* the owned cells and one layer of ghosts */
    uint8_t *cells; /* dense over that, as in flood.h; for free() */
} Component;

static bool all_conduct(const HeatCase *problem)
{
    for (int n = 0; n < problem->material_count * problem->grid.dims; n++) {
        if (heat_kind_conductivity(problem, n / problem->grid.dims, n % problem->grid.dims) == 0) {
            return false;
        }
    }
    return true;
}

bool heat_body_may_fall_apart(const HeatOperator *op)
{
    const HeatCase *problem = op->domain->as_given->problem;
    return op->kinds.handle && (!all_conduct(problem) || problem->surrounding_count > 0);
}

static int64_t offset_of_surface_cell(const HeatSurface *surface, const Component *component,
                                      int64_t n)
{
    int64_t cell[3];
    heat_block_locate(&surface->domain->as_solved->block, surface->cells[n].at, cell);
    return heat_box_offset(component->box, cell[0], cell[1], cell[2]);
}

static bool touches(const HeatSurface *surface, int64_t n, int boundary)
{
    for (int64_t f = surface->cells[n].first_face; f < surface->cells[n + 1].first_face; f++) {
        const int own = surface->faces[f].boundary;
        if (boundary == ANCHORS
                ? heat_boundary_is_anchor(heat_case_boundary(surface->domain->problem, own))
                : own == boundary) {
            return true;
        }
    }
    return false;
}

static void read_openings(HeatOperator *op, Component *component)
{
    const HeatDomain *domain = op->domain;
    uint8_t openings[HEAT_MAX_KINDS + 1] = {0};
    for (int n = 0; n < 3 * domain->problem->material_count; n++) {
        openings[n / 3] |= (heat_kind_conductivity(domain->problem, n / 3, n % 3) > 0) << (n % 3);
    }
    heat_block_read(domain->device, &domain->block, op->kinds.span, 1, component->box,
                    component->cells);
    for (int64_t n = 0, count = heat_box_count(component->box); n < count; n++) {
        component->cells[n] = openings[component->cells[n]];
    }
}

static HeatStatus flood_from(HeatOperator *op, int boundary, Component *component, HeatError *error)
{
    HeatDomain *domain = op->domain;
    const HeatBlock *block = &domain->block;
    component->box = heat_box_intersect(heat_box_grow(block->owned, block->dims, 1), block->stored);
    component->cells = heat_allocate((size_t)heat_box_count(component->box), 1, error);
    HeatFlood flood = {
        .domain = domain, .box = component->box, .cells = component->cells, .error = error};
    if (component->cells) {
        read_openings(op, component);
        heat_device_report(domain->device, error);
    }
    for (int64_t n = 0; n < op->surface.cell_count && error->status == HEAT_OK; n++) {
        if (touches(&op->surface, n, boundary)) {
            heat_flood_from(&flood, offset_of_surface_cell(&op->surface, component, n));
        }
    }
    heat_flood_finish(&flood);
    return heat_comm_agree(domain->comm, error);
}

HeatStatus heat_boundaries_connect(HeatOperator *op, int from, int to, bool *connects,
                                   HeatError *error)
{
    Component component = {0};
    if (flood_from(op, from, &component, error) == HEAT_OK) {
        bool here = false;
        for (int64_t n = 0; n < op->surface.cell_count && !here; n++) {
            here =
                touches(&op->surface, n, to) &&
                component.cells[offset_of_surface_cell(&op->surface, &component, n)] & HEAT_REACHED;
        }
        *connects = heat_comm_any(op->domain->comm, here);
    }
    free(component.cells);
    return error->status;
}

/* `cell` is in the solver's axes, as all of a flood is. */
static void refuse(const HeatDomain *domain, bool is_source, HeatBox cell, HeatError *error)
{
    const HeatCase *problem = domain->as_given->problem;
    int64_t index[3] = {0};
    double at[3] = {0};
    for (int axis = 0; axis < 3; axis++) {
        const int given = domain->given_axis[axis];
        index[given] = cell.lo[axis];
        at[given] = heat_grid_coordinate(&problem->grid, given, (double)cell.lo[axis]);
    }
    const int source =
        is_source ? heat_source_reaching(problem, heat_box_of_cell(index[0], index[1], index[2]))
                  : -1;
    heat_error_record(error, HEAT_BAD_INPUT,
                      "%s: the case has no steady state: %s heats the cell at x = %g, y = %g, "
                      "z = %g, from which no path conducts to a fixed or ambient temperature",
                      source < 0 ? problem->name : heat_source_name(problem, source).chars,
                      is_source ? "a source" : "a flux", at[0], at[1], at[2]);
}

static void refuse_trapped_flux(const HeatSurface *surface, const Component *component,
                                HeatError *error)
{
    for (int64_t n = 0; n < surface->cell_count; n++) {
        const int64_t at = offset_of_surface_cell(surface, component, n);
        for (int64_t f = surface->cells[n].first_face; f < surface->cells[n + 1].first_face; f++) {
            const HeatFace *face = &surface->faces[f];
            if (!(component->cells[at] & HEAT_REACHED) &&
                face->supply + surface->laws[face->boundary].supply != 0) {
                refuse(surface->domain, false, heat_box_cell_at(component->box, at), error);
                return;
            }
        }
    }
}

static void refuse_trapped_power(const HeatOperator *op, const Component *component,
                                 HeatError *error)
{
    const HeatDomain *domain = op->domain;
    double *watts = heat_allocate(heat_stream_buffer_cells(domain->solved), sizeof *watts, error);
    HEAT_FOR_PARTS (domain->solved, part) {
        if (error->status != HEAT_OK) {
            continue;
        }
        heat_block_read(domain->device, &domain->block, op->power.total.span, 8, part, watts);
        HEAT_FOR_CELLS (part, i, j, k) {
            if (watts[heat_box_offset(part, i, j, k)] != 0 && error->status == HEAT_OK &&
                !(component->cells[heat_box_offset(component->box, i, j, k)] & HEAT_REACHED)) {
                refuse(domain, true, heat_box_of_cell(i, j, k), error);
            }
        }
    }
    free(watts);
}

/* Where only anchors cut the body, each of its parts touches one, or it is whole. Collective. */
static bool is_plainly_anchored(const HeatOperator *op)
{
    const HeatCase *problem = op->domain->as_given->problem;
    bool is_cut_by_anchors = all_conduct(problem);
    for (int n = 0; n < problem->surrounding_count; n++) {
        is_cut_by_anchors &= heat_boundary_is_anchor(&problem->surroundings[n]);
    }
    bool here = false;
    for (int64_t n = 0; is_cut_by_anchors && n < op->surface.cell_count && !here; n++) {
        here = touches(&op->surface, n, ANCHORS);
    }
    return is_cut_by_anchors && heat_comm_any(op->domain->comm, here);
}

HeatStatus heat_require_steady_state(HeatOperator *op, HeatError *error)
{
    const HeatCase *problem = op->domain->as_given->problem;
    bool is_heated = op->power.total.handle != NULL;
    for (int boundary = 0; boundary < heat_case_boundary_count(problem); boundary++) {
        const HeatWall *wall = heat_case_boundary(problem, boundary);
        is_heated |= heat_boundary_is_open(wall) && !heat_boundary_is_anchor(wall);
    }
    if (!is_heated || !heat_body_may_fall_apart(op) || is_plainly_anchored(op)) {
        return HEAT_OK;
    }
    Component component = {0};
    if (flood_from(op, ANCHORS, &component, error) == HEAT_OK) {
        refuse_trapped_flux(&op->surface, &component, error);
        if (op->power.total.handle) {
            refuse_trapped_power(op, &component, error);
        }
    }
    free(component.cells);
    return heat_domain_agree(op->domain, error);
}

HeatStatus heat_floating_cells(HeatOperator *op, HEAT_ARRAY(uint8_t) *mask, HeatError *error)
{
    HeatDomain *domain = op->domain;
    Component component = {0};
    if (flood_from(op, ANCHORS, &component, error) == HEAT_OK) {
        *mask = HEAT_BLOCK_ALLOCATE(domain->device, &domain->block, uint8_t);
        heat_block_write(domain->device, &domain->block, mask->span, 1, component.box,
                         component.cells);
    }
    free(component.cells);
    return heat_domain_agree(domain, error);
}

double heat_floating_change(const HeatOperator *op, HEAT_ARRAY(uint8_t) mask,
                            HEAT_ARRAY(double) field, HEAT_ARRAY(double) before)
{
    HeatDomain *domain = op->domain;
    HeatDiagnosticArgs args = heat_domain_diagnostic_args(domain);
    args.end_kind = HEAT_REACHED;
    double tallies[3];
    HEAT_REDUCE(domain->device, tallies, difference, &args, domain->solved, .field = field,
                .kinds = mask, .other = before);
    heat_comm_max(domain->comm, tallies, 1);
    return tallies[0];
}
