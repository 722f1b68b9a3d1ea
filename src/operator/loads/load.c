/* A quadrature takes a dozen evaluations, and `explicit` takes many short steps. So where a load is
 * smooth, a series is fitted over a window of many steps, and each step integrates that. Windows
 * lie at multiples of powers of two, whatever the time at which a run begins. */
#include "operator/loads/load.h"

#include <omp.h>
#include <stdlib.h>

static const double WINDOW_TOLERANCE = 1e-9; /* of a series, relative to its largest value */
static const double STEP_TOLERANCE = 1e-7;   /* and relative to a step's mean */

enum {
    MOST_PIECES = 1 << 22, /* in a step */
    MOST_PIECES_A_PLACE = 1 << 17,
    FEW_PIECES_A_PLACE = 1 << 11,
    SHARE = 256,       /* places */
    MOST_SWITCHES = 64 /* that are found once for all places */
};

/* What a thread's places share in one step, each part worked out when first needed. */
typedef struct {
    HeatFormula *formula;
    double start, end;
    HeatSeriesPart parts[HEAT_WINDOW_LEVELS];
    bool has_part[HEAT_WINDOW_LEVELS];
    double switches[MOST_SWITCHES];
    int switch_count; /* -1: not known */
    int is_hopeless;  /* -1: not known */
    bool moves, is_doubtful;
} Step;

HeatStatus heat_load_create(HeatDomain *domain, const HeatExpression *expression, int64_t count,
                            HeatLoad *load, HeatError *error)
{
    *load = (HeatLoad){.domain = domain, .count = count, .doubtful_from = INFINITY};
    load->places = heat_allocate((size_t)count, sizeof *load->places, error);
    return load->places ? heat_sampler_create(&domain->problem->grid, expression,
                                              count > SHARE ? domain->device->threads : 1,
                                              &load->sampler, error)
                        : HEAT_FAILED;
}

void heat_load_destroy(HeatLoad *load)
{
    heat_sampler_destroy(&load->sampler);
    free(load->places);
    *load = (HeatLoad){0};
}

static bool uses_space(const HeatLoad *load)
{
    return load->sampler.expression->uses & HEAT_USES_SPACE;
}

static HeatIntegrand integrand(const HeatLoad *load, const Step *step, const HeatLoadPlace *place,
                               int level)
{
    return (HeatIntegrand){
        step->formula, {place->at[0], place->at[1], place->at[2]}, load->windows[level].negligible};
}

/* ---- Windows ---- */

/* Far from a moving spot a flux is tiny and steep, and not worth resolving. It is judged against
 * the peak, at two times so that no brief flash sets that. Collective. */
static double find_negligible(HeatLoad *load, double time, double later)
{
    double peak = 0;
#pragma omp parallel for num_threads(load->sampler.threads) reduction(max : peak)
    for (int64_t n = 0; n < load->count; n++) {
        HeatFormula *formula = load->sampler.formulas[omp_get_thread_num()];
        const double value = fabs(heat_formula_evaluate(formula, load->places[n].at, time));
        if (isfinite(value) && value > peak) {
            peak = fmax(
                peak, fmin(value, fabs(heat_formula_evaluate(formula, load->places[n].at, later))));
        }
    }
    heat_comm_max(load->domain->comm, &peak, 1);
    return HEAT_NEGLIGIBLE_LOAD * peak;
}

/* Returns the first level whose window has changed. The shortest windows begin 4 to 8 steps apart,
 * and each level has four times the spacing of the next. All overlap by a step. */
static int move_windows(HeatLoad *load, const Step *step)
{
    int exponent = 0;
    frexp(step->end - step->start, &exponent);
    const double overlap = ldexp(1, exponent);
    int changed = HEAT_WINDOW_LEVELS;
    for (int level = 0; level < HEAT_WINDOW_LEVELS; level++) {
        HeatWindow *window = &load->windows[level];
        const double spacing = overlap * (1 << 2 * (HEAT_WINDOW_LEVELS - level));
        if (window->length == spacing + overlap && window->start <= step->start &&
            step->start < window->start + spacing) {
            continue;
        }
        *window = (HeatWindow){floor(step->start / spacing) * spacing, spacing + overlap, 0};
        if (uses_space(load)) {
            window->negligible =
                level == HEAT_WINDOW_LEVELS - 1
                    ? window[-1].negligible
                    : find_negligible(load, window->start, window->start + overlap / M_PI);
        }
        changed = changed < level ? changed : level;
    }
    return changed;
}

/* Takes the longest window that a series fits. Those before `level` are known not to. */
static void refit(const HeatLoad *load, const Step *step, HeatLoadPlace *place, int level)
{
    for (place->level = level; place->level < HEAT_WINDOW_LEVELS; place->level++) {
        const HeatWindow *window = &load->windows[place->level];
        const HeatIntegrand f = integrand(load, step, place, place->level);
        HeatSeries *series = &place->series;
        if (heat_series_fit(&f, window->start, window->start + window->length, series) &&
            series->error <= f.negligible + WINDOW_TOLERANCE * fmax(-series->lo, series->hi)) {
            return;
        }
    }
}

static const HeatSeriesPart *part_of(const HeatLoad *load, Step *step, int level)
{
    const HeatWindow *window = &load->windows[level];
    if (!step->has_part[level]) {
        step->parts[level] = heat_series_part((step->start - window->start) / window->length,
                                              (step->end - window->start) / window->length);
        step->has_part[level] = true;
    }
    return &step->parts[level];
}

/* False if the series will not do for this step. */
static bool read_series(const HeatLoad *load, Step *step, HeatLoadPlace *place)
{
    const HeatSeries *series = &place->series;
    place->profile = (HeatProfile){.mean = series->lo, .lo = series->lo, .hi = series->hi};
    if (series->lo == series->hi) {
        return true;
    }
    const HeatSeriesPart *part = part_of(load, step, place->level);
    double mean = 0;
    double rise = 0;
    for (int n = 0; n < HEAT_SERIES_TERMS; n++) {
        mean += part->mean[n] * series->terms[n];
        rise += part->rise[n] * series->terms[n];
    }
    place->profile.mean = mean;
    place->profile.rise = rise;
    const double error = series->error + 1e-14 * heat_max_or_nan(-series->lo, series->hi);
    return error <= load->windows[place->level].negligible + STEP_TOLERANCE * fabs(mean);
}

/* ---- A step by itself ---- */

static void find_switches(const HeatLoad *load, Step *step)
{
    const HeatGrid *grid = &load->domain->problem->grid;
    double lo[3];
    double hi[3];
    for (int axis = 0; axis < 3; axis++) {
        lo[axis] = heat_grid_coordinate(grid, axis, -1);
        hi[axis] = heat_grid_coordinate(grid, axis, (double)grid->count[axis]);
    }
    double time = step->start;
    for (int count = 0; count < MOST_SWITCHES; count++) {
        time = step->switches[count] = heat_next_switch(step->formula, lo, hi, time, step->end);
        if (time == step->end) {
            step->switch_count = count;
            return;
        }
    }
    step->switch_count = 0; /* so many are better left to the search for a period */
}

/* If the load cannot be resolved in the middle of the grid, it is not worth trying at every place.
 */
static bool is_hopeless(const HeatLoad *load, Step *step)
{
    if (step->is_hopeless < 0) {
        const HeatGrid *grid = &load->domain->problem->grid;
        HeatLoadPlace middle;
        for (int axis = 0; axis < 3; axis++) {
            middle.at[axis] = heat_grid_coordinate(grid, axis, (double)grid->count[axis] / 2);
        }
        const HeatIntegrand f = integrand(load, step, &middle, HEAT_WINDOW_LEVELS - 1);
        step->is_hopeless =
            heat_integrate(&f, step->start, step->end, MOST_PIECES_A_PLACE).is_doubtful;
    }
    return step->is_hopeless;
}

static HeatProfile integrate(const HeatLoad *load, Step *step, const HeatLoadPlace *place)
{
    const HeatIntegrand f = integrand(load, step, place, HEAT_WINDOW_LEVELS - 1);
    if (!uses_space(load)) {
        return heat_integrate(&f, step->start, step->end, MOST_PIECES);
    }
    if (step->switch_count < 0) {
        find_switches(load, step);
    }
    const HeatProfile quick = heat_integrate_between(&f, step->start, step->end, step->switches,
                                                     step->switch_count, FEW_PIECES_A_PLACE);
    if (!quick.is_doubtful || is_hopeless(load, step)) {
        return quick;
    }
    return heat_integrate_between(&f, step->start, step->end, step->switches, step->switch_count,
                                  MOST_PIECES_A_PLACE);
}

static void begin_places(HeatLoad *load, Step *step, int changed, int64_t first, int64_t end)
{
    for (int64_t n = first; n < end; n++) {
        HeatLoadPlace *place = &load->places[n];
        if (changed < HEAT_WINDOW_LEVELS && place->level >= changed) {
            refit(load, step, place, changed);
        }
        if (place->level == HEAT_WINDOW_LEVELS || !read_series(load, step, place)) {
            place->profile = integrate(load, step, place);
        }
        step->moves |= place->profile.lo < place->profile.hi;
        step->is_doubtful |= place->profile.is_doubtful;
    }
}

/* The rest is not cleared, since this is done at every step. */
static void start_step(Step *step, HeatFormula *formula, double start, double end)
{
    step->formula = formula;
    step->start = start;
    step->end = end;
    step->switch_count = step->is_hopeless = -1;
    step->moves = step->is_doubtful = false;
    for (int level = 0; level < HEAT_WINDOW_LEVELS; level++) {
        step->has_part[level] = false;
    }
}

/* The costly places lie together, so the threads take them in small shares. */
static void begin_on_threads(HeatLoad *load, Step *step, int changed)
{
#pragma omp parallel num_threads(load->sampler.threads)
    {
        Step own;
        start_step(&own, load->sampler.formulas[omp_get_thread_num()], step->start, step->end);
#pragma omp for schedule(dynamic) nowait
        for (int64_t first = 0; first < load->count; first += SHARE) {
            begin_places(load, &own, changed, first, heat_least(first + SHARE, load->count));
        }
#pragma omp critical
        {
            step->moves |= own.moves;
            step->is_doubtful |= own.is_doubtful;
        }
    }
}

void heat_load_begin_step(HeatLoad *load, double start, double end)
{
    Step step;
    start_step(&step, load->sampler.formulas[0], start, end);
    if (load->sampler.expression->table) {
        load->places->profile = integrate(load, &step, load->places);
        step.moves = load->places->profile.lo < load->places->profile.hi;
    } else if (load->sampler.threads > 1) {
        begin_on_threads(load, &step, move_windows(load, &step));
    } else {
        begin_places(load, &step, move_windows(load, &step), 0, load->count);
    }
    load->moves = step.moves;
    if (step.is_doubtful) {
        load->doubtful_from = fmin(load->doubtful_from, start);
    }
}

double heat_load_take_doubt(HeatLoad *load)
{
    if (load->has_warned) {
        return NAN;
    }
    double earliness = -load->doubtful_from;
    if (uses_space(load)) {
        heat_comm_max(load->domain->comm, &earliness, 1);
    }
    load->has_warned = isfinite(earliness);
    return load->has_warned ? -earliness : NAN;
}

double heat_profile_at_stage(const HeatProfile *profile, const HeatStages *stages, int stage)
{
    return heat_profile_at(*profile, heat_stage_times(stages, stage));
}
