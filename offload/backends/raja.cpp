/* The `raja` back end: CUDA if its RAJA was built for that, else the host. Memory and the one
 * stream, which both queues share, come from a resource of camp's. */
#include <RAJA/RAJA.hpp>

#include "offload/backends/backend.h"
#include "offload/backends/walk.h"
#include "offload/driver.h"

#include <cstdio>

namespace
{

#if defined(RAJA_ENABLE_CUDA)
using Policy = RAJA::cuda_exec_async<256>;
constexpr bool IS_GPU = true;
#elif defined(RAJA_ENABLE_OPENMP)
using Policy = RAJA::omp_parallel_for_exec;
constexpr bool IS_GPU = false;
#else
using Policy = RAJA::seq_exec;
constexpr bool IS_GPU = false;
#endif
using Resource = RAJA::resources::get_resource<Policy>::type;

struct Context {
    void *attachment;
    Resource resource;
};

Resource &resource_of(const HeatDevice *device)
{
    return static_cast<Context *>(device->context)->resource;
}

/* No exception may reach the C above. */
template <typename Work> bool attempt(HeatError *error, Work work)
{
    try {
        work();
    } catch (const std::exception &failure) {
        heat_error_record(error, HEAT_FAILED, "RAJA failed: %s", failure.what());
    }
    return error->status == HEAT_OK;
}

#define DEFINE_LAUNCHER(name, Args, rows, tallies, fold)                                  \
    int64_t launch_##name(Resource &resource, const HeatLaunch *launch, double *partials) \
    {                                                                                     \
        const Args args = *static_cast<const Args *>(launch->args);                       \
        const HeatArrays arrays = heat_launch_pointers(launch);                           \
        const HeatWalk walk = heat_walk_plan(launch->box, rows, tallies, IS_GPU);         \
        RAJA::forall<Policy>(resource, RAJA::TypedRangeSegment<int64_t>(0, walk.workers), \
                             [=] RAJA_HOST_DEVICE(int64_t worker) {                       \
                                 heat_work_##name(args, arrays, walk, worker, partials);  \
                             });                                                          \
        return walk.workers;                                                              \
    }
HEAT_KERNELS(DEFINE_LAUNCHER)

int64_t launch_kernel(HeatDevice *device, const HeatLaunch *launch, HeatSpan partials)
{
#define LIST(name, Args, rows, tallies, fold) launch_##name,
    static int64_t (*const launchers[])(Resource &, const HeatLaunch *,
                                        double *) = {HEAT_KERNELS(LIST)};
    int64_t count = 0;
    attempt(&device->error, [&] {
        count = launchers[launch->kernel](resource_of(device), launch,
                                          static_cast<double *>(heat_span_pointer(partials)));
    });
    return count;
}

int count_devices(HeatError *why)
{
    const int count = IS_GPU ? heat_driver_count() : 1;
    if (count == 0) {
        heat_error_record(why, HEAT_BAD_INPUT, "no driver has a GPU for RAJA's cuda_exec");
    }
    return count;
}

HeatDeviceInfo describe(int index)
{
    HeatDeviceInfo info{};
    snprintf(info.name, sizeof info.name, "RAJA on the host");
    if (IS_GPU) {
        heat_driver_describe(index, heat_driver_count(), &info);
    }
    info.is_gpu = info.is_asynchronous = IS_GPU;
    info.is_host_memory = !IS_GPU;
    info.has_raw_pointers = true;
    return info;
}

/* A resource's stream belongs to the device that is current when it is made. */
void open_device(HeatDevice *device)
{
    attempt(&device->error, [&] {
        void *attachment = heat_driver_attach(IS_GPU ? device->index : -1, &device->info);
#if defined(RAJA_ENABLE_CUDA)
        device->context = new Context{attachment, Resource(-1, device->index)};
#else
        device->context = new Context{attachment, Resource()};
#endif
    });
#if defined(RAJA_ENABLE_OPENMP)
    omp_set_num_threads(device->threads);
#endif
}

void close_device(HeatDevice *device)
{
    const Context *context = static_cast<Context *>(device->context);
    heat_driver_detach(context ? context->attachment : nullptr);
    delete context;
}

void *allocate(HeatDevice *device, int64_t bytes)
{
    void *memory = nullptr;
    HeatError ignored{}; /* running short is for the caller to judge */
    attempt(&ignored, [&] { memory = resource_of(device).allocate<char>(bytes); });
    return memory;
}

void release(HeatDevice *device, void *handle)
{
    attempt(&device->error, [&] { resource_of(device).deallocate(handle); });
}

void upload(HeatDevice *device, HeatQueue, HeatSpan to, const void *from, int64_t bytes)
{
    attempt(&device->error,
            [&] { resource_of(device).memcpy(heat_span_pointer(to), from, bytes); });
}

void download(HeatDevice *device, HeatQueue, void *to, HeatSpan from, int64_t bytes)
{
    attempt(&device->error,
            [&] { resource_of(device).memcpy(to, heat_span_pointer(from), bytes); });
}

bool fetch(const HeatDevice *device, void *to, HeatSpan from, int64_t bytes)
{
    HeatError ignored{};
    return attempt(&ignored, [&] {
        resource_of(device).memcpy(to, heat_span_pointer(from), bytes);
        resource_of(device).wait();
    });
}

void wait_for(HeatDevice *device, HeatQueue)
{
    attempt(&device->error, [&] { resource_of(device).wait(); });
}

constexpr HeatBackend make_backend()
{
    HeatBackend backend{};
    backend.name = "raja";
    backend.count_devices = count_devices;
    backend.describe = describe;
    backend.open = open_device;
    backend.close = close_device;
    backend.allocate = allocate;
    backend.release = release;
    backend.upload = upload;
    backend.download = download;
    backend.fetch = fetch;
    backend.launch = launch_kernel;
    backend.max_partials = HEAT_WALK_MAX_PARTIALS;
    backend.wait = wait_for;
    return backend;
}

} // namespace

const HeatBackend heat_backend_raja = make_backend();
