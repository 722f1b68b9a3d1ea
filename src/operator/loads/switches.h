/* The times on which a step of the solver's own choice must end. Not collective, and the same on
 * every rank. */
#ifndef HEAT_SWITCHES_H
#define HEAT_SWITCHES_H

#include "operator/operator.h"

/* The first time strictly between `from` and `to` at which a boundary or a source jumps or turns a
 * corner, or an earlier one if the step up to that could hide a smooth pulse; or else `to`.
 * Surfaces are taken to lie between the two `temperatures`. */
double heat_operator_next_switch(const HeatOperator *op, const double temperatures[2], double from,
                                 double to);

#endif
