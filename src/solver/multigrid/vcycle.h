/* Multigrid as a preconditioner: a hierarchy of networks, and one V-cycle through it. */
#ifndef HEAT_MULTIGRID_VCYCLE_H
#define HEAT_MULTIGRID_VCYCLE_H

#include "operator/domain.h"

typedef struct HeatLevel HeatLevel;

/* What a refresh may bring, beside sinks that change by a small factor or rise. */
typedef struct {
    bool sinks; /* may fall by any factor. The levels then hold every node, which costs time */
    bool edges; /* in HEAT_FORM_FACES. That costs the same, and memory */
} HeatVariation;

/* The finest network, as kernels/network.h describes it. The arrays stay the caller's,
 * but the ghosts of `sinks` and `b` are written. */
typedef struct {
    HeatDomain *domain;
    HeatHalo *halo; /* for floats, one layer deep */
    HeatNetwork network;
    HEAT_ARRAY(uint8_t) kinds, wall_axes;
    HEAT_ARRAY(float) table, sinks;
    HEAT_ARRAY(double) b;
    HeatVariation varies;
} HeatFineGrid;

/* The layers of ghosts that the domain should have, for the fewest messages. */
int heat_hierarchy_halo_depth(const HeatDecomp *decomp);

/* Builds all levels, and returns the finest. Collective. Destroy it even after a failure. */
HeatStatus heat_hierarchy_create(const HeatFineGrid *grid, HeatLevel **finest, HeatError *error);
void heat_hierarchy_destroy(HeatLevel *finest);

/* Carries the grid's new sinks down the levels, and its conductances if they vary. The aggregates
 * stay. The result does not depend on earlier refreshes. Collective. */
HeatStatus heat_hierarchy_refresh(HeatLevel *finest, HeatError *error);

/* Device memory for a uniform material; finely mixed ones need somewhat more. */
int64_t heat_hierarchy_estimate_bytes(const HeatCase *problem, const HeatBlock *block,
                                      HeatVariation varies);

/* A cycle begins with the sweep x = weight · b / diagonal. The caller does that one, since it has b
 * in hand anyway, and leaves it in this array. */
HEAT_ARRAY(float) heat_vcycle_first_sweep(const HeatLevel *finest, double *weight);

/* Approximates the x of A x = scale · b, by an operator that is symmetric and positive. Returns x,
 * with its ghosts, which holds until the next first sweep's cycle. Collective. */
HEAT_ARRAY(float) heat_vcycle_run(HeatLevel *finest, double scale);

#endif
