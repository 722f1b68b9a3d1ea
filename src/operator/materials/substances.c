#include "operator/operator.h"

#include "operator/vectors.h"

#include <stdlib.h>

bool heat_substances_need_assembly(const HeatCase *problem)
{
    return heat_case_follows_temperature(problem) &&
           (problem->solve.method != HEAT_EXPLICIT || heat_case_properties_vary(problem));
}

static HeatStatus add_material(HeatSubstances *all, const HeatMaterial *material,
                               HeatSubstance *substance, HeatError *error)
{
    const HeatMelt melt = heat_material_melt(material);
    const bool has_range = melt.liquidus > melt.solidus;
    substance->weight = 1;
    substance->point = has_range ? HEAT_NO_MELT : melt;
    for (int axis = 0; axis < 3; axis++) {
        const HeatPiecewiseRecipe recipe = {&material->properties[axis],
                                            material->conductivity[axis],
                                            material->typical_temperature, .may_vanish = true};
        HeatPiecewise *own = &substance->conductivity[all->solved_axis[axis]];
        if (axis > 0 && heat_material_is_isotropic(material)) {
            *own = substance->conductivity[all->solved_axis[0]];
        } else {
            HEAT_TRY(heat_piecewise_add(&all->list, recipe, own, error));
        }
    }
    const HeatPiecewiseRecipe recipe = {
        &material->properties[HEAT_SPECIFIC_HEAT],
        material->specific_heat,
        material->typical_temperature,
        .from = melt.solidus,
        .to = melt.liquidus,
        .added = has_range ? melt.latent / (melt.liquidus - melt.solidus) : 0};
    return heat_piecewise_add(&all->list, recipe, &substance->capacity, error);
}

static HeatStatus list_substances(HeatOperator *op, HeatError *error)
{
    const HeatDomain *given = op->domain->as_given;
    const HeatCase *problem = given->problem;
    HeatSubstances *all = &op->substances;
    const int kinds = heat_kind_outside(problem) + 1;
    all->by_kind = heat_allocate((size_t)kinds, sizeof *all->by_kind, error);
    all->visited = heat_allocate((size_t)kinds, sizeof *all->visited, error);
    if (!all->by_kind || !all->visited) {
        return HEAT_FAILED;
    }
    all->solved_axis = given->solved_axis;
    for (int kind = 0; kind < kinds; kind++) {
        const HeatMaterial *material =
            kind < problem->material_count ? &problem->materials[kind] : &(HeatMaterial){0};
        all->visited[kind] = (HeatVisited){.low = INFINITY, .high = -INFINITY};
        all->capacity_varies |=
            material->properties[HEAT_SPECIFIC_HEAT].uses && !heat_case_is_steady(problem);
        all->conductivity_varies |= heat_material_conductivity_varies(material);
        HEAT_TRY(add_material(all, material, &all->by_kind[kind], error));
    }
    all->reduction = heat_reduction_create(op->domain);
    all->substances = HEAT_DUPLICATE(given->device, HeatSubstance, all->by_kind, kinds);
    all->pieces = HEAT_DUPLICATE(given->device, HeatPolynomial, all->list.pieces, all->list.count);
    return HEAT_OK;
}

static void keep_typical(HeatOperator *op, HeatError *error)
{
    HeatDevice *device = op->domain->device;
    HeatSubstances *all = &op->substances;
    const int planes = op->args.dims + !heat_case_is_steady(op->domain->problem);
    all->typical = HEAT_ALLOCATE(device, double, planes * op->args.plane);
    heat_copy_items(op->domain, planes * op->args.plane, op->table, all->typical);
    const HeatCase *problem = op->domain->problem;
    for (int axis = 0; axis < 3 && heat_grid_is_plain(&problem->grid); axis++) {
        op->args.conductances[axis] =
            problem->grid.count[axis] > 1 ? heat_face_conductance(problem, 0, 0, axis) : 0;
    }

    HeatHalfCell *halves = heat_allocate((size_t)op->surface.face_count + 1, sizeof *halves, error);
    if (halves) {
        for (int64_t f = 0; f < op->surface.face_count; f++) {
            halves[f].typical = op->surface.faces[f].inner;
        }
        all->halves = HEAT_DUPLICATE(device, HeatHalfCell, halves, op->surface.face_count);
    }
    free(halves);
}

HeatStatus heat_substances_create(HeatOperator *op, HeatError *error)
{
    const HeatCase *problem = op->domain->problem;
    if (!heat_case_melts(problem) && !heat_case_properties_vary(problem)) {
        return HEAT_OK;
    }
    if (list_substances(op, error) == HEAT_OK && heat_substances_need_assembly(problem)) {
        keep_typical(op, error);
    }
    return heat_domain_agree(op->domain, error);
}

void heat_substances_destroy(HeatOperator *op)
{
    HeatSubstances *all = &op->substances;
    HEAT_FREE_ALL(op->domain->device, &all->substances.span, &all->pieces.span, &all->typical.span,
                  &all->halves.span);
    if (all->reduction.domain) {
        heat_reduction_destroy(&all->reduction);
    }
    heat_piece_list_free(&all->list);
    free(all->by_kind);
    free(all->visited);
    *all = (HeatSubstances){0};
}

#define FACES_OF(op, field_)                                                            \
    HEAT_SUBSTANCES_OF(op), .field = (field_), .properties = (op)->assembly.properties, \
        .factors = (op)->assembly.factors, .typical = (op)->substances.typical,         \
        .table = (op)->table

static void fill_faces(const HeatOperator *op, HEAT_ARRAY(double) field, bool is_weighted)
{
    const HeatFollowArgs args = {op->assembly.args, is_weighted, -1};
    HeatLaunch *launch =
        HEAT_LAUNCH_OF(follow_faces, &args, args.faces.stored, FACES_OF(op, field));
    launch->result = op->substances.reduction.tallies.span; /* of no use */
    heat_device_launch(op->domain->device, launch);
}

void heat_substances_follow_faces(const HeatOperator *op, HEAT_ARRAY(double) field)
{
    if (op->substances.conductivity_varies) {
        fill_faces(op, field, false);
    }
}

double heat_substances_weigh(HeatOperator *op, HEAT_ARRAY(double) field)
{
    const HeatFollowArgs measured = {op->assembly.args, false, 0};
    HeatSubstances *all = &op->substances;
    double spread = 1;
    for (HeatFollowArgs args = measured; args.kind < op->args.materials; args.kind++) {
        if (heat_material_conductivity_varies(&op->domain->problem->materials[args.kind])) {
            HEAT_TALLIES(max, minus_min) range;
            HEAT_REDUCE_LATER(&all->reduction, range.all, follow_faces, &args, op->domain->solved,
                              FACES_OF(op, field));
            heat_reduction_finish(&all->reduction);
            all->by_kind[args.kind].weight = range.max > 0 ? (range.max - range.minus_min) / 2 : 1;
            spread = range.max > 0 ? fmax(spread, range.max / -range.minus_min) : spread;
        }
    }
    heat_device_upload(op->domain->device, HEAT_QUEUE_MAIN, all->substances.span, all->by_kind,
                       op->args.kinds * (int64_t)sizeof *all->by_kind);
    return spread;
}

void heat_substances_follow_surface(const HeatOperator *op, HEAT_ARRAY(double) field)
{
    if (op->substances.conductivity_varies || op->substances.capacity_varies) {
        HEAT_LAUNCH(op->domain->device, follow_surface, &op->args, heat_surface_box(&op->surface),
                    HEAT_SUBSTANCES_OF(op), HEAT_SURFACE_OF(&op->surface), .field = field,
                    .halves = op->substances.halves);
        heat_varying_renew(op, field, (HeatVaryingArgs){0});
    }
}

void heat_substances_reset_faces(const HeatOperator *op)
{
    fill_faces(op, op->substances.typical, true);
}

HeatStatus heat_substances_prepare_step(HeatOperator *op, HEAT_ARRAY(double) field, double time,
                                        HeatError *error)
{
    double range[2];
    if (op->substances.conductivity_varies) {
        heat_halo_exchange(op->domain->halo, field.span);
    }
    heat_substances_follow_faces(op, field);
    heat_substances_follow_surface(op, field);
    HEAT_TRY(heat_substances_review(op, field, time, range, error));
    if (op->substances.capacity_varies && range[0] >= -range[1]) {
        const HeatLeastCapacityArgs args = {op->args, -range[1], range[0]};
        HEAT_LAUNCH(op->domain->device, least_capacity, &args, op->domain->solved,
                    HEAT_SUBSTANCES_OF(op), .field = field, .typical = op->substances.typical,
                    .table = op->table);
    }
    return HEAT_OK;
}

void heat_substances_end_step(const HeatOperator *op, HEAT_ARRAY(double) from,
                              HEAT_ARRAY(double) to)
{
    const HeatSubstances *all = &op->substances;
    const HeatCase *problem = op->domain->problem;
    const bool melts = all->by_kind && heat_case_melts(problem) && !heat_case_is_steady(problem);
    if (op->args.plane && (all->capacity_varies || melts)) {
        HEAT_LAUNCH(op->domain->device, enthalpy_step, &op->args, op->domain->solved,
                    HEAT_SUBSTANCES_OF(op), .field = from,
                    .typical = all->capacity_varies ? all->typical : op->table, .table = op->table,
                    .next = to);
    }
}

void heat_substances_keep_phases(const HeatOperator *op, HEAT_ARRAY(double) field)
{
    if (op->args.fractions) {
        HEAT_LAUNCH(op->domain->device, keep_phases, &op->args, op->domain->solved,
                    HEAT_SUBSTANCES_OF(op), .field = field);
    }
}

void heat_enthalpy_sum(const HeatOperator *op, HEAT_ARRAY(double) from, double first,
                       HEAT_ARRAY(double) one, double second, HEAT_ARRAY(double) sum)
{
    const HeatEnthalpySumArgs args = {op->args, first, second};
    HEAT_LAUNCH(op->domain->device, enthalpy_sum, &args, op->domain->solved, HEAT_SUBSTANCES_OF(op),
                .from = from, .one = one, .sum = sum);
}

void heat_enthalpy_total(const HeatOperator *op, HEAT_ARRAY(double) field, int material,
                         HeatBox box, double totals[2])
{
    const HeatDomain *domain = op->domain->as_given;
    const HeatMaterial *of = &domain->problem->materials[material];
    HeatEnthalpyTotalArgs args = {heat_domain_diagnostic_args(domain), heat_material_melt(of),
                                  of->typical_temperature,
                                  heat_field_fractions(domain->problem, &domain->block)};
    args.cells.first_kind = material;
    args.cells.end_kind = heat_case_has_kinds(domain->problem) ? material + 1 : 0;
    HEAT_REDUCE(domain->device, totals, enthalpy_total, &args, box, HEAT_SUBSTANCES_OF(op),
                .field = field, .volumes = domain->volumes);
}

HeatPiecewise heat_substances_conductivity(const HeatSubstances *all, int kind, int axis)
{
    return all->by_kind[kind].conductivity[all->solved_axis[axis]];
}
