#include "operator/body/kinds.h"

#include "io/case/kind_names.h"
#include "io/volume/volume.h"
#include "operator/body/regions.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    HeatDomain *domain;
    HEAT_ARRAY(uint8_t) kinds;
} Canvas;

typedef struct {
    Canvas canvas;
    HeatRegions regions;
    HeatVolume *image;
    uint8_t *kinds; /* of one part of the image */
    HeatLabelSet seen;
    uint8_t kind_of_label[HEAT_LABEL_COUNT];
} Painter;

static HeatStatus open_painter(HeatDomain *domain, Painter *painter, HeatError *error)
{
    const HeatCase *problem = domain->problem;
    HEAT_TRY(heat_regions_create(domain, &painter->regions, error));
    if (!problem->image.path) {
        return HEAT_OK;
    }
    for (int kind = 0; kind < heat_kind_outside(problem); kind++) {
        const int label = heat_case_kind_label(problem, kind);
        if (label >= 0) {
            painter->kind_of_label[label] = (uint8_t)kind;
        }
    }
    painter->kinds = heat_allocate(heat_stream_buffer_cells(domain->solved), 1, error);
    return painter->kinds ? heat_volume_open(problem, &painter->image, error) : HEAT_FAILED;
}

static HeatStatus store_kinds(void *context, HeatBox part, void *values, HeatError *error)
{
    const Canvas *canvas = context;
    HeatDomain *domain = canvas->domain;
    const uint8_t *kinds = values;
    uint8_t largest = 0;
    for (int64_t n = 0, count = heat_box_count(part); n < count; n++) {
        largest = kinds[n] > largest ? kinds[n] : largest;
    }
    if (largest >= heat_kind_outside(domain->problem)) {
        return heat_fail(error, HEAT_BAD_INPUT, "a stored material is not in the case");
    }
    heat_block_write(domain->device, &domain->block, canvas->kinds.span, 1, part, kinds);
    return HEAT_OK;
}

static HeatStatus paint_regions(void *context, HeatBox part, void *values, HeatError *error)
{
    Painter *painter = context;
    const HeatCase *problem = painter->canvas.domain->problem;
    uint8_t *kinds = values;
    if (problem->region_count > 0) {
        HEAT_TRY(heat_regions_assign(&painter->regions, part, error));
        const int32_t *owners = painter->regions.owners;
        const HeatRegion *regions = problem->regions;
        const int64_t count = heat_box_count(part);
#pragma omp parallel for num_threads(painter->canvas.domain->device->threads) if (count > 1 << 16)
        for (int64_t n = 0; n < count; n++) {
            if (owners[n] >= 0) {
                kinds[n] = (uint8_t)regions[owners[n]].kind;
            }
        }
    }
    return store_kinds(&painter->canvas, part, kinds, error);
}

static HeatStatus paint_labels(void *context, HeatBox part, void *values, HeatError *error)
{
    Painter *painter = context;
    const uint16_t *labels = values;
    const int64_t count = heat_box_count(part);
#pragma omp parallel num_threads(heat_stream_threads(part, painter->canvas.domain->device->threads))
    {
        const uint8_t *kind_of_label = painter->kind_of_label;
        uint8_t *kinds = painter->kinds;
        HeatLabelSet seen = {0};
        int last = -1;
#pragma omp for nowait
        for (int64_t n = 0; n < count; n++) {
            if (labels[n] != last) {
                heat_label_set_add(&seen, labels[n]);
            }
            last = labels[n];
            kinds[n] = kind_of_label[last];
        }
        for (int word = 0; word < HEAT_LABEL_WORDS; word++) {
            if (seen.words[word]) {
#pragma omp atomic
                painter->seen.words[word] |= seen.words[word];
            }
        }
    }
    return paint_regions(painter, part, painter->kinds, error);
}

static HeatStatus paint_from_case(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, HeatError *error)
{
    Painter *painter = heat_allocate(1, sizeof *painter, error);
    if (painter) {
        painter->canvas = (Canvas){domain, kinds};
        open_painter(domain, painter, error);
    }
    if (domain->problem->image.path) {
        heat_volume_read(domain->comm, painter ? painter->image : NULL,
                         heat_domain_solved_boxes(domain), (HeatSink){paint_labels, painter},
                         error);
    } else {
        heat_stream_copy(domain->solved, 1, heat_kinds_all_first(),
                         (HeatSink){paint_regions, painter}, error);
    }
    if (heat_domain_agree(domain, error) == HEAT_OK && painter) {
        heat_regions_review(&painter->regions);
        if (painter->image) {
            MPI_Allreduce(MPI_IN_PLACE, painter->seen.words, HEAT_LABEL_WORDS, MPI_UINT64_T,
                          MPI_BOR, domain->comm->mpi);
            heat_volume_check_labels(domain->problem, &painter->seen, &domain->listener, error);
        }
    }
    if (painter) {
        heat_volume_close(painter->image);
        heat_regions_destroy(&painter->regions);
        free(painter->kinds);
    }
    free(painter);
    return error->status;
}

static HeatStatus paint_first_material(void *context, HeatBox part, void *values, HeatError *error)
{
    (void)context, (void)error;
    memset(values, 0, (size_t)heat_box_count(part));
    return HEAT_OK;
}

HeatSource heat_kinds_all_first(void)
{
    return (HeatSource){.read = paint_first_material};
}

HeatStatus heat_kinds_paint(HeatDomain *domain, HeatSource stored, HEAT_ARRAY(uint8_t) *kinds,
                            HeatError *error)
{
    HeatDevice *device = domain->device;
    *kinds = HEAT_BLOCK_ALLOCATE(device, &domain->block, uint8_t);
    HeatFillArgs outside = {.value = 0};
    memset(&outside.value, heat_kind_outside(domain->problem), sizeof outside.value);
    HEAT_LAUNCH(device, fill, &outside, heat_box_of_size(kinds->bytes / 8, 1, 1),
                .to = HEAT_AS(double, kinds->span));

    const HeatSink store = {store_kinds, &(Canvas){domain, *kinds}};
    if (!stored.read) {
        paint_from_case(domain, *kinds, error);
    } else if (heat_case_has_kinds(domain->problem)) {
        heat_two_phase_read(domain->comm, heat_domain_solved_boxes(domain),
                            heat_grid_box(&domain->problem->grid), 1, stored, store, error);
    } else {
        heat_stream_copy(domain->solved, 1, stored, store, error);
    }
    HeatHalo *halo = NULL;
    heat_halo_create(domain->transport, &domain->block, domain->depth, 1, &halo, error);
    if (heat_domain_agree(domain, error) == HEAT_OK) {
        heat_halo_exchange(halo, kinds->span);
    }
    heat_halo_destroy(halo);
    return error->status;
}

static MPI_Datatype describe_layer(HeatBox box, int axis, int64_t index)
{
    int sizes[3];
    int layer[3];
    int starts[3];
    for (int n = 0; n < 3; n++) {
        sizes[n] = (int)heat_box_extent(box, n);
        layer[n] = n == axis ? 1 : sizes[n];
        starts[n] = n == axis ? (int)(index - box.lo[n]) : 0;
    }
    MPI_Datatype type;
    MPI_Type_create_subarray(3, sizes, layer, starts, MPI_ORDER_FORTRAN, MPI_UINT8_T, &type);
    MPI_Type_commit(&type);
    return type;
}

/* Passes the layers beside one wall on, one by one: a thin block hands on what it has received. */
static void pass_layers(const HeatDomain *domain, HeatBox box, int wall, uint8_t *kinds)
{
    const HeatBox owned = domain->block.owned;
    const int axis = wall / 2;
    const int to = heat_decomp_beyond_wall(domain->transport->decomp, domain->comm->rank, wall);
    const int from =
        heat_decomp_beyond_wall(domain->transport->decomp, domain->comm->rank, wall ^ 1);
    for (int64_t n = 0; n < box.hi[axis] - owned.hi[axis]; n++) {
        MPI_Datatype sent =
            describe_layer(box, axis, wall % 2 ? owned.hi[axis] - 1 - n : owned.lo[axis] + n);
        MPI_Datatype received =
            describe_layer(box, axis, wall % 2 ? owned.lo[axis] - 1 - n : owned.hi[axis] + n);
        MPI_Sendrecv(kinds, 1, sent, to < 0 ? MPI_PROC_NULL : to, 0, kinds, 1, received,
                     from < 0 ? MPI_PROC_NULL : from, 0, domain->comm->mpi, MPI_STATUS_IGNORE);
        MPI_Type_free(&sent);
        MPI_Type_free(&received);
    }
}

HeatStatus heat_kinds_gather(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, const int64_t layers[3],
                             HeatBox *box, uint8_t **gathered, HeatError *error)
{
    const HeatBox owned = *box = domain->block.owned;
    for (int axis = 0; axis < domain->problem->grid.dims && !heat_box_is_empty(owned); axis++) {
        *box =
            heat_box_slab(*box, axis, owned.lo[axis] - layers[axis], owned.hi[axis] + layers[axis]);
    }
    uint8_t *all = *gathered = heat_allocate((size_t)heat_box_count(*box), 1, error);
    uint8_t *rows = heat_allocate(heat_stream_buffer_cells(owned), 1, error);
    if (heat_domain_agree(domain, error) == HEAT_OK && all && rows) {
        memset(all, heat_kind_outside(domain->problem), (size_t)heat_box_count(*box));
        HEAT_FOR_PARTS (owned, part) {
            heat_block_read(domain->device, &domain->block, kinds.span, 1, part, rows);
            const HeatBox starts = heat_box_slab(part, 0, part.lo[0], part.lo[0] + 1);
            HEAT_FOR_CELLS (starts, i, j, k) {
                memcpy(all + heat_box_offset(*box, i, j, k), rows + heat_box_offset(part, i, j, k),
                       (size_t)heat_box_extent(part, 0));
            }
        }
        for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
            pass_layers(domain, *box, wall, all);
        }
    }
    free(rows);
    return error->status;
}

static uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

int64_t heat_kinds_skip_plain(const uint8_t *kinds, HeatBox box, int64_t i, int64_t j, int64_t k,
                              int64_t last)
{
    if (i == box.lo[0] || i + 8 > last) {
        return i;
    }
    const HeatLayout layout = heat_layout_dense(box);
    const uint8_t *own = kinds + heat_layout_at(layout, i, j, k);
    const int64_t steps[] = {-1,
                             1,
                             j > box.lo[1] ? -layout.row : 0,
                             j + 1 < box.hi[1] ? layout.row : 0,
                             k > box.lo[2] ? -layout.plane : 0,
                             k + 1 < box.hi[2] ? layout.plane : 0};
    for (; i + 8 <= last; i += 8, own += 8) {
        uint64_t differences = 0;
        for (int side = 0; side < HEAT_LENGTH(steps); side++) {
            differences |= load_word(own) ^ load_word(own + steps[side]);
        }
        if (differences) {
            break;
        }
    }
    return i;
}

double heat_kind_conductivity(const HeatCase *problem, int kind, int axis)
{
    const bool conducts = kind < problem->material_count && axis < problem->grid.dims;
    return conducts ? problem->materials[kind].conductivity[axis] : 0;
}

double heat_kinds_face_conductivity(const HeatCase *problem, int kind, int other, int axis)
{
    return heat_mean_conductivity(heat_kind_conductivity(problem, kind, axis),
                                  heat_kind_conductivity(problem, other, axis), 0.5, 0.5,
                                  problem->arithmetic_mean);
}

double heat_kind_capacity(const HeatCase *problem, int material)
{
    const HeatMaterial *of = &problem->materials[material];
    return of->density * of->specific_heat * heat_grid_plain_volume(&problem->grid);
}
