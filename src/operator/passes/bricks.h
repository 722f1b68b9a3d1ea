/* A list of the bricks of kernels/bricks.h, on the host: those of this rank that hold special
 * cells. Boxes are those of the whole grid, as solved, and may lie beyond a periodic wall. */
#ifndef HEAT_BRICKS_H
#define HEAT_BRICKS_H

#include "operator/domain.h"

typedef struct {
    HeatDomain *domain;
    int64_t size[3];      /* of a brick */
    HeatBox indices;      /* of this rank's bricks. Brick 0 starts at cell 0 of the whole grid */
    int32_t *slots;       /* of each in the list; stale for one that is not in it */
    HeatBrickSort *sorts; /* of each: all of the first kind, until they are filled in */
    HeatBrick *list;      /* with room for all */
    int64_t count;
} HeatBricks;

/* The bricks of a block, with no list. */
HeatBricks heat_bricks_of(HeatBox solved, int dims);

/* Destroy it even after a failure. */
HeatStatus heat_bricks_create(HeatDomain *domain, HeatBricks *bricks, HeatError *error);
void heat_bricks_destroy(HeatBricks *bricks);

/* This rank's cells in a box of bricks. */
HeatBox heat_bricks_cells(const HeatBricks *bricks, HeatBox indices);

HeatBox heat_brick_box(const HeatBrick *brick, HeatBrickRole role);

/* NULL if it is not listed. */
const HeatBrick *heat_bricks_find(const HeatBricks *bricks, int64_t i, int64_t j, int64_t k);

/* Widens one part of each brick until it holds that brick's share of `box`. */
void heat_bricks_add(HeatBricks *bricks, HeatBrickRole role, HeatBox box);

/* Makes all bricks that touch `box` core, and what lies within `margin` of them active. Every rank
 * gives the same box, and none needs a message. Returns a box around this rank's cells of it. */
HeatBox heat_bricks_add_core(HeatBricks *bricks, HeatBox box, int margin);

typedef struct {
    int64_t active, rim; /* cells: all that take steps, and room for those that are put back */
    int64_t largest;     /* of the bricks' active parts */
} HeatBrickTotals;

/* Gives each brick its place in the rim's array. */
HeatBrickTotals heat_bricks_lay_out(HeatBricks *bricks);

/* ---- brick_borders.c. Errors are still to be agreed on ---- */

/* Adds to one part all cells within `margin` of the other, on whichever rank that lies. The margin
 * is less than any block is thick. Collective. */
void heat_bricks_spread(HeatBricks *bricks, HeatBrickRole to, int margin, HeatError *error);

/* A halo one cell deep, for fields, that carries only the active cells. Collective. */
HeatStatus heat_bricks_create_halo(const HeatBricks *bricks, HeatHalo **halo, HeatError *error);

/* Whether that would carry any of this brick's. */
bool heat_brick_meets_neighbour(const HeatDomain *domain, const HeatBrick *brick);

#endif
