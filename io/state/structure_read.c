/* Reads a state file's structure, and trusts none of it. */
#include "io/state/structure.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_CASE = 1 << 30,
    MOST_ACCOUNTS = 1 << 24,
    LONGEST_WRITE = 24 * 3600 /* seconds */
};

static bool read_values(hid_t file, const char *name, hid_t type, hssize_t count, void *values)
{
    const hid_t attribute = H5Aopen(file, name, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const bool is_read =
        H5Sget_simple_extent_npoints(space) == count && H5Aread(attribute, type, values) >= 0;
    heat_hdf5_close(space);
    heat_hdf5_close(attribute);
    return is_read;
}

static bool read_attribute(hid_t file, const char *name, hid_t type, void *value)
{
    return read_values(file, name, type, 1, value);
}

static bool read_text_attribute(hid_t file, const char *name, char *text, size_t size)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    const bool is_read = read_attribute(file, name, type, text);
    heat_hdf5_close(type);
    return is_read;
}

static bool read_scalar(hid_t dataset, hid_t type, void *value)
{
    const hid_t space = H5Dget_space(dataset);
    const bool is_read = H5Sget_simple_extent_npoints(space) == 1 &&
                         H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value) >= 0;
    heat_hdf5_close(space);
    return is_read;
}

static bool read_checksum(hid_t checksums, const char *name, uint64_t *value)
{
    const hid_t dataset = H5Dopen2(checksums, name, H5P_DEFAULT);
    const bool is_read = read_scalar(dataset, H5T_NATIVE_UINT64, value);
    heat_hdf5_close(dataset);
    return is_read;
}

static bool read_state(hid_t file, hid_t checksums, HeatFileHeader *header)
{
    char outcome[32];
    uint64_t checksum;
    bool is_read = read_text_attribute(file, "build", header->build, sizeof header->build) &&
                   read_text_attribute(file, "outcome", outcome, sizeof outcome) &&
                   read_checksum(checksums, "state", &checksum);
    for (HeatOutcome n = HEAT_RUNNING; is_read && n <= HEAT_NOT_CONVERGED; n++) {
        if (strcmp(outcome, heat_state_outcome_name(n)) == 0) {
            header->state.outcome = n;
        }
    }
    const bool has_later = H5Lexists(checksums, "later_state", H5P_DEFAULT) != 0;
    const HeatStateMember *member;
    for (int n = 0; is_read && (member = heat_format_member(n)); n++) {
        is_read = (member->is_later && !has_later) ||
                  (member->is_sparse && H5Aexists(file, member->name) == 0) ||
                  read_attribute(file, member->name,
                                 member->is_real ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64,
                                 (char *)&header->state + member->offset);
    }
    is_read = is_read && checksum == heat_format_state_checksum(&header->state, header->build);
    return is_read &&
           (!has_later || (read_checksum(checksums, "later_state", &checksum) &&
                           checksum == heat_format_later_state_checksum(&header->state)));
}

/* A dataset of 1 to `most` items, and a zero after them, for free(); or NULL. */
static void *read_list(hid_t file, const char *name, hid_t type, int64_t most, int64_t *count,
                       HeatError *error)
{
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const hid_t space = H5Dget_space(dataset);
    const hssize_t found = H5Sget_simple_extent_npoints(space);
    void *items = found > 0 && found <= most
                      ? heat_allocate((size_t)found + 1, H5Tget_size(type), error)
                      : NULL;
    if (items && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items) < 0) {
        free(items);
        items = NULL;
    }
    heat_hdf5_close(space);
    heat_hdf5_close(dataset);
    *count = items ? found : 0;
    return items;
}

/* Release 0.1.0 wrote none. */
static bool read_accounts(hid_t file, hid_t checksums, HeatAccounts *accounts, HeatError *error)
{
    if (H5Lexists(checksums, "energy", H5P_DEFAULT) == 0) {
        return true;
    }
    accounts->joules =
        read_list(file, "energy", H5T_NATIVE_DOUBLE, MOST_ACCOUNTS, &accounts->count, error);
    uint64_t checksum;
    return accounts->joules && read_checksum(checksums, "energy", &checksum) &&
           checksum == heat_format_accounts_checksum(*accounts);
}

/* It is advice, which no checksum covers and release 0.1.0 did not write. */
static double read_write_seconds(hid_t file)
{
    const hid_t dataset = H5Dopen2(file, "write_seconds", H5P_DEFAULT);
    double seconds = 0;
    const bool is_read = read_scalar(dataset, H5T_NATIVE_DOUBLE, &seconds);
    heat_hdf5_close(dataset);
    return is_read && seconds > 0 && seconds < LONGEST_WRITE ? seconds : 0;
}

static bool read_case(hid_t file, hid_t checksums, HeatStateReader *reader, HeatError *error)
{
    const hid_t dataset = H5Dopen2(file, "case", H5P_DEFAULT);
    const hid_t type = H5Dget_type(dataset);
    const size_t bytes = H5Tget_size(type);
    if (H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 && bytes < LONGEST_CASE) {
        reader->header.case_bytes = (int64_t)bytes;
        reader->case_text = heat_allocate(bytes + 1, 1, error);
    }
    uint64_t checksum;
    const bool is_sound = reader->case_text && read_scalar(dataset, type, reader->case_text) &&
                          read_checksum(checksums, "case", &checksum) &&
                          checksum == heat_format_text_checksum(reader->case_text);
    heat_hdf5_close(type);
    heat_hdf5_close(dataset);
    return is_sound;
}

static bool read_files(hid_t file, hid_t checksums, HeatFiles *files, HeatError *error)
{
    if (H5Lexists(checksums, "files", H5P_DEFAULT) == 0) {
        return true;
    }
    int64_t count = 0;
    void *bytes = read_list(file, "files", H5T_NATIVE_UINT8, HEAT_FILES_MAX_BYTES, &count, error);
    *files = (HeatFiles){bytes, (size_t)count};
    uint64_t checksum;
    return bytes && read_checksum(checksums, "files", &checksum) &&
           checksum == heat_files_checksum(*files);
}

/* The temperatures, which come first, give the grid and precision that the others must have. */
static bool has_shape(hid_t dataset, HeatFileArray array, HeatFileHeader *header)
{
    int64_t *count = header->count;
    const hid_t space = H5Dget_space(dataset);
    const hid_t type = H5Dget_type(dataset);
    hsize_t found[H5S_MAX_RANK] = {0};
    hsize_t wanted[4];
    const int rank = H5Sget_simple_extent_dims(space, found, NULL);
    for (int axis = 0; axis < 3 && array == HEAT_ARRAY_TEMPERATURE; axis++) {
        count[axis] = (int64_t)found[2 - axis];
    }
    if (array == HEAT_ARRAY_TEMPERATURE) {
        header->is_single = header->is_view_only && H5Tget_size(type) == sizeof(float);
    }
    const HeatBox grid = heat_box_of_size(count[0], count[1], count[2]);
    const bool matches = rank == heat_format_shape(array, grid, wanted) &&
                         memcmp(found, wanted, (size_t)rank * sizeof *found) == 0 &&
                         H5Tequal(type, heat_format_number_type(array, header->is_single)) > 0;
    heat_hdf5_close(type);
    heat_hdf5_close(space);
    return matches;
}

static HeatStatus find_array(hid_t file, hid_t checksums, HeatStateReader *reader,
                             HeatFileArray array, HeatError *error)
{
    HeatFileHeader *header = &reader->header;
    const char *name = heat_state_array_name(array);
    if (array != HEAT_ARRAY_TEMPERATURE && H5Lexists(checksums, name, H5P_DEFAULT) == 0) {
        return HEAT_OK;
    }
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const bool is_sound = has_shape(dataset, array, header) &&
                          read_checksum(checksums, name, &header->checksum[array]);
    const haddr_t offset = H5Dget_offset(dataset);
    heat_hdf5_close(dataset);
    if (!is_sound) {
        return heat_fail(error, HEAT_BAD_INPUT, "%s is damaged: /%s is missing or misshapen",
                         reader->path, name);
    }
    if (offset == HADDR_UNDEF) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s: /%s is not contiguous; `h5repack -f NONE -l CONTI` makes it so",
                         reader->path, name);
    }
    header->offset[array] = (int64_t)offset;
    return HEAT_OK;
}

static HeatStatus read_contents(hid_t file, hid_t checksums, HeatStateReader *reader,
                                HeatError *error)
{
    HeatFileHeader *header = &reader->header;
    header->is_view_only = read_values(file, "grid_cells", H5T_NATIVE_INT64, 3, header->grid_count);
    if (!read_attribute(file, header->is_view_only ? "light_format" : "format", H5T_NATIVE_INT64,
                        &header->format) ||
        header->format < 1) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s is damaged, or not from heat_mpi: it has no attribute `format`",
                         reader->path);
    }
    if (header->format > HEAT_FILE_FORMAT) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s has format %" PRId64 ", and needs a newer heat_mpi: version %s reads "
                         "format %d",
                         reader->path, header->format, HEAT_VERSION, HEAT_FILE_FORMAT);
    }
    if (!read_state(file, checksums, header) ||
        !read_accounts(file, checksums, &header->state.accounts, error)) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s is damaged: the solver's state does not match its checksum",
                         reader->path);
    }
    if (!read_case(file, checksums, reader, error) ||
        !read_files(file, checksums, &reader->files, error)) {
        return heat_fail(error, HEAT_BAD_INPUT,
                         "%s is damaged: the stored case does not match its checksum",
                         reader->path);
    }
    for (HeatFileArray array = 0; array < HEAT_ARRAY_COUNT; array++) {
        HEAT_TRY(find_array(file, checksums, reader, array, error));
    }
    if (!header->is_view_only) {
        memcpy(header->grid_count, header->count, sizeof header->count);
    }
    header->write_seconds = read_write_seconds(file);
    return HEAT_OK;
}

static herr_t note_truncation(unsigned depth, const H5E_error2_t *entry, void *is_truncated)
{
    (void)depth;
    *(bool *)is_truncated |= entry->min_num == H5E_TRUNCATED;
    return 0;
}

HeatStatus heat_format_read(HeatStateReader *reader, HeatError *error)
{
    const HeatHdf5Voice voice = heat_hdf5_silence();
    const hid_t access = heat_hdf5_access();
    const hid_t file = H5Fopen(reader->path, H5F_ACC_RDONLY, access);
    if (file < 0) {
        bool is_truncated = false;
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_truncation, &is_truncated);
        heat_error_record(error, HEAT_BAD_INPUT, "%s is damaged%s", reader->path,
                          is_truncated ? ": it is truncated" : ", or not an HDF5 file");
    } else {
        const hid_t checksums = H5Gopen2(file, "checksums", H5P_DEFAULT);
        read_contents(file, checksums, reader, error);
        heat_hdf5_close(checksums);
    }
    heat_hdf5_close(file);
    heat_hdf5_close(access);
    heat_hdf5_restore(voice);
    return error->status;
}
