#include "operator/squeeze.h"

#include "operator/operator.h"

#include <string.h>

static bool can_leave_out(const HeatCase *problem, int axis)
{
    if (problem->grid.count[axis] > 1) {
        return false;
    }
    /* Its walls would be ghost cells, and their place in the sum decides the bits. */
    if (heat_operator_will_be_uniform(problem)) {
        const HeatWall *low = heat_case_boundary(problem, 2 * axis);
        return !heat_boundary_is_open(low) && !heat_boundary_is_open(low + 1);
    }
    /* A cell's faces with itself count in the diagonal, which sets a sweep and the explicit step.
     */
    const HeatMethod method = problem->solve.method;
    return !problem->grid.periodic[axis] || method == HEAT_MULTIGRID || method == HEAT_IMPLICIT;
}

/* Returns how many are kept, which is at least one. */
static int order_axes(const HeatCase *problem, int given_axis[3])
{
    bool is_kept[3];
    int kept = 0;
    for (int axis = 2; axis >= 0; axis--) {
        is_kept[axis] = axis < problem->grid.dims &&
                        (!can_leave_out(problem, axis) || (axis == 0 && kept == 0));
        kept += is_kept[axis];
    }
    for (int axis = 0, first = 0, last = kept; axis < 3; axis++) {
        given_axis[is_kept[axis] ? first++ : last++] = axis;
    }
    return kept;
}

void heat_squeeze_plan(const HeatCase *problem, const HeatDecomp *decomp, HeatSqueeze *squeeze)
{
    *squeeze = (HeatSqueeze){
        .problem = *problem, .decomp = *decomp, .given_problem = problem, .given_decomp = *decomp};
    HeatGrid *grid = &squeeze->problem.grid;
    grid->dims = squeeze->decomp.dims = order_axes(problem, squeeze->given_axis);
    squeeze->problem.materials = memcpy(squeeze->materials, problem->materials,
                                        (size_t)problem->material_count * sizeof(HeatMaterial));
    for (int axis = 0; axis < 3; axis++) {
        const int given = squeeze->given_axis[axis];
        grid->count[axis] = squeeze->decomp.count[axis] = problem->grid.count[given];
        grid->spacing[axis] = problem->grid.spacing[given];
        grid->origin[axis] = problem->grid.origin[given];
        grid->axis_type[axis] = problem->grid.axis_type[given];
        grid->faces[axis] = problem->grid.faces[given];
        grid->periodic[axis] = axis < grid->dims && problem->grid.periodic[given];
        squeeze->decomp.periodic[axis] = grid->periodic[axis];
        squeeze->given_decomp.periodic[given] = grid->periodic[axis];
        squeeze->decomp.parts[axis] = decomp->parts[given];
        for (int n = 0; n < problem->material_count; n++) {
            squeeze->materials[n].conductivity[axis] = problem->materials[n].conductivity[given];
        }
    }
}

const char *heat_squeeze_why_plain(const HeatSqueeze *squeeze, bool blocking_was_asked_for)
{
    const HeatCase *given = squeeze->given_problem;
    const HeatGrid *grid = &squeeze->problem.grid;
    for (int axis = grid->dims; axis < given->grid.dims; axis++) {
        /* The blocked kernels rescale a sweep only beside the walls that they know. */
        if (given->solve.method == HEAT_JACOBI &&
            !given->grid.periodic[squeeze->given_axis[axis]]) {
            return "every cell lies beside a wall";
        }
    }
    const bool is_narrow = grid->dims > 1 && grid->count[0] <= HEAT_NARROW_ROW;
    return is_narrow && !blocking_was_asked_for ? "the rows along x are too short" : NULL;
}

static HeatBox given_box(const HeatSqueeze *squeeze, HeatBox box)
{
    HeatBox given = box;
    for (int axis = 0; axis < 3; axis++) {
        given = heat_box_slab(given, squeeze->given_axis[axis], box.lo[axis], box.hi[axis]);
    }
    return given;
}

/* The stride along x stays 1. Where x was left out, its index is always 0. */
HeatBlock heat_squeeze_given_block(const HeatSqueeze *squeeze, const HeatBlock *block)
{
    int64_t strides[3] = {0};
    for (int axis = 0; axis < block->dims; axis++) {
        strides[squeeze->given_axis[axis]] = heat_layout_stride(block->layout, axis);
    }
    return (HeatBlock){.dims = squeeze->given_decomp.dims,
                       .owned = given_box(squeeze, block->owned),
                       .stored = given_box(squeeze, block->stored),
                       .layout = {block->layout.origin, strides[1], strides[2]},
                       .items = block->items};
}

void heat_squeeze_link(HeatSqueeze *squeeze, HeatDomain *squeezed, HeatDomain *given)
{
    squeeze->given_transport = *squeezed->transport;
    squeeze->given_transport.decomp = &squeeze->given_decomp;
    squeezed->as_given = given;
    squeezed->as_solved = squeezed;
    for (int axis = 0; axis < 3; axis++) {
        squeezed->given_axis[axis] = squeeze->given_axis[axis];
        squeezed->solved_axis[squeeze->given_axis[axis]] = axis;
    }
    *given = *squeezed;
    given->problem = squeeze->given_problem;
    given->transport = &squeeze->given_transport;
    given->block = heat_squeeze_given_block(squeeze, &squeezed->block);
    given->solved = given_box(squeeze, squeezed->solved);
}
