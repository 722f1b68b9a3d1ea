/* heat_mpi as a library. docs/embedding.md is the guide; docs/examples has two whole programs.
 *
 * The library never prints and never exits. A function that can fail returns a status and leaves a
 * message in `error`, which it clears first. A collective function is called by every rank of the
 * solver's communicator with the same arguments, arrays apart, and returns the same status on all.
 * Call it from the thread that initialised MPI, at MPI_THREAD_FUNNELED or above. */
#ifndef HEAT_H
#define HEAT_H

#include "heat_status.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__GNUC__)
#define HEAT_API __attribute__((visibility("default")))
#else
#define HEAT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Of the library, such as "0.1.0". */
HEAT_API const char *heat_version(void);

/* ---- What a solver tells its caller ---- */

typedef enum {
    HEAT_SOLVER_RUNNING = 0,
    HEAT_SOLVER_CONVERGED = 1,
    HEAT_SOLVER_FINISHED = 2,      /* reached solve.steps or solve.end_time */
    HEAT_SOLVER_NOT_CONVERGED = 3, /* reached solve.max_steps */
    HEAT_SOLVER_STOPPED = 4        /* by a callback, the wall time or a STOP file; it can go on */
} HeatSolverState;

/* The library owns this, and later versions may add members at its end. */
typedef struct {
    HeatSolverState state;
    int64_t step;
    double time, time_step; /* both 0 for a steady method */
    double residual;        /* NaN before the first step */
    double fraction_done;   /* estimates, or NaN where there is none yet */
    double seconds_left;
    const char *directory; /* of the run's files, or NULL */
} HeatProgress;

/* Called on every rank a few times a second, and when a solve ends. If it returns true on any rank,
 * the solve stops on all. It must call no collective function. */
typedef bool HeatProgressCallback(void *context, const HeatProgress *progress);

typedef enum {
    HEAT_MESSAGE_REPORT = 0, /* what the program prints on standard output */
    HEAT_MESSAGE_WARNING = 1
} HeatMessageKind;

/* Called on rank 0 only, with one or more lines and no final newline. */
typedef void HeatMessageCallback(void *context, HeatMessageKind kind, const char *text);

/* ---- Options. Nothing here is collective ---- */

typedef struct HeatOptions HeatOptions;

/* NULL if there is no memory. The clock of "wall-time" starts here. */
HEAT_API HeatOptions *heat_options_create(void);
HEAT_API void heat_options_destroy(HeatOptions *options);

/* `name` is "case" (a path), "case-text" (YAML), or a flag of the program without its dashes:
 * "set", "backend", "output", "restart" and so on. `value` is copied; it is NULL for a flag that
 * takes none. "set" adds an override each time; other options keep their last value. */
HEAT_API HeatStatus heat_options_set(HeatOptions *options, const char *name, const char *value,
                                     HeatError *error);

/* Labels in place of the case's grid.image: `count` of them along x, y and z, with x fastest. Every
 * rank gives them all. They are not copied, and must last until the solver has been created. */
HEAT_API void heat_options_set_labels(HeatOptions *options, const uint16_t *labels,
                                      const int64_t count[3]);

/* Whether `name` is an option that takes a value. */
HEAT_API bool heat_options_takes_value(const char *name);

HEAT_API void heat_options_on_progress(HeatOptions *options, HeatProgressCallback *callback,
                                       void *context);
HEAT_API void heat_options_on_message(HeatOptions *options, HeatMessageCallback *callback,
                                      void *context);

/* Gives "help" or "version", if set, to the message callback and returns true. Needs no MPI. */
HEAT_API bool heat_options_inform(const HeatOptions *options);

/* ---- The whole program in one call ---- */

/* Does what the heat_mpi program does with these options: a run and its files, or "plan", "verify"
 * or "check". `state` is how a run ended, and HEAT_SOLVER_FINISHED for the others. It binds the
 * process to cores, and turns HDF5's printing of errors off. Collective. */
HEAT_API HeatStatus heat_run(MPI_Comm comm, const HeatOptions *options, HeatSolverState *state,
                             HeatError *error);

/* ---- A solver. Collective, unless it is const ---- */

typedef struct HeatSolver HeatSolver;

/* The solver keeps a duplicate of `comm` and a copy of `options`. It writes files of its own accord
 * only if "output" or "resume" is set. After a failure `*solver` is NULL. */
HEAT_API HeatStatus heat_solver_create(MPI_Comm comm, const HeatOptions *options,
                                       HeatSolver **solver, HeatError *error);
HEAT_API void heat_solver_destroy(HeatSolver *solver); /* takes NULL too */

/* Takes `steps` steps, or fewer if the run ends or is stopped. */
HEAT_API HeatStatus heat_solver_step(HeatSolver *solver, int64_t steps, HeatError *error);

/* Steps until the run ends or is stopped. */
HEAT_API HeatStatus heat_solver_solve(HeatSolver *solver, HeatError *error);

/* Kept up to date for as long as the solver lives. */
HEAT_API const HeatProgress *heat_solver_progress(const HeatSolver *solver);

/* The text of summary.json for the present state, on rank 0, and "" on the others. It lasts until
 * the next call on the solver. */
HEAT_API HeatStatus heat_solver_summary(HeatSolver *solver, const char **json, HeatError *error);

/* With the option "keep-history", the text of history.csv on rank 0: its header, and the rows that
 * this solver has made, with or without an output directory. Else "". It lasts until the next step.
 */
HEAT_API const char *heat_solver_history(const HeatSolver *solver);

/* Writes a file that the option "restart" goes on from. */
HEAT_API HeatStatus heat_solver_checkpoint(HeatSolver *solver, const char *path, HeatError *error);

/* This rank's cells: `count` of them from `first`, along x, y and z of the whole grid. A rank that
 * the grid has no cells for has a count of 0. */
HEAT_API void heat_solver_box(const HeatSolver *solver, int64_t first[3], int64_t count[3]);

/* The count[axis] + 1 coordinates, in metres, that bound those cells along an axis from 0 to 2. A
 * node lies midway between two. Along an axis that the grid lacks they are 0. */
HEAT_API void heat_solver_faces(const HeatSolver *solver, int axis, double *coordinates);

/* These copy from or to host arrays of this rank's box, with x fastest. Surroundings read as NaN,
 * and they and fixed wall nodes cannot be set. The power density, in W/m³, adds to the case's
 * sources from then on; a checkpoint does not hold it. An array with a value that is not finite
 * is refused whole. After a change, a steady method begins a new solve. */
HEAT_API HeatStatus heat_solver_get_temperature(HeatSolver *solver, double *values,
                                                HeatError *error);
HEAT_API HeatStatus heat_solver_set_temperature(HeatSolver *solver, const double *values,
                                                HeatError *error);
HEAT_API HeatStatus heat_solver_set_power(HeatSolver *solver, const double *values,
                                          HeatError *error);

/* The solver's own array. Cell (i, j, k) of this rank's box, counted from the box's corner, is
 * first[i * stride[0] + j * stride[1] + k * stride[2]]. */
typedef struct {
    double *first;
    int64_t stride[3];
    bool is_host_memory; /* else only a kernel on `device` may touch it */
    int device;          /* as the back end's programming model numbers them */
} HeatView;

/* The same two arrays with no copy, to read or write until the next collective call on the solver
 * other than these two. Finish your kernels before that call. The temperatures of surroundings mean
 * nothing here, but must stay finite. A view of the power counts as a change, and one of the
 * temperatures if that call finds them altered. */
HEAT_API HeatStatus heat_solver_view_temperature(HeatSolver *solver, HeatView *view,
                                                 HeatError *error);
HEAT_API HeatStatus heat_solver_view_power(HeatSolver *solver, HeatView *view, HeatError *error);

#ifdef __cplusplus
}
#endif

#endif
