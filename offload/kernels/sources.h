/* Sources: added as watts to an array of the block, or as a rise in T to a field that has just
 * taken an explicit step. Each cell's terms are summed in the case's order, so no split changes the
 * bits. */
#ifndef HEAT_KERNELS_SOURCES_H
#define HEAT_KERNELS_SOURCES_H

#include "offload/kernels/diagnostics.h"
#include "offload/kernels/materials.h"

#define HEAT_DEPOSIT_ARRAYS(IN, OUT) IN(uint8_t, kinds) IN(double, table) OUT(double, target)

HEAT_INLINE void heat_deposit(const HeatMaterialArgs body, HEAT_GLOBAL const uint8_t *kinds,
                              HEAT_GLOBAL const double *table, HEAT_GLOBAL double *target,
                              int64_t at, double watts)
{
    if (body.time_step == 0) {
        target[at] += watts;
        return;
    }
    const double inverse =
        heat_inverse_capacity(body, table, heat_general_form(body), at, kinds[at]);
    const double t = target[at];
    target[at] = heat_material_settle(body, table, target, target, at, kinds[at], t,
                                      fma(body.time_step * inverse, watts, t));
}

/* ---- A source that fills much of the grid ---- */

typedef struct {
    HeatLayout layout, source;
    double scale;
    int64_t materials;
    HeatVolumeLayout volumes; /* {0} if the densities are already weighted */
} HeatAddPowerArgs;

#define HEAT_ADD_POWER_ARRAYS(IN, OUT) \
    IN(double, densities) IN(double, volumes) IN(uint8_t, kinds) OUT(double, total)
HEAT_POINT(add_power, HeatAddPowerArgs, HEAT_ADD_POWER_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    if (kinds[at] < args.materials) {
        const double scale = args.scale * heat_relative_volume(args.volumes, volumes, i, j, k);
        total[at] = fma(scale, densities[heat_layout_at(args.source, i, j, k)], total[at]);
    }
}

/* ---- All other fixed sources, as one sparse matrix from channels to cells ----
 *
 * A channel is a source, or a block of a floorplan, and has one amplitude in each step. */

enum {
    HEAT_CHANNEL_BITS = 24
};

typedef struct {
    uint64_t key; /* the cell's index in the block's arrays, above the channel's bits */
    double weight;
} HeatHeatedCell;
HEAT_DEFINE_ARRAY(HeatHeatedCell);

HEAT_INLINE int64_t heat_heated_at(uint64_t key)
{
    return (int64_t)(key >> HEAT_CHANNEL_BITS);
}

HEAT_INLINE int heat_heated_channel(uint64_t key)
{
    return (int)(key & ((1 << HEAT_CHANNEL_BITS) - 1));
}

typedef struct {
    HeatMaterialArgs body; /* its time_step is 0 if the target holds watts */
    int64_t count;
    int64_t sources;        /* the channels from this one on are blocks */
    int64_t scales, blocks; /* where the amplitudes of the two kinds begin in the plan */
} HeatListedArgs;

/* Point i is an entry. They are sorted by cell, and a cell's first entry does the work of all. */
#define HEAT_LISTED_ARRAYS(IN, OUT) \
    IN(HeatHeatedCell, cells) IN(double, plan) HEAT_DEPOSIT_ARRAYS(IN, OUT)
HEAT_POINT(deposit_listed, HeatListedArgs, HEAT_LISTED_ARRAYS)
{
    const int64_t at = heat_heated_at(cells[i].key);
    if (i > 0 && heat_heated_at(cells[i - 1].key) == at) {
        return;
    }
    double watts = 0;
    for (int64_t n = i; n < args.count && heat_heated_at(cells[n].key) == at; n++) {
        const int channel = heat_heated_channel(cells[n].key);
        const int64_t first = channel < args.sources ? args.scales : args.blocks - args.sources;
        watts = fma(plan[first + channel], cells[n].weight, watts);
    }
    heat_deposit(args.body, kinds, table, target, at, watts);
}

/* Point i is a run of entries of one block. It leaves their weighted sum, and their highest. */
#define HEAT_BLOCK_RUN_ARRAYS(IN, OUT) \
    IN(HeatHeatedCell, cells) IN(uint32_t, starts) IN(double, field) OUT(double, results)
HEAT_POINT(block_runs, HeatListedArgs, HEAT_BLOCK_RUN_ARRAYS)
{
    double sum = 0;
    double highest = -(double)INFINITY;
    for (uint32_t n = starts[i]; n < starts[i + 1]; n++) {
        const double t = field[heat_heated_at(cells[n].key)];
        sum = fma(cells[n].weight, t, sum);
        highest = heat_max_or_nan(highest, t);
    }
    results[2 * i] = sum;
    results[2 * i + 1] = highest;
}

/* ---- A beam: a sum of products of three vectors ---- */

typedef struct {
    HeatMaterialArgs body; /* its time_step is 0 if the target holds watts */
    int64_t x, y, z;       /* where the first product's factors of index 0 would be in the plan */
    int64_t products, stride;
} HeatBeamArgs;

HEAT_INLINE double heat_beam_watts(const HeatBeamArgs args, HEAT_GLOBAL const double *plan,
                                   int64_t i, int64_t j, int64_t k)
{
    double watts = plan[args.x + i] * (plan[args.y + j] * plan[args.z + k]);
    for (int64_t n = args.stride; n < args.products * args.stride; n += args.stride) {
        watts = fma(plan[args.x + n + i], plan[args.y + n + j] * plan[args.z + n + k], watts);
    }
    return watts;
}

#define HEAT_BEAM_ARRAYS(IN, OUT) IN(double, plan) HEAT_DEPOSIT_ARRAYS(IN, OUT)
HEAT_POINT(deposit_beam, HeatBeamArgs, HEAT_BEAM_ARRAYS)
{
    const int64_t at = heat_layout_at(args.body.layout, i, j, k);
    const double watts = heat_beam_watts(args, plan, i, j, k);
    if (watts != 0 && kinds[at] < args.body.materials) { /* a box's corners may be another tile's */
        heat_deposit(args.body, kinds, table, target, at, watts);
    }
}

/* Tally: the joules that the body takes in the time step, on top of those booked so far. */
typedef struct {
    HeatBeamArgs beam;
    int64_t first; /* the cell that adds those */
} HeatBeamBookArgs;

#define HEAT_BEAM_BOOK_ARRAYS(IN, OUT) IN(double, plan) IN(uint8_t, kinds) IN(double, booked)
HEAT_POINT(book_beam, HeatBeamBookArgs, HEAT_BEAM_BOOK_ARRAYS)
{
    const int64_t at = heat_layout_at(args.beam.body.layout, i, j, k);
    const double seconds = kinds[at] < args.beam.body.materials ? args.beam.body.time_step : 0;
    tally[0] =
        fma(seconds, heat_beam_watts(args.beam, plan, i, j, k), at == args.first ? booked[0] : 0.0);
}

// clang-format off
#define HEAT_SOURCE_KERNELS(X)                            \
    X(add_power,      HeatAddPowerArgs, 1, 0, HEAT_SUM)   \
    X(deposit_listed, HeatListedArgs,   1, 0, HEAT_SUM)   \
    X(block_runs,     HeatListedArgs,   1, 0, HEAT_SUM)   \
    X(deposit_beam,   HeatBeamArgs,     1, 0, HEAT_SUM)   \
    X(book_beam,      HeatBeamBookArgs, 1, 1, HEAT_SUM)
// clang-format on

#endif
