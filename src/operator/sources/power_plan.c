/* Working out the sources of steps ahead: see power.h. */
#include "operator/sources/power.h"

#include <stdlib.h>
#include <string.h>

/* Room for `count` more values, or NULL with the device failed, since nothing can go on. */
static double *extend(const HeatPower *power, int64_t count)
{
    HeatPowerPlan *plan = power->plan;
    if (!HEAT_RESERVE(plan->values, plan->capacity, plan->length + count,
                      &power->domain->device->error)) {
        return NULL;
    }
    plan->length += count;
    return plan->values + plan->length - count;
}

static void upload(const HeatPower *power, HeatQueue queue)
{
    HeatDevice *device = power->domain->device;
    HeatPowerPlan *plan = power->plan;
    const int64_t bytes = plan->length * (int64_t)sizeof(double);
    if (bytes > plan->on_device.bytes) {
        heat_device_wait(device, HEAT_QUEUE_MAIN);
        heat_device_free(device, &plan->on_device.span);
        plan->on_device = HEAT_ALLOCATE(device, double, plan->length + plan->length / 8);
        queue = HEAT_QUEUE_MAIN; /* which clears it */
    }
    heat_device_upload(device, queue, plan->on_device.span, plan->values, bytes);
    heat_device_wait(device, queue);
}

/* ---- Fixed sources ---- */

static void add_scales(HeatPower *power, HeatPlannedStep *step, const HeatPlannedStep *last)
{
    HeatPowerPlan *plan = power->plan;
    step->scales = plan->length;
    double *amplitudes = extend(power, power->term_count);
    for (int n = 0; amplitudes && n < power->term_count; n++) {
        amplitudes[n] = power->terms[n].factor * power->terms[n].scale;
    }
    if (amplitudes && last &&
        !memcmp(amplitudes, plan->values + last->scales, (size_t)power->term_count * 8)) {
        plan->length = step->scales;
        step->scales = last->scales;
    }
}

static bool share_rows(const HeatCase *problem, double start, double end)
{
    bool are_shared = true;
    for (int n = 0; n < problem->source_count && are_shared; n++) {
        const HeatFloorplan *floorplan = problem->sources[n].floorplan;
        are_shared = !floorplan || heat_floorplan_row(floorplan, start, end) >= 0;
    }
    return are_shared;
}

/* After the blocks' amplitudes come the watts of each source that is a floorplan. */
static void add_blocks(HeatPower *power, HeatPlannedStep *step, const HeatPlannedStep *last)
{
    const HeatCase *problem = power->domain->problem;
    if (last && share_rows(problem, last->start, step->end)) {
        step->blocks = last->blocks;
        return;
    }
    step->blocks = power->plan->length;
    double *amplitudes = extend(power, power->chips.count + power->term_count);
    for (int n = 0, block = 0; amplitudes && n < power->term_count; n++) {
        const HeatFloorplan *floorplan = problem->sources[n].floorplan;
        double *watts = &amplitudes[power->chips.count + n];
        *watts = 0;
        if (!floorplan) {
            continue;
        }
        heat_floorplan_watts(floorplan, step->start, step->end, power->plan->stage_offset,
                             amplitudes + block);
        for (const int end = block + floorplan->block_count; block < end; block++) {
            *watts += amplitudes[block];
            amplitudes[block] /= power->chips.volumes[block];
        }
    }
}

/* ---- Beams ---- */

typedef struct {
    const HeatPower *power;
    int source;
    int64_t base;              /* the length of the plan before the step's strokes */
    HeatPlannedVisitor *visit; /* if given, a full plan goes to it; else that overflows */
    void *context;
} Gathering;

static void hand_over(const Gathering *gathering)
{
    HeatPowerPlan *plan = gathering->power->plan;
    upload(gathering->power, HEAT_QUEUE_MAIN);
    for (int n = 0; n < plan->stroke_count; n++) {
        gathering->visit(gathering->context, &plan->strokes[n]);
    }
    plan->stroke_count = 0;
    plan->length = gathering->base;
}

static bool reaches(const HeatDomain *domain, HeatBox box)
{
    const HeatBox laps = heat_grid_laps(&domain->problem->grid, box);
    HEAT_FOR_CELLS (laps, i, j, k) {
        const HeatBox part = heat_grid_image(&domain->problem->grid, box, i, j, k);
        if (!heat_box_is_empty(heat_box_intersect(part, domain->solved))) {
            return true;
        }
    }
    return false;
}

static void add_stroke(void *context, const HeatStroke *stroke)
{
    const Gathering *gathering = context;
    HeatPowerPlan *plan = gathering->power->plan;
    if (!reaches(gathering->power->domain, stroke->box)) {
        return;
    }
    if (plan->stroke_count == HEAT_PLANNED_STROKES ||
        plan->length - gathering->base > HEAT_PLANNED_VALUES) {
        plan->overflows = true;
        if (!gathering->visit) {
            return;
        }
        hand_over(gathering);
    }
    const HeatPlannedStroke planned = {stroke->box, plan->length, gathering->source,
                                       stroke->products};
    double *vectors =
        extend(gathering->power, stroke->products * heat_box_axes_length(stroke->box));
    if (vectors) {
        heat_stroke_tabulate(stroke, vectors);
        plan->strokes[plan->stroke_count++] = planned;
    }
}

static void gather(Gathering *gathering, const HeatPlannedStep *step)
{
    const HeatCase *problem = gathering->power->domain->problem;
    gathering->base = gathering->power->plan->length;
    for (gathering->source = 0; gathering->source < problem->source_count; gathering->source++) {
        const HeatBeam *beam = problem->sources[gathering->source].beam;
        if (beam) {
            heat_beam_trace(beam, &problem->grid, step->start, step->end,
                            gathering->power->plan->stage_offset, add_stroke, gathering);
        }
    }
}

void heat_power_visit_strokes(const HeatPower *power, HeatPlannedVisitor *visit, void *context)
{
    const HeatPlannedStep *step = &power->plan->steps[power->step];
    for (int n = step->first_stroke; n < step->end_stroke; n++) {
        visit(context, &power->plan->strokes[n]);
    }
    if (power->plan->overflows) {
        Gathering gathering = {power, .visit = visit, .context = context};
        gather(&gathering, step);
        hand_over(&gathering);
    }
}

/* ---- Steps ---- */

static void clear(HeatPower *power, double stage_offset)
{
    HeatPowerPlan *plan = power->plan;
    plan->length = plan->step_count = plan->stroke_count = power->step = 0;
    plan->overflows = power->is_planned = false;
    plan->stage_offset = stage_offset;
}

/* Returns whether there is room for more. A step that overflows is kept only if it is the first. */
static bool add_step(HeatPower *power, double start, double end)
{
    HeatPowerPlan *plan = power->plan;
    HeatPlannedStep *step = &plan->steps[plan->step_count];
    const HeatPlannedStep *last = plan->step_count > 0 ? step - 1 : NULL;
    *step = (HeatPlannedStep){start, end, .first_stroke = plan->stroke_count};
    add_scales(power, step, last);
    if (power->chips.count > 0) {
        add_blocks(power, step, last);
    }
    Gathering gathering = {.power = power};
    if (power->has_beams) {
        gather(&gathering, step);
    }
    const bool overflows = plan->overflows;
    if (overflows) {
        plan->stroke_count = step->first_stroke;
        plan->length = gathering.base;
        plan->overflows = !last;
    }
    step->end_stroke = plan->stroke_count;
    plan->step_count += !overflows || !last;
    return !overflows && plan->step_count < HEAT_PLANNED_STEPS &&
           plan->length < HEAT_PLANNED_VALUES;
}

void heat_power_plan_stage(HeatPower *power, double start, double end, double stage_offset)
{
    clear(power, stage_offset);
    add_step(power, start, end);
    upload(power, HEAT_QUEUE_MAIN);
}

int heat_power_plan(HeatPower *power, const double *times, int steps, HeatQueue queue)
{
    heat_device_flush(power->domain->device);
    clear(power, 0);
    bool has_room = true;
    for (int step = 0; step < steps && has_room; step++) {
        for (int n = 0; n < power->term_count; n++) {
            HeatPowerTerm *term = &power->terms[n];
            if (term->scaling.count) {
                heat_load_begin_step(&term->scaling, times[step], times[step + 1]);
                term->scale = term->scaling.places->profile.mean;
            }
        }
        has_room = add_step(power, times[step], times[step + 1]);
    }
    upload(power, queue);
    power->step = -1;
    power->is_planned = true;
    return power->plan->step_count;
}

bool heat_power_needs_plan(const HeatPower *power, double start)
{
    return power->varies && !(power->is_planned && power->step + 1 < power->plan->step_count &&
                              power->plan->steps[power->step + 1].start == start);
}
