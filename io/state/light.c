#include "io/state/light.h"

/* The samples whose cells lie in `box`. */
static HeatBox samples_in(const HeatFrames *frames, HeatBox box)
{
    box = heat_box_intersect(frames->cells, box);
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = heat_parts(box.lo[axis] - frames->cells.lo[axis], frames->stride[axis]);
        box.hi[axis] = heat_parts(box.hi[axis] - frames->cells.lo[axis], frames->stride[axis]);
    }
    return box;
}

static int64_t cell_of(const HeatFrames *frames, int axis, int64_t sample)
{
    return frames->cells.lo[axis] + sample * frames->stride[axis];
}

/* The least box that holds the cells of some samples. */
static HeatBox cells_around(const HeatFrames *frames, HeatBox samples)
{
    for (int axis = 0; axis < 3; axis++) {
        samples.lo[axis] = cell_of(frames, axis, samples.lo[axis]);
        samples.hi[axis] = cell_of(frames, axis, samples.hi[axis] - 1) + 1;
    }
    return samples;
}

HeatGrid heat_light_grid(const HeatCase *problem)
{
    const HeatFrames *frames = &problem->output.frames;
    const HeatBox samples = samples_in(frames, frames->cells);
    HeatGrid grid = {.type = HEAT_GRID_CELLS, .dims = 3};
    for (int axis = 0; axis < 3; axis++) {
        const double first = (double)frames->cells.lo[axis];
        const double stride = samples.hi[axis] > 1 ? (double)frames->stride[axis] : 1;
        grid.count[axis] = samples.hi[axis];
        grid.spacing[axis] = stride * heat_grid_plain_width(&problem->grid, axis);
        grid.origin[axis] =
            heat_grid_coordinate(&problem->grid, axis, first) - grid.spacing[axis] / 2;
    }
    return grid;
}

double heat_light_face(const HeatCase *problem, int axis, int64_t sample)
{
    const HeatFrames *frames = &problem->output.frames;
    const int64_t stride =
        samples_in(frames, frames->cells).hi[axis] > 1 ? frames->stride[axis] : 1;
    const int64_t face = frames->cells.lo[axis] + sample * stride - (stride - 1) / 2;
    return heat_grid_face(&problem->grid, axis,
                          heat_most(0, heat_least(face, problem->grid.count[axis])));
}

static HeatBox sampled_box(const void *context, int rank)
{
    const HeatLightView *view = context;
    return samples_in(view->frames, view->distribution.box(view->distribution.context, rank));
}

HeatDistribution heat_light_distribution(const HeatLightView *view)
{
    return (HeatDistribution){sampled_box, view};
}

/* Puts the samples that it is given into a dense array of `samples`. */
typedef struct {
    const HeatLightView *view;
    HeatBox samples;
    void *values;
} Picker;

static HeatStatus pick(void *context, HeatBox part, void *values, HeatError *error)
{
    (void)error;
    const Picker *picker = context;
    const HeatFrames *frames = picker->view->frames;
    const HeatArrayType *type = heat_array_type(picker->view->array);
    const HeatBox samples = samples_in(frames, part);
    HEAT_FOR_CELLS (samples, i, j, k) {
        const int64_t from = heat_box_offset(part, cell_of(frames, 0, i), cell_of(frames, 1, j),
                                             cell_of(frames, 2, k)) *
                             type->components;
        const int64_t to = heat_box_offset(picker->samples, i, j, k) * type->components;
        for (int n = 0; n < type->components; n++) {
            if (!type->is_real) {
                ((uint8_t *)picker->values)[to + n] = ((const uint8_t *)values)[from + n];
            } else if (frames->is_single) {
                ((float *)picker->values)[to + n] = (float)((const double *)values)[from + n];
            } else {
                ((double *)picker->values)[to + n] = ((const double *)values)[from + n];
            }
        }
    }
    return HEAT_OK;
}

/* Planes with no sample are not fetched. Rows are, since a fetch costs more than a row. */
static HeatStatus read_samples(void *context, HeatBox samples, void *values, HeatError *error)
{
    const HeatLightView *view = context;
    const HeatSink sink = {pick, &(Picker){view, samples, values}};
    const int64_t planes = view->frames->stride[2] > 1 ? 1 : heat_box_extent(samples, 2);
    for (int64_t k = samples.lo[2]; k < samples.hi[2]; k += planes) {
        const HeatBox cells = cells_around(view->frames, heat_box_slab(samples, 2, k, k + planes));
        HEAT_TRY(heat_stream_copy(cells, heat_array_cell_bytes(view->array, false), view->source,
                                  sink, error));
    }
    return HEAT_OK;
}

HeatSource heat_light_source(HeatLightView *view)
{
    return (HeatSource){read_samples, view};
}
