/* Every level of multigrid is a thermal network: nodes, edges with a conductance, and from each
 * node a sink, which is its conductance to anything whose temperature is known. The finest level
 * is the grid itself. The others are graphs.
 *
 * Networks only steer CG, so they are kept in float. A sink is stored apart from the edges, and
 * edges act on differences: a diagonal would round a small sink away beside large conductances. */
#ifndef HEAT_KERNELS_NETWORK_H
#define HEAT_KERNELS_NETWORK_H

#include "offload/kernels/forms.h"

/* A node is its place in the level's arrays. Place 0 is never a node, so zeroed memory says "none".
 * A graph's nodes are 1, 2, …, followed by its ghosts. */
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
    HeatLayout layout; /* all 0 in a graph */
    int32_t kinds;     /* how many; 0 in a graph */
    int32_t dims;
    int32_t form;          /* a HeatForm, on the grid */
    float conductances[3]; /* of a solid grid */
    HeatBox joined;        /* the cells that conduct, ghosts included */
    int64_t plane;         /* in HEAT_FORM_FACES: the table's items for each axis */
} HeatNetwork;

/* Where the face between two cells is in a table of conductances. */
HEAT_INLINE int32_t heat_network_face(HeatNetwork network, HEAT_GLOBAL const uint8_t *kinds,
                                      int axis, int64_t here, int64_t there)
{
    return (axis * network.kinds + kinds[here]) * network.kinds + kinds[there];
}

/* The same in HEAT_FORM_FACES, where the table holds each cell's low face. A missing axis has no
 * part in it, and borrows the first. */
HEAT_INLINE int64_t heat_network_stored_face(HeatNetwork network, int side, int64_t at)
{
    const int axis = side / 2;
    return (axis < network.dims ? axis * network.plane : 0) + at +
           side % 2 * heat_layout_stride(network.layout, axis);
}

/* Whether a solid grid goes on beyond a side of a cell. In 32 bits, which a CPU does in vectors. */
HEAT_INLINE bool heat_network_goes_on(HeatNetwork network, int side, int64_t i, int64_t j,
                                      int64_t k)
{
    const int axis = side / 2;
    const int64_t last = side % 2 ? network.joined.hi[axis] - 1 : network.joined.lo[axis];
    return (uint32_t)(axis == 0 ? i : axis == 1 ? j : k) != (uint32_t)last;
}

/* The cell beyond a side; sides are numbered like the walls. */
HEAT_INLINE int64_t heat_network_beyond(HeatNetwork network, int side, int64_t at)
{
    return at + (side % 2 ? 1 : -1) * heat_layout_stride(network.layout, side / 2);
}

HEAT_INLINE float heat_network_conductance(HeatNetwork network, HEAT_GLOBAL const uint8_t *kinds,
                                           HEAT_GLOBAL const float *table, int form, int side,
                                           int64_t i, int64_t j, int64_t k)
{
    const int64_t at = heat_layout_at(network.layout, i, j, k);
    const int64_t other = heat_network_beyond(network, side, at);
    if (form == HEAT_FORM_SOLID) {
        return heat_network_goes_on(network, side, i, j, k) ? network.conductances[side / 2] : 0;
    }
    if (form == HEAT_FORM_FACES) {
        return (float)(side / 2 < network.dims) *
               table[heat_network_stored_face(network, side, at)];
    }
    if (form == HEAT_FORM_PAIR) {
        return HEAT_FACE_OF_PAIR(float, fmaf, table + side / 2 * network.kinds * network.kinds,
                                 network.kinds, kinds[at], kinds[other]);
    }
    return table[heat_network_face(network, kinds, side / 2, at, other)];
}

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
    return network.kinds ? 0 : links.first[node];
}

HEAT_INLINE uint32_t heat_network_end(HeatNetwork network, HeatLinks links, HeatNode node)
{
    return network.kinds ? 2 * (uint32_t)network.dims : links.first[node + 1];
}

HEAT_INLINE HeatLink heat_network_link(HeatNetwork network, HeatLinks links, HeatNode node,
                                       uint32_t edge)
{
    HeatLink link;
    if (network.kinds) {
        link.axis = (int)edge / 2;
        const HeatNode stride = (HeatNode)heat_layout_stride(network.layout, link.axis);
        link.node = edge % 2 ? node + stride : node - stride;
        link.conductance =
            links.table[network.form == HEAT_FORM_FACES
                            ? heat_network_stored_face(network, (int)edge, node)
                            : heat_network_face(network, links.kinds, link.axis, node, link.node)];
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

#endif
