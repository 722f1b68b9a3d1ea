#include "sim/face.h"

#include "operator/kinds.h"

#include <float.h>

HeatFaceState heat_face_state(HeatBoundaries *boundaries, const double from[3], int side,
                              double slant, HeatCellState own, HeatCellState other, double time)
{
    const HeatCase *problem = boundaries->problem;
    const int axis = side / 2;
    const int boundary = heat_boundary_between(problem, side, other.kind);
    if (boundary >= 0) {
        const HeatFaceLaw law = heat_boundary_law(boundaries, boundary, time);
        HeatFace face = heat_boundary_face_from(boundaries, boundary, from, side, own.kind, time);
        face.area *= slant;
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
    const double conductance =
        heat_series_conductance(along, section, is_high ? near : far, is_high ? far : near, contact,
                                problem->arithmetic_mean);
    return (HeatFaceState){.flow = conductance * (other.temperature - own.temperature)};
}
