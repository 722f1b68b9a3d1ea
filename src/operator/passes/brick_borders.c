/* The part of bricks.h that concerns the neighbouring ranks. */
#include "comm/mail.h"
#include "operator/passes/bricks.h"

#include <stdlib.h>

/* The steps from this rank's block to those that `box` reaches into, and 0. */
static HeatBox steps_to(const HeatDomain *domain, HeatBox box)
{
    HeatBox steps;
    for (int axis = 0; axis < 3; axis++) {
        steps.lo[axis] = -(box.lo[axis] < domain->block.owned.lo[axis]);
        steps.hi[axis] = 1 + (box.hi[axis] > domain->block.owned.hi[axis]);
    }
    return steps;
}

static HeatPeers neighbours_reached(const HeatDomain *domain, HeatBox box)
{
    HeatPeers peers = {0};
    const HeatBox steps = steps_to(domain, box);
    HEAT_FOR_CELLS (steps, i, j, k) {
        const int step[3] = {(int)i, (int)j, (int)k};
        const int other =
            i || j || k ? heat_decomp_neighbour(domain->transport->decomp, domain->comm->rank, step)
                        : -1;
        if (other >= 0) {
            heat_peers_add(&peers, other);
        }
    }
    return peers;
}

static HeatMail mail_to_neighbours(const HeatDomain *domain, HeatError *error)
{
    const HeatPeers all =
        neighbours_reached(domain, heat_box_grow(domain->block.owned, domain->block.dims, 1));
    return (HeatMail){.comm = domain->comm, .error = error, .to = all, .from = all};
}

void heat_bricks_spread(HeatBricks *bricks, HeatBrickRole to, int margin, HeatError *error)
{
    const HeatDomain *domain = bricks->domain;
    const int dims = domain->block.dims;
    HeatMail mail = mail_to_neighbours(domain, error);
    for (int64_t n = 0, count = bricks->count; n < count; n++) {
        const HeatBox given = heat_brick_box(&bricks->list[n], (HeatBrickRole)!to);
        if (!heat_box_is_empty(given)) {
            const HeatBox box = heat_box_grow(given, dims, margin);
            const HeatPeers peers = neighbours_reached(domain, box);
            for (int peer = 0; peer < peers.count; peer++) {
                heat_mail_write(&mail, peers.ranks[peer], &box, sizeof box);
            }
            heat_bricks_add(bricks, to, box);
        }
    }
    heat_mail_deliver(&mail);
    for (int peer = 0; peer < mail.from.count; peer++) {
        for (HeatBox box; heat_mail_read(&mail, mail.from.ranks[peer], &box, sizeof box);) {
            heat_bricks_add(bricks, to, box);
        }
    }
    heat_mail_destroy(&mail);
}

/* The brick's active cells along a side of the block, if a neighbour lies beyond that. */
static HeatBox border_of(const HeatDomain *domain, const HeatBrick *brick, int side, int *neighbour)
{
    const HeatBox cells = heat_box_intersect(heat_brick_box(brick, HEAT_BRICK_ACTIVE),
                                             heat_box_face(domain->block.owned, side, false));
    *neighbour = heat_box_is_empty(cells)
                     ? -1
                     : heat_decomp_beyond_wall(domain->transport->decomp, domain->comm->rank, side);
    return cells;
}

bool heat_brick_meets_neighbour(const HeatDomain *domain, const HeatBrick *brick)
{
    int neighbour = -1;
    for (int side = 0; side < 2 * domain->block.dims && neighbour < 0; side++) {
        border_of(domain, brick, side, &neighbour);
    }
    return neighbour >= 0;
}

typedef struct {
    HeatHaloList list;
    int64_t capacity;
} Items;

/* A listed halo's items have 4 bytes, so a temperature is two. */
static void list_cells(Items *items, HeatLayout layout, HeatBox box, int rank, HeatError *error)
{
    HeatHaloList *list = &items->list;
    if (!HEAT_RESERVE(list->items, items->capacity, list->count + 2 * heat_box_count(box), error) ||
        !list->items) {
        return;
    }
    HEAT_FOR_CELLS (box, i, j, k) {
        for (int half = 0; half < 2; half++) {
            list->items[list->count++] =
                (HeatHaloItem){rank, (uint32_t)(2 * heat_layout_at(layout, i, j, k) + half)};
        }
    }
}

typedef struct {
    HeatBox cells;
    int64_t side; /* of the sender's block */
} Border;

HeatStatus heat_bricks_create_halo(const HeatBricks *bricks, HeatHalo **halo, HeatError *error)
{
    HeatDomain *domain = bricks->domain;
    const HeatBlock *block = &domain->block;
    if (heat_comm_any(domain->comm, block->items > INT32_MAX)) {
        return heat_halo_create(domain->transport, block, 1, sizeof(double), halo, error);
    }
    Items sent = {0};
    Items received = {0};
    HeatMail mail = mail_to_neighbours(domain, error);
    for (int64_t n = 0; n < bricks->count; n++) {
        for (int side = 0, neighbour = 0; side < 2 * block->dims; side++) {
            const Border border = {border_of(domain, &bricks->list[n], side, &neighbour), side};
            if (neighbour >= 0) {
                heat_mail_write(&mail, neighbour, &border, sizeof border);
                list_cells(&sent, block->layout, border.cells, neighbour, error);
            }
        }
    }
    heat_mail_deliver(&mail);
    for (int peer = 0; peer < mail.from.count; peer++) {
        const int rank = mail.from.ranks[peer];
        for (Border border; heat_mail_read(&mail, rank, &border, sizeof border);) {
            const int axis = (int)border.side / 2;
            const int64_t at = heat_box_face(block->owned, (int)border.side ^ 1, true).lo[axis];
            list_cells(&received, block->layout, heat_box_slab(border.cells, axis, at, at + 1),
                       rank, error);
        }
    }
    heat_mail_destroy(&mail);
    if (error->status == HEAT_OK) {
        heat_halo_create_listed(domain->transport, sent.list, received.list, domain->solved, halo,
                                error);
    }
    free(sent.list.items);
    free(received.list.items);
    return error->status;
}
