/* Interval arithmetic (Moore, Interval Analysis, 1966): what a value can do while the variables
 * range over a box. Beside its range, it tracks what a quadrature rule cannot learn from samples.
 *
 * Nothing is rounded outwards, so a bound holds only as far as rounding lets the formula itself. */
#ifndef HEAT_FORMULA_BOUNDS_H
#define HEAT_FORMULA_BOUNDS_H

#include <math.h>
#include <stdbool.h>

enum {
    HEAT_SWITCHES_IN_TIME = 1, /* at the same times all over the box */
    HEAT_SWITCHES_IN_SPACE = 2
};

typedef struct {
    double lo, hi; /* of its values that are numbers; NaN if nothing is known of them */
    bool may_be_nan;
    unsigned varies;   /* with which variables, as HEAT_USES bits */
    unsigned switches; /* whether it may have a jump or a kink */
    double hidden; /* about how tall a smooth feature may be that is far narrower than the box */
    double noise;  /* about how far rounding moves it */

    /* About how fast it changes with t at any one place; and 1 over the time for which it stays
     * close to a polynomial of low degree there, which is infinite if it may switch with t. */
    double speed, frequency;

    /* It is `rate` times t, plus what repeats after `period`, or is constant if that is 0. The rate
     * is NaN if it has no such form. */
    double rate, period;
} HeatBounds;

/* How a function of one argument is bounded, and how far it stays close to a polynomial. */
typedef enum {
    HEAT_CURVE_EXPONENTIAL, /* monotone, on a scale of 1 */
    HEAT_CURVE_POLE_AT_0,   /* monotone, on the scale of the distance to its singularity */
    HEAT_CURVE_POLE_AT_1,
    HEAT_CURVE_ACOSH,
    HEAT_CURVE_POLE_AT_I,
    HEAT_CURVE_STAIRS,
    HEAT_CURVE_SIGN,
    HEAT_CURVE_ABS,
    HEAT_CURVE_COSH,
    HEAT_CURVE_SIN,
    HEAT_CURVE_COS,
    HEAT_CURVE_TAN
} HeatCurve;

static inline HeatBounds heat_bounds_point(double value)
{
    return (HeatBounds){.lo = value, .hi = value};
}

static inline bool heat_bounds_is_point(const HeatBounds *a)
{
    return a->lo == a->hi;
}

static inline bool heat_bounds_is_zero(const HeatBounds *a)
{
    return a->lo == 0 && a->hi == 0;
}

static inline bool heat_bounds_is_nonzero(const HeatBounds *a)
{
    return (a->lo > 0 || a->hi < 0) && !a->may_be_nan;
}

static inline double heat_bounds_magnitude(const HeatBounds *a)
{
    return -a->lo > a->hi ? -a->lo : a->hi;
}

/* `variable` is a HEAT_USES bit. */
HeatBounds heat_bounds_variable(unsigned variable, double lo, double hi);

HeatBounds heat_bounds_apply(double (*function)(double), HeatCurve curve, const HeatBounds *a);
HeatBounds heat_bounds_choose(const HeatBounds *condition, const HeatBounds *a,
                              const HeatBounds *b);

typedef HeatBounds HeatBoundsOperator(const HeatBounds *a, const HeatBounds *b);

HeatBoundsOperator heat_bounds_add, heat_bounds_subtract, heat_bounds_multiply, heat_bounds_divide;
HeatBoundsOperator heat_bounds_pow, heat_bounds_mod, heat_bounds_hypot, heat_bounds_atan2;
HeatBoundsOperator heat_bounds_min, heat_bounds_max, heat_bounds_and, heat_bounds_or;
HeatBoundsOperator heat_bounds_less, heat_bounds_at_most, heat_bounds_greater, heat_bounds_at_least;
HeatBoundsOperator heat_bounds_equal, heat_bounds_unequal;

#endif
