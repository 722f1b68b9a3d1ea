/* A level's graph on the host, in compressed sparse rows, and its rows on their way to other ranks.
 * As on the device, rows count from 1. */
#ifndef HEAT_MULTIGRID_CSR_H
#define HEAT_MULTIGRID_CSR_H

#include "solver/multigrid/level.h"

enum {
    HEAT_NODE_NUMBERS = 5
};

/* A graph's sinks, the inverse of its diagonal, and its walls along each axis. */
HeatSpan heat_level_numbers(const HeatLevel *level, int which);

/* All 0 is the empty graph. */
typedef struct {
    int64_t rows, edge_count;
    uint32_t *first;
    HeatEdge *edges;
    float *numbers[HEAT_NODE_NUMBERS];
    HeatSite *sites;
} HeatCsr;

/* Destroy it even after a failure. */
HeatStatus heat_csr_download(const HeatLevel *level, HeatCsr *csr, HeatError *error);
void heat_csr_destroy(HeatCsr *csr);

/* In place of the level's own arrays. */
void heat_csr_upload(const HeatCsr *csr, HeatLevel *level);

/* Writes a row of the level's graph. Each edge names its far end by the owner's rank and number. */
void heat_csr_write_row(const HeatCsr *csr, const HeatLevel *level, HeatNode row, HeatMail *mail,
                        int rank);

/* Makes room for so many more rows, whose edges are in the mail. */
HeatStatus heat_csr_expect(HeatCsr *csr, int64_t rows, const HeatMail *mail);

/* Gives this rank's number for a node of any rank. */
typedef HeatNode HeatNumbering(void *context, HeatHaloItem node);

/* Appends the next row of a letter. */
void heat_csr_read_row(HeatCsr *csr, HeatMail *mail, int rank, HeatNumbering *number,
                       void *context);

#endif
