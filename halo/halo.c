#include "halo.h"

#include "clock.h"
#include "halo_plan.h"
#include "launch.h"

#include <stdlib.h>

struct HeatHalo {
    HeatTransport *transport;
    HeatDevice *device;
    HeatHaloPlan plan;
    HeatBlock block;
    int depth, item_bytes;
    bool has_neighbour[3][2];
    HeatSpan pieces;
    HeatSpan buffer; /* what the kernels pack into and unpack from */
    char *pinned;    /* of a staged halo */
    bool copies;     /* between the two. On an APU the kernels use `pinned` in place */
    char *messages;  /* what MPI sees */
    int request_count;
    MPI_Request requests[2 * HEAT_DIRECTIONS];
};

static void allocate_buffers(HeatHalo *halo)
{
    HeatDevice *device = halo->device;
    const HeatHaloPlan *plan = &halo->plan;
    const bool staged = !halo->transport->is_direct && plan->remote_items > 0;
    const bool is_apu = device->info.is_gpu && device->info.is_host_memory;
    halo->pieces = heat_device_duplicate(device, plan->pieces,
                                         2 * plan->piece_count * (int64_t)sizeof(HeatPiece));
    halo->copies = staged && !is_apu;
    if (staged) {
        halo->pinned = heat_device_allocate_pinned(device, plan->items * halo->item_bytes);
    }
    halo->buffer = staged && is_apu ? (HeatSpan){.handle = halo->pinned}
                                    : heat_device_allocate(device, plan->items * halo->item_bytes);
    halo->messages = staged ? halo->pinned : heat_span_pointer(halo->buffer);
}

HeatStatus heat_halo_create(HeatTransport *transport, const HeatBlock *block, int depth,
                            int item_bytes, HeatHalo **created, HeatError *error)
{
    HeatHalo *halo = *created = heat_allocate(1, sizeof *halo, error);
    if (!halo) {
        return HEAT_FAILED;
    }
    *halo = (HeatHalo){.transport = transport,
                       .device = transport->device,
                       .block = *block,
                       .depth = depth,
                       .item_bytes = item_bytes};
    const int rank = transport->comm->rank;
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        int step[3] = {0};
        step[wall / 2] = wall % 2 ? 1 : -1;
        halo->has_neighbour[wall / 2][wall % 2] =
            heat_decomp_neighbour(transport->decomp, rank, step) >= 0;
    }
    HEAT_TRY(heat_halo_plan(transport->decomp, rank, block, depth, transport->self_through_mpi,
                            &halo->plan, error));
    allocate_buffers(halo);
    free(halo->plan.pieces);
    halo->plan.pieces = NULL;
    return heat_device_report(halo->device, error);
}

void heat_halo_destroy(HeatHalo *halo)
{
    if (!halo) {
        return;
    }
    heat_device_free(halo->device, &halo->pieces);
    if (halo->buffer.handle != halo->pinned) {
        heat_device_free(halo->device, &halo->buffer);
    }
    heat_device_free_pinned(halo->device, halo->pinned);
    free(halo->plan.pieces);
    free(halo);
}

bool heat_halo_crosses(const HeatDecomp *decomp, int axis)
{
    return decomp->parts[axis] > 1 || decomp->periodic[axis];
}

int64_t heat_halo_max_depth(const HeatDecomp *decomp)
{
    int64_t depth = INT64_MAX;
    for (int axis = 0; axis < decomp->dims; axis++) {
        if (heat_halo_crosses(decomp, axis)) {
            depth = heat_least(depth, decomp->count[axis] / decomp->parts[axis]);
        }
    }
    return depth;
}

int64_t heat_halo_estimate_bytes(const HeatDecomp *decomp, int depth, int item_bytes)
{
    const HeatBox owned = heat_decomp_box(decomp, 0);
    HeatBox grown = owned;
    for (int axis = 0; axis < decomp->dims; axis++) {
        const int sides = decomp->periodic[axis] ? 2 : (int)heat_least(decomp->parts[axis] - 1, 2);
        grown.hi[axis] += (int64_t)sides * depth;
    }
    return 2 * (heat_box_count(grown) - heat_box_count(owned)) * item_bytes;
}

bool heat_halo_sends_messages(const HeatHalo *halo)
{
    return halo->plan.remote_items > 0;
}

static HeatBox shrink(const HeatHalo *halo, const int64_t grain[3])
{
    HeatBox inner = halo->block.owned;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t thickness = heat_most(halo->depth, grain[axis]);
        inner.lo[axis] += halo->has_neighbour[axis][0] ? thickness : 0;
        inner.hi[axis] -= halo->has_neighbour[axis][1] ? thickness : 0;
    }
    return inner;
}

HeatBox heat_halo_interior(const HeatHalo *halo)
{
    return shrink(halo, (int64_t[3]){0});
}

static void move_pieces(HeatHalo *halo, HeatSpan array, HeatQueue queue, bool unpacks)
{
    const int64_t count = halo->plan.piece_count;
    const HeatPackArgs args = {halo->block.layout.row, halo->item_bytes, unpacks};
    HeatLaunch *launch =
        HEAT_LAUNCH_OF(pack, &args, heat_box_of_size(HEAT_PIECE_CELLS, count, 1),
                       heat_span_add(halo->pieces, unpacks * count * (int64_t)sizeof(HeatPiece)),
                       unpacks ? halo->buffer : array, unpacks ? array : halo->buffer);
    launch->queue = queue;
    heat_device_launch(halo->device, launch);
}

static void pack(HeatHalo *halo, HeatSpan array, HeatQueue queue)
{
    move_pieces(halo, array, queue, false);
    if (halo->copies) {
        heat_device_download(halo->device, queue, halo->pinned, halo->buffer,
                             halo->plan.remote_items * halo->item_bytes);
    }
}

/* A message's tag is the direction it travels in, which tells two from the same rank apart. */
static void post_messages(HeatHalo *halo)
{
    MPI_Datatype type = halo->item_bytes == 8   ? MPI_UINT64_T
                        : halo->item_bytes == 4 ? MPI_UINT32_T
                                                : MPI_UINT8_T;
    MPI_Comm mpi = halo->transport->comm->mpi;
    halo->request_count = 0;
    for (int sends = 0; sends < 2; sends++) {
        for (int n = 0; n < halo->plan.neighbour_count; n++) {
            const HeatNeighbour *other = &halo->plan.neighbours[n];
            if (other->is_local) {
                continue;
            }
            MPI_Request *request = &halo->requests[halo->request_count++];
            if (sends) {
                MPI_Isend(halo->messages + other->sent * halo->item_bytes, (int)other->count, type,
                          other->rank, other->direction, mpi, request);
            } else {
                MPI_Irecv(halo->messages + other->received * halo->item_bytes, (int)other->count,
                          type, other->rank, HEAT_DIRECTIONS - 1 - other->direction, mpi, request);
            }
        }
    }
}

static void receive_and_unpack(HeatHalo *halo, HeatSpan array, HeatQueue queue)
{
    MPI_Status statuses[HEAT_LENGTH(halo->requests)];
    MPI_Waitall(halo->request_count, halo->requests, statuses);
    if (halo->copies) {
        const int64_t bytes = halo->plan.remote_items * halo->item_bytes;
        heat_device_upload(halo->device, queue, heat_span_add(halo->buffer, bytes),
                           halo->pinned + bytes, bytes);
    }
    move_pieces(halo, array, queue, true);
}

void heat_halo_exchange(HeatHalo *halo, HeatSpan array)
{
    if (!heat_halo_sends_messages(halo)) {
        move_pieces(halo, array, HEAT_QUEUE_MAIN, false);
        move_pieces(halo, array, HEAT_QUEUE_MAIN, true);
        return;
    }
    HeatDevice *device = halo->device;
    heat_range_push(&device->ranges, "halo");
    double start = heat_clock_now();
    pack(halo, array, HEAT_QUEUE_MAIN);
    /* MPI knows nothing of queues: it must not read a buffer that is still being packed. */
    heat_device_wait(device, HEAT_QUEUE_MAIN);
    if (device->info.is_asynchronous) {
        start = heat_clock_now(); /* that wait was mostly for earlier kernels */
    }
    post_messages(halo);
    receive_and_unpack(halo, array, HEAT_QUEUE_MAIN);
    halo->transport->seconds += heat_clock_now() - start;
    heat_range_pop(&device->ranges);
}

/* Peels the slabs off `box` until `inner` is left, z first, so that the strided ones are least. */
static int launch_slabs(const HeatOverlap *work, HeatBox inner)
{
    HeatBox box = work->box;
    int part = 1;
    for (int axis = 2; axis >= 0; axis--) {
        const HeatBox slabs[] = {heat_box_slab(box, axis, box.lo[axis], inner.lo[axis]),
                                 heat_box_slab(box, axis, inner.hi[axis], box.hi[axis])};
        for (int side = 0; side < 2; side++) {
            if (!heat_box_is_empty(slabs[side])) {
                work->launch(work->context, slabs[side], HEAT_QUEUE_HALO, part++);
            }
        }
        box = heat_box_slab(box, axis, inner.lo[axis], inner.hi[axis]);
    }
    return part;
}

int heat_halo_overlap(HeatHalo *halo, HeatSpan array, const HeatOverlap *work)
{
    const HeatBox inner = heat_box_intersect(shrink(halo, work->grain), work->box);
    if (!heat_halo_sends_messages(halo) || 2 * heat_box_count(inner) <= heat_box_count(work->box)) {
        heat_halo_exchange(halo, array);
        work->launch(work->context, work->box, HEAT_QUEUE_MAIN, 0);
        return 1;
    }
    HeatDevice *device = halo->device;
    double start = heat_clock_now();
    heat_device_follow(device, HEAT_QUEUE_HALO, HEAT_QUEUE_MAIN);
    pack(halo, array, HEAT_QUEUE_HALO);
    /* Whichever of the interior and the messages lets the host go on is started first. */
    if (device->info.is_asynchronous) {
        work->launch(work->context, inner, HEAT_QUEUE_MAIN, 0);
        heat_device_wait(device, HEAT_QUEUE_HALO);
        start = heat_clock_now();
        post_messages(halo);
    } else {
        post_messages(halo);
        halo->transport->seconds += heat_clock_now() - start;
        work->launch(work->context, inner, HEAT_QUEUE_MAIN, 0);
        start = heat_clock_now();
    }
    heat_range_push(&device->ranges, "halo");
    receive_and_unpack(halo, array, HEAT_QUEUE_HALO);
    heat_range_pop(&device->ranges);
    if (!heat_device_is_busy(device, HEAT_QUEUE_MAIN)) {
        halo->transport->seconds += heat_clock_now() - start;
    }
    const int parts = launch_slabs(work, inner);
    heat_device_follow(device, HEAT_QUEUE_MAIN, HEAT_QUEUE_HALO);
    return parts;
}
