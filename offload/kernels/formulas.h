/* The kernels that run formulas: loads that depend on place and time, and surfaces whose heat
 * transfer coefficient or emissivity varies. No other kernel pays for the interpreter. */
#ifndef HEAT_KERNELS_FORMULAS_H
#define HEAT_KERNELS_FORMULAS_H

#include "base/profile.h"
#include "base/program.h"
#include "offload/kernels/substance.h"

HEAT_DEFINE_ARRAY(HeatInstruction);

// clang-format off
#define HEAT_FORMULA_KERNELS(X)                         \
    X(evaluate_load,   HeatLoadArgs,    1, 0, HEAT_SUM) \
    X(linearise_faces, HeatVaryingArgs, 1, 0, HEAT_SUM)
// clang-format on

/* ---- Loads ---- */

/* Gauss-Legendre on [-1, 1], with weights that sum to 1: its positive points. */
typedef struct {
    int32_t points; /* 2, 4 or 6; 1 for the value at an instant; 0 for the given values */
    double inner, inner_weight, middle, middle_weight, outer, outer_weight;
} HeatGaussRule;

/* A step has up to four parts, between which the load switches. Each is cut into equal pieces. */
typedef struct {
    int64_t count; /* of places, and so the stride of their columns */
    int32_t start; /* of the program */
    int32_t has_weights;
    HeatGaussRule rule;
    double from, first_cut, second_cut, third_cut, to; /* a cut that is not needed is `to` */
    double pieces_per_second;
    double x_lo, x_hi, y_lo, y_hi, z_lo, z_hi; /* beyond these it is negligible */
    HeatStageTimes stage;
} HeatLoadArgs;

HEAT_INLINE HeatProfile heat_load_profile(const HeatLoadArgs args,
                                          HEAT_GLOBAL const HeatInstruction *code,
                                          HEAT_GLOBAL const double *columns)
{
    HeatProfile profile = {0, 0, (double)INFINITY, -(double)INFINITY, false, false};
    const double length = args.rule.points > 1 ? args.to - args.from : 1;
    double from = args.from;
    for (int part = 0; part == 0 || from < args.to; part++) {
        const double to = part == 0   ? args.first_cut
                          : part == 1 ? args.second_cut
                          : part == 2 ? args.third_cut
                                      : args.to;
        const int pieces = (int)((to - from) * args.pieces_per_second) + 1;
        const double width = (to - from) / pieces;
        const double share = args.rule.points > 1 ? width / length : 1;
        for (int n = 0; n < pieces * args.rule.points; n++) {
            const int piece = n / args.rule.points;
            const int pair = (n - piece * args.rule.points) / 2;
            const double node = pair == 0   ? args.rule.inner
                                : pair == 1 ? args.rule.middle
                                            : args.rule.outer;
            const double weight = pair == 0   ? args.rule.inner_weight
                                  : pair == 1 ? args.rule.middle_weight
                                              : args.rule.outer_weight;
            const double way = width * (piece + 0.5 + (n % 2 ? node : -node) / 2);
            const double value = heat_program_run(code, columns, args.count, from + way, 0);
            profile.mean += share * weight * value;
            profile.rise += 12 * share * weight * value * ((from - args.from + way) / length - 0.5);
            profile.lo = fmin(profile.lo, value);
            profile.hi = fmax(profile.hi, value);
        }
        profile.is_abrupt = part > 0 || pieces > 4;
        from = to;
    }
    return profile;
}

/* Point i is a place, whose value goes to values[targets[i]]; or with its weight to values[i]. */
#define HEAT_EVALUATE_LOAD_ARRAYS(IN, OUT)                                               \
    IN(HeatInstruction, code) IN(double, columns) IN(double, given) IN(int64_t, targets) \
    IN(double, weights) OUT(double, values)
HEAT_POINT(evaluate_load, HeatLoadArgs, HEAT_EVALUATE_LOAD_ARRAYS)
{
    const double x = columns[i];
    const double y = columns[args.count + i];
    const double z = columns[2 * args.count + i];
    double value = 0;
    if (args.rule.points == 0) {
        value = given[i];
    } else if (x >= args.x_lo && x <= args.x_hi && y >= args.y_lo && y <= args.y_hi &&
               z >= args.z_lo && z <= args.z_hi) {
        value =
            heat_profile_at(heat_load_profile(args, code + args.start, columns + i), args.stage);
    }
    if (args.has_weights) {
        values[i] = weights[i] == 0 ? 0 : weights[i] * value;
    } else {
        values[targets[i]] = value;
    }
}

/* ---- Surfaces ---- */

enum {
    HEAT_BAD_CONVECTION = 1,
    HEAT_BAD_EMISSIVITY = 2
};

typedef struct {
    double place[3];
    int64_t at, face;               /* its cell in the block's arrays, and itself in the list */
    int32_t convection, emissivity; /* where their programs start */
    int64_t fault;                  /* the first: one of those two, or 0 */
    double bad_value, bad_at;       /* and the face's temperature then */
} HeatVaryingFace;
HEAT_DEFINE_ARRAY(HeatVaryingFace);

typedef struct {
    double time;
    double coldest_tangent; /* as in HeatEquationArgs */
    int32_t needs_slope;
    int32_t keeps_faults; /* the field is an answer, and no trial */
    int64_t follows;      /* the conductivity depends on the temperature too */
} HeatVaryingArgs;

/* What a face's law gives at a temperature, for each square metre. */
typedef struct {
    double gain;
    double conductance; /* of convection and radiation, as their flux over the difference */
    double emissivity, bad_value;
    int fault;
} HeatFaceGain;

/* A trial may stray to where a formula has no meaning. What stands in there pulls it back. */
HEAT_INLINE HeatFaceGain heat_face_gain(HEAT_GLOBAL const HeatInstruction *code,
                                        HEAT_GLOBAL const HeatVaryingFace *own, const HeatFace face,
                                        const HeatFaceLaw law, double time, double s)
{
    HeatFaceGain gain = {0, 0, 0, 0, 0};
    HEAT_NO_UNROLL
    for (int which = HEAT_BAD_CONVECTION; which <= HEAT_BAD_EMISSIVITY; which++) {
        const bool is_h = which == HEAT_BAD_CONVECTION;
        double value = heat_program_run(code + (is_h ? own->convection : own->emissivity),
                                        own->place, 1, time, s);
        if (!(value >= 0 && value <= (is_h ? 1e300 : 1))) {
            gain.fault = which;
            gain.bad_value = value;
            value = is_h ? face.inner / face.area : 1;
        }
        gain.conductance = is_h ? value : gain.conductance;
        gain.emissivity = value;
    }
    const double outside = face.temperature + law.temperature;
    if (gain.emissivity > 0) {
        gain.conductance +=
            gain.emissivity * HEAT_STEFAN_BOLTZMANN * heat_radiant_secant(law, outside, s);
    }
    gain.gain = face.supply + law.supply + gain.conductance * (outside - s);
    return gain;
}

/* The search for the face's rise d above its cell, at which g(d) = inner d - gain is 0. */
typedef struct {
    double lo, hi; /* g(lo) <= 0 <= g(hi) */
    double d, last_d, last_g;
} HeatFaceSearch;

/* Where the flux falls as the face warms, as on a boiling curve, g may have several roots. The one
 * nearest the cell is wanted, so the search walks out from there in steps that at most double. They
 * are the secant's, or halve the bracket if that is slow (Dekker, 1969). */
HEAT_INLINE double heat_face_search(HeatFaceSearch *search, int step, double g, double slope)
{
    const double d = search->d;
    search->lo = g <= 0 ? d : search->lo;
    search->hi = g >= 0 ? d : search->hi;
    double next = d - g / slope; /* as if the conductance stayed */
    if (step > 0) {
        const double longest = fmax(2 * fabs(d - search->last_d), fabs(g / slope));
        const double secant = (g - search->last_g) / (d - search->last_d);
        next = secant * longest > fabs(g) ? d - g / secant : g < 0 ? d + longest : d - longest;
    }
    const bool is_slow = step > 24 && step % 2 && search->hi - search->lo < (double)INFINITY;
    if (next != d && (is_slow || !(next >= search->lo && next <= search->hi))) {
        next = search->lo + (search->hi - search->lo) / 2;
    }
    search->last_d = d;
    search->last_g = g;
    return next;
}

/* The linear law that gives the face's flow with its cell at t, and that flow's slope as far as it
 * is positive. `found` is what the true law gives there. If args.follows, the face comes with its
 * typical `inner`, which `k` scales. */
HEAT_INLINE HeatFaceLaw heat_face_linearise(const HeatVaryingArgs args,
                                            HEAT_GLOBAL const HeatInstruction *code,
                                            HEAT_GLOBAL const HeatVaryingFace *own,
                                            HEAT_GLOBAL const HeatPolynomial *pieces,
                                            const HeatPiecewise k, const HeatFace face,
                                            HeatFaceLaw law, double t, HeatFaceGain *found)
{
    double inner = face.inner / face.area;
    const double supply = face.supply + law.supply;
    const double across = face.temperature + law.temperature - t;
    HeatFaceSearch search = {supply < 0 ? -(double)INFINITY : fmin(across, 0.0),
                             supply > 0 ? (double)INFINITY : fmax(across, 0.0), 0, 0, 0};
    const double nudge = 1e-7 * (fabs(t) + fabs(across)) + 1e-30;
    double slope = 0;
    HeatFaceGain bad = {0, 0, 0, 0, 0}; /* the last trial that met a fault */
    double bad_d = (double)INFINITY;
    for (int step = 0, side = 0; side < (args.needs_slope ? 3 : 1); step++) {
        const double offset = side == 0 ? 0 : side == 1 ? -nudge : nudge;
        const HeatFaceGain gain =
            heat_face_gain(code, own, face, law, args.time, t + search.d + offset);
        if (side > 0) { /* a central difference */
            slope += gain.fault ? found->conductance / 2 : (found->gain - gain.gain) / offset / 2;
            side++;
            continue;
        }
        if (args.follows) {
            inner = face.inner / face.area * heat_piecewise_mean(pieces, k, t, t + search.d);
        }
        const double g = inner * search.d - gain.gain;
        /* What stands in for a bad value can make a root of the very edge of its range. */
        const bool is_at_edge =
            !gain.fault && fabs(search.d - bad_d) <= nudge && fabs(g) > 1e-3 * fabs(gain.gain);
        bad = gain.fault ? gain : bad;
        bad_d = gain.fault ? search.d : bad_d;
        *found = gain;
        found->fault = is_at_edge ? bad.fault : gain.fault;
        found->bad_value = bad.bad_value;
        const double next = heat_face_search(&search, step, g, inner + gain.conductance);
        const double noise =
            1e-12 * fabs(next) + 4e-16 * fabs(t) * gain.conductance / (inner + gain.conductance);
        side += !(fabs(next - search.d) > noise) || step == HEAT_MAX_NEWTON_STEPS;
        search.d = next;
    }
    const double cold = args.coldest_tangent;
    slope = fmax(slope, 4 * found->emissivity * HEAT_STEFAN_BOLTZMANN * cold * cold * cold);
    slope = fmax(slope, 0.01 * found->conductance);
    law.convection = slope == 0 && cold > 0 ? 1e-6 * inner : slope;
    law.radiation = 0;
    law.temperature = t + search.d - face.temperature;
    law.supply = inner * search.d - face.supply;
    return law;
}

/* Point i is a face of a boundary whose law varies. It gets a linear law of its own, which holds
 * until its cell's temperature or the time changes. */
#define HEAT_LINEARISE_FACES_ARRAYS(IN, OUT)                                                \
    IN(double, field) IN(HeatInstruction, code) OUT(HeatFace, faces) OUT(HeatFaceLaw, laws) \
    OUT(HeatVaryingFace, varying) OUT(double, has_fault)                                    \
    HEAT_SUBSTANCE_ARRAYS(IN, OUT) OUT(HeatHalfCell, halves)
HEAT_POINT(linearise_faces, HeatVaryingArgs, HEAT_LINEARISE_FACES_ARRAYS)
{
    const int64_t f = varying[i].face;
    const double t = field[varying[i].at];
    HeatFace face = faces[f];
    HeatPiecewise of = {0, 0};
    if (args.follows) {
        of = substances[kinds[varying[i].at]].conductivity[face.axis];
        face.inner = halves[f].typical;
    }
    HeatFaceGain found = {0, 0, 0, 0, 0};
    const HeatFaceLaw law = heat_face_linearise(args, code, varying + i, pieces, of, face,
                                                laws[face.boundary], t, &found);
    const double s = law.temperature + face.temperature;
    laws[face.law] = law;
    if (args.follows) {
        faces[f].inner = face.inner * heat_piecewise_mean(pieces, of, t, s);
        halves[f].temperature = s;
        halves[f].conductivity = heat_piecewise_value(pieces, of, s);
    }
    if (found.fault && face.inner > 0 && args.keeps_faults && !varying[i].fault) {
        varying[i].fault = found.fault;
        varying[i].bad_value = found.bad_value;
        varying[i].bad_at = s;
        has_fault[0] = 1;
    }
}

#endif
