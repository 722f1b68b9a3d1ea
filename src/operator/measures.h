/* What solvers judge a field by. Each function adds to the tangent's reduction, and its result
 * holds once that has been finished. The kernels say what the tallies are, in the same order. */
#ifndef HEAT_OPERATOR_MEASURES_H
#define HEAT_OPERATOR_MEASURES_H

#include "operator/tangent.h"

/* ---- For the stop test: see kernels/convergence.h ---- */

/* Errors are in units of z. The last two are measured only if the equation is not linear. */
typedef struct {
    HEAT_TALLIES(max, minus_min, error, storage) extremes;
    HEAT_TALLIES(error, throughput, conductance, inflow) surface;
    HEAT_TALLIES(surplus, storage, mass) budget;
    HEAT_TALLIES(behind, ahead) tangent;
    double kelvin; /* in a unit of z */
} HeatStopMeasures;

/* Of the field and its estimated error z. */
void heat_measure_errors(HeatTangent *tangent, HEAT_ARRAY(float) z, double kelvin,
                         HeatStopMeasures *measures);

/* The largest |z| in kelvin of temperature or of enthalpy, where materials follow the temperature.
 */
void heat_measure_enthalpy_error(HeatTangent *tangent, HEAT_ARRAY(float) z, double *largest);

/* ---- For a step of SDIRK2 from the field `old`: see kernels/sdirk.h ---- */

typedef struct {
    HeatTangent *tangent;
    HEAT_ARRAY(double) old;
    double gamma;
} HeatSdirkStep;

typedef HEAT_TALLIES(max, minus_min, old_max, old_minus_min) HeatSdirkBase;
typedef HEAT_TALLIES(max, minus_min, error, change) HeatSdirkResult;
typedef HEAT_TALLIES(first_first, first_second, halved_cells) HeatSdirkRates;

/* After the first stage. It also fills `base`. */
void heat_measure_sdirk_base(HeatSdirkStep step, HEAT_ARRAY(double) base, HeatSdirkBase *measures);

/* After the second. */
void heat_measure_sdirk_result(HeatSdirkStep step, HeatSdirkResult *measures);
void heat_measure_sdirk_rates(HeatSdirkStep step, HeatSdirkRates *measures);

typedef HEAT_TALLIES(max, minus_min, movement) HeatWallBounds;

/* Of the temperatures of walls and ambients. Movement is measured only with an array `last`. */
void heat_measure_walls(HeatTangent *tangent, HEAT_ARRAY(double) last, HeatWallBounds *measures);
HEAT_ARRAY(double) heat_measure_create_last_walls(const HeatOperator *op);

#endif
