/* Elementary functions with the same bits on every device, as vendors' own have not. They use only
 * what IEEE 754 rounds exactly: a reduction of the argument, and a series. The series and the
 * continued fraction are from Abramowitz and Stegun (1964), chapters 4 and 7. */
#ifndef HEAT_ELEMENTARY_H
#define HEAT_ELEMENTARY_H

#include "base/portable.h"

#define HEAT_PI 3.141592653589793
#define HEAT_LN2 0.6931471805599453
#define HEAT_LN2_REST 2.3190468138462996e-17

typedef union {
    double real;
    int64_t bits;
} HeatBits;

HEAT_INLINE double heat_power_of_2(int64_t exponent)
{
    HeatBits power;
    power.bits = (exponent + 1023) << 52;
    return power.real;
}

HEAT_INLINE double heat_exp(double x)
{
    if (!(fabs(x) < 746)) {
        return x < 0 ? 0 : x * (double)INFINITY;
    }
    const double doublings = floor(x * (1 / HEAT_LN2) + 0.5);
    const double r = fma(-doublings, HEAT_LN2_REST, fma(-doublings, HEAT_LN2, x));
    double factor = 1 / 6227020800.0; /* 13! */
    double sum = factor;
    HEAT_UNROLL
    for (int n = 13; n > 2; n--) {
        factor *= n;
        sum = fma(sum, r, factor);
    }
    sum = fma(fma(sum, r, 1.0), r, 1.0);
    const int32_t whole = (int32_t)doublings;
    return sum * heat_power_of_2(whole / 2) * heat_power_of_2(whole - whole / 2);
}

/* The sum of s * square^n / (2n + 1): atanh s if `square` is s², and atan s if it is -s². For |s|
 * up to 0.2. */
HEAT_INLINE double heat_odd_series(double s, double square)
{
    double sum = 0;
    HEAT_UNROLL
    for (int n = 11; n >= 0; n--) {
        sum = fma(sum, square, 1.0 / (2 * n + 1));
    }
    return s * sum;
}

/* x is 2^exponent times a number near 1, whose logarithm is returned. */
HEAT_INLINE double heat_log_parts(double x, double *exponent)
{
    *exponent = 0;
    if (!(x > 0 && x < (double)INFINITY)) {
        return x == 0 ? -(double)INFINITY : x > 0 ? x : (double)NAN;
    }
    const int32_t lift = x < 1e-300 ? 64 : 0; /* a subnormal number has no exponent to read */
    HeatBits near;
    near.real = x * heat_power_of_2(lift);
    const int64_t whole = ((near.bits + 0x95f619980c433L) >> 52) - 1023; /* from √½ to √2 */
    near.bits -= whole * 0x10000000000000L;
    *exponent = (double)((int32_t)whole - lift);
    const double s = (near.real - 1) / (near.real + 1);
    return 2 * heat_odd_series(s, s * s);
}

HEAT_INLINE double heat_log(double x)
{
    double exponent;
    const double rest = heat_log_parts(x, &exponent);
    return fma(exponent, HEAT_LN2, fma(exponent, HEAT_LN2_REST, rest));
}

HEAT_INLINE double heat_pow(double x, double y)
{
    const bool is_whole = y == floor(y);
    if (is_whole && fabs(y) <= 64) {
        double product = 1;
        for (int32_t n = (int32_t)fabs(y); n > 0; n /= 2) {
            product *= n % 2 ? x : 1;
            x *= x;
        }
        return y < 0 ? 1 / product : product;
    }
    const double size = x == 1 ? 1 : heat_exp(y * heat_log(is_whole ? fabs(x) : x));
    return x < 0 && y != 2 * floor(y / 2) ? -size : size;
}

/* The sine of x plus so many quarter turns. */
HEAT_INLINE double heat_sine(double x, int32_t quarters)
{
    const double turns = floor(x * (2 / HEAT_PI) + 0.5);
    if (!(fabs(turns) < 1e15)) {
        return (double)NAN;
    }
    const double r = fma(-turns, 6.123233995736766e-17, fma(-turns, HEAT_PI / 2, x));
    const int32_t quadrant = (int32_t)(turns - 4 * floor(turns / 4)) + quarters;
    double sum = 1;
    HEAT_UNROLL
    for (int n = 16; n > 0; n -= 2) {
        sum = fma(sum * (r * r), quadrant % 2 ? -1.0 / (n * (n - 1)) : -1.0 / (n * (n + 1)), 1.0);
    }
    return (quadrant & 2 ? -sum : sum) * (quadrant % 2 ? 1 : r);
}

HEAT_INLINE double heat_atan2(double y, double x)
{
    const bool is_steep = fabs(y) > fabs(x);
    double s = y == 0 && x == 0 ? 0 : fabs(is_steep ? x / y : y / x);
    s /= 1 + sqrt(1 + s * s); /* halves the angle */
    s /= 1 + sqrt(1 + s * s);
    double angle = 4 * heat_odd_series(s, -(s * s));
    angle = is_steep ? HEAT_PI / 2 - angle : angle;
    angle = x < 0 ? HEAT_PI - angle : angle;
    return y < 0 ? -angle : angle;
}

HEAT_INLINE double heat_erf(double x, bool is_complement)
{
    const double size = fabs(x) > 30 ? 30 : fabs(x);
    const double bell = heat_exp(-(size * size)) * 0.5641895835477563;
    const bool is_near = size < 2;
    double sum = is_near ? 1 : size;
    HEAT_NO_UNROLL
    for (int n = is_near ? 32 : 60; n > 0; n--) {
        sum = is_near ? 1 + sum * (2 * size * size) / (2 * n + 1) : size + 0.5 * n / sum;
    }
    const double part = is_near ? 2 * size * bell * sum : bell / sum; /* erf, or else erfc */
    const double value = is_near == is_complement ? 1 - part : part;
    return x < 0 ? (is_complement ? 2 - value : -value) : value;
}

#endif
