#include "operator/body/flood.h"

#include "comm/mail.h"
#include "operator/body/components.h"

#include <stdlib.h>

enum {
    LABELLED = 2 * HEAT_REACHED /* a cell's bit, while its part waits to learn if it is reached */
};

static void push(HeatFlood *flood, int64_t at)
{
    if (HEAT_RESERVE(flood->stack, flood->capacity, flood->height + 1, flood->error)) {
        flood->stack[flood->height++] = at;
    }
}

static bool conducts(const uint8_t *cells, int64_t from, int64_t to, int axis)
{
    return cells[from] & cells[to] & (1 << axis);
}

/* Part 0 is all that is reached. */
static uint8_t visited_bit(uint32_t part)
{
    return part ? LABELLED : HEAT_REACHED;
}

static bool is_new(const HeatFlood *flood, int64_t at)
{
    return !(flood->cells[at] & (HEAT_REACHED | visited_bit(flood->part)));
}

static bool can_enter(const HeatFlood *flood, int64_t from, int64_t to, int axis)
{
    return conducts(flood->cells, from, to, axis) && is_new(flood, to);
}

static void label_faces(const HeatFlood *flood, HeatBox run)
{
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        const HeatBox face = heat_box_face(flood->domain->block.owned, wall, false);
        const HeatBox on_face = heat_box_intersect(run, face);
        for (int64_t i = on_face.lo[0];
             flood->labels[wall] && i < on_face.lo[0] + heat_box_count(on_face); i++) {
            flood->labels[wall][heat_box_offset(face, i, run.lo[1], run.lo[2])] = flood->part;
        }
    }
}

/* Fills the run along x through `at`, and notes one cell of each run beside it. */
static void fill_run(HeatFlood *flood, int64_t at)
{
    const HeatBox owned = flood->domain->block.owned;
    const HeatBox cell = heat_box_cell_at(flood->box, at);
    int64_t first = at;
    int64_t last = at;
    while (first > at - (cell.lo[0] - owned.lo[0]) && can_enter(flood, first, first - 1, 0)) {
        first--;
    }
    while (last < at + (owned.hi[0] - cell.hi[0]) && can_enter(flood, last, last + 1, 0)) {
        last++;
    }
    for (int64_t n = first; n <= last; n++) {
        flood->cells[n] |= visited_bit(flood->part);
    }
    if (flood->part) {
        label_faces(flood, heat_box_slab(cell, 0, cell.lo[0] + first - at, cell.hi[0] + last - at));
    }
    for (int side = 2; side < 6; side++) {
        const int axis = side / 2;
        const int64_t step = side % 2 ? 1 : -1;
        const int64_t index = cell.lo[axis] + step;
        const int64_t across = step * heat_layout_stride(heat_layout_dense(flood->box), axis);
        bool in_run = false;
        for (int64_t n = first; n <= last && index >= owned.lo[axis] && index < owned.hi[axis];
             n++) {
            const bool open = can_enter(flood, n, n + across, axis);
            if (open && !(in_run && can_enter(flood, n + across - 1, n + across, 0))) {
                push(flood, n + across);
            }
            in_run = open;
        }
    }
}

void heat_flood_from(HeatFlood *flood, int64_t at)
{
    push(flood, at);
    while (flood->height > 0) {
        at = flood->stack[--flood->height];
        if (is_new(flood, at)) {
            fill_run(flood, at);
        }
    }
}

static int rank_beyond(const HeatFlood *flood, int wall)
{
    const HeatDomain *domain = flood->domain;
    return heat_decomp_beyond_wall(domain->transport->decomp, domain->comm->rank, wall);
}

/* The cells at a wall of the block, if it has a neighbour there. */
static HeatBox shared_face(const HeatFlood *flood, int wall)
{
    return flood->labels[wall] ? heat_box_face(flood->domain->block.owned, wall, false)
                               : (HeatBox){0};
}

static bool conducts_through(const HeatFlood *flood, int wall, int64_t at)
{
    const int64_t stride = heat_layout_stride(heat_layout_dense(flood->box), wall / 2);
    return conducts(flood->cells, at, wall % 2 ? at + stride : at - stride, wall / 2);
}

/* Numbers the parts that are not reached but conduct to a neighbour, from 1. */
static void label_parts(HeatFlood *flood)
{
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        const HeatBox face = shared_face(flood, wall);
        HEAT_FOR_CELLS (face, i, j, k) {
            const int64_t at = heat_box_offset(flood->box, i, j, k);
            if (!(flood->cells[at] & (HEAT_REACHED | LABELLED)) &&
                conducts_through(flood, wall, at)) {
                flood->part++;
                heat_flood_from(flood, at);
            }
        }
    }
}

static void read_contacts(const HeatFlood *flood, int wall, HeatMail *mail, HeatContacts *contacts)
{
    const HeatBox face = shared_face(flood, wall);
    const int other = rank_beyond(flood, wall);
    HEAT_FOR_CELLS (face, i, j, k) {
        uint32_t label = 0;
        if (heat_mail_read(mail, other, &label, sizeof label) &&
            conducts_through(flood, wall, heat_box_offset(flood->box, i, j, k))) {
            heat_contacts_add(contacts, mail->comm->rank,
                              flood->labels[wall][heat_box_offset(face, i, j, k)], other, label,
                              flood->error);
        }
    }
}

/* A rank may lie beyond two walls. What it sends from its low one arrives at the high one here. */
static HeatContacts find_contacts(const HeatFlood *flood)
{
    HeatMail mail = {.comm = flood->domain->comm, .error = flood->error};
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        const int other = rank_beyond(flood, wall);
        if (other >= 0) {
            heat_peers_add(&mail.to, other);
            heat_mail_write(&mail, other, flood->labels[wall],
                            (size_t)heat_box_count(shared_face(flood, wall)) * sizeof(uint32_t));
        }
    }
    mail.from = mail.to;
    HeatContacts contacts = {0};
    heat_mail_deliver(&mail);
    for (int wall = 0; wall < HEAT_WALL_COUNT && flood->error->status == HEAT_OK; wall++) {
        read_contacts(flood, wall ^ 1, &mail, &contacts);
    }
    heat_mail_destroy(&mail);
    return contacts;
}

static void flood_joined_parts(HeatFlood *flood, const bool *joined)
{
    flood->part = 0;
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        const HeatBox face = shared_face(flood, wall);
        HEAT_FOR_CELLS (face, i, j, k) {
            const uint32_t label = flood->labels[wall][heat_box_offset(face, i, j, k)];
            if (label && joined[label]) {
                heat_flood_from(flood, heat_box_offset(flood->box, i, j, k));
            }
        }
    }
    for (int64_t n = 0, count = heat_box_count(flood->box); n < count; n++) {
        flood->cells[n] &= ~LABELLED;
    }
}

void heat_flood_finish(HeatFlood *flood)
{
    HeatError *error = flood->error;
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        if (rank_beyond(flood, wall) >= 0) {
            const HeatBox face = heat_box_face(flood->domain->block.owned, wall, false);
            flood->labels[wall] =
                heat_allocate((size_t)heat_box_count(face), sizeof(uint32_t), error);
        }
    }
    if (error->status == HEAT_OK) {
        label_parts(flood);
    }
    const int64_t parts = (int64_t)flood->part + 1;
    bool *joined = heat_allocate((size_t)parts, sizeof *joined, error);
    HeatContacts contacts = find_contacts(flood);
    heat_components_join(flood->domain->comm, &contacts, parts, joined, error);
    if (error->status == HEAT_OK && parts > 1) {
        flood_joined_parts(flood, joined);
    }
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        free(flood->labels[wall]);
    }
    free(contacts.items);
    free(joined);
    free(flood->stack);
}
