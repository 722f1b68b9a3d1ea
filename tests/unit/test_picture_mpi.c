/* result.png and result.csv, from made-up fields. */
#include "io/csv.h"
#include "io/picture/figure.h"
#include "io/picture/picture.h"

#include <float.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
    HeatComm world, self;
    char folder[64], path[96];
} Bench;

typedef struct {
    HeatCase problem;
    HeatBox box; /* reading outside it, or too much at once, fails */
    double (*value)(int64_t i, int64_t j, int64_t k);
} Field;

/* Between -1 and 1, with holes. */
static double rough(int64_t i, int64_t j, int64_t k)
{
    return i % 50 < 9 && j % 40 < 9 ? NAN : sin((double)(i * i + 7 * j + 13 * k));
}

static double spike(int64_t i, int64_t j, int64_t k)
{
    return i == 123457 && j + k == 0;
}

/* Hot in the lower left quarter of 200 × 100 cells, and nothing in the upper right. */
static double quarters(int64_t i, int64_t j, int64_t k)
{
    if (i >= 100 && j >= 50) {
        return NAN;
    }
    return i < 100 && j < 50 && k == 0 ? 1 : -1;
}

static HeatStatus read_field(void *context, HeatBox part, void *values, HeatError *error)
{
    const Field *field = context;
    const int64_t count = heat_box_count(part);
    if (!field->value || count > HEAT_STREAM_CELLS ||
        heat_box_count(heat_box_intersect(part, field->box)) != count) {
        return heat_fail(error, HEAT_FAILED, "the device is gone");
    }
    double *next = values;
    HEAT_FOR_CELLS (part, i, j, k) {
        *next++ = field->value(i, j, k);
    }
    return HEAT_OK;
}

static HeatStatus read_kinds(void *context, HeatBox part, void *values, HeatError *error)
{
    (void)context;
    uint8_t *next = values;
    HEAT_FOR_CELLS (part, i, j, k) {
        *next++ = i + j + k > 40;
    }
    return error->status;
}

static Field field_of(int64_t nx, int64_t ny, int64_t nz)
{
    static HeatMaterial materials[] = {{.melts = true, .liquidus = 0.5}, {.melts = false}};
    const HeatGrid grid = {
        .dims = 1 + (ny > 1) + (nz > 1), .count = {nx, ny, nz}, .spacing = {1, 1, 1}};
    return (Field){.problem = {.title = "Wärme \xff\xe2",
                               .grid = grid,
                               .material_count = 2,
                               .materials = materials},
                   .box = heat_grid_box(&grid),
                   .value = rough};
}

/* Uneven slabs, in the reverse order of the ranks. Of several ranks, the last has nothing. */
static void split(Field *field, const HeatComm *comm, int axis)
{
    const int64_t count = field->problem.grid.count[axis];
    const int64_t slabs = heat_most(comm->size - 1, 1);
    const int64_t mine = slabs - 1 - comm->rank;
    field->box = heat_box_slab(heat_grid_box(&field->problem.grid), axis,
                               mine * mine * count / (slabs * slabs),
                               (mine + 1) * (mine + 1) * count / (slabs * slabs));
}

static HeatPicture picture_of(Field *field)
{
    return (HeatPicture){&field->problem,
                         NULL,
                         field->box,
                         {read_field, field},
                         -1,
                         1,
                         .kinds = {read_kinds, field}};
}

/* Empty but on rank 0. */
static HeatCanvas draw(HeatComm *comm, HeatPicture picture)
{
    HeatError error = {0};
    HeatCanvas canvas;
    heat_picture_draw(comm, &picture, &canvas, &error);
    assert_string_equal(error.message, "");
    return canvas;
}

static void the_picture_is_the_same_on_any_split(void **state)
{
    Bench *bench = *state;
    Field fields[] = {field_of(5003, 1, 1), field_of(2503, 131, 1), field_of(61, 23, 17)};
    for (int n = 0; n < HEAT_LENGTH(fields); n++) {
        const HeatCanvas whole =
            bench->world.rank == 0 ? draw(&bench->self, picture_of(&fields[n])) : (HeatCanvas){0};
        for (int axis = 0; axis <= n; axis++) {
            split(&fields[n], &bench->world, axis);
            const HeatCanvas shared = draw(&bench->world, picture_of(&fields[n]));
            assert_memory_equal(shared.pixels, whole.pixels,
                                sizeof(HeatColour) * whole.width * whole.height);
            free(shared.pixels);
        }
        free(whole.pixels);
    }
}

static void y_points_up_and_surroundings_are_blank(void **state)
{
    Bench *bench = *state;
    Field field = field_of(200, 100, 1);
    field.value = quarters;
    split(&field, &bench->world, 1);
    const HeatCanvas canvas = draw(&bench->world, picture_of(&field));
    HeatColour palette[HEAT_PALETTE_SIZE];
    heat_palette_fill(palette);
    const HeatColour expected[2][2] = {{palette[0], HEAT_WHITE},
                                       {palette[HEAT_PALETTE_SIZE - 1], palette[0]}};
    for (int n = 0; canvas.pixels && n < 4; n++) {
        const int x = canvas.width * (1 + n % 2) / 3;
        const int y = canvas.height * (1 + n / 2) / 3;
        assert_memory_equal(&canvas.pixels[y * canvas.width + x], &expected[n / 2][n % 2], 3);
    }
    free(canvas.pixels);
}

static void a_curve_keeps_a_spike_of_one_cell(void **state)
{
    Bench *bench = *state;
    Field field = field_of(1200000, 1, 1);
    field.value = spike;
    split(&field, &bench->world, 0);
    const HeatPicture picture = picture_of(&field);
    HeatSlice slice = {
        .axis = {0, 1}, .cells = heat_grid_box(&field.problem.grid), .pixels = {1200, 1}};
    HeatError error = {0};
    assert_int_equal(heat_slice_take(&bench->world, &picture, &slice, &error), HEAT_OK);
    for (int n = 0; slice.values && n < 2400; n++) {
        assert_true(slice.values[n] == (n == 1200 + 123 ? 1.0 : 0.5));
    }
    heat_slice_free(&slice);
}

static void any_range_has_a_scale_and_a_bounded_picture(void **state)
{
    Bench *bench = *state;
    const HeatValueRange ranges[] = {
        {0, 0},      {300, 300 + 1e-8}, {-DBL_MAX, DBL_MAX}, {NAN, NAN},
        {0, 5e-324}, {293.15, 293.15},  {DBL_MAX, DBL_MAX},  {1e-9, 3e-9}};
    for (int n = bench->world.rank; n < HEAT_LENGTH(ranges); n += bench->world.size) {
        const HeatTicks ticks =
            heat_ticks_choose(heat_range_between(ranges[n].lo, ranges[n].hi), 6);
        assert_in_range(ticks.count, 2, 7);
        assert_string_not_equal(ticks.label[0], ticks.label[1]);
        Field field = field_of(100000, 2, 1);
        HeatPicture picture = picture_of(&field);
        picture.min = ranges[n].lo;
        picture.max = ranges[n].hi;
        const HeatCanvas canvas = draw(&bench->self, picture);
        assert_in_range(canvas.width + canvas.height, 1000, 2500);
        free(canvas.pixels);
    }
}

static void ticks_are_round_numbers(void **state)
{
    (void)state;
    const HeatTicks ticks = heat_ticks_choose((HeatValueRange){-0.33, 0.6}, 5);
    const char *const expected[] = {"-0.2", "0", "0.2", "0.4", "0.6"};
    assert_int_equal(ticks.count, HEAT_LENGTH(expected));
    for (int n = 0; n < HEAT_LENGTH(expected); n++) {
        assert_string_equal(ticks.label[n], expected[n]);
    }
}

/* CIE 1976 L*, which owes nothing to the colour space that the palette is built in. */
static double lightness(HeatColour colour)
{
    const double weights[] = {0.2126, 0.7152, 0.0722};
    double luminance = 0;
    for (int n = 0; n < 3; n++) {
        const double coded = colour.rgb[n] / 255.0;
        luminance +=
            weights[n] * (coded <= 0.04045 ? coded / 12.92 : pow((coded + 0.055) / 1.055, 2.4));
    }
    return 116 * cbrt(luminance) - 16;
}

static void the_palette_rises_evenly_in_lightness(void **state)
{
    (void)state;
    HeatColour palette[HEAT_PALETTE_SIZE];
    heat_palette_fill(palette);
    for (int n = 64; n < HEAT_PALETTE_SIZE; n++) {
        const double rise = lightness(palette[n]) - lightness(palette[n - 64]);
        assert_true(rise > 3.5 && rise < 7.5);
    }
}

static HeatStatus write_table(Bench *bench, Field *field, const char *path, HeatError *error)
{
    return heat_csv_write(&bench->world, &field->problem, field->box,
                          (HeatSource){read_field, field}, path, error);
}

static void expect_table(const char *path, const HeatGrid *grid)
{
    const size_t room = 32 * (size_t)heat_box_count(heat_grid_box(grid));
    char *text = calloc(room + 1, 1);
    FILE *file = fopen(path, "r");
    assert_true(text && file && fread(text, 1, room, file) > 0);
    if (file) {
        fclose(file);
    }
    char *next = text;
    HEAT_FOR_CELLS (heat_grid_box(grid), i, j, k) {
        const double value = strtod(next, &next);
        assert_true(isnan(rough(i, j, k)) ? isnan(value) : value == rough(i, j, k));
        assert_int_equal(*next++, i + 1 < grid->count[0] ? ',' : '\n');
    }
    assert_string_equal(next, "");
    free(text);
}

static void the_table_reads_back_exactly_on_any_split(void **state)
{
    Bench *bench = *state;
    Field fields[] = {field_of(270001, 1, 1), field_of(101, 67, 1)}; /* a row longer than a part */
    for (int n = 0; n < HEAT_LENGTH(fields); n++) {
        for (int axis = 0; axis <= n; axis++) {
            HeatError error = {0};
            split(&fields[n], &bench->world, axis);
            assert_int_equal(write_table(bench, &fields[n], bench->path, &error), HEAT_OK);
            if (bench->world.rank == 0) {
                expect_table(bench->path, &fields[n].problem.grid);
            }
        }
    }
}

static void expect_failure(Bench *bench, Field *field, const char *path, const char *cause)
{
    HeatError errors[2] = {0};
    const HeatPicture picture = picture_of(field);
    assert_int_equal(write_table(bench, field, path, &errors[0]), HEAT_FAILED);
    assert_int_equal(heat_picture_write(&bench->world, &picture, path, &errors[1]), HEAT_FAILED);
    assert_non_null(strstr(errors[0].message, cause));
    assert_true(strstr(errors[1].message, cause) || !heat_picture_is_available());
}

static void a_failure_reaches_every_rank_and_spares_the_older_file(void **state)
{
    Bench *bench = *state;
    Field field = field_of(300, 20, 1);
    HeatError error = {0};
    split(&field, &bench->world, 0);
    assert_int_equal(write_table(bench, &field, bench->path, &error), HEAT_OK);
    expect_failure(bench, &field, "/dev/null/result", "cannot write /dev/null/result");
    field.value = bench->world.rank == (bench->world.size - 1) / 2 ? NULL : spike;
    expect_failure(bench, &field, bench->path, "the device is gone");
    expect_table(bench->path, &field.problem.grid);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Bench bench = {heat_comm_create(MPI_COMM_WORLD), heat_comm_create(MPI_COMM_SELF),
                   "picture-XXXXXX", ""};
    if (bench.world.rank == 0 && !mkdtemp(bench.folder)) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    heat_comm_broadcast(&bench.world, bench.folder, sizeof bench.folder);
    snprintf(bench.path, sizeof bench.path, "%s/result", bench.folder);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_picture_is_the_same_on_any_split, &bench),
        cmocka_unit_test_prestate(y_points_up_and_surroundings_are_blank, &bench),
        cmocka_unit_test_prestate(a_curve_keeps_a_spike_of_one_cell, &bench),
        cmocka_unit_test_prestate(any_range_has_a_scale_and_a_bounded_picture, &bench),
        cmocka_unit_test(ticks_are_round_numbers),
        cmocka_unit_test(the_palette_rises_evenly_in_lightness),
        cmocka_unit_test_prestate(the_table_reads_back_exactly_on_any_split, &bench),
        cmocka_unit_test_prestate(a_failure_reaches_every_rank_and_spares_the_older_file, &bench),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    failed = heat_comm_any(&bench.world, failed);
    if (bench.world.rank == 0) {
        remove(bench.path);
        failed |= rmdir(bench.folder) != 0; /* no temporary file is left */
    }
    heat_comm_destroy(&bench.world);
    heat_comm_destroy(&bench.self);
    MPI_Finalize();
    return failed;
}
