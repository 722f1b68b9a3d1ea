#include "io/picture/figure.h"

#include "base/text.h"
#include "io/picture/axes.h"
#include "io/picture/plot.h"

#include <inttypes.h>

/* In pixels. */
enum {
    PLOT_WIDTH = 1200, /* of all panels together, before any is stretched */
    PLOT_HEIGHT = 640,
    CURVE_HEIGHT = 560,
    SLENDER = 80, /* a side shorter than this is stretched to STRETCHED */
    STRETCHED = 200,
    LEAST_WIDTH = 900,
    PANEL_HEADING = 36,
    BAR_WIDTH = 26,
    LEAST_BAR_HEIGHT = 240
};

static const char *const axis_names[] = {"x (m)", "y (m)", "z (m)"};

typedef struct {
    HeatRectangle frame;
    HeatTicks across, up;
} Panel;

static HeatValueRange extent_of(const HeatGrid *grid, int axis)
{
    const double beyond = heat_grid_rim(grid);
    const double last = (double)(grid->count[axis] - 1);
    return heat_range_between(heat_grid_coordinate(grid, axis, -beyond),
                              heat_grid_coordinate(grid, axis, last + beyond));
}

HeatFigureLayout heat_figure_lay_out(const HeatGrid *grid)
{
    HeatFigureLayout layout = {.panel_count = grid->dims == 3 ? 3 : 1,
                               .axis = {{0, 1}, {0, 2}, {1, 2}},
                               .pixels = {{PLOT_WIDTH, CURVE_HEIGHT}}};
    if (grid->dims == 1) {
        return layout;
    }
    double length[3];
    for (int axis = 0; axis < 3; axis++) {
        length[axis] = heat_grid_length(grid, axis);
    }
    const double wide = grid->dims == 3 ? 2 * length[0] + length[1] : length[0];
    const double high = grid->dims == 3 ? fmax(length[1], length[2]) : length[1];
    const double metres_a_pixel = fmax(wide / PLOT_WIDTH, high / PLOT_HEIGHT);
    for (int panel = 0; panel < layout.panel_count; panel++) {
        for (int n = 0; n < 2; n++) {
            const double pixels = round(length[layout.axis[panel][n]] / metres_a_pixel);
            const bool fits = pixels >= SLENDER;
            layout.pixels[panel][n] = fits ? (int)pixels : STRETCHED;
            layout.stretched |= !fits;
        }
    }
    return layout;
}

static void draw_frame(HeatCanvas *canvas, HeatRectangle frame)
{
    heat_canvas_fill(
        canvas, (HeatRectangle){frame.left - 1, frame.top - 1, frame.width + 2, frame.height + 2},
        HEAT_RULE_COLOUR);
    heat_canvas_fill(canvas, frame, HEAT_WHITE);
}

static void draw_curve(HeatCanvas *canvas, const Panel *panel, const HeatGrid *grid,
                       const HeatSlice *slice)
{
    const HeatRectangle frame = panel->frame;
    heat_axes_draw_rules(canvas, frame, &panel->up);
    heat_plot_curve(canvas, frame, grid, slice);
    heat_axes_draw_side(canvas, frame, -1, &panel->up, "Temperature");
}

static void draw_map(HeatCanvas *canvas, const Panel *panel, const HeatGrid *grid,
                     const HeatSlice *slice, const HeatTicks *isotherms)
{
    const HeatRectangle frame = panel->frame;
    draw_frame(canvas, frame);
    heat_plot_map(canvas, frame, grid, slice, isotherms);
    heat_axes_draw_side(canvas, frame, -1, &panel->up, axis_names[slice->axis[1]]);
    if (grid->dims == 3) {
        const int normal = 3 - slice->axis[0] - slice->axis[1];
        HeatText name = {0};
        heat_text_add(&name, "%c = %.4g m", axis_names[normal][0],
                      heat_grid_coordinate(grid, normal, (double)slice->cells.lo[normal]));
        heat_font_draw(canvas, HEAT_NAME_FONT,
                       (HeatPoint){frame.left + frame.width / 2.0, frame.top - HEAT_GAP}, 0.5,
                       heat_text_get(&name));
        heat_text_free(&name);
    }
}

static void write_caption(HeatText *text, const HeatPicture *picture,
                          const HeatFigureLayout *layout)
{
    const HeatGrid *grid = &picture->problem->grid;
    const HeatState *state = picture->state;
    for (int axis = 0; axis < grid->dims; axis++) {
        heat_text_add(text, "%s%" PRId64, axis ? " × " : "", grid->count[axis]);
    }
    heat_text_add(text, grid->type == HEAT_GRID_NODES ? " nodes" : " cells");
    if (state && !heat_case_is_steady(picture->problem)) {
        heat_text_add(text, "  ·  t = %.6g s", state->time);
    } else if (state && state->outcome == HEAT_CONVERGED) {
        heat_text_add(text, "  ·  steady state");
    } else if (state) {
        heat_text_add(text, "  ·  step %" PRId64 ", not converged", state->step);
    }
    if (picture->min == picture->max) {
        heat_text_add(text, "  ·  %.6g everywhere", picture->min);
    } else {
        heat_text_add(text, "  ·  from %.5g to %.5g", picture->min, picture->max);
    }
    heat_text_add(text, "%s", layout->stretched ? "  ·  not to scale" : "");
}

static void draw_heading(HeatCanvas *canvas, const HeatPicture *picture,
                         const HeatFigureLayout *layout)
{
    const char *title = *picture->problem->title ? picture->problem->title : "Temperature";
    HeatText caption = {0};
    write_caption(&caption, picture, layout);
    heat_axes_draw_heading(canvas, title, heat_text_get(&caption));
    heat_text_free(&caption);
}

/* Sets the panels side by side, standing on one line. Returns the place of the colour bar. */
static HeatRectangle place_panels(const HeatGrid *grid, const HeatFigureLayout *layout,
                                  HeatValueRange temperatures, Panel *panels)
{
    HeatRectangle bar = {HEAT_MARGIN, HEAT_HEADING + (grid->dims == 3 ? PANEL_HEADING : 0),
                         BAR_WIDTH, LEAST_BAR_HEIGHT};
    for (int n = 0; n < layout->panel_count; n++) {
        bar.height = (int)heat_most(bar.height, layout->pixels[n][1]);
    }
    for (int n = 0; n < layout->panel_count; n++) {
        const int width = layout->pixels[n][0];
        const int height = layout->pixels[n][1];
        const HeatValueRange up =
            grid->dims == 1 ? temperatures : extent_of(grid, layout->axis[n][1]);
        panels[n].across = heat_axes_ticks_across(extent_of(grid, layout->axis[n][0]), width);
        panels[n].up = heat_ticks_choose(up, height / HEAT_TICKS_APART + 1);
        panels[n].frame = (HeatRectangle){bar.left + heat_axes_side_room(&panels[n].up),
                                          bar.top + bar.height - height, width, height};
        bar.left = panels[n].frame.left + width + HEAT_MARGIN;
    }
    return bar;
}

HeatStatus heat_figure_draw(const HeatPicture *picture, const HeatFigureLayout *layout,
                            const HeatSlice *slices, HeatCanvas *canvas, HeatError *error)
{
    const HeatGrid *grid = &picture->problem->grid;
    const HeatValueRange temperatures = heat_range_between(picture->min, picture->max);
    Panel panels[3];
    const HeatRectangle bar = place_panels(grid, layout, temperatures, panels);
    const HeatTicks marks = heat_ticks_choose(temperatures, bar.height / 40);
    const HeatTicks isotherms = heat_ticks_choose(temperatures, HEAT_MAX_TICKS);
    const int width =
        bar.left +
        (grid->dims > 1 ? bar.width + heat_axes_side_room(&marks) + HEAT_MARGIN : HEAT_GAP);
    HEAT_TRY(heat_canvas_create(canvas, (int)heat_most(width, LEAST_WIDTH),
                                bar.top + bar.height + HEAT_FOOT, error));
    draw_heading(canvas, picture, layout);
    for (int n = 0; n < layout->panel_count; n++) {
        if (grid->dims == 1) {
            draw_curve(canvas, &panels[n], grid, &slices[n]);
        } else {
            draw_map(canvas, &panels[n], grid, &slices[n], &isotherms);
        }
        heat_axes_draw_foot(canvas, panels[n].frame, &panels[n].across,
                            axis_names[slices[n].axis[0]]);
    }
    if (grid->dims > 1) {
        draw_frame(canvas, bar);
        heat_plot_bar(canvas, bar, &isotherms);
        heat_axes_draw_side(canvas, bar, 1, &marks, "Temperature");
    }
    return HEAT_OK;
}
