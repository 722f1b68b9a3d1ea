/* The heat flux at the cells' centres: along each axis, the mean of the two faces'. */
#ifndef HEAT_SIM_FLUX_H
#define HEAT_SIM_FLUX_H

#include "operator/boundary.h"
#include "operator/operator.h"

/* Three doubles for each cell of `part`, NaN in surroundings. The field's ghosts must be current.
 * Not collective. */
HeatStatus heat_flux_read(HeatDomain *domain, HeatBoundaries *boundaries, const HeatOperator *op,
                          HEAT_ARRAY(double) field, double time, HeatBox part, double *flux,
                          HeatError *error);

#endif
