/* The heat flux, W/m², as the operator's conductances give it: see kernels/flux.h. */
#ifndef HEAT_OPERATOR_FLUX_H
#define HEAT_OPERATOR_FLUX_H

#include "operator/operator.h"

/* Takes the field's ghosts and the surface to this state. Collective. */
void heat_flux_prepare(HeatOperator *op, HEAT_ARRAY(double) field, double time);

/* Gives three numbers for each cell of a part of the block as given; NaN in surroundings. Not
 * collective. */
HeatStatus heat_flux_read(const HeatOperator *op, HEAT_ARRAY(double) field, HeatBox part,
                          double *flux, HeatError *error);

#endif
