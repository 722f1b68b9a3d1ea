/* The normal n of the true surface that a face of the cells stands for. The face is the low one of
 * `cell` along `axis`, and each function returns its slant |n·e|, where e is that axis. The result
 * depends on the face alone, and is exactly 1 where the surface lies along it. */
#ifndef HEAT_NORMAL_H
#define HEAT_NORMAL_H

#include "io/formula.h"

/* Of the edge of a `where` that holds one of the face's two cells. */
double heat_slant_of_formula(const HeatGrid *grid, HeatFormula *where, const int64_t cell[3],
                             int axis);

enum {
    HEAT_NORMAL_REACH = 4 /* voxels */
};

/* Of the surface between the face's two kinds. `kinds` is a dense array of `box`, which reaches so
 * far beyond the cell along every axis of more than one. */
double heat_slant_of_voxels(const HeatCase *problem, const uint8_t *kinds, HeatBox box,
                            const int64_t cell[3], int axis);

#endif
