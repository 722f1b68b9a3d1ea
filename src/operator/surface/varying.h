/* The faces of a surface whose convection or emissivity is a formula or a table. Each has a law of
 * its own, after the boundaries' laws: a linear one, which the other kernels read like any other.
 * So it must be renewed before they run on a new field, or at a new time. */
#ifndef HEAT_VARYING_H
#define HEAT_VARYING_H

#include "operator/domain.h"

typedef struct {
    bool exists;   /* in the case, if not on this rank */
    int64_t count; /* on this rank */
    HEAT_ARRAY(HeatVaryingFace) faces;
    HEAT_ARRAY(HeatInstruction) code;
    HEAT_ARRAY(double) has_fault;
} HeatVaryingFaces;

struct HeatSurface;

/* Gives the host's faces their laws' numbers. Not collective, nor is the next. */
HeatStatus heat_varying_create(struct HeatSurface *surface, HeatError *error);
void heat_varying_destroy(struct HeatSurface *surface);

/* Fails if a value was out of range at any renewal that kept faults. Collective. */
HeatStatus heat_varying_check(const struct HeatSurface *surface, HeatError *error);

#endif
