/* Cases that can be solved, but are probably not what was meant. */
#include "io/case/build.h"
#include "io/formula.h"

enum {
    TIMES = 4096, /* at which a formula in t is looked at */
    POINTS = 27   /* the corners of the grid, and the middles of it, its faces and its edges */
};

/* Kelvin that are far more often degrees Celsius: a room, or the weather. */
static const double ROOM_LOW = 10;
static const double ROOM_HIGH = 60;
static const double TOO_COLD_TO_RADIATE = 200;
static const double LIQUID_NITROGEN = 77;

/* A solid's density and specific heat both lie here. Outside, one alone stands for their product.
 */
static const double SOLID_LOW = 120;
static const double SOLID_HIGH = 25000;

typedef struct {
    const HeatCase *problem;
    const HeatListener *listener;
    double end_time;
    const HeatYamlNode *celsius, *hottest; /* of the temperatures that the case states */
    double hottest_value;
} Review;

#define warn(review, node, ...)                               \
    do {                                                      \
        HeatError warning = {0};                              \
        heat_yaml_record(node, &warning, __VA_ARGS__);        \
        heat_tell((review)->listener, "%s", warning.message); \
    } while (0)

static void review_capacity(const Review *review, const HeatYamlNode *material)
{
    const HeatYamlNode *density = heat_yaml_find(material, "density");
    const HeatYamlNode *specific_heat = heat_yaml_find(material, "specific_heat");
    const HeatYamlNode *given = density ? density : specific_heat;
    if (!given) {
        warn(review, material,
             "has no density and no specific_heat, so both are 1, and it warms a million times "
             "faster than a solid; give them");
    } else if (!(density && specific_heat) && given->number.value >= SOLID_LOW &&
               given->number.value <= SOLID_HIGH) {
        warn(review, material, "has a %s but no %s, which is then 1; give both", given->name,
             density ? "specific_heat" : "density");
    }
}

/* The least value of a formula at a time: over the grid, or over one wall unless that is -1. */
static double least_at(const HeatGrid *grid, const HeatYamlNode *node, HeatFormula *formula,
                       int wall, double time)
{
    double least = INFINITY;
    for (int point = 0; point < (node->number.uses & HEAT_USES_SPACE ? POINTS : 1); point++) {
        double at[3];
        for (int axis = 0, rest = point; axis < 3; axis++, rest /= 3) {
            const double share = wall >= 0 && axis == wall / 2 ? wall % 2 : rest % 3 / 2.0;
            at[axis] = heat_grid_coordinate(grid, axis, share * (double)grid->count[axis] - 0.5);
        }
        least = fmin(least, heat_formula_evaluate(formula, at, time));
    }
    return least;
}

/* The first time found at which it is negative, or infinity. Multiples of the golden ratio fill the
 * run evenly, and keep in step with no period. */
static double time_below_zero(const Review *review, const HeatYamlNode *node, HeatFormula *formula,
                              int wall, double end_time)
{
    double first = INFINITY;
    for (int n = 0; n < (node->number.uses & HEAT_USES_T ? TIMES : 1); n++) {
        const double time = end_time * (n < 2 ? n : fmod(n * 0.6180339887498949, 1));
        if (time < first && least_at(&review->problem->grid, node, formula, wall, time) <
                                review->problem->absolute_zero) {
            first = time;
        }
    }
    return first;
}

static bool has(const HeatYamlNode *boundary, const char *name)
{
    const HeatExpression value = heat_build_expression(boundary, name, 0);
    return !heat_expression_is_zero(&value);
}

/* `node` may be NULL. Returns whether it was warned of. */
static bool review_temperature(Review *review, const HeatYamlNode *node, int wall, double end_time)
{
    HeatFormula *formula = NULL;
    if (!node || !node->is_number ||
        heat_formula_create(&node->number, &formula, &(HeatError){0})) {
        return false;
    }
    const double start = least_at(&review->problem->grid, node, formula, wall, 0);
    const double time = time_below_zero(review, node, formula, wall, end_time);
    heat_formula_destroy(formula);
    if (isfinite(time)) {
        warn(review, node,
             review->problem->absolute_zero < 0
                 ? "is below absolute zero at t = %.4g s"
                 : "is negative at t = %.4g s, but radiation needs kelvin",
             time);
    }
    /* Where a gas convects, it is not the cold of space either. */
    const bool convects = has(node->parent, "convection");
    if (!review->celsius && start >= (convects ? 0 : ROOM_LOW) && start <= ROOM_HIGH) {
        review->celsius = node;
    }
    if (start > review->hottest_value) {
        review->hottest = node;
        review->hottest_value = start;
    }
    return isfinite(time);
}

static bool review_boundary(Review *review, const HeatYamlNode *node, int wall)
{
    const HeatYamlNode *fixed = heat_yaml_find(node, "temperature");
    return review_temperature(review, fixed ? fixed : heat_yaml_find(node, "ambient"), wall,
                              review->end_time);
}

static void review_boundaries(Review *review, const HeatYamlNode *root)
{
    const HeatYamlNode *walls = heat_yaml_find(root, "walls");
    const HeatYamlNode *all = heat_yaml_find(walls, "all");
    for (int wall = 0; wall < 2 * review->problem->grid.dims; wall++) {
        const HeatYamlNode *own = heat_yaml_find(walls, review->problem->walls[wall].name);
        if (review_boundary(review, own ? own : all, wall) && !own) {
            all = NULL; /* once is enough */
        }
    }
    const HeatYamlNode *surroundings = heat_yaml_find(root, "surroundings");
    HEAT_FOR_CHILDREN(surroundings, node)
    {
        review_boundary(review, node, -1);
    }
}

static void review_initial(Review *review, const HeatYamlNode *root, const HeatYamlNode *radiation)
{
    const HeatYamlNode *initial = heat_yaml_find(root, "initial");
    const HeatYamlNode *regions = heat_yaml_find(root, "regions");
    bool is_stated = initial != NULL;
    review_temperature(review, initial, -1, 0);
    HEAT_FOR_CHILDREN(regions, region)
    {
        const HeatYamlNode *own = heat_yaml_find(region, "initial");
        const bool has_shape = heat_yaml_find(region, "box") || heat_yaml_find(region, "where");
        is_stated |= own && !has_shape;
        review_temperature(review, own && !(has_shape && own->number.uses) ? own : NULL, -1, 0);
    }
    if (!is_stated && review->problem->absolute_zero == 0) {
        warn(review, radiation,
             "needs kelvin, and with no 'initial' the body starts at 0 K; give one, such as "
             "initial: 293.15");
    }
}

/* The first emissivity that is not 0 in a section of boundaries, or NULL. */
static const HeatYamlNode *find_radiation(const HeatYamlNode *section)
{
    HEAT_FOR_CHILDREN(section, node)
    {
        if (has(node, "radiation")) {
            return heat_yaml_find(node, "radiation");
        }
    }
    return NULL;
}

static void review_kelvin(Review *review, const HeatYamlNode *root)
{
    const HeatYamlNode *radiation = find_radiation(heat_yaml_find(root, "walls"));
    radiation = radiation ? radiation : find_radiation(heat_yaml_find(root, "surroundings"));
    if (!radiation) {
        return;
    }
    review_boundaries(review, root);
    if (!heat_case_is_steady(review->problem)) { /* else it is only a first guess */
        review_initial(review, root, radiation);
    }
    const double hottest = review->hottest_value;
    const bool all_are_cold =
        hottest > ROOM_HIGH && hottest <= TOO_COLD_TO_RADIATE && floor(hottest) != LIQUID_NITROGEN;
    if ((review->celsius || all_are_cold) && !heat_yaml_find(root, "temperature_unit")) {
        const HeatYamlNode *node = review->celsius ? review->celsius : review->hottest;
        warn(review, node,
             "'%.60s' looks like degrees Celsius, but with radiation every temperature is in "
             "kelvin: add 273.15 to each, or give temperature_unit: celsius",
             node->text);
    }
}

/* A table in time starts with the run, and ends about when it does. */
static void review_curves(const Review *review, const HeatYamlNode *section)
{
    HEAT_FOR_CHILDREN(section, boundary)
    {
        for (int n = 0; n < 2; n++) {
            const HeatYamlNode *node = heat_yaml_find(boundary, n ? "radiation" : "convection");
            const HeatTable *table = node ? node->number.table : NULL;
            if (table && !heat_yaml_find(node, "of") && table->period == 0 &&
                (table->at[0] > 0 || table->at[table->count - 1] > 2 * review->end_time)) {
                warn(review, node,
                     "its table is read as a function of time, from %.6g to %.6g s. If those are "
                     "temperatures, add of: T; if they are times, of: t",
                     table->at[0], table->at[table->count - 1]);
            }
        }
    }
}

void heat_case_review(const HeatCase *problem, const HeatYamlNode *root, double end_time,
                      const HeatListener *listener)
{
    Review review = {.problem = problem, .listener = listener, .end_time = end_time};
    const HeatYamlNode *grid = heat_yaml_find(root, "grid");
    if (problem->image.raw_header_bytes > 0 && !heat_yaml_find(grid, "header_bytes")) {
        warn(&review, heat_yaml_find(grid, "image"),
             "its first %.0f bytes are no labels, and are skipped as a header; if that is right, "
             "say so with grid.header_bytes",
             (double)problem->image.raw_header_bytes);
    }
    const HeatYamlNode *materials = heat_yaml_find(root, "materials");
    int kind = 0;
    HEAT_FOR_CHILDREN(materials, node)
    {
        if (heat_build_is_placed(problem, kind++) && end_time > 0) {
            review_capacity(&review, node);
        }
    }
    review_curves(&review, heat_yaml_find(root, "walls"));
    review_curves(&review, heat_yaml_find(root, "surroundings"));
    review_kelvin(&review, root);
}
