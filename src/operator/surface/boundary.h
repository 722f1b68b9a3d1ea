/* Turns the case's walls and surroundings into the faces and laws of kernels/faces.h. On the host,
 * and not collective. */
#ifndef HEAT_BOUNDARY_H
#define HEAT_BOUNDARY_H

#include "io/formula/compile.h"
#include "offload/kernels/assembly.h"
#include "offload/kernels/formulas.h"
#include "operator/body/sampler.h"

typedef struct {
    const HeatCase *problem;
    HeatSampler (*samplers)[2]; /* of each boundary: its temperature or ambient, and its flux */
    const struct HeatSubstances *substances; /* for sim/face.h, if a conductivity varies */
    HeatCode code; /* of the laws that vary: each has a convection and an emissivity */
    int32_t starts[HEAT_WALL_COUNT + HEAT_MAX_KINDS][2];
} HeatBoundaries;

/* Destroy it even after a failure. */
HeatStatus heat_boundaries_create(const HeatCase *problem, HeatBoundaries *boundaries,
                                  HeatError *error);
void heat_boundaries_destroy(HeatBoundaries *boundaries);

/* Which variables a boundary's values use. */
unsigned heat_boundary_uses(const HeatWall *wall);

/* Whether heat can cross it at all. */
bool heat_boundary_is_open(const HeatWall *wall);

bool heat_case_radiates(const HeatCase *problem);

/* Whether its convection or emissivity is a formula or a table; it then counts as not linear. */
bool heat_boundary_law_varies(const HeatWall *wall);
bool heat_boundary_is_linear(const HeatWall *wall);

/* "walls" or "surroundings". */
const char *heat_boundary_section(int boundary);

/* Whether every cell's balance is linear in the temperatures. If not, Newton's method iterates. */
bool heat_case_is_linear(const HeatCase *problem);

/* The boundary on a side (numbered like the walls) of a solved cell whose neighbour there has the
 * kind `other`; -1 if that is solved too. */
int heat_boundary_between(const HeatCase *problem, int side, int other);

/* Values that use time alone are the law's, so that a step need not visit every face for them.
 * Values that use space are the face's. */
HeatFaceLaw heat_boundary_law(HeatBoundaries *boundaries, int boundary, double time);
HeatFace heat_boundary_face(HeatBoundaries *boundaries, int boundary, const int64_t cell[3],
                            int side, int kind, double time);

/* The same, with the values that lie straight out from a point of the cell, given as an index. */
HeatFace heat_boundary_face_from(HeatBoundaries *boundaries, int boundary, const double from[3],
                                 int side, int kind, double time);

/* The law for such a face with its cell at that temperature, whether it varies or not. If there
 * are substances, it also gives the face the `inner` of the conductivity `k`. */
HeatFaceLaw heat_boundary_law_at(HeatBoundaries *boundaries, HeatFace *face, const double from[3],
                                 HeatPiecewise k, double time, double temperature);
HeatVaryingFace heat_boundary_varying_face(const HeatBoundaries *boundaries, int boundary,
                                           const double at[3]);

/* Where the face on a side of a cell takes its values. */
void heat_boundary_place(const HeatGrid *grid, const int64_t cell[3], int side, double at[3]);

/* Refuses a face or law with a value that is not finite. */
HeatStatus heat_boundary_check(const HeatCase *problem, HeatFace face, HeatFaceLaw law,
                               const int64_t cell[3], HeatError *error);

/* Of the face between cells of two kinds on a plain grid, W/K. */
double heat_face_conductance(const HeatCase *problem, int kind, int other, int axis);

HeatAxisFactors heat_axis_factors(const HeatGrid *grid, int axis, int64_t index);

#endif
