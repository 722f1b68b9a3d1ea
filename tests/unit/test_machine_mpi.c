/* Opening the machine that the test runs on. */
#include "decomposition/machine.h"
#include "report/times.h"

#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static cpu_set_t affinity(void)
{
    cpu_set_t cpus;
    assert_int_equal(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    return cpus;
}

static void open_cpu(HeatComm *comm, bool keep_binding, HeatMachine *machine)
{
    HeatError error = {0};
    const HeatMachineOptions options = {"CPU", .keep_binding = keep_binding};
    assert_int_equal(heat_machine_open(comm, &options, machine, &error), HEAT_OK);
}

static void two_ranks_get_cores_apart_unless_told_to_keep_their_binding(void **state)
{
    const HeatComm *world = *state;
    MPI_Comm two = MPI_COMM_NULL;
    MPI_Comm_split(world->mpi, world->rank / 2, 0, &two);
    HeatComm pair = heat_comm_create(two);
    const cpu_set_t before = affinity();
    HeatMachine machine;
    open_cpu(&pair, true, &machine);
    cpu_set_t after = affinity();
    assert_true(CPU_EQUAL(&before, &after));
    heat_machine_close(&machine);

    open_cpu(&pair, false, &machine);
    after = affinity();
    assert_true(CPU_ISSET(strtol(machine.place.cores, NULL, 10), &after));
    assert_in_range(machine.device.threads, 1, CPU_COUNT(&after));
    MPI_Allreduce(MPI_IN_PLACE, &after, sizeof after, MPI_BYTE, MPI_BAND, two);
    assert_true(CPU_COUNT(&after) == 0 || machine.place.shares_cores);
    assert_true(!machine.place.shares_cores || CPU_COUNT(&before) <= 8); /* one core, with SMT */
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
    heat_machine_close(&machine);
    heat_comm_destroy(&pair);
    MPI_Comm_free(&two);
}

static void only_rank_0_holds_every_ranks_place(void **state)
{
    HeatComm *comm = *state;
    HeatMachine machine;
    open_cpu(comm, true, &machine);
    assert_int_equal(machine.placement.places != NULL, comm->rank == 0);
    assert_string_equal(machine.placement.backend, "cpu");
    for (int rank = 0; rank < comm->size; rank++) {
        HeatPlace place =
            comm->rank == 0 ? heat_placement_at(&machine.placement, rank) : machine.place;
        heat_comm_broadcast(comm, &place, sizeof place);
        assert_true(rank != comm->rank || strcmp(place.cores, machine.place.cores) == 0);
        assert_int_equal(place.device, -1);
    }
    heat_machine_close(&machine);
}

static int64_t share_of_a_mebibyte(void *context, int ranks)
{
    (void)context;
    return heat_parts(1 << 20, ranks);
}

static void the_poorest_rank_decides_whether_a_run_fits(void **state)
{
    HeatComm *comm = *state;
    const HeatMemoryNeed need = {share_of_a_mebibyte, NULL};
    HeatMachine machine = {.device.info = {.name = "a GPU", .is_gpu = true, .free_bytes = 4 << 20},
                           .placement.ranks = comm->size,
                           .node_ranks = 4,
                           .device_ranks = 2};
    HeatError error = {0};
    assert_int_equal(heat_machine_check_memory(&machine, comm, need, &error), HEAT_OK);
    machine.device.info.free_bytes = comm->rank == comm->size - 1 ? 128 << 10 : 256 << 10;
    assert_int_equal(heat_machine_check_memory(&machine, comm, need, &error), HEAT_FAILED);
    assert_non_null(strstr(error.message, "64.0 KiB on a GPU. 16 ranks would do, on 8 devices"));
}

static void the_times_are_the_slowest_ranks_with_the_spread_of_all(void **state)
{
    HeatComm *comm = *state;
    const double rank = comm->rank;
    const double last = comm->size - 1;
    const HeatTimes times = heat_times_gather(
        comm, (HeatSeconds){.total = 100 - rank, .solve = 10 + rank, .halo = last - rank, .io = 3});
    assert_true(times.slowest.solve == 10 + last && times.slowest.halo == 0);
    assert_true(times.slowest.total == 100);
    assert_true(times.compute.min == 10 - last && times.compute.max == 10 + last);
    assert_true(times.compute.mean == 10 && times.halo.mean == last / 2 && times.io.min == 3);
}

static int join(void **state)
{
    static HeatComm comm;
    comm = heat_comm_create(MPI_COMM_WORLD);
    *state = &comm;
    return 0;
}

static int leave(void **state)
{
    heat_comm_destroy(*state);
    return 0;
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_ranks_get_cores_apart_unless_told_to_keep_their_binding),
        cmocka_unit_test(only_rank_0_holds_every_ranks_place),
        cmocka_unit_test(the_poorest_rank_decides_whether_a_run_fits),
        cmocka_unit_test(the_times_are_the_slowest_ranks_with_the_spread_of_all),
    };
    MPI_Init(&count, &arguments);
    const int failures = cmocka_run_group_tests(tests, join, leave);
    MPI_Finalize();
    return failures;
}
