/* Brings up the case and the sim: from the start, from --restart, or from what --resume finds. */
#include "run/run.h"

#include "sim/partition.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static HeatPartitioner partitioner_of(const HeatSolver *run)
{
    /* A program that embeds a solver may count on cells for each of its ranks. */
    const bool has_all_ranks = run->comm.size == run->machine.placement.ranks;
    return (HeatPartitioner){run->problem, &run->options->tuning, run->is_program && has_all_ranks};
}

static int64_t bytes_needed(void *context, int ranks)
{
    const HeatSolver *run = context;
    const HeatPartitioner partitioner = partitioner_of(run);
    return ranks == run->comm.size ? run->bytes_per_rank
                                   : heat_partition_least_bytes(&partitioner, ranks);
}

/* Divides the machine and the grid among the ranks. An idle rank gets no further. */
static HeatStatus divide(HeatSolver *run, HeatError *error)
{
    HeatOptions *options = run->options;
    if (!run->machine.device.backend) {
        const HeatMachineOptions wanted = {options->backend, .keep_binding = !run->is_program,
                                           .kept_node = options->kept_node};
        HEAT_TRY(heat_machine_open(&run->comm, &wanted, &run->machine, error));
    }
    const HeatPartitioner partitioner = partitioner_of(run);
    const int64_t room = heat_machine_least_device_bytes(&run->machine, &run->comm);
    HEAT_TRY(heat_partition_choose(&partitioner, run->comm.size, options->split, room, &run->decomp,
                                   error));
    run->decomp.left_out = run->machine.placement.ranks - run->decomp.ranks;
    run->bytes_per_rank = heat_sim_estimate_bytes(run->problem, &run->decomp, &options->tuning);
    const HeatMemoryNeed need = {bytes_needed, run};
    HeatError lack = {0};
    if (heat_machine_check_memory(&run->machine, &run->comm, need, &lack) != HEAT_OK) {
        const char *advice = run->problem->grid_advice;
        return heat_fail(error, run->problem->is_fitted ? HEAT_BAD_INPUT : lack.status, "%s%s%s",
                         lack.message, *advice ? ". " : "", advice);
    }
    return heat_idle_dismiss(&run->idle, &run->decomp, &run->comm, options, error);
}

static HeatStatus create_sim(HeatSolver *run, const HeatRestart *restart, HeatError *error)
{
    const HeatSimSetup setup = {.problem = run->problem,
                                .comm = &run->comm,
                                .decomp = &run->decomp,
                                .device = &run->machine.device,
                                .tuning = run->options->tuning,
                                .restart = restart,
                                .listener = run->warnings};
    return heat_sim_create(&setup, &run->sim, error);
}

/* ---- The files that the case names ---- */

/* Sums them where they are read anew, and holds them against what the manifest remembers. */
static HeatStatus check_inputs(HeatSolver *run, bool is_painted, HeatError *error)
{
    HeatOrigin *origin = &run->origin;
    const HeatCase *problem = run->problem;
    const HeatArrayFile *initial = &problem->initial_file;
    const HeatInputReader reader = {&run->comm, problem, run->sim, run->machine.device.threads};
    const HeatInputSums before =
        origin->follows_manifest ? origin->manifest.inputs : (HeatInputSums){0};
    const bool is_afresh = !origin->path.chars[0];
    if (is_painted && problem->image.path && (run->has_files || !is_afresh)) {
        const HeatInputSums stored = origin->inputs;
        HEAT_TRY(heat_inputs_sum_labels(&reader, &origin->inputs.labels, error));
        HEAT_TRY(heat_inputs_compare(problem, origin->inputs, stored, origin->path.chars, error));
    }
    origin->inputs.initial = before.initial;
    const bool reads_initial =
        is_afresh ? run->has_files : before.initial && heat_options_has_case(run->options);
    /* A run that starts from a file of its own directory is going to replace that. */
    if (reads_initial && heat_inputs_are_there(&run->comm, initial) &&
        !heat_comm_any(&run->comm, heat_directory_entry_at(&run->directory, initial->path))) {
        HEAT_TRY(heat_inputs_sum_initial(&reader, &origin->inputs.initial, error));
    }
    const HeatPath earlier = heat_path_format("the run in %s", run->directory.path.chars);
    return heat_inputs_compare(problem, origin->inputs, before, earlier.chars, error);
}

/* ---- From the case's initial state ---- */

/* A run that --resume finds with no state begins again, and must still be of the same body. */
static HeatStatus start_afresh(HeatSolver *run, HeatError *error)
{
    const HeatOrigin *origin = &run->origin;
    const HeatCaseInput input = heat_options_case(run->options);
    const HeatPath name = heat_path_format("the run in %s", run->directory.path.chars);
    const HeatStoredCase recorded = {.name = name.chars, .text = origin->manifest.text};
    HEAT_TRY(heat_case_reload(&run->comm, &input, origin->follows_manifest ? &recorded : NULL,
                              &run->problem, error));
    HEAT_TRY(divide(run, error));
    HEAT_TRY(create_sim(run, NULL, error));
    return check_inputs(run, true, error);
}

/* ---- From a file ---- */

static HeatStatus load_case(HeatSolver *run, const HeatStateReader *reader, HeatError *error)
{
    const HeatOrigin *origin = &run->origin;
    HeatCaseInput input = heat_options_case(run->options);
    /* The run may have been given new settings since it wrote the file. */
    if (origin->is_resumed && origin->manifest.text && !heat_options_has_case(run->options) &&
        strcmp(origin->manifest.text, reader->case_text) != 0) {
        input.text = origin->manifest.text;
    }
    HEAT_TRY(heat_state_load_case(&run->comm, reader, &input, &run->problem, error));
    if (origin->is_resumed || !origin->follows_manifest) {
        return HEAT_OK;
    }
    /* --resume --restart FILE, where a run has left no state: FILE must be of that run's body. */
    const HeatCaseInput recorded = {.text = origin->manifest.text};
    HeatCase *same = NULL;
    heat_state_load_case(&run->comm, reader, &recorded, &same, error);
    heat_case_destroy(same);
    return error->status;
}

/* The kinds come from the image, so that it can be compared with the file's. If the sim can be
 * had only with the file's, then the image has changed too. */
static HeatStatus create_from_image(HeatSolver *run, HeatRestart restart, HeatError *error)
{
    const HeatRestart stored = restart;
    restart.kinds = (HeatSource){0};
    HeatError cause = {0};
    if (create_sim(run, &restart, &cause) != HEAT_BAD_INPUT) {
        *error = cause;
        return error->status;
    }
    HEAT_TRY(create_sim(run, &stored, error));
    return heat_fail(error, HEAT_BAD_INPUT,
                     "grid.image: the labels of %s differ from those of %s: %s",
                     run->problem->image.path, run->origin.path.chars, cause.message);
}

/* The fault of the file goes to `damage`, and any other to `error`. */
static void load(HeatSolver *run, HeatStateReader *reader, HeatError *damage, HeatError *error)
{
    if (load_case(run, reader, error) != HEAT_OK || divide(run, error) != HEAT_OK) {
        return;
    }
    /* Kinds index tables, so they are checked first. The temperatures are summed as the sim reads
     * them, so that they are read only once; if they are damaged, its own complaint is moot. */
    if (heat_state_check(&run->comm, reader, HEAT_ARRAY_MATERIAL, damage) != HEAT_OK) {
        return;
    }
    HeatRestart restart = {.state = reader->header.state,
                           .temperature = heat_state_temperature(reader),
                           .kinds = heat_state_kinds(reader)};
    for (HeatExtraField field = 0; field < HEAT_EXTRA_COUNT; field++) {
        restart.extras[field] = heat_state_extra(reader, field);
        if (heat_state_check(&run->comm, reader, HEAT_ARRAY_EXTRAS + (int)field, damage)) {
            return;
        }
    }
    /* Without a case file, the image's path leads from a folder that is not known. */
    const bool is_painted = heat_options_has_case(run->options) &&
                            heat_inputs_are_there(&run->comm, &run->problem->image);
    const bool is_created = (is_painted ? create_from_image(run, restart, error)
                                        : create_sim(run, &restart, error)) == HEAT_OK;
    if ((is_created || heat_comm_any(&run->comm, reader->seconds > 0)) &&
        heat_state_check(&run->comm, reader, HEAT_ARRAY_TEMPERATURE, damage) != HEAT_OK) {
        *error = (HeatError){0};
    } else if (is_created) {
        run->origin.inputs.labels = reader->header.checksum[HEAT_ARRAY_MATERIAL];
        check_inputs(run, is_painted, error);
    }
}

/* As load. After `damage` the run is as it was before, ready for another file. Returns whether the
 * file is a light frame, which is its `damage` then. */
static bool start_from(HeatSolver *run, const char *path, HeatError *damage, HeatError *error)
{
    HeatOrigin *origin = &run->origin;
    HeatStateReader reader;
    origin->path = heat_path_format("%s", path);
    if (heat_state_open(&run->comm, path, &reader, damage) == HEAT_OK) {
        load(run, &reader, damage, error);
    }
    const HeatFileHeader header = reader.header;
    /* To go on from an older file instead would throw a newer program's work away. */
    if ((header.format > HEAT_FILE_FORMAT && !header.is_view_only) ||
        damage->status == HEAT_FAILED) {
        *error = *damage;
    }
    if (damage->status == HEAT_OK) {
        origin->step = header.state.step;
        origin->write_seconds = header.write_seconds;
        origin->read_seconds = reader.seconds;
        heat_comm_max(&run->comm, &origin->read_seconds, 1);
        origin->case_text = reader.case_text;
        reader.case_text = NULL;
    } else {
        heat_sim_destroy(run->sim);
        heat_case_destroy(run->problem);
        run->sim = NULL;
        run->problem = NULL;
        origin->path.chars[0] = '\0';
    }
    heat_state_close(&reader);
    return header.is_view_only;
}

/* ---- From the newest state in the directory ---- */

static double modified_at(const HeatPath *path)
{
    struct stat file;
    return stat(path->chars, &file) == 0
               ? (double)file.st_mtim.tv_sec + 1e-9 * (double)file.st_mtim.tv_nsec
               : 0;
}

/* Gives the result its place among the other states. One that will not open stays the first, to be
 * tried and reported. */
static void place_result(HeatSolver *run)
{
    HeatListing *found = &run->directory.found;
    HeatEntry *result = heat_listing_find(found, HEAT_RESULT_STATE);
    if (!heat_comm_any(&run->comm, result)) {
        return;
    }
    const HeatPath path = heat_directory_file(&run->directory, HEAT_RESULT_FILE);
    HeatStateReader reader;
    HeatError damage = {0};
    if (heat_state_open(&run->comm, path.chars, &reader, &damage) == HEAT_OK && result) {
        const int64_t step = result->step = reader.header.state.step;
        heat_listing_sort(found);
        /* Release 0.1.0 left the result in place when it extended a run and stopped at once. */
        const HeatPath twin = heat_directory_numbered(&run->directory, HEAT_CHECKPOINT_FILE, step);
        result = heat_listing_find(found, HEAT_RESULT_STATE);
        if (modified_at(&twin) > modified_at(&path) && result + 1 < found->entries + found->count) {
            const HeatEntry later = result[1];
            result[1] = *result;
            *result = later;
        }
    }
    heat_state_close(&reader);
}

/* Every rank gets a copy of the next state from `*index` on, and rank 0 its place too. */
static bool next_state(HeatSolver *run, size_t *index, HeatEntry *state)
{
    const HeatListing *found = &run->directory.found;
    while (*index < found->count && !heat_entry_is_state(&found->entries[*index])) {
        ++*index;
    }
    run->origin.entry = *index < found->count ? &found->entries[(*index)++] : NULL;
    *state = run->origin.entry ? *run->origin.entry : (HeatEntry){0};
    heat_comm_broadcast(&run->comm, state, sizeof *state);
    return state->name[0];
}

/* Tries the result, the checkpoints and the frames, newest first. Leaves run->sim NULL if there are
 * none. */
static HeatStatus resume(HeatSolver *run, HeatError *error)
{
    HeatOrigin *origin = &run->origin;
    bool may_start_afresh = true;
    place_result(run);
    origin->is_resumed = true;
    origin->follows_manifest = origin->manifest.text != NULL;
    HeatEntry state;
    for (size_t index = 0; next_state(run, &index, &state);) {
        const HeatPath path = heat_directory_file(&run->directory, state.name);
        HeatError damage = {0};
        const bool is_view_only = start_from(run, path.chars, &damage, error);
        if (damage.status == HEAT_OK || error->status != HEAT_OK) {
            origin->is_result = state.kind == HEAT_RESULT_STATE;
            return error->status;
        }
        may_start_afresh = may_start_afresh && is_view_only && origin->manifest.text;
        if (!is_view_only && origin->entry) {
            heat_tell(&run->warnings, "%s; passing over it", damage.message);
            origin->entry->is_damaged = true;
        }
    }
    origin->is_resumed = false;
    /* With --overwrite too, a case that is given may be another. */
    origin->follows_manifest &= !(run->options->overwrite &&
                                  (heat_options_has_case(run->options) || run->options->restart));
    return may_start_afresh
               ? HEAT_OK
               : heat_fail(error, HEAT_BAD_INPUT,
                           "no checkpoint in %s is sound. Nothing was deleted; to start again, "
                           "give --overwrite in place of --resume",
                           run->directory.path.chars);
}

HeatStatus heat_origin_start(HeatSolver *run, HeatError *error)
{
    if (run->options->resume && (resume(run, error) != HEAT_OK || run->sim)) {
        return error->status;
    }
    if (!run->options->restart) {
        return start_afresh(run, error);
    }
    HeatError damage = {0};
    start_from(run, run->options->restart, &damage, error);
    if (damage.status != HEAT_OK) {
        *error = damage;
    }
    return error->status;
}
