/* What floorplans and beams share: the keys that go with them, and the times of blocks.csv. */
#include "base/floorplan.h"
#include "base/timetable.h"
#include "io/case/build.h"

#include <stdlib.h>

HeatStatus heat_build_imported(const HeatBuilder *builder, const HeatYamlNode *node,
                               HeatPowerSource *source)
{
    static const char *const of_floorplans[] = {"trace", "interval", "z", "offset", NULL};
    static const char *const of_shapes[] = {"box", "where", NULL};
    const HeatGrid *grid = &builder->problem->grid;
    const HeatYamlNode *floorplan = heat_yaml_find(node, "floorplan");
    const HeatYamlNode *own = floorplan ? floorplan : heat_yaml_find(node, "beam");
    if (!floorplan) {
        HEAT_TRY(heat_build_refuse_any(builder, node, of_floorplans,
                                       "belongs to a source with a 'floorplan'"));
    }
    if (!own) {
        return HEAT_OK;
    }
    HEAT_TRY(heat_build_refuse_any(builder, node, of_shapes,
                                   "a floorplan or a beam has a shape of its own"));
    if (source->scale.uses) {
        return heat_build_refuse(builder, heat_yaml_find(node, "scale"),
                                 "must be constant here: the %s gives the power in time",
                                 floorplan ? "trace" : "path");
    }
    if (grid->type == HEAT_GRID_NODES || heat_grid_is_round(grid)) {
        return heat_build_refuse(builder, own, "needs a Cartesian grid of cells, not %s",
                                 heat_grid_is_round(grid) ? "round grid.coordinates"
                                                          : "grid.nodes");
    }
    return floorplan ? heat_build_floorplan(builder, node, source)
                     : heat_build_beam(builder, own, source);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int64_t timed_rows(const HeatCase *problem, int source)
{
    const HeatFloorplan *plan = problem->sources[source].floorplan;
    return plan && isfinite(plan->interval) && !heat_case_is_steady(problem) ? plan->row_count : 0;
}

HeatStatus heat_build_block_times(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    int64_t count = 0;
    for (int n = 0; n < problem->source_count; n++) {
        count += timed_rows(problem, n);
    }
    double *times =
        heat_pool_allocate(builder->pool, (size_t)count * sizeof *times, builder->error);
    if (!times || count == 0) {
        return builder->error->status;
    }
    double *time = times;
    for (int n = 0; n < problem->source_count; n++) {
        for (int64_t row = 1; row <= timed_rows(problem, n); row++) {
            *time++ = (double)row * problem->sources[n].floorplan->interval;
        }
    }
    qsort(times, (size_t)count, sizeof *times, compare_times);
    int64_t kept = 1;
    for (int64_t n = 1; n < count; n++) {
        if (times[n] > times[kept - 1] * (1 + HEAT_SAME_TIME)) {
            times[kept++] = times[n];
        }
    }
    problem->output.due[HEAT_BLOCK_HISTORY] = (HeatTimetable){.times = times, .count = kept};
    return HEAT_OK;
}
