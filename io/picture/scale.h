/* Scales: a range of numbers, round marks along it, and the colours that stand for it. */
#ifndef HEAT_SCALE_H
#define HEAT_SCALE_H

#include "io/picture/canvas.h"

enum {
    HEAT_MAX_TICKS = 12,
    HEAT_PALETTE_SIZE = 1024
};

typedef struct {
    double lo, hi;
} HeatValueRange;

typedef struct {
    int count;
    double share[HEAT_MAX_TICKS]; /* of the way from lo to hi; evenly spaced */
    double share_step;
    char label[HEAT_MAX_TICKS][32];
} HeatTicks;

typedef struct {
    const char *prefix;
    double size;
} HeatUnit;

/* The SI prefix in which values up to `largest` read best. */
HeatUnit heat_unit_for(double largest);

/* From `lo` to `hi`, widened if they are too close to tell apart, or 0 to 1 if not finite. */
HeatValueRange heat_range_between(double lo, double hi);

/* 0 at lo and 1 at hi. It halves first, so that no finite range overflows. */
static inline double heat_range_share(HeatValueRange range, double value)
{
    return (value / 2 - range.lo / 2) / (range.hi / 2 - range.lo / 2);
}

static inline HeatValueRange heat_range_in(HeatValueRange range, HeatUnit unit)
{
    return (HeatValueRange){range.lo / unit.size, range.hi / unit.size};
}

/* Multiples of 1, 2 or 5 times a power of ten, which cut the range into at most `parts`. */
HeatTicks heat_ticks_choose(HeatValueRange range, int parts);

/* From deep indigo through red to pale yellow, evenly rising in perceived lightness. */
void heat_palette_fill(HeatColour palette[HEAT_PALETTE_SIZE]);

#endif
