/* The error of a step of SDIRK2, filtered for stiffness (Shampine and Baca, J. Comput. Appl. Math.
 * 11, 1984).
 *
 * With the stages' rates k1 and k2, the step differs from an embedded one of first order by
 * e = gamma dt (k1 - k2). That is huge in the modes that die away within the step, although SDIRK2
 * damps them well. (1 + gamma dt A / C)^-1 e is not, and one V-cycle gives it closely enough. */
#ifndef HEAT_STEP_ERROR_H
#define HEAT_STEP_ERROR_H

#include "solver/newton.h"

/* The largest in any cell, in kelvin, once `newton` has solved the second stage. `first_base` is
 * the base of the first, and `scratch` any other vector. The field stays as it is, and the stop
 * test is left with its measures. Collective. */
double heat_step_error(HeatNewton *newton, double length, double gamma,
                       HEAT_ARRAY(double) first_base, HEAT_ARRAY(double) scratch);

#endif
