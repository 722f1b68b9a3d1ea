#include "operator/moving.h"

#include <stdlib.h>
#include <string.h>

static bool is_by_face(const HeatSampler *sampler)
{
    return sampler->expression && sampler->expression->uses & HEAT_USES_SPACE;
}

HeatStatus heat_moving_create(HeatDomain *domain, int boundary, int64_t face_count,
                              HeatFaceLaw *law, HeatMovingBoundary *moving, HeatError *error)
{
    const HeatWall *wall = heat_case_boundary(domain->problem, boundary);
    const HeatExpression *flux = &wall->flux;
    const HeatExpression *temperature =
        wall->type == HEAT_WALL_TEMPERATURE ? &wall->temperature : &wall->ambient;
    *moving = (HeatMovingBoundary){domain, boundary, .law = law};
    moving->faces = heat_allocate((size_t)face_count, sizeof(HeatFace *), error);
    if (flux->uses & HEAT_USES_T) {
        heat_load_create(domain, flux, flux->uses & HEAT_USES_SPACE ? face_count : 1, &moving->flux,
                         error);
    }
    if (temperature->uses & HEAT_USES_T) {
        heat_lag_create(domain, temperature, temperature->uses & HEAT_USES_SPACE ? face_count : 1,
                        &moving->temperature, error);
    }
    return error->status;
}

void heat_moving_add_face(HeatMovingBoundary *moving, HeatFace *face, const double at[3])
{
    const int64_t n = moving->face_count++;
    moving->faces[n] = face;
    if (is_by_face(&moving->flux.sampler)) {
        memcpy(moving->flux.places[n].at, at, 3 * sizeof *at);
    }
    if (is_by_face(&moving->temperature.sampler)) {
        memcpy(moving->temperature.places[n].at, at, 3 * sizeof *at);
    }
}

void heat_moving_destroy(HeatMovingBoundary *moving)
{
    heat_load_destroy(&moving->flux);
    heat_lag_destroy(&moving->temperature);
    free((void *)moving->faces);
}

bool heat_moving_begin_step(HeatMovingBoundary *moving, double start, double end)
{
    heat_lag_check_step(&moving->temperature, start, end);
    if (moving->flux.domain) {
        heat_load_begin_step(&moving->flux, start, end);
    }
    return moving->flux.moves && moving->face_count > 0;
}

void heat_moving_warn(HeatMovingBoundary *moving)
{
    const HeatListener *listener = &moving->domain->listener;
    const HeatWall *wall = heat_case_boundary(moving->domain->problem, moving->boundary);
    const char *section = moving->boundary < HEAT_WALL_COUNT ? "walls" : "surroundings";
    const double time = moving->flux.domain ? heat_load_take_doubt(&moving->flux) : NAN;
    if (!isnan(time)) {
        heat_tell(listener, "%s.%s.flux: " HEAT_LOAD_DOUBT, section, wall->name, time);
    }
    const double kelvin = moving->temperature.domain ? heat_lag_take_miss(&moving->temperature) : 0;
    if (kelvin > 0) {
        heat_tell(listener,
                  "%s.%s.%s: the time step is too long to follow it, and misses %.3g K of its "
                  "change: shorten solve.time_step",
                  section, wall->name,
                  wall->type == HEAT_WALL_TEMPERATURE ? "temperature" : "ambient", kelvin);
    }
}

/* Returns whether that is a change. */
static bool assign(double *value, double now)
{
    const bool changes = *value != now;
    *value = now;
    return changes;
}

static unsigned set_temperature(HeatMovingBoundary *moving, double time)
{
    const HeatLag *lag = &moving->temperature;
    const bool by_face = is_by_face(&lag->sampler);
    bool changed = false;
    for (int64_t n = 0; n < lag->count; n++) {
        const double value =
            heat_formula_evaluate(lag->sampler.formulas[0], lag->places[n].at, time);
        changed |=
            assign(by_face ? &moving->faces[n]->temperature : &moving->law->temperature, value);
    }
    return !changed ? 0 : by_face ? HEAT_FACES_CHANGED : HEAT_LAWS_CHANGED;
}

static unsigned set_flux(HeatMovingBoundary *moving, HeatMoment moment)
{
    const HeatLoad *load = &moving->flux;
    const bool by_face = is_by_face(&load->sampler);
    bool changed = false;
    moving->signs = 0;
    for (int64_t n = 0; n < load->count; n++) {
        const HeatLoadPlace *place = &load->places[n];
        const double value =
            moment.stages
                ? heat_profile_at_stage(&place->profile, moment.stages, moment.stage)
                : heat_formula_evaluate(load->sampler.formulas[0], place->at, moment.time);
        moving->signs |= moving->face_count > 0 ? heat_load_sign(value) : 0;
        changed |= assign(by_face ? &moving->faces[n]->supply : &moving->law->supply, value);
    }
    return !changed ? 0 : by_face ? HEAT_FACES_CHANGED : HEAT_LAWS_CHANGED;
}

unsigned heat_moving_set(HeatMovingBoundary *moving, HeatMoment moment)
{
    return set_temperature(moving, moment.time) | set_flux(moving, moment);
}
