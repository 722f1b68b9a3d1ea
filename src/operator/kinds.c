#include "operator/kinds.h"

#include "io/case/kind_names.h"
#include "io/volume/volume.h"
#include "operator/regions.h"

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
        for (int64_t n = 0, count = heat_box_count(part); n < count; n++) {
            const int32_t owner = painter->regions.owners[n];
            kinds[n] = owner < 0 ? kinds[n] : (uint8_t)problem->regions[owner].kind;
        }
    }
    return store_kinds(&painter->canvas, part, kinds, error);
}

static HeatStatus paint_labels(void *context, HeatBox part, void *values, HeatError *error)
{
    Painter *painter = context;
    const uint16_t *labels = values;
    for (int64_t n = 0, count = heat_box_count(part); n < count; n++) {
        if (n == 0 || labels[n] != labels[n - 1]) {
            heat_label_set_add(&painter->seen, labels[n]);
        }
        painter->kinds[n] = painter->kind_of_label[labels[n]];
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
