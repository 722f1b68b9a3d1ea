/* Covering a block with boxes for the uniform kernels, each of one kind. Boxes may overlap, and
 * later ones win: where that is cheaper, a small feature is run over, and then done again. */
#ifndef HEAT_COVER_H
#define HEAT_COVER_H

#include "operator/passes/bricks.h"

enum {
    HEAT_MOST_COVER_BOXES = 64
};

/* The time that things take, as that of so many cells in a plain step. */
typedef struct {
    double uniform, brick; /* a cell's step, in a blocked kernel or in a brick */
    double launch;
} HeatPassCosts;

typedef struct {
    int count;
    struct HeatCoverBox {
        HeatBox box;
        int kind;
    } boxes[HEAT_MOST_COVER_BOXES];
    double cost; /* of a step */
} HeatCover;

/* Bricks that are left outside a box of their kind become core.
 * Not collective. */
HeatStatus heat_cover_choose(HeatBricks *bricks, HeatPassCosts costs, int depth, HeatCover *cover,
                             HeatError *error);

#endif
