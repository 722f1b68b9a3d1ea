/* Lays a state file out. One rank does it alone, so a failure cannot leave others waiting. */
#include "io/disk.h"
#include "io/state/light.h"
#include "io/state/skeleton.h"
#include "io/state/striping.h"
#include "io/state/structure.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* HDF5 calls on the identifier of a failed call fail in turn, so failure is asked about once. */
typedef struct {
    hid_t file;
    bool failed;
} Builder;

static hid_t text_type(const char *text, H5T_cset_t characters)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, (size_t)heat_most((int64_t)strlen(text), 1));
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    H5Tset_cset(type, characters);
    return type;
}

static void add_attribute(Builder *builder, hid_t owner, const char *name, hid_t type,
                          hsize_t count, const void *values)
{
    const hid_t space = count > 1 ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    builder->failed |= H5Awrite(attribute, type, values) < 0;
    heat_hdf5_close(attribute);
    heat_hdf5_close(space);
}

static void add_text_attribute(Builder *builder, hid_t owner, const char *name, const char *text)
{
    const hid_t type = text_type(text, H5T_CSET_ASCII);
    add_attribute(builder, owner, name, type, 1, text);
    heat_hdf5_close(type);
}

static hid_t add_group(Builder *builder, const char *name)
{
    const hid_t group = H5Gcreate2(builder->file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    builder->failed |= group < 0;
    return group;
}

/* A contiguous dataset that has its place at once. `values` may be NULL. Returns its offset. */
static int64_t add_dataset(Builder *builder, hid_t owner, const char *name, hid_t type, int rank,
                           const hsize_t *shape, const void *values)
{
    const hid_t space = rank ? H5Screate_simple(rank, shape, NULL) : H5Screate(H5S_SCALAR);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    const hid_t dataset = H5Dcreate2(owner, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    const haddr_t offset = H5Dget_offset(dataset);
    builder->failed |= offset == HADDR_UNDEF;
    builder->failed |= values && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0;
    heat_hdf5_close(dataset);
    heat_hdf5_close(creation);
    heat_hdf5_close(space);
    return (int64_t)offset;
}

/* One that is known already. It lies in its dataset's header, which saves a restart a read. */
static void add_checksum(Builder *builder, hid_t checksums, const char *name, uint64_t value)
{
    const hid_t type = H5T_NATIVE_UINT64;
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_layout(creation, H5D_COMPACT);
    const hid_t dataset =
        H5Dcreate2(checksums, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    builder->failed |= H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value) < 0;
    heat_hdf5_close(dataset);
    heat_hdf5_close(creation);
    heat_hdf5_close(space);
}

static void add_run(Builder *builder, hid_t checksums, const HeatFileContents *contents)
{
    const hid_t root = builder->file;
    const int64_t format = contents->problem->format;
    const HeatState *state = &contents->state;
    /* With no `format`, a release that knows no light frames refuses one too. */
    add_attribute(builder, root, contents->is_light ? "light_format" : "format", H5T_NATIVE_INT64,
                  1, &format);
    add_text_attribute(builder, root, "build", contents->build);
    add_text_attribute(builder, root, "outcome", heat_state_outcome_name(state->outcome));
    const HeatStateMember *member;
    for (int n = 0; (member = heat_format_member(n)); n++) {
        if (heat_format_stores(state, member)) {
            add_attribute(builder, root, member->name,
                          member->is_real ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64, 1,
                          (const char *)state + member->offset);
        }
    }

    const char *text = contents->problem->file_text;
    const hid_t type = text_type(text, H5T_CSET_UTF8);
    add_dataset(builder, root, "case", type, 0, NULL, text);
    heat_hdf5_close(type);

    add_checksum(builder, checksums, "case", heat_format_text_checksum(text));
    add_checksum(builder, checksums, "state", heat_format_state_checksum(state, contents->build));
    add_checksum(builder, checksums, "later_state", heat_format_later_state_checksum(state));
}

static void add_files(Builder *builder, hid_t checksums, HeatFiles files)
{
    if (files.length > 0) {
        const hsize_t count = files.length;
        add_dataset(builder, builder->file, "files", H5T_NATIVE_UINT8, 1, &count, files.bytes);
        add_checksum(builder, checksums, "files", heat_files_checksum(files));
    }
}

/* Which cells of the case's grid a light frame shows. */
static void add_sampling(Builder *builder, const HeatCase *problem)
{
    const HeatFrames *frames = &problem->output.frames;
    add_attribute(builder, builder->file, "grid_cells", H5T_NATIVE_INT64, 3, problem->grid.count);
    add_attribute(builder, builder->file, "first_cell", H5T_NATIVE_INT64, 3, frames->cells.lo);
    add_attribute(builder, builder->file, "stride", H5T_NATIVE_INT64, 3, frames->stride);
}

static void add_accounts(Builder *builder, hid_t checksums, HeatAccounts accounts)
{
    if (accounts.count > 0) {
        const hsize_t count = (hsize_t)accounts.count;
        add_dataset(builder, builder->file, "energy", H5T_NATIVE_DOUBLE, 1, &count,
                    accounts.joules);
        add_checksum(builder, checksums, "energy", heat_format_accounts_checksum(accounts));
    }
}

/* Every grid is shown as cells, with each value at a cell's centre. */
static void add_image(Builder *builder, const HeatGrid *grid)
{
    const int64_t version[2] = {1, 0};
    const double direction[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    int64_t extent[3][2] = {{0}};
    double origin[3];
    for (int axis = 0; axis < 3; axis++) {
        const bool starts_at_face = axis < grid->dims && grid->type == HEAT_GRID_CELLS;
        extent[axis][1] = grid->count[axis];
        origin[axis] = starts_at_face ? grid->origin[axis]
                                      : heat_grid_coordinate(grid, axis, 0) -
                                            heat_grid_plain_width(grid, axis) / 2;
    }
    const hid_t image = add_group(builder, "VTKHDF");
    add_attribute(builder, image, "Version", H5T_NATIVE_INT64, 2, version);
    add_text_attribute(builder, image, "Type", "ImageData");
    add_attribute(builder, image, "WholeExtent", H5T_NATIVE_INT64, 6, extent);
    add_attribute(builder, image, "Origin", H5T_NATIVE_DOUBLE, 3, origin);
    add_attribute(builder, image, "Spacing", H5T_NATIVE_DOUBLE, 3, grid->spacing);
    add_attribute(builder, image, "Direction", H5T_NATIVE_DOUBLE, 9, direction);
    heat_hdf5_close(image);
}

static bool has_faces(const HeatCase *problem)
{
    return problem->lists_faces || heat_grid_is_round(&problem->grid);
}

static const char *const face_names[] = {"x_faces", "y_faces", "z_faces"};

static void add_faces(Builder *builder, const HeatFileContents *contents, const HeatGrid *grid)
{
    for (int axis = 0; axis < 3; axis++) {
        const hsize_t count = (hsize_t)grid->count[axis] + 1;
        double *faces = calloc(count, sizeof *faces);
        for (int64_t n = 0; faces && n <= grid->count[axis]; n++) {
            faces[n] = contents->is_light ? heat_light_face(contents->problem, axis, n)
                                          : heat_grid_face(grid, axis, n);
        }
        builder->failed |= !faces;
        add_dataset(builder, builder->file, face_names[axis], H5T_NATIVE_DOUBLE, 1, &count, faces);
        free(faces);
    }
}

static void add_rectilinear_grid(Builder *builder, const HeatGrid *grid)
{
    static const char *const names[] = {"XCoordinates", "YCoordinates", "ZCoordinates"};
    const int64_t version[2] = {2, 8};
    const int64_t points[3] = {grid->count[0] + 1, grid->count[1] + 1, grid->count[2] + 1};
    const hid_t group = add_group(builder, "VTKHDF");
    add_attribute(builder, group, "Version", H5T_NATIVE_INT64, 2, version);
    add_text_attribute(builder, group, "Type", "RectilinearGrid");
    add_attribute(builder, group, "Dimensions", H5T_NATIVE_INT64, 3, points);
    for (int axis = 0; axis < 3; axis++) {
        builder->failed |= H5Lcreate_hard(builder->file, face_names[axis], group, names[axis],
                                          H5P_DEFAULT, H5P_DEFAULT) < 0;
    }
    heat_hdf5_close(group);
}

static bool has_array(const HeatFileContents *contents, HeatFileArray array)
{
    switch (array) {
    case HEAT_ARRAY_MATERIAL:
        return contents->kinds.read != NULL;
    case HEAT_ARRAY_HIDDEN:
        return contents->kinds.read && contents->problem->surrounding_count > 0;
    case HEAT_ARRAY_HEAT_FLUX:
        return contents->heat_flux.read != NULL;
    case HEAT_ARRAY_TEMPERATURE:
        return true;
    default:
        return contents->extras[array - HEAT_ARRAY_EXTRAS].read &&
               !(contents->is_light && array == HEAT_ARRAY_EXTRAS + HEAT_EXTRA_MELT_TIME);
    }
}

/* Made one after another, so that one write can fill them in. */
static void add_seals(Builder *builder, hid_t checksums, const HeatFileContents *contents,
                      HeatFileLayout *layout)
{
    if (!contents->is_light) {
        layout->write_seconds =
            add_dataset(builder, builder->file, "write_seconds", H5T_NATIVE_DOUBLE, 0, NULL, NULL);
    }
    for (HeatFileArray array = 0; array < HEAT_ARRAY_COUNT; array++) {
        if (has_array(contents, array)) {
            layout->checksum[array] = add_dataset(builder, checksums, heat_state_array_name(array),
                                                  H5T_NATIVE_UINT64, 0, NULL, NULL);
        }
    }
}

static void add_arrays(Builder *builder, const HeatFileContents *contents, HeatFileLayout *layout)
{
    const HeatGrid grid = heat_format_grid(contents);
    if (has_faces(contents->problem)) {
        add_faces(builder, contents, &grid);
    }
    (heat_grid_is_graded(&contents->problem->grid) ? add_rectilinear_grid : add_image)(builder,
                                                                                       &grid);
    const hid_t cells = add_group(builder, "VTKHDF/CellData");
    add_text_attribute(builder, cells, "Scalars", "temperature");
    for (HeatFileArray array = 0; array < HEAT_ARRAY_COUNT; array++) {
        if (!has_array(contents, array)) {
            continue;
        }
        const HeatArrayType *type = heat_array_type(array);
        hsize_t shape[4];
        const int rank = heat_format_shape(array, heat_grid_box(&grid), shape);
        layout->array[array] = add_dataset(
            builder, builder->file, type->name,
            heat_format_number_type(array, heat_format_is_single(contents)), rank, shape, NULL);
        builder->failed |= H5Lcreate_hard(builder->file, type->name, cells, type->vtk_name,
                                          H5P_DEFAULT, H5P_DEFAULT) < 0;
    }
    heat_hdf5_close(cells);
}

static bool build(const char *path, HeatSkeleton *skeleton, const HeatFileContents *contents,
                  HeatFileLayout *layout)
{
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    const hid_t access = heat_hdf5_access();
    H5Pset_attr_phase_change(creation, 64, 48); /* the root's attributes stay in its header */
    /* From version 1.8 on, HDF5's own structures carry checksums. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    heat_skeleton_attach(skeleton, access);

    Builder builder = {.file = H5Fcreate(path, H5F_ACC_EXCL, creation, access)};
    const hid_t checksums = add_group(&builder, "checksums");
    add_seals(&builder, checksums, contents, layout);
    add_run(&builder, checksums, contents);
    add_files(&builder, checksums, contents->problem->files);
    if (contents->is_light) {
        add_sampling(&builder, contents->problem);
    } else {
        add_accounts(&builder, checksums, contents->state.accounts);
    }
    add_arrays(&builder, contents, layout);
    heat_hdf5_close(checksums);
    hsize_t bytes = 0;
    builder.failed |= H5Fget_filesize(builder.file, &bytes) < 0;
    layout->file_bytes = (int64_t)bytes;
    builder.failed |= H5Fclose(builder.file) < 0;
    heat_hdf5_close(access);
    heat_hdf5_close(creation);
    return !builder.failed;
}

/* Destroy the skeleton even after a failure. */
static int lay_out(const char *path, const HeatFileContents *contents, HeatSkeleton *skeleton,
                   HeatFileLayout *layout)
{
    const size_t accounts_bytes = (size_t)contents->state.accounts.count * sizeof(double);
    const int64_t *count = contents->problem->grid.count;
    const size_t faces_bytes = has_faces(contents->problem)
                                   ? (size_t)(count[0] + count[1] + count[2] + 3) * sizeof(double)
                                   : 0;
    if (!heat_skeleton_create(skeleton, strlen(contents->problem->file_text) + faces_bytes +
                                            contents->problem->files.length + accounts_bytes)) {
        return ENOMEM;
    }
    const HeatHdf5Voice voice = heat_hdf5_silence();
    const bool is_built = build(path, skeleton, contents, layout);
    heat_hdf5_restore(voice);
    return is_built ? 0 : EIO;
}

int64_t heat_state_bytes(const HeatFileContents *contents)
{
    HeatSkeleton skeleton;
    HeatFileLayout layout = {0};
    const int failure = lay_out(heat_path_temporary("size").chars, contents, &skeleton, &layout);
    heat_skeleton_destroy(&skeleton);
    return failure ? 0 : layout.file_bytes;
}

int heat_format_create(const char *path, const HeatFileContents *contents, int ranks,
                       HeatFileLayout *layout)
{
    HeatSkeleton skeleton;
    int failure = lay_out(path, contents, &skeleton, layout);
    if (!failure) {
        failure = heat_striping_create(path, layout->file_bytes, ranks, &layout->block_bytes);
    }
    failure = failure ? failure : heat_skeleton_save(&skeleton, path);
    heat_skeleton_destroy(&skeleton);
    return failure;
}

int heat_format_seal(int descriptor, const HeatFileLayout *layout,
                     const uint64_t checksums[HEAT_ARRAY_COUNT], double write_seconds)
{
    uint64_t words[1 + HEAT_ARRAY_COUNT];
    int64_t offsets[1 + HEAT_ARRAY_COUNT] = {layout->write_seconds};
    memcpy(words, &write_seconds, sizeof write_seconds);
    int count = layout->write_seconds != 0;
    for (HeatFileArray array = 0; array < HEAT_ARRAY_COUNT; array++) {
        words[count] = checksums[array];
        offsets[count] = layout->checksum[array];
        count += offsets[count] != 0;
    }
    const int64_t size = sizeof *words;
    int failure = 0;
    for (int first = 0, end = 1; first < count && !failure; end++) {
        if (end == count || offsets[end] != offsets[end - 1] + size) {
            failure =
                heat_disk_write(descriptor, words + first, size * (end - first), offsets[first]);
            first = end;
        }
    }
    return failure;
}
