#include "io/formula/names.h"

#include "base/case.h"
#include "base/status.h"

#include <string.h>

static double sign(double x)
{
    return isnan(x) ? x : (x > 0) - (x < 0);
}

static double modulo(double x, double period)
{
    return x - period * floor(x / period);
}

static double largest(const double *values, int count)
{
    double result = values[0];
    for (int n = 1; n < count; n++) {
        result = heat_max_or_nan(result, values[n]);
    }
    return result;
}

static double smallest(const double *values, int count)
{
    double result = values[0];
    for (int n = 1; n < count; n++) {
        result = -heat_max_or_nan(-result, -values[n]);
    }
    return result;
}

/* muparser's own functions differ from version to version, and some have random numbers or a pi of
 * 13 digits, so none is kept. */
static const HeatFormulaName names[] = {
    {"x", .variable = HEAT_USES_X},
    {"y", .variable = HEAT_USES_Y},
    {"z", .variable = HEAT_USES_Z},
    {"t", .variable = HEAT_USES_T},
    {"T", .variable = HEAT_USES_TEMPERATURE},
    {"pi", .constant = M_PI},
    {"e", .constant = M_E},
    {"sin", HEAT_OP_SIN, .unary = sin, .curve = HEAT_CURVE_SIN},
    {"cos", HEAT_OP_COS, .unary = cos, .curve = HEAT_CURVE_COS},
    {"tan", HEAT_OP_TAN, .unary = tan, .curve = HEAT_CURVE_TAN},
    {"asin", HEAT_OP_ASIN, .unary = asin, .curve = HEAT_CURVE_POLE_AT_1},
    {"acos", HEAT_OP_ACOS, .unary = acos, .curve = HEAT_CURVE_POLE_AT_1},
    {"atan", HEAT_OP_ATAN, .unary = atan, .curve = HEAT_CURVE_POLE_AT_I},
    {"sinh", HEAT_OP_SINH, .unary = sinh, .curve = HEAT_CURVE_EXPONENTIAL},
    {"cosh", HEAT_OP_COSH, .unary = cosh, .curve = HEAT_CURVE_COSH},
    {"tanh", HEAT_OP_TANH, .unary = tanh, .curve = HEAT_CURVE_EXPONENTIAL},
    {"asinh", HEAT_OP_ASINH, .unary = asinh, .curve = HEAT_CURVE_POLE_AT_I},
    {"acosh", HEAT_OP_ACOSH, .unary = acosh, .curve = HEAT_CURVE_ACOSH},
    {"atanh", HEAT_OP_ATANH, .unary = atanh, .curve = HEAT_CURVE_POLE_AT_1},
    {"exp", HEAT_OP_EXP, .unary = exp, .curve = HEAT_CURVE_EXPONENTIAL},
    {"ln", HEAT_OP_LOG, .unary = log, .curve = HEAT_CURVE_POLE_AT_0},
    {"log", HEAT_OP_LOG, .unary = log, .curve = HEAT_CURVE_POLE_AT_0},
    {"log2", HEAT_OP_LOG2, .unary = log2, .curve = HEAT_CURVE_POLE_AT_0},
    {"log10", HEAT_OP_LOG10, .unary = log10, .curve = HEAT_CURVE_POLE_AT_0},
    {"sqrt", HEAT_OP_SQRT, .unary = sqrt, .curve = HEAT_CURVE_POLE_AT_0},
    {"abs", HEAT_OP_ABS, .unary = fabs, .curve = HEAT_CURVE_ABS},
    {"sign", HEAT_OP_SIGN, .unary = sign, .curve = HEAT_CURVE_SIGN},
    {"floor", HEAT_OP_FLOOR, .unary = floor, .curve = HEAT_CURVE_STAIRS},
    {"ceil", HEAT_OP_CEIL, .unary = ceil, .curve = HEAT_CURVE_STAIRS},
    {"rint", HEAT_OP_RINT, .unary = rint, .curve = HEAT_CURVE_STAIRS},
    {"erf", HEAT_OP_ERF, .unary = erf, .curve = HEAT_CURVE_EXPONENTIAL},
    {"erfc", HEAT_OP_ERFC, .unary = erfc, .curve = HEAT_CURVE_EXPONENTIAL},
    {"atan2", HEAT_OP_ATAN2, .binary = atan2, .bounds = heat_bounds_atan2},
    {"hypot", HEAT_OP_HYPOT, .binary = hypot, .bounds = heat_bounds_hypot},
    {"pow", HEAT_OP_POW, .binary = pow, .bounds = heat_bounds_pow},
    {"mod", HEAT_OP_MOD, .binary = modulo, .bounds = heat_bounds_mod},
    {"min", HEAT_OP_MIN, .variadic = smallest, .bounds = heat_bounds_min},
    {"max", HEAT_OP_MAX, .variadic = largest, .bounds = heat_bounds_max},
};

const HeatFormulaName *heat_formula_name_at(int index)
{
    return index < HEAT_LENGTH(names) ? &names[index] : NULL;
}

const HeatFormulaName *heat_formula_name_find(const char *text, size_t length)
{
    for (int n = 0; n < HEAT_LENGTH(names); n++) {
        if (strlen(names[n].name) == length && !strncasecmp(text, names[n].name, length) &&
            (names[n].variable != HEAT_USES_T || *text == 't')) {
            return &names[n];
        }
    }
    return NULL;
}
