/* How far it is from an aggregate's centre to its faces, as a resistance. An edge between two
 * aggregates lies in series with one such reach at each end.
 *
 * In one material that halves what conducts from block to block, which is Braess's over-correction
 * (see aggregation.h): the plain sums would need more iterations with every level. But it also
 * suits unequal cells, and leaves alone a contact, a gap or a neck between good conductors. */
#ifndef HEAT_KERNELS_REACH_H
#define HEAT_KERNELS_REACH_H

#include "offload/kernels/aggregation.h"

#define HEAT_CORE_SHARE 0.05F /* of its root's strength, for a member to be in the core */
#define HEAT_MOST_REACH 2.0F  /* times an edge's own resistance */

/* A node's three reaches are rounded to 16 bits each, and take two planes of an array. */
typedef uint32_t HeatReaches;
HEAT_DEFINE_ARRAY(HeatReaches);

enum {
    HEAT_REACH_PLANES = 2,
    HEAT_REACH_LOST_BITS = 15
};

HEAT_INLINE uint32_t heat_round_reach(float reach)
{
    return (heat_float_bits(reach) + (1U << (HEAT_REACH_LOST_BITS - 1))) >> HEAT_REACH_LOST_BITS;
}

HEAT_INLINE float heat_reach_share(HeatAggregationArgs args, HEAT_GLOBAL const HeatReaches *reaches,
                                   HeatNode node, HeatLink link)
{
    const uint32_t bits = reaches[link.axis / 2 * args.items + node] >> link.axis % 2 * 16 & 0xFFFF;
    return heat_smaller(link.conductance * heat_float_of_bits(bits << HEAT_REACH_LOST_BITS),
                        HEAT_MOST_REACH);
}

/* What an edge of a member conducts from its aggregate's centre to the next. */
HEAT_INLINE float heat_between_centres(HeatAggregationArgs args,
                                       HEAT_GLOBAL const HeatReaches *reaches, HeatNode member,
                                       HeatLink link)
{
    return link.conductance / (1 + (heat_reach_share(args, reaches, member, link) +
                                    heat_reach_share(args, reaches, link.node, link)));
}

/* The edges from end to end, if so many edges along an axis join so many nodes in equal rows. */
HEAT_INLINE float heat_edges_in_a_row(float edges, float nodes, int32_t halves)
{
    const float most = halves > 1 ? 3.0F : 1.0F; /* in a whole block */
    return heat_smaller(heat_larger(edges / heat_larger(nodes - edges, 1), 1), most);
}

/* The core's reach is half a row of its mean edges. Paths wind through irregular shapes, so no
 * member's is less than half its block at its own strength. A poor conductor lies beside the
 * core, and so has twice that. */
#define HEAT_MEASURE_REACHES_ARRAYS(IN, OUT) \
    HEAT_GALERKIN_ARRAYS(IN, OUT) IN(HeatStrength, strengths) OUT(HeatReaches, reaches)
HEAT_FAMILY(measure_reaches, HeatAggregationArgs, HEAT_MEASURE_REACHES_ARRAYS)
{
    const HeatNetwork network = heat_network_in_form(args.network, form);
    const HeatLinks links = {kinds, table, first, edges};
    const HeatStrength root = strengths[members[starts[i]]];
    const float least = HEAT_CORE_SHARE * heat_strength_value(root);
    float core = 0;
    float sums[3] = {0, 0, 0};
    float counts[3] = {0, 0, 0};
    HEAT_FOR_MEMBERS (member, i) {
        if (heat_strength_value(strengths[member]) < least) {
            continue;
        }
        core++;
        HEAT_FOR_EDGES_UNROLLED (edge, network, links, member) {
            const HeatLink link = heat_network_link(network, links, member, edge);
            const bool is_first_end = network.is_graph ? link.node > member : edge % 2;
            if (is_first_end && parents[link.node] == i && link.conductance >= least) {
                heat_add_along(sums, link.axis, link.conductance);
                heat_add_along(counts, link.axis, 1);
            }
        }
    }
    float of_core[3];
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const float row = heat_edges_in_a_row(counts[axis], core, heat_strength_halves(root, axis));
        of_core[axis] = 0.5F * row * counts[axis] * heat_inverse_or_zero(sums[axis]);
    }
    HEAT_FOR_MEMBERS (member, i) {
        const HeatStrength strength = strengths[member];
        const bool is_core = heat_strength_value(strength) >= least;
        const float step =
            (is_core ? 0.5F : 1.0F) * heat_inverse_or_zero(heat_strength_value(strength));
        uint32_t rounded[3];
        HEAT_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const float own = step * (float)((1 << heat_strength_halves(strength, axis)) - 1);
            rounded[axis] = heat_round_reach(heat_larger(own, is_core ? of_core[axis] : 0));
        }
        reaches[member] = rounded[0] | rounded[1] << 16;
        reaches[args.items + member] = rounded[2];
    }
}
HEAT_DEFINE_WALKS(measure_reaches)

#endif
