/* The cells that fixed sources heat, gathered on the host: see kernels/sources.h. */
#ifndef HEAT_HEATED_H
#define HEAT_HEATED_H

#include "operator/domain.h"

/* Start with {0}, and free `cells`. */
typedef struct {
    HeatHeatedCell *cells;
    int64_t count, capacity;
} HeatHeatedList;

/* Makes room for `more` calls of heat_heated_add. */
HeatStatus heat_heated_reserve(HeatHeatedList *list, int64_t more, HeatError *error);

static inline void heat_heated_add(HeatHeatedList *list, int64_t at, int channel, double weight)
{
    list->cells[list->count++] =
        (HeatHeatedCell){(uint64_t)at << HEAT_CHANNEL_BITS | (uint64_t)channel, weight};
}

/* By cell, in linear time. The entries of one cell keep their order. */
HeatStatus heat_heated_sort(HeatHeatedList *list, HeatError *error);

enum {
    HEAT_VOLUME_DIGITS = 6 /* the whole units, and five places after the point */
};

/* A sum of relative volumes. Integers add up to the same bits on any split. */
typedef struct {
    uint64_t digits[HEAT_VOLUME_DIGITS];
} HeatVolumeSum;

void heat_volume_sum_add(HeatVolumeSum *sum, double volume);

/* Adds up each of `count` sums over all ranks, into `totals`. Collective. */
void heat_volume_sums_total(HeatComm *comm, HeatVolumeSum *sums, int count, double *totals);

#endif
