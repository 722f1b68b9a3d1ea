/* One level of the hierarchy, and the steps that build it. For this folder only.
 *
 * A step that is collective must be taken even after a failure, as mail.h explains. */
#ifndef HEAT_MULTIGRID_LEVEL_H
#define HEAT_MULTIGRID_LEVEL_H

#include "solver/multigrid/lattice.h"
#include "solver/multigrid/node_set.h"
#include "solver/multigrid/vcycle.h"

enum {
    HEAT_FINE_SWEEPS = 2, /* before and after the coarse correction, on the finest level */
    HEAT_MAX_SWEEPS = 4,
    HEAT_DIRECT_NODES = 64 /* a level this small is solved exactly */
};

/* What a graph shares with other ranks. Ghosts are ordered in layers, by how many edges lie between
 * them and this rank's nodes, and are numbered on from the last of those. */
typedef struct {
    HeatNodeSet sent;   /* this rank's nodes, each with a rank that has it as a ghost */
    HeatNodeSet owners; /* of the ghosts, each with its number there */
    int64_t sent_within[HEAT_MAX_SWEEPS + 1], within[HEAT_MAX_SWEEPS + 1]; /* so many layers */
    HEAT_ARRAY(HeatNode) rim; /* the nodes that may have an edge to a ghost, and then the ghosts */
    int64_t rim_nodes;
} HeatGhosts;

/* The case's grid, whose arrays are the caller's; or a large level of a box of one material. */
typedef struct {
    HeatBlock block;
    HEAT_ARRAY(uint8_t) kinds, wall_axes;
    HEAT_ARRAY(float) table;
    HEAT_ARRAY(double) b;
    double scale;            /* of b */
    HeatHalo *cg_halo;       /* on the finest level: the caller's, which `halo` may be too */
    HeatHalvingArgs halving; /* on the others: how it was made */
} HeatGridLevel;

/* In compressed sparse rows. */
typedef struct {
    int64_t edge_count;
    HEAT_ARRAY(uint32_t) first;
    HEAT_ARRAY(HeatEdge) edges;
    HEAT_ARRAY(float) b;
    int64_t factor_count;
    HEAT_ARRAY(float) factors;  /* if edges vary: what rescales those of this rank's nodes */
    HEAT_ARRAY(HeatSite) sites; /* for the set-up */
    bool can_fuse, is_fused;    /* its transfers share their launches with its sweeps */

    HeatGhosts ghosts;
    HeatHalo *gather, *scatter; /* if set, `coarser` is this same level on fewer ranks */
    HeatHalo *edge_halo;        /* if edges vary: to the ghosts' rows, or to those ranks */
    HEAT_ARRAY(double) inverse; /* of the coarsest level */
} HeatGraphLevel;

struct HeatLevel {
    HeatDomain *domain;
    HeatLevel *coarser;
    int number; /* of coarsenings since the case's own grid */
    HeatLattice lattice;
    HeatVariation varies;

    HeatNetwork network; /* says which of the next two the level is. The other is all 0 */
    HeatGridLevel grid;
    HeatGraphLevel graph;
    HeatBox box;   /* of this rank's nodes */
    int64_t items; /* how long the arrays are */
    HEAT_ARRAY(float) sinks, inverse_diagonal;

    int depth;        /* layers of ghosts, and so sweeps for each exchange */
    HeatHalo *halo;   /* for x, if the level has ghosts */
    HeatHalo *b_halo; /* one layer less, if that leaves any */

    /* If the coarser level is a graph. */
    HeatAggregationArgs aggregation;
    HEAT_ARRAY(HeatNode) members;
    HEAT_ARRAY(uint32_t) starts;
    HEAT_ARRAY(HeatNode) parents;    /* each node's aggregate; kept to fuse, or if edges vary */
    HEAT_ARRAY(HeatReaches) reaches; /* for the set-up */

    /* x, spare and a graph's b are the planes of one array. A graph's is free between cycles, and
     * carries its walls (see kernels/coarse_network.h) on their way down the levels. */
    HEAT_ARRAY(float) x, spare;
    int sweeps;
    float weights[HEAT_MAX_SWEEPS];
    void *recording; /* of a cycle from here down */
};

static inline bool heat_level_is_grid(const HeatLevel *level)
{
    return !level->network.is_graph;
}

static inline int64_t heat_level_plane_items(const HeatLevel *level)
{
    return 64 * heat_parts(level->items, 64);
}

static inline HeatSpan heat_level_plane(const HeatLevel *level, int plane)
{
    return heat_span_add(level->x.span,
                         plane * heat_level_plane_items(level) * (int64_t)sizeof(float));
}

/* In a launch, its HEAT_AGGREGATE_ARRAYS. */
#define HEAT_AGGREGATES_OF(level) .members = (level)->members, .starts = (level)->starts

enum {
    HEAT_TIES = 1 + HEAT_REACH_PLANES
};

/* What ties each node, and each ghost, to the coarser level: its parent and its reaches. */
static inline HeatSpan heat_level_tie(const HeatLevel *level, int which)
{
    const int64_t plane = level->items * (int64_t)sizeof(HeatReaches);
    return which == 0 ? level->parents.span
                      : heat_span_add(level->reaches.span, (which - 1) * plane);
}

/* Among a graph's edges, taken as an array of 4-byte items. */
static inline uint32_t heat_conductance_item(int64_t edge)
{
    return (uint32_t)(2 * edge + 1);
}

static inline int64_t heat_level_nodes(const HeatLevel *level)
{
    return heat_box_count(level->box);
}

static inline HeatBox heat_level_graph_box(int64_t nodes)
{
    return heat_box_slab(heat_box_of_size(1, 1, 1), 0, 1, nodes + 1);
}

/* Zeros, one for each node and ghost. */
#define HEAT_LEVEL_ALLOCATE(level, Item) \
    HEAT_ALLOCATE((level)->domain->device, Item, (level)->items)

/* ---- coarsen.c ---- */

/* Fills in fine->coarser. Collective. */
void heat_level_coarsen(HeatLevel *fine, HeatError *error);

/* Renews the numbers of that level's own nodes. Not collective. */
void heat_level_refresh_graph(const HeatLevel *fine);

/* ---- halve.c ---- */

/* One material that conducts along every axis, and no periodic wall. */
bool heat_case_is_solid_box(const HeatCase *problem);

/* Whether the next level can be a grid, as on all ranks; and filling it in. Not collective. */
bool heat_level_can_halve(const HeatLevel *level);
void heat_level_halve(HeatLevel *fine, HeatError *error);
void heat_level_refresh_grid(const HeatLevel *fine); /* that level's sinks and diagonal */

/* ---- ghosts.c ---- */

/* Mail to and from the ranks around this one. */
HeatMail heat_level_mail(const HeatLevel *level, HeatError *error);

/* The number of a ghost, which may be new. Its owner's rank and number name it. */
HeatNode heat_level_add_ghost(HeatLevel *level, HeatHaloItem owner, HeatError *error);

/* Takes the sets in a graph's `ghosts` as complete to so many layers. */
void heat_level_end_layer(HeatLevel *level, int layer);

/* Gives the coarser level its first layer of ghosts, and this level's ghosts their ties.
 * Collective. */
void heat_level_coarsen_ghosts(HeatLevel *fine, HeatError *error);

/* For so many layers. Not collective. */
void heat_level_create_halos(HeatLevel *level, int layers, HeatError *error);

/* ---- deepen.c ---- */

/* Gives a graph a layer of ghosts for each sweep, and halos. Fewer may be of use on some ranks, so
 * settle on the least `depth` afterwards. Collective. */
void heat_level_deepen(HeatLevel *level, HeatError *error);

/* ---- gather.c ---- */

/* Copies a graph to the ranks that lead in level->coarser's lattice. Collective. */
void heat_level_gather(HeatLevel *level, HeatError *error);

/* Copies its numbers again. Collective. */
void heat_level_refresh_gathered(const HeatLevel *level);

/* ---- direct.c ---- */

/* Sets or renews `inverse`, for a graph of at most HEAT_DIRECT_NODES nodes that is not shared. */
void heat_level_invert(HeatLevel *level, HeatError *error);

/* ---- vcycle.c ---- */

/* Sets `sweeps` and `weights`, by the level's number. */
void heat_level_choose_smoother(HeatLevel *level);

/* For the level's `items`, in place of any that it has. */
void heat_level_allocate_vectors(HeatLevel *level);

/* Records the part of the cycle that sends no messages, where the device can. Where it cannot,
 * launches are dear, and the small levels are fused instead. */
void heat_vcycle_record(HeatLevel *finest);

#endif
