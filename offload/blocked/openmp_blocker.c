/* The blocked kernels as OpenMP: each turn of a `target teams loop` is a tile, and opens a parallel
 * region whose threads share memory and barriers. */
#include "offload/backends/openmp_directives.h"
#include "offload/backends/openmp_job.h"
#include "offload/blocked/blockers.h"
#include "offload/blocked/tiles.h"
#include "offload/blocked/tiling.h"

#include <omp.h>

/* Devices on the host are for testing, and so they get the shapes of both makers. */
#if defined(HEAT_TEAM_PORTABLE)
#define SHAPES HEAT_SHAPES_PORTABLE
#elif defined(HEAT_OPENMP_FOR_AMD)
#define SHAPES HEAT_SHAPES_AMD
#elif defined(HEAT_OPENMP_FOR_NVIDIA)
#define SHAPES HEAT_SHAPES_NVIDIA
#else
#define SHAPES(X) HEAT_SHAPES_NVIDIA(X) HEAT_SHAPES_AMD(X)
#endif

/* A GPU's parallel region has all the threads of its team anyway. With the clause, the compiler
 * must reckon with threads that stay out of it, and that costs dozens of registers. */
#ifdef HEAT_OPENMP_FOR_GPU
#define ALL_THREADS(count)
#else
#define ALL_THREADS(count) num_threads(count)
#endif

typedef union {
    uint64_t words[HEAT_OMP_WORDS];
    HeatWork work;
} Message;

_Static_assert(sizeof(Message) == sizeof(uint64_t[HEAT_OMP_WORDS]), "the work fits in the words");

/* A runtime may give a team fewer threads than were asked for. Work of no steps only asks how many,
 * and a plan does that first. Should they ever be fewer later, a NaN stops the run. */
HEAT_INLINE void run_team(HeatTileShape shape, HeatWalls walls, const HeatWork *work,
                          HeatDouble2 *memory, int tile)
{
    const HeatTeam team = {heat_opaque(omp_get_thread_num()), memory};
    const int threads = omp_get_num_threads();
    if (work->steps > 0 && threads == heat_shape_threads(shape)) {
        heat_tile_run(shape, walls, work, team, tile);
    } else if (team.thread == 0 && tile == 0) {
        *work->to = work->steps > 0 ? (double)NAN : threads;
    }
}

/* A target region cannot take a constant from its caller, so each shape gets its own. */
#define DEFINE_REGION(name, walls, kind, lanes, bands, rows, depth, ahead, sets, resident)        \
    static void blocked_##name(const HeatTeamJob *job)                                            \
    {                                                                                             \
        Message sent = {{0}};                                                                     \
        sent.work = job->work;                                                                    \
        HEAT_EACH_WORD(HEAT_SEND_WORD)                                                            \
        const double *from = job->work.from;                                                      \
        const double *scales = job->work.scales;                                                  \
        double *to = job->work.to;                                                                \
        const int teams = job->teams;                                                             \
        HEAT_OMP_TEAMS(thread_limit(lanes *bands) HEAT_OMP_BOUNDS(lanes *bands, resident)         \
                           is_device_ptr(from, to, scales))                                       \
        for (int tile = 0; tile < teams; tile++) {                                                \
            HeatDouble2 memory[HEAT_TEAM_PAIRS(kind, lanes, bands, rows, depth, ahead, sets)];    \
            HEAT_OMP_TEAM_MEMORY(memory)                                                          \
            HEAT_PRAGMA(omp parallel ALL_THREADS(lanes *bands)                                    \
                            firstprivate(tile, from, to, scales HEAT_EACH_WORD(HEAT_LIST_WORD)))  \
            {                                                                                     \
                Message got;                                                                      \
                HEAT_EACH_WORD(HEAT_RECEIVE_WORD)                                                 \
                got.work.from = from;                                                             \
                got.work.to = to;                                                                 \
                got.work.scales = scales;                                                         \
                run_team((HeatTileShape){kind, lanes, bands, rows, depth, ahead, sets, resident}, \
                         walls, &got.work, memory, tile);                                         \
            }                                                                                     \
        }                                                                                         \
    }                                                                                             \
    static void submit_##name(HeatDevice *device, HeatQueue queue, const HeatWork *work,          \
                              int teams)                                                          \
    {                                                                                             \
        heat_openmp_submit(device, queue, &(HeatJob){blocked_##name, .teams = {*work, teams}});   \
    }

#define DEFINE_REGIONS(name, ...)                      \
    DEFINE_REGION(name, HEAT_WALLS_PLAIN, __VA_ARGS__) \
    DEFINE_REGION(name##_rescaled, HEAT_WALLS_RESCALED, __VA_ARGS__)
SHAPES(DEFINE_REGIONS)

#define COUNT_KERNEL(...) +1
#define LIST_KERNEL(name, ...) {{__VA_ARGS__}, submit_##name, submit_##name##_rescaled},
static const HeatTeamKernels kernels = {SHAPES(COUNT_KERNEL), {SHAPES(LIST_KERNEL)}};

static int count_threads(HeatDevice *device, HeatTeamLauncher *launcher)
{
    double threads = 0;
    HeatSpan answer = heat_device_allocate(device, sizeof threads);
    if (answer.handle) {
        launcher(device, HEAT_QUEUE_MAIN, &(HeatWork){.to = answer.handle}, 1);
    }
    heat_device_download(device, HEAT_QUEUE_MAIN, &threads, answer, sizeof threads);
    heat_device_free(device, &answer);
    return (int)threads;
}

static HeatBlocking plan(const HeatDevice *device, int dims, HeatBox block)
{
    HeatBlocking blocking = heat_tiling_plan(&kernels, device, dims, block);
    /* A host's cores would take turns at being a team's hundreds of threads. */
    blocking.plain_is_faster |= !device->info.is_gpu;
    return blocking;
}

static bool has_whole_teams(HeatDevice *device, int dims, int *asked, int *given)
{
    for (int n = 0; n < kernels.count; n++) {
        const HeatTeamKernel *kernel = &kernels.at[n];
        if ((kernel->shape.kind == HEAT_TOWER) == (dims == 3)) {
            *asked = heat_shape_threads(kernel->shape);
            *given = (int)heat_least(count_threads(device, kernel->plain),
                                     count_threads(device, kernel->rescaled));
            if (*given < *asked) {
                return false;
            }
        }
    }
    return true;
}

static void run(HeatDevice *device, const HeatPass *pass)
{
    heat_tiling_run(&kernels, device, pass);
}

const HeatBlocker heat_blocker_openmp = {plan, run, has_whole_teams};
