#include "base/timetable.h"

#include <math.h>

static int64_t count_reached(const HeatTimetable *table, double time)
{
    int64_t reached = 0;
    for (int64_t end = table->count; reached < end;) {
        const int64_t middle = reached + (end - reached) / 2;
        if (table->times[middle] <= time) {
            reached = middle + 1;
        } else {
            end = middle;
        }
    }
    return reached;
}

double heat_timetable_next(const HeatTimetable *table, double time)
{
    time *= 1 + HEAT_SAME_TIME;
    if (table->times) {
        const int64_t next = count_reached(table, time);
        return next < table->count ? table->times[next] : INFINITY;
    }
    if (table->interval == 0) {
        return INFINITY;
    }
    const double next = floor(time / table->interval) + 1;
    return table->count > 0 && next > (double)table->count ? INFINITY : next * table->interval;
}

double heat_timetable_count(const HeatTimetable *table, double steps, double end_time)
{
    if (table->every > 0) {
        return floor(steps / (double)table->every);
    }
    end_time *= 1 + HEAT_SAME_TIME;
    const double most = table->count > 0 ? fmin((double)table->count, steps) : steps;
    return table->times          ? fmin((double)count_reached(table, end_time), most)
           : table->interval > 0 ? fmin(floor(end_time / table->interval), most)
                                 : 0;
}
