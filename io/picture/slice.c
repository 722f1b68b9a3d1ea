#include "io/picture/slice.h"

#include <stdlib.h>

/* Temperatures are rounded to levels before they are added. Integers add up exactly, in any order,
 * so the picture does not depend on the split. */
enum {
    LEVELS = 1 << 24,
    PART_CELLS = HEAT_STREAM_CELLS / 4,
    TALLIES_AT_ONCE = 1 << 16
};

/* For a plane: the sum of the levels, and their number. For a line: how far the greatest lies above
 * -1, and the least below LEVELS + 1. Either way, zeros mean that there was none. Last
 * comes the kind, which one rank alone gives. */
typedef int64_t Tally[3];

static bool is_line(const HeatPicture *picture)
{
    return picture->problem->grid.dims == 1;
}

HeatValueRange heat_slice_extent(const HeatGrid *grid, const HeatSlice *slice, int n)
{
    const int axis = slice->axis[n];
    const double rim = heat_grid_rim(grid);
    return heat_range_between(
        heat_grid_coordinate(grid, axis, (double)slice->cells.lo[axis] - rim),
        heat_grid_coordinate(grid, axis, (double)slice->cells.hi[axis] - 1 + rim));
}

double heat_slice_place(const HeatGrid *grid, const HeatSlice *slice, int n, double index)
{
    return slice->pixels[n] * heat_range_share(heat_slice_extent(grid, slice, n),
                                               heat_grid_coordinate(grid, slice->axis[n], index));
}

HeatStatus heat_slice_crop(HeatComm *comm, const HeatPicture *picture, HeatSlice *slice,
                           HeatError *error)
{
    const HeatBox mine = heat_box_intersect(slice->cells, picture->box);
    const HeatSource source = picture->temperature;
    HeatBox body = {0};
    double *values = heat_allocate(PART_CELLS, sizeof *values, error);
    for (int64_t n = 0; values && n < heat_stream_part_count(mine, PART_CELLS); n++) {
        const HeatBox part = heat_stream_part(mine, PART_CELLS, n);
        if (source.read(source.context, part, values, error) != HEAT_OK) {
            break;
        }
        const double *value = values;
        HEAT_FOR_CELLS (part, i, j, k) {
            body = isnan(*value++) ? body : heat_box_join(body, heat_box_of_cell(i, j, k));
        }
    }
    free(values);
    body = heat_comm_join(comm, body);
    slice->cells = heat_box_is_empty(body) ? slice->cells : body;
    return heat_comm_agree(comm, error);
}

static void group_cells(const HeatGrid *grid, HeatSlice *slice, int n)
{
    const int axis = slice->axis[n];
    const HeatValueRange extent = heat_slice_extent(grid, slice, n);
    int64_t *first = slice->first[n];
    int count = 1;
    first[0] = slice->cells.lo[axis];
    for (int pixel = 1; pixel < slice->pixels[n]; pixel++) {
        const double edge = extent.lo + (extent.hi - extent.lo) * pixel / slice->pixels[n];
        const double cell = ceil(heat_grid_cells_to(grid, axis, 0, edge));
        if (cell > (double)first[count - 1] && cell < (double)slice->cells.hi[axis]) {
            first[count++] = (int64_t)cell;
        }
    }
    first[count] = slice->cells.hi[axis];
    slice->count[n] = count;
}

/* The sample that holds a cell; `from` is that one or an earlier. */
static int sample_of(const HeatSlice *slice, int n, int from, int64_t cell)
{
    while (slice->first[n][from + 1] <= cell) {
        from++;
    }
    return from;
}

static bool is_middle(const HeatSlice *slice, int n, int sample, int64_t cell)
{
    return cell == (slice->first[n][sample] + slice->first[n][sample + 1]) / 2;
}

static void tally_value(Tally tally, double exact, bool line)
{
    if (!isnan(exact)) {
        const int64_t level = exact > LEVELS ? LEVELS : (int64_t)(exact > 0 ? exact : 0);
        tally[0] = line ? heat_most(tally[0], level + 1) : tally[0] + level;
        tally[1] = line ? heat_most(tally[1], LEVELS + 1 - level) : tally[1] + 1;
    }
}

static void tally_part(const HeatPicture *picture, const HeatSlice *slice, HeatBox part,
                       const double *values, const uint8_t *kinds, Tally *tallies)
{
    const HeatValueRange range = heat_range_between(picture->min, picture->max);
    const double gain = LEVELS / (range.hi / 2 - range.lo / 2);
    const bool line = is_line(picture);
    const int across = slice->axis[0];
    const int up = slice->axis[1];
    const int first_column = sample_of(slice, 0, 0, part.lo[across]);
    int row = 0;
    for (int64_t j = part.lo[up]; j < part.hi[up]; j++) {
        row = sample_of(slice, 1, row, j);
        const bool gives_kinds = picture->kinds.read && is_middle(slice, 1, row, j);
        int column = first_column;
        for (int64_t i = part.lo[across]; i < part.hi[across]; i++, values++, kinds++) {
            column += slice->first[0][column + 1] == i;
            int64_t *tally = tallies[row * slice->count[0] + column];
            tally_value(tally, (*values / 2 - range.lo / 2) * gain, line);
            if (gives_kinds && is_middle(slice, 0, column, i)) {
                tally[2] = *kinds < picture->problem->material_count ? *kinds : HEAT_SLICE_OUTSIDE;
            }
        }
    }
}

static void tally_mine(const HeatPicture *picture, const HeatSlice *slice, Tally *tallies,
                       HeatError *error)
{
    const HeatBox mine = heat_box_intersect(slice->cells, picture->box);
    const HeatSource temperature = picture->temperature;
    double *values = heat_allocate(PART_CELLS, sizeof *values, error);
    uint8_t *kinds = heat_allocate(PART_CELLS, 1, error);
    for (int64_t n = 0; values && kinds && n < heat_stream_part_count(mine, PART_CELLS); n++) {
        const HeatBox part = heat_stream_part(mine, PART_CELLS, n);
        if (temperature.read(temperature.context, part, values, error) ||
            (picture->kinds.read &&
             picture->kinds.read(picture->kinds.context, part, kinds, error))) {
            break;
        }
        tally_part(picture, slice, part, values, kinds, tallies);
    }
    free(values);
    free(kinds);
}

/* In pieces, so that MPI needs no large buffer of its own. */
static void combine(HeatComm *comm, Tally *tallies, int count, MPI_Op operation)
{
    for (int first = 0; first < count; first += TALLIES_AT_ONCE) {
        void *piece = tallies + first;
        MPI_Reduce(comm->rank == 0 ? MPI_IN_PLACE : piece, comm->rank == 0 ? piece : NULL,
                   3 * (int)heat_least(TALLIES_AT_ONCE, count - first), MPI_INT64_T, operation, 0,
                   comm->mpi);
    }
}

static void set_values(HeatSlice *slice, Tally *tallies, int count, bool line, HeatError *error)
{
    slice->values = heat_allocate((size_t)count * (line ? 2 : 1), sizeof(float), error);
    slice->kinds = heat_allocate((size_t)count, 1, error);
    for (int n = 0; slice->values && slice->kinds && n < count; n++) {
        slice->kinds[n] = (uint8_t)tallies[n][2];
        const double first = (double)tallies[n][0];
        const double second = tallies[n][1] ? (double)tallies[n][1] : NAN;
        if (line) {
            slice->values[n] = (float)((LEVELS + 1 - second) / LEVELS);
            slice->values[count + n] = (float)((first - 1) / LEVELS);
        } else {
            slice->values[n] = (float)(first / second / LEVELS);
        }
    }
}

HeatStatus heat_slice_take(HeatComm *comm, const HeatPicture *picture, HeatSlice *slice,
                           HeatError *error)
{
    for (int n = 0; n < 2; n++) {
        slice->first[n] = heat_allocate((size_t)slice->pixels[n] + 1, sizeof(int64_t), error);
        if (slice->first[n]) {
            group_cells(&picture->problem->grid, slice, n);
        }
    }
    const int count = slice->count[0] * slice->count[1];
    Tally *tallies = heat_allocate((size_t)count, sizeof(Tally), error);
    if (tallies && slice->first[0] && slice->first[1]) {
        tally_mine(picture, slice, tallies, error);
    }
    if (heat_comm_agree(comm, error) == HEAT_OK && tallies) {
        combine(comm, tallies, count, is_line(picture) ? MPI_MAX : MPI_SUM);
        if (comm->rank == 0) {
            set_values(slice, tallies, count, is_line(picture), error);
        }
    }
    free(tallies);
    return heat_comm_agree(comm, error);
}

void heat_slice_free(HeatSlice *slice)
{
    free(slice->first[0]);
    free(slice->first[1]);
    free(slice->values);
    free(slice->kinds);
}
