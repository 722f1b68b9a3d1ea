#include "io/case/case_file.h"

#include "base/utf8.h"
#include "io/case/build.h"
#include "io/case/files.h"
#include "io/case/keys.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char plate[] = "title: Heated plate\n"
                            "grid: {nodes: [1000, 200]}\n"
                            "walls:\n"
                            "  all: {temperature: 100}\n"
                            "  y_min: {temperature: 0}\n"
                            "initial: wall_mean\n"
                            "solve: {method: jacobi, tolerance: 1e-5}\n"
                            "probes:\n"
                            "  centre: [500, 100]\n";

/* Labels in memory replace an image, with all that told how to read it. */
static const char *const for_labels[] = {"grid.image=labels",    "grid.dataset=null",
                                         "grid.shape=null",      "grid.type=null",
                                         "grid.byte_order=null", "grid.header_bytes=null"};

/* What a HeatCase * points into. */
typedef struct {
    HeatCase problem;
    HeatYamlNode root;
    HeatPool pool;
} OwnedCase;

static const char *name_of(const HeatCaseInput *input, const HeatStoredCase *stored)
{
    if (input->path || input->text) {
        return input->path ? input->path : "case text";
    }
    return stored ? stored->name : "built-in plate";
}

/* libyaml reads UTF-8 itself, and whatever has a byte order mark. Editors on Windows still save
 * Windows-1252, and one "°C" in a comment should not stop a job. A zero follows the bytes. */
static HeatStatus decode(const char *name, const char *bytes, size_t length, HeatText *text,
                         HeatError *error)
{
    if (length >= 4 && memcmp(bytes, "\x89HDF", 4) == 0) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: an HDF5 file, not a case file; to go on from it, use --restart",
                         name);
    }
    if (length > HEAT_CASE_MAX_BYTES) {
        return heat_fail(error, HEAT_BAD_INPUT, "%s: too large: a case file may have 4 MiB", name);
    }
    const bool has_mark = strncmp(bytes, "\xff\xfe", 2) == 0 ||
                          strncmp(bytes, "\xfe\xff", 2) == 0 ||
                          strncmp(bytes, "\xef\xbb\xbf", 3) == 0;
    if (!has_mark && strlen(bytes) < length) {
        return heat_fail(
            error, HEAT_BAD_INPUT,
            "%s: a binary file, or UTF-16 with no byte order mark; a case is YAML text, "
            "best saved as UTF-8",
            name);
    }
    if (has_mark || heat_utf8_is_valid(bytes)) {
        heat_text_append(text, bytes, length);
    } else if (!heat_case_convert("WINDOWS-1252", bytes, length, text)) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: not UTF-8, and not read as Windows-1252 either; save it as UTF-8",
                         name);
    }
    return text->failed ? heat_fail(error, HEAT_FAILED, "%s: out of host memory", name) : HEAT_OK;
}

/* It reads to the end, not by size, so that the case may come through a pipe. */
static HeatStatus read_file(const char *path, HeatText *text, HeatError *error)
{
    char *bytes = heat_allocate(HEAT_CASE_MAX_BYTES + 1, 1, error);
    if (!bytes) {
        return HEAT_FAILED;
    }
    FILE *file = fopen(path, "rb");
    const size_t length = file ? fread(bytes, 1, HEAT_CASE_MAX_BYTES + 1, file) : 0;
    const HeatStatus status = !file || ferror(file)
                                  ? heat_fail(error, HEAT_BAD_INPUT, "%s: cannot read the case: %s",
                                              path, strerror(errno))
                                  : decode(path, bytes, length, text, error);
    if (file) {
        fclose(file);
    }
    free(bytes);
    return status;
}

static HeatStatus parse(HeatYamlNode *root, const char *name, const char *yaml, size_t length,
                        HeatPool *pool, HeatError *error)
{
    *root = (HeatYamlNode){.file = name, .line = 1};
    HEAT_TRY(heat_yaml_parse(root, yaml, length, pool, error));
    if (root->type == HEAT_YAML_BLANK) { /* the overrides may yet make a case of it */
        root->type = HEAT_YAML_MAP;
    }
    return root->type == HEAT_YAML_MAP
               ? HEAT_OK
               : heat_yaml_refuse(root, error,
                                  "not a case: expected lines such as 'grid: {cells: [100, 100]}'");
}

static HeatStatus read_tree(const HeatCaseInput *input, const HeatStoredCase *stored,
                            OwnedCase *owned, HeatYamlNode *root, HeatError *error)
{
    const char *name = owned->problem.name;
    HeatText text = {0};
    HeatStatus status = HEAT_OK;
    if (input->path) {
        status = read_file(input->path, &text, error);
    } else if (input->text) {
        status = decode(name, input->text, strlen(input->text), &text, error);
    } else {
        heat_text_add(&text, "%s", stored ? stored->text : plate);
    }
    if (status == HEAT_OK) {
        status = parse(root, name, heat_text_get(&text), text.length, &owned->pool, error);
    }
    heat_text_free(&text);
    HEAT_TRY(status);
    for (int n = 0; input->labels.values && n < HEAT_LENGTH(for_labels); n++) {
        HEAT_TRY(heat_case_override(root, for_labels[n], &owned->pool, error));
    }
    for (int n = 0; n < input->override_count; n++) {
        HEAT_TRY(heat_case_override(root, input->overrides[n], &owned->pool, error));
    }
    return heat_case_conform(root, &owned->pool, error);
}

static HeatStatus compare(OwnedCase *owned, const HeatStoredCase *stored, HeatError *error)
{
    HeatYamlNode before;
    HEAT_TRY(parse(&before, stored->name, stored->text, strlen(stored->text), &owned->pool, error));
    HEAT_TRY(heat_case_conform(&before, &owned->pool, error));
    HEAT_TRY(heat_case_keep_steps(&owned->root, &before, stored->format, &owned->pool, error));
    return heat_case_compare(&owned->root, &before, error);
}

static HeatStatus fill(OwnedCase *owned, const HeatCaseInput *input, const HeatStoredCase *stored,
                       const char *case_path, HeatError *error)
{
    const char *name = name_of(input, stored);
    owned->problem.name = heat_pool_copy(&owned->pool, name, strlen(name), error);
    if (!owned->problem.name) {
        return HEAT_FAILED;
    }
    HeatYamlNode *root = &owned->root;
    HEAT_TRY(read_tree(input, stored, owned, root, error));
    const bool may_differ = input->path || input->text || input->override_count > 0;
    HEAT_TRY(stored && (may_differ || stored->format == 1) ? compare(owned, stored, error)
                                                           : HEAT_OK);
    HeatAttacher attacher = {stored,
                             .trusts_stored = heat_yaml_find(root, HEAT_FILES_KEY) && !input->path};
    const HeatBuilder builder = {.problem = &owned->problem,
                                 .root = root,
                                 .case_path = case_path,
                                 .known_count = stored && stored->count[0] ? stored->count : NULL,
                                 .attacher = &attacher,
                                 .pool = &owned->pool,
                                 .error = error};
    owned->problem.image.held = input->labels;
    HeatStatus status = heat_build_case(&builder);
    if (status == HEAT_OK) {
        status = heat_attacher_finish(&attacher, root, &owned->pool, &owned->problem.files, error);
    }
    heat_text_free(&attacher.files);
    HEAT_TRY(status);
    return heat_case_keep_text(&owned->problem, root, &owned->pool, error);
}

static HeatStatus create(const HeatCaseInput *input, const HeatStoredCase *stored,
                         const char *case_path, HeatCase **loaded, HeatError *error)
{
    *loaded = NULL;
    OwnedCase *owned = heat_allocate(1, sizeof *owned, error);
    if (!owned) {
        return HEAT_FAILED;
    }
    const HeatStatus status = fill(owned, input, stored, case_path, error);
    if (status == HEAT_OK) {
        *loaded = &owned->problem;
    } else {
        heat_case_destroy(&owned->problem);
        heat_case_make_printable(error->message);
    }
    return status;
}

HeatStatus heat_case_read(const HeatCaseInput *input, const HeatStoredCase *stored,
                          HeatCase **loaded, HeatError *error)
{
    return create(input, stored, input->path, loaded, error);
}

void heat_case_warn_of_slips(const HeatCase *problem, double end_time, const HeatListener *listener)
{
    if (listener->hear) {
        heat_case_review(problem, &((const OwnedCase *)problem)->root, end_time, listener);
    }
}

void heat_case_destroy(HeatCase *problem)
{
    OwnedCase *owned = (OwnedCase *)problem;
    if (owned) {
        heat_pool_free(&owned->pool);
    }
    free(owned);
}

/* Any rank may find a fault in a source, but only rank 0 has seen the lines of the user's file. */
static void share_lines(HeatComm *comm, HeatCase *problem)
{
    for (int n = 0; problem && n < problem->source_count; n++) {
        HeatPowerSource *source = &problem->sources[n];
        source->line = source->file ? source->line : 0;
        heat_comm_broadcast(comm, &source->line, sizeof source->line);
        source->file = source->line ? source->file : NULL;
    }
}

/* Gives the other ranks rank 0's case, in the form in which a checkpoint would. */
static HeatStatus share(HeatComm *comm, const char *case_path, const char *name, HeatCase **loaded,
                        HeatError *error)
{
    int64_t facts[5] = {0}; /* the grid's counts, and the bytes of the text and of the files */
    if (*loaded) {
        memcpy(facts, (*loaded)->grid.count, sizeof(*loaded)->grid.count);
        facts[3] = (int64_t)strlen((*loaded)->text) + 1;
        facts[4] = (int64_t)(*loaded)->files.length;
    }
    heat_comm_broadcast(comm, facts, sizeof facts);
    char *received = *loaded ? NULL : heat_allocate((size_t)(facts[3] + facts[4]), 1, error);
    if (heat_comm_agree(comm, error) == HEAT_OK) {
        heat_comm_broadcast(comm, *loaded ? (*loaded)->text : received, (size_t)facts[3]);
        const HeatFiles files =
            *loaded ? (*loaded)->files : (HeatFiles){received + facts[3], (size_t)facts[4]};
        if (files.length > 0) {
            heat_comm_broadcast(comm, files.bytes, files.length);
        }
        if (received) {
            const HeatStoredCase stored = {
                name, received, {facts[0], facts[1], facts[2]}, .files = files};
            create(&(HeatCaseInput){0}, &stored, case_path, loaded, error);
        }
    }
    free(received);
    HEAT_TRY(heat_comm_agree(comm, error));
    share_lines(comm, *loaded);
    return HEAT_OK;
}

HeatStatus heat_case_reload(HeatComm *comm, const HeatCaseInput *input,
                            const HeatStoredCase *stored, HeatCase **loaded, HeatError *error)
{
    *loaded = NULL;
    if (comm->rank == 0) {
        heat_case_read(input, stored, loaded, error);
    }
    if (heat_comm_agree(comm, error) != HEAT_OK ||
        share(comm, input->path, name_of(input, stored), loaded, error) != HEAT_OK) {
        heat_case_destroy(*loaded);
        *loaded = NULL;
    } else if (*loaded) {
        (*loaded)->image.held = input->labels;
    }
    return error->status;
}

HeatStatus heat_case_load(HeatComm *comm, const HeatCaseInput *input, HeatCase **loaded,
                          HeatError *error)
{
    return heat_case_reload(comm, input, NULL, loaded, error);
}
