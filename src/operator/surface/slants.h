/* Smooth surfaces. The faces of cells overstate a slanted surface, however small they are. But
 * those across an axis e add up to its shadow along e. So if each counts |n·e| times, where n is
 * the surface's normal, all together add up to its true area. That factor is the face's slant
 * (Coeurjolly, Flin, Teytaud and Tougne, Multigrid convergence and surface area estimation, 2003).
 */
#ifndef HEAT_SLANTS_H
#define HEAT_SLANTS_H

#include "operator/domain.h"

/* The faces of this rank's block, ghosts included, whose area matters and is not their own. */
typedef struct {
    const HeatDomain *domain; /* as given */
    int64_t count;
    HeatSlant *faces;
} HeatSlants;

/* Whether a contact may have such faces. */
bool heat_case_has_smooth_contacts(const HeatCase *problem);

/* Collective. Destroy it even after a failure. */
HeatStatus heat_slants_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, HeatSlants *slants,
                              HeatError *error);
void heat_slants_destroy(HeatSlants *slants);

/* Of the face on a side of an owned cell. */
double heat_slant_of(const HeatSlants *slants, const int64_t cell[3], int side);

#endif
