/* The V-cycle, with the polynomial smoother of Adams, Brezina, Hu and Tuminaro, "Parallel multigrid
 * smoothing: polynomial versus Gauss-Seidel", J. Comput. Phys. 188 (2003). */
#include "solver/multigrid/level.h"

/* The smoother is Jacobi's sweep with Chebyshev's weights. The eigenvalues of a network's A / its
 * diagonal lie between 0 and 2, and these damp all from `roughest` up. Unlike red-black sweeps they
 * need no colouring of a graph, and run on deep halos. Coarse levels can afford more, and among
 * unequal cells they are as irregular in 2D as in 3D. */
static const struct {
    int sweeps;
    double roughest;
} SMOOTHERS[2][3] = {{{HEAT_FINE_SWEEPS, 0.7}, {3, 0.25}, {3, 0.15}}, /* by level, in 1D and 2D */
                     {{HEAT_FINE_SWEEPS, 0.4}, {3, 0.25}, {HEAT_MAX_SWEEPS, 0.15}}};

void heat_level_choose_smoother(HeatLevel *level)
{
    const bool is_graded = !heat_grid_is_plain(&level->domain->problem->grid);
    const bool is_3d = level->domain->block.dims == 3 || (is_graded && level->number > 1);
    const int64_t number = heat_least(level->number, HEAT_LENGTH(SMOOTHERS[0]) - 1);
    const double low = SMOOTHERS[is_3d][number].roughest;
    level->sweeps = SMOOTHERS[is_3d][number].sweeps;
    for (int n = 0; n < level->sweeps; n++) {
        const double root = 1 + low / 2 + (1 - low / 2) * cos(M_PI * (n + 0.5) / level->sweeps);
        level->weights[n] = (float)(1 / root);
    }
}

void heat_level_allocate_vectors(HeatLevel *level)
{
    HeatDevice *device = level->domain->device;
    const int planes = heat_level_is_grid(level) ? 2 : 3;
    heat_device_free(device, &level->x.span);
    level->x = HEAT_ALLOCATE(device, float, planes *heat_level_plane_items(level));
    level->spare.span = heat_level_plane(level, 1);
    if (!heat_level_is_grid(level)) {
        level->graph.b.span = heat_level_plane(level, 2);
    } else if (level->number > 0) {
        level->grid.b = HEAT_LEVEL_ALLOCATE(level, double);
    }
}

/* In a launch, what HEAT_GRAPH_ARRAYS takes of the level: all but x. */
#define GRAPH_OF(level)                                                                    \
    .first = (level)->graph.first, .edges = (level)->graph.edges, .sinks = (level)->sinks, \
    .b = (level)->graph.b

typedef struct {
    const HeatLevel *level;
    HeatRelaxArgs args;
    HEAT_ARRAY(float) from, to;
    bool overlaps; /* the exchange of `from` */
} Relaxation;

static HeatLaunch relaxation_over(const Relaxation *work, HeatBox box)
{
    const HeatLevel *level = work->level;
    if (heat_level_is_grid(level)) {
        return *HEAT_LAUNCH_OF_FORM(relax, level->network.form, &work->args, box,
                                    .kinds = level->grid.kinds, .table = level->grid.table,
                                    .sinks = level->sinks, .b = level->grid.b, .x = work->from,
                                    .result = work->to);
    }
    if (work->overlaps) {
        return *HEAT_LAUNCH_OF(relax_rim_last, &work->args, box, GRAPH_OF(level), .x = work->from,
                               .inverse_diagonal = level->inverse_diagonal,
                               .rim = level->graph.ghosts.rim, .result = work->to);
    }
    return *HEAT_LAUNCH_OF(relax_graph, &work->args, box, GRAPH_OF(level), .x = work->from,
                           .inverse_diagonal = level->inverse_diagonal, .result = work->to);
}

static void launch_relaxation(void *context, HeatBox box, HeatQueue queue, int part)
{
    (void)part;
    const Relaxation *work = context;
    HeatLaunch launch = relaxation_over(work, box);
    launch.queue = queue;
    heat_device_launch(work->level->domain->device, &launch);
}

/* The level's nodes, and so many layers of its ghosts. */
static HeatBox with_ghosts(const HeatLevel *level, int layers)
{
    if (!heat_level_is_grid(level)) {
        return heat_level_graph_box(heat_level_nodes(level) + level->graph.ghosts.within[layers]);
    }
    const HeatBox grown = heat_box_grow(level->box, level->network.dims, layers);
    return heat_box_is_empty(level->box) ? level->box
                                         : heat_box_intersect(grown, level->network.joined);
}

/* Sweeps go to and fro between two arrays. The first, which the finer level does, is in `spare`, so
 * that the last is in `x`. */
static HEAT_ARRAY(float) after_sweep(const HeatLevel *level, int sweep)
{
    return sweep % 2 ? level->x : level->spare;
}

/* Takes `sweeps` steps. On the way down they are the sweeps after the first, and the residual. Each
 * uses up one layer of ghosts, and an exchange renews them. The first one brings those of b too.
 * On a fused level the step next to each transfer is left to that. */
static void smooth(const HeatLevel *level, bool descends)
{
    const int end = level->sweeps - (descends && level->graph.is_fused);
    for (int step = !descends && level->graph.is_fused; step < end; step++) {
        const int sweep = step + (descends ? 1 : level->sweeps);
        const int since = level->halo ? step % level->depth : 0; /* the last exchange */
        const int layers =
            level->halo ? (int)heat_least(level->depth - since, level->sweeps - step) - 1 : 0;
        Relaxation work = {.level = level,
                           .args = {.network = level->network,
                                    .scale = level->grid.scale,
                                    .weight = level->weights[sweep % level->sweeps],
                                    .is_residual = descends && sweep == level->sweeps,
                                    .nodes = heat_level_nodes(level)},
                           .from = after_sweep(level, sweep - 1),
                           .to = after_sweep(level, sweep),
                           .overlaps = level->halo && since == 0};
        HeatOverlap overlap = {launch_relaxation, &work, with_ghosts(level, layers), {16, 1, 1}};
        if (work.overlaps) {
            overlap.box.hi[0] += level->graph.ghosts.rim_nodes;
            heat_halo_overlap_two(
                level->halo, work.from.span, sweep == 1 ? level->b_halo : NULL,
                heat_level_is_grid(level) ? level->grid.b.span : level->graph.b.span, &overlap);
        } else {
            launch_relaxation(&work, overlap.box, HEAT_QUEUE_MAIN, 0);
        }
    }
}

static void restrict_residual(const HeatLevel *fine, const HeatLevel *coarse)
{
    HeatDevice *device = fine->domain->device;
    const HEAT_ARRAY(float) residual = after_sweep(fine, fine->sweeps);
    const HEAT_ARRAY(float) x = after_sweep(coarse, 0);
    if (fine->graph.is_fused) {
        HEAT_LAUNCH(device, restrict_from_x, &(HeatRelaxArgs){.weight = coarse->weights[0]},
                    coarse->box, GRAPH_OF(fine), .x = after_sweep(fine, fine->sweeps - 1),
                    HEAT_AGGREGATES_OF(fine), .coarse_inverse_diagonal = coarse->inverse_diagonal,
                    .coarse_b = coarse->graph.b, .coarse_x = x);
    } else if (heat_level_is_grid(coarse)) {
        HEAT_LAUNCH(device, restrict_to_grid, &coarse->grid.halving, coarse->box,
                    .residual = residual, .inverse_diagonal = coarse->inverse_diagonal,
                    .b = coarse->grid.b, .x = x);
    } else {
        HEAT_LAUNCH(device, restrict_residual, &(HeatTransferArgs){coarse->weights[0]}, coarse->box,
                    HEAT_AGGREGATES_OF(fine), .residual = residual,
                    .inverse_diagonal = coarse->inverse_diagonal, .b = coarse->graph.b, .x = x);
    }
}

static void add_correction(const HeatLevel *coarse, const HeatLevel *fine)
{
    HeatDevice *device = fine->domain->device;
    const HEAT_ARRAY(float) x = after_sweep(fine, fine->sweeps - 1);
    if (fine->graph.is_fused) {
        HEAT_LAUNCH(device, relax_corrected, &(HeatRelaxArgs){.weight = fine->weights[0]},
                    fine->box, GRAPH_OF(fine), .x = x, .inverse_diagonal = fine->inverse_diagonal,
                    .parents = fine->parents, .correction = coarse->x,
                    .result = after_sweep(fine, fine->sweeps));
    } else if (heat_level_is_grid(coarse)) {
        HEAT_LAUNCH(device, add_from_grid, &coarse->grid.halving, fine->box,
                    .correction = coarse->x, .x = x);
    } else {
        HEAT_LAUNCH(device, add_correction, &(HeatTransferArgs){0}, coarse->box,
                    HEAT_AGGREGATES_OF(fine), .correction = coarse->x, .x = x);
    }
}

static void gather(const HeatLevel *level, const HeatLevel *whole)
{
    heat_halo_transfer(level->graph.gather, level->graph.b.span, whole->graph.b.span);
    Relaxation first_sweep = {.level = whole,
                              .args = {.weight = whole->weights[0], .from_zero = true},
                              .from = whole->x,
                              .to = after_sweep(whole, 0)};
    launch_relaxation(&first_sweep, whole->box, HEAT_QUEUE_MAIN, 0);
}

/* Approximates level->x from level->graph.b and the first sweep. */
static void v_cycle(HeatLevel *level)
{
    HeatDevice *device = level->domain->device;
    if (level->recording) {
        heat_device_replay(device, level->recording);
    } else if (level->graph.inverse.handle) {
        HEAT_LAUNCH(device, apply_inverse, &(HeatInverseArgs){heat_level_nodes(level)}, level->box,
                    .inverse = level->graph.inverse, .b = level->graph.b, .x = level->x);
    } else if (level->graph.gather) {
        gather(level, level->coarser);
        v_cycle(level->coarser);
        heat_halo_transfer(level->graph.scatter, level->coarser->x.span, level->x.span);
    } else {
        smooth(level, true);
        if (level->coarser) {
            restrict_residual(level, level->coarser);
            v_cycle(level->coarser);
            add_correction(level->coarser, level);
        }
        smooth(level, false);
    }
}

void heat_vcycle_record(HeatLevel *finest)
{
    HeatLevel *level = finest->coarser;
    while (heat_lattice_ranks(&level->lattice) > 1) {
        level = level->coarser;
    }
    if (level->coarser && heat_device_record(level->domain->device)) {
        v_cycle(level);
        level->recording = heat_device_end_recording(level->domain->device);
        return;
    }
    for (; level; level = level->coarser) {
        level->graph.is_fused = level->graph.can_fuse;
    }
}

HEAT_ARRAY(float) heat_vcycle_first_sweep(const HeatLevel *finest, double *weight)
{
    *weight = finest->weights[0];
    return after_sweep(finest, 0);
}

HEAT_ARRAY(float) heat_vcycle_run(HeatLevel *finest, double scale)
{
    finest->grid.scale = scale;
    v_cycle(finest);
    heat_halo_exchange(finest->grid.cg_halo, finest->x.span);
    return finest->x;
}
