/* The walls and surroundings whose values change with time. They renew the host's copy of a
 * surface's faces and laws. */
#ifndef HEAT_MOVING_H
#define HEAT_MOVING_H

#include "operator/boundary.h"
#include "operator/lag.h"
#include "operator/load.h"

/* Its flux and its temperature have a sampler only if they use t, and then one place for each face
 * if they use space too. */
typedef struct {
    HeatDomain *domain;
    int boundary;
    int64_t face_count; /* on this rank */
    HeatFace **faces;
    HeatFaceLaw *law;
    HeatLoad flux;
    HeatLag temperature;
    unsigned signs; /* of its flux, as it was last set */
} HeatMovingBoundary;

/* What to set a boundary to: its temperature at `time`, and its flux at a stage of the step that
 * has begun, or at that time too if `stages` is NULL. */
typedef struct {
    double time;
    const HeatStages *stages;
    int stage;
} HeatMoment;

/* With room for `face_count` faces, which heat_moving_add_face then hands over one by one. Destroy
 * it even after a failure. */
HeatStatus heat_moving_create(HeatDomain *domain, int boundary, int64_t face_count,
                              HeatFaceLaw *law, HeatMovingBoundary *moving, HeatError *error);
void heat_moving_add_face(HeatMovingBoundary *moving, HeatFace *face, const double at[3]);
void heat_moving_destroy(HeatMovingBoundary *moving);

/* Both are collective. The first returns whether the flux moves within the step, on this rank. */
bool heat_moving_begin_step(HeatMovingBoundary *moving, double start, double end);
void heat_moving_warn(HeatMovingBoundary *moving);

enum {
    HEAT_LAWS_CHANGED = 1,
    HEAT_FACES_CHANGED = 2
};

/* Returns which of those. */
unsigned heat_moving_set(HeatMovingBoundary *moving, HeatMoment moment);

#endif
