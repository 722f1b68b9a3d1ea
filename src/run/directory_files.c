/* Telling our files from others, and clearing them away. */
#include "directory.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum {
    FOREIGN,
    NUMBERED,
    RESULT,
    JOURNAL,
    VERDICT,  /* says how the last run ended */
    TEMPORARY /* a killed run was writing it */
} Role;

typedef struct {
    Role role;
    HeatNumberedFile kind; /* these two if NUMBERED */
    int64_t step;
    HeatPath path;
} Entry;

HeatPath heat_numbered_name(HeatNumberedFile kind, int64_t step)
{
    static const char *const around[HEAT_NUMBERED_FILES][2] = {
        [HEAT_CHECKPOINT_FILE] = {"checkpoint", "h5"},
        [HEAT_FRAME_FILE] = {"frame", "vtkhdf"},
        [HEAT_DAMAGED_FILE] = {"checkpoint", "h5.damaged"},
        [HEAT_OLD_HISTORY_FILE] = {"history", "csv"},
    };
    return heat_path_format("%s-%012" PRId64 ".%s", around[kind][0], step, around[kind][1]);
}

HeatPath heat_directory_file(const HeatDirectory *directory, const char *name)
{
    return heat_path_format("%s/%s", directory->path.chars, name);
}

HeatPath heat_directory_numbered(const HeatDirectory *directory, HeatNumberedFile kind,
                                 int64_t step)
{
    const HeatPath name = heat_numbered_name(kind, step);
    return heat_directory_file(directory, name.chars);
}

/* Ours, if `name` is `ours` or a temporary name for it. */
static Role match(const char *name, const char *ours, Role role)
{
    if (strncmp(name, ours, strlen(ours)) != 0) {
        return FOREIGN;
    }
    const char *rest = name + strlen(ours);
    if (*rest == '.' && strstr(rest, HEAT_TEMPORARY_SUFFIX)) {
        return TEMPORARY;
    }
    return *rest ? FOREIGN : role;
}

static void classify(const char *name, Entry *entry)
{
    static const struct {
        const char *name;
        Role role;
    } fixed[] = {
        {HEAT_RESULT_FILE, RESULT},   {HEAT_RESULT_LINK, RESULT},   {HEAT_PICTURE_FILE, RESULT},
        {HEAT_TABLE_FILE, RESULT},    {HEAT_HISTORY_FILE, JOURNAL}, {HEAT_SERIES_FILE, JOURNAL},
        {HEAT_SUMMARY_FILE, VERDICT}, {HEAT_ENDED_FILE, VERDICT},
    };
    entry->role = FOREIGN;
    for (int n = 0; n < HEAT_LENGTH(fixed) && entry->role == FOREIGN; n++) {
        entry->role = match(name, fixed[n].name, fixed[n].role);
    }
    entry->step = strtoll(name + strcspn(name, "0123456789"), NULL, 10);
    for (HeatNumberedFile kind = 0; kind < HEAT_NUMBERED_FILES && entry->role == FOREIGN; kind++) {
        const HeatPath ours = heat_numbered_name(kind, entry->step);
        entry->role = match(name, ours.chars, NUMBERED);
        entry->kind = kind;
    }
}

/* Steps through our files. Start with a `*listing` of NULL, and go on until this returns false. */
static bool next_entry(const HeatDirectory *directory, DIR **listing, Entry *entry)
{
    *listing = *listing ? *listing : opendir(directory->path.chars);
    if (!*listing) {
        return false;
    }
    for (const struct dirent *found = readdir(*listing); found; found = readdir(*listing)) {
        classify(found->d_name, entry);
        if (entry->role != FOREIGN) {
            entry->path = heat_directory_file(directory, found->d_name);
            return true;
        }
    }
    closedir(*listing);
    return false;
}

static bool is_checkpoint(const Entry *entry)
{
    return entry->role == NUMBERED && entry->kind == HEAT_CHECKPOINT_FILE;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat one;
    struct stat two;
    return other && stat(path, &one) == 0 && stat(other, &two) == 0 && one.st_dev == two.st_dev &&
           one.st_ino == two.st_ino;
}

bool heat_directory_has_run(const HeatDirectory *directory)
{
    bool has_run = false;
    Entry entry;
    for (DIR *listing = NULL; next_entry(directory, &listing, &entry);) {
        has_run = true;
    }
    return has_run;
}

int64_t heat_directory_checkpoint_before(const HeatDirectory *directory, int64_t before)
{
    int64_t newest = -1;
    Entry entry;
    for (DIR *listing = NULL; next_entry(directory, &listing, &entry);) {
        if (is_checkpoint(&entry) && entry.step < before) {
            newest = heat_most(newest, entry.step);
        }
    }
    return newest;
}

bool heat_directory_holds(const HeatDirectory *directory, const char *path)
{
    bool holds = false;
    Entry entry;
    for (DIR *listing = NULL; next_entry(directory, &listing, &entry);) {
        holds = holds || is_same_file(entry.path.chars, path);
    }
    return holds;
}

static bool stays(const Entry *entry, HeatKeep keep)
{
    switch (entry->role) {
    case NUMBERED:
        return entry->step <= keep.step || (entry->kind == HEAT_DAMAGED_FILE && keep.is_resumed);
    case RESULT:
        return keep.is_resumed;
    case JOURNAL:
        return keep.step >= 0;
    default:
        return false;
    }
}

static int discard(const HeatDirectory *directory, const Entry *entry, HeatKeep keep)
{
    if (is_checkpoint(entry) && keep.is_resumed) {
        const HeatPath aside = heat_directory_numbered(directory, HEAT_DAMAGED_FILE, entry->step);
        return rename(entry->path.chars, aside.chars);
    }
    return unlink(entry->path.chars);
}

HeatStatus heat_directory_clear(const HeatDirectory *directory, HeatKeep keep, HeatError *error)
{
    Entry entry;
    for (DIR *listing = NULL; next_entry(directory, &listing, &entry);) {
        if (!stays(&entry, keep) && !is_same_file(entry.path.chars, keep.source) &&
            discard(directory, &entry, keep) != 0 && errno != ENOENT) {
            heat_error_record(error, HEAT_FAILED, "cannot remove %s: %s", entry.path.chars,
                              strerror(errno));
        }
    }
    return error->status;
}

void heat_directory_prune(const HeatDirectory *directory, int64_t step)
{
    const int64_t oldest_kept = heat_directory_checkpoint_before(directory, step);
    Entry entry;
    for (DIR *listing = NULL; next_entry(directory, &listing, &entry);) {
        if (is_checkpoint(&entry) && entry.step < oldest_kept) {
            unlink(entry.path.chars);
        }
    }
}
