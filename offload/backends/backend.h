/* What a programming model must provide: memory management and a launcher. device.h says what the
 * operations mean. One that fails records it in device->error, and none is called after that,
 * except to free and close. */
#ifndef HEAT_BACKEND_H
#define HEAT_BACKEND_H

#include "offload/blocked/pass.h"
#include "offload/launch.h"

HEAT_BEGIN_C

struct HeatBackend {
    const char *name;
    int (*count_devices)(HeatError *why);
    HeatDeviceInfo (*describe)(int index);
    void (*open)(HeatDevice *device);
    void (*close)(HeatDevice *device);

    /* NULL if memory is short; any contents. */
    void *(*allocate)(HeatDevice *device, int64_t bytes);
    void (*release)(HeatDevice *device, void *handle);
    void (*upload)(HeatDevice *device, HeatQueue queue, HeatSpan to, const void *from,
                   int64_t bytes);
    void (*download)(HeatDevice *device, HeatQueue queue, void *to, HeatSpan from, int64_t bytes);
    bool (*fetch)(const HeatDevice *device, void *to, HeatSpan from, int64_t bytes);

    /* Runs the kernel over its box, which is not empty, and under 2^31 points unless it is a
     * reduction. A reduction leaves n <= max_partials partial results, tally t of the p-th at
     * partials[t * n + p], and returns n. */
    int64_t (*launch)(HeatDevice *device, const HeatLaunch *launch, HeatSpan partials);
    int64_t max_partials;

    /* All of the rest may be NULL. */
    void (*wait)(HeatDevice *device, HeatQueue queue);
    void (*follow)(HeatDevice *device, HeatQueue queue, HeatQueue other);
    bool (*is_busy)(HeatDevice *device, HeatQueue queue);
    void *(*allocate_pinned)(HeatDevice *device, int64_t bytes);
    void (*release_pinned)(HeatDevice *device, void *memory);
    void (*record)(HeatDevice *device);
    void *(*end_recording)(HeatDevice *device);
    void (*replay)(HeatDevice *device, void *recording);
    void (*free_recording)(HeatDevice *device, void *recording);
    const HeatBlocker *blocker;
    void (*flush)(HeatDevice *device);
};

extern const HeatBackend heat_backend_cpu, heat_backend_openmp, heat_backend_gpu, heat_backend_sycl,
    heat_backend_kokkos, heat_backend_raja, heat_backend_openacc, heat_backend_opencl;

/* The launch's arrays as a point function takes them, for a model whose handles are addresses. */
static inline HeatArrays heat_launch_pointers(const HeatLaunch *launch)
{
    HeatArrays arrays;
    for (int n = 0; n < HEAT_MAX_ARRAYS; n++) {
        arrays.at[n] = heat_span_pointer(launch->arrays[n]);
    }
    return arrays;
}

HEAT_END_C

#endif
