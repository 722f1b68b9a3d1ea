#include "operator/surface/boundary.h"
#include "report/columns.h"
#include "report/sections.h"

#include <inttypes.h>

const char *heat_report_status(const HeatReport *report)
{
    static const char *const names[] = {[HEAT_RUNNING] = "stopped",
                                        [HEAT_CONVERGED] = "converged",
                                        [HEAT_FINISHED] = "finished",
                                        [HEAT_NOT_CONVERGED] = "not_converged"};
    return report->failure ? "failed" : names[report->state->outcome];
}

void heat_report_reason(const HeatReport *report, HeatText *text)
{
    if (report->failure) {
        heat_text_add(text, "met an error");
        return;
    }
    const HeatSolve *solve = &report->problem->solve;
    const char *reason = "reached solve.tolerance";
    switch (report->state->outcome) {
    case HEAT_RUNNING:
        heat_text_add(text, "was stopped by ");
        reason = report->stopped_by;
        break;
    case HEAT_FINISHED:
        reason = solve->steps >= 0 ? "reached solve.steps" : "reached solve.end_time";
        break;
    case HEAT_NOT_CONVERGED:
        if (solve->method == HEAT_IMPLICIT) {
            reason = "could not solve a step to solve.tolerance within solve.max_steps";
        } else if (report->state->step >= solve->max_steps) {
            reason = "reached solve.max_steps";
        } else {
            reason = "could lower the residual no further";
        }
        break;
    case HEAT_CONVERGED:
        break;
    }
    heat_text_add(text, "%s", reason);
}

static void add_ending(const HeatReport *report, HeatText *text)
{
    static const char *const verbs[] = {[HEAT_RUNNING] = "Stopped",
                                        [HEAT_CONVERGED] = "Converged",
                                        [HEAT_FINISHED] = "Finished",
                                        [HEAT_NOT_CONVERGED] = "Not converged"};
    static const char *const steps[] = {[HEAT_JACOBI] = "sweep",
                                        [HEAT_MULTIGRID] = "iteration",
                                        [HEAT_EXPLICIT] = "step",
                                        [HEAT_IMPLICIT] = "step"};
    const HeatState *state = report->state;
    heat_text_add(text, "%s", report->failure ? "Failed" : verbs[state->outcome]);
    if (state->outcome == HEAT_RUNNING && !report->failure) {
        heat_text_add(text, " by %s", report->stopped_by);
    }
    heat_text_add(text, " after %" PRId64 " %s%s", state->step,
                  steps[report->problem->solve.method], heat_plural(state->step));
    if (!heat_case_is_steady(report->problem)) {
        heat_text_add(text, ", at t = %.9g s", state->time);
    } else if (isfinite(state->residual)) {
        heat_text_add(text, ", with a residual of %.5g", state->residual);
    }
    if (state->outcome == HEAT_NOT_CONVERGED && !report->failure) {
        heat_text_add(text, ": it ");
        heat_report_reason(report, text);
    }
    heat_text_add(text, "\n");
    if (state->fallback_steps > 0) {
        heat_text_add(
            text, "%" PRId64 " step%s too long for second order, and fell back to first order\n",
            state->fallback_steps, state->fallback_steps == 1 ? " was" : "s were");
    }
}

/* A row of a group: only the first shows the group's name. */
static void add_row(HeatColumns *table, const char **group, const char *name, double value,
                    const char *unit)
{
    heat_columns_add_words(table, *group);
    heat_columns_add_words(table, name);
    heat_columns_add(table, "%.7g\t%s", value + 0.0, unit); /* adding 0 turns -0 into 0 */
    *group = "";
}

static void add_hottest_block(const HeatReport *report, HeatColumns *table)
{
    const double *max =
        report->blocks ? report->blocks + heat_case_block_count(report->problem) : NULL;
    const char *name = NULL;
    double hottest = -INFINITY;
    HEAT_FOR_BLOCKS (report->problem, block) {
        const double own = max ? *max++ : NAN;
        if (own > hottest) {
            hottest = own;
            name = block->name;
        }
    }
    if (name) {
        add_row(table, &(const char *){"hottest block"}, name, hottest, "");
    }
}

static void add_temperatures(const HeatReport *report, HeatColumns *table)
{
    const HeatCase *problem = report->problem;
    const HeatDiagnostics *diagnostics = report->diagnostics;
    HeatText where = {0};
    for (int axis = 0; axis < problem->grid.dims; axis++) {
        heat_text_add(&where, "%s%c = %g", axis ? ", " : "at ", 'x' + axis,
                      diagnostics->hottest[axis]);
    }
    const char *group = "temperature";
    add_row(table, &group, "min", diagnostics->min, "");
    add_row(table, &group, "mean", diagnostics->mean, "");
    add_row(table, &group, "max", diagnostics->max, heat_text_get(&where));
    heat_text_free(&where);
    group = "conducting";
    if (diagnostics->has_inert_cells) {
        add_row(table, &group, "min", diagnostics->conducting.min, "");
        add_row(table, &group, "mean", diagnostics->conducting.mean, "");
        add_row(table, &group, "max", diagnostics->conducting.max, "");
    }
    group = "on a surface";
    if (diagnostics->lowest < diagnostics->conducting.min) {
        add_row(table, &group, "min", diagnostics->lowest, "");
    }
    if (diagnostics->highest > diagnostics->conducting.max) {
        add_row(table, &group, "max", diagnostics->highest, "");
    }
    group = "mean in";
    for (int n = 0; n < problem->material_count && problem->material_count > 1; n++) {
        if (diagnostics->volume[n] > 0) {
            add_row(table, &group, problem->materials[n].name, diagnostics->mean_temperature[n],
                    "");
        }
    }
    group = "probe";
    for (int n = 0; report->probes && n < problem->probe_count; n++) {
        add_row(table, &group, problem->probes[n].name, report->probes[n], "");
    }
    static const char *const units[] = {"", "",
                                        "", [HEAT_MONITOR_FLOW] = "W", [HEAT_MONITOR_EXTENT] = "m"};
    group = "monitor";
    for (int n = 0; report->monitors && n < problem->monitor_count; n++) {
        const HeatMonitor *monitor = &problem->monitors[n];
        add_row(table, &group, monitor->name, report->monitors[n], units[monitor->type]);
    }
    add_hottest_block(report, table);
}

static void add_tensor(const HeatCase *problem, const HeatDiagnostics *diagnostics,
                       HeatColumns *table)
{
    const int dims = problem->grid.dims;
    const char *group = "conductivity";
    for (int n = 0; n < dims * dims; n++) {
        const char name[] = {"xyz"[n / dims], "xyz"[n % dims], 0};
        const double value = diagnostics->conductivity_tensor[n / dims][n % dims];
        const bool is_shown =
            n / dims == n % dims || (n / dims < n % dims && problem->grid.periodic[0]);
        if (is_shown && !isnan(value)) {
            add_row(table, &group, name, value, "W/(m K)");
        }
    }
    group = "tortuosity";
    for (int axis = 0; axis < dims; axis++) {
        if (!isnan(diagnostics->tortuosity[axis])) {
            add_row(table, &group, (char[]){"xyz"[axis], 0}, diagnostics->tortuosity[axis], "");
        }
    }
}

static void add_heat(const HeatReport *report, HeatColumns *table)
{
    const HeatDiagnostics *diagnostics = report->diagnostics;
    const char *group = "heat flow in";
    for (int n = 0; diagnostics->has_flows && n < heat_case_boundary_count(report->problem); n++) {
        const HeatWall *wall = heat_case_boundary(report->problem, n);
        if (heat_boundary_is_open(wall)) {
            add_row(table, &group, wall->name, diagnostics->heat_flow[n], "W");
        }
    }
    if (diagnostics->has_energy) {
        group = "energy";
        add_row(table, &group, "stored", diagnostics->stored, "J");
        add_row(table, &group, "entered", diagnostics->entered, "J");
        add_row(table, &group, "generated", diagnostics->generated, "J");
    }
    if (report->problem->solve.homogenize) {
        add_tensor(report->problem, diagnostics, table);
    } else if (diagnostics->has_effective_conductivity) {
        group = "conductivity";
        add_row(table, &group, "effective", diagnostics->effective_conductivity, "W/(m K)");
    }
}

void heat_report_answer(const HeatReport *report, HeatText *text)
{
    add_ending(report, text);
    if (report->diagnostics) {
        HeatColumns table = {.align = "llrl"};
        add_temperatures(report, &table);
        add_heat(report, &table);
        const int indent = table.widths[0];
        heat_columns_finish(&table, text);
        heat_text_add(text, "  %-*s  %016" PRIx64 "\n", indent, "checksum",
                      report->diagnostics->checksum);
    }
}
