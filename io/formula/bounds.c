#include "io/formula/bounds.h"

#include "base/case.h"

#include <float.h>

/* Over so many of its own scales, a dozen samples of a function leave nothing between them. */
static const double GENTLE = 3;

static const HeatBounds ZERO = {0};
static const HeatBounds ONE = {.lo = 1, .hi = 1};

static double most(double a, double b)
{
    return heat_max_or_nan(a, b);
}

static double least(double a, double b)
{
    return -heat_max_or_nan(-a, -b);
}

static double width(const HeatBounds *a)
{
    return a->hi - a->lo;
}

static double distance(const HeatBounds *a, double from)
{
    return most(most(a->lo - from, from - a->hi), 0);
}

/* The least period that two share, if that is no more than a few times the longer; else NaN. */
static double common_period(double a, double b)
{
    if (a == 0 || b == 0) {
        return a + b;
    }
    for (int times = 1; times <= 12 && !isnan(a + b); times++) {
        const double ratio = times * most(a, b) / least(a, b);
        if (fabs(ratio - rint(ratio)) <= 4 * DBL_EPSILON * ratio) {
            return times * most(a, b);
        }
    }
    return NAN;
}

static bool is_never_a_number(const HeatBounds *a)
{
    return isnan(a->lo) && !a->varies;
}

static HeatBounds switching(HeatBounds a)
{
    if (a.varies) {
        a.switches |= a.varies == HEAT_USES_T ? HEAT_SWITCHES_IN_TIME : HEAT_SWITCHES_IN_SPACE;
    }
    a.frequency = a.varies & HEAT_USES_T ? INFINITY : a.frequency;
    return a;
}

/* What stands still adds nothing, even at an infinite slope. */
static double speed_at(double slope, const HeatBounds *a)
{
    return a->speed == 0 ? 0 : slope * a->speed;
}

/* What lies between `one` and `other`, and changes with a and b at about these slopes. */
static HeatBounds derive(double one, double other, const HeatBounds *a, double a_slope,
                         const HeatBounds *b, double b_slope)
{
    const bool may_be_nan = a->may_be_nan || b->may_be_nan;
    if (one == other && !may_be_nan) {
        return heat_bounds_point(one);
    }
    if (isnan(one) && (is_never_a_number(a) || is_never_a_number(b))) {
        return heat_bounds_point(NAN);
    }
    other = one == other ? NAN : other; /* a point is always a number */
    HeatBounds result = {.lo = least(one, other),
                         .hi = most(one, other),
                         .may_be_nan = may_be_nan,
                         .varies = a->varies | b->varies,
                         .switches = a->switches | b->switches,
                         .speed = speed_at(a_slope, a) + speed_at(b_slope, b),
                         .frequency = most(a->frequency, b->frequency),
                         .rate = a->rate == 0 && b->rate == 0 ? 0 : NAN,
                         .period = common_period(a->period, b->period)};
    const double hidden = a_slope * a->hidden + b_slope * b->hidden;
    const double noise = a_slope * a->noise + b_slope * b->noise;
    result.hidden = hidden < width(&result) ? hidden : width(&result);
    result.noise = (noise < width(&result) ? noise : width(&result)) +
                   DBL_EPSILON * heat_bounds_magnitude(&result);
    return isnan(result.lo) ? switching(result) : result;
}

/* `result` is a function of a that bends on the given scale, and so is no steeper than its size
 * over that. */
static HeatBounds bending(HeatBounds result, const HeatBounds *a, double scale)
{
    if (!heat_bounds_is_point(&result)) {
        result.frequency += speed_at(1 / scale, a);
        result.speed = most(result.speed, speed_at(heat_bounds_magnitude(&result) / scale, a));
    }
    return result;
}

/* Of a smooth function of a, which bends on the given scale. */
static HeatBounds curved(double one, double other, const HeatBounds *a, double scale)
{
    HeatBounds result = derive(one, other, a, fabs(one - other) / width(a), &ZERO, 0);
    if (!(width(a) <= GENTLE * scale) && one != other) {
        result.hidden = width(&result);
    }
    return bending(result, a, scale);
}

/* Of a monotone function that is NaN outside [lo, hi]. */
static HeatBounds partial(double (*function)(double), double lo, double hi, const HeatBounds *a,
                          double scale)
{
    if (a->hi < lo || a->lo > hi) {
        return heat_bounds_point(NAN);
    }
    HeatBounds defined = *a;
    if (a->lo < lo || a->hi > hi) {
        defined.may_be_nan = true;
        defined = switching(defined);
    }
    return curved(function(most(a->lo, lo)), function(least(a->hi, hi)), &defined, scale);
}

static HeatBounds with_rate(HeatBounds a, double rate)
{
    a.rate = heat_bounds_is_point(&a) ? 0 : rate;
    return a;
}

/* `result` repeats whenever its argument a has grown by `cycle`. */
static HeatBounds repeating(HeatBounds result, const HeatBounds *a, double cycle, double rate)
{
    if (a->rate != 0 && !isnan(a->rate) && !heat_bounds_is_point(&result)) {
        result.period = common_period(cycle / fabs(a->rate), a->period);
        result.rate = rate;
    }
    return result;
}

HeatBounds heat_bounds_variable(unsigned variable, double lo, double hi)
{
    const HeatBounds seed = {.varies = variable,
                             .speed = variable == HEAT_USES_T,
                             .rate = variable == HEAT_USES_T ? 1 : NAN};
    return with_rate(derive(lo, hi, &seed, 1, &ZERO, 0), seed.rate);
}

/* ---- Arithmetic ---- */

HeatBounds heat_bounds_add(const HeatBounds *a, const HeatBounds *b)
{
    const double rate = a->rate + b->rate;
    /* Two straight lines, one rising and one falling, cancel: t - min(t, 5) is 0 until t = 5. */
    const bool cancels = a->rate * b->rate < 0 && a->period == 0 && b->period == 0;
    const HeatBounds sum =
        derive(a->lo + (cancels ? b->hi : b->lo), a->hi + (cancels ? b->lo : b->hi), a, 1, b, 1);
    return with_rate(sum, fabs(rate) <= 4 * DBL_EPSILON * fabs(a->rate) ? 0 : rate);
}

HeatBounds heat_bounds_subtract(const HeatBounds *a, const HeatBounds *b)
{
    HeatBounds negative = *b;
    negative.lo = -b->hi;
    negative.hi = -b->lo;
    negative.rate = -b->rate;
    return heat_bounds_add(a, &negative);
}

/* An infinite bound is never reached, so 0 times it is 0. */
static double times(double a, double b)
{
    return (a == 0 && isinf(b)) || (b == 0 && isinf(a)) ? 0 : a * b;
}

static HeatBounds from_corners(const double corners[4], const HeatBounds *a, double a_slope,
                               const HeatBounds *b, double b_slope)
{
    return derive(least(least(corners[0], corners[1]), least(corners[2], corners[3])),
                  most(most(corners[0], corners[1]), most(corners[2], corners[3])), a, a_slope, b,
                  b_slope);
}

HeatBounds heat_bounds_multiply(const HeatBounds *a, const HeatBounds *b)
{
    if (heat_bounds_is_point(a) && !heat_bounds_is_point(b)) {
        return heat_bounds_multiply(b, a);
    }
    if (heat_bounds_is_point(b)) {
        return with_rate(derive(times(a->lo, b->lo), times(a->hi, b->lo), a, fabs(b->lo), b, 0),
                         a->rate * b->lo);
    }
    const double corners[] = {times(a->lo, b->lo), times(a->lo, b->hi), times(a->hi, b->lo),
                              times(a->hi, b->hi)};
    const HeatBounds product =
        from_corners(corners, a, heat_bounds_magnitude(b), b, heat_bounds_magnitude(a));
    return a->speed == 0 || b->speed == 0 ? product
                                          : bending(bending(product, a, heat_bounds_magnitude(a)),
                                                    b, heat_bounds_magnitude(b));
}

HeatBounds heat_bounds_divide(const HeatBounds *a, const HeatBounds *b)
{
    if (heat_bounds_is_point(b)) {
        return with_rate(derive(a->lo / b->lo, a->hi / b->lo, a, 1 / fabs(b->lo), b, 0),
                         a->rate / b->lo);
    }
    const bool has_pole = b->lo < 0 && b->hi > 0;
    const double lo = has_pole || b->hi == 0 ? -INFINITY : 1 / b->hi;
    const double hi = has_pole || b->lo == 0 ? INFINITY : 1 / b->lo;
    const HeatBounds inverse = curved(lo, hi, b, distance(b, 0));
    return heat_bounds_multiply(a, &inverse);
}

HeatBounds heat_bounds_pow(const HeatBounds *a, const HeatBounds *b)
{
    if (!heat_bounds_is_point(b) && !(a->lo >= 0)) { /* it is a number at each whole exponent */
        return derive(NAN, NAN, a, 0, b, 0);
    }
    if (!heat_bounds_is_point(b)) {
        const HeatBounds logarithm = heat_bounds_apply(log, HEAT_CURVE_POLE_AT_0, a);
        const HeatBounds exponent = heat_bounds_multiply(&logarithm, b);
        return heat_bounds_apply(exp, HEAT_CURVE_EXPONENTIAL, &exponent);
    }
    const double n = b->lo;
    if (n < 0) {
        const HeatBounds opposite = heat_bounds_point(-n);
        const HeatBounds power = heat_bounds_pow(a, &opposite);
        return heat_bounds_divide(&ONE, &power);
    }
    const double near = distance(a, 0);
    const double far = heat_bounds_magnitude(a);
    if (n == 2) {
        return bending(curved(near * near, far * far, a, INFINITY), a, far / 2);
    }
    if (n != rint(n) && a->lo < 0) { /* defined where the square root is */
        const HeatBounds root = partial(sqrt, 0, INFINITY, a, 0);
        return curved(pow(root.lo, 2 * n), pow(root.hi, 2 * n), &root, 0);
    }
    const bool is_even = fmod(n, 2) == 0;
    const double scale = n == rint(n) && n <= 4 ? INFINITY : near / most(n, 1);
    const HeatBounds power =
        curved(pow(is_even ? near : a->lo, n), pow(is_even ? far : a->hi, n), a, scale);
    return isinf(scale) ? bending(power, a, far / n) : power;
}

HeatBounds heat_bounds_mod(const HeatBounds *a, const HeatBounds *b)
{
    const HeatBounds ratio = heat_bounds_divide(a, b);
    const HeatBounds turns = heat_bounds_apply(floor, HEAT_CURVE_STAIRS, &ratio);
    const HeatBounds whole = heat_bounds_multiply(b, &turns);
    HeatBounds rest = heat_bounds_subtract(a, &whole);
    if (turns.lo < turns.hi && heat_bounds_is_nonzero(b)) {
        rest.lo = least(b->lo, 0);
        rest.hi = most(b->hi, 0);
    }
    return rest;
}

HeatBounds heat_bounds_hypot(const HeatBounds *a, const HeatBounds *b)
{
    const double near = hypot(distance(a, 0), distance(b, 0));
    const double far = hypot(heat_bounds_magnitude(a), heat_bounds_magnitude(b));
    HeatBounds result = derive(isnan(a->lo + b->lo) ? NAN : near, far, a, 1, b, 1);
    if (width(a) + width(b) > GENTLE * near) {
        result.hidden = width(&result);
    }
    return bending(bending(result, a, near), b, near);
}

HeatBounds heat_bounds_atan2(const HeatBounds *a, const HeatBounds *b)
{
    const bool misses_cut = b->lo > 0 || heat_bounds_is_nonzero(a) ||
                            (heat_bounds_is_point(a) && (b->hi < 0 || heat_bounds_is_point(b)));
    if (!misses_cut) {
        return switching(derive(-M_PI, isnan(a->lo + b->lo) ? NAN : M_PI, a, 0, b, 0));
    }
    const double corners[] = {atan2(a->lo, b->lo), atan2(a->lo, b->hi), atan2(a->hi, b->lo),
                              atan2(a->hi, b->hi)};
    const double near = hypot(distance(a, 0), distance(b, 0));
    HeatBounds result = from_corners(corners, a, 1 / near, b, 1 / near);
    if (width(a) + width(b) > GENTLE * near) {
        result.hidden = width(&result);
    }
    return bending(bending(result, a, near), b, near);
}

/* ---- Functions of one argument ---- */

/* Of a sine or cosine, which is 1 at `peak`. */
static HeatBounds wave(double (*function)(double), double peak, const HeatBounds *a)
{
    const double first = (a->lo - peak) / (2 * M_PI);
    const double last = (a->hi - peak) / (2 * M_PI);
    const double ends[] = {function(a->lo), function(a->hi)};
    const double lo = floor(last - 0.5) >= first - 0.5 ? -1 : least(ends[0], ends[1]);
    const double hi = floor(last) >= first ? 1 : most(ends[0], ends[1]);
    return repeating(curved(lo, hi, a, 1), a, 2 * M_PI, 0);
}

static HeatBounds tangent(const HeatBounds *a)
{
    const HeatBounds sine = wave(sin, M_PI_2, a);
    const HeatBounds cosine = wave(cos, 0, a);
    return heat_bounds_divide(&sine, &cosine);
}

HeatBounds heat_bounds_apply(double (*function)(double), HeatCurve curve, const HeatBounds *a)
{
    if (heat_bounds_is_point(a)) {
        return heat_bounds_point(function(a->lo));
    }
    if (curve == HEAT_CURVE_SIN || curve == HEAT_CURVE_COS) {
        return wave(function, curve == HEAT_CURVE_SIN ? M_PI_2 : 0, a);
    }
    const bool is_even = curve == HEAT_CURVE_ABS || curve == HEAT_CURVE_COSH;
    const double one = function(is_even ? distance(a, 0) : a->lo);
    const double other = function(is_even ? heat_bounds_magnitude(a) : a->hi);
    switch (curve) {
    case HEAT_CURVE_POLE_AT_0:
        return partial(function, 0, INFINITY, a, distance(a, 0));
    case HEAT_CURVE_ACOSH:
        return partial(function, 1, INFINITY, a, distance(a, 1));
    case HEAT_CURVE_POLE_AT_1:
        return partial(function, -1, 1, a, least(distance(a, 1), distance(a, -1)));
    case HEAT_CURVE_POLE_AT_I:
        return curved(one, other, a, most(distance(a, 0), 1));
    case HEAT_CURVE_STAIRS:
        return repeating(switching(derive(one, other, a, 0, &ZERO, 0)), a, 1, a->rate);
    case HEAT_CURVE_SIGN:
        return switching(derive(one, other, a, 0, &ZERO, 0));
    case HEAT_CURVE_ABS:
        return a->lo >= 0   ? *a
               : a->hi <= 0 ? heat_bounds_subtract(&ZERO, a)
                            : switching(derive(one, other, a, 1, &ZERO, 0));
    case HEAT_CURVE_TAN:
        return tangent(a);
    default:
        return curved(one, other, a, 1);
    }
}

/* ---- Choices ---- */

static bool are_ordered(const HeatBounds *a, const HeatBounds *b)
{
    return (a->hi <= b->lo || b->hi <= a->lo) && !a->may_be_nan && !b->may_be_nan;
}

HeatBounds heat_bounds_min(const HeatBounds *a, const HeatBounds *b)
{
    if (are_ordered(a, b)) {
        return a->hi <= b->lo ? *a : *b;
    }
    return switching(derive(least(a->lo, b->lo), least(a->hi, b->hi), a, 1, b, 1));
}

HeatBounds heat_bounds_max(const HeatBounds *a, const HeatBounds *b)
{
    if (are_ordered(a, b)) {
        return a->hi <= b->lo ? *b : *a;
    }
    return switching(derive(most(a->lo, b->lo), most(a->hi, b->hi), a, 1, b, 1));
}

/* Of a comparison between a and b, which is false for a NaN. */
static HeatBounds truth(bool is_always, bool is_never, const HeatBounds *a, const HeatBounds *b)
{
    is_always &= !a->may_be_nan && !b->may_be_nan;
    if (is_always || is_never || is_never_a_number(a) || is_never_a_number(b)) {
        return heat_bounds_point(is_always);
    }
    const HeatBounds gap = heat_bounds_subtract(a, b);
    HeatBounds result = derive(0, 1, a, 0, b, 0);
    result.may_be_nan = false;
    return switching(with_rate(result, gap.rate == 0 && gap.varies ? 0 : NAN));
}

HeatBounds heat_bounds_less(const HeatBounds *a, const HeatBounds *b)
{
    return truth(a->hi < b->lo, a->lo >= b->hi, a, b);
}

HeatBounds heat_bounds_at_most(const HeatBounds *a, const HeatBounds *b)
{
    return truth(a->hi <= b->lo, a->lo > b->hi, a, b);
}

HeatBounds heat_bounds_greater(const HeatBounds *a, const HeatBounds *b)
{
    return heat_bounds_less(b, a);
}

HeatBounds heat_bounds_at_least(const HeatBounds *a, const HeatBounds *b)
{
    return heat_bounds_at_most(b, a);
}

HeatBounds heat_bounds_equal(const HeatBounds *a, const HeatBounds *b)
{
    return truth(a->lo == b->hi && a->hi == b->lo, a->hi < b->lo || b->hi < a->lo, a, b);
}

HeatBounds heat_bounds_unequal(const HeatBounds *a, const HeatBounds *b)
{
    const HeatBounds equal = heat_bounds_equal(a, b);
    return heat_bounds_subtract(&ONE, &equal);
}

HeatBounds heat_bounds_choose(const HeatBounds *condition, const HeatBounds *a, const HeatBounds *b)
{
    const HeatBounds is_false = heat_bounds_equal(condition, &ZERO);
    if (heat_bounds_is_point(&is_false)) {
        return is_false.lo == 0 ? *a : *b;
    }
    if (is_never_a_number(a) || is_never_a_number(b)) {
        return derive(NAN, NAN, &is_false, 0, &ZERO, 0);
    }
    const HeatBounds either = derive(least(a->lo, b->lo), most(a->hi, b->hi), a, 1, b, 1);
    return derive(either.lo, either.hi, &either, 1, &is_false, 0);
}

HeatBounds heat_bounds_and(const HeatBounds *a, const HeatBounds *b)
{
    const HeatBounds second = heat_bounds_unequal(b, &ZERO);
    return heat_bounds_choose(a, &second, &ZERO);
}

HeatBounds heat_bounds_or(const HeatBounds *a, const HeatBounds *b)
{
    const HeatBounds second = heat_bounds_unequal(b, &ZERO);
    return heat_bounds_choose(a, &ONE, &second);
}
