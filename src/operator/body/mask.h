/* Which cells a region covers, by their centres. Not collective. */
#ifndef HEAT_MASK_H
#define HEAT_MASK_H

#include "operator/body/share.h"

typedef struct {
    const HeatCase *problem;
    HeatBox bounds; /* of a box, its cells; of a `where`, a hull */
    HeatShares shares;
} HeatMask;

/* Destroy it even after a failure. */
HeatStatus heat_mask_create(const HeatCase *problem, const HeatShape *shape, int threads,
                            HeatMask *mask, HeatError *error);
void heat_mask_destroy(HeatMask *mask);

bool heat_mask_holds(const HeatMask *mask, int thread, const int64_t cell[3]);

/* Writes `value` for each cell that it holds into a dense array of `part`, and adds their number to
 * `held`. The formula of a `where` is evaluated only near its edge. */
HeatStatus heat_mask_paint(HeatMask *mask, HeatBox part, int32_t value, int32_t *values,
                           uint64_t *held, HeatError *error);

#endif
