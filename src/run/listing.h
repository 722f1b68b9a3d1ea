/* The names of a run's files, and a list of those that a directory holds. A file of any other name
 * is the user's, and is never listed. Nothing here is collective. */
#ifndef HEAT_LISTING_H
#define HEAT_LISTING_H

#include "io/disk.h"

#define HEAT_RESULT_FILE "result.h5"
#define HEAT_RESULT_LINK "result.vtkhdf"
#define HEAT_RESULT_XDMF "result.xdmf" /* in place of the link, for a graded grid */
#define HEAT_PICTURE_FILE "result.png"
#define HEAT_TABLE_FILE "result.csv"
#define HEAT_SUMMARY_FILE "summary.json"
#define HEAT_STATUS_FILE "status.json"
#define HEAT_HISTORY_FILE "history.csv"
#define HEAT_HISTORY_PICTURE_FILE "history.png"
#define HEAT_SOLIDIFICATION_FILE "solidification.csv"
#define HEAT_BLOCKS_FILE "blocks.csv"
#define HEAT_SERIES_FILE "frames.vtkhdf.series"
#define HEAT_SERIES_XDMF "frames.xdmf" /* in place of that, for a graded grid */
#define HEAT_STARTED_FILE ".started"
#define HEAT_ENDED_FILE ".ended"

/* What a file's name gains when it is set aside. */
#define HEAT_DAMAGED_SUFFIX ".damaged"
#define HEAT_OLD_SUFFIX ".old"

enum {
    HEAT_LONGEST_NAME = 128 /* of a file of ours, temporary ones included */
};

/* Of two states of one step, the earlier kind was written later. */
typedef enum {
    HEAT_REPORT_FILE, /* the summary, the status, and views of the result */
    HEAT_RESULT_STATE,
    HEAT_CHECKPOINT_FILE,
    HEAT_FRAME_FILE,
    HEAT_ASIDE_FILE, /* an old history or frame, or a damaged state */
    HEAT_JOURNAL_FILE,
    HEAT_MANIFEST_FILE,
    HEAT_TEMPORARY_FILE /* a killed run was writing it */
} HeatFileKind;

typedef struct {
    HeatFileKind kind;
    int64_t step;    /* INT64_MAX if the name has none */
    bool is_damaged; /* for whoever has tried to read it to set */
    char name[HEAT_LONGEST_NAME];
} HeatEntry;

/* Start with {0}. */
typedef struct {
    HeatEntry *entries; /* the highest step first, and then by kind */
    size_t count;
} HeatListing;

/* Such as checkpoint-000000001200.h5. The name of HEAT_ASIDE_FILE is that of an old history. */
HeatPath heat_numbered_name(HeatFileKind kind, int64_t step);

/* Replaces `listing` with what is in `folder` now. */
HeatStatus heat_listing_read(HeatListing *listing, const char *folder, HeatError *error);
void heat_listing_free(HeatListing *listing);

/* Restores the order, after a step has been changed. */
void heat_listing_sort(HeatListing *listing);

/* The first entry of a kind, or NULL. */
HeatEntry *heat_listing_find(const HeatListing *listing, HeatFileKind kind);

/* Whether a run may be able to go on from it. */
static inline bool heat_entry_is_state(const HeatEntry *entry)
{
    return entry->kind == HEAT_RESULT_STATE || entry->kind == HEAT_CHECKPOINT_FILE ||
           entry->kind == HEAT_FRAME_FILE;
}

#endif
