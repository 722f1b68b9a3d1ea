/* A formula as a program that bounds it over a box. muparser, which gives the values, computes in
 * doubles alone and does not show its own program. */
#ifndef HEAT_FORMULA_POSTFIX_H
#define HEAT_FORMULA_POSTFIX_H

#include "base/status.h"
#include "io/formula/bounds.h"

typedef struct HeatPostfix HeatPostfix;

/* `text` is one that muparser has accepted. NULL, with the failure recorded, without memory. */
HeatPostfix *heat_postfix_create(const char *text, HeatError *error);
void heat_postfix_destroy(HeatPostfix *postfix); /* NULL is allowed */

/* Over lo <= (x, y, z, t, T) <= hi. */
HeatBounds heat_postfix_run(HeatPostfix *postfix, const double lo[5], const double hi[5]);

#endif
