/* The operator as Newton's method and CG see it: the heat balance of every cell,
 *
 *     F(T) = b(T) - A T - C (T - base) / stage,
 *
 * and its tangent J = -dF/dT. In a steady case the last term is left out. Where materials follow
 * the temperature, it is one of enthalpies. Multigrid gets J as a network of floats: see
 * kernels/network.h. Work is queued, and a function that takes the address of a result adds it to
 * the reduction. Every rank makes the same calls. */
#ifndef HEAT_OPERATOR_TANGENT_H
#define HEAT_OPERATOR_TANGENT_H

#include "operator/operator.h"
#include "operator/vectors.h"

typedef struct {
    HeatOperator *op;
    HEAT_ARRAY(double) field, base; /* borrowed */
    HeatEquationArgs args;
    HeatReduction reduction;     /* for all parts of a solve */
    HEAT_ARRAY(double) residual; /* F */
    HEAT_ARRAY(double) slopes;   /* of each surface cell's inflow */

    /* J in float, in units of 1 / per_unit. */
    double per_unit;
    HeatNetwork network;
    HEAT_ARRAY(float) conductances, sinks;
    HEAT_ARRAY(uint8_t) kinds, wall_axes; /* the first are borrowed */

    /* Only if F is not linear. */
    HEAT_ARRAY(double) linearised_at; /* the field whose tangent was last accepted */
    HEAT_ARRAY(double) kept_slopes;
    /* Only if materials follow the temperature. CG then finds `step`, and leaves the field alone.
     *
     * Where k depends on T, J is symmetric in Kirchhoff's potential, but not where materials meet.
     * Each counts its potential in a weight, which is near its k there. If that is far from one
     * value, J is rather Picard's: it holds the conductances as they are, and ignores their change.
     */
    bool follows;
    bool faces_vary;   /* J's, from one step to the next; and then it is never quite the true one */
    bool is_kirchhoff; /* for now */
    bool shuns_picard; /* which has been slow */
    double spread; /* of k where materials meet, as last seen; or infinite if no potential serves */
    HEAT_ARRAY(double) step, storage;
    double steepest, accepted_steepest;                          /* see HeatEnthalpyArgs */
    HEAT_TALLIES(rounding, mass, unknown_slope, cells) enthalpy; /* at the last linearisation */
} HeatTangent;

/* Agree on the device afterwards. A transient case must then set a stage. */
HeatTangent heat_tangent_create(HeatOperator *op, HEAT_ARRAY(double) field);
void heat_tangent_destroy(HeatTangent *tangent);
int64_t heat_tangent_estimate_bytes(const HeatCase *problem, const HeatBlock *block);

/* Returns whether the length is new. The first sets the network's unit for good. */
bool heat_tangent_set_stage(HeatTangent *tangent, double seconds, HEAT_ARRAY(double) base);

/* Whether J will change in its conductances between cells. */
bool heat_tangent_faces_will_vary(const HeatCase *problem);

/* Makes J the one that CG solves with, and the field the one that it steps from. */
void heat_tangent_accept(HeatTangent *tangent);

/* If materials follow the temperature: takes the field so many of CG's steps from there. */
void heat_tangent_walk(HeatTangent *tangent, double length);

/* With d the diagonal of J in the network's unit, the sums of F², (d T)² and d². */
typedef HEAT_TALLIES(residual, weighted_field, diagonal) HeatSquares;

/* Computes F and J at the field, after an exchange of its halo. */
void heat_tangent_linearise(HeatTangent *tangent, HeatSquares *squares);

/* In place of the first of those: gives the network sinks that owe nothing to the field. */
void heat_tangent_leave_out_surface(HeatTangent *tangent);

/* Remembers J; and finds by what share at most it has since changed. */
void heat_tangent_keep(HeatTangent *tangent);
void heat_tangent_drift(HeatTangent *tangent, double *drift);

/* From now on, radiation is linearised at no fewer kelvin than this. */
static inline void heat_tangent_set_coldest(HeatTangent *tangent, double kelvin)
{
    tangent->args.coldest_tangent = kelvin;
}

/* Takes to 0 K every temperature below that. */
void heat_tangent_zero_cold_cells(HeatTangent *tangent);

/* A Jacobi sweep from 0 on J z = scale · F. */
typedef struct {
    HEAT_ARRAY(float) z;
    double scale, weight;
} HeatFirstSweep;

/* T += alpha p and F -= alpha J p, and the sweep after that, in one pass. p needs its ghosts. */
void heat_tangent_move(HeatTangent *tangent, double alpha, HEAT_ARRAY(float) p,
                       HeatFirstSweep sweep);

/* With r = F, and A the network. */
typedef HEAT_TALLIES(rr, rz, zaz, paz) HeatKrylovProducts;

void heat_tangent_products(HeatTangent *tangent, HEAT_ARRAY(float) p, HEAT_ARRAY(float) z,
                           HeatKrylovProducts *products);

/* In a launch, its HEAT_BALANCE_ARRAYS. */
#define HEAT_BALANCE_OF(tangent)                                                             \
    .field = (tangent)->field, .kinds = (tangent)->op->kinds, .table = (tangent)->op->table, \
    .power = heat_tangent_or_field(tangent, (tangent)->op->power.total),                     \
    .base =                                                                                  \
        heat_tangent_or_field(tangent, (tangent)->follows ? (tangent)->storage : (tangent)->base)

/* A CPU's masked loads crawl on an address that is not mapped, even though they read nothing. */
static inline HEAT_ARRAY(double) heat_tangent_or_field(const HeatTangent *tangent,
                                                       HEAT_ARRAY(double) array)
{
    return array.handle ? array : tangent->field;
}

#endif
