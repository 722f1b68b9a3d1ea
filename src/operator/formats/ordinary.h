/* The ordinary cells of the tabulated format's surface. Like those of the uniform format, they find
 * their walls in the field's ghosts, and so an explicit step need not do them again from a list. */
#ifndef HEAT_ORDINARY_H
#define HEAT_ORDINARY_H

#include "operator/operator.h"

/* Fills op->ordinary from the kinds and the surface. Collective, but for agreeing on the error. */
HeatStatus heat_ordinary_create(HeatOperator *op, HeatError *error);
void heat_ordinary_destroy(HeatOperator *op);

#endif
