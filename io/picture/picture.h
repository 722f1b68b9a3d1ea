/* result.png: a curve in 1D, a map in 2D, and in 3D three slices through the hottest point. */
#ifndef HEAT_PICTURE_H
#define HEAT_PICTURE_H

#include "base/case.h"
#include "base/state.h"
#include "base/stream.h"
#include "comm/comm.h"
#include "io/picture/canvas.h"

typedef struct {
    const HeatCase *problem;
    const HeatState *state; /* for the caption; may be NULL */
    HeatBox box;            /* this rank's; may be empty */
    HeatSource temperature; /* double, NaN in surroundings */
    double min, max;        /* the ends of the scale */
    HeatSource kinds;       /* uint8_t; `read` is NULL if there is only one */
    const double *hottest;  /* x, y and z; with NULL, the slices cross in the middle */
} HeatPicture;

/* Whether this build has libpng. Without it heat_picture_write fails. */
bool heat_picture_is_available(void);

/* Creates the canvas on rank 0, whose pixels are for free() even after a failure. Collective. */
HeatStatus heat_picture_draw(HeatComm *comm, const HeatPicture *picture, HeatCanvas *canvas,
                             HeatError *error);

/* Replaces the file at `path`. The picture is the same on any split, and its size and the memory it
 * takes are bounded whatever the grid. Collective; all ranks get the same status. */
HeatStatus heat_picture_write(HeatComm *comm, const HeatPicture *picture, const char *path,
                              HeatError *error);

#endif
