#include "decomposition/machine.h"

#include "decomposition/affinity.h"
#include "decomposition/backends.h"
#include "decomposition/binding.h"
#include "decomposition/resources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What is needed only while the machine is being opened. */
typedef struct {
    HeatComm *comm;
    MPI_Comm neighbours; /* the ranks of this node */
    int local_rank, local_size;
    const HeatBackend *backend;
    HeatDeviceList devices;
    hwloc_topology_t node;
    void **kept_node;
    hwloc_cpuset_t allowed;
    HeatChoices *choices;
    HeatAffinityMap map;
} Opening;

/* Collective: a back end will do only if every rank sees a GPU through it. */
static const char *choose_automatically(Opening *opening)
{
    for (int n = 0; heat_backends_preferred(n); n++) {
        const char *name = heat_backends_preferred(n);
        HeatError ignored = {0};
        const bool sees_gpu =
            heat_backends_list_devices(name, &opening->devices, &ignored) == HEAT_OK &&
            opening->devices.info[0].is_gpu;
        if (!heat_comm_any(opening->comm, !sees_gpu)) {
            return name;
        }
    }
    return "cpu";
}

/* A run that is a hundred times slower than the node could be should say why. */
static void explain_host(hwloc_topology_t node, bool is_auto, HeatPlacement *placement)
{
    HeatDeviceList gpus;
    HeatError ignored = {0};
    const char *suited = NULL;
    heat_backends_suit(node, NULL, &suited, &gpus, &ignored);
    placement->misses_gpu = gpus.count > 0 && (!is_auto || heat_backends_find(suited));
    if (gpus.count > 0 && is_auto) {
        snprintf(placement->why_cpu, sizeof placement->why_cpu,
                 heat_backends_find(suited)
                     ? "The node has %s GPUs, but not every rank reaches one; try --backend %s. "
                       "Was it built for them, with HEAT_GPU_ARCH (--offload-arch)?"
                     : "The node has %s GPUs, but this build lacks the %s back end.",
                 heat_vendor_name(gpus.info[0].vendor), suited);
    }
}

static uint64_t hash_visible_devices(void)
{
    static const char *const names[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                        "HIP_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"};
    uint64_t hash = 0;
    for (int n = 0; n < HEAT_LENGTH(names); n++) {
        const char *value = getenv(names[n]);
        hash = heat_hash_words(hash, value ? value : "");
    }
    return hash;
}

static HeatStatus read_node(Opening *opening, bool needs_pci, HeatError *error)
{
    if (!opening->kept_node) {
        return heat_node_load(NULL, needs_pci ? HEAT_NODE_WITH_PCI : HEAT_NODE_CORES,
                              &opening->node, error);
    }
    opening->node = *opening->kept_node;
    if (!opening->node) {
        HEAT_TRY(heat_node_load(NULL, HEAT_NODE_WITH_PCI, &opening->node, error));
        *opening->kept_node = opening->node;
    }
    return HEAT_OK;
}

/* All that can fail on one rank alone before the node's ranks compare their choices. */
static HeatStatus look_around(Opening *opening, const char *name, bool explains,
                              HeatPlacement *placement, HeatError *error)
{
    HEAT_TRY(heat_backends_list_devices(name, &opening->devices, error));
    opening->backend = heat_backends_find(name);
    const bool has_devices = opening->devices.count > 0;
    HEAT_TRY(read_node(opening, has_devices || explains, error));
    if (has_devices ? !opening->devices.info[0].is_gpu : explains) {
        explain_host(opening->node, !has_devices, placement);
    }
    if (opening->comm->rank == 0) {
        placement->places = heat_allocate((size_t)placement->ranks, sizeof(HeatPlace), error);
    }
    opening->choices = heat_allocate((size_t)opening->local_size, sizeof(HeatChoices), error);
    opening->allowed = hwloc_bitmap_alloc();
    if (!opening->choices || !opening->allowed) {
        return heat_fail(error, HEAT_FAILED, "out of host memory while reading the node");
    }
    heat_binding_read(opening->node, opening->allowed);
    HeatChoices *mine = &opening->choices[opening->local_rank];
    *mine = heat_choices_create(opening->allowed, &opening->devices);
    mine->view = hash_visible_devices();
    return HEAT_OK;
}

/* OMP_NUM_THREADS may ask for every hardware thread of the rank's own cores, but not for more:
 * threads that take turns on a core wait for one another at every barrier. */
static void choose_threads(const HeatAffinity *affinity, int node_ranks, HeatPlace *place)
{
    const char *variable = getenv("OMP_NUM_THREADS");
    const int64_t asked = variable ? heat_least(strtol(variable, NULL, 10), INT32_MAX) : 0;
    if (asked > 0) {
        place->threads = (int)heat_least(
            asked, affinity->shares_cores ? 1 : hwloc_bitmap_weight(affinity->cpus));
        place->threads_refused = asked > place->threads ? (int)asked : 0;
    } else {
        const int64_t quota = heat_most(heat_resources_core_quota("") / node_ranks, 1);
        place->threads = (int)heat_least(place->threads, quota);
    }
}

static HeatStatus bind_rank(Opening *opening, bool keep_binding, HeatMachine *machine,
                            HeatError *error)
{
    HeatAffinityMap *map = &opening->map;
    HEAT_TRY(
        heat_affinity_create(opening->node, opening->choices, opening->local_size, map, error));
    HeatAffinity *affinity = &map->of_rank[opening->local_rank];
    HeatPlace *place = &machine->place;
    *place = heat_affinity_describe(opening->node, map, opening->local_rank, &opening->devices);
    choose_threads(affinity, opening->local_size, place);
    if (keep_binding) {
        /* It gets its share of the threads, but they may run wherever they could before. */
        hwloc_bitmap_copy(affinity->cpus, opening->allowed);
        const HeatPlace unbound =
            heat_affinity_describe(opening->node, map, opening->local_rank, &opening->devices);
        memcpy(place->cores, unbound.cores, sizeof place->cores);
        place->numa = unbound.numa;
    } else {
        heat_binding_apply(opening->node, affinity->cpus, place->threads);
    }
    machine->node_ranks = opening->local_size;
    machine->device_ranks = affinity->device_ranks;
    return heat_device_open(opening->backend, (int)heat_most(place->device, 0), place->threads,
                            &machine->device, error);
}

static void tell_rank_0(const Opening *opening, HeatMachine *machine)
{
    HeatPlace *place = &machine->place;
    HeatPlacement *placement = &machine->placement;
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0;
    MPI_Get_processor_name(host, &length);
    snprintf(place->host, sizeof place->host, "%.*s", (int)sizeof place->host - 1, host);
    place->has_lone_threads = machine->device.info.has_lone_threads;
    place->node = opening->comm->rank;
    MPI_Bcast(&place->node, 1, MPI_INT, 0, opening->neighbours);
    MPI_Gather(place, sizeof *place, MPI_BYTE, placement->places, sizeof *place, MPI_BYTE, 0,
               opening->comm->mpi);

    uint64_t nodes = opening->local_rank == 0;
    heat_comm_sum_integers(opening->comm, &nodes, 1);
    placement->nodes = (int)nodes;
    placement->vendor = machine->device.info.vendor;
    snprintf(placement->backend, sizeof placement->backend, "%s",
             heat_backend_name(opening->backend));
}

static HeatStatus open_machine(Opening *opening, const HeatMachineOptions *options,
                               HeatMachine *machine, HeatError *error)
{
    HeatComm *comm = opening->comm;
    const bool is_auto = heat_backends_is_auto(options->backend);
    const char *name = is_auto ? choose_automatically(opening) : options->backend;
    look_around(opening, name, is_auto && comm->rank == 0, &machine->placement, error);
    HEAT_TRY(heat_comm_agree(comm, error));
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, opening->choices, sizeof(HeatChoices), MPI_BYTE,
                  opening->neighbours);
    bind_rank(opening, options->keep_binding, machine, error);
    HEAT_TRY(heat_comm_agree(comm, error));
    tell_rank_0(opening, machine);
    return HEAT_OK;
}

HeatStatus heat_machine_open(HeatComm *comm, const HeatMachineOptions *options,
                             HeatMachine *machine, HeatError *error)
{
    *machine = (HeatMachine){.placement.ranks = comm->size};
    Opening opening = {.comm = comm, .kept_node = options->kept_node};
    MPI_Comm_split_type(comm->mpi, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL,
                        &opening.neighbours);
    MPI_Comm_rank(opening.neighbours, &opening.local_rank);
    MPI_Comm_size(opening.neighbours, &opening.local_size);

    const HeatStatus status = open_machine(&opening, options, machine, error);

    if (status != HEAT_OK) {
        heat_placement_free(&machine->placement);
    }
    heat_affinity_free(&opening.map);
    free(opening.choices);
    hwloc_bitmap_free(opening.allowed);
    if (opening.node && !opening.kept_node) {
        hwloc_topology_destroy(opening.node);
    }
    MPI_Comm_free(&opening.neighbours);
    return status;
}

void heat_machine_close(HeatMachine *machine)
{
    if (machine->device.backend) {
        heat_device_close(&machine->device);
    }
    heat_placement_free(&machine->placement);
    *machine = (HeatMachine){0};
}
