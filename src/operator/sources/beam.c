/* The path of a step is cut into pieces much shorter than sigma, and rows that are shorter still
 * are joined. Each piece becomes two spots with its energy, its centroid and its variance, which on
 * a straight line is Gauss's rule. So the energy is exact however the path runs. */
#include "operator/sources/beam.h"

#include <string.h>

static const double PIECE = 0.25;  /* sigmas. A cell is then right to 3e-6 of the peak */
static const double JOINED = 0.25; /* of a piece: rows that stay within this are joined */
static const double STROKE = 32;   /* pieces, from a stroke's first spot to any other */

enum {
    TIME = 3,               /* the fourth coordinate: the share of the step, from its middle */
    PIECES_A_CELL = 1024,   /* at most, however small sigma is */
    MOST_PIECES = 100000000 /* of a row in a step */
};

/* ---- The path ---- */

static double start_of(const HeatBeam *beam, int64_t row)
{
    return row > 0 ? beam->rows[row - 1].end : 0;
}

static const double *place_before(const HeatBeam *beam, int64_t row)
{
    static const double origin[3] = {0};
    return row > 0 ? beam->rows[row - 1].to : origin;
}

static const double *first_place(const HeatBeam *beam, int64_t row)
{
    return beam->rows[row].moves ? place_before(beam, row) : beam->rows[row].to;
}

/* The first row that ends after a time, or else their number. */
static int64_t row_at(const HeatBeam *beam, double time)
{
    return heat_count_up_to(&beam->rows->end, beam->row_count, sizeof(HeatScanRow) / sizeof(double),
                            time);
}

typedef struct Walk {
    const HeatBeam *beam;
    const HeatGrid *grid;
    double piece[3]; /* the longest along each axis, m */
    void (*take)(struct Walk *walk, const double from[4], const double to[4], double watts);
    void *context;
} Walk;

static Walk make_walk(const HeatBeam *beam, const HeatGrid *grid)
{
    Walk walk = {.beam = beam, .grid = grid, .piece = {INFINITY, INFINITY, INFINITY}};
    for (int axis = 0; axis < grid->dims; axis++) {
        walk.piece[axis] =
            fmax(PIECE * beam->sigma[axis], heat_grid_plain_width(grid, axis) / PIECES_A_CELL);
    }
    return walk;
}

/* The distance between two places, in the longest pieces. */
static double pieces_between(const Walk *walk, const double *a, const double *b)
{
    double sum = 0;
    for (int axis = 0; axis < walk->grid->dims; axis++) {
        const double pieces = (b[axis] - a[axis]) / walk->piece[axis];
        sum += pieces * pieces;
    }
    return sqrt(sum);
}

/* Narrows `shares` of a line to those from which the beam reaches the grid. */
static void clip(const Walk *walk, const double *from, const double *to, double shares[2])
{
    const HeatGrid *grid = walk->grid;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double margin = HEAT_BEAM_REACH * walk->beam->sigma[axis] + walk->piece[axis];
        const double lo = grid->origin[axis] - margin - from[axis];
        const double hi = lo + heat_grid_length(grid, axis) + 2 * margin;
        const double length = to[axis] - from[axis];
        if (grid->periodic[axis] || (fmin(length, 0) >= lo && fmax(length, 0) <= hi)) {
            continue;
        }
        shares[0] = length == 0 ? 1 : fmax(shares[0], fmin(lo / length, hi / length));
        shares[1] = length == 0 ? 0 : fmin(shares[1], fmax(lo / length, hi / length));
    }
}

static void interpolate(const double from[4], const double to[4], double share, double at[4])
{
    for (int axis = 0; axis < 4; axis++) {
        at[axis] = from[axis] + share * (to[axis] - from[axis]);
    }
}

static void cut_line(Walk *walk, const double from[4], const double to[4], double watts)
{
    double shares[2] = {0, 1};
    clip(walk, from, to, shares);
    const double span = shares[1] - shares[0];
    const double pieces = fmin(fmax(ceil(span * pieces_between(walk, from, to)), 1), MOST_PIECES);
    for (int n = 0; span > 0 && n < (int)pieces; n++) {
        double ends[2][4];
        interpolate(from, to, shares[0] + span * n / pieces, ends[0]);
        interpolate(from, to, shares[0] + span * (n + 1) / pieces, ends[1]);
        walk->take(walk, ends[0], ends[1], watts * span / pieces);
    }
}

/* Where a row that takes some time has the beam, along the grid's axes. */
static void locate(const Walk *walk, int64_t row, double time, double at[3])
{
    const HeatBeam *beam = walk->beam;
    const double *from = first_place(beam, row);
    const double start = start_of(beam, row);
    const double share = (time - start) / (beam->rows[row].end - start);
    for (int axis = 0; axis < 3; axis++) {
        const double length = beam->rows[row].to[axis] - from[axis];
        at[axis] = axis < walk->grid->dims ? from[axis] + share * length : 0;
    }
}

/* Hands over each piece with its share of the step's mean watts. Returns whether the beam changes
 * little in the step: it stays on, within a sigma, and within a factor of 2 of its first power. */
static bool walk_path(Walk *walk, double start, double end)
{
    const HeatBeam *beam = walk->beam;
    double first[3] = {0};
    double first_power = -1;
    int64_t row = row_at(beam, start);
    bool is_gentle = row < beam->row_count && end <= beam->rows[beam->row_count - 1].end;
    for (; row < beam->row_count && start_of(beam, row) < end; row++) {
        const double power = beam->rows[row].power;
        const double times[] = {fmax(start, start_of(beam, row)), fmin(end, beam->rows[row].end)};
        if (times[1] <= times[0]) {
            continue;
        }
        double ends[2][4];
        for (int n = 0; n < 2; n++) {
            locate(walk, row, times[n], ends[n]);
            ends[n][TIME] = (times[n] - start) / (end - start) - 0.5;
        }
        if (first_power < 0) {
            first_power = power;
            memcpy(first, ends[0], sizeof first);
        }
        is_gentle = is_gentle && power <= 2 * first_power && first_power <= 2 * power &&
                    pieces_between(walk, first, ends[1]) * PIECE <= 1;
        if (power > 0 && walk->take) {
            const double share = (times[1] - times[0]) / (end - start);
            cut_line(walk, ends[0], ends[1], beam->absorption * power * share);
        }
    }
    return is_gentle;
}

/* ---- From pieces to spots, and from spots to strokes ---- */

typedef struct {
    double watts;
    double origin[4]; /* the moments are about this place */
    double first[4], second[4], with_time[4];
} Moments;

typedef struct {
    Moments piece;
    double slope; /* of the spots' weights over the step */
    HeatStroke stroke;
    HeatStrokeVisitor *visit;
    void *context;
} Tracing;

static void widen(double lo[3], double hi[3], const double *at)
{
    for (int axis = 0; axis < 3; axis++) {
        lo[axis] = fmin(lo[axis], at[axis]);
        hi[axis] = fmax(hi[axis], at[axis]);
    }
}

static void end_stroke(Tracing *tracing)
{
    HeatStroke *stroke = &tracing->stroke;
    double lo[3] = {INFINITY, INFINITY, INFINITY};
    double hi[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int n = 0; n < stroke->count; n++) {
        widen(lo, hi, stroke->spots[n].at);
    }
    if (stroke->count > 0) {
        stroke->box = heat_stroke_box(stroke->beam, stroke->grid, lo, hi);
        stroke->products = heat_stroke_axis(stroke) < 0 ? stroke->count : 1;
        tracing->visit(tracing->context, stroke);
    }
    stroke->count = 0;
}

static void add_spot(const Walk *walk, const double at[4], double watts)
{
    Tracing *tracing = walk->context;
    HeatStroke *stroke = &tracing->stroke;
    if (stroke->count == HEAT_STROKE_SPOTS ||
        (stroke->count > 0 && pieces_between(walk, stroke->spots[0].at, at) > STROKE)) {
        end_stroke(tracing);
    }
    stroke->spots[stroke->count++] =
        (HeatBeamSpot){{at[0], at[1], at[2]}, watts * (1 + tracing->slope * at[TIME])};
}

static void end_piece(const Walk *walk)
{
    Moments *piece = &((Tracing *)walk->context)->piece;
    if (piece->watts == 0) {
        return;
    }
    double spots[2][4];
    for (int axis = 0; axis < 4; axis++) {
        const double mean = piece->first[axis] / piece->watts;
        const double variance = fmax(piece->second[axis] / piece->watts - mean * mean, 0);
        const double drift = (piece->with_time[axis] - mean * piece->first[TIME]) / piece->watts;
        spots[0][axis] = piece->origin[axis] + (mean - copysign(sqrt(variance), drift));
        spots[1][axis] = piece->origin[axis] + (mean + copysign(sqrt(variance), drift));
    }
    add_spot(walk, spots[0], piece->watts / 2);
    add_spot(walk, spots[1], piece->watts / 2);
    piece->watts = 0;
}

static void add_to_piece(Walk *walk, const double from[4], const double to[4], double watts)
{
    Moments *piece = &((Tracing *)walk->context)->piece;
    if (piece->watts == 0 || pieces_between(walk, piece->origin, from) > JOINED ||
        pieces_between(walk, piece->origin, to) > JOINED) {
        end_piece(walk);
        *piece = (Moments){.origin = {from[0], from[1], from[2], from[TIME]}};
    }
    const double duration = to[TIME] - from[TIME];
    const double middle = from[TIME] - piece->origin[TIME] + duration / 2;
    piece->watts += watts;
    for (int axis = 0; axis < 4; axis++) {
        const double length = to[axis] - from[axis];
        const double centre = from[axis] - piece->origin[axis] + length / 2;
        piece->first[axis] += watts * centre;
        piece->second[axis] += watts * (centre * centre + length * length / 12);
        piece->with_time[axis] += watts * (centre * middle + length * duration / 12);
    }
}

/* A stage takes its value from the straight line that fits each cell's watts best, as in load.c.
 * Where the beam changes much, the line gets a third of its slope, so that no weight is negative.
 */
void heat_beam_trace(const HeatBeam *beam, const HeatGrid *grid, double start, double end,
                     double stage_offset, HeatStrokeVisitor *visit, void *context)
{
    Walk walk = make_walk(beam, grid);
    Tracing tracing = {.slope = stage_offset *
                                (stage_offset == 0 || walk_path(&walk, start, end) ? 12 : 4),
                       .stroke = {.beam = beam, .grid = grid},
                       .visit = visit,
                       .context = context};
    walk.take = add_to_piece;
    walk.context = &tracing;
    walk_path(&walk, start, end);
    end_piece(&walk);
    end_stroke(&tracing);
}

/* ---- Looking ahead ---- */

typedef struct {
    bool is_begun;
    double lo[3], hi[3];
    HeatBoxVisitor *visit;
    void *context;
} Hull;

/* The spots of joined rows may lie a little off the path. */
static void end_hull(const Walk *walk)
{
    Hull *hull = walk->context;
    for (int axis = 0; axis < walk->grid->dims; axis++) {
        hull->lo[axis] -= walk->piece[axis];
        hull->hi[axis] += walk->piece[axis];
    }
    const HeatBox box = heat_stroke_box(walk->beam, walk->grid, hull->lo, hull->hi);
    const HeatBox laps = hull->is_begun ? heat_grid_laps(walk->grid, box) : (HeatBox){0};
    HEAT_FOR_CELLS (laps, i, j, k) {
        const HeatBox part = heat_grid_image(walk->grid, box, i, j, k);
        if (!heat_box_is_empty(part)) {
            hull->visit(hull->context, part);
        }
    }
}

static void add_to_hull(Walk *walk, const double from[4], const double to[4], double watts)
{
    (void)watts;
    Hull *hull = walk->context;
    if (!hull->is_begun || pieces_between(walk, hull->lo, hull->hi) > STROKE ||
        pieces_between(walk, hull->lo, from) > 2 * STROKE) {
        end_hull(walk);
        hull->is_begun = true;
        memcpy(hull->lo, from, sizeof hull->lo);
        memcpy(hull->hi, from, sizeof hull->hi);
    }
    widen(hull->lo, hull->hi, from);
    widen(hull->lo, hull->hi, to);
}

void heat_beam_visit_boxes(const HeatBeam *beam, const HeatGrid *grid, double start, double end,
                           HeatBoxVisitor *visit, void *context)
{
    Hull hull = {.visit = visit, .context = context};
    Walk walk = make_walk(beam, grid);
    walk.take = add_to_hull;
    walk.context = &hull;
    walk_path(&walk, start, end);
    end_hull(&walk);
}

/* Returns the speed, in sigmas a second. A beam that is off has none. */
static double find_velocity(const HeatBeam *beam, int64_t row, double velocity[3])
{
    const HeatScanRow *own = &beam->rows[row];
    const double seconds = own->end - start_of(beam, row);
    for (int axis = 0; axis < 3; axis++) {
        const double sigma = beam->sigma[axis] > 0 ? beam->sigma[axis] : beam->sigma[0];
        const double length = own->to[axis] - first_place(beam, row)[axis];
        velocity[axis] = own->power > 0 && length != 0 ? length / sigma / seconds : 0;
    }
    return hypot(hypot(velocity[0], velocity[1]), velocity[2]);
}

/* Whether a row carries on from the last one that took any time, with no more than a bend. */
static bool carries_on(const HeatBeam *beam, int64_t last, int64_t row)
{
    double before[3];
    double after[3];
    const double speed = find_velocity(beam, last, before);
    find_velocity(beam, row, after);
    bool is_smooth = true;
    for (int axis = 0; axis < 3; axis++) {
        is_smooth &= first_place(beam, row)[axis] == beam->rows[last].to[axis] &&
                     fabs(after[axis] - before[axis]) <= 0.1 * speed;
    }
    return beam->rows[row].power == beam->rows[last].power &&
           (is_smooth || beam->rows[row].power == 0);
}

double heat_beam_next_switch(const HeatBeam *beam, double from, double to)
{
    int64_t last = row_at(beam, from);
    if (last == beam->row_count) {
        return to;
    }
    double velocity[3];
    to = fmin(to, from + 2 / find_velocity(beam, last, velocity));
    for (int64_t row = last + 1; row < beam->row_count && beam->rows[last].end < to; row++) {
        if (beam->rows[row].end > beam->rows[last].end) {
            if (!carries_on(beam, last, row)) {
                break;
            }
            last = row;
        }
    }
    return fmin(to, beam->rows[last].end);
}

const double *heat_beam_find_outside(const HeatBeam *beam, const HeatGrid *grid)
{
    for (int64_t row = 0; row < beam->row_count; row++) {
        const double *ends[] = {first_place(beam, row), beam->rows[row].to};
        const bool is_on = beam->rows[row].power > 0 && beam->rows[row].end > start_of(beam, row);
        for (int n = 0; n < 2 && is_on; n++) {
            if (heat_spot_is_outside(grid, ends[n])) {
                return ends[n];
            }
        }
    }
    return NULL;
}
