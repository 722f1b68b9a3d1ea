/* The operator's assembled format, which holds any case: a conductance for each face and a capacity
 * for each cell, made on the device by kernels/assembly.h. */
#include "operator/formats/stored.h"

#include <stdlib.h>

static int plane_count(const HeatCase *problem, const HeatBlock *block)
{
    return block->dims + !heat_case_is_steady(problem);
}

int64_t heat_assembled_bytes(const HeatCase *problem, const HeatBlock *block)
{
    return plane_count(problem, block) * block->items * (int64_t)sizeof(double);
}

static void list_factors(HeatOperator *op, HeatError *error)
{
    const HeatDomain *domain = op->domain;
    const HeatBox stored = domain->block.stored;
    const int64_t length = heat_box_axes_length(stored) + 3;
    HeatAxisFactors *factors = heat_allocate((size_t)length, sizeof *factors, error);
    int64_t count = 0;
    for (int axis = 0; factors && axis < 3; axis++) {
        op->assembly.args.factors[axis] = count - stored.lo[axis];
        /* An axis that was left out has no ghost, but it has a high face. */
        const int64_t end = stored.hi[axis] + (axis >= domain->block.dims);
        for (int64_t index = stored.lo[axis]; index < end; index++) {
            factors[count++] = heat_axis_factors(&domain->problem->grid, axis, index);
        }
    }
    op->assembly.factors = HEAT_DUPLICATE(domain->device, HeatAxisFactors, factors, count);
    free(factors);
}

static void list_properties(HeatOperator *op)
{
    const HeatCase *problem = op->domain->problem;
    HeatProperties properties[HEAT_MAX_KINDS + 1] = {0};
    for (int kind = 0; kind < problem->material_count; kind++) {
        const HeatMaterial *material = &problem->materials[kind];
        for (int axis = 0; axis < 3; axis++) {
            properties[kind].conductivity[axis] = heat_kind_conductivity(problem, kind, axis);
        }
        properties[kind].capacity = material->density * material->specific_heat;
    }
    op->assembly.properties =
        HEAT_DUPLICATE(op->domain->device, HeatProperties, properties, op->args.kinds);
}

static void list_contacts(HeatOperator *op)
{
    HeatDomain *domain = op->domain;
    HeatAssembly *assembly = &op->assembly;
    if (!domain->problem->contacts) {
        return;
    }
    const int64_t count = assembly->args.contacts = domain->problem->material_count;
    assembly->contacts =
        HEAT_DUPLICATE(domain->device, double, domain->problem->contacts, count *count);
    assembly->args.slants = op->slants.count;
    assembly->slants =
        HEAT_DUPLICATE(domain->device, HeatSlant, op->slants.faces, op->slants.count);
    for (int axis = 0; axis < 3; axis++) {
        assembly->args.given_axis[axis] = domain->given_axis[axis];
    }
}

/* Makes the table, ghosts included. */
static void assemble(const HeatOperator *op)
{
    const HeatAssembly *assembly = &op->assembly;
    HEAT_LAUNCH(op->domain->device, assemble, &assembly->args, assembly->args.stored,
                .kinds = op->kinds, .properties = assembly->properties,
                .factors = assembly->factors, .contacts = assembly->contacts,
                .slants = assembly->slants, .table = op->table);
}

static HeatStatus create(HeatOperator *op, HeatSource stored_kinds, double time, HeatError *error)
{
    HEAT_TRY(heat_stored_create(op, stored_kinds, time, error));
    const HeatCase *problem = op->domain->problem;
    const HeatBlock *block = &op->domain->block;
    HeatAssemblyArgs *args = &op->assembly.args;
    *args = (HeatAssemblyArgs){.layout = block->layout,
                               .stored = block->stored,
                               .plane = block->items,
                               .dims = block->dims,
                               .has_capacities = !heat_case_is_steady(problem),
                               .is_arithmetic = problem->arithmetic_mean};
    for (int axis = 0; axis < block->dims; axis++) {
        args->joins |= (problem->grid.count[axis] > 1) << axis;
    }
    op->args.plane = block->items;
    op->args.capacities = args->has_capacities ? block->dims * block->items : 0;
    op->table =
        HEAT_ALLOCATE(op->domain->device, double, plane_count(problem, block) * block->items);
    list_factors(op, error);
    list_properties(op);
    list_contacts(op);
    if (error->status == HEAT_OK) {
        assemble(op);
    }
    return heat_domain_agree(op->domain, error);
}

static void launch_cells(void *context, HeatBox box, HeatQueue queue, int part)
{
    (void)part;
    const HeatStoredStep *step = context;
    HeatLaunch *launch = HEAT_LAUNCH_OF_FORM(material_steps, 3 + step->args.body.is_jacobi,
                                             &step->args, box, HEAT_STEP_OF(step));
    launch->queue = queue;
    heat_device_launch(step->op->domain->device, launch);
}

static void take_step(const HeatOperator *op, HeatWeights weights, int steps,
                      HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    (void)steps; /* always 1 */
    heat_stored_step(op, weights, from, to, launch_cells);
}

const HeatFormat heat_format_assembled = {
    .create = create, .step = take_step, HEAT_STORED_FUNCTIONS};
