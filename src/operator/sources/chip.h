/* The blocks of all a case's floorplans, numbered in the case's order: the cells that they heat,
 * their watts over a step, and their temperatures. */
#ifndef HEAT_CHIP_H
#define HEAT_CHIP_H

#include "base/floorplan.h"
#include "operator/sources/heated.h"

typedef struct {
    HeatDomain *domain;
    int count;
    double *volumes; /* each block's weights, summed over all ranks */

    /* This rank's entries by block, cut into runs that one thread sums. */
    HEAT_ARRAY(HeatHeatedCell) cells;
    HEAT_ARRAY(uint32_t) starts;
    HEAT_ARRAY(double) results;
    int64_t run_count;
    int *run_blocks;
    double *host_results;
} HeatChips;

/* Adds the blocks' cells to `list`. Their channels follow those of the sources. Collective. Destroy
 * it even after a failure. */
HeatStatus heat_chips_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, HeatChips *chips,
                             HeatHeatedList *list, HeatError *error);
void heat_chips_destroy(HeatChips *chips);

/* Each block's mean over its volume, and the highest of the cells that it reaches. Collective. */
void heat_chips_measure(const HeatChips *chips, HEAT_ARRAY(double) field, double *means,
                        double *maxima);

/* The one row of the trace that holds from `start` to `end`, or -1 if there are several. */
int64_t heat_floorplan_row(const HeatFloorplan *plan, double start, double end);

/* Each block's watts over that step: its mean, or a stage's value if `stage_offset` is not 0, as
 * for heat_beam_trace. */
void heat_floorplan_watts(const HeatFloorplan *plan, double start, double end, double stage_offset,
                          double *watts);

/* The first end of a row after `from`, but for the last row's; or else `to`. */
double heat_floorplan_next_switch(const HeatFloorplan *plan, double from, double to);

#endif
