/* How many steps to take between two looks at the clock, and how many are left. Pure arithmetic:
 * ranks that feed it the same numbers get the same answers. */
#ifndef HEAT_PACE_H
#define HEAT_PACE_H

#include "base/case.h"
#include "base/state.h"

typedef struct {
    int64_t step;
    double residual;
} HeatDecayPoint;

typedef struct {
    int depth;           /* steps a pass, or 0 if a step is itself a solve or a cycle */
    double worthwhile;   /* steps, that a batch should have if they are not too slow */
    double step_seconds; /* in the last batch; at first, a guess */
    int64_t most_steps;  /* that one short batch's timing may be trusted for */
    int64_t steps;       /* of all batches so far */
    double seconds;
    HeatDecayPoint older, newer; /* of the residual's decay */
} HeatPace;

typedef struct {
    HeatMethod method;
    int64_t cells; /* of the largest block */
    int depth, ranks;
    bool is_gpu;
} HeatWorkload;

HeatPace heat_pace_start(HeatWorkload workload);

/* Notes a batch of `steps` that ended in `state`. */
void heat_pace_note(HeatPace *pace, int64_t steps, double seconds, const HeatState *state);

/* The length of the next batch: at least 1, at most `limit`, and well within `seconds` if it can.
 */
int64_t heat_pace_batch(const HeatPace *pace, int64_t limit, double seconds);

/* An estimate, or NaN. `planned` is the run's last step, or -1 if that is not known. */
double heat_pace_steps_left(const HeatPace *pace, const HeatSolve *solve, const HeatState *state,
                            int64_t planned);

/* The first multiple of `every` after `step`; INT64_MAX, for never, if `every` is 0. */
static inline int64_t heat_next_multiple(int64_t step, int64_t every)
{
    return every > 0 && every < INT64_MAX - step ? step - step % every + every : INT64_MAX;
}

#endif
