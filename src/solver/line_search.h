/* The line search of Newton's method.
 *
 * The residual is no guide to a good step: in a good conductor it is all rounding. But F is minus
 * the gradient of a convex potential, so along a step d the slope d·F(T + λ d) falls steadily, and
 * is 0 at the best λ. The search looks for where it has nearly vanished: the strong Wolfe condition
 * (Nocedal and Wright, Numerical Optimization, chapter 3). */
#ifndef HEAT_LINE_SEARCH_H
#define HEAT_LINE_SEARCH_H

#include "solver/equation.h"

/* The field has taken a step d from the accepted tangent's, where d·F was `first_slope`. Shortens
 * or lengthens the step, and leaves the equation linearised at its end. Collective: one reduction
 * for each length that it tries. */
void heat_line_search(HeatEquation *equation, double first_slope);

#endif
