/* Latent heat in a material whose specific heat is constant, by the enthalpy method (Voller and
 * Cross, Int. J. Heat Mass Transfer 24, 1981), as a correction after an ordinary step.
 *
 * The temperature alone tells how much of a cell is liquid, unless it is at a melting point that
 * has no range. Only such a cell reads or writes its liquid fraction, which a field keeps in a
 * second half of its array, `fractions` items behind the temperature. */
#ifndef HEAT_KERNELS_MELTING_H
#define HEAT_KERNELS_MELTING_H

#include "offload/kernels/kernel.h"

/* What does not melt has an infinite solidus and liquidus. */
typedef struct {
    double solidus, liquidus;
    double latent; /* the latent heat over the specific heat, K */
} HeatMelt;
HEAT_DEFINE_ARRAY(HeatMelt);

typedef struct {
    double temperature, liquid;
} HeatPhase;

/* Whether a step from `t` to `linear` stays wholly solid or wholly liquid, and so is right. */
HEAT_INLINE bool heat_melt_is_clear(HeatMelt melt, double t, double linear)
{
    return ((t < melt.solidus) & (linear < melt.solidus)) |
           ((t > melt.liquidus) & (linear > melt.liquidus));
}

HEAT_INLINE bool heat_melt_is_at_point(HeatMelt melt, double t)
{
    return t == melt.solidus && t == melt.liquidus;
}

/* The liquid fraction at any other temperature. */
HEAT_INLINE double heat_melt_fraction(HeatMelt melt, double t)
{
    return t <= melt.solidus    ? 0
           : t >= melt.liquidus ? 1
                                : (t - melt.solidus) / (melt.liquidus - melt.solidus);
}

HEAT_INLINE HeatPhase heat_phase_load(HeatMelt melt, HEAT_GLOBAL const double *field, int64_t at,
                                      int64_t fractions)
{
    const double t = field[at];
    const HeatPhase phase = {t, heat_melt_is_at_point(melt, t) ? field[at + fractions]
                                                               : heat_melt_fraction(melt, t)};
    return phase;
}

HEAT_INLINE void heat_phase_store(HeatMelt melt, HeatPhase phase, HEAT_GLOBAL double *field,
                                  int64_t at, int64_t fractions)
{
    field[at] = phase.temperature;
    if (heat_melt_is_at_point(melt, phase.temperature)) {
        field[at + fractions] = phase.liquid;
    }
}

/* Where a cell ends that was `liquid` so far, and would reach `linear` but for its latent heat. */
HEAT_INLINE HeatPhase heat_melt_settle(HeatMelt melt, double liquid, double linear)
{
    const double range = melt.liquidus - melt.solidus;
    const double as_solid = fma(melt.latent, liquid, linear);
    const double as_liquid = fma(melt.latent, liquid - 1, linear);
    HeatPhase phase = {as_solid, 0};
    if (as_solid > melt.solidus) {
        phase.liquid = fmin((as_solid - melt.solidus) / (range + melt.latent), 1.0);
        phase.temperature =
            as_liquid >= melt.liquidus ? as_liquid : fma(phase.liquid, range, melt.solidus);
    }
    return phase;
}

/* A cell's temperature after a step from `field` to `next`, given the ordinary step's. The caller
 * stores it. */
HEAT_INLINE double heat_melt_step(HeatMelt melt, HEAT_GLOBAL const double *field,
                                  HEAT_GLOBAL double *next, int64_t at, int64_t fractions, double t,
                                  double linear)
{
    if (heat_melt_is_clear(melt, t, linear)) {
        return linear;
    }
    const double liquid = heat_phase_load(melt, field, at, fractions).liquid;
    const HeatPhase phase = heat_melt_settle(melt, liquid, linear);
    if (heat_melt_is_at_point(melt, phase.temperature)) {
        next[at + fractions] = phase.liquid;
    }
    return phase.temperature;
}

#endif
