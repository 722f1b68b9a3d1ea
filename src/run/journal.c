#include "run/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Goes through the lines of a journal. */
typedef struct {
    FILE *file;
    char *line;
    size_t capacity;
    int64_t step; /* of the line */
    int64_t end;  /* of the line, in the file */
    bool is_foreign;
} Cursor;

static ssize_t read_line(Cursor *cursor)
{
    char *line = cursor->line;
    size_t capacity = cursor->capacity;
    const ssize_t length = cursor->file ? getline(&line, &capacity, cursor->file) : -1;
    cursor->line = line;
    cursor->capacity = capacity;
    return length;
}

/* After this, `line` is the header; or else `end` is 0, and there are no lines. */
static void open_cursor(Cursor *cursor, const char *path, const char *header)
{
    *cursor = (Cursor){.step = -1};
    cursor->file = fopen(path, "re");
    if (read_line(cursor) > 0) {
        cursor->is_foreign = strcmp(cursor->line, header) != 0;
        cursor->end = cursor->is_foreign ? 0 : (int64_t)strlen(header);
    }
}

/* It skips what is no whole line: a killed run may leave half of one, and a dead node zeros. */
static bool next_line(Cursor *cursor)
{
    ssize_t length = 0;
    int64_t end = cursor->end;
    while (end > 0 && (length = read_line(cursor)) > 0) {
        const char *line = cursor->line;
        const char *digits = strpbrk(line, "0123456789");
        end += length;
        if (digits && line[length - 1] == '\n' && strlen(line) == (size_t)length) {
            cursor->step = strtoll(digits, NULL, 10);
            cursor->end = end;
            return true;
        }
    }
    return false;
}

static void close_cursor(Cursor *cursor)
{
    free(cursor->line);
    if (cursor->file) {
        fclose(cursor->file);
    }
}

HeatJournalExtent heat_journal_measure(const char *path, const char *header)
{
    Cursor cursor;
    open_cursor(&cursor, path, header);
    while (next_line(&cursor)) {
    }
    close_cursor(&cursor);
    return (HeatJournalExtent){cursor.is_foreign, cursor.step, cursor.end};
}

void heat_journal_read(const char *path, const char *header, HeatLineFilter filter)
{
    Cursor cursor;
    open_cursor(&cursor, path, header);
    while (next_line(&cursor)) {
        filter.keeps(filter.context, cursor.step, cursor.line);
    }
    close_cursor(&cursor);
}

HeatStatus heat_journal_copy(const char *from, const char *to, const char *header,
                             const char *trailer, HeatLineFilter filter, HeatError *error)
{
    Cursor cursor;
    open_cursor(&cursor, from, header);
    HeatDraft draft;
    if (heat_draft_open(&draft, to, error) == HEAT_OK) {
        fputs(header, draft.file);
        while (next_line(&cursor)) {
            if (filter.keeps(filter.context, cursor.step, cursor.line)) {
                fputs(cursor.line, draft.file);
            }
        }
        fputs(trailer, draft.file);
        if (ferror(draft.file) || !cursor.file || ferror(cursor.file)) {
            heat_draft_fail(&draft, error);
        }
    }
    close_cursor(&cursor);
    return heat_draft_close(&draft, error);
}

/* The mark before a sign keeps a spreadsheet from taking the name for a formula. */
void heat_journal_add_column(HeatText *header, const char *name)
{
    HeatText clean = {0};
    heat_text_add_printable(&clean, name);
    const char *letters = heat_text_get(&clean);
    const char *quote = strpbrk(letters, ",\"") ? "\"" : "";
    heat_text_add(header, ",%s%s", quote, strspn(letters, "=+-@") > 0 ? "'" : "");
    for (; *letters; letters++) {
        heat_text_add(header, *letters == '"' ? "\"%c" : "%c", *letters);
    }
    heat_text_add(header, "%s", quote);
    heat_text_free(&clean);
}

HeatStatus heat_journal_open(HeatJournal *journal, const char *path, const char *header,
                             const char *trailer, HeatError *error)
{
    const HeatJournalExtent extent = heat_journal_measure(path, header);
    *journal = (HeatJournal){.path = heat_path_format("%s", path),
                             .trailer = trailer,
                             .end = extent.end,
                             .last_step = extent.last_step};
    journal->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    journal->is_open = journal->descriptor >= 0;
    if (!journal->is_open || ftruncate(journal->descriptor, journal->end) != 0) {
        return heat_disk_report(errno, path, error);
    }
    if (journal->end == 0) {
        heat_text_add(&journal->pending, "%s", header);
    }
    return HEAT_OK;
}

HeatStatus heat_journal_flush(HeatJournal *journal, bool sync, HeatError *error)
{
    if (!journal->is_open) {
        return HEAT_OK;
    }
    const int64_t bytes = (int64_t)journal->pending.length;
    int failure =
        journal->pending.failed
            ? ENOMEM
            : heat_disk_write(journal->descriptor, journal->pending.chars, bytes, journal->end);
    if (!failure) {
        journal->end += bytes;
        heat_text_free(&journal->pending);
        failure = heat_disk_write(journal->descriptor, journal->trailer,
                                  (int64_t)strlen(journal->trailer), journal->end);
    }
    if (!failure && sync && fsync(journal->descriptor) != 0) {
        failure = errno;
    }
    return heat_disk_report(failure, journal->path.chars, error);
}

void heat_journal_close(HeatJournal *journal)
{
    if (journal->is_open) {
        close(journal->descriptor);
    }
    heat_text_free(&journal->pending);
    journal->is_open = false;
}
