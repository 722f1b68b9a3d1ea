/* A formula in space and t at many places, evaluated on the device: a wall's flux or temperature,
 * or a source's density. Its values depend on a step's two times alone, and not on the split or the
 * back end.
 *
 * Where an enclosure shows that a few Gauss points follow it, a stage only queues one kernel. A
 * step in which an edge moves across places is left to the host's cores (load.h), and waits for its
 * upload.
 */
#ifndef HEAT_FIELD_LOAD_H
#define HEAT_FIELD_LOAD_H

#include "operator/loads/enclosure.h"
#include "operator/loads/load.h"

typedef struct {
    HeatDomain *domain;
    HeatSampler sampler;
    HeatLoadRegion region;
    int64_t count, added;
    double *places;   /* x of all, then y, then z */
    int64_t *targets; /* until it is uploaded */
    HEAT_ARRAY(HeatInstruction) code;
    HEAT_ARRAY(double) columns, given;
    HEAT_ARRAY(int64_t) device_targets;
    HEAT_ARRAY(double)
    weights; /* if it is given these first, place n has item n, times its weight */
    double window_start, window_length;
    HeatEnclosure window;    /* of many steps */
    HeatEnclosure enclosure; /* that holds for the step that has begun */
    HeatLoadArgs args;       /* for that step */
    HeatLoad on_host;        /* once it has been needed */
    double *host_values;
} HeatFieldLoad;

int64_t heat_field_load_bytes(const HeatExpression *expression, int64_t count);

/* Add its `count` places, each with the item of an array that is to get its value, and then upload
 * it. Destroy it even after a failure; one of {0} may be destroyed too. None is collective. */
HeatStatus heat_field_load_create(HeatDomain *domain, const HeatExpression *expression,
                                  HeatLoadRegion region, int64_t count, HeatFieldLoad *load,
                                  HeatError *error);
void heat_field_load_add(HeatFieldLoad *load, const double at[3], int64_t target);
HeatStatus heat_field_load_upload(HeatFieldLoad *load, HeatError *error);
void heat_field_load_destroy(HeatFieldLoad *load);

/* Collective. */
void heat_field_load_begin_step(HeatFieldLoad *load, double start, double end);

/* Sets the places' items of `values`. Not collective. */
void heat_field_load_set(HeatFieldLoad *load, HeatMoment moment, HEAT_ARRAY(double) values);

#endif
