/* Each time level keeps two layers in scratch. A layer that arrives at a level completes a layer of
 * the next, which overwrites the oldest, cell for cell, and moves on down:
 *
 *     level l        oldest   middle   arriving
 *                       │
 *     level l + 1       └──────────────────────►  arriving
 *
 * So a tile only ever writes to lines that it has just read. Layers arrive in batches, so that a
 * level's rows serve several times while they are in the L1 cache. Rows are computed in whole
 * aligned vectors; the cells that this adds at each end are never used. */
#include "offload/blocked/cpu_tile.h"

#include <string.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

enum {
    LINE = 8,     /* doubles in a cache line, and in the widest vector */
    PAGE = 512,   /* doubles */
    BATCH_2D = 6, /* layers that arrive together */
    BATCH_3D = 2,
    ROWS_3D = 2 /* of each, at a visit */
};

/* Where cell (x, y) of a tile lies in a layer of scratch. */
typedef struct {
    int64_t origin, pitch, size;
} Layout;

/* The cells of a time level that are needed. */
typedef struct {
    HeatRange xs, ys, layers;
} Level;

/* A row's share of a level's three layers, each at x = 0. */
typedef struct {
    double *oldest;
    const double *middle, *arriving;
    int64_t pitch;
} Rows;

HEAT_INLINE int whole_lines(int cells)
{
    return (cells + LINE - 1) & -LINE;
}

static Layout layout_of(int dims, int steps, int width, int height)
{
    const int margin = whole_lines(steps) + LINE;
    const int halo_y = dims == 3 ? steps : 0;
    const int64_t pitch = (whole_lines(width) + 2 * margin) | LINE; /* odd, to use all the sets */
    /* A load waits for an earlier store at the same place in any page. So each layer lies a few
     * lines further into its page than the one before, which is ahead of the stores. */
    const int64_t size = heat_parts((height + 2 * halo_y) * pitch, PAGE) * PAGE + 5 * LINE;
    return (Layout){halo_y * pitch + margin, pitch, size};
}

HEAT_INLINE int batch_of(int dims)
{
    return dims == 3 ? BATCH_3D : BATCH_2D;
}

HEAT_INLINE int layer_count(int dims, int steps)
{
    return 2 * steps + batch_of(dims);
}

int64_t heat_cpu_tile_scratch(int dims, int steps, int width, int height)
{
    return layer_count(dims, steps) * layout_of(dims, steps, width, dims == 3 ? height : 1).size;
}

/* The tile's cells along `axis` with `halo` more at each end, as far as they are needed. */
HEAT_INLINE HeatRange widened(const HeatCpuTile *tile, int axis, int halo)
{
    return (HeatRange){heat_frame_readable(tile->frame, axis, tile->cells[axis].lo - halo),
                       heat_frame_readable(tile->frame, axis, tile->cells[axis].hi - 1 + halo) + 1};
}

HEAT_INLINE HeatStar star_at(int dims, Rows rows, int64_t x)
{
    HeatStar star = {rows.middle[x], {rows.middle[x - 1]}, {rows.middle[x + 1]}};
    if (dims == 3) {
        star.before[1] = rows.middle[x - rows.pitch];
        star.after[1] = rows.middle[x + rows.pitch];
    }
    star.before[dims - 1] = rows.oldest[x];
    star.after[dims - 1] = rows.arriving[x];
    return star;
}

/* A row's cells away from the x walls, in whole lines. */
typedef struct {
    const double *weight;
    double centre_y, centre_z, scale;
    int64_t pitch, lines; /* no pitch in 2D */
} Span;

typedef void Sweep(const Span *span, double *restrict oldest, const double *restrict middle,
                   const double *restrict arriving);

/* The hot loop. */
HEAT_INLINE void sweep(int dims, const Span span, double scale, double *restrict oldest,
                       const double *restrict middle, const double *restrict arriving)
{
    const double wx = span.weight[0], wy = span.weight[1], wz = span.weight[2];
#ifdef __clang__ /* rows are too short for the unrolling that it would choose */
#pragma clang loop vectorize_width(LINE) interleave_count(1) unroll(disable)
#else
#pragma omp simd
#endif
    for (int64_t n = 0; n < span.lines * LINE; n++) {
        const double t = middle[n];
        double sum = heat_uniform_add(t, wx, -2.0, t, middle[n - 1], middle[n + 1]);
        if (dims == 3) {
            sum = heat_uniform_add(sum, wy, span.centre_y, t, middle[n - span.pitch],
                                   middle[n + span.pitch]);
            sum = heat_uniform_add(sum, wz, span.centre_z, t, oldest[n], arriving[n]);
        } else {
            sum = heat_uniform_add(sum, wy, span.centre_y, t, oldest[n], arriving[n]);
        }
        oldest[n] = heat_uniform_rescale(sum, t, scale);
    }
}

/* It is a function of its own, for each width of vector: inlined among the rest, gcc runs out of
 * registers, and halves the width. */
#define DEFINE_SWEEP(name, ...)                                                              \
    __attribute__((__VA_ARGS__)) static void name(const Span *span, double *restrict oldest, \
                                                  const double *restrict middle,             \
                                                  const double *restrict arriving)           \
    {                                                                                        \
        if (span->scale != 1.0) {                                                            \
            sweep(span->pitch ? 3 : 2, *span, span->scale, oldest, middle, arriving);        \
        } else if (span->pitch) {                                                            \
            sweep(3, *span, 1.0, oldest, middle, arriving);                                  \
        } else {                                                                             \
            sweep(2, *span, 1.0, oldest, middle, arriving);                                  \
        }                                                                                    \
    }

/* One step of the cells `xs` of a row, whose spots along y and z are given. */
HEAT_INLINE void step_row(const HeatCpuTile *tile, Sweep *sweep_span, int dims, HeatSpot spot[3],
                          Rows rows, HeatRange xs)
{
    const HeatFrame *frame = tile->frame;
    if (spot[1].frozen || spot[2].frozen) {
        memcpy(rows.oldest + xs.lo, rows.middle + xs.lo, (size_t)(xs.hi - xs.lo) * sizeof(double));
        return;
    }
    /* The cells beside the x walls come first, since the sweep overwrites what they read. */
    const HeatWalls walls = tile->scales ? HEAT_WALLS_RESCALED : HEAT_WALLS_PLAIN;
    const int beside[2] = {frame->solved[0].lo, frame->solved[0].hi - 1};
    double next[2] = {0, 0};
    const bool is_clear = heat_frame_is_clear(frame, 0, xs.lo, xs.hi);
    for (int side = 0; side < 2 && !is_clear; side++) {
        if (heat_range_holds(xs, beside[side], beside[side] + 1)) {
            spot[0] = heat_frame_spot(frame, walls, 0, beside[side]);
            next[side] = heat_frame_next(frame, walls, dims, tile->scales, spot,
                                         star_at(dims, rows, beside[side]));
        }
    }
    const int first = tile->cells[0].lo - whole_lines(tile->cells[0].lo - xs.lo);
    const int place = spot[1].place | spot[2].place;
    const Span span = {.weight = frame->weight,
                       .centre_y = spot[1].centre,
                       .centre_z = spot[2].centre,
                       .scale = tile->scales && place != 0 ? tile->scales[place] : 1.0,
                       .pitch = dims == 3 ? rows.pitch : 0,
                       .lines = whole_lines(xs.hi - first) / LINE};
    sweep_span(&span, rows.oldest + first, rows.middle + first, rows.arriving + first);
    for (int side = 0; side < 2 && !is_clear; side++) {
        const int wall = beside[side] + 2 * side - 1;
        if (heat_range_holds(xs, beside[side], beside[side] + 1)) {
            rows.oldest[beside[side]] = next[side];
        }
        if (heat_range_holds(xs, wall, wall + 1)) {
            rows.oldest[wall] = rows.middle[wall];
        }
    }
}

HEAT_INLINE void write_row(double *to, const double *row, HeatRange xs, bool bypass_cache)
{
    int x = xs.lo;
#ifdef __x86_64__
    if (bypass_cache) {
        for (; x < xs.hi && (uintptr_t)(to + x) % (LINE * sizeof(double)) != 0; x++) {
            to[x] = row[x];
        }
        for (; x + LINE <= xs.hi; x += LINE) {
            for (int n = 0; n < LINE; n += 2) {
                _mm_stream_pd(to + x + n, _mm_loadu_pd(row + x + n));
            }
        }
    }
#else
    (void)bypass_cache;
#endif
    memcpy(to + x, row + x, (size_t)(xs.hi - x) * sizeof(double));
}

/* Asks for one part of a row. Rows are too short for the hardware to see a stream, and asking a
 * little at each level keeps memory busy all the time. */
HEAT_INLINE void prefetch(const double *row, HeatRange xs, int part, int part_size)
{
    const int end = (int)heat_least(xs.lo + (part + 1) * part_size, xs.hi + LINE - 1);
    for (int x = xs.lo + part * part_size; x < end; x += LINE) {
        __builtin_prefetch(row + x, 0, 2);
    }
}

/* A tile on its way. Level 0 is what is read. */
typedef struct {
    Sweep *sweep;
    int64_t pitch;
    int part_size;                    /* of a row's prefetch */
    Level levels[HEAT_MAX_DEPTH + 1]; /* the last keeps no layers */

    /* Each at (0, 0). Level n has those from 2 * (steps - 1 - n) on, the oldest first: its own two,
     * and then a batch that arrives. */
    double *layers[2 * HEAT_MAX_DEPTH + BATCH_2D];
} Stream;

HEAT_INLINE void start(Stream *stream, const HeatCpuTile *tile, int dims, double *scratch)
{
    const HeatRange one_row = {0, 1};
    const HeatRange xs = tile->cells[0], ys = dims == 3 ? tile->cells[1] : one_row;
    const Layout layout = layout_of(dims, tile->steps, xs.hi - xs.lo, ys.hi - ys.lo);
    stream->pitch = layout.pitch;
    stream->part_size = whole_lines((xs.hi - xs.lo + LINE) / tile->steps + 3);
    for (int n = 0; n <= tile->steps; n++) {
        const int halo = tile->steps - n;
        stream->levels[n] = (Level){.xs = widened(tile, 0, halo),
                                    .ys = dims == 3 ? widened(tile, 1, halo) : one_row,
                                    .layers = widened(tile, dims - 1, halo)};
    }
    for (int n = 0; n < layer_count(dims, tile->steps); n++) {
        stream->layers[n] =
            scratch + (layout.origin - xs.lo - ys.lo * layout.pitch + n * layout.size);
    }
}

/* Row y of a layer of the field. */
HEAT_INLINE const double *source_row(const HeatCpuTile *tile, int dims, int layer, int y)
{
    const HeatFrame *frame = tile->frame;
    return tile->from + heat_frame_readable(frame, dims - 1, layer) * frame->stride[dims - 1] +
           y * frame->stride[1];
}

/* The row that will be read one visit after that one. */
HEAT_INLINE const double *next_source_row(const Stream *stream, const HeatCpuTile *tile, int dims,
                                          int layer, int y)
{
    const HeatRange ys = stream->levels[0].ys;
    const bool wraps = dims == 2 || y + ROWS_3D >= ys.hi;
    return source_row(tile, dims, wraps ? layer + batch_of(dims) : layer,
                      dims == 2 ? 0
                      : wraps   ? y + ROWS_3D - (ys.hi - ys.lo)
                                : y + ROWS_3D);
}

/* Takes row y of the layer that arrives as number `nth` of the batch from level n to the next. */
HEAT_INLINE void advance_row(const Stream *stream, const HeatCpuTile *tile, int dims, int n,
                             int fed, int nth, int y)
{
    const HeatFrame *frame = tile->frame;
    const Level *read = &stream->levels[0], *next = &stream->levels[n + 1];
    double *const *layers = stream->layers + 2 * (tile->steps - 1 - n) + nth;
    const int64_t at = y * stream->pitch;
    const int index = fed + nth - n - 1;
    if (n == 0) {
        memcpy(layers[2] + at + read->xs.lo, source_row(tile, dims, fed + nth, y) + read->xs.lo,
               (size_t)(read->xs.hi - read->xs.lo) * sizeof(double));
    }
    prefetch(next_source_row(stream, tile, dims, fed + nth, y), read->xs, n, stream->part_size);
    if (!heat_range_holds(next->layers, index, index + 1) ||
        !heat_range_holds(next->ys, y, y + 1)) {
        return;
    }
    const Rows rows = {layers[0] + at, layers[1] + at, layers[2] + at, stream->pitch};
    HeatSpot spot[3] = {{0}, heat_frame_spot(frame, HEAT_WALLS_PLAIN, 1, y)};
    spot[dims - 1] = heat_frame_spot(frame, HEAT_WALLS_PLAIN, dims - 1, index);
    step_row(tile, stream->sweep, dims, spot, rows, next->xs);
    if (n == tile->steps - 1) {
        write_row(tile->to + index * frame->stride[dims - 1] + y * frame->stride[1], rows.oldest,
                  next->xs, tile->bypass_cache);
    }
}

/* Lets some rows of the batch that begins with layer `fed` fall through all levels. Each layer lags
 * a row behind the one before it, whose next row it reads. */
HEAT_INLINE void visit(const Stream *stream, const HeatCpuTile *tile, int dims, int fed, int top)
{
    const HeatRange ys = stream->levels[0].ys;
    for (int n = 0; n < tile->steps; n++) {
        for (int nth = 0; nth < batch_of(dims); nth++) {
            const int first = dims == 3 ? top - nth : 0;
            const int end = dims == 3 ? (int)heat_least(first + ROWS_3D, ys.hi) : 1;
            for (int y = (int)heat_most(first, ys.lo); y < end; y++) {
                advance_row(stream, tile, dims, n, fed, nth, y);
            }
        }
    }
}

HEAT_INLINE void run(const HeatCpuTile *given, Sweep *sweep_span, int dims, double *scratch)
{
    const HeatFrame frame = *given->frame; /* copies, which no store can alias */
    HeatCpuTile tile = *given;
    tile.frame = &frame;
    Stream stream = {.sweep = sweep_span};
    start(&stream, &tile, dims, scratch);
    const Level *read = &stream.levels[0];
    const int batch = batch_of(dims), kept = 2 * tile.steps;
    const int end = dims == 3 ? read->ys.hi + batch - 1 : 1;
    for (int fed = read->layers.lo; fed < tile.cells[dims - 1].hi + tile.steps; fed += batch) {
        for (int top = read->ys.lo; top < end; top += ROWS_3D) {
            visit(&stream, &tile, dims, fed, top);
        }
        double *done[BATCH_2D];
        memcpy((void *)done, (void *)stream.layers, (size_t)batch * sizeof *done);
        memmove((void *)stream.layers, (void *)(stream.layers + batch),
                (size_t)kept * sizeof *done);
        memcpy((void *)(stream.layers + kept), (void *)done, (size_t)batch * sizeof *done);
    }
}

DEFINE_SWEEP(sweep_plain, noinline)

#ifdef __x86_64__
/* The same code for wider vectors than the build may assume. Compilers must be told twice. Tuned
 * for AMD's cores, gcc would load each cell again for each of its uses. */
#ifdef __clang__
DEFINE_SWEEP(sweep_avx512, target("avx512f,fma"), min_vector_width(512))
DEFINE_SWEEP(sweep_avx2, target("avx2,fma"))
#else
DEFINE_SWEEP(sweep_avx512, target("avx512f,fma,prefer-vector-width=512,tune=generic"))
DEFINE_SWEEP(sweep_avx2, target("avx2,fma,tune=generic"))
#endif
#endif

static Sweep *widest_sweep(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) {
        return sweep_avx512;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return sweep_avx2;
    }
#endif
    return sweep_plain;
}

void heat_cpu_tile_run(const HeatCpuTile *tile, double *scratch)
{
    if (tile->dims == 2) {
        run(tile, widest_sweep(), 2, scratch);
    } else {
        run(tile, widest_sweep(), 3, scratch);
    }
#ifdef __x86_64__
    _mm_sfence(); /* stores that bypass the cache are not ordered by a barrier */
#endif
}
