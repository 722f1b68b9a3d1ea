/* A small block is bound by its launches, so a run of passes is recorded once and replayed. */
#ifndef HEAT_OPERATOR_REPLAY_H
#define HEAT_OPERATOR_REPLAY_H

#include "operator/operator.h"

/* It starts as zeros. */
typedef struct {
    struct {
        void *launches;
        void *from; /* the handle of the field that they start from */
    } recordings[2];
} HeatReplay;

/* Queues up to `steps` steps, which end in `field`, and returns how many: 0 where the device or the
 * halo cannot be recorded. */
int64_t heat_replay_steps(HeatReplay *replay, const HeatOperator *op, HeatWeights weights,
                          int64_t steps, HEAT_ARRAY(double) field, HEAT_ARRAY(double) spare);

/* Frees the recordings, as new weights need. */
void heat_replay_forget(HeatReplay *replay, const HeatOperator *op);

#endif
