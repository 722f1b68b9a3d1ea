#include "solver/multigrid/lattice.h"

#include "operator/body/kinds.h"
#include "solver/multigrid/level.h"

static const double WORTH_HALVING = 0.3; /* an axis's conductance, beside the best axis's */

enum {
    LARGE_HALVINGS = 4, /* after so many, a level has too few nodes for its memory to matter */
    DOUBLINGS = 3       /* of a group of ranks, in one gathering */
};

static int rank_at(const HeatDomain *domain, const HeatLattice *lattice, const int place[3])
{
    const int *parts = domain->transport->decomp->parts;
    const int *stride = lattice->stride;
    return place[0] * stride[0] +
           parts[0] * (place[1] * stride[1] + parts[1] * place[2] * stride[2]);
}

HeatLattice heat_lattice_of_grid(const HeatDomain *domain)
{
    const HeatDecomp *decomp = domain->transport->decomp;
    const HeatBox unknowns = heat_domain_unknowns(&domain->problem->grid);
    HeatLattice lattice = {.stride = {1, 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        lattice.corner[axis] = domain->solved.lo[axis];
        lattice.own[axis] = heat_box_extent(domain->solved, axis);
        lattice.parts[axis] = decomp->parts[axis];
        for (int place[3] = {0}; place[axis] < decomp->parts[axis]; place[axis]++) {
            const HeatBox box = heat_decomp_box(decomp, rank_at(domain, &lattice, place));
            const int64_t cells = heat_box_extent(heat_box_intersect(box, unknowns), axis);
            lattice.widest[axis] = heat_most(lattice.widest[axis], cells);
        }
    }
    return lattice;
}

/* Sweeps smooth the error only along axes that conduct well, so only those may be halved. That
 * makes long cells rounder, until all axes are. */
static bool is_worth_halving(const HeatCase *problem, const HeatLattice *lattice, int axis)
{
    bool conducts = false;
    for (int kind = 0; kind < problem->material_count; kind++) {
        double rates[3];
        for (int n = 0; n < 3; n++) {
            const double width =
                ldexp(heat_grid_plain_width(&problem->grid, n), lattice->halvings[n]);
            const double conductivity = heat_kind_conductivity(problem, kind, n);
            rates[n] = lattice->widest[n] > 1 ? conductivity / (width * width) : 0;
        }
        const double best = fmax(rates[0], fmax(rates[1], rates[2]));
        if (best > 0 && rates[axis] >= WORTH_HALVING * best) {
            return true;
        }
        conducts |= best > 0;
    }
    return !conducts && lattice->widest[axis] > 1;
}

/* Makes the blocks in `args` twice as long, along the axes that are worth it. */
static HeatLattice halve(const HeatCase *problem, HeatLattice fine, HeatAggregationArgs *args)
{
    HeatLattice coarse = fine;
    for (int axis = 0; axis < 3; axis++) {
        const bool halves = is_worth_halving(problem, &fine, axis);
        const bool is_odd = halves && fine.own[axis] % 2;
        /* The cell that is left over is at each end in turn, or it would become a sliver. */
        const int64_t shift = (is_odd && fine.odd_halvings[axis] % 2) - fine.corner[axis];
        args->shift[axis] += (int32_t)(shift * (1 << args->halves[axis]));
        args->halves[axis] += halves;
        coarse.corner[axis] = 0;
        coarse.own[axis] = heat_parts(fine.own[axis], 1 + halves);
        coarse.widest[axis] = heat_parts(fine.widest[axis], 1 + halves);
        coarse.halvings[axis] += halves;
        coarse.odd_halvings[axis] += is_odd;
    }
    return coarse;
}

/* The shift of all later halvings at once, which leaves a cell over at each end in turn. */
static int32_t whole_shift(int64_t cells)
{
    int32_t shift = 0;
    for (int halvings = 0, odd = 0; cells > 1; halvings++, cells = heat_parts(cells, 2)) {
        shift += cells % 2 ? odd++ % 2 << halvings : 0;
    }
    return shift;
}

static HeatLattice halve_locally(const HeatGrid *grid, HeatLattice lattice,
                                 HeatAggregationArgs *args)
{
    args->is_local = true;
    for (int axis = 0; axis < 3; axis++) {
        const bool is_first = lattice.halvings[axis]++ == 0;
        args->shift[axis] = is_first ? whole_shift(grid->count[axis]) : 0;
        args->halves[axis] = is_first && grid->dims == 3 ? 2 : 1;
        lattice.own[axis] = 0;
    }
    return lattice;
}

/* Graphs that only halve in size would together take twice the memory of the grid. So the largest
 * levels of a 3D case skip such a one. */
HeatLattice heat_lattice_coarsen(const HeatCase *problem, HeatLattice fine,
                                 HeatAggregationArgs *args)
{
    if (!heat_grid_is_plain(&problem->grid)) {
        return halve_locally(&problem->grid, fine, args);
    }
    const HeatLattice coarse = halve(problem, fine, args);
    const bool is_large = fine.halvings[0] + fine.halvings[1] + fine.halvings[2] < LARGE_HALVINGS;
    const bool skips = args->halves[0] + args->halves[1] + args->halves[2] == 1 && is_large &&
                       problem->grid.dims == 3 && !heat_case_is_solid_box(problem);
    return skips ? halve(problem, coarse, args) : coarse;
}

/* Each doubling is along the axis on which the group is narrowest. */
HeatLattice heat_lattice_gather(HeatLattice lattice, int64_t width)
{
    HeatLattice after = lattice;
    for (int doubling = 0; doubling < DOUBLINGS; doubling++) {
        int narrowest = -1;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t limit = narrowest < 0 ? width : after.widest[narrowest];
            narrowest = after.parts[axis] > 1 && after.widest[axis] < limit ? axis : narrowest;
        }
        if (narrowest >= 0) {
            after.parts[narrowest] /= 2;
            after.stride[narrowest] *= 2;
            after.widest[narrowest] *= 2;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        after.own[axis] = 0;
        after.widest[axis] =
            heat_parts(lattice.widest[axis] * lattice.parts[axis], after.parts[axis]);
    }
    return after;
}

bool heat_lattice_locate(const HeatDomain *domain, const HeatLattice *lattice, int rank,
                         int place[3])
{
    const int *parts = domain->transport->decomp->parts;
    for (int axis = 0; axis < 3; axis++) {
        place[axis] =
            (int)heat_least(rank % parts[axis] / lattice->stride[axis], lattice->parts[axis] - 1);
        rank /= parts[axis];
    }
    return rank == 0;
}

int heat_lattice_holder(const HeatDomain *domain, const HeatLattice *lattice, int rank)
{
    int place[3];
    return heat_lattice_locate(domain, lattice, rank, place) ? rank_at(domain, lattice, place) : -1;
}

/* False unless this rank holds a part of the lattice. */
static bool locate_own(const HeatDomain *domain, const HeatLattice *lattice, int place[3])
{
    const int rank = domain->comm->rank;
    return heat_lattice_locate(domain, lattice, rank, place) &&
           rank_at(domain, lattice, place) == rank;
}

/* The ranks at a box of places, which wraps around. */
static HeatPeers ranks_in(const HeatDomain *domain, const HeatLattice *lattice, HeatBox box,
                          int except)
{
    const int *parts = lattice->parts;
    HeatPeers peers = {0};
    HEAT_FOR_CELLS (box, i, j, k) {
        const int place[] = {(int)(i + parts[0]) % parts[0], (int)(j + parts[1]) % parts[1],
                             (int)(k + parts[2]) % parts[2]};
        if (rank_at(domain, lattice, place) != except) {
            heat_peers_add(&peers, rank_at(domain, lattice, place));
        }
    }
    return peers;
}

HeatPeers heat_lattice_neighbours(const HeatDomain *domain, const HeatLattice *lattice)
{
    int place[3];
    if (!locate_own(domain, lattice, place)) {
        return (HeatPeers){0};
    }
    HeatBox box;
    for (int axis = 0; axis < 3; axis++) {
        const bool wraps = domain->problem->grid.periodic[axis];
        box.lo[axis] = place[axis] - (wraps || place[axis] > 0);
        box.hi[axis] = place[axis] + 1 + (wraps || place[axis] + 1 < lattice->parts[axis]);
    }
    return ranks_in(domain, lattice, box, domain->comm->rank);
}

HeatPeers heat_lattice_group(const HeatDomain *domain, const HeatLattice *before,
                             const HeatLattice *after)
{
    int place[3];
    if (!locate_own(domain, after, place)) {
        return (HeatPeers){0};
    }
    HeatBox box;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t size = after->stride[axis] / before->stride[axis];
        const bool is_last = place[axis] + 1 == after->parts[axis];
        box.lo[axis] = place[axis] * size;
        box.hi[axis] = is_last ? before->parts[axis] : box.lo[axis] + size;
    }
    return ranks_in(domain, before, box, -1);
}
