#include "offload/launch.h"

#include "base/stream.h"
#include "offload/backends/backend.h"

#include <string.h>

enum {
    MOST_POINTS = 1 << 30,
    FAN_IN = 64 /* partial results that one point of `fold` combines */
};

static const HeatKernelInfo kernels[] = {
#define DESCRIBE(name, Args, rows, tallies, fold) {sizeof(Args), rows, tallies, fold},
    HEAT_KERNELS(DESCRIBE)
#undef DESCRIBE
};

HeatKernelInfo heat_kernel_info(HeatKernel kernel)
{
    return kernels[kernel];
}

HeatLaunch *heat_launch_bind(HeatLaunch *launch, const void *arrays, size_t count)
{
    memcpy(launch->arrays, (const HeatSpan *)arrays + 1, count * sizeof(HeatSpan));
    return launch;
}

/* A queue's scratch holds the launcher's partial results, a smaller space to fold them into, and
 * the result of heat_device_reduce. */
static int64_t stage_bytes(const HeatDevice *device, int stage)
{
    const int64_t count = device->backend->max_partials;
    return (stage ? heat_parts(count, FAN_IN) : count) * HEAT_MAX_TALLIES * (int64_t)sizeof(double);
}

static HeatSpan scratch(HeatDevice *device, HeatQueue queue, int stage)
{
    const int64_t offsets[] = {0, stage_bytes(device, 0),
                               stage_bytes(device, 0) + stage_bytes(device, 1)};
    if (!device->partials[queue].handle) {
        device->partials[queue] =
            heat_device_allocate(device, offsets[2] + HEAT_MAX_TALLIES * (int64_t)sizeof(double));
    }
    return heat_span_add(device->partials[queue], offsets[stage]);
}

/* In parts, if need be, so that launchers can count in 32 bits. */
static void launch_without_tallies(HeatDevice *device, const HeatLaunch *launch)
{
    const int64_t parts = heat_stream_part_count(launch->box, MOST_POINTS);
    HeatLaunch part = *launch;
    for (int64_t n = 0; n < parts && device->error.status == HEAT_OK; n++) {
        part.box = heat_stream_part(launch->box, MOST_POINTS, n);
        device->backend->launch(device, &part, (HeatSpan){0});
    }
}

/* Combines `count` partial results by a tree of plain kernels. So no launcher needs its model's
 * reductions, whose order is unspecified and whose maximum drops NaN. */
static void fold(HeatDevice *device, const HeatLaunch *launch, int64_t count)
{
    int stage = 0;
    do {
        const HeatFoldArgs args = {.inputs = count,
                                   .outputs = heat_most(heat_parts(count, FAN_IN), 1),
                                   .fold = kernels[launch->kernel].fold};
        const HeatBox box = heat_box_of_size(args.outputs, kernels[launch->kernel].tallies, 1);
        const HeatSpan from = scratch(device, launch->queue, stage);
        const HeatSpan to =
            args.outputs == 1 ? launch->result : scratch(device, launch->queue, !stage);
        HeatLaunch *step = HEAT_LAUNCH_OF(fold, &args, box, .from = HEAT_AS(double, from),
                                          .to = HEAT_AS(double, to));
        step->queue = launch->queue;
        launch_without_tallies(device, step);
        count = args.outputs;
        stage = !stage;
    } while (count > 1);
}

void heat_device_launch(HeatDevice *device, const HeatLaunch *launch)
{
    if (kernels[launch->kernel].tallies == 0) {
        launch_without_tallies(device, launch);
        return;
    }
    const HeatSpan partials = scratch(device, launch->queue, 0);
    if (device->error.status == HEAT_OK) {
        const bool is_empty = heat_box_is_empty(launch->box);
        fold(device, launch, is_empty ? 0 : device->backend->launch(device, launch, partials));
    }
}

void heat_device_reduce(HeatDevice *device, const HeatLaunch *launch, double *tallies)
{
    const int count = kernels[launch->kernel].tallies;
    HeatLaunch own = *launch;
    own.result = scratch(device, launch->queue, 2);
    heat_device_launch(device, &own);
    heat_device_download(device, own.queue, tallies, own.result, count * (int64_t)sizeof(double));
    if (heat_device_wait(device, own.queue) != HEAT_OK) {
        for (int n = 0; n < count; n++) {
            tallies[n] = NAN;
        }
    }
}
