#include "offload/block.h"

#include "base/stream.h"
#include "offload/launch.h"

enum {
    ALIGN = 16 /* doubles in the 128 bytes that a GPU fetches together */
};

static HeatBlock lay_out(HeatBox owned, int dims, const int depth[3], int64_t align)
{
    HeatBlock block = {.dims = dims, .owned = owned, .stored = owned};
    if (heat_box_is_empty(owned)) {
        return block;
    }
    for (int axis = 0; axis < 3; axis++) {
        const int ghosts = axis < dims ? depth[axis] : 0;
        block.stored.lo[axis] -= ghosts;
        block.stored.hi[axis] += ghosts;
    }
    /* A row's low ghosts share a line with the end of the row before it. */
    const int64_t lead = heat_parts(depth[0], align) * align - depth[0];
    const int64_t row = heat_parts(heat_box_extent(block.stored, 0), align) * align;
    const int64_t plane = row * heat_box_extent(block.stored, 1);
    block.layout = (HeatLayout){.row = dims > 1 ? row : 0, .plane = dims > 2 ? plane : 0};
    block.layout.origin = lead - heat_layout_at(block.layout, block.stored.lo[0],
                                                block.stored.lo[1], block.stored.lo[2]);
    block.items = heat_parts(lead + plane * heat_box_extent(block.stored, 2), ALIGN) * ALIGN;
    return block;
}

HeatBlock heat_block_make(HeatBox owned, int dims, int depth)
{
    return lay_out(owned, dims, (int[3]){depth, depth, depth}, ALIGN);
}

HeatBlock heat_block_make_uneven(HeatBox owned, int dims, const int depth[3])
{
    return lay_out(owned, dims, depth, ALIGN);
}

HeatBlock heat_block_make_compact(HeatBox owned, int dims)
{
    const int64_t width = heat_box_extent(owned, 0);
    const int64_t align = width <= 2 ? 4 : width <= HEAT_NARROW_ROW ? 8 : ALIGN;
    return lay_out(owned, dims, (int[3]){1, 1, 1}, align);
}

void heat_block_locate(const HeatBlock *block, int64_t at, int64_t cell[3])
{
    const int64_t *lo = block->stored.lo;
    at -= heat_layout_at(block->layout, lo[0], lo[1], lo[2]);
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t stride = heat_layout_stride(block->layout, axis);
        const int64_t steps = stride ? at / stride : 0;
        cell[axis] = lo[axis] + steps;
        at -= steps * stride;
    }
}

HeatSpan heat_block_allocate(HeatDevice *device, const HeatBlock *block, int item_bytes)
{
    return heat_device_allocate(device, block->items * item_bytes);
}

static void copy(HeatDevice *device, int item_bytes, HeatCopyArgs args, HeatBox box, HeatSpan from,
                 HeatSpan to)
{
    if (item_bytes == 1) {
        HEAT_LAUNCH(device, copy_bytes, &args, box, .from = HEAT_AS(uint8_t, from),
                    .to = HEAT_AS(uint8_t, to));
    } else {
        HEAT_LAUNCH(device, copy, &args, box, .from = HEAT_AS(double, from),
                    .to = HEAT_AS(double, to));
    }
}

void heat_block_read(HeatDevice *device, const HeatBlock *block, HeatSpan array, int item_bytes,
                     HeatBox part, void *values)
{
    char *next = values;
    for (int64_t n = 0; n < heat_stream_part_count(part, HEAT_STREAM_CELLS); n++) {
        const HeatBox box = heat_stream_part(part, HEAT_STREAM_CELLS, n);
        const int64_t bytes = heat_box_count(box) * item_bytes;
        const HeatSpan dense = heat_device_staging(device, bytes);
        copy(device, item_bytes, (HeatCopyArgs){block->layout, heat_layout_dense(box)}, box, array,
             dense);
        heat_device_download(device, HEAT_QUEUE_MAIN, next, dense, bytes);
        next += bytes;
    }
    heat_device_wait(device, HEAT_QUEUE_MAIN);
}

void heat_block_write(HeatDevice *device, const HeatBlock *block, HeatSpan array, int item_bytes,
                      HeatBox part, const void *values)
{
    const char *next = values;
    for (int64_t n = 0; n < heat_stream_part_count(part, HEAT_STREAM_CELLS); n++) {
        const HeatBox box = heat_stream_part(part, HEAT_STREAM_CELLS, n);
        const int64_t bytes = heat_box_count(box) * item_bytes;
        const HeatSpan dense = heat_device_staging(device, bytes);
        heat_device_upload(device, HEAT_QUEUE_MAIN, dense, next, bytes);
        copy(device, item_bytes, (HeatCopyArgs){heat_layout_dense(box), block->layout}, box, dense,
             array);
        next += bytes;
    }
    heat_device_wait(device, HEAT_QUEUE_MAIN);
}

void heat_block_copy(HeatDevice *device, const HeatBlock *block, HeatBox box,
                     HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    const HeatCopyArgs args = {block->layout, block->layout};
    HEAT_LAUNCH(device, copy, &args, box, .from = from, .to = to);
}
