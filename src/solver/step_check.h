/* Whether a step of SDIRK2 can be trusted.
 *
 * No method of second order keeps the maximum principle at every step length (Bolley and Crouzeix,
 * RAIRO Anal. Numér. 12, 1978). SDIRK2 extrapolates its first stage, and so overshoots whatever
 * dies away within the step. Backward Euler never does, and takes the steps that fail this check.
 *
 * It looks at the step alone, and at one number in the run's state, so a restart decides alike.
 * Every rank makes the same calls. */
#ifndef HEAT_STEP_CHECK_H
#define HEAT_STEP_CHECK_H

#include "solver/stop.h"

typedef enum {
    HEAT_STEP_TRUSTED,
    HEAT_STEP_BASE_OUT_OF_RANGE, /* that the old field, the walls and the loads allow */
    HEAT_STEP_RESULT_OUT_OF_RANGE,
    HEAT_STEP_UNRESOLVED /* by its error estimate */
} HeatStepVerdict;

typedef struct {
    HeatOperator *op;
    HeatSdirkStep step;            /* its old field is borrowed */
    bool walls_move;               /* their temperatures, with time */
    HEAT_ARRAY(double) last_walls; /* each face's temperature, if they move */

    HeatWallBounds walls[4]; /* at the start, the stages, and between those */
    HeatSdirkBase base;
    HeatSdirkResult result;
    int wall_samples;
    double loads_heat, loads_cool, loads_move; /* 1 or 0 */
} HeatStepCheck;

/* Agree on the device afterwards. */
HeatStepCheck heat_step_check_create(HeatEquation *equation, HEAT_ARRAY(double) old, double gamma);
void heat_step_check_destroy(HeatStepCheck *check);

/* Call the first once a step has begun, and the second when the operator is at one of its stages.
 */
void heat_step_check_begin(HeatStepCheck *check);
void heat_step_check_note_stage(HeatStepCheck *check);

/* Extrapolates from the first stage, which the field holds, to the base of the second. */
void heat_step_check_find_base(HeatStepCheck *check, HEAT_ARRAY(double) base);

/* After the second stage, in one reduction, or two if in doubt. Errors are weighed against
 * `widest_range`, the widest range of temperatures in any step so far, which this keeps up to date.
 */
HeatStepVerdict heat_step_check_judge(HeatStepCheck *check, double *widest_range);

#endif
