/* Deep halos for a graph.
 *
 * With s layers of ghosts, and the rows of all but the last, a rank takes s sweeps for one
 * exchange: each is right on one layer less than the one before. That is PA1 in Demmel, Hoemmen,
 * Mohiyuddin and Yelick, "Avoiding communication in sparse matrix computations", IPDPS 2008.
 *
 * The layers are found breadth first: the rows of one name the nodes of the next. */
#include "solver/multigrid/csr.h"

#include <stdlib.h>

typedef struct {
    HeatLevel *level;
    HeatCsr csr;
    HeatMail mail;
    int layer; /* whose rows are being fetched */
} Search;

/* A path may lead right through a thin neighbour. The layers then end before it does. */
static HeatNode number_node(void *context, HeatHaloItem node)
{
    Search *search = context;
    if (node.rank == search->mail.comm->rank) {
        return node.index;
    }
    if (heat_peers_find(&search->mail.from, node.rank) < 0) {
        search->level->depth = (int)heat_least(search->level->depth, search->layer);
        return 0;
    }
    return heat_level_add_ghost(search->level, node, search->mail.error);
}

static void fetch_rows(Search *search)
{
    HeatMail *mail = &search->mail;
    const HeatGhosts *ghosts = &search->level->graph.ghosts;
    const int layer = search->layer;
    for (int64_t n = ghosts->sent_within[layer - 1];
         n < ghosts->sent_within[layer] && mail->error->status == HEAT_OK; n++) {
        const HeatHaloItem sent = ghosts->sent.list.items[n];
        heat_csr_write_row(&search->csr, search->level, sent.index, mail, sent.rank);
    }
    const int64_t first = ghosts->within[layer - 1];
    const int64_t end = ghosts->within[layer];
    if (heat_mail_deliver(mail) == HEAT_OK &&
        heat_csr_expect(&search->csr, end - first, mail) == HEAT_OK) {
        for (int64_t n = first; n < end; n++) {
            heat_csr_read_row(&search->csr, mail, ghosts->owners.list.items[n].rank, number_node,
                              search);
        }
    }
}

/* Tells the owners which of their nodes those rows have added. */
static void request_new_ghosts(Search *search)
{
    HeatMail *mail = &search->mail;
    HeatGhosts *ghosts = &search->level->graph.ghosts;
    for (int64_t n = ghosts->within[search->layer]; n < ghosts->owners.list.count; n++) {
        const HeatHaloItem owner = ghosts->owners.list.items[n];
        heat_mail_write(mail, owner.rank, &owner.index, sizeof owner.index);
    }
    heat_mail_deliver(mail);
    for (int n = 0; n < mail->from.count; n++) {
        HeatHaloItem wanted = {.rank = mail->from.ranks[n]};
        while (heat_mail_read(mail, wanted.rank, &wanted.index, sizeof wanted.index)) {
            heat_node_set_add(&ghosts->sent, wanted, mail->error);
        }
    }
}

/* The conductances in the rows that were sent, or in those that were received. */
static HeatHaloList list_edges(const Search *search, bool received)
{
    const HeatLevel *level = search->level;
    const HeatGhosts *ghosts = &level->graph.ghosts;
    const HeatHaloItem *nodes = (received ? ghosts->owners : ghosts->sent).list.items;
    const int64_t rows = (received ? ghosts->within : ghosts->sent_within)[level->sweeps - 1];
    HeatHaloList list = {0};
    for (int writes = 0; writes < 2; writes++) {
        list.items =
            writes ? heat_allocate((size_t)list.count, sizeof *nodes, search->mail.error) : NULL;
        list.count = 0;
        for (int64_t n = 0; n < rows; n++) {
            const uint32_t *first =
                &search->csr.first[received ? level->box.hi[0] + n : nodes[n].index];
            for (uint32_t edge = first[0]; edge < first[1]; edge++, list.count++) {
                if (list.items) {
                    list.items[list.count] =
                        (HeatHaloItem){nodes[n].rank, heat_conductance_item(edge)};
                }
            }
        }
    }
    return list;
}

static void create_edge_halo(const Search *search, HeatError *error)
{
    HeatLevel *level = search->level;
    const HeatHaloList sent = list_edges(search, false);
    const HeatHaloList received = list_edges(search, true);
    if (error->status == HEAT_OK) {
        heat_halo_create_listed(level->domain->transport, sent, received, level->box,
                                &level->graph.edge_halo, error);
    }
    free(sent.items);
    free(received.items);
}

void heat_level_deepen(HeatLevel *level, HeatError *error)
{
    Search search = {.level = level, .mail = heat_level_mail(level, error)};
    heat_csr_download(level, &search.csr, error);
    level->depth = level->sweeps;
    for (search.layer = 1; search.layer < level->sweeps; search.layer++) {
        fetch_rows(&search);
        request_new_ghosts(&search);
        heat_level_end_layer(level, search.layer + 1);
    }
    if (error->status == HEAT_OK) {
        heat_csr_upload(&search.csr, level);
        heat_level_create_halos(level, level->sweeps, error);
    }
    if (error->status == HEAT_OK && level->varies.edges) {
        create_edge_halo(&search, error);
    }
    heat_csr_destroy(&search.csr);
    heat_mail_destroy(&search.mail);
}
