/* The bounds and the programs of seeded random formulas, against muparser's values. */
#include "base/checksum.h"
#include "case_support.h"
#include "io/formula.h"
#include "io/formula/compile.h"
#include "io/formula/names.h"

#include <float.h>
#include <stdlib.h>

static uint64_t pick(uint64_t *seed, int count)
{
    return heat_checksum_mix(++*seed) % (uint64_t)count;
}

static double uniform(uint64_t *seed)
{
    return (double)pick(seed, 1 << 30) / (1 << 30);
}

static void add_formula(uint64_t *seed, int depth, HeatText *text);

static void add_call(uint64_t *seed, int depth, HeatText *text)
{
    int names = 1;
    while (heat_formula_name_at(names)) {
        names++;
    }
    const HeatFormulaName *name = heat_formula_name_at((int)pick(seed, names));
    const int arguments = name->unary ? 1 : name->binary ? 2 : name->variadic ? 3 : 0;
    heat_text_add(text, "%s", name->name);
    for (int n = 0; n < arguments; n++) {
        heat_text_add(text, n ? ", " : "(");
        add_formula(seed, depth - 1, text);
        heat_text_add(text, n == arguments - 1 ? ")" : "");
    }
}

/* Each # of a form is a formula. Few have parentheses, so that precedence decides. */
static void add_formula(uint64_t *seed, int depth, HeatText *text)
{
    static const char *const forms[] = {
        "t",     "t",      "x",      "2",      "0.37",      "3",           "#+#",
        "#-#",   "# * #",  "#/#",    "#^#",    "(-#)",      "(#^-#)",      "(#)",
        "(#<#)", "(#>=#)", "(#==#)", "(#!=#)", "(#>#?#:#)", "(#?#:#?#:#)", "(#<=#&&#>#||#<#)"};
    if (depth > 0 && pick(seed, 3) == 0) {
        add_call(seed, depth, text);
        return;
    }
    for (const char *c = forms[pick(seed, depth > 0 ? HEAT_LENGTH(forms) : 6)]; *c; c++) {
        if (*c == '#') {
            add_formula(seed, depth - 1, text);
        } else {
            heat_text_add(text, "%c", *c);
        }
    }
}

static HeatFormula *create(const char *text)
{
    HeatError error = {0};
    HeatExpression expression = {.text = (char *)text};
    HeatFormula *formula = NULL;
    if (heat_formula_check(text, &expression, &error) == HEAT_OK) {
        heat_formula_create(&expression, &formula, &error);
    }
    return formula;
}

static void values_lie_within_their_bounds(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int bounded = 0;
    for (int n = 0; n < 3000; n++) {
        HeatText text = {0};
        add_formula(&seed, 1 + n % 3, &text);
        HeatFormula *formula = create(heat_text_get(&text));
        const double size = pow(10, 1 - 4 * uniform(&seed));
        const double lo[4] = {6 * uniform(&seed) - 3, 0.3, 0.7, 6 * uniform(&seed) - 3};
        const double hi[4] = {lo[0] + size * (n % 2), 0.3, 0.7, lo[3] + size};
        const HeatBounds bounds =
            formula ? heat_formula_bound(formula, lo, hi) : (HeatBounds){.lo = NAN};
        for (int sample = 0; sample < 20 && isfinite(bounds.lo + bounds.hi); sample++, bounded++) {
            const double at[3] = {lo[0] + uniform(&seed) * (hi[0] - lo[0]), 0.3, 0.7};
            const double value = heat_formula_evaluate(formula, at, lo[3] + uniform(&seed) * size);
            const double slack = 1e-9 * (1 + fabs(value));
            if (value < bounds.lo - slack || value > bounds.hi + slack) {
                fail_msg("%s is %g, outside [%g, %g]", heat_text_get(&text), value, bounds.lo,
                         bounds.hi);
            }
        }
        heat_formula_destroy(formula);
        heat_text_free(&text);
    }
    assert_true(bounded > 30000);
}

static double run_program(const char *text, double x, double t)
{
    HeatError error = {0};
    HeatExpression expression = {.text = (char *)text};
    HeatCode code = {0};
    HeatParts parts = {0};
    int32_t start = 0;
    assert_int_equal(heat_formula_check(text, &expression, &error), HEAT_OK);
    assert_int_equal(heat_code_add(&code, &expression, &parts, &start, &error), HEAT_OK);
    double columns[3 + HEAT_MOST_PARTS] = {x, 0.3, 0.7};
    for (int n = 0; n < parts.count; n++) {
        columns[3 + n] =
            heat_program_run(code.instructions + parts.starts[n], columns, 1, NAN, NAN);
    }
    const double value = heat_program_run(code.instructions + start, columns, 1, t, 1.3);
    free(code.instructions);
    return value;
}

static void programs_give_the_values_of_their_formulas(void **state)
{
    (void)state;
    uint64_t seed = 2;
    int compared = 0;
    for (int n = 0; n < 1000; n++) {
        HeatText text = {0};
        add_formula(&seed, 1 + n % 3, &text);
        HeatFormula *formula = create(heat_text_get(&text));
        const double at[3] = {6 * uniform(&seed) - 3, 0.3, 0.7};
        const double t = 6 * uniform(&seed) - 3;
        const double value = formula ? heat_formula_evaluate_with(formula, at, t, 1.3) : NAN;
        if (isfinite(value)) {
            const double own = run_program(heat_text_get(&text), at[0], t);
            if (!(fabs(own - value) <= 1e-9 * (1 + fabs(value)))) {
                fail_msg("%s is %.17g, not %.17g", heat_text_get(&text), value, own);
            }
            compared++;
        }
        heat_formula_destroy(formula);
        heat_text_free(&text);
    }
    assert_true(compared > 600);
}

static void our_functions_agree_with_the_c_library(void **state)
{
    (void)state;
    uint64_t seed = 3;
    const HeatFormulaName *name;
    for (int n = 0; (name = heat_formula_name_at(n)); n++) {
        for (int sample = 0; sample < 2000 && (name->unary || name->binary); sample++) {
            const double a = (sample % 2 ? -1 : 1) * pow(10, 8.8 * uniform(&seed) - 6);
            const double b = 20 * uniform(&seed) - 10;
            const double exact = name->unary ? name->unary(a) : name->binary(a, b);
            const double own = heat_apply((int)name->operation, a, b);
            if (isnan(exact) ? !isnan(own)
                             : !(fabs(own - exact) <= 1e-12 * fabs(exact) + DBL_MIN)) {
                fail_msg("%s(%.17g, %g) is %.17g, not %.17g", name->name, a, b, exact, own);
            }
        }
    }
}

static HeatBounds bound_in_time(const char *text, double from, double to)
{
    HeatFormula *formula = create(text);
    const HeatBounds bounds =
        heat_formula_bound(formula, (double[4]){[3] = from}, (double[4]){[3] = to});
    heat_formula_destroy(formula);
    return bounds;
}

static void switches_are_seen_where_they_are_and_nowhere_else(void **state)
{
    (void)state;
    static const char *const at_two[] = {
        "t < 2",      "(t - 2)^2 < 1e-20", "floor(t/2)",  "mod(t, 2)",      "sign(2 - t)",
        "abs(t - 2)", "min(t, 2)",         "max(1, t/2)", "(-1)^ceil(t/2)", "atan2(t - 2, -1)"};
    for (int n = 0; n < HEAT_LENGTH(at_two); n++) {
        assert_int_equal(bound_in_time(at_two[n], 1.9, 2.3).switches, HEAT_SWITCHES_IN_TIME);
        assert_int_equal(bound_in_time(at_two[n], 2.001, 3.9).switches, 0);
    }
}

static void periods_are_found_only_in_what_repeats(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double period;
    } table[] = {
        {"mod(t - 1, 0.25) < 0.01", 0.25},
        {"t - 0.1*floor(t/0.1) < 0.01", 0.1},
        {"t < 50 && sin(2*pi*t) > 0.9", 1},
        {"sin(pi*t)^2 + cos(2*pi*t/3)", 6},
        {"t < 5 && sin(2*pi*t) > 0.9", 0},
        {"sin(t) + sin(sqrt(2)*t)", 0},
        {"t*sin(t)", 0},
        {"t + sin(t)", 0},
        {"sin(t^2)", 0},
    };
    for (int n = 0; n < HEAT_LENGTH(table); n++) {
        const HeatBounds bounds = bound_in_time(table[n].text, 0, 20);
        const double period = bounds.rate == 0 && bounds.period > 0 ? bounds.period : 0;
        assert_true(fabs(period - table[n].period) <= 8 * DBL_EPSILON * period);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_lie_within_their_bounds),
        cmocka_unit_test(programs_give_the_values_of_their_formulas),
        cmocka_unit_test(our_functions_agree_with_the_c_library),
        cmocka_unit_test(switches_are_seen_where_they_are_and_nowhere_else),
        cmocka_unit_test(periods_are_found_only_in_what_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
