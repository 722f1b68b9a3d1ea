/* The integral of a formula over time, at one place: adaptive Gauss-Legendre quadrature, which cuts
 * wherever the formula's bounds show that samples could miss a switch or a pulse. Not collective.
 */
#ifndef HEAT_QUADRATURE_H
#define HEAT_QUADRATURE_H

#include "base/profile.h"
#include "io/formula.h"

#define HEAT_NEGLIGIBLE_LOAD 1e-13 /* of its largest value on any rank */

enum {
    HEAT_SERIES_TERMS = 12
};

typedef struct {
    HeatFormula *formula;
    double at[3];
    double negligible; /* an error of this size in its value is no matter */
} HeatIntegrand;

/* A polynomial for the integrand between two times, in Legendre's basis. */
typedef struct {
    double terms[HEAT_SERIES_TERMS];
    double error; /* estimated, beyond what rounding explains */
    double lo, hi;
} HeatSeries;

/* The weights that turn the terms of a series into the mean and the rise over a part of it. */
typedef struct {
    double mean[HEAT_SERIES_TERMS], rise[HEAT_SERIES_TERMS];
} HeatSeriesPart;

/* It looks at no more than `most_pieces`; a switch takes about 70. The mean is not finite if the
 * formula is not. */
HeatProfile heat_integrate(const HeatIntegrand *f, double start, double end, int64_t most_pieces);

/* The formula's bounds strictly between two times. */
HeatBounds heat_integrand_bound(const HeatIntegrand *f, double from, double to);

/* False if the integrand may switch or hide a pulse there. */
bool heat_series_fit(const HeatIntegrand *f, double from, double to, HeatSeries *series);

/* `from` and `to` are shares of the series' span, at most a fifth apart. */
HeatSeriesPart heat_series_part(double from, double to);

/* The first time strictly between `from` and `to` at which a formula may switch all over the box
 * from `lo` to `hi` at once; or else `to`. */
double heat_next_switch(HeatFormula *formula, const double lo[3], const double hi[3], double from,
                        double to);

/* As heat_integrate, but quicker for being told the `count` times at which it switches. */
HeatProfile heat_integrate_between(const HeatIntegrand *f, double start, double end,
                                   const double *switches, int count, int64_t most_pieces);

#endif
