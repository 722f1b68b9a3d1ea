/* solidification.csv. Its rows are in the order of their times, and then of their cells, so the
 * file is the same on any split. The ranks' sorted rows are merged on rank 0, a few at a time. */
#include "run/run.h"

#include "base/c_locale.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUND_ROWS = 1 << 15, /* that rank 0 takes at once, unless there are very many ranks */
    LEAST_QUOTA = 64,     /* of each rank in a round */
    LINE_BYTES = 9 * 25
};

static int earlier_first(const void *one, const void *other)
{
    const HeatSolidification *a = one;
    const HeatSolidification *b = other;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->position > b->position) - (a->position < b->position);
}

/* Printing a number takes longer than a GPU takes to find it, so all threads help. */
static void print_rows(HeatSolver *run, const HeatSolidification *rows, int count, HeatError *error)
{
    char(*lines)[LINE_BYTES] = heat_allocate((size_t)count, sizeof *lines, error);
    if (!lines) {
        return;
    }
#pragma omp parallel num_threads(run->machine.device.threads) if (count > 256)
    {
        const locale_t locale = heat_c_locale_enter();
#pragma omp for
        for (int n = 0; n < count; n++) {
            const HeatSolidification *row = &rows[n];
            snprintf(lines[n], sizeof *lines, "%.12g,%.12g,%.12g,%.17g,%.17g,%.9g,%.9g,%.9g,%.9g\n",
                     row->at[0], row->at[1], row->at[2], row->melted_at, row->time,
                     row->cooling_rate, row->gradient[0], row->gradient[1], row->gradient[2]);
        }
        heat_c_locale_leave(locale);
    }
    for (int n = 0; n < count; n++) {
        heat_text_append(&run->records.solidification.pending, lines[n], strlen(lines[n]));
    }
    free(lines);
    heat_journal_flush(&run->records.solidification, false, &(HeatError){0});
}

typedef struct {
    const HeatSolidification *rows; /* this rank's that are left, in order */
    int64_t count, quota;
    HeatSolidification *gathered; /* on rank 0, as the next two are */
    int *bytes, *offsets;
} Merge;

/* How many of this rank's rows come before the first that any rank has no quota for. */
static int64_t count_ready(HeatComm *comm, const Merge *merge, bool *is_last)
{
    const HeatSolidification *held =
        merge->count > merge->quota ? &merge->rows[merge->quota] : NULL;
    double time = held ? -held->time : -INFINITY;
    heat_comm_max(comm, &time, 1);
    *is_last = time == -INFINITY;
    if (*is_last) {
        return merge->count;
    }
    double position = held && held->time == -time ? -(double)held->position : -INFINITY;
    heat_comm_max(comm, &position, 1);
    const HeatSolidification bound = {.time = -time, .position = (int64_t)-position};
    int64_t ready = 0;
    while (ready < merge->count && earlier_first(&merge->rows[ready], &bound) < 0) {
        ready++;
    }
    return ready;
}

static void merge_rows(HeatSolver *run, Merge *merge, HeatError *error)
{
    HeatComm *comm = &run->comm;
    const int size = sizeof *merge->rows;
    for (bool is_last = false; !is_last;) {
        const int ready = (int)count_ready(comm, merge, &is_last);
        int total = 0;
        MPI_Gather(&(int){ready * size}, 1, MPI_INT, merge->bytes, 1, MPI_INT, 0, comm->mpi);
        for (int rank = 0; comm->rank == 0 && rank < comm->size; rank++) {
            merge->offsets[rank] = total;
            total += merge->bytes[rank];
        }
        MPI_Gatherv(merge->rows, ready * size, MPI_BYTE, merge->gathered, merge->bytes,
                    merge->offsets, MPI_BYTE, 0, comm->mpi);
        merge->rows += ready;
        merge->count -= ready;
        if (total > 0) {
            qsort(merge->gathered, (size_t)(total / size), (size_t)size, earlier_first);
            print_rows(run, merge->gathered, total / size, error);
        }
    }
}

HeatStatus heat_solidification_add_rows(HeatSolver *run, HeatError *error)
{
    HeatComm *comm = &run->comm;
    HeatSolidification *rows = NULL;
    Merge merge = {.quota = heat_most(ROUND_ROWS / comm->size, LEAST_QUOTA)};
    heat_sim_take_solidifications(run->sim, &rows, &merge.count, error);
    const bool is_wanted = run->has_files && heat_comm_any(comm, merge.count > 0);
    if (is_wanted && comm->rank == 0) {
        merge.gathered = heat_allocate((size_t)(merge.quota * comm->size), sizeof *rows, error);
        merge.bytes = heat_allocate((size_t)comm->size, sizeof(int), error);
        merge.offsets = heat_allocate((size_t)comm->size, sizeof(int), error);
    }
    if (heat_comm_agree(comm, error) == HEAT_OK && is_wanted) {
        qsort(rows, (size_t)merge.count, sizeof *rows, earlier_first);
        merge.rows = rows;
        merge_rows(run, &merge, error);
        heat_comm_agree(comm, error);
    }
    free(rows);
    free(merge.gathered);
    free(merge.bytes);
    free(merge.offsets);
    return error->status;
}
