#include "operator/surface/surface.h"

#include "operator/body/kinds.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t cells, faces;
} Capacity;

/* One thread's search of a piece of the block. */
typedef struct {
    HeatSurface found; /* its lists, and boundaries of its own to evaluate */
    Capacity capacity;
    const HeatSlants *slants;
    HeatBox around;       /* a part, with one layer of neighbours */
    const uint8_t *kinds; /* of that */
    HeatError error;
} Scan;

/* Makes room for so many more faces, each with a cell, and for the cell that ends the list. */
static HeatStatus reserve(HeatSurface *surface, Capacity *capacity, int64_t more, HeatError *error)
{
    return HEAT_RESERVE(surface->cells, capacity->cells, surface->cell_count + more + 1, error) &&
                   HEAT_RESERVE(surface->faces, capacity->faces, surface->face_count + more, error)
               ? HEAT_OK
               : HEAT_FAILED;
}

/* An axis of one cell may have no ghosts. */
static int kind_beside(const HeatCase *problem, HeatLayout layout, const uint8_t *kind, int side)
{
    if (problem->grid.count[side / 2] == 1) {
        return problem->grid.periodic[side / 2] ? *kind : heat_kind_outside(problem);
    }
    const int64_t stride = heat_layout_stride(layout, side / 2);
    return kind[side % 2 ? stride : -stride];
}

static HeatStatus scan_cell(Scan *scan, const int64_t cell[3], HeatError *error)
{
    HeatSurface *surface = &scan->found;
    const HeatCase *problem = surface->domain->problem;
    const HeatLayout layout = heat_layout_dense(scan->around);
    const uint8_t *kind = &scan->kinds[heat_layout_at(layout, cell[0], cell[1], cell[2])];
    const int64_t first_face = surface->face_count;
    for (int side = 0; side < 2 * problem->grid.dims && *kind < problem->material_count; side++) {
        const int boundary =
            heat_boundary_between(problem, side, kind_beside(problem, layout, kind, side));
        if (boundary < 0 || !heat_boundary_is_open(heat_case_boundary(problem, boundary))) {
            continue;
        }
        HeatFace face =
            heat_boundary_face(&surface->boundaries, boundary, cell, side, *kind, surface->time);
        if (face.inner == 0) {
            continue;
        }
        face.area *= heat_slant_of(scan->slants, cell, side);
        face.axis = (uint8_t)surface->domain->solved_axis[side / 2];
        HEAT_TRY(heat_boundary_check(problem, face, surface->laws[boundary], cell, error));
        HEAT_TRY(reserve(surface, &scan->capacity, 1, error));
        surface->faces[surface->face_count++] = face;
        if (!(heat_case_boundary(problem, boundary)->flux.uses & HEAT_USES_T)) {
            surface->signs |= heat_load_sign(face.supply + surface->laws[boundary].supply);
        }
    }
    if (surface->face_count > first_face) {
        surface->cells[surface->cell_count++] = (HeatSurfaceCell){
            heat_layout_at(surface->domain->block.layout, cell[0], cell[1], cell[2]), first_face};
    }
    return HEAT_OK;
}

/* With no surroundings there is nothing to find away from the open walls. */
static HeatBox cells_without_surface(const HeatCase *problem)
{
    HeatBox plain = heat_domain_unknowns(&problem->grid);
    for (int wall = 0; wall < 2 * problem->grid.dims; wall += 2) {
        plain.lo[wall / 2] += heat_boundary_is_open(&problem->walls[wall]);
        plain.hi[wall / 2] -= heat_boundary_is_open(&problem->walls[wall + 1]);
    }
    return problem->surrounding_count ? heat_box_of_size(0, 0, 0) : plain;
}

static HeatStatus scan_piece(Scan *scan, HeatBox part, HeatError *error)
{
    const HeatCase *problem = scan->found.domain->problem;
    const HeatGrid *grid = &problem->grid;
    const HeatBox plain = cells_without_surface(problem);
    bool may_skip = problem->surrounding_count > 0;
    for (int wall = 0; wall < 2 * grid->dims;
         wall++) { /* such a wall may have no ghosts to show it */
        may_skip &= grid->count[wall / 2] > 1 || !heat_boundary_is_open(&problem->walls[wall]);
    }
    HEAT_FOR_CELLS (part, i, j, k) {
        if (heat_box_holds(plain, i, j, k)) {
            i = plain.hi[0] - 1;
        } else {
            if (may_skip) {
                i = heat_kinds_skip_plain(scan->kinds, scan->around, i, j, k, part.hi[0] - 1);
            }
            HEAT_TRY(scan_cell(scan, (int64_t[3]){i, j, k}, error));
        }
    }
    return HEAT_OK;
}

/* Moves what a thread has found to the end of the surface's lists. */
static void collect(Scan *scan, HeatSurface *surface, Capacity *capacity, HeatError *error)
{
    HeatSurface *found = &scan->found;
    if (error->status == HEAT_OK) {
        *error = scan->error;
    }
    if (error->status == HEAT_OK && found->face_count > 0 &&
        reserve(surface, capacity, found->face_count, error) == HEAT_OK) {
        for (int64_t n = 0; n < found->cell_count; n++) {
            surface->cells[surface->cell_count++] = (HeatSurfaceCell){
                found->cells[n].at, surface->face_count + found->cells[n].first_face};
        }
        memcpy(surface->faces + surface->face_count, found->faces,
               (size_t)found->face_count * sizeof *found->faces);
        surface->face_count += found->face_count;
        surface->signs |= found->signs;
    }
    found->cell_count = found->face_count = 0;
}

static HeatStatus scan_block(HeatSurface *surface, HEAT_ARRAY(uint8_t) kinds,
                             const HeatSlants *slants, HeatError *error)
{
    HeatDomain *domain = surface->domain;
    const int dims = domain->block.dims;
    const int threads = heat_stream_threads(domain->solved, domain->device->threads);
    const HeatBox plain = cells_without_surface(domain->problem);
    const HeatBox largest = heat_stream_part(domain->solved, HEAT_STREAM_CELLS, 0);
    uint8_t *near = heat_device_allocate_pinned(domain->device,
                                                heat_box_count(heat_box_grow(largest, dims, 1)));
    Scan *scans = heat_allocate((size_t)threads, sizeof *scans, error);
    for (int n = 0; scans && n < threads; n++) {
        scans[n] = (Scan){{.domain = domain, .laws = surface->laws, .time = surface->time},
                          .slants = slants,
                          .kinds = near};
        heat_boundaries_create(domain->problem, &scans[n].found.boundaries, error);
    }
    Capacity capacity = {0};
    reserve(surface, &capacity, 1, error);
    HEAT_FOR_PARTS (domain->solved, part) {
        if (!scans || !near || error->status != HEAT_OK ||
            heat_box_count(heat_box_intersect(part, plain)) == heat_box_count(part)) {
            continue;
        }
        const HeatBox around =
            heat_box_intersect(heat_box_grow(part, dims, 1), domain->block.stored);
        heat_block_read(domain->device, &domain->block, kinds.span, 1, around, near);
        const int64_t pieces = heat_stream_part_count(part, HEAT_THREAD_CELLS);
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads)
        for (int64_t n = 0; n < pieces; n++) {
            Scan *scan = &scans[omp_get_thread_num()];
            scan->around = around;
            scan_piece(scan, heat_stream_part(part, HEAT_THREAD_CELLS, n), &scan->error);
#pragma omp ordered
            collect(scan, surface, &capacity, error);
        }
    }
    for (int n = 0; scans && n < threads; n++) {
        heat_boundaries_destroy(&scans[n].found.boundaries);
        free(scans[n].found.cells);
        free(scans[n].found.faces);
    }
    free(scans);
    heat_device_free_pinned(domain->device, near);
    return error->status;
}

static int64_t law_count(const HeatSurface *surface)
{
    return heat_case_boundary_count(surface->domain->problem);
}

static void evaluate_laws(HeatSurface *surface)
{
    for (int law = 0; law < law_count(surface); law++) {
        surface->laws[law] = heat_boundary_law(&surface->boundaries, law, surface->time);
    }
}

void heat_surface_place(const HeatSurface *surface, int64_t n, int64_t f, double at[3])
{
    int64_t cell[3];
    heat_block_locate(&surface->domain->block, surface->cells[n].at, cell);
    heat_boundary_place(&surface->domain->problem->grid, cell, surface->faces[f].side, at);
}

static void hand_over_faces(HeatSurface *surface, HeatMovingBoundary *const *by_boundary)
{
    for (int64_t n = 0; n < surface->cell_count; n++) {
        for (int64_t f = surface->cells[n].first_face; f < surface->cells[n + 1].first_face; f++) {
            HeatMovingBoundary *moving = by_boundary[surface->faces[f].boundary];
            if (moving) {
                double at[3];
                heat_surface_place(surface, n, f, at);
                heat_moving_add_face(moving, f, at);
            }
        }
    }
}

static HeatStatus find_moving(HeatSurface *surface, HeatError *error)
{
    const HeatCase *problem = surface->domain->problem;
    const int count = heat_case_boundary_count(problem);
    int64_t faces[HEAT_WALL_COUNT + HEAT_MAX_KINDS] = {0};
    HeatMovingBoundary *by_boundary[HEAT_WALL_COUNT + HEAT_MAX_KINDS] = {0};
    for (int64_t f = 0; f < surface->face_count; f++) {
        faces[surface->faces[f].boundary]++;
    }
    surface->moving = heat_allocate((size_t)count, sizeof *surface->moving, error);
    for (int n = 0; n < count && error->status == HEAT_OK; n++) {
        if (heat_boundary_uses(heat_case_boundary(problem, n)) & HEAT_USES_T) {
            by_boundary[n] = &surface->moving[surface->moving_count++];
            heat_moving_create(surface->domain, n, faces[n], surface->laws[n], by_boundary[n],
                               error);
        }
    }
    HEAT_TRY(error->status);
    hand_over_faces(surface, by_boundary);
    for (int n = 0; n < surface->moving_count; n++) {
        HEAT_TRY(heat_moving_upload(&surface->moving[n], error));
    }
    return HEAT_OK;
}

HeatStatus heat_surface_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds,
                               const HeatSlants *slants, double time, HeatSurface *surface,
                               HeatError *error)
{
    const HeatCase *problem = domain->problem;
    *surface = (HeatSurface){.domain = domain, .time = time};
    for (int boundary = 0; boundary < heat_case_boundary_count(problem); boundary++) {
        const HeatWall *wall = heat_case_boundary(problem, boundary);
        surface->laws_vary |= (heat_boundary_uses(wall) & HEAT_USES_T) != 0;
    }
    HEAT_TRY(heat_boundaries_create(problem, &surface->boundaries, error));
    surface->laws = heat_allocate((size_t)law_count(surface), sizeof *surface->laws, error);
    if (!surface->laws) {
        return HEAT_FAILED;
    }
    evaluate_laws(surface);
    HEAT_TRY(scan_block(surface, kinds, slants, error));
    surface->cells[surface->cell_count] = (HeatSurfaceCell){.first_face = surface->face_count};
    HEAT_TRY(surface->laws_vary ? find_moving(surface, error) : HEAT_OK);
    HEAT_TRY(heat_varying_create(surface, error));

    HeatDevice *device = domain->device;
    surface->device_cells =
        HEAT_DUPLICATE(device, HeatSurfaceCell, surface->cells, surface->cell_count + 1);
    surface->device_faces = HEAT_DUPLICATE(device, HeatFace, surface->faces, surface->face_count);
    surface->device_laws =
        HEAT_ALLOCATE(device, HeatFaceLaw, law_count(surface) + surface->varying.count);
    heat_device_write(device, surface->device_laws.span, surface->laws,
                      law_count(surface) * (int64_t)sizeof(HeatFaceLaw));
    surface->remainders = HEAT_ALLOCATE(device, double, surface->cell_count);
    return heat_device_report(device, error);
}

void heat_surface_destroy(HeatSurface *surface)
{
    if (!surface->domain) {
        return;
    }
    HEAT_FREE_ALL(surface->domain->device, &surface->device_cells.span, &surface->device_faces.span,
                  &surface->device_laws.span, &surface->remainders.span);
    heat_varying_destroy(surface);
    heat_boundaries_destroy(&surface->boundaries);
    for (int n = 0; n < surface->moving_count; n++) {
        heat_moving_destroy(&surface->moving[n]);
    }
    free(surface->moving);
    free(surface->cells);
    free(surface->faces);
    free(surface->laws);
    *surface = (HeatSurface){0};
}

bool heat_surface_begin_step(HeatSurface *surface, double start, double end)
{
    bool moves = false;
    for (int n = 0; n < surface->moving_count; n++) {
        moves |= heat_moving_begin_step(&surface->moving[n], start, end);
    }
    return moves;
}

void heat_surface_set(HeatSurface *surface, HeatMoment moment)
{
    surface->time = moment.time;
    for (int n = 0; n < surface->moving_count; n++) {
        heat_moving_set(&surface->moving[n], moment, surface->device_faces, surface->device_laws);
    }
}

unsigned heat_surface_signs(const HeatSurface *surface)
{
    unsigned signs = surface->signs;
    for (int n = 0; n < surface->moving_count; n++) {
        signs |= surface->moving[n].signs;
    }
    return signs;
}

void heat_surface_warn(HeatSurface *surface)
{
    for (int n = 0; n < surface->moving_count; n++) {
        heat_moving_warn(&surface->moving[n]);
    }
}
