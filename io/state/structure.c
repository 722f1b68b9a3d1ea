#include "io/state/structure.h"

#include "base/checksum.h"
#include "io/state/light.h"

#include <string.h>

#define SPARSE(name, member, is_real) {name, offsetof(HeatState, member), is_real, true, true}

/* The checksum `state` covers exactly the members of release 0.1.0, and `later_state` the rest. */
const HeatStateMember *heat_format_member(int index)
{
    static const HeatStateMember members[] = {
        {"step", offsetof(HeatState, step), false, false, false},
        {"time", offsetof(HeatState, time), true, false, false},
        {"residual", offsetof(HeatState, residual), true, false, false},
        {"solver_iterations", offsetof(HeatState, solver_iterations), false, false, false},
        {"first_residual", offsetof(HeatState, first_residual), true, false, false},
        {"epoch_step", offsetof(HeatState, epoch_step), false, false, false},
        {"epoch_time", offsetof(HeatState, epoch_time), true, false, false},
        {"time_step", offsetof(HeatState, time_step), true, false, false},
        {"energy_steps", offsetof(HeatState, energy_steps), false, false, false},
        {"initial_energy", offsetof(HeatState, initial_energy), true, false, false},
        {"entered", offsetof(HeatState, entered), true, false, false},
        {"generated", offsetof(HeatState, generated), true, false, false},
        {"fallback_steps", offsetof(HeatState, fallback_steps), false, true, false},
        {"widest_range", offsetof(HeatState, widest_range), true, true, false},
        SPARSE("first_step", first_step, true),
        SPARSE("lowest", lowest, true),
        SPARSE("highest", highest, true),
        SPARSE("least_range", least_range, true),
        SPARSE("rejected_steps", rejected_steps, false),
        SPARSE("homogenize", tensor.kind, false),
        SPARSE("homogenized_axes", tensor.axes, false),
        SPARSE("homogenized_to", tensor.tolerance, true),
        SPARSE("conductivity_xx", tensor.conductivity[0][0], true),
        SPARSE("conductivity_xy", tensor.conductivity[0][1], true),
        SPARSE("conductivity_xz", tensor.conductivity[0][2], true),
        SPARSE("conductivity_yx", tensor.conductivity[1][0], true),
        SPARSE("conductivity_yy", tensor.conductivity[1][1], true),
        SPARSE("conductivity_yz", tensor.conductivity[1][2], true),
        SPARSE("conductivity_zx", tensor.conductivity[2][0], true),
        SPARSE("conductivity_zy", tensor.conductivity[2][1], true),
        SPARSE("conductivity_zz", tensor.conductivity[2][2], true),
    };
    _Static_assert(sizeof(HeatState) ==
                       (HEAT_LENGTH(members) + 1) * sizeof(int64_t) + sizeof(HeatAccounts),
                   "a file must store every member of HeatState");
    return index < HEAT_LENGTH(members) ? &members[index] : NULL;
}

const char *heat_state_outcome_name(HeatOutcome outcome)
{
    static const char *const names[] = {
        [HEAT_RUNNING] = "running",
        [HEAT_CONVERGED] = "converged",
        [HEAT_FINISHED] = "finished",
        [HEAT_NOT_CONVERGED] = "not_converged",
    };
    return names[outcome];
}

uint64_t heat_format_text_checksum(const char *text)
{
    uint64_t sum = 0;
    for (int64_t n = 0; text[n]; n++) {
        sum += heat_checksum_cell(n, (unsigned char)text[n]);
    }
    return sum;
}

static uint64_t bits_of(const HeatState *state, const HeatStateMember *member)
{
    uint64_t bits;
    memcpy(&bits, (const char *)state + member->offset, sizeof bits);
    return bits;
}

bool heat_format_stores(const HeatState *state, const HeatStateMember *member)
{
    return !member->is_sparse || bits_of(state, member) != 0;
}

static uint64_t members_checksum(const HeatState *state, bool are_later)
{
    uint64_t sum = 0;
    const HeatStateMember *member;
    for (int n = 0; (member = heat_format_member(n)); n++) {
        if (member->is_later == are_later && heat_format_stores(state, member)) {
            sum +=
                heat_checksum_mix(bits_of(state, member) + heat_format_text_checksum(member->name));
        }
    }
    return sum;
}

uint64_t heat_format_state_checksum(const HeatState *state, const char *build)
{
    return heat_checksum_mix(heat_format_text_checksum(build)) +
           heat_format_text_checksum(heat_state_outcome_name(state->outcome)) +
           members_checksum(state, false);
}

uint64_t heat_format_later_state_checksum(const HeatState *state)
{
    return members_checksum(state, true);
}

uint64_t heat_format_accounts_checksum(HeatAccounts accounts)
{
    uint64_t sum = 0;
    for (int64_t n = 0; n < accounts.count; n++) {
        sum += isnan(accounts.joules[n]) ? 0 : heat_checksum_cell(n, accounts.joules[n]);
    }
    return sum;
}

HeatGrid heat_format_grid(const HeatFileContents *contents)
{
    return contents->is_light ? heat_light_grid(contents->problem) : contents->problem->grid;
}

bool heat_format_is_single(const HeatFileContents *contents)
{
    return contents->is_light && contents->problem->output.frames.is_single;
}

hid_t heat_format_number_type(HeatFileArray array, bool is_single)
{
    return !heat_array_type(array)->is_real ? H5T_NATIVE_UINT8
           : is_single                      ? H5T_NATIVE_FLOAT
                                            : H5T_NATIVE_DOUBLE;
}

int heat_format_shape(HeatFileArray array, HeatBox box, hsize_t shape[4])
{
    for (int axis = 0; axis < 3; axis++) {
        shape[2 - axis] = (hsize_t)heat_box_extent(box, axis);
    }
    shape[3] = (hsize_t)heat_array_type(array)->components;
    return shape[3] > 1 ? 4 : 3;
}

void heat_state_silence_hdf5(void)
{
    heat_hdf5_silence();
}
