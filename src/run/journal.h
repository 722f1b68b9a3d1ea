/* A text file that grows by a line at a time and goes on across restarts: history.csv, the list
 * of frames and others. The first number on a line is its step, in those that have steps. Not
 * collective. */
#ifndef HEAT_JOURNAL_H
#define HEAT_JOURNAL_H

#include "base/text.h"
#include "io/disk.h"

/* Around the list of frames. Each of its lines begins with a comma, but the first with a space. */
#define HEAT_SERIES_HEADER "{\"file-series-version\": \"1.0\", \"files\": [\n"
#define HEAT_SERIES_TRAILER "]}\n"

#define HEAT_SOLIDIFICATION_HEADER "x,y,z,tm,tl,cr,Gx,Gy,Gz\n"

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

typedef struct {
    bool is_foreign;   /* the file begins with something other than the header */
    int64_t last_step; /* -1 if it has no line but that, or is missing */
    int64_t end;       /* of the last whole line */
} HeatJournalExtent;

HeatJournalExtent heat_journal_measure(const char *path, const char *header);

/* `keeps` may change the line's characters, but not their number. */
typedef struct {
    bool (*keeps)(void *context, int64_t step, char *line);
    void *context;
} HeatLineFilter;

/* Shows the filter each line after the header. */
void heat_journal_read(const char *path, const char *header, HeatLineFilter filter);

/* Replaces `to`, all at once, by some of the lines of `from`. The two may be one file. */
HeatStatus heat_journal_copy(const char *from, const char *to, const char *header,
                             const char *trailer, HeatLineFilter filter, HeatError *error);

/* Adds a comma and a user's name to a header of CSV, as text that stays one cell. */
void heat_journal_add_column(HeatText *header, const char *name);

/* Goes on after the file's last whole line, if it begins with the line `header`; or else begins it
 * anew. `trailer` must outlive the journal. */
HeatStatus heat_journal_open(HeatJournal *journal, const char *path, const char *header,
                             const char *trailer, HeatError *error);

/* These do nothing to a journal of {0}. With `sync`, the lines outlive the node. */
HeatStatus heat_journal_flush(HeatJournal *journal, bool sync, HeatError *error);
void heat_journal_close(HeatJournal *journal);

#endif
