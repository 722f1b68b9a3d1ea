#include "sim/probes.h"

#include "operator/body/kinds.h"

#include <stdlib.h>

static int value_count(const HeatProbes *probes)
{
    return HEAT_CORNER_CELLS * probes->domain->problem->probe_count;
}

/* Lists the cells that this rank owns, and leaves their kinds in `gathered`. */
static void list_own_cells(HeatProbes *probes, HEAT_ARRAY(uint8_t) kinds, HeatPiece *pieces)
{
    HeatDomain *domain = probes->domain;
    const HeatCase *problem = domain->problem;
    for (int n = 0; n < value_count(probes); n++) {
        HeatCorner *corner = &probes->corners[n / HEAT_CORNER_CELLS];
        *corner = heat_corner_near(&problem->grid, problem->probes[n / HEAT_CORNER_CELLS].at);
        int64_t cell[3];
        if (!heat_corner_cell(&problem->grid, corner, n % HEAT_CORNER_CELLS, cell)) {
            probes->gathered[n] = domain->comm->rank == 0 ? heat_kind_outside(problem) : 0;
        } else if (heat_box_holds(domain->block.owned, cell[0], cell[1], cell[2])) {
            pieces[probes->piece_count++] = (HeatPiece){
                heat_layout_at(domain->block.layout, cell[0], cell[1], cell[2]), n, 1, 1};
            uint8_t kind = 0;
            if (heat_case_has_kinds(problem)) {
                heat_block_read(domain->device, &domain->block, kinds.span, 1,
                                heat_box_of_cell(cell[0], cell[1], cell[2]), &kind);
            }
            probes->gathered[n] = kind;
        }
    }
}

static void warn_of_probes_in_surroundings(const HeatProbes *probes)
{
    const HeatCase *problem = probes->domain->problem;
    for (int n = 0; n < problem->probe_count && problem->surrounding_count > 0; n++) {
        if (!heat_corner_is_in_body(&probes->corners[n], problem)) {
            heat_tell(&probes->domain->listener,
                      "probe %s lies in a surrounding, and has no temperature",
                      problem->probes[n].name);
        }
    }
}

HeatStatus heat_probes_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, HeatProbes *probes,
                              HeatError *error)
{
    *probes = (HeatProbes){.domain = domain};
    const int count = value_count(probes);
    probes->corners =
        heat_allocate((size_t)domain->problem->probe_count, sizeof(HeatCorner), error);
    probes->gathered = heat_allocate((size_t)count, sizeof(double), error);
    HeatPiece *pieces = heat_allocate((size_t)count, sizeof *pieces, error);
    const bool has_memory = probes->corners && probes->gathered && pieces;
    if (has_memory) {
        list_own_cells(probes, kinds, pieces);
        probes->pieces = HEAT_DUPLICATE(domain->device, HeatPiece, pieces, probes->piece_count);
        probes->buffer = HEAT_ALLOCATE(domain->device, double, count);
    }
    free(pieces);
    if (heat_domain_agree(domain, error) != HEAT_OK || !has_memory) {
        return error->status;
    }
    heat_comm_sum(domain->comm, probes->gathered, count);
    for (int n = 0; n < count; n++) {
        probes->corners[n / HEAT_CORNER_CELLS].cells[n % HEAT_CORNER_CELLS].kind =
            (int)probes->gathered[n];
    }
    warn_of_probes_in_surroundings(probes);
    return HEAT_OK;
}

void heat_probes_destroy(HeatProbes *probes)
{
    if (probes->domain) {
        heat_device_free(probes->domain->device, &probes->pieces.span);
        heat_device_free(probes->domain->device, &probes->buffer.span);
    }
    free(probes->corners);
    free(probes->gathered);
    *probes = (HeatProbes){0};
}

/* How much warmer cell n of a corner is than its image within the periodic walls. */
static double rise_to(const HeatCase *problem, const HeatCorner *corner, int n)
{
    double rise = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t index = corner->first[axis] + (n >> axis & 1);
        rise += problem->rise[axis] * ((index >= problem->grid.count[axis]) - (index < 0));
    }
    return rise;
}

HeatStatus heat_probes_read(HeatProbes *probes, HeatBoundaries *boundaries,
                            HEAT_ARRAY(double) field, double time, double *values, HeatError *error)
{
    HeatDomain *domain = probes->domain;
    const int count = value_count(probes);
    if (count == 0) {
        return HEAT_OK;
    }
    /* Each value has one owner and is 0 elsewhere, so the sum is exact on any split. */
    const HeatPackArgs args = {.item_bytes = sizeof(double)};
    HEAT_LAUNCH(domain->device, pack, &args, heat_box_of_size(1, probes->piece_count, 1),
                .pieces = probes->pieces, .from = HEAT_AS(void, field.span),
                .to = HEAT_AS(void, probes->buffer.span));
    heat_device_download(domain->device, HEAT_QUEUE_MAIN, probes->gathered, probes->buffer.span,
                         count * (int64_t)sizeof(double));
    if (heat_device_wait(domain->device, HEAT_QUEUE_MAIN) != HEAT_OK) {
        probes->gathered[0] = NAN;
    }
    heat_comm_sum(domain->comm, probes->gathered, count);
    if (isnan(probes->gathered[0])) {
        HEAT_TRY(heat_domain_agree(domain, error));
    }
    for (int n = 0; n < count; n++) {
        HeatCorner *corner = &probes->corners[n / HEAT_CORNER_CELLS];
        corner->cells[n % HEAT_CORNER_CELLS].temperature =
            probes->gathered[n] + rise_to(domain->problem, corner, n % HEAT_CORNER_CELLS);
    }
    for (int n = 0; n < domain->problem->probe_count; n++) {
        values[n] = heat_corner_interpolate(&probes->corners[n], boundaries, time);
    }
    return HEAT_OK;
}
