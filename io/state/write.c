/* Rank 0 lays the file out under a temporary name, every rank writes the blocks of its file domain
 * (see two_phase.h) and syncs them, and rank 0 adds the checksums and renames it. */
#include "base/clock.h"
#include "io/disk.h"
#include "io/state/lanes.h"
#include "io/state/light.h"
#include "io/state/structure.h"
#include "io/state/task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    VTK_HIDDEN_CELL = 32 /* vtkDataSetAttributes::HIDDENCELL */
};

/* An array on its way to the file. */
typedef struct {
    HeatArrayPlace place;
    HeatSource source;
    HeatLightView view; /* of a light frame */
    HeatTwoPhase plan;  /* has no rounds before the array's turn, or after it */
    char *staged;       /* the whole file domain, if it waits for the thread */
} Transfer;

struct HeatStateWriter {
    HeatComm *comm;
    HeatFileContents contents;
    HeatPath path, temporary;
    HeatFileLayout layout;
    int descriptor;
    bool has_written;
    Transfer transfers[HEAT_ARRAY_COUNT];
    uint64_t checksum[HEAT_ARRAY_COUNT];
    HeatError error; /* this rank's, until the ranks agree */
    HeatTask task;
    double started, seconds, task_seconds; /* `seconds` in the foreground */
};

static HeatStatus note(HeatStateWriter *writer, int failure)
{
    return heat_disk_report(failure, writer->path.chars, &writer->error);
}

/* ---- One array ---- */

static HeatStatus read_hidden(void *context, HeatBox part, void *values, HeatError *error)
{
    const HeatFileContents *contents = context;
    HEAT_TRY(contents->kinds.read(contents->kinds.context, part, values, error));
    uint8_t *kinds = values;
    const int materials = contents->problem->material_count;
    for (int64_t n = 0, count = heat_box_count(part); n < count; n++) {
        kinds[n] = kinds[n] < materials ? 0 : VTK_HIDDEN_CELL;
    }
    return HEAT_OK;
}

/* False, on all ranks, if the file has no such array or a rank has failed. */
static bool plan_array(HeatStateWriter *writer, HeatFileArray array)
{
    HeatFileContents *contents = &writer->contents;
    const HeatSource sources[] = {[HEAT_ARRAY_TEMPERATURE] = contents->temperature,
                                  [HEAT_ARRAY_MATERIAL] = contents->kinds,
                                  [HEAT_ARRAY_HIDDEN] = {read_hidden, contents},
                                  [HEAT_ARRAY_HEAT_FLUX] = contents->heat_flux};
    Transfer *transfer = &writer->transfers[array];
    const HeatGrid grid = heat_format_grid(contents);
    transfer->place =
        (HeatArrayPlace){array, heat_grid_box(&grid), writer->descriptor,
                         writer->layout.array[array], heat_format_is_single(contents)};
    transfer->source =
        array < HEAT_ARRAY_EXTRAS ? sources[array] : contents->extras[array - HEAT_ARRAY_EXTRAS];
    HeatDistribution distribution = contents->distribution;
    if (contents->is_light) {
        transfer->view = (HeatLightView){&contents->problem->output.frames, array, transfer->source,
                                         distribution};
        transfer->source = heat_light_source(&transfer->view);
        distribution = heat_light_distribution(&transfer->view);
    }
    return transfer->place.offset &&
           heat_two_phase_create(writer->comm, distribution,
                                 heat_array_blocks(&transfer->place, writer->layout.block_bytes),
                                 &transfer->plan, &writer->error) == HEAT_OK;
}

static size_t bytes_before(const Transfer *transfer, int64_t cell)
{
    return (size_t)((cell - transfer->plan.domain.first) * transfer->plan.blocks.cell_bytes);
}

static void release(Transfer *transfer)
{
    if (transfer->staged) {
        munmap(transfer->staged, bytes_before(transfer, transfer->plan.domain.end));
    }
    heat_two_phase_destroy(&transfer->plan);
    transfer->staged = NULL;
}

/* Collective, unless the array is staged or its plan is direct. */
static void write_array(HeatStateWriter *writer, HeatFileArray array, int threads)
{
    Transfer *transfer = &writer->transfers[array];
    const HeatTwoPhase *plan = &transfer->plan;
    const size_t room = (size_t)(plan->blocks.block_cells * plan->blocks.cell_bytes);
    const int64_t wanted = heat_least(heat_least(threads, plan->rounds), HEAT_MOST_LANES);
    char *rooms[HEAT_MOST_LANES] = {plan->block};
    HeatLanes lanes = {.place = &transfer->place, .count = 1};
    while (lanes.count < wanted && (rooms[lanes.count] = malloc(room))) {
        lanes.count++;
    }
    for (int64_t round = 0; round < plan->rounds; round++) {
        const HeatCellRange block = heat_two_phase_block(plan, round);
        char *values = rooms[lanes.turn];
        if (transfer->staged) {
            values = transfer->staged + bytes_before(transfer, block.first);
        } else {
            heat_two_phase_gather(plan, round, transfer->source, values, &writer->error);
        }
        if (block.first < block.end && note(writer, lanes.failure) == HEAT_OK) {
            heat_lanes_write(&lanes, block, values);
            writer->has_written = true;
        }
    }
    heat_lanes_finish(&lanes);
    note(writer, lanes.failure);
    writer->checksum[array] += lanes.checksum;
    for (int n = 1; n < lanes.count; n++) {
        free(rooms[n]);
    }
    release(transfer);
}

static char *map_memory(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return NULL;
    }
    madvise(memory, bytes, MADV_HUGEPAGE); /* the solve waits for every page fault */
    return memory;
}

/* Gathers this rank's file domain into host memory, and takes that from `room`. False, on all
 * ranks, if one has too little. */
static bool stage(HeatStateWriter *writer, HeatFileArray array, int64_t *room)
{
    Transfer *transfer = &writer->transfers[array];
    const HeatTwoPhase *plan = &transfer->plan;
    const size_t bytes = bytes_before(transfer, plan->domain.end);
    char *staged = bytes > 0 && (int64_t)bytes <= *room ? map_memory(bytes) : NULL;
    if (heat_comm_any(writer->comm, bytes > 0 && !staged)) {
        if (staged) {
            munmap(staged, bytes);
        }
        return false;
    }
    *room -= (int64_t)bytes;
    for (int64_t round = 0; round < plan->rounds; round++) {
        const size_t at = bytes_before(transfer, heat_two_phase_block(plan, round).first);
        heat_two_phase_gather(plan, round, transfer->source, staged ? staged + at : plan->block,
                              &writer->error);
    }
    transfer->staged = staged;
    if (!staged) {
        release(transfer); /* nothing is left for this rank's thread */
    }
    return true;
}

/* ---- The file ---- */

static HeatStatus open_temporary(HeatStateWriter *writer)
{
    writer->descriptor = open(writer->temporary.chars, O_WRONLY | O_CLOEXEC);
    if (writer->descriptor < 0 && errno == ENOENT && writer->comm->rank != 0) {
        char host[MPI_MAX_PROCESSOR_NAME];
        int length;
        MPI_Get_processor_name(host, &length);
        return heat_fail(&writer->error, HEAT_FAILED,
                         "cannot write %s: rank %d does not see its directory from %s, and all "
                         "ranks must share it",
                         writer->path.chars, writer->comm->rank, host);
    }
    return note(writer, writer->descriptor < 0 ? errno : 0);
}

/* A sync is a message to every server of the file, so a rank that wrote nothing spares them. */
static void sync_and_close(HeatStateWriter *writer)
{
    if (writer->descriptor >= 0 && writer->has_written) {
        note(writer, heat_disk_close(writer->descriptor));
    } else if (writer->descriptor >= 0) {
        close(writer->descriptor);
    }
    writer->descriptor = -1;
}

/* A failure to open is agreed on when the first array is planned. */
static HeatStatus start(HeatStateWriter *writer)
{
    HeatComm *comm = writer->comm;
    if (comm->rank == 0) {
        writer->temporary = heat_path_temporary(writer->path.chars);
        note(writer, heat_format_create(writer->temporary.chars, &writer->contents, comm->size,
                                        &writer->layout));
    }
    HEAT_TRY(heat_comm_agree(comm, &writer->error));
    heat_comm_broadcast(comm, &writer->temporary, sizeof writer->temporary);
    heat_comm_broadcast(comm, &writer->layout, sizeof writer->layout);
    open_temporary(writer);
    return HEAT_OK;
}

static void seal(HeatStateWriter *writer, double seconds)
{
    if (open_temporary(writer) != HEAT_OK) {
        return;
    }
    note(writer, heat_format_seal(writer->descriptor, &writer->layout, writer->checksum, seconds));
    writer->has_written = true;
    sync_and_close(writer);
    if (writer->error.status == HEAT_OK) {
        note(writer, heat_disk_publish(writer->temporary.chars, writer->path.chars));
    }
}

static HeatStatus conclude(HeatStateWriter *writer, HeatError *error)
{
    HeatComm *comm = writer->comm;
    if (heat_comm_agree(comm, &writer->error) == HEAT_OK) {
        double seconds = writer->seconds + writer->task_seconds;
        heat_comm_max(comm, &seconds, 1);
        heat_comm_sum_integers(comm, writer->checksum, HEAT_ARRAY_COUNT);
        if (comm->rank == 0) {
            seal(writer, seconds);
        }
    }
    const HeatStatus status = heat_comm_agree(comm, &writer->error);
    if (status != HEAT_OK) {
        heat_error_record(error, status, "%s", writer->error.message);
        if (comm->rank == 0) {
            unlink(writer->temporary.chars);
        }
    }
    return status;
}

static HeatStateWriter prepare(HeatComm *comm, const char *path, const HeatFileContents *contents)
{
    return (HeatStateWriter){.comm = comm,
                             .contents = *contents,
                             .path = heat_path_format("%s", path),
                             .descriptor = -1,
                             .started = heat_clock_now()};
}

/* Writes the arrays, but for those that can be left to a thread if `may_leave`. The temperatures
 * come first, and if they cannot be left then nothing is. Returns whether they were. */
static bool write_or_leave(HeatStateWriter *writer, bool may_leave, int64_t host_bytes)
{
    const bool has_started = start(writer) == HEAT_OK;
    for (HeatFileArray array = 0; has_started && array < HEAT_ARRAY_COUNT; array++) {
        const bool is_first = array == HEAT_ARRAY_TEMPERATURE;
        const bool is_planned = plan_array(writer, array);
        const bool is_left =
            may_leave && is_planned &&
            (writer->transfers[array].plan.is_direct ? is_first
                                                     : stage(writer, array, &host_bytes));
        may_leave = is_first ? is_left : may_leave;
        if (!is_planned) {
            release(&writer->transfers[array]);
        } else if (!is_left) {
            write_array(writer, array, writer->contents.threads);
        }
    }
    if (!has_started || !may_leave) {
        sync_and_close(writer);
    }
    writer->seconds = heat_clock_now() - writer->started;
    return has_started && may_leave;
}

HeatStatus heat_state_write(HeatComm *comm, const char *path, const HeatFileContents *contents,
                            HeatError *error)
{
    HeatStateWriter writer = prepare(comm, path, contents);
    write_or_leave(&writer, false, 0);
    return conclude(&writer, error);
}

/* ---- In the background ---- */

bool heat_state_needs_snapshot(HeatComm *comm, const HeatFileContents *contents)
{
    return heat_two_phase_is_direct(comm, heat_grid_box(&contents->problem->grid),
                                    contents->distribution);
}

static void write_what_was_left(void *context)
{
    HeatStateWriter *writer = context;
    const double started = heat_clock_now();
    for (HeatFileArray array = 0; array < HEAT_ARRAY_COUNT; array++) {
        write_array(writer, array, 1);
    }
    sync_and_close(writer);
    writer->task_seconds = heat_clock_now() - started;
}

HeatStatus heat_state_begin(HeatComm *comm, const char *path, const HeatFileContents *contents,
                            int64_t host_bytes, HeatStateWriter **writer, HeatError *error)
{
    HeatStateWriter *created = heat_allocate(1, sizeof *created, error);
    *writer = NULL;
    if (heat_comm_agree(comm, error) != HEAT_OK || !created) {
        free(created);
        return error->status;
    }
    *created = prepare(comm, path, contents);
    if (!write_or_leave(created, true, host_bytes)) {
        HeatWriteSeconds seconds;
        return heat_state_finish(created, &seconds, error);
    }
    heat_task_start(&created->task, write_what_was_left, created);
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
