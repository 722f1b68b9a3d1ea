/* Which cells a region covers, by their centres. Not collective. */
#ifndef HEAT_SHAPE_H
#define HEAT_SHAPE_H

#include "operator/share.h"

typedef struct {
    const HeatCase *problem;
    HeatBox bounds; /* of a box, its cells; of a `where`, a hull */
    HeatShares shares;
} HeatCover;

/* Destroy it even after a failure. */
HeatStatus heat_cover_create(const HeatCase *problem, const HeatShape *shape, int threads,
                             HeatCover *cover, HeatError *error);
void heat_cover_destroy(HeatCover *cover);

bool heat_cover_holds(const HeatCover *cover, int thread, const int64_t cell[3]);

/* Writes `value` for each cell that it holds into a dense array of `part`, and adds their number to
 * `held`. The formula of a `where` is evaluated only near its edge. */
HeatStatus heat_cover_paint(HeatCover *cover, HeatBox part, int32_t value, int32_t *values,
                            uint64_t *held, HeatError *error);

#endif
