/* The operator's uniform format: the few numbers that kernels/stencil.h needs, with the walls in
 * the field's own ghosts. This is what the choice of blocked kernels must know of it. */
#ifndef HEAT_UNIFORM_H
#define HEAT_UNIFORM_H

#include "offload/blocked/pass.h"
#include "operator/operator.h"

/* One material, no source, and walls that are linear and constant in time. */
bool heat_case_is_uniform(const HeatCase *problem);

/* Whether a wall is open, and one that the tabulated format can leave to the ghosts too. */
bool heat_uniform_holds_wall(const HeatCase *problem, int wall);

/* A wall's conductance over that of a face. */
double heat_uniform_wall_ratio(const HeatCase *problem, int wall);

/* As heat_operator_prepare_field, for either format. */
HeatStatus heat_uniform_write_walls(const HeatOperator *op, HEAT_ARRAY(double) field,
                                    HeatError *error);

/* In the tabulated format: queues the writing of the ghosts that change with time, as b now is. */
void heat_uniform_renew_walls(const HeatOperator *op, HEAT_ARRAY(double) field);

/* Of the first material, in the domain as solved. */
HeatUniformArgs heat_uniform_stencil(const HeatDomain *domain, HeatWeights weights);

/* A pass over the whole block with that stencil. */
HeatPass heat_uniform_pass(const HeatOperator *op, HeatWeights weights, int steps,
                           HEAT_ARRAY(double) from, HEAT_ARRAY(double) to);

/* As heat_halo_overlap, with the box and the grain that suit the pass. Collective. */
int heat_uniform_overlap(const HeatOperator *op, const HeatPass *pass, HeatOverlap work);

/* Queues a pass with no exchange of halos, to time it. Not collective. */
void heat_uniform_rehearse(const HeatOperator *op, HeatWeights weights, const HeatTiling *tiling,
                           HEAT_ARRAY(double) from, HEAT_ARRAY(double) to);

#endif
