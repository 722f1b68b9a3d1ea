/* Assembling a conductance for each face and a capacity for each cell, by the two-point flux
 * approximation of finite volumes (Patankar, Numerical Heat Transfer and Fluid Flow, 1980, 4.2).
 * A number depends on its face's place in the whole grid alone, so all ranks find the same. */
#ifndef HEAT_KERNELS_ASSEMBLY_H
#define HEAT_KERNELS_ASSEMBLY_H

#include "offload/kernels/conduction.h"

/* Of a path through two half cells in series, whose conductivities are a and b. */
HEAT_INLINE double heat_mean_conductivity(double a, double b, double length_in_a,
                                          double length_in_b, bool is_arithmetic)
{
    if (a == 0 || b == 0 || a == b) {
        return fmin(a, b);
    }
    return is_arithmetic ? 0.5 * (a + b)
                         : (length_in_a + length_in_b) / (length_in_a / a + length_in_b / b);
}

/* The factors of base/geometry.h for one index along an axis. */
typedef struct {
    double volume;
    double below, above; /* the resistances of the two half cells that meet at its low face */
} HeatAxisFactors;
HEAT_DEFINE_ARRAY(HeatAxisFactors);

/* Of the low face along an axis, W/K. `section` is the product of the other axes' volumes. */
HEAT_INLINE double heat_series_conductance(HeatAxisFactors along, double section, double below,
                                           double above, bool is_arithmetic)
{
    return heat_mean_conductivity(below, above, along.below, along.above, is_arithmetic) * section /
           (along.below + along.above);
}

/* By kind; all 0 if it is not solved. */
typedef struct {
    double conductivity[3];
    double capacity; /* J/(m³ K) */
} HeatProperties;
HEAT_DEFINE_ARRAY(HeatProperties);

typedef struct {
    HeatLayout layout;
    HeatBox stored;
    int64_t factors[3]; /* where index 0 of each axis would be among the factors */
    int64_t plane;      /* items */
    int32_t dims;
    int32_t joins; /* bit a: a cell has other cells than itself along axis a */
    int32_t has_capacities, is_arithmetic;
} HeatAssemblyArgs;

/* Fills the table of materials.h for a cell and its low faces. */
#define HEAT_ASSEMBLE_ARRAYS(IN, OUT)                                              \
    IN(uint8_t, kinds) IN(HeatProperties, properties) IN(HeatAxisFactors, factors) \
    OUT(double, table)
HEAT_POINT(assemble, HeatAssemblyArgs, HEAT_ASSEMBLE_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    const HeatAxisFactors along[3] = {factors[args.factors[0] + i], factors[args.factors[1] + j],
                                      factors[args.factors[2] + k]};
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (args.joins >> axis & 1 && heat_goes_on(args.stored, 2 * axis, i, j, k)) {
            const int64_t other = heat_beyond(args.layout, 2 * axis, at);
            table[axis * args.plane + at] = heat_series_conductance(
                along[axis], along[(axis + 1) % 3].volume * along[(axis + 2) % 3].volume,
                properties[kinds[other]].conductivity[axis],
                properties[kinds[at]].conductivity[axis], args.is_arithmetic);
        }
    }
    if (args.has_capacities) {
        table[args.dims * args.plane + at] =
            properties[kinds[at]].capacity * (along[0].volume * along[1].volume * along[2].volume);
    }
}

typedef struct {
    double factor;
} HeatRoundArgs;

/* Point i is an item. */
#define HEAT_ROUND_TABLE_ARRAYS(IN, OUT) IN(double, table) OUT(float, rounded)
HEAT_POINT(round_table, HeatRoundArgs, HEAT_ROUND_TABLE_ARRAYS)
{
    rounded[i] = (float)(args.factor * table[i]);
}

// clang-format off
#define HEAT_ASSEMBLY_KERNELS(X)                     \
    X(assemble,    HeatAssemblyArgs, 1, 0, HEAT_SUM) \
    X(round_table, HeatRoundArgs,    1, 0, HEAT_SUM)
// clang-format on

#endif
