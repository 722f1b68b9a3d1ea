/* Heat that crosses the body's surface: at a wall of the grid, or at a surrounding inside it. */
#ifndef HEAT_KERNELS_FACES_H
#define HEAT_KERNELS_FACES_H

#include "offload/kernels/kernel.h"

/* What all faces of one boundary share, for each square metre. */
typedef struct {
    double convection;          /* h */
    double radiation;           /* emissivity, times Stefan and Boltzmann's constant */
    double temperature, supply; /* add to those of each face */
    int64_t is_fixed;
} HeatFaceLaw;
HEAT_DEFINE_ARRAY(HeatFaceLaw);

typedef struct {
    double inner;       /* the conductance from the cell's centre to the face, W/K */
    double area;        /* of the surface that it stands for */
    double temperature; /* of a fixed face; else the ambient one */
    double supply;      /* the flux, W/m² */
    int32_t boundary;   /* and so its law */
    int16_t axis;       /* that it lies across, as the solvers see the grid */
    int16_t side;       /* of its cell, numbered like the case's walls */
} HeatFace;
HEAT_DEFINE_ARRAY(HeatFace);

/* A solved cell with faces on the surface. They end where those of the next cell begin. */
typedef struct {
    int64_t at; /* in the block's arrays */
    int64_t first_face;
} HeatSurfaceCell;
HEAT_DEFINE_ARRAY(HeatSurfaceCell);

#define HEAT_SURFACE_ARRAYS(IN, OUT) \
    IN(HeatSurfaceCell, cells) IN(HeatFace, faces) IN(HeatFaceLaw, laws)

typedef struct {
    double flow;        /* W into the cell */
    double conductance; /* -d flow / dT */
    double surface;     /* the face's temperature */
} HeatExchange;

enum {
    HEAT_MAX_NEWTON_STEPS = 200
};

/* With the cell at temperature t, the face's temperature s solves
 *
 *     inner (s - t) / area = supply + convection (ambient - s) + radiation (ambient^4 - s^4)
 *
 * by Newton's method, whose first step is exact if there is no radiation. */
HEAT_INLINE HeatExchange heat_face_exchange(const HeatFace face, const HeatFaceLaw law, double t)
{
    const double outside = face.temperature + law.temperature;
    HeatExchange exchange = {face.inner * (outside - t), face.inner, outside};
    if (law.is_fixed) {
        return exchange;
    }
    exchange.surface = t;
    for (int step = 0; step < HEAT_MAX_NEWTON_STEPS && face.inner > 0; step++) {
        const double s = exchange.surface;
        double gain = face.supply + law.supply + law.convection * (outside - s);
        double slope = law.convection;
        if (law.radiation > 0) {
            const double cube = fabs(s) * s * s; /* keeps the law monotone below 0 K */
            gain += law.radiation * (outside * outside * outside * outside - cube * s);
            slope += 4 * law.radiation * cube;
        }
        const double share = face.area * face.inner / (face.inner + face.area * slope);
        exchange.flow = share * (gain + slope * (s - t));
        exchange.conductance = share * slope;
        exchange.surface = t + exchange.flow / face.inner;
        if (law.radiation == 0 || !(fabs(exchange.surface - s) > 1e-9 * fabs(s))) {
            break;
        }
    }
    return exchange;
}

#endif
