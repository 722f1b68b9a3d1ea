/* The heat_mpi program: a command line, a terminal and signals around heat_run. */
#include "alone.h"
#include "arguments.h"
#include "console.h"
#include "heat.h"
#include "signals.h"

enum {
    EXIT_NOT_CONVERGED = 3,
    EXIT_STOPPED = 75 /* EX_TEMPFAIL: try again */
};

typedef struct {
    HeatArguments arguments;
    HeatConsole console;
    int rank, ranks;
    char directory[4096]; /* of a run that has stopped */
} Program;

static void on_message(void *context, HeatMessageKind kind, const char *text)
{
    Program *program = context;
    heat_console_message(&program->console, kind, text);
}

static bool on_progress(void *context, const HeatProgress *progress)
{
    Program *program = context;
    if (program->rank == 0 && !program->arguments.is_silent) {
        heat_console_progress(&program->console, progress);
    }
    if (progress->state == HEAT_SOLVER_STOPPED) {
        snprintf(program->directory, sizeof program->directory, "%s", progress->directory);
    }
    if (heat_signals_ask_to_stop()) {
        return true;
    }
    /* A driver that compiles kernels as it runs may take the signals: LLVM in PoCL does. */
    heat_signals_catch();
    return false;
}

/* `error` may already hold a fault of the command line, which every rank has found alike. */
static int run(Program *program, const HeatOptions *options, HeatError *error)
{
    HeatSolverState state = HEAT_SOLVER_FINISHED;
    if (error->status != HEAT_OK || heat_run(MPI_COMM_WORLD, options, &state, error) != HEAT_OK) {
        if (program->rank == 0) {
            heat_console_error(&program->console, error->message);
        }
        return (int)error->status;
    }
    if (state != HEAT_SOLVER_STOPPED) {
        return state == HEAT_SOLVER_NOT_CONVERGED ? EXIT_NOT_CONVERGED : 0;
    }
    if (program->rank == 0) {
        heat_arguments_print_resume(&program->arguments, program->ranks, program->directory,
                                    program->arguments.is_silent ? stderr : stdout);
        fflush(stdout);
    }
    return EXIT_STOPPED;
}

int main(int argc, char **argv)
{
    Program program = {.arguments = {.count = argc, .words = argv}};
    HeatOptions *options = heat_options_create();
    if (!options) {
        heat_console_error(&program.console, "out of memory");
        return HEAT_FAILED;
    }
    heat_options_on_message(options, on_message, &program);
    heat_options_on_progress(options, on_progress, &program);
    HeatError error = {0};
    int status = 0;
    /* --help and --version start no MPI, which a cluster's login node may not allow. */
    if (heat_arguments_parse(&program.arguments, options, &error) != HEAT_OK ||
        !heat_options_inform(options)) {
        int threading;
        if (!program.arguments.measures_mpi) {
            heat_alone_hasten_mpi();
        }
        heat_signals_catch();
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
        heat_signals_catch(); /* some MPI libraries install handlers of their own */
        MPI_Comm_rank(MPI_COMM_WORLD, &program.rank);
        MPI_Comm_size(MPI_COMM_WORLD, &program.ranks);
        status = run(&program, options, &error);
        /* A launcher may kill all ranks once one has exited with a status other than 0. */
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Finalize();
    }
    heat_options_destroy(options);
    return status;
}
