/* The edges and sinks of a coarser network, once its aggregates are known: the Galerkin product
 * P'AP for a P that is constant on each aggregate, rescaled for the longer distances as reach.h
 * tells. */
#ifndef HEAT_KERNELS_COARSE_NETWORK_H
#define HEAT_KERNELS_COARSE_NETWORK_H

#include "offload/kernels/reach.h"

enum {
    HEAT_OPEN_EDGES = 24, /* the latest edges of a node, among which parallel ones are merged */
    HEAT_SCAN_RUN = 32
};

typedef enum {
    HEAT_EDGES_COUNTED,
    HEAT_EDGES_SUMMED,
    HEAT_EDGES_RESCALED
} HeatEdgeWork;

typedef struct {
    HeatAggregationArgs fine;
    int32_t work; /* a HeatEdgeWork */
} HeatGalerkinArgs;

/* Edges in parallel add up. Counts each aggregate's edges into `coarse_first`, or writes them. */
#define HEAT_GALERKIN_EDGES_ARRAYS(IN, OUT) \
    HEAT_GALERKIN_ARRAYS(IN, OUT)           \
    IN(HeatReaches, reaches) OUT(uint32_t, coarse_first) OUT(HeatEdge, coarse_edges)
HEAT_FAMILY(galerkin_edges, HeatGalerkinArgs, HEAT_GALERKIN_EDGES_ARRAYS)
{
    const HeatNetwork network = heat_network_in_form(args.fine.network, form);
    const HeatLinks links = {kinds, table, first, edges};
    const uint32_t begin = coarse_first[i];
    HeatNode open[HEAT_OPEN_EDGES];
    uint32_t closed = 0;
    uint32_t count = 0;
    HEAT_FOR_MEMBERS (member, i) {
        HEAT_FOR_EDGES_UNROLLED (edge, network, links, member) {
            const HeatLink link = heat_network_link(network, links, member, edge);
            const HeatNode other = parents[link.node];
            if (other == i || (args.fine.edges_vary ? !other : link.conductance == 0)) {
                continue;
            }
            uint32_t slot = count;
            while (slot > 0 && open[slot - 1] != other) {
                slot--;
            }
            const bool is_new = !slot;
            if (is_new && count == HEAT_OPEN_EDGES) {
                closed += count;
                count = 0;
            }
            if (is_new) {
                open[count] = other;
                slot = ++count;
            }
            if (args.work != HEAT_EDGES_COUNTED) {
                /* The highest axis wins, so that both ends of the edge agree on it. */
                HEAT_GLOBAL HeatEdge *merged = &coarse_edges[begin + closed + slot - 1];
                const uint32_t end = other | (uint32_t)link.axis << HEAT_NODE_BITS;
                merged->end = end > merged->end ? end : merged->end;
                merged->conductance = (is_new ? 0 : merged->conductance) +
                                      (other && args.work == HEAT_EDGES_RESCALED
                                           ? heat_between_centres(args.fine, reaches, member, link)
                                           : link.conductance);
            }
        }
    }
    if (args.work == HEAT_EDGES_COUNTED) {
        coarse_first[i] = closed + count;
    }
}
HEAT_DEFINE_WALKS(galerkin_edges)

typedef enum {
    HEAT_FACTORS_BEGIN, /* the edges hold their sums */
    HEAT_FACTORS_END,   /* they hold them rescaled */
    HEAT_FACTORS_APPLY  /* they hold new sums */
} HeatFactorWork;

typedef struct {
    int32_t work; /* a HeatFactorWork */
} HeatFactorArgs;

/* Edges that vary keep the factors by which they were first rescaled. Point i is an edge. */
#define HEAT_EDGE_FACTORS_ARRAYS(IN, OUT) OUT(HeatEdge, edges) OUT(float, factors)
HEAT_POINT(edge_factors, HeatFactorArgs, HEAT_EDGE_FACTORS_ARRAYS)
{
    if (args.work == HEAT_FACTORS_APPLY) {
        edges[i].conductance *= factors[i];
    } else if (args.work == HEAT_FACTORS_BEGIN) {
        factors[i] = edges[i].conductance;
    } else {
        factors[i] = factors[i] > 0 ? edges[i].conductance / factors[i] : 1;
    }
}

/* On the grid a byte tells which axes a cell's sink crosses a surface along. */
HEAT_INLINE float heat_wall_share(uint8_t axes, int axis)
{
    return axes >> axis & 1 ? 1.0F / (float)((axes & 1) + (axes >> 1 & 1) + (axes >> 2 & 1)) : 0;
}

/* A wall is further from an aggregate's centre, by half the resistance inside it: that divides the
 * conductance to a fixed temperature by the block's length, and hardly changes weak convection.
 * `inside` is twice the sum of the aggregate's own edges along the wall's axis, and `edges` of them
 * lead from end to end. */
HEAT_INLINE float heat_wall_from_centre(float wall, float inside, float edges)
{
    const float ratio = inside > 0 ? edges * wall / inside : 0;
    return wall / (1 + edges * (ratio < 1 ? ratio : 1));
}

/* A graph's walls are the part of each sink that crosses a surface, in a plane for each axis. */
typedef struct {
    HeatAggregationArgs fine;
    int64_t plane, coarse_plane;
    int32_t has_parents;
} HeatSinkArgs;

/* Sinks add up. What crosses a surface is set aside. */
#define HEAT_GALERKIN_SINKS_ARRAYS(IN, OUT)                                           \
    HEAT_AGGREGATE_ARRAYS(IN, OUT)                                                    \
    IN(float, sinks) IN(uint8_t, wall_axes) IN(float, walls) OUT(float, coarse_sinks) \
    OUT(float, coarse_walls)
HEAT_POINT(galerkin_sinks, HeatSinkArgs, HEAT_GALERKIN_SINKS_ARRAYS)
{
    float sink = 0;
    float sums[3] = {0, 0, 0};
    HEAT_FOR_MEMBERS (member, i) {
        float rest = sinks[member];
        HEAT_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const float wall = args.fine.network.is_graph
                                   ? walls[axis * args.plane + member]
                                   : sinks[member] * heat_wall_share(wall_axes[member], axis);
            sums[axis] += wall;
            rest -= wall;
        }
        sink += rest > 0 ? rest : 0;
    }
    coarse_sinks[i] = sink;
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        coarse_walls[axis * args.coarse_plane + i] = sums[axis];
    }
}

HEAT_INLINE bool heat_is_member(HEAT_GLOBAL const HeatNode *members,
                                HEAT_GLOBAL const uint32_t *starts, int64_t aggregate,
                                HeatNode node)
{
    bool is_member = false;
    HEAT_FOR_MEMBERS (member, aggregate) {
        is_member |= member == node;
    }
    return is_member;
}

/* Then that part is seen from the aggregate's centre, and joins the sink. */
#define HEAT_RESCALE_WALLS_ARRAYS(IN, OUT) \
    HEAT_GALERKIN_ARRAYS(IN, OUT) OUT(float, coarse_sinks) OUT(float, coarse_walls)
HEAT_POINT(rescale_walls, HeatSinkArgs, HEAT_RESCALE_WALLS_ARRAYS)
{
    const HeatLinks links = {kinds, table, first, edges};
    HEAT_GLOBAL float *walls = coarse_walls + i;
    if (walls[0] + walls[args.coarse_plane] + walls[2 * args.coarse_plane] == 0) {
        return;
    }
    float inside[3] = {0, 0, 0}; /* each edge is met from both ends */
    float counts[3] = {0, 0, 0};
    HEAT_FOR_MEMBERS (member, i) {
        HEAT_FOR_EDGES (edge, args.fine.network, links, member) {
            const HeatLink link = heat_network_link(args.fine.network, links, member, edge);
            if (args.has_parents ? parents[link.node] == i
                                 : heat_is_member(members, starts, i, link.node)) {
                heat_add_along(inside, link.axis, link.conductance);
                heat_add_along(counts, link.axis, 0.5F);
            }
        }
    }
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const float row = heat_edges_in_a_row(counts[axis], (float)(starts[i + 1] - starts[i]),
                                              args.fine.halves[axis]);
        HEAT_GLOBAL float *wall = &walls[axis * args.coarse_plane];
        *wall = heat_wall_from_centre(*wall, inside[axis], row);
        coarse_sinks[i] += *wall;
    }
}

#define HEAT_INVERT_DIAGONAL_ARRAYS(IN, OUT) \
    IN(uint32_t, first) IN(HeatEdge, edges) IN(float, sinks) OUT(float, inverse_diagonal)
HEAT_POINT(invert_diagonal, HeatSinkArgs, HEAT_INVERT_DIAGONAL_ARRAYS)
{
    float diagonal = sinks[i];
    for (uint32_t n = first[i]; n < first[i + 1]; n++) {
        diagonal += edges[n].conductance;
    }
    inverse_diagonal[i] = heat_inverse_or_zero(diagonal);
}

typedef struct {
    int64_t count;
    int64_t spreads;
} HeatScanArgs;

/* One pass of a prefix sum: adds up run i of the values; or, given the sum of all earlier runs,
 * replaces each of its values by the sum of those before it. */
#define HEAT_SCAN_ARRAYS(IN, OUT) OUT(uint32_t, values) OUT(uint32_t, runs)
HEAT_POINT(scan, HeatScanArgs, HEAT_SCAN_ARRAYS)
{
    uint32_t sum = runs[i];
    for (int64_t n = i * HEAT_SCAN_RUN; n < heat_least((i + 1) * HEAT_SCAN_RUN, args.count); n++) {
        const uint32_t value = values[n];
        if (args.spreads) {
            values[n] = sum;
        }
        sum += value;
    }
    runs[i] = sum;
}

typedef struct {
    int64_t puts;
} HeatPickArgs;

/* Copies the 4-byte items of the listed nodes into a buffer, or puts them back. */
#define HEAT_PICK_ARRAYS(IN, OUT) IN(uint32_t, list) OUT(uint32_t, items) OUT(uint32_t, buffer)
HEAT_POINT(pick, HeatPickArgs, HEAT_PICK_ARRAYS)
{
    if (args.puts) {
        items[list[i]] = buffer[i];
    } else {
        buffer[i] = items[list[i]];
    }
}

#endif
