/* MPI's handles and constants differ from one library to the next, so Python names a communicator
 * by its Fortran number, which is an int in all. */
#include "run/options.h"

/* Starts MPI unless it has been. Returns 1 if it did, 0 if it runs already, -1 if it has ended. */
HEAT_API int heat_python_start_mpi(void)
{
    int has_started = 0;
    int has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started) {
        int threading = 0;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    }
    return has_ended ? -1 : !has_started;
}

HEAT_API int heat_python_world(void)
{
    return (int)MPI_Comm_c2f(MPI_COMM_WORLD);
}

/* A private copy of a communicator, since its owner may free it while a solver lives. */
HEAT_API int heat_python_duplicate(int comm)
{
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_Comm_f2c(comm), &copy);
    return (int)MPI_Comm_c2f(copy);
}

HEAT_API void heat_python_free(int comm)
{
    MPI_Comm copy = MPI_Comm_f2c(comm);
    MPI_Comm_free(&copy);
}

HEAT_API void heat_python_broadcast(int comm, void *bytes, int count)
{
    MPI_Bcast(bytes, count, MPI_BYTE, 0, MPI_Comm_f2c(comm));
}

HEAT_API HeatStatus heat_python_create(int comm, HeatOptions *options, HeatSolver **solver,
                                       HeatError *error)
{
    static void *node; /* reading it takes longer than all else in a small solve */
    options->kept_node = &node;
    return heat_solver_create(MPI_Comm_f2c(comm), options, solver, error);
}
