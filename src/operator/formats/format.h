/* A way to store the operator's coefficients, with the kernels that read them. Each function is
 * that of operator.h with the same name. */
#ifndef HEAT_OPERATOR_FORMAT_H
#define HEAT_OPERATOR_FORMAT_H

#include "operator/operator.h"

enum {
    HEAT_PLAIN_GRAIN = 16 /* of a pass of one step, along x: a line of the cache */
};

typedef struct HeatFormat {
    HeatStatus (*create)(HeatOperator *op, HeatSource stored_kinds, double time, HeatError *error);
    HeatStatus (*prepare_field)(const HeatOperator *op, HEAT_ARRAY(double) field,
                                HeatError *error); /* or 0 */
    void (*step)(const HeatOperator *op, HeatWeights weights, int steps, HEAT_ARRAY(double) from,
                 HEAT_ARRAY(double) to);
    double (*measure_step)(const HeatOperator *op, HeatWeights weights, HEAT_ARRAY(double) from,
                           HEAT_ARRAY(double) to);
    void (*peek)(const HeatOperator *op, HEAT_ARRAY(double) field, HEAT_ARRAY(double) before,
                 HeatBox box, double level, double tallies[3]); /* those of a HeatChange */
    void (*rates)(const HeatOperator *op, HEAT_ARRAY(double) field, double rates[2]);
    double (*inflow)(const HeatOperator *op, HEAT_ARRAY(double) field, int boundary);
    void (*surface_range)(const HeatOperator *op, HEAT_ARRAY(double) field, double range[2]);
} HeatFormat;

extern const HeatFormat heat_format_uniform, heat_format_tabulated, heat_format_assembled;

int64_t heat_assembled_bytes(const HeatCase *problem, const HeatBlock *block);

#endif
