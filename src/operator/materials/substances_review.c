/* Whether the temperatures of a run are ones at which its materials' properties hold. Kernels take
 * a bad property for the typical one, so that nothing spreads before this has looked. */
#include "operator/operator.h"

/* A solver's errors may overstep an end that the true temperatures only touch: by this share of
 * their range, and by rounding. */
static const double SLACK = 1e-6;
static const double ROUNDING = 1e-12;

enum {
    AT_ONCE = HEAT_REDUCTION_TERMS / (2 * HEAT_MAX_TALLIES) /* materials in one reduction */
};

typedef HEAT_TALLIES(max, minus_min, at) Range;

typedef struct {
    HeatOperator *op;
    HEAT_ARRAY(double) field;
    double time;
    int kind;
    Range cells, faces;
} Review;

static const char *property_name(int property)
{
    return property == HEAT_SPECIFIC_HEAT ? "specific_heat" : "conductivity";
}

#define RANGE_OF(review, is_surface, level)                                                     \
    HEAT_LAUNCH_OF(                                                                             \
        kind_range,                                                                             \
        (&(HeatKindRangeArgs){(review)->op->args.layout, (review)->kind, is_surface, level}),   \
        (is_surface) ? heat_surface_box(&(review)->op->surface) : (review)->op->domain->solved, \
        .field = (review)->field, .kinds = (review)->op->kinds,                                 \
        .cells = (review)->op->surface.device_cells, .halves = (review)->op->substances.halves)

/* The place is that of the cell whose temperature, or whose face's, is `extreme`. */
static HeatStatus fail(const Review *review, int property, double t, double extreme,
                       HeatError *error)
{
    HeatDomain *domain = review->op->domain->as_given;
    const HeatCase *problem = domain->problem;
    const HeatMaterial *material = &problem->materials[review->kind];
    Range own[2];
    for (int is_surface = 0; is_surface < 2; is_surface++) {
        heat_device_reduce(domain->device, RANGE_OF(review, is_surface, extreme),
                           own[is_surface].all);
    }
    const double at = fmax(own[0].at, own[1].at);
    const HeatBox whole = heat_grid_box(&problem->grid);
    int64_t cell[3] = {0};
    double position = -1;
    if (at >= 0) {
        heat_block_locate(&domain->block, (int64_t)at, cell);
        position = (double)heat_box_offset(whole, cell[0], cell[1], cell[2]);
    }
    heat_comm_max(domain->comm, &position, 1);
    HeatText place = {0};
    heat_text_add(&place, "%s",
                  heat_grid_name_cell(&problem->grid, (int64_t)fmax(position, 0)).chars);
    if (!heat_case_is_steady(problem)) {
        heat_text_add(&place, ", by t = %.6g s", review->time);
    }
    HeatFormula *formula = NULL;
    if (heat_formula_create(&material->properties[property], &formula, error) == HEAT_OK) {
        const double value = heat_formula_evaluate_with(formula, (double[3]){0}, 0, t);
        heat_error_record(error, HEAT_FAILED,
                          "materials.%s.%s %s (%.6g) at T = %.6g, reached at %s", material->name,
                          property_name(property),
                          !(fabs(value) < 1e90) ? "is not finite"
                          : value < 0           ? "is negative"
                          : value == 0          ? "vanishes"
                                                : "swings too fast to be followed",
                          value, t, heat_text_get(&place));
    }
    heat_formula_destroy(formula);
    heat_text_free(&place);
    return heat_domain_agree(domain, error);
}

static void warn_of_table(const Review *review, int property, double low, double high)
{
    const HeatDomain *domain = review->op->domain->as_given;
    const HeatMaterial *material = &domain->problem->materials[review->kind];
    const HeatTable *table = material->properties[property].table;
    bool *has_left = &review->op->substances.visited[review->kind].has_left;
    if (!table || table->count < 2 || *has_left) {
        return;
    }
    const double last = table->at[table->count - 1];
    *has_left = low < table->at[0] || high > last;
    heat_tell(
        *has_left ? &domain->listener : NULL,
        "materials.%s.%s: T = %.6g is outside its table, from %g to %g, whose end values hold "
        "beyond it",
        material->name, property_name(property), high > last ? high : low, table->at[0], last);
}

static HeatStatus review_property(const Review *review, int property, HeatError *error)
{
    const HeatSubstances *all = &review->op->substances;
    const HeatVisited *visited = &all->visited[review->kind];
    const bool is_capacity = property == HEAT_SPECIFIC_HEAT;
    const Range faces = is_capacity ? review->cells : review->faces;
    const double now[2] = {-fmax(review->cells.minus_min, faces.minus_min),
                           fmax(review->cells.max, faces.max)};
    const double slack = fmin(SLACK * (fmax(now[1], visited->high) - fmin(now[0], visited->low)) +
                                  ROUNDING * fabs(now[1]),
                              (now[1] - now[0]) / 2 + ROUNDING * fabs(now[1]));
    const double middle = (now[0] + now[1]) / 2;
    const double ends[2] = {fmin(now[0] + slack, middle), fmax(now[1] - slack, middle)};
    warn_of_table(review, property, now[0] + slack, now[1] - slack);

    const HeatPiecewise f = is_capacity ? all->by_kind[review->kind].capacity
                                        : heat_substances_conductivity(all, review->kind, property);
    for (int end = 0; end < 2; end++) {
        if (heat_piecewise_find_bad(&all->list, f, ends[end], ends[end]) >= 0) {
            return fail(review, property, now[end], now[end], error);
        }
    }
    /* What lies between, in space or in time, has been passed through. */
    const bool is_first = visited->low > visited->high;
    const int32_t bad =
        heat_piecewise_find_bad(&all->list, f, is_first ? ends[0] : fmin(ends[0], visited->high),
                                is_first ? ends[1] : fmax(ends[1], visited->low));
    if (bad >= 0 && bad < f.last) {
        const HeatPolynomial *piece = &all->list.pieces[bad];
        return fail(review, property, (piece[0].start + piece[1].start) / 2,
                    now[ends[1] > visited->high], error);
    }
    return HEAT_OK;
}

static HeatStatus review_material(const Review *review, HeatError *error)
{
    const HeatCase *problem = review->op->domain->as_given->problem;
    const bool is_steady = heat_case_is_steady(problem);
    if (!isfinite(review->cells.max + review->cells.minus_min)) {
        return HEAT_OK; /* it has no cells; or they are not finite, which the solver reports */
    }
    for (int property = 0; property < HEAT_PROPERTY_COUNT - is_steady; property++) {
        if (problem->materials[review->kind].properties[property].uses) {
            HEAT_TRY(review_property(review, property, error));
        }
    }
    HeatVisited *visited = &review->op->substances.visited[review->kind];
    if (!is_steady) {
        visited->low = fmin(visited->low, -review->cells.minus_min);
        visited->high = fmax(visited->high, review->cells.max);
    }
    return HEAT_OK;
}

HeatStatus heat_substances_review(HeatOperator *op, HEAT_ARRAY(double) field, double time,
                                  double range[2], HeatError *error)
{
    HeatSubstances *all = &op->substances;
    const int count = all->conductivity_varies || all->capacity_varies ? op->args.materials : 0;
    range[0] = range[1] = -INFINITY;
    for (int first = 0; first < count; first += AT_ONCE) {
        Review reviews[AT_ONCE];
        const int length = (int)heat_least(AT_ONCE, count - first);
        for (int n = 0; n < length; n++) {
            Review *review = &reviews[n];
            *review = (Review){op, field, time, .kind = first + n};
            heat_reduction_launch(&all->reduction, RANGE_OF(review, false, NAN), review->cells.all);
            heat_reduction_launch(&all->reduction, RANGE_OF(review, true, NAN), review->faces.all);
        }
        heat_reduction_finish(&all->reduction);
        for (int n = 0; n < length; n++) {
            HEAT_TRY(review_material(&reviews[n], error));
            for (int end = 0; end < 2; end++) {
                range[end] =
                    fmax(range[end], fmax(reviews[n].cells.all[end], reviews[n].faces.all[end]));
            }
        }
    }
    return HEAT_OK;
}
