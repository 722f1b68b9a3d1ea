/* Vectors of a value for each cell of a domain, and what solvers do with them apart from the
 * operator. Work is queued, and nothing here is collective. */
#ifndef HEAT_OPERATOR_VECTORS_H
#define HEAT_OPERATOR_VECTORS_H

#include "operator/reduction.h"

/* Of zeros. A failure shows at the next heat_domain_agree or reduction. */
#define HEAT_VECTOR_CREATE(domain, Item) \
    HEAT_BLOCK_ALLOCATE((domain)->device, &(domain)->block, Item)

/* Frees any array of the domain's, or none. */
#define HEAT_VECTOR_FREE(domain, vector) heat_device_free((domain)->device, &(vector)->span)

void heat_vector_copy(const HeatDomain *domain, HEAT_ARRAY(double) from, HEAT_ARRAY(double) to);

/* The same for a field of temperatures, with any liquid fractions: see kernels/melting.h. */
HEAT_ARRAY(double) heat_field_create(const HeatDomain *domain);
void heat_field_copy(const HeatDomain *domain, HEAT_ARRAY(double) from, HEAT_ARRAY(double) to);
int64_t heat_field_bytes(const HeatCase *problem, const HeatBlock *block);

/* Those fractions, as a vector. */
HEAT_ARRAY(double) heat_field_second_half(const HeatDomain *domain, HEAT_ARRAY(double) field);

/* The first `count` items of any array. */
void heat_copy_items(const HeatDomain *domain, int64_t count, HEAT_ARRAY(double) from,
                     HEAT_ARRAY(double) to);

/* x += value, in a box. */
void heat_vector_shift(const HeatDomain *domain, HEAT_ARRAY(double) x, HeatBox box, double value);

/* Fills the ghosts of a field of temperatures, which may rise from one period to the next. Unlike
 * the rest, it is collective. */
void heat_vector_exchange_temperatures(const HeatDomain *domain, HEAT_ARRAY(double) field);

/* y = x + a y, with one layer of ghosts. */
void heat_vector_aypx(const HeatDomain *domain, HEAT_ARRAY(float) y, double a, HEAT_ARRAY(float) x);

/* x = start + factor (x - start). */
void heat_vector_rescale_step(const HeatDomain *domain, HEAT_ARRAY(double) x,
                              HEAT_ARRAY(double) start, double factor);

/* With the step x - start, or x itself if there is no start. */
typedef HEAT_TALLIES(step_residual, step_step, field_field) HeatStepProducts;

void heat_vector_step_products(HeatReduction *reduction, HEAT_ARRAY(double) x,
                               HEAT_ARRAY(double) start, HEAT_ARRAY(double) residual,
                               HeatStepProducts *products);

/* Whether a pass over a vector takes less time than waiting for its end. Collective. */
bool heat_vectors_are_short(const HeatDomain *domain);

#endif
