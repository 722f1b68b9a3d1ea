#include "base/stream.h"

#include <stdlib.h>
#include <string.h>

static HeatStatus read_host_array(void *context, HeatBox part, void *values, HeatError *error)
{
    (void)error;
    const HeatHostArray *array = context;
    const int64_t size = array->cell_bytes;
    const int64_t row_bytes = heat_box_extent(part, 0) * size;
    const HeatBox row_starts = heat_box_slab(part, 0, part.lo[0], part.lo[0] + (row_bytes > 0));
    HEAT_FOR_CELLS (row_starts, i, j, k) {
        memcpy((char *)values + size * heat_box_offset(part, i, j, k),
               (const char *)array->values + size * heat_box_offset(array->box, i, j, k),
               (size_t)row_bytes);
    }
    return HEAT_OK;
}

HeatSource heat_host_array_source(const HeatHostArray *array)
{
    return (HeatSource){read_host_array, (void *)array};
}

/* The extents of a full part, and how many parts lie along each axis. */
static void cut(HeatBox box, int64_t limit, int64_t size[3], int64_t count[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const int64_t extent = heat_box_extent(box, axis);
        size[axis] = heat_most(heat_least(extent, limit), 1);
        count[axis] = size[axis] > 1 ? heat_parts(extent, size[axis]) : extent;
        limit /= heat_most(extent, 1);
    }
}

int64_t heat_stream_part_count(HeatBox box, int64_t limit)
{
    int64_t size[3];
    int64_t count[3];
    cut(box, limit, size, count);
    return count[0] * count[1] * count[2];
}

HeatBox heat_stream_part(HeatBox box, int64_t limit, int64_t index)
{
    int64_t size[3];
    int64_t count[3];
    cut(box, limit, size, count);
    if (count[0] == 0 || count[1] == 0 || count[2] == 0 ||
        index >= count[0] * count[1] * count[2]) {
        return heat_box_of_size(0, 0, 0);
    }
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] += index % count[axis] * size[axis];
        box.hi[axis] = heat_least(box.hi[axis], box.lo[axis] + size[axis]);
        index /= count[axis];
    }
    return box;
}

HeatStatus heat_stream_copy(HeatBox box, int64_t cell_bytes, HeatSource source, HeatSink sink,
                            HeatError *error)
{
    void *values = heat_allocate(heat_stream_buffer_cells(box), (size_t)cell_bytes, error);
    HEAT_FOR_PARTS (box, part) {
        if (error->status == HEAT_OK &&
            source.read(source.context, part, values, error) == HEAT_OK) {
            sink.write(sink.context, part, values, error);
        }
    }
    free(values);
    return error->status;
}
