/* Agglomeration: a small level moves to fewer ranks, one for each group of neighbours. Aggregates
 * can then cross the old cuts, so the iterations do not grow with the ranks. Groups are bounded, so
 * no rank's memory or messages do either. See May, Sanan, Rupp, Knepley and Smith, "Extreme-scale
 * multigrid components within PETSc", PASC 2016. */
#include "solver/multigrid/csr.h"

#include <stdlib.h>

/* A member's letter has this, then its list of sent nodes, then its rows. */
typedef struct {
    int64_t cells[3];
    int64_t nodes, edges, sent;
} Header;

typedef struct {
    HeatLevel *part, *whole; /* the level before and after */
    HeatMail mail;           /* from the members to their leader */
    HeatError *error;
    Header headers[HEAT_MAX_PEERS];
    int64_t nodes_before[HEAT_MAX_PEERS + 1];
    HeatNodeSet old_names; /* of the whole's ghosts, in their order */
} Gathering;

/* A node by both its names, as one leader tells another. */
typedef struct {
    HeatHaloItem before;
    HeatNode after;
} Renaming;

static void write_part(Gathering *gathering, int leader)
{
    const HeatLevel *part = gathering->part;
    const int64_t *own = part->lattice.own;
    const HeatHaloList sent = part->graph.ghosts.sent.list;
    const Header header = {
        {own[0], own[1], own[2]}, heat_level_nodes(part), part->graph.edge_count, sent.count};
    HeatCsr csr;
    if (heat_csr_download(part, &csr, gathering->error) == HEAT_OK) {
        heat_mail_write(&gathering->mail, leader, &header, sizeof header);
        heat_mail_write(&gathering->mail, leader, sent.items,
                        (size_t)sent.count * sizeof *sent.items);
        for (HeatNode row = 1; row <= header.nodes; row++) {
            heat_csr_write_row(&csr, part, row, &gathering->mail, leader);
        }
    }
    heat_csr_destroy(&csr);
}

static void read_headers(Gathering *gathering)
{
    const HeatPeers *members = &gathering->mail.from;
    for (int m = 0; m < members->count; m++) {
        Header *header = &gathering->headers[m];
        heat_mail_read(&gathering->mail, members->ranks[m], header, sizeof *header);
        gathering->nodes_before[m + 1] = gathering->nodes_before[m] + header->nodes;
    }
    gathering->whole->box = heat_level_graph_box(gathering->nodes_before[members->count]);
}

/* What a member sent beyond its group, its leader now sends to another. */
static void inherit_sent(Gathering *gathering, int member, HeatMail *leaders)
{
    HeatLevel *whole = gathering->whole;
    const int rank = gathering->mail.from.ranks[member];
    for (int64_t n = 0; n < gathering->headers[member].sent; n++) {
        HeatHaloItem sent = {0};
        heat_mail_read(&gathering->mail, rank, &sent, sizeof sent);
        const int leader = heat_lattice_holder(whole->domain, &whole->lattice, sent.rank);
        const Renaming node = {{rank, sent.index},
                               (HeatNode)gathering->nodes_before[member] + sent.index};
        if (leader != leaders->comm->rank) {
            heat_node_set_add(&whole->graph.ghosts.sent, (HeatHaloItem){leader, node.after},
                              gathering->error);
            heat_mail_write(leaders, leader, &node, sizeof node);
        }
    }
}

static void find_ghosts(Gathering *gathering)
{
    HeatMail leaders = heat_level_mail(gathering->whole, gathering->error);
    for (int m = 0; m < gathering->mail.from.count; m++) {
        inherit_sent(gathering, m, &leaders);
    }
    heat_mail_deliver(&leaders);
    for (int n = 0; n < leaders.from.count; n++) {
        Renaming node;
        while (heat_mail_read(&leaders, leaders.from.ranks[n], &node, sizeof node)) {
            const HeatHaloItem owner = {leaders.from.ranks[n], node.after};
            heat_node_set_add(&gathering->old_names, node.before, gathering->error);
            heat_level_add_ghost(gathering->whole, owner, gathering->error);
        }
    }
    heat_level_end_layer(gathering->whole, 1);
    heat_mail_destroy(&leaders);
}

static HeatNode number_node(void *context, HeatHaloItem node)
{
    Gathering *gathering = context;
    const int member = heat_peers_find(&gathering->mail.from, node.rank);
    return (HeatNode)(member >= 0
                          ? gathering->nodes_before[member] + node.index
                          : gathering->whole->box.hi[0] +
                                heat_node_set_add(&gathering->old_names, node, gathering->error));
}

/* Where a member's cells begin among the group's: after those of the members in line before it. */
static void find_corner(const Gathering *gathering, int member, int64_t corner[3])
{
    const HeatLevel *part = gathering->part;
    const int *ranks = gathering->mail.from.ranks;
    int place[3];
    heat_lattice_locate(part->domain, &part->lattice, ranks[member], place);
    corner[0] = corner[1] = corner[2] = 0;
    for (int m = 0; m < member; m++) {
        int other[3];
        heat_lattice_locate(part->domain, &part->lattice, ranks[m], other);
        for (int axis = 0; axis < 3; axis++) {
            const int second = (axis + 1) % 3;
            const int third = (axis + 2) % 3;
            const bool in_line = other[second] == place[second] && other[third] == place[third];
            corner[axis] += in_line ? gathering->headers[m].cells[axis] : 0;
        }
    }
}

static void read_rows(Gathering *gathering, int member, HeatCsr *csr)
{
    int64_t corner[3];
    find_corner(gathering, member, corner);
    const Header *header = &gathering->headers[member];
    for (int64_t n = 0; n < header->nodes; n++) {
        heat_csr_read_row(csr, &gathering->mail, gathering->mail.from.ranks[member], number_node,
                          gathering);
        for (int axis = 0; axis < 3; axis++) {
            csr->sites[csr->rows].cell[axis] += (int32_t)corner[axis];
        }
    }
    for (int axis = 0; axis < 3; axis++) { /* the last member ends where the group does */
        HeatLattice *lattice = &gathering->whole->lattice;
        lattice->own[axis] = corner[axis] + header->cells[axis];
        lattice->widest[axis] =
            heat_lattice_ranks(lattice) == 1 ? lattice->own[axis] : lattice->widest[axis];
    }
}

static void assemble(Gathering *gathering)
{
    HeatCsr csr = {0};
    if (heat_csr_expect(&csr, heat_level_nodes(gathering->whole), &gathering->mail) == HEAT_OK) {
        for (int m = 0; m < gathering->mail.from.count; m++) {
            read_rows(gathering, m, &csr);
        }
        heat_csr_upload(&csr, gathering->whole);
    }
    heat_csr_destroy(&csr);
}

/* Lists the nodes that a rank holds, or their conductances, after those that the list has. */
static void list_part(HeatHaloList *list, int rank, int64_t count, bool of_edges)
{
    for (const int64_t end = list->count + count; list->count < end; list->count++) {
        const uint32_t index =
            of_edges ? heat_conductance_item(list->count) : (HeatNode)list->count + 1;
        list->items[list->count] = (HeatHaloItem){rank, index};
    }
}

/* The way of b to the leader, and of x back; or that of the conductances. */
static void create_halos(const Gathering *gathering, int leader, bool of_edges)
{
    HeatLevel *part = gathering->part;
    const HeatLevel *whole = gathering->whole;
    HeatError *error = gathering->error;
    const int64_t count = of_edges ? part->graph.edge_count : heat_level_nodes(part);
    const int64_t total = of_edges ? whole->graph.edge_count : heat_level_nodes(whole);
    HeatHaloList own = {.items = heat_allocate((size_t)(count + total), sizeof *own.items, error)};
    if (!own.items) {
        return;
    }
    HeatHaloList all = {.items = own.items + count};
    list_part(&own, leader, count, of_edges);
    for (int m = 0; m < gathering->mail.from.count; m++) {
        const Header *header = &gathering->headers[m];
        list_part(&all, gathering->mail.from.ranks[m], of_edges ? header->edges : header->nodes,
                  of_edges);
    }
    HeatTransport *transport = part->domain->transport;
    heat_halo_create_listed(transport, own, all, part->box,
                            of_edges ? &part->graph.edge_halo : &part->graph.gather, error);
    if (!of_edges) {
        heat_halo_create_listed(transport, all, own, part->box, &part->graph.scatter, error);
    }
    free(own.items);
}

void heat_level_gather(HeatLevel *level, HeatError *error)
{
    HeatDomain *domain = level->domain;
    const HeatLattice *after = &level->coarser->lattice;
    Gathering gathering = {
        .part = level,
        .whole = level->coarser,
        .mail = {domain->comm, error, .from = heat_lattice_group(domain, &level->lattice, after)},
        .error = error};
    const int rank = domain->comm->rank;
    const int leader = heat_lattice_holder(domain, after, rank);
    if (heat_lattice_holder(domain, &level->lattice, rank) == rank) {
        heat_peers_add(&gathering.mail.to, leader);
        write_part(&gathering, leader);
    }
    if (heat_mail_deliver(&gathering.mail) == HEAT_OK) {
        read_headers(&gathering);
    }
    find_ghosts(&gathering);
    if (error->status == HEAT_OK) {
        assemble(&gathering);
        create_halos(&gathering, leader, false);
    }
    if (error->status == HEAT_OK && level->varies.edges) {
        create_halos(&gathering, leader, true);
    }
    heat_device_free(domain->device, &level->graph.sites.span);
    heat_node_set_destroy(&gathering.old_names);
    heat_mail_destroy(&gathering.mail);
}

void heat_level_refresh_gathered(const HeatLevel *level)
{
    const HeatLevel *whole = level->coarser;
    for (int n = 0; n < HEAT_NODE_NUMBERS; n++) {
        heat_halo_transfer(level->graph.gather, heat_level_numbers(level, n),
                           heat_level_numbers(whole, n));
    }
    if (level->varies.edges) {
        heat_halo_transfer(level->graph.edge_halo, level->graph.edges.span,
                           whole->graph.edges.span);
    }
}
