/* Running a kernel of kernels/table.h over a box. */
#ifndef HEAT_LAUNCH_H
#define HEAT_LAUNCH_H

#include "offload/device.h"
#include "offload/kernels/table.h"

#include <stddef.h>

HEAT_BEGIN_C

typedef struct {
    HeatKernel kernel;
    const void *args; /* the kernel's struct; copied before the launch returns */
    HeatBox box;      /* may be empty */
    HeatSpan arrays[HEAT_MAX_ARRAYS];
    HeatSpan result; /* where a reduction leaves its tallies, as doubles */
    HeatQueue queue;
} HeatLaunch;

/* A kernel's line in the table. */
typedef struct {
    size_t args_bytes;
    int rows, tallies;
    HeatFold fold;
} HeatKernelInfo;

HeatKernelInfo heat_kernel_info(HeatKernel kernel);

/* Queues the kernel. The order in which tallies are combined depends on the back end and the box
 * alone, so a reduction gives the same bits every time. */
void heat_device_launch(HeatDevice *device, const HeatLaunch *launch);

/* Launches a reduction and waits for it. `tallies` gets as many values as the kernel has; they are
 * NaN if the device has failed. launch->result is not used. */
void heat_device_reduce(HeatDevice *device, const HeatLaunch *launch, double *tallies);

/* A launch on the main queue, and a reduction that waits:
 *
 *     HEAT_LAUNCH(device, copy, &args, box, .from = old, .to = field);
 *     HEAT_REDUCE(device, tallies, range, &args, box, .field = field, .kinds = kinds);
 *
 * They compile only with the kernel's own struct of scalars, and with each of its arrays given
 * once, by its name, and of its type. */
#define HEAT_LAUNCH(device, ...) heat_device_launch(device, HEAT_LAUNCH_OF(__VA_ARGS__))
#define HEAT_REDUCE(device, tallies, ...) \
    heat_device_reduce(device, HEAT_LAUNCH_OF(__VA_ARGS__), tallies)

/* The same, not yet queued: a HeatLaunch *, which lasts to the end of the block. */
#define HEAT_LAUNCH_OF(name, ...) HEAT_BIND(HEAT_KERNEL_##name, name, __VA_ARGS__)
#define HEAT_LAUNCH_OF_FORM(family, form, ...) \
    HEAT_BIND((HeatKernel)(HEAT_FAMILY_##family + (form)), family, __VA_ARGS__)

/* A pointer of the wrong type may only earn a warning, but _Generic refuses it. */
#define HEAT_BIND(kernel_, name, args_, box_, ...)                            \
    heat_launch_bind(                                                         \
        &(HeatLaunch){.kernel = (kernel_),                                    \
                      .args = _Generic(*(args_), HeatArgsOf_##name: (args_)), \
                      .box = (box_)},                                         \
        &(HeatArraysOf_##name){__VA_ARGS__},                                  \
        HEAT_COUNT_ARRAYS(name, HEAT_ELEVENTH(__VA_ARGS__, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)))
#define HEAT_ELEVENTH(a, b, c, d, e, f, g, h, i, j, eleventh, ...) eleventh
#define HEAT_COUNT_ARRAYS(name, count)                                                  \
    sizeof(struct {                                                                     \
        _Static_assert(sizeof(HeatArraysOf_##name) == (1 + (count)) * sizeof(HeatSpan), \
                       "kernel " #name " takes another number of arrays");              \
        char one_for_each[count];                                                       \
    })

/* With the count right, an array can only be missing if another is named twice. */
#if !defined(__cplusplus) && !defined(__NVCOMPILER)
#pragma GCC diagnostic error "-Woverride-init"
#endif

/* Copies the `count` arrays of a kernel's HeatArraysOf struct into the launch, and returns that. */
HeatLaunch *heat_launch_bind(HeatLaunch *launch, const void *arrays, size_t count);

HEAT_END_C

#endif
