#include "operator/formats/uniform.h"

#include "offload/sweep.h"
#include "operator/formats/format.h"

#include <stdlib.h>

static const int64_t FAR = 1 << 20; /* beyond any ghost */

static bool is_constant_and_linear(const HeatWall *wall)
{
    return !(heat_boundary_uses(wall) & HEAT_USES_T) && heat_boundary_is_linear(wall);
}

bool heat_case_is_uniform(const HeatCase *problem)
{
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        if (!is_constant_and_linear(&problem->walls[wall])) {
            return false;
        }
    }
    return heat_case_is_linear(problem) && !heat_case_has_kinds(problem) &&
           problem->source_count == 0 && !problem->image.path;
}

static bool has_walls(const HeatGrid *grid, int axis)
{
    return axis < grid->dims && !grid->periodic[axis];
}

/* Of a face between two cells, W/K. */
static double conductance(const HeatCase *problem, int axis)
{
    return heat_face_conductance(problem, 0, 0, axis);
}

bool heat_uniform_holds_wall(const HeatCase *problem, int wall)
{
    const HeatWall *at = &problem->walls[wall];
    const bool is_one_value = !(heat_boundary_uses(at) & HEAT_USES_SPACE) &&
                              !heat_boundary_law_varies(at) && heat_boundary_is_linear(at) &&
                              problem->grid.type == HEAT_GRID_CELLS;
    return heat_boundary_is_open(at) && (is_constant_and_linear(at) || is_one_value) &&
           conductance(problem, wall / 2) > 0 &&
           heat_box_extent(heat_domain_unknowns(&problem->grid), wall / 2) > 1;
}

double heat_uniform_wall_ratio(const HeatCase *problem, int wall)
{
    const HeatWall *at = &problem->walls[wall];
    if (at->type == HEAT_WALL_TEMPERATURE) {
        return problem->grid.type == HEAT_GRID_NODES ? 1 : 2;
    }
    if (at->type != HEAT_WALL_EXCHANGE || at->convection.value == 0) {
        return 0;
    }
    const double outer = at->convection.value * heat_grid_plain_area(&problem->grid, wall / 2);
    return 2 * outer / (2 * conductance(problem, wall / 2) + outer);
}

/* The sum of a cell's two conductances along an axis, over that of one face between cells. A wall
 * counts `wall_share` times. */
static double sum_along(const HeatCase *problem, int axis, int place, double wall_share)
{
    return (place & HEAT_BESIDE_LOW ? wall_share * heat_uniform_wall_ratio(problem, 2 * axis) : 1) +
           (place & HEAT_BESIDE_HIGH ? wall_share * heat_uniform_wall_ratio(problem, 2 * axis + 1)
                                     : 1);
}

static double conductance_sum(const HeatCase *problem, int places, double wall_share)
{
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        sum += conductance(problem, axis) *
               sum_along(problem, axis, places >> (2 * axis) & 3, wall_share);
    }
    return sum;
}

HeatUniformArgs heat_uniform_stencil(const HeatDomain *domain, HeatWeights weights)
{
    const HeatCase *problem = domain->as_given->problem;
    const HeatGrid *grid = &domain->problem->grid;
    HeatUniformArgs stencil = {.layout = domain->block.layout,
                               .solved = heat_domain_unknowns(grid)};
    const double divisor = weights.is_jacobi ? conductance_sum(problem, 0, 1)
                                             : heat_kind_capacity(problem, 0) / weights.time_step;
    for (int axis = 0; axis < 3; axis++) {
        const int given = domain->given_axis[axis];
        const bool conducts = axis < grid->dims && divisor > 0;
        stencil.weight[axis] = conducts ? conductance(problem, given) / divisor : 0;
        for (int place = 1; place < 4; place++) {
            stencil.centre[axis][place - 1] = -sum_along(problem, given, place, 1);
        }
        if (!has_walls(grid, axis)) {
            stencil.solved.lo[axis] -= FAR;
            stencil.solved.hi[axis] += FAR;
        }
    }
    return stencil;
}

/* Whether any cell of the grid has these places. */
static bool occurs(const HeatGrid *grid, int places)
{
    const HeatBox unknowns = heat_domain_unknowns(grid);
    for (int axis = 0; axis < 3; axis++) {
        const int place = places >> (2 * axis) & 3;
        const int64_t cells = heat_box_extent(unknowns, axis);
        const bool possible = place == 0 ? cells > 2 : place == 3 ? cells == 1 : cells > 1;
        if (has_walls(grid, axis) ? !possible : place != 0) {
            return false;
        }
    }
    return true;
}

/* Along an axis that was squeezed out, every cell lies beside both walls. */
static int given_places(const HeatDomain *domain, int places)
{
    int given = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int along = domain->given_axis[axis];
        const bool is_between = axis >= domain->problem->grid.dims &&
                                has_walls(&domain->as_given->problem->grid, along);
        given |= (is_between ? 3 : places >> (2 * axis) & 3) << (2 * along);
    }
    return given;
}

static HeatStatus create(HeatOperator *op, HeatSource stored_kinds, double time, HeatError *error)
{
    (void)stored_kinds, (void)time;
    HeatDomain *domain = op->domain;
    const HeatCase *problem = domain->as_given->problem;
    double scales[HEAT_PLACES];
    for (int places = 0; places < HEAT_PLACES; places++) {
        const double own = conductance_sum(problem, given_places(domain, places), 1);
        const bool differs = occurs(&problem->grid, given_places(domain, places)) && own > 0;
        scales[places] = differs ? conductance_sum(problem, 0, 1) / own : 1;
        op->uniform.is_rescaled |= scales[places] != 1;
    }
    op->uniform.scales = HEAT_DUPLICATE(domain->device, double, scales, HEAT_PLACES);
    op->uniform.changes = HEAT_ALLOCATE(domain->device, double, HEAT_MAX_OVERLAP_PARTS);
    return heat_domain_agree(domain, error);
}

static void find_rates(const HeatOperator *op, HEAT_ARRAY(double) field, double rates[2])
{
    (void)field;
    const HeatCase *problem = op->domain->as_given->problem;
    const double capacity = heat_kind_capacity(problem, 0);
    rates[0] = rates[1] = 0;
    for (int places = 0; places < HEAT_PLACES; places++) {
        if (occurs(&problem->grid, places)) {
            rates[0] = fmax(rates[0], conductance_sum(problem, places, 1) / capacity);
            rates[1] = fmax(rates[1], conductance_sum(problem, places, 0.5) / capacity);
        }
    }
}

/* What a cell just outside a wall holds: the flow into a cell at 0 degrees, over the conductance
 * between cells. */
static double ghost_of(const HeatCase *problem, int wall, HeatFace face, HeatFaceLaw law)
{
    const double supplied =
        2 * ((face.supply + law.supply) * face.area) / (face.inner + law.convection * face.area);
    return heat_uniform_wall_ratio(problem, wall) * (face.temperature + law.temperature) + supplied;
}

void heat_uniform_renew_walls(const HeatOperator *op, HEAT_ARRAY(double) field)
{
    const HeatDomain *domain = op->domain->as_given;
    const HeatCase *problem = domain->problem;
    for (int n = 0; n < op->surface.moving_count && op->ordinary.is_ordinary; n++) {
        const HeatMovingBoundary *moving = &op->surface.moving[n];
        const int wall = moving->boundary;
        if (wall < HEAT_WALL_COUNT && moving->face_count > 0 &&
            heat_uniform_holds_wall(problem, wall)) {
            const HeatFace face = {.inner = 2 * conductance(problem, wall / 2),
                                   .area = heat_grid_plain_area(&problem->grid, wall / 2)};
            const HeatFillArgs args = {domain->block.layout,
                                       ghost_of(problem, wall, face, moving->law)};
            HEAT_LAUNCH(domain->device, fill, &args, heat_box_face(domain->solved, wall, true),
                        .to = field);
        }
    }
}

/* Those of `part`. Deep ghosts reach across periodic walls, so indices wrap. */
static HeatStatus sample_wall(HeatBoundaries *boundaries, int wall, HeatBox part, bool checks,
                              double *values, HeatError *error)
{
    const HeatCase *problem = boundaries->problem;
    const int64_t *count = problem->grid.count;
    const int axis = wall / 2;
    const HeatFaceLaw law = heat_boundary_law(boundaries, wall, 0);
    HEAT_FOR_CELLS (part, i, j, k) {
        int64_t cell[3] = {(i + count[0]) % count[0], (j + count[1]) % count[1],
                           (k + count[2]) % count[2]};
        cell[axis] = wall % 2 ? count[axis] - 1 : 0;
        const HeatFace face = heat_boundary_face(boundaries, wall, cell, wall, 0, 0);
        HEAT_TRY(checks ? heat_boundary_check(problem, face, law, cell, error) : HEAT_OK);
        const double value = ghost_of(problem, wall, face, law);
        *values++ = face.inner > 0 && (checks || isfinite(value)) ? value : 0;
    }
    return HEAT_OK;
}

/* The tabulated format has checked the values of its surface, and the rest do not matter. */
HeatStatus heat_uniform_write_walls(const HeatOperator *op, HEAT_ARRAY(double) field,
                                    HeatError *error)
{
    const bool is_all = op->format == &heat_format_uniform;
    HeatDomain *domain = op->domain->as_given;
    const HeatCase *problem = domain->problem;
    HeatBoundaries boundaries = {0};
    heat_boundaries_create(problem, &boundaries, error);
    for (int wall = 0; wall < HEAT_WALL_COUNT && problem->grid.type == HEAT_GRID_CELLS; wall++) {
        if (is_all ? !heat_boundary_is_open(&problem->walls[wall])
                   : !heat_uniform_holds_wall(problem, wall)) {
            continue;
        }
        const HeatBox layer = heat_domain_wall_layer(&problem->grid, wall, domain->block.stored);
        double *values = heat_allocate(heat_stream_buffer_cells(layer), sizeof *values, error);
        HEAT_FOR_PARTS (layer, part) {
            if (error->status == HEAT_OK &&
                !sample_wall(&boundaries, wall, part, is_all, values, error)) {
                heat_block_write(domain->device, &domain->block, field.span, 8, part, values);
            }
        }
        free(values);
    }
    heat_boundaries_destroy(&boundaries);
    return error->status;
}

typedef struct {
    HeatDevice *device;
    HeatPass pass;
    HEAT_ARRAY(double) changes; /* NULL if the step is not measured */
} Work;

HeatPass heat_uniform_pass(const HeatOperator *op, HeatWeights weights, int steps,
                           HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    const HeatDomain *domain = op->domain;
    const bool rescales = op->uniform.is_rescaled && weights.is_jacobi;
    return (HeatPass){.stencil = heat_uniform_stencil(domain, weights),
                      .dims = domain->block.dims,
                      .steps = steps,
                      .shape = op->plan.shape,
                      .tile = op->plan.tile,
                      .box = domain->solved,
                      .stored = domain->block.stored,
                      .from = from.span,
                      .to = to.span,
                      .scales = rescales ? op->uniform.scales.span : (HeatSpan){0}};
}

void heat_uniform_rehearse(const HeatOperator *op, HeatWeights weights, const HeatTiling *tiling,
                           HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    HeatPass pass = heat_uniform_pass(op, weights, tiling->depth, from, to);
    pass.shape = tiling->shape;
    heat_sweep_launch(op->domain->device, &pass);
}

static void launch_part(void *context, HeatBox box, HeatQueue queue, int part)
{
    Work *work = context;
    work->pass.box = box;
    work->pass.queue = queue;
    if (work->changes.handle) {
        heat_sweep_launch_measured(
            work->device, &work->pass,
            heat_span_add(work->changes.span, part * (int64_t)sizeof(double)));
    } else {
        heat_sweep_launch(work->device, &work->pass);
    }
}

int heat_uniform_overlap(const HeatOperator *op, const HeatPass *pass, HeatOverlap work)
{
    work.box = op->domain->solved;
    for (int axis = 0; axis < 3; axis++) {
        work.grain[axis] = pass->steps > 1 ? op->plan.grain[axis] : axis ? 1 : HEAT_PLAIN_GRAIN;
    }
    return heat_halo_overlap(op->domain->halo, pass->from, &work);
}

static void take_steps(const HeatOperator *op, HeatWeights weights, int steps,
                       HEAT_ARRAY(double) from, HEAT_ARRAY(double) to)
{
    Work work = {.device = op->domain->device,
                 .pass = heat_uniform_pass(op, weights, steps, from, to)};
    heat_uniform_overlap(op, &work.pass, (HeatOverlap){.launch = launch_part, .context = &work});
}

static double measure_step(const HeatOperator *op, HeatWeights weights, HEAT_ARRAY(double) from,
                           HEAT_ARRAY(double) to)
{
    Work work = {op->domain->device, heat_uniform_pass(op, weights, 1, from, to),
                 op->uniform.changes};
    const int parts = heat_uniform_overlap(op, &work.pass,
                                           (HeatOverlap){.launch = launch_part, .context = &work});
    double changes[HEAT_MAX_OVERLAP_PARTS] = {0};
    heat_device_download(work.device, HEAT_QUEUE_MAIN, changes, work.changes.span, sizeof changes);
    double largest = heat_device_wait(work.device, HEAT_QUEUE_MAIN) == HEAT_OK ? 0 : NAN;
    for (int part = 0; part < parts; part++) {
        largest = heat_max_or_nan(largest, changes[part]);
    }
    return largest;
}

/* `before` may lie many sweeps back, so this looks ahead. */
static void peek(const HeatOperator *op, HEAT_ARRAY(double) field, HEAT_ARRAY(double) before,
                 HeatBox box, double level, double tallies[3])
{
    (void)before;
    const HeatDomain *domain = op->domain;
    const HeatPeekArgs args = {heat_uniform_stencil(domain, (HeatWeights){.is_jacobi = true}),
                               heat_layout_dense(heat_grid_box(&domain->problem->grid)), level};
    HEAT_REDUCE(domain->device, tallies, peek, &args, box, .now = field,
                .scales = op->uniform.scales);
}

/* This rank's cells beside a wall, and what the kernels over them need. */
static HeatBox beside_wall(const HeatDomain *domain, int wall, HeatWallFlowArgs *args)
{
    const HeatCase *problem = domain->problem;
    const int axis = wall / 2;
    const int64_t index = wall % 2 ? problem->grid.count[axis] - 1 : 0;
    const HeatBox beside = heat_box_slab(domain->solved, axis, index, index + 1);
    const int64_t stride = heat_layout_stride(domain->block.layout, axis);
    *args = (HeatWallFlowArgs){domain->block.layout, wall % 2 ? stride : -stride,
                               heat_uniform_wall_ratio(problem, wall)};
    return heat_box_intersect(beside, domain->solved);
}

static double inflow(const HeatOperator *op, HEAT_ARRAY(double) field, int wall)
{
    HeatDomain *domain = op->domain->as_given;
    double sum = 0;
    HeatWallFlowArgs args;
    const HeatBox box = beside_wall(domain, wall, &args);
    HEAT_REDUCE(op->domain->device, &sum, wall_flow, &args, box, .now = field);
    return conductance(domain->problem, wall / 2) * sum;
}

static void surface_range(const HeatOperator *op, HEAT_ARRAY(double) field, double range[2])
{
    HeatDomain *domain = op->domain->as_given;
    range[0] = range[1] = -INFINITY;
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        if (heat_boundary_is_open(&domain->problem->walls[wall]) &&
            heat_kind_conductivity(domain->problem, 0, wall / 2) > 0) {
            double found[2];
            HeatWallFlowArgs args;
            const HeatBox box = beside_wall(domain, wall, &args);
            HEAT_REDUCE(op->domain->device, found, wall_range, &args, box, .now = field);
            range[0] = fmax(range[0], found[0]);
            range[1] = fmax(range[1], found[1]);
        }
    }
}

const HeatFormat heat_format_uniform = {.create = create,
                                        .prepare_field = heat_uniform_write_walls,
                                        .step = take_steps,
                                        .measure_step = measure_step,
                                        .peek = peek,
                                        .rates = find_rates,
                                        .inflow = inflow,
                                        .surface_range = surface_range};
