/* Voxels with no structure around them: a raw file, or the body of a large ImageJ stack. */
#include "disk.h"
#include "reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    HeatRawLayout layout;
    HeatBox whole;
    int descriptor;
} Raw;

static HeatStatus read_run(const Raw *raw, int64_t first, int64_t count, uint16_t *labels,
                           HeatError *error)
{
    const HeatRawLayout *layout = &raw->layout;
    unsigned char *bytes = (unsigned char *)labels;
    const int failure = heat_disk_read(raw->descriptor, bytes, count * layout->bytes,
                                       layout->offset + first * layout->bytes);
    if (failure) {
        return heat_volume_refuse(error, layout->path, "%s",
                                  failure == ENODATA ? "the file is truncated" : strerror(failure));
    }
    /* Backwards, so that bytes can widen in place. */
    const bool big = layout->big_endian;
    for (int64_t n = count - 1; n >= 0; n--) {
        labels[n] = layout->bytes == 1 ? bytes[n]
                                       : (uint16_t)(bytes[2 * n + !big] << 8 | bytes[2 * n + big]);
    }
    return HEAT_OK;
}

static HeatStatus read_part(void *context, HeatBox part, void *values, HeatError *error)
{
    const Raw *raw = context;
    const int64_t width = heat_box_extent(part, 0);
    const int64_t rows = width == raw->whole.hi[0] ? heat_box_extent(part, 1) : 1; /* in a run */
    for (int64_t k = part.lo[2]; k < part.hi[2]; k++) {
        for (int64_t j = part.lo[1]; j < part.hi[1]; j += rows) {
            HEAT_TRY(read_run(raw, heat_box_offset(raw->whole, part.lo[0], j, k), rows * width,
                              (uint16_t *)values + heat_box_offset(part, part.lo[0], j, k), error));
        }
    }
    return HEAT_OK;
}

static void close_raw(void *context)
{
    Raw *raw = context;
    if (raw->descriptor >= 0) {
        close(raw->descriptor);
    }
    free(raw);
}

HeatStatus heat_raw_open(const HeatRawLayout *layout, HeatVolume *volume, HeatError *error)
{
    const int64_t *count = volume->count;
    Raw *raw = heat_allocate(1, sizeof *raw, error);
    if (!raw) {
        return HEAT_FAILED;
    }
    *raw = (Raw){*layout, heat_box_of_size(count[0], count[1], count[2]),
                 open(layout->path, O_RDONLY | O_CLOEXEC)};
    volume->source = (HeatSource){read_part, raw};
    volume->close = close_raw;
    struct stat facts;
    if (raw->descriptor < 0 || fstat(raw->descriptor, &facts) != 0) {
        return heat_volume_refuse(error, layout->path, "%s", strerror(errno));
    }
    const double needed = (double)count[0] * (double)count[1] * (double)count[2] * layout->bytes;
    const double present = (double)(facts.st_size - layout->offset);
    if (present < needed || (present > needed && !layout->may_have_tail)) {
        return heat_volume_refuse(error, layout->path,
                                  "has %.0f bytes of voxels, but %" PRId64 " x %" PRId64
                                  " x %" PRId64 " of uint%d take %.0f: %s",
                                  present, count[0], count[1], count[2], 8 * layout->bytes, needed,
                                  layout->may_have_tail
                                      ? "the file is truncated"
                                      : "the shape or the type is wrong, or the file is truncated");
    }
    return HEAT_OK;
}
