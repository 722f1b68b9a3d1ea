/* The one place where a run removes or renames what is in its directory, and the rule for it.
 *
 * Without --overwrite, a run enters a directory only if that holds none of our files, or if it
 * resumes the run that wrote them. It then removes only
 *
 *   - reports, which it writes anew: the summary, the status, pictures, tables and the index;
 *   - rows and frames that it computes again with the same settings;
 *   - checkpoints beyond the newest N, once a newer one is whole;
 *   - temporary files.
 *
 * A result that is superseded becomes a checkpoint. Whatever else is in the way is set aside, under
 * a name that is not taken. docs/long-runs.md states this for users. Only rank 0 calls these. */
#ifndef HEAT_RETENTION_H
#define HEAT_RETENTION_H

#include "io/state/task.h"
#include "run/directory.h"

/* Start with the first three set, and the rest 0. It must not move. */
typedef struct {
    HeatDirectory *directory;
    const HeatListener *warnings;
    int keep; /* checkpoints */

    /* Steps, oldest first: those before `first` are gone, and those before `pruned` are going. The
     * directory is never listed again, which would cost a time in proportion to its frames. */
    int64_t *checkpoints;
    size_t first, pruned, count, capacity;
    HeatTask pruning;
} HeatRetention;

/* How a run follows on from the one whose files it finds. */
typedef struct {
    bool overwrites;
    int64_t step;              /* from which it goes on with that run; -1 if it replaces it whole */
    double time;               /* of that step */
    const HeatEntry *source;   /* the file that it starts from, if that is one of those found */
    bool keeps_result;         /* `source` is the result, and will be this run's too */
    int64_t repeats_until;     /* up to this step it computes what that run did; or -1 */
    double repeats_until_time; /* the same in seconds; or 0 */

    const char *history_header, *blocks_header;
    bool has_monitors;
    bool probes_moved; /* so a column of the same name holds something else */
    bool
        has_closing_row; /* at `step`, only because that run ended there. It moves to the new end */
} HeatSuccession;

/* Refuses, as bad input, a directory whose files the options do not let a run take over.
 * `has_manifest`: it says which run wrote them. */
HeatStatus heat_retention_admit(const HeatDirectory *directory, const HeatOptions *options,
                                bool has_manifest, HeatError *error);

/* Applies the rule to the files that were found. If it is cut short, --resume still works. */
HeatStatus heat_retention_take_over(HeatRetention *retention, const HeatSuccession *succession,
                                    HeatError *error);

/* For a run that goes on after it has written its summary. `result_step` is -1 with no result. */
HeatStatus heat_retention_supersede(HeatRetention *retention, int64_t result_step,
                                    HeatError *error);

/* Notes that a checkpoint is whole, and begins to remove old ones in the background. */
void heat_retention_add_checkpoint(HeatRetention *retention, int64_t step);
void heat_retention_wait(HeatRetention *retention);

/* The step of the newest checkpoint, or -1. */
int64_t heat_retention_newest(const HeatRetention *retention);

void heat_retention_close(HeatRetention *retention);

#endif
