/* Rank 0 alone reads a file's structure; any rank can then read cells at their offsets. */
#include "base/clock.h"
#include "io/state/structure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static HeatStatus fail_to_read(const char *path, const char *reason, HeatError *error)
{
    return heat_fail(error, HEAT_BAD_INPUT, "cannot read %s: %s", path, reason);
}

static HeatStatus open_file(const char *path, HeatStateReader *reader, HeatError *error)
{
    reader->path = strdup(path);
    if (!reader->path) {
        return heat_fail(error, HEAT_FAILED, "out of host memory");
    }
    struct stat file;
    reader->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would block */
    if (reader->descriptor < 0 || fstat(reader->descriptor, &file) != 0) {
        return fail_to_read(path, strerror(errno), error);
    }
    if (!S_ISREG(file.st_mode)) {
        return fail_to_read(path, S_ISDIR(file.st_mode) ? "it is a directory" : "it is not a file",
                            error);
    }
    posix_fadvise(reader->descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    return HEAT_OK;
}

HeatStatus heat_state_inspect(HeatComm *comm, const char *path, HeatStateReader *reader,
                              HeatError *error)
{
    *reader = (HeatStateReader){0};
    if (open_file(path, reader, error) == HEAT_OK && comm->rank == 0) {
        heat_format_read(reader, error);
    }
    heat_comm_broadcast(comm, &reader->header, sizeof reader->header);
    HeatAccounts *accounts = &reader->header.state.accounts;
    if (comm->rank != 0) {
        accounts->joules =
            accounts->count ? heat_allocate((size_t)accounts->count, sizeof(double), error) : NULL;
        reader->case_text = heat_allocate((size_t)reader->header.case_bytes + 1, 1, error);
    }
    HEAT_TRY(heat_comm_agree(comm, error));
    heat_comm_broadcast(comm, reader->case_text, (size_t)reader->header.case_bytes);
    if (accounts->count > 0) {
        heat_comm_broadcast(comm, accounts->joules, (size_t)accounts->count * sizeof(double));
    }
    return HEAT_OK;
}

HeatStatus heat_state_open(HeatComm *comm, const char *path, HeatStateReader *reader,
                           HeatError *error)
{
    HEAT_TRY(heat_state_inspect(comm, path, reader, error));
    if (reader->header.is_view_only) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s is a light frame (output.frames), which is only for viewing: restart "
                         "from a checkpoint, a result or a whole frame",
                         path);
    }
    return HEAT_OK;
}

void heat_state_close(HeatStateReader *reader)
{
    if (reader->path && reader->descriptor >= 0) {
        close(reader->descriptor);
    }
    free(reader->path);
    free(reader->case_text);
    free(reader->files.bytes);
    free(reader->header.state.accounts.joules);
    *reader = (HeatStateReader){0};
}

HeatStatus heat_state_load_case(HeatComm *comm, const HeatStateReader *reader,
                                const HeatCaseInput *input, HeatCase **problem, HeatError *error)
{
    const int64_t *count = reader->header.grid_count;
    const HeatStoredCase stored = {reader->path,
                                   reader->case_text,
                                   {count[0], count[1], count[2]},
                                   reader->files,
                                   reader->header.format};
    return heat_case_reload(comm, input, &stored, problem, error);
}

static HeatBox grid_of(const HeatStateReader *reader)
{
    const int64_t *count = reader->header.count;
    return heat_box_of_size(count[0], count[1], count[2]);
}

/* Adds the part's checksum to `sum`, if that is not NULL. */
static HeatStatus read_part(HeatStateReader *reader, HeatFileArray array, HeatBox part,
                            void *values, uint64_t *sum, HeatError *error)
{
    const HeatArrayPlace place = {array, grid_of(reader), reader->descriptor,
                                  reader->header.offset[array], reader->header.is_single};
    const double started = heat_clock_now();
    const int failure = heat_array_read(&place, part, values);
    if (failure) {
        return fail_to_read(reader->path,
                            failure == ENODATA ? "it is truncated" : strerror(failure), error);
    }
    if (sum) {
        *sum += heat_array_checksum(&place, part, values);
    }
    reader->seconds += heat_clock_now() - started;
    return HEAT_OK;
}

static HeatStatus read_temperature(void *context, HeatBox part, void *values, HeatError *error)
{
    HeatStateReader *reader = context;
    HEAT_TRY(
        read_part(reader, HEAT_ARRAY_TEMPERATURE, part, values, &reader->checksum_so_far, error));
    reader->cells_so_far += (uint64_t)heat_box_count(part);
    return HEAT_OK;
}

static HeatStatus read_kinds(void *context, HeatBox part, void *values, HeatError *error)
{
    return read_part(context, HEAT_ARRAY_MATERIAL, part, values, NULL, error);
}

HeatSource heat_state_temperature(HeatStateReader *reader)
{
    return (HeatSource){read_temperature, reader};
}

HeatSource heat_state_kinds(HeatStateReader *reader)
{
    return (HeatSource){reader->header.offset[HEAT_ARRAY_MATERIAL] ? read_kinds : NULL, reader};
}

static HeatStatus read_extra(void *context, HeatBox part, void *values, HeatError *error)
{
    const struct HeatExtraReader *extra = context;
    return read_part(extra->reader, extra->array, part, values, NULL, error);
}

HeatSource heat_state_extra(HeatStateReader *reader, HeatExtraField field)
{
    const HeatFileArray array = HEAT_ARRAY_EXTRAS + (int)field;
    reader->extras[field] = (struct HeatExtraReader){reader, array};
    return (HeatSource){reader->header.offset[array] ? read_extra : NULL, &reader->extras[field]};
}

static bool temperatures_were_sound(HeatComm *comm, const HeatStateReader *reader)
{
    uint64_t so_far[2] = {reader->cells_so_far, reader->checksum_so_far};
    heat_comm_sum_integers(comm, so_far, 2);
    return so_far[0] == (uint64_t)heat_box_count(grid_of(reader)) &&
           so_far[1] == reader->header.checksum[HEAT_ARRAY_TEMPERATURE];
}

HeatStatus heat_state_check(HeatComm *comm, HeatStateReader *reader, HeatFileArray array,
                            HeatError *error)
{
    if (!reader->header.offset[array] ||
        (array == HEAT_ARRAY_TEMPERATURE && temperatures_were_sound(comm, reader))) {
        return HEAT_OK;
    }
    const HeatBox grid = grid_of(reader);
    const int64_t share = heat_parts(heat_stream_part_count(grid, HEAT_STREAM_CELLS), comm->size);
    void *values = heat_allocate(heat_stream_buffer_cells(grid),
                                 (size_t)heat_array_cell_bytes(array, false), error);
    uint64_t sum = 0;
    for (int64_t n = 0; n < share && error->status == HEAT_OK; n++) {
        const HeatBox part = heat_stream_part(grid, HEAT_STREAM_CELLS, comm->rank * share + n);
        read_part(reader, array, part, values, &sum, error);
    }
    free(values);
    HEAT_TRY(heat_comm_agree(comm, error));
    heat_comm_sum_integers(comm, &sum, 1);
    if (sum != reader->header.checksum[array]) {
        return heat_fail(error, HEAT_BAD_INPUT, "%s is damaged: /%s does not match its checksum",
                         reader->path, heat_state_array_name(array));
    }
    return HEAT_OK;
}
