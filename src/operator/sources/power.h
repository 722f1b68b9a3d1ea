/* A case's sources on this rank's device.
 *
 * The host works out what they do in a step, as a few numbers in a *plan*: an amplitude for each
 * fixed source and each block of a floorplan, and three vectors for a beam. `explicit` has hundreds
 * of steps planned at once, so that a step only queues its launches. Those add the sources either
 * to `total`, which is part of b, or, if they are local, to the field after its step. */
#ifndef HEAT_POWER_H
#define HEAT_POWER_H

#include "operator/sources/beam.h"
#include "operator/sources/chip.h"
#include "operator/sources/source.h"

enum {
    HEAT_PLANNED_STEPS = 512,
    HEAT_PLANNED_STROKES = 2048,
    HEAT_PLANNED_VALUES = 1 << 18 /* a plan ends when it has more than either */
};

typedef struct {
    HeatBox box;
    int64_t vectors; /* where they begin */
    int source, products;
} HeatPlannedStroke;

typedef struct {
    double start, end;
    int64_t scales, blocks; /* where their amplitudes begin; steps that are alike share them */
    int first_stroke, end_stroke;
} HeatPlannedStep;

typedef struct {
    HeatPlannedStep steps[HEAT_PLANNED_STEPS];
    HeatPlannedStroke strokes[HEAT_PLANNED_STROKES];
    int step_count, stroke_count;
    bool overflows;      /* with the strokes of its one step, which are traced again when needed */
    double stage_offset; /* of the stage that it is for: see heat_beam_trace */
    double *values;
    int64_t length, capacity;
    HEAT_ARRAY(double) on_device;
} HeatPowerPlan;

typedef struct {
    HeatDomain *domain;
    HEAT_ARRAY(uint8_t) kinds; /* borrowed */
    HEAT_ARRAY(double) total;  /* W of the block; its handle is NULL if there is no need of it */
    int term_count;            /* one for each source */
    HeatPowerTerm *terms;
    HeatChips chips;
    HEAT_ARRAY(HeatHeatedCell) cells; /* of the fixed sources that are not wide */
    int64_t cell_count;
    bool varies; /* with time */
    bool has_beams;
    HeatPowerPlan *plan;
    int step;                  /* of the plan: the one under way */
    double start, end;         /* of the step that has begun */
    bool is_planned;           /* that one, by heat_power_plan */
    HEAT_ARRAY(double) joules; /* that each beam has brought since the last settling */
    HEAT_ARRAY(double)
    given;              /* W/m³ of the block, from a program that embeds the solver; or NULL */
    double given_watts; /* on this rank */
    unsigned given_signs;
} HeatPower;

/* ---- From the case alone ---- */

/* Whether the sources are added after each explicit step, and so need no `total`: they are beams,
 * or fill under a quarter of the grid. Power that a program gives ends that. */
bool heat_power_is_local(const HeatCase *problem);

bool heat_power_varies(const HeatCase *problem); /* with time */
int64_t heat_power_estimate_bytes(const HeatCase *problem, const HeatBlock *block);

/* Visit boxes of the whole grid that hold all that the fixed sources heat, and all that the beams
 * heat between two times. They may overlap. */
void heat_power_visit_fixed(const HeatCase *problem, HeatBoxVisitor *visit, void *context);
void heat_power_visit_moving(const HeatCase *problem, double start, double end,
                             HeatBoxVisitor *visit, void *context);

/* The first time after `from` on which a step should end for the sake of a beam or a trace; or else
 * `to`. */
double heat_power_next_switch(const HeatCase *problem, double from, double to);

/* Warns of what looks like a slip in the beam of a source. All ranks get the same status. */
HeatStatus heat_power_review_beam(const HeatDomain *domain, int index, HeatError *error);

/* ---- Collective ---- */

/* With `accepts_given`, it allocates `given`. Destroy it even after a failure. */
HeatStatus heat_power_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, double time,
                             bool accepts_given, HeatPower *power, HeatError *error);
void heat_power_destroy(HeatPower *power);

/* ---- Not collective. Some are those of operator.h, for the sources ---- */

void heat_power_note_given(HeatPower *power); /* after `given` has changed */

/* Plans the mean sources of the explicit steps between `steps` + 1 times, or of as many as fit, and
 * returns how many. It works while the device does, and then waits for one upload, on a queue that
 * follows all steps so far. A step that was not planned is planned alone when its stage is set. */
int heat_power_plan(HeatPower *power, const double *times, int steps, HeatQueue queue);

/* Whether the sources vary, and the plan has no step from that time. */
bool heat_power_needs_plan(const HeatPower *power, double start);

bool heat_power_begin_step(HeatPower *power, double start, double end); /* whether any moves */
void heat_power_set_stage(HeatPower *power, const HeatStages *stages, int stage);
unsigned heat_power_signs(const HeatPower *power);
void heat_power_warn(HeatPower *power);

/* Queues the warming of `field` by local sources over the time step of `body`, which comes with
 * `table` from the operator. It does nothing if there is a `total`. */
void heat_power_deposit(const HeatPower *power, HeatMaterialArgs body, HEAT_ARRAY(double) table,
                        HEAT_ARRAY(double) field);

/* Adds `seconds` of each source's watts, and last of the given ones, to `joules`. Those of beams
 * stay on the device until they are collected, which is queued, or cancelled. */
void heat_power_book(HeatPower *power, double seconds, double *joules);
void heat_power_collect(HeatPower *power, double *joules);
void heat_power_cancel(HeatPower *power);

/* ---- power_plan.c, for power.c ---- */

/* Makes the plan that of one step, or of a stage of it, whose scales the terms have now. */
void heat_power_plan_stage(HeatPower *power, double start, double end, double stage_offset);

/* Visits the strokes of the step under way, each while its vectors are on the device. */
typedef void HeatPlannedVisitor(void *context, const HeatPlannedStroke *stroke);
void heat_power_visit_strokes(const HeatPower *power, HeatPlannedVisitor *visit, void *context);

#endif
