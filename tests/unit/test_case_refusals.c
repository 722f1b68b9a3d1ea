/* What a bad case is told. */
#include "case_support.h"

#define GRID "grid: {cells: [4, 4]}\n"
#define TIMED GRID "solve: {steps: 1}\n"
#define STEADY GRID "walls: {all: {temperature: 0}}\n"

typedef const char *const Refusal[2];

#define ASSERT_CASES_REFUSED(table)                            \
    for (int n = 0; n < HEAT_LENGTH(table); n++) {             \
        assert_refused(INPUT(table[n][0]), NULL, table[n][1]); \
    }

static void a_file_that_is_no_case_is_refused(void **state)
{
    (void)state;
    static Refusal table[] = {
        {"", "case text:1: a case needs a grid"},
        {"just words", "not a case"},
        {"- 1\n- 2\n", "not a case"},
        {"title: a\ngrid: {cells: [4\n", "not valid YAML"},
        {"grid:\n\tcells: [4]\n", ":2: not valid YAML"},
        {"grid:\n\tcells: [4]\n", "not tabs"},
        {TIMED "initial: x < 1 ? 1 : 0\n", "needs quotes"},
        {TIMED "title: \001\n", ":3: not valid YAML"},
        {TIMED "---\ntitle: b\n", ":4: a second document"},
        {"title: \"a\\0b\"", "zero character"},
        {"[a]: 1", "plain word"},
        {"grid: &a {cells: *a}", "no finished anchor"},
        {"grid: {<<: 1}", "<< takes a mapping"},
    };
    ASSERT_CASES_REFUSED(table)
}

static void a_wrong_key_gets_its_line_and_a_guess(void **state)
{
    (void)state;
    static Refusal table[] = {
        {GRID "solve:\n  tolerence: 1\n",
         ":3: solve.tolerence: unknown key; did you mean 'tolerance'?"},
        {GRID "material: {}\n", "did you mean 'materials'?"},
        {GRID "walls: {xmin: insulated}\n", "did you mean 'x_min'?"},
        {GRID "steps: 5\n", "did you mean solve.steps?"},
        {GRID "walls:\n  initial: 5\n", "belongs at the top level"},
        {GRID "walls: {left: insulated}\n", "the keys here are all, x_min,"},
        {GRID "solve: {end_time: 1,5}\n", "decimal comma"},
        {GRID "solve: {steps=5}\n", "colon and a space"},
        {GRID "\"\\e[2J\": 1\n", "?[2J: unknown key"},
        {GRID "title: a\nGrid: {}\n", ":3: grid: repeated key; it is also given on line 1"},
        {TIMED "probes: {a: [0, 0], a: [1, 1]}\n", "probes.a: repeated key"},
        {"grid: {cells: [4], nodes: [4]}", "either 'cells' or 'nodes'"},
        {GRID "solve: {steps: 1, end_time: 1}", "either 'steps' or 'end_time'"},
    };
    ASSERT_CASES_REFUSED(table)
}

static void a_wrong_value_is_told_what_it_must_be(void **state)
{
    (void)state;
    static Refusal table[] = {
        {"grid: 5", "grid: must be a mapping"},
        {"grid: {cells: [4, -4]}", "grid.cells[1]: must be a whole number from 1"},
        {"grid: {cells: [4.5]}", "whole number"},
        {"grid: {cells: [1e30]}", "whole number"},
        {"grid: {cells: [2e9, 2e9, 2e9]}", "has 8e+27 cells"},
        {"grid: {cells: []}", "1, 2 or 3 numbers, not 0"},
        {"grid: {cells: [1, 1, 1, 1]}", "1, 2 or 3 numbers, not 4"},
        {"grid: {cells: [[1]]}", "not a list"},
        {"grid: {cells: [4], size: [0]}", "positive"},
        {"grid: {cells: [4], size: [1, 1]}", "has 2 numbers, but the grid is 1D"},
        {"grid: {cells: [4], spacing: 1e-200}", "the spacing, 1e-200 m"},
        {"grid: {cells: [4], origin: 1e300}", "too far out"},
        {"grid: {nodes: [2]}", "from 3"},
        {"grid: {size: [2]}", "needs one of cells"},
        {"grid: {cells: [2], type: uint8}", "only for a grid.image"},
        {"grid: {image: a.raw, type: uint8}", "also needs grid.shape"},
        {"grid: {image: ''}", "path is empty"},
        {"grid: {image: missing.tiff}", "grid.image: missing.tiff: No such file"},
        {TIMED "initial: missing.h5", "initial: missing.h5: No such file"},
        {TIMED "initial: {dataset: a}", "needs a 'file'"},
        {TIMED "initial: 1,5", "comma"},
        {TIMED "initial:", "not nothing"},
        {TIMED "initial: sqrt(-1)", "not a finite number"},
        {TIMED "output: {csv: maybe}", "true or false, not 'maybe'"},
        {TIMED "regions: {material: a}", "must be a list, not a mapping"},
        {TIMED "materials: {a: {conductivity: -1}}", "not negative"},
        {TIMED "materials: {a: {conductivity: x}}", "may not depend on x"},
        {TIMED "materials: {a: {conductivity: 1, density: }}", "not nothing"},
        {TIMED "walls: {all: {radiation: 1.5, ambient: 1}}", "from 0 to 1"},
        {TIMED "walls: {all: 100}", "a mapping such as {temperature: ...}, not '100'"},
        {TIMED "sources: [{power: t}]", "may not depend on t"},
        {TIMED "sources: [{power: 1, scale: y}]", "may not depend on y"},
        {GRID "solve: {method: sor}", "'jacobi' or 'multigrid' or 'explicit' or 'implicit'"},
    };
    ASSERT_CASES_REFUSED(table)
}

static void walls_that_make_no_sense_are_refused(void **state)
{
    (void)state;
    static Refusal table[] = {
        {GRID, "a steady case needs a fixed or ambient temperature"},
        {GRID "walls: {all: {flux: 1, convection: 0, ambient: 1}}", "a steady case needs"},
        {GRID "surroundings: {unused: {temperature: 1}}", "a steady case needs"},
        {TIMED "walls: {z_min: insulated}", "a 2D grid has no such wall"},
        {TIMED "walls: {y_min: periodic}", "y_min and y_max must both be periodic"},
        {TIMED "walls: {all: {temperature: 1, flux: 1}}", "flux: cannot be combined"},
        {TIMED "walls: {all: {convection: 1}}", "needs an 'ambient'"},
        {TIMED "walls: {all: {flux: 1, ambient: 1}}", "needs 'convection' or 'radiation'"},
        {TIMED "walls: {all: {radiation: 1, ambient: -5}}", "kelvin"},
        {TIMED "walls: {all: {label: 1}}", "unknown key"},
        {TIMED "surroundings: {a: periodic}", "must be 'insulated' or"},
        {TIMED "surroundings: {x_min: insulated}", "a wall already has this name"},
        {"grid: {nodes: [4]}\nwalls: {x_min: {temperature: 1}}", "and x_max is not"},
        {TIMED "initial: wall_mean", "needs grid.nodes"},
    };
    ASSERT_CASES_REFUSED(table)
    assert_refused(INPUT(NULL, "surroundings.a=insulated"), NULL, "has no surroundings");
}

static void a_body_that_makes_no_sense_is_refused(void **state)
{
    (void)state;
    static Refusal table[] = {
        {TIMED "materials: {a: {density: 2}}", "needs a 'conductivity'"},
        {TIMED "materials: {a: {conductivity: 1, density: 1e200, specific_heat: 1e200}}",
         "overflows"},
        {TIMED "materials: {a: &m {conductivity: 1, label: 3}, b: *m}",
         "'a' already has the label 3"},
        {TIMED "materials: {'': {conductivity: 1}}", "a name must have"},
        {TIMED "regions: [{material: tin}]", "no material is called 'tin'; the case has default"},
        {TIMED "regions: [{surrounding: air}]", "the case has none"},
        {TIMED "regions: [{where: 1}]", "needs a 'material' or a 'surrounding'"},
        {TIMED "surroundings: {a: insulated}\nregions: [{surrounding: a, initial: 1}]",
         "not solved"},
        {TIMED "sources: [{scale: 1}]", "sources[0]: needs a 'power'"},
        {TIMED "sources: [{power: 1, box: [[0, 1]]}]", "the grid is 2D"},
        {TIMED "sources: [{power: 1, box: [[0, 1], [2, 1]]}]",
         "box[1]: must be [low, high] along y"},
        {TIMED "sources: [{power: 1, box: [[0, 1], []]}]", "[low, high] along y"},
        {TIMED "probes: {p: [1, 4.001]}", "y = 4.001 is outside the grid"},
        {TIMED "probes: {p: 1}", "has 1 number, but the grid is 2D"},
        {TIMED "probes: {time: [1, 1]}", "already has a column"},
    };
    ASSERT_CASES_REFUSED(table)
    assert_refused(INPUT(NULL, "materials={a: &m {conductivity: 1}, b: *m}"), NULL, "one material");
}

static void keys_that_the_method_cannot_honour_are_refused(void **state)
{
    (void)state;
    static Refusal table[] = {
        {STEADY "solve: {method: jacobi, end_time: 1}", "end_time: jacobi finds a steady state"},
        {STEADY "solve: {method: multigrid, time_step: 1}", "time_step: multigrid finds a steady"},
        {STEADY "output: {interval: 1}", "interval: multigrid finds a steady state"},
        {STEADY "sources: [{power: 1, scale: t}]", "scale: depends on t"},
        {GRID "walls: {all: {temperature: t}}", "temperature: depends on t"},
        {STEADY "solve: {method: explicit}", "needs end_time or steps"},
        {STEADY "solve: {time_step: 1}", "needs end_time or steps"},
        {STEADY "solve: {method: implicit, steps: 1}", "needs a time_step"},
        {"{grid: {cells: [2, 2, 2]}, solve: {steps: 1}, output: {csv: true}}", "1D and 2D"},
    };
    ASSERT_CASES_REFUSED(table)
}

static void a_bad_override_is_named(void **state)
{
    (void)state;
    static Refusal table[] = {
        {"solve.steps", "--set solve.steps: must be KEY=VALUE"},
        {"title=\xff", "UTF-8"},
        {"solve.step=1", "--set solve.step: unknown key; did you mean 'steps'?"},
        {"slove.steps=null", "did you mean 'solve'?"},
        {"solve.steps=-1", "--set solve.steps: must be a whole number"},
        {"solve.steps.more=1", "is one value"},
        {"solve=", "no value"},
        {"grid.cells=[4,", "--set grid.cells: not valid YAML"},
        {"grid.cells=4,4", "a list in [ ]"},
        {"regions[1].material=a", "is a list of 0"},
        {"regions.first.material=a", "is a list of 0"},
    };
    for (int n = 0; n < HEAT_LENGTH(table); n++) {
        assert_refused(INPUT(TIMED, table[n][0]), NULL, table[n][1]);
    }
}

static void an_override_of_a_misspelt_name_is_refused(void **state)
{
    (void)state;
    const char *text = TIMED "materials: {steel: {conductivity: 1}, tin: {conductivity: 2}}\n";
    assert_refused(
        INPUT(text, "materials.Steel.conductivity=5"), NULL,
        "--set materials.Steel: is a new name, and no region uses it; the case has steel, tin");
    assert_refused(INPUT(text, "surroundings.air={temperature: 5}"), NULL, "the case has none");
    heat_case_destroy(accept_case(INPUT(text, "materials.tin={conductivity: 5}"), NULL));
    heat_case_destroy(accept_case(
        INPUT(text, "materials.lead.conductivity=5", "regions[0].material=lead"), NULL));
    heat_case_destroy(accept_case(INPUT(TIMED, "materials.lead.conductivity=5"), NULL));
}

/* `line` is a format, which is given the number of the line. */
#define ASSERT_REPEATS_REFUSED(head, line, times, cause)          \
    do {                                                          \
        HeatText text = {0};                                      \
        heat_text_add(&text, head);                               \
        for (int n = 1; n <= (times); n++) {                      \
            heat_text_add(&text, line, n);                        \
        }                                                         \
        assert_refused(INPUT(heat_text_get(&text)), NULL, cause); \
        heat_text_free(&text);                                    \
    } while (0)

static void sizes_are_bounded(void **state)
{
    (void)state;
    ASSERT_REPEATS_REFUSED("title: ", "[%d, ", 100000, "nested more than 32 deep");
    ASSERT_REPEATS_REFUSED("title:\n", "- %d\n", 200000, "may hold 200000 values");
    ASSERT_REPEATS_REFUSED("title:\n", "- &a%d 1\n", 4097, "at most 4096 anchors");
    ASSERT_REPEATS_REFUSED("probes:\n", " p%d: 1\n", 4097, "at most 4096 keys");
    ASSERT_REPEATS_REFUSED(TIMED, "#%1000d\n", 4200, "a case file may have 4 MiB");
    ASSERT_REPEATS_REFUSED(TIMED "materials:\n", " m%d: {conductivity: 1}\n", 256, "more than 255");
    ASSERT_REPEATS_REFUSED(TIMED "surroundings:\n", " s%d: insulated\n", 255, "more than 255");
}

static void aliases_cannot_multiply_without_end(void **state)
{
    (void)state;
    HeatText text = {0};
    heat_text_add(&text, "- &a0 [1]\n");
    for (int n = 0; n < 25; n++) {
        heat_text_add(&text, "- &a%d [*a%d, *a%d, *a%d]\n", n + 1, n, n, n);
    }
    assert_refused(INPUT(heat_text_get(&text)), NULL, "with its aliases written out");
    heat_text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_is_no_case_is_refused),
        cmocka_unit_test(a_wrong_key_gets_its_line_and_a_guess),
        cmocka_unit_test(a_wrong_value_is_told_what_it_must_be),
        cmocka_unit_test(walls_that_make_no_sense_are_refused),
        cmocka_unit_test(a_body_that_makes_no_sense_is_refused),
        cmocka_unit_test(keys_that_the_method_cannot_honour_are_refused),
        cmocka_unit_test(a_bad_override_is_named),
        cmocka_unit_test(an_override_of_a_misspelt_name_is_refused),
        cmocka_unit_test(sizes_are_bounded),
        cmocka_unit_test(aliases_cannot_multiply_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
