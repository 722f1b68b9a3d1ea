/* A flood fill of the whole grid, on the host, by scan lines (Smith, "Tint fill", SIGGRAPH 1979).
 *
 * Each rank fills its own block from its own seeds. It then labels the other parts that touch its
 * neighbours, and components.h finds which of those the flood reaches by way of other ranks. */
#ifndef HEAT_FLOOD_H
#define HEAT_FLOOD_H

#include "operator/domain.h"

/* A cell's byte has bit `axis` if it conducts along that axis, and this if the flood came. */
enum {
    HEAT_REACHED = 8
};

/* Set the first four members, and leave the rest 0. */
typedef struct {
    const HeatDomain *domain;
    HeatBox box;    /* the owned cells and one layer of ghosts */
    uint8_t *cells; /* dense over that */
    HeatError *error;

    int64_t *stack; /* offsets of cells that the flood has yet to enter */
    int64_t height, capacity;
    uint32_t part;                     /* that is being filled */
    uint32_t *labels[HEAT_WALL_COUNT]; /* the part of each cell that faces a neighbour */
} HeatFlood;

/* Seeds it at an owned cell. */
void heat_flood_from(HeatFlood *flood, int64_t at);

/* Carries it through all ranks, and frees what it took. Only owned cells are marked. Collective:
 * call it even after a failure, and agree on the error afterwards. */
void heat_flood_finish(HeatFlood *flood);

#endif
