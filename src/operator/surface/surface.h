/* The list of this rank's cells that heat can enter from outside the body, with their faces. It is
 * on the device, and on the host as it was at set-up. */
#ifndef HEAT_SURFACE_H
#define HEAT_SURFACE_H

#include "operator/surface/moving.h"
#include "operator/surface/slants.h"
#include "operator/surface/varying.h"

typedef struct HeatSurface {
    HeatDomain *domain;
    HeatBoundaries boundaries;
    int64_t cell_count, face_count;
    HeatSurfaceCell *cells; /* and one more, which ends the last one's faces */
    HeatFace *faces;
    HeatFaceLaw *laws; /* of each boundary */
    HEAT_ARRAY(HeatSurfaceCell) device_cells;
    HEAT_ARRAY(HeatFace) device_faces;
    HEAT_ARRAY(HeatFaceLaw) device_laws;
    HEAT_ARRAY(double) remainders; /* of each cell's T, below its last bit; only CG sets them */
    bool laws_vary;                /* with time */
    int moving_count;
    HeatMovingBoundary *moving;
    HeatVaryingFaces varying;
    unsigned signs; /* of the fluxes that do not vary */
    double time;    /* of the temperatures */
} HeatSurface;

/* In a launch, its HEAT_SURFACE_ARRAYS. */
#define HEAT_SURFACE_OF(surface)                                        \
    .cells = (surface)->device_cells, .faces = (surface)->device_faces, \
    .laws = (surface)->device_laws

/* Finds the surface from the kinds and their ghosts. Not collective. Destroy it even after a
 * failure. */
HeatStatus heat_surface_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds,
                               const HeatSlants *slants, double time, HeatSurface *surface,
                               HeatError *error);
void heat_surface_destroy(HeatSurface *surface);

/* Those of operator.h, for the surface. The first returns whether any flux moves. */
bool heat_surface_begin_step(HeatSurface *surface, double start, double end);
void heat_surface_set(HeatSurface *surface, HeatMoment moment);
unsigned heat_surface_signs(const HeatSurface *surface);
void heat_surface_warn(HeatSurface *surface);

/* Where face f, which is one of cell n's, takes its values. */
void heat_surface_place(const HeatSurface *surface, int64_t n, int64_t f, double at[3]);

/* What a kernel over the surface cells runs on. */
static inline HeatBox heat_surface_box(const HeatSurface *surface)
{
    return heat_box_of_size(surface->cell_count, 1, 1);
}

#endif
