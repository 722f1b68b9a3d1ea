/* A text file that grows by a line at a time and goes on across restarts: history.csv, and the
 * list of frames. The first number on a line is its step. Not collective. */
#ifndef HEAT_JOURNAL_H
#define HEAT_JOURNAL_H

#include "disk.h"
#include "text.h"

/* Add lines to `pending`. They stay there until a write succeeds, so a disk that is full for a
 * while leaves no gap. */
typedef struct {
    HeatPath path;
    const char *trailer; /* follows the last line */
    HeatText pending;
    bool is_open;
    int descriptor;
    int64_t end;       /* of the last whole line in the file */
    int64_t last_step; /* of the last line, or -1; whoever adds a line sets it */
} HeatJournal;

/* Whether there is a file at `path` that begins with a whole line other than `header`. */
bool heat_journal_differs(const char *path, const char *header);

/* Keeps the file's whole lines up to step `until`, if it begins with the line `header`; or else
 * begins it anew. `trailer` must outlive the journal. */
HeatStatus heat_journal_open(HeatJournal *journal, const char *path, const char *header,
                             const char *trailer, int64_t until, HeatError *error);

/* These do nothing to a journal of {0}. With `sync`, the lines outlive the node. */
HeatStatus heat_journal_flush(HeatJournal *journal, bool sync, HeatError *error);
void heat_journal_close(HeatJournal *journal);

#endif
