/* Which cell limits the explicit step. */
#ifndef HEAT_OPERATOR_LIMIT_H
#define HEAT_OPERATOR_LIMIT_H

#include "operator/operator.h"

typedef struct {
    char chars[200];
} HeatCellName;

/* Names, by its place and material, the first cell whose stable rate reaches that of
 * heat_operator_rates. It is empty where no cell stands out: on equal cells of one material.
 * Collective. */
HeatCellName heat_operator_limiting_cell(const HeatOperator *op, HEAT_ARRAY(double) field,
                                         double rate);

#endif
