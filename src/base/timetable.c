#include "base/timetable.h"

#include "base/portable.h"

#include <math.h>

double heat_timetable_next(const HeatTimetable *table, double time)
{
    time *= 1 + HEAT_SAME_TIME;
    if (table->times) {
        const int64_t next = heat_count_up_to(table->times, table->count, 1, time);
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
    if (table->times) {
        return fmin((double)heat_count_up_to(table->times, table->count, 1, end_time), most);
    }
    return table->interval > 0 ? fmin(floor(end_time / table->interval), most) : 0;
}
