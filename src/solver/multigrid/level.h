/* One level of the hierarchy, and the steps that build it. For this folder only. */
#ifndef HEAT_MULTIGRID_LEVEL_H
#define HEAT_MULTIGRID_LEVEL_H

#include "border.h"
#include "vcycle.h"

enum {
    HEAT_MAX_SWEEPS = 4,
    HEAT_DIRECT_NODES = 64 /* a level this small is solved exactly */
};

/* The grid of cells that a level's nodes lie in. All but `corner` and `own` is the same on every
 * rank. */
typedef struct {
    int64_t corner[3], own[3]; /* this rank's first cell, and how many it has */
    int64_t widest[3];         /* the most that any rank has */
    int halvings[3];           /* since the finest level */
    int oddities[3];           /* how many of them left a cell over on this rank */
} HeatLattice;

/* How a level that was shared among the ranks reaches the first one, and comes back. */
typedef struct {
    int *counts, *offsets; /* of each rank's nodes; on the first rank */
    float *values;
} HeatGathering;

struct HeatLevel {
    HeatDomain *domain;
    HeatLevel *coarser;
    int depth;      /* 0: the case's own grid */
    bool is_shared; /* with other ranks */
    HeatLattice lattice;

    HeatNetwork network;
    HeatBox box;          /* of this rank's nodes */
    int64_t items, edges; /* how long the arrays are */
    HeatSpan first;       /* on the grid: the kinds */
    HeatSpan links;       /* the edges; on the grid: the table */
    HeatSpan sinks, inverse_diagonal;
    HeatSpan sites; /* until the next level is built; on the grid: the wall axes */
    HeatHalo *halo; /* at depth 0 */
    HeatBorder border;

    HeatSpan heads;          /* each node's first member on the finer level */
    HeatSpan next;           /* the next node of the same aggregate */
    HeatHalvingArgs halving; /* in place of those, on a coarse grid */

    HeatSpan b, x, spare;
    double scale; /* of the grid's b */
    int sweeps;
    float weights[HEAT_MAX_SWEEPS];

    HeatGathering *gathering; /* if set, `coarser` is this same level, whole, on the first rank */
    HeatSpan inverse;         /* of the coarsest level */
    void *recording;          /* of a cycle from here down */
};

static inline bool heat_level_is_grid(const HeatLevel *level)
{
    return level->network.kinds > 0;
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
static inline HeatSpan heat_level_allocate(const HeatLevel *level, int64_t item_bytes)
{
    return heat_device_allocate(level->domain->device, level->items * item_bytes);
}

/* Fills the ghosts of an array of 4-byte items. Collective if the level is shared. */
static inline void heat_level_exchange(HeatLevel *level, HeatSpan items)
{
    if (level->halo) {
        heat_halo_exchange(level->halo, items);
    } else {
        heat_border_exchange(&level->border, items);
    }
}

/* ---- lattice.c ---- */

HeatLattice heat_lattice_of_grid(const HeatDomain *domain);

/* Chooses the axes to halve, and sets the blocks in `args`, which must be 0. Returns the lattice of
 * the blocks. */
HeatLattice heat_lattice_coarsen(const HeatCase *problem, HeatLattice fine,
                                 HeatAggregationArgs *args);

/* All ranks' lattices side by side. `corner` gets the place of this rank's among them. */
HeatLattice heat_lattice_join(const HeatDomain *domain, HeatLattice part, int64_t corner[3]);

/* ---- coarsen.c ---- */

/* Fills in fine->coarser. Collective if the level is shared: agree on the error afterwards. */
void heat_level_coarsen(HeatLevel *fine, HeatError *error);

/* ---- halve.c ---- */

/* One material that conducts along every axis, and no periodic wall. */
bool heat_case_is_solid_box(const HeatCase *problem);

/* Whether the next level can be a grid, as on all ranks; and filling it in. Not collective. */
bool heat_level_can_halve(const HeatLevel *level);
void heat_level_halve(HeatLevel *fine, HeatError *error);

/* ---- gather.c ---- */

/* Copies a shared graph to the first rank, as its `coarser`. Collective. */
HeatStatus heat_level_gather(HeatLevel *level, HeatError *error);

/* Collective: the first brings b to the first rank, the second takes x back. */
void heat_level_gather_b(HeatLevel *level);
void heat_level_scatter_x(HeatLevel *level);

/* ---- direct.c ---- */

/* Sets `inverse` for a graph of at most HEAT_DIRECT_NODES nodes that is not shared. */
HeatStatus heat_level_invert(HeatLevel *level, HeatError *error);

/* ---- vcycle.c ---- */

/* Sets the smoother's weights, and allocates the vectors. */
void heat_level_prepare(HeatLevel *level);

/* Records the part of the cycle that sends no messages, where the device can. */
void heat_vcycle_record(HeatLevel *finest);

#endif
