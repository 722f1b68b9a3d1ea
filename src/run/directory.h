/* A run's output directory: its name, its lock, and which of the files in it are ours. Only rank 0
 * calls these, and others' files are never touched. */
#ifndef HEAT_DIRECTORY_H
#define HEAT_DIRECTORY_H

#include "disk.h"
#include "options.h"

#define HEAT_RESULT_FILE "result.h5"
#define HEAT_RESULT_LINK "result.vtkhdf"
#define HEAT_PICTURE_FILE "result.png"
#define HEAT_TABLE_FILE "result.csv"
#define HEAT_SUMMARY_FILE "summary.json"
#define HEAT_HISTORY_FILE "history.csv"
#define HEAT_SERIES_FILE "frames.vtkhdf.series"
#define HEAT_ENDED_FILE ".ended" /* how the run ended, and its case; written last of all */
#define HEAT_STOP_FILE "STOP"

/* The files that are named by step, as checkpoint-000000001200.h5 is. */
typedef enum {
    HEAT_CHECKPOINT_FILE,
    HEAT_FRAME_FILE,
    HEAT_DAMAGED_FILE,     /* a checkpoint that a resumed run passed over */
    HEAT_OLD_HISTORY_FILE, /* the history up to a restart that changed the probes */
    HEAT_NUMBERED_FILES
} HeatNumberedFile;

typedef struct {
    HeatPath path;
    bool is_ours_to_name; /* the first unused default, which another run may yet take */
    bool is_locked;
    int lock;
} HeatDirectory;

/* These three are for any rank. */
HeatPath heat_numbered_name(HeatNumberedFile kind, int64_t step);
HeatPath heat_directory_file(const HeatDirectory *directory, const char *name);
HeatPath heat_directory_numbered(const HeatDirectory *directory, HeatNumberedFile kind,
                                 int64_t step);

/* Names the directory and, if it exists, locks it. It is bad input if it cannot be written, if
 * another run lives there, or if it holds an earlier run that the options do not let go. */
HeatStatus heat_directory_choose(HeatDirectory *directory, const HeatOptions *options,
                                 const HeatListener *warnings, HeatError *error);

/* Creates and locks it, if heat_directory_choose found none. */
HeatStatus heat_directory_create(HeatDirectory *directory, const HeatOptions *options,
                                 const HeatListener *warnings, HeatError *error);

void heat_directory_release(HeatDirectory *directory);

/* Whether it holds any of our files. */
bool heat_directory_has_run(const HeatDirectory *directory);

/* The step of the newest checkpoint before step `before`, or -1. */
int64_t heat_directory_checkpoint_before(const HeatDirectory *directory, int64_t before);

/* Whether `path` leads to one of our files in the directory. */
bool heat_directory_holds(const HeatDirectory *directory, const char *path);

/* What of an earlier run may stay. */
typedef struct {
    const char *source; /* the file that this run starts from, which always does; or NULL */
    int64_t step;       /* this run continues that one from here; -1 if it does not */
    bool is_resumed;    /* so later checkpoints are damaged ones, and are set aside */
} HeatKeep;

HeatStatus heat_directory_clear(const HeatDirectory *directory, HeatKeep keep, HeatError *error);

/* Removes the checkpoints before `step`, but for the newest of them. */
void heat_directory_prune(const HeatDirectory *directory, int64_t step);

#endif
