#include "comm/comm.h"

#include "base/clock.h"
#include "base/portable.h"

#include <math.h>
#include <string.h>

HeatComm heat_comm_create(MPI_Comm parent)
{
    HeatComm comm = {0};
    MPI_Comm_dup(parent, &comm.mpi);
    MPI_Comm_rank(comm.mpi, &comm.rank);
    MPI_Comm_size(comm.mpi, &comm.size);
    return comm;
}

void heat_comm_destroy(HeatComm *comm)
{
    if (comm->size > 0) {
        MPI_Comm_free(&comm->mpi);
    }
    comm->size = 0;
}

static void reduce(HeatComm *comm, void *values, int count, MPI_Datatype type, MPI_Op operation)
{
    const double start = heat_clock_now();
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, comm->mpi);
    comm->reduce_seconds += heat_clock_now() - start;
    comm->reductions++;
}

HeatStatus heat_comm_agree(HeatComm *comm, HeatError *error)
{
    int first = error->status == HEAT_OK ? comm->size : comm->rank;
    reduce(comm, &first, 1, MPI_INT, MPI_MIN);
    if (first < comm->size) {
        MPI_Bcast(error, sizeof *error, MPI_BYTE, first, comm->mpi);
    }
    return error->status;
}

/* Turns doubles into integers of the same order, and back: the magnitude bits of a negative number
 * count the wrong way, so they are flipped. */
static void flip_negatives(double *values, int count)
{
    for (int n = 0; n < count; n++) {
        int64_t bits;
        memcpy(&bits, &values[n], sizeof bits);
        bits = bits < 0 ? bits ^ INT64_MAX : bits;
        memcpy(&values[n], &bits, sizeof bits);
    }
}

/* MPI_MAX on doubles may drop a NaN, and a ruined run would then "converge". As an integer, a NaN
 * with no sign is larger than infinity, and cannot be dropped. */
void heat_comm_max(HeatComm *comm, double *values, int count)
{
    for (int n = 0; n < count; n++) {
        values[n] = isnan(values[n]) ? fabs(values[n]) : values[n];
    }
    flip_negatives(values, count);
    reduce(comm, values, count, MPI_INT64_T, MPI_MAX);
    flip_negatives(values, count);
}

HeatBox heat_comm_join(HeatComm *comm, HeatBox box)
{
    double bounds[3][2]; /* minus the low end, and the high one */
    for (int axis = 0; axis < 3; axis++) {
        bounds[axis][0] = heat_box_is_empty(box) ? -INFINITY : -(double)box.lo[axis];
        bounds[axis][1] = heat_box_is_empty(box) ? -INFINITY : (double)box.hi[axis];
    }
    heat_comm_max(comm, (double *)bounds, 6);
    for (int axis = 0; axis < 3 && isfinite(bounds[axis][1]); axis++) {
        box = heat_box_slab(box, axis, (int64_t)-bounds[axis][0], (int64_t)bounds[axis][1]);
    }
    return box;
}

void heat_comm_sum(HeatComm *comm, double *values, int count)
{
    reduce(comm, values, count, MPI_DOUBLE, MPI_SUM);
}

static void combine_terms(void *from, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    const HeatCommTerm *theirs = from;
    HeatCommTerm *ours = into;
    for (int n = 0; n < *count; n++) {
        ours[n].value = ours[n].is_max ? heat_max_or_nan(theirs[n].value, ours[n].value)
                                       : theirs[n].value + ours[n].value;
    }
}

void heat_comm_sum_and_max(HeatComm *comm, HeatCommTerm *terms, int count)
{
    MPI_Op operation;
    MPI_Op_create(combine_terms, true, &operation);
    reduce(comm, terms, count, MPI_DOUBLE_INT, operation);
    MPI_Op_free(&operation);
}

void heat_comm_sum_integers(HeatComm *comm, uint64_t *values, int count)
{
    reduce(comm, values, count, MPI_UINT64_T, MPI_SUM);
}

bool heat_comm_any(HeatComm *comm, bool mine)
{
    int any = mine;
    reduce(comm, &any, 1, MPI_INT, MPI_LOR);
    return any;
}

void heat_comm_broadcast(HeatComm *comm, void *data, size_t bytes)
{
    MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, comm->mpi);
}
