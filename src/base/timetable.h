/* When something recurs in a run: by the count of steps, or by simulated time. */
#ifndef HEAT_TIMETABLE_H
#define HEAT_TIMETABLE_H

#include <stdbool.h>
#include <stdint.h>

/* One of {0} is never due. */
typedef struct {
    int64_t every;       /* steps, or 0 */
    double interval;     /* seconds, or 0 */
    const double *times; /* rising, or NULL */
    int64_t count;       /* of those; or of the intervals, where 0 means no end */
    bool at_start;       /* it is due at step 0 too */
} HeatTimetable;

/* Times that differ by this share are one: three intervals of 0.1 s end at 0.3 s. */
#define HEAT_SAME_TIME 1e-12

static inline bool heat_timetable_is_empty(const HeatTimetable *table)
{
    return table->every == 0 && table->interval == 0 && table->count == 0;
}

/* The first of its times that is truly later than `time`, or infinity. */
double heat_timetable_next(const HeatTimetable *table, double time);

/* How often it is due after the start, in so many steps up to that time. NaN if the steps decide
 * and are NaN. */
double heat_timetable_count(const HeatTimetable *table, double steps, double end_time);

#endif
