/* The candidates are each kind's bounding boxes, cut wherever a plane of bricks holds none of it,
 * as by Berger and Rigoutsos (IEEE Trans. Syst. Man Cybern. 21, 1991). The largest is tried first,
 * and each is taken if it saves time. */
#include "operator/passes/cover.h"

#include <stdlib.h>

typedef struct {
    int16_t ordinary; /* cells: those outside its core */
    uint8_t kind;
    bool is_covered;
} Brick;

typedef struct {
    HeatBox indices;
    Brick *bricks;
    HeatCover candidates; /* boxes of bricks, the largest first */
} Search;

static Brick *brick_at(const Search *search, int64_t i, int64_t j, int64_t k)
{
    return &search->bricks[heat_box_offset(search->indices, i, j, k)];
}

static bool holds(const Search *search, HeatBox box, int kind)
{
    HEAT_FOR_CELLS (box, i, j, k) {
        const Brick *brick = brick_at(search, i, j, k);
        if (brick->ordinary > 0 && brick->kind == kind) {
            return true;
        }
    }
    return false;
}

static void offer(HeatCover *candidates, HeatBox box, int kind)
{
    struct HeatCoverBox offered = {box, kind};
    for (int n = 0; n < candidates->count; n++) {
        if (heat_box_count(offered.box) > heat_box_count(candidates->boxes[n].box)) {
            const struct HeatCoverBox smaller = candidates->boxes[n];
            candidates->boxes[n] = offered;
            offered = smaller;
        }
    }
    if (candidates->count < HEAT_MOST_COVER_BOXES) {
        candidates->boxes[candidates->count++] = offered;
    }
}

/* The axes take turns, until none of the last three has had an empty plane. */
static void cut(Search *search, HeatBox box, int kind, int axis, int whole_axes)
{
    if (whole_axes == 3) {
        offer(&search->candidates, box, kind);
        return;
    }
    for (int64_t lo = box.lo[axis], hi = lo; lo < box.hi[axis]; lo = ++hi) {
        while (hi < box.hi[axis] && holds(search, heat_box_slab(box, axis, hi, hi + 1), kind)) {
            hi++;
        }
        if (hi > lo) {
            cut(search, heat_box_slab(box, axis, lo, hi), kind, (axis + 1) % 3,
                hi - lo == heat_box_extent(box, axis) ? whole_axes + 1 : 1);
        }
    }
}

/* How many more ordinary cells would lie in a box of their own kind. */
static int64_t gain_of(const Search *search, struct HeatCoverBox candidate)
{
    int64_t gain = 0;
    HEAT_FOR_CELLS (candidate.box, i, j, k) {
        const Brick *brick = brick_at(search, i, j, k);
        gain += brick->ordinary * ((brick->kind == candidate.kind) - brick->is_covered);
    }
    return gain;
}

static void find_candidates(Search *search, const HeatBricks *bricks)
{
    bool occurs[UINT8_MAX + 1] = {0};
    HEAT_FOR_CELLS (search->indices, i, j, k) {
        const HeatBrick *listed = heat_bricks_find(bricks, i, j, k);
        const int64_t cells = heat_box_count(heat_bricks_cells(bricks, heat_box_of_cell(i, j, k)));
        Brick *brick = brick_at(search, i, j, k);
        brick->ordinary =
            (int16_t)(cells - (listed ? heat_part_count(listed->parts[HEAT_BRICK_CORE]) : 0));
        brick->kind = bricks->sorts[heat_box_offset(search->indices, i, j, k)].kind;
        occurs[brick->kind] |= brick->ordinary > 0;
    }
    for (int kind = 0; kind <= UINT8_MAX; kind++) {
        if (occurs[kind]) {
            cut(search, search->indices, kind, 0, 0);
        }
    }
}

HeatStatus heat_cover_choose(HeatBricks *bricks, HeatPassCosts costs, int depth, HeatCover *cover,
                             HeatError *error)
{
    Search search = {
        .indices = bricks->indices,
        .bricks = heat_allocate((size_t)heat_box_count(bricks->indices), sizeof(Brick), error)};
    if (!search.bricks) {
        return HEAT_FAILED;
    }
    find_candidates(&search, bricks);
    for (int n = 0; n < search.candidates.count; n++) {
        const struct HeatCoverBox candidate = search.candidates.boxes[n];
        const HeatBox cells = heat_bricks_cells(bricks, candidate.box);
        const double cost = costs.uniform * (double)heat_box_count(cells) + costs.launch / depth;
        if (costs.brick * (double)gain_of(&search, candidate) > cost) {
            cover->boxes[cover->count++] = (struct HeatCoverBox){cells, candidate.kind};
            cover->cost += cost;
            HEAT_FOR_CELLS (candidate.box, i, j, k) {
                Brick *brick = brick_at(&search, i, j, k);
                brick->is_covered = brick->kind == candidate.kind;
            }
        }
    }
    HEAT_FOR_CELLS (search.indices, i, j, k) {
        if (!brick_at(&search, i, j, k)->is_covered) {
            heat_bricks_add(bricks, HEAT_BRICK_CORE,
                            heat_bricks_cells(bricks, heat_box_of_cell(i, j, k)));
        }
    }
    free(search.bricks);
    return HEAT_OK;
}
