/* The iteration, and what it starts from. cg_setup.c has the rest of cg.h. */
#include "cg.h"

#include <float.h>

/* A CPU's masked loads crawl on an address that is not mapped, even though they read nothing. */
static HeatSpan or_field(const HeatCg *cg, HeatSpan array)
{
    return array.handle ? array : cg->field;
}

static HeatLaunch over_box(const HeatCg *cg, HeatKernel kernel)
{
    return (HeatLaunch){.kernel = kernel,
                        .args = &cg->args,
                        .box = cg->op->domain->solved,
                        .arrays = {[HEAT_ARRAY_FIELD] = cg->field,
                                   [HEAT_ARRAY_KINDS] = cg->op->kinds,
                                   [HEAT_ARRAY_TABLE] = cg->table,
                                   [HEAT_ARRAY_POWER] = or_field(cg, cg->op->power.total),
                                   [HEAT_ARRAY_RESIDUAL] = cg->grid.b,
                                   [HEAT_ARRAY_SINKS] = cg->grid.sinks,
                                   [HEAT_ARRAY_WALL_AXES] = cg->grid.wall_axes,
                                   [HEAT_ARRAY_ANCHOR] = or_field(cg, cg->anchor),
                                   [HEAT_ARRAY_DIRECTION] = cg->p,
                                   [HEAT_ARRAY_CORRECTION] = cg->z}};
}

static HeatLaunch over_surface(const HeatCg *cg, HeatKernel kernel)
{
    const HeatSurface *surface = &cg->op->surface;
    HeatLaunch launch = over_box(cg, kernel);
    launch.box = heat_surface_box(surface);
    launch.arrays[HEAT_ARRAY_CELLS] = surface->device_cells;
    launch.arrays[HEAT_ARRAY_TANGENTS] = cg->tangents;
    launch.arrays[HEAT_ARRAY_REMAINDERS] = surface->remainders;
    return launch;
}

static HeatLaunch over_faces(const HeatCg *cg, HeatKernel kernel, HeatSpan own, HeatSpan other)
{
    HeatLaunch launch = heat_operator_launch(cg->op, kernel, &cg->args,
                                             heat_surface_box(&cg->op->surface), cg->field);
    launch.arrays[HEAT_ARRAY_OUT] = own;
    launch.arrays[HEAT_ARRAY_OUT + 1] = other;
    return launch;
}

static void run(const HeatCg *cg, HeatLaunch launch)
{
    heat_device_launch(cg->op->domain->device, &launch);
}

static void sum(const HeatCg *cg, HeatLaunch launch, double *tallies, int count)
{
    heat_device_reduce(cg->op->domain->device, &launch, tallies);
    heat_comm_sum(cg->op->domain->comm, tallies, count);
}

/* A kernel of the iteration, which has the scalars in place of the anchor. */
static HeatLaunch iterating(const HeatCg *cg, HeatLaunch launch)
{
    launch.arrays[HEAT_ARRAY_SCALARS] = cg->scalars;
    return launch;
}

/* T += alpha p and r -= alpha A p. */
void heat_cg_step(HeatCg *cg)
{
    static const HeatKernel kernels[HEAT_FORMS] = HEAT_KERNEL_FORMS(cg_move);
    cg->args.scale = cg->norm > 0 ? 1 / cg->norm : 1;
    run(cg, iterating(cg, over_surface(cg, HEAT_KERNEL_cg_surface_move)));
    HeatLaunch step = iterating(cg, over_box(cg, kernels[cg->grid.network.form]));
    step.arrays[HEAT_ARRAY_CORRECTION] = heat_vcycle_first_sweep(cg->levels, &cg->args.weight);
    run(cg, step);
}

/* Leaves this rank's share of r·r, r·z, z·Az and p·Az at the head of the scalars. */
static void multiply(const HeatCg *cg)
{
    static const HeatKernel kernels[HEAT_FORMS] = HEAT_KERNEL_FORMS(cg_products);
    HeatLaunch products = over_box(cg, kernels[cg->grid.network.form]);
    products.arrays[HEAT_ARRAY_TABLE] = cg->grid.table;
    products.result = cg->scalars;
    run(cg, products);
}

/* alpha and beta, and p = z + beta p. */
static void turn(const HeatCg *cg)
{
    HeatLaunch coefficients = iterating(cg, over_box(cg, HEAT_KERNEL_cg_coefficients));
    coefficients.box = heat_box_of_size(1, 1, 1);
    run(cg, coefficients);
    HeatLaunch direction = iterating(cg, over_box(cg, HEAT_KERNEL_cg_direction));
    if (!heat_box_is_empty(direction.box)) { /* with the ghosts, so p needs no exchange */
        direction.box = heat_box_grow(direction.box, cg->op->domain->block.dims, 1);
    }
    run(cg, direction);
}

/* One rank turns at once, while the host reads the norm from the other queue. Several sum their
 * products on the host, since not every MPI that sends from a GPU can reduce there. */
static void sum_and_turn(HeatCg *cg)
{
    HeatDevice *device = cg->op->domain->device;
    HeatComm *comm = cg->op->domain->comm;
    heat_device_follow(device, HEAT_QUEUE_HALO, HEAT_QUEUE_MAIN);
    if (comm->size == 1) {
        turn(cg);
    }
    heat_device_download(device, HEAT_QUEUE_HALO, cg->products, cg->scalars, sizeof cg->products);
    if (heat_device_wait(device, HEAT_QUEUE_HALO) != HEAT_OK) {
        cg->products[0] = NAN;
    }
    heat_comm_sum(comm, cg->products, HEAT_LENGTH(cg->products));
    if (comm->size > 1) {
        heat_device_upload(device, HEAT_QUEUE_MAIN, cg->scalars, cg->products, sizeof cg->products);
        turn(cg);
    }
    cg->norm = sqrt(cg->products[0]);
}

void heat_cg_iterate(HeatCg *cg)
{
    heat_cg_step(cg);
    cg->z = heat_vcycle_run(cg->levels, cg->args.scale); /* z = M r */
    multiply(cg);
    sum_and_turn(cg);
}

HeatStatus heat_cg_begin(HeatCg *cg, double warmth, HeatError *error)
{
    HeatDomain *domain = cg->op->domain;
    cg->args.body.has_power = cg->op->power.total.handle != NULL;
    cg->args.warmth = warmth;
    heat_halo_exchange(domain->halo, cg->field);
    run(cg, over_faces(cg, HEAT_KERNEL_cg_tangents, cg->tangents, cg->grid.wall_axes));
    run(cg, over_surface(cg, HEAT_KERNEL_cg_surface_start));
    double squares[3];
    sum(cg, over_box(cg, HEAT_KERNEL_cg_start), squares, HEAT_LENGTH(squares));
    cg->norm = sqrt(squares[0]);
    cg->noise = DBL_EPSILON * sqrt(squares[1]) / cg->args.per_unit;
    cg->magnitude = squares[2] > 0 ? sqrt(squares[1] / squares[2]) : 0;
    if (!isfinite(cg->norm)) {
        return HEAT_OK;
    }
    if (!cg->levels) {
        HEAT_TRY(heat_hierarchy_create(&cg->grid, &cg->levels, error));
        cg->p = heat_block_allocate(domain->device, &domain->block, sizeof(float));
    }
    static const HeatCgScalars no_step;
    heat_device_upload(domain->device, HEAT_QUEUE_MAIN, cg->scalars, &no_step, sizeof no_step);
    heat_cg_iterate(cg);
    return HEAT_OK;
}

HeatCgError heat_cg_estimate_error(HeatCg *cg)
{
    const HeatDomain *domain = cg->op->domain;
    const HeatLaunch extremes = over_box(cg, HEAT_KERNEL_cg_extremes);
    double most[4];
    heat_device_reduce(domain->device, &extremes, most);
    heat_comm_max(domain->comm, most, HEAT_LENGTH(most));
    double surface[3];
    sum(cg, over_faces(cg, HEAT_KERNEL_cg_surface_error, cg->z, cg->op->surface.remainders),
        surface, HEAT_LENGTH(surface));
    const double kelvin = cg->args.per_unit / cg->args.scale; /* in a unit of z */
    return (HeatCgError){.temperature = kelvin * most[2],
                         .range = fmax(most[0] + most[1], 0),
                         .largest = fmax(most[0], most[1]),
                         .flow = kelvin * surface[0],
                         .throughput = fmax(surface[1] / 2, most[3]),
                         .conductance = surface[2]};
}
