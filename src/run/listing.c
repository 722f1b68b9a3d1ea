#include "run/listing.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    STEP_DIGITS = 12
};

/* A name is its stem, "-STEP" if it is numbered, and its extension. Where a file is set aside under
 * a name that is taken, "-2", "-3" and so on come before the extension. */
typedef struct {
    const char *stem, *extension;
    HeatFileKind kind;
    bool is_numbered;
} Pattern;

static const Pattern patterns[] = {
    {"checkpoint", ".h5", HEAT_CHECKPOINT_FILE, true},
    {"frame", ".vtkhdf", HEAT_FRAME_FILE, true},
    {"history", ".csv", HEAT_ASIDE_FILE, true},
    {"solidification", ".csv", HEAT_ASIDE_FILE, true},
    {"blocks", ".csv", HEAT_ASIDE_FILE, true},
    {"checkpoint", ".h5" HEAT_DAMAGED_SUFFIX, HEAT_ASIDE_FILE, true},
    {"frame", ".vtkhdf" HEAT_DAMAGED_SUFFIX, HEAT_ASIDE_FILE, true},
    {"frame", ".vtkhdf" HEAT_OLD_SUFFIX, HEAT_ASIDE_FILE, true},
    {"result", ".h5" HEAT_DAMAGED_SUFFIX, HEAT_ASIDE_FILE, false},
    {HEAT_RESULT_FILE, "", HEAT_RESULT_STATE, false},
    {HEAT_RESULT_LINK, "", HEAT_REPORT_FILE, false},
    {HEAT_RESULT_XDMF, "", HEAT_REPORT_FILE, false},
    {HEAT_PICTURE_FILE, "", HEAT_REPORT_FILE, false},
    {HEAT_HISTORY_PICTURE_FILE, "", HEAT_REPORT_FILE, false},
    {HEAT_TABLE_FILE, "", HEAT_REPORT_FILE, false},
    {HEAT_SUMMARY_FILE, "", HEAT_REPORT_FILE, false},
    {HEAT_STATUS_FILE, "", HEAT_REPORT_FILE, false},
    {HEAT_HISTORY_FILE, "", HEAT_JOURNAL_FILE, false},
    {HEAT_SOLIDIFICATION_FILE, "", HEAT_JOURNAL_FILE, false},
    {HEAT_BLOCKS_FILE, "", HEAT_JOURNAL_FILE, false},
    {HEAT_SERIES_FILE, "", HEAT_JOURNAL_FILE, false},
    {HEAT_SERIES_XDMF, "", HEAT_JOURNAL_FILE, false},
    {HEAT_STARTED_FILE, "", HEAT_MANIFEST_FILE, false},
    {HEAT_ENDED_FILE, "", HEAT_MANIFEST_FILE, false},
};

HeatPath heat_numbered_name(HeatFileKind kind, int64_t step)
{
    const Pattern *pattern = patterns;
    while (pattern->kind != kind) {
        pattern++;
    }
    return heat_path_format("%s-%0*" PRId64 "%s", pattern->stem, STEP_DIGITS, step,
                            pattern->extension);
}

/* These three move `*rest` past what they find at its start. */
static bool skip(const char **rest, const char *text)
{
    const bool is_there = strncmp(*rest, text, strlen(text)) == 0;
    *rest += is_there ? strlen(text) : 0;
    return is_there;
}

static size_t skip_number(const char **rest)
{
    const size_t digits = **rest == '-' ? strspn(*rest + 1, DIGITS) : 0;
    *rest += digits + (digits > 0);
    return digits;
}

static bool skip_step(const char **rest, int64_t *step)
{
    const size_t digits = skip_number(rest);
    const char *first = *rest - digits;
    *step = strtoll(first, NULL, 10);
    return digits == STEP_DIGITS || (digits > STEP_DIGITS && *first != '0' && *step < INT64_MAX);
}

static bool matches(const Pattern *pattern, const char *rest, HeatEntry *entry)
{
    entry->step = INT64_MAX;
    if (!skip(&rest, pattern->stem) || (pattern->is_numbered && !skip_step(&rest, &entry->step))) {
        return false;
    }
    if (pattern->kind == HEAT_ASIDE_FILE) {
        skip_number(&rest);
    }
    if (!skip(&rest, pattern->extension)) {
        return false;
    }
    const bool is_temporary =
        *rest == '.' && strcmp(strrchr(rest, '.'), HEAT_TEMPORARY_SUFFIX) == 0;
    entry->kind = is_temporary ? HEAT_TEMPORARY_FILE : pattern->kind;
    return is_temporary || !*rest;
}

static bool classify(const char *name, HeatEntry *entry)
{
    *entry = (HeatEntry){0};
    for (int n = 0; n < HEAT_LENGTH(patterns) && strlen(name) < sizeof entry->name; n++) {
        if (matches(&patterns[n], name, entry)) {
            memcpy(entry->name, name, strlen(name) + 1);
            return true;
        }
    }
    return false;
}

static int is_ours(const struct dirent *found)
{
    HeatEntry entry;
    return classify(found->d_name, &entry);
}

HeatStatus heat_listing_read(HeatListing *listing, const char *folder, HeatError *error)
{
    heat_listing_free(listing);
    struct dirent **found = NULL;
    const int count = scandir(folder, &found, is_ours, NULL);
    if (count < 0) {
        return heat_fail(error, HEAT_BAD_INPUT, "cannot list the output directory %s: %s", folder,
                         strerror(errno));
    }
    listing->entries = heat_allocate((size_t)count, sizeof *listing->entries, error);
    for (int n = 0; n < count; n++) {
        if (listing->entries) {
            classify(found[n]->d_name, &listing->entries[listing->count++]);
        }
        free(found[n]);
    }
    free((void *)found);
    heat_listing_sort(listing);
    return error->status;
}

void heat_listing_free(HeatListing *listing)
{
    free(listing->entries);
    *listing = (HeatListing){0};
}

static int newest_first(const void *one, const void *other)
{
    const HeatEntry *a = one;
    const HeatEntry *b = other;
    return a->step == b->step ? (int)a->kind - (int)b->kind : a->step > b->step ? -1 : 1;
}

void heat_listing_sort(HeatListing *listing)
{
    if (listing->count > 0) {
        qsort(listing->entries, listing->count, sizeof *listing->entries, newest_first);
    }
}

HeatEntry *heat_listing_find(const HeatListing *listing, HeatFileKind kind)
{
    for (size_t n = 0; n < listing->count; n++) {
        if (listing->entries[n].kind == kind) {
            return &listing->entries[n];
        }
    }
    return NULL;
}
