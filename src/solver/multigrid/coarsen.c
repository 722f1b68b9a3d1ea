/* From one level to the next, on the device: aggregation, and then the Galerkin product.
 * kernels/aggregation.h, reach.h and coarse_network.h tell the methods. */
#include "solver/multigrid/level.h"

enum {
    HOST_SCAN = 4096,     /* values that the host sums faster than two more launches would */
    FUSED_NODES = 1 << 15 /* a graph this small takes less time to sweep than to launch */
};

/* In a launch, the level's HEAT_NETWORK_ARRAYS. */
#define NETWORK_OF(level)                                                                      \
    .kinds = (level)->grid.kinds, .table = (level)->grid.table, .first = (level)->graph.first, \
    .edges = (level)->graph.edges

/* Launches one of a family of HEAT_DEFINE_WALKS, which walks the level's network. */
#define WALK(level, family, args, box, ...)                                                      \
    heat_device_launch(                                                                          \
        (level)->domain->device,                                                                 \
        HEAT_BIND((HeatKernel)(HEAT_KERNEL_##family##_grid + (level)->network.is_graph), family, \
                  args, box, NETWORK_OF(level), __VA_ARGS__))

/* Replaces each value by the sum of those before it, and returns the sum of all. */
static int64_t scan(HeatDevice *device, HEAT_ARRAY(uint32_t) values, int64_t count)
{
    int64_t total = 0;
    if (count <= HOST_SCAN) {
        uint32_t host[HOST_SCAN] = {0};
        heat_device_read(device, host, values.span, count * (int64_t)sizeof *host);
        for (int64_t n = 0; n < count; n++) {
            const uint32_t value = host[n];
            host[n] = (uint32_t)total;
            total += value;
        }
        heat_device_write(device, values.span, host, count * (int64_t)sizeof *host);
        return total;
    }
    const int64_t run_count = heat_parts(count, HEAT_SCAN_RUN);
    const HeatBox box = heat_box_of_size(run_count, 1, 1);
    HEAT_ARRAY(uint32_t) runs = HEAT_ALLOCATE(device, uint32_t, run_count);
    HEAT_LAUNCH(device, scan, (&(HeatScanArgs){count, false}), box, .values = values, .runs = runs);
    total = scan(device, runs, run_count);
    HEAT_LAUNCH(device, scan, (&(HeatScanArgs){count, true}), box, .values = values, .runs = runs);
    heat_device_free(device, &runs.span);
    return total;
}

static int64_t within_limit(int64_t count, int64_t limit, HeatError *error)
{
    if (count >= limit) {
        heat_error_record(error, HEAT_FAILED,
                          "a rank's part of a multigrid level is too large; use more ranks");
    }
    return count < limit ? count : 0;
}

/* What is known of each node while the aggregates are made. */
typedef struct {
    HEAT_ARRAY(HeatStrength) strengths;
    HEAT_ARRAY(HeatNode) leaders;
    HEAT_ARRAY(uint32_t) roots; /* 1 for each */
} Forest;

static Forest find_leaders(const HeatLevel *fine)
{
    const HeatAggregationArgs *args = &fine->aggregation;
    const Forest forest = {HEAT_LEVEL_ALLOCATE(fine, HeatStrength),
                           HEAT_LEVEL_ALLOCATE(fine, HeatNode),
                           HEAT_LEVEL_ALLOCATE(fine, uint32_t)};
    HEAT_ARRAY(HeatNode) choices = HEAT_LEVEL_ALLOCATE(fine, HeatNode);
    WALK(fine, find_strength, args, fine->box, .sinks = fine->sinks, .strengths = forest.strengths);
    WALK(fine, choose_leader, args, fine->box, .strengths = forest.strengths,
         .sites = fine->graph.sites, .choices = choices);
    HEAT_LAUNCH(fine->domain->device, join_singleton, args, fine->box, NETWORK_OF(fine),
                .strengths = forest.strengths, .choices = choices, .leaders = forest.leaders,
                .is_root = forest.roots);
    heat_device_free(fine->domain->device, &choices.span);
    return forest;
}

static void list_members(HeatLevel *fine, Forest *forest)
{
    HeatDevice *device = fine->domain->device;
    const HeatLevel *coarse = fine->coarser;
    HEAT_ARRAY(HeatNode) next = HEAT_LEVEL_ALLOCATE(fine, HeatNode);
    WALK(fine, list_aggregate, &fine->aggregation, fine->box, .leaders = forest->leaders,
         .roots_before = forest->roots, .parents = fine->parents, .next = next,
         .starts = fine->starts);
    heat_device_free(device, &forest->roots.span);
    fine->members = HEAT_ALLOCATE(device, HeatNode, scan(device, fine->starts, coarse->items + 1));
    HEAT_LAUNCH(device, place_aggregate, &fine->aggregation, fine->box, HEAT_AGGREGATES_OF(fine),
                .leaders = forest->leaders, .parents = fine->parents, .next = next,
                .strengths = forest->strengths, .sites = fine->graph.sites,
                .coarse_sites = coarse->graph.sites);
    heat_device_free(device, &next.span);
}

/* Makes the coarse nodes, names each fine node's in `parents`, and measures its reaches. */
static void aggregate(HeatLevel *fine, HeatLevel *coarse, HeatError *error)
{
    HeatDevice *device = fine->domain->device;
    Forest forest = find_leaders(fine);
    const HeatBlock *block = &fine->grid.block;
    const int64_t fine_ghosts = heat_level_is_grid(fine)
                                    ? heat_box_count(block->stored) - heat_box_count(block->owned)
                                    : fine->graph.ghosts.within[1];
    const int64_t limit = ((int64_t)1 << HEAT_NODE_BITS) - fine_ghosts - 1;
    const int64_t nodes = within_limit(scan(device, forest.roots, fine->items), limit, error);
    coarse->box = heat_level_graph_box(nodes);
    coarse->items = nodes + 1;
    coarse->graph.sites = HEAT_LEVEL_ALLOCATE(coarse, HeatSite);
    fine->starts = HEAT_ALLOCATE(device, uint32_t, nodes + 2);
    fine->parents = HEAT_LEVEL_ALLOCATE(fine, HeatNode);
    if (nodes > 0) {
        list_members(fine, &forest);
    }
    heat_device_free(device, &forest.leaders.span);
    heat_device_free(device, &forest.roots.span);
    fine->reaches = HEAT_ALLOCATE(device, HeatReaches, HEAT_REACH_PLANES * fine->items);
    WALK(fine, measure_reaches, &fine->aggregation, coarse->box, HEAT_AGGREGATES_OF(fine),
         .parents = fine->parents, .strengths = forest.strengths, .reaches = fine->reaches);
    heat_device_free(device, &forest.strengths.span);
}

static void merge_edges(const HeatLevel *fine, HeatEdgeWork work)
{
    const HeatLevel *coarse = fine->coarser;
    WALK(fine, galerkin_edges, (&(HeatGalerkinArgs){fine->aggregation, work}), coarse->box,
         HEAT_AGGREGATES_OF(fine), .parents = fine->parents, .reaches = fine->reaches,
         .coarse_first = coarse->graph.first, .coarse_edges = coarse->graph.edges);
}

static void work_on_factors(const HeatLevel *coarse, HeatFactorWork work)
{
    const HeatGraphLevel *graph = &coarse->graph;
    HEAT_LAUNCH(coarse->domain->device, edge_factors, &(HeatFactorArgs){work},
                heat_box_of_size(graph->factor_count, 1, 1), .edges = graph->edges,
                .factors = graph->factors);
}

/* Ends with the diagonal. */
static void sum_sinks(const HeatLevel *fine)
{
    HeatDevice *device = fine->domain->device;
    const HeatLevel *coarse = fine->coarser;
    const HeatSinkArgs args = {fine->aggregation, heat_level_plane_items(fine),
                               heat_level_plane_items(coarse), fine->parents.handle != NULL};
    HEAT_LAUNCH(device, galerkin_sinks, &args, coarse->box, HEAT_AGGREGATES_OF(fine),
                .sinks = fine->sinks, .wall_axes = fine->grid.wall_axes, .walls = fine->x,
                .coarse_sinks = coarse->sinks, .coarse_walls = coarse->x);
    HEAT_LAUNCH(device, rescale_walls, &args, coarse->box, NETWORK_OF(fine),
                HEAT_AGGREGATES_OF(fine), .parents = fine->parents, .coarse_sinks = coarse->sinks,
                .coarse_walls = coarse->x);
    HEAT_LAUNCH(device, invert_diagonal, &args, coarse->box, .first = coarse->graph.first,
                .edges = coarse->graph.edges, .sinks = coarse->sinks,
                .inverse_diagonal = coarse->inverse_diagonal);
}

void heat_level_refresh_graph(const HeatLevel *fine)
{
    if (fine->varies.edges) {
        merge_edges(fine, HEAT_EDGES_SUMMED);
        work_on_factors(fine->coarser, HEAT_FACTORS_APPLY);
    }
    sum_sinks(fine);
}

static void galerkin_product(HeatLevel *fine, HeatLevel *coarse, HeatError *error)
{
    HeatDevice *device = fine->domain->device;
    HeatGraphLevel *graph = &coarse->graph;
    const int64_t nodes = heat_level_nodes(coarse);
    graph->first = HEAT_ALLOCATE(device, uint32_t, nodes + 2);
    merge_edges(fine, HEAT_EDGES_COUNTED);
    graph->edge_count = within_limit(scan(device, graph->first, nodes + 2), UINT32_MAX, error);
    if (error->status != HEAT_OK) {
        return;
    }
    graph->edges = HEAT_ALLOCATE(device, HeatEdge, graph->edge_count);
    if (fine->varies.edges) {
        graph->factor_count = graph->edge_count;
        graph->factors = HEAT_ALLOCATE(device, float, graph->factor_count);
        merge_edges(fine, HEAT_EDGES_SUMMED);
    }
    work_on_factors(coarse, HEAT_FACTORS_BEGIN);
    merge_edges(fine, HEAT_EDGES_RESCALED);
    work_on_factors(coarse, HEAT_FACTORS_END);
    heat_device_free(device, &fine->reaches.span);
    coarse->sinks = HEAT_LEVEL_ALLOCATE(coarse, float);
    coarse->inverse_diagonal = HEAT_LEVEL_ALLOCATE(coarse, float);
    heat_level_allocate_vectors(coarse);
    sum_sinks(fine);
}

/* Whether the level is a grid that meets itself across a periodic wall. Coarse edges then need no
 * ghosts there. */
static bool wraps(const HeatLevel *level)
{
    bool wraps = false;
    for (int axis = 0; axis < 3; axis++) {
        wraps |= level->domain->problem->grid.periodic[axis] && level->lattice.parts[axis] == 1;
    }
    return wraps && level->grid.cg_halo;
}

static void release_set_up(HeatLevel *fine)
{
    HeatDevice *device = fine->domain->device;
    heat_device_free(device, &fine->graph.sites.span);
    if (!fine->varies.edges && !fine->graph.can_fuse) {
        heat_device_free(device, &fine->parents.span);
    }
}

void heat_level_coarsen(HeatLevel *fine, HeatError *error)
{
    HeatDevice *device = fine->domain->device;
    HeatLevel *coarse = fine->coarser;
    fine->aggregation = (HeatAggregationArgs){.network = fine->network,
                                              .keeps_all = fine->varies.sinks || fine->varies.edges,
                                              .edges_vary = fine->varies.edges,
                                              .items = fine->items};
    coarse->lattice =
        heat_lattice_coarsen(fine->domain->problem, fine->lattice, &fine->aggregation);
    if (error->status == HEAT_OK) {
        aggregate(fine, coarse, error);
    }
    for (int n = 0; n < HEAT_TIES && wraps(fine); n++) {
        heat_halo_exchange(fine->grid.cg_halo, heat_level_tie(fine, n));
    }
    heat_device_report(device, error);
    heat_level_coarsen_ghosts(fine, error);
    if (error->status == HEAT_OK) {
        galerkin_product(fine, coarse, error);
    }
    fine->graph.can_fuse =
        !heat_level_is_grid(fine) && !fine->halo && heat_level_nodes(fine) <= FUSED_NODES;
    release_set_up(fine);
    heat_device_report(device, error);
}
