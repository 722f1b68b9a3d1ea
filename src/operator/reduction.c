#include "operator/reduction.h"

#include <assert.h>

HeatReduction heat_reduction_create(HeatDomain *domain)
{
    return (HeatReduction){.domain = domain,
                           .tallies = HEAT_ALLOCATE(domain->device, double, HEAT_REDUCTION_TERMS)};
}

void heat_reduction_destroy(HeatReduction *reduction)
{
    heat_device_free(reduction->domain->device, &reduction->tallies.span);
}

void heat_reduction_add(HeatReduction *reduction, HeatFold fold, double *value)
{
    assert(reduction->count < HEAT_REDUCTION_TERMS);
    reduction->terms[reduction->count].value = value;
    reduction->terms[reduction->count].fold = fold;
    reduction->terms[reduction->count++].is_on_device = false;
}

void heat_reduction_launch(HeatReduction *reduction, const HeatLaunch *launch, double *values)
{
    HeatLaunch own = *launch;
    own.result = heat_span_add(reduction->tallies.span, reduction->count * (int64_t)sizeof(double));
    const HeatKernelInfo kernel = heat_kernel_info(launch->kernel);
    for (int n = 0; n < kernel.tallies; n++) {
        heat_reduction_add(reduction, kernel.fold, &values[n]);
        reduction->terms[reduction->count - 1].is_on_device = true;
    }
    heat_device_launch(reduction->domain->device, &own);
}

/* Plain sums go as MPI_SUM, which a network may do in its switches. */
static void reduce_over_ranks(const HeatReduction *reduction, double *values)
{
    HeatCommTerm terms[HEAT_REDUCTION_TERMS];
    bool has_maxima = false;
    for (int n = 0; n < reduction->count; n++) {
        terms[n] = (HeatCommTerm){values[n], reduction->terms[n].fold == HEAT_MAX};
        has_maxima |= terms[n].is_max;
    }
    if (!has_maxima) {
        heat_comm_sum(reduction->domain->comm, values, reduction->count);
        return;
    }
    heat_comm_sum_and_max(reduction->domain->comm, terms, reduction->count);
    for (int n = 0; n < reduction->count; n++) {
        values[n] = terms[n].value;
    }
}

/* The terms pass through the host, since not every MPI that sends from a GPU can reduce there. */
void heat_reduction_finish(HeatReduction *reduction)
{
    HeatDevice *device = reduction->domain->device;
    const int count = reduction->count;
    double values[HEAT_REDUCTION_TERMS] = {0};
    const bool has_failed = heat_device_read(device, values, reduction->tallies.span,
                                             count * (int64_t)sizeof(double)) != HEAT_OK;
    for (int n = 0; n < count; n++) {
        if (!reduction->terms[n].is_on_device) {
            values[n] = *reduction->terms[n].value;
        } else if (has_failed) {
            values[n] = NAN;
        }
    }
    reduce_over_ranks(reduction, values);
    for (int n = 0; n < count; n++) {
        *reduction->terms[n].value = values[n];
    }
    reduction->count = 0;
}
