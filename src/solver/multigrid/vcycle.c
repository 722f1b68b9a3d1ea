#include "level.h"

/* The smoother is Jacobi's sweep with Chebyshev's weights. The eigenvalues of a network's A / its
 * diagonal lie between 0 and 2, and these damp all from `roughest` up. Unlike red-black sweeps they
 * need no colouring of a graph, and half the messages. Coarse levels can afford more. */
static const struct {
    int sweeps;
    double roughest;
} SMOOTHERS[2][3] = {{{2, 0.7}, {3, 0.25}, {3, 0.15}}, /* by depth, in 1D and 2D */
                     {{2, 0.4}, {3, 0.25}, {HEAT_MAX_SWEEPS, 0.15}}};

static const float RESIDUAL = 0; /* in place of a weight */

void heat_level_prepare(HeatLevel *level)
{
    const bool is_3d = level->domain->block.dims == 3;
    const int64_t depth = heat_least(level->depth, HEAT_LENGTH(SMOOTHERS[0]) - 1);
    const double low = SMOOTHERS[is_3d][depth].roughest;
    level->sweeps = SMOOTHERS[is_3d][depth].sweeps;
    for (int n = 0; n < level->sweeps; n++) {
        const double root = 1 + low / 2 + (1 - low / 2) * cos(M_PI * (n + 0.5) / level->sweeps);
        level->weights[n] = (float)(1 / root);
    }
    level->halving.weight = level->weights[0];
    level->scale = 1;
    level->x = heat_level_allocate(level, sizeof(float));
    level->spare = heat_level_allocate(level, sizeof(float));
    if (level->depth > 0) {
        level->b =
            heat_level_allocate(level, heat_level_is_grid(level) ? sizeof(double) : sizeof(float));
    }
}

typedef struct {
    const HeatLevel *level;
    HeatRelaxArgs args;
    HeatSpan from, to;
} Relaxation;

static void launch_relaxation(void *context, HeatBox box, HeatQueue queue, int part)
{
    (void)part;
    const Relaxation *work = context;
    const HeatLevel *level = work->level;
    HeatLaunch *launch =
        HEAT_LAUNCH_OF(relax_graph, &work->args, box, level->first, level->links, level->sinks,
                       level->b, work->from, work->to, level->inverse_diagonal);
    if (heat_level_is_grid(level)) {
        static const HeatKernel kernels[HEAT_FORMS] = HEAT_KERNEL_FORMS(relax);
        launch->kernel = kernels[level->network.form];
    }
    launch->queue = queue;
    heat_device_launch(level->domain->device, launch);
}

static void relax(HeatLevel *level, float weight, HeatSpan from, HeatSpan to)
{
    Relaxation work = {level, {level->network, level->scale, weight, false}, from, to};
    if (level->halo) {
        const HeatOverlap overlap = {launch_relaxation, &work, level->box, {16, 1, 1}};
        heat_halo_overlap(level->halo, from, &overlap);
    } else {
        heat_border_exchange(&level->border, from);
        launch_relaxation(&work, level->box, HEAT_QUEUE_MAIN, 0);
    }
}

/* Sweeps go to and fro between two arrays. The first, which the finer level does, is in `spare`, so
 * that the last is in `x`. */
static HeatSpan after_sweep(const HeatLevel *level, int sweep)
{
    return sweep % 2 ? level->x : level->spare;
}

static void smooth(HeatLevel *level, int first, int end)
{
    for (int sweep = first; sweep < end; sweep++) {
        relax(level, level->weights[sweep % level->sweeps], after_sweep(level, sweep - 1),
              after_sweep(level, sweep));
    }
}

static void restrict_residual(HeatLevel *fine, const HeatLevel *coarse)
{
    const HeatSpan residual = after_sweep(fine, fine->sweeps);
    relax(fine, RESIDUAL, after_sweep(fine, fine->sweeps - 1), residual);
    HeatLaunch *launch = HEAT_LAUNCH_OF(
        restrict_residual, &(HeatTransferArgs){coarse->weights[0]}, coarse->box, coarse->heads,
        fine->next, residual, coarse->inverse_diagonal, coarse->b, after_sweep(coarse, 0));
    if (heat_level_is_grid(coarse)) {
        launch->kernel = HEAT_KERNEL_restrict_to_grid;
        launch->args = &coarse->halving;
    }
    heat_device_launch(fine->domain->device, launch);
}

static void add_correction(const HeatLevel *coarse, const HeatLevel *fine)
{
    HeatLaunch *launch =
        HEAT_LAUNCH_OF(add_correction, &(HeatTransferArgs){0}, coarse->box, coarse->heads,
                       fine->next, coarse->x, after_sweep(fine, fine->sweeps - 1));
    if (heat_level_is_grid(coarse)) {
        launch->kernel = HEAT_KERNEL_add_from_grid;
        launch->args = &coarse->halving;
        launch->box = fine->box;
    }
    heat_device_launch(fine->domain->device, launch);
}

static void gather(HeatLevel *level, const HeatLevel *whole)
{
    heat_level_gather_b(level);
    Relaxation first_sweep = {
        whole, {.weight = whole->weights[0], .from_zero = true}, whole->x, after_sweep(whole, 0)};
    launch_relaxation(&first_sweep, whole->box, HEAT_QUEUE_MAIN, 0);
}

/* Approximates level->x from level->b and the first sweep. */
static void v_cycle(HeatLevel *level)
{
    HeatDevice *device = level->domain->device;
    if (level->recording) {
        heat_device_replay(device, level->recording);
    } else if (level->inverse.handle) {
        HEAT_LAUNCH(device, apply_inverse, &(HeatInverseArgs){heat_level_nodes(level)}, level->box,
                    level->inverse, level->b, level->x);
    } else if (level->gathering) {
        gather(level, level->coarser);
        v_cycle(level->coarser);
        heat_level_scatter_x(level);
    } else {
        smooth(level, 1, level->sweeps);
        if (level->coarser) {
            restrict_residual(level, level->coarser);
            v_cycle(level->coarser);
            add_correction(level->coarser, level);
        }
        smooth(level, level->sweeps, 2 * level->sweeps);
    }
}

void heat_vcycle_record(HeatLevel *finest)
{
    HeatLevel *level = finest->coarser;
    while (level->is_shared) {
        level = level->coarser;
    }
    if (level->coarser && heat_device_record(level->domain->device)) {
        v_cycle(level);
        level->recording = heat_device_end_recording(level->domain->device);
    }
}

HeatSpan heat_vcycle_first_sweep(const HeatLevel *finest, double *weight)
{
    *weight = finest->weights[0];
    return after_sweep(finest, 0);
}

HeatSpan heat_vcycle_run(HeatLevel *finest, double scale)
{
    finest->scale = scale;
    v_cycle(finest);
    heat_level_exchange(finest, finest->x);
    return finest->x;
}
