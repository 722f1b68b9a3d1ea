/* Building a coarser network by plain aggregation, as in Braess, "Towards algebraic multigrid for
 * elliptic problems of second order", Computing 55 (1995). The strength of connection is that of
 * Ruge and Stueben, "Algebraic multigrid", in Multigrid Methods, SIAM 1987.
 *
 * The grid is cut into blocks of two cells along each axis. In a uniform material a block becomes
 * one node, as in the textbook. Elsewhere only what conducts well together is merged: each node
 * follows one neighbour to which it is strongly tied, and an aggregate is a tree of followers. A
 * poor conductor may follow a good one, but no good one follows it, so it never joins two.
 *
 * Sweeps smooth the error only along axes that conduct well, so only those may be halved. Among
 * equal cells the host chooses them for a whole level. Otherwise each node chooses its own, and
 * blocks nest as in an octree whose boxes may be cut along any of the axes. */
#ifndef HEAT_KERNELS_AGGREGATION_H
#define HEAT_KERNELS_AGGREGATION_H

#include "offload/kernels/network.h"

#define HEAT_STRONG_SHARE 0.21F /* of a node's best conductance, for an edge to be strong */
#define HEAT_STRONG_AXIS 0.6F   /* of a node's best axis, for another to be halved too */
#define HEAT_DOMINANT_SINK 3.0F /* times its edges, for the smoother alone to settle a node */

/* Of a node's strength, for a follower to be its peer. Below a quarter of the strong share, so that
 * singletons join to ever stronger trees, and make no cycle. */
#define HEAT_PEER_SHARE 0.02F

/* Where a graph's node is: in which cell of a grid that has been halved so often. */
typedef struct {
    int32_t cell[3];
    uint8_t halvings[4]; /* the last is padding */
} HeatSite;
HEAT_DEFINE_ARRAY(HeatSite);

typedef struct {
    HeatNetwork network;
    int32_t shift[3];   /* the block of cell c is (c + shift) >> halves */
    int32_t halves[3];  /* 0, 1 or 2 */
    int32_t is_local;   /* each node chooses its own halves, up to these */
    int32_t keeps_all;  /* no node is left out for its sink */
    int32_t edges_vary; /* so one that is 0 now is kept too */
    int64_t items;      /* of the level's arrays */
} HeatAggregationArgs;

/* The fine network, and its aggregates. */
#define HEAT_GALERKIN_ARRAYS(IN, OUT) \
    HEAT_NETWORK_ARRAYS(IN, OUT) HEAT_AGGREGATE_ARRAYS(IN, OUT) IN(HeatNode, parents)

/* Selected rather than indexed, so that a GPU keeps the three in registers. */
#define HEAT_ALONG(values, axis) \
    ((axis) == 0 ? (values)[0] : (axis) == 1 ? (values)[1] : (values)[2])

/* Of fmaxf and fminf, a CPU's compiler would make calls. */
HEAT_INLINE float heat_larger(float a, float b)
{
    return a > b ? a : b;
}

HEAT_INLINE float heat_smaller(float a, float b)
{
    return a < b ? a : b;
}

HEAT_INLINE void heat_add_along(float sums[3], int axis, float value)
{
    sums[0] += axis == 0 ? value : 0;
    sums[1] += axis == 1 ? value : 0;
    sums[2] += axis == 2 ? value : 0;
}

/* A node's best conductance, or 0 if the coarser levels need not hold it. It is a float's bits, of
 * which the last six are given up to the node's halves. */
typedef uint32_t HeatStrength;
HEAT_DEFINE_ARRAY(HeatStrength);

enum {
    HEAT_HALVES_BITS = 63
};

HEAT_INLINE float heat_strength_value(HeatStrength strength)
{
    return heat_float_of_bits(strength & ~(uint32_t)HEAT_HALVES_BITS);
}

HEAT_INLINE int32_t heat_strength_halves(HeatStrength strength, int axis)
{
    return (int32_t)(strength >> 2 * axis & 3);
}

HEAT_INLINE int32_t heat_block_along(HeatAggregationArgs args, HeatStrength strength, int axis,
                                     int64_t cell)
{
    return (int32_t)((cell + HEAT_ALONG(args.shift, axis)) >> heat_strength_halves(strength, axis));
}

/* `along` sums a node's edges by axis. Halving one axis alone leaves it a quarter of its lead.
 * Where blocks may be four long, whatever then leads is halved as well. */
HEAT_INLINE uint32_t heat_choose_halves(HeatAggregationArgs args, const float along[3])
{
    const float best = heat_larger(along[0], heat_larger(along[1], along[2]));
    float after[3];
    int32_t strong = 0;
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        strong += along[axis] >= HEAT_STRONG_AXIS * best;
        after[axis] = along[axis] < best ? along[axis] : best / 4;
    }
    const float leading = 0.9F * heat_larger(after[0], heat_larger(after[1], after[2]));
    uint32_t all = 0;
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int32_t own = (along[axis] >= HEAT_STRONG_AXIS * best) +
                            (strong == 1 && args.halves[axis] > 1 && after[axis] >= leading);
        all |= (uint32_t)(args.is_local ? own : args.halves[axis]) << 2 * axis;
    }
    return all;
}

#define HEAT_FIND_STRENGTH_ARRAYS(IN, OUT) \
    HEAT_NETWORK_ARRAYS(IN, OUT) IN(float, sinks) OUT(HeatStrength, strengths)
HEAT_FAMILY(find_strength, HeatAggregationArgs, HEAT_FIND_STRENGTH_ARRAYS)
{
    const HeatNetwork network = heat_network_in_form(args.network, form);
    const HeatLinks links = {kinds, table, first, edges};
    const HeatNode node = (HeatNode)heat_layout_at(network.layout, i, j, k);
    float sink = sinks[node];
    float best = 0;
    float along[3] = {0, 0, 0};
    HEAT_FOR_EDGES_UNROLLED (edge, network, links, node) {
        const HeatLink link = heat_network_link(network, links, node, edge);
        const float conductance = form && !link.node ? 0 : link.conductance;
        sink += link.conductance - conductance;
        best = heat_larger(conductance, best);
        heat_add_along(along, link.axis, conductance);
    }
    const uint32_t halves = heat_choose_halves(args, along);
    const float sum = along[0] + along[1] + along[2];
    const bool is_held = args.keeps_all ? sum > 0 : sink < HEAT_DOMINANT_SINK * sum;
    strengths[node] = is_held ? (heat_float_bits(best) & ~(uint32_t)HEAT_HALVES_BITS) | halves : 0;
}
HEAT_DEFINE_WALKS(find_strength)

/* Nodes follow only those of higher rank, so there are no cycles. Strengths count in powers of 4,
 * lest small differences give a block several leaders. The odd factor keeps round numbers away from
 * the steps. */
HEAT_INLINE uint64_t heat_node_rank(HeatStrength strength, HeatNode node)
{
    return (uint64_t)(heat_float_bits(1.2345F * heat_strength_value(strength)) >> 24) << 32 | node;
}

/* Whether a neighbour lies in a node's block, or holds it. */
HEAT_INLINE bool heat_shares_block(HeatAggregationArgs args, HeatStrength strength, HeatSite own,
                                   HeatSite other)
{
    bool shares = true;
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int32_t block = heat_block_along(args, strength, axis, own.cell[axis]);
        const int32_t cell = other.cell[axis] + args.shift[axis];
        const int32_t lead =
            own.halvings[axis] + heat_strength_halves(strength, axis) - other.halvings[axis];
        shares &= lead >= 0 ? block == cell >> heat_least(lead, 31)
                            : cell == block >> heat_least(-lead, 31);
    }
    return shares;
}

/* Each node chooses the highest of itself and its strong neighbours in the block. Ghosts have no
 * strength yet, so no aggregate leaves the rank. */
#define HEAT_CHOOSE_LEADER_ARRAYS(IN, OUT) \
    HEAT_NETWORK_ARRAYS(IN, OUT)           \
    IN(HeatStrength, strengths) IN(HeatSite, sites) OUT(HeatNode, choices)
HEAT_FAMILY(choose_leader, HeatAggregationArgs, HEAT_CHOOSE_LEADER_ARRAYS)
{
    const HeatNetwork network = heat_network_in_form(args.network, form);
    const HeatLinks links = {kinds, table, first, edges};
    const HeatNode node = (HeatNode)heat_layout_at(network.layout, i, j, k);
    const HeatStrength strength = strengths[node];
    if (!strength) {
        return;
    }
    uint64_t best = heat_node_rank(strength, node);
    HEAT_FOR_EDGES_UNROLLED (edge, network, links, node) {
        const HeatLink link = heat_network_link(network, links, node, edge);
        const int64_t cell = link.axis == 0 ? i : link.axis == 1 ? j : k;
        if (!network.is_graph &&
            heat_block_along(args, strength, link.axis, cell) !=
                heat_block_along(args, strength, link.axis, edge % 2 ? cell + 1 : cell - 1)) {
            continue;
        }
        if (link.conductance >= HEAT_STRONG_SHARE * heat_strength_value(strength) &&
            strengths[link.node] &&
            (!network.is_graph ||
             heat_shares_block(args, strength, sites[node], sites[link.node]))) {
            const uint64_t rank = heat_node_rank(strengths[link.node], link.node);
            best = rank > best ? rank : best;
        }
    }
    choices[node] = (HeatNode)best;
}
HEAT_DEFINE_WALKS(choose_leader)

/* A singleton follows nobody, and no peer follows it. Gives its best strong neighbour in any block;
 * for any other node, none. */
HEAT_INLINE HeatNode heat_singleton_wish(HeatNetwork network, HeatLinks links,
                                         HEAT_GLOBAL const HeatStrength *strengths,
                                         HEAT_GLOBAL const HeatNode *choices, HeatNode node)
{
    if (choices[node] != node) {
        return 0;
    }
    HeatNode wish = 0;
    const float strength = heat_strength_value(strengths[node]);
    float best = HEAT_STRONG_SHARE * strength;
    HEAT_FOR_EDGES (edge, network, links, node) {
        const HeatLink link = heat_network_link(network, links, node, edge);
        if (choices[link.node] == node &&
            heat_strength_value(strengths[link.node]) >= HEAT_PEER_SHARE * strength) {
            return 0;
        }
        if (link.conductance >= best && choices[link.node]) {
            best = link.conductance;
            wish = link.node;
        }
    }
    return wish;
}

/* Blocks cut splinters off irregular shapes, which would else survive on level after level. So a
 * singleton joins the aggregate next door, or pairs with another singleton that wishes for it. */
#define HEAT_JOIN_SINGLETON_ARRAYS(IN, OUT) \
    HEAT_NETWORK_ARRAYS(IN, OUT)            \
    IN(HeatStrength, strengths) IN(HeatNode, choices) OUT(HeatNode, leaders) OUT(uint32_t, is_root)
HEAT_POINT(join_singleton, HeatAggregationArgs, HEAT_JOIN_SINGLETON_ARRAYS)
{
    const HeatLinks links = {kinds, table, first, edges};
    const HeatNode node = (HeatNode)heat_layout_at(args.network.layout, i, j, k);
    HeatNode leader = choices[node];
    const HeatNode wish = heat_singleton_wish(args.network, links, strengths, choices, node);
    if (wish) {
        const HeatNode answer = heat_singleton_wish(args.network, links, strengths, choices, wish);
        leader = !answer || (answer == node && wish > node) ? wish : node;
    }
    leaders[node] = leader;
    is_root[node] = leader == node;
}

/* Each root walks its tree, and strings the members into a list that is also the walk's queue.
 * It counts them into `starts`. */
#define HEAT_LIST_AGGREGATE_ARRAYS(IN, OUT)                                                     \
    HEAT_NETWORK_ARRAYS(IN, OUT)                                                                \
    IN(HeatNode, leaders) IN(uint32_t, roots_before) OUT(HeatNode, parents) OUT(HeatNode, next) \
    OUT(uint32_t, starts)
HEAT_FAMILY(list_aggregate, HeatAggregationArgs, HEAT_LIST_AGGREGATE_ARRAYS)
{
    const HeatNetwork network = heat_network_in_form(args.network, form);
    const HeatLinks links = {kinds, table, first, edges};
    const HeatNode root = (HeatNode)heat_layout_at(network.layout, i, j, k);
    if (leaders[root] != root) {
        return;
    }
    const HeatNode parent = roots_before[root] + 1;
    parents[root] = parent;
    HeatNode last = root;
    for (HeatNode member = root; member; member = next[member]) {
        starts[parent]++;
        HEAT_FOR_EDGES_UNROLLED (edge, network, links, member) {
            const HeatNode other = heat_network_link(network, links, member, edge).node;
            if (leaders[other] == member && !parents[other]) {
                parents[other] = parent;
                next[last] = other;
                last = other;
            }
        }
    }
}
HEAT_DEFINE_WALKS(list_aggregate)

/* Then it puts the list in its place. An aggregate lies in its root's block. */
#define HEAT_PLACE_AGGREGATE_ARRAYS(IN, OUT)                                            \
    IN(HeatNode, leaders) IN(HeatNode, parents) IN(HeatNode, next) IN(uint32_t, starts) \
    IN(HeatStrength, strengths) IN(HeatSite, sites) OUT(HeatNode, members)              \
    OUT(HeatSite, coarse_sites)
HEAT_POINT(place_aggregate, HeatAggregationArgs, HEAT_PLACE_AGGREGATE_ARRAYS)
{
    const HeatNode root = (HeatNode)heat_layout_at(args.network.layout, i, j, k);
    if (leaders[root] != root) {
        return;
    }
    uint32_t place = starts[parents[root]];
    for (HeatNode member = root; member; member = next[member]) {
        members[place++] = member;
    }
    HeatSite site = {{(int32_t)i, (int32_t)j, (int32_t)k}, {0, 0, 0, 0}};
    if (args.network.is_graph) {
        site = sites[root];
    }
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        site.cell[axis] = heat_block_along(args, strengths[root], axis, site.cell[axis]);
        site.halvings[axis] += (uint8_t)heat_strength_halves(strengths[root], axis);
    }
    coarse_sites[parents[root]] = site;
}

#endif
