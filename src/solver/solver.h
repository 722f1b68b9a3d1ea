/* What every method of solving has in common. */
#ifndef HEAT_SOLVER_H
#define HEAT_SOLVER_H

#include "base/state.h"
#include "operator/limit.h"

typedef struct {
    HeatDomain *domain;
    HeatOperator *op;
    HeatState *state;
    HEAT_ARRAY(double)
    field; /* the temperatures; a method may swap it for an array that is like it */
    HEAT_ARRAY(double) spare; /* for the methods that sweep: a second field, with the same walls */
    HeatCellName limiting_cell; /* of the method's step, if one does */
    void *own;                  /* the method's */
} HeatSolverContext;

/* The functions are collective, and return the same status on every rank. */
typedef struct {
    bool sweeps; /* it needs `spare` */

    /* Device memory beside the fields and the operator; NULL if there is none to speak of. */
    int64_t (*estimate_bytes)(const HeatCase *problem, const HeatBlock *block);

    /* Its set-up, which counts as solving time. A transient method calls heat_schedule_start. */
    HeatStatus (*start)(HeatSolverContext *solver, HeatError *error);

    /* Takes `steps` >= 1 steps, which never pass solve.steps, the end time or a steady solve's
     * max_steps: the caller sees to those outcomes. It keeps `state` and `field` current, and stops
     * early only by setting state->outcome, or at a time of output or the end time if it chooses
     * its steps. If the field stops being finite, it leaves a residual that is not, and the caller
     * says so. */
    HeatStatus (*advance)(HeatSolverContext *solver, int64_t steps, HeatError *error);

    /* The field or the sources were changed from outside. NULL if that is no matter. */
    void (*forget)(HeatSolverContext *solver);

    /* Frees `own`, also after a failed start. Not collective. */
    void (*stop)(HeatSolverContext *solver);
} HeatSolverMethod;

extern const HeatSolverMethod heat_method_jacobi, heat_method_multigrid;
extern const HeatSolverMethod heat_method_explicit, heat_method_implicit;

const HeatSolverMethod *heat_solver_method(HeatMethod method);

#endif
