/* The communicator: reductions, and agreeing on errors. Every function here is collective. */
#ifndef HEAT_COMM_H
#define HEAT_COMM_H

#include "base/box.h"
#include "base/status.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    MPI_Comm mpi; /* our own duplicate: its messages cannot meet the caller's */
    int rank, size;
    int64_t reductions;    /* calls of MPI_Allreduce so far */
    double reduce_seconds; /* spent in them */
} HeatComm;

HeatComm heat_comm_create(MPI_Comm parent);
void heat_comm_destroy(HeatComm *comm);

/* If any rank has recorded a failure, all get that of the lowest such rank. Returns the status.
 * Call it between whatever may fail on one rank alone and the next collective call. */
HeatStatus heat_comm_agree(HeatComm *comm, HeatError *error);

/* In place, in one MPI_Allreduce each. A NaN on any rank gives NaN on all. */
void heat_comm_max(HeatComm *comm, double *values, int count);

/* The smallest box that holds all ranks' cells. */
HeatBox heat_comm_join(HeatComm *comm, HeatBox box);
void heat_comm_sum(HeatComm *comm, double *values, int count);

/* A number to be summed over the ranks, or their largest taken. Laid out as MPI_DOUBLE_INT. */
typedef struct {
    double value;
    int is_max;
} HeatCommTerm;

/* Sums and maxima together, in place and in one MPI_Allreduce. It keeps a NaN too. */
void heat_comm_sum_and_max(HeatComm *comm, HeatCommTerm *terms, int count);

/* In place, modulo 2^64. */
void heat_comm_sum_integers(HeatComm *comm, uint64_t *values, int count);

bool heat_comm_any(HeatComm *comm, bool mine);

/* From rank 0. Under 2 GiB. */
void heat_comm_broadcast(HeatComm *comm, void *data, size_t bytes);

#endif
