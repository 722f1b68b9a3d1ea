/* One face of a solved cell, on the host: what probes and solidification's gradients are made of.
 */
#ifndef HEAT_SIM_FACE_H
#define HEAT_SIM_FACE_H

#include "operator/surface/boundary.h"

typedef struct {
    int kind;
    double temperature;
} HeatCellState;

typedef struct {
    double temperature; /* of a surface */
    double flow;        /* W into the cell */
    double biot;        /* of a surface: its conductance outwards, over that to the centre */
    bool is_fixed;
} HeatFaceState;

/* At its temperature; 0 if it is not solved. */
double heat_cell_conductivity(const HeatBoundaries *boundaries, HeatCellState cell, int axis);

/* The face on a side of a cell, numbered like the walls, between `own` and `other`. `from` is the
 * cell's index, or that of the point in it from which to look outwards. For `slant`, see
 * operator/surface/slants.h. */
HeatFaceState heat_face_state(HeatBoundaries *boundaries, const double from[3], int side,
                              double slant, HeatCellState own, HeatCellState other, double time);

#endif
