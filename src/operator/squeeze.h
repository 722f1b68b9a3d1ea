/* Leaving out the axes that are one cell long. Arrays are laid out, and kernels vectorised, along
 * x, so [1, 1, n] would be n rows of one cell, each with its padding and its ghost rows. Squeezed,
 * it is the 1D grid [n], whose cells come in the same order.
 *
 * So a rank has two domains over the same arrays. The solvers see the squeezed one. All that knows
 * of places, which is set-up, surfaces, sources, probes and output, sees the case as it was given,
 * with no ghosts along an axis that was left out. Nothing here is collective. */
#ifndef HEAT_SQUEEZE_H
#define HEAT_SQUEEZE_H

#include "operator/domain.h"

/* It points into itself, so it may not be moved. */
typedef struct {
    int given_axis[3]; /* of each squeezed one; those left out come last */
    HeatCase problem;  /* only its grid and conductivities are squeezed: walls keep their numbers */
    HeatMaterial materials[HEAT_MAX_KINDS];
    HeatDecomp decomp;
    const HeatCase *given_problem;
    HeatDecomp given_decomp; /* with no neighbour along an axis that was left out */
    HeatTransport given_transport;
} HeatSqueeze;

void heat_squeeze_plan(const HeatCase *problem, const HeatDecomp *decomp, HeatSqueeze *squeeze);

/* Why a case should not take the blocked kernels, or NULL. */
const char *heat_squeeze_why_plain(const HeatSqueeze *squeeze, bool blocking_was_asked_for);

/* A block of the squeezed grid, in the axes of the given one. */
HeatBlock heat_squeeze_given_block(const HeatSqueeze *squeeze, const HeatBlock *block);

/* Makes `given` the other view of `squeezed`, a domain of squeeze->problem. It owns nothing. */
void heat_squeeze_link(HeatSqueeze *squeeze, HeatDomain *squeezed, HeatDomain *given);

#endif
