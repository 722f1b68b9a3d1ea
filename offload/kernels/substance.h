/* A material whose properties depend on the temperature, in one cell or at one face. The host calls
 * these too, for probes and fluxes.
 *
 * Properties count in their typical values, with which the operator is first assembled. So their
 * integrals are in kelvin: the enthalpy, and Kirchhoff's potential (Carslaw and Jaeger, Conduction
 * of Heat in Solids, 1959, 1.6). A path conducts with the mean conductivity between the
 * temperatures of its ends. That is exact for a steady flow along it, even if k jumps. */
#ifndef HEAT_KERNELS_SUBSTANCE_H
#define HEAT_KERNELS_SUBSTANCE_H

#include "offload/kernels/assembly.h"
#include "offload/kernels/faces.h"
#include "offload/kernels/melting.h"
#include "offload/kernels/piecewise.h"

/* By kind. */
typedef struct {
    HeatPiecewise conductivity[3];
    HeatPiecewise capacity; /* with the latent heat of a melting range */
    HeatMelt point;         /* its melting, if that has no range */
    double weight; /* the conductivity that Kirchhoff's potential counts in: see tangent.h */
} HeatSubstance;
HEAT_DEFINE_ARRAY(HeatSubstance);

#define HEAT_SUBSTANCE_ARRAYS(IN, OUT) \
    IN(uint8_t, kinds) IN(HeatSubstance, substances) IN(HeatPolynomial, pieces)

/* ---- Enthalpy ---- */

HEAT_INLINE double heat_enthalpy_between(HEAT_GLOBAL const HeatPolynomial *pieces,
                                         HEAT_GLOBAL const HeatSubstance *of, HeatPhase from,
                                         HeatPhase to)
{
    return (to.temperature - from.temperature) *
               heat_piecewise_mean(pieces, of->capacity, from.temperature, to.temperature) +
           of->point.latent * (to.liquid - from.liquid);
}

/* Its inverse: where a cell ends that gains so much. */
HEAT_INLINE HeatPhase heat_enthalpy_add(HEAT_GLOBAL const HeatPolynomial *pieces,
                                        HEAT_GLOBAL const HeatSubstance *of, HeatPhase from,
                                        double gain)
{
    const double point = of->point.solidus;
    const double latent = of->point.latent;
    HeatPhase to = {point, 0};
    if (point < (double)INFINITY) {
        const double excess = gain - heat_enthalpy_between(pieces, of, from, to);
        if (excess > 0 && excess < latent) {
            to.liquid = excess / latent;
            return to;
        }
        to.liquid = excess > 0;
    }
    const double t = heat_piecewise_reach(pieces, of->capacity, from.temperature,
                                          gain - latent * (to.liquid - from.liquid));
    to.temperature = (to.liquid > 0 ? t < point : t > point) ? point : t;
    return to;
}

/* ---- Faces ---- */

/* A step of Newton's method for the root of a falling function, which is `value` at the guess. It
 * bisects instead if it leaves the bracket, or has taken many. */
typedef struct {
    double guess, low, high;
} HeatBracket;

HEAT_INLINE HeatBracket heat_bracket_narrow(HeatBracket bracket, double next, int step)
{
    bracket.low = next > bracket.guess ? bracket.guess : bracket.low;
    bracket.high = next < bracket.guess ? bracket.guess : bracket.high;
    const double middle = 0.5 * (bracket.low + bracket.high);
    const bool is_slow = step > 4 && step % 2 && fabs(middle) < (double)INFINITY;
    bracket.guess = is_slow || next < bracket.low || next > bracket.high ? middle : next;
    return bracket;
}

/* Between a face on the surface and its cell's centre. */
typedef struct {
    double typical;      /* its HeatFace's first `inner` */
    double temperature;  /* of the face */
    double conductivity; /* there */
} HeatHalfCell;
HEAT_DEFINE_ARRAY(HeatHalfCell);

/* The temperature of a face on the surface, whose `inner` is that of the typical conductivity, with
 * its cell at t. Each step takes the potential as straight about the last guess. */
HEAT_INLINE double heat_surface_temperature(HEAT_GLOBAL const HeatPolynomial *pieces,
                                            HeatPiecewise k, HeatFace face, HeatFaceLaw law,
                                            double t)
{
    const double typical = face.inner;
    HeatBracket s = {t, -(double)INFINITY, (double)INFINITY};
    for (int step = 0; step < HEAT_MAX_ROOT_STEPS; step++) {
        const double there = heat_piecewise_value(pieces, k, s.guess);
        const double rise = (s.guess - t) * heat_piecewise_mean(pieces, k, t, s.guess) / there;
        face.inner = typical * there;
        const double next = heat_face_exchange(face, law, s.guess - rise).surface;
        if (law.is_fixed || !(fabs(next - s.guess) > 1e-10 * fabs(next - t) + 1e-15 * fabs(t))) {
            return next;
        }
        s = heat_bracket_narrow(s, next, step);
    }
    return s.guess;
}

/* From one cell's centre to the next, at their typical conductivities. What the two half cells do
 * not explain of its resistance is a contact's. */
typedef struct {
    HeatAxisFactors along;
    double section, below, above; /* as for heat_series_conductance */
    double conductance;
} HeatCellPair;

/* That through the low face of the cell (i, j, k) along an axis. */
HEAT_INLINE HeatCellPair heat_cell_pair(const HeatAssemblyArgs args,
                                        HEAT_GLOBAL const HeatAxisFactors *factors, int axis,
                                        int64_t i, int64_t j, int64_t k, double below, double above,
                                        double conductance)
{
    HEAT_GLOBAL const HeatAxisFactors *x = factors + args.factors[0] + i;
    HEAT_GLOBAL const HeatAxisFactors *y = factors + args.factors[1] + j;
    HEAT_GLOBAL const HeatAxisFactors *z = factors + args.factors[2] + k;
    HEAT_GLOBAL const HeatAxisFactors *along = axis == 0 ? x : axis == 1 ? y : z;
    const HeatCellPair pair = {*along, (axis == 0 ? y : x)->volume * (axis == 2 ? y : z)->volume,
                               below, above, conductance};
    return pair;
}

HEAT_INLINE double heat_pair_halves(HeatCellPair pair, double below, double above,
                                    bool is_arithmetic)
{
    return 1 / heat_series_conductance(pair.along, pair.section, below * pair.below,
                                       above * pair.above, 0, is_arithmetic);
}

HEAT_INLINE double heat_pair_contact(HeatCellPair pair, bool is_arithmetic)
{
    return fmax(1 / pair.conductance - heat_pair_halves(pair, 1, 1, is_arithmetic), 0.0);
}

/* Its conductance, where the conductivities are these shares of the typical ones. */
HEAT_INLINE double heat_pair_scaled(HeatCellPair pair, double below, double above,
                                    bool is_arithmetic)
{
    return 1 / (heat_pair_contact(pair, is_arithmetic) +
                heat_pair_halves(pair, below, above, is_arithmetic));
}

typedef struct {
    double conductance;
    double below, above; /* the temperatures on the two sides of the face */
} HeatJoint;

/* With its cells at the temperatures a and b, whose conductivities are ka and kb: where all its
 * parts carry one flow. */
HEAT_INLINE HeatJoint heat_pair_join(HEAT_GLOBAL const HeatPolynomial *pieces, HeatCellPair pair,
                                     HeatPiecewise ka, HeatPiecewise kb, double a, double b,
                                     bool is_arithmetic)
{
    const double contact = heat_pair_contact(pair, is_arithmetic);
    const double ra = pair.along.below / (pair.below * pair.section);
    const double rb = pair.along.above / (pair.above * pair.section);
    ka = heat_piecewise_part(pieces, ka, a, b);
    kb = heat_piecewise_part(pieces, kb, a, b);
    const double most = (b - a) / fmax(ra / heat_piecewise_mean(pieces, ka, a, b),
                                       rb / heat_piecewise_mean(pieces, kb, a, b));
    HeatBracket flow = {0, fmin(most, 0.0), fmax(most, 0.0)};
    double below = a;
    double above = b;
    for (int step = 0; step < HEAT_MAX_ROOT_STEPS; step++) {
        const double gap = above - below - flow.guess * contact;
        const double slope = ra / heat_piecewise_value(pieces, ka, below) +
                             rb / heat_piecewise_value(pieces, kb, above) + contact;
        const bool is_found = !(fabs(gap) > 1e-7 * fabs(b - a) + 1e-15 * fabs(a));
        flow = heat_bracket_narrow(flow, flow.guess + gap / slope, is_found ? 0 : step);
        below = heat_piecewise_reach(pieces, ka, a, flow.guess * ra);
        above = heat_piecewise_reach(pieces, kb, b, -flow.guess * rb);
        if (is_found) {
            break;
        }
    }
    const HeatJoint joint = {heat_pair_scaled(pair, heat_piecewise_mean(pieces, ka, a, below),
                                              heat_piecewise_mean(pieces, kb, b, above),
                                              is_arithmetic),
                             below, above};
    return joint;
}

#endif
