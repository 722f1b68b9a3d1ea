/* Reading the case's monitors: a kernel for each over the cells that it watches, and one Allreduce
 * for all. Collective. */
#ifndef HEAT_SIM_MONITORS_H
#define HEAT_SIM_MONITORS_H

#include "operator/operator.h"

/* This rank's cells of a monitor. */
typedef struct {
    HeatBox box;
    HEAT_ARRAY(float) shares; /* of a dense array of the box; no handle if all cells are whole */
} HeatWatchedCells;

typedef struct {
    HeatDomain *domain;
    HeatMonitorArgs args;
    HEAT_ARRAY(HeatAxisCell) axes;
    HeatWatchedCells *watched;
    HEAT_ARRAY(double) tallies; /* two a monitor, as are the next */
    double *downloaded;
    HeatCommTerm *terms;
} HeatMonitors;

/* Not collective. */
int64_t heat_monitors_estimate_bytes(const HeatCase *problem, HeatBox owned);

/* Destroy it even after a failure. */
HeatStatus heat_monitors_create(HeatDomain *domain, HeatMonitors *monitors, HeatError *error);
void heat_monitors_destroy(HeatMonitors *monitors);

/* A monitor that has no cells gives NaN. */
HeatStatus heat_monitors_read(HeatMonitors *monitors, HeatOperator *op, HEAT_ARRAY(double) field,
                              double time, double *values, HeatError *error);

#endif
