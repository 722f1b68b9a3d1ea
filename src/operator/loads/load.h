/* A load that varies in time: a source's scale, or a boundary's flux at each of its places. A step
 * gets its integral. What it gets depends on the step's two times alone, so it is the same on any
 * split and after a restart.
 * Solvers see only each place's HeatProfile. */
#ifndef HEAT_LOAD_H
#define HEAT_LOAD_H

#include "operator/body/sampler.h"
#include "operator/domain.h"
#include "operator/loads/quadrature.h"
#include "operator/stages.h"

enum {
    HEAT_WINDOW_LEVELS = 4
};

typedef struct {
    double at[3];
    HeatProfile profile; /* over the step */
    HeatSeries series;   /* over the window of this level, or over none: HEAT_WINDOW_LEVELS */
    int level;
} HeatLoadPlace;

/* Many steps, over which one series may stand for a smooth load. */
typedef struct {
    double start, length;
    double negligible;
} HeatWindow;

typedef struct {
    HeatDomain *domain;
    HeatSampler sampler;
    int64_t count;
    HeatLoadPlace *places;
    HeatWindow windows[HEAT_WINDOW_LEVELS]; /* that hold the step, the longest first */
    bool moves;                             /* within the step, at any of these places */
    double doubtful_from; /* the start of the first step whose integral is in doubt, or infinity */
    bool has_warned;
} HeatLoad;

/* With `count` places at the origin, for the caller to move. A load in t alone has one, on every
 * rank. Destroy it even after a failure; one of {0} may be destroyed too. */
HeatStatus heat_load_create(HeatDomain *domain, const HeatExpression *expression, int64_t count,
                            HeatLoad *load, HeatError *error);
void heat_load_destroy(HeatLoad *load);

/* Collective if the load uses space. */
void heat_load_begin_step(HeatLoad *load, double start, double end);

/* The first time that it is asked after an integral was in doubt, the start of that step; else NaN.
 * Collective if the load uses space. */
double heat_load_take_doubt(HeatLoad *load);

/* What heat_load_take_doubt warns of, after the load's name; it takes that time. */
#define HEAT_LOAD_DOUBT                                                                      \
    "is not resolved in the step from t = %g s, so the energy that it brings may be wrong: " \
    "it is singular, or switches too often or too briefly"

/* The value for a stage. With their weights, the stages' values add up to the mean. */
double heat_profile_at_stage(const HeatProfile *profile, const HeatStages *stages, int stage);

#endif
