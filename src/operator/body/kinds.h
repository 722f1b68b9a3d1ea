/* What each cell is made of: a byte that names a material, a surrounding, or the outside. */
#ifndef HEAT_KINDS_H
#define HEAT_KINDS_H

#include "base/stream.h"
#include "operator/domain.h"

/* The kind of wall nodes, and of ghosts beyond a wall. */
static inline int heat_kind_outside(const HeatCase *problem)
{
    return problem->material_count + problem->surrounding_count;
}

/* Whether the cells of the grid can differ at all. */
static inline bool heat_case_has_kinds(const HeatCase *problem)
{
    return heat_kind_outside(problem) > 1;
}

/* Allocates `kinds` and fills it, one layer of ghosts too: from `stored` if that can be read, else
 * from the case's image and regions. Collective. Free the array even after a failure. */
HeatStatus heat_kinds_paint(HeatDomain *domain, HeatSource stored, HEAT_ARRAY(uint8_t) *kinds,
                            HeatError *error);

/* The kinds of a case that has none: they need neither its image nor a file. */
HeatSource heat_kinds_all_first(void);

/* Gives the host a dense array, for free(), of the owned cells with so many layers around them.
 * Those may be deeper than a neighbour's block. Collective. */
HeatStatus heat_kinds_gather(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, const int64_t layers[3],
                             HeatBox *box, uint8_t **gathered, HeatError *error);

/* In a dense array of `box`, passes quickly over cells of a row whose neighbours in the array are
 * all of their own kind. Returns the index, from i to `last`, to go on at. */
int64_t heat_kinds_skip_plain(const uint8_t *kinds, HeatBox box, int64_t i, int64_t j, int64_t k,
                              int64_t last);

/* Between two kinds, m² K/W. */
static inline double heat_contact_resistance(const HeatCase *problem, int kind, int other)
{
    const int count = problem->material_count;
    return problem->contacts && kind < count && other < count
               ? problem->contacts[kind * count + other]
               : 0;
}

/* A cell's conductivity along an axis: 0 if it is not solved. */
double heat_kind_conductivity(const HeatCase *problem, int kind, int axis);

/* Of the face between two cells, W/(m K). */
double heat_kinds_face_conductivity(const HeatCase *problem, int kind, int other, int axis);

/* Of one cell, J/K. */
double heat_kind_capacity(const HeatCase *problem, int material);

#endif
