/* The conductivity tensor of a body, by one steady solve for each axis: the cell problems of
 * Bensoussan, Lions and Papanicolaou, Asymptotic Analysis for Periodic Structures (1978).
 *
 * A periodic solve is for the whole temperature, which rises by the body's length from one period
 * to the next, so its axes share the operator and the multigrid levels. Insulated ones share all
 * but the surface and the levels. Nothing here has any effect unless the case homogenizes. */
#ifndef HEAT_SIM_HOMOGENIZE_H
#define HEAT_SIM_HOMOGENIZE_H

#include "sim/sim.h"

/* The case to solve, in place of the given one: the sim's own copy, with the walls of the axis that
 * its state is at. A state of another kind of homogenizing, or of a looser one, starts again. */
const HeatCase *heat_homogenize_pose(HeatSim *sim, const HeatCase *given);

/* Once a solve has converged, notes its column of the tensor, and goes on to the next axis if there
 * is one. Collective. */
HeatStatus heat_homogenize_go_on(HeatSim *sim, HeatError *error);

/* Adds the tensor and the tortuosity to answers that have the materials' volumes. */
void heat_homogenize_report(const HeatSim *sim, HeatDiagnostics *diagnostics);

#endif
