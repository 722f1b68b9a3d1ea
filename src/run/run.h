/* A run: a sim, and the files and clocks around it. The parts with headers of their own know
 * nothing of this struct. Those that tie them to the sim each have a section here. Functions are
 * collective unless they say otherwise, and those that can fail return the same status on every
 * rank. */
#ifndef HEAT_RUN_H
#define HEAT_RUN_H

#include "decomposition/machine.h"
#include "io/state/state_file.h"
#include "report/report.h"
#include "run/deadline.h"
#include "run/idle.h"
#include "run/journal.h"
#include "run/manifest.h"
#include "run/pace.h"
#include "run/retention.h"
#include "run/watch.h"

typedef enum {
    HEAT_GO_ON,
    HEAT_STOP_FOR_TIME,
    HEAT_STOP_FOR_FILE,
    HEAT_STOP_FOR_CALLER
} HeatStop;

/* Where the run started from. */
typedef struct {
    HeatPath path; /* empty: from the case's initial state */
    bool is_resumed, is_result;
    HeatEntry *entry; /* on rank 0, of the file that it resumes from, until it has taken over */
    int64_t step;
    char *case_text; /* the file's */
    double read_seconds;
    double write_seconds; /* that the file says it took; or 0 */
    HeatInputSums inputs;
    HeatManifest manifest; /* as it was found */
    bool follows_manifest; /* this run's body has been found to be that one's */
} HeatOrigin;

/* When a record is next due: at a step, or at a time where steps are not known ahead. */
typedef struct {
    int64_t step; /* or INT64_MAX */
    double time;  /* or infinity */
} HeatAlarm;

typedef struct {
    HeatJournal journal; /* on rank 0 */
    double next;         /* the time of its next row */
    double *earlier;     /* the means when they were last read; NULL if there is no blocks.csv */
    int64_t earlier_step;
    double earlier_time;
} HeatBlockRecords;

typedef struct {
    HeatJournal history, series, solidification; /* on rank 0, as the next two are */
    HeatText kept_history;                       /* for heat_solver_history */
    int64_t kept_step;                           /* of its last row */
    HeatBlockRecords blocks;
    HeatAlarm alarms[HEAT_SERIES_COUNT];
    double flushed_at;
    bool has_warned;
} HeatRecords;

typedef struct {
    HeatStateWriter *writer; /* of the one that is under way in the background, or NULL */
    int64_t writer_step;
    double writer_stall;
    bool has_present_state; /* the last one is of the fields as they are now */
    bool lacks_memory;      /* for a snapshot, the last time */
    bool is_requested;      /* by a CHECKPOINT file, and not yet begun */
    bool serves_request;    /* the one that is under way does */
    double begun_at;        /* the last one, or else the run */
} HeatCheckpoints;

struct HeatSolver {
    HeatComm comm;
    HeatOptions *options;
    bool is_program; /* the process is ours: it may be bound, and a run always leaves files */
    HeatListener reports, warnings; /* deaf but on rank 0 */

    HeatCase *problem;
    HeatDecomp decomp;
    HeatMachine machine;
    HeatIdle idle;
    HeatSim *sim;
    int64_t bytes_per_rank;
    HeatOrigin origin;

    bool has_files;
    HeatDirectory directory;
    HeatRetention retention; /* on rank 0, as the next two are */
    HeatWatch watch;
    int64_t result_step; /* of result.h5, or -1 */
    bool has_ending;     /* the directory may hold a summary or a result */
    HeatRecords records;
    HeatCheckpoints checkpoints;

    HeatPace pace;
    HeatProgress progress;
    HeatStop stop;
    HeatDeadline deadline;
    bool wall_time_too_short; /* and it has stopped the run */
    int slowest_rank;
    double setup_seconds, io_seconds;

    double *readings;       /* as heat_sim_read gives them */
    double *block_readings; /* and as heat_sim_read_blocks does */
    HeatText summary;
    HeatError failure; /* once a step or the device has failed, nothing more can be done */
};

/* ---- solver.c ---- */

/* Everything up to the first step, but it changes no file. Destroy `*created` even on failure. */
HeatStatus heat_run_prepare(MPI_Comm comm, const HeatOptions *options, bool is_program,
                            HeatSolver **created, HeatError *error);

/* Takes over the output directory, and prints the header. */
HeatStatus heat_run_begin(HeatSolver *run, HeatError *error);

/* Reports and frees a text that is for people: not under --quiet or --json. Not collective. */
void heat_run_say(const HeatSolver *run, HeatText *text);

/* How most of heat.h's calls on a solver begin: it sets `error` to an earlier call's failure, if
 * there was one, and takes back what views have lent. */
HeatStatus heat_run_enter(HeatSolver *run, HeatError *error);

/* ---- origin.c: the case and the sim, from the start or from a file ---- */

HeatStatus heat_origin_start(HeatSolver *run, HeatError *error);

/* ---- succession.c: following on from the run that is in the directory ---- */

/* Whether --resume finds nothing left to do. If so, says so, and sets run->progress.state and
 * run->summary to what they were at the end. */
bool heat_succession_is_done(HeatSolver *run);

/* The first change to the disk: it comes only when no input can turn out bad. */
HeatStatus heat_succession_take_over(HeatSolver *run, HeatError *error);

/* For a solver that steps again after it has stopped or ended. */
HeatStatus heat_succession_reopen(HeatSolver *run, HeatError *error);

/* Not collective: for rank 0. */
HeatStatus heat_succession_save_manifest(const HeatSolver *run, HeatSolverState state,
                                         HeatError *error);

/* ---- loop.c ---- */

void heat_loop_start(HeatSolver *run);

/* Steps until step `until`, the end of the run, or run->stop. */
HeatStatus heat_loop_advance(HeatSolver *run, int64_t until, HeatError *error);

/* Not collective. Showing updates too, and returns whether the caller wants a stop. */
void heat_loop_update_progress(HeatSolver *run);
bool heat_loop_show_progress(HeatSolver *run);

/* The loop does this as it goes, but not after its last batch. */
void heat_loop_find_slowest_rank(HeatSolver *run);

/* For status.json. Not collective. */
HeatRunStatus heat_loop_status(const HeatSolver *run);

/* ---- blocks.c: blocks.csv ---- */

HeatText heat_blocks_header(const HeatCase *problem);

/* Collective, after the alarms are set. The second adds whatever rows are due. */
HeatStatus heat_blocks_open(HeatSolver *run, HeatError *error);
void heat_blocks_add(HeatSolver *run);

/* ---- history.c: history.csv and history.png ---- */

/* The first line. Not collective. */
HeatText heat_history_header(const HeatCase *problem);

/* Adds the row of the start too, if one is due. */
HeatStatus heat_history_open(HeatSolver *run, HeatError *error);
HeatStatus heat_history_add_row(HeatSolver *run, HeatError *error);

/* From the rows that are in the file, if the case wants the picture. */
HeatStatus heat_history_draw(HeatSolver *run, HeatError *error);

/* ---- solidification_file.c ---- */

/* Takes the sim's events, and adds them to the file if the run has one. */
HeatStatus heat_solidification_add_rows(HeatSolver *run, HeatError *error);

/* ---- records.c: what is due, and frames ---- */

HeatStatus heat_records_open(HeatSolver *run, HeatError *error);
void heat_records_close(HeatSolver *run); /* not collective */

/* Opens one of the run's CSV files, if it has files, and frees the header. */
HeatStatus heat_records_open_csv(HeatSolver *run, HeatJournal *journal, const char *name,
                                 HeatText header, HeatError *error);

/* The time that the run has reached, or falls short of only by rounding. Not collective. */
double heat_records_time_reached(const HeatSolver *run);

/* The next step that is known to have a record; and whether a case's history has a row at a state
 * even if the run goes on. Not collective. */
int64_t heat_records_next(const HeatSolver *run);
bool heat_records_has_row(const HeatCase *problem, const HeatState *state);

/* Records the present step, if it is due or the run's last. A file that fails only warns. */
HeatStatus heat_records_add(HeatSolver *run, HeatError *error);

/* Puts what has been recorded on the disk. Not collective: only rank 0 can fail. */
HeatStatus heat_records_sync(HeatSolver *run, HeatError *error);

/* ---- checkpoints.c ---- */

/* The present state, for heat_state_write. `to_view` adds what only a viewer needs. */
HeatFileContents heat_checkpoints_contents(HeatSolver *run, bool to_view);

/* Begins one, in the background if memory allows. A failure only warns. */
void heat_checkpoints_begin(HeatSolver *run, bool may_overlap);

/* Completes the one in the background, if there is one. A failure only warns. */
void heat_checkpoints_finish(HeatSolver *run);

/* Makes sure that the present step has one. */
HeatStatus heat_checkpoints_save(HeatSolver *run, HeatError *error);

/* The seconds to keep in hand for writing before a deadline. Not collective. */
double heat_checkpoints_margin(const HeatSolver *run);

/* ---- ending.c: the results and the summary ---- */

/* What is known from the start. Not collective. */
HeatReport heat_ending_report(const HeatSolver *run);

/* Writes what a run leaves when it has ended, stopped, or failed with `error`. */
HeatStatus heat_ending_write(HeatSolver *run, HeatError *error);

/* Sets run->summary for the present state. */
HeatStatus heat_ending_summarise(HeatSolver *run, HeatError *error);

#endif
