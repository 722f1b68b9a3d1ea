/* One step on a body of several materials, T += w (b - A T).
 *
 * A cell stores its kind, in a byte, and a table has the conductances. They are 0 towards whatever
 * is not solved, so the kernel over the box needs no branch. The few cells on the surface are then
 * done again from a list, with their faces added. */
#ifndef HEAT_KERNELS_MATERIALS_H
#define HEAT_KERNELS_MATERIALS_H

#include "offload/kernels/conduction.h"
#include "offload/kernels/faces.h"
#include "offload/kernels/melting.h"
#include "offload/kernels/stencil.h"

/* In the tabulated format, the table holds W/K by [axis][kind][kind], and then by kind 1 / (J/K)
 * and J/K, and a HeatMelt. In the assembled one, which is HEAT_FORM_FACES, it holds a plane of W/K
 * for each axis, and one of J/K. All are 0 where nothing is solved. */
#define HEAT_CONDUCTION_ARRAYS(IN, OUT) IN(double, field) IN(uint8_t, kinds) IN(double, table)

HEAT_INLINE int heat_table_length(int kinds)
{
    return (3 * kinds + 5) * kinds;
}

typedef struct {
    HeatLayout layout;
    int32_t kinds;     /* the table's width: materials, surroundings, and last what lies outside */
    int32_t materials; /* the kinds below this are solved */
    int32_t has_power;
    int32_t boundary;  /* only faces of this boundary count; or -1, all */
    int32_t is_jacobi; /* a sweep, and no step in time */
    int32_t dims;
    double time_step;
    int64_t plane;          /* the items in one; 0 if the table goes by kind */
    int64_t capacities;     /* where they begin. A steady solve may find anything finite there */
    HeatBox joined;         /* the cells that conduct, ghosts included */
    double conductances[3]; /* of the first kind, for HEAT_FORM_SOLID */
    double solidus;         /* the lowest, if the step's kernels melt; else infinite */
    int64_t fractions;      /* see melting.h */
} HeatMaterialArgs;

HEAT_DEFINE_CONDUCTANCE(heat_conductance, HeatMaterialArgs, double, uint32_t)
HEAT_DEFINE_BALANCE(HeatBalance, heat_balance_add, double, fma)
HEAT_DEFINE_CONDUCTION(heat_conduct, HeatMaterialArgs, double, double, HeatBalance,
                       heat_balance_add, heat_conductance)

/* The form for a kernel that has no family, since little time is spent in it. */
HEAT_INLINE int heat_general_form(const HeatMaterialArgs args)
{
    return args.plane ? HEAT_FORM_FACES : HEAT_FORM_3D;
}

/* In the tabulated format, for a kernel that has the kinds at hand. */
HEAT_INLINE double heat_material_conductance(const HeatMaterialArgs args,
                                             HEAT_GLOBAL const double *table, int axis, int kind,
                                             int other)
{
    return table[(uint32_t)heat_face_of_kinds(args.kinds, axis, kind, other)];
}

/* Of a cell of this kind, J/K. */
HEAT_INLINE double heat_capacity(const HeatMaterialArgs args, HEAT_GLOBAL const double *table,
                                 int form, int64_t at, int kind)
{
    HEAT_GLOBAL const double *capacities = table + args.capacities;
    return form == HEAT_FORM_PAIR    ? heat_double_of_pair(capacities[0], capacities[1], kind)
           : form == HEAT_FORM_FACES ? capacities[at]
                                     : capacities[kind];
}

HEAT_INLINE double heat_inverse_capacity(const HeatMaterialArgs args,
                                         HEAT_GLOBAL const double *table, int form, int64_t at,
                                         int kind)
{
    if (form == HEAT_FORM_FACES) {
        const double capacity = heat_capacity(args, table, form, at, kind);
        return 1 / (capacity > 0 ? capacity : (double)INFINITY);
    }
    return table[(uint32_t)(3 * args.kinds * args.kinds + kind)];
}

/* From the neighbouring cells, in a general form. */
HEAT_INLINE HeatBalance heat_material_conduction(const HeatMaterialArgs args,
                                                 HEAT_GLOBAL const double *field,
                                                 HEAT_GLOBAL const uint8_t *kinds,
                                                 HEAT_GLOBAL const double *table, int form,
                                                 int64_t at)
{
    const HeatBalance none = {0, 0};
    const HeatCell cell = heat_listed_cell(at);
    return form == HEAT_FORM_FACES
               ? heat_conduct(none, args, field, kinds, table, HEAT_FORM_FACES, cell)
               : heat_conduct(none, args, field, kinds, table, HEAT_FORM_3D, cell);
}

/* Through the faces of surface cell n. */
HEAT_INLINE HeatBalance heat_material_exchange(const HeatMaterialArgs args,
                                               HEAT_GLOBAL const double *field,
                                               HEAT_GLOBAL const HeatSurfaceCell *cells,
                                               HEAT_GLOBAL const HeatFace *faces,
                                               HEAT_GLOBAL const HeatFaceLaw *laws, int64_t n)
{
    HeatBalance balance = {0, 0};
    for (int64_t f = cells[n].first_face; f < cells[n + 1].first_face; f++) {
        const HeatFace face = faces[f];
        if (args.boundary < 0 || face.boundary == args.boundary) {
            const HeatExchange through =
                heat_face_exchange(face, laws[face.law], field[cells[n].at]);
            balance.flow += through.flow;
            balance.conductance += through.conductance;
        }
    }
    return balance;
}

typedef struct {
    HeatMaterialArgs body;
    double centres[3][2];   /* those of stencil.h, beside the low wall and the high one */
    int64_t surface_stride; /* 2 in a list where each cell has an entry after it to end its faces */
} HeatStepArgs;

/* A cell is ordinary if each neighbour is of its own kind or beyond a wall. Unless the body can
 * never be blocked, its explicit step is that of stencil.h, in every kernel, so the blocked ones
 * give the same bits.
 */
typedef struct {
    bool is_ordinary;
    double next;
} HeatUniformStep;

typedef struct {
    int kind;
    double t, conductance;
} HeatNeighbourCell;

HEAT_INLINE HeatUniformStep heat_uniform_step_begin(bool may_be_ordinary, double t)
{
    const HeatUniformStep step = {may_be_ordinary, t};
    return step;
}

/* Adds one axis, in their order. `rate` is the time step over the cell's capacity. */
HEAT_INLINE HeatUniformStep heat_uniform_step_add(HeatUniformStep step, const HeatStepArgs args,
                                                  int axis, int kind, double t, double rate,
                                                  HeatNeighbourCell low, HeatNeighbourCell high)
{
    const bool low_is_wall = low.kind == args.body.kinds - 1;
    const bool high_is_wall = high.kind == args.body.kinds - 1;
    const double unless_low = high_is_wall ? args.centres[axis][1] : -2.0;
    const double centre = low_is_wall ? args.centres[axis][0] : unless_low;
    const double weight = rate * (low_is_wall ? high.conductance : low.conductance);
    step.is_ordinary &= (low_is_wall | (low.kind == kind)) & (high_is_wall | (high.kind == kind));
    step.next = heat_uniform_add(step.next, weight, centre, t, low.t, high.t);
    return step;
}

/* For a kernel that takes a cell at a time, and so can leave out either arithmetic. */
HEAT_INLINE bool heat_is_ordinary(const HeatMaterialArgs args, HEAT_GLOBAL const uint8_t *kinds,
                                  int64_t at)
{
    bool is_ordinary = true;
    HEAT_UNROLL
    for (int side = 0; side < 6; side += 2) {
        const int low = kinds[heat_beyond(args.layout, side, at)];
        const int high = kinds[heat_beyond(args.layout, side + 1, at)];
        is_ordinary &= ((low == kinds[at]) & ((high == low) | (high == args.kinds - 1))) |
                       ((high == kinds[at]) & (low == args.kinds - 1));
    }
    return is_ordinary;
}

/* The next temperature of a cell of this kind, which is now at `t`. */
HEAT_INLINE double heat_material_update(const HeatMaterialArgs args,
                                        HEAT_GLOBAL const double *table,
                                        HEAT_GLOBAL const double *power, int form, int64_t at,
                                        int kind, double t, HeatBalance balance,
                                        HeatUniformStep uniform, bool is_jacobi)
{
    if (is_jacobi) {
        const double flow = args.has_power ? balance.flow + power[at] : balance.flow;
        return t + flow / (balance.conductance > 0 ? balance.conductance : (double)INFINITY);
    }
    const double rate = args.time_step * heat_inverse_capacity(args, table, form, at, kind);
    const double general = fma(rate, balance.flow, t);
    const double conducted = uniform.is_ordinary ? uniform.next : general;
    return args.has_power ? fma(rate, power[at], conducted) : conducted;
}

/* The same from the arrays, by the general arithmetic, with no regard to the surface. */
HEAT_INLINE double heat_material_next(const HeatMaterialArgs args, HEAT_GLOBAL const double *field,
                                      HEAT_GLOBAL const uint8_t *kinds,
                                      HEAT_GLOBAL const double *table,
                                      HEAT_GLOBAL const double *power, int form, int64_t at,
                                      bool is_jacobi)
{
    const HeatBalance none = {0, 0};
    return heat_material_update(
        args, table, power, form, at, kinds[at], field[at],
        heat_conduct(none, args, field, kinds, table, form, heat_listed_cell(at)),
        heat_uniform_step_begin(false, 0), is_jacobi);
}

/* The same for an ordinary cell of this kind. It reads no kinds. */
HEAT_INLINE double heat_ordinary_next(const HeatStepArgs args, HEAT_GLOBAL const double *field,
                                      HEAT_GLOBAL const double *table,
                                      HEAT_GLOBAL const double *power, HeatCell cell, int kind)
{
    const HeatMaterialArgs body = args.body;
    const double t = field[cell.at];
    const double rate = body.time_step * heat_inverse_capacity(body, table, HEAT_FORM_3D, 0, kind);
    HeatUniformStep step = {true, t};
    HEAT_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        HeatNeighbourCell beside[2];
        HEAT_UNROLL
        for (int high = 0; high < 2; high++) {
            const int side = 2 * axis + high;
            const bool is_cell = heat_goes_on(body.joined, side, cell.i, cell.j, cell.k);
            beside[high].kind = is_cell ? kind : body.kinds - 1;
            beside[high].t = field[heat_beyond(body.layout, side, cell.at)];
            beside[high].conductance = heat_material_conductance(body, table, axis, kind, kind);
        }
        const double next =
            heat_uniform_step_add(step, args, axis, kind, t, rate, beside[0], beside[1]).next;
        step.next = axis < body.dims ? next : step.next;
    }
    const HeatBalance none = {0, 0};
    return heat_material_update(body, table, power, HEAT_FORM_3D, cell.at, kind, t, none, step,
                                false);
}

/* In the tabulated format: such a temperature, `linear`, corrected for latent heat. `field` and
 * `next` may be one array. */
HEAT_INLINE double heat_material_settle(const HeatMaterialArgs args,
                                        HEAT_GLOBAL const double *table,
                                        HEAT_GLOBAL const double *field, HEAT_GLOBAL double *next,
                                        int64_t at, int kind, double t, double linear)
{
    if (!((t >= args.solidus) | (linear >= args.solidus)) || args.solidus == (double)INFINITY) {
        return linear;
    }
    HEAT_GLOBAL const double *row =
        table + (uint32_t)((3 * args.kinds + 2) * args.kinds + 3 * kind);
    const HeatMelt melt = {row[0], row[1], row[2]};
    return heat_melt_step(melt, field, next, at, args.fractions, t, linear);
}

/* A tabulated step by whichever arithmetic is the cell's, with its latent heat. `known` is its kind
 * if it is known to be ordinary, or else negative. */
HEAT_INLINE double heat_cell_next(const HeatStepArgs args, HEAT_GLOBAL const double *field,
                                  HEAT_GLOBAL const uint8_t *kinds, HEAT_GLOBAL const double *table,
                                  HEAT_GLOBAL const double *power, HEAT_GLOBAL double *next,
                                  HeatCell cell, int known)
{
    const HeatMaterialArgs body = args.body;
    const int64_t at = cell.at;
    HEAT_PREFETCH(field + at); /* or it would wait for the kinds */
    const int kind = known < 0 ? kinds[at] : known;
    const double linear =
        known >= 0 || heat_is_ordinary(body, kinds, at)
            ? heat_ordinary_next(args, field, table, power, cell, kind)
        : body.dims == 3
            ? heat_material_next(body, field, kinds, table, power, HEAT_FORM_3D, at, false)
            : heat_material_next(body, field, kinds, table, power, HEAT_FORM_2D, at, false);
    return heat_material_settle(body, table, field, next, at, kind, field[at], linear);
}

/* The power is in watts. Forms 0 and 1 are the tabulated steps in 2D and 3D, and 2 is the sweep.
 * The assembled step and sweep follow, and last a tabulated step with ordinary cells, which
 * may melt. */
#define HEAT_MATERIAL_STEP_ARRAYS(IN, OUT) \
    HEAT_CONDUCTION_ARRAYS(IN, OUT) IN(double, power) OUT(double, next)
HEAT_FAMILY(material_steps, HeatStepArgs, HEAT_MATERIAL_STEP_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const int general = form == 0                ? HEAT_FORM_2D
                        : form == 3 || form == 4 ? HEAT_FORM_FACES
                                                 : HEAT_FORM_3D;
    next[at] = form == 5 ? heat_cell_next(args, field, kinds, table, power, next,
                                          heat_cell(args.body.layout, i, j, k), -1)
                         : heat_material_next(args.body, field, kinds, table, power, general, at,
                                              form == 2 || form == 4);
}
HEAT_FORM(material_step_2d, material_steps, 0)
HEAT_FORM(material_step_3d, material_steps, 1)
HEAT_FORM(material_sweep, material_steps, 2)
HEAT_FORM(assembled_step, material_steps, 3)
HEAT_FORM(assembled_sweep, material_steps, 4)
HEAT_FORM(ordinary_step, material_steps, 5)

/* Point i is a surface cell, here and in the next kernel. */
#define HEAT_SURFACE_STEP_ARRAYS(IN, OUT) \
    HEAT_MATERIAL_STEP_ARRAYS(IN, OUT) HEAT_SURFACE_ARRAYS(IN, OUT)
HEAT_POINT(surface_step, HeatStepArgs, HEAT_SURFACE_STEP_ARRAYS)
{
    const HeatMaterialArgs body = args.body;
    const int64_t n = i * args.surface_stride;
    const int64_t at = cells[n].at;
    const int general = heat_general_form(body);
    HeatBalance balance = heat_material_conduction(body, field, kinds, table, general, at);
    const HeatBalance exchange = heat_material_exchange(body, field, cells, faces, laws, n);
    balance.flow += exchange.flow;
    balance.conductance += exchange.conductance;
    const double t =
        heat_material_update(body, table, power, general, at, kinds[at], field[at], balance,
                             heat_uniform_step_begin(false, 0), body.is_jacobi);
    next[at] = heat_material_settle(body, table, field, next, at, kinds[at], field[at], t);
}

/* Tally: the heat flow into the body. */
#define HEAT_SURFACE_FLOW_ARRAYS(IN, OUT) \
    IN(double, field) HEAT_SURFACE_ARRAYS(IN, OUT) IN(double, remainders)
HEAT_POINT(surface_flow, HeatMaterialArgs, HEAT_SURFACE_FLOW_ARRAYS)
{
    const HeatBalance exchange = heat_material_exchange(args, field, cells, faces, laws, i);
    tally[0] = fma(-exchange.conductance, remainders[i], exchange.flow);
}

/* Tallies: the highest temperature of a face, and minus the lowest. */
#define HEAT_SURFACE_RANGE_ARRAYS(IN, OUT) IN(double, field) HEAT_SURFACE_ARRAYS(IN, OUT)
HEAT_POINT(surface_range, HeatMaterialArgs, HEAT_SURFACE_RANGE_ARRAYS)
{
    for (int64_t f = cells[i].first_face; f < cells[i + 1].first_face; f++) {
        const double t =
            heat_face_exchange(faces[f], laws[faces[f].law], field[cells[i].at]).surface;
        tally[0] = heat_max_or_nan(tally[0], t);
        tally[1] = heat_max_or_nan(tally[1], -t);
    }
}

/* The flows of surface_flow, over the time step, added to each face's joules. */
#define HEAT_SURFACE_BOOK_ARRAYS(IN, OUT) HEAT_SURFACE_FLOW_ARRAYS(IN, OUT) OUT(double, joules)
HEAT_POINT(surface_book, HeatMaterialArgs, HEAT_SURFACE_BOOK_ARRAYS)
{
    for (int64_t f = cells[i].first_face; f < cells[i + 1].first_face; f++) {
        const HeatExchange through =
            heat_face_exchange(faces[f], laws[faces[f].law], field[cells[i].at]);
        const double watts = fma(-through.conductance, remainders[i], through.flow);
        joules[f] = fma(args.time_step, watts, joules[f]);
    }
}

/* Point i is a face. Tally: the values of those on one boundary. */
#define HEAT_BOUNDARY_TOTAL_ARRAYS(IN, OUT) IN(HeatFace, faces) IN(double, values)
HEAT_POINT(boundary_total, HeatMaterialArgs, HEAT_BOUNDARY_TOTAL_ARRAYS)
{
    tally[0] = faces[i].boundary == args.boundary ? values[i] : 0;
}

typedef struct {
    HeatMaterialArgs body;
    double level;
} HeatRatesArgs;

/* Tallies of the next two kernels: the largest sum of conductances over the capacity, which limits
 * a step that keeps the maximum principle; the same with the surface's conductances halved, which
 * limits a stable one; and minus the first place at which that reaches the level. */
HEAT_INLINE void heat_tally_rates(const HeatRatesArgs args, HEAT_GLOBAL const double *field,
                                  HEAT_GLOBAL const uint8_t *kinds, HEAT_GLOBAL const double *table,
                                  int64_t at, double outer, double *tally)
{
    const int form = heat_general_form(args.body);
    const double inner =
        heat_material_conduction(args.body, field, kinds, table, form, at).conductance;
    const double inverse = heat_inverse_capacity(args.body, table, form, at, kinds[at]);
    tally[0] = (inner + outer) * inverse;
    tally[1] = (inner + 0.5 * outer) * inverse;
    tally[2] = tally[1] >= args.level ? -(double)at : -(double)INFINITY;
}

HEAT_POINT(material_rates, HeatRatesArgs, HEAT_CONDUCTION_ARRAYS)
{
    heat_tally_rates(args, field, kinds, table, heat_layout_at(args.body.layout, i, j, k), 0,
                     tally);
}

#define HEAT_SURFACE_RATES_ARRAYS(IN, OUT) \
    HEAT_CONDUCTION_ARRAYS(IN, OUT) HEAT_SURFACE_ARRAYS(IN, OUT)
HEAT_POINT(surface_rates, HeatRatesArgs, HEAT_SURFACE_RATES_ARRAYS)
{
    double outer = 0;
    for (int64_t f = cells[i].first_face; f < cells[i + 1].first_face; f++) {
        /* Whatever a law that varies may become, it conducts less than a fixed face. */
        HeatFaceLaw law = laws[faces[f].law];
        law.is_fixed |= law.radiation > 0 || faces[f].law != faces[f].boundary;
        outer += heat_face_exchange(faces[f], law, 0).conductance;
    }
    heat_tally_rates(args, field, kinds, table, cells[i].at, outer, tally);
}

#endif
