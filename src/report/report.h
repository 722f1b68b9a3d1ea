/* What a run tells a person, and what it tells a script. Each function adds whole lines to a text
 * and does nothing else. Call them on rank 0, which alone knows where every rank is. */
#ifndef HEAT_REPORT_H
#define HEAT_REPORT_H

#include "base/text.h"
#include "decomposition/placement.h"
#include "report/times.h"
#include "sim/sim.h"

/* A view of a run; it owns nothing. A plan has no `info` and no `state`. */
typedef struct {
    const HeatCase *problem;
    const HeatDecomp *decomp;
    const HeatPlacement *placement;
    const HeatSimInfo *info;
    const HeatState *state;
    int64_t bytes_per_rank; /* on the fullest device: an estimate, and at the end measured */

    /* Known at the end. A run that failed may leave the first three NULL. */
    const HeatDiagnostics *diagnostics;
    const double *probes, *monitors; /* one for each of the case's */
    const double *blocks;            /* as from heat_sim_read_blocks */
    HeatTimes times;
    const char *stopped_by;   /* "the wall time", "a signal": why a state is still HEAT_RUNNING */
    bool wall_time_too_short; /* it stopped the run, and had left hardly any time for steps */
    const char *failure;      /* the message, if the run failed */
} HeatReport;

/* The case, the split, the back end, the halo, the placement table and remarks on it. */
void heat_report_header(const HeatReport *report, HeatText *text);

/* How the run ended, the temperatures, the probes and the heat flows. */
void heat_report_answer(const HeatReport *report, HeatText *text);

/* The table of where the time went. */
void heat_report_times(const HeatReport *report, HeatText *text);

/* "converged", "finished", "not_converged", "stopped" or "failed". */
const char *heat_report_status(const HeatReport *report);

/* The content of summary.json. */
void heat_report_summary(const HeatReport *report, HeatText *text);

/* For --version: the version, the compiler, the libraries and the back ends. Needs no MPI_Init. */
void heat_report_version(HeatText *text);

#endif
