#include "operator/tangent.h"

#include "operator/vectors.h"

/* Up to this spread, a step in the potential leaves a third of the error at most. */
static const double NARROW_SPREAD = 2;

/* One potential serves the body only if all that conducts does so by one law. */
static bool will_be_kirchhoff(const HeatCase *problem)
{
    int conductors = 0;
    for (int kind = 0; kind < problem->material_count; kind++) {
        const double *conductivity = problem->materials[kind].conductivity;
        conductors += conductivity[0] + conductivity[1] + conductivity[2] > 0;
    }
    return conductors == 1 && heat_case_any_material(problem, heat_material_is_isotropic);
}

bool heat_tangent_faces_will_vary(const HeatCase *problem)
{
    return heat_case_any_material(problem, heat_material_conductivity_varies) &&
           !will_be_kirchhoff(problem);
}

/* Whether the potential of a steady case sees equal cells of one material, and nothing else. */
static bool is_solid_in_potential(const HeatCase *problem)
{
    return will_be_kirchhoff(problem) && heat_case_is_steady(problem) &&
           !heat_case_has_kinds(problem) && heat_grid_is_plain(&problem->grid);
}

static HeatForm choose_form(const HeatDomain *domain)
{
    const HeatCase *problem = domain->problem;
    if (heat_operator_will_be_assembled(problem) && !is_solid_in_potential(problem)) {
        return HEAT_FORM_FACES;
    }
    if (!heat_case_has_kinds(problem)) {
        return HEAT_FORM_SOLID;
    }
    if (problem->material_count == 2 && !domain->device->info.is_gpu) {
        return HEAT_FORM_PAIR;
    }
    return problem->grid.dims == 3 ? HEAT_FORM_3D : HEAT_FORM_2D;
}

static int64_t conductance_count(const HeatTangent *tangent)
{
    const HeatNetwork *network = &tangent->network;
    return network->form == HEAT_FORM_FACES ? network->dims * network->plane
                                            : heat_face_of_kinds(network->kinds, 3, 0, 0);
}

/* Makes the network's conductances anew from the operator's. */
static void round_conductances(HeatTangent *tangent)
{
    const HeatRoundArgs args = {tangent->args.per_unit};
    HEAT_LAUNCH(tangent->op->domain->device, round_table, &args,
                heat_box_of_size(conductance_count(tangent), 1, 1), .table = tangent->op->table,
                .rounded = tangent->conductances);
}

/* The operator's table goes by faces then, and the network's by kinds. */
static void tabulate_solid(HeatTangent *tangent)
{
    HeatDevice *device = tangent->op->domain->device;
    float table[3][2][2] = {0};
    for (int axis = 0; axis < 3; axis++) {
        table[axis][0][0] = tangent->network.conductances[axis];
    }
    heat_device_write(device, tangent->conductances.span, table, sizeof table);
}

/* The network counts in the largest conductance or mass that a cell of the mean size may have. */
static void choose_unit(HeatTangent *tangent)
{
    const HeatCase *problem = tangent->op->domain->problem;
    HeatEquationArgs *args = &tangent->args;
    double largest = 0;
    for (int kind = 0; kind < problem->material_count; kind++) {
        largest = fmax(largest, args->per_second * heat_kind_capacity(problem, kind));
        for (int axis = 0; axis < 3; axis++) {
            const bool joins = problem->grid.count[axis] > 1;
            largest = fmax(largest, joins ? heat_face_conductance(problem, kind, kind, axis) : 0);
        }
    }
    tangent->per_unit = args->per_unit = largest > 0 ? 1 / largest : 1;
    for (int axis = 0; axis < 3; axis++) {
        tangent->network.conductances[axis] =
            (float)(args->per_unit * args->body.conductances[axis]);
    }
    if (is_solid_in_potential(problem)) {
        tabulate_solid(tangent);
    } else {
        round_conductances(tangent);
    }
}

HeatTangent heat_tangent_create(HeatOperator *op, HEAT_ARRAY(double) field)
{
    HeatDomain *domain = op->domain;
    const HeatMaterialArgs body = heat_operator_args(op);
    HeatTangent tangent = {.op = op,
                           .field = field,
                           .args = {.body = body,
                                    .solid_capacity = heat_kind_capacity(domain->problem, 0),
                                    .absolute_zero = domain->problem->absolute_zero,
                                    .is_steady = heat_case_is_steady(domain->problem)},
                           .reduction = heat_reduction_create(domain),
                           .residual = HEAT_VECTOR_CREATE(domain, double),
                           .slopes = HEAT_ALLOCATE(domain->device, double, op->surface.cell_count),
                           .network = {.layout = body.layout,
                                       .kinds = body.kinds,
                                       .dims = body.dims,
                                       .form = choose_form(domain),
                                       .joined = body.joined,
                                       .plane = body.plane},
                           .sinks = HEAT_VECTOR_CREATE(domain, float),
                           .kinds = op->kinds,
                           .wall_axes = HEAT_VECTOR_CREATE(domain, uint8_t)};
    tangent.conductances = HEAT_ALLOCATE(domain->device, float, conductance_count(&tangent));
    if (!heat_case_is_linear(domain->problem)) {
        tangent.linearised_at = heat_field_create(domain);
        tangent.kept_slopes = HEAT_ALLOCATE(domain->device, double, op->surface.cell_count);
    }
    tangent.follows = heat_case_follows_temperature(domain->problem);
    if (tangent.follows) {
        tangent.is_kirchhoff = will_be_kirchhoff(domain->problem);
        tangent.faces_vary = heat_tangent_faces_will_vary(domain->problem);
        tangent.step = HEAT_VECTOR_CREATE(domain, double);
        tangent.args.has_storage = !tangent.args.is_steady;
    }
    if (tangent.args.has_storage) {
        tangent.storage = HEAT_VECTOR_CREATE(domain, double);
    }
    if (tangent.args.is_steady) {
        choose_unit(&tangent);
    }
    return tangent;
}

void heat_tangent_destroy(HeatTangent *tangent)
{
    HEAT_FREE_ALL(tangent->op->domain->device, &tangent->residual.span, &tangent->slopes.span,
                  &tangent->conductances.span, &tangent->sinks.span, &tangent->wall_axes.span,
                  &tangent->linearised_at.span, &tangent->kept_slopes.span, &tangent->step.span,
                  &tangent->storage.span);
    heat_reduction_destroy(&tangent->reduction);
}

int64_t heat_tangent_estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    const int64_t doubles =
        heat_case_follows_temperature(problem) ? 3 - heat_case_is_steady(problem) : 1;
    const int64_t floats =
        1 + (heat_operator_will_be_assembled(problem) && !is_solid_in_potential(problem)
                 ? block->dims
                 : 0);
    return (heat_case_is_linear(problem) ? 0 : heat_field_bytes(problem, block)) +
           block->items * (doubles * (int64_t)sizeof(double) + floats * (int64_t)sizeof(float) + 1);
}

bool heat_tangent_set_stage(HeatTangent *tangent, double seconds, HEAT_ARRAY(double) base)
{
    const bool is_new = tangent->args.per_second != 1 / seconds;
    tangent->base = base;
    tangent->args.per_second = 1 / seconds;
    if (tangent->args.per_unit == 0) {
        choose_unit(tangent);
    }
    return is_new;
}

static void balance_cells(HeatTangent *tangent, HeatSquares *squares)
{
    const HeatLaunch *launch = HEAT_LAUNCH_OF_FORM(
        cell_residuals, tangent->args.body.plane != 0, &tangent->args, tangent->op->domain->solved,
        HEAT_BALANCE_OF(tangent), .wall_axes = tangent->wall_axes, .residual = tangent->residual,
        .sinks = tangent->sinks);
    if (squares) {
        heat_reduction_launch(&tangent->reduction, launch, squares->all);
    } else {
        heat_device_reduce(tangent->op->domain->device, launch, (double[HEAT_MAX_TALLIES]){0});
    }
}

static void follow_materials(HeatTangent *tangent)
{
    const HeatOperator *op = tangent->op;
    const HeatEnthalpyArgs args = {tangent->args, tangent->steepest, 0, tangent->is_kirchhoff};
    heat_substances_follow_faces(op, tangent->field);
    heat_substances_follow_surface(op, tangent->field);
    HEAT_REDUCE_LATER(&tangent->reduction, tangent->enthalpy.all, enthalpy_tangent, &args,
                      op->domain->solved, HEAT_SUBSTANCES_OF(op), .field = tangent->field,
                      .base = tangent->base, .typical = op->substances.typical, .table = op->table,
                      .storage = tangent->storage);
}

void heat_tangent_linearise(HeatTangent *tangent, HeatSquares *squares)
{
    const HeatOperator *op = tangent->op;
    const HeatSurface *surface = &op->surface;
    tangent->args.body = heat_operator_args(op);
    heat_vector_exchange_temperatures(op->domain, tangent->field);
    if (tangent->follows) {
        follow_materials(tangent);
    }
    heat_varying_renew(
        op, tangent->field,
        (HeatVaryingArgs){.coldest_tangent = tangent->args.coldest_tangent, .needs_slope = true});
    HEAT_LAUNCH(op->domain->device, surface_tangent, &tangent->args, heat_surface_box(surface),
                HEAT_SURFACE_OF(surface), .field = tangent->field, .slopes = tangent->slopes,
                .remainders = surface->remainders, .residual = tangent->residual,
                .sinks = tangent->sinks, .wall_axes = tangent->wall_axes);
    if (tangent->is_kirchhoff) {
        HEAT_LAUNCH(op->domain->device, kirchhoff_slopes, &tangent->args, heat_surface_box(surface),
                    HEAT_SURFACE_OF(surface), .field = tangent->field, .kinds = op->kinds,
                    .substances = op->substances.substances, .halves = op->substances.halves,
                    .slopes = tangent->slopes, .sinks = tangent->sinks);
    }
    balance_cells(tangent, squares);
}

static bool has_no_potential(const HeatMaterial *material)
{
    return heat_material_conductivity_varies(material) && !heat_material_is_isotropic(material);
}

static void choose_unknown(HeatTangent *tangent)
{
    const bool was_kirchhoff = tangent->is_kirchhoff;
    if (!was_kirchhoff && tangent->spread > NARROW_SPREAD && !tangent->shuns_picard) {
        return;
    }
    tangent->spread = heat_case_any_material(tangent->op->domain->problem, has_no_potential)
                          ? INFINITY
                          : heat_substances_weigh(tangent->op, tangent->field);
    tangent->is_kirchhoff =
        tangent->spread <= NARROW_SPREAD || (tangent->shuns_picard && isfinite(tangent->spread));
    if (was_kirchhoff || tangent->is_kirchhoff) {
        heat_tangent_linearise(tangent, NULL);
        heat_reduction_finish(&tangent->reduction);
    }
}

void heat_tangent_accept(HeatTangent *tangent)
{
    const HeatDomain *domain = tangent->op->domain;
    if (tangent->faces_vary) {
        choose_unknown(tangent);
    }
    heat_field_copy(domain, tangent->field, tangent->linearised_at);
    tangent->accepted_steepest = tangent->steepest;
    if (tangent->follows) {
        HEAT_LAUNCH(domain->device, fill, &(HeatFillArgs){.value = 0},
                    heat_box_of_size(domain->block.items, 1, 1), .to = tangent->step);
    }
    if (tangent->is_kirchhoff && tangent->network.form == HEAT_FORM_FACES) {
        heat_substances_reset_faces(tangent->op);
    }
    if (tangent->faces_vary) {
        round_conductances(tangent);
    }
}

void heat_tangent_walk(HeatTangent *tangent, double length)
{
    const HeatOperator *op = tangent->op;
    const HeatEnthalpyArgs args = {tangent->args, tangent->accepted_steepest, length,
                                   tangent->is_kirchhoff};
    HEAT_LAUNCH(op->domain->device, enthalpy_walk, &args, op->domain->solved,
                HEAT_SUBSTANCES_OF(op), .start = tangent->linearised_at, .step = tangent->step,
                .field = tangent->field);
}

/* No surface has marked its cells yet, so this leaves the masses alone as the sinks. */
void heat_tangent_leave_out_surface(HeatTangent *tangent)
{
    balance_cells(tangent, NULL);
}

void heat_tangent_keep(HeatTangent *tangent)
{
    heat_copy_items(tangent->op->domain, tangent->op->surface.cell_count, tangent->slopes,
                    tangent->kept_slopes);
}

void heat_tangent_drift(HeatTangent *tangent, double *drift)
{
    const HeatOperator *op = tangent->op;
    HEAT_REDUCE_LATER(&tangent->reduction, drift, slope_drift, &tangent->args,
                      heat_surface_box(&op->surface), .kinds = op->kinds, .table = op->table,
                      .cells = op->surface.device_cells, .slopes = tangent->slopes,
                      .earlier = tangent->kept_slopes);
}

void heat_tangent_zero_cold_cells(HeatTangent *tangent)
{
    const HeatDomain *domain = tangent->op->domain;
    HEAT_LAUNCH(domain->device, zero_cold_cells, &tangent->args, domain->solved,
                .field = tangent->field);
}

void heat_tangent_move(HeatTangent *tangent, double alpha, HEAT_ARRAY(float) p,
                       HeatFirstSweep sweep)
{
    const HeatOperator *op = tangent->op;
    const HeatSurface *surface = &op->surface;
    const HeatCgArgs args = {tangent->args, alpha, sweep.scale, sweep.weight};
    const HEAT_ARRAY(double) moved = tangent->follows ? tangent->step : tangent->field;
    if (alpha != 0) {
        HEAT_LAUNCH(op->domain->device, cg_surface_move, &args, heat_surface_box(surface),
                    .field = moved, .cells = surface->device_cells, .slopes = tangent->slopes,
                    .p = p, .residual = tangent->residual, .remainders = surface->remainders);
    }
    const HeatLaunch *launch =
        HEAT_LAUNCH_OF_FORM(cg_move, tangent->network.form, &args, op->domain->solved,
                            .kinds = op->kinds, .table = op->table, .sinks = tangent->sinks, .p = p,
                            .field = moved, .residual = tangent->residual, .z = sweep.z);
    heat_device_launch(op->domain->device, launch);
}

void heat_tangent_products(HeatTangent *tangent, HEAT_ARRAY(float) p, HEAT_ARRAY(float) z,
                           HeatKrylovProducts *products)
{
    const HeatLaunch *launch = HEAT_LAUNCH_OF_FORM(
        cg_products, tangent->network.form, &tangent->network, tangent->op->domain->solved,
        .kinds = tangent->op->kinds, .table = tangent->conductances, .sinks = tangent->sinks,
        .p = p, .residual = tangent->residual, .z = z);
    heat_reduction_launch(&tangent->reduction, launch, products->all);
}
