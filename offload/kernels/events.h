/* What a step leaves in a cell's thermal history: its peak, and its crossings of the liquidus. */
#ifndef HEAT_KERNELS_EVENTS_H
#define HEAT_KERNELS_EVENTS_H

#include "offload/kernels/conduction.h"
#include "offload/kernels/melting.h"

/* A cell that has cooled through its liquidus. */
typedef struct {
    int64_t position; /* in a dense array of the whole grid */
    double melted_at, time, cooling_rate;
    double own, beside[6]; /* temperatures then; the neighbours are numbered like the walls */
    uint64_t kinds;        /* of those neighbours, a byte each, and last its own */
} HeatEvent;
HEAT_DEFINE_ARRAY(HeatEvent);

typedef struct {
    HeatLayout layout, whole;
    int64_t fractions; /* see melting.h */
    int64_t knows_ghosts_after;
    double lowest_liquidus;
    double start, end; /* of the step */
} HeatEventArgs;

#define HEAT_RAISE_PEAK_ARRAYS(IN, OUT) IN(double, after) OUT(double, peak)
HEAT_POINT(raise_peak, HeatEventArgs, HEAT_RAISE_PEAK_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    if (after[at] > peak[at]) {
        peak[at] = after[at];
    }
}

/* Adds 1 to a counter that other points share, and returns what it was. */
HEAT_INLINE uint32_t heat_count_atomically(HEAT_GLOBAL uint32_t *counter)
{
    uint32_t before = 0;
#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
    before = atomic_inc(counter);
#elif defined(HEAT_NVCC_DEVICE)
    before = atomicAdd(counter, 1U);
#elif defined(__NVCOMPILER) && defined(_OPENACC)
#pragma acc atomic capture
    before = (*counter)++;
#elif defined(__NVCOMPILER)
#pragma omp atomic capture
    before = (*counter)++;
#else
    before = __atomic_fetch_add(counter, 1U, __ATOMIC_RELAXED);
#endif
    return before;
}

/* The enthalpy above that of the liquidus, over the specific heat. Unlike T it has no kink there,
 * so it is what a crossing is interpolated in. */
HEAT_INLINE double heat_superheat(HeatMelt melt, HEAT_GLOBAL const double *field, int64_t at,
                                  int64_t fractions)
{
    const HeatPhase phase = heat_phase_load(melt, field, at, fractions);
    return fma(phase.liquid - 1, melt.latent, phase.temperature - melt.liquidus);
}

/* `melted_at` is when a molten cell last rose through its liquidus, and negative in any other. A
 * second launch for the same step changes nothing. Events come in any order, and there must be room
 * for one from every point. */
#define HEAT_CROSS_LIQUIDUS_ARRAYS(IN, OUT)                                     \
    IN(double, before) IN(double, after) IN(uint8_t, kinds) IN(HeatMelt, melts) \
    OUT(double, melted_at) OUT(HeatEvent, events) OUT(uint32_t, count)
HEAT_POINT(cross_liquidus, HeatEventArgs, HEAT_CROSS_LIQUIDUS_ARRAYS)
{
    const int64_t at = heat_layout_at(args.layout, i, j, k);
    const double since = melted_at[at];
    if (since < 0 && !(after[at] >= args.lowest_liquidus)) {
        return;
    }
    const HeatMelt melt = melts[kinds[at]];
    const double last = heat_superheat(melt, after, at, args.fractions);
    if ((last >= 0) == (since >= 0)) {
        return;
    }
    const double first = heat_superheat(melt, before, at, args.fractions);
    const bool crosses = (first >= 0) != (last >= 0); /* else the field was set from outside */
    const double share = crosses ? first / (first - last) : 0;
    const double time = fmin(fma(share, args.end - args.start, args.start), args.end);
    melted_at[at] = last >= 0 ? time : -1;
    if (!crosses || !(last < 0)) {
        return;
    }
    HEAT_GLOBAL HeatEvent *event = events + heat_count_atomically(count);
    event->position = heat_layout_at(args.whole, i, j, k);
    event->melted_at = since;
    /* A row belongs to the steps up to its time, so that must be later than the step's start. */
    event->time = fmax(time, fmin(fma(args.start, 0x1p-52, args.start) + 0x1p-1022, args.end));
    event->cooling_rate = (first - last) / (args.end - args.start);
    const double weight = args.knows_ghosts_after ? share : 0;
    event->own = fma(weight, after[at] - before[at], before[at]);
    uint64_t packed = (uint64_t)kinds[at] << 48;
    HEAT_UNROLL
    for (int side = 0; side < 6; side++) {
        const int64_t next = heat_beyond(args.layout, side, at);
        event->beside[side] =
            weight > 0 ? fma(weight, after[next] - before[next], before[next]) : before[next];
        packed |= (uint64_t)kinds[next] << (8 * side);
    }
    event->kinds = packed;
}

// clang-format off
#define HEAT_EVENT_KERNELS(X)                        \
    X(raise_peak,     HeatEventArgs, 4, 0, HEAT_SUM) \
    X(cross_liquidus, HeatEventArgs, 1, 0, HEAT_SUM)
// clang-format on

#endif
