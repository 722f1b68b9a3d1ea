/* Connectivity: which cells conduct to a boundary. It takes a byte a cell of the host and about
 * as long as reading an image, so it is for the cases that can fall apart. Collective. */
#ifndef HEAT_CONNECTIVITY_H
#define HEAT_CONNECTIVITY_H

#include "operator/operator.h"

/* False if no cell can be cut off from the others by what it is made of. */
bool heat_body_may_fall_apart(const HeatOperator *op);

/* Whether any heat can get from one boundary to another. */
HeatStatus heat_boundaries_connect(HeatOperator *op, int from, int to, bool *connects,
                                   HeatError *error);

/* Refuses a steady case that puts heat into a part from which it cannot leave. */
HeatStatus heat_require_steady_state(HeatOperator *op, HeatError *error);

/* Allocates and fills a mask of the floating cells: those that conduct to no fixed or ambient
 * temperature. Free it even after a failure. */
HeatStatus heat_floating_cells(HeatOperator *op, HEAT_ARRAY(uint8_t) *mask, HeatError *error);

/* The largest difference between two fields in those cells. */
double heat_floating_change(const HeatOperator *op, HEAT_ARRAY(uint8_t) mask,
                            HEAT_ARRAY(double) field, HEAT_ARRAY(double) before);

#endif
