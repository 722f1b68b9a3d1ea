/* Choosing how many steps a pass through memory takes. */
#ifndef HEAT_SIM_BLOCKING_H
#define HEAT_SIM_BLOCKING_H

#include "sim/parts.h"

/* The depth to expect where there is no device to ask. */
int heat_blocking_guess_depth(const HeatSqueeze *squeeze, const HeatTuning *tuning);

/* Brings info.kernels up to date, where some cells are special. */
void heat_blocking_describe(HeatSim *sim);

/* ---- Collective. A method that has started must start again after the last two ---- */

/* The first guess, the same on every rank; no later choice is deeper. Gives the sim's tuner its
 * candidates, and sets info.depth and info.kernels. */
HeatSweepPlan heat_blocking_choose(HeatSim *sim, HeatSimSetup setup);

/* Once there is a field: finds the special cells, and gives up if they are too many. */
HeatStatus heat_blocking_sort_cells(HeatSim *sim, const HeatTuning *tuning, HeatError *error);

/* Takes a shallower plan, with its halo; or the plain kernels for good. */
HeatStatus heat_blocking_replan(HeatSim *sim, HeatSweepPlan plan, HeatError *error);
HeatStatus heat_blocking_give_up(HeatSim *sim, const char *reason, HeatError *error);

#endif
