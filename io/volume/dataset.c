/* An HDF5 dataset, as labels or as doubles. Each rank opens the file alone, without MPI-IO. */
#include "hdf5_support.h"
#include "reader.h"
#include "text.h"

#include <stdlib.h>

enum {
    CHUNK_CACHE_BYTES = 256 << 20, /* at most: one layer of chunks, so that each inflates once */
    CHUNK_CACHE_SLOTS = 65521,
    MAX_LISTED_BYTES = 300
};

typedef struct {
    const HeatArrayFile *array;
    hid_t file, dataset, space;
    int rank;
} Dataset;

static HeatStatus read_doubles(void *context, HeatBox part, void *values, HeatError *error)
{
    const Dataset *from = context;
    hsize_t start[3] = {0};
    hsize_t extent[3] = {0};
    for (int axis = 0; axis < from->rank; axis++) {
        start[from->rank - 1 - axis] = (hsize_t)part.lo[axis];
        extent[from->rank - 1 - axis] = (hsize_t)heat_box_extent(part, axis);
    }
    if (heat_box_is_empty(part)) {
        return HEAT_OK;
    }
    const HeatHdf5Voice voice = heat_hdf5_silence();
    const hid_t memory = H5Screate_simple(from->rank, extent, NULL);
    const bool good =
        H5Sselect_hyperslab(from->space, H5S_SELECT_SET, start, NULL, extent, NULL) >= 0 &&
        H5Dread(from->dataset, H5T_NATIVE_DOUBLE, memory, from->space, H5P_DEFAULT, values) >= 0;
    heat_hdf5_close(memory);
    heat_hdf5_restore(voice);
    return good ? HEAT_OK
                : heat_volume_refuse(error, from->array->path,
                                     "cannot read '%s': it is damaged, or compressed with a filter "
                                     "that this HDF5 lacks (gzip is always there)",
                                     from->array->dataset);
}

/* By way of doubles, because HDF5 would silently clip or round a value that is no label. */
static HeatStatus read_labels(void *context, HeatBox box, void *values, HeatError *error)
{
    const Dataset *from = context;
    const HeatSampleType type = {.bits = 64, .is_real = true};
    const int64_t limit = heat_least(heat_box_count(box), HEAT_STREAM_CELLS);
    double *samples = heat_allocate((size_t)limit, sizeof *samples, error);
    HeatStatus status = samples ? HEAT_OK : HEAT_FAILED;
    uint16_t *labels = values;
    for (int64_t n = 0; status == HEAT_OK && n < heat_stream_part_count(box, limit); n++) {
        const HeatBox part = heat_stream_part(box, limit, n);
        status = read_doubles(context, part, samples, error);
        if (status == HEAT_OK) {
            status = heat_samples_to_labels(type, samples, 0, heat_box_count(part), labels,
                                            from->array->path, error);
        }
        labels += heat_box_count(part);
    }
    free(samples);
    return status;
}

static void close_dataset(void *context)
{
    Dataset *from = context;
    const HeatHdf5Voice voice = heat_hdf5_silence();
    heat_hdf5_close(from->space);
    heat_hdf5_close(from->dataset);
    heat_hdf5_close(from->file);
    heat_hdf5_restore(voice);
    free(from);
}

/* Fails on an object that will not open. */
static herr_t list_dataset(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    if (link->type != H5L_TYPE_HARD) {
        return 0;
    }
    HeatText *names = context;
    const hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0) {
        return -1;
    }
    if (H5Iget_type(object) == H5I_DATASET) {
        heat_text_add(names, "%s/%s", names->length ? ", " : "", name);
    }
    heat_hdf5_close(object);
    return names->length > MAX_LISTED_BYTES;
}

static HeatStatus refuse_name(const Dataset *from, HeatError *error)
{
    HeatText names = {0};
    const bool is_damaged =
        H5Lvisit(from->file, H5_INDEX_NAME, H5_ITER_INC, list_dataset, &names) < 0;
    const char *held = names.length ? heat_text_get(&names) : "none";
    if (is_damaged) {
        heat_volume_record(error, from->array->path, "the HDF5 file is damaged");
    } else if (from->array->dataset) {
        heat_volume_record(error, from->array->path, "has no dataset '%.100s'; it holds %s",
                           from->array->dataset, held);
    } else {
        heat_volume_record(error, from->array->path, "name one in grid.dataset; it holds %s", held);
    }
    heat_text_free(&names);
    return HEAT_BAD_INPUT;
}

static HeatStatus find_dataset(Dataset *from, HeatError *error)
{
    const hid_t access = heat_hdf5_access();
    H5Pset_cache(access, 0, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1);
    from->file = H5Fopen(from->array->path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (from->file < 0) {
        return heat_volume_refuse(error, from->array->path,
                                  "not an HDF5 file, or a truncated or damaged one");
    }
    if (from->array->dataset) {
        from->dataset = H5Dopen2(from->file, from->array->dataset, H5P_DEFAULT);
    }
    return from->dataset >= 0 ? HEAT_OK : refuse_name(from, error);
}

static HeatStatus measure(Dataset *from, int64_t count[3], HeatError *error)
{
    const HeatArrayFile *array = from->array;
    const hid_t type = H5Dget_type(from->dataset);
    const H5T_class_t kind = H5Tget_class(type);
    H5Tclose(type);
    from->space = H5Dget_space(from->dataset);
    from->rank = H5Sget_simple_extent_ndims(from->space);
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) || from->rank < 1 ||
        from->rank > 3) {
        return heat_volume_refuse(error, array->path,
                                  "'%s' is not an array of numbers with 1, 2 or 3 axes",
                                  array->dataset);
    }
    hsize_t extent[3] = {0};
    hsize_t most[3] = {0};
    H5Sget_simple_extent_dims(from->space, extent, most);
    for (int axis = 0; axis < 3; axis++) {
        if (extent[axis] > most[axis]) { /* the chunks that it lacks would read as zeros */
            return heat_volume_refuse(error, array->path, "the shape of '%s' is damaged",
                                      array->dataset);
        }
        count[axis] = axis < from->rank ? (int64_t)extent[from->rank - 1 - axis] : 1;
    }
    /* It would read as zeros, with no error. A virtual dataset's values lie in other files. */
    const hid_t creation = H5Dget_create_plist(from->dataset);
    const bool is_virtual = H5Pget_layout(creation) == H5D_VIRTUAL;
    H5Pclose(creation);
    return is_virtual || H5Dget_storage_size(from->dataset) > 0
               ? HEAT_OK
               : heat_volume_refuse(error, array->path, "'%s' was never written", array->dataset);
}

HeatStatus heat_dataset_open(const HeatArrayFile *array, bool as_labels, HeatVolume *volume,
                             HeatError *error)
{
    Dataset *from = heat_allocate(1, sizeof *from, error);
    if (!from) {
        return HEAT_FAILED;
    }
    *from = (Dataset){.array = array, .file = -1, .dataset = -1, .space = -1};
    volume->source = (HeatSource){as_labels ? read_labels : read_doubles, from};
    volume->close = close_dataset;
    const HeatHdf5Voice voice = heat_hdf5_silence();
    HeatStatus status = find_dataset(from, error);
    status = status == HEAT_OK ? measure(from, volume->count, error) : status;
    heat_hdf5_restore(voice);
    return status;
}
