/* A case being solved: its fields on the devices, and the method that advances them. It reads no
 * options and writes no files. Functions are collective unless they say otherwise, and those that
 * can fail return the same status on every rank. */
#ifndef HEAT_SIM_H
#define HEAT_SIM_H

#include "base/case.h"
#include "base/floorplan.h"
#include "base/state.h"
#include "base/stream.h"
#include "comm/comm.h"
#include "decomposition/split.h"
#include "halo/transport.h"
#include "offload/blocked/pass.h"
#include "offload/device.h"

typedef struct HeatSim HeatSim;

/* How to solve, as opposed to what. None of it changes the result of `jacobi` or `explicit`. */
typedef struct {
    HeatHaloMode halo;
    bool halo_self; /* a rank that is its own neighbour still goes through MPI */
    int depth;      /* steps per pass through memory; 1 is the plain kernels, 0 lets us choose */
    int tile;       /* cells per tile along the streamed axis; 0 lets us choose */
} HeatTuning;

/* A run to go on from. */
typedef struct {
    HeatState state;
    HeatSource temperature;              /* double */
    HeatSource kinds;                    /* uint8_t; `read` is NULL if the file has none */
    HeatSource extras[HEAT_EXTRA_COUNT]; /* double; the same */
} HeatRestart;

/* What is pointed to must outlive the sim, except `restart`. */
typedef struct {
    const HeatCase *problem;
    HeatComm *comm;
    const HeatDecomp *decomp;
    HeatDevice *device;
    HeatTuning tuning;
    const HeatRestart *restart; /* NULL: start from the case's initial state */
    HeatListener listener;      /* hears warnings, on rank 0 only */
} HeatSimSetup;

enum {
    HEAT_MAX_CANDIDATES = HEAT_MAX_TILINGS + 1
};

/* A way to take a pass that was timed. */
typedef struct {
    int depth;
    char tiles[40];
    double step_seconds; /* on the slowest rank, without halos */
} HeatTrial;

/* What was chosen and what it has cost, on this rank, since the sim was created. */
typedef struct {
    bool halo_is_direct;
    char halo_reason[160];
    int depth;
    char kernels[160];         /* in words: "blocked, 12 steps a pass" */
    double time_step;          /* 0 for a steady method */
    const char *limiting_cell; /* of an explicit step, in words; or empty */
    int64_t planned_steps;     /* the step at which the run will end, or -1 if that is not known */
    int64_t steps_taken, reductions;
    int64_t message_rounds, message_bytes; /* in the solve, as HeatTransport counts them */
    double solve_seconds;                  /* in heat_sim_advance; the two below are parts of it */
    double halo_seconds, reduce_seconds;
    int trial_count;
    HeatTrial trials[HEAT_MAX_CANDIDATES];
    double tuning_seconds; /* a part of the solve's */
} HeatSimInfo;

typedef struct {
    double min, max, mean;
} HeatTemperatures;

/* The answers, the same on every rank. */
typedef struct {
    double min, max, mean;
    double hottest[3];           /* where `max` is */
    bool has_inert_cells;        /* that conduct nothing, in a steady case, beside others that do */
    HeatTemperatures conducting; /* without those */
    double lowest, highest;      /* of the same cells and of their surfaces */
    uint64_t checksum;
    bool has_flows;                                     /* on a grid of cells */
    double heat_flow[HEAT_WALL_COUNT + HEAT_MAX_KINDS]; /* W into the body, by boundary */
    double volume[HEAT_MAX_KINDS], mean_temperature[HEAT_MAX_KINDS]; /* by material */
    double liquid_volume[HEAT_MAX_KINDS];
    bool has_energy;
    double stored, entered, generated;
    HeatAccounts accounts; /* the sim's own, until its next step */
    bool has_effective_conductivity;
    double effective_conductivity;
    double conductivity_tensor[3][3], tortuosity[3]; /* NaN where there is none, or none yet */
} HeatDiagnostics;

/* The device memory that the rank with the largest block will need. Not collective. */
int64_t heat_sim_estimate_bytes(const HeatCase *problem, const HeatDecomp *decomp,
                                const HeatTuning *tuning);

/* Refuses, as bad input, what only the grid can reveal, such as an unstable step. After a restart
 * the outcome is judged anew against the case's `solve`, which may have changed. */
HeatStatus heat_sim_create(const HeatSimSetup *setup, HeatSim **created, HeatError *error);
void heat_sim_destroy(HeatSim *sim); /* takes NULL too */

/* Takes `steps` steps, or fewer if the run ends or `auto` lands on a time of output. The residual
 * is then that of the last one, and the field is finite, or else this fails. A call costs one
 * reduction and one pass through memory more than its steps do, so ask for many. For `jacobi` and
 * `explicit`, and for `implicit` on the same ranks, the result does not depend on how steps are
 * divided among calls. */
HeatStatus heat_sim_advance(HeatSim *sim, int64_t steps, HeatError *error);

/* The first step after the present one at which the time is at least `time`; INT64_MAX if
 * steps are not known ahead. Not collective. */
int64_t heat_sim_step_reaching(const HeatSim *sim, double time);

/* Not collective. */
const HeatState *heat_sim_state(const HeatSim *sim);
const HeatSimInfo *heat_sim_info(const HeatSim *sim);
HeatBox heat_sim_box(const HeatSim *sim);

/* One value for each of the case's probes, and then for each of its monitors, on every rank. */
HeatStatus heat_sim_read(HeatSim *sim, double *values, HeatError *error);

/* The mean of each block of the floorplans, and then each one's maximum, on every rank. */
void heat_sim_read_blocks(HeatSim *sim, double *values);

/* A few passes over the field, on the device. */
HeatStatus heat_sim_diagnose(HeatSim *sim, HeatDiagnostics *diagnostics, HeatError *error);

/* A probe on an edge may lie beyond the faces around it: widens `lowest` and `highest` to it. */
void heat_diagnostics_add_probes(HeatDiagnostics *diagnostics, const double *values, int count);

/* Sources for any part of this rank's box, until the next step. For the calling thread only.
 * Temperatures are double, NaN in surroundings. Kinds are uint8_t, and `read` is NULL if the case
 * has one material and nothing else. The heat flux is three doubles a cell, in W/m². */
HeatSource heat_sim_temperature(HeatSim *sim);
HeatSource heat_sim_conducting_temperature(HeatSim *sim); /* NaN in inert cells too */
HeatSource heat_sim_kinds(HeatSim *sim);
HeatSource heat_sim_heat_flux(HeatSim *sim); /* collective */

/* Doubles, NaN in surroundings. `read` is NULL unless heat_case_has_extra. */
HeatSource heat_sim_extra(HeatSim *sim, HeatExtraField field);

/* A cell that has cooled through its liquidus. */
typedef struct {
    int64_t position; /* in a dense array of the whole grid */
    double at[3], melted_at, time, cooling_rate, gradient[3];
} HeatSolidification;

/* This rank's since the last call, in no order, for free(). Not collective. */
HeatStatus heat_sim_take_solidifications(HeatSim *sim, HeatSolidification **rows, int64_t *count,
                                         HeatError *error);

/* Copies the temperatures on the device and gives a source that another thread may read while the
 * solve goes on, by the parts that heat_stream_part cuts this rank's box into. False, on all ranks,
 * if one lacks the memory. `host_bytes` is what this rank may take of the host's. One at a time. */
bool heat_sim_snapshot(HeatSim *sim, int64_t host_bytes, HeatSource *snapshot);
void heat_sim_drop_snapshot(HeatSim *sim); /* not collective */

/* ---- For a program that embeds the solver ---- */

/* An array of doubles on the device, in place: cell (i, j, k) of this rank's box, counted from the
 * box's corner, is first[i * stride[0] + j * stride[1] + k * stride[2]]. */
typedef struct {
    double *first;
    int64_t stride[3];
} HeatSimView;

/* Replaces the temperatures of this rank's box from a source of doubles. Fixed wall nodes and
 * surroundings keep theirs. After this or the next, a steady run begins a new solve. */
HeatStatus heat_sim_set_temperature(HeatSim *sim, HeatSource values, HeatError *error);

/* Sets a power density, in W/m³, that adds to the case's sources from now on. */
HeatStatus heat_sim_set_power(HeatSim *sim, HeatSource values, HeatError *error);

/* The same two arrays with no copy, to read or write until heat_sim_take_back. */
HeatStatus heat_sim_view_temperature(HeatSim *sim, HeatSimView *view, HeatError *error);
HeatStatus heat_sim_view_power(HeatSim *sim, HeatSimView *view, HeatError *error);

/* Takes note of what was written to views. After one, call this before anything but another. */
HeatStatus heat_sim_take_back(HeatSim *sim, HeatError *error);

#endif
