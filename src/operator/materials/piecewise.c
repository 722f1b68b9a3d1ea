/* A formula is interpolated at Chebyshev points, on pieces that are halved until it fits (Pachón,
 * Platte and Trefethen, IMA J. Numer. Anal. 30, 2010). Samples can miss a narrow peak or a jump, so
 * its bounds by interval arithmetic have a say too. */
#include "operator/materials/piecewise.h"

#include "io/formula.h"

#include <stdlib.h>

static const double TOLERANCE = 1e-10;
static const double ROUNDING = 1e-14;
static const double NARROWEST = 1e-13; /* piece, as a share of its octave */
static const double SMALLEST = 1e-12;  /* value, as a share of the typical: 0 counts as this */
static const double LARGEST = 1e100;

/* Pieces begin as the octaves between two powers of 2, on both sides of 0. What swings too often
 * for an octave's tries is bad. */
enum {
    FIRST_OCTAVE = -10,
    LAST_OCTAVE = 40,
    LAST_EVERYDAY_OCTAVE = 13,
    EVERYDAY_TRIES = 1 << 14,
    OTHER_TRIES = 1 << 9,
    SAMPLES = 2 * HEAT_PIECE_TERMS + 1
};

typedef struct {
    HeatPieceList *list;
    HeatPiecewiseRecipe recipe;
    int32_t first;
    HeatFormula *formula;
    double narrowest;
    int tries;
    HeatError *error;
} Fit;

static void push(Fit *fit, HeatPolynomial piece, bool is_bad)
{
    HeatPieceList *list = fit->list;
    if (HEAT_RESERVE(list->pieces, list->piece_capacity, list->count + 1, fit->error) &&
        HEAT_RESERVE(list->is_bad, list->flag_capacity, list->count + 1, fit->error)) {
        list->pieces[list->count] = piece;
        list->is_bad[list->count++] = is_bad;
    }
}

/* The same polynomial, from another start. */
static HeatPolynomial shift(HeatPolynomial piece, double start)
{
    for (int done = 0; done < HEAT_PIECE_TERMS; done++) {
        for (int n = HEAT_PIECE_TERMS - 2; n >= (done > 0 ? done - 1 : 0); n--) {
            piece.terms[n] += (start - piece.start) * piece.terms[n + 1];
        }
    }
    piece.start = start;
    return piece;
}

/* Appends a piece that ends at `end`, cut where the recipe adds to it. */
static void append(Fit *fit, HeatPolynomial piece, double end, bool is_bad)
{
    const HeatPiecewiseRecipe *recipe = &fit->recipe;
    const double cuts[] = {recipe->from, recipe->to, end};
    for (int n = recipe->added > 0 ? 0 : 2; n < 3; n++) {
        if (n == 2 || (cuts[n] > piece.start && cuts[n] < end)) {
            HeatPolynomial part = piece;
            part.terms[0] +=
                part.start >= recipe->from && part.start < recipe->to ? recipe->added : 0;
            push(fit, part, is_bad);
            piece = n < 2 ? shift(piece, cuts[n]) : piece;
        }
    }
}

static bool is_bad_value(const Fit *fit, double value)
{
    return !(value < LARGEST && (value > 0 || (value == 0 && fit->recipe.may_vanish)));
}

static void append_constant(Fit *fit, double start, double end, double value)
{
    const bool is_bad = is_bad_value(fit, value);
    append(fit, (HeatPolynomial){start, .terms = {is_bad ? 1 : fmax(value, SMALLEST)}}, end,
           is_bad);
}

/* The first piece, which stands for all below `end`. */
static void append_first(Fit *fit, double end, double value)
{
    const double before = fmin(end, fit->recipe.added > 0 ? fit->recipe.from : 0);
    append_constant(fit, before - fmax(fabs(before), 1), end, value);
}

static void add_table(Fit *fit, const HeatTable *table)
{
    const double unit = fit->recipe.typical;
    append_first(fit, table->at[0], table->values[0] / unit);
    for (int64_t n = 0; n + 1 < table->count; n++) {
        const double value = fmax(table->values[n] / unit, SMALLEST);
        const double next = table->is_held ? value : fmax(table->values[n + 1] / unit, SMALLEST);
        const double slope = (next - value) / (table->at[n + 1] - table->at[n]);
        append(fit, (HeatPolynomial){table->at[n], .terms = {value, slope / 2}}, table->at[n + 1],
               false);
    }
    append_constant(fit, table->at[table->count - 1], INFINITY,
                    table->values[table->count - 1] / unit);
}

static double value_at(const Fit *fit, double t)
{
    return heat_formula_evaluate_with(fit->formula, (double[3]){0}, 0, t) / fit->recipe.typical;
}

/* Through every other sample, by Newton's divided differences. */
static HeatPolynomial interpolate(const double *at, const double *values)
{
    double differences[HEAT_PIECE_TERMS];
    for (int n = 0; n < HEAT_PIECE_TERMS; n++) {
        differences[n] = values[2 * n + 1];
    }
    for (int order = 1; order < HEAT_PIECE_TERMS; order++) {
        for (int n = HEAT_PIECE_TERMS - 1; n >= order; n--) {
            differences[n] =
                (differences[n] - differences[n - 1]) / (at[2 * n + 1] - at[2 * (n - order) + 1]);
        }
    }
    HeatPolynomial piece = {.start = at[0]};
    for (int n = HEAT_PIECE_TERMS - 1; n >= 0; n--) {
        for (int power = HEAT_PIECE_TERMS - 1; power >= 0; power--) {
            piece.terms[power] = (power > 0 ? piece.terms[power - 1] : differences[n]) -
                                 (at[2 * n + 1] - at[0]) * piece.terms[power];
        }
    }
    for (int power = 0; power < HEAT_PIECE_TERMS; power++) {
        piece.terms[power] /= power + 1;
    }
    return piece;
}

static bool fits(const HeatPolynomial *piece, const double *at, const double *values,
                 double tolerance, double noise)
{
    for (int n = 0; n < SAMPLES; n++) {
        const double found = heat_piece_mean(piece, at[n], at[n]);
        if (!(found > 0 && fabs(found - values[n]) <= tolerance * values[n] + noise)) {
            return false;
        }
    }
    return true;
}

static void cover(Fit *fit, double start, double end)
{
    if (fit->tries-- <= 0 || end - start <= fit->narrowest) {
        append_constant(fit, start, end, fit->tries < 0 ? NAN : value_at(fit, start));
        return;
    }
    double at[SAMPLES];
    double values[SAMPLES];
    double least = INFINITY;
    int bad = 0;
    for (int n = 0; n < SAMPLES; n++) {
        at[n] = start + (end - start) * (1 - cos(M_PI * n / (SAMPLES - 1))) / 2;
        values[n] = value_at(fit, at[n]);
        bad += is_bad_value(fit, values[n]);
        values[n] = fmax(values[n], SMALLEST);
        least = fmin(least, values[n]);
    }
    const HeatBounds bounds =
        heat_formula_bound_with(fit->formula, (double[5]){[4] = start}, (double[5]){[4] = end});
    const double noise = fmin(8 * bounds.noise / fit->recipe.typical, 1e-3 * least);
    const bool is_smooth =
        !bounds.switches && !(bounds.hidden / fit->recipe.typical > TOLERANCE * least + noise);
    const bool is_narrow = 64 * (end - start) <= fmax(fabs(start), fabs(end));
    const HeatPolynomial piece = interpolate(at, values);
    if (bad == SAMPLES && (is_narrow || !(bounds.hi > 0) || bounds.lo >= LARGEST)) {
        append_constant(fit, start, end, NAN);
    } else if (bad == 0 && is_smooth && fits(&piece, at, values, TOLERANCE, noise)) {
        const HeatPolynomial line = {
            start, .terms = {values[0], (values[SAMPLES - 1] - values[0]) / (end - start) / 2}};
        append(fit, fits(&line, at, values, ROUNDING, noise) ? line : piece, end, false);
    } else {
        cover(fit, start, (start + end) / 2);
        cover(fit, (start + end) / 2, end);
    }
}

static void add_formula(Fit *fit)
{
    double start = -ldexp(1, LAST_OCTAVE);
    append_first(fit, start, NAN);
    while (start < ldexp(1, LAST_OCTAVE)) {
        const double smallest = ldexp(1, FIRST_OCTAVE);
        const double end = start < -smallest ? start / 2
                           : start <= 0      ? start + smallest
                                             : 2 * start;
        fit->narrowest = NARROWEST * (end - start);
        fit->tries = fabs(end) <= 1 << LAST_EVERYDAY_OCTAVE ? EVERYDAY_TRIES : OTHER_TRIES;
        cover(fit, start, end);
        start = end;
    }
    append_constant(fit, start, INFINITY, NAN);
}

/* Drops each piece that the one before it may as well go on over, so that look-ups are short. */
static void join(const Fit *fit)
{
    HeatPieceList *list = fit->list;
    int32_t kept = fit->first + 1;
    for (int32_t n = kept; n < list->count; n++) {
        const HeatPolynomial *piece = &list->pieces[n];
        bool is_alike = n + 1 < list->count && kept > fit->first + 1 &&
                        list->is_bad[n] == list->is_bad[kept - 1];
        for (int sample = 0; is_alike && sample <= HEAT_PIECE_TERMS; sample++) {
            const double t =
                piece->start + (piece[1].start - piece->start) * sample / HEAT_PIECE_TERMS;
            const double value = heat_piece_mean(piece, t, t);
            is_alike = fabs(heat_piece_mean(&list->pieces[kept - 1], t, t) - value) <=
                       ROUNDING * fmax(value, 1e-2);
        }
        if (!is_alike) {
            list->is_bad[kept] = list->is_bad[n];
            list->pieces[kept++] = *piece;
        }
    }
    list->count = kept;
}

/* Outwards from the origin, so that what lies far off costs no digits near it. */
static void integrate(HeatPolynomial *pieces, HeatPiecewise f, double origin)
{
    const int32_t home = heat_piece_find(pieces, f, origin, false);
    pieces[home].integral = heat_piece_integral(&pieces[home], origin, pieces[home].start);
    for (HeatPolynomial *piece = &pieces[home]; piece < &pieces[f.last]; piece++) {
        piece[1].integral =
            piece == &pieces[home]
                ? heat_piece_integral(piece, origin, piece[1].start)
                : piece->integral + heat_piece_integral(piece, piece->start, piece[1].start);
    }
    for (int32_t n = home - 1; n >= f.first; n--) {
        pieces[n].integral = pieces[n + 1].integral -
                             heat_piece_integral(&pieces[n], pieces[n].start, pieces[n + 1].start);
    }
}

HeatStatus heat_piecewise_add(HeatPieceList *list, HeatPiecewiseRecipe recipe, HeatPiecewise *added,
                              HeatError *error)
{
    Fit fit = {list, recipe, list->count, .error = error};
    if (!recipe.expression->uses) {
        append_first(&fit, INFINITY, 1);
    } else if (recipe.expression->table) {
        add_table(&fit, recipe.expression->table);
    } else if (heat_formula_create(recipe.expression, &fit.formula, error) == HEAT_OK) {
        add_formula(&fit);
        heat_formula_destroy(fit.formula);
    }
    HEAT_TRY(error->status);
    join(&fit);
    *added = (HeatPiecewise){fit.first, list->count - 1};
    integrate(list->pieces, *added, recipe.origin);
    return HEAT_OK;
}

void heat_piece_list_free(HeatPieceList *list)
{
    free(list->pieces);
    free(list->is_bad);
    *list = (HeatPieceList){0};
}

int32_t heat_piecewise_find_bad(const HeatPieceList *list, HeatPiecewise f, double from, double to)
{
    const int32_t last = heat_piece_find(list->pieces, f, to, false);
    int32_t n = heat_piece_find(list->pieces, f, from, false);
    while (n != last && !list->is_bad[n]) {
        n += n < last ? 1 : -1;
    }
    return list->is_bad[n] ? n : -1;
}
