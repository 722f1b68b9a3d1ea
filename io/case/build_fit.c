/* `grid.fit`: a face on every edge of a region's or source's box. */
#include "base/grading.h"
#include "io/case/build.h"

#include <stdio.h>
#include <stdlib.h>

static const double least_growth = 1.01;

typedef struct {
    const HeatBuilder *builder;
    const HeatYamlNode *node;
    double fine[3], coarse[3], growth[3];
    double (*spacings)[3]; /* of each region; infinite if it has none */
    HeatGradedSpan *spans[3];
    int span_count[3];
    double cells[3];
} Fit;

static HeatStatus read_limits(Fit *fit)
{
    const HeatBuilder *builder = fit->builder;
    const HeatYamlNode *fine = heat_yaml_find(fit->node, "fine");
    const HeatYamlNode *coarse = heat_yaml_find(fit->node, "coarse");
    const HeatYamlNode *growth = heat_yaml_find(fit->node, "growth");
    if (!fine && !coarse) {
        return heat_build_refuse(builder, fit->node, "needs 'fine' or 'coarse', in metres");
    }
    HEAT_TRY(heat_build_per_axis(builder, fine ? fine : coarse, true, fit->fine));
    for (int axis = 0; axis < 3; axis++) {
        fit->coarse[axis] =
            fmax(fit->fine[axis], heat_grid_length(&builder->problem->grid, axis) / 10);
        fit->growth[axis] = 1.3;
    }
    HEAT_TRY(heat_build_per_axis(builder, coarse, true, fit->coarse));
    HEAT_TRY(heat_build_per_axis(builder, growth, true, fit->growth));
    if (fmin(fit->growth[0], fmin(fit->growth[1], fit->growth[2])) < least_growth) {
        return heat_build_refuse(builder, growth,
                                 "must be at least %g; for cells that do not grow, make 'coarse' "
                                 "equal to 'fine'",
                                 least_growth);
    }
    return HEAT_OK;
}

static HeatStatus read_spacings(Fit *fit)
{
    const HeatBuilder *builder = fit->builder;
    const HeatYamlNode *regions = heat_yaml_find(builder->root, "regions");
    fit->spacings = heat_build_array(builder, regions, sizeof *fit->spacings);
    HEAT_TRY(builder->error->status);
    int n = 0;
    HEAT_FOR_CHILDREN(regions, region)
    {
        const HeatYamlNode *given = heat_yaml_find(region, "spacing");
        if (given && !fit->node) {
            return heat_build_refuse(builder, given, "is only for a grid with grid.fit");
        }
        if (given && heat_yaml_find(region, "where")) {
            return heat_build_refuse(builder, given,
                                     "holds within a 'box'; a 'where' has none. Before it, put a "
                                     "region with a box around the shape, and this spacing");
        }
        double *spacing = fit->spacings[n++];
        spacing[0] = spacing[1] = spacing[2] = INFINITY;
        HEAT_TRY(heat_build_per_axis(builder, given, true, spacing));
    }
    return HEAT_OK;
}

/* ---- One axis ---- */

static int by_start(const void *a, const void *b)
{
    const double difference = ((const HeatGradedSpan *)a)->from - ((const HeatGradedSpan *)b)->from;
    return (difference > 0) - (difference < 0);
}

/* Gives each span its `from` and `to`. Edges that differ by a rounding become one. */
static int cut_at_edges(const HeatCase *problem, int axis, HeatGradedSpan *spans)
{
    const double first = problem->grid.origin[axis];
    const double last = first + heat_grid_length(&problem->grid, axis);
    const double rounding = 1e-11 * (last - first) + 1e-14 * fmax(fabs(first), fabs(last));
    int edges = 1;
    for (int n = -problem->source_count; n < problem->region_count; n++) {
        const HeatShape *shape =
            n < 0 ? &problem->sources[-1 - n].shape : &problem->regions[n].shape;
        for (int high = 0; high < 2 && shape->has_box; high++) {
            spans[edges].from = high ? shape->hi[axis] : shape->lo[axis];
            edges += spans[edges].from > first && spans[edges].from < last - rounding;
        }
    }
    spans[0].from = first;
    qsort(spans, (size_t)edges, sizeof *spans, by_start);
    int count = 1;
    for (int n = 1; n < edges; n++) {
        if (spans[n].from > spans[count - 1].from + rounding) {
            spans[count - 1].to = spans[count].from = spans[n].from;
            count++;
        }
    }
    spans[count - 1].to = last;
    return count;
}

/* The region whose `spacing` limits a span; or -1, if `coarse` does. */
static int limiting_region(const Fit *fit, int axis, const HeatGradedSpan *span)
{
    const HeatCase *problem = fit->builder->problem;
    const double middle = (span->from + span->to) / 2;
    double widest = fit->coarse[axis];
    int found = -1;
    for (int n = 0; n < problem->region_count; n++) {
        const HeatShape *shape = &problem->regions[n].shape;
        if (fit->spacings[n][axis] < widest && shape->lo[axis] < middle &&
            middle < shape->hi[axis]) {
            widest = fit->spacings[n][axis];
            found = n;
        }
    }
    return found;
}

static HeatStatus count_cells(Fit *fit, int axis)
{
    const HeatCase *problem = fit->builder->problem;
    const size_t room = 2 * (size_t)(problem->region_count + problem->source_count) + 1;
    HeatGradedSpan *spans = fit->spans[axis] =
        heat_allocate(room, sizeof *spans, fit->builder->error);
    if (!spans) {
        return HEAT_FAILED;
    }
    const int count = fit->span_count[axis] = cut_at_edges(problem, axis, spans);
    for (int n = 0; n < count; n++) {
        const int region = limiting_region(fit, axis, &spans[n]);
        spans[n].widest = region < 0 ? fit->coarse[axis] : fit->spacings[region][axis];
        spans[n].ends[0] = n > 0 ? fit->fine[axis] : INFINITY;
        spans[n].ends[1] = n < count - 1 ? fit->fine[axis] : INFINITY;
    }
    fit->cells[axis] = heat_grade_spans(spans, count, fit->growth[axis], HEAT_MAX_GRADED_CELLS);
    return HEAT_OK;
}

static HeatStatus place_faces(const Fit *fit, int axis)
{
    double *faces = heat_build_faces(fit->builder, fit->node, axis, fit->cells[axis]);
    for (int n = 0; faces && n < fit->span_count[axis]; n++) {
        heat_graded_span_fill(&fit->spans[axis][n], fit->growth[axis], faces);
        faces += (int64_t)fit->spans[axis][n].cells;
    }
    return fit->builder->error->status;
}

/* ---- The whole grid ---- */

/* Names the key that makes most cells along the axis that has most. */
static void advise(const Fit *fit, char *advice, size_t size)
{
    const double *cells = fit->cells;
    const int axis = cells[0] >= fmax(cells[1], cells[2]) ? 0 : cells[1] >= cells[2] ? 1 : 2;
    double growing = 0;
    const HeatGradedSpan *fullest = fit->spans[axis];
    for (const HeatGradedSpan *span = fullest; span < fit->spans[axis] + fit->span_count[axis];
         span++) {
        growing += heat_graded_span_growing_cells(span, fit->growth[axis]);
        fullest = span->cells > fullest->cells ? span : fullest;
    }
    const int region = limiting_region(fit, axis, fullest);
    char spacing[48];
    snprintf(spacing, sizeof spacing, "regions[%d].spacing", region);
    snprintf(advice, size, "grid.fit makes %.15g cells (%.15g x %.15g x %.15g): raise %s along %c",
             cells[0] * cells[1] * cells[2], cells[0], cells[1], cells[2],
             growing > cells[axis] / 2           ? "grid.fit.fine or grid.fit.growth"
             : region >= 0                       ? spacing
             : heat_yaml_find(fit->node, "fine") ? "grid.fit.coarse, and grid.fit.fine with it,"
                                                 : "grid.fit.coarse",
             'x' + axis);
}

static HeatStatus fit_grid(Fit *fit)
{
    HeatCase *problem = fit->builder->problem;
    const double *cells = fit->cells;
    HEAT_TRY(read_limits(fit));
    for (int axis = 0; axis < problem->grid.dims; axis++) {
        HEAT_TRY(count_cells(fit, axis));
    }
    advise(fit, problem->grid_advice, sizeof problem->grid_advice);
    if (cells[0] * cells[1] * cells[2] > HEAT_MAX_CELLS ||
        fmax(cells[0], fmax(cells[1], cells[2])) > HEAT_MAX_GRADED_CELLS) {
        return heat_build_refuse(fit->builder, fit->node,
                                 "too many cells: the limits are %g in all, and %g along an axis. "
                                 "%s",
                                 HEAT_MAX_CELLS, HEAT_MAX_GRADED_CELLS, problem->grid_advice);
    }
    for (int axis = 0; axis < problem->grid.dims; axis++) {
        HEAT_TRY(place_faces(fit, axis));
    }
    return heat_build_finish_grid(fit->builder);
}

HeatStatus heat_build_fit(const HeatBuilder *builder)
{
    Fit fit = {builder, heat_yaml_find(heat_yaml_find(builder->root, "grid"), "fit"),
               .cells = {1, 1, 1}};
    HEAT_TRY(read_spacings(&fit));
    const HeatStatus status = fit.node ? fit_grid(&fit) : HEAT_OK;
    for (int axis = 0; axis < 3; axis++) {
        free(fit.spans[axis]);
    }
    return status;
}
