#include "sim/face.h"

#include "operator/body/kinds.h"
#include "operator/materials/substances.h"

#include <float.h>

double heat_cell_conductivity(const HeatBoundaries *boundaries, HeatCellState cell, int axis)
{
    const HeatSubstances *all = boundaries->substances;
    return heat_kind_conductivity(boundaries->problem, cell.kind, axis) *
           (all ? heat_piecewise_value(all->list.pieces,
                                       heat_substances_conductivity(all, cell.kind, axis),
                                       cell.temperature)
                : 1);
}

HeatFaceState heat_face_state(HeatBoundaries *boundaries, const double from[3], int side,
                              double slant, HeatCellState own, HeatCellState other, double time)
{
    const HeatCase *problem = boundaries->problem;
    const int axis = side / 2;
    const int boundary = heat_boundary_between(problem, side, other.kind);
    const HeatSubstances *all = boundaries->substances;
    const HeatPolynomial *pieces = all ? all->list.pieces : NULL;
    const HeatPiecewise k =
        all ? heat_substances_conductivity(all, own.kind, axis) : (HeatPiecewise){0};
    if (boundary >= 0) {
        HeatFace face = heat_boundary_face_from(boundaries, boundary, from, side, own.kind, time);
        face.area *= slant;
        const HeatFaceLaw law =
            heat_boundary_law_at(boundaries, &face, from, k, time, own.temperature);
        const HeatExchange exchange = heat_face_exchange(face, law, own.temperature);
        const double rest = fmax(face.inner - exchange.conductance, DBL_EPSILON * face.inner);
        const double biot = rest > 0 ? exchange.conductance / rest : 0;
        return (HeatFaceState){exchange.surface, exchange.flow, biot, law.is_fixed};
    }
    const HeatGrid *grid = &problem->grid;
    const int64_t cell[3] = {llround(from[0]), llround(from[1]), llround(from[2])};
    const bool is_high = side % 2;
    const HeatAxisFactors along = heat_axis_factors(grid, axis, cell[axis] + is_high);
    const double section =
        heat_grid_cell_volume(grid, cell) / heat_grid_volume_factor(grid, axis, cell[axis]);
    const double near = heat_kind_conductivity(problem, own.kind, axis);
    const double far = heat_kind_conductivity(problem, other.kind, axis);
    const double contact = heat_contact_resistance(problem, own.kind, other.kind) / slant;
    double conductance =
        heat_series_conductance(along, section, is_high ? near : far, is_high ? far : near, contact,
                                problem->arithmetic_mean);
    if (all && own.kind == other.kind) {
        conductance *= heat_piecewise_mean(pieces, k, own.temperature, other.temperature);
    } else if (all && conductance > 0) {
        const HeatAxisFactors outwards =
            is_high ? along : (HeatAxisFactors){along.volume, along.area, along.above, along.below};
        conductance =
            heat_pair_join(pieces, (HeatCellPair){outwards, section, near, far, conductance}, k,
                           heat_substances_conductivity(all, other.kind, axis), own.temperature,
                           other.temperature, problem->arithmetic_mean)
                .conductance;
    }
    return (HeatFaceState){.flow = conductance * (other.temperature - own.temperature)};
}
