#include "case_support.h"
#include "io/formula.h"

/* At x = 2, y = 3, z = 5, t = 7. */
static double evaluate(const char *text)
{
    HeatError error = {0};
    HeatExpression expression = {.text = (char *)text};
    HeatFormula *formula = NULL;
    if (heat_formula_check(text, &expression, &error) != HEAT_OK ||
        heat_formula_create(&expression, &formula, &error) != HEAT_OK) {
        fail_msg("%s: %s", text, error.message);
    }
    const double value = heat_formula_evaluate(formula, (const double[]){2, 3, 5}, 7);
    heat_formula_destroy(formula);
    return value;
}

static void assert_no_formula(const char *text, const char *cause)
{
    HeatError error = {0};
    HeatExpression expression = {0};
    assert_int_equal(heat_formula_check(text, &expression, &error), HEAT_BAD_INPUT);
    assert_holds(error.message, cause);
}

static void formulas_mean_what_they_do_on_paper(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double value;
    } table[] = {
        {"x + 10*y + 100*z + 1000*t", 7532},
        {"-2^2", -4},
        {"-x^2", -4},
        {"2^3^2", 512},
        {"2**3", 8},
        {"1/4", 0.25},
        {"t < 5 ? 1 : 0", 0},
        {"x < y && y < z", 1},
        {"x > y || (y < z) == 1", 1},
        {"pi", M_PI},
        {"PI * X", 2 * M_PI},
        {"log(e)", 1},
        {"Sqrt (16)", 4},
        {"mod(-1, y)", 2},
        {"min(z, x, y) + max(x, t)", 9},
        {"1E-5", 1e-5},
        {"+.5e+1", 5},
        {"5.", 5},
        {"010", 10},
        {"1_000_000", 1e6},
        {"\u22121.5", -1.5},
        {"0.30000000000000004 + 0", 0.30000000000000004},
        {" x +\n\ty\n", 5},
    };
    for (int n = 0; n < HEAT_LENGTH(table); n++) {
        if (evaluate(table[n].text) != table[n].value) {
            fail_msg("%s gives %.17g", table[n].text, evaluate(table[n].text));
        }
    }
}

static void a_formula_tells_which_variables_it_uses(void **state)
{
    (void)state;
    HeatError error = {0};
    HeatExpression expression = {0};
    assert_int_equal(heat_formula_check("exp(-t) * tan(y)", &expression, &error), HEAT_OK);
    assert_int_equal(expression.uses, HEAT_USES_T | HEAT_USES_Y);
    assert_int_equal(heat_formula_check("exp(0) * max(1, 2e0)", &expression, &error), HEAT_OK);
    assert_int_equal(expression.uses, 0);
    assert_true(expression.value == 2);
}

static void a_nan_is_never_dropped(void **state)
{
    (void)state;
    assert_true(isnan(evaluate("sqrt(1 - x)")));
    assert_true(isnan(evaluate("max(0, sqrt(1 - x))")));
    assert_true(isnan(evaluate("min(sqrt(1 - x), 0)")));
    assert_true(isnan(evaluate("sign(sqrt(1 - x))")));
}

static void slips_are_refused_with_their_cause(void **state)
{
    (void)state;
    static const char *const table[][2] = {
        {"1,5", "comma"},
        {"(1,5)", "out of place"},
        {"2*(1,5)", "out of place"},
        {"sin(1,5)", "out of place"},
        {"x = 1", "assign"},
        {"x += 1", "assign"},
        {"0 < x < 1", "chain"},
        {"rnd()", "'rnd'"},
        {"20 K", "'K'"},
        {"sqrt(-1)", "finite"},
        {"1/0", "finite"},
        {"1e999", "finite"},
        {"nan", "'nan'"},
        {"0x10", "'x10'"},
        {"2x", "out of place"},
        {"1 000", "out of place"},
        {"1.2.3", "out of place"},
        {"x +", "missing"},
        {"", "missing"},
        {"max()", "missing"},
        {"x ? 1", "missing"},
        {"sin(x", "never closed"},
        {"x)", "closes nothing"},
        {"50%", "'%'"},
        {"\"a\"", "character"},
    };
    for (int n = 0; n < HEAT_LENGTH(table); n++) {
        assert_no_formula(table[n][0], table[n][1]);
    }
}

static void length_and_nesting_are_bounded(void **state)
{
    (void)state;
    char text[HEAT_FORMULA_MAX_LENGTH + 2] = {0};
    for (int n = 0; n < HEAT_FORMULA_MAX_LENGTH - 1; n++) {
        text[n] = n % 2 ? '+' : 'x';
    }
    assert_true(evaluate(text) == HEAT_FORMULA_MAX_LENGTH);
    memset(text, '(', 101);
    assert_no_formula(text, "nested more than 100");
    memset(text, '.', HEAT_FORMULA_MAX_LENGTH); /* one token, too long for muparser's messages */
    assert_no_formula(text, "out of place");
    memset(text, '1', HEAT_FORMULA_MAX_LENGTH + 1);
    assert_no_formula(text, "at most 10000");
}

static void threads_evaluate_side_by_side(void **state)
{
    (void)state;
    const HeatExpression expression = {"x * x + t", HEAT_USES_X | HEAT_USES_T, .value = 0};
    int right = 0;
#pragma omp parallel for num_threads(4) reduction(+ : right)
    for (int t = 0; t < 16; t++) {
        HeatError error = {0};
        HeatFormula *formula = NULL;
        const HeatStatus status = heat_formula_create(&expression, &formula, &error);
        for (int x = 0; x < 1000 && status == HEAT_OK; x++) {
            right += heat_formula_evaluate(formula, (const double[]){x, 0, 0}, t) == x * x + t;
        }
        heat_formula_destroy(formula);
    }
    assert_int_equal(right, 16000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_mean_what_they_do_on_paper),
        cmocka_unit_test(a_formula_tells_which_variables_it_uses),
        cmocka_unit_test(a_nan_is_never_dropped),
        cmocka_unit_test(slips_are_refused_with_their_cause),
        cmocka_unit_test(length_and_nesting_are_bounded),
        cmocka_unit_test(threads_evaluate_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
