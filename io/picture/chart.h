/* history.png: curves over time, in one panel for each quantity. Not collective. */
#ifndef HEAT_CHART_H
#define HEAT_CHART_H

#include "base/case.h"

/* Rows of numbers, which can be gone through again and again. `visit` gets each in turn: the time,
 * or in a steady case the step; the probes; and the monitors. */
typedef void HeatRowVisitor(void *context, const double *row);
typedef struct {
    void (*read)(void *context, HeatRowVisitor *visit, void *visitor);
    void *context;
} HeatRows;

/* Replaces the file at `path`. It takes no more memory for more rows. */
HeatStatus heat_chart_write(const HeatCase *problem, HeatRows rows, const char *path,
                            HeatError *error);

#endif
