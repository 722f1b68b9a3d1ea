#include "io/picture/figure.h"

#include "base/text.h"
#include "io/picture/axes.h"
#include "io/picture/plot.h"

#include <inttypes.h>
#include <stdio.h>

/* In pixels. */
enum {
    PLOT_WIDTH = HEAT_MAX_SLICE_PIXELS, /* of all panels side by side */
    PLOT_HEIGHT = 640,
    CURVE_HEIGHT = 560,
    SLENDER = 90, /* a side shorter than this is stretched to STRETCHED */
    STRETCHED = 225,
    LEAST_WIDTH = 900,
    PANEL_HEADING = 36,
    BAR_WIDTH = 26,
    LEAST_BAR_HEIGHT = 240,
    RING = 7
};

/* ---- What to show ---- */

static void add_planes(const HeatGrid *grid, const int64_t through[3], HeatFigure *figure)
{
    for (int normal = 2; normal >= (grid->dims == 3 ? 0 : 2); normal--) {
        figure->slices[figure->count++] =
            (HeatSlice){.axis = {normal == 0, normal == 2 ? 1 : 2},
                        .cells = heat_box_slab(heat_grid_box(grid), normal, through[normal],
                                               through[normal] + 1)};
    }
}

static double length_of(const HeatGrid *grid, const HeatSlice *slice, int n)
{
    const HeatValueRange extent = heat_slice_extent(grid, slice, n);
    return extent.hi - extent.lo;
}

/* A small body in a far field, such as a buried cable, would be a dot. The fine cells tell where it
 * is. */
static void add_close_up(const HeatGrid *grid, HeatFigure *figure)
{
    HeatSlice slice = figure->slices[0];
    for (int axis = 0; axis < 2; axis++) {
        const double fine = heat_grid_widths(grid, axis).most / 8;
        int64_t *lo = &slice.cells.lo[axis];
        int64_t *hi = &slice.cells.hi[axis];
        while (heat_axis_is_graded(grid, axis) && *lo < *hi &&
               heat_grid_width(grid, axis, *lo) > fine) {
            ++*lo;
        }
        while (heat_axis_is_graded(grid, axis) && *lo < *hi &&
               heat_grid_width(grid, axis, *hi - 1) > fine) {
            --*hi;
        }
        if (*lo == *hi || length_of(grid, &slice, axis) > heat_grid_length(grid, axis) / 4) {
            return;
        }
    }
    figure->slices[figure->count++] = slice;
}

/* Slices through an edge of the grid show little but its walls, so the mid-planes join them. But
 * half of a beam's track lies along an edge on purpose, and its mid-planes are cold. */
void heat_figure_choose_planes(const HeatPicture *picture, HeatFigure *figure)
{
    const HeatGrid *grid = &picture->problem->grid;
    int64_t middle[3] = {0};
    int64_t hottest[3] = {0};
    int walls = 0;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double halfway = grid->origin[axis] + heat_grid_length(grid, axis) / 2;
        middle[axis] = heat_axis_is_graded(grid, axis) ? heat_grid_cell_of(grid, axis, halfway)
                                                       : grid->count[axis] / 2;
        hottest[axis] =
            picture->hottest ? heat_grid_cell_of(grid, axis, picture->hottest[axis]) : middle[axis];
        walls += grid->count[axis] > 2 && hottest[axis] % (grid->count[axis] - 1) == 0;
    }
    add_planes(grid, hottest, figure);
    bool has_beam = false;
    for (int n = 0; n < picture->problem->source_count; n++) {
        has_beam |= picture->problem->sources[n].beam != NULL;
    }
    if (grid->dims == 3 && picture->hottest && walls > 1 && !has_beam) {
        add_planes(grid, middle, figure);
    } else if (grid->dims == 2) {
        add_close_up(grid, figure);
    }
}

/* As large as its room allows, in its true proportions unless a side would be too short. */
static void fit_panel(const HeatGrid *grid, HeatFigure *figure, int panel, int width, int height)
{
    HeatSlice *slice = &figure->slices[panel];
    const double lengths[2] = {length_of(grid, slice, 0), length_of(grid, slice, 1)};
    const double metres_a_pixel = fmax(lengths[0] / width, lengths[1] / height);
    figure->stretch[panel] = 1;
    for (int n = 0; n < 2; n++) {
        const double pixels = lengths[n] / metres_a_pixel;
        slice->pixels[n] = pixels >= SLENDER ? (int)lround(pixels) : STRETCHED;
        if (pixels < SLENDER) {
            figure->stretch[panel] = n ? STRETCHED / pixels : pixels / STRETCHED;
        }
    }
}

static bool is_low(const HeatGrid *grid, const HeatSlice *slice, double ratio)
{
    return length_of(grid, slice, 0) > ratio * length_of(grid, slice, 1);
}

/* A long body has its two long sections one above the other, and its cross section on the right. A
 * flat one has its plan on the left, and its two sections one above the other. */
static void lay_out_three(const HeatGrid *grid, HeatFigure *figure, int first)
{
    const HeatSlice *slices = &figure->slices[first];
    const bool is_long = is_low(grid, &slices[0], 3) && is_low(grid, &slices[1], 3);
    const bool is_flat = !is_long && is_low(grid, &slices[1], 1.5) && is_low(grid, &slices[2], 1.5);
    figure->is_stacked[first + 1] = is_long;
    figure->is_stacked[first + 2] = is_flat;
    for (int n = 0; n < 3; n++) {
        const int side =
            is_long ? PLOT_WIDTH / 4 * (n < 2 ? 3 : 1) : PLOT_WIDTH / (is_flat ? 2 : 3);
        fit_panel(grid, figure, first + n, side, is_flat && n > 0 ? STRETCHED : side);
    }
}

void heat_figure_lay_out(const HeatGrid *grid, HeatFigure *figure)
{
    if (grid->dims == 1) {
        figure->slices[0].pixels[0] = PLOT_WIDTH;
        figure->slices[0].pixels[1] = CURVE_HEIGHT;
        figure->stretch[0] = 1;
    } else if (grid->dims == 2) {
        for (int n = 0; n < figure->count; n++) {
            fit_panel(grid, figure, n, PLOT_WIDTH / figure->count, PLOT_HEIGHT);
        }
    }
    for (int first = 0; first + 2 < figure->count; first += 3) {
        lay_out_three(grid, figure, first);
    }
}

/* ---- Where it goes ---- */

typedef struct {
    const HeatPicture *picture;
    const HeatFigure *figure;
    const HeatGrid *grid;
    HeatUnit unit;
    struct {
        HeatRectangle frame;
        HeatTicks across, up;
    } panels[HEAT_MAX_PANELS];
    HeatRectangle bar;
    int bottom;
    HeatTicks isotherms;
    bool has_outlines, has_liquidus;
} Page;

static HeatUnit unit_of(const HeatGrid *grid)
{
    double longest = 0;
    for (int axis = 0; axis < grid->dims; axis++) {
        longest = fmax(longest, heat_grid_length(grid, axis));
    }
    return heat_unit_for(longest);
}

static HeatValueRange extent_in_units(const Page *page, const HeatSlice *slice, int n)
{
    return heat_range_in(heat_slice_extent(page->grid, slice, n), page->unit);
}

/* Three panels make a row, and hang from one line. */
static void place_panels(Page *page, HeatValueRange temperatures)
{
    const int heading = page->grid->dims == 3 ? PANEL_HEADING : 0;
    page->bar = (HeatRectangle){0, HEAT_HEADING + heading, BAR_WIDTH, LEAST_BAR_HEIGHT};
    page->bottom = HEAT_HEADING;
    int top = 0;
    int left = 0;
    for (int n = 0; n < page->figure->count; n++) {
        const HeatSlice *slice = &page->figure->slices[n];
        const int height = slice->pixels[1];
        const HeatValueRange up =
            page->grid->dims == 1 ? temperatures : extent_in_units(page, slice, 1);
        page->panels[n].across =
            heat_axes_ticks_across(extent_in_units(page, slice, 0), slice->pixels[0]);
        page->panels[n].up = heat_ticks_choose(up, height / HEAT_TICKS_APART + 1);
        HeatRectangle *frame = &page->panels[n].frame;
        if (n % 3 == 0) {
            top = page->bottom + heading;
            left = HEAT_MARGIN;
        }
        *frame = (HeatRectangle){left + heat_axes_side_room(&page->panels[n].up), top,
                                 slice->pixels[0], height};
        if (page->figure->is_stacked[n]) {
            const HeatRectangle above = page->panels[n - 1].frame;
            frame->left = above.left;
            frame->top = above.top + above.height + HEAT_FOOT + heading;
        }
        left = frame->left + frame->width + HEAT_MARGIN;
        page->bar.left = (int)heat_most(page->bar.left, left);
        page->bottom = (int)heat_most(page->bottom, frame->top + height + HEAT_FOOT);
        if (n < 3) {
            page->bar.height =
                (int)heat_most(page->bar.height, frame->top + height - page->bar.top);
        }
    }
    page->bottom = (int)heat_most(page->bottom, page->bar.top + page->bar.height + HEAT_MARGIN);
}

/* ---- Drawing it ---- */

typedef struct {
    char chars[96];
} Name;

static Name name_axis(const Page *page, int axis)
{
    const char *role = !heat_grid_is_round(page->grid) ? "" : axis == 0 ? "Radius " : "Axis ";
    Name name;
    snprintf(name.chars, sizeof name.chars, "%s%c (%sm)", role, 'x' + axis, page->unit.prefix);
    return name;
}

static void draw_frame(HeatCanvas *canvas, HeatRectangle frame)
{
    heat_canvas_fill(
        canvas, (HeatRectangle){frame.left - 1, frame.top - 1, frame.width + 2, frame.height + 2},
        HEAT_RULE_COLOUR);
    heat_canvas_fill(canvas, frame, HEAT_WHITE);
}

static void draw_ring(HeatCanvas *canvas, const Page *page, int panel)
{
    const HeatSlice *slice = &page->figure->slices[panel];
    const HeatRectangle frame = page->panels[panel].frame;
    double shares[2];
    for (int n = 0; n < 2; n++) {
        shares[n] = heat_range_share(heat_slice_extent(page->grid, slice, n),
                                     page->picture->hottest[slice->axis[n]]);
    }
    const HeatPoint centre = {frame.left + shares[0] * frame.width,
                              frame.top + (1 - shares[1]) * frame.height};
    HeatPoint last = {centre.x + RING, centre.y};
    for (int n = 1; n <= 16; n++) {
        const HeatPoint next = {centre.x + RING * cos(n * M_PI / 8),
                                centre.y + RING * sin(n * M_PI / 8)};
        heat_canvas_line(canvas, last, next, 1.5, HEAT_NAME_FONT.ink);
        last = next;
    }
}

static void write_stretch(HeatText *text, const Page *page, int panel)
{
    const double stretch = page->figure->stretch[panel];
    const double times = fmax(stretch, 1 / stretch);
    if (stretch != 1) {
        heat_text_add(text, ", %c stretched ", 'x' + page->figure->slices[panel].axis[stretch > 1]);
        heat_text_add(text, times < 10 || times > 1e6 ? "%.2g ×" : "%.0f ×", times);
    }
}

static void draw_map(HeatCanvas *canvas, Page *page, int panel)
{
    const HeatSlice *slice = &page->figure->slices[panel];
    const HeatRectangle frame = page->panels[panel].frame;
    draw_frame(canvas, frame);
    page->has_outlines |= heat_plot_map(canvas, frame, page->grid, slice, &page->isotherms);
    page->has_liquidus |= heat_plot_liquidus(canvas, frame, page->picture, slice);
    heat_axes_draw_side(canvas, frame, -1, &page->panels[panel].up,
                        name_axis(page, slice->axis[1]).chars);
    if (page->grid->dims < 3) {
        return;
    }
    const int normal = 3 - slice->axis[0] - slice->axis[1];
    const double at = heat_grid_coordinate(page->grid, normal, (double)slice->cells.lo[normal]);
    const bool is_zero = fabs(at) < 1e-12 * heat_grid_length(page->grid, normal);
    HeatText name = {0};
    heat_text_add(&name, "%c = %.4g %sm", 'x' + normal, is_zero ? 0 : at / page->unit.size,
                  page->unit.prefix);
    write_stretch(&name, page, panel);
    heat_font_draw(canvas, HEAT_NAME_FONT,
                   (HeatPoint){frame.left + frame.width / 2.0, frame.top - HEAT_GAP}, 0.5,
                   heat_text_get(&name));
    heat_text_free(&name);
    if (panel < 3 && page->picture->hottest) {
        draw_ring(canvas, page, panel);
    }
}

static void write_caption(HeatText *text, const Page *page)
{
    const HeatPicture *picture = page->picture;
    const HeatGrid *grid = page->grid;
    const HeatState *state = picture->state;
    for (int axis = 0; axis < grid->dims; axis++) {
        heat_text_add(text, "%s%" PRId64, axis ? " × " : "", grid->count[axis]);
    }
    heat_text_add(text, grid->type == HEAT_GRID_NODES ? " nodes" : " cells");
    if (heat_grid_is_round(grid)) {
        heat_text_add(text, ", %s", heat_grid_coordinates_name(grid));
    }
    if (picture->problem->solve.homogenize) {
        heat_text_add(text, "  ·  driven along %c", 'x' + grid->dims - 1);
    }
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
    for (int n = 0; grid->dims == 2 && n < page->figure->count; n++) {
        if (page->figure->stretch[n] != 1) {
            heat_text_add(text, "  ·  %snot to scale", n ? "close-up " : "");
            write_stretch(text, page, n);
        }
    }
}

/* The key to the lines, at the foot of the page. */
static void write_key(HeatText *text, const Page *page)
{
    if (page->grid->dims == 3) {
        heat_text_add(text, "Slices through the %s%s. ",
                      page->picture->hottest ? "hottest cell, which is ringed" : "middle",
                      page->figure->count > 3 ? "; below them, through the middle" : "");
        bool is_stretched = false;
        for (int n = 0; n < page->figure->count; n++) {
            is_stretched |= page->figure->stretch[n] != 1;
        }
        heat_text_add(text, "%s", is_stretched ? "A stretched one is not to scale. " : "");
    }
    heat_text_add(text, "%s%s%s", page->figure->count == 2 ? "On the right, a close-up. " : "",
                  page->has_outlines ? "Green lines part materials. " : "",
                  page->has_liquidus ? "Blue lines are the liquidus." : "");
}

static void draw_words(HeatCanvas *canvas, const Page *page)
{
    const char *title = page->picture->problem->title;
    HeatText caption = {0};
    HeatText key = {0};
    write_caption(&caption, page);
    write_key(&key, page);
    heat_axes_draw_heading(canvas, *title ? title : "Temperature", heat_text_get(&caption));
    heat_font_draw(canvas, HEAT_NOTE_FONT, (HeatPoint){HEAT_MARGIN, page->bottom + HEAT_GAP / 2.0},
                   0, heat_text_get(&key));
    heat_text_free(&caption);
    heat_text_free(&key);
}

HeatStatus heat_figure_draw(const HeatPicture *picture, const HeatFigure *figure,
                            HeatCanvas *canvas, HeatError *error)
{
    const HeatGrid *grid = &picture->problem->grid;
    const HeatValueRange temperatures = heat_range_between(picture->min, picture->max);
    const char *quantity = heat_axes_name_temperature(picture->problem);
    Page page = {picture, figure, grid, unit_of(grid),
                 .isotherms = heat_ticks_choose(temperatures, HEAT_MAX_TICKS)};
    place_panels(&page, temperatures);
    const HeatTicks marks = heat_ticks_choose(temperatures, page.bar.height / 40);
    const int width =
        page.bar.left +
        (grid->dims > 1 ? BAR_WIDTH + heat_axes_side_room(&marks) + HEAT_MARGIN : HEAT_GAP);
    const bool has_key =
        figure->count > 1 || (grid->dims == 2 && (picture->problem->material_count > 1 ||
                                                  heat_case_melts(picture->problem)));
    HEAT_TRY(heat_canvas_create(canvas, (int)heat_most(width, LEAST_WIDTH),
                                page.bottom + (has_key ? HEAT_MARGIN : 0), error));
    for (int n = 0; n < figure->count; n++) {
        const HeatRectangle frame = page.panels[n].frame;
        if (grid->dims == 1) {
            heat_axes_draw_rules(canvas, frame, &page.panels[n].up);
            heat_plot_curve(canvas, frame, grid, &figure->slices[n]);
            heat_axes_draw_side(canvas, frame, -1, &page.panels[n].up, quantity);
        } else {
            draw_map(canvas, &page, n);
        }
        heat_axes_draw_foot(canvas, frame, &page.panels[n].across,
                            name_axis(&page, figure->slices[n].axis[0]).chars);
    }
    if (grid->dims > 1) {
        draw_frame(canvas, page.bar);
        heat_plot_bar(canvas, page.bar, &page.isotherms);
        heat_axes_draw_side(canvas, page.bar, 1, &marks, quantity);
    }
    draw_words(canvas, &page);
    return HEAT_OK;
}
