/* What the monitors reduce a field to. Each kernel has two tallies. */
#ifndef HEAT_KERNELS_MONITORS_H
#define HEAT_KERNELS_MONITORS_H

#include "offload/kernels/diagnostics.h"

/* A cell as one axis sees it: see base/geometry.h. */
typedef struct {
    double centre, low, high; /* the last two are its faces */
    double volume_factor;
} HeatAxisCell;
HEAT_DEFINE_ARRAY(HeatAxisCell);

typedef struct {
    HeatDiagnosticArgs cells; /* its `whole` is the layout of the shares */
    int64_t x, y, z;          /* where index 0 of each axis would be in `axes` */
    int64_t has_shares;
    int64_t axis, last; /* of an extent, and the index of the last cell along it */
} HeatMonitorArgs;

#define HEAT_MONITOR_ARRAYS(IN, OUT) \
    HEAT_DIAGNOSTIC_ARRAYS(IN, OUT) IN(HeatAxisCell, axes) IN(float, shares)

HEAT_INLINE double heat_monitor_share(HeatMonitorArgs args, HEAT_GLOBAL const uint8_t *kinds,
                                      HEAT_GLOBAL const float *shares, int64_t i, int64_t j,
                                      int64_t k)
{
    if (!heat_cell_counts(args.cells, kinds, heat_layout_at(args.cells.layout, i, j, k))) {
        return 0;
    }
    return args.has_shares ? (double)shares[heat_layout_at(args.cells.whole, i, j, k)] : 1.0;
}

/* Tallies: the maximum, and minus the minimum. */
HEAT_POINT(monitor_range, HeatMonitorArgs, HEAT_MONITOR_ARRAYS)
{
    if (heat_monitor_share(args, kinds, shares, i, j, k) > 0) {
        tally[0] = field[heat_layout_at(args.cells.layout, i, j, k)];
        tally[1] = -tally[0];
    }
}

/* Tallies: the integral of T over the volume, and the volume. */
HEAT_POINT(monitor_mean, HeatMonitorArgs, HEAT_MONITOR_ARRAYS)
{
    const double share = heat_monitor_share(args, kinds, shares, i, j, k);
    if (share > 0) {
        tally[1] = share * axes[args.x + i].volume_factor * axes[args.y + j].volume_factor *
                   axes[args.z + k].volume_factor;
        tally[0] = tally[1] * field[heat_layout_at(args.cells.layout, i, j, k)];
    }
}

/* Tallies: the highest coordinate at which T reaches the level, and minus the lowest. T is linear
 * between two centres, and a cell on the surface counts up to its face. */
HEAT_POINT(monitor_extent, HeatMonitorArgs, HEAT_MONITOR_ARRAYS)
{
    const int64_t at = heat_layout_at(args.cells.layout, i, j, k);
    const double excess = field[at] - args.cells.level;
    if (!(excess > 0) || !heat_cell_counts(args.cells, kinds, at)) {
        return;
    }
    const int64_t index = args.axis == 0 ? i : args.axis == 1 ? j : k;
    const int64_t entry = index + (args.axis == 0 ? args.x : args.axis == 1 ? args.y : args.z);
    HEAT_UNROLL
    for (int side = 0; side < 2; side++) {
        const int64_t way = side == 0 ? 1 : -1;
        const int64_t next = at + way * heat_layout_stride(args.cells.layout, (int)args.axis);
        double reach = side == 0 ? axes[entry].high : axes[entry].low;
        if (index != (side == 0 ? args.last : 0) && heat_cell_counts(args.cells, kinds, next)) {
            const double drop = field[at] - field[next];
            reach = fma(drop > excess ? excess / drop : 1.0,
                        axes[entry + way].centre - axes[entry].centre, axes[entry].centre);
        }
        tally[side] = (double)way * reach;
    }
}

// clang-format off
#define HEAT_MONITOR_KERNELS(X)                        \
    X(monitor_range,  HeatMonitorArgs, 1, 2, HEAT_MAX) \
    X(monitor_mean,   HeatMonitorArgs, 1, 2, HEAT_SUM) \
    X(monitor_extent, HeatMonitorArgs, 1, 2, HEAT_MAX)
// clang-format on

#endif
