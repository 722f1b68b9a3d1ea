#include "operator/replay.h"

enum {
    RECORDED_PASSES = 16,     /* even, so that a replay ends in the field that it began with */
    RECORDED_CELLS = 1 << 24, /* a pass over more takes far longer than its launch */
};

int64_t heat_replay_steps(HeatReplay *replay, const HeatOperator *op, HeatWeights weights,
                          int64_t steps, HEAT_ARRAY(double) field, HEAT_ARRAY(double) spare)
{
    HeatDomain *domain = op->domain;
    const int64_t recorded_steps = (int64_t)RECORDED_PASSES * op->plan.depth;
    const int slot = replay->recordings[0].from && replay->recordings[0].from != field.handle;
    if (steps >= recorded_steps && !replay->recordings[slot].launches &&
        !heat_halo_sends_messages(domain->halo) &&
        heat_box_count(domain->solved) <= RECORDED_CELLS && heat_device_record(domain->device)) {
        for (int n = 0; n < RECORDED_PASSES; n += 2) {
            heat_operator_step(op, weights, op->plan.depth, field, spare);
            heat_operator_step(op, weights, op->plan.depth, spare, field);
        }
        replay->recordings[slot].launches = heat_device_end_recording(domain->device);
        replay->recordings[slot].from = field.handle;
    }
    int64_t taken = 0;
    for (; replay->recordings[slot].launches && taken + recorded_steps <= steps;
         taken += recorded_steps) {
        heat_device_replay(domain->device, replay->recordings[slot].launches);
    }
    return taken;
}

void heat_replay_forget(HeatReplay *replay, const HeatOperator *op)
{
    for (int n = 0; n < 2; n++) {
        heat_device_free_recording(op->domain->device, replay->recordings[n].launches);
    }
    *replay = (HeatReplay){0};
}
