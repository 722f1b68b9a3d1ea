#include "io/state/arrays.h"

#include "base/checksum.h"
#include "io/disk.h"

#include <fcntl.h>

const HeatArrayType *heat_array_type(HeatFileArray array)
{
    static const HeatArrayType types[HEAT_ARRAY_COUNT] = {
        [HEAT_ARRAY_TEMPERATURE] = {"temperature", "temperature", true, 1},
        [HEAT_ARRAY_MATERIAL] = {"material", "material", false, 1},
        [HEAT_ARRAY_HIDDEN] = {"hidden", "vtkGhostType", false, 1},
        [HEAT_ARRAY_HEAT_FLUX] = {"heat_flux", "heat_flux", true, 3},
        [HEAT_ARRAY_EXTRAS + HEAT_EXTRA_PEAK] = {"peak_temperature", "peak_temperature", true, 1},
        [HEAT_ARRAY_EXTRAS + HEAT_EXTRA_MELT_TIME] = {"melt_time", "melt_time", true, 1},
        [HEAT_ARRAY_EXTRAS +
            HEAT_EXTRA_LIQUID_FRACTION] = {"liquid_fraction", "liquid_fraction", true, 1},
    };
    return &types[array];
}

const char *heat_state_array_name(HeatFileArray array)
{
    return heat_array_type(array)->name;
}

int64_t heat_array_cell_bytes(HeatFileArray array, bool is_single)
{
    const HeatArrayType *type = heat_array_type(array);
    const int64_t real_bytes = is_single ? sizeof(float) : sizeof(double);
    return (type->is_real ? real_bytes : 1) * type->components;
}

HeatFileBlocks heat_array_blocks(const HeatArrayPlace *place, int64_t block_bytes)
{
    /* Where a cell is three numbers, only every third multiple falls between two cells. */
    const int64_t size = heat_array_cell_bytes(place->array, place->is_single);
    const int64_t period = block_bytes * (block_bytes % size ? 3 : 1);
    int64_t lead = place->offset % block_bytes;
    while (lead < period && lead % size) {
        lead += block_bytes;
    }
    return (HeatFileBlocks){place->grid, size, period / size, lead < period ? lead / size : 0};
}

int heat_array_write(const HeatArrayPlace *place, HeatCellRange cells, const void *values)
{
    const int64_t size = heat_array_cell_bytes(place->array, place->is_single);
    const int64_t at = place->offset + size * cells.first;
    const int64_t bytes = size * (cells.end - cells.first);
    const int failure = heat_disk_write(place->descriptor, values, bytes, at);
    /* Sets the disk to work on these while the next are fetched and summed. */
    sync_file_range(place->descriptor, at, bytes, SYNC_FILE_RANGE_WRITE);
    return failure;
}

/* A part lies in the file as pieces of equal length: its rows, its planes, or all of it. */
static int64_t piece_cells(HeatBox grid, HeatBox part)
{
    int64_t cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        cells *= heat_box_extent(part, axis);
        if (heat_box_extent(part, axis) < heat_box_extent(grid, axis)) {
            break;
        }
    }
    return cells;
}

/* Where in the grid lies the row that starts `cell` cells into the part. */
static int64_t piece_position(HeatBox grid, HeatBox part, int64_t cell)
{
    const int64_t row = cell / heat_box_extent(part, 0);
    const int64_t rows = heat_box_extent(part, 1);
    return heat_box_offset(grid, part.lo[0], part.lo[1] + row % rows, part.lo[2] + row / rows);
}

int heat_array_read(const HeatArrayPlace *place, HeatBox part, void *values)
{
    const int64_t size = heat_array_cell_bytes(place->array, place->is_single);
    const int64_t length = piece_cells(place->grid, part);
    int failure = 0;
    for (int64_t cell = 0; cell < heat_box_count(part) && !failure; cell += length) {
        const int64_t at = place->offset + size * piece_position(place->grid, part, cell);
        failure =
            heat_disk_read(place->descriptor, (char *)values + size * cell, size * length, at);
    }
    return failure;
}

HEAT_INLINE uint64_t sum_reals_plainly(const double *values, int64_t count, int64_t position)
{
    uint64_t sum = 0;
    for (int64_t n = 0; n < count; n++) {
        const uint64_t hash = heat_checksum_cell(position + n, values[n]);
        sum += isnan(values[n]) ? 0 : hash;
    }
    return sum;
}

/* A fast disk outruns one core's 64-bit multiplies, unless they are vectors. */
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__NVCOMPILER)
__attribute__((target("avx512f,avx512dq"))) static uint64_t
sum_reals_widely(const double *values, int64_t count, int64_t position)
{
    return sum_reals_plainly(values, count, position);
}

static uint64_t sum_reals(const double *values, int64_t count, int64_t position)
{
    return __builtin_cpu_supports("avx512dq") ? sum_reals_widely(values, count, position)
                                              : sum_reals_plainly(values, count, position);
}
#else
#define sum_reals sum_reals_plainly
#endif

static uint64_t sum_singles(const float *values, int64_t count, int64_t position)
{
    uint64_t sum = 0;
    for (int64_t n = 0; n < count; n++) {
        sum += isnan(values[n]) ? 0 : heat_checksum_cell(position + n, values[n]);
    }
    return sum;
}

static uint64_t sum_bytes(const uint8_t *values, int64_t count, int64_t position)
{
    uint64_t sum = 0;
    for (int64_t n = 0; n < count; n++) {
        sum += heat_checksum_cell(position + n, values[n]);
    }
    return sum;
}

uint64_t heat_array_sum(const HeatArrayPlace *place, HeatCellRange cells, const void *values)
{
    const HeatArrayType *type = heat_array_type(place->array);
    const int64_t count = (cells.end - cells.first) * type->components;
    const int64_t position = cells.first * type->components;
    return !type->is_real     ? sum_bytes(values, count, position)
           : place->is_single ? sum_singles(values, count, position)
                              : sum_reals(values, count, position);
}

uint64_t heat_array_checksum(const HeatArrayPlace *place, HeatBox part, const void *values)
{
    const int64_t size = heat_array_cell_bytes(place->array, place->is_single);
    const int64_t length = piece_cells(place->grid, part);
    uint64_t sum = 0;
    for (int64_t cell = 0; cell < heat_box_count(part); cell += length) {
        const int64_t first = piece_position(place->grid, part, cell);
        sum += heat_array_sum(place, (HeatCellRange){first, first + length},
                              (const char *)values + size * cell);
    }
    return sum;
}
