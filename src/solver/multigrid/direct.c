/* The inverse of the coarsest level, by elimination on the host.
 *
 * Taking a node out of a network leaves a network (the star-mesh transform). Done that way nothing
 * is ever subtracted, so any contrast is safe, and a part that floats ends in a pivot of exactly 0.
 * Grassmann, Taksar and Heyman, Operations Research 33 (1985), do the same for Markov chains. */
#include "solver/multigrid/level.h"

#include <stdlib.h>

typedef struct {
    int size;
    double between[HEAT_DIRECT_NODES][HEAT_DIRECT_NODES]; /* [a][b] with a < b */
    double sinks[HEAT_DIRECT_NODES];
    double inverse_pivots[HEAT_DIRECT_NODES];
    double inverse[HEAT_DIRECT_NODES * HEAT_DIRECT_NODES];
} Dense;

static HeatStatus read_network(const HeatLevel *level, HeatEdge *edges, Dense *dense,
                               HeatError *error)
{
    HeatDevice *device = level->domain->device;
    uint32_t first[HEAT_DIRECT_NODES + 2] = {0};
    float sinks[HEAT_DIRECT_NODES + 1] = {0};
    heat_device_download(device, HEAT_QUEUE_MAIN, first, level->graph.first.span,
                         (dense->size + 2) * (int64_t)sizeof *first);
    heat_device_download(device, HEAT_QUEUE_MAIN, sinks, level->sinks.span,
                         (dense->size + 1) * (int64_t)sizeof *sinks);
    heat_device_read(device, edges, level->graph.edges.span,
                     level->graph.edge_count * (int64_t)sizeof *edges);
    HEAT_TRY(heat_device_report(device, error));
    for (int a = 0; a < dense->size; a++) {
        dense->sinks[a] = sinks[a + 1];
        for (uint32_t n = first[a + 1]; n < first[a + 2]; n++) {
            const int64_t b = (int64_t)heat_edge_node(edges[n]) - 1;
            if (b < 0) {
                dense->sinks[a] += edges[n].conductance;
            } else {
                dense->between[heat_least(a, b)][heat_most(a, b)] += 0.5 * edges[n].conductance;
            }
        }
    }
    return HEAT_OK;
}

static void eliminate(Dense *dense)
{
    for (int k = 0; k < dense->size; k++) {
        double pivot = dense->sinks[k];
        for (int a = k + 1; a < dense->size; a++) {
            pivot += dense->between[k][a];
        }
        dense->inverse_pivots[k] = pivot > 0 ? 1 / pivot : 0;
        for (int a = k + 1; a < dense->size; a++) {
            const double share = dense->between[k][a] * dense->inverse_pivots[k];
            dense->sinks[a] += share * dense->sinks[k];
            for (int b = a + 1; b < dense->size; b++) {
                dense->between[a][b] += share * dense->between[k][b];
            }
        }
    }
}

/* Turns b into x. */
static void substitute(const Dense *dense, double *x)
{
    for (int k = 0; k < dense->size; k++) {
        for (int a = k + 1; a < dense->size; a++) {
            x[a] += dense->between[k][a] * dense->inverse_pivots[k] * x[k];
        }
    }
    for (int k = dense->size - 1; k >= 0; k--) {
        for (int a = k + 1; a < dense->size; a++) {
            x[k] += dense->between[k][a] * x[a];
        }
        x[k] *= dense->inverse_pivots[k];
    }
}

void heat_level_invert(HeatLevel *level, HeatError *error)
{
    HeatDevice *device = level->domain->device;
    const int size = (int)heat_level_nodes(level);
    const int64_t items = (int64_t)size * size;
    Dense *dense = heat_allocate(1, sizeof *dense, error);
    HeatEdge *edges = heat_allocate((size_t)level->graph.edge_count, sizeof *edges, error);
    if (dense && edges) {
        dense->size = size;
        read_network(level, edges, dense, error);
        eliminate(dense);
        for (int n = 0; n < size; n++) {
            dense->inverse[n * size + n] = 1;
            substitute(dense, &dense->inverse[n * size]);
        }
        if (!level->graph.inverse.handle) { /* else a recording may hold its address */
            level->graph.inverse = HEAT_ALLOCATE(device, double, items);
        }
        heat_device_write(device, level->graph.inverse.span, dense->inverse,
                          items * (int64_t)sizeof(double));
    }
    free(dense);
    free(edges);
}
