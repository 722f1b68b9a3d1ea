/* A plane or a line of the field, thinned to what a picture can show. */
#ifndef HEAT_SLICE_H
#define HEAT_SLICE_H

#include "io/picture/picture.h"
#include "io/picture/scale.h"

enum {
    HEAT_MAX_SLICE_PIXELS = 1200, /* along a side */
    HEAT_SLICE_OUTSIDE = 255      /* the kind of every surrounding */
};

/* A sample stands for the cells whose centres share a pixel, so it is one cell where they are
 * larger. Values are shares of the temperature range, or NaN in surroundings. A plane's sample is
 * its cells' mean. A line has two rows, the least and the greatest, so that no spike is lost. */
typedef struct {
    int axis[2]; /* across and up */
    HeatBox cells;
    int pixels[2];

    int count[2];      /* of samples */
    int64_t *first[2]; /* the first cell of each, and the end of the last */
    float *values;     /* on rank 0 only */
    uint8_t *kinds;    /* the same: that of each sample's middle cell */
} HeatSlice;

/* What its cells span, across (n = 0) or up. */
HeatValueRange heat_slice_extent(const HeatGrid *grid, const HeatSlice *slice, int n);

/* How many pixels from its low edge an index of the grid lies. */
double heat_slice_place(const HeatGrid *grid, const HeatSlice *slice, int n, double index);

/* Shrinks `cells` to the least box that holds all of the body in them. Collective. */
HeatStatus heat_slice_crop(HeatComm *comm, const HeatPicture *picture, HeatSlice *slice,
                           HeatError *error);

/* Fills in the samples. Free it even after a failure. Collective. */
HeatStatus heat_slice_take(HeatComm *comm, const HeatPicture *picture, HeatSlice *slice,
                           HeatError *error);
void heat_slice_free(HeatSlice *slice);

#endif
