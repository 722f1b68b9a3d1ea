/* Which format a file of a case has. It is 1 if release 0.1.0 reads the case as we mean it. That
 * release knew the keys below, and counted every surface in steps. */
#include "io/case/keys.h"

#include <stdio.h>
#include <string.h>

/* The variables that a key could use in release 0.1.0; -1 if it had no such key. */
static int released_variables(const char *section, const char *name)
{
    enum {
        ALL = HEAT_USES_SPACE | HEAT_USES_T
    };
    static const struct {
        const char *sections, *names;
        int variables;
    } keys[] = {
        {" title face_mean probes materials surroundings regions sources ",
         " title face_mean probes materials surroundings regions sources ", 0},
        {" grid ",
         " grid cells nodes image size spacing origin dataset shape type byte_order header_bytes ",
         0},
        {" materials ", " conductivity density specific_heat label ", 0},
        {" walls ", " walls all x_min x_max y_min y_max z_min z_max ", 0},
        {" walls surroundings ", " label convection radiation ", 0},
        {" walls surroundings ", " temperature flux ambient ", ALL},
        {" regions sources ", " material surrounding box power ", 0},
        {" regions sources ", " where power_density ", HEAT_USES_SPACE},
        {" regions initial ", " initial file dataset ", ALL},
        {" sources ", " scale ", HEAT_USES_T},
        {" solve ", " solve method order tolerance max_steps steps end_time time_step check_every ",
         0},
        {" output ", " output every interval history_every fields energy image csv heat_flux ", 0},
    };
    char words[2][64];
    snprintf(words[0], sizeof words[0], " %s ", section);
    snprintf(words[1], sizeof words[1], " %s ", name);
    for (int n = 0; n < HEAT_LENGTH(keys); n++) {
        if (strstr(keys[n].sections, words[0]) && strstr(keys[n].names, words[1])) {
            return keys[n].variables;
        }
    }
    return -1;
}

/* `name` is that of the nearest key, since an item has none and an entry has the user's. */
static bool is_released(const HeatKey *key, const HeatYamlNode *node, const char *section,
                        const char *name)
{
    name = key && key->name ? key->name : name;
    const int variables = key ? released_variables(section, name) : -1;
    if (variables < 0 || node->number.uses & ~(unsigned)variables ||
        (node->word && strcmp(name, "time_step") == 0)) {
        return false;
    }
    HEAT_FOR_CHILDREN(node, child)
    {
        if (!is_released(heat_key_of_child(key, child), child, section, name)) {
            return false;
        }
    }
    return true;
}

static bool any_has(const HeatYamlNode *root, const char *section, const char *name)
{
    const HeatYamlNode *items = heat_yaml_find(root, section);
    HEAT_FOR_CHILDREN(items, item)
    {
        if (heat_yaml_find(item, name)) {
            return true;
        }
    }
    return false;
}

/* Whether a case of release 0.1.0's keys has a surface that is smooth by default. */
static bool has_drawn_surface(const HeatYamlNode *root)
{
    return any_has(root, "regions", "where") &&
           (any_has(root, "surroundings", "flux") || any_has(root, "surroundings", "ambient"));
}

static HeatYamlNode *find_surfaces(const HeatYamlNode *root)
{
    return heat_yaml_find(heat_yaml_find(root, "grid"), "surfaces");
}

static bool says_steps(const HeatYamlNode *root)
{
    return find_surfaces(root) && heat_key_same_word(find_surfaces(root)->text, "steps");
}

static HeatStatus default_to_steps(HeatYamlNode *root, HeatPool *pool, HeatError *error)
{
    if (find_surfaces(root)) {
        return HEAT_OK;
    }
    HEAT_TRY(heat_case_override(root, "grid.surfaces=steps", pool, error));
    find_surfaces(root)->word = 2; /* as heat_case_conform would */
    return HEAT_OK;
}

HeatStatus heat_case_keep_steps(HeatYamlNode *root, HeatYamlNode *stored, int64_t format,
                                HeatPool *pool, HeatError *error)
{
    if (format == 1 && (has_drawn_surface(stored) || says_steps(root))) {
        HEAT_TRY(default_to_steps(stored, pool, error));
    }
    return says_steps(stored) ? default_to_steps(root, pool, error) : HEAT_OK;
}

static HeatStatus emit(const HeatYamlNode *root, HeatPool *pool, char **copy, HeatError *error)
{
    HeatText text = {0};
    if (heat_yaml_emit(root, &text, error) == HEAT_OK) {
        *copy = heat_pool_copy(pool, text.chars, text.length, error);
    }
    heat_text_free(&text);
    return *copy ? HEAT_OK : HEAT_FAILED;
}

HeatStatus heat_case_keep_text(HeatCase *problem, HeatYamlNode *root, HeatPool *pool,
                               HeatError *error)
{
    HEAT_TRY(emit(root, pool, &problem->text, error));
    problem->file_text = problem->text;
    HeatYamlNode *steps = says_steps(root) ? find_surfaces(root) : NULL;
    if (steps) {
        heat_yaml_remove(steps); /* format 1 says as much */
    }
    bool is_first = steps || !has_drawn_surface(root);
    HEAT_FOR_CHILDREN(root, section)
    {
        is_first &=
            is_released(heat_key_of_child(heat_key_root(), section), section, section->name, "");
    }
    problem->format = is_first ? 1 : 2;
    return steps && is_first ? emit(root, pool, &problem->file_text, error) : HEAT_OK;
}
