/* Rank 0 alone reads a case, and all ranks end with the same one or the same error. */
#include "case_support.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void save(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0) {
        abort();
    }
}

static void all_ranks_get_the_case_and_the_shape_of_its_image(void **state)
{
    HeatComm *comm = *state;
    char folder[] = "case-XXXXXX";
    char path[32];
    char image[32];
    assert_true(comm->rank > 0 || mkdtemp(folder));
    heat_comm_broadcast(comm, folder, sizeof folder);
    snprintf(path, sizeof path, "%s/a.yaml", folder);
    snprintf(image, sizeof image, "%s/a.raw", folder);
    if (comm->rank == 0) {
        save(path, "title: 20 \xb0"
                   "C\ngrid: {image: a.raw, shape: [3, 2, 1]}\n");
        save(image, "aabbcc");
    }
    HeatCaseInput input = INPUT(NULL, "solve.steps=3");
    input.path = path;
    HeatError error = {0};
    HeatCase *problem = NULL;
    const HeatStatus status = heat_case_load(comm, &input, &problem, &error);
    assert_true(comm->rank > 0 || (remove(path) == 0 && remove(image) == 0 && rmdir(folder) == 0));
    assert_int_equal(status, HEAT_OK);
    assert_string_equal(problem->title, "20 \u00b0C");
    assert_string_equal(problem->name, path);
    assert_string_equal(problem->image.path, image);
    assert_true(problem->grid.dims == 2 && problem->grid.count[0] == 3 &&
                problem->solve.steps == 3);
    heat_case_destroy(problem);
}

static void all_ranks_get_the_error(void **state)
{
    HeatError error = {0};
    HeatCase *problem = NULL;
    const HeatCaseInput input = {.path = "no-such.yaml"};
    assert_int_equal(heat_case_load(*state, &input, &problem, &error), HEAT_BAD_INPUT);
    assert_holds(error.message, "no-such.yaml: cannot read the case: No such file");
    assert_null(problem);
}

static void an_extension_is_kept_by_the_next_restart(void **state)
{
    HeatError error = {0};
    HeatCase *cases[3] = {NULL};
    const HeatCaseInput inputs[] = {INPUT(NULL), INPUT(NULL, "solve.steps=9"), INPUT(NULL)};
    assert_int_equal(heat_case_load(*state, &inputs[0], &cases[0], &error), HEAT_OK);
    for (int n = 1; n < 3; n++) {
        const HeatStoredCase stored = {"old.h5", cases[n - 1]->text, .count = {1000, 200, 1}};
        assert_int_equal(heat_case_reload(*state, &inputs[n], &stored, &cases[n], &error), HEAT_OK);
        assert_int_equal(cases[n]->solve.steps, 9);
    }
    for (int n = 0; n < 3; n++) {
        heat_case_destroy(cases[n]);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    HeatComm comm = heat_comm_create(MPI_COMM_WORLD);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(all_ranks_get_the_case_and_the_shape_of_its_image, &comm),
        cmocka_unit_test_prestate(all_ranks_get_the_error, &comm),
        cmocka_unit_test_prestate(an_extension_is_kept_by_the_next_restart, &comm),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    heat_comm_destroy(&comm);
    MPI_Finalize();
    return failures;
}
