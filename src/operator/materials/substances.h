/* The part of the operator that follows the temperature: see kernels/substance.h. It is empty
 * unless a material melts, or has a property that depends on T. Work is queued. */
#ifndef HEAT_OPERATOR_SUBSTANCES_H
#define HEAT_OPERATOR_SUBSTANCES_H

#include "operator/domain.h"
#include "operator/materials/melting.h"
#include "operator/materials/piecewise.h"
#include "operator/reduction.h"

typedef struct HeatOperator HeatOperator;

/* The temperatures that a material has had in this run. */
typedef struct {
    double low, high;
    bool has_left; /* a table */
} HeatVisited;

typedef struct HeatSubstances {
    HeatSubstance *by_kind; /* with the solvers' axes */
    const int *solved_axis; /* the domain's */
    HeatPieceList list;
    HeatVisited *visited;
    HeatReduction reduction;
    bool conductivity_varies, capacity_varies; /* in the equation that is solved */
    HEAT_ARRAY(HeatSubstance) substances;
    HEAT_ARRAY(HeatPolynomial) pieces;
    HEAT_ARRAY(double) typical; /* the table as first assembled, if it changes */
    HEAT_ARRAY(HeatHalfCell) halves;
} HeatSubstances;

/* In a launch, the operator's HEAT_SUBSTANCE_ARRAYS. */
#define HEAT_SUBSTANCES_OF(op)                                       \
    .kinds = (op)->kinds, .substances = (op)->substances.substances, \
    .pieces = (op)->substances.pieces

/* Whether the case needs a conductance for each face and a capacity for each cell on that account.
 */
bool heat_substances_need_assembly(const HeatCase *problem);

/* After the rest of the operator. Collective. Destroy them even after a failure. */
HeatStatus heat_substances_create(HeatOperator *op, HeatError *error);
void heat_substances_destroy(HeatOperator *op);

/* Takes the conductances to the field: between cells, once its halo is exchanged; and of the
 * surface, whenever its laws have been set. Or those between cells to those of the materials'
 * weights. */
void heat_substances_follow_faces(const HeatOperator *op, HEAT_ARRAY(double) field);
void heat_substances_follow_surface(const HeatOperator *op, HEAT_ARRAY(double) field);
void heat_substances_reset_faces(const HeatOperator *op);

/* Makes each material's weight the middle of its conductivities where it meets others, and returns
 * the largest ratio of the highest to the lowest. Collective. */
double heat_substances_weigh(HeatOperator *op, HEAT_ARRAY(double) field);

/* Takes all that an explicit step needs to the field, and reviews it. Collective. */
HeatStatus heat_substances_prepare_step(HeatOperator *op, HEAT_ARRAY(double) field, double time,
                                        HeatError *error);

/* Ends such a step in the assembled format. */
void heat_substances_end_step(const HeatOperator *op, HEAT_ARRAY(double) from,
                              HEAT_ARRAY(double) to);

/* Before temperatures are set from outside: a cell that is put at its melting point will be as
 * liquid as it is now. */
void heat_substances_keep_phases(const HeatOperator *op, HEAT_ARRAY(double) field);

/* In enthalpy, sum = from + first (one - from) + second (sum - from). */
void heat_enthalpy_sum(const HeatOperator *op, HEAT_ARRAY(double) from, double first,
                       HEAT_ARRAY(double) one, double second, HEAT_ARRAY(double) sum);

/* Over this rank's cells of a material in a box of the grid as given, and by relative volume: the
 * enthalpy over the typical specific heat, and the liquid fraction. It waits for them. */
void heat_enthalpy_total(const HeatOperator *op, HEAT_ARRAY(double) field, int material,
                         HeatBox box, double totals[2]);

/* On the host, along an axis of the grid as given. */
HeatPiecewise heat_substances_conductivity(const HeatSubstances *all, int kind, int axis);

/* Fails if a property is bad at a temperature that its material has had, and warns once of a table
 * that it has left. The surface must have followed the field. If any varies, gives the highest
 * temperature and minus the lowest. Collective. */
HeatStatus heat_substances_review(HeatOperator *op, HEAT_ARRAY(double) field, double time,
                                  double range[2], HeatError *error);

#endif
