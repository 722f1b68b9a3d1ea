/* The inside of a HeatSim, for the files of this folder. */
#ifndef HEAT_SIM_PARTS_H
#define HEAT_SIM_PARTS_H

#include "operator/squeeze.h"
#include "sim/autotune.h"
#include "sim/monitors.h"
#include "sim/probes.h"
#include "sim/sim.h"
#include "solver/solver.h"

struct HeatSim {
    const HeatCase *given;
    HeatCase posed; /* what is solved in its place: see homogenize.h */
    HeatTransport transport;
    HeatSqueeze squeeze;
    HeatDomain squeezed, domain; /* as it is solved, and as it was given */
    HeatOperator op;
    HeatSolverContext solver;
    const HeatSolverMethod *method;
    HeatAutotuner tuner;
    HeatState state;
    HeatSimInfo info;
    HeatBoundaries boundaries;
    HeatProbes probes;
    HeatMonitors monitors;
    HEAT_ARRAY(double) snapshot;
    bool field_was_lent, power_was_lent; /* so they may have changed */
    uint64_t lent_checksum;              /* of a steady field, when it was lent */
    int64_t changed_at;                  /* the step of the last change from outside, or 0 */
    bool said_no_path;
};

/* Arguments for the kernels of diagnostics.h that leave out surroundings. */
HeatDiagnosticArgs heat_sim_diagnostic_args(const HeatSim *sim);

/* Of the temperatures, surroundings left out. Collective. */
void heat_sim_range(HeatSim *sim, double *min, double *max);

/* Whether a material conducts nothing, in a steady case, so that its temperature means nothing. */
bool heat_sim_is_inert(const HeatSim *sim, int material);

/* Reads a part of an array of the block, with NaN in surroundings. */
HeatStatus heat_sim_read_body(HeatSim *sim, HEAT_ARRAY(double) array, HeatBox part, double *values,
                              HeatError *error);

/* Begins the peak and the times of melting, from the field or from a restart. Collective. */
HeatStatus heat_sim_start_events(HeatSim *sim, const HeatRestart *restart, HeatError *error);

/* Tells those two of a field that was set from outside. */
void heat_sim_note_field(HeatSim *sim);

/* The heat in the body, J. Collective. */
double heat_sim_energy(HeatSim *sim);

/* Gives cells at a melting point the liquid fractions of a restart, or of an initial file that has
 * any. Collective. */
HeatStatus heat_sim_load_fractions(HeatSim *sim, const HeatRestart *restart, HeatError *error);

/* Of the temperatures' bits and positions. Collective. */
uint64_t heat_sim_checksum(HeatSim *sim);

#endif
