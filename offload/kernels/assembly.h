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

/* A conductance, W/K, with a contact of this resistance, m² K/W, and area in its way. */
HEAT_INLINE double heat_through_contact(double conductance, double contact, double area)
{
    return contact > 0 ? 1 / (1 / conductance + contact / area) : conductance;
}

/* The factors of base/geometry.h for one index along an axis. */
typedef struct {
    double volume;
    double area;         /* of its low face */
    double below, above; /* the resistances of the two half cells that meet there */
} HeatAxisFactors;
HEAT_DEFINE_ARRAY(HeatAxisFactors);

/* Of the low face along an axis, W/K. `section` is the product of the other axes' volumes. */
HEAT_INLINE double heat_series_conductance(HeatAxisFactors along, double section, double below,
                                           double above, double contact, bool is_arithmetic)
{
    const double mean =
        heat_mean_conductivity(below, above, along.below, along.above, is_arithmetic);
    return heat_through_contact(mean * section / (along.below + along.above), contact,
                                along.area * section);
}

/* The share of a face's area that counts: see operator/surface/slants.h. */
typedef struct {
    int64_t face; /* 3 times the place of the cell above it, plus the case's axis */
    double slant;
} HeatSlant;
HEAT_DEFINE_ARRAY(HeatSlant);

/* In a list whose faces rise. */
HEAT_INLINE double heat_slant_find(HEAT_GLOBAL const HeatSlant *slants, int64_t count, int64_t face)
{
    int64_t first = 0;
    for (int64_t left = count; left > 1; left -= left / 2) {
        first += slants[first + left / 2].face <= face ? left / 2 : 0;
    }
    return count > 0 && slants[first].face == face ? slants[first].slant : 1;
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
    int32_t contacts; /* the width of their table of resistances; 0 if there is none */
    int32_t given_axis[3];
    int64_t slants; /* how many */
} HeatAssemblyArgs;

/* Of the low face of the cell `at`, for each square metre of the face itself. */
HEAT_INLINE double heat_face_contact(const HeatAssemblyArgs args,
                                     HEAT_GLOBAL const double *contacts,
                                     HEAT_GLOBAL const HeatSlant *slants, int64_t at, int axis,
                                     int kind, int other)
{
    const bool is_listed = kind < args.contacts && other < args.contacts;
    const double contact = is_listed ? contacts[kind * args.contacts + other] : 0;
    return contact > 0
               ? contact / heat_slant_find(slants, args.slants, 3 * at + args.given_axis[axis])
               : 0;
}

/* Fills the table of materials.h for a cell and its low faces. */
#define HEAT_ASSEMBLE_ARRAYS(IN, OUT)                                              \
    IN(uint8_t, kinds) IN(HeatProperties, properties) IN(HeatAxisFactors, factors) \
    IN(double, contacts) IN(HeatSlant, slants) OUT(double, table)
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
                properties[kinds[at]].conductivity[axis],
                heat_face_contact(args, contacts, slants, at, axis, kinds[at], kinds[other]),
                args.is_arithmetic);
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

typedef struct {
    HeatLayout layout;
    double value;
    int64_t materials;
} HeatFillBodyArgs;

/* Gives the value to the cells that are solved, and 0 to the others. */
#define HEAT_FILL_BODY_ARRAYS(IN, OUT) IN(uint8_t, kinds) OUT(double, to)
HEAT_POINT(fill_body, HeatFillBodyArgs, HEAT_FILL_BODY_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    to[at] = kinds[at] < args.materials ? args.value : 0;
}

// clang-format off
#define HEAT_ASSEMBLY_KERNELS(X)                     \
    X(assemble,    HeatAssemblyArgs, 1, 0, HEAT_SUM) \
    X(fill_body,   HeatFillBodyArgs, 4, 0, HEAT_SUM) \
    X(round_table, HeatRoundArgs,    1, 0, HEAT_SUM)
// clang-format on

#endif
