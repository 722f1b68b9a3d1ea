/* heat.h, as a program that embeds the solver uses it. The even and the odd ranks each have a
 * communicator of their own, and work side by side. */
#include "heat.h"

#include "device_support.h"
#include "offload/block.h"
#include "offload/launch.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MOST_CELLS = 24 * 12 * 8
};

typedef struct {
    MPI_Comm comm;
    int side, rank, size;
    char folder[32];
} Team;

/* Unit cells, and a step of 0.1 s. */
static const char ring[] = "grid: {cells: [24, 12]}\n"
                           "walls: {all: periodic}\n"
                           "solve: {method: explicit, time_step: 0.1, steps: 40}\n";

static const char slab[] = "grid: {cells: [24, 12]}\n"
                           "walls: {x_min: {temperature: 0}}\n";

/* The wave number along x of the longest mode that is periodic along every axis. */
static const double longest = 2 * M_PI / 24;

static void set(HeatOptions *options, const char *name, const char *value)
{
    HeatError error;
    assert_int_equal(heat_options_set(options, name, value, &error), HEAT_OK);
}

static HeatOptions *options_with(const char *name, const char *value)
{
    HeatOptions *options = heat_options_create();
    const char *backend = getenv("HEAT_BACKEND");
    set(options, "backend", backend ? backend : "cpu");
    set(options, name, value);
    return options;
}

/* Destroys the options, which the solver must not need. */
static HeatSolver *create(MPI_Comm comm, HeatOptions *options)
{
    HeatSolver *solver;
    HeatError error;
    heat_solver_create(comm, options, &solver, &error);
    heat_options_destroy(options);
    assert_string_equal(error.message, "");
    return solver;
}

/* This rank's cells, counted from its corner. */
static HeatBox own_cells(const HeatSolver *solver)
{
    int64_t first[3];
    int64_t count[3];
    heat_solver_box(solver, first, count);
    return heat_box_of_size(count[0], count[1], count[2]);
}

/* Fills this rank's array with mean + amplitude * cos(wave * (x + 2 y + 3 z)). */
static void fill(const HeatSolver *solver, double mean, double amplitude, double wave,
                 double *values)
{
    int64_t first[3];
    int64_t count[3];
    heat_solver_box(solver, first, count);
    const HeatBox box = own_cells(solver);
    HEAT_FOR_CELLS (box, i, j, k) {
        const int64_t phase = first[0] + i + 2 * (first[1] + j) + 3 * (first[2] + k);
        *values++ = mean + amplitude * cos(wave * (double)phase);
    }
}

/* What a step of the ring multiplies that amplitude by. */
static double decay(double wave, int dims)
{
    double factor = 1;
    for (int axis = 0; axis < dims; axis++) {
        factor -= 0.1 * 4 * pow(sin((axis + 1) * wave / 2), 2);
    }
    return factor;
}

static void assert_values(const HeatSolver *solver, const double *found, double mean,
                          double amplitude, double wave)
{
    double wanted[MOST_CELLS] = {0};
    fill(solver, mean, amplitude, wave, wanted);
    const int64_t cells = heat_box_count(own_cells(solver));
    assert_true(cells > 0);
    for (int64_t n = 0; n < cells; n++) {
        if (!(fabs(found[n] - wanted[n]) < 1e-12)) {
            fail_msg("cell %d holds %.17g, not %.17g", (int)n, found[n], wanted[n]);
        }
    }
}

static void assert_field(HeatSolver *solver, double mean, double amplitude, double wave)
{
    double found[MOST_CELLS];
    HeatError error;
    assert_int_equal(heat_solver_get_temperature(solver, found, &error), HEAT_OK);
    assert_values(solver, found, mean, amplitude, wave);
}

static HeatSolver *create_wave(const Team *team, HeatOptions *options, double wave)
{
    HeatSolver *solver = create(team->comm, options);
    double values[MOST_CELLS];
    HeatError error;
    fill(solver, 0, 1, wave, values);
    assert_int_equal(heat_solver_set_temperature(solver, values, &error), HEAT_OK);
    return solver;
}

static void two_solvers_on_two_communicators_keep_apart(void **state)
{
    const Team *team = *state;
    const double wave = longest * (1 + team->side);
    HeatSolver *ours = create_wave(team, options_with("case-text", ring), wave);
    HeatSolver *shared = create(MPI_COMM_WORLD, options_with("case-text", ring));
    HeatError error;
    for (int n = 0; n < 4; n++) {
        assert_int_equal(heat_solver_step(ours, 3 + team->side, &error), HEAT_OK);
        assert_int_equal(heat_solver_step(shared, 1, &error), HEAT_OK);
    }
    assert_int_equal(heat_solver_progress(ours)->step, 12 + 4 * team->side);
    assert_int_equal(heat_solver_progress(ours)->state, HEAT_SOLVER_RUNNING);
    assert_field(ours, 0, pow(decay(wave, 2), 12 + 4 * team->side), wave);
    assert_field(shared, 0, 0, 0);
    assert_null(heat_solver_progress(ours)->directory);
    heat_solver_destroy(shared);
    heat_solver_destroy(ours);
}

static void a_power_field_heats_from_the_step_at_which_it_is_set(void **state)
{
    const Team *team = *state;
    HeatSolver *solver = create(team->comm, options_with("case-text", ring));
    HeatError error;
    double power[MOST_CELLS];
    fill(solver, 5, 0, 0, power);
    assert_int_equal(heat_solver_step(solver, 10, &error), HEAT_OK);
    assert_int_equal(heat_solver_set_power(solver, power, &error), HEAT_OK);
    assert_int_equal(heat_solver_solve(solver, &error), HEAT_OK);
    assert_int_equal(heat_solver_progress(solver)->state, HEAT_SOLVER_FINISHED);
    assert_field(solver, 5 * 3.0, 0, 0);
    heat_solver_destroy(solver);
}

/* ---- Views. The test opens the view's device for itself, as a GPU code would, and runs kernels of
 * its own there that know nothing but the view's pointer and strides. ---- */

typedef HeatStatus Viewer(HeatSolver *solver, HeatView *view, HeatError *error);

static HeatView look(HeatSolver *solver, Viewer *viewer)
{
    HeatView view;
    HeatError error;
    viewer(solver, &view, &error);
    assert_string_equal(error.message, "");
    return view;
}

/* OpenCL's arrays have no address. */
static bool refuses_views(HeatSolver *solver)
{
    const char *backend = getenv("HEAT_BACKEND");
    if (!backend || strcmp(backend, "opencl") != 0) {
        return false;
    }
    HeatView view;
    HeatError error;
    assert_int_equal(heat_solver_view_temperature(solver, &view, &error), HEAT_BAD_INPUT);
    assert_int_equal(heat_solver_view_power(solver, &view, &error), HEAT_BAD_INPUT);
    return true;
}

static HeatDevice open_device_of(HeatView view)
{
    HeatDevice device = {0};
    HeatError error = {0};
    assert_int_equal(open_device_at(view.device, &device, &error), HEAT_OK);
    assert_int_equal(view.is_host_memory, device.info.is_host_memory);
    return device;
}

static void finish(HeatDevice *device)
{
    heat_device_wait(device, HEAT_QUEUE_MAIN);
    assert_string_equal(device->error.message, "");
    heat_device_close(device);
}

static HeatBlock block_of(HeatView view)
{
    assert_int_equal(view.stride[0], 1);
    return (HeatBlock){.layout = {.row = view.stride[1], .plane = view.stride[2]}};
}

static void write_view(const HeatSolver *solver, HeatView view, double mean, double amplitude,
                       double wave)
{
    double values[MOST_CELLS];
    fill(solver, mean, amplitude, wave, values);
    HeatDevice device = open_device_of(view);
    const HeatBlock block = block_of(view);
    heat_block_write(&device, &block, (HeatSpan){.handle = view.first}, sizeof(double),
                     own_cells(solver), values);
    finish(&device);
}

static void assert_view(const HeatSolver *solver, HeatView view, double mean, double amplitude,
                        double wave)
{
    double found[MOST_CELLS];
    HeatDevice device = open_device_of(view);
    const HeatBlock block = block_of(view);
    heat_block_read(&device, &block, (HeatSpan){.handle = view.first}, sizeof(double),
                    own_cells(solver), found);
    finish(&device);
    assert_values(solver, found, mean, amplitude, wave);
    assert_true(!view.is_host_memory || view.first[0] == found[0]);
}

static void copy_view(const HeatSolver *solver, HeatView from, HeatView to)
{
    HeatDevice device = open_device_of(from);
    const HeatCopyArgs args = {block_of(from).layout, block_of(to).layout};
    HEAT_LAUNCH(&device, copy, &args, own_cells(solver), .from = {.handle = from.first},
                .to = {.handle = to.first});
    finish(&device);
}

static void couple_through_views(const Team *team, const char *grid, int dims)
{
    HeatOptions *options = options_with("case-text", ring);
    set(options, "set", grid);
    HeatSolver *solver = create(team->comm, options);
    if (refuses_views(solver)) {
        heat_solver_destroy(solver);
        return;
    }
    HeatError error;
    write_view(solver, look(solver, heat_solver_view_temperature), 3, 1, longest);
    assert_field(solver, 3, 1, longest);

    assert_int_equal(heat_solver_step(solver, 19, &error), HEAT_OK);
    double mean = 3;
    double amplitude = pow(decay(longest, dims), 19);
    assert_view(solver, look(solver, heat_solver_view_temperature), mean, amplitude, longest);

    /* A reaction whose power density is the temperature: one kernel uses both views. */
    for (int step = 0; step < 3; step++) {
        const HeatView temperature = look(solver, heat_solver_view_temperature);
        copy_view(solver, temperature, look(solver, heat_solver_view_power));
        assert_int_equal(heat_solver_step(solver, 1, &error), HEAT_OK);
        mean *= 1 + 0.1;
        amplitude *= decay(longest, dims) + 0.1;
    }
    assert_view(solver, look(solver, heat_solver_view_temperature), mean, amplitude, longest);

    write_view(solver, look(solver, heat_solver_view_power), 2, 0, 0);
    assert_int_equal(heat_solver_solve(solver, &error), HEAT_OK);
    assert_view(solver, look(solver, heat_solver_view_power), 2, 0, 0);
    assert_field(solver, mean + 2 * 0.1 * 18, amplitude * pow(decay(longest, dims), 18), longest);
    heat_solver_destroy(solver);
}

static void kernels_read_and_write_a_plane_through_views(void **state)
{
    couple_through_views(*state, "grid.cells=[24, 12]", 2);
}

static void kernels_read_and_write_a_volume_through_views(void **state)
{
    couple_through_views(*state, "grid.cells=[24, 12, 8]", 3);
}

/* The slab's steady state under an even power density is a parabola. */
static void assert_solves_slab(HeatSolver *solver, double power)
{
    int64_t first[3];
    int64_t count[3];
    double found[MOST_CELLS];
    HeatError error;
    assert_int_equal(heat_solver_solve(solver, &error), HEAT_OK);
    assert_int_equal(heat_solver_progress(solver)->state, HEAT_SOLVER_CONVERGED);
    assert_int_equal(heat_solver_get_temperature(solver, found, &error), HEAT_OK);
    heat_solver_box(solver, first, count);
    for (int64_t i = 0; i < count[0]; i++) {
        const double x = (double)(first[0] + i) + 0.5;
        assert_true(fabs(found[i] / power - (x * (24 - x / 2) + 0.125)) < 1e-6);
    }
}

static void a_converged_run_goes_on_only_if_its_view_was_written(void **state)
{
    const Team *team = *state;
    HeatSolver *solver = create(team->comm, options_with("case-text", slab));
    if (refuses_views(solver)) {
        heat_solver_destroy(solver);
        return;
    }
    const HeatProgress *progress = heat_solver_progress(solver);
    HeatError error;
    const char *summary;
    write_view(solver, look(solver, heat_solver_view_power), 5, 0, 0);
    assert_solves_slab(solver, 5);
    const int64_t steps = progress->step;

    look(solver, heat_solver_view_temperature);
    assert_int_equal(progress->state, HEAT_SOLVER_CONVERGED);
    assert_int_equal(heat_solver_summary(solver, &summary, &error), HEAT_OK);
    assert_true(team->rank > 0 || strstr(summary, "\"status\": \"converged\""));

    const HeatView view = look(solver, heat_solver_view_temperature);
    if (team->rank == 0) {
        write_view(solver, view, 7, 0, 0);
    }
    assert_solves_slab(solver, 5);
    assert_true(progress->step > steps);
    heat_solver_destroy(solver);
}

/* ---- The rest ---- */

static void each_steady_solve_has_max_steps_of_its_own(void **state)
{
    const Team *team = *state;
    HeatOptions *options = options_with("case-text", slab);
    set(options, "set", "solve.max_steps=40");
    HeatSolver *solver = create(team->comm, options);
    HeatError error;
    double power[MOST_CELLS];
    for (int round = 1; heat_solver_progress(solver)->step <= 80; round++) {
        fill(solver, round, 0, 0, power);
        assert_int_equal(heat_solver_set_power(solver, power, &error), HEAT_OK);
        assert_solves_slab(solver, round);
    }
    heat_solver_destroy(solver);
}

static void an_array_that_is_refused_changes_nothing(void **state)
{
    const Team *team = *state;
    HeatSolver *solver = create_wave(team, options_with("case-text", ring), longest);
    HeatError error;
    double values[MOST_CELLS];
    fill(solver, 9, 0, 0, values);
    values[0] = team->rank == 0 ? NAN : 9;
    assert_int_equal(heat_solver_set_temperature(solver, values, &error), HEAT_BAD_INPUT);
    assert_int_equal(heat_solver_set_power(solver, values, &error), HEAT_BAD_INPUT);
    assert_non_null(strstr(error.message, "power density is not finite"));
    assert_int_equal(heat_solver_step(solver, 5, &error), HEAT_OK);
    assert_field(solver, 0, pow(decay(longest, 2), 5), longest);
    heat_solver_destroy(solver);
}

/* A second brings a joule, and melting takes 4. */
static void a_cell_that_is_set_to_its_melting_point_stays_as_liquid_as_it_was(void **state)
{
    const Team *team = *state;
    HeatOptions *options = options_with("case-text", ring);
    set(options, "set",
        "materials.ice={conductivity: 1, density: 1, specific_heat: 1, melting: {solidus: 0, "
        "liquidus: 0, latent_heat: 4}}");
    set(options, "set", "sources=[{power_density: 1}]");
    set(options, "set", "solve.steps=100");
    HeatSolver *solver = create(team->comm, options);
    HeatError error;
    const double zeros[MOST_CELLS] = {0};
    const struct {
        int steps;
        double temperature;
    } legs[] = {{15, 0}, {35, 1}, {20, 2}};
    for (int n = 0; n < 3; n++) {
        assert_int_equal(heat_solver_step(solver, legs[n].steps, &error), HEAT_OK);
        assert_field(solver, legs[n].temperature, 0, 0);
        assert_int_equal(heat_solver_set_temperature(solver, zeros, &error), HEAT_OK);
    }
    heat_solver_destroy(solver);
}

static void another_solver_goes_on_from_a_checkpoint(void **state)
{
    const Team *team = *state;
    HeatSolver *solver = create_wave(team, options_with("case-text", ring), longest);
    HeatError error;
    char path[64];
    snprintf(path, sizeof path, "%s/saved.h5", team->folder);
    assert_int_equal(heat_solver_step(solver, 7, &error), HEAT_OK);
    assert_int_equal(heat_solver_checkpoint(solver, "no/such/folder.h5", &error), HEAT_FAILED);
    assert_int_equal(heat_solver_checkpoint(solver, path, &error), HEAT_OK);
    heat_solver_destroy(solver);

    solver = create(MPI_COMM_SELF, options_with("restart", path));
    assert_int_equal(heat_solver_progress(solver)->step, 7);
    assert_int_equal(heat_solver_solve(solver, &error), HEAT_OK);
    assert_field(solver, 0, pow(decay(longest, 2), 40), longest);
    const char *summary;
    assert_int_equal(heat_solver_summary(solver, &summary, &error), HEAT_OK);
    assert_non_null(strstr(summary, "\"status\": \"finished\""));
    heat_solver_destroy(solver);
    MPI_Barrier(team->comm);
    remove(path);
}

static bool stop_once_under_way(void *context, const HeatProgress *progress)
{
    const Team *team = context;
    return team->rank == team->size - 1 && progress->step > 0;
}

static void a_callback_on_one_rank_stops_them_all(void **state)
{
    Team *team = *state;
    HeatOptions *options = options_with("case-text", ring);
    set(options, "set", "solve.steps=1000000000000");
    heat_options_on_progress(options, stop_once_under_way, team);
    HeatSolver *solver = create(team->comm, options);
    HeatError error;
    assert_int_equal(heat_solver_step(solver, 0, &error), HEAT_OK);
    assert_int_equal(heat_solver_step(solver, 5, &error), HEAT_OK);
    assert_int_equal(heat_solver_solve(solver, &error), HEAT_OK);
    assert_int_equal(heat_solver_progress(solver)->state, HEAT_SOLVER_STOPPED);
    assert_int_equal(heat_solver_progress(solver)->step, 5);
    heat_solver_destroy(solver);
}

static void bad_input_is_a_status_and_a_message_on_every_rank(void **state)
{
    const Team *team = *state;
    HeatOptions *options = options_with("case-text", "grid: {cells: [4]}\ncolour: red\n");
    HeatSolver *solver;
    HeatError error;
    assert_int_equal(heat_options_set(options, "halo", "sideways", &error), HEAT_BAD_INPUT);
    assert_int_equal(heat_solver_create(team->comm, options, &solver, &error), HEAT_BAD_INPUT);
    assert_null(solver);
    assert_non_null(strstr(error.message, "colour"));
    heat_options_destroy(options);
}

int main(int argc, char **argv)
{
    int rank;
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Team team = {.side = rank % 2, .rank = rank / 2, .folder = "embedding-XXXXXX"};
    MPI_Comm_split(MPI_COMM_WORLD, team.side, rank, &team.comm);
    MPI_Comm_size(team.comm, &team.size);
    if (team.rank == 0 && !mkdtemp(team.folder)) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Bcast(team.folder, sizeof team.folder, MPI_CHAR, 0, team.comm);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(two_solvers_on_two_communicators_keep_apart, &team),
        cmocka_unit_test_prestate(a_power_field_heats_from_the_step_at_which_it_is_set, &team),
        cmocka_unit_test_prestate(kernels_read_and_write_a_plane_through_views, &team),
        cmocka_unit_test_prestate(kernels_read_and_write_a_volume_through_views, &team),
        cmocka_unit_test_prestate(a_converged_run_goes_on_only_if_its_view_was_written, &team),
        cmocka_unit_test_prestate(each_steady_solve_has_max_steps_of_its_own, &team),
        cmocka_unit_test_prestate(an_array_that_is_refused_changes_nothing, &team),
        cmocka_unit_test_prestate(a_cell_that_is_set_to_its_melting_point_stays_as_liquid_as_it_was,
                                  &team),
        cmocka_unit_test_prestate(another_solver_goes_on_from_a_checkpoint, &team),
        cmocka_unit_test_prestate(a_callback_on_one_rank_stops_them_all, &team),
        cmocka_unit_test_prestate(bad_input_is_a_status_and_a_message_on_every_rank, &team),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    failed |= team.rank == 0 && rmdir(team.folder) != 0;
    MPI_Comm_free(&team.comm);
    MPI_Finalize();
    return failed;
}
