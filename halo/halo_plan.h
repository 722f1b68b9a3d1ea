/* Who gets which cells in an exchange, worked out once, on the host. */
#ifndef HEAT_HALO_PLAN_H
#define HEAT_HALO_PLAN_H

#include "block.h"
#include "kernels/basic.h"
#include "split.h"

/* Direction d is the step (d % 3, d / 3 % 3, d / 9) - 1, and 26 - d opposes it. */
enum {
    HEAT_DIRECTIONS = 27
};

typedef struct {
    int direction, rank;
    bool is_local;          /* the neighbour is this rank, and MPI is not involved */
    int64_t count;          /* of cells, each way */
    int64_t sent, received; /* where they lie in the buffer */
} HeatNeighbour;

/* The buffer holds what is sent through MPI, then what is received, then the local neighbours'. */
typedef struct {
    int neighbour_count;
    HeatNeighbour neighbours[HEAT_DIRECTIONS];
    int64_t remote_items, items; /* sent through MPI; in the whole buffer */
    int64_t piece_count;
    HeatPiece *pieces; /* piece_count to pack, then as many to unpack; for free() */
} HeatHaloPlan;

/* With edges and corners if `depth` exceeds 1. No neighbour's block may be thinner than `depth`. */
HeatStatus heat_halo_plan(const HeatDecomp *decomp, int rank, const HeatBlock *block, int depth,
                          bool self_through_mpi, HeatHaloPlan *plan, HeatError *error);

#endif
