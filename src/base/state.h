/* All that a run knows beside its case and its fields. It is the same on every rank, and a
 * checkpoint stores every member. */
#ifndef HEAT_STATE_H
#define HEAT_STATE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    HEAT_RUNNING,
    HEAT_CONVERGED,
    HEAT_FINISHED,     /* reached solve.steps or solve.end_time */
    HEAT_NOT_CONVERGED /* reached solve.max_steps, or stagnated */
} HeatOutcome;

/* Joules since t = 0, by boundary and then by source. Whoever made the state owns them, and a copy
 * of the state only borrows them. */
typedef struct {
    int64_t count; /* 0 if they have not been kept from the start */
    double *joules;
} HeatAccounts;

/* What solve.homogenize has found so far. */
typedef struct {
    int64_t kind; /* a HeatHomogenize */
    int64_t axes; /* how many are solved */
    double tolerance;
    double conductivity[3][3];
} HeatTensor;

typedef struct {
    HeatOutcome outcome;
    int64_t step;
    double time;
    double residual;           /* NaN before the first step */
    int64_t solver_iterations; /* of CG, over the whole run */
    double first_residual;     /* the norm that a steady CG solve started from; 0 before it has */

    /* time = epoch_time + (step - epoch_step) * time_step, so that no rounding piles up and a
     * restart lands on the same times. A new epoch begins whenever the step's length changes. */
    int64_t epoch_step;
    double epoch_time, time_step;

    /* Joules since t = 0. They hold only if the balance was kept at every step so far. */
    int64_t energy_steps; /* how many steps it was kept for */
    double initial_energy, entered, generated;
    HeatAccounts accounts;

    int64_t fallback_steps; /* steps of SDIRK2 that were taken again by backward Euler */
    double widest_range;    /* of the temperatures in any step of SDIRK2: the scale of errors */

    HeatTensor tensor;

    /* Of `time_step: auto`: see solver/step_control.h. They hold once first_step is above 0. */
    double first_step;
    double lowest, highest, least_range; /* of the temperatures so far */
    int64_t rejected_steps;
} HeatState;

/* False for the state of a steady solve, and until a transient method has started on it. */
static inline bool heat_state_has_time_step(const HeatState *state)
{
    return state->time_step > 0;
}

#endif
