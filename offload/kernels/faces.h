/* Heat that crosses the body's surface: at a wall of the grid, or at a surrounding inside it. */
#ifndef HEAT_KERNELS_FACES_H
#define HEAT_KERNELS_FACES_H

#include "offload/kernels/kernel.h"

#define HEAT_STEFAN_BOLTZMANN 5.670374419e-8 /* W/(m² K⁴) */

/* What all faces of one boundary share, for each square metre. */
typedef struct {
    double convection;          /* h */
    double radiation;           /* emissivity, times Stefan and Boltzmann's constant */
    double temperature, supply; /* add to those of each face */
    double absolute_zero;
    int64_t is_fixed;
} HeatFaceLaw;
HEAT_DEFINE_ARRAY(HeatFaceLaw);

typedef struct {
    double inner;       /* the conductance from the cell's centre to the face, W/K */
    double area;        /* of the surface that it stands for */
    double temperature; /* of a fixed face; else the ambient one */
    double supply;      /* the flux, W/m² */
    int32_t law;        /* its boundary's; or its own, if that varies: see formulas.h */
    int16_t boundary;
    uint8_t axis; /* that it lies across, as the solvers see the grid */
    uint8_t side; /* of its cell, numbered like the case's walls */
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

/* (a⁴ - s⁴) / (a - s) in kelvin, which loses nothing where the two are close. Below 0 K a fourth
 * power turns negative, to keep the law monotone. */
HEAT_INLINE double heat_radiant_secant(const HeatFaceLaw law, double ambient, double surface)
{
    const double a = fabs(ambient - law.absolute_zero);
    const double s = fabs(surface - law.absolute_zero);
    return (ambient < law.absolute_zero) == (surface < law.absolute_zero)
               ? (a + s) * (a * a + s * s)
               : (a * a * a * a + s * s * s * s) / (a + s);
}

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
        const double kelvin = fabs(s - law.absolute_zero);
        if (law.radiation > 0) {
            gain += law.radiation * heat_radiant_secant(law, outside, s) * (outside - s);
            slope += 4 * law.radiation * kelvin * kelvin * kelvin;
        }
        const double share = face.area * face.inner / (face.inner + face.area * slope);
        exchange.flow = share * (gain + slope * (s - t));
        exchange.conductance = share * slope;
        exchange.surface = t + exchange.flow / face.inner;
        if (law.radiation == 0 || !(fabs(exchange.surface - s) > 1e-9 * kelvin)) {
            break;
        }
    }
    return exchange;
}

#endif
