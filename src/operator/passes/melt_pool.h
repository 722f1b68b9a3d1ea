/* Where the body melts: a box around all cells that have reached the lowest solidus. By the maximum
 * principle, a step takes no ordinary cell there unless a neighbour is, or something heats it. */
#ifndef HEAT_MELT_POOL_H
#define HEAT_MELT_POOL_H

#include "operator/domain.h"

typedef struct {
    HeatDomain *domain;
    HeatMarkArgs args;
    HEAT_ARRAY(uint32_t) marks; /* its handle is NULL if nothing melts */
    uint32_t *fetched;
    bool is_marked; /* the marks with the latest stamp are those of the field as it is */
} HeatMeltPool;

/* The solidus is infinite if nothing melts. Not collective. Destroy it even after a failure. */
HeatStatus heat_melt_pool_create(HeatDomain *domain, double solidus, HeatMeltPool *pool,
                                 HeatError *error);
void heat_melt_pool_destroy(HeatMeltPool *pool);

/* Queues the marking of the whole field, unless it is marked. */
void heat_melt_pool_mark(HeatMeltPool *pool, HEAT_ARRAY(double) field);

/* The box in the whole grid, which may be empty; and the next marks get a new stamp. It waits only
 * for the halo's queue, which must follow the marking. Collective. */
HeatBox heat_melt_pool_find(HeatMeltPool *pool);

#endif
