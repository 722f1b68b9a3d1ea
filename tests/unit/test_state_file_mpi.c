/* State files, from made-up fields. */
#include "io/disk.h"
#include "io/state/state_file.h"
#include "operator/domain.h"

#include <fcntl.h>
#include <hdf5.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
    HeatComm comm;
    HeatPath path;
    char text[16];
    HeatCase problem;
    bool is_broken; /* this rank's source */
    bool lacks_memory, overlapped;
} Shop;

static const HeatState some_state = {HEAT_NOT_CONVERGED,
                                     5000000000,
                                     0.1,
                                     0.2,
                                     3,
                                     0.4,
                                     5,
                                     0.6,
                                     0.7,
                                     8,
                                     0.9,
                                     1.1,
                                     1.2,
                                     {0},
                                     13,
                                     1.4,
                                     .tensor = {1, 2, 1.5, {{1.6, 0, 1.7}, {0, 1.8}}}};

static HeatStatus number_cells(void *context, HeatBox part, void *values, HeatError *error)
{
    const Shop *shop = context;
    double *next = values;
    HEAT_FOR_CELLS (part, i, j, k) {
        *next++ = (double)heat_box_offset(heat_grid_box(&shop->problem.grid), i, j, k);
    }
    return shop->is_broken ? heat_fail(error, HEAT_FAILED, "the device is gone") : HEAT_OK;
}

static HeatStatus save(Shop *shop, HeatComm *comm, HeatBox grid, const int split[3],
                       bool in_background, HeatError *error)
{
    shop->problem =
        (HeatCase){.file_text = shop->text, .format = 1, .grid = {.dims = 3, .spacing = {1, 1, 1}}};
    memcpy(shop->problem.grid.count, grid.hi, sizeof grid.hi);
    HeatDecomp decomp;
    HEAT_TRY(heat_decomp_create(&shop->problem.grid, comm->size, split, &decomp, error));
    const HeatFileContents contents = {.problem = &shop->problem,
                                       .state = some_state,
                                       .build = "a test",
                                       .distribution = heat_domain_distribution(&decomp),
                                       .temperature = {number_cells, shop}};
    if (!in_background) {
        return heat_state_write(comm, shop->path.chars, &contents, error);
    }
    HeatStateWriter *writer;
    HeatWriteSeconds seconds;
    HEAT_TRY(heat_state_begin(comm, shop->path.chars, &contents, shop->lacks_memory ? 0 : INT64_MAX,
                              &writer, error));
    shop->overlapped = writer != NULL;
    return writer ? heat_state_finish(writer, &seconds, error) : HEAT_OK;
}

/* Whether the file is accepted. If it is, it must be right. */
static bool loads(Shop *shop, HeatComm *comm, HeatBox part)
{
    HeatStateReader reader;
    HeatError error = {0};
    if (heat_state_open(comm, shop->path.chars, &reader, &error) == HEAT_OK &&
        heat_state_check(comm, &reader, HEAT_ARRAY_TEMPERATURE, &error) == HEAT_OK) {
        assert_string_equal(reader.case_text, shop->text);
        assert_int_equal(reader.header.state.outcome, some_state.outcome);
        assert_memory_equal(&reader.header.state.step, &some_state.step,
                            sizeof some_state - offsetof(HeatState, step));
        double found[64];
        double wanted[64];
        const HeatSource source = heat_state_temperature(&reader);
        assert_int_equal(source.read(source.context, part, found, &error), HEAT_OK);
        number_cells(shop, part, wanted, &error);
        assert_memory_equal(found, wanted, (size_t)heat_box_count(part) * sizeof(double));
    }
    heat_state_close(&reader);
    return error.status == HEAT_OK;
}

static void ranks_with_unequal_numbers_of_parts_write_one_field(void **state)
{
    Shop *shop = *state;
    const HeatBox grid = heat_box_of_size(257, 128, 128); /* blocks just over and at one part */
    const HeatBox across_blocks = {{127, 62, 126}, {131, 66, 128}};
    for (int in_background = 0; in_background < 2; in_background++) {
        HeatError error = {0};
        save(shop, &shop->comm, grid, (int[]){2, 2, 1}, in_background, &error);
        assert_string_equal(error.message, "");
        assert_true(loads(shop, &shop->comm, across_blocks));
    }
}

static void with_no_room_on_one_rank_the_file_is_written_at_once(void **state)
{
    Shop *shop = *state;
    const HeatBox grid = heat_box_of_size(4, 4, 4);
    for (int is_short = 0; is_short < 2; is_short++) {
        HeatError error = {0};
        shop->lacks_memory = is_short && shop->comm.rank == 0;
        assert_int_equal(save(shop, &shop->comm, grid, (int[]){2, 2, 1}, true, &error), HEAT_OK);
        shop->lacks_memory = false;
        assert_int_equal(shop->overlapped, !is_short);
        assert_true(loads(shop, &shop->comm, grid));
    }
}

static void a_failure_on_one_rank_reaches_all_and_spares_the_older_file(void **state)
{
    Shop *shop = *state;
    const HeatBox grid = heat_box_of_size(5, 4, 3);
    const int split[] = {2, 1, 2};
    HeatError error = {0};
    assert_int_equal(save(shop, &shop->comm, grid, split, false, &error), HEAT_OK);
    for (int in_background = 0; in_background < 2; in_background++) {
        error = (HeatError){0};
        shop->is_broken = shop->comm.rank == 2;
        assert_int_equal(save(shop, &shop->comm, grid, split, in_background, &error), HEAT_FAILED);
        assert_string_equal(error.message, "the device is gone");
        shop->is_broken = false;
        assert_true(loads(shop, &shop->comm, grid));
    }
}

/* HDF5 1.10 leaks an object header that fails its checksum. These exist under LeakSanitizer. */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));

static void watch_leaks(bool watch)
{
    H5garbage_collect(); /* or it would reuse blocks that are being watched */
    if (__lsan_enable && __lsan_disable) {
        (watch ? __lsan_enable : __lsan_disable)();
    }
}

static void flip(int descriptor, int64_t place)
{
    uint8_t byte;
    assert_int_equal(heat_disk_read(descriptor, &byte, 1, place), 0);
    byte ^= 1 << place % 8;
    assert_int_equal(heat_disk_write(descriptor, &byte, 1, place), 0);
}

static void a_flipped_bit_anywhere_is_caught_or_harmless(void **state)
{
    Shop *shop = *state;
    HeatComm self = heat_comm_create(MPI_COMM_SELF);
    const HeatBox grid = heat_box_of_size(5, 4, 3);
    HeatError error = {0};
    if (shop->comm.rank == 0) {
        assert_int_equal(save(shop, &self, grid, (int[3]){0}, false, &error), HEAT_OK);
        const int descriptor = open(shop->path.chars, O_RDWR);
        struct stat file = {0};
        assert_true(descriptor >= 0 && fstat(descriptor, &file) == 0);
        int64_t caught = 0;
        watch_leaks(false);
        for (int64_t place = 0; place < file.st_size; place += 7) {
            flip(descriptor, place);
            caught += !loads(shop, &self, grid);
            flip(descriptor, place);
        }
        watch_leaks(true);
        close(descriptor);
        assert_true(caught > heat_box_count(grid));
        assert_true(loads(shop, &self, grid));
    }
    heat_comm_destroy(&self);
}

int main(int argc, char **argv)
{
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    heat_state_silence_hdf5();
    char folder[] = "state-XXXXXX";
    Shop shop = {.comm = heat_comm_create(MPI_COMM_WORLD), .text = "title: 20 °C\n"};
    if (shop.comm.rank == 0 && !mkdtemp(folder)) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    heat_comm_broadcast(&shop.comm, folder, sizeof folder);
    shop.path = heat_path_format("%s/state.h5", folder);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(ranks_with_unequal_numbers_of_parts_write_one_field, &shop),
        cmocka_unit_test_prestate(with_no_room_on_one_rank_the_file_is_written_at_once, &shop),
        cmocka_unit_test_prestate(a_failure_on_one_rank_reaches_all_and_spares_the_older_file,
                                  &shop),
        cmocka_unit_test_prestate(a_flipped_bit_anywhere_is_caught_or_harmless, &shop),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (shop.comm.rank == 0) {
        remove(shop.path.chars);
        failed |= rmdir(folder) != 0; /* no temporary file is left */
    }
    heat_comm_destroy(&shop.comm);
    MPI_Finalize();
    return failed;
}
