/* The lengths of the steps of `time_step: auto`: the elementary controller of Hairer and Wanner
 * (Solving Ordinary Differential Equations II, IV.8). All that it remembers is in the run's state,
 * whose time_step is the length that it will try next. The same on every rank; not collective. */
#ifndef HEAT_STEP_CONTROL_H
#define HEAT_STEP_CONTROL_H

#include "base/state.h"
#include "operator/operator.h"

/* A step that is being tried. */
typedef struct {
    double end;
    bool ends_at_output;    /* or at the end of the run */
    int rejections;         /* of this step so far */
    double error;           /* estimated, K; NaN if the step could not be solved */
    double lowest, highest; /* of the cells and the walls, over the step */
} HeatStepTrial;

typedef enum {
    HEAT_TRIAL_ACCEPTED,
    HEAT_TRIAL_REJECTED,
    HEAT_TRIAL_HOPELESS /* no shorter step will do better */
} HeatTrialVerdict;

/* Gives a state that has none its first step. `rate` is the inverse of the quickest cell's time. */
void heat_step_control_start(HeatState *state, const HeatGrid *grid, double rate);

/* Sets the trial's first two members. It ends no later than the next switch or output. */
void heat_step_control_plan(const HeatState *state, const HeatOperator *op, HeatStepTrial *trial);

/* Chooses the next length, and moves the state to the end of a trial that it accepts. */
HeatTrialVerdict heat_step_control_judge(HeatState *state, const HeatSolve *solve,
                                         HeatStepTrial *trial);

#endif
