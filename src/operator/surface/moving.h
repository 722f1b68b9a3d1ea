/* The walls and surroundings whose temperature or flux changes with time. A value in t alone is
 * worked out on the host and set in the boundary's law; one in space too is set in its faces. */
#ifndef HEAT_MOVING_H
#define HEAT_MOVING_H

#include "operator/loads/field_load.h"
#include "operator/loads/lag.h"
#include "operator/surface/boundary.h"

/* A member that it has no use for is {0}. */
typedef struct {
    HeatDomain *domain;
    int boundary;
    int64_t face_count; /* on this rank */
    HeatFaceLaw law;    /* as it is on the device */
    HeatLoad flux;
    HeatFieldLoad face_flux, face_temperature;
    HeatLag lags[3]; /* of the temperature, the convection and the emissivity */
    unsigned signs;  /* of its flux, as it was last set */
} HeatMovingBoundary;

/* With room for `face_count` faces, which heat_moving_add_face then hands over by their numbers,
 * before the upload. Destroy it even after a failure. */
HeatStatus heat_moving_create(HeatDomain *domain, int boundary, int64_t face_count, HeatFaceLaw law,
                              HeatMovingBoundary *moving, HeatError *error);
void heat_moving_add_face(HeatMovingBoundary *moving, int64_t face, const double at[3]);
HeatStatus heat_moving_upload(HeatMovingBoundary *moving, HeatError *error);
void heat_moving_destroy(HeatMovingBoundary *moving);

/* Of the device, for `face_count` faces of a boundary: also for a law that varies. */
int64_t heat_moving_bytes(const HeatWall *wall, int64_t face_count);

/* Both are collective. The first returns whether the flux moves within the step, on this rank. */
bool heat_moving_begin_step(HeatMovingBoundary *moving, double start, double end);
void heat_moving_warn(HeatMovingBoundary *moving);

/* Queues the changes to the surface's arrays. */
void heat_moving_set(HeatMovingBoundary *moving, HeatMoment moment, HEAT_ARRAY(HeatFace) faces,
                     HEAT_ARRAY(HeatFaceLaw) laws);

#endif
