#include "operator/surface/moving.h"

#include <stddef.h>

/* Where a member of item n lies, with the array taken as one of doubles. */
#define SLOT(Item, n, member) \
    (((n) * (int64_t)sizeof(Item) + (int64_t)offsetof(Item, member)) / (int64_t)sizeof(double))

static const HeatExpression *temperature_of(const HeatWall *wall)
{
    return wall->type == HEAT_WALL_TEMPERATURE ? &wall->temperature : &wall->ambient;
}

static bool moves_by_face(const HeatExpression *expression)
{
    return expression->uses & HEAT_USES_T && expression->uses & HEAT_USES_SPACE;
}

static HeatLoadRegion region_of(const HeatGrid *grid, int boundary)
{
    const HeatBox cells = heat_domain_unknowns(grid);
    const double count = (double)heat_box_count(cells);
    const bool is_wall = boundary < HEAT_WALL_COUNT;
    HeatLoadRegion region = {.places = is_wall
                                           ? count / (double)heat_box_extent(cells, boundary / 2)
                                           : pow(count, 1 - 1.0 / grid->dims),
                             .is_filled = is_wall};
    if (is_wall) {
        const HeatBox layer = heat_box_face(cells, boundary, false);
        const int64_t last[3] = {layer.hi[0] - 1, layer.hi[1] - 1, layer.hi[2] - 1};
        heat_boundary_place(grid, layer.lo, boundary, region.lo);
        heat_boundary_place(grid, last, boundary, region.hi);
    }
    for (int axis = 0; axis < grid->dims && !is_wall; axis++) {
        region.lo[axis] = heat_grid_coordinate(grid, axis, -0.5);
        region.hi[axis] = heat_grid_coordinate(grid, axis, (double)grid->count[axis] - 0.5);
    }
    return region;
}

HeatStatus heat_moving_create(HeatDomain *domain, int boundary, int64_t face_count, HeatFaceLaw law,
                              HeatMovingBoundary *moving, HeatError *error)
{
    const HeatWall *wall = heat_case_boundary(domain->problem, boundary);
    const HeatExpression *temperature = temperature_of(wall);
    const HeatLoadRegion region = region_of(&domain->problem->grid, boundary);
    *moving = (HeatMovingBoundary){domain, boundary, face_count, .law = law};
    if (moves_by_face(&wall->flux)) {
        heat_field_load_create(domain, &wall->flux, region, face_count, &moving->face_flux, error);
    } else if (wall->flux.uses & HEAT_USES_T) {
        heat_load_create(domain, &wall->flux, 1, &moving->flux, error);
    }
    if (moves_by_face(temperature)) {
        heat_field_load_create(domain, temperature, region, face_count, &moving->face_temperature,
                               error);
    }
    const HeatExpression *sampled[] = {temperature, &wall->convection, &wall->emissivity};
    for (int n = 0; n < HEAT_LENGTH(sampled); n++) {
        if ((sampled[n]->uses & (HEAT_USES_T | HEAT_USES_TEMPERATURE)) == HEAT_USES_T) {
            heat_lag_create(domain, sampled[n], moves_by_face(sampled[n]) ? face_count : 1,
                            &moving->lags[n], error);
        }
    }
    return error->status;
}

void heat_moving_add_face(HeatMovingBoundary *moving, int64_t face, const double at[3])
{
    for (int n = 0; n < HEAT_LENGTH(moving->lags); n++) {
        heat_lag_offer_place(&moving->lags[n], at);
    }
    if (moving->face_flux.domain) {
        heat_field_load_add(&moving->face_flux, at, SLOT(HeatFace, face, supply));
    }
    if (moving->face_temperature.domain) {
        heat_field_load_add(&moving->face_temperature, at, SLOT(HeatFace, face, temperature));
    }
}

HeatStatus heat_moving_upload(HeatMovingBoundary *moving, HeatError *error)
{
    HEAT_TRY(moving->face_flux.domain ? heat_field_load_upload(&moving->face_flux, error)
                                      : HEAT_OK);
    return moving->face_temperature.domain
               ? heat_field_load_upload(&moving->face_temperature, error)
               : HEAT_OK;
}

void heat_moving_destroy(HeatMovingBoundary *moving)
{
    heat_load_destroy(&moving->flux);
    heat_field_load_destroy(&moving->face_flux);
    heat_field_load_destroy(&moving->face_temperature);
    for (int n = 0; n < HEAT_LENGTH(moving->lags); n++) {
        heat_lag_destroy(&moving->lags[n]);
    }
}

int64_t heat_moving_bytes(const HeatWall *wall, int64_t face_count)
{
    const HeatExpression *values[] = {&wall->flux, temperature_of(wall)};
    int64_t bytes = heat_boundary_law_varies(wall)
                        ? face_count * (int64_t)(sizeof(HeatVaryingFace) + sizeof(HeatFaceLaw))
                        : 0;
    for (int n = 0; n < HEAT_LENGTH(values); n++) {
        bytes += moves_by_face(values[n]) ? heat_field_load_bytes(values[n], face_count) : 0;
    }
    return bytes;
}

bool heat_moving_begin_step(HeatMovingBoundary *moving, double start, double end)
{
    for (int n = 0; n < HEAT_LENGTH(moving->lags); n++) {
        heat_lag_check_step(&moving->lags[n], start, end);
    }
    if (moving->flux.domain) {
        heat_load_begin_step(&moving->flux, start, end);
    }
    if (moving->face_flux.domain) {
        heat_field_load_begin_step(&moving->face_flux, start, end);
    }
    return (moving->flux.moves || moving->face_flux.enclosure.moves) && moving->face_count > 0;
}

void heat_moving_warn(HeatMovingBoundary *moving)
{
    const HeatListener *listener = &moving->domain->listener;
    const HeatWall *wall = heat_case_boundary(moving->domain->problem, moving->boundary);
    const char *section = heat_boundary_section(moving->boundary);
    HeatLoad *flux = moving->flux.domain ? &moving->flux : &moving->face_flux.on_host;
    const double time = flux->domain ? heat_load_take_doubt(flux) : NAN;
    if (!isnan(time)) {
        heat_tell(listener, "%s.%s.flux: " HEAT_LOAD_DOUBT, section, wall->name, time);
    }
    const char *keys[] = {wall->type == HEAT_WALL_TEMPERATURE ? "temperature" : "ambient",
                          "convection", "radiation"};
    const char *units[] = {" K", " W/(m² K)", ""};
    for (int n = 0; n < HEAT_LENGTH(keys); n++) {
        const double missed = moving->lags[n].domain ? heat_lag_take_miss(&moving->lags[n]) : 0;
        if (missed > 0) {
            heat_tell(listener,
                      "%s.%s.%s: the time step is too long to follow it, and misses %.3g%s of its "
                      "change: shorten solve.time_step",
                      section, wall->name, keys[n], missed, units[n]);
        }
    }
}

/* The value travels in a kernel's arguments, since an upload would have to be waited for. */
static void set_law(HeatMovingBoundary *moving, HEAT_ARRAY(HeatFaceLaw) laws, int64_t slot,
                    double *value, double now)
{
    if (*value != now && moving->face_count > 0) {
        const HeatFillArgs args = {.value = now};
        HEAT_LAUNCH(moving->domain->device, fill, &args, heat_box_of_cell(slot, 0, 0),
                    .to = HEAT_AS(double, laws.span));
    }
    *value = now;
}

void heat_moving_set(HeatMovingBoundary *moving, HeatMoment moment, HEAT_ARRAY(HeatFace) faces,
                     HEAT_ARRAY(HeatFaceLaw) laws)
{
    const double anywhere[3] = {0};
    HeatFaceLaw *law = &moving->law;
    if (moving->face_temperature.domain) {
        heat_field_load_set(&moving->face_temperature, (HeatMoment){.time = moment.time},
                            HEAT_AS(double, faces.span));
    } else if (moving->lags[0].domain) {
        set_law(moving, laws, SLOT(HeatFaceLaw, moving->boundary, temperature), &law->temperature,
                heat_sampler_at(&moving->lags[0].sampler, anywhere, moment.time));
    }
    if (moving->face_flux.domain) {
        heat_field_load_set(&moving->face_flux, moment, HEAT_AS(double, faces.span));
        moving->signs = moving->face_flux.enclosure.signs;
    } else if (moving->flux.domain) {
        set_law(moving, laws, SLOT(HeatFaceLaw, moving->boundary, supply), &law->supply,
                moment.stages ? heat_profile_at_stage(&moving->flux.places->profile, moment.stages,
                                                      moment.stage)
                              : heat_sampler_at(&moving->flux.sampler, anywhere, moment.time));
        moving->signs = heat_load_sign(law->supply);
    }
    moving->signs = moving->face_count > 0 ? moving->signs : 0;
}
