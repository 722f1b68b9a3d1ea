/* What the operator must know of a Runge-Kutta method to share a step's loads among its stages. */
#ifndef HEAT_STAGES_H
#define HEAT_STAGES_H

#include "base/profile.h"

/* A step adds weights[n] times its length times the rate of stage n. The weights sum to 1, and
 * those of two stages have their centroid at the middle of the step. */
typedef struct {
    int count;
    double times[2], weights[2]; /* as shares of the step */
} HeatStages;

static inline HeatStageTimes heat_stage_times(const HeatStages *stages, int stage)
{
    return stages->count == 1
               ? (HeatStageTimes){0, 0}
               : (HeatStageTimes){stages->times[stage] - 0.5, stages->times[!stage] - 0.5};
}

/* What to set a load to: its value at a stage of the step that has begun, whose time that is; or at
 * `time` itself, if `stages` is NULL. */
typedef struct {
    double time;
    const HeatStages *stages;
    int stage;
} HeatMoment;

/* What sources and fluxes do at a stage, as a set of bits. */
enum {
    HEAT_LOADS_HEAT = 1,
    HEAT_LOADS_COOL = 2
};

static inline unsigned heat_load_sign(double watts)
{
    return watts > 0 ? HEAT_LOADS_HEAT : watts < 0 ? HEAT_LOADS_COOL : 0;
}

#endif
