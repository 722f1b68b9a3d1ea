#include "io/state/lanes.h"

static void write_block(void *context)
{
    struct HeatLane *lane = context;
    lane->checksum = heat_array_sum(lane->place, lane->cells, lane->values);
    lane->failure = heat_array_write(lane->place, lane->cells, lane->values);
}

static void take_next(HeatLanes *lanes)
{
    lanes->turn = (lanes->turn + 1) % lanes->count;
    struct HeatLane *lane = &lanes->lanes[lanes->turn];
    heat_task_wait(&lane->task);
    lanes->checksum += lane->checksum;
    lanes->failure = lanes->failure ? lanes->failure : lane->failure;
    lane->checksum = 0;
}

void heat_lanes_write(HeatLanes *lanes, HeatCellRange cells, const void *values)
{
    struct HeatLane *lane = &lanes->lanes[lanes->turn];
    lane->place = lanes->place;
    lane->cells = cells;
    lane->values = values;
    if (lanes->count > 1) {
        heat_task_start(&lane->task, write_block, lane);
    } else {
        write_block(lane);
    }
    take_next(lanes);
}

void heat_lanes_finish(HeatLanes *lanes)
{
    for (int n = 1; n < lanes->count; n++) {
        take_next(lanes);
    }
}
