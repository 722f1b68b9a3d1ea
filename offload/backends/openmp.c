/* The `openmp` back end, for NVIDIA's and AMD's devices.
 *
 * A target region returns when its kernel ends, so the queues are kept here. Jobs wait in them
 * until someone needs their results, and small ones that follow each other then share a launch.
 * When the host has messages to drive, it hands the main queue to a second thread. */
#include "offload/backends/backend.h"
#include "offload/backends/helper_thread.h"
#include "offload/backends/openmp_job.h"
#include "offload/blocked/blockers.h"
#include "offload/driver.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Pinned memory is an extension of LLVM's runtime, which AMD's shares. */
extern void *llvm_omp_target_alloc_host(size_t bytes, int device) __attribute__((weak));
extern void llvm_omp_target_free_host(void *memory, int device) __attribute__((weak));

enum {
    SMALL_POINTS = 1 << 17, /* over more, a kernel is faster by itself */
};

typedef struct {
    int count;
    HeatJob jobs[HEAT_MAX_JOBS];
} Queue;

typedef struct {
    void *attachment;
    Queue queues[HEAT_QUEUE_COUNT];
    Queue handed; /* to the helper: the older part of the main queue */
    HeatHelperThread *helper;
} Context;

static Context *context_of(const HeatDevice *device)
{
    return device->context;
}

/* ---- Queues ---- */

static bool is_small(const HeatJob *job)
{
    return !job->run_teams && heat_box_count(job->points.walk.box) <= SMALL_POINTS;
}

static bool can_chain(const HeatJob *job)
{
#define MARK(name) [HEAT_KERNEL_##name] = true,
    static const bool is_chained[HEAT_KERNEL_COUNT] = {HEAT_CHAINED_KERNELS(MARK)};
    return is_small(job) && is_chained[job->points.kernel];
}

static void run_jobs(const HeatDevice *device, Queue *queue)
{
    omp_set_default_device(device->index);
    for (int n = 0; n < queue->count;) {
        const HeatJob *job = &queue->jobs[n];
        int small = 0;
        while (n + small < queue->count && can_chain(job + small)) {
            small++;
        }
        if (small > 1) {
            heat_openmp_run_chain(job, small, device->info.multiprocessors);
        } else if (job->run_teams) {
            job->run_teams(&job->teams);
        } else {
            heat_openmp_run_points(&job->points);
        }
        n += (int)heat_most(small, 1);
    }
    queue->count = 0;
}

static void run_handed_jobs(void *device)
{
    run_jobs(device, &context_of(device)->handed);
}

static void wait_for(HeatDevice *device, HeatQueue queue)
{
    if (queue == HEAT_QUEUE_MAIN) {
        heat_helper_wait(context_of(device)->helper);
    }
    run_jobs(device, &context_of(device)->queues[queue]);
}

static void follow(HeatDevice *device, HeatQueue queue, HeatQueue other)
{
    (void)queue;
    wait_for(device, other);
}

/* OpenMP has no priorities, so the halo's kernels go first, or they would wait for a free slot. */
static void flush(HeatDevice *device)
{
    Context *context = context_of(device);
    Queue *queue = &context->queues[HEAT_QUEUE_MAIN];
    wait_for(device, HEAT_QUEUE_HALO);
    if (!context->helper) {
        wait_for(device, HEAT_QUEUE_MAIN);
    } else if (queue->count > 0 && !(device->info.is_gpu && is_small(queue->jobs))) {
        heat_helper_wait(context->helper);
        memcpy(context->handed.jobs, queue->jobs, (size_t)queue->count * sizeof(HeatJob));
        context->handed.count = queue->count;
        queue->count = 0;
        heat_helper_start(context->helper);
    }
}

static bool is_busy(HeatDevice *device, HeatQueue queue)
{
    return queue == HEAT_QUEUE_MAIN && heat_helper_is_busy(context_of(device)->helper);
}

void heat_openmp_submit(HeatDevice *device, HeatQueue queue, const HeatJob *job)
{
    Queue *waiting = &context_of(device)->queues[queue];
    if (waiting->count == HEAT_MAX_JOBS) {
        wait_for(device, queue);
    }
    waiting->jobs[waiting->count++] = *job;
}

static int64_t launch_kernel(HeatDevice *device, const HeatLaunch *launch, HeatSpan partials)
{
    const HeatKernelInfo kernel = heat_kernel_info(launch->kernel);
    HeatJob job = {.points = {.walk = heat_walk_plan(launch->box, kernel.rows, kernel.tallies,
                                                     device->info.is_gpu),
                              .arrays = heat_launch_pointers(launch),
                              .partials = heat_span_pointer(partials),
                              .kernel = launch->kernel}};
    memcpy(&job.points.args, launch->args, kernel.args_bytes);
    heat_openmp_submit(device, launch->queue, &job);
    return job.points.walk.workers;
}

/* ---- Devices ---- */

static int count_devices(HeatError *why)
{
    const int count = omp_get_num_devices();
    if (count == 0) {
        heat_error_record(why, HEAT_BAD_INPUT,
                          "the OpenMP runtime sees no device that this build has code for, which "
                          "is " HEAT_OPENMP_TARGETS);
    }
    return count;
}

static HeatDeviceInfo describe(int index)
{
    HeatDeviceInfo info = {
        .name = "OpenMP device on the host", .multiprocessors = 1, .has_raw_pointers = true};
    if (strcmp(HEAT_OPENMP_TARGETS, "host") != 0) {
        heat_driver_describe(index, omp_get_num_devices(), &info);
    }
    /* On an APU kernels use pinned memory in place, and any host memory once XNACK is on. */
    const char *xnack = getenv("HSA_XNACK");
    info.is_host_memory &= llvm_omp_target_alloc_host || (xnack && xnack[0] == '1');
    return info;
}

/* Only a kernel can tell that the runtime has not quietly fallen back on the host. */
static bool falls_back(void)
{
    int on_host = 1;
#pragma omp target map(from : on_host)
    on_host = omp_is_initial_device();
    return on_host;
}

static void open_device(HeatDevice *device)
{
    omp_set_default_device(device->index);
    if (falls_back()) {
        heat_error_record(&device->error, HEAT_BAD_INPUT,
                          "OpenMP runs its target regions on the host, not on %s. Is "
                          "OMP_TARGET_OFFLOAD disabled, or did the build lack its --offload-arch "
                          "(HEAT_GPU_ARCH; with Cray's cc, a craype-accel module)?",
                          device->info.name);
        return;
    }
    Context *context = device->context = heat_allocate(1, sizeof *context, &device->error);
    if (context) {
        context->attachment = heat_driver_attach(device->index, &device->info);
        context->helper = heat_helper_create(device->threads, run_handed_jobs, device);
        device->info.is_asynchronous = context->helper != NULL;
        device->info.has_lone_threads = device->info.is_gpu && heat_openmp_count_threads() == 1;
    }
}

static void close_device(HeatDevice *device)
{
    Context *context = context_of(device);
    if (context) {
        heat_helper_destroy(context->helper);
        heat_driver_detach(context->attachment);
    }
    free(context);
}

/* ---- Memory ---- */

static void *allocate(HeatDevice *device, int64_t bytes)
{
    return omp_target_alloc((size_t)bytes, device->index);
}

static void release(HeatDevice *device, void *handle)
{
    heat_helper_wait(context_of(device)->helper); /* nobody else does, once the device has failed */
    omp_target_free(handle, device->index);
}

static void upload(HeatDevice *device, HeatQueue queue, HeatSpan to, const void *from,
                   int64_t bytes)
{
    wait_for(device, queue);
    if (omp_target_memcpy(to.handle, (void *)from, (size_t)bytes, (size_t)to.offset, 0,
                          device->index, omp_get_initial_device()) != 0) {
        heat_error_record(&device->error, HEAT_FAILED, "cannot copy to %s", device->info.name);
    }
}

/* Each thread has a default device of its own, and Cray's runtime knows no other. */
static bool fetch(const HeatDevice *device, void *to, HeatSpan from, int64_t bytes)
{
    omp_set_default_device(device->index);
    return omp_target_memcpy(to, from.handle, (size_t)bytes, 0, (size_t)from.offset,
                             omp_get_initial_device(), device->index) == 0;
}

static void download(HeatDevice *device, HeatQueue queue, void *to, HeatSpan from, int64_t bytes)
{
    wait_for(device, queue);
    heat_device_fetch(device, to, from, bytes, &device->error);
}

static bool can_pin(const HeatDevice *device)
{
    return device->info.is_gpu && llvm_omp_target_alloc_host && llvm_omp_target_free_host;
}

static void *allocate_pinned(HeatDevice *device, int64_t bytes)
{
    return can_pin(device) ? llvm_omp_target_alloc_host((size_t)bytes, device->index)
                           : malloc((size_t)bytes);
}

static void release_pinned(HeatDevice *device, void *memory)
{
    if (can_pin(device)) {
        llvm_omp_target_free_host(memory, device->index);
    } else {
        free(memory);
    }
}

const HeatBackend heat_backend_openmp = {
    .name = "openmp",
    .count_devices = count_devices,
    .describe = describe,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .fetch = fetch,
    .launch = launch_kernel,
    .max_partials = HEAT_WALK_MAX_PARTIALS,
    .wait = wait_for,
    .follow = follow,
    .is_busy = is_busy,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .blocker = &heat_blocker_openmp,
    .flush = flush,
};
