/* `grid.fit` keeps every promise of docs/grids.md, on seeded random boxes and limits. */
#include "base/checksum.h"
#include "case_support.h"

enum {
    BOXES = 6
};

static const double SLACK = 1 + 1e-6;

static double uniform(uint64_t *seed)
{
    return (double)(heat_checksum_mix(*seed += 0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
}

static double spread(uint64_t *seed, double least, double most)
{
    return least * pow(most / least, uniform(seed));
}

typedef struct {
    double origin, fine, coarse, growth;
    double edges[BOXES][2], spacing[BOXES];
} Limits;

static HeatCase *fit_randomly(uint64_t *seed, Limits *limits)
{
    *limits = (Limits){.origin = 4 * uniform(seed) - 2,
                       .fine = spread(seed, 1e-5, 0.3),
                       .coarse = spread(seed, 1e-2, 2),
                       .growth = 1 + spread(seed, 0.01, 3)};
    HeatText text = {0};
    heat_text_add(&text,
                  "solve: {steps: 0, method: explicit}\ngrid: {origin: %.17g, size: 1, fit: {fine: "
                  "%.17g, coarse: %.17g, growth: %.17g}}\nregions:\n",
                  limits->origin, limits->fine, limits->coarse, limits->growth);
    for (int n = 0; n < BOXES; n++) {
        double *edges = limits->edges[n];
        edges[0] = n % 2 ? limits->edges[n - 1][1] : limits->origin + 1.2 * uniform(seed) - 0.1;
        edges[1] = edges[0] + spread(seed, 1e-5, 1);
        limits->spacing[n] = n % 3 ? 10 : spread(seed, 1e-3, 0.1);
        heat_text_add(&text, "  - {material: default, box: [[%.17g, %.17g]], spacing: %.17g}\n",
                      edges[0] * (1 + 4e-16), edges[1], limits->spacing[n]);
    }
    HeatCase *problem = accept_case(INPUT(heat_text_get(&text)), NULL);
    heat_text_free(&text);
    return problem;
}

static void assert_fine_face_at(const HeatGrid *grid, const Limits *limits, double edge)
{
    const int64_t face = llround(heat_grid_cells_to(grid, 0, -0.5, edge));
    assert_true(fabs(heat_grid_face(grid, 0, face) - edge) < 1e-13);
    assert_true(heat_grid_width(grid, 0, face - 1) <= limits->fine * SLACK);
    assert_true(heat_grid_width(grid, 0, face) <= limits->fine * SLACK);
}

static void assert_within_limits(const HeatGrid *grid, const Limits *limits, int64_t cell)
{
    const double width = heat_grid_width(grid, 0, cell);
    const double ratio = width / heat_grid_width(grid, 0, cell - 1);
    const double centre = heat_grid_coordinate(grid, 0, (double)cell);
    assert_true(width > 1e-9); /* edges that differ by a rounding leave no sliver */
    assert_true(width <= limits->coarse * SLACK);
    assert_true(fmax(ratio, 1 / ratio) <= limits->growth * SLACK);
    for (int n = 0; n < BOXES; n++) {
        const bool is_inside = limits->edges[n][0] < centre && centre < limits->edges[n][1];
        assert_true(!is_inside || width <= limits->spacing[n] * SLACK);
    }
}

static void test_a_fitted_grid_keeps_its_limits(void **state)
{
    (void)state;
    uint64_t seed = 17;
    for (int trial = 0; trial < 300; trial++) {
        Limits limits;
        HeatCase *problem = fit_randomly(&seed, &limits);
        const HeatGrid *grid = &problem->grid;
        assert_true(heat_grid_face(grid, 0, 0) == limits.origin);
        assert_true(fabs(heat_grid_length(grid, 0) - 1) < 1e-15);
        for (int n = 0; n < 2 * BOXES; n++) {
            const double edge = limits.edges[n / 2][n % 2];
            if (edge > limits.origin && edge < limits.origin + 1) {
                assert_fine_face_at(grid, &limits, edge);
            }
        }
        for (int64_t cell = 0; cell < grid->count[0]; cell++) {
            assert_within_limits(grid, &limits, cell);
        }
        heat_case_destroy(problem);
    }
}

/* Widths of 1, 2, 4, 8, 8 and 8 are the fewest that cover 31 on either side of the edge. */
static void test_a_fitted_grid_has_no_cell_to_spare(void **state)
{
    (void)state;
    HeatCase *problem = accept_case(INPUT("grid: {size: 62, fit: {fine: 1, coarse: 8, growth: 2}}\n"
                                          "sources: [{power: 1, box: [[0, 31]]}]\n"
                                          "walls: {all: {temperature: 0}}"),
                                    NULL);
    const double widths[] = {8, 8, 8, 4, 2, 1, 1, 2, 4, 8, 8, 8};
    assert_int_equal(problem->grid.count[0], HEAT_LENGTH(widths));
    for (int n = 0; n < HEAT_LENGTH(widths); n++) {
        assert_true(fabs(heat_grid_width(&problem->grid, 0, n) - widths[n]) < 1e-9);
    }
    heat_case_destroy(problem);
}

static void test_cells_that_come_out_equal_make_a_plain_grid(void **state)
{
    (void)state;
    const char *const grids[] = {
        "grid={x: [{to: 0.3, cells: 3}, {to: 1, cells: 7}], y: {faces: [0.1, 0.2, 0.3]}}",
        "grid={size: [1, 0.2], fit: {fine: 0.1, coarse: 0.1}}"};
    for (int n = 0; n < HEAT_LENGTH(grids); n++) {
        HeatCase *problem = accept_case(INPUT("sources: [{power: 1, box: [[0.3, 0.7], [0, 1]]}]\n"
                                              "walls: {all: {temperature: 0}}",
                                              grids[n]),
                                        NULL);
        assert_true(heat_grid_is_plain(&problem->grid));
        assert_int_equal(heat_box_count(heat_grid_box(&problem->grid)), 20);
        heat_case_destroy(problem);
    }
}

static void test_grids_that_cannot_work_are_refused_by_name(void **state)
{
    (void)state;
    const char *const refusals[][3] = {
        {"grid={nodes: [5], x: [{to: 1, cells: 4}]}", "grid.nodes: cannot be combined"},
        {"grid={y: [{to: 1, cells: 4}]}", "grid.y: needs grid.x too"},
        {"grid={x: [{to: 1, cells: 4}, {to: 1, cells: 4}]}", "must lie beyond 1"},
        {"grid={x: [{cells: 4}]}", "needs 'to' and 'cells'"},
        {"grid={x: {faces: [0, 2, 1]}}", "must lie beyond the face before it"},
        {"grid={x: {faces: [0, 1]}, origin: 3}", "but grid.origin says 3"},
        {"grid={x: [{to: 1, cells: 5000, growth: 2}]}", "makes a cell"},
        {"grid={x: [{to: 1, cells: 2e9}]}", "a graded axis may have"},
        {"grid={nodes: [5], refine: 2}", "grid.refine: splits cells"},
        {"grid={cells: [9, 9, 9], refine: 1e6}", "grid.refine: has 7.29e+20 cells"},
        {"grid={nodes: [5], coordinates: spherical}", "grid.nodes is Cartesian"},
        {"grid={cells: [2, 2, 2], coordinates: cylindrical}", "this one is 3D"},
        {"grid={cells: [2, 2], coordinates: spherical}", "this one is 2D"},
        {"grid={cells: [2], origin: -1, coordinates: spherical}", "cannot begin at -1"},
        {"grid.coordinates=cylindrical", "cannot be periodic", "walls.x_max=periodic"},
        {"grid.coordinates=cylindrical", "has no area", "walls.x_min={flux: 1}"},
        {"grid={fit: {fine: 1}}", "needs grid.size"},
        {"grid={size: 1, fit: {growth: 2}}", "needs 'fine' or 'coarse'"},
        {"grid={size: 1, fit: {fine: 1, growth: 0.9}}", "must be at least 1.01"},
        {"grid={size: 1, fit: {coarse: 1e-9}}", "1000000000 cells"},
        {"grid={size: 1, fit: {coarse: 1e-9}}", "raise grid.fit.coarse"},
        {"grid={size: 1, fit: {coarse: 1}}", "raise regions[0].spacing",
         "regions=[{material: default, box: [[0, 0.5]], spacing: 1e-9}]"},
        {"regions=[{material: default, box: [[0, 1]], spacing: 1}]", "only for a grid with"},
    };
    for (int n = 0; n < HEAT_LENGTH(refusals); n++) {
        assert_refused(INPUT("grid: {cells: [4]}\nwalls: {all: {temperature: 0}}", refusals[n][0],
                             refusals[n][2]),
                       NULL, refusals[n][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_fitted_grid_keeps_its_limits),
        cmocka_unit_test(test_a_fitted_grid_has_no_cell_to_spare),
        cmocka_unit_test(test_cells_that_come_out_equal_make_a_plain_grid),
        cmocka_unit_test(test_grids_that_cannot_work_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
