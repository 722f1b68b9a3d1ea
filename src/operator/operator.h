/* The equation C dT/dt = b - A T of a case, on the device. How its coefficients are stored, and
 * which kernels read them, is its own affair: see format.h. Fields are those of the domain. */
#ifndef HEAT_OPERATOR_H
#define HEAT_OPERATOR_H

#include "operator/body/kinds.h"
#include "operator/events.h"
#include "operator/materials/substances.h"
#include "operator/sources/power.h"
#include "operator/stages.h"
#include "operator/surface/surface.h"

/* The W of a step T += W (b - A T). */
typedef struct {
    bool is_jacobi;   /* 1 / the diagonal of A */
    double time_step; /* else this over C, which is forward Euler */
} HeatWeights;

/* How those steps are grouped into passes through memory. */
typedef struct {
    int depth;       /* the most steps in a pass; the halo is that deep */
    uint32_t depths; /* bit d: a pass may take d steps */
    int shape;       /* as in HeatTiling */
    int64_t grain[3];
    int tile;
} HeatSweepPlan;

typedef struct {
    double largest;   /* change */
    double magnitude; /* the largest |T| */
    double position;  /* in the whole grid, of a change that reaches the level asked for; or < 0 */
} HeatChange;

/* The joules that this rank has booked and not yet settled: see ledger.h. */
typedef struct {
    HEAT_ARRAY(double) by_face, by_boundary;
    bool has_faces[HEAT_WALL_COUNT + HEAT_MAX_KINDS]; /* by boundary */
    double *entries;
} HeatLedger;

/* What a tabulated explicit step leaves to the uniform arithmetic: see ordinary.h. */
typedef struct {
    bool are_uniform; /* else no cell counts as ordinary */
    double centres[3][2];
    bool *is_ordinary; /* of each surface cell; NULL if none is */
    int64_t other_count;
    HEAT_ARRAY(HeatSurfaceCell) others; /* each followed by an entry that ends its faces */
} HeatOrdinary;

typedef struct HeatPasses HeatPasses; /* see passes.h */

/* What the assembled format makes its table of. */
typedef struct {
    HeatAssemblyArgs args;
    HEAT_ARRAY(HeatProperties) properties;
    HEAT_ARRAY(HeatAxisFactors) factors;
    HEAT_ARRAY(double) contacts;
    HEAT_ARRAY(HeatSlant) slants;
} HeatAssembly;

typedef struct HeatOperator {
    HeatDomain *domain; /* as solved; that of the surface and of the power is as given */
    const struct HeatFormat *format;
    HeatSweepPlan plan;
    struct {
        HEAT_ARRAY(double) scales; /* of a Jacobi sweep */
        bool is_rescaled;
        HEAT_ARRAY(double) changes; /* of each part of a measured step */
    } uniform;
    HEAT_ARRAY(uint8_t) kinds; /* this and the rest stay empty in the uniform format */
    HEAT_ARRAY(double) table;
    HeatMaterialArgs args; /* how to read those two */
    HeatAssembly assembly;
    HeatSubstances substances;
    HeatSlants slants;
    HeatSurface surface;
    HeatOrdinary ordinary;
    HeatPasses *passes;  /* NULL if its steps are not blocked */
    HeatHalo *thin_halo; /* one cell deep, where their special cells move */
    HeatPower power;
    HeatLedger ledger;
    HeatEvents events;
    double start, end; /* of the step under way */
    bool loads_move;
} HeatOperator;

/* Whether the case's operator will be in the uniform format, whose passes may take many steps. */
bool heat_operator_will_be_uniform(const HeatCase *problem);

/* Whether it will have a conductance for each face, which takes 8 bytes. */
bool heat_operator_will_be_assembled(const HeatCase *problem);

int64_t heat_operator_estimate_bytes(const HeatCase *problem, const HeatBlock *block);

/* ---- Collective ---- */

/* `stored_kinds` is as for heat_kinds_paint. Destroy it even after a failure. */
HeatStatus heat_operator_create(HeatDomain *domain, HeatSweepPlan plan, HeatSource stored_kinds,
                                double time, HeatOperator *op, HeatError *error);
void heat_operator_destroy(HeatOperator *op);

/* Finds the surface again, after the walls of a steady case have changed. */
HeatStatus heat_operator_renew_surface(HeatOperator *op, HeatError *error);

/* Allocates power.given, for an operator whose passes take one step each. */
HeatStatus heat_operator_accept_power(HeatOperator *op, double time, HeatError *error);

/* Queues one pass of `steps` steps, with its exchange of halos. */
void heat_operator_step(const HeatOperator *op, HeatWeights weights, int steps,
                        HEAT_ARRAY(double) from, HEAT_ARRAY(double) to);

/* Takes one step, and waits for its largest change on this rank. */
double heat_operator_measure_step(const HeatOperator *op, HeatWeights weights,
                                  HEAT_ARRAY(double) from, HEAT_ARRAY(double) to);

/* The most that any cell's conductances are over its capacity, 1/s: as they are, which limits a
 * step that keeps the maximum principle; and with the surface's halved, which limits a stable one.
 */
void heat_operator_rates(const HeatOperator *op, HEAT_ARRAY(double) field, double rates[2]);

/* Integrates the sources and fluxes over the step between two times. */
void heat_operator_begin_step(HeatOperator *op, double start, double end);

/* The same, and sets the one stage of forward Euler; or nothing, if b is constant. */
void heat_operator_begin_euler_step(HeatOperator *op, double start, double end);

/* Tells, once each, of the formulas that the steps so far could not follow. */
void heat_operator_warn(HeatOperator *op);

/* ---- Not collective ---- */

/* Writes what a new field must hold beyond the walls, for good. */
HeatStatus heat_operator_prepare_field(const HeatOperator *op, HEAT_ARRAY(double) field,
                                       HeatError *error);

/* The most steps, up to `steps`, that the next pass may take. */
int heat_operator_pass_length(const HeatOperator *op, int64_t steps);

/* The change in `box` at the Jacobi sweep that led from `before` to `field`, or at the next:
 * whichever can be had without taking one. Cells outside heat_halo_interior need an exchange. */
HeatChange heat_operator_peek(const HeatOperator *op, HEAT_ARRAY(double) field,
                              HEAT_ARRAY(double) before, HeatBox box, double level);

/* Watts into this rank's cells through one boundary of a grid of cells. */
double heat_operator_inflow(const HeatOperator *op, HEAT_ARRAY(double) field, int boundary);

/* The highest temperature of this rank's part of that grid's surface, and minus the lowest. */
void heat_operator_surface_range(const HeatOperator *op, HEAT_ARRAY(double) field, double range[2]);

/* Queues the renewal of varying.h's laws for a field, at the time that was last set. It fills in
 * args.time and args.follows. */
void heat_varying_renew(const HeatOperator *op, HEAT_ARRAY(double) field, HeatVaryingArgs args);

/* Its sources, for an explicit method to have them planned ahead. */
static inline HeatPower *heat_operator_power(HeatOperator *op)
{
    return &op->power;
}

/* Whether b changes with time; and taking it to an instant. */
bool heat_operator_varies(const HeatOperator *op);
void heat_operator_set_time(HeatOperator *op, double time);

/* Takes b to a stage of the step that has begun. Temperatures are those of the stage's time, and
 * the stages' sources and fluxes add up to the step's integral. Stages may be set in any order, and
 * those of another method after them. */
void heat_operator_set_stage(HeatOperator *op, const HeatStages *stages, int stage);
double heat_operator_time_in_step(const HeatOperator *op, double share);

/* Whether any source or flux of this rank's changes within that step. */
bool heat_operator_loads_move(const HeatOperator *op);

/* Whether b's sources and fluxes, as they now are, may heat or cool any of this rank's cells. */
unsigned heat_operator_load_signs(const HeatOperator *op);

/* ---- Not in the uniform format ---- */

/* For kernels that inline kernels/materials.h. */
HeatMaterialArgs heat_operator_args(const HeatOperator *op);

#endif
