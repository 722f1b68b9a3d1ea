/* Explicit steps on materials whose properties depend on T. A step that is too long for them, as
 * they are at its start, is taken in parts. So the schedule stays, and the parts depend on the
 * field alone: any split, batch and restart finds the same. Functions are collective. */
#ifndef HEAT_SUBSTEPS_H
#define HEAT_SUBSTEPS_H

#include "solver/stepper.h"

/* An explicit step's default share of the longest that keeps the maximum principle; and the share
 * by which a given one may pass the limit of stability, which is itself allowed. */
#define HEAT_DEFAULT_STEP_SHARE 0.9
#define HEAT_STEP_ROUNDING 1e-12

/* Takes `steps` steps, and leaves the largest change in the last part as the state's residual. */
HeatStatus heat_substeps_take(HeatStepper *stepper, int64_t steps, HeatError *error);

#endif
