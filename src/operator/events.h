/* What the steps leave of each cell's thermal history: output.peak, and the crossings of the
 * liquidus for output.solidification. A case that wants neither pays nothing. Not collective. */
#ifndef HEAT_OPERATOR_EVENTS_H
#define HEAT_OPERATOR_EVENTS_H

#include "operator/domain.h"

typedef struct {
    HEAT_ARRAY(double) peak, melted_at; /* of the block; no handle unless they are wanted */
    HEAT_ARRAY(HeatMelt) melts;
    HeatEventArgs args;

    /* Events wait on the device. The host counts the cells that it has launched on, each of which
     * might have added one, and looks at the true count only when they could fill the buffer. */
    HEAT_ARRAY(HeatEvent) buffer;
    HEAT_ARRAY(uint32_t) counter;
    int64_t capacity, most_waiting;

    HeatEvent *found; /* on the host, in no order */
    int64_t found_count, found_capacity;
    HeatError error;
} HeatEvents;

struct HeatOperator;

static inline bool heat_case_notes_events(const HeatCase *problem)
{
    return problem->output.peak || problem->output.solidification;
}

int64_t heat_events_estimate_bytes(const HeatCase *problem, const HeatBlock *block);

/* With the peak at `field`, and no cell molten. Agree on the device afterwards. */
void heat_events_create(struct HeatOperator *op, HEAT_ARRAY(double) field);
void heat_events_destroy(struct HeatOperator *op);

/* Takes note of a step between two times, or with both the same, of a field that was set. `box`, of
 * the grid as it is solved, must hold every cell at or above a liquidus before or after the step.
 * Boxes may overlap. `before` needs its ghosts. It seldom waits, but may not be recorded. */
void heat_events_note(struct HeatOperator *op, HeatBox box, HEAT_ARRAY(double) before,
                      HEAT_ARRAY(double) after, double start, double end);

/* The same for all cells, after the step that has begun: it exchanges the ghosts of both fields, so
 * as to interpolate the gradient too. Collective. */
void heat_events_note_long_step(struct HeatOperator *op, HEAT_ARRAY(double) before,
                                HEAT_ARRAY(double) after);

/* Hands over this rank's events since the last call, for free(). */
HeatStatus heat_events_take(struct HeatOperator *op, HeatEvent **taken, int64_t *count,
                            HeatError *error);

#endif
