/* The kernels of a V-cycle, which approximates x in A x = b. */
#ifndef HEAT_KERNELS_CYCLE_H
#define HEAT_KERNELS_CYCLE_H

#include "offload/kernels/network.h"

typedef struct {
    HeatNetwork network;
    double scale;        /* brings the grid's b, which is CG's residual, into the range of float */
    float weight;        /* of a Jacobi sweep */
    int32_t is_residual; /* the result is b - A x instead */
    int32_t from_zero;   /* in a graph: x is taken as 0 */
    int64_t nodes;       /* of a graph; those beyond are ghosts */
} HeatRelaxArgs;

/* The sum rounds away what would end as subnormal numbers, on which CPUs crawl. */
HEAT_INLINE float heat_to_float(double value)
{
    return ((float)value + 1e-18F) - 1e-18F;
}

HEAT_INLINE float heat_relaxed(HeatRelaxArgs args, float x, float residual, float inverse_diagonal)
{
    const float keeps = args.is_residual ? 0.0F : 1.0F;
    return keeps * x + (keeps * args.weight * inverse_diagonal + (1 - keeps)) * residual;
}

#define HEAT_RELAX_ARRAYS(IN, OUT)                                                  \
    IN(uint8_t, kinds) IN(float, table) IN(float, sinks) IN(double, b) IN(float, x) \
    OUT(float, result)
HEAT_FAMILY(relax, HeatRelaxArgs, HEAT_RELAX_ARRAYS)
{
    const HeatCell cell = heat_cell(args.network.layout, i, j, k);
    const int64_t at = cell.at;
    const HeatFloatBalance own = {heat_to_float(args.scale * b[at]) - sinks[at] * x[at], sinks[at]};
    const HeatFloatBalance balance =
        heat_network_conduct(own, args.network, x, kinds, table, form, cell);
    result[at] = heat_relaxed(args, x[at], balance.flow, heat_inverse_or_zero(balance.conductance));
}
HEAT_DEFINE_FORMS(relax)

/* How a sweep over a graph is run. The kernels below pass it as a constant. */
typedef enum {
    HEAT_SWEEP_ALL,
    HEAT_SWEEP_INTERIOR, /* only the nodes that need no ghost's value */
    HEAT_SWEEP_RIM,      /* only the others */
    HEAT_SWEEP_CORRECTED /* all, with the coarse correction added to x on the way */
} HeatGraphSweep;

/* A x = b on a graph. */
#define HEAT_GRAPH_ARRAYS(IN, OUT) \
    IN(uint32_t, first) IN(HeatEdge, edges) IN(float, sinks) IN(float, b) IN(float, x)

typedef struct {
    HEAT_GLOBAL const uint32_t *first;
    HEAT_GLOBAL const HeatEdge *edges;
    HEAT_GLOBAL const float *sinks, *b, *x;
    HEAT_GLOBAL const HeatNode *parents; /* these two for HEAT_SWEEP_CORRECTED only */
    HEAT_GLOBAL const float *correction;
} HeatGraphSystem;

typedef struct {
    float x, residual;
    bool is_rim;
} HeatNodeBalance;

HEAT_INLINE float heat_node_value(HeatGraphSystem system, int64_t node, HeatGraphSweep sweep)
{
    const float x = system.x[node];
    return sweep == HEAT_SWEEP_CORRECTED ? x + system.correction[system.parents[node]] : x;
}

HEAT_INLINE HeatNodeBalance heat_node_balance(HeatRelaxArgs args, HeatGraphSystem system,
                                              int64_t node, HeatGraphSweep sweep)
{
    const float here = args.from_zero ? 0 : heat_node_value(system, node, sweep);
    const uint32_t end = args.from_zero ? 0 : system.first[node + 1];
    HeatNodeBalance balance = {here, system.b[node] - system.sinks[node] * here, node > args.nodes};
    HEAT_UNROLL_BY_4 /* left to itself, clang takes twice the registers */
        for (uint32_t n = system.first[node]; n < end; n++)
    {
        const HeatEdge edge = system.edges[n];
        balance.is_rim |= heat_edge_node(edge) > args.nodes;
        if (sweep == HEAT_SWEEP_INTERIOR && balance.is_rim) {
            break;
        }
        const float there = heat_node_value(system, heat_edge_node(edge), sweep);
        balance.residual = fmaf(edge.conductance, there - here, balance.residual);
    }
    return balance;
}

HEAT_INLINE void heat_relax_node(HeatRelaxArgs args, HeatGraphSystem system,
                                 HEAT_GLOBAL const float *inverse_diagonal,
                                 HEAT_GLOBAL float *result, int64_t node, HeatGraphSweep sweep)
{
    const HeatNodeBalance balance = heat_node_balance(args, system, node, sweep);
    if (sweep != (balance.is_rim ? HEAT_SWEEP_INTERIOR : HEAT_SWEEP_RIM)) {
        result[node] = heat_relaxed(args, balance.x, balance.residual, inverse_diagonal[node]);
    }
}

#define HEAT_RELAX_GRAPH_ARRAYS(IN, OUT) \
    HEAT_GRAPH_ARRAYS(IN, OUT) IN(float, inverse_diagonal) OUT(float, result)
HEAT_POINT(relax_graph, HeatRelaxArgs, HEAT_RELAX_GRAPH_ARRAYS)
{
    const HeatGraphSystem system = {first, edges, sinks, b, x, 0, 0};
    heat_relax_node(args, system, inverse_diagonal, result, i, HEAT_SWEEP_ALL);
}

/* The same in two parts, so that the first can run while the ghosts are on their way. Points up to
 * args.nodes leave out the nodes that need them. The points beyond take those, from a list. */
#define HEAT_RELAX_RIM_LAST_ARRAYS(IN, OUT) HEAT_RELAX_GRAPH_ARRAYS(IN, OUT) IN(HeatNode, rim)
HEAT_POINT(relax_rim_last, HeatRelaxArgs, HEAT_RELAX_RIM_LAST_ARRAYS)
{
    const HeatGraphSystem system = {first, edges, sinks, b, x, 0, 0};
    if (i <= args.nodes) {
        heat_relax_node(args, system, inverse_diagonal, result, i, HEAT_SWEEP_INTERIOR);
    } else {
        heat_relax_node(args, system, inverse_diagonal, result, rim[i - args.nodes - 1],
                        HEAT_SWEEP_RIM);
    }
}

typedef struct {
    float weight;
} HeatTransferArgs;

/* An aggregate's b is its members' residual. Its first sweep, from x = 0, comes for free. */
#define HEAT_RESTRICT_RESIDUAL_ARRAYS(IN, OUT) \
    HEAT_AGGREGATE_ARRAYS(IN, OUT)             \
    IN(float, residual) IN(float, inverse_diagonal) OUT(float, b) OUT(float, x)
HEAT_POINT(restrict_residual, HeatTransferArgs, HEAT_RESTRICT_RESIDUAL_ARRAYS)
{
    float sum = 0;
    HEAT_FOR_MEMBERS (member, i) {
        sum += residual[member];
    }
    b[i] = sum;
    x[i] = args.weight * inverse_diagonal[i] * sum;
}

#define HEAT_ADD_CORRECTION_ARRAYS(IN, OUT) \
    HEAT_AGGREGATE_ARRAYS(IN, OUT) IN(float, correction) OUT(float, x)
HEAT_POINT(add_correction, HeatTransferArgs, HEAT_ADD_CORRECTION_ARRAYS)
{
    HEAT_FOR_MEMBERS (member, i) {
        x[member] += correction[i];
    }
}

/* On a small graph a launch costs more than its work. So these two each do that of two kernels,
 * to the same bits. The first is the residual and restrict_residual, with the coarse weight. */
#define HEAT_RESTRICT_FROM_X_ARRAYS(IN, OUT) \
    HEAT_GRAPH_ARRAYS(IN, OUT)               \
    HEAT_AGGREGATE_ARRAYS(IN, OUT)           \
    IN(float, coarse_inverse_diagonal) OUT(float, coarse_b) OUT(float, coarse_x)
HEAT_POINT(restrict_from_x, HeatRelaxArgs, HEAT_RESTRICT_FROM_X_ARRAYS)
{
    const HeatGraphSystem system = {first, edges, sinks, b, x, 0, 0};
    float sum = 0;
    HEAT_FOR_MEMBERS (member, i) {
        sum += heat_node_balance(args, system, member, HEAT_SWEEP_ALL).residual;
    }
    coarse_b[i] = sum;
    coarse_x[i] = args.weight * coarse_inverse_diagonal[i] * sum;
}

/* add_correction, and the sweep after it. */
#define HEAT_RELAX_CORRECTED_ARRAYS(IN, OUT) \
    HEAT_RELAX_GRAPH_ARRAYS(IN, OUT) IN(HeatNode, parents) IN(float, correction)
HEAT_POINT(relax_corrected, HeatRelaxArgs, HEAT_RELAX_CORRECTED_ARRAYS)
{
    const HeatGraphSystem system = {first, edges, sinks, b, x, parents, correction};
    heat_relax_node(args, system, inverse_diagonal, result, i, HEAT_SWEEP_CORRECTED);
}

typedef struct {
    int64_t nodes;
} HeatInverseArgs;

#define HEAT_APPLY_INVERSE_ARRAYS(IN, OUT) IN(double, inverse) IN(float, b) OUT(float, x)
HEAT_POINT(apply_inverse, HeatInverseArgs, HEAT_APPLY_INVERSE_ARRAYS)
{
    double sum = 0;
    for (int64_t n = 0; n < args.nodes; n++) {
        sum += inverse[n * args.nodes + i - 1] * b[n + 1];
    }
    x[i] = (float)sum;
}

#endif
