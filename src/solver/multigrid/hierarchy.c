/* Building the levels, from the grid down to one that is solved exactly.
 *
 * All ranks take the same steps for as long as a level is shared, also those that hold no part of
 * it. They go by the lattice, which all know, and so need few reductions. Where nodes choose
 * their own blocks it tells nothing, and each shared level takes one to count them.
 *
 * The aggregates are built once. A refresh renews the numbers. */
#include "solver/multigrid/level.h"

#include <stdlib.h>

enum {
    MAX_LEVELS = 96,
    NODES_A_CELL = 4, /* finely mixed materials may have more, and then stay shared for longer */
    /* With more cells a rank, a sweep hides its exchange, and the graph stays off the host. */
    LARGE_CELLS = 1 << 19
};

/* A level that keeps more of the nodes has its strong edges across the cuts between ranks. */
static const double STALLED_SHARE = 0.7;

typedef struct {
    HeatLevel *levels;   /* MAX_LEVELS of them */
    int64_t small_cells; /* with fewer a rank, messages cost more than sharing saves */
    double most_nodes;   /* that a rank can have on the last level, give or take uneven groups */
} Builder;

static HeatLevel *add_level(HeatLevel *fine, int number)
{
    HeatLevel *coarse = fine->coarser = fine + 1;
    *coarse = (HeatLevel){.domain = fine->domain,
                          .number = number,
                          .varies = fine->varies,
                          .network.is_graph = true,
                          .depth = 1};
    heat_level_choose_smoother(coarse);
    return coarse;
}

static HeatLevel *coarsen(HeatLevel *level, HeatError *error)
{
    add_level(level, level->number + 1);
    (heat_level_can_halve(level) ? heat_level_halve : heat_level_coarsen)(level, error);
    return level->coarser;
}

static void count_nodes(Builder *builder, const HeatLevel *level)
{
    builder->most_nodes = (double)heat_level_nodes(level);
    heat_comm_max(level->domain->comm, &builder->most_nodes, 1);
}

typedef enum {
    SMALL,   /* moves to fewer ranks */
    THIN,    /* does so along axes where it cannot be halved again, or give a deep halo */
    STALLED, /* does so along its narrowest axis */
    MIDDLING,
    LARGE
} Size;

/* Takes a reduction only where the cells, and the count on an earlier level, leave it open. */
static Size size_by_cells(Builder *builder, const HeatLevel *level)
{
    const int64_t cells = heat_lattice_cells(&level->lattice);
    const double limit = NODES_A_CELL * (double)builder->small_cells;
    if (cells > builder->small_cells) {
        return cells > LARGE_CELLS ? LARGE : THIN;
    }
    if (builder->most_nodes > limit) {
        count_nodes(builder, level);
    }
    return builder->most_nodes <= limit ? SMALL : THIN;
}

static Size size_by_nodes(Builder *builder, const HeatLevel *level)
{
    const double before = builder->most_nodes;
    count_nodes(builder, level);
    const bool has_stalled =
        level[-1].number < level->number && builder->most_nodes > STALLED_SHARE * before;
    if (builder->most_nodes <= (double)builder->small_cells) {
        return SMALL;
    }
    return has_stalled ? STALLED : builder->most_nodes > LARGE_CELLS ? LARGE : MIDDLING;
}

/* A level that has stalled may still be large, so only its thinnest parts are joined. */
static int64_t width_to_gather(const HeatLattice *lattice, Size size)
{
    int64_t width = size == THIN ? HEAT_MAX_SWEEPS : INT64_MAX;
    for (int axis = 0; axis < 3 && size == STALLED; axis++) {
        width = lattice->parts[axis] > 1 ? heat_least(width, lattice->widest[axis] + 1) : width;
    }
    return width;
}

/* Returns the level on fewer ranks; or NULL if it is `width` cells wide wherever it is cut. */
static HeatLevel *gather(Builder *builder, HeatLevel *level, int64_t width, HeatError *error)
{
    const HeatLattice after = heat_lattice_gather(level->lattice, width);
    if (heat_lattice_ranks(&after) == heat_lattice_ranks(&level->lattice)) {
        return NULL;
    }
    builder->most_nodes *= (double)heat_lattice_ranks(&level->lattice) / heat_lattice_ranks(&after);
    add_level(level, level->number)->lattice = after;
    heat_level_gather(level, error);
    return level->coarser;
}

/* The step from a level that several ranks share to the next. */
static HeatLevel *descend(Builder *builder, HeatLevel *level, HeatError *error)
{
    const bool is_plain = heat_grid_is_plain(&level->domain->problem->grid);
    const Size size = heat_level_is_grid(level)
                          ? LARGE
                          : (is_plain ? size_by_cells : size_by_nodes)(builder, level);
    if (size < MIDDLING && gather(builder, level, width_to_gather(&level->lattice, size), error)) {
        return level->coarser;
    }
    if (size != LARGE) {
        heat_level_deepen(level, error);
    } else if (!level->halo) {
        heat_level_create_halos(level, level->depth, error);
    }
    return coarsen(level, error);
}

static void finish_alone(const Builder *builder, HeatLevel *level, HeatError *error)
{
    while (heat_level_is_grid(level) || heat_level_nodes(level) > HEAT_DIRECT_NODES) {
        /* Should it ever stall, the last level is only smoothed, which is slow but right. */
        if (error->status != HEAT_OK || level == &builder->levels[MAX_LEVELS - 1]) {
            return;
        }
        level = coarsen(level, error);
    }
    if (error->status == HEAT_OK) {
        heat_level_invert(level, error);
    }
}

/* Agrees on a failure, and on the depth that every rank has on each level, in one reduction. */
static HeatStatus settle(HeatLevel *levels, HeatError *error)
{
    HeatDomain *domain = levels->domain;
    heat_device_wait(domain->device, HEAT_QUEUE_MAIN);
    heat_device_report(domain->device, error);
    double most[1 + MAX_LEVELS] = {error->status != HEAT_OK};
    for (int n = 0; n < MAX_LEVELS; n++) {
        most[1 + n] = levels[n].halo ? -levels[n].depth : -HEAT_MAX_SWEEPS;
    }
    heat_comm_max(domain->comm, most, HEAT_LENGTH(most));
    for (int n = 0; n < MAX_LEVELS; n++) {
        levels[n].depth = (int)-most[1 + n];
    }
    return most[0] > 0 ? heat_comm_agree(domain->comm, error) : HEAT_OK;
}

/* A deep halo repeats the neighbours' sweeps, and so needs their numbers. */
static void share_numbers(const HeatLevel *level)
{
    if (level->b_halo && heat_level_is_grid(level)) {
        heat_halo_exchange(level->halo, level->sinks.span);
    } else if (level->b_halo) {
        heat_halo_exchange(level->b_halo, level->sinks.span);
        heat_halo_exchange(level->b_halo, level->inverse_diagonal.span);
        if (level->varies.edges) {
            heat_halo_exchange(level->graph.edge_halo, level->graph.edges.span);
        }
    }
}

static HeatStatus build(Builder *builder, HeatError *error)
{
    HeatLevel *const finest = builder->levels;
    HeatLevel *level = finest;
    while (heat_lattice_ranks(&level->lattice) > 1) {
        level = descend(builder, level, error);
    }
    finish_alone(builder, level, error);
    for (level = finest; error->status == HEAT_OK && heat_level_is_grid(level);
         level = level->coarser) {
        heat_level_allocate_vectors(level);
    }
    if (error->status == HEAT_OK) {
        heat_vcycle_record(finest);
    }
    HEAT_TRY(settle(finest, error));
    for (level = finest; level && heat_level_is_grid(level); level = level->coarser) {
        share_numbers(level);
    }
    return HEAT_OK;
}

HeatStatus heat_hierarchy_refresh(HeatLevel *finest, HeatError *error)
{
    HeatDomain *domain = finest->domain;
    for (HeatLevel *level = finest; level; level = level->coarser) {
        share_numbers(level);
        if (level->graph.gather) {
            heat_level_refresh_gathered(level);
        } else if (level->graph.inverse.handle) {
            heat_level_invert(level, error);
        } else if (level->coarser && heat_level_is_grid(level->coarser)) {
            heat_level_refresh_grid(level);
        } else if (level->coarser) {
            heat_level_refresh_graph(level);
        }
    }
    return heat_domain_agree(domain, error);
}

int heat_hierarchy_halo_depth(const HeatDecomp *decomp)
{
    const bool is_split = decomp->parts[0] * decomp->parts[1] * decomp->parts[2] > 1;
    return is_split ? (int)heat_least(HEAT_FINE_SWEEPS, heat_halo_max_depth(decomp)) : 1;
}

static HeatLevel describe_grid(const HeatFineGrid *grid)
{
    HeatDomain *domain = grid->domain;
    HeatLevel level = {.domain = domain,
                       .lattice = heat_lattice_of_grid(domain),
                       .varies = grid->varies,
                       .network = grid->network,
                       .grid = {.block = domain->block,
                                .kinds = grid->kinds,
                                .wall_axes = grid->wall_axes,
                                .table = grid->table,
                                .b = grid->b,
                                .cg_halo = grid->halo},
                       .box = domain->solved,
                       .items = domain->block.items,
                       .sinks = grid->sinks,
                       .depth = domain->depth};
    level.halo = level.depth == 1 ? grid->halo : NULL;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t further = domain->problem->grid.periodic[axis] ? level.depth - 1 : 0;
        level.network.joined.lo[axis] -= further;
        level.network.joined.hi[axis] += further;
    }
    heat_level_choose_smoother(&level);
    return level;
}

HeatStatus heat_hierarchy_create(const HeatFineGrid *grid, HeatLevel **finest, HeatError *error)
{
    HeatDomain *domain = grid->domain;
    HeatLevel *levels = *finest = heat_allocate(MAX_LEVELS, sizeof *levels, error);
    if (levels) {
        levels[0] = describe_grid(grid);
    }
    if (domain->block.items > UINT32_MAX) {
        heat_error_record(error, HEAT_BAD_INPUT,
                          "multigrid takes at most 2^32 cells a rank; use more ranks");
    }
    double any[] = {error->status != HEAT_OK, (double)heat_device_least_points(domain->device)};
    heat_comm_max(domain->comm, any, HEAT_LENGTH(any));
    if (any[0] > 0 || !levels) {
        return heat_comm_agree(domain->comm, error);
    }
    Builder builder = {levels, (int64_t)any[1], (double)heat_lattice_cells(&levels->lattice)};
    return build(&builder, error);
}

static void destroy_level(HeatLevel *level)
{
    HeatDevice *device = level->domain->device;
    HeatGraphLevel *graph = &level->graph;
    HeatSpan *owned[] = {&level->parents.span, &level->reaches.span, &level->members.span,
                         &level->starts.span,  &level->x.span,       &level->inverse_diagonal.span,
                         &graph->factors.span, &graph->inverse.span, &graph->ghosts.rim.span,
                         &graph->first.span,   &graph->edges.span,   &graph->sites.span};
    HeatSpan *lent_on_grid[] = {&level->grid.kinds.span, &level->grid.table.span,
                                &level->sinks.span, &level->grid.wall_axes.span,
                                &level->grid.b.span};
    HeatHalo *halos[] = {level->halo, level->b_halo, graph->gather, graph->scatter,
                         graph->edge_halo};
    for (int n = 0; n < HEAT_LENGTH(owned); n++) {
        heat_device_free(device, owned[n]);
    }
    for (int n = 0; n < HEAT_LENGTH(lent_on_grid) && level->number > 0; n++) {
        heat_device_free(device, lent_on_grid[n]);
    }
    for (int n = 0; n < HEAT_LENGTH(halos); n++) {
        heat_halo_destroy(halos[n] == level->grid.cg_halo ? NULL : halos[n]);
    }
    if (level->recording) {
        heat_device_free_recording(device, level->recording);
    }
    heat_node_set_destroy(&level->graph.ghosts.sent);
    heat_node_set_destroy(&level->graph.ghosts.owners);
}

void heat_hierarchy_destroy(HeatLevel *finest)
{
    for (HeatLevel *level = finest; level; level = level->coarser) {
        destroy_level(level);
    }
    free(finest);
}

/* On all coarse levels together. Unequal cells are taken to be long in most places. */
static int64_t estimate_nodes(const HeatCase *problem, const HeatBlock *block)
{
    if (!heat_grid_is_plain(&problem->grid)) {
        return heat_box_count(block->owned) *
               (block->dims == 3   ? 4
                : block->dims == 2 ? 8
                                   : 10) /
               10;
    }
    HeatLattice lattice = {0};
    for (int axis = 0; axis < 3; axis++) {
        lattice.widest[axis] = lattice.own[axis] = heat_box_extent(block->owned, axis);
    }
    int64_t total = 0;
    for (int64_t nodes = heat_box_count(block->owned); nodes > 1; total += nodes) {
        lattice = heat_lattice_coarsen(problem, lattice, &(HeatAggregationArgs){0});
        nodes = lattice.own[0] * lattice.own[1] * lattice.own[2];
    }
    return total;
}

int64_t heat_hierarchy_estimate_bytes(const HeatCase *problem, const HeatBlock *block,
                                      HeatVariation varies)
{
    const int64_t edges = heat_case_is_solid_box(problem) ? 0 : 2 * block->dims;
    const int64_t kept = varies.edges ? sizeof(float) : 0; /* a parent, or a factor */
    const int64_t node_bytes =
        8 * (int64_t)sizeof(float) + edges * ((int64_t)sizeof(HeatEdge) + kept) + kept;
    return block->items * (3 * (int64_t)sizeof(float) + kept) +
           estimate_nodes(problem, block) * node_bytes;
}
