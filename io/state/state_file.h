/* The one file format of results, checkpoints and frames: an HDF5 file that holds a run's case,
 * state and fields, and is also VTKHDF. docs/outputs.md specifies it. */
#ifndef HEAT_STATE_FILE_H
#define HEAT_STATE_FILE_H

#include "base/state.h"
#include "comm/comm.h"
#include "io/case/case_file.h"
#include "io/two_phase.h"

enum {
    HEAT_FILE_FORMAT = 2 /* the newest that we read; HeatCase.format is what we write */
};

typedef enum {
    HEAT_ARRAY_TEMPERATURE = 0,
    HEAT_ARRAY_MATERIAL = 1,
    HEAT_ARRAY_HIDDEN = 2, /* tells VTK which cells are surroundings */
    HEAT_ARRAY_HEAT_FLUX = 3,
    HEAT_ARRAY_EXTRAS = 4, /* the first of them, in the order of HeatExtraField */
    HEAT_ARRAY_COUNT = HEAT_ARRAY_EXTRAS + HEAT_EXTRA_COUNT
} HeatFileArray;

/* ---- Writing ----
 *
 * A file is written under a temporary name, synced and renamed: `path` is either whole or as it was
 * before. Functions are collective unless they say otherwise, and fail on all ranks alike. */

typedef struct {
    const HeatCase *problem;
    HeatState state;
    char build[256]; /* who wrote it, in words */
    HeatDistribution distribution;
    int threads;   /* that may work on it while the solve waits; 0 counts as 1 */
    bool is_light; /* the file shows only what problem->output.frames asks for */
    /* As sim.h gives them. All but the first are left out where `read` is NULL, on all ranks alike.
     */
    HeatSource temperature, kinds, heat_flux, extras[HEAT_EXTRA_COUNT];
} HeatFileContents;

/* The size of the file, or 0 if there is no memory to work it out. The sources are not read. Not
 * collective. */
int64_t heat_state_bytes(const HeatFileContents *contents);

HeatStatus heat_state_write(HeatComm *comm, const char *path, const HeatFileContents *contents,
                            HeatError *error);

typedef struct HeatStateWriter HeatStateWriter;

/* Whether heat_state_begin needs temperatures that another thread may read until heat_state_finish.
 * It does where each rank writes its own cells. Elsewhere it gathers them at once, into as much
 * host memory as a snapshot would take. */
bool heat_state_needs_snapshot(HeatComm *comm, const HeatFileContents *contents);

/* Not for a light frame. Leaves the writing to a thread that calls neither MPI nor HDF5. `comm`,
 * the distribution and the case must stay valid until heat_state_finish. If a rank would need more
 * than `host_bytes`, or cannot have them, the file is written at once and `*writer` is NULL, as it
 * is after a failure. */
HeatStatus heat_state_begin(HeatComm *comm, const char *path, const HeatFileContents *contents,
                            int64_t host_bytes, HeatStateWriter **writer, HeatError *error);

/* Whether this rank's thread is still at work. Not collective. */
bool heat_state_is_busy(HeatStateWriter *writer);

typedef struct {
    double thread; /* that this rank's thread worked */
    double waited; /* of those, in heat_state_finish */
} HeatWriteSeconds;

/* Waits for the threads, gives the file its name and frees the writer. */
HeatStatus heat_state_finish(HeatStateWriter *writer, HeatWriteSeconds *seconds, HeatError *error);

/* ---- Reading ----
 *
 * A file that is missing, foreign, damaged or too new is HEAT_BAD_INPUT. */

typedef struct {
    int64_t format;       /* set even if it is too new to open; 0 if it could not be read */
    bool is_view_only;    /* a light frame; set even though it does not open */
    double write_seconds; /* that writing the file took; 0 if it does not say */
    HeatState state;
    char build[256];
    int64_t count[3];      /* of the arrays */
    int64_t grid_count[3]; /* of the case: the same, but for a light frame */
    bool is_single;        /* the precision of a light frame */
    int64_t case_bytes;
    int64_t offset[HEAT_ARRAY_COUNT]; /* in the file; 0 if the array is absent */
    uint64_t checksum[HEAT_ARRAY_COUNT];
} HeatFileHeader;

typedef struct HeatStateReader {
    HeatFileHeader header;
    char *path, *case_text;
    HeatFiles files; /* on rank 0 */
    int descriptor;
    uint64_t checksum_so_far; /* of the temperatures that the source has handed out */
    uint64_t cells_so_far;
    double seconds; /* spent reading and summing arrays */
    struct HeatExtraReader {
        struct HeatStateReader *reader;
        HeatFileArray array;
    } extras[HEAT_EXTRA_COUNT]; /* for their sources */
} HeatStateReader;

/* Reads the header and the case, and checks both. Close the reader even after a failure. */
HeatStatus heat_state_open(HeatComm *comm, const char *path, HeatStateReader *reader,
                           HeatError *error);
/* The same, but a light frame opens too. It can only be checked and described. */
HeatStatus heat_state_inspect(HeatComm *comm, const char *path, HeatStateReader *reader,
                              HeatError *error);
void heat_state_close(HeatStateReader *reader); /* not collective; a reader of {0} is closed */

/* The case to go on with, as heat_case_reload gives it. */
HeatStatus heat_state_load_case(HeatComm *comm, const HeatStateReader *reader,
                                const HeatCaseInput *input, HeatCase **problem, HeatError *error);

/* Sources for any part of the grid. What they give is unchecked. `read` is NULL if the file
 * lacks the array. */
HeatSource heat_state_temperature(HeatStateReader *reader);
HeatSource heat_state_kinds(HeatStateReader *reader);
HeatSource heat_state_extra(HeatStateReader *reader, HeatExtraField field);

/* Compares an array, if the file has it, with its checksum. Temperatures that the ranks between
 * them have just read through the source are not read again. */
HeatStatus heat_state_check(HeatComm *comm, HeatStateReader *reader, HeatFileArray array,
                            HeatError *error);

/* HDF5 1.10 leaks when it meets a damaged structure, and complains of that as the process ends.
 * This keeps it quiet for good, which only the owner of the process may decide. Not collective. */
void heat_state_silence_hdf5(void);

/* Their names in the file. Not collective. */
const char *heat_state_outcome_name(HeatOutcome outcome);
const char *heat_state_array_name(HeatFileArray array);

#endif
