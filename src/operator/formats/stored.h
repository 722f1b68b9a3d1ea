/* What the two formats that store coefficients share: a kind for each cell, a list of the surface's
 * faces, the sources, and the kernels of kernels/materials.h. Only their tables differ. */
#ifndef HEAT_OPERATOR_STORED_H
#define HEAT_OPERATOR_STORED_H

#include "operator/formats/format.h"

/* In a launch, the operator's HEAT_CONDUCTION_ARRAYS, and a step's HEAT_MATERIAL_STEP_ARRAYS. */
#define HEAT_CONDUCTION_OF(op, field_) .field = (field_), .kinds = (op)->kinds, .table = (op)->table
#define HEAT_STEP_OF(step)                                                          \
    HEAT_CONDUCTION_OF((step)->op, (step)->from), .power = (step)->op->power.total, \
        .next = (step)->to

typedef struct {
    const HeatOperator *op;
    HeatStepArgs args;
    HEAT_ARRAY(double) from, to;
} HeatStoredStep;

/* Queues what precedes a step's kernel over the cells. */
HeatStoredStep heat_stored_begin_step(const HeatOperator *op, HeatWeights weights,
                                      HEAT_ARRAY(double) from, HEAT_ARRAY(double) to);

/* And what follows it. */
void heat_stored_finish_step(const HeatStoredStep *step);

/* Takes one step: `launch_cells`, whose context is a HeatStoredStep, and then the surface. */
void heat_stored_step(const HeatOperator *op, HeatWeights weights, HEAT_ARRAY(double) from,
                      HEAT_ARRAY(double) to,
                      void (*launch_cells)(void *context, HeatBox box, HeatQueue queue, int part));

/* Those of a HeatFormat. The first makes all but the table. */
HeatStatus heat_stored_create(HeatOperator *op, HeatSource stored_kinds, double time,
                              HeatError *error);
double heat_stored_measure_step(const HeatOperator *op, HeatWeights weights,
                                HEAT_ARRAY(double) from, HEAT_ARRAY(double) to);
void heat_stored_peek(const HeatOperator *op, HEAT_ARRAY(double) field, HEAT_ARRAY(double) before,
                      HeatBox box, double level, double tallies[3]);
void heat_stored_rates(const HeatOperator *op, HEAT_ARRAY(double) field,
                       double rates[2]); /* limit.c */
double heat_stored_inflow(const HeatOperator *op, HEAT_ARRAY(double) field, int boundary);
void heat_stored_surface_range(const HeatOperator *op, HEAT_ARRAY(double) field, double range[2]);

#define HEAT_STORED_FUNCTIONS                                           \
    .measure_step = heat_stored_measure_step, .peek = heat_stored_peek, \
    .rates = heat_stored_rates, .inflow = heat_stored_inflow,           \
    .surface_range = heat_stored_surface_range

#endif
