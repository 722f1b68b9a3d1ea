/* What a load does over a step, and what a stage of that step takes of it. */
#ifndef HEAT_PROFILE_H
#define HEAT_PROFILE_H

#include "base/portable.h"

typedef struct {
    double mean;
    double rise;      /* from start to end, of the straight line that fits it best */
    double lo, hi;    /* of the values met */
    bool is_abrupt;   /* it switches or swings within the step */
    bool is_doubtful; /* the mean may be off by more than 1e-5 */
} HeatProfile;

/* From the middle of the step, as shares of it. Both are 0 if the method has one stage. */
typedef struct {
    double own, other;
} HeatStageTimes;

/* Two stages take their values from the straight line, which keeps a method of second order. It is
 * made less steep if it would turn a load's sign, or leave the range of an abrupt one. */
HEAT_INLINE double heat_profile_at(const HeatProfile profile, const HeatStageTimes stage)
{
    if (stage.own == 0 || profile.rise == 0) {
        return profile.mean;
    }
    const double lo = profile.is_abrupt ? profile.lo : profile.lo >= 0 ? 0 : -(double)INFINITY;
    const double hi = profile.is_abrupt ? profile.hi : profile.hi <= 0 ? 0 : (double)INFINITY;
    double share = 1;
    HEAT_UNROLL
    for (int n = 0; n < 2; n++) {
        const double offset = profile.rise * (n ? stage.other : stage.own);
        share = fmin(share, fmax(((offset > 0 ? hi : lo) - profile.mean) / offset, 0.0));
    }
    const double value = profile.mean + share * profile.rise * stage.own;
    return share > 0 ? fmin(fmax(value, lo), hi) : profile.mean;
}

#endif
