/* Rank 0 lays the file out under a temporary name, every rank fills in its cells and syncs them,
 * and rank 0 adds the checksums and renames it. */
#include "clock.h"
#include "disk.h"
#include "parallel.h"
#include "task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    VTK_HIDDEN_CELL = 32 /* vtkDataSetAttributes::HIDDENCELL */
};

struct HeatStateWriter {
    HeatComm *comm;
    HeatFileContents contents;
    HeatPath path, temporary;
    HeatFileLayout layout;
    int descriptor;
    void *buffer; /* for one part of any array */
    uint64_t checksum[HEAT_ARRAY_COUNT];
    HeatError error; /* this rank's, until the ranks agree */
    HeatTask task;
    double task_seconds;
};

static HeatStatus note(HeatStateWriter *writer, int failure)
{
    return heat_disk_report(failure, writer->path.chars, &writer->error);
}

static HeatStatus fetch(HeatStateWriter *writer, HeatFileArray array, HeatBox part)
{
    const HeatFileContents *contents = &writer->contents;
    const HeatSource source = array == HEAT_ARRAY_TEMPERATURE ? contents->temperature
                              : array == HEAT_ARRAY_HEAT_FLUX ? contents->heat_flux
                                                              : contents->kinds;
    HEAT_TRY(source.read(source.context, part, writer->buffer, &writer->error));
    if (array == HEAT_ARRAY_HIDDEN) {
        uint8_t *kinds = writer->buffer;
        const int materials = contents->problem->material_count;
        for (int64_t n = 0, count = heat_box_count(part); n < count; n++) {
            kinds[n] = kinds[n] < materials ? 0 : VTK_HIDDEN_CELL;
        }
    }
    return HEAT_OK;
}

/* Sets the disk to work on the part's rows while the next part is fetched and summed. */
static void start_writeback(const HeatArrayPlace *place, HeatBox part)
{
    const int64_t size = heat_array_cell_bytes(place->array);
    const int64_t first = heat_box_offset(place->grid, 0, part.lo[1], part.lo[2]);
    const int64_t end = heat_box_offset(place->grid, 0, part.hi[1], part.hi[2] - 1);
    sync_file_range(place->descriptor, place->offset + size * first, size * (end - first),
                    SYNC_FILE_RANGE_WRITE);
}

/* Through `parallel`, and then collective; or, if that is NULL, straight to the file. */
static void write_array(HeatStateWriter *writer, HeatFileArray array, HeatParallelFile *parallel)
{
    const HeatBox box = writer->contents.box;
    const HeatArrayPlace place = {array, heat_grid_box(&writer->contents.problem->grid),
                                  writer->descriptor, writer->layout.array[array]};
    const bool has_whole_rows = heat_box_extent(box, 0) == heat_box_extent(place.grid, 0);
    double parts = place.offset ? (double)heat_stream_part_count(box, HEAT_STREAM_CELLS) : 0;
    if (parallel) {
        heat_comm_max(writer->comm, &parts, 1);
    }
    for (int64_t n = 0; n < (int64_t)parts; n++) {
        HeatBox part = heat_stream_part(box, HEAT_STREAM_CELLS, n);
        if (heat_box_is_empty(part) || writer->error.status != HEAT_OK ||
            fetch(writer, array, part) != HEAT_OK) {
            part = heat_box_of_size(0, 0, 0); /* still joins the collective write */
        }
        writer->checksum[array] += heat_array_checksum(&place, part, writer->buffer);
        note(writer, parallel ? heat_parallel_write(parallel, array, part, writer->buffer)
                              : heat_array_write(&place, part, writer->buffer));
        if (!heat_box_is_empty(part) && (has_whole_rows || parallel)) {
            start_writeback(&place, part);
        }
    }
}

static void sync_and_close(HeatStateWriter *writer)
{
    if (writer->descriptor >= 0) {
        note(writer, heat_disk_close(writer->descriptor));
    }
    writer->descriptor = -1;
}

static HeatStatus open_temporary(HeatStateWriter *writer)
{
    writer->descriptor = open(writer->temporary.chars, O_WRONLY | O_CLOEXEC);
    if (writer->descriptor < 0 && errno == ENOENT && writer->comm->rank != 0) {
        return heat_fail(&writer->error, HEAT_FAILED,
                         "cannot write %s: rank %d does not see its directory, which all ranks "
                         "must share",
                         writer->path.chars, writer->comm->rank);
    }
    return note(writer, writer->descriptor < 0 ? errno : 0);
}

static HeatStatus start(HeatStateWriter *writer)
{
    HeatComm *comm = writer->comm;
    const HeatFileContents *contents = &writer->contents;
    const size_t cells = heat_stream_buffer_cells(contents->box);
    const HeatFileArray widest =
        contents->heat_flux.read ? HEAT_ARRAY_HEAT_FLUX : HEAT_ARRAY_TEMPERATURE;
    writer->buffer = heat_allocate(cells, (size_t)heat_array_cell_bytes(widest), &writer->error);
    if (comm->rank == 0) {
        writer->temporary = heat_path_temporary(writer->path.chars);
        note(writer, heat_format_create(writer->temporary.chars, contents, &writer->layout));
    }
    HEAT_TRY(heat_comm_agree(comm, &writer->error));
    heat_comm_broadcast(comm, &writer->temporary, sizeof writer->temporary);
    heat_comm_broadcast(comm, &writer->layout, sizeof writer->layout);
    open_temporary(writer);
    return heat_comm_agree(comm, &writer->error);
}

static void seal(HeatStateWriter *writer)
{
    if (open_temporary(writer) != HEAT_OK) {
        return;
    }
    for (HeatFileArray array = 0; array < HEAT_ARRAY_COUNT; array++) {
        if (writer->layout.array[array]) {
            note(writer, heat_disk_write(writer->descriptor, &writer->checksum[array],
                                         sizeof(uint64_t), writer->layout.checksum[array]));
        }
    }
    sync_and_close(writer);
    if (writer->error.status == HEAT_OK) {
        note(writer, heat_disk_publish(writer->temporary.chars, writer->path.chars));
    }
}

static HeatStatus conclude(HeatStateWriter *writer, HeatError *error)
{
    HeatComm *comm = writer->comm;
    sync_and_close(writer);
    if (heat_comm_agree(comm, &writer->error) == HEAT_OK) {
        heat_comm_sum_integers(comm, writer->checksum, HEAT_ARRAY_COUNT);
        if (comm->rank == 0) {
            seal(writer);
        }
    }
    const HeatStatus status = heat_comm_agree(comm, &writer->error);
    if (status != HEAT_OK) {
        heat_error_record(error, status, "%s", writer->error.message);
        if (comm->rank == 0) {
            unlink(writer->temporary.chars);
        }
    }
    free(writer->buffer);
    return status;
}

static HeatStateWriter prepare(HeatComm *comm, const char *path, const HeatFileContents *contents)
{
    return (HeatStateWriter){.comm = comm,
                             .contents = *contents,
                             .path = heat_path_format("%s", path),
                             .descriptor = -1};
}

HeatStatus heat_state_write(HeatComm *comm, const char *path, const HeatFileContents *contents,
                            HeatError *error)
{
    HeatStateWriter writer = prepare(comm, path, contents);
    if (start(&writer) == HEAT_OK) {
        /* If the disk fills up under a collective write, only the ranks that do the writing learn
         * of it, and the others may wait for ever. So MPI-IO gets only space that is reserved. */
        HeatParallelFile file;
        const bool is_parallel =
            comm->size > 1 && writer.layout.is_reserved &&
            heat_parallel_open(comm, writer.temporary.chars,
                               heat_grid_box(&contents->problem->grid), contents->box, &file);
        for (HeatFileArray array = 0; array < HEAT_ARRAY_COUNT; array++) {
            write_array(&writer, array, is_parallel ? &file : NULL);
        }
        if (is_parallel) {
            note(&writer, heat_parallel_close(&file));
        }
    }
    return conclude(&writer, error);
}

static void write_temperatures(void *context)
{
    HeatStateWriter *writer = context;
    const double started = heat_clock_now();
    write_array(writer, HEAT_ARRAY_TEMPERATURE, NULL);
    sync_and_close(writer);
    writer->task_seconds = heat_clock_now() - started;
}

HeatStatus heat_state_begin(HeatComm *comm, const char *path, const HeatFileContents *contents,
                            HeatStateWriter **writer, HeatError *error)
{
    HeatStateWriter *created = heat_allocate(1, sizeof *created, error);
    *writer = NULL;
    if (heat_comm_agree(comm, error) != HEAT_OK || !created) {
        free(created);
        return error->status;
    }
    *created = prepare(comm, path, contents);
    if (start(created) != HEAT_OK) {
        HeatWriteSeconds seconds;
        return heat_state_finish(created, &seconds, error);
    }
    for (HeatFileArray array = HEAT_ARRAY_TEMPERATURE + 1; array < HEAT_ARRAY_COUNT; array++) {
        write_array(created, array, NULL);
    }
    heat_task_start(&created->task, write_temperatures, created);
    *writer = created;
    return HEAT_OK;
}

bool heat_state_is_busy(HeatStateWriter *writer)
{
    return heat_task_is_busy(&writer->task);
}

HeatStatus heat_state_finish(HeatStateWriter *writer, HeatWriteSeconds *seconds, HeatError *error)
{
    const double started = heat_clock_now();
    heat_task_wait(&writer->task);
    *seconds = (HeatWriteSeconds){writer->task_seconds, heat_clock_now() - started};
    const HeatStatus status = conclude(writer, error);
    free(writer);
    return status;
}
