/* A step of SDIRK2: its second stage's base, and what tells whether the step can be trusted. */
#ifndef HEAT_KERNELS_SDIRK_H
#define HEAT_KERNELS_SDIRK_H

#include "offload/kernels/materials.h"

typedef struct {
    HeatMaterialArgs body;
    double gamma, absolute_zero;
    int64_t has_base;         /* already, from the enthalpy */
    double solidus, liquidus; /* the lowest and the highest; NaN if nothing melts */
} HeatSdirkArgs;

/* A cell that melts or freezes has a kink in time, which no shorter step would smooth, and its
 * latent heat takes its base far out of range. So only its result is judged. */
HEAT_INLINE bool heat_sdirk_is_kinked(const HeatSdirkArgs args, double old, double base, double t)
{
    return ((old >= args.solidus) | (base >= args.solidus) | (t >= args.solidus)) &
           ((old <= args.liquidus) | (base <= args.liquidus) | (t <= args.liquidus));
}

/* From the old field and the first stage's, base = old + (1 - gamma) dt k1, where k1 is that
 * stage's rate. Tallies, the largest of each: base, -base, old and -old. */
#define HEAT_SDIRK_BASE_ARRAYS(IN, OUT) \
    IN(double, field) IN(uint8_t, kinds) IN(double, old) OUT(double, bases)
HEAT_POINT(sdirk_base, HeatSdirkArgs, HEAT_SDIRK_BASE_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const double unless_solved = kinds[at] < args.body.materials ? 0 : -(double)INFINITY;
    const double base = args.has_base
                            ? bases[at]
                            : fma((1 - args.gamma) / args.gamma, field[at] - old[at], old[at]);
    bases[at] = base;
    const double judged = heat_sdirk_is_kinked(args, old[at], base, field[at]) ? old[at] : base;
    tally[0] = unless_solved + judged;
    tally[1] = unless_solved - judged;
    tally[2] = unless_solved + old[at];
    tally[3] = unless_solved - old[at];
}

/* After the second stage. The embedded result of first order is old + dt k1, and the error estimate
 * is how far T falls short of it. Only a rate that dies away counts: that is what SDIRK2
 * overshoots. Tallies, the largest of each: T, -T, the estimate, and |T - old|. */
#define HEAT_SDIRK_ESTIMATE_ARRAYS(IN, OUT) \
    IN(double, field) IN(uint8_t, kinds) IN(double, old) IN(double, bases)
HEAT_POINT(sdirk_estimate, HeatSdirkArgs, HEAT_SDIRK_ESTIMATE_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const double unless_solved = kinds[at] < args.body.materials ? 0 : -(double)INFINITY;
    const double embedded = (bases[at] - old[at]) * (1 / (1 - args.gamma));
    const double change = field[at] - old[at];
    const double shortfall = embedded > 0 ? embedded - change : change - embedded;
    tally[0] = unless_solved + field[at];
    tally[1] = unless_solved - field[at];
    tally[2] = heat_sdirk_is_kinked(args, old[at], bases[at], field[at]) ? 0
               : shortfall < fabs(embedded)                              ? shortfall
                                                                         : fabs(embedded);
    tally[3] = fabs(change);
}

/* With the stages' rates k1 and k2, in any one unit, and the cell's capacity m, the tallies are
 * m k1 k1, m k1 k2, and whether the base has lost half of the old temperature. */
#define HEAT_SDIRK_RATES_ARRAYS(IN, OUT) HEAT_SDIRK_ESTIMATE_ARRAYS(IN, OUT) IN(double, table)
HEAT_POINT(sdirk_rates, HeatSdirkArgs, HEAT_SDIRK_RATES_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const double first = (bases[at] - old[at]) / (1 - args.gamma);
    const double second = (field[at] - bases[at]) / args.gamma;
    const double capacity =
        heat_sdirk_is_kinked(args, old[at], bases[at], field[at])
            ? 0
            : heat_capacity(args.body, table, heat_general_form(args.body), at, kinds[at]);
    tally[0] = capacity * first * first;
    tally[1] = capacity * first * second;
    tally[2] = first < 0 && bases[at] < 0.5 * (old[at] + args.absolute_zero);
}

typedef struct {
    int64_t remembers; /* whether there is an array of each face's last temperature */
} HeatWallBoundsArgs;

/* Point i is a face. Tallies, the largest of each: the temperature w that it pulls its cell
 * towards, -w, and how far w has moved since the last launch. */
#define HEAT_WALL_BOUNDS_ARRAYS(IN, OUT) IN(HeatFace, faces) IN(HeatFaceLaw, laws) OUT(double, last)
HEAT_POINT(wall_bounds, HeatWallBoundsArgs, HEAT_WALL_BOUNDS_ARRAYS)
{
    const HeatFaceLaw law = laws[faces[i].boundary];
    if (law.is_fixed || law.convection > 0 || law.radiation > 0 ||
        faces[i].law != faces[i].boundary) {
        const double wall = faces[i].temperature + law.temperature;
        tally[0] = wall;
        tally[1] = -wall;
        if (args.remembers) {
            tally[2] = fabs(wall - last[i]);
            last[i] = wall;
        }
    }
}

#endif
