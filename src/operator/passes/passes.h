/* Many explicit steps a pass in the tabulated format. The blocked kernels take all ordinary cells
 * through the pass, and then the bricks around the special ones take the same steps one by one. A
 * cell is special if it lies beside another kind, or on the surface but not on a wall that the
 * ghosts hold, or if it is heated or may melt. docs/blocking.md has a picture. */
#ifndef HEAT_PASSES_H
#define HEAT_PASSES_H

#include "operator/operator.h"

/* What a pass tells of each step as it is queued. `changing` holds all cells that may melt. */
typedef struct {
    double start, end; /* of the pass, or any times around those */
    void (*plan)(void *context, int steps, HeatQueue idle); /* first, if anything moves */
    void (*before)(void *context, HEAT_ARRAY(double) from);
    void (*after)(void *context, HeatBox changing, HEAT_ARRAY(double) from, HEAT_ARRAY(double) to);
    void *context;
} HeatStepHooks;

/* Why a case that is not uniform must take one step a pass; or NULL. */
const char *heat_passes_obstacle(const HeatCase *problem);

int64_t heat_passes_estimate_bytes(const HeatCase *problem, const HeatBlock *block);

/* Sorts the cells for passes as deep as op->plan's. Sets `reason` if they are to be destroyed
 * unused, as where they would be slower than plain steps, unless it `insists`. Collective. */
HeatStatus heat_passes_create(HeatOperator *op, HEAT_ARRAY(double) field, bool insists,
                              const char **reason, HeatError *error);
void heat_passes_destroy(HeatOperator *op);

/* The rest may be called where op->passes is NULL. */

/* Whether the special cells change from pass to pass. */
bool heat_passes_move(const HeatOperator *op);

/* Whether the next pass is blocked. If not, it must be of one step. */
bool heat_passes_are_blocked(const HeatOperator *op);

/* As heat_operator_step, but it leaves nothing of use in `from` after more than one step. The hooks
 * may be NULL where nothing changes or moves. Collective. */
void heat_passes_take(const HeatOperator *op, HeatWeights weights, int steps,
                      HEAT_ARRAY(double) from, HEAT_ARRAY(double) to, const HeatStepHooks *hooks);

/* The field was changed from outside. */
void heat_passes_forget(const HeatOperator *op);

/* The share of its cells that the busiest rank steps one by one, as a mean over the steps so far.
 */
double heat_passes_special_share(const HeatOperator *op);

#endif
