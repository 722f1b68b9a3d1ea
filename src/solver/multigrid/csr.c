#include "solver/multigrid/csr.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    HeatSite site;
    float numbers[HEAT_NODE_NUMBERS];
    uint32_t edge_count;
} MailedRow;

typedef struct {
    int32_t owner;
    uint32_t end;
    float conductance;
} MailedEdge;

/* Returns `count` items, of which the first `kept` are the array's and the rest 0. */
static void *enlarge(void *array, int64_t kept, int64_t count, size_t size, HeatError *error)
{
    void *larger = heat_allocate((size_t)count, size, error);
    if (larger && array) {
        memcpy(larger, array, (size_t)kept * size);
    }
    free(array);
    return larger;
}

static HeatStatus make_room(HeatCsr *csr, int64_t rows, int64_t edges, HeatError *error)
{
    const int64_t kept = csr->rows + 1;
    if (kept + rows >= 1 << HEAT_NODE_BITS || csr->edge_count + edges >= INT32_MAX) {
        return heat_fail(error, HEAT_FAILED, "a multigrid level is too large to gather");
    }
    csr->first = enlarge(csr->first, kept + 1, kept + 1 + rows, sizeof *csr->first, error);
    for (int n = 0; n < HEAT_NODE_NUMBERS; n++) {
        csr->numbers[n] = enlarge(csr->numbers[n], kept, kept + rows, sizeof(float), error);
    }
    csr->sites = enlarge(csr->sites, kept, kept + rows, sizeof *csr->sites, error);
    csr->edges =
        enlarge(csr->edges, csr->edge_count, csr->edge_count + edges, sizeof *csr->edges, error);
    return error->status;
}

HeatSpan heat_level_numbers(const HeatLevel *level, int which)
{
    return which == 0   ? level->sinks.span
           : which == 1 ? level->inverse_diagonal.span
                        : heat_level_plane(level, which - 2);
}

static void copy(HeatDevice *device, void *host, HeatSpan array, size_t bytes, bool uploads)
{
    if (uploads) {
        heat_device_upload(device, HEAT_QUEUE_MAIN, array, host, (int64_t)bytes);
    } else {
        heat_device_download(device, HEAT_QUEUE_MAIN, host, array, (int64_t)bytes);
    }
}

static void copy_graph(const HeatCsr *csr, const HeatLevel *level, bool uploads)
{
    HeatDevice *device = level->domain->device;
    const HeatGraphLevel *graph = &level->graph;
    const size_t count = (size_t)csr->rows + 1;
    copy(device, csr->first, graph->first.span, (count + 1) * sizeof *csr->first, uploads);
    copy(device, csr->edges, graph->edges.span, (size_t)csr->edge_count * sizeof *csr->edges,
         uploads);
    copy(device, csr->sites, graph->sites.span, count * sizeof *csr->sites, uploads);
    for (int n = 0; n < HEAT_NODE_NUMBERS; n++) {
        copy(device, csr->numbers[n], heat_level_numbers(level, n), count * sizeof(float), uploads);
    }
    heat_device_wait(device, HEAT_QUEUE_MAIN);
}

HeatStatus heat_csr_download(const HeatLevel *level, HeatCsr *csr, HeatError *error)
{
    *csr = (HeatCsr){0};
    HEAT_TRY(make_room(csr, heat_level_nodes(level), level->graph.edge_count, error));
    csr->rows = heat_level_nodes(level);
    csr->edge_count = level->graph.edge_count;
    copy_graph(csr, level, false);
    return heat_device_report(level->domain->device, error);
}

void heat_csr_upload(const HeatCsr *csr, HeatLevel *level)
{
    HeatDevice *device = level->domain->device;
    HeatGraphLevel *graph = &level->graph;
    HEAT_FREE_ALL(device, &graph->first.span, &graph->edges.span, &graph->sites.span,
                  &level->sinks.span, &level->inverse_diagonal.span);
    graph->edge_count = csr->edge_count;
    graph->first = HEAT_ALLOCATE(device, uint32_t, csr->rows + 2);
    graph->edges = HEAT_ALLOCATE(device, HeatEdge, csr->edge_count);
    graph->sites = HEAT_ALLOCATE(device, HeatSite, csr->rows + 1);
    level->sinks = HEAT_LEVEL_ALLOCATE(level, float);
    level->inverse_diagonal = HEAT_LEVEL_ALLOCATE(level, float);
    heat_level_allocate_vectors(level);
    copy_graph(csr, level, true);
}

void heat_csr_destroy(HeatCsr *csr)
{
    free(csr->first);
    free(csr->edges);
    free(csr->sites);
    for (int n = 0; n < HEAT_NODE_NUMBERS; n++) {
        free(csr->numbers[n]);
    }
    *csr = (HeatCsr){0};
}

void heat_csr_write_row(const HeatCsr *csr, const HeatLevel *level, HeatNode row, HeatMail *mail,
                        int rank)
{
    const int64_t nodes = heat_level_nodes(level);
    MailedRow head = {csr->sites[row], .edge_count = csr->first[row + 1] - csr->first[row]};
    for (int n = 0; n < HEAT_NODE_NUMBERS; n++) {
        head.numbers[n] = csr->numbers[n][row];
    }
    heat_mail_write(mail, rank, &head, sizeof head);
    for (uint32_t n = csr->first[row]; n < csr->first[row + 1]; n++) {
        const HeatEdge edge = csr->edges[n];
        const HeatNode node = heat_edge_node(edge);
        const HeatHaloItem end = node > nodes
                                     ? level->graph.ghosts.owners.list.items[node - nodes - 1]
                                     : (HeatHaloItem){mail->comm->rank, node};
        const MailedEdge mailed = {end.rank, edge.end - node + end.index, edge.conductance};
        heat_mail_write(mail, rank, &mailed, sizeof mailed);
    }
}

HeatStatus heat_csr_expect(HeatCsr *csr, int64_t rows, const HeatMail *mail)
{
    size_t bytes = 0;
    for (int n = 0; n < mail->from.count; n++) {
        bytes += mail->in[n].size;
    }
    return make_room(csr, rows, (int64_t)(bytes / sizeof(MailedEdge)), mail->error);
}

void heat_csr_read_row(HeatCsr *csr, HeatMail *mail, int rank, HeatNumbering *number, void *context)
{
    MailedRow head = {0};
    heat_mail_read(mail, rank, &head, sizeof head);
    MailedEdge mailed;
    for (uint32_t n = 0; n < head.edge_count && heat_mail_read(mail, rank, &mailed, sizeof mailed);
         n++) {
        HeatEdge edge = {mailed.end, mailed.conductance};
        const HeatNode node = heat_edge_node(edge);
        edge.end += node ? number(context, (HeatHaloItem){mailed.owner, node}) - node : 0;
        csr->edges[csr->edge_count++] = edge;
    }
    const int64_t row = ++csr->rows;
    csr->first[row + 1] = (uint32_t)csr->edge_count;
    csr->sites[row] = head.site;
    for (int n = 0; n < HEAT_NODE_NUMBERS; n++) {
        csr->numbers[n][row] = head.numbers[n];
    }
}
