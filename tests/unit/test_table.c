/* Seeded random tables, against sums over their values. */
#include "base/checksum.h"
#include "case_support.h"

enum {
    MOST_POINTS = 200
};

static int pick(uint64_t *seed, int count)
{
    return (int)(heat_checksum_mix(++*seed) % (uint64_t)count);
}

/* Every point is at a whole number, so Gauss's rule of two points is exact on each unit. */
static void spans_hold_the_integral_and_the_moment(void **state)
{
    (void)state;
    uint64_t seed = 1;
    double at[MOST_POINTS];
    double values[MOST_POINTS];
    HeatTableSpan spans[MOST_POINTS];
    for (int trial = 0; trial < 300; trial++) {
        HeatTable table = {1 + pick(&seed, MOST_POINTS), at, values, trial % 2, 0, spans};
        for (int n = 0; n < table.count; n++) {
            at[n] = n ? at[n - 1] + 1 + pick(&seed, 3) : pick(&seed, 2);
            values[n] = pick(&seed, 100) - 30;
        }
        table.period = trial % 3 ? 0 : at[table.count - 1] + pick(&seed, 3);
        heat_table_prepare(&table);
        const int from = pick(&seed, 300) - 50;
        const int length = 1 + pick(&seed, 900);
        const HeatTableSpan span = heat_table_span(&table, from, from + length);
        double integral = 0;
        double moment = 0;
        for (int n = 0; n < 2 * length; n++) {
            const double way = floor(n / 2.0) + 0.5 + (n % 2 - 0.5) / sqrt(3);
            const double value = heat_table_value(&table, from + way);
            assert_true(value >= span.lo && value <= span.hi);
            integral += value / 2;
            moment += way * value / 2;
        }
        assert_true(fabs(span.integral - integral) < 1e-10 * length);
        assert_true(fabs(span.moment - moment) < 1e-10 * length * length);
    }
}

static void switches_are_jumps_and_corners_but_not_the_points_of_a_curve(void **state)
{
    (void)state;
    double at[101] = {0, 0.25, 0.5};
    double values[101] = {1, 1, 0};
    HeatTable table = {3, at, values, true, 2, (HeatTableSpan[101]){{0}}};
    assert_true(heat_table_next_switch(&table, 4, 9) == 4.5);
    assert_true(heat_table_next_switch(&table, 4.5, 9) == 6);
    assert_true(heat_table_next_switch(&table, 4.5, 5) == 5);

    table = (HeatTable){101, at, values, .spans = table.spans};
    for (int n = 0; n < table.count; n++) {
        at[n] = n;
        values[n] = n == 70 ? 2 : sin(n / 20.0);
    }
    heat_table_prepare(&table);
    assert_true(heat_table_next_switch(&table, 0, 200) == 69);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_hold_the_integral_and_the_moment),
        cmocka_unit_test(switches_are_jumps_and_corners_but_not_the_points_of_a_curve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
