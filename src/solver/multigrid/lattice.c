/* Which cells form a block, level by level. Plain arithmetic on the host. */
#include "kinds.h"
#include "level.h"

static const double WORTH_HALVING = 0.3; /* an axis's conductance, beside the best axis's */

enum {
    LARGE_HALVINGS = 4 /* after so many, a level has too few nodes for its memory to matter */
};

static HeatBox solved_box(const HeatDomain *domain, int rank)
{
    return heat_box_intersect(heat_decomp_box(domain->transport->decomp, rank),
                              heat_domain_unknowns(&domain->problem->grid));
}

/* The box of the rank that is number `part` along an axis, and first along the others. */
static HeatBox box_along(const HeatDomain *domain, int axis, int part)
{
    for (int earlier = 0; earlier < axis; earlier++) {
        part *= domain->transport->decomp->parts[earlier];
    }
    return solved_box(domain, part);
}

HeatLattice heat_lattice_of_grid(const HeatDomain *domain)
{
    HeatLattice lattice = {0};
    for (int axis = 0; axis < 3; axis++) {
        lattice.corner[axis] = domain->solved.lo[axis];
        lattice.own[axis] = heat_box_extent(domain->solved, axis);
        for (int part = 0; part < domain->transport->decomp->parts[axis]; part++) {
            const int64_t cells = heat_box_extent(box_along(domain, axis, part), axis);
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
            const double width = ldexp(problem->grid.spacing[n], lattice->halvings[n]);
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
        const int64_t shift = (is_odd && fine.oddities[axis] % 2) - fine.corner[axis];
        args->shift[axis] += (int32_t)(shift * (1 << args->halves[axis]));
        args->halves[axis] += halves;
        coarse.corner[axis] = 0;
        coarse.own[axis] = heat_parts(fine.own[axis], 1 + halves);
        coarse.widest[axis] = heat_parts(fine.widest[axis], 1 + halves);
        coarse.halvings[axis] += halves;
        coarse.oddities[axis] += is_odd;
    }
    return coarse;
}

/* Graphs that only halve in size would together take twice the memory of the grid. So the largest
 * levels of a 3D case skip such a one. */
HeatLattice heat_lattice_coarsen(const HeatCase *problem, HeatLattice fine,
                                 HeatAggregationArgs *args)
{
    const HeatLattice coarse = halve(problem, fine, args);
    const bool is_large = fine.halvings[0] + fine.halvings[1] + fine.halvings[2] < LARGE_HALVINGS;
    const bool skips = args->halves[0] + args->halves[1] + args->halves[2] == 1 && is_large &&
                       problem->grid.dims == 3 && !heat_case_is_solid_box(problem);
    return skips ? halve(problem, coarse, args) : coarse;
}

HeatLattice heat_lattice_join(const HeatDomain *domain, HeatLattice part, int64_t corner[3])
{
    HeatLattice whole = part;
    for (int axis = 0; axis < 3; axis++) {
        corner[axis] = whole.own[axis] = 0;
        for (int n = 0; n < domain->transport->decomp->parts[axis]; n++) {
            const HeatBox box = box_along(domain, axis, n);
            if (box.lo[axis] == domain->solved.lo[axis]) {
                corner[axis] = whole.own[axis];
            }
            whole.own[axis] +=
                heat_parts(heat_box_extent(box, axis), (int64_t)1 << part.halvings[axis]);
        }
        whole.widest[axis] = whole.own[axis];
    }
    return whole;
}
