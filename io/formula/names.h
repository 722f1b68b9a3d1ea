/* Every name that a formula may use. */
#ifndef HEAT_FORMULA_NAMES_H
#define HEAT_FORMULA_NAMES_H

#include "base/program.h"
#include "io/formula/bounds.h"

#include <stddef.h>

typedef struct {
    const char *name;
    HeatOperation operation; /* of a function */
    unsigned variable;       /* its HEAT_USES bit, or 0 */
    HeatCurve curve;         /* of `unary` */
    double (*unary)(double);
    double (*binary)(double, double);
    double (*variadic)(const double *, int);
    HeatBoundsOperator *bounds; /* of those two */
    double constant;
} HeatFormulaName;

/* The variables come first, in the order of their bits. NULL past the last. */
const HeatFormulaName *heat_formula_name_at(int index);

/* In any letter case, but that t and T differ. NULL if there is none. */
const HeatFormulaName *heat_formula_name_find(const char *text, size_t length);

#endif
