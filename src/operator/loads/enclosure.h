/* What a formula in space and t may do anywhere in a region between two times, from its bounds. It
 * is the same on every rank. Not collective. */
#ifndef HEAT_ENCLOSURE_H
#define HEAT_ENCLOSURE_H

#include "io/formula.h"

/* A box that holds a load's places on all ranks. */
typedef struct {
    double lo[3], hi[3];
    double places;  /* about how many */
    bool is_filled; /* by them, so that the formula's peak in it is the load's */
} HeatLoadRegion;

/* Start with heat_enclosure_nothing(). */
typedef struct {
    double frequency;    /* as in HeatBounds, where it is not negligible */
    double lo[3], hi[3]; /* beyond these it is negligible */
    unsigned signs;      /* as in stages.h */
    bool moves;
} HeatEnclosure;

HeatEnclosure heat_enclosure_nothing(void);

/* Adds what lies strictly between two times. It looks no closer once the frequency is below
 * `enough`.
 */
void heat_enclosure_add(HeatEnclosure *enclosure, HeatFormula *formula,
                        const HeatLoadRegion *region, double from, double to, double enough);

#endif
