/* Far from a moving spot a flux is tiny and steep. Bisecting the region sets that part aside. */
#include "operator/loads/enclosure.h"

#include "operator/loads/quadrature.h"
#include "operator/stages.h"

enum {
    DEEPEST = 8,
    PEAK_HALVINGS = 20
};

typedef struct {
    double lo[4], hi[4]; /* x, y, z and t */
} Part;

typedef struct {
    HeatFormula *formula;
    const HeatLoadRegion *region;
    double negligible, enough;
} Search;

HeatEnclosure heat_enclosure_nothing(void)
{
    return (HeatEnclosure){.lo = {INFINITY, INFINITY, INFINITY},
                           .hi = {-INFINITY, -INFINITY, -INFINITY}};
}

static HeatBounds bound(const Search *search, const Part *part)
{
    return heat_formula_bound(search->formula, part->lo, part->hi);
}

/* Across the longest axis that matters. False if none does. */
static bool halve(const Part *part, const HeatBounds *bounds, Part halves[2])
{
    int longest = -1;
    for (int axis = 0; axis < 3; axis++) {
        if (bounds->varies & HEAT_USES_X << axis &&
            (longest < 0 ||
             part->hi[axis] - part->lo[axis] > part->hi[longest] - part->lo[longest])) {
            longest = axis;
        }
    }
    halves[0] = halves[1] = *part;
    if (longest >= 0) {
        halves[0].hi[longest] = halves[1].lo[longest] = (part->lo[longest] + part->hi[longest]) / 2;
    }
    return longest >= 0;
}

/* A value that it does take, near its peak: at both times, so that no brief flash sets it. */
static double find_peak(const Search *search, Part part)
{
    HeatBounds bounds = bound(search, &part);
    Part halves[2];
    for (int n = 0; n < PEAK_HALVINGS && halve(&part, &bounds, halves); n++) {
        const HeatBounds both[] = {bound(search, &halves[0]), bound(search, &halves[1])};
        const int higher = heat_bounds_magnitude(&both[1]) > heat_bounds_magnitude(&both[0]);
        part = halves[higher];
        bounds = both[higher];
    }
    const double peak = fmin(fabs(heat_formula_evaluate(search->formula, part.lo, part.lo[3])),
                             fabs(heat_formula_evaluate(search->formula, part.lo, part.hi[3])));
    return isfinite(bounds.hi - bounds.lo + peak) ? peak : 0;
}

static void visit(const Search *search, const Part *part, int depth, HeatEnclosure *enclosure)
{
    const HeatBounds bounds = bound(search, part);
    Part halves[2];
    if (heat_bounds_magnitude(&bounds) <= search->negligible && !bounds.may_be_nan) {
        return;
    }
    if (depth > 0 && !(bounds.frequency <= search->enough) && halve(part, &bounds, halves)) {
        for (int n = 0; n < 2 && isfinite(enclosure->frequency); n++) {
            visit(search, &halves[n], depth - 1, enclosure);
        }
        return;
    }
    enclosure->frequency = heat_max_or_nan(enclosure->frequency, bounds.frequency);
    enclosure->signs |= heat_load_sign(bounds.lo) | heat_load_sign(bounds.hi);
    enclosure->moves |= bounds.varies & HEAT_USES_T;
    for (int axis = 0; axis < 3; axis++) {
        const bool is_first = part->lo[axis] == search->region->lo[axis];
        const bool is_last = part->hi[axis] == search->region->hi[axis];
        enclosure->lo[axis] = is_first ? -INFINITY : fmin(enclosure->lo[axis], part->lo[axis]);
        enclosure->hi[axis] = is_last ? INFINITY : fmax(enclosure->hi[axis], part->hi[axis]);
    }
}

void heat_enclosure_add(HeatEnclosure *enclosure, HeatFormula *formula,
                        const HeatLoadRegion *region, double from, double to, double enough)
{
    const double *lo = region->lo;
    const double *hi = region->hi;
    const double first = nextafter(from, to);
    const Part all = {{lo[0], lo[1], lo[2], first},
                      {hi[0], hi[1], hi[2], fmax(nextafter(to, from), first)}};
    /* A bound costs as much as the values at a few dozen places. */
    const int depth = (int)heat_least(ilogb(fmax(region->places / 16, 1)), DEEPEST);
    Search search = {formula, region, 0, enough};
    if (region->is_filled && depth > 0) {
        search.negligible = HEAT_NEGLIGIBLE_LOAD * find_peak(&search, all);
    }
    visit(&search, &all, depth, enclosure);
}
