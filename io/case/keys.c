#include "io/case/keys.h"

#include "io/case/case_file.h"

#include <float.h>
#include <string.h>

#define WORDS(...)                 \
    .words = (const char *const[]) \
    {                              \
        __VA_ARGS__, NULL          \
    }
#define WHOLE(from, to) .value = HEAT_VALUE_WHOLE, .least = (from), .most = (to)
#define FORMULA(of) .value = HEAT_VALUE_FORMULA, .variables = (of)
#define IN_SPACE_AND_TIME (HEAT_USES_SPACE | HEAT_USES_T)
#define MAX_AXIS 2000000000

/* clang-format off */

static const HeatKey range = {.item = &(const HeatKey){.value = HEAT_VALUE_REAL}};

static const HeatKey segment_keys[] = {
    {"to", "where the segment ends, m", .value = HEAT_VALUE_REAL},
    {"cells", "in it", WHOLE(1, MAX_AXIS)},
    {"growth", "of each cell over the last (1)", .value = HEAT_VALUE_POSITIVE},
    {0},
};

static const HeatKey axis_keys[] = {
    {"faces", "in place of segments: every face, m", .item = &(const HeatKey){.value = HEAT_VALUE_REAL}},
    {0},
};

#define AXIS .item = &(const HeatKey){.keys = segment_keys}, .keys = axis_keys

static const HeatKey fit_keys[] = {
    {"fine", "the widest cell beside an edge, m", HEAT_VALUE_POSITIVE, .per_axis = true},
    {"coarse", "the widest cell anywhere, m", HEAT_VALUE_POSITIVE, .per_axis = true},
    {"growth", "the most, from a cell to the next (1.3)", HEAT_VALUE_POSITIVE, .per_axis = true},
    {0},
};

static const HeatKey grid_keys[] = {
    {"cells", "finite volumes along each axis", WHOLE(1, MAX_AXIS), .per_axis = true, .rivals = 1},
    {"nodes", "finite-difference nodes, walls included", WHOLE(3, MAX_AXIS), .per_axis = true,
     .rivals = 1},
    {"image", "labelled TIFF, folder of slices, HDF5, .npy or raw file", HEAT_VALUE_TEXT, .rivals = 1},
    {"x", "graded: a list of segments, from the origin", AXIS},
    {"y", "as grid.x", AXIS}, {"z", "as grid.x", AXIS},
    {"fit", "puts a face on every edge of a box", .keys = fit_keys, .rivals = 1},
    {"refine", "splits each cell in so many along each axis (1)", WHOLE(1, MAX_AXIS), .per_axis = true},
    {"coordinates", "if round, x is the radius", WORDS("cartesian", "cylindrical", "spherical")},
    {"size", "extent along each axis, m", HEAT_VALUE_POSITIVE, .per_axis = true, .rivals = 2},
    {"spacing", "of cells or nodes, m (1)", HEAT_VALUE_POSITIVE, .per_axis = true, .rivals = 2},
    {"origin", "the lowest corner, m (0)", HEAT_VALUE_REAL, .per_axis = true},
    {"surfaces", "their area (a where: smooth; an image: steps)", WORDS("smooth", "steps")},
    {"dataset", "of an HDF5 image", .value = HEAT_VALUE_TEXT},
    {"shape", "voxels along each axis of a raw image", WHOLE(1, MAX_AXIS), .per_axis = true},
    {"type", "of a raw image's voxels", WORDS("uint8", "uint16", "uint32", "uint64", "int8", "int16",
                                              "int32", "int64", "float32", "float64")},
    {"byte_order", "of a raw image", WORDS("little", "big")},
    {"header_bytes", "to skip before a raw image's voxels", WHOLE(0, 1000000000000000)},
    {0},
};

static const HeatKey melting_keys[] = {
    {"solidus", "the temperature at which it begins", .value = HEAT_VALUE_REAL},
    {"liquidus", "at which it ends; the two may be equal", .value = HEAT_VALUE_REAL},
    {"latent_heat", "J/kg, taken up evenly between them", .value = HEAT_VALUE_NOT_NEGATIVE},
    {0},
};

static const HeatKey material_keys[] = {
    {"conductivity", "W/mK, one or one per axis; formula in T", HEAT_VALUE_NOT_NEGATIVE,
     .variables = HEAT_USES_TEMPERATURE, .per_axis = true},
    {"density", "kg/m^3 (1)", .value = HEAT_VALUE_POSITIVE},
    {"specific_heat", "J/kgK; formula in T (1)", HEAT_VALUE_POSITIVE,
     .variables = HEAT_USES_TEMPERATURE},
    {"melting", .keys = melting_keys},
    {"label", "its value in the image", WHOLE(0, UINT16_MAX)},
    {0},
};

/* A wall has all of these but the first. */
static const HeatKey surrounding_keys[] = {
    {"label", "its value in the image", WHOLE(0, UINT16_MAX)},
    {"temperature", "fixed; formula", FORMULA(IN_SPACE_AND_TIME)},
    {"flux", "W/m^2 into the body; formula", FORMULA(IN_SPACE_AND_TIME)},
    {"convection", "heat transfer coefficient, W/m^2K; formula, in T too", HEAT_VALUE_NOT_NEGATIVE,
     .variables = IN_SPACE_AND_TIME | HEAT_USES_TEMPERATURE},
    {"radiation", "emissivity; formula, in T too. See temperature_unit", HEAT_VALUE_FRACTION,
     .variables = IN_SPACE_AND_TIME | HEAT_USES_TEMPERATURE},
    {"ambient", "temperature for those two; formula", FORMULA(IN_SPACE_AND_TIME)},
    {0},
};

#define WALL WORDS("insulated", "periodic"), .keys = surrounding_keys + 1

static const HeatKey wall_keys[] = {
    {"all", "the walls that are not named", WALL},
    {"x_min", "as walls.all", WALL}, {"x_max", "as walls.all", WALL},
    {"y_min", "as walls.all", WALL}, {"y_max", "as walls.all", WALL},
    {"z_min", "as walls.all", WALL}, {"z_max", "as walls.all", WALL},
    {0},
};

static const HeatKey table_keys[] = {
    {"table", "a CSV file, or a list of [argument, value]", HEAT_VALUE_TEXT, .item = &range},
    {"column", "of the file: a header's name, or a number from 1 (2)", .value = HEAT_VALUE_TEXT},
    {"of", "the argument (t; for a material T)", .value = HEAT_VALUE_TEXT},
    {"between", "the points (linear)", WORDS("linear", "hold")},
    {"period", "after which it repeats", .value = HEAT_VALUE_POSITIVE},
    {0},
};

static const HeatKey table = {.keys = table_keys};

static const HeatKey region_keys[] = {
    {"name", "by which a monitor finds it", .value = HEAT_VALUE_TEXT},
    {"material", "the name of one", HEAT_VALUE_TEXT, .rivals = 1},
    {"surrounding", "the name of one", HEAT_VALUE_TEXT, .rivals = 1},
    {"box", "[low, high] for each axis, m", .item = &range, .rivals = 2},
    {"where", "formula in x y z; inside where it is not 0", FORMULA(HEAT_USES_SPACE), .rivals = 2},
    {"spacing", "with grid.fit, the widest cell in its box, m", HEAT_VALUE_POSITIVE, .per_axis = true},
    {"initial", "temperature; formula", FORMULA(IN_SPACE_AND_TIME)},
    {0},
};

static const HeatKey contact_keys[] = {
    {"between", "the names of two materials", .item = &(const HeatKey){.value = HEAT_VALUE_TEXT}},
    {"resistance", "m^2K/W", HEAT_VALUE_NOT_NEGATIVE, .rivals = 1},
    {"conductance", "W/m^2K", HEAT_VALUE_POSITIVE, .rivals = 1},
    {0},
};

static const HeatKey initial_keys[] = {
    {"file", "an HDF5 file, such as an earlier result", .value = HEAT_VALUE_TEXT},
    {"dataset", "in it (/temperature)", .value = HEAT_VALUE_TEXT},
    {0},
};

static const HeatKey beam_keys[] = {
    {"path", "a scan path's file, or a list of its rows", HEAT_VALUE_TEXT, .item = &range},
    {"absorption", "the share of the path's power that heats (1)", .value = HEAT_VALUE_FRACTION},
    {"sigma", "standard deviations, m", HEAT_VALUE_NOT_NEGATIVE, .per_axis = true},
    {0},
};

static const HeatKey source_keys[] = {
    {"name", "as in a region", .value = HEAT_VALUE_TEXT},
    {"power_density", "W/m^3; formula", FORMULA(IN_SPACE_AND_TIME), .rivals = 1},
    {"power", "W in all, spread evenly", HEAT_VALUE_REAL, .rivals = 1},
    {"scale", "a factor; formula in t (1)", FORMULA(HEAT_USES_T)},
    {"box", "as in a region", .item = &range, .rivals = 2},
    {"where", "as in a region", FORMULA(HEAT_USES_SPACE), .rivals = 2},
    {"floorplan", "a chip's blocks: HotSpot's .flp file", HEAT_VALUE_TEXT, .rivals = 1},
    {"trace", "their watts: HotSpot's .ptrace file", .value = HEAT_VALUE_TEXT},
    {"interval", "seconds that a row of the trace holds", .value = HEAT_VALUE_POSITIVE},
    {"z", "[low, high] of the floorplan, m", .item = &(const HeatKey){.value = HEAT_VALUE_REAL}},
    {"offset", "[x, y] of its lower left corner, m (0)",
     .item = &(const HeatKey){.value = HEAT_VALUE_REAL}},
    {"beam", "a moving Gaussian", .rivals = 1, .keys = beam_keys},
    {0},
};

/* In the order of HeatMethod. */
static const char *const methods[] = {"jacobi", "multigrid", "explicit", "implicit", NULL};

static const HeatKey solve_keys[] = {
    {"method", "how to solve", .words = methods},
    {"homogenize", "in place of walls: find the conductivity tensor", WORDS("periodic", "insulated")},
    {"order", "of implicit, 1 or 2 (2)", WHOLE(1, 2)},
    {"tolerance", "jacobi (1e-5), multigrid and implicit (1e-10)", .value = HEAT_VALUE_NOT_NEGATIVE},
    {"max_steps", "sweeps (1e7), or iterations a solve (1000)", WHOLE(1, HEAT_MAX_STEPS)},
    {"steps", "the step at which the run ends", WHOLE(0, HEAT_MAX_STEPS), .rivals = 1},
    {"end_time", "the time at which it ends, s", HEAT_VALUE_NOT_NEGATIVE, .rivals = 1},
    {"time_step", "s (explicit: a stable one)", HEAT_VALUE_POSITIVE, WORDS("auto")},
    {"accuracy", "of time_step: auto, K (1e-3 of the range)", .value = HEAT_VALUE_POSITIVE},
    {"check_every", "sweeps between jacobi's tests", WHOLE(1, HEAT_MAX_STEPS), WORDS("auto")},
    {0},
};

/* In the order of HeatMonitorType. */
static const HeatKey monitor_keys[] = {
    {"max", "of a material, a named region or source, or all", HEAT_VALUE_TEXT, .rivals = 1},
    {"min", "of the same", HEAT_VALUE_TEXT, .rivals = 1},
    {"mean", "of the same, by volume", HEAT_VALUE_TEXT, .rivals = 1},
    {"heat_flow", "W into the body through a wall or surrounding", HEAT_VALUE_TEXT, .rivals = 1},
    {"extent_above", "the box around this isotherm, m", HEAT_VALUE_REAL, .rivals = 1},
    {0},
};

static const HeatKey frame_keys[] = {
    {"stride", "show every so many cells, one or one per axis (1)", WHOLE(1, MAX_AXIS),
     .per_axis = true},
    {"box", "[low, high] for each axis, m; low = high is one layer", .item = &range},
    {"precision", "of the values (double)", WORDS("single", "double")},
    {0},
};

static const HeatKey output_keys[] = {
    {"every", "steps between frames", WHOLE(0, HEAT_MAX_STEPS), .rivals = 1},
    {"interval", "simulated seconds between frames", HEAT_VALUE_POSITIVE, .rivals = 1},
    {"frames", "makes them light, only to be viewed", .keys = frame_keys},
    {"history_every", "steps between lines of history.csv", WHOLE(1, HEAT_MAX_STEPS), .rivals = 2},
    {"history_interval", "simulated seconds between them", HEAT_VALUE_POSITIVE, .rivals = 2},
    {"history_times", "their times, s", .item = &(const HeatKey){.value = HEAT_VALUE_NOT_NEGATIVE},
     .rivals = 2},
    {"fields", "write result.h5 and the picture (true)", .value = HEAT_VALUE_FLAG},
    {"energy", "explicit keeps an energy balance (false)", .value = HEAT_VALUE_FLAG},
    {"image", "write result.png and history.png (true)", .value = HEAT_VALUE_FLAG},
    {"csv", "write result.csv, in 1D and 2D (false)", .value = HEAT_VALUE_FLAG},
    {"peak", "add the most that each cell has reached (false)", .value = HEAT_VALUE_FLAG},
    {"solidification", "write solidification.csv (false)", .value = HEAT_VALUE_FLAG},
    {"heat_flux", "add the heat flux to the fields (false)", .value = HEAT_VALUE_FLAG},
    {0},
};

static const HeatKey case_keys[] = {
    {"title", "free text", .value = HEAT_VALUE_TEXT},
    {"parameters", .entry = &(const HeatKey){
        .meaning = "a number for any formula to use", .value = HEAT_VALUE_REAL}},
    {"temperature_unit", "for radiation (kelvin)", WORDS("kelvin", "celsius")},
    {"grid", .keys = grid_keys},
    {"materials", .entry = &(const HeatKey){.keys = material_keys}},
    {"surroundings", .entry = &(const HeatKey){
        .meaning = "space that is not solved", WORDS("insulated"), .keys = surrounding_keys}},
    {"regions", .item = &(const HeatKey){.keys = region_keys}},
    {"contacts", .item = &(const HeatKey){.keys = contact_keys}},
    {"walls", .keys = wall_keys},
    {"initial", "temperature; formula or HDF5 file (0)", HEAT_VALUE_FIELD,
     .variables = IN_SPACE_AND_TIME, WORDS("wall_mean"), .keys = initial_keys},
    {"sources", .item = &(const HeatKey){.keys = source_keys}},
    {"face_mean", "of two conductivities", WORDS("harmonic", "arithmetic")},
    {"solve", .keys = solve_keys, .may_change = true},
    {"probes", .may_change = true, .entry = &(const HeatKey){
        .meaning = "a point, m", .value = HEAT_VALUE_REAL, .per_axis = true}},
    {"monitors", .may_change = true, .entry = &(const HeatKey){.keys = monitor_keys}},
    {"output", .keys = output_keys, .may_change = true},
    {HEAT_FILES_KEY, .value = HEAT_VALUE_TEXT, .may_change = true},
    {0},
};

/* clang-format on */

const HeatKey *heat_key_root(void)
{
    static const HeatKey root = {.keys = case_keys};
    return &root;
}

const char *heat_case_method_name(HeatMethod method)
{
    return methods[method];
}

const HeatKey *heat_key_find(const HeatKey *map, const char *name)
{
    for (const HeatKey *key = map->keys; key && key->name; key++) {
        if (heat_key_same_word(key->name, name)) {
            return key;
        }
    }
    return NULL;
}

const HeatKey *heat_key_form(const HeatKey *key, const HeatYamlNode *node)
{
    bool is_table = !node || (node->type == HEAT_YAML_MAP && !key->keys);
    HEAT_FOR_CHILDREN(key->keys ? node : NULL, child)
    {
        is_table |= child->name && heat_key_same_word(child->name, "table");
    }
    return is_table && key->variables & (HEAT_USES_T | HEAT_USES_TEMPERATURE) ? &table : key;
}

void heat_key_range(const HeatKey *key, double ends[2])
{
    const bool has_sign =
        key->value == HEAT_VALUE_NOT_NEGATIVE || key->value == HEAT_VALUE_FRACTION;
    ends[0] = key->value == HEAT_VALUE_POSITIVE ? DBL_TRUE_MIN : has_sign ? 0 : -INFINITY;
    ends[1] = key->value == HEAT_VALUE_FRACTION ? 1 : INFINITY;
}

const HeatKey *heat_key_of_child(const HeatKey *key, const HeatYamlNode *child)
{
    if (child->name) {
        key = key->variables ? heat_key_form(key, child->parent) : key;
        return key->entry ? key->entry : heat_key_find(key, child->name);
    }
    return key->per_axis ? key : key->item;
}

static void describe(HeatText *text, const HeatKey *key, const char *above, const char *name)
{
    HeatText path = {0};
    heat_text_add(&path, "%s%s%s", above, *above && *name != '[' ? "." : "", name);
    if (key->meaning) {
        heat_text_add(text, "  %-29s  %s", heat_text_get(&path), key->meaning);
    }
    /* Of keys that are alike, one is described in full. */
    const bool is_repeat = key->meaning && (strcmp(key->meaning, "as walls.all") == 0 ||
                                            strcmp(key->meaning, "as grid.x") == 0);
    for (int n = 0; !is_repeat && key->words && key->words[n]; n++) {
        heat_text_add(text, "%s%s", n ? ", " : "; ", key->words[n]);
    }
    heat_text_add(text, "%s", key->meaning ? "\n" : "");
    for (const HeatKey *child = key->keys; !is_repeat && child && child->name; child++) {
        describe(text, child, heat_text_get(&path), child->name);
    }
    if (!is_repeat && (key->entry || key->item)) {
        describe(text, key->entry ? key->entry : key->item, heat_text_get(&path),
                 key->entry ? "NAME" : "[N]");
    }
    heat_text_free(&path);
}

void heat_case_describe_keys(HeatText *text)
{
    describe(text, heat_key_root(), "", "");
    heat_text_add(text, "In place of a formula in t or T, a mapping with these:\n");
    describe(text, &table, "", "");
}
