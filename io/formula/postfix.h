/* A formula in postfix form, to bound it over a box and to compile it for a device. muparser, which
 * gives the host's values, computes in doubles alone and does not show its own program. */
#ifndef HEAT_FORMULA_POSTFIX_H
#define HEAT_FORMULA_POSTFIX_H

#include "base/status.h"
#include "io/formula/names.h"

/* It replaces its operands, on top of the stack, by its result. */
typedef struct {
    int operands;
    HeatOperation operation;
    const HeatFormulaName *name; /* of a variable, or of a function of one operand */
    HeatBoundsOperator *binary;
    double number;
} HeatPostfixStep;

typedef struct HeatPostfix {
    HeatPostfixStep *program;
    int length;
    HeatBounds *stack;
} HeatPostfix;

/* `text` is one that muparser has accepted. NULL, with the failure recorded, without memory. */
HeatPostfix *heat_postfix_create(const char *text, HeatError *error);
void heat_postfix_destroy(HeatPostfix *postfix); /* NULL is allowed */

/* Over lo <= (x, y, z, t, T) <= hi. */
HeatBounds heat_postfix_run(HeatPostfix *postfix, const double lo[5], const double hi[5]);

#endif
