/* The blocked kernels as CUDA or HIP: a team is a thread block. */
#include "offload/blocked/blockers.h"
#include "offload/blocked/tiles.h"
#include "offload/blocked/tiling.h"

#ifdef __HIPCC__
#define SHAPES HEAT_SHAPES_AMD
/* HIP counts wavefronts on each of a compute unit's four SIMDs. */
#define BOUNDS(threads, teams) __launch_bounds__(threads, (teams) * (threads) / HEAT_WARP / 4)
#else
#define SHAPES HEAT_SHAPES_CUDA
#define BOUNDS(threads, teams) __launch_bounds__(threads, teams)
#endif

namespace
{

void launch(HeatDevice *device, HeatQueue queue, void (*kernel)(HeatWork), const HeatWork *work,
            int teams, int threads, int bytes)
{
#ifndef __HIPCC__ /* CUDA wants to be asked for over 48 KiB */
    heat_gpu_check(device,
                   cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
                   "asking for shared memory");
#endif
    kernel<<<teams, threads, bytes, heat_gpu_stream(device, queue)>>>(*work);
    heat_gpu_check(device, GPU(GetLastError)(), "launching a blocked kernel");
}

#define DEFINE_KERNEL(name, kind, lanes, bands, rows, depth, ahead, sets, resident)           \
    constexpr int name##_bytes =                                                              \
        sizeof(HeatDouble2) * HEAT_TEAM_PAIRS(kind, lanes, bands, rows, depth, ahead, sets);  \
    template <HeatWalls WALLS>                                                                \
    __global__ void BOUNDS(lanes *bands, resident) blocked_##name(const HeatWork work)        \
    {                                                                                         \
        TEAM_MEMORY(name##_bytes);                                                            \
        heat_tile_run({kind, lanes, bands, rows, depth, ahead, sets, resident}, WALLS, &work, \
                      {int(threadIdx.x), memory}, int(blockIdx.x));                           \
    }                                                                                         \
    template <HeatWalls WALLS>                                                                \
    void launch_##name(HeatDevice *device, HeatQueue queue, const HeatWork *work, int teams)  \
    {                                                                                         \
        launch(device, queue, blocked_##name<WALLS>, work, teams, lanes *bands,               \
               IS_DYNAMIC ? name##_bytes : 0);                                                \
    }

/* Memory whose size the compiler knows lets it count the wavefronts that will fit. */
#ifdef __HIPCC__
constexpr bool IS_DYNAMIC = false;
#define TEAM_MEMORY(bytes) __shared__ HeatDouble2 memory[(bytes) / sizeof(HeatDouble2)]
#else
constexpr bool IS_DYNAMIC = true;
#define TEAM_MEMORY(bytes) extern __shared__ HeatDouble2 memory[]
#endif

SHAPES(DEFINE_KERNEL)

bool has_room([[maybe_unused]] const HeatDevice *device, [[maybe_unused]] size_t bytes)
{
#ifdef __HIPCC__
    return true;
#else
    return bytes <= heat_gpu(device).properties.sharedMemPerBlockOptin;
#endif
}

HeatTeamKernels kernels_of(const HeatDevice *device)
{
    HeatTeamKernels kernels{};
#define ADD_KERNEL(name, ...)                                                                    \
    if (has_room(device, name##_bytes)) {                                                        \
        kernels.at[kernels.count++] = {                                                          \
            {__VA_ARGS__}, launch_##name<HEAT_WALLS_PLAIN>, launch_##name<HEAT_WALLS_RESCALED>}; \
    }
    SHAPES(ADD_KERNEL)
    return kernels;
}

/* A card made for graphics is short of double precision even in the plain kernel. */
bool is_bound_by_arithmetic([[maybe_unused]] const HeatDevice *device)
{
    int ratio = 0;
#ifndef __HIPCC__
    cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, device->index);
#endif
    return ratio >= 32;
}

[[maybe_unused]] HeatBlocking plan(const HeatDevice *device, int dims, HeatBox block)
{
    const HeatTeamKernels kernels = kernels_of(device);
    HeatBlocking blocking = heat_tiling_plan(&kernels, device, dims, block);
    blocking.plain_is_faster |= is_bound_by_arithmetic(device);
    return blocking;
}

[[maybe_unused]] void run(HeatDevice *device, const HeatPass *pass)
{
    const HeatTeamKernels kernels = kernels_of(device);
    heat_tiling_run(&kernels, device, pass);
}

} // namespace

#ifndef __HIP_DEVICE_COMPILE__ /* HIP would copy a constant to the device, where `run` is not */
const HeatBlocker heat_blocker_gpu = {plan, run, nullptr};
#endif
