/* Reductions that describe a field. */
#ifndef HEAT_KERNELS_DIAGNOSTICS_H
#define HEAT_KERNELS_DIAGNOSTICS_H

#include "base/checksum.h"
#include "offload/kernels/kernel.h"

/* An array `volumes` holds a factor for each owned index along x, then y, then z. */
typedef struct {
    int64_t x, y, z; /* where that of index 0 would lie */
    int64_t count;   /* 0 on a plain grid, which has no such array */
} HeatVolumeLayout;

/* heat_grid_relative_volume, of an owned cell. */
HEAT_INLINE double heat_relative_volume(HeatVolumeLayout layout, HEAT_GLOBAL const double *volumes,
                                        int64_t i, int64_t j, int64_t k)
{
    return layout.count ? volumes[layout.x + i] * volumes[layout.y + j] * volumes[layout.z + k] : 1;
}

typedef struct {
    HeatLayout layout;
    HeatLayout whole;             /* of a dense array of the whole grid */
    int32_t first_kind, end_kind; /* the cells that count; if end_kind is 0, all, with no kinds */
    double level;
    HeatVolumeLayout volumes;
} HeatDiagnosticArgs;

#define HEAT_DIAGNOSTIC_ARRAYS(IN, OUT) IN(double, field) IN(uint8_t, kinds)

HEAT_INLINE bool heat_cell_counts(HeatDiagnosticArgs args, HEAT_GLOBAL const uint8_t *kinds,
                                  int64_t at)
{
    return args.end_kind == 0 || (kinds[at] >= args.first_kind && kinds[at] < args.end_kind);
}

/* Tallies: the maximum, and minus the minimum. */
HEAT_POINT(range, HeatDiagnosticArgs, HEAT_DIAGNOSTIC_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    if (heat_cell_counts(args, kinds, at)) {
        tally[0] = field[at];
        tally[1] = -field[at];
    }
}

/* Tallies: the sum, and the number of cells, each weighted by its relative volume. */
#define HEAT_TOTAL_ARRAYS(IN, OUT) HEAT_DIAGNOSTIC_ARRAYS(IN, OUT) IN(double, volumes)
HEAT_POINT(total, HeatDiagnosticArgs, HEAT_TOTAL_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    if (heat_cell_counts(args, kinds, at)) {
        tally[1] = heat_relative_volume(args.volumes, volumes, i, j, k);
        tally[0] = tally[1] * field[at];
    }
}

/* Tally: minus the first position whose value reaches `level`. */
HEAT_POINT(locate, HeatDiagnosticArgs, HEAT_DIAGNOSTIC_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    if (heat_cell_counts(args, kinds, at) && field[at] >= args.level) {
        tally[0] = -(double)heat_layout_at(args.whole, i, j, k);
    }
}

/* Tallies: the four 16-bit digits of the cells' hashes. Their sums are exact in doubles for up to
 * 2^37 cells a rank, so the checksum needs no reduction of its own. */
HEAT_POINT(checksum, HeatDiagnosticArgs, HEAT_DIAGNOSTIC_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    if (heat_cell_counts(args, kinds, at)) {
        const uint64_t hash = heat_checksum_cell(heat_layout_at(args.whole, i, j, k), field[at]);
        for (int digit = 0; digit < 4; digit++) {
            tally[digit] = (int32_t)((hash >> (16 * digit)) & 0xffff);
        }
    }
}

/* Compares with another field. Tallies: the largest difference, the largest |T|, and a
 * position whose difference reaches `level`. */
#define HEAT_DIFFERENCE_ARRAYS(IN, OUT) HEAT_DIAGNOSTIC_ARRAYS(IN, OUT) IN(double, other)
HEAT_POINT(difference, HeatDiagnosticArgs, HEAT_DIFFERENCE_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    if (heat_cell_counts(args, kinds, at)) {
        tally[0] = fabs(field[at] - other[at]);
        tally[1] = fabs(field[at]);
        tally[2] = tally[0] >= args.level ? (double)heat_layout_at(args.whole, i, j, k) : -1.0;
    }
}

/* Copies to an array whose layout is `whole`, with NaN for the cells that do not count. */
#define HEAT_PUBLISH_ARRAYS(IN, OUT) HEAT_DIAGNOSTIC_ARRAYS(IN, OUT) OUT(double, to)
HEAT_POINT(publish, HeatDiagnosticArgs, HEAT_PUBLISH_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    to[heat_layout_at(args.whole, i, j, k)] =
        heat_cell_counts(args, kinds, at) ? field[at] : (double)NAN;
}

#endif
