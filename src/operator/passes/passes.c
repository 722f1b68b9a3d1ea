#include "operator/passes/passes.h"

#include "offload/sweep.h"
#include "operator/formats/stored.h"
#include "operator/formats/uniform.h"
#include "operator/passes/cover.h"
#include "operator/passes/melt_pool.h"

#include <stdlib.h>
#include <string.h>

static const double WORTHWHILE = 0.9; /* a pass's cost, at most, over that of plain steps */

enum {
    RESTING_STEPS = 256, /* plain ones, after a pass that was not worthwhile */
    CELLS_FOR_RIM = 32   /* of a block, for each in the rim's array, in a forecast */
};

struct HeatPasses {
    HeatCover cover;
    HeatBricks bricks;
    HeatBrick *fixed; /* the list, without what moves */
    int64_t fixed_count;
    HeatBox fixed_bounds; /* of its cores */
    HeatHalo *fixed_halo;
    HeatMeltPool pool;
    HEAT_ARRAY(HeatBrick) device_bricks;
    HEAT_ARRAY(double) rim;
    int64_t largest; /* of the bricks' active parts */
    int margin;      /* the steps of the deepest pass, less one */
    bool insists, moves;
    int resting; /* steps */

    /* The most on any rank. */
    bool moves_at_border; /* so the fixed halo will not do */
    double cost, share;   /* of a step, over a plain one's; and of the cells that are active */
    double summed_shares, steps;
};

/* Measured on an H100 and on a core of an EPYC. */
static HeatPassCosts costs_on(const HeatDomain *domain)
{
    const bool is_gpu = domain->device->info.is_gpu;
    return (HeatPassCosts){is_gpu && domain->block.dims == 3 ? 0.25 : 0.1, 2.2, is_gpu ? 1e6 : 1e3};
}

const char *heat_passes_obstacle(const HeatCase *problem)
{
    if (heat_operator_will_be_assembled(problem)) {
        return "each face has its own conductance";
    }
    if (problem->solve.method == HEAT_JACOBI) {
        return "`jacobi` is blocked on one material with no source and constant, linear walls";
    }
    return problem->source_count > 0 && !heat_power_is_local(problem) ? "sources fill the grid"
                                                                      : NULL;
}

int64_t heat_passes_estimate_bytes(const HeatCase *problem, const HeatBlock *block)
{
    if (heat_operator_will_be_uniform(problem)) {
        return 0;
    }
    const int64_t bricks = heat_box_count(heat_bricks_of(block->owned, block->dims).indices);
    return bricks * (int64_t)sizeof(HeatBrick) +
           heat_box_count(block->owned) / CELLS_FOR_RIM * (int64_t)sizeof(double);
}

/* ---- Sorting the cells ---- */

static void sort_bricks(const HeatOperator *op, HeatBricks *bricks)
{
    const HeatDomain *domain = op->domain;
    const int64_t count = heat_box_count(bricks->indices);
    HeatBrickSort *sorts = bricks->sorts;
    HEAT_ARRAY(HeatBrickSort) found = HEAT_ALLOCATE(domain->device, HeatBrickSort, count);
    const HeatBrickSortArgs args = {
        domain->block.layout, heat_layout_dense(bricks->indices),
        domain->solved,       {bricks->size[0], bricks->size[1], bricks->size[2]},
        domain->block.dims,   heat_kind_outside(domain->problem)};
    HEAT_LAUNCH(domain->device, brick_sort, &args, bricks->indices, .kinds = op->kinds,
                .sorts = found);
    heat_device_read(domain->device, sorts, found.span, count * (int64_t)sizeof *sorts);
    heat_device_free(domain->device, &found.span);
    HEAT_FOR_CELLS (bricks->indices, i, j, k) {
        const HeatBrick brick = {
            .corner = {i * args.size[0], j * args.size[1], k * args.size[2]},
            .parts = {sorts[heat_box_offset(bricks->indices, i, j, k)].special}};
        heat_bricks_add(bricks, HEAT_BRICK_ACTIVE, heat_brick_box(&brick, HEAT_BRICK_CORE));
    }
}

/* Whether steps may take a cell beside a wall past its neighbours and the wall. */
static bool overshoots(const HeatOperator *op, HEAT_ARRAY(double) field)
{
    double rates[2];
    heat_operator_rates(op, field, rates);
    return op->domain->problem->solve.time_step * rates[0] > 1;
}

/* Whether an ordinary surface cell's walls change with time, or would heat it at the threshold. */
static bool is_driven(const HeatSurface *surface, int64_t n, double threshold)
{
    bool is_found = false;
    for (int64_t f = surface->cells[n].first_face; f < surface->cells[n + 1].first_face; f++) {
        const HeatFace face = surface->faces[f];
        is_found =
            is_found ||
            heat_boundary_uses(&surface->domain->problem->walls[face.boundary]) & HEAT_USES_T ||
            (!isnan(threshold) &&
             heat_face_exchange(face, surface->laws[face.boundary], threshold).flow > 0);
    }
    return is_found;
}

/* The ledger needs the whole surface at every step. */
static void add_surface(const HeatOperator *op, HEAT_ARRAY(double) field, HeatPasses *passes)
{
    const HeatCase *problem = op->domain->problem;
    const HeatSurface *surface = &op->surface;
    const bool melts = heat_case_melts(problem);
    const bool adds_all =
        problem->output.energy || (melts && overshoots(op, field)) || !op->ordinary.is_ordinary;
    for (int64_t n = 0; n < surface->cell_count; n++) {
        if (adds_all || !op->ordinary.is_ordinary[n] ||
            is_driven(surface, n, passes->pool.args.threshold)) {
            int64_t cell[3];
            heat_block_locate(&op->domain->block, surface->cells[n].at, cell);
            heat_bricks_add(&passes->bricks, HEAT_BRICK_ACTIVE,
                            heat_box_of_cell(cell[0], cell[1], cell[2]));
        }
    }
}

static void add_heated(void *context, HeatBox box)
{
    HeatBricks *bricks = context;
    const HeatDomain *domain = bricks->domain;
    heat_bricks_add(bricks, HEAT_BRICK_ACTIVE, heat_domain_box_as_solved(domain, box));
}

/* The special cells are first listed as active. The blocked kernels' errors spread from them by the
 * margin, which gives the cores, and those depend on as much again. */
static void list_fixed_bricks(const HeatOperator *op, HEAT_ARRAY(double) field, HeatPasses *passes,
                              HeatError *error)
{
    HeatBricks *bricks = &passes->bricks;
    if (heat_case_has_kinds(op->domain->problem)) {
        sort_bricks(op, bricks);
    }
    add_surface(op, field, passes);
    heat_power_visit_fixed(op->domain->as_given->problem, add_heated, bricks);
    heat_bricks_spread(bricks, HEAT_BRICK_CORE, passes->margin, error);
    HeatPassCosts costs = costs_on(op->domain);
    costs.launch = passes->insists ? 0 : costs.launch;
    heat_cover_choose(bricks, costs, op->plan.depth, &passes->cover, error);
    for (int64_t n = 0; n < bricks->count; n++) {
        passes->fixed_bounds =
            heat_box_join(passes->fixed_bounds, heat_brick_box(&bricks->list[n], HEAT_BRICK_CORE));
    }
    heat_bricks_spread(bricks, HEAT_BRICK_ACTIVE, passes->margin, error);
    passes->fixed = heat_allocate((size_t)bricks->count, sizeof(HeatBrick), error);
    if (passes->fixed) {
        passes->fixed_count = bricks->count;
        memcpy(passes->fixed, bricks->list, (size_t)bricks->count * sizeof(HeatBrick));
    }
}

static bool moves_at_border(const HeatPasses *passes)
{
    bool is_found = false;
    for (int64_t n = 0; n < passes->bricks.count && !is_found; n++) {
        const HeatBrick *brick = &passes->bricks.list[n];
        is_found = (n >= passes->fixed_count ||
                    memcmp(brick->parts, passes->fixed[n].parts, sizeof brick->parts) != 0) &&
                   heat_brick_meets_neighbour(passes->bricks.domain, brick);
    }
    return is_found;
}

/* Lays the list out, agrees on what it costs, and sends it. Returns the bytes that its rim needs.
 */
static int64_t send_bricks(HeatPasses *passes)
{
    HeatBricks *bricks = &passes->bricks;
    const HeatDomain *domain = bricks->domain;
    const HeatBrickTotals totals = heat_bricks_lay_out(bricks);
    const HeatPassCosts costs = costs_on(domain);
    const double cells = (double)heat_most(heat_box_count(domain->solved), 1);
    const double cost = passes->cover.cost + costs.brick * (double)totals.active +
                        (bricks->count > 0 ? costs.launch : 0);
    double most[] = {moves_at_border(passes), cost / (cells + costs.launch),
                     (double)totals.active / cells};
    heat_comm_max(domain->comm, most, HEAT_LENGTH(most));
    passes->moves_at_border = most[0] > 0;
    passes->cost = most[1];
    passes->share = most[2];
    passes->largest = totals.largest;
    heat_device_upload(domain->device, HEAT_QUEUE_HALO, passes->device_bricks.span, bricks->list,
                       bricks->count * (int64_t)sizeof(HeatBrick));
    heat_device_wait(domain->device, HEAT_QUEUE_HALO);
    return totals.rim * (int64_t)sizeof(double);
}

static bool is_worthwhile(const HeatPasses *passes)
{
    return passes->insists || passes->cost < WORTHWHILE;
}

HeatStatus heat_passes_create(HeatOperator *op, HEAT_ARRAY(double) field, bool insists,
                              const char **reason, HeatError *error)
{
    HeatDomain *domain = op->domain;
    if (!op->ordinary.are_uniform) {
        *reason = "the materials are finely mixed";
        return HEAT_OK;
    }
    HeatPasses *passes = op->passes = heat_allocate(1, sizeof *passes, error);
    if (passes && heat_bricks_create(domain, &passes->bricks, error) == HEAT_OK) {
        passes->margin = op->plan.depth - 1;
        passes->insists = insists;
        passes->moves = heat_case_melts(domain->problem) || op->power.has_beams;
        passes->device_bricks =
            HEAT_ALLOCATE(domain->device, HeatBrick, heat_box_count(passes->bricks.indices));
        heat_melt_pool_create(domain, op->args.solidus, &passes->pool, error);
    }
    if (heat_domain_agree(domain, error) != HEAT_OK || !passes) {
        return error->status;
    }
    list_fixed_bricks(op, field, passes, error);
    HEAT_TRY(heat_domain_agree(domain, error));
    const int64_t bytes = send_bricks(passes);
    if (!is_worthwhile(passes)) {
        *reason = "too many cells lie near other materials, surfaces or sources";
        return HEAT_OK;
    }
    heat_bricks_create_halo(&passes->bricks, &passes->fixed_halo, error);
    if (passes->moves) {
        heat_halo_create(domain->transport, &domain->block, 1, sizeof(double), &op->thin_halo,
                         error);
    }
    HEAT_TRY(heat_domain_agree(domain, error));
    passes->rim.span = heat_device_try_allocate(domain->device, heat_most(bytes, 1));
    if (heat_comm_any(domain->comm, !passes->rim.handle)) {
        *reason = "memory is short";
    }
    return HEAT_OK;
}

void heat_passes_destroy(HeatOperator *op)
{
    HeatPasses *passes = op->passes;
    if (passes) {
        heat_device_free(op->domain->device, &passes->rim.span);
        heat_device_free(op->domain->device, &passes->device_bricks.span);
        heat_melt_pool_destroy(&passes->pool);
        heat_bricks_destroy(&passes->bricks);
        heat_halo_destroy(passes->fixed_halo);
        heat_halo_destroy(op->thin_halo);
        free(passes->fixed);
        free(passes);
    }
    op->passes = NULL;
    op->thin_halo = NULL;
}

/* ---- A pass ---- */

typedef struct {
    const HeatOperator *op;
    HeatPass pass;
    double time_step;
} Ordinary;

/* The weights are those of heat_uniform_step_add, to the bit. */
static void launch_cover(void *context, HeatBox part, HeatQueue queue, int number)
{
    (void)number;
    Ordinary *ordinary = context;
    const HeatDomain *domain = ordinary->op->domain;
    const HeatCase *problem = domain->problem;
    const HeatCover *cover = &ordinary->op->passes->cover;
    for (int n = 0; n < cover->count; n++) {
        const int kind = cover->boxes[n].kind;
        const double rate = kind < problem->material_count
                                ? ordinary->time_step * (1 / heat_kind_capacity(problem, kind))
                                : 0;
        for (int axis = 0; axis < 3; axis++) {
            ordinary->pass.stencil.weight[axis] =
                rate * heat_face_conductance(problem, kind, kind, axis);
        }
        ordinary->pass.box = heat_box_intersect(cover->boxes[n].box, part);
        ordinary->pass.queue = queue;
        heat_sweep_launch(domain->device, &ordinary->pass);
    }
}

typedef struct {
    HeatBricks *bricks;
    int steps;
    HeatBox bounds;
} Moving;

/* The first step changes the cells of `box` as no blocked kernel would, and each other reaches a
 * cell further. */
static void add_moving(Moving *moving, HeatBox box)
{
    const int margin = moving->steps - 1;
    if (!heat_box_is_empty(box)) {
        box = heat_box_grow(box, moving->bricks->domain->block.dims, margin);
        moving->bounds =
            heat_box_join(moving->bounds, heat_bricks_add_core(moving->bricks, box, margin));
    }
}

static void add_beam(void *context, HeatBox box)
{
    Moving *moving = context;
    add_moving(moving, heat_domain_box_as_solved(moving->bricks->domain, box));
}

/* Lists the bricks of what moves, while the device is busy with the ordinary cells. Returns a box
 * around all cells that may melt. */
static HeatBox follow_what_moves(const HeatOperator *op, int steps, const HeatStepHooks *hooks)
{
    HeatPasses *passes = op->passes;
    HeatDevice *device = op->domain->device;
    HeatBricks *bricks = &passes->bricks;
    heat_device_flush(device);
    heat_device_wait(device, HEAT_QUEUE_HALO);
    bricks->count = passes->fixed_count;
    memcpy(bricks->list, passes->fixed, (size_t)bricks->count * sizeof(HeatBrick));
    Moving moving = {bricks, steps, passes->fixed_bounds};
    const HeatBox pool = heat_melt_pool_find(&passes->pool);
    add_moving(&moving, heat_box_grow(pool, op->domain->block.dims, !heat_box_is_empty(pool)));
    heat_power_visit_moving(op->domain->as_given->problem, hooks->start, hooks->end, add_beam,
                            &moving);
    hooks->plan(hooks->context, steps, HEAT_QUEUE_HALO);
    const int64_t bytes = send_bricks(passes);
    if (bytes > passes->rim.bytes) {
        heat_device_free(device, &passes->rim.span);
        passes->rim.span = heat_device_allocate(device, bytes + bytes / 2);
    }
    passes->resting = is_worthwhile(passes) ? 0 : RESTING_STEPS;
    return moving.bounds;
}

static void take_brick_steps(const HeatOperator *op, HeatWeights weights, int steps,
                             const HEAT_ARRAY(double) fields[2], const HeatStepHooks *hooks,
                             HeatBox changing)
{
    const HeatPasses *passes = op->passes;
    HeatDevice *device = op->domain->device;
    const HeatBox points = heat_box_of_size(passes->largest, 1, passes->bricks.count);
    for (int n = 0; n < steps; n++) {
        const HEAT_ARRAY(double) from = fields[n % 2];
        const HEAT_ARRAY(double) to = fields[(n + 1) % 2];
        if (n > 0) {
            heat_halo_exchange(passes->moves_at_border ? op->thin_halo : passes->fixed_halo,
                               from.span);
        }
        if (hooks) {
            hooks->before(hooks->context, from);
        }
        const HeatStoredStep step = heat_stored_begin_step(op, weights, from, to);
        const HeatBrickStepArgs args = {step.args, n == 0, n == steps - 1};
        HEAT_LAUNCH(device, brick_step, &args, points, HEAT_STEP_OF(&step),
                    .bricks = passes->device_bricks, .rim = passes->rim);
        heat_stored_finish_step(&step);
        if (hooks) {
            hooks->after(hooks->context, changing, from, to);
        }
    }
    const HeatBrickEndArgs args = {passes->pool.args, op->args.fractions, steps};
    HEAT_LAUNCH(device, brick_end, &args, points, .field = fields[0], .marks = passes->pool.marks,
                .bricks = passes->device_bricks, .rim = passes->rim, .next = fields[1]);
}

static void take_blocked(const HeatOperator *op, HeatWeights weights, int steps,
                         HEAT_ARRAY(double) from, HEAT_ARRAY(double) to, const HeatStepHooks *hooks)
{
    HeatPasses *passes = op->passes;
    if (passes->moves) {
        heat_melt_pool_mark(&passes->pool, from);
        heat_device_follow(op->domain->device, HEAT_QUEUE_HALO, HEAT_QUEUE_MAIN);
    }
    Ordinary ordinary = {op, heat_uniform_pass(op, weights, steps, from, to), weights.time_step};
    heat_uniform_overlap(op, &ordinary.pass,
                         (HeatOverlap){.launch = launch_cover, .context = &ordinary});
    const HeatBox changing =
        passes->moves ? follow_what_moves(op, steps, hooks) : passes->fixed_bounds;
    take_brick_steps(op, weights, steps, (HEAT_ARRAY(double)[]){from, to}, hooks, changing);
}

void heat_passes_take(const HeatOperator *op, HeatWeights weights, int steps,
                      HEAT_ARRAY(double) from, HEAT_ARRAY(double) to, const HeatStepHooks *hooks)
{
    HeatPasses *passes = op->passes;
    const bool is_blocked = heat_passes_are_blocked(op);
    if (is_blocked) {
        take_blocked(op, weights, steps, from, to, hooks);
    } else {
        hooks->before(hooks->context, from);
        heat_operator_step(op, weights, 1, from, to);
        hooks->after(hooks->context, op->domain->solved, from, to);
    }
    if (passes) {
        passes->pool.is_marked = is_blocked;
        passes->resting -= !is_blocked && passes->resting > 0;
        passes->summed_shares += steps * (is_blocked ? passes->share : 1);
        passes->steps += steps;
    }
}

bool heat_passes_move(const HeatOperator *op)
{
    return op->passes && op->passes->moves;
}

bool heat_passes_are_blocked(const HeatOperator *op)
{
    return op->passes && op->plan.depth > 1 && op->passes->resting == 0;
}

void heat_passes_forget(const HeatOperator *op)
{
    if (op->passes) {
        op->passes->pool.is_marked = false;
    }
}

double heat_passes_special_share(const HeatOperator *op)
{
    const HeatPasses *passes = op->passes;
    return !passes ? 0 : passes->steps > 0 ? passes->summed_shares / passes->steps : passes->share;
}
