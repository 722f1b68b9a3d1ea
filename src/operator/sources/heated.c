#include "operator/sources/heated.h"

#include <stdlib.h>

enum {
    RADIX_BITS = 10,
    RADIX = 1 << RADIX_BITS,
    DIGIT_BITS = 26
};

HeatStatus heat_heated_reserve(HeatHeatedList *list, int64_t more, HeatError *error)
{
    return HEAT_RESERVE(list->cells, list->capacity, list->count + more, error) ? HEAT_OK
                                                                                : HEAT_FAILED;
}

/* A radix sort, from the least significant digit. */
HeatStatus heat_heated_sort(HeatHeatedList *list, HeatError *error)
{
    uint64_t bits = 0;
    bool is_sorted = true;
    for (int64_t n = 0; n < list->count; n++) {
        bits |= list->cells[n].key;
        is_sorted &= n == 0 || list->cells[n - 1].key < list->cells[n].key;
    }
    for (int shift = HEAT_CHANNEL_BITS; !is_sorted && shift < 64 && bits >> shift;
         shift += RADIX_BITS) {
        HeatHeatedCell *sorted = heat_allocate((size_t)list->count, sizeof *sorted, error);
        if (!sorted) {
            return HEAT_FAILED;
        }
        int64_t starts[RADIX + 1] = {0};
        for (int64_t n = 0; n < list->count; n++) {
            starts[(list->cells[n].key >> shift) % RADIX + 1]++;
        }
        for (int digit = 0; digit < RADIX; digit++) {
            starts[digit + 1] += starts[digit];
        }
        for (int64_t n = 0; n < list->count; n++) {
            sorted[starts[(list->cells[n].key >> shift) % RADIX]++] = list->cells[n];
        }
        free(list->cells);
        *list = (HeatHeatedList){sorted, list->count, list->count};
    }
    return HEAT_OK;
}

void heat_volume_sum_add(HeatVolumeSum *sum, double volume)
{
    for (int digit = 0; digit < HEAT_VOLUME_DIGITS && volume > 0; digit++) {
        const uint64_t whole = (uint64_t)volume;
        sum->digits[digit] += whole;
        volume = (volume - (double)whole) * (1 << DIGIT_BITS);
    }
}

void heat_volume_sums_total(HeatComm *comm, HeatVolumeSum *sums, int count, double *totals)
{
    heat_comm_sum_integers(comm, (uint64_t *)sums, count * HEAT_VOLUME_DIGITS);
    for (int n = 0; n < count; n++) {
        totals[n] = 0;
        for (int digit = HEAT_VOLUME_DIGITS - 1; digit >= 0; digit--) {
            totals[n] = ldexp(totals[n], -DIGIT_BITS) + (double)sums[n].digits[digit];
        }
    }
}
