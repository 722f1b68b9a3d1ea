#include "io/case/files.h"

#include "base/checksum.h"
#include "base/utf8.h"
#include "io/case/build.h"
#include "io/case/keys.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool heat_case_convert(const char *charset, const char *bytes, size_t length, HeatText *text)
{
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1) {
        return false;
    }
    bool is_good = true;
    while (is_good && length > 0) {
        char utf8[4096];
        char *end = utf8;
        size_t room = sizeof utf8;
        is_good = iconv(converter, (char **)&bytes, &length, &end, &room) == 0 || errno == E2BIG;
        heat_text_append(text, utf8, (size_t)(end - utf8));
    }
    iconv_close(converter);
    return is_good;
}

/* To UTF-8 with no byte order mark, and with '\n' for every kind of line end. A zero follows the
 * bytes. */
static bool decode(const char *bytes, size_t length, HeatText *text)
{
    const char *charset = heat_utf8_is_valid(bytes) ? "UTF-8" : "WINDOWS-1252";
    if (strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0) {
        charset = "UTF-16";
    }
    const size_t mark = strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (!heat_case_convert(charset, bytes + mark, length - mark, text) ||
        strlen(heat_text_get(text)) < text->length) {
        return false;
    }
    if (text->chars) {
        char *to = text->chars;
        for (const char *from = to; *from; from++) {
            from += from[0] == '\r' && from[1] == '\n';
            *to++ = (char)(*from == '\r' ? '\n' : *from);
        }
        *to = '\0';
        text->length = (size_t)(to - text->chars);
    }
    return true;
}

/* Returns NULL, or why it cannot be read. */
static const char *load(const char *path, HeatText *text)
{
    struct stat facts;
    if (stat(path, &facts) != 0) {
        return strerror(errno);
    }
    if (!S_ISREG(facts.st_mode)) {
        return "it is not a file";
    }
    if (facts.st_size > HEAT_FILES_MAX_BYTES) {
        return "it has more than 256 MiB";
    }
    const size_t length = (size_t)facts.st_size;
    FILE *file = fopen(path, "rb");
    if (!file) {
        return strerror(errno);
    }
    char *bytes = calloc(length + 1, 1);
    const char *cause = NULL;
    if (!bytes || fread(bytes, 1, length, file) != length) {
        cause = strerror(errno);
    } else if (!decode(bytes, length, text)) {
        cause = "it is a workbook or another binary file, or UTF-16 with no byte order mark; save "
                "it as text in UTF-8";
    }
    fclose(file);
    free(bytes);
    return text->failed ? strerror(ENOMEM) : cause;
}

static const char *find_file(HeatFiles files, const char *name)
{
    for (size_t at = 0; at < files.length;) {
        const size_t text = at + strlen(files.bytes + at) + 1;
        if (text < files.length && strcmp(files.bytes + at, name) == 0) {
            return files.bytes + text;
        }
        at = text < files.length ? text + strlen(files.bytes + text) + 1 : text;
    }
    return NULL;
}

static HeatStatus keep(const HeatBuilder *builder, const HeatYamlNode *node, const char *text)
{
    HeatAttacher *attacher = builder->attacher;
    const size_t start = attacher->files.length;
    heat_text_append(&attacher->files, node->text, strlen(node->text) + 1);
    heat_text_append(&attacher->files, text, strlen(text) + 1);
    if (attacher->files.failed) {
        return heat_fail(builder->error, HEAT_FAILED, "%s: out of host memory", node->text);
    }
    attacher->checksum += heat_files_checksum(
        (HeatFiles){attacher->files.chars + start, attacher->files.length - start});
    return attacher->files.length <= HEAT_FILES_MAX_BYTES
               ? HEAT_OK
               : heat_build_refuse(builder, node, "a case's text files may have 256 MiB in all");
}

/* A file that is gone is no obstacle to a restart, but one that has changed is. */
static HeatStatus attach(const HeatBuilder *builder, const HeatYamlNode *node, const char *path)
{
    const HeatStoredCase *stored = builder->attacher->stored;
    const char *before = stored ? find_file(stored->files, node->text) : NULL;
    if (before && builder->attacher->trusts_stored) {
        return keep(builder, node, before);
    }
    HeatText text = {0};
    const char *cause = load(path, &text);
    if (cause && !before) {
        heat_yaml_record(node, builder->error, "cannot read %s: %s", path, cause);
    } else if (!cause && before && strcmp(before, heat_text_get(&text)) != 0) {
        heat_yaml_record(node, builder->error,
                         "%s differs from the file that %s holds; a restart may change only solve, "
                         "probes and output",
                         path, stored->name);
    } else {
        keep(builder, node, before ? before : heat_text_get(&text));
    }
    heat_text_free(&text);
    return builder->error->status;
}

HeatStatus heat_build_attach(const HeatBuilder *builder, const HeatYamlNode *node, HeatLines *lines)
{
    const HeatText *files = &builder->attacher->files;
    char *path = NULL;
    HEAT_TRY(heat_build_path(builder, node, &path));
    if (!find_file((HeatFiles){files->chars, files->length}, node->text)) {
        HEAT_TRY(attach(builder, node, path));
    }
    *lines =
        (HeatLines){path, .rest = find_file((HeatFiles){files->chars, files->length}, node->text)};
    return HEAT_OK;
}

HeatStatus heat_attacher_finish(const HeatAttacher *attacher, HeatYamlNode *root, HeatPool *pool,
                                HeatFiles *files, HeatError *error)
{
    HeatYamlNode *node = heat_yaml_find(root, HEAT_FILES_KEY);
    if (node) {
        heat_yaml_remove(node);
    }
    if (attacher->files.length == 0) {
        return HEAT_OK;
    }
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, attacher->checksum);
    if (attacher->stored && !strstr(attacher->stored->text, checksum)) {
        return heat_yaml_refuse(root, error,
                                "a table, path, floorplan or trace differs from that of %s; a "
                                "restart may change only solve, probes and output",
                                attacher->stored->name);
    }
    *files = (HeatFiles){heat_pool_copy(pool, attacher->files.chars, attacher->files.length, error),
                         attacher->files.length};
    char *text = heat_pool_copy(pool, checksum, strlen(checksum), error);
    node = heat_pool_allocate(pool, sizeof *node, error);
    if (!files->bytes || !text || !node) {
        return HEAT_FAILED;
    }
    *node = (HeatYamlNode){HEAT_YAML_SCALAR, HEAT_FILES_KEY, .text = text};
    heat_yaml_append(root, node);
    return HEAT_OK;
}
