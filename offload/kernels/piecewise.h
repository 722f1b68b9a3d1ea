/* A positive function of the temperature, as polynomials on pieces, with its integral and the
 * inverse of that. It takes only arithmetic, so every back end finds the same bits. */
#ifndef HEAT_KERNELS_PIECEWISE_H
#define HEAT_KERNELS_PIECEWISE_H

#include "offload/kernels/kernel.h"

enum {
    HEAT_PIECE_TERMS = 6,
    HEAT_MAX_ROOT_STEPS = 100
};

/* It ends where the next starts. The first and the last are constant, and go on for ever. */
typedef struct {
    double start;
    double integral; /* up to the start, from a temperature that is the same for all pieces */
    double terms[HEAT_PIECE_TERMS]; /* the integral over a way x from there is Σ terms[n] x^(n+1) */
} HeatPolynomial;
HEAT_DEFINE_ARRAY(HeatPolynomial);

/* Where a function is in an array of pieces. */
typedef struct {
    int32_t first, last;
} HeatPiecewise;

/* Bisects for the piece that holds a temperature, or else a value of the integral. */
HEAT_INLINE int32_t heat_piece_find(HEAT_GLOBAL const HeatPolynomial *pieces, HeatPiecewise f,
                                    double wanted, bool is_integral)
{
    while (f.first < f.last) {
        const int32_t middle = (f.first + f.last + 1) / 2;
        const bool is_beyond =
            wanted >= (is_integral ? pieces[middle].integral : pieces[middle].start);
        f.first = is_beyond ? middle : f.first;
        f.last = is_beyond ? f.last : middle - 1;
    }
    return f.first;
}

/* The same function between two temperatures, for shorter searches. */
HEAT_INLINE HeatPiecewise heat_piecewise_part(HEAT_GLOBAL const HeatPolynomial *pieces,
                                              HeatPiecewise f, double a, double b)
{
    const int32_t first = heat_piece_find(pieces, f, a < b ? a : b, false);
    const HeatPiecewise rest = {first, f.last};
    const bool is_one = first == f.last || (a < b ? b : a) < pieces[first + 1].start;
    const int32_t last = is_one ? first : heat_piece_find(pieces, rest, a < b ? b : a, false);
    const HeatPiecewise part = {first - (first > f.first), last + (last < f.last)};
    return part;
}

/* The mean between two temperatures, which may be equal. It is the divided difference of the
 * integral by Horner's rule, in which nothing cancels. */
HEAT_INLINE double heat_piece_mean(HEAT_GLOBAL const HeatPolynomial *piece, double a, double b)
{
    double partial = 0;
    double mean = 0;
    HEAT_UNROLL
    for (int n = HEAT_PIECE_TERMS - 1; n >= 0; n--) {
        partial = fma(partial, a - piece->start, piece->terms[n]);
        mean = fma(mean, b - piece->start, partial);
    }
    return mean;
}

HEAT_INLINE double heat_piece_integral(HEAT_GLOBAL const HeatPolynomial *piece, double a, double b)
{
    return (b - a) * heat_piece_mean(piece, a, b);
}

HEAT_INLINE double heat_piecewise_value(HEAT_GLOBAL const HeatPolynomial *pieces, HeatPiecewise f,
                                        double t)
{
    return heat_piece_mean(pieces + heat_piece_find(pieces, f, t, false), t, t);
}

HEAT_INLINE double heat_piecewise_mean(HEAT_GLOBAL const HeatPolynomial *pieces, HeatPiecewise f,
                                       double a, double b)
{
    const double low = a < b ? a : b;
    const double high = a < b ? b : a;
    f.first = heat_piece_find(pieces, f, low, false);
    HEAT_GLOBAL const HeatPolynomial *first = pieces + f.first;
    if (f.first == f.last || !(high > first[1].start)) {
        return heat_piece_mean(first, low, high);
    }
    HEAT_GLOBAL const HeatPolynomial *last = pieces + heat_piece_find(pieces, f, high, false);
    return (heat_piece_integral(first, low, first[1].start) + (last->integral - first[1].integral) +
            heat_piece_integral(last, last->start, high)) /
           (high - low);
}

/* The temperature up to which the integral from `t` is `amount`: by Newton's method within one
 * piece, which falls back on bisection. */
HEAT_INLINE double heat_piecewise_reach(HEAT_GLOBAL const HeatPolynomial *pieces, HeatPiecewise f,
                                        double t, double amount)
{
    int32_t n = heat_piece_find(pieces, f, t, false);
    const bool is_up = amount > 0;
    if (n != (is_up ? f.last : f.first)) {
        const double to_edge = heat_piece_integral(pieces + n, t, pieces[n + is_up].start);
        if (fabs(amount) > fabs(to_edge)) {
            const double edge = pieces[n + is_up].integral;
            const HeatPiecewise beyond = {is_up ? n + 1 : f.first, is_up ? f.last : n - 1};
            n = heat_piece_find(pieces, beyond, edge + (amount - to_edge), true);
            t = pieces[n + !is_up].start;
            amount = (amount - to_edge) - (pieces[n + !is_up].integral - edge);
        }
    }
    HEAT_GLOBAL const HeatPolynomial *piece = pieces + n;
    double root = t + amount / heat_piece_mean(piece, t, t);
    if (n == f.first || n == f.last || amount != amount) {
        return root;
    }
    double low = piece[0].start;
    double high = piece[1].start;
    for (int step = 0; step < HEAT_MAX_ROOT_STEPS; step++) {
        const double guess = root >= low && root <= high ? root : 0.5 * (low + high);
        const double lack = amount - heat_piece_integral(piece, t, guess);
        low = lack > 0 ? guess : low;
        high = lack < 0 ? guess : high;
        root = guess + lack / heat_piece_mean(piece, guess, guess);
        if (fabs(root - guess) <= 1e-9 * fabs(guess - t) + 2e-16 * fabs(guess)) {
            return root;
        }
    }
    return 0.5 * (low + high);
}

#endif
