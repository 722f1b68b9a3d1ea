/* The page: where its frames go, and the words and marks around them. Not collective. */
#ifndef HEAT_FIGURE_H
#define HEAT_FIGURE_H

#include "io/picture/slice.h"

enum {
    HEAT_MAX_PANELS = 6
};

typedef struct {
    int count; /* 1, or 2 with a close-up; in 3D, 3 for each point that they pass through */
    HeatSlice slices[HEAT_MAX_PANELS];
    double stretch[HEAT_MAX_PANELS];  /* of up over across: 1, unless it is too slender to see */
    bool is_stacked[HEAT_MAX_PANELS]; /* it stands below the one before, and not beside it */
} HeatFigure;

/* Gives each slice its axes and cells. */
void heat_figure_choose_planes(const HeatPicture *picture, HeatFigure *figure);

/* Gives each its pixels. */
void heat_figure_lay_out(const HeatGrid *grid, HeatFigure *figure);

/* Creates the canvas and draws on it, once the slices are taken. */
HeatStatus heat_figure_draw(const HeatPicture *picture, const HeatFigure *figure,
                            HeatCanvas *canvas, HeatError *error);

#endif
