/* Splits the grid into one box per rank. Pure arithmetic: any rank can ask about any other. */
#ifndef HEAT_SPLIT_H
#define HEAT_SPLIT_H

#include "case.h"
#include "status.h"

/* Ranks are laid out with x fastest. Every block has at least one cell; where the grid cannot give
 * all ranks one, those from parts[0] * parts[1] * parts[2] on are idle and own an empty box. */
typedef struct {
    int dims;
    int64_t count[3]; /* cells of the whole grid */
    bool periodic[3];
    int ranks;
    int parts[3];
} HeatDecomp;

/* `wanted` gives the parts along each axis, or is all 0 for the least halo traffic. */
HeatStatus heat_decomp_create(const HeatGrid *grid, int ranks, const int wanted[3],
                              HeatDecomp *decomp, HeatError *error);

/* Extents differ by at most one cell, and rank 0 has the largest. */
HeatBox heat_decomp_box(const HeatDecomp *decomp, int rank);

/* The rank one step of -1, 0 or 1 along each axis away, across periodic walls too; or -1 if there
 * is none, as for an idle rank. It may be `rank` itself. */
int heat_decomp_neighbour(const HeatDecomp *decomp, int rank, const int step[3]);

#endif
