/* What can be said of the sources from the case alone, before any is built: see power.h. */
#include "operator/sources/power.h"

bool heat_power_varies(const HeatCase *problem)
{
    bool varies = false;
    for (int n = 0; n < problem->source_count; n++) {
        const HeatPowerSource *source = &problem->sources[n];
        varies |= source->scale.uses || source->power.uses & HEAT_USES_T || source->beam ||
                  (source->floorplan && source->floorplan->row_count > 1);
    }
    return varies;
}

bool heat_power_is_local(const HeatCase *problem)
{
    const HeatBox grid = heat_grid_box(&problem->grid);
    int64_t room = problem->solve.method == HEAT_EXPLICIT ? heat_parts(heat_box_count(grid), 4) : 0;
    for (int n = 0; n < problem->source_count && room > 0; n++) {
        room -= problem->sources[n].power.uses & HEAT_USES_T
                    ? room
                    : heat_source_count_cells(problem, n, grid);
    }
    return room > 0;
}

int64_t heat_power_estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    const int64_t listed = sizeof(HeatHeatedCell);
    const bool has_total = problem->source_count > 0 && !heat_power_is_local(problem);
    const bool varies = heat_power_varies(problem);
    int64_t bytes = has_total ? block->items * (int64_t)sizeof(double) : 0;
    int64_t values = 0; /* in the plan, for a step */
    for (int n = 0; n < problem->source_count; n++) {
        const HeatPowerSource *source = &problem->sources[n];
        const int64_t cells = heat_source_count_cells(problem, n, block->owned);
        bytes += source->floorplan ? cells * listed : 0;
        if (varies || !has_total) {
            bytes += cells * (heat_source_is_wide(problem, n) ? (int64_t)sizeof(double) : listed);
        }
        if (source->power.uses & HEAT_USES_T) {
            bytes += heat_field_load_bytes(&source->power, cells);
        }
        values += source->beam ? 200 : 1;
    }
    const int64_t steps = varies && problem->solve.method == HEAT_EXPLICIT ? HEAT_PLANNED_STEPS : 1;
    return bytes + heat_least(steps * values, HEAT_PLANNED_VALUES) * (int64_t)sizeof(double);
}

typedef struct {
    HeatBoxVisitor *visit;
    void *context;
} BoxVisit;

static void visit_tile(void *context, HeatBox tile, bool is_cut)
{
    (void)is_cut;
    const BoxVisit *boxes = context;
    boxes->visit(boxes->context, tile);
}

void heat_power_visit_fixed(const HeatCase *problem, HeatBoxVisitor *visit, void *context)
{
    BoxVisit boxes = {visit, context};
    for (int n = 0; n < problem->source_count; n++) {
        heat_source_tile(problem, n, heat_grid_box(&problem->grid), visit_tile, &boxes);
    }
}

void heat_power_visit_moving(const HeatCase *problem, double start, double end,
                             HeatBoxVisitor *visit, void *context)
{
    for (int n = 0; n < problem->source_count; n++) {
        if (problem->sources[n].beam) {
            heat_beam_visit_boxes(problem->sources[n].beam, &problem->grid, start, end, visit,
                                  context);
        }
    }
}

double heat_power_next_switch(const HeatCase *problem, double from, double to)
{
    for (int n = 0; n < problem->source_count; n++) {
        const HeatPowerSource *source = &problem->sources[n];
        to = source->beam ? heat_beam_next_switch(source->beam, from, to) : to;
        to = source->floorplan ? heat_floorplan_next_switch(source->floorplan, from, to) : to;
    }
    return to;
}

HeatStatus heat_power_review_beam(const HeatDomain *domain, int index, HeatError *error)
{
    const HeatGrid *grid = &domain->problem->grid;
    const HeatBeam *beam = domain->problem->sources[index].beam;
    const HeatSourceName name = heat_source_name(domain->problem, index);
    int narrow = -1;
    for (int axis = grid->dims - 1; axis >= 0; axis--) {
        const double lengths = beam->sigma[axis] / heat_grid_length(grid, axis);
        if (grid->periodic[axis] && lengths > 1000) {
            return heat_fail(
                error, HEAT_BAD_INPUT,
                "%s.beam.sigma: is over 1000 times the periodic grid's length along %c", name.chars,
                'x' + axis);
        }
        narrow = !grid->periodic[axis] && lengths > 1 ? axis : narrow;
    }
    if (narrow >= 0) {
        heat_tell(
            &domain->listener,
            "%s.beam.sigma: %g m is more than the grid's length along %c, so much of the heat "
            "falls outside and is lost",
            name.chars, beam->sigma[narrow], 'x' + narrow);
    }
    const double *at = domain->listener.hear ? heat_beam_find_outside(beam, grid) : NULL;
    if (at) {
        const bool is_below = grid->dims == 3 && at[2] < heat_grid_coordinate(grid, 2, 0);
        heat_tell(&domain->listener,
                  "%s.beam.path: lies outside the grid at x = %g, y = %g, z = %g, and what heat "
                  "falls outside is lost. %s",
                  name.chars, at[0], at[1], at[2],
                  is_below ? "A beam heats what is below its z: see grid.origin"
                           : "A path is in metres");
    }
    return HEAT_OK;
}
