#include "io/picture/picture.h"

#include "io/picture/figure.h"

#include <stdlib.h>

bool heat_picture_is_available(void)
{
#ifdef HEAT_HAVE_PNG
    return true;
#else
    return false;
#endif
}

static HeatStatus take_slices(HeatComm *comm, const HeatPicture *picture, HeatFigure *figure,
                              HeatError *error)
{
    const HeatCase *problem = picture->problem;
    heat_figure_choose_planes(picture, figure);
    const bool may_crop = problem->grid.dims == 3 && problem->surrounding_count > 0;
    for (int n = 0; may_crop && n < figure->count; n++) {
        HEAT_TRY(heat_slice_crop(comm, picture, &figure->slices[n], error));
    }
    heat_figure_lay_out(&problem->grid, figure);
    for (int n = 0; n < figure->count; n++) {
        HEAT_TRY(heat_slice_take(comm, picture, &figure->slices[n], error));
    }
    return HEAT_OK;
}

HeatStatus heat_picture_draw(HeatComm *comm, const HeatPicture *picture, HeatCanvas *canvas,
                             HeatError *error)
{
    HeatFigure figure = {0};
    *canvas = (HeatCanvas){0};
    if (take_slices(comm, picture, &figure, error) == HEAT_OK && comm->rank == 0) {
        heat_figure_draw(picture, &figure, canvas, error);
    }
    for (int n = 0; n < figure.count; n++) {
        heat_slice_free(&figure.slices[n]);
    }
    return heat_comm_agree(comm, error);
}

HeatStatus heat_picture_write(HeatComm *comm, const HeatPicture *picture, const char *path,
                              HeatError *error)
{
    HeatCanvas canvas;
    if (heat_picture_draw(comm, picture, &canvas, error) == HEAT_OK && comm->rank == 0) {
        heat_canvas_save(&canvas, path, error);
    }
    free(canvas.pixels);
    return heat_comm_agree(comm, error);
}
