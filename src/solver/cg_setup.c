/* What cg.c iterates on: its arrays, and the tables of conductances. */
#include "cg.h"

#include <stdlib.h>

void heat_cg_drop_levels(HeatCg *cg)
{
    heat_hierarchy_destroy(cg->levels);
    cg->levels = NULL;
    cg->z = (HeatSpan){0};
    heat_device_free(cg->op->domain->device, &cg->p); /* the set-up needs the room */
}

/* Turns the operator's table into that of kernels/cg.h. Returns its largest entry. */
static double adapt_table(const HeatGrid *grid, int kinds, double stage, double *table)
{
    double largest = 0;
    for (int n = 0; n < heat_table_length(kinds); n++) {
        const int axis = n / (kinds * kinds);
        if (axis == 3) {
            table[n] = stage > 0 ? table[n] / stage : 0;
        } else if (grid->count[axis] == 1) {
            table[n] = 0; /* along it, a cell's only neighbour is itself */
        }
        largest = fmax(largest, table[n]);
    }
    return largest;
}

static HeatForm choose_form(const HeatDomain *domain)
{
    const HeatCase *problem = domain->problem;
    if (!heat_case_has_kinds(problem)) {
        return HEAT_FORM_SOLID;
    }
    if (problem->material_count == 2 && !domain->device->info.is_gpu) {
        return HEAT_FORM_PAIR;
    }
    return problem->grid.dims == 3 ? HEAT_FORM_3D : HEAT_FORM_2D;
}

static void describe_network(HeatCg *cg, const double *table)
{
    const HeatCase *problem = cg->op->domain->problem;
    HeatCgArgs *args = &cg->args;
    args->network = (HeatNetwork){.layout = args->body.layout,
                                  .kinds = args->body.kinds,
                                  .dims = problem->grid.dims,
                                  .form = choose_form(cg->op->domain),
                                  .joined = heat_domain_unknowns(&problem->grid)};
    for (int n = 0; n < 4; n++) {
        args->solid[n] = table[n * args->body.kinds * args->body.kinds];
    }
    for (int axis = 0; axis < 3; axis++) {
        args->network.conductances[axis] = (float)(args->per_unit * args->solid[axis]);
        args->network.joined.lo[axis] -= problem->grid.periodic[axis];
        args->network.joined.hi[axis] += problem->grid.periodic[axis];
    }
    cg->grid.network = args->network;
}

HeatStatus heat_cg_set_stage(HeatCg *cg, double stage, HeatSpan anchor, HeatError *error)
{
    HeatDomain *domain = cg->op->domain;
    cg->anchor = anchor;
    if (cg->table.handle && stage == cg->args.body.time_step) {
        return HEAT_OK;
    }
    heat_cg_drop_levels(cg);
    heat_device_free(domain->device, &cg->table);
    heat_device_free(domain->device, &cg->grid.table);
    const int kinds = cg->args.body.kinds;
    const size_t count = (size_t)heat_table_length(kinds);
    double *table = heat_operator_tabulate(domain->problem, error);
    float *rounded = heat_allocate(count, sizeof *rounded, error);
    if (table && rounded) {
        const double largest = adapt_table(&domain->problem->grid, kinds, stage, table);
        cg->args.body.time_step = stage;
        cg->args.per_unit = largest > 0 ? 1 / largest : 1;
        describe_network(cg, table);
        for (size_t n = 0; n < count; n++) {
            rounded[n] = (float)(cg->args.per_unit * table[n]);
        }
        cg->table = heat_device_duplicate(domain->device, table, (int64_t)(count * sizeof *table));
        cg->grid.table =
            heat_device_duplicate(domain->device, rounded, (int64_t)(count * sizeof *rounded));
    }
    free(table);
    free(rounded);
    return heat_domain_agree(domain, error);
}

HeatStatus heat_cg_create(HeatOperator *op, HeatSpan field, HeatCg *cg, HeatError *error)
{
    HeatDomain *domain = op->domain;
    HeatDevice *device = domain->device;
    const HeatBlock *block = &domain->block;
    *cg = (HeatCg){.op = op, .field = field, .args.body = heat_operator_args(op)};
    cg->scalars = heat_device_allocate(device, sizeof(HeatCgScalars));
    cg->tangents =
        heat_device_allocate(device, op->surface.cell_count * (int64_t)sizeof(HeatTangent));
    cg->grid = (HeatFineGrid){.domain = domain,
                              .kinds = op->kinds,
                              .sinks = heat_block_allocate(device, block, sizeof(float)),
                              .wall_axes = heat_block_allocate(device, block, 1),
                              .b = heat_block_allocate(device, block, sizeof(double))};
    heat_halo_create(domain->transport, block, 1, sizeof(float), &cg->grid.halo, error);
    return heat_domain_agree(domain, error);
}

void heat_cg_destroy(HeatCg *cg)
{
    if (!cg->op) {
        return;
    }
    heat_cg_drop_levels(cg);
    HeatSpan *owned[] = {&cg->scalars,    &cg->table,          &cg->tangents, &cg->grid.table,
                         &cg->grid.sinks, &cg->grid.wall_axes, &cg->grid.b};
    for (int n = 0; n < HEAT_LENGTH(owned); n++) {
        heat_device_free(cg->op->domain->device, owned[n]);
    }
    heat_halo_destroy(cg->grid.halo);
    *cg = (HeatCg){0};
}

int64_t heat_cg_estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    const int64_t cell_bytes = sizeof(double) + 2 * sizeof(float) + 1;
    return block->items * cell_bytes + heat_hierarchy_estimate_bytes(problem, block);
}
