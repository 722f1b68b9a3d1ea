/* The first layer of a level's ghosts, from those of the finer level; and its halos. */
#include "solver/multigrid/level.h"

#include <stdlib.h>

/* What heat_halo_create_listed takes. */
typedef struct {
    HeatHaloList sent, received;
} Lists;

HeatMail heat_level_mail(const HeatLevel *level, HeatError *error)
{
    const HeatPeers around = heat_lattice_neighbours(level->domain, &level->lattice);
    return (HeatMail){.comm = level->domain->comm, .error = error, .to = around, .from = around};
}

HeatNode heat_level_add_ghost(HeatLevel *level, HeatHaloItem owner, HeatError *error)
{
    return (HeatNode)(level->box.hi[0] +
                      heat_node_set_add(&level->graph.ghosts.owners, owner, error));
}

void heat_level_end_layer(HeatLevel *level, int layer)
{
    HeatGhosts *ghosts = &level->graph.ghosts;
    ghosts->sent_within[layer] = ghosts->sent.list.count;
    ghosts->within[layer] = ghosts->owners.list.count;
    level->items = 1 + heat_level_nodes(level) + ghosts->within[layer];
}

/* Both lists are in one allocation, which is sent.items. They are empty after a failure. */
static Lists allocate_lists(int64_t sent, int64_t received, HeatError *error)
{
    HeatHaloItem *items = heat_allocate((size_t)(sent + received), sizeof *items, error);
    return items ? (Lists){{sent, items}, {received, items + sent}} : (Lists){0};
}

static Lists list_layers(const HeatLevel *level, int layers, HeatError *error)
{
    const HeatGhosts *ghosts = &level->graph.ghosts;
    const Lists lists = allocate_lists(ghosts->sent_within[layers], ghosts->within[layers], error);
    for (int64_t n = 0; n < lists.sent.count; n++) {
        lists.sent.items[n] = ghosts->sent.list.items[n];
    }
    for (int64_t n = 0; n < lists.received.count; n++) {
        lists.received.items[n] =
            (HeatHaloItem){ghosts->owners.list.items[n].rank, (HeatNode)(level->box.hi[0] + n)};
    }
    return lists;
}

/* Appends the cells inside a wall of the block, or the ghosts outside it, if another rank is there.
 * Only counts them if the list has no items. */
static void list_face(const HeatLevel *level, int wall, bool ghosts, HeatHaloList *list)
{
    const HeatDomain *domain = level->domain;
    const int rank = heat_decomp_beyond_wall(domain->transport->decomp, domain->comm->rank, wall);
    if (rank < 0 || rank == domain->comm->rank) {
        return;
    }
    const HeatBox face = heat_box_face(level->grid.block.owned, wall, ghosts);
    if (!list->items) {
        list->count += heat_box_count(face);
        return;
    }
    HEAT_FOR_CELLS (face, i, j, k) {
        const HeatNode cell = (HeatNode)heat_layout_at(level->grid.block.layout, i, j, k);
        list->items[list->count++] = (HeatHaloItem){rank, cell};
    }
}

/* A rank may lie beyond two walls. What it sends from its low one arrives at the high one here. */
static Lists list_faces(const HeatLevel *level, HeatError *error)
{
    HeatHaloList counted = {0};
    for (int wall = 0; wall < HEAT_WALL_COUNT; wall++) {
        list_face(level, wall, false, &counted);
    }
    Lists lists = allocate_lists(counted.count, counted.count, error);
    lists.sent.count = lists.received.count = 0;
    for (int wall = 0; wall < HEAT_WALL_COUNT && lists.sent.items; wall++) {
        list_face(level, wall, false, &lists.sent);
        list_face(level, wall ^ 1, true, &lists.received);
    }
    return lists;
}

/* Copies the listed items of a device's array to `values`, or puts them there. */
static void pick(HeatDevice *device, HeatHaloList list, HeatSpan array, uint32_t *values, bool puts,
                 HeatError *error)
{
    const int64_t bytes = list.count * (int64_t)sizeof *values;
    HeatNode *places = heat_allocate((size_t)list.count, sizeof *places, error);
    if (list.count > 0 && error->status == HEAT_OK) {
        for (int64_t n = 0; n < list.count; n++) {
            places[n] = list.items[n].index;
        }
        HEAT_ARRAY(uint32_t) listed = HEAT_DUPLICATE(device, uint32_t, places, list.count);
        HEAT_ARRAY(uint32_t) buffer = HEAT_DUPLICATE(device, uint32_t, values, list.count);
        HEAT_LAUNCH(device, pick, &(HeatPickArgs){puts}, heat_box_of_size(list.count, 1, 1),
                    .list = listed, .items = HEAT_AS(uint32_t, array), .buffer = buffer);
        heat_device_read(device, values, buffer.span, puts ? 0 : bytes);
        heat_device_free(device, &listed.span);
        heat_device_free(device, &buffer.span);
        heat_device_report(device, error);
    }
    free(places);
}

/* The coarse ghosts are the different parents of the fine ones. */
void heat_level_coarsen_ghosts(HeatLevel *fine, HeatError *error)
{
    HeatDevice *device = fine->domain->device;
    HeatLevel *coarse = fine->coarser;
    const Lists lists =
        heat_level_is_grid(fine) ? list_faces(fine, error) : list_layers(fine, 1, error);
    const int64_t most = heat_most(lists.sent.count, lists.received.count);
    uint32_t *ties = heat_allocate((size_t)(HEAT_TIES * most), sizeof *ties, error);
    HeatMail mail = heat_level_mail(fine, error);

    for (int tie = 0; tie < HEAT_TIES && ties; tie++) {
        pick(device, lists.sent, heat_level_tie(fine, tie), ties + tie * most, false, error);
    }
    for (int64_t n = 0; n < lists.sent.count && ties && error->status == HEAT_OK; n++) {
        const HeatHaloItem parent = {lists.sent.items[n].rank, ties[n]};
        for (int tie = 0; tie < HEAT_TIES; tie++) {
            heat_mail_write(&mail, parent.rank, &ties[tie * most + n], sizeof *ties);
        }
        if (parent.index) {
            heat_node_set_add(&coarse->graph.ghosts.sent, parent, error);
        }
    }
    heat_mail_deliver(&mail);
    for (int64_t n = 0; n < lists.received.count && ties && error->status == HEAT_OK; n++) {
        const int rank = lists.received.items[n].rank;
        for (int tie = 0; tie < HEAT_TIES; tie++) {
            heat_mail_read(&mail, rank, &ties[tie * most + n], sizeof *ties);
        }
        ties[n] = ties[n] ? heat_level_add_ghost(coarse, (HeatHaloItem){rank, ties[n]}, error) : 0;
    }
    for (int tie = 0; tie < HEAT_TIES && ties; tie++) {
        pick(device, lists.received, heat_level_tie(fine, tie), ties + tie * most, true, error);
    }
    heat_level_end_layer(coarse, 1);

    heat_mail_destroy(&mail);
    free(ties);
    free(lists.sent.items);
}

/* The order in which a sweep that overlaps the exchange takes what it must leave until then. */
static void list_rim(HeatLevel *level, int layers, HeatError *error)
{
    HeatGhosts *ghosts = &level->graph.ghosts;
    const int64_t rows = ghosts->within[layers - 1];
    HeatNode *rim = heat_allocate((size_t)(ghosts->sent_within[1] + rows), sizeof *rim, error);
    HeatNodeSet seen = {0};
    for (int64_t n = 0; n < ghosts->sent_within[1] && error->status == HEAT_OK; n++) {
        heat_node_set_add(&seen, (HeatHaloItem){.index = ghosts->sent.list.items[n].index}, error);
    }
    const int64_t own = ghosts->rim_nodes = seen.list.count;
    if (error->status == HEAT_OK) {
        for (int64_t n = 0; n < own + rows; n++) {
            rim[n] = n < own ? seen.list.items[n].index : (HeatNode)(level->box.hi[0] + n - own);
        }
        ghosts->rim = HEAT_DUPLICATE(level->domain->device, HeatNode, rim, own + rows);
    }
    heat_node_set_destroy(&seen);
    free(rim);
}

static void create_halo(HeatLevel *level, int layers, int grid_bytes, HeatHalo **halo,
                        HeatError *error)
{
    HeatTransport *transport = level->domain->transport;
    if (heat_level_is_grid(level)) {
        heat_halo_create(transport, &level->grid.block, layers, grid_bytes, halo, error);
        return;
    }
    const Lists lists = list_layers(level, layers, error);
    heat_halo_create_listed(transport, lists.sent, lists.received, level->box, halo, error);
    free(lists.sent.items);
}

void heat_level_create_halos(HeatLevel *level, int layers, HeatError *error)
{
    if (error->status != HEAT_OK) {
        return;
    }
    create_halo(level, layers, sizeof(float), &level->halo, error);
    if (layers > 1) {
        create_halo(level, layers - 1, sizeof(double), &level->b_halo, error);
    }
    if (!heat_level_is_grid(level)) {
        list_rim(level, layers, error);
    }
}
