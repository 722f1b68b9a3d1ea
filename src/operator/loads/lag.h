/* Whether the steps can follow a wall's or an ambient temperature, or a coefficient, which they
 * take only at their stages' times. It has no say in the result. */
#ifndef HEAT_LAG_H
#define HEAT_LAG_H

#include "operator/body/sampler.h"
#include "operator/domain.h"

typedef struct {
    double at[3];
    double calm_until; /* it is known to be slow so long */
    double last_jump;
} HeatLagPlace;

typedef struct {
    HeatDomain *domain;
    HeatSampler sampler;
    int64_t count, stride, offered; /* it watches every stride-th place that it is offered */
    HeatLagPlace *places;
    double missed; /* the most kelvin by which a step has missed it */
    double swing;  /* the most that it is known to change over the run */
    bool has_warned;
} HeatLag;

/* As heat_load_create and heat_load_destroy. */
HeatStatus heat_lag_create(HeatDomain *domain, const HeatExpression *expression, int64_t count,
                           HeatLag *lag, HeatError *error);
void heat_lag_offer_place(HeatLag *lag, const double at[3]);
void heat_lag_destroy(HeatLag *lag);

void heat_lag_check_step(HeatLag *lag, double start, double end);

/* The first time that the steps have missed too much, that many kelvin; else 0. Collective if the
 * temperature uses space. */
double heat_lag_take_miss(HeatLag *lag);

#endif
