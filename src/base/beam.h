/* A Gaussian beam on its scan path, as plain data that the case owns. */
#ifndef HEAT_BASE_BEAM_H
#define HEAT_BASE_BEAM_H

#include "base/portable.h"

/* It lasts from the end of the row before it; the first from t = 0, at the origin. */
typedef struct {
    double end; /* s */
    double to[3];
    double power; /* W, before absorption */
    bool moves;   /* there from the last row's place; else it is there throughout */
} HeatScanRow;

typedef struct HeatBeam {
    double absorption; /* times the source's scale */
    double sigma[3];
    int64_t row_count;
    HeatScanRow *rows;
} HeatBeam;

#endif
