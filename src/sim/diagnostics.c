/* The answers of a run, reduced on the device. */
#include "operator/body/connectivity.h"
#include "operator/ledger.h"
#include "sim/homogenize.h"
#include "sim/parts.h"

HeatDiagnosticArgs heat_sim_diagnostic_args(const HeatSim *sim)
{
    const HeatCase *problem = sim->domain.problem;
    HeatDiagnosticArgs args = heat_domain_diagnostic_args(&sim->domain);
    args.end_kind = problem->surrounding_count > 0 ? problem->material_count : 0;
    return args;
}

#define OVER_OWNED(sim, tallies, kernel, args)                                          \
    HEAT_REDUCE((sim)->domain.device, tallies, kernel, args, (sim)->domain.block.owned, \
                .field = (sim)->solver.field, .kinds = (sim)->op.kinds)

void heat_sim_range(HeatSim *sim, double *min, double *max)
{
    const HeatDiagnosticArgs args = heat_sim_diagnostic_args(sim);
    double range[2];
    OVER_OWNED(sim, range, range, &args);
    heat_comm_max(sim->domain.comm, range, 2);
    *max = range[0];
    *min = -range[1];
}

static void find_extremes(HeatSim *sim, HeatDiagnostics *diagnostics)
{
    const HeatGrid *grid = &sim->domain.problem->grid;
    HeatDiagnosticArgs args = heat_sim_diagnostic_args(sim);
    heat_sim_range(sim, &diagnostics->min, &diagnostics->max);
    args.level = diagnostics->max;
    double position = 0;
    OVER_OWNED(sim, &position, locate, &args);
    heat_comm_max(sim->domain.comm, &position, 1);
    const HeatBox cell =
        heat_box_cell_at(heat_grid_box(grid), isfinite(position) ? (int64_t)-position : 0);
    for (int axis = 0; axis < 3; axis++) {
        diagnostics->hottest[axis] = heat_grid_coordinate(grid, axis, (double)cell.lo[axis]);
    }
}

uint64_t heat_sim_checksum(HeatSim *sim)
{
    const HeatDiagnosticArgs args = heat_sim_diagnostic_args(sim);
    double digits[4];
    OVER_OWNED(sim, digits, checksum, &args);
    uint64_t checksum = 0;
    for (int digit = 0; digit < 4 && !isnan(digits[digit]); digit++) {
        checksum += (uint64_t)digits[digit] << (16 * digit);
    }
    heat_comm_sum_integers(sim->domain.comm, &checksum, 1);
    return checksum;
}

/* For each material, the tallies of heat_domain_integrate; or those of heat_enthalpy_total. */
static void sum_materials(HeatSim *sim, HeatBox box, bool of_enthalpy, double totals[][2])
{
    const HeatCase *problem = sim->domain.problem;
    HeatDiagnosticArgs args = heat_domain_diagnostic_args(&sim->domain);
    for (int material = 0; material < problem->material_count; material++) {
        args.first_kind = material;
        args.end_kind = heat_case_has_kinds(problem) ? material + 1 : 0;
        if (of_enthalpy) {
            heat_enthalpy_total(&sim->op, sim->solver.field, material, box, totals[material]);
        } else {
            heat_domain_integrate(&sim->domain, &args, box, sim->solver.field, sim->op.kinds,
                                  totals[material]);
        }
    }
    heat_comm_sum(sim->domain.comm, (double *)totals, 2 * problem->material_count);
}

double heat_sim_energy(HeatSim *sim)
{
    const HeatCase *problem = sim->domain.problem;
    double totals[HEAT_MAX_KINDS][2];
    sum_materials(sim, sim->domain.solved, heat_case_follows_temperature(problem), totals);
    double energy = 0;
    for (int material = 0; material < problem->material_count; material++) {
        energy += heat_kind_capacity(problem, material) * totals[material][0];
    }
    return energy;
}

static void find_means(HeatSim *sim, HeatDiagnostics *diagnostics)
{
    const HeatCase *problem = sim->domain.problem;
    const HeatGrid *grid = &problem->grid;
    double totals[HEAT_MAX_KINDS][2];
    sum_materials(sim, sim->domain.block.owned, false, totals);
    double cell_volume = heat_grid_plain_volume(grid);
    for (int axis = 0; axis < grid->dims && grid->type == HEAT_GRID_NODES; axis++) {
        cell_volume *= 1 - 1 / (double)grid->count[axis]; /* n nodes span n - 1 spacings */
    }
    double sum = 0;
    double cells = 0;
    for (int material = 0; material < problem->material_count; material++) {
        diagnostics->volume[material] = totals[material][1] * cell_volume;
        diagnostics->mean_temperature[material] = totals[material][0] / totals[material][1];
        sum += totals[material][0];
        cells += totals[material][1];
    }
    diagnostics->mean = sum / cells;
    if (heat_case_melts(problem)) {
        sum_materials(sim, sim->domain.block.owned, true, totals);
        for (int material = 0; material < problem->material_count; material++) {
            diagnostics->liquid_volume[material] = totals[material][1] * cell_volume;
        }
    }
}

static void find_flows(HeatSim *sim, HeatDiagnostics *diagnostics)
{
    const HeatCase *problem = sim->domain.problem;
    heat_operator_set_time(&sim->op, sim->state.time);
    for (int boundary = 0; boundary < heat_case_boundary_count(problem); boundary++) {
        if (heat_boundary_is_open(heat_case_boundary(problem, boundary))) {
            diagnostics->heat_flow[boundary] =
                heat_operator_inflow(&sim->op, sim->solver.field, boundary);
        }
    }
    heat_comm_sum(sim->domain.comm, diagnostics->heat_flow, heat_case_boundary_count(problem));
    diagnostics->has_flows = true;
}

bool heat_sim_is_inert(const HeatSim *sim, int material)
{
    const HeatCase *problem = sim->domain.problem;
    bool conducts = false;
    for (int axis = 0; axis < problem->grid.dims; axis++) {
        conducts |= heat_kind_conductivity(problem, material, axis) > 0;
    }
    return !conducts && heat_case_is_steady(problem);
}

/* A range is kept as kernel `range` tallies it: the maximum, and minus the minimum. */
static void widen(double range[2], const double by[2])
{
    range[0] = fmax(range[0], by[0]);
    range[1] = fmax(range[1], by[1]);
}

static void find_conductors(HeatSim *sim, HeatDiagnostics *diagnostics)
{
    const HeatCase *problem = sim->domain.problem;
    double volumes[2] = {0}; /* of the materials that conduct, and of the rest */
    double sum = 0;
    for (int n = 0; n < problem->material_count; n++) {
        const bool is_inert = heat_sim_is_inert(sim, n);
        volumes[is_inert] += diagnostics->volume[n];
        sum += !is_inert && diagnostics->volume[n] > 0
                   ? diagnostics->volume[n] * diagnostics->mean_temperature[n]
                   : 0;
    }
    diagnostics->has_inert_cells = volumes[0] > 0 && volumes[1] > 0;
    diagnostics->conducting =
        (HeatTemperatures){diagnostics->min, diagnostics->max, diagnostics->mean};
    if (!diagnostics->has_inert_cells) {
        return;
    }
    double range[2] = {-INFINITY, -INFINITY};
    HeatDiagnosticArgs args = heat_domain_diagnostic_args(&sim->domain);
    for (; args.end_kind < problem->material_count; args.first_kind = ++args.end_kind) {
        while (args.end_kind < problem->material_count && !heat_sim_is_inert(sim, args.end_kind)) {
            args.end_kind++;
        }
        if (args.end_kind > args.first_kind) {
            double found[2];
            HEAT_REDUCE(sim->domain.device, found, range, &args, sim->domain.block.owned,
                        .field = sim->solver.field, .kinds = sim->op.kinds);
            widen(range, found);
        }
    }
    heat_comm_max(sim->domain.comm, range, 2);
    diagnostics->conducting = (HeatTemperatures){-range[1], range[0], sum / volumes[0]};
}

/* What the cells' range leaves unsaid: the surfaces may lie outside it, and in a steady case a cell
 * that conducts nothing only keeps its first guess. */
static void find_true_extremes(HeatSim *sim, HeatDiagnostics *diagnostics)
{
    find_conductors(sim, diagnostics);
    double range[2] = {diagnostics->conducting.max, -diagnostics->conducting.min};
    if (sim->domain.problem->grid.type == HEAT_GRID_CELLS) {
        double on_surface[2];
        heat_operator_surface_range(&sim->op, sim->solver.field, on_surface);
        widen(range, on_surface);
        heat_comm_max(sim->domain.comm, range, 2);
    }
    diagnostics->highest = range[0];
    diagnostics->lowest = -range[1];
}

void heat_diagnostics_add_probes(HeatDiagnostics *diagnostics, const double *values, int count)
{
    for (int n = 0; n < count; n++) {
        if (values[n] < diagnostics->min ||
            values[n] > diagnostics->max) { /* so it is in no inert cell */
            diagnostics->lowest = fmin(diagnostics->lowest, values[n]);
            diagnostics->highest = fmax(diagnostics->highest, values[n]);
        }
    }
}

/* The axis whose walls are held at two constant temperatures while all else is closed; or -1. */
static int driven_axis(const HeatSim *sim)
{
    const HeatCase *problem = sim->domain.problem;
    int open = 0;
    int axis = -1;
    for (int boundary = 0; boundary < heat_case_boundary_count(problem); boundary++) {
        open += heat_boundary_is_open(heat_case_boundary(problem, boundary));
    }
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall += 2) {
        const HeatWall *pair = &problem->walls[wall];
        if (pair[0].type == HEAT_WALL_TEMPERATURE && pair[1].type == HEAT_WALL_TEMPERATURE &&
            !pair[0].temperature.uses && !pair[1].temperature.uses &&
            pair[0].temperature.value != pair[1].temperature.value) {
            axis = wall / 2;
        }
    }
    return open == 2 && heat_case_is_steady(problem) && !sim->op.power.total.handle ? axis : -1;
}

static double largest_conductivity(const HeatCase *problem, int axis)
{
    double largest = 0;
    for (int material = 0; material < problem->material_count; material++) {
        largest = fmax(largest, heat_kind_conductivity(problem, material, axis));
    }
    return largest;
}

static HeatStatus find_effective_conductivity(HeatSim *sim, int axis, HeatDiagnostics *diagnostics,
                                              HeatError *error)
{
    const HeatCase *problem = sim->domain.problem;
    const int low = 2 * axis;
    const double drop =
        problem->walls[low].temperature.value - problem->walls[low + 1].temperature.value;
    const double flow = 0.5 * (diagnostics->heat_flow[low] - diagnostics->heat_flow[low + 1]);
    diagnostics->effective_conductivity =
        flow / (heat_grid_shape_factor(&problem->grid, axis) * drop);
    diagnostics->has_effective_conductivity = true;

    /* So little may be no more than what the solver left over. */
    bool connects = true;
    if (heat_body_may_fall_apart(&sim->op) &&
        fabs(diagnostics->effective_conductivity) <= 1e-3 * largest_conductivity(problem, axis)) {
        HEAT_TRY(heat_boundaries_connect(&sim->op, low, low + 1, &connects, error));
    }
    if (!connects) {
        diagnostics->effective_conductivity = diagnostics->heat_flow[low] =
            diagnostics->heat_flow[low + 1] = 0;
        heat_tell(sim->said_no_path ? NULL : &sim->domain.listener,
                  "no path conducts from %s to %s, so the effective conductivity is 0",
                  problem->walls[low].name, problem->walls[low + 1].name);
        sim->said_no_path = true;
    }
    return HEAT_OK;
}

HeatStatus heat_sim_diagnose(HeatSim *sim, HeatDiagnostics *diagnostics, HeatError *error)
{
    const HeatCase *problem = sim->domain.problem;
    const HeatState *state = &sim->state;
    *diagnostics = (HeatDiagnostics){.checksum = heat_sim_checksum(sim)};
    find_extremes(sim, diagnostics);
    find_means(sim, diagnostics);
    if (problem->grid.type == HEAT_GRID_CELLS) {
        find_flows(sim, diagnostics);
    }
    find_true_extremes(sim, diagnostics);
    heat_homogenize_report(sim, diagnostics);
    if (diagnostics->has_flows && driven_axis(sim) >= 0) {
        HEAT_TRY(find_effective_conductivity(sim, driven_axis(sim), diagnostics, error));
    }
    if (heat_case_keeps_energy(problem) && state->energy_steps == state->step) {
        diagnostics->has_energy = true;
        diagnostics->stored = heat_sim_energy(sim) - state->initial_energy;
        diagnostics->entered = state->entered;
        diagnostics->generated = state->generated;
        diagnostics->accounts = state->accounts;
    }
    return heat_domain_agree(&sim->domain, error);
}
