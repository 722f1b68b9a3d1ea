/* Formulas and tables in x, y, z, t and T, as a case gives them. Nothing here is collective. */
#ifndef HEAT_FORMULA_H
#define HEAT_FORMULA_H

#include "base/case.h"
#include "base/text.h"
#include "io/formula/bounds.h"

enum {
    HEAT_FORMULA_MAX_LENGTH = 10000
};

typedef struct HeatFormula HeatFormula;

/* Checks `text`, and sets the `uses` and, for a constant, the `value` of `expression`, whose own
 * text is left alone. A constant that is not finite is bad input. The message gives the cause
 * alone, for the caller to say where. */
HeatStatus heat_formula_check(const char *text, HeatExpression *expression, HeatError *error);

/* Whether a formula reads that name as a parameter: it is a name, and not one of its own. */
bool heat_formula_is_free_name(const char *name);

/* Adds `text` with numbers in place of the names for which `find` gives one. */
void heat_formula_substitute(const char *text,
                             bool (*find)(void *context, const char *name, size_t length,
                                          double *value),
                             void *context, HeatText *formula);

/* A formula is for one thread at a time: create one for each, which threads may do at once. It
 * keeps only the table of `expression`. A table or a constant starts no parser. */
HeatStatus heat_formula_create(const HeatExpression *expression, HeatFormula **created,
                               HeatError *error);
void heat_formula_destroy(HeatFormula *formula); /* NULL is allowed */

/* NaN or infinite where the formula is, as sqrt(x - 1) or 1/x may be: the caller must look. */
double heat_formula_evaluate(HeatFormula *formula, const double at[3], double t);
double heat_formula_evaluate_with(HeatFormula *formula, const double at[3], double t,
                                  double temperature);

/* NULL for a table or a constant. */
const struct HeatPostfix *heat_formula_postfix(const HeatFormula *formula);

/* NULL unless it is a table in t. */
const HeatTable *heat_formula_time_table(const HeatFormula *formula);

/* What it can do over lo <= (x, y, z, t) <= hi. That may be more than it does, most of all where a
 * variable occurs twice, but the excess shrinks with the box. */
HeatBounds heat_formula_bound(HeatFormula *formula, const double lo[4], const double hi[4]);

/* The same with a range for T, which is otherwise any number. */
HeatBounds heat_formula_bound_with(HeatFormula *formula, const double lo[5], const double hi[5]);

#endif
