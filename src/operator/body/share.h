/* The share of each cell's volume that lies in a source's shape. A cell's share depends on nothing
 * but the cell. Not collective. */
#ifndef HEAT_SHARE_H
#define HEAT_SHARE_H

#include "operator/body/sampler.h"

typedef struct {
    const HeatGrid *grid;
    const HeatShape *shape;
    double lo[3], hi[3]; /* of its box, in cells from the grid's lowest face */
    HeatBox bounds;      /* the cells that the box reaches */
    HeatSampler where;
    bool by_centres; /* a `where` takes whole cells, as a region's does */
} HeatShares;

/* The cells that a shape may reach. */
typedef struct {
    HeatBox hull;
    int64_t cells;
} HeatFootprint;

typedef void HeatTileVisitor(void *context, HeatBox tile, bool is_cut);

/* Destroy it even after a failure. */
HeatStatus heat_shares_create(const HeatGrid *grid, const HeatShape *shape, int threads,
                              HeatShares *shares, HeatError *error);
void heat_shares_destroy(HeatShares *shares);

/* Visits tiles of `box` that together hold all of the shape in it, in time that grows with the
 * shape's surface. One that the edge of a `where` may cut has at most `most_cells`, or else all its
 * cells are cut alike. */
void heat_shares_tile(HeatShares *shares, HeatBox box, int64_t most_cells, HeatTileVisitor *visit,
                      void *context);
HeatFootprint heat_shares_footprint(HeatShares *shares, HeatBox box, int64_t most_cells);

/* Fills a dense array of `part`. A share is NaN if `where` is not finite at the cell's centre. */
void heat_shares_fill(HeatShares *shares, HeatBox part, double *values);

bool heat_shares_hold_centre(HeatShares *shares, HeatBox cell);

/* A point of the shape, as indices, in a cell whose share is not 0. */
void heat_shares_find_inside(HeatShares *shares, HeatBox cell, double index[3]);

#endif
