/* Reading a case. docs/case-file.md describes the file. */
#ifndef HEAT_CASE_FILE_H
#define HEAT_CASE_FILE_H

#include "base/case.h"
#include "base/text.h"
#include "comm/comm.h"

#define HEAT_MAX_STEPS 1000000000000000 /* of a run: a double counts them exactly */

/* What the user gave: a file, or text, or neither. The same on every rank. */
typedef struct {
    const char *path;
    const char *text;             /* paths in it are relative to the working directory */
    const char *const *overrides; /* each "KEY=VALUE", applied in order */
    int override_count;
    HeatHostArray labels; /* if it has values: uint16_t, in place of grid.image */
} HeatCaseInput;

/* What a checkpoint keeps of its case. The same on every rank. */
typedef struct {
    const char *name; /* of the checkpoint, for messages */
    const char *text; /* HeatCase.text */
    int64_t count[3]; /* HeatGrid.count; or 0, if the files that the case names are to be opened */
    HeatFiles files;  /* HeatCase.files, if they are at hand */
    int64_t format;   /* of the file, if `text` is its HeatCase.file_text; else 0 */
} HeatStoredCase;

/* Reads and checks a case; with neither file nor text, the heated plate. Only rank 0 touches
 * files: the case, its tables, and the headers of its image and initial field. Collective, with the
 * same status on every rank. On failure `*loaded` is NULL. */
HeatStatus heat_case_load(HeatComm *comm, const HeatCaseInput *input, HeatCase **loaded,
                          HeatError *error);

/* The case with which to go on from a checkpoint: the user's, or with neither file nor text the
 * stored one, and then the overrides. It may differ from the stored one in `solve`, `probes` and
 * `output`; any other difference is bad input, as is a grid of another shape than the stored field.
 * The image and the initial field are not opened, and need not exist. Collective, as above. */
HeatStatus heat_case_reload(HeatComm *comm, const HeatCaseInput *input,
                            const HeatStoredCase *stored, HeatCase **loaded, HeatError *error);

/* The same for one process, which needs no MPI. `stored` may be NULL. */
HeatStatus heat_case_read(const HeatCaseInput *input, const HeatStoredCase *stored,
                          HeatCase **loaded, HeatError *error);

void heat_case_destroy(HeatCase *problem); /* NULL is allowed */

/* Warns, by key and line, of what is allowed but probably not meant: a solid with no heat capacity,
 * or radiation in degrees Celsius. The run will end at `end_time`, which is 0 if it is steady. */
void heat_case_warn_of_slips(const HeatCase *problem, double end_time,
                             const HeatListener *listener);

/* Adds a line for each key of the case file, with its meaning, for --help. */
void heat_case_describe_keys(HeatText *text);

/* "jacobi", "multigrid", "explicit" or "implicit". */
const char *heat_case_method_name(HeatMethod method);

#endif
