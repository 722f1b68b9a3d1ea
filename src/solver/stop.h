/* The stop test of a solve.
 *
 * A small residual proves little: a good conductor at a wall, or a start 273 K off, makes the first
 * one huge. So the errors of the temperatures and of the flows must be small too, as the
 * preconditioner estimates them. An equation that is not linear must also balance its energy under
 * its true laws, and not have outrun its tangent. */
#ifndef HEAT_STOP_H
#define HEAT_STOP_H

#include "operator/measures.h"
#include "solver/equation.h"

typedef enum {
    HEAT_KEEP_GOING,
    HEAT_STOP_CONVERGED,
    HEAT_STOP_STAGNATED, /* Newton's steps gain nothing */
    HEAT_STOP_NOT_FINITE
} HeatStopReason;

typedef struct {
    HeatEquation *equation;
    double tolerance;
    double first_norm; /* that the tolerance is relative to; 0 until there is one */
    double target;     /* for the norm of the residual */
    double magnitude;  /* the largest typical |T| so far */
    HeatStopMeasures measures;

    /* Why the last test failed. */
    double excess;          /* by what factor an error is too large; 0 if none was measured */
    bool needs_new_tangent; /* no linear solve can mend that */
} HeatStopTest;

/* The error that a solve may leave, as a share of the range of its temperatures. */
double heat_stop_share(double tolerance);

/* Takes note of the equation's true residual, and sets the target from it. */
void heat_stop_set_target(HeatStopTest *test);

/* The lowest temperature, when the field was last measured. */
static inline double heat_stop_min(const HeatStopTest *test)
{
    return -test->measures.extremes.minus_min;
}

/* Judges a field whose residual has this norm. If that meets the target, the field must have been
 * measured. Not collective, but the same on every rank. */
HeatStopReason heat_stop_test(HeatStopTest *test, double norm);

#endif
