/* Light frames, which are only to be viewed: every few cells of a box, perhaps in single precision.
 * Each value is one cell's own, so a frame is the same on any split. Nothing here is collective. */
#ifndef HEAT_STATE_LIGHT_H
#define HEAT_STATE_LIGHT_H

#include "io/state/arrays.h"

/* The samples as a grid of their own. Each of its cells is centred on the one that it shows. Of a
 * graded grid, only the counts hold. */
HeatGrid heat_light_grid(const HeatCase *problem);

/* One array of the case's grid, seen on that one. It must outlive what is made of it. */
typedef struct {
    const HeatFrames *frames;
    HeatFileArray array;
    HeatSource source;
    HeatDistribution distribution;
} HeatLightView;

HeatSource heat_light_source(HeatLightView *view);
HeatDistribution heat_light_distribution(const HeatLightView *view);

/* The low face of a sample's cell along an axis. It is a face of the case's grid,
 * about midway to the sample before. */
double heat_light_face(const HeatCase *problem, int axis, int64_t sample);

#endif
