/* Summing and writing an array's blocks on a few threads, while the caller fetches the next. Each
 * lane has room for one block. Nothing here is collective. */
#ifndef HEAT_STATE_LANES_H
#define HEAT_STATE_LANES_H

#include "io/state/arrays.h"
#include "io/state/task.h"

enum {
    HEAT_MOST_LANES = 4 /* so many keep a disk busy that takes several GB/s */
};

/* Set the first two, and leave the rest 0. It must not move. */
typedef struct {
    const HeatArrayPlace *place;
    int count; /* with one, the caller's own thread does the work */
    int turn;
    uint64_t checksum; /* of the blocks that have been written */
    int failure;       /* the first errno */
    struct HeatLane {
        const HeatArrayPlace *place;
        HeatTask task;
        HeatCellRange cells;
        const void *values;
        uint64_t checksum;
        int failure;
    } lanes[HEAT_MOST_LANES];
} HeatLanes;

/* Hands a block to the lane whose turn it is, and waits until the next lane is free. `values` are
 * read until their lane's turn comes again. */
void heat_lanes_write(HeatLanes *lanes, HeatCellRange cells, const void *values);

/* Waits for them all. */
void heat_lanes_finish(HeatLanes *lanes);

#endif
