/* What goes inside a frame: a map, a curve or the colour bar. */
#ifndef HEAT_PLOT_H
#define HEAT_PLOT_H

#include "io/picture/slice.h"

/* Colours, with an isotherm at each tick. Surroundings stay white. Returns whether it outlined
 * any material. */
bool heat_plot_map(HeatCanvas *canvas, HeatRectangle frame, const HeatGrid *grid,
                   const HeatSlice *slice, const HeatTicks *isotherms);

/* Over a map, each material's own. Returns whether there was any. */
bool heat_plot_liquidus(HeatCanvas *canvas, HeatRectangle frame, const HeatPicture *picture,
                        const HeatSlice *slice);

void heat_plot_bar(HeatCanvas *canvas, HeatRectangle frame, const HeatTicks *isotherms);

/* The range of temperatures spans `frame` from bottom to top. */
void heat_plot_curve(HeatCanvas *canvas, HeatRectangle frame, const HeatGrid *grid,
                     const HeatSlice *slice);

#endif
