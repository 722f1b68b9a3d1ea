/* This rank's share of a case: its block of the grid, its device and its neighbours. */
#ifndef HEAT_DOMAIN_H
#define HEAT_DOMAIN_H

#include "base/case.h"
#include "halo/halo.h"
#include "io/two_phase.h"
#include "offload/launch.h"

typedef struct HeatDomain {
    const HeatCase *problem;
    HeatComm *comm;
    HeatDevice *device;
    HeatTransport *transport;
    HeatListener listener; /* deaf on all ranks but 0 */
    HeatBlock block;
    int depth;      /* of its ghosts, along the axes that have neighbours */
    HeatBox solved; /* the owned cells, less any wall nodes */
    HeatHalo *halo; /* for arrays of doubles */

    /* For heat_relative_volume, in the view as given. */
    HEAT_ARRAY(double) volumes;
    HeatVolumeLayout volume_layout;

    /* The two views of a grid with axes of one cell: see squeeze.h. This is one of them. */
    struct HeatDomain *as_given, *as_solved;
    int given_axis[3];  /* of each axis of `as_solved` */
    int solved_axis[3]; /* and the reverse */
} HeatDomain;

/* The block of the rank `rank`, with ghosts `depth` deep along the axes that have neighbours. */
HeatBlock heat_domain_block(const HeatDecomp *decomp, int rank, int depth);

/* The boxes that the ranks own, for reading and writing files. `decomp` must outlive it. */
HeatDistribution heat_domain_distribution(const HeatDecomp *decomp);

/* Collective. Destroy it even after a failure. */
HeatStatus heat_domain_create(const HeatCase *problem, HeatTransport *transport, int depth,
                              HeatListener listener, HeatDomain *domain, HeatError *error);
void heat_domain_destroy(HeatDomain *domain);

/* Replaces the halo by one of a depth that the ghosts have room for. Collective. */
HeatStatus heat_domain_set_halo_depth(HeatDomain *domain, int depth, HeatError *error);

/* Waits for the device, and agrees with all ranks on its failure or on `error`. Collective. */
HeatStatus heat_domain_agree(HeatDomain *domain, HeatError *error);

/* Every rank's `solved`. */
HeatDistribution heat_domain_solved_boxes(const HeatDomain *domain);

/* The cells of the whole grid that are not wall nodes. */
HeatBox heat_domain_unknowns(const HeatGrid *grid);

/* The layer just outside those, at a wall, as far as it lies in `within`. */
HeatBox heat_domain_wall_layer(const HeatGrid *grid, int wall, HeatBox within);

/* A box of the grid as given, in the solvers' axes. */
HeatBox heat_domain_box_as_solved(const HeatDomain *domain, HeatBox given);

/* Arguments for the kernels of diagnostics.h that let every cell count. */
HeatDiagnosticArgs heat_domain_diagnostic_args(const HeatDomain *domain);

/* How many `volumes` a rank with this box has. */
int64_t heat_domain_volume_count(const HeatGrid *grid, HeatBox box);

/* Gives the view as given its `volumes`, unless the grid is plain. Collective. */
HeatStatus heat_domain_create_volumes(HeatDomain *given, HeatError *error);

/* Over this rank's cells of `box` that count: the sum of the field, and the number of cells. Both
 * are weighted by relative volume, so heat_grid_plain_volume turns them into integrals. */
void heat_domain_integrate(HeatDomain *given, const HeatDiagnosticArgs *args, HeatBox box,
                           HEAT_ARRAY(double) field, HEAT_ARRAY(uint8_t) kinds, double tallies[2]);

#endif
