/* What a good case becomes, with overrides and on a restart. */
#include "case_support.h"

static const char everything[] =
    "title: Free text\n"
    "grid: {cells: [120, 200], size: [0.6, 1.0], origin: [0, -1]}\n"
    "materials:\n"
    "  steel: {conductivity: 52, density: 7850, specific_heat: 460}\n"
    "  board: {conductivity: [20, 0.3]}\n"
    "surroundings:\n"
    "  room: {convection: '1/0.125', ambient: 20}\n"
    "regions:\n"
    "  - {material: board, box: [[0, 0.1], [0.2, 0.4]], initial: 80}\n"
    "  - {surrounding: room, where: '(x-0.3)^2 + (y-0.5)^2 < 0.01'}\n"
    "walls:\n"
    "  y_min: {temperature: '100*sin(pi*t/40)'}\n"
    "  y_max: {flux: 500}\n"
    "  x_max: {convection: 750, radiation: 0.9, ambient: 300}\n"
    "initial: 20\n"
    "sources:\n"
    "  - {power_density: '1e6*exp(-x)', scale: 't < 5 ? 1 : 0'}\n"
    "  - {power: 40, box: [[0, 0.1], [0, 0.1]]}\n"
    "face_mean: arithmetic\n"
    "solve: {method: explicit, end_time: 32, time_step: 0.01}\n"
    "probes: {corner: [0.6, -0.2]}\n"
    "output: {every: 100, history_every: 10, energy: true, csv: yes, heat_flux: true}\n";

static const char bar[] = "grid: {cells: [10]}\nwalls: {x_min: {temperature: 1}}\n";

#define READ(...) accept_case(INPUT(__VA_ARGS__), NULL)

static void assert_body_of_everything(const HeatCase *c)
{
    assert_true(c->material_count == 2 && c->surrounding_count == 1);
    assert_string_equal(c->materials[1].name, "board");
    assert_true(c->materials[0].conductivity[1] == 52 && c->materials[0].density == 7850);
    assert_true(c->materials[0].specific_heat == 460 && c->materials[0].label == -1);
    assert_true(c->materials[1].conductivity[1] == 0.3 && c->materials[1].density == 1);
    assert_true(c->surroundings[0].type == HEAT_WALL_EXCHANGE &&
                c->surroundings[0].convection.value == 8);
    assert_true(c->region_count == 2 && c->regions[0].kind == 1 && c->regions[1].kind == 2);
    assert_true(c->regions[0].shape.lo[1] == 0.2 && c->regions[0].shape.hi[2] == INFINITY);
    assert_true(c->regions[0].has_initial && c->regions[0].initial.value == 80);
    assert_true(c->regions[1].shape.has_where && !c->regions[1].shape.has_box);
    assert_true(c->source_count == 2 && c->sources[0].power.uses == HEAT_USES_X);
    assert_true(c->sources[0].scale.uses == HEAT_USES_T && !c->sources[0].is_total);
    assert_true(c->sources[1].is_total && c->sources[1].scale.value == 1);
}

static void assert_everything(const HeatCase *c)
{
    assert_string_equal(c->title, "Free text");
    assert_true(c->grid.dims == 2 && c->grid.count[1] == 200 && c->grid.count[2] == 1);
    assert_true(c->grid.spacing[0] == 0.6 / 120 && c->grid.spacing[2] == 1);
    assert_true(c->grid.origin[1] == -1 && c->grid.type == HEAT_GRID_CELLS);
    assert_body_of_everything(c);
    assert_true(c->walls[0].type == HEAT_WALL_INSULATED && c->walls[5].type == HEAT_WALL_INSULATED);
    assert_true(c->walls[1].emissivity.value == 0.9 && c->walls[1].ambient.value == 300);
    assert_string_equal(c->walls[2].temperature.text, "100*sin(pi*t/40)");
    assert_true(c->walls[3].type == HEAT_WALL_EXCHANGE && c->walls[3].flux.value == 500);
    assert_string_equal(c->walls[3].name, "y_max");
    assert_true(c->initial.value == 20 && c->arithmetic_mean);
    assert_true(c->solve.method == HEAT_EXPLICIT && c->solve.end_time == 32);
    assert_true(c->solve.time_step == 0.01 && c->solve.steps == -1);
    assert_true(c->probe_count == 1 && c->probes[0].at[1] == -0.2 && c->probes[0].at[2] == 0);
    assert_true(c->output.due[HEAT_FRAMES].every == 100 &&
                c->output.due[HEAT_HISTORY].every == 10 && c->output.fields);
    assert_true(c->output.energy && c->output.csv && c->output.heat_flux);
}

static void every_key_reaches_the_case_and_its_text_reads_back(void **state)
{
    (void)state;
    HeatCase *first = READ(everything);
    HeatCase *second = READ(first->text);
    assert_everything(first);
    assert_everything(second);
    heat_case_destroy(first);
    heat_case_destroy(second);
}

static void the_method_and_its_defaults_follow_from_the_keys(void **state)
{
    (void)state;
    static const struct {
        const char *solve;
        HeatMethod method;
        double tolerance;
        int64_t max_steps, history_every;
    } table[] = {
        {"solve=null", HEAT_MULTIGRID, 1e-10, 1000, 1},
        {"solve={method: jacobi, check_every: auto}", HEAT_JACOBI, 1e-5, 10000000, 1000},
        {"solve={steps: 1e6}", HEAT_EXPLICIT, 1e-5, 10000000, 1000},
        {"solve={end_time: 1}", HEAT_EXPLICIT, 1e-5, 10000000, 1000},
        {"solve={end_time: 1, time_step: 0.1}", HEAT_IMPLICIT, 1e-10, 1000, 1},
    };
    for (int n = 0; n < HEAT_LENGTH(table); n++) {
        HeatCase *c = READ(bar, table[n].solve);
        assert_int_equal(c->solve.method, table[n].method);
        assert_true(c->solve.tolerance == table[n].tolerance);
        assert_int_equal(c->solve.max_steps, table[n].max_steps);
        assert_int_equal(c->output.due[HEAT_HISTORY].every, table[n].history_every);
        assert_true(c->solve.order == 2 && c->solve.check_every == 0);
        heat_case_destroy(c);
    }
}

static void nodes_are_spaced_from_wall_to_wall(void **state)
{
    (void)state;
    HeatCase *c = READ(NULL, "grid.size=[999, 398]");
    assert_true(c->grid.type == HEAT_GRID_NODES && c->initial_is_wall_mean);
    assert_true(c->grid.spacing[0] == 1 && c->grid.spacing[1] == 2);
    assert_true(c->walls[2].temperature.value == 0 && c->walls[3].temperature.value == 100);
    assert_int_equal(c->walls[4].type, HEAT_WALL_INSULATED);
    heat_case_destroy(c);
}

static void keys_and_words_are_read_in_any_letter_case(void **state)
{
    (void)state;
    HeatCase *c = READ("\xef\xbb\xbf---\r\nGRID: {Cells: 4, Spacing: 1E-3}\r\n"
                       "Materials: {Steel: {Conductivity: 2, Specific Heat: 3}}\r\n"
                       "regions: [{material: steel}]\r\nWalls: {X-Min: Periodic, ALL: PERIODIC}\r\n"
                       "Solve: {Method: Explicit, steps: 1}\r\noutput: {Fields: FALSE}\r\n---\r\n",
                       "SOLVE.Steps=7");
    assert_true(c->grid.spacing[0] == 1e-3 && c->grid.periodic[0] && !c->grid.periodic[1]);
    assert_true(c->materials[0].specific_heat == 3 && c->solve.steps == 7);
    assert_true(!c->output.fields && !c->output.image);
    heat_case_destroy(c);
}

static void an_override_of_an_alias_changes_one_place(void **state)
{
    (void)state;
    HeatCase *c = READ("grid: {cells: [2, 2]}\nwalls:\n  x_min: &air {convection: 5, ambient: 20}\n"
                       "  x_max: *air\n  y_min: {ambient: 30, <<: *air}\n",
                       "walls.x_max.ambient=40");
    assert_true(c->walls[0].ambient.value == 20 && c->walls[1].ambient.value == 40);
    assert_true(c->walls[2].ambient.value == 30 && c->walls[2].convection.value == 5);
    heat_case_destroy(c);
}

static void an_override_drops_its_rivals_and_null_removes(void **state)
{
    (void)state;
    HeatCase *c = READ(everything, "grid.spacing=2", "solve.steps=5", "probes=null",
                       "materials.steel.density=null", "regions[0]=null", "walls.z_min.flux=null",
                       "initial.file=null");
    assert_true(c->grid.spacing[1] == 2 && c->solve.steps == 5 && c->solve.end_time < 0);
    assert_true(c->probe_count == 0 && c->materials[0].density == 1 && c->initial.value == 20);
    assert_true(c->region_count == 1 && c->regions[0].kind == 2);
    heat_case_destroy(c);
    c = READ(NULL, "grid.cells=[512,512]", "initial=0");
    assert_true(c->grid.type == HEAT_GRID_CELLS && c->grid.count[0] == 512);
    heat_case_destroy(c);
}

static void an_override_reaches_items_and_dotted_names(void **state)
{
    (void)state;
    HeatCase *c = READ(everything, "grid.cells[1]=50", "regions.0.box[1][0]=0.3",
                       "sources[2].power=9", "probes={T0.5: [0, 0]}", "probes.T0.5=[0.5, 0]");
    assert_true(c->grid.count[1] == 50 && c->regions[0].shape.lo[1] == 0.3);
    assert_true(c->source_count == 3 && c->sources[2].power.value == 9);
    assert_true(c->probe_count == 1 && c->probes[0].at[0] == 0.5);
    heat_case_destroy(c);
}

static void text_survives_an_override_and_the_stored_form(void **state)
{
    (void)state;
    static const char *const titles[][2] = {
        {"title=Run #3: a, b", "Run #3: a, b"},
        {"title='null'", "null"},
        {"title=\"a\\n b\\e \"", "a\n b\033 "},
        {"title=20 \u00b0C \U0001f525", "20 \u00b0C \U0001f525"},
        {"title=*a &b %s", "*a &b %s"},
        {"title=", ""},
    };
    for (int n = 0; n < HEAT_LENGTH(titles); n++) {
        HeatCase *first = READ(bar, titles[n][0], "initial=x < 5 ? 1 : max(x, 2)");
        HeatCase *second = READ(first->text);
        assert_string_equal(second->title, titles[n][1]);
        assert_string_equal(second->initial.text, "x < 5 ? 1 : max(x, 2)");
        heat_case_destroy(first);
        heat_case_destroy(second);
    }
}

static void assert_goes_on_as_stored(HeatCaseInput input, const HeatStoredCase *stored)
{
    HeatCase *c = accept_case(input, stored);
    assert_true(c->solve.end_time == 32 && c->probe_count == 1 && c->initial.value == 20);
    heat_case_destroy(c);
}

static void a_restart_may_change_only_solve_probes_and_output(void **state)
{
    (void)state;
    HeatCase *first = READ(everything, "grid.cells=[12,20]");
    const HeatStoredCase stored = {"old.h5", first->text, .count = {12, 20, 1}};
    assert_goes_on_as_stored(INPUT(NULL), &stored);
    assert_goes_on_as_stored(INPUT(NULL, "grid.cells=[12,20]"), &stored);
    assert_goes_on_as_stored(INPUT(everything, "grid.cells=[12,20]", "initial=2E1"), &stored);
    HeatCase *c =
        accept_case(INPUT(NULL, "solve.end_time=64", "probes=null", "output.csv=false"), &stored);
    assert_true(c->solve.end_time == 64 && c->probe_count == 0 && !c->output.csv);
    heat_case_destroy(c);
    assert_refused(INPUT(everything), &stored,
                   "case text:2: grid.cells[0]: differs from the case of old.h5");
    assert_refused(INPUT(NULL, "materials.board.conductivity=[20,0.4]"), &stored,
                   "--set materials.board.conductivity[1]: differs");
    assert_refused(INPUT(NULL, "walls.y_max=null"), &stored, "walls.y_max: is missing now");
    assert_refused(INPUT(NULL, "sources[1]=null"), &stored, "sources[1]: is missing now");
    assert_refused(INPUT(NULL, "materials.new.conductivity=1"), &stored, "materials.new: differs");
    assert_refused(INPUT(NULL, "materials.steel=null",
                         "materials.steel={conductivity: 52, density: 7850, specific_heat: 460}"),
                   &stored, "materials.board: differs");
    assert_refused(INPUT(NULL), &(HeatStoredCase){"old.h5", first->text, .count = {12, 21, 1}},
                   "grid: is not the shape of the stored field");
    heat_case_destroy(first);
}

static void a_restart_opens_neither_image_nor_initial_field(void **state)
{
    (void)state;
    const HeatStoredCase stored = {
        "old.h5",
        "{grid: {image: gone.tiff, size: [1, 1, 1]}, initial: gone.h5, solve: {steps: 1}}",
        .count = {2, 4, 8}};
    HeatCase *c = accept_case(INPUT(NULL), &stored);
    assert_true(c->grid.dims == 3 && c->grid.spacing[2] == 0.125);
    assert_string_equal(c->initial_file.dataset, "/temperature");
    heat_case_destroy(c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_reaches_the_case_and_its_text_reads_back),
        cmocka_unit_test(the_method_and_its_defaults_follow_from_the_keys),
        cmocka_unit_test(nodes_are_spaced_from_wall_to_wall),
        cmocka_unit_test(keys_and_words_are_read_in_any_letter_case),
        cmocka_unit_test(an_override_of_an_alias_changes_one_place),
        cmocka_unit_test(an_override_drops_its_rivals_and_null_removes),
        cmocka_unit_test(an_override_reaches_items_and_dotted_names),
        cmocka_unit_test(text_survives_an_override_and_the_stored_form),
        cmocka_unit_test(a_restart_may_change_only_solve_probes_and_output),
        cmocka_unit_test(a_restart_opens_neither_image_nor_initial_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
