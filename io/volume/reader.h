/* What the readers of the several formats share. Private to io/volume. */
#ifndef HEAT_VOLUME_READER_H
#define HEAT_VOLUME_READER_H

#include "io/volume/volume.h"

/* A reader's `open` fills this in. Once it has set `close`, that is called even if `open` fails. */
struct HeatVolume {
    int64_t count[3];
    int64_t cell_bytes; /* of what the source gives */
    int64_t chunk[3];   /* the extents of what is stored, and so must be read, as one; or 0 */
    bool z_is_fastest;  /* the source then takes z for x, and x for z */
    HeatSource source;
    void (*close)(void *context);

    /* Once it is laid on a refined grid, `source` repeats each value that `unrefined` gives. */
    HeatSource unrefined;
    int64_t refine[3]; /* along the axes of `source` */
};

#define heat_volume_refuse(error, path, ...) \
    (heat_volume_record(error, path, __VA_ARGS__), HEAT_BAD_INPUT)
void heat_volume_record(HeatError *error, const char *path, const char *format, ...)
    HEAT_PRINTF(3, 4);

typedef struct {
    enum {
        HEAT_VOLUME_RAW, /* or of no format that we know */
        HEAT_VOLUME_TIFF,
        HEAT_VOLUME_HDF5,
        HEAT_VOLUME_NPY,
        HEAT_VOLUME_FOREIGN
    } type;
    const char *refusal; /* of a foreign file, and of a raw one that is given no shape */
} HeatVolumeFormat;

HeatVolumeFormat heat_volume_identify(const char *path, int64_t file_bytes);

static inline int64_t heat_little_endian(const unsigned char *bytes, int count)
{
    int64_t value = 0;
    while (count-- > 0) {
        value = value << 8 | bytes[count];
    }
    return value;
}

enum {
    HEAT_VOLUME_MAX_AXES = 32 /* as in HDF5 */
};

#define HEAT_VOLUME_AXES_RULE "its shape is not (nz, ny, nx), (ny, nx) or (nx), but for axes of 1"

/* Which axes of an array are x, y and z (-1: none), and their extents. Beyond three, axes of 1 are
 * passed over: those of a channel at the end, and then of a batch or a time from the start. */
bool heat_volume_find_axes(int axes, const int64_t *extent, int place[3], int64_t count[3]);

/* Turns `count` samples, from number `first` of `samples`, into labels. They are in this machine's
 * byte order. Refuses a value that is no label. */
HeatStatus heat_samples_to_labels(HeatSampleType type, const void *samples, int64_t first,
                                  int64_t count, uint16_t *labels, const char *path,
                                  HeatError *error);

/* Voxels of whole bytes, one after another. */
typedef struct {
    const char *path;
    int64_t offset;
    HeatSampleType sample;
    bool big_endian;
    bool z_is_fastest;  /* else x is */
    bool may_have_tail; /* other bytes may follow the voxels */
} HeatRawLayout;

/* As a double, which a false shape cannot overflow. */
double heat_raw_voxel_bytes(HeatSampleType sample, const int64_t count[3]);

/* The strings must outlive the volume. A raw volume is given its `count`. So is a TIFF, unless it
 * is to `measure`, which checks every page's header. */
HeatStatus heat_raw_open(const HeatRawLayout *layout, HeatVolume *volume, HeatError *error);
HeatStatus heat_npy_open(const char *path, HeatVolume *volume, HeatError *error);
HeatStatus heat_tiff_open(const char *path, bool is_folder, bool measure, HeatVolume *volume,
                          HeatError *error);
HeatStatus heat_dataset_open(const HeatArrayFile *array, bool as_labels, HeatVolume *volume,
                             HeatError *error);

/* The paths of a folder's TIFF files, in natural order: s2.tif before s10.tif. */
typedef struct {
    char **paths;
    int count;
} HeatSlices;

HeatStatus heat_slices_list(const char *folder, HeatSlices *slices, HeatError *error);
void heat_slices_free(HeatSlices *slices);

#endif
