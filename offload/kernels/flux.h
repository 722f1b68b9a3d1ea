/* The heat flux of a cell along an axis, W/m²: the mean of what crosses its two faces. The flows
 * are those of the operator's own conductances and surface. */
#ifndef HEAT_KERNELS_FLUX_H
#define HEAT_KERNELS_FLUX_H

#include "offload/kernels/materials.h"
#include "offload/kernels/substance.h"

/* In the solvers' axes. */
typedef struct {
    HeatMaterialArgs body;
    HeatAssemblyArgs assembly;
    HeatBox part;     /* the flux is a dense array of it, with three numbers for each cell */
    int32_t is_solid; /* one material, and no table or list of the surface */
    int32_t follows;  /* the table is the typical one, and k depends on T */
    int32_t is_of_nodes;
    int32_t axis, component;    /* as the solvers see it, and as the case does */
    double area;                /* of a face, where the grid is plain; else 0 */
    double solid;               /* the conductance of a solid */
    double low_wall, high_wall; /* there: a wall's over that. Its ghosts are those of stencil.h */
    int64_t last;               /* the index beside the high wall; -1 if there are no walls */
} HeatFluxArgs;

/* The path through the low or the high face of a cell. */
HEAT_INLINE HeatCellPair heat_flux_path(const HeatFluxArgs args,
                                        HEAT_GLOBAL const HeatAxisFactors *factors, int64_t i,
                                        int64_t j, int64_t k, int high)
{
    const int axis = args.axis;
    return heat_cell_pair(args.assembly, factors, axis, i + (high && axis == 0),
                          j + (high && axis == 1), k + (high && axis == 2), 0, 0, 0);
}

/* A flow into a cell through that face, as its share of the cell's flux. */
HEAT_INLINE double heat_flux_share(const HeatFluxArgs args,
                                   HEAT_GLOBAL const HeatAxisFactors *factors, int64_t i, int64_t j,
                                   int64_t k, int high, double flow)
{
    double area = args.area;
    if (area == 0) {
        const HeatCellPair path = heat_flux_path(args, factors, i, j, k, high);
        area = path.along.area * path.section;
    }
    return area > 0 ? (high ? -flow : flow) / (2 * area) : 0;
}

/* Sets one component to what is conducted between cells. */
#define HEAT_CELL_FLUX_ARRAYS(IN, OUT)                                              \
    IN(double, field) HEAT_SUBSTANCE_ARRAYS(IN, OUT) IN(HeatProperties, properties) \
    IN(HeatAxisFactors, factors) IN(double, table) OUT(double, flux)
HEAT_POINT(cell_flux, HeatFluxArgs, HEAT_CELL_FLUX_ARRAYS)
{
    const HeatCell cell = heat_cell(args.body.layout, i, j, k);
    const int64_t index = args.axis == 0 ? i : args.axis == 1 ? j : k;
    const bool is_solid = args.is_solid;
    const bool is_body = is_solid || kinds[cell.at] < args.body.materials;
    double sum = is_body ? 0 : (double)NAN;
    double weight = 1;
    const int faces = is_body && args.axis < args.body.dims ? 2 : 0;
    HEAT_NO_UNROLL
    for (int high = 0; high < faces; high++) {
        const int side = 2 * args.axis + high;
        const int64_t other = heat_beyond(args.body.layout, side, cell.at);
        const bool is_wall = args.last >= 0 && index == (high ? args.last : 0);
        double conductance = is_solid ? args.solid
                                      : heat_conductance(args.body, kinds, table,
                                                         heat_general_form(args.body), cell, side);
        if (is_wall && args.is_of_nodes) { /* a wall node has a face on one side only */
            conductance = 0;
            weight = 2;
        }
        const bool follows = args.follows && conductance != 0;
        if (follows && (is_solid || kinds[other] == kinds[cell.at])) {
            const HeatPiecewise own =
                substances[is_solid ? 0 : kinds[other]].conductivity[args.axis];
            conductance *= heat_piecewise_mean(pieces, own, field[other], field[cell.at]);
        } else if (follows) {
            const int64_t below = high ? cell.at : other;
            const int64_t above = high ? other : cell.at;
            HeatCellPair path = heat_flux_path(args, factors, i, j, k, high);
            path.below = properties[kinds[below]].conductivity[args.axis];
            path.above = properties[kinds[above]].conductivity[args.axis];
            path.conductance = conductance;
            conductance =
                heat_pair_join(pieces, path, substances[kinds[below]].conductivity[args.axis],
                               substances[kinds[above]].conductivity[args.axis], field[below],
                               field[above], args.assembly.is_arithmetic)
                    .conductance;
        }
        const double ratio = !is_wall ? 1 : high ? args.high_wall : args.low_wall;
        sum += heat_flux_share(args, factors, i, j, k, high,
                               conductance * fma(-ratio, field[cell.at], field[other]));
    }
    flux[3 * heat_layout_at(heat_layout_dense(args.part), i, j, k) + args.component] = weight * sum;
}

/* Adds what crosses the surface. Point i is a surface cell, which may lie outside the part. */
#define HEAT_SURFACE_FLUX_ARRAYS(IN, OUT) \
    IN(double, field) HEAT_SURFACE_ARRAYS(IN, OUT) IN(HeatAxisFactors, factors) OUT(double, flux)
HEAT_POINT(surface_flux, HeatFluxArgs, HEAT_SURFACE_FLUX_ARRAYS)
{
    const HeatLayout layout = args.body.layout;
    const HeatBox part = args.part;
    const int64_t at = cells[i].at - heat_layout_at(layout, part.lo[0], part.lo[1], part.lo[2]);
    const int64_t in_plane = layout.plane ? at % layout.plane : at;
    const int64_t x = part.lo[0] + (layout.row ? in_plane % layout.row : in_plane);
    const int64_t y = part.lo[1] + (layout.row ? in_plane / layout.row : 0);
    const int64_t z = part.lo[2] + (layout.plane ? at / layout.plane : 0);
    for (int64_t f = cells[i].first_face; f < cells[i + 1].first_face; f++) {
        const HeatFace face = faces[f];
        if (face.axis == args.axis && x < part.hi[0] && y < part.hi[1]) {
            const double flow = heat_face_exchange(face, laws[face.law], field[cells[i].at]).flow;
            flux[3 * heat_layout_at(heat_layout_dense(part), x, y, z) + args.component] +=
                heat_flux_share(args, factors, x, y, z, face.side % 2, flow);
        }
    }
}

// clang-format off
#define HEAT_FLUX_KERNELS(X)                      \
    X(cell_flux,    HeatFluxArgs, 1, 0, HEAT_SUM) \
    X(surface_flux, HeatFluxArgs, 1, 0, HEAT_SUM)
// clang-format on

#endif
