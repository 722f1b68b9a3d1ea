/* Turns a formula or a table in T into the pieces of kernels/piecewise.h. They cover every
 * temperature, and depend on the case alone. On the host, and not collective. */
#ifndef HEAT_OPERATOR_PIECEWISE_H
#define HEAT_OPERATOR_PIECEWISE_H

#include "base/case.h"
#include "base/status.h"
#include "offload/kernels/piecewise.h"

/* It starts as zeros. A piece is bad where its function is negative, is not finite, or cannot be
 * followed. There it holds the typical value, so that a solver's trials may pass through. */
typedef struct {
    HeatPolynomial *pieces;
    bool *is_bad;
    int32_t count;
    int64_t piece_capacity, flag_capacity;
} HeatPieceList;

typedef struct {
    const HeatExpression *expression; /* if it does not use T, the function is 1 */
    double typical;                   /* the value that counts as 1 */
    double origin;                    /* the temperature that the integral starts from */
    bool may_vanish;
    double from, to, added; /* between these two temperatures, so much is added */
} HeatPiecewiseRecipe;

/* Appends one function. A table is exact, and a formula right to 1e-10 of its value. */
HeatStatus heat_piecewise_add(HeatPieceList *list, HeatPiecewiseRecipe recipe, HeatPiecewise *added,
                              HeatError *error);
void heat_piece_list_free(HeatPieceList *list);

/* The bad piece that is met first on the way between two temperatures, or -1. */
int32_t heat_piecewise_find_bad(const HeatPieceList *list, HeatPiecewise f, double from, double to);

#endif
