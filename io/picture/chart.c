#include "io/picture/chart.h"

#include "io/picture/axes.h"

#include <stdio.h>
#include <stdlib.h>

/* In pixels. */
enum {
    PANEL_WIDTH = 1000,
    PANEL_HEIGHT = 300,
    LEGEND_WIDTH = 280,
    LEGEND_ROW = 30,
    SAMPLE = 30 /* of a curve's colour, in the legend */
};

enum {
    QUANTITIES = 3,
    MOST_NAMED = 8 /* curves of a panel; further ones are grey */
};

/* After Okabe and Ito, whose colours the colour-blind can tell apart. */
static const HeatColour inks[MOST_NAMED + 1] = {
    {{213, 94, 0}},   {{0, 114, 178}}, {{0, 158, 115}},  {{204, 121, 167}}, {{230, 159, 0}},
    {{86, 180, 233}}, {{30, 30, 30}},  {{140, 110, 60}}, {{190, 190, 196}}};

typedef struct {
    HeatValueRange range;
    HeatRectangle frame;
    int curve_count;
} Panel;

typedef struct {
    const char *name;
    int column;
    Panel *panel;
    int ink;
    HeatPoint last;
} Curve;

typedef struct {
    HeatCanvas canvas;
    bool is_logarithmic;
    HeatValueRange times;
    Panel panels[QUANTITIES];
    int curve_count;
    Curve *curves;
} Chart;

static void add_curve(Chart *chart, const char *name, int column, int quantity)
{
    Panel *panel = &chart->panels[quantity];
    const int ink = (int)heat_least(panel->curve_count++, MOST_NAMED);
    chart->curves[chart->curve_count++] = (Curve){name, column, panel, ink, {NAN, NAN}};
}

static double time_of(const Chart *chart, const double *row)
{
    return chart->is_logarithmic ? log10(row[0]) : row[0];
}

static void widen(HeatValueRange *range, double value)
{
    if (isfinite(value)) {
        *range = (HeatValueRange){fmin(range->lo, value), fmax(range->hi, value)};
    }
}

static void measure_row(void *context, const double *row)
{
    Chart *chart = context;
    widen(&chart->times, time_of(chart, row));
    for (int n = 0; n < chart->curve_count; n++) {
        widen(&chart->curves[n].panel->range, row[chart->curves[n].column]);
    }
}

static void draw_row(void *context, const double *row)
{
    Chart *chart = context;
    const double across = heat_range_share(chart->times, time_of(chart, row));
    for (int n = 0; n < chart->curve_count && isfinite(across); n++) {
        Curve *curve = &chart->curves[n];
        const HeatRectangle frame = curve->panel->frame;
        const double up = heat_range_share(curve->panel->range, row[curve->column]);
        const HeatPoint at = {frame.left + across * frame.width,
                              frame.top + (1 - up) * frame.height};
        if (hypot(at.x - curve->last.x, at.y - curve->last.y) < 0.5) {
            continue;
        }
        if (isfinite(at.y)) {
            heat_canvas_line(&chart->canvas, isfinite(curve->last.y) ? curve->last : at, at, 3,
                             inks[curve->ink]);
        }
        curve->last = at;
    }
}

static void draw_legend(Chart *chart, const Panel *panel)
{
    HeatPoint at = {panel->frame.left + PANEL_WIDTH + HEAT_MARGIN, panel->frame.top + HEAT_GAP};
    for (int n = 0; n < chart->curve_count; n++) {
        const Curve *curve = &chart->curves[n];
        if (curve->panel != panel) {
            continue;
        }
        char rest[32];
        snprintf(rest, sizeof rest, "%d more", panel->curve_count - MOST_NAMED);
        heat_canvas_line(&chart->canvas, at, (HeatPoint){at.x + SAMPLE, at.y}, 4, inks[curve->ink]);
        heat_font_draw_within(
            &chart->canvas, HEAT_NAME_FONT,
            (HeatPoint){at.x + SAMPLE + HEAT_GAP, at.y + HEAT_NAME_FONT.height / 2},
            LEGEND_WIDTH - SAMPLE - HEAT_GAP, curve->ink < MOST_NAMED ? curve->name : rest);
        at.y += LEGEND_ROW;
        if (curve->ink == MOST_NAMED) {
            return;
        }
    }
}

static HeatStatus draw_page(Chart *chart, const HeatCase *problem, HeatError *error)
{
    const HeatUnit one = {"", 1};
    const double widest = chart->panels[2].range.hi;
    const HeatUnit length = widest > 0 ? heat_unit_for(widest) : one;
    char extent[32];
    snprintf(extent, sizeof extent, "Extent (%sm)", length.prefix);
    const char *quantities[QUANTITIES] = {heat_axes_name_temperature(problem), "Heat flow in (W)",
                                          extent};
    HeatTicks ticks[QUANTITIES];
    int left = 0;
    int top = HEAT_HEADING - HEAT_GAP;
    for (int n = 0; n < QUANTITIES; n++) {
        Panel *panel = &chart->panels[n];
        const double headroom = panel->range.hi / 20 - panel->range.lo / 20;
        panel->range = heat_range_between(panel->range.lo, panel->range.hi + headroom);
        ticks[n] = heat_ticks_choose(heat_range_in(panel->range, n == 2 ? length : one),
                                     PANEL_HEIGHT / HEAT_TICKS_APART + 1);
        left = (int)heat_most(left, HEAT_MARGIN + heat_axes_side_room(&ticks[n]));
        panel->frame = (HeatRectangle){0, top, PANEL_WIDTH, PANEL_HEIGHT};
        top += panel->curve_count > 0 ? PANEL_HEIGHT + HEAT_FOOT : 0;
    }
    HEAT_TRY(heat_canvas_create(&chart->canvas, left + PANEL_WIDTH + LEGEND_WIDTH + 2 * HEAT_MARGIN,
                                top, error));
    heat_axes_draw_heading(&chart->canvas, *problem->title ? problem->title : "History", "");
    chart->times = heat_range_between(chart->times.lo, chart->times.hi);
    const bool is_brief = !chart->is_logarithmic && chart->times.hi < 0.1;
    const HeatUnit second = is_brief ? heat_unit_for(chart->times.hi) : one;
    char time[32];
    snprintf(time, sizeof time, "Time (%ss)", second.prefix);
    const HeatTicks times =
        heat_axes_ticks_across(heat_range_in(chart->times, second), PANEL_WIDTH);
    for (int n = 0; n < QUANTITIES; n++) {
        Panel *panel = &chart->panels[n];
        if (panel->curve_count > 0) {
            panel->frame.left = left;
            heat_axes_draw_rules(&chart->canvas, panel->frame, &ticks[n]);
            heat_axes_draw_side(&chart->canvas, panel->frame, -1, &ticks[n], quantities[n]);
            heat_axes_draw_foot(&chart->canvas, panel->frame, &times,
                                heat_case_is_steady(problem) ? "Step of the solve"
                                : chart->is_logarithmic      ? "log10 of the time (s)"
                                                             : time);
            draw_legend(chart, panel);
        }
    }
    return HEAT_OK;
}

HeatStatus heat_chart_write(const HeatCase *problem, HeatRows rows, const char *path,
                            HeatError *error)
{
    const HeatValueRange nothing = {INFINITY, -INFINITY};
    const HeatTimetable *due = &problem->output.due[HEAT_HISTORY];
    const size_t curves = (size_t)problem->monitor_count + (size_t)problem->probe_count;
    Chart chart = {/* Half of the listed times would crowd into the first 2% of the axis. */
                   .is_logarithmic = due->times && due->count > 2 &&
                                     50 * due->times[due->count / 2] < due->times[due->count - 1],
                   .times = nothing,
                   .panels = {{.range = nothing}, {.range = nothing}, {.range = nothing}},
                   .curves = heat_allocate(curves, sizeof(Curve), error)};
    if (!chart.curves) {
        return HEAT_FAILED;
    }
    for (int n = 0; n < problem->monitor_count; n++) {
        const HeatMonitorType type = problem->monitors[n].type;
        add_curve(&chart, problem->monitors[n].name, 1 + problem->probe_count + n,
                  type == HEAT_MONITOR_FLOW ? 1 : 2 * (type == HEAT_MONITOR_EXTENT));
    }
    for (int n = 0; n < problem->probe_count; n++) {
        add_curve(&chart, problem->probes[n].name, 1 + n, 0);
    }
    rows.read(rows.context, measure_row, &chart);
    if (draw_page(&chart, problem, error) == HEAT_OK) {
        rows.read(rows.context, draw_row, &chart);
        heat_canvas_save(&chart.canvas, path, error);
    }
    free(chart.canvas.pixels);
    free(chart.curves);
    return error->status;
}
