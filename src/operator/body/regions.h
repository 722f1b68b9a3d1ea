/* Which region each cell belongs to: the last that holds its centre. */
#ifndef HEAT_REGIONS_H
#define HEAT_REGIONS_H

#include "operator/body/mask.h"
#include "operator/domain.h"

typedef struct {
    HeatDomain *domain;
    HeatMask *masks;
    uint64_t *held;  /* how many of the cells seen so far each region's shape holds */
    double *inside;  /* scratch */
    int32_t *owners; /* of the last part: a region, or -1 */
} HeatRegions;

/* Destroy it even after a failure. Not collective, like heat_regions_assign. */
HeatStatus heat_regions_create(HeatDomain *domain, HeatRegions *regions, HeatError *error);
void heat_regions_destroy(HeatRegions *regions);

/* Sets `owners` for one of the stream parts of the rank's box. */
HeatStatus heat_regions_assign(HeatRegions *regions, HeatBox part, HeatError *error);

/* After all parts: warns of regions that the grid cannot represent. Collective. */
void heat_regions_review(HeatRegions *regions);

#endif
