/* Every level of multigrid is a thermal network: nodes, edges with a conductance, and from each
 * node a sink, which is its conductance to anything whose temperature is known. The finest level
 * is the grid itself. The others are graphs.
 *
 * Networks only steer CG, so they are kept in float. A sink is stored apart from the edges, and
 * edges act on differences: a diagonal would round a small sink away beside large conductances. */
#ifndef HEAT_KERNELS_NETWORK_H
#define HEAT_KERNELS_NETWORK_H

#include "offload/kernels/conduction.h"

/* A node is its place in the level's arrays. Place 0 is never a node, so zeroed memory says "none".
 * A graph's nodes are 1, 2, …, followed by its ghosts. Its vectors are 0 at place 0, so an edge to
 * there acts as a sink. Such a leak stands for the edges to finer nodes that are in no aggregate.
 */
typedef uint32_t HeatNode;
HEAT_DEFINE_ARRAY(HeatNode);

enum {
    HEAT_NODE_BITS = 30 /* in a graph */
};

typedef struct {
    uint32_t end; /* the node, and above HEAT_NODE_BITS the axis that the edge runs along */
    float conductance;
} __attribute__((aligned(8))) HeatEdge;
HEAT_DEFINE_ARRAY(HeatEdge);

HEAT_INLINE HeatNode heat_edge_node(HeatEdge edge)
{
    return edge.end & ((1U << HEAT_NODE_BITS) - 1);
}

typedef struct {
    HeatLayout layout;
    int32_t kinds; /* how many */
    int32_t dims;
    int32_t form;          /* a HeatForm, on the grid */
    float conductances[3]; /* of a solid grid */
    int32_t is_graph;      /* then all else is 0 */
    HeatBox joined;        /* the cells that conduct, ghosts included */
    int64_t plane;         /* in HEAT_FORM_FACES: the table's items for each axis */
} HeatNetwork;

HEAT_DEFINE_CONDUCTANCE(heat_network_conductance, HeatNetwork, float, int32_t)
HEAT_DEFINE_BALANCE(HeatFloatBalance, heat_float_balance_add, float, fmaf)
HEAT_DEFINE_CONDUCTION(heat_network_conduct, HeatNetwork, float, float, HeatFloatBalance,
                       heat_float_balance_add, heat_network_conductance)

/* A node that is tied to nothing is left alone. */
HEAT_INLINE float heat_inverse_or_zero(float diagonal)
{
    return (diagonal > 1e-30F ? 1.0F : 0.0F) / (diagonal + 1e-37F);
}

/* ---- The same walk over a node's edges on any level, for the set-up ---- */

/* A grid has the cells' kinds, and the conductances by axis and pair of kinds. A graph has where
 * each node's edges begin, and the edges. */
#define HEAT_NETWORK_ARRAYS(IN, OUT) \
    IN(uint8_t, kinds) IN(float, table) IN(uint32_t, first) IN(HeatEdge, edges)

typedef struct {
    HEAT_GLOBAL const uint8_t *kinds;
    HEAT_GLOBAL const float *table;
    HEAT_GLOBAL const uint32_t *first;
    HEAT_GLOBAL const HeatEdge *edges;
} HeatLinks;

typedef struct {
    HeatNode node;
    float conductance; /* may be 0 on the grid */
    int axis;
} HeatLink;

HEAT_INLINE uint32_t heat_network_begin(HeatNetwork network, HeatLinks links, HeatNode node)
{
    return network.is_graph ? links.first[node] : 0;
}

HEAT_INLINE uint32_t heat_network_end(HeatNetwork network, HeatLinks links, HeatNode node)
{
    return network.is_graph ? links.first[node + 1] : 2 * (uint32_t)network.dims;
}

HEAT_INLINE HeatLink heat_network_link(HeatNetwork network, HeatLinks links, HeatNode node,
                                       uint32_t edge)
{
    HeatLink link;
    if (!network.is_graph) {
        link.axis = (int)edge / 2;
        const HeatNode stride = (HeatNode)heat_layout_stride(network.layout, link.axis);
        link.node = edge % 2 ? node + stride : node - stride;
        const HeatCell cell = heat_listed_cell(node);
        link.conductance = network.form == HEAT_FORM_FACES
                               ? heat_network_conductance(network, links.kinds, links.table,
                                                          HEAT_FORM_FACES, cell, (int)edge)
                               : heat_network_conductance(network, links.kinds, links.table,
                                                          HEAT_FORM_3D, cell, (int)edge);
    } else {
        link.axis = (int)(links.edges[edge].end >> HEAT_NODE_BITS);
        link.node = heat_edge_node(links.edges[edge]);
        link.conductance = links.edges[edge].conductance;
    }
    return link;
}

#define HEAT_FOR_EDGES(edge, network, links, node)                      \
    for (uint32_t edge = heat_network_begin(network, links, node),      \
                  edge##s_end = heat_network_end(network, links, node); \
         edge < edge##s_end; edge++)

/* The set-up's dearest kernels have a form for grids, which takes the sides without a loop. */
#define HEAT_DEFINE_WALKS(family)       \
    HEAT_FORM(family##_grid, family, 0) \
    HEAT_FORM(family##_graph, family, 1)

HEAT_INLINE HeatNetwork heat_network_in_form(HeatNetwork network, int form)
{
    network.is_graph = form;
    return network;
}

// clang-format off
#define HEAT_FOR_EDGES_UNROLLED(edge, network, links, node)                            \
    for (uint32_t run = heat_network_begin(network, links, node), sides = form ? 1 : 6, \
                  runs_end = form ? heat_network_end(network, links, node) : 1;        \
         run < runs_end; run++)                                                        \
        HEAT_UNROLL                                                                    \
        for (uint32_t side = 0, edge = run; side < sides; side++, edge++)              \
            if (side < 2 || side < 2 * (uint32_t)network.dims)
// clang-format on

/* ---- Aggregates ---- */

/* The nodes of a level, sorted by their aggregates; and where each aggregate's begin, with its
 * root. */
#define HEAT_AGGREGATE_ARRAYS(IN, OUT) IN(HeatNode, members) IN(uint32_t, starts)

#define HEAT_FOR_MEMBERS(member, aggregate)                                                    \
    for (uint32_t place = starts[aggregate], places_end = starts[(aggregate) + 1], member = 0; \
         place < places_end && (member = members[place], true); place++)

#endif
