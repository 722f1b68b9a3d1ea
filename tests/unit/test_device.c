/* What every back end promises, tried on the one that HEAT_BACKEND names. */
#include "device_support.h"
#include "offload/block.h"
#include "offload/launch.h"

#include <pthread.h>

/* One cell; narrow along each axis; ragged against any tile; and more points than partial results.
 */
static const HeatBox boxes[] = {
    {{0, 0, 0}, {1, 1, 1}},    {{3, 0, 0}, {4, 301, 1}},    {{0, 0, 2}, {1, 1, 70}},
    {{-5, 7, 0}, {700, 8, 1}}, {{-2, -1, 3}, {515, 12, 8}}, {{1, 2, 0}, {1100, 263, 1}},
};

static const HeatDiagnosticArgs one_row = {.layout.row = 0};

static void finish(HeatDevice *device, HeatQueue queue)
{
    if (heat_device_wait(device, queue) != HEAT_OK) {
        fail_msg("%s", device->error.message);
    }
}

static void read_back(HeatDevice *device, void *to, HeatSpan from, int64_t bytes)
{
    heat_device_download(device, HEAT_QUEUE_MAIN, to, from, bytes);
    finish(device, HEAT_QUEUE_MAIN);
}

static HEAT_ARRAY(double) skip_items(HEAT_ARRAY(double) array, int64_t count)
{
    return HEAT_AS(double, heat_span_add(array.span, count * (int64_t)sizeof(double)));
}

static int64_t bytes_of(HeatBox box)
{
    return heat_box_count(box) * (int64_t)sizeof(double);
}

/* 1, 2, 3, … in a new host array. */
static double *count_up(int64_t count)
{
    double *values = test_malloc((size_t)count * sizeof(double));
    for (int64_t n = 0; n < count; n++) {
        values[n] = (double)(n + 1);
    }
    return values;
}

static HeatDiagnosticArgs args_of(HeatBox box)
{
    return (HeatDiagnosticArgs){.layout = heat_layout_dense(box), .whole = heat_layout_dense(box)};
}

static void new_memory_is_zero_even_where_it_was_used(void **state)
{
    HeatDevice *device = *state;
    const uint8_t zeros[1001] = {0};
    uint8_t bytes[sizeof zeros];
    memset(bytes, 0xff, sizeof bytes);
    HeatSpan span = heat_device_duplicate(device, bytes, sizeof bytes);
    heat_device_free(device, &span);
    const int64_t before = device->bytes;

    span = heat_device_allocate(device, sizeof bytes);
    read_back(device, bytes, span, sizeof bytes);
    assert_memory_equal(bytes, zeros, sizeof bytes);
    assert_int_equal(device->bytes, before + 1008);
    heat_device_free(device, &span);
    assert_int_equal(device->bytes, before);
    assert_null(span.handle);
}

static void copies_honour_offsets_of_any_size(void **state)
{
    HeatDevice *device = *state;
    HeatSpan span = heat_device_duplicate(device, "abcdefghijklmno", 16);
    char *pinned = heat_device_allocate_pinned(device, 16);
    memcpy(pinned, "XYZ", 4);
    heat_device_upload(device, HEAT_QUEUE_MAIN, heat_span_add(span, 5), pinned, 3);
    read_back(device, pinned + 4, heat_span_add(span, 4), 12);
    assert_string_equal(pinned + 4, "eXYZijklmno");
    heat_device_free_pinned(device, pinned);
    heat_device_free(device, &span);
}

static void kernels_honour_the_offset_of_each_array(void **state)
{
    HeatDevice *device = *state;
    double values[] = {1, 2, 3, 4, 5, 6};
    HEAT_ARRAY(double) from = HEAT_DUPLICATE(device, double, values, HEAT_LENGTH(values));
    HEAT_ARRAY(double) to = HEAT_ALLOCATE(device, double, HEAT_LENGTH(values));
    const HeatBox box = heat_box_of_size(2, 1, 1);
    HEAT_LAUNCH(device, copy, &(HeatCopyArgs){.to.row = 0}, box, .from = skip_items(from, 3),
                .to = skip_items(to, 1));
    HeatLaunch *total =
        HEAT_LAUNCH_OF(total, &one_row, box, .field = skip_items(from, 1),
                       .kinds = HEAT_NO_ARRAY(uint8_t), .volumes = HEAT_NO_ARRAY(double));
    total->result = heat_span_add(to.span, 32);
    heat_device_launch(device, total);
    read_back(device, values, to.span, sizeof values);
    const double expected[] = {0, 4, 5, 0, 2 + 3, 2};
    assert_memory_equal(values, expected, sizeof values);
    heat_device_free(device, &from.span);
    heat_device_free(device, &to.span);
}

static void a_kernel_writes_its_box_and_nothing_else(void **state)
{
    HeatDevice *device = *state;
    for (int n = 0; n < HEAT_LENGTH(boxes); n++) {
        const HeatBox around = heat_block_make(boxes[n], 3, 1).stored;
        const HeatFillArgs args = {heat_layout_dense(around), 7};
        HEAT_ARRAY(double) span = HEAT_ALLOCATE(device, double, heat_box_count(around));
        double *values = count_up(heat_box_count(around));
        HEAT_LAUNCH(device, fill, &args, boxes[n], .to = span);
        HEAT_LAUNCH(device, fill, &args, heat_box_slab(around, n % 3, 1, 1), .to = span);
        read_back(device, values, span.span, bytes_of(around));
        int64_t wrong = 0;
        HEAT_FOR_CELLS (around, i, j, k) {
            wrong +=
                values[heat_box_offset(around, i, j, k)] != 7 * heat_box_holds(boxes[n], i, j, k);
        }
        assert_int_equal(wrong, 0);
        test_free(values);
        heat_device_free(device, &span.span);
    }
}

static void reductions_count_every_point_once(void **state)
{
    HeatDevice *device = *state;
    for (int n = 0; n < HEAT_LENGTH(boxes); n++) {
        const int64_t count = heat_box_count(boxes[n]);
        double *values = count_up(count);
        HEAT_ARRAY(double) span = HEAT_DUPLICATE(device, double, values, heat_box_count(boxes[n]));
        HeatDiagnosticArgs args = args_of(boxes[n]);
        double tallies[HEAT_MAX_TALLIES];
        HEAT_REDUCE(device, tallies, total, &args, boxes[n], .field = span,
                    .kinds = HEAT_NO_ARRAY(uint8_t), .volumes = HEAT_NO_ARRAY(double));
        assert_int_equal(tallies[0], count * (count + 1) / 2);
        assert_int_equal(tallies[1], count);
        HEAT_REDUCE(device, tallies, range, &args, boxes[n], .field = span,
                    .kinds = HEAT_NO_ARRAY(uint8_t));
        assert_true(tallies[0] == (double)count && tallies[1] == -1);
        args.level = values[count / 2];
        HEAT_REDUCE(device, tallies, locate, &args, boxes[n], .field = span,
                    .kinds = HEAT_NO_ARRAY(uint8_t));
        assert_int_equal(-tallies[0], count / 2);

        HEAT_REDUCE(device, tallies, checksum, &args, boxes[n], .field = span,
                    .kinds = HEAT_NO_ARRAY(uint8_t));
        uint64_t difference = 0;
        for (int64_t cell = 0; cell < count; cell++) {
            difference += heat_checksum_cell(cell, values[cell]);
        }
        for (int digit = 0; digit < 4; digit++) {
            difference -= (uint64_t)tallies[digit] << (16 * digit);
        }
        assert_int_equal(difference, 0);
        test_free(values);
        heat_device_free(device, &span.span);
    }
}

static void an_empty_box_reduces_to_nothing(void **state)
{
    HeatDevice *device = *state;
    HEAT_ARRAY(double) span = HEAT_ALLOCATE(device, double, 1);
    for (int axis = 0; axis < 3; axis++) {
        const HeatBox box = heat_box_slab(heat_box_of_size(1, 1, 1), axis, 0, 0);
        double tallies[2] = {1, 1};
        HEAT_REDUCE(device, tallies, total, &one_row, box, .field = span,
                    .kinds = HEAT_NO_ARRAY(uint8_t), .volumes = HEAT_NO_ARRAY(double));
        assert_true(tallies[0] == 0 && tallies[1] == 0);
        HEAT_REDUCE(device, tallies, range, &one_row, box, .field = span,
                    .kinds = HEAT_NO_ARRAY(uint8_t));
        assert_true(tallies[0] == -INFINITY && tallies[1] == -INFINITY);
    }
    heat_device_free(device, &span.span);
}

static void one_nan_anywhere_survives_a_reduction(void **state)
{
    HeatDevice *device = *state;
    const HeatBox box = boxes[HEAT_LENGTH(boxes) - 1];
    const HeatDiagnosticArgs args = args_of(box);
    const int64_t places[] = {0, 63, 64, 100001, heat_box_count(box) - 1};
    for (int n = 0; n < HEAT_LENGTH(places); n++) {
        HEAT_ARRAY(double) span = HEAT_ALLOCATE(device, double, heat_box_count(box));
        HEAT_LAUNCH(device, fill, &(HeatFillArgs){.value = NAN}, heat_box_of_cell(places[n], 0, 0),
                    .to = span);
        double tallies[2];
        HEAT_REDUCE(device, tallies, range, &args, box, .field = span,
                    .kinds = HEAT_NO_ARRAY(uint8_t));
        assert_true(isnan(tallies[0]) && isnan(tallies[1]));
        HEAT_REDUCE(device, tallies, total, &args, box, .field = span,
                    .kinds = HEAT_NO_ARRAY(uint8_t), .volumes = HEAT_NO_ARRAY(double));
        assert_true(isnan(tallies[0]));
        assert_int_equal(tallies[1], heat_box_count(box));
        heat_device_free(device, &span.span);
    }
}

static void a_sum_has_the_same_bits_on_any_queue_and_any_threads(void **state)
{
    HeatDevice *device = *state;
    const HeatBox box = boxes[HEAT_LENGTH(boxes) - 1];
    double *values = count_up(heat_box_count(box));
    for (int64_t n = 0; n < heat_box_count(box); n++) {
        values[n] = sin(values[n]) * exp((double)(n % 37)); /* so that any other order shows */
    }
    HEAT_ARRAY(double) span = HEAT_DUPLICATE(device, double, values, heat_box_count(box));
    const HeatDiagnosticArgs args = args_of(box);
    HeatLaunch *launch =
        HEAT_LAUNCH_OF(total, &args, box, .field = span, .kinds = HEAT_NO_ARRAY(uint8_t),
                       .volumes = HEAT_NO_ARRAY(double));
    double sums[6][2];
    for (int n = 0; n < HEAT_LENGTH(sums); n++) {
        launch->queue = (HeatQueue)(n % HEAT_QUEUE_COUNT);
        device->threads = 1 + n % 3;
        heat_device_reduce(device, launch, sums[n]);
        assert_true(sums[n][0] == sums[0][0]);
    }
    test_free(values);
    heat_device_free(device, &span.span);
}

/* The host's arithmetic is the definition; a contracted or reordered sum would differ. */
static void a_sweep_has_the_bits_of_the_host(void **state)
{
    HeatDevice *device = *state;
    const HeatBox box = boxes[4];
    const HeatBlock block = heat_block_make(box, 3, 1);
    const int64_t bytes = block.items * (int64_t)sizeof(double);
    const HeatUniformArgs args = {
        block.layout, box, {0.11, 0.13, 0.17}, {{-3, -1, -2}, {-1, -3, -2}, {-3, -3, -4}}};
    double *now = count_up(block.items);
    double *next = count_up(block.items);
    for (int64_t n = 0; n < block.items; n++) {
        now[n] = sin(now[n]);
    }
    HEAT_ARRAY(double) from = HEAT_DUPLICATE(device, double, now, block.items);
    HEAT_ARRAY(double) to = HEAT_ALLOCATE(device, double, block.items);
    double measured;
    const int form = HEAT_SWEEP_RESCALED + HEAT_SWEEP_MEASURED;
    heat_device_reduce(
        device,
        HEAT_LAUNCH_OF_FORM(sweep, form, &args, box, .now = from, .scales = from, .next = to),
        &measured);
    read_back(device, next, to.span, bytes);
    double change = 0;
    HEAT_FOR_CELLS (box, i, j, k) {
        const int64_t at = heat_layout_at(block.layout, i, j, k);
        assert_true(next[at] == heat_uniform_next(args, now, now, i, j, k, true, true));
        change = fmax(change, fabs(next[at] - now[at]));
    }
    assert_true(measured == change);
    test_free(now);
    test_free(next);
    heat_device_free(device, &from.span);
    heat_device_free(device, &to.span);
}

static void a_queue_that_follows_another_sees_its_work(void **state)
{
    HeatDevice *device = *state;
    const HeatBox box = heat_box_of_size(1024, 1024, 1);
    const HeatDiagnosticArgs args = args_of(box);
    HEAT_ARRAY(double) span = HEAT_ALLOCATE(device, double, heat_box_count(box));
    for (int round = 1; round <= 4; round++) {
        HeatLaunch *fill =
            HEAT_LAUNCH_OF(fill, (&(HeatFillArgs){args.layout, round}), box, .to = span);
        HeatLaunch *range =
            HEAT_LAUNCH_OF(range, &args, box, .field = span, .kinds = HEAT_NO_ARRAY(uint8_t));
        (round % 2 ? fill : range)->queue = HEAT_QUEUE_HALO;
        heat_device_launch(device, fill);
        heat_device_follow(device, range->queue, fill->queue);
        double tallies[2];
        heat_device_reduce(device, range, tallies);
        assert_true(tallies[0] == round && tallies[1] == -round);
        assert_false(heat_device_is_busy(device, range->queue));
    }
    heat_device_free(device, &span.span);
}

static void a_part_of_a_block_reads_back_in_its_place(void **state)
{
    HeatDevice *device = *state;
    const HeatBlock block = heat_block_make((HeatBox){{5, 3, 2}, {42, 14, 6}}, 3, 2);
    const HeatBox part = {{3, 4, 5}, {20, 16, 8}};
    double *written = count_up(heat_box_count(part));
    uint8_t *read = test_malloc((size_t)bytes_of(block.stored));
    for (int size = 1; size <= 8; size *= 8) {
        HeatSpan array = heat_block_allocate(device, &block, size);
        heat_block_write(device, &block, array, size, part, written);
        heat_block_read(device, &block, array, size, block.stored, read);
        HEAT_FOR_CELLS (block.stored, i, j, k) {
            const uint8_t zero[8] = {0};
            const uint8_t *expected =
                heat_box_holds(part, i, j, k)
                    ? (const uint8_t *)written + size * heat_box_offset(part, i, j, k)
                    : zero;
            assert_memory_equal(read + size * heat_box_offset(block.stored, i, j, k), expected,
                                size);
        }
        heat_device_free(device, &array);
    }
    test_free(written);
    test_free(read);
}

typedef struct {
    HeatDevice *device;
    HeatSpan from;
    double values[999];
    HeatError error;
} Fetch;

static void *fetch_each(void *given)
{
    Fetch *fetch = given;
    for (int n = 0; n < HEAT_LENGTH(fetch->values); n += 37) {
        heat_device_fetch(fetch->device, &fetch->values[n], heat_span_add(fetch->from, 8L * n),
                          37 * sizeof(double), &fetch->error);
    }
    return NULL;
}

static void a_second_thread_fetches_while_kernels_run(void **state)
{
    HeatDevice *device = *state;
    const HeatBox box = heat_box_of_size(1000, 1, 1);
    double *values = count_up(1000);
    HEAT_ARRAY(double) snapshot = HEAT_DUPLICATE(device, double, values, heat_box_count(box));
    HEAT_ARRAY(double) field = HEAT_ALLOCATE(device, double, heat_box_count(box));
    Fetch fetch = {.device = device, .from = heat_span_add(snapshot.span, 8)};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fetch_each, &fetch), 0);
    for (int n = 0; n < 50; n++) {
        HEAT_LAUNCH(device, fill, &(HeatFillArgs){.value = n}, box, .to = field);
    }
    assert_int_equal(pthread_join(thread, NULL), 0);
    finish(device, HEAT_QUEUE_MAIN);
    assert_int_equal(fetch.error.status, HEAT_OK);
    assert_memory_equal(fetch.values, values + 1, sizeof fetch.values);
    test_free(values);
    heat_device_free(device, &snapshot.span);
    heat_device_free(device, &field.span);
}

static void running_out_of_memory_is_an_error_that_sticks(void **state)
{
    (void)state;
    HeatDevice device = {0};
    HeatError error = {0};
    assert_int_equal(open_device(&device, &error), HEAT_OK);
    HEAT_ARRAY(double) small = HEAT_ALLOCATE(&device, double, 1);
    assert_null(heat_device_allocate(&device, INT64_C(1) << 55).handle);
    assert_null(heat_device_allocate(&device, 8).handle);
    double tallies[2] = {0, 0};
    HEAT_REDUCE(&device, tallies, total, &one_row, boxes[0], .field = small,
                .kinds = HEAT_NO_ARRAY(uint8_t), .volumes = HEAT_NO_ARRAY(double));
    assert_true(isnan(tallies[0]));
    assert_int_equal(heat_device_report(&device, &error), HEAT_FAILED);
    assert_non_null(strstr(error.message, "out of memory"));
    heat_device_free(&device, &small.span);
    heat_device_close(&device);
    assert_int_equal(device.bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_memory_is_zero_even_where_it_was_used),
        cmocka_unit_test(copies_honour_offsets_of_any_size),
        cmocka_unit_test(kernels_honour_the_offset_of_each_array),
        cmocka_unit_test(a_kernel_writes_its_box_and_nothing_else),
        cmocka_unit_test(reductions_count_every_point_once),
        cmocka_unit_test(an_empty_box_reduces_to_nothing),
        cmocka_unit_test(one_nan_anywhere_survives_a_reduction),
        cmocka_unit_test(a_sum_has_the_same_bits_on_any_queue_and_any_threads),
        cmocka_unit_test(a_sweep_has_the_bits_of_the_host),
        cmocka_unit_test(a_queue_that_follows_another_sees_its_work),
        cmocka_unit_test(a_part_of_a_block_reads_back_in_its_place),
        cmocka_unit_test(a_second_thread_fetches_while_kernels_run),
        cmocka_unit_test(running_out_of_memory_is_an_error_that_sticks),
    };
    return cmocka_run_group_tests(tests, set_up_device, tear_down_device);
}
