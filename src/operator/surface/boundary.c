#include "operator/surface/boundary.h"

#include "operator/body/kinds.h"
#include "operator/materials/melting.h"
#include "operator/materials/substances.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TEMPERATURE,
    FLUX
};

static const HeatExpression *value_of(const HeatWall *wall, int which)
{
    static const HeatExpression zero = {.value = 0};
    if (wall->type == HEAT_WALL_EXCHANGE) {
        return which == FLUX ? &wall->flux : &wall->ambient;
    }
    return wall->type == HEAT_WALL_TEMPERATURE && which == TEMPERATURE ? &wall->temperature : &zero;
}

HeatStatus heat_boundaries_create(const HeatCase *problem, HeatBoundaries *boundaries,
                                  HeatError *error)
{
    const int count = heat_case_boundary_count(problem);
    *boundaries = (HeatBoundaries){.problem = problem};
    boundaries->samplers = heat_allocate((size_t)count, sizeof *boundaries->samplers, error);
    if (!boundaries->samplers) {
        return HEAT_FAILED;
    }
    for (int n = 0; n < 2 * count; n++) {
        HEAT_TRY(heat_sampler_create(&problem->grid,
                                     value_of(heat_case_boundary(problem, n / 2), n % 2), 1,
                                     &boundaries->samplers[n / 2][n % 2], error));
        const HeatWall *wall = heat_case_boundary(problem, n / 2);
        if (heat_boundary_law_varies(wall)) {
            HEAT_TRY(heat_code_add(&boundaries->code, n % 2 ? &wall->emissivity : &wall->convection,
                                   NULL, &boundaries->starts[n / 2][n % 2], error));
        }
    }
    return HEAT_OK;
}

void heat_boundaries_destroy(HeatBoundaries *boundaries)
{
    for (int n = 0; boundaries->samplers && n < 2 * heat_case_boundary_count(boundaries->problem);
         n++) {
        heat_sampler_destroy(&boundaries->samplers[n / 2][n % 2]);
    }
    free(boundaries->samplers);
    free(boundaries->code.instructions);
    *boundaries = (HeatBoundaries){0};
}

unsigned heat_boundary_uses(const HeatWall *wall)
{
    return value_of(wall, TEMPERATURE)->uses | value_of(wall, FLUX)->uses | wall->convection.uses |
           wall->emissivity.uses;
}

bool heat_boundary_is_open(const HeatWall *wall)
{
    return wall->type == HEAT_WALL_TEMPERATURE || wall->type == HEAT_WALL_EXCHANGE;
}

static bool wall_radiates(const HeatWall *wall)
{
    return wall->type == HEAT_WALL_EXCHANGE && !heat_expression_is_zero(&wall->emissivity);
}

bool heat_case_radiates(const HeatCase *problem)
{
    bool radiates = false;
    for (int boundary = 0; boundary < heat_case_boundary_count(problem); boundary++) {
        radiates |= wall_radiates(heat_case_boundary(problem, boundary));
    }
    return radiates;
}

bool heat_boundary_law_varies(const HeatWall *wall)
{
    return wall->convection.uses || wall->emissivity.uses;
}

bool heat_boundary_is_linear(const HeatWall *wall)
{
    return !wall_radiates(wall) && !heat_boundary_law_varies(wall);
}

const char *heat_boundary_section(int boundary)
{
    return boundary < HEAT_WALL_COUNT ? "walls" : "surroundings";
}

bool heat_case_is_linear(const HeatCase *problem)
{
    for (int boundary = 0; boundary < heat_case_boundary_count(problem); boundary++) {
        if (!heat_boundary_is_linear(heat_case_boundary(problem, boundary))) {
            return false;
        }
    }
    return !heat_case_follows_temperature(problem);
}

int heat_boundary_between(const HeatCase *problem, int side, int other)
{
    if (other < problem->material_count) {
        return -1;
    }
    return other == heat_kind_outside(problem) ? side
                                               : HEAT_WALL_COUNT + other - problem->material_count;
}

/* The value, if it is the law's (`index` is NULL) or the face's; else 0. */
static double share(HeatBoundaries *boundaries, int boundary, int which, const double *index,
                    double time)
{
    HeatSampler *sampler = &boundaries->samplers[boundary][which];
    const bool uses_space = sampler->expression->uses & HEAT_USES_SPACE;
    if (uses_space != (index != NULL)) {
        return 0;
    }
    return heat_sampler_at(sampler, index ? index : (double[3]){0}, time);
}

HeatFaceLaw heat_boundary_law(HeatBoundaries *boundaries, int boundary, double time)
{
    const HeatWall *wall = heat_case_boundary(boundaries->problem, boundary);
    const bool exchanges = wall->type == HEAT_WALL_EXCHANGE;
    return (HeatFaceLaw){
        .convection = exchanges ? wall->convection.value : 0,
        .radiation = exchanges ? wall->emissivity.value * HEAT_STEFAN_BOLTZMANN : 0,
        .temperature = share(boundaries, boundary, TEMPERATURE, NULL, time),
        .supply = share(boundaries, boundary, FLUX, NULL, time),
        .absolute_zero = boundaries->problem->absolute_zero,
        .is_fixed = wall->type == HEAT_WALL_TEMPERATURE,
    };
}

/* In cells, from a centre to the surface. */
static double distance_of(const HeatGrid *grid)
{
    return grid->type == HEAT_GRID_NODES ? 1 : 0.5;
}

static void place_from(const HeatGrid *grid, const double from[3], int side, double at[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const double out = axis != side / 2 ? 0 : side % 2 ? distance_of(grid) : -distance_of(grid);
        at[axis] = heat_grid_coordinate(grid, axis, from[axis] + out);
    }
}

void heat_boundary_place(const HeatGrid *grid, const int64_t cell[3], int side, double at[3])
{
    place_from(grid, (double[3]){(double)cell[0], (double)cell[1], (double)cell[2]}, side, at);
}

HeatFace heat_boundary_face(HeatBoundaries *boundaries, int boundary, const int64_t cell[3],
                            int side, int kind, double time)
{
    const double centre[3] = {(double)cell[0], (double)cell[1], (double)cell[2]};
    return heat_boundary_face_from(boundaries, boundary, centre, side, kind, time);
}

HeatFace heat_boundary_face_from(HeatBoundaries *boundaries, int boundary, const double from[3],
                                 int side, int kind, double time)
{
    const HeatGrid *grid = &boundaries->problem->grid;
    const int axis = side / 2;
    const int64_t cell[3] = {llround(from[0]), llround(from[1]), llround(from[2])};
    const double distance = distance_of(grid);
    const double conductivity = heat_kind_conductivity(boundaries->problem, kind, axis);
    double index[3] = {from[0], from[1], from[2]};
    index[axis] += side % 2 ? distance : -distance;
    return (HeatFace){
        .inner = heat_grid_is_plain(grid)
                     ? heat_grid_plain_conductance(grid, axis, conductivity, distance)
                     : 1 / heat_grid_half_resistance(grid, cell, side, conductivity),
        .area = heat_grid_face_area(grid, cell, side),
        .temperature = share(boundaries, boundary, TEMPERATURE, index, time),
        .supply = share(boundaries, boundary, FLUX, index, time),
        .law = boundary,
        .boundary = (int16_t)boundary,
        .axis = (uint8_t)axis,
        .side = (uint8_t)side,
    };
}

HeatVaryingFace heat_boundary_varying_face(const HeatBoundaries *boundaries, int boundary,
                                           const double at[3])
{
    return (HeatVaryingFace){{at[0], at[1], at[2]},
                             .convection = boundaries->starts[boundary][0],
                             .emissivity = boundaries->starts[boundary][1]};
}

HeatFaceLaw heat_boundary_law_at(HeatBoundaries *boundaries, HeatFace *face, const double from[3],
                                 HeatPiecewise k, double time, double temperature)
{
    const HeatPolynomial *pieces =
        boundaries->substances ? boundaries->substances->list.pieces : NULL;
    const HeatVaryingArgs args = {time, .needs_slope = true, .follows = pieces != NULL};
    HeatFaceLaw law = heat_boundary_law(boundaries, face->boundary, time);
    double surface = temperature;
    if (face->inner == 0) {
        return law;
    }
    if (heat_boundary_law_varies(heat_case_boundary(boundaries->problem, face->boundary))) {
        double at[3];
        place_from(&boundaries->problem->grid, from, face->side, at);
        const HeatVaryingFace own = heat_boundary_varying_face(boundaries, face->boundary, at);
        law = heat_face_linearise(args, boundaries->code.instructions, &own, pieces, k, *face, law,
                                  temperature, &(HeatFaceGain){0});
        surface = law.temperature + face->temperature;
    } else if (pieces) {
        surface = heat_surface_temperature(pieces, k, *face, law, temperature);
    }
    face->inner *= pieces ? heat_piecewise_mean(pieces, k, temperature, surface) : 1;
    return law;
}

HeatStatus heat_boundary_check(const HeatCase *problem, HeatFace face, HeatFaceLaw law,
                               const int64_t cell[3], HeatError *error)
{
    if (isfinite(face.temperature + law.temperature) && isfinite(face.supply + law.supply)) {
        return HEAT_OK;
    }
    char what[160];
    snprintf(what, sizeof what, "a value of %s", heat_case_boundary(problem, face.boundary)->name);
    return heat_refuse_value(problem, what,
                             (double[3]){(double)cell[0], (double)cell[1], (double)cell[2]}, error);
}

double heat_face_conductance(const HeatCase *problem, int kind, int other, int axis)
{
    const double conductivity = heat_kinds_face_conductivity(problem, kind, other, axis);
    return heat_through_contact(heat_grid_plain_conductance(&problem->grid, axis, conductivity, 1),
                                heat_contact_resistance(problem, kind, other),
                                heat_grid_plain_area(&problem->grid, axis));
}

HeatAxisFactors heat_axis_factors(const HeatGrid *grid, int axis, int64_t index)
{
    return (HeatAxisFactors){.volume = heat_grid_volume_factor(grid, axis, index),
                             .area = heat_grid_area_factor(grid, axis, index),
                             .below = heat_grid_resistance_factor(grid, axis, index - 1, true),
                             .above = heat_grid_resistance_factor(grid, axis, index, false)};
}
