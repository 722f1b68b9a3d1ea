/* Blocked kernels for OpenMP devices.
 *
 * `teams loop` has no shuffles and no barriers, so threads share nothing. Each streams a tile a few
 * cells across along the slowest axis, with two layers of every time level in registers, and
 * computes for itself the halo that each level needs. For 4 columns and 4 steps:
 *
 *     level 0    r r r r r r r r r r r r      read
 *     level 1      . . . . . . . . . .
 *     level 2        . . . . . . . .
 *     level 3          . . . . . .
 *     level 4            w w w w              written
 *
 * A tile's shape is a constant, so its loops unroll, its arrays become registers, and the cells in
 * its corners, on which nothing depends, vanish. */
#include "backends/openmp_loop.h"
#include "blockers.h"
#include "frame.h"

#include <stddef.h>

enum {
    COLUMNS_2D = 4,
    DEPTH_2D = 4,
    COLUMNS_3D = 2,
    ROWS_3D = 2,
    DEPTH_3D = 2,
    MOST_DEPTH = DEPTH_2D,
    MOST_WIDTH = COLUMNS_2D + 2 * DEPTH_2D,
    MOST_HEIGHT = ROWS_3D + 2 * DEPTH_3D,
    GROUP = 32, /* tiles side by side, which a GPU runs in step */
    TEAM = 128,
    AHEAD = 3,            /* layers between a prefetch and its use */
    FEWEST_TILES = 34000, /* for one wave of threads on a large GPU */
    ENOUGH_TILES = 500000 /* for so many that the last does not matter */
};

/* A layer is a row in 2D and a plane in 3D. The depth and the columns are even, so that a tile's
 * cells move in aligned pairs. */
typedef struct {
    int dims, depth, columns, rows;
} Shape;

typedef double Layer[MOST_HEIGHT][MOST_WIDTH];

typedef struct {
    int first_x;
    int groups, stack, stacks; /* across x; rows of tiles in a team; such stacks along y */
    int length;                /* of a tile, in layers */
    int64_t count;
} Cuts;

/* One struct, since each mapping costs a transfer. */
typedef struct {
    HeatFrame frame;
    Cuts cuts;
} Job;

typedef struct {
    const HeatFrame *frame;
    const double *from, *scales;
    double *to;
    int x, y; /* of the first cell that it writes */
} Tile;

#pragma omp declare target

HEAT_INLINE int halo_y(Shape shape, int halo)
{
    return shape.dims == 3 ? halo : 0;
}

/* A tile is "clear" if it lies wholly in the box and away from the walls at its sides. */
HEAT_INLINE void read_layer(Shape shape, bool is_clear, Tile tile, int index, Layer layer)
{
    const HeatFrame *frame = tile.frame;
    const int axis = shape.dims - 1;
    const int x = tile.x - shape.depth;
    const int y = tile.y - halo_y(shape, shape.depth);
    const double *cells = tile.from + heat_frame_readable(frame, axis, index) * frame->stride[axis];
#pragma GCC unroll 16
    for (int r = 0; r < shape.rows + 2 * halo_y(shape, shape.depth); r++) {
        const int j = is_clear ? y + r : heat_frame_readable(frame, 1, y + r);
        const double *row = cells + halo_y(shape, j) * frame->stride[1];
        const double *pairs = is_clear ? __builtin_assume_aligned(row + x, 16) : NULL;
#pragma GCC unroll 16
        for (int c = 0; c < shape.columns + 2 * shape.depth; c++) {
            layer[r][c] = is_clear ? pairs[c] : row[heat_frame_readable(frame, 0, x + c)];
        }
    }
}

/* Registers leave room for too few threads to cover memory's latency, so they ask ahead. */
HEAT_INLINE void prefetch_layer(Shape shape, Tile tile, int index)
{
    const HeatFrame *frame = tile.frame;
    const int axis = shape.dims - 1;
    const double *cells = tile.from + heat_frame_readable(frame, axis, index) * frame->stride[axis];
    /* Threads ask in turn for a cell of the left and the right halo, which covers a group's. */
    const int edge = tile.x & shape.columns ? shape.columns + shape.depth - 1 : -shape.depth;
    cells += heat_frame_readable(frame, 0, tile.x + edge);
#pragma GCC unroll 16
    for (int r = 0; r < shape.rows; r++) {
        const double *cell = cells + (tile.y + r) * frame->stride[1];
#ifdef __NVPTX__ /* where LLVM drops the builtin */
        __asm__ volatile("prefetch.global.L2 [%0];" : : "l"(cell));
#else
        __builtin_prefetch(cell);
#endif
    }
}

HEAT_INLINE void write_layer(Shape shape, bool is_clear, Tile tile, int index, Layer layer)
{
    const HeatFrame *frame = tile.frame;
    double *cells = tile.to + index * frame->stride[shape.dims - 1] + tile.x;
#pragma GCC unroll 16
    for (int r = 0; r < shape.rows; r++) {
        double *row = __builtin_assume_aligned(cells + (tile.y + r) * frame->stride[1], 16);
#pragma GCC unroll 16
        for (int c = 0; c < shape.columns; c++) {
            const int x = tile.x + c;
            if (is_clear || (x >= 0 && x < frame->size[0] && tile.y + r < frame->size[1])) {
                row[c] = layer[r + halo_y(shape, shape.depth)][c + shape.depth];
            }
        }
    }
}

/* Takes layer index + 1 of `level`, and leaves layer `index` of the next level in its place. */
HEAT_INLINE void fall(Shape shape, HeatWalls walls, Tile tile, int level, int index, Layer older,
                      Layer newer, Layer layer)
{
    const int axis = shape.dims - 1;
    const int width = shape.columns + 2 * shape.depth;
    const int height = shape.rows + 2 * halo_y(shape, shape.depth);
    const int up = halo_y(shape, 1);
    Layer next;
#pragma GCC unroll 16
    for (int r = halo_y(shape, level + 1); r < height - halo_y(shape, level + 1); r++) {
#pragma GCC unroll 16
        for (int c = level + 1; c < width - level - 1; c++) {
            HeatSpot spot[3] = {heat_frame_spot(tile.frame, walls, 0, tile.x - shape.depth + c),
                                heat_frame_spot(tile.frame, walls, 1, tile.y - shape.depth + r)};
            HeatStar star = {newer[r][c],
                             {newer[r][c - 1], newer[r - up][c]},
                             {newer[r][c + 1], newer[r + up][c]}};
            spot[axis] = heat_frame_spot(tile.frame, walls, axis, index);
            star.before[axis] = older[r][c];
            star.after[axis] = layer[r][c];
            next[r][c] = heat_frame_next(tile.frame, walls, shape.dims, tile.scales, spot, star);
        }
    }
#pragma GCC unroll 16
    for (int r = halo_y(shape, level); r < height - halo_y(shape, level); r++) {
#pragma GCC unroll 16
        for (int c = level; c < width - level; c++) {
            const bool is_next = c > level && c < width - level - 1 &&
                                 r >= halo_y(shape, level + 1) &&
                                 r < height - halo_y(shape, level + 1);
            older[r][c] = newer[r][c];
            newer[r][c] = layer[r][c];
            layer[r][c] = is_next ? next[r][c] : 0;
        }
    }
}

HEAT_INLINE void stream(Shape shape, HeatWalls walls, Tile tile, HeatRange layers)
{
    const bool is_clear = walls == HEAT_WALLS_NONE;
    Layer older[MOST_DEPTH] = {{{0}}};
    Layer newer[MOST_DEPTH] = {{{0}}};
    for (int index = layers.lo - shape.depth; index < layers.hi + shape.depth; index++) {
        Layer layer;
        read_layer(shape, is_clear, tile, index, layer);
        prefetch_layer(shape, tile, index + AHEAD);
#pragma GCC unroll 16
        for (int level = 0; level < shape.depth; level++) {
            fall(shape, walls, tile, level, index - level - 1, older[level], newer[level], layer);
        }
        if (index - shape.depth >= layers.lo) {
            write_layer(shape, is_clear, tile, index - shape.depth, layer);
        }
    }
}

/* Whether the cells lo <= index < hi are in the box, and no step of theirs meets a wall. */
HEAT_INLINE bool is_clear_along(Shape shape, const HeatFrame *frame, int axis, int lo, int hi)
{
    return lo >= 0 && hi <= frame->size[axis] &&
           heat_frame_is_clear(frame, axis, lo - shape.depth + 1, hi + shape.depth - 1);
}

/* The first and last tiles along the stream are short, since they may meet a wall. */
HEAT_INLINE HeatRange layers_of(Shape shape, int size, int length, int nth)
{
    const int end = heat_clamp(size - shape.depth, shape.depth, size + shape.depth);
    HeatRange layers = {shape.depth + (nth - 2) * length, shape.depth + (nth - 1) * length};
    layers.hi = layers.hi < end ? layers.hi : end;
    if (nth < 2) {
        layers.lo = nth == 0 ? 0 : end;
        layers.hi = nth == 0 && shape.depth < size ? shape.depth : size;
    }
    return layers;
}

/* Tile `n`. All the tiles of a group take the same branch, or a GPU would run both. */
HEAT_INLINE void run_tile(Shape shape, Cuts cuts, Tile tile, int64_t n)
{
    const HeatFrame *frame = tile.frame;
    const int axis = shape.dims - 1;
    const unsigned line = (unsigned)(n / GROUP);
    const int group = (int)(line / cuts.stack % cuts.groups);
    const int stack = (int)(line / cuts.stack / cuts.groups);
    const int group_x = cuts.first_x + group * GROUP * shape.columns;
    const HeatRange layers = layers_of(shape, frame->size[axis], cuts.length, stack / cuts.stacks);
    tile.x = group_x + (int)(n % GROUP) * shape.columns;
    tile.y =
        halo_y(shape, stack % cuts.stacks * cuts.stack + (int)(line % cuts.stack)) * shape.rows;
    if (tile.x >= frame->size[0] || tile.y >= frame->size[1] || layers.lo >= layers.hi) {
        return;
    }
    if (is_clear_along(shape, frame, 0, group_x, group_x + GROUP * shape.columns) &&
        is_clear_along(shape, frame, axis, layers.lo, layers.hi) &&
        (shape.dims == 2 || is_clear_along(shape, frame, 1, tile.y, tile.y + shape.rows))) {
        stream(shape, HEAT_WALLS_NONE, tile, layers);
    } else if (tile.scales) {
        stream(shape, HEAT_WALLS_RESCALED, tile, layers);
    } else {
        stream(shape, HEAT_WALLS_PLAIN, tile, layers);
    }
}

#pragma omp end declare target

static Cuts cut(Shape shape, const HeatFrame *frame, int length)
{
    const int layers = frame->size[shape.dims - 1];
    Cuts cuts = {.first_x = -(int)(frame->from & 1), .stack = 1, .stacks = 1};
    cuts.groups = (int)heat_parts(frame->size[0] - cuts.first_x, GROUP * shape.columns);
    if (shape.dims == 3) {
        cuts.stack = TEAM / GROUP;
        cuts.stacks = (int)heat_parts(frame->size[1], cuts.stack * shape.rows);
    }
    const int64_t across = (int64_t)GROUP * cuts.groups * cuts.stack * cuts.stacks;
    /* Tiles are long enough to hide their filling, unless that would leave the device idle. */
    const int64_t shortest = heat_least(8 * shape.depth, 2 + layers * across / FEWEST_TILES);
    const int64_t usual = heat_most(layers * across / ENOUGH_TILES, shortest);
    cuts.length = (int)heat_least(length > 0 ? length : usual, layers);
    cuts.count = across * (2 + heat_parts(heat_most(layers - 2 * shape.depth, 0), cuts.length));
    return cuts;
}

static Job job_of(Shape shape, const HeatPass *pass)
{
    const HeatFrame frame = heat_frame_of(pass);
    return (Job){frame, cut(shape, &frame, pass->tile)};
}

/* A target region cannot take a constant from its caller, so each shape gets one of its own. */
#define DEFINE_KERNEL(name, ...)                                                        \
    static void name(const HeatPass *pass)                                              \
    {                                                                                   \
        const Job job = job_of((Shape){__VA_ARGS__}, pass);                             \
        const int64_t count = job.cuts.count;                                           \
        const double *from = pass->from.handle;                                         \
        const double *scales = pass->scales.handle;                                     \
        double *to = pass->to.handle;                                                   \
        HEAT_OMP_LOOP(thread_limit(TEAM) is_device_ptr(from, to, scales) map(to : job)) \
        for (int64_t n = 0; n < count; n++) {                                           \
            const HeatFrame frame = job.frame; /* a copy, which no store can alias */   \
            const Tile tile = {.frame = &frame,                                         \
                               .from = from + frame.from,                               \
                               .scales = scales ? scales + frame.scales : NULL,         \
                               .to = to + frame.to};                                    \
            run_tile((Shape){__VA_ARGS__}, job.cuts, tile, n);                          \
        }                                                                               \
    }

DEFINE_KERNEL(run_2d, 2, DEPTH_2D, COLUMNS_2D, 1)
DEFINE_KERNEL(run_2d_shallow, 2, 2, COLUMNS_2D, 1)
DEFINE_KERNEL(run_3d, 3, DEPTH_3D, COLUMNS_3D, ROWS_3D)

static HeatBlocking plan(const HeatDevice *device, int dims, HeatBox block)
{
    if (dims < 2 || !heat_frame_fits(block)) {
        return (HeatBlocking){0, 1, {1, 1, 1}};
    }
    const HeatBlocking flat = {
        1U << 2 | 1U << DEPTH_2D, DEPTH_2D, {GROUP * COLUMNS_2D, 4 * DEPTH_2D, 1}};
    const HeatBlocking solid = {
        1U << DEPTH_3D, DEPTH_3D, {GROUP * COLUMNS_3D, TEAM / GROUP * ROWS_3D, 4 * DEPTH_3D}};
    HeatBlocking blocking = dims == 2 ? flat : solid;
    /* On a host's cores the repeated work costs more than the memory traffic that it saves. */
    blocking.best_depth = device->info.is_gpu ? blocking.best_depth : 1;
    return blocking;
}

static void run(HeatDevice *device, const HeatPass *pass)
{
    (void)device;
    if (!heat_box_is_empty(pass->box)) {
        (pass->dims == 3 ? run_3d : pass->steps == 2 ? run_2d_shallow : run_2d)(pass);
    }
}

const HeatBlocker heat_blocker_openmp = {plan, run};
