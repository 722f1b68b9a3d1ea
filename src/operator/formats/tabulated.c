/* The operator's tabulated format, for equal cells whose properties are constant: a table of the
 * conductances between kinds. */
#include "operator/formats/ordinary.h"
#include "operator/formats/stored.h"
#include "operator/formats/uniform.h"
#include "operator/materials/melting.h"
#include "operator/passes/passes.h"

#include <stdlib.h>

/* Along an axis of one cell, its only neighbour is itself. Only a sweep counts that in its
 * diagonal. */
static void tabulate(const HeatCase *problem, int width, double *table)
{
    const HeatMethod method = problem->solve.method;
    const bool sweeps = method == HEAT_JACOBI || method == HEAT_EXPLICIT;
    double *inverse_capacities = table + heat_face_of_kinds(width, 3, 0, 0);
    for (int kind = 0; kind < problem->material_count; kind++) {
        for (int axis = 0; axis < 3; axis++) {
            const bool joins = sweeps || problem->grid.count[axis] > 1;
            for (int other = 0; joins && other < problem->material_count; other++) {
                table[heat_face_of_kinds(width, axis, kind, other)] =
                    heat_face_conductance(problem, kind, other, axis);
            }
        }
        inverse_capacities[kind] = 1 / heat_kind_capacity(problem, kind);
        inverse_capacities[width + kind] = heat_kind_capacity(problem, kind);
    }
}

static void tabulate_melting(HeatOperator *op, double *rows)
{
    const HeatCase *problem = op->domain->problem;
    for (int kind = 0; kind < op->args.kinds; kind++) {
        const HeatMelt melt = heat_kind_melt(problem, kind);
        *rows++ = melt.solidus;
        *rows++ = melt.liquidus;
        *rows++ = melt.latent;
        op->args.solidus = fmin(op->args.solidus, melt.solidus);
    }
}

static HeatStatus create(HeatOperator *op, HeatSource stored_kinds, double time, HeatError *error)
{
    HEAT_TRY(heat_stored_create(op, stored_kinds, time, error));
    const int width = op->args.kinds;
    double *table = heat_allocate((size_t)heat_table_length(width), sizeof *table, error);
    if (table) {
        tabulate(op->domain->problem, width, table);
        op->args.capacities = heat_face_of_kinds(width, 3, 0, 0) + width;
        tabulate_melting(op, table + op->args.capacities + width);
        op->table = HEAT_DUPLICATE(op->domain->device, double, table, heat_table_length(width));
        for (int axis = 0; axis < 3; axis++) {
            op->args.conductances[axis] = table[heat_face_of_kinds(width, axis, 0, 0)];
        }
    }
    free(table);
    if (op->domain->problem->solve.method == HEAT_EXPLICIT) {
        heat_ordinary_create(op, error);
    }
    return heat_domain_agree(op->domain, error);
}

static HeatStatus prepare_field(const HeatOperator *op, HEAT_ARRAY(double) field, HeatError *error)
{
    return op->ordinary.are_uniform ? heat_uniform_write_walls(op, field, error) : error->status;
}

static void launch_cells(void *context, HeatBox box, HeatQueue queue, int part)
{
    (void)part;
    const HeatStoredStep *step = context;
    HeatDevice *device = step->op->domain->device;
    const int dims = step->op->domain->block.dims;
    const bool is_cpu = device->info.is_host_memory && !device->info.is_gpu;
    const bool marches = dims > 1 && !is_cpu && !heat_box_is_empty(box);
    const bool is_jacobi = step->args.body.is_jacobi;
    const bool is_both = step->op->ordinary.are_uniform;
    const HeatMarchArgs march = heat_march_plan(step->args, box);
    HeatLaunch *launch =
        marches ? HEAT_LAUNCH_OF_FORM(march, 4 * is_both + 2 * is_jacobi + (dims == 3), &march,
                                      heat_march_points(march, dims), HEAT_STEP_OF(step))
                : HEAT_LAUNCH_OF_FORM(material_steps,
                                      is_both     ? 5
                                      : is_jacobi ? 2
                                                  : dims == 3,
                                      &step->args, box, HEAT_STEP_OF(step));
    launch->queue = queue;
    heat_device_launch(device, launch);
}

static void take_step(const HeatOperator *op, HeatWeights weights, int steps,
                      HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    if (heat_passes_are_blocked(op)) {
        heat_passes_take(op, weights, steps, from, to, NULL);
    } else {
        heat_stored_step(op, weights, from, to, launch_cells);
    }
}

const HeatFormat heat_format_tabulated = {
    .create = create, .prepare_field = prepare_field, .step = take_step, HEAT_STORED_FUNCTIONS};
