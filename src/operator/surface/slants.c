#include "operator/surface/slants.h"

#include "operator/body/kinds.h"
#include "operator/body/regions.h"
#include "operator/surface/normal.h"

#include <omp.h>
#include <stdlib.h>

enum {
    BATCH = 256 /* faces that share a search for the regions near them */
};

/* ---- Which faces ---- */

static bool has_contact(const HeatCase *problem, int kind, int other)
{
    return heat_contact_resistance(problem, kind, other) > 0;
}

/* A fixed temperature acts through no area. */
static bool needs_area(const HeatCase *problem, int kind, int other)
{
    const int surrounding = (int)heat_most(kind, other) - problem->material_count;
    if (surrounding < 0) {
        return has_contact(problem, kind, other);
    }
    return heat_least(kind, other) < problem->material_count &&
           surrounding < problem->surrounding_count &&
           problem->surroundings[surrounding].type == HEAT_WALL_EXCHANGE;
}

static bool has_smooth_image(const HeatCase *problem)
{
    return problem->image.path && problem->surfaces == HEAT_SURFACES_SMOOTH;
}

static bool is_smooth(const HeatCase *problem, bool (*matters)(const HeatCase *, int, int))
{
    bool is_drawn[HEAT_MAX_KINDS] = {0};
    for (int n = 0; n < problem->region_count && problem->surfaces != HEAT_SURFACES_STEPS; n++) {
        is_drawn[problem->regions[n].kind] |= problem->regions[n].shape.has_where;
    }
    const int kinds = problem->grid.dims > 1 ? heat_kind_outside(problem) : 0;
    for (int n = 0; n < kinds * kinds; n++) {
        if ((is_drawn[n / kinds] || has_smooth_image(problem)) &&
            matters(problem, n / kinds, n % kinds)) {
            return true;
        }
    }
    return false;
}

bool heat_case_has_smooth_contacts(const HeatCase *problem)
{
    return problem->contacts && is_smooth(problem, has_contact);
}

typedef struct {
    HeatSlants *slants;
    int64_t capacity;
    HeatRegions regions;
    HeatBox box;    /* of `kinds` */
    uint8_t *kinds; /* of a part of the block; for an image, of all and more */
    int threads;
    int64_t (*found)[3 * HEAT_THREAD_CELLS]; /* by each of them */
} Search;

static void add_faces(Search *search, const int64_t *faces, int64_t count, HeatError *error)
{
    HeatSlants *slants = search->slants;
    if (!HEAT_RESERVE(slants->faces, search->capacity, slants->count + count, error)) {
        return;
    }
    for (int64_t n = 0; n < count; n++) {
        slants->faces[slants->count++] = (HeatSlant){faces[n], 1};
    }
}

/* Returns how many there are: at most three for each cell. */
static int64_t find_faces(const Search *search, HeatBox piece, int64_t *faces)
{
    const HeatDomain *domain = search->slants->domain;
    const HeatLayout layout = heat_layout_dense(search->box);
    int64_t count = 0;
    HEAT_FOR_CELLS (piece, i, j, k) {
        i = heat_kinds_skip_plain(search->kinds, search->box, i, j, k, piece.hi[0] - 1);
        const int64_t cell[3] = {i, j, k};
        const uint8_t *kind = &search->kinds[heat_layout_at(layout, i, j, k)];
        for (int axis = 0; axis < 3; axis++) {
            if (cell[axis] > domain->block.stored.lo[axis] &&
                needs_area(domain->problem, *kind, kind[-heat_layout_stride(layout, axis)])) {
                faces[count++] = 3 * heat_layout_at(domain->block.layout, i, j, k) + axis;
            }
        }
    }
    return count;
}

static void list_faces(Search *search, HeatBox part, HeatError *error)
{
    const int64_t pieces = search->found ? heat_stream_part_count(part, HEAT_THREAD_CELLS) : 0;
#pragma omp parallel for ordered schedule(dynamic) num_threads(search -> threads)
    for (int64_t n = 0; n < pieces; n++) {
        int64_t *faces = search->found[omp_get_thread_num()];
        const int64_t count =
            find_faces(search, heat_stream_part(part, HEAT_THREAD_CELLS, n), faces);
#pragma omp ordered
        add_faces(search, faces, count, error);
    }
}

static void list_by_parts(Search *search, HEAT_ARRAY(uint8_t) kinds, HeatError *error)
{
    const HeatDomain *domain = search->slants->domain;
    const HeatBox stored = domain->block.stored;
    const HeatBox largest = heat_box_grow(heat_stream_part(stored, HEAT_STREAM_CELLS, 0), 3, 1);
    search->kinds = heat_device_allocate_pinned(domain->device, heat_box_count(largest));
    HEAT_FOR_PARTS (stored, part) {
        if (search->kinds && error->status == HEAT_OK) {
            search->box = heat_box_intersect(heat_box_grow(part, 3, 1), stored);
            heat_block_read(domain->device, &domain->block, kinds.span, 1, search->box,
                            search->kinds);
            list_faces(search, part, error);
        }
    }
    heat_device_free_pinned(domain->device, search->kinds);
    search->kinds = NULL;
}

/* ---- Their slants ---- */

/* A face's two cells, within the grid. */
typedef struct {
    int axis;
    int64_t in_block[3]; /* the high one, which may be a ghost */
    int64_t cells[2][3];
} Face;

static Face locate(const HeatDomain *domain, int64_t key)
{
    const int64_t *count = domain->problem->grid.count;
    Face face = {.axis = (int)(key % 3)};
    int64_t solved[3];
    heat_block_locate(&domain->as_solved->block, key / 3, solved);
    for (int n = 0; n < 3; n++) {
        const int axis = domain->given_axis[n];
        face.in_block[axis] = solved[n];
        face.cells[1][axis] = (solved[n] + count[axis]) % count[axis];
        face.cells[0][axis] =
            (face.cells[1][axis] + count[axis] - (axis == face.axis)) % count[axis];
    }
    return face;
}

/* The last region that holds either cell does not hold the other, so the surface is its edge. */
static double find_slant(const Search *search, const Face *face, const int *near, int near_count)
{
    const HeatCase *problem = search->slants->domain->problem;
    const int thread = omp_get_thread_num();
    for (int n = near_count - 1; n >= 0; n--) {
        const HeatMask *mask = &search->regions.masks[near[n]];
        if (heat_mask_holds(mask, thread, face->cells[0]) ||
            heat_mask_holds(mask, thread, face->cells[1])) {
            const HeatSampler *where = &mask->shares.where;
            return where->expression->uses
                       ? heat_slant_of_formula(&problem->grid, where->formulas[thread],
                                               face->cells[1], face->axis)
                       : 1;
        }
    }
    return has_smooth_image(problem) ? heat_slant_of_voxels(problem, search->kinds, search->box,
                                                            face->in_block, face->axis)
                                     : 1;
}

static void measure_batch(const Search *search, HeatSlant *slants, int64_t count, int *near)
{
    const HeatDomain *domain = search->slants->domain;
    Face faces[BATCH];
    HeatBox hull = {{INT64_MAX, INT64_MAX, INT64_MAX}, {0}};
    for (int64_t n = 0; n < count; n++) {
        faces[n] = locate(domain, slants[n].face);
        for (int m = 0; m < 6; m++) {
            hull.lo[m % 3] = heat_least(hull.lo[m % 3], faces[n].cells[m / 3][m % 3]);
            hull.hi[m % 3] = heat_most(hull.hi[m % 3], faces[n].cells[m / 3][m % 3] + 1);
        }
    }
    int near_count = 0;
    for (int n = 0; n < domain->problem->region_count; n++) {
        near[near_count] = n;
        near_count += !heat_box_is_empty(heat_box_intersect(hull, search->regions.masks[n].bounds));
    }
    for (int64_t n = 0; n < count; n++) {
        slants[n].slant = find_slant(search, &faces[n], near, near_count);
    }
}

static void measure(const Search *search, HeatError *error)
{
    HeatSlants *slants = search->slants;
    const int threads = slants->domain->device->threads;
    const int64_t regions = slants->domain->problem->region_count;
    int *near = heat_allocate((size_t)(threads * regions), sizeof *near, error);
    const int64_t count = near ? slants->count : 0;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int64_t first = 0; first < count; first += BATCH) {
        measure_batch(search, slants->faces + first, heat_least(BATCH, count - first),
                      near + omp_get_thread_num() * regions);
    }
    free(near);
    slants->count = 0;
    for (int64_t n = 0; n < count; n++) {
        slants->faces[slants->count] = slants->faces[n];
        slants->count += slants->faces[n].slant != 1;
    }
}

HeatStatus heat_slants_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, HeatSlants *slants,
                              HeatError *error)
{
    const HeatCase *problem = domain->problem;
    *slants = (HeatSlants){.domain = domain};
    if (!is_smooth(problem, needs_area)) {
        return HEAT_OK;
    }
    Search search = {.slants = slants,
                     .threads = heat_stream_threads(domain->block.stored, domain->device->threads)};
    search.found = heat_allocate((size_t)search.threads, sizeof *search.found, error);
    if (has_smooth_image(problem)) {
        int64_t layers[3];
        for (int axis = 0; axis < 3; axis++) {
            const int64_t ghosts = domain->block.owned.lo[axis] - domain->block.stored.lo[axis];
            const bool is_long = problem->grid.count[axis] > 1;
            layers[axis] = ghosts + (is_long ? HEAT_NORMAL_REACH * problem->refine[axis] : 0);
        }
        if (heat_kinds_gather(domain, kinds, layers, &search.box, &search.kinds, error) ==
            HEAT_OK) {
            list_faces(&search, domain->block.stored, error);
        }
    } else {
        list_by_parts(&search, kinds, error);
    }
    if (error->status == HEAT_OK &&
        heat_regions_create(domain, &search.regions, error) == HEAT_OK) {
        measure(&search, error);
    }
    heat_regions_destroy(&search.regions);
    free(search.kinds);
    free(search.found);
    return heat_domain_agree(domain, error);
}

void heat_slants_destroy(HeatSlants *slants)
{
    free(slants->faces);
    *slants = (HeatSlants){0};
}

double heat_slant_of(const HeatSlants *slants, const int64_t cell[3], int side)
{
    if (slants->count == 0 || slants->domain->problem->grid.count[side / 2] == 1) {
        return 1;
    }
    const HeatLayout layout = slants->domain->block.layout;
    const int64_t at = heat_layout_at(layout, cell[0], cell[1], cell[2]);
    const int64_t high = side % 2 ? heat_beyond(layout, side, at) : at;
    return heat_slant_find(slants->faces, slants->count, 3 * high + side / 2);
}
