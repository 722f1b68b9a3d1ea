/* This rank's share of the machine: a device, and the cores and memory nearest it. */
#ifndef HEAT_MACHINE_H
#define HEAT_MACHINE_H

#include "comm/comm.h"
#include "decomposition/placement.h"

typedef struct {
    const char
        *backend;      /* NULL or "auto": the first of cuda, openmp, hip, sycl with a GPU; or cpu */
    bool keep_binding; /* bind nothing: the process belongs to a program that embeds us */
    void **kept_node;  /* or NULL: where a caller that opens many keeps hwloc's slow reading, for
                          good */
} HeatMachineOptions;

typedef struct {
    HeatDevice device;
    HeatPlace place;         /* this rank's */
    HeatPlacement placement; /* all ranks' */
    int node_ranks;          /* on this node, this one included */
    int device_ranks;        /* on this device */
} HeatMachine;

/* Chooses the back end and this rank's device, binds the process and opens the device. A back end
 * that is named and cannot be had is bad input. Collective, with the same status on every rank.
 * `machine` must not move while it is open. Close it even after a failure. */
HeatStatus heat_machine_open(HeatComm *comm, const HeatMachineOptions *options,
                             HeatMachine *machine, HeatError *error);

/* Not collective. A machine that is all zero may be closed too. */
void heat_machine_close(HeatMachine *machine);

/* The host memory that this rank may still take: its share of what the node and its control group
 * have free now, within its own limit on address space. Not collective. */
int64_t heat_machine_host_bytes(const HeatMachine *machine);

/* The device memory that the rank with the largest block needs, in a run on `ranks` ranks. */
typedef struct {
    int64_t (*bytes)(void *context, int ranks);
    void *context;
} HeatMemoryNeed;

/* The device memory that this rank may take: its share of the device's, or of the host's where the
 * two are one. INT64_MAX if the back end cannot tell. Not collective. */
int64_t heat_machine_device_bytes(const HeatMachine *machine);

/* The least that any rank has. Collective. */
int64_t heat_machine_least_device_bytes(const HeatMachine *machine, HeatComm *comm);

/* A count above `ranks` at which the need is at most `room`, and one fewer will not do; or 0 if
 * even 2^24 ranks are too few. Not collective. */
int heat_memory_ranks_needed(HeatMemoryNeed need, int ranks, int64_t room);

/* Fails if the run will not fit, and says how many ranks would do. Call it before allocating.
 * Collective, with the same status on every rank. */
HeatStatus heat_machine_check_memory(const HeatMachine *machine, HeatComm *comm,
                                     HeatMemoryNeed need, HeatError *error);

#endif
