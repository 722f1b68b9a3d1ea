/* Choosing the reader for a file. */
#include "io/case/kind_names.h"
#include "io/volume/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHORT_HEADER = 4096 /* bytes; also how many samples of an undeclared header are looked at */
};

void heat_volume_record(HeatError *error, const char *path, const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    heat_error_record(error, HEAT_BAD_INPUT, "%s: %s", path, cause);
}

bool heat_volume_find_axes(int axes, const int64_t *extent, int place[3], int64_t count[3])
{
    while (axes > 3 && extent[axes - 1] == 1) {
        axes--;
    }
    int kept[HEAT_VOLUME_MAX_AXES];
    int kept_count = 0;
    for (int n = 0; n < axes; n++) {
        if (extent[n] != 1 || kept_count + axes - n <= 3) {
            kept[kept_count++] = n;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        place[axis] = axis < kept_count ? kept[kept_count - 1 - axis] : -1;
        count[axis] = axis < kept_count ? extent[place[axis]] : 1;
    }
    return kept_count >= 1 && kept_count <= 3;
}

/* A pipe or a device is refused before it is opened, which might never return. */
static HeatStatus inspect(const char *path, struct stat *facts, HeatError *error)
{
    if (stat(path, facts) != 0 || access(path, R_OK) != 0) {
        return heat_volume_refuse(error, path, "%s", strerror(errno));
    }
    return S_ISDIR(facts->st_mode) || S_ISREG(facts->st_mode)
               ? HEAT_OK
               : heat_volume_refuse(error, path, "not an ordinary file");
}

static HeatRawLayout raw_layout(const HeatArrayFile *image, int64_t offset)
{
    return (HeatRawLayout){.path = image->path,
                           .offset = offset,
                           .sample = image->raw_sample,
                           .big_endian = image->raw_big_endian};
}

/* As declared; or else the bytes beyond the voxels' own, unless a wrong type or a wrong count of
 * slices is the likelier cause of them. */
static int64_t header_bytes(const HeatArrayFile *image, const int64_t count[3], int64_t file_bytes)
{
    if (image->raw_header_bytes >= 0) {
        return image->raw_header_bytes;
    }
    const double needed = heat_raw_voxel_bytes(image->raw_sample, count);
    const double excess = (double)file_bytes - needed;
    const bool is_short = excess <= SHORT_HEADER || excess < needed / (double)count[2];
    return excess > 0 && is_short && fmod(excess, needed) != 0 ? (int64_t)excess : 0;
}

/* A shape makes a file raw if it fits, whatever its first voxels happen to spell. */
static bool is_raw(const HeatArrayFile *image, HeatVolumeFormat format, const int64_t count[3],
                   int64_t file_bytes)
{
    return image->raw_sample.bits > 0 &&
           (format.type == HEAT_VOLUME_RAW || image->raw_header_bytes >= 0 ||
            heat_raw_voxel_bytes(image->raw_sample, count) == (double)file_bytes);
}

static HeatStatus open_image(const HeatArrayFile *image, bool measure, HeatVolume *volume,
                             HeatError *error)
{
    if (image->held.values) {
        memcpy(volume->count, image->held.box.hi, sizeof volume->count);
        volume->source = heat_host_array_source(&image->held);
        return HEAT_OK;
    }
    struct stat facts;
    HEAT_TRY(inspect(image->path, &facts, error));
    if (S_ISDIR(facts.st_mode)) {
        return image->raw_sample.bits || image->dataset
                   ? heat_volume_refuse(error, image->path,
                                        "a folder of slices has no shape or dataset")
                   : heat_tiff_open(image->path, true, measure, volume, error);
    }
    const HeatVolumeFormat format = heat_volume_identify(image->path, facts.st_size);
    if (is_raw(image, format, volume->count, facts.st_size)) {
        const HeatRawLayout layout =
            raw_layout(image, header_bytes(image, volume->count, facts.st_size));
        return heat_raw_open(&layout, volume, error);
    }
    if (format.type == HEAT_VOLUME_FOREIGN || (format.type == HEAT_VOLUME_RAW && !image->dataset)) {
        return heat_volume_refuse(error, image->path, "%s", format.refusal);
    }
    if (image->raw_sample.bits) {
        return heat_volume_refuse(error, image->path,
                                  "a TIFF, HDF5 or .npy file knows its shape and type: remove "
                                  "grid.shape and grid.type");
    }
    if (image->dataset || format.type == HEAT_VOLUME_HDF5) {
        return heat_dataset_open(image, true, volume, error);
    }
    return format.type == HEAT_VOLUME_NPY
               ? heat_npy_open(image->path, volume, error)
               : heat_tiff_open(image->path, false, measure, volume, error);
}

static HeatStatus open_initial(const HeatArrayFile *array, HeatVolume *volume, HeatError *error)
{
    struct stat facts;
    HEAT_TRY(inspect(array->path, &facts, error));
    return heat_dataset_open(array, false, volume, error);
}

static void release(const HeatVolume *volume)
{
    if (volume->close) {
        volume->close((volume->unrefined.read ? volume->unrefined : volume->source).context);
    }
}

HeatStatus heat_volume_measure(const HeatArrayFile *image, int64_t count[3], HeatError *error)
{
    HeatVolume volume = {.count = {count[0], count[1], count[2]}};
    const HeatStatus status = open_image(image, true, &volume, error);
    memcpy(count, volume.count, sizeof volume.count);
    release(&volume);
    return status;
}

static bool is_claimed(const HeatCase *problem, int label)
{
    bool found = false;
    for (int kind = 0; kind < problem->material_count + problem->surrounding_count; kind++) {
        found |= heat_case_kind_label(problem, kind) == label;
    }
    return found;
}

static bool starts_with_labels(const HeatCase *problem, int64_t samples)
{
    uint16_t labels[SHORT_HEADER];
    HeatRawLayout layout = raw_layout(&problem->image, 0);
    layout.may_have_tail = true;
    HeatVolume head = {.count = {samples, 1, 1}};
    HeatError no_label = {0};
    bool all = heat_raw_open(&layout, &head, &no_label) == HEAT_OK &&
               head.source.read(head.source.context, heat_box_of_size(samples, 1, 1), labels,
                                &no_label) == HEAT_OK;
    release(&head);
    for (int64_t n = 0; n < samples && all; n++) {
        all = is_claimed(problem, labels[n]);
    }
    return all;
}

static void count_unrefined(const HeatCase *problem, int64_t count[3])
{
    for (int axis = 0; axis < 3; axis++) {
        count[axis] = problem->grid.count[axis] / heat_most(problem->refine[axis], 1);
    }
}

HeatStatus heat_volume_find_header(const HeatCase *problem, int64_t *bytes, HeatError *error)
{
    const HeatArrayFile *image = &problem->image;
    struct stat facts;
    HEAT_TRY(inspect(image->path, &facts, error));
    int64_t voxels[3];
    count_unrefined(problem, voxels);
    *bytes = header_bytes(image, voxels, facts.st_size);
    const int64_t samples =
        heat_least(heat_parts(8 * *bytes, image->raw_sample.bits), SHORT_HEADER);
    if (samples == 0 || !starts_with_labels(problem, samples)) {
        return HEAT_OK;
    }
    return heat_volume_refuse(error, image->path,
                              "is %" PRId64 " bytes longer than its voxels: the shape or the type "
                              "is wrong; or, if it starts with a header, give grid.header_bytes: "
                              "%" PRId64,
                              *bytes, *bytes);
}

/* Reads the voxels into the start of `values`, and spreads them out from the last. */
static HeatStatus read_refined(void *context, HeatBox part, void *values, HeatError *error)
{
    const HeatVolume *volume = context;
    const int64_t *by = volume->refine;
    HeatBox voxels = part;
    for (int axis = 0; axis < 3 && !heat_box_is_empty(part); axis++) {
        voxels = heat_box_slab(voxels, axis, part.lo[axis] / by[axis],
                               heat_parts(part.hi[axis], by[axis]));
    }
    HEAT_TRY(volume->unrefined.read(volume->unrefined.context, voxels, values, error));
    const int64_t bytes = volume->cell_bytes;
    char *to = (char *)values + heat_box_count(part) * bytes;
    for (int64_t k = part.hi[2] - 1; k >= part.lo[2]; k--) {
        for (int64_t j = part.hi[1] - 1; j >= part.lo[1]; j--) {
            const int64_t row = heat_box_offset(voxels, 0, j / by[1], k / by[2]);
            for (int64_t i = part.hi[0] - 1; i >= part.lo[0]; i--) {
                to -= bytes;
                memmove(to, (char *)values + (row + i / by[0]) * bytes, (size_t)bytes);
            }
        }
    }
    return HEAT_OK;
}

static void refine(HeatVolume *volume, const int64_t grid[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const int64_t by = grid[axis] / volume->count[axis];
        volume->refine[volume->z_is_fastest ? 2 - axis : axis] = by;
        volume->count[axis] *= by;
        volume->chunk[axis] *= by;
    }
    volume->unrefined = volume->source;
    volume->source = (HeatSource){read_refined, volume};
}

/* An initial field may have the shape of the grid before it was refined, or after. */
static HeatStatus open_on_grid(const HeatCase *problem, const HeatArrayFile *array,
                               HeatVolume **opened, HeatError *error)
{
    const int64_t *grid = problem->grid.count;
    const bool is_image = array == &problem->image;
    int64_t unrefined[3];
    count_unrefined(problem, unrefined);
    HeatVolume volume = {.count = {unrefined[0], unrefined[1], unrefined[2]},
                         .cell_bytes = is_image ? sizeof(uint16_t) : sizeof(double)};
    HeatStatus status =
        is_image ? open_image(array, false, &volume, error) : open_initial(array, &volume, error);
    const bool differs = memcmp(volume.count, grid, sizeof volume.count) != 0;
    if (status == HEAT_OK && differs && memcmp(volume.count, unrefined, sizeof unrefined) != 0) {
        status = heat_volume_refuse(error, array->path,
                                    "its shape (nz, ny, nx) is (%" PRId64 ", %" PRId64 ", %" PRId64
                                    "), but the grid's is (%" PRId64 ", %" PRId64 ", %" PRId64 ")",
                                    volume.count[2], volume.count[1], volume.count[0], grid[2],
                                    grid[1], grid[0]);
    }
    *opened = status == HEAT_OK ? heat_allocate(1, sizeof volume, error) : NULL;
    if (!*opened) {
        release(&volume);
        return status == HEAT_OK ? HEAT_FAILED : status;
    }
    **opened = volume;
    if (differs) {
        refine(*opened, grid);
    }
    return HEAT_OK;
}

HeatStatus heat_volume_open(const HeatCase *problem, HeatVolume **opened, HeatError *error)
{
    return open_on_grid(problem, &problem->image, opened, error);
}

HeatStatus heat_volume_open_initial(const HeatCase *problem, HeatVolume **opened, HeatError *error)
{
    return open_on_grid(problem, &problem->initial_file, opened, error);
}

HeatBox heat_volume_stored_box(const HeatVolume *volume)
{
    const int fastest = volume->z_is_fastest ? 2 : 0;
    return heat_box_of_size(volume->count[fastest], volume->count[1], volume->count[2 - fastest]);
}

HeatSource heat_volume_source(HeatVolume *volume)
{
    return volume->source;
}

void heat_volume_close(HeatVolume *volume)
{
    if (volume) {
        release(volume);
    }
    free(volume);
}
