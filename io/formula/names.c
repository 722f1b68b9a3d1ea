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
    {"sin", .unary = sin, .curve = HEAT_CURVE_SIN},
    {"cos", .unary = cos, .curve = HEAT_CURVE_COS},
    {"tan", .unary = tan, .curve = HEAT_CURVE_TAN},
    {"asin", .unary = asin, .curve = HEAT_CURVE_POLE_AT_1},
    {"acos", .unary = acos, .curve = HEAT_CURVE_POLE_AT_1},
    {"atan", .unary = atan, .curve = HEAT_CURVE_POLE_AT_I},
    {"sinh", .unary = sinh, .curve = HEAT_CURVE_EXPONENTIAL},
    {"cosh", .unary = cosh, .curve = HEAT_CURVE_COSH},
    {"tanh", .unary = tanh, .curve = HEAT_CURVE_EXPONENTIAL},
    {"asinh", .unary = asinh, .curve = HEAT_CURVE_POLE_AT_I},
    {"acosh", .unary = acosh, .curve = HEAT_CURVE_ACOSH},
    {"atanh", .unary = atanh, .curve = HEAT_CURVE_POLE_AT_1},
    {"exp", .unary = exp, .curve = HEAT_CURVE_EXPONENTIAL},
    {"ln", .unary = log, .curve = HEAT_CURVE_POLE_AT_0},
    {"log", .unary = log, .curve = HEAT_CURVE_POLE_AT_0},
    {"log2", .unary = log2, .curve = HEAT_CURVE_POLE_AT_0},
    {"log10", .unary = log10, .curve = HEAT_CURVE_POLE_AT_0},
    {"sqrt", .unary = sqrt, .curve = HEAT_CURVE_POLE_AT_0},
    {"abs", .unary = fabs, .curve = HEAT_CURVE_ABS},
    {"sign", .unary = sign, .curve = HEAT_CURVE_SIGN},
    {"floor", .unary = floor, .curve = HEAT_CURVE_STAIRS},
    {"ceil", .unary = ceil, .curve = HEAT_CURVE_STAIRS},
    {"rint", .unary = rint, .curve = HEAT_CURVE_STAIRS},
    {"erf", .unary = erf, .curve = HEAT_CURVE_EXPONENTIAL},
    {"erfc", .unary = erfc, .curve = HEAT_CURVE_EXPONENTIAL},
    {"atan2", .binary = atan2, .bounds = heat_bounds_atan2},
    {"hypot", .binary = hypot, .bounds = heat_bounds_hypot},
    {"pow", .binary = pow, .bounds = heat_bounds_pow},
    {"mod", .binary = modulo, .bounds = heat_bounds_mod},
    {"min", .variadic = smallest, .bounds = heat_bounds_min},
    {"max", .variadic = largest, .bounds = heat_bounds_max},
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
