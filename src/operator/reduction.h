/* Many sums and maxima over all ranks for the price of one: a single wait for the device, and a
 * single MPI_Allreduce. Parts of a solver add what they want to know, and whoever next needs an
 * answer finishes the reduction for all of them. Every rank makes the same calls. */
#ifndef HEAT_REDUCTION_H
#define HEAT_REDUCTION_H

#include "operator/domain.h"

enum {
    HEAT_REDUCTION_TERMS = 48 /* the most that may wait at once */
};

/* A kernel's tallies by name, and as the array `all`. */
#define HEAT_TALLIES(...)             \
    union {                           \
        struct {                      \
            double __VA_ARGS__;       \
        };                            \
        double all[HEAT_MAX_TALLIES]; \
    }

typedef struct {
    HeatDomain *domain;
    HEAT_ARRAY(double) tallies; /* where kernels leave their terms */
    int count;
    struct {
        double *value;
        HeatFold fold;
        bool is_on_device;
    } terms[HEAT_REDUCTION_TERMS];
} HeatReduction;

HeatReduction heat_reduction_create(HeatDomain *domain);
void heat_reduction_destroy(HeatReduction *reduction);

/* Launches a kernel with tallies. `values` gets those of the whole grid at the next finish. */
void heat_reduction_launch(HeatReduction *reduction, const HeatLaunch *launch, double *values);
#define HEAT_REDUCE_LATER(reduction, values, ...) \
    heat_reduction_launch(reduction, HEAT_LAUNCH_OF(__VA_ARGS__), values)

/* The same, in place, for a number that the host has. */
void heat_reduction_add(HeatReduction *reduction, HeatFold fold, double *value);

/* Collective. If a device has failed, its terms are NaN on all ranks. */
void heat_reduction_finish(HeatReduction *reduction);

#endif
