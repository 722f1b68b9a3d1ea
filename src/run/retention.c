#include "run/retention.h"

#include "base/c_locale.h"
#include "io/state/xdmf.h"
#include "run/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Who may enter ---- */

/* The first file that may be the user's own, in a directory that names no run. Release 0.1.0 wrote
 * no manifest at the start, so all that tells of its killed run may be a lock beside the journals.
 */
static const HeatEntry *find_stranger(const HeatDirectory *directory, const HeatOptions *options)
{
    const bool was_killed = directory->has_stale_lock && heat_options_has_case(options);
    const HeatEntry *stranger = NULL;
    for (size_t n = 0; n < directory->found.count; n++) {
        const HeatEntry *entry = &directory->found.entries[n];
        if (heat_entry_is_state(entry)) {
            return NULL; /* it carries its case, or else is refused when it is read */
        }
        const bool is_ours =
            entry->kind == HEAT_TEMPORARY_FILE || (was_killed && entry->kind == HEAT_JOURNAL_FILE);
        stranger = stranger || is_ours ? stranger : entry;
    }
    return stranger;
}

HeatStatus heat_retention_admit(const HeatDirectory *directory, const HeatOptions *options,
                                bool has_manifest, HeatError *error)
{
    if (options->overwrite || directory->found.count == 0) {
        return HEAT_OK;
    }
    if (!options->resume) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s holds an earlier run: give --resume to go on with it, --overwrite to "
                         "replace it, or another --output",
                         directory->path.chars);
    }
    const HeatEntry *stranger = has_manifest ? NULL : find_stranger(directory, options);
    if (stranger) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s holds %s, but no run to resume: give --overwrite to replace the file, "
                         "or another --output",
                         directory->path.chars, stranger->name);
    }
    return HEAT_OK;
}

/* ---- Removing and renaming ---- */

static HeatStatus discard(const HeatRetention *retention, const char *name, HeatError *error)
{
    const HeatPath path = heat_directory_file(retention->directory, name);
    if (unlink(path.chars) != 0 && errno != ENOENT) {
        return heat_fail(error, HEAT_FAILED, "cannot remove %s: %s", path.chars, strerror(errno));
    }
    return HEAT_OK;
}

static HeatStatus move(const HeatRetention *retention, const char *name, const HeatPath *to,
                       HeatError *error)
{
    const HeatPath from = heat_directory_file(retention->directory, name);
    return heat_disk_report(heat_disk_publish(from.chars, to->chars), to->chars, error);
}

/* The path of `name` and `suffix`, with "-2", "-3" and so on before the first dot if it is taken.
 */
static HeatPath unused_path(const HeatRetention *retention, const char *name, const char *suffix)
{
    const char *folder = retention->directory->path.chars;
    const int stem = (int)strcspn(name, ".");
    HeatPath path = heat_path_format("%s/%s%s", folder, name, suffix);
    struct stat file;
    for (int copy = 2; lstat(path.chars, &file) == 0; copy++) {
        path = heat_path_format("%s/%.*s-%d%s%s", folder, stem, name, copy, name + stem, suffix);
    }
    return path;
}

static HeatStatus set_aside(const HeatRetention *retention, const char *name, const char *suffix,
                            HeatError *error)
{
    const HeatPath aside = unused_path(retention, name, suffix);
    return move(retention, name, &aside, error);
}

/* ---- Checkpoints ---- */

int64_t heat_retention_newest(const HeatRetention *retention)
{
    return retention->count > 0 ? retention->checkpoints[retention->count - 1] : -1;
}

/* One that there is no memory to remember is never removed, which is the safe side. */
static void remember(HeatRetention *retention, int64_t step)
{
    if (retention->count == retention->capacity) {
        const size_t capacity = 2 * retention->capacity + 16;
        int64_t *grown = realloc(retention->checkpoints, capacity * sizeof *grown);
        if (!grown) {
            return;
        }
        retention->checkpoints = grown;
        retention->capacity = capacity;
    }
    if (step > heat_retention_newest(retention)) {
        retention->checkpoints[retention->count++] = step;
    }
}

/* Freeing a large file's blocks takes long enough to be worth a thread. */
static void prune(void *context)
{
    HeatRetention *retention = context;
    for (; retention->first < retention->pruned; retention->first++) {
        const HeatPath path = heat_directory_numbered(retention->directory, HEAT_CHECKPOINT_FILE,
                                                      retention->checkpoints[retention->first]);
        unlink(path.chars);
    }
}

void heat_retention_add_checkpoint(HeatRetention *retention, int64_t step)
{
    heat_retention_wait(retention);
    remember(retention, step);
    if (retention->count - retention->first > (size_t)retention->keep) {
        retention->pruned = retention->count - (size_t)retention->keep;
        heat_task_start(&retention->pruning, prune, retention);
    }
}

void heat_retention_wait(HeatRetention *retention)
{
    heat_task_wait(&retention->pruning);
}

void heat_retention_close(HeatRetention *retention)
{
    heat_retention_wait(retention);
    free(retention->checkpoints);
    *retention = (HeatRetention){0};
}

/* ---- Results ---- */

static HeatStatus demote_result(const HeatRetention *retention, int64_t step, HeatError *error)
{
    const HeatPath path = heat_directory_numbered(retention->directory, HEAT_CHECKPOINT_FILE, step);
    return move(retention, HEAT_RESULT_FILE, &path, error);
}

/* The summary goes first: a directory that has one is complete. */
static HeatStatus discard_reports(const HeatRetention *retention, HeatError *error)
{
    static const char *const names[] = {
        HEAT_SUMMARY_FILE, HEAT_STATUS_FILE, HEAT_PICTURE_FILE, HEAT_HISTORY_PICTURE_FILE,
        HEAT_TABLE_FILE,   HEAT_RESULT_LINK, HEAT_RESULT_XDMF};
    for (int n = 0; n < HEAT_LENGTH(names); n++) {
        HEAT_TRY(discard(retention, names[n], error));
    }
    return HEAT_OK;
}

HeatStatus heat_retention_supersede(HeatRetention *retention, int64_t result_step, HeatError *error)
{
    HEAT_TRY(discard_reports(retention, error));
    if (result_step >= 0) {
        HEAT_TRY(demote_result(retention, result_step, error));
        heat_retention_add_checkpoint(retention, result_step);
    }
    return HEAT_OK;
}

/* ---- Taking over ---- */

typedef enum {
    KEEP,
    DISCARD,
    DEMOTE,
    MARK_DAMAGED,
    MARK_OLD
} Fate;

static Fate fate_of_result(const HeatEntry *result, const HeatSuccession *run)
{
    if (result == run->source) {
        return run->keeps_result ? KEEP : DEMOTE;
    }
    /* A checkpoint of its own step that was written after it is the same state, or a later one. */
    const bool is_duplicate = run->source && run->source->kind == HEAT_CHECKPOINT_FILE &&
                              run->source->step == result->step;
    return run->overwrites || is_duplicate ? DISCARD : DEMOTE;
}

static Fate fate_of(const HeatEntry *entry, const HeatSuccession *run)
{
    if (entry->kind == HEAT_TEMPORARY_FILE || run->step < 0) {
        return entry == run->source ? KEEP : DISCARD;
    }
    if (entry->is_damaged) {
        return MARK_DAMAGED;
    }
    if (entry->kind == HEAT_RESULT_STATE) {
        return fate_of_result(entry, run);
    }
    if (entry->kind == HEAT_JOURNAL_FILE || entry->kind == HEAT_MANIFEST_FILE ||
        entry->step <= run->step || entry == run->source) {
        return KEEP;
    }
    if (run->overwrites) {
        return DISCARD;
    }
    /* A resumed run starts from the newest state, so a later frame is a light one. It stays until
     * its new self replaces it, unless the run takes another course. */
    return entry->kind == HEAT_FRAME_FILE && run->repeats_until < 0 ? MARK_OLD : KEEP;
}

static HeatStatus settle(const HeatRetention *retention, const HeatEntry *entry, Fate fate,
                         HeatError *error)
{
    switch (fate) {
    case DISCARD:
        return discard(retention, entry->name, error);
    case MARK_DAMAGED:
        return set_aside(retention, entry->name, HEAT_DAMAGED_SUFFIX, error);
    case MARK_OLD:
        return set_aside(retention, entry->name, HEAT_OLD_SUFFIX, error);
    default:
        return HEAT_OK;
    }
}

/* The newest go first, so that what is left is always the beginning of a run. The result is
 * demoted last, since a damaged checkpoint may still have the name that it needs. */
static HeatStatus settle_files(HeatRetention *retention, const HeatSuccession *run,
                               HeatError *error)
{
    const HeatListing *found = &retention->directory->found;
    const HeatEntry *demoted = NULL;
    for (size_t n = 0; n < found->count; n++) {
        const HeatEntry *entry = &found->entries[n];
        const Fate fate = entry->kind == HEAT_REPORT_FILE ? KEEP : fate_of(entry, run);
        demoted = fate == DEMOTE ? entry : demoted;
        HEAT_TRY(settle(retention, entry, fate, error));
    }
    for (size_t n = found->count; n-- > 0;) {
        const HeatEntry *entry = &found->entries[n];
        if (entry == demoted ||
            (entry->kind == HEAT_CHECKPOINT_FILE && fate_of(entry, run) == KEEP)) {
            remember(retention, entry->step);
        }
    }
    if (demoted) {
        HEAT_TRY(demote_result(retention, demoted->step, error));
        heat_retention_add_checkpoint(retention, demoted->step);
    }
    return HEAT_OK;
}

/* ---- Journals ---- */

typedef struct {
    int64_t first, last;
} Steps;

static bool is_among(void *context, int64_t step, char *line)
{
    (void)line;
    const Steps *steps = context;
    return step >= steps->first && step <= steps->last;
}

static HeatStatus trim_history(const HeatRetention *retention, const HeatSuccession *run,
                               HeatError *error)
{
    const HeatPath path = heat_directory_file(retention->directory, HEAT_HISTORY_FILE);
    const HeatPath name = heat_numbered_name(HEAT_ASIDE_FILE, run->step);
    const HeatPath aside = unused_path(retention, name.chars, "");
    const char *header = run->history_header;
    const HeatJournalExtent history = heat_journal_measure(path.chars, header);
    if (history.is_foreign || (run->probes_moved && history.last_step >= 0)) {
        HEAT_TRY(move(retention, HEAT_HISTORY_FILE, &aside, error));
        heat_tell(retention->warnings, "the %s have changed: the history so far is now in %s",
                  run->has_monitors ? "probes or monitors" : "probes", aside.chars);
        return HEAT_OK;
    }
    if (!run->overwrites && history.last_step > heat_most(run->step, run->repeats_until)) {
        Steps later = {run->step + 1, INT64_MAX};
        HEAT_TRY(heat_journal_copy(path.chars, aside.chars, header, "",
                                   (HeatLineFilter){is_among, &later}, error));
        heat_tell(retention->warnings,
                  "this run may not compute the history after step %" PRId64
                  " as it was: those rows are now in %s",
                  run->step, aside.chars);
    }
    Steps kept = {0, run->step - run->has_closing_row};
    return history.last_step <= kept.last
               ? HEAT_OK
               : heat_journal_copy(path.chars, path.chars, header, "",
                                   (HeatLineFilter){is_among, &kept}, error);
}

/* The rows whose time, in a column counted from 0, lies on one side of a restart's. */
typedef struct {
    int column;
    double time;
    bool are_later;
    int64_t count; /* so far */
} TimedRows;

static bool is_on_side(void *context, int64_t step, char *line)
{
    (void)step;
    TimedRows *rows = context;
    for (int column = 0; column < rows->column && *line; column += *line++ == ',') {
    }
    const bool is_wanted = (strtod(line, NULL) > rows->time) == rows->are_later;
    rows->count += is_wanted;
    return is_wanted;
}

/* As trim_history, for STEM.csv, whose rows have a time and no step. */
static HeatStatus trim_by_time(const HeatRetention *retention, const HeatSuccession *run,
                               const char *stem, const char *header, int column, HeatError *error)
{
    const HeatPath name = heat_path_format("%s.csv", stem);
    const HeatPath path = heat_directory_file(retention->directory, name.chars);
    const HeatPath numbered = heat_path_format("%s-%012" PRId64 ".csv", stem, run->step);
    const HeatPath aside = unused_path(retention, numbered.chars, "");
    if (heat_journal_measure(path.chars, header).is_foreign) {
        heat_tell(retention->warnings, "%s has other columns, and is now %s", path.chars,
                  aside.chars);
        return move(retention, name.chars, &aside, error);
    }
    const locale_t locale = heat_c_locale_enter();
    TimedRows later = {column, run->time, true, 0};
    TimedRows lost = {column, fmax(run->time, run->repeats_until_time), true, 0};
    heat_journal_read(path.chars, header, (HeatLineFilter){is_on_side, &later});
    if (later.count > 0 && !run->overwrites) {
        heat_journal_read(path.chars, header, (HeatLineFilter){is_on_side, &lost});
    }
    if (lost.count > 0) {
        heat_journal_copy(path.chars, aside.chars, header, "", (HeatLineFilter){is_on_side, &later},
                          error);
        heat_tell(retention->warnings,
                  "this run may not compute %s after t = %g s as it was: those rows are now in %s",
                  name.chars, run->time, aside.chars);
    }
    if (later.count > 0 && error->status == HEAT_OK) {
        TimedRows kept = {column, run->time, false, 0};
        heat_journal_copy(path.chars, path.chars, header, "", (HeatLineFilter){is_on_side, &kept},
                          error);
    }
    heat_c_locale_leave(locale);
    return error->status;
}

typedef struct {
    const HeatDirectory *directory;
    int64_t last_step, count;
} Index;

static bool lists_a_frame(void *context, int64_t step, char *line)
{
    Index *index = context;
    const HeatPath frame = heat_directory_numbered(index->directory, HEAT_FRAME_FILE, step);
    if (step > index->last_step || access(frame.chars, F_OK) != 0) {
        return false;
    }
    if (line[0] == ',' && index->count == 0) {
        line[0] = ' ';
    }
    index->count++;
    return true;
}

static HeatStatus trim_series(const HeatRetention *retention, const char *name, const char *header,
                              const char *trailer, int64_t step, HeatError *error)
{
    const HeatPath path = heat_directory_file(retention->directory, name);
    Index index = {retention->directory, step, 0};
    if (access(path.chars, F_OK) == 0) {
        HEAT_TRY(heat_journal_copy(path.chars, path.chars, header, trailer,
                                   (HeatLineFilter){lists_a_frame, &index}, error));
    }
    return index.count > 0 ? HEAT_OK : discard(retention, name, error);
}

HeatStatus heat_retention_take_over(HeatRetention *retention, const HeatSuccession *succession,
                                    HeatError *error)
{
    HeatDirectory *directory = retention->directory;
    if (directory->found.count > 0) {
        HEAT_TRY(discard_reports(retention, error));
        HEAT_TRY(settle_files(retention, succession, error));
    }
    if (directory->found.count > 0 && succession->step >= 0) {
        HEAT_TRY(trim_history(retention, succession, error));
        HEAT_TRY(
            trim_by_time(retention, succession, "blocks", succession->blocks_header, 1, error));
        HEAT_TRY(trim_by_time(retention, succession, "solidification", HEAT_SOLIDIFICATION_HEADER,
                              4, error));
        HEAT_TRY(trim_series(retention, HEAT_SERIES_FILE, HEAT_SERIES_HEADER, HEAT_SERIES_TRAILER,
                             succession->step, error));
        HEAT_TRY(trim_series(retention, HEAT_SERIES_XDMF, HEAT_XDMF_SERIES_HEADER,
                             HEAT_XDMF_SERIES_TRAILER, succession->step, error));
    }
    directory->has_stale_lock = false;
    heat_listing_free(&directory->found);
    return HEAT_OK;
}
