/* Cuts a pass into tiles that fit a core's cache, and shares them among the host's threads. */
#include "offload/blocked/blockers.h"
#include "offload/blocked/cpu_tile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEPTH_3D = 8,
    LINE = 8,              /* doubles */
    TILES_PER_THREAD = 4,  /* so that a slow thread can take fewer */
    LAYERS_PER_STEP = 16,  /* a shorter tile spends too long filling its pipeline */
    CACHED_CELLS = 1 << 21 /* a larger box will have left the cache by the next pass */
};

/* A large tile repeats the least work at its edges, and a small or shallow one suits a core with
 * little cache to itself. The likeliest comes first. */
static const struct {
    int depth, width, height;
} SHAPES[2][4] = {{{16, 1024, 1}, {16, 256, 1}, {8, 512, 1}, {8, 256, 1}},
                  {{4, 256, 24}, {4, 512, 64}, {4, 128, 24}, {2, 256, 24}}};

/* Tiles along one axis: all but the last are `extent` long, and the first starts at `first`. */
typedef struct {
    int first, extent, count;
} Cut;

/* Equal parts of at most about `most` cells. */
static Cut cut_evenly(int first, int end, int64_t most, int multiple)
{
    const int64_t extent = heat_parts(end - first, heat_parts(end - first, most));
    const int rounded = (int)heat_parts(extent, multiple) * multiple;
    return (Cut){first, rounded, (int)heat_parts(end - first, rounded)};
}

static void cut_box(const HeatPass *pass, const HeatFrame *frame, int threads, Cut cuts[3])
{
    const int axis = pass->dims - 1;
    const int layers = frame->size[axis];
    /* Tiles meet between cache lines, so that no two threads write to one. */
    cuts[0] = cut_evenly(-(int)(frame->to & (LINE - 1)), frame->size[0],
                         SHAPES[pass->dims - 2][pass->shape].width, LINE);
    cuts[1] = pass->dims == 3 ? cut_evenly(0, frame->size[1], SHAPES[1][pass->shape].height, 1)
                              : (Cut){0, 1, 1};
    cuts[2] = (Cut){0, 1, 1};
    const int64_t across = (int64_t)cuts[0].count * cuts[1].count;
    const int64_t least = heat_parts(threads, across);
    const int64_t ideal = threads > 1 ? heat_parts(TILES_PER_THREAD * threads, across) : 1;
    const int64_t parts =
        heat_most(least, heat_least(ideal, layers / (LAYERS_PER_STEP * pass->steps)));
    cuts[axis] = cut_evenly(0, layers, pass->tile > 0 ? pass->tile : heat_parts(layers, parts), 1);
}

static void run_tile(HeatCpuTile tile, const Cut cuts[3], int64_t n, double *scratch)
{
    for (int axis = 0; axis < 3; axis++) {
        const int lo = cuts[axis].first + (int)(n % cuts[axis].count) * cuts[axis].extent;
        tile.cells[axis].lo = (int)heat_most(lo, 0);
        tile.cells[axis].hi = (int)heat_least(lo + cuts[axis].extent, tile.frame->size[axis]);
        n /= cuts[axis].count;
    }
    heat_cpu_tile_run(&tile, scratch);
}

static void run(HeatDevice *device, const HeatPass *pass)
{
    if (heat_box_is_empty(pass->box)) {
        return;
    }
    const HeatFrame frame = heat_frame_of(pass);
    const HeatCpuTile whole = {.frame = &frame,
                               .dims = pass->dims,
                               .steps = pass->steps,
                               .from = (const double *)pass->from.handle + frame.from,
                               .to = (double *)pass->to.handle + frame.to,
                               .scales = heat_span_pointer(pass->scales),
                               .bypass_cache = heat_box_count(pass->box) > CACHED_CELLS};
    Cut cuts[3];
    cut_box(pass, &frame, device->threads, cuts);
    const int64_t tiles = (int64_t)cuts[0].count * cuts[1].count * cuts[2].count;
    const size_t bytes =
        sizeof(double) *
        (size_t)heat_cpu_tile_scratch(pass->dims, pass->steps, cuts[0].extent, cuts[1].extent);
    bool failed = false;
#pragma omp parallel num_threads(device->threads) reduction(|| : failed)
    {
        double *scratch = aligned_alloc(LINE * sizeof(double), bytes);
        failed = !scratch;
        if (scratch) {
            memset(scratch, 0, bytes);
        }
#pragma omp for schedule(dynamic) nowait
        for (int64_t n = 0; n < tiles; n++) {
            if (scratch) {
                run_tile(whole, cuts, n, scratch);
            }
        }
        free(scratch);
    }
    if (failed) {
        heat_error_record(&device->error, HEAT_FAILED, "no memory for %zu bytes of tiles", bytes);
    }
}

static HeatBlocking plan(const HeatDevice *device, int dims, HeatBox block)
{
    (void)device;
    if (!heat_frame_fits(block)) {
        return (HeatBlocking){0};
    }
    HeatBlocking blocking = {.depths =
                                 heat_depths_up_to(dims == 2 ? HEAT_MAX_DEPTH : MOST_DEPTH_3D)};
    for (; blocking.count < HEAT_LENGTH(SHAPES[0]); blocking.count++) {
        const int shape = blocking.count;
        const int depth = SHAPES[dims - 2][shape].depth;
        const int width = SHAPES[dims - 2][shape].width;
        HeatTiling *tiling = &blocking.tilings[shape];
        if (dims == 2) {
            *tiling = (HeatTiling){depth, shape, {8 * depth, 2 * depth, 1}, ""};
            snprintf(tiling->name, sizeof tiling->name, "strips of %d columns", width);
        } else {
            *tiling = (HeatTiling){depth, shape, {8 * LINE, 4 * depth, 4 * depth}, ""};
            snprintf(tiling->name, sizeof tiling->name, "towers of %d x %d", width,
                     SHAPES[1][shape].height);
        }
    }
    return blocking;
}

const HeatBlocker heat_blocker_cpu = {plan, run, NULL};
