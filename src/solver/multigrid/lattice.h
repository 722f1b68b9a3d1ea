/* The grid of cells that a level's nodes lie in, and the grid of ranks that share it. Plain
 * arithmetic on the host. */
#ifndef HEAT_MULTIGRID_LATTICE_H
#define HEAT_MULTIGRID_LATTICE_H

#include "comm/mail.h"
#include "operator/domain.h"

/* All but the first three are the same on every rank. Where each node chooses its own block, the
 * cells keep their places in the whole grid: a coarse lattice then owns none, and keeps its widths.
 */
typedef struct {
    int64_t corner[3], own[3]; /* this rank's first cell, and how many it has */
    int odd_halvings[3];       /* how many left a cell over on this rank */
    int halvings[3];           /* since the finest level */
    int64_t widest[3];         /* the most cells that any rank has; after a gathering, roughly */
    int parts[3];              /* ranks that hold the level */
    int stride[3];             /* they are every so many of the split's */
} HeatLattice;

HeatLattice heat_lattice_of_grid(const HeatDomain *domain);

/* Chooses the axes to halve, and sets the blocks in `args`, which must be 0. Returns the lattice of
 * the blocks. */
HeatLattice heat_lattice_coarsen(const HeatCase *problem, HeatLattice fine,
                                 HeatAggregationArgs *args);

static inline int64_t heat_lattice_cells(const HeatLattice *lattice)
{
    return lattice->widest[0] * lattice->widest[1] * lattice->widest[2];
}

static inline int heat_lattice_ranks(const HeatLattice *lattice)
{
    return lattice->parts[0] * lattice->parts[1] * lattice->parts[2];
}

/* The lattice after ranks have joined in groups, with `own` left 0. A group has up to 8 ranks, or
 * 27 where it takes those left over. Ranks join only along axes where they have fewer than `width`
 * cells, so none may. */
HeatLattice heat_lattice_gather(HeatLattice lattice, int64_t width);

/* Where on the grid of ranks the cells of a rank of the split now lie; false for an idle one. */
bool heat_lattice_locate(const HeatDomain *domain, const HeatLattice *lattice, int rank,
                         int place[3]);

/* The rank that holds them, or -1. */
int heat_lattice_holder(const HeatDomain *domain, const HeatLattice *lattice, int rank);

/* The other ranks that touch this one, if only at a corner. */
HeatPeers heat_lattice_neighbours(const HeatDomain *domain, const HeatLattice *lattice);

/* The ranks whose parts of `before` this one holds in `after`, in order. */
HeatPeers heat_lattice_group(const HeatDomain *domain, const HeatLattice *before,
                             const HeatLattice *after);

#endif
