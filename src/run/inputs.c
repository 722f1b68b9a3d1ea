#include "run/inputs.h"

#include "base/checksum.h"
#include "io/volume/volume.h"

#include <stdlib.h>
#include <unistd.h>

bool heat_inputs_are_there(HeatComm *comm, const HeatArrayFile *file)
{
    return file->held.values || (file->path && !heat_comm_any(comm, access(file->path, F_OK) != 0));
}

static uint64_t sum_part(const HeatInputReader *reader, HeatBox part, const void *values,
                         bool are_bytes)
{
    const HeatBox grid = heat_grid_box(&reader->problem->grid);
    const int64_t width = heat_box_extent(part, 0);
    const int64_t height = heat_box_extent(part, 1);
    const int64_t rows = height * heat_box_extent(part, 2);
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(reader->threads) if (rows * width > 4096)
    for (int64_t row = 0; row < rows; row++) {
        const int64_t first =
            heat_box_offset(grid, part.lo[0], part.lo[1] + row % height, part.lo[2] + row / height);
        for (int64_t i = 0, n = row * width; i < width; i++, n++) {
            sum += heat_checksum_cell(first + i, are_bytes ? ((const uint8_t *)values)[n]
                                                           : ((const double *)values)[n]);
        }
    }
    return sum;
}

/* `error` may hold this rank's failure already. */
static HeatStatus sum_source(const HeatInputReader *reader, HeatSource source, bool are_bytes,
                             uint64_t *sum, HeatError *error)
{
    const HeatBox box = heat_sim_box(reader->sim);
    void *values = heat_allocate(heat_stream_buffer_cells(box), sizeof(double), error);
    *sum = 0;
    HEAT_FOR_PARTS (box, part) {
        if (error->status == HEAT_OK && source.read &&
            source.read(source.context, part, values, error) == HEAT_OK) {
            *sum += sum_part(reader, part, values, are_bytes);
        }
    }
    free(values);
    heat_comm_sum_integers(reader->comm, sum, 1);
    return heat_comm_agree(reader->comm, error);
}

HeatStatus heat_inputs_sum_labels(const HeatInputReader *reader, uint64_t *sum, HeatError *error)
{
    return sum_source(reader, heat_sim_kinds(reader->sim), true, sum, error);
}

HeatStatus heat_inputs_sum_initial(const HeatInputReader *reader, uint64_t *sum, HeatError *error)
{
    HeatVolume *volume = NULL;
    const bool is_open = heat_volume_open_initial(reader->problem, &volume, error) == HEAT_OK;
    sum_source(reader, is_open ? heat_volume_source(volume) : (HeatSource){0}, false, sum, error);
    heat_volume_close(volume);
    return error->status;
}

static bool differ(uint64_t now, uint64_t before)
{
    return now && before && now != before;
}

HeatStatus heat_inputs_compare(const HeatCase *problem, HeatInputSums now, HeatInputSums before,
                               const char *earlier, HeatError *error)
{
    static const char advice[] = "put the old file back, or start a new run";
    if (problem->image.path && differ(now.labels, before.labels)) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "grid.image: the labels of %s differ from those of %s; %s",
                         problem->image.path, earlier, advice);
    }
    if (problem->initial_file.path && differ(now.initial, before.initial)) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "initial: the temperatures of %s differ from those that %s began with; %s",
                         problem->initial_file.path, earlier, advice);
    }
    return HEAT_OK;
}
