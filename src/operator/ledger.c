#include "operator/ledger.h"

#include <stdlib.h>
#include <string.h>

static int account_count(const HeatCase *problem)
{
    return heat_case_boundary_count(problem) + problem->source_count;
}

/* The accounts, and last the power that an embedding program gives. */
static int entry_count(const HeatOperator *op)
{
    return account_count(op->domain->problem) + 1;
}

HeatStatus heat_ledger_open_accounts(const HeatCase *problem, HeatState *state, HeatError *error)
{
    const HeatAccounts stored = state->accounts;
    const int count = account_count(problem);
    state->accounts = (HeatAccounts){0};
    if (stored.count != count && !(state->step == 0 && heat_case_keeps_energy(problem))) {
        return HEAT_OK;
    }
    double *joules = heat_allocate((size_t)count, sizeof *joules, error);
    if (!joules) {
        return HEAT_FAILED;
    }
    if (stored.count == count) {
        memcpy(joules, stored.joules, (size_t)count * sizeof *joules);
    }
    state->accounts = (HeatAccounts){count, joules};
    return HEAT_OK;
}

HeatStatus heat_ledger_create(HeatOperator *op, HeatError *error)
{
    const HeatCase *problem = op->domain->problem;
    HeatDevice *device = op->domain->device;
    HeatLedger *ledger = &op->ledger;
    if (!heat_case_keeps_energy(problem)) {
        return HEAT_OK;
    }
    for (int64_t f = 0; f < op->surface.face_count; f++) {
        ledger->has_faces[op->surface.faces[f].boundary] = true;
    }
    ledger->by_face = HEAT_ALLOCATE(device, double, op->surface.face_count);
    ledger->by_boundary = HEAT_ALLOCATE(device, double, heat_case_boundary_count(problem));
    ledger->entries = heat_allocate((size_t)entry_count(op), sizeof *ledger->entries, error);
    return error->status;
}

void heat_ledger_destroy(HeatOperator *op)
{
    heat_device_free(op->domain->device, &op->ledger.by_face.span);
    heat_device_free(op->domain->device, &op->ledger.by_boundary.span);
    free(op->ledger.entries);
}

void heat_ledger_book(HeatOperator *op, HEAT_ARRAY(double) field, double seconds)
{
    HeatMaterialArgs args = heat_operator_args(op);
    args.time_step = seconds;
    heat_varying_renew(op, field, (HeatVaryingArgs){.needs_slope = true});
    HEAT_LAUNCH(op->domain->device, surface_book, &args, heat_surface_box(&op->surface),
                HEAT_SURFACE_OF(&op->surface), .field = field, .remainders = op->surface.remainders,
                .joules = op->ledger.by_face);

    heat_power_book(&op->power, seconds,
                    op->ledger.entries + heat_case_boundary_count(op->domain->problem));
}

static HeatBox all_faces(const HeatOperator *op)
{
    return heat_box_of_size(op->surface.face_count, 1, 1);
}

void heat_ledger_cancel(HeatOperator *op)
{
    const HeatFillArgs zero = {.value = 0};
    HEAT_LAUNCH(op->domain->device, fill, &zero, all_faces(op), .to = op->ledger.by_face);
    heat_power_cancel(&op->power);
    memset(op->ledger.entries, 0, (size_t)entry_count(op) * sizeof(double));
}

static void sum_faces(HeatOperator *op)
{
    HeatDevice *device = op->domain->device;
    const HeatLedger *ledger = &op->ledger;
    const int64_t item = sizeof(double);
    const int count = heat_case_boundary_count(op->domain->problem);
    for (int boundary = 0; boundary < count; boundary++) {
        if (ledger->has_faces[boundary]) {
            const HeatMaterialArgs args = {.boundary = boundary};
            HeatLaunch *launch =
                HEAT_LAUNCH_OF(boundary_total, &args, all_faces(op),
                               .faces = op->surface.device_faces, .values = ledger->by_face);
            launch->result = heat_span_add(ledger->by_boundary.span, boundary * item);
            heat_device_launch(device, launch);
        }
    }
    heat_device_read(device, ledger->entries, ledger->by_boundary.span, count * item);
}

void heat_ledger_settle(HeatOperator *op, int64_t steps, HeatState *state)
{
    const int boundaries = heat_case_boundary_count(op->domain->problem);
    double *entries = op->ledger.entries;
    heat_power_collect(&op->power, entries + boundaries);
    sum_faces(op); /* which waits for both */
    heat_comm_sum(op->domain->comm, entries, entry_count(op));
    for (int n = 0; n < entry_count(op); n++) {
        *(n < boundaries ? &state->entered : &state->generated) += entries[n];
        if (n < state->accounts.count) {
            state->accounts.joules[n] += entries[n];
        }
    }
    state->energy_steps += steps;
    heat_ledger_cancel(op);
}
