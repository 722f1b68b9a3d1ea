/* --set KEY=VALUE. A key is a path through the tree, such as walls.x_min or regions[2].box. */
#include "base/utf8.h"
#include "io/case/keys.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path; /* what is left of it, up to the '=' */
    const HeatKey *key;
    HeatYamlNode *node;
    HeatYamlNode *first_created; /* if the path left the tree as it was */
    HeatPool *pool;
    HeatError *error;
} Walk;

static void clear(HeatYamlNode *node, HeatYamlNodeType type)
{
    *node = (HeatYamlNode){.type = type,
                           .name = node->name,
                           .parent = node->parent,
                           .next = node->next,
                           .is_added = node->is_added};
}

static HeatStatus create(Walk *walk, char *name)
{
    HeatYamlNode *child = heat_pool_allocate(walk->pool, sizeof *child, walk->error);
    if (!child) {
        return HEAT_FAILED;
    }
    child->name = name;
    child->is_added = true;
    heat_yaml_append(walk->node, child);
    walk->node = child;
    walk->first_created = walk->first_created ? walk->first_created : child;
    return HEAT_OK;
}

static HeatStatus enter_item(Walk *walk)
{
    char *end = NULL;
    const bool has_bracket = *walk->path == '[';
    const long index = strtol(walk->path + has_bracket, &end, 10);
    const bool is_index = end != walk->path + has_bracket && (!has_bracket || *end == ']');
    if (!is_index || !strchr(".[=", end[has_bracket]) || index < 0 || index > walk->node->count) {
        walk->node->file = NULL; /* the fault is not the file's */
        return heat_yaml_refuse(walk->node, walk->error,
                                "is a list of %d: name an item from [0], or [%d] to add one",
                                walk->node->count, walk->node->count);
    }
    walk->path = end + has_bracket;
    walk->key = walk->key->item ? walk->key->item : walk->key;
    HeatYamlNode *item = walk->node->first;
    for (long n = 0; n < index; n++) {
        item = item->next;
    }
    if (!item) {
        return create(walk, NULL);
    }
    walk->node = item;
    return HEAT_OK;
}

/* A user's name may hold dots itself, so the names that exist are tried first. */
static size_t name_length(const Walk *walk)
{
    size_t length = strcspn(walk->path, ".[=");
    HEAT_FOR_CHILDREN(walk->key->entry ? walk->node : NULL, child)
    {
        const size_t own = strlen(child->name);
        if (own > length && own <= strcspn(walk->path, "=") &&
            strncmp(child->name, walk->path, own) == 0 && strchr(".[=", walk->path[own])) {
            length = own;
        }
    }
    return length;
}

static HeatStatus enter_entry(Walk *walk)
{
    const HeatKey *map = walk->key;
    const size_t length = name_length(walk);
    size_t trimmed = length;
    while (trimmed > 0 && walk->path[length] == '=' && walk->path[trimmed - 1] == ' ') {
        trimmed--;
    }
    char *name = heat_pool_copy(walk->pool, walk->path, trimmed, walk->error);
    if (!name) {
        return HEAT_FAILED;
    }
    walk->path += length;
    walk->key = map->entry ? map->entry : heat_key_find(map, name);
    HEAT_FOR_CHILDREN(walk->key ? walk->node : NULL, child)
    {
        if (map->entry ? strcmp(child->name, name) == 0 : heat_key_same_word(child->name, name)) {
            walk->node = child;
            return HEAT_OK;
        }
    }
    HEAT_TRY(create(walk, name));
    return walk->key ? HEAT_OK : heat_key_refuse_unknown(map, walk->node, walk->error);
}

/* One step down the path. */
static HeatStatus enter(Walk *walk, bool removes)
{
    const bool names_table = strncasecmp(walk->path, ".table", strlen(".table")) == 0;
    walk->key = heat_key_form(walk->key, names_table ? NULL : walk->node);
    const bool is_map = walk->key->keys || walk->key->entry;
    if (!is_map && !walk->key->item && !(walk->key->per_axis && walk->node->name)) {
        walk->node->file = NULL;
        return heat_yaml_refuse(walk->node, walk->error, "is one value, with no '%.*s' in it",
                                (int)strcspn(walk->path, "="), walk->path);
    }
    const HeatYamlNodeType type = is_map ? HEAT_YAML_MAP : HEAT_YAML_LIST;
    if (walk->node->type != type && removes && !walk->first_created) {
        walk->node = NULL; /* there is nothing in it to remove */
        return HEAT_OK;
    }
    if (walk->node->type != type) {
        clear(walk->node, type);
    }
    walk->path += *walk->path == '.';
    return is_map ? enter_entry(walk) : enter_item(walk);
}

static void drop_rivals(const HeatKey *map, const HeatKey *key, const HeatYamlNode *node)
{
    HEAT_FOR_CHILDREN(key->rivals && node->name ? node->parent : NULL, other)
    {
        const HeatKey *rival = heat_key_find(map, other->name);
        if (rival && rival != key && rival->rivals == key->rivals) {
            heat_yaml_remove(other);
        }
    }
}

/* The shell has already taken the quotes off a title or a formula, so a value is read as YAML only
 * where it plainly is YAML. */
static HeatStatus assign(const Walk *walk, const char *value)
{
    clear(walk->node, HEAT_YAML_SCALAR);
    if (!walk->key->value || (*value && strchr("[{\"'", *value))) {
        HEAT_TRY(heat_yaml_parse(walk->node, value, strlen(value), walk->pool, walk->error));
        return walk->node->type != HEAT_YAML_BLANK
                   ? HEAT_OK
                   : heat_yaml_refuse(walk->node, walk->error, "no value; null removes a key");
    }
    walk->node->text = heat_pool_copy(walk->pool, value, strlen(value), walk->error);
    return walk->node->text ? HEAT_OK : HEAT_FAILED;
}

HeatStatus heat_case_override(HeatYamlNode *root, const char *setting, HeatPool *pool,
                              HeatError *error)
{
    const char *value = strchr(setting, '=');
    if (!value || value == setting || !heat_utf8_is_valid(setting)) {
        return heat_fail(error, HEAT_BAD_INPUT, "--set %.100s: must be KEY=VALUE, in UTF-8",
                         setting);
    }
    value += 1 + strspn(value + 1, " ");
    const bool removes = heat_yaml_means_null(value);
    Walk walk = {setting, heat_key_root(), root, NULL, pool, error};
    while (walk.node && *walk.path != '=') {
        const HeatKey *map = walk.key;
        HEAT_TRY(enter(&walk, removes));
        if (!removes) {
            drop_rivals(map, walk.key, walk.node);
        }
    }
    if (!removes && walk.node) {
        return assign(&walk, value);
    }
    if (walk.first_created || walk.node) {
        heat_yaml_remove(walk.first_created ? walk.first_created : walk.node);
    }
    return HEAT_OK;
}
