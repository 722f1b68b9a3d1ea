/* Holding a tree against the table of keys. */
#include "io/case/keys.h"
#include "io/formula.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_NAME_BYTES = 200
};

static void add_expected_value(HeatText *text, const HeatKey *key)
{
    static const char *const values[] = {
        [HEAT_VALUE_NONE] = "",
        [HEAT_VALUE_TEXT] = "text",
        [HEAT_VALUE_FLAG] = "true or false",
        [HEAT_VALUE_REAL] = "a number",
        [HEAT_VALUE_POSITIVE] = "a positive number",
        [HEAT_VALUE_NOT_NEGATIVE] = "a number that is not negative",
        [HEAT_VALUE_FRACTION] = "a number from 0 to 1",
        [HEAT_VALUE_WHOLE] = "a whole number",
        [HEAT_VALUE_FORMULA] = "a number or a formula",
        [HEAT_VALUE_FIELD] = "a number, a formula or an .h5 file",
    };
    heat_text_add(text, "%s", values[key->value]);
    if (key->value == HEAT_VALUE_WHOLE) {
        heat_text_add(text, " from %" PRId64 " to %" PRId64, key->least, key->most);
    }
    for (int n = 0; key->words && key->words[n]; n++) {
        heat_text_add(text, "%s'%s'", text->length ? " or " : "", key->words[n]);
    }
}

static HeatStatus refuse_value(const HeatKey *key, const HeatYamlNode *node, const char *why,
                               HeatError *error)
{
    static const char *const found[] = {[HEAT_YAML_NULL] = "null",
                                        [HEAT_YAML_BLANK] = "nothing",
                                        [HEAT_YAML_LIST] = "a list",
                                        [HEAT_YAML_MAP] = "a mapping"};
    HeatText text = {0};
    add_expected_value(&text, key);
    if (key->variables && key->value < HEAT_VALUE_FORMULA) {
        heat_text_add(&text, " or a formula");
    }
    if (key->per_axis && node->name) {
        heat_text_add(&text, ", or a list with one for each axis");
    } else if (key->item) {
        heat_text_add(&text, "%sa list", text.length ? " or " : "");
    } else if (key->keys || key->entry) {
        heat_text_add(&text, "%sa mapping such as {%s: ...}", text.length ? " or " : "",
                      key->keys ? key->keys->name : "NAME");
    }
    if (node->type == HEAT_YAML_SCALAR) {
        heat_text_add(&text, ", not '%.60s'", node->text);
    } else {
        heat_text_add(&text, ", not %s", found[node->type]);
    }
    const bool looks_like_table =
        node->type == HEAT_YAML_LIST || (node->text && strcasestr(node->text, ".csv"));
    if (looks_like_table && heat_key_form(key, NULL) != key) {
        why = "write a table as {table: ...}";
    }
    heat_yaml_record(node, error, "must be %s%s%s", heat_text_get(&text), *why ? ": " : "", why);
    heat_text_free(&text);
    return HEAT_BAD_INPUT;
}

/* Counted from 1; 0 if it is none of them. */
static int find_word(const char *const *words, const char *text)
{
    for (int n = 0; words && words[n]; n++) {
        if (heat_key_same_word(words[n], text)) {
            return n + 1;
        }
    }
    return 0;
}

static bool is_in_range(const HeatKey *key, double value)
{
    if (key->value == HEAT_VALUE_WHOLE) {
        return value == floor(value) && value >= (double)key->least && value <= (double)key->most;
    }
    double range[2];
    heat_key_range(key, range);
    return value >= range[0] && value <= range[1];
}

/* A parameter may use those above it. One that is used was not added by a slip. */
static bool find_parameter(void *section, const char *name, size_t length, double *value)
{
    HEAT_FOR_CHILDREN((HeatYamlNode *)section, parameter)
    {
        if (parameter->is_number && strncmp(parameter->name, name, length) == 0 &&
            !parameter->name[length]) {
            *value = parameter->number.value;
            parameter->is_added = false;
            return true;
        }
    }
    return false;
}

static HeatStatus substitute(HeatYamlNode *node, HeatPool *pool, HeatError *error)
{
    const HeatYamlNode *root = node;
    while (root->parent) {
        root = root->parent;
    }
    HeatYamlNode *parameters = heat_yaml_find(root, "parameters");
    node->number.text = node->text;
    if (parameters && strlen(node->text) <= HEAT_FORMULA_MAX_LENGTH) {
        HeatText text = {0};
        heat_formula_substitute(node->text, find_parameter, parameters, &text);
        node->number.text =
            text.failed ? NULL : heat_pool_copy(pool, heat_text_get(&text), text.length, error);
        heat_text_free(&text);
    }
    return node->number.text ? HEAT_OK : heat_fail(error, HEAT_FAILED, "out of host memory");
}

static HeatStatus conform_number(const HeatKey *key, HeatYamlNode *node, HeatPool *pool,
                                 HeatError *error)
{
    HeatError cause = {0};
    HEAT_TRY(substitute(node, pool, error));
    node->is_number = true;
    if (heat_formula_check(node->number.text, &node->number, &cause) != HEAT_OK) {
        return refuse_value(key, node, cause.message, error);
    }
    const unsigned unwanted = node->number.uses & ~key->variables;
    if (unwanted) {
        return heat_yaml_refuse(
            node, error, "may not depend on %c, as '%.60s' does%s",
            HEAT_VARIABLES[__builtin_ctz(unwanted)], node->text,
            unwanted & HEAT_USES_SPACE ? "" : " (t is the time, and T the temperature)");
    }
    return node->number.uses || is_in_range(key, node->number.value)
               ? HEAT_OK
               : refuse_value(key, node, "", error);
}

static bool names_hdf5_file(const char *text)
{
    static const char *const endings[] = {".h5", ".hdf5", ".vtkhdf", NULL};
    const char *ending = strrchr(text, '.');
    return ending && find_word(endings, ending);
}

static HeatStatus conform_scalar(const HeatKey *key, HeatYamlNode *node, HeatPool *pool,
                                 HeatError *error)
{
    static const char *const flags[] = {"true", "false", "yes", "no", "on", "off", "1", "0", NULL};
    node->word = find_word(key->words, node->text);
    if (node->word || key->value == HEAT_VALUE_TEXT ||
        (key->value == HEAT_VALUE_FIELD && names_hdf5_file(node->text))) {
        return HEAT_OK;
    }
    if (key->value == HEAT_VALUE_FLAG && find_word(flags, node->text)) {
        node->is_number = true;
        node->number.value = find_word(flags, node->text) % 2;
        return HEAT_OK;
    }
    if (key->value == HEAT_VALUE_FLAG || key->value == HEAT_VALUE_NONE) {
        return refuse_value(key, node, "", error);
    }
    return conform_number(key, node, pool, error);
}

static HeatStatus conform_name(const HeatKey *map, const HeatKey *key, HeatYamlNode *node,
                               HeatError *error)
{
    if (!key) {
        return heat_key_refuse_unknown(map, node, error);
    }
    if (key->name) {
        node->name = (char *)key->name;
    } else if (!*node->name || strlen(node->name) > MAX_NAME_BYTES) {
        return heat_yaml_refuse(node, error, "a name must have from 1 to %d bytes", MAX_NAME_BYTES);
    }
    for (const HeatYamlNode *other = node->parent->first; other != node; other = other->next) {
        if (strcmp(other->name, node->name) == 0) {
            return heat_yaml_refuse(node, error, "repeated key; it is also given on line %d",
                                    other->line);
        }
        if (key->rivals && heat_key_of_child(map, other)->rivals == key->rivals &&
            node->type != HEAT_YAML_NULL && other->type != HEAT_YAML_NULL) {
            return heat_yaml_refuse(node, error, "give either '%s' or '%s', not both", other->name,
                                    node->name);
        }
    }
    return HEAT_OK;
}

/* A blank title or section says nothing. A blank number was forgotten, and is refused. */
static bool says_nothing(const HeatKey *key, const HeatYamlNode *node)
{
    const bool is_section = !node->parent->parent && !key->words;
    const bool is_empty = node->type == HEAT_YAML_BLANK ||
                          (node->type != HEAT_YAML_SCALAR && node->count == 0 && !key->value);
    return node->type == HEAT_YAML_NULL || (is_section && is_empty);
}

static HeatStatus conform(const HeatKey *key, HeatYamlNode *node, HeatPool *pool, HeatError *error);

static HeatStatus conform_map(const HeatKey *map, HeatYamlNode *node, HeatPool *pool,
                              HeatError *error)
{
    HEAT_FOR_CHILDREN(node, child)
    {
        HEAT_TRY(conform_name(map, heat_key_of_child(map, child), child, error));
    }
    HEAT_FOR_CHILDREN(node, child)
    {
        const HeatKey *key = heat_key_of_child(map, child);
        HEAT_TRY(says_nothing(key, child) ? HEAT_OK : conform(key, child, pool, error));
        if (says_nothing(key, child)) {
            heat_yaml_remove(child);
        }
    }
    return HEAT_OK;
}

static HeatStatus conform(const HeatKey *key, HeatYamlNode *node, HeatPool *pool, HeatError *error)
{
    if (node->type == HEAT_YAML_SCALAR) {
        return conform_scalar(key, node, pool, error);
    }
    key = heat_key_form(key, node);
    if (node->type == HEAT_YAML_MAP && (key->keys || key->entry)) {
        return conform_map(key, node, pool, error);
    }
    if (node->type != HEAT_YAML_LIST || !(key->item || (key->per_axis && node->name))) {
        return refuse_value(key, node, "", error);
    }
    if (key->per_axis && (node->count < 1 || node->count > 3)) {
        return heat_yaml_refuse(node, error, "must hold 1, 2 or 3 numbers, not %d", node->count);
    }
    HEAT_FOR_CHILDREN(node, child)
    {
        HEAT_TRY(conform(heat_key_of_child(key, child), child, pool, error));
    }
    return HEAT_OK;
}

/* They come first, wherever they are written. */
static HeatStatus conform_parameters(HeatYamlNode *root, HeatPool *pool, HeatError *error)
{
    const HeatKey *key = heat_key_find(heat_key_root(), "parameters");
    HEAT_FOR_CHILDREN(root, section)
    {
        if (heat_key_same_word(section->name, key->name) && !says_nothing(key, section)) {
            section->name = (char *)key->name;
            HEAT_TRY(conform(key, section, pool, error));
        }
    }
    HEAT_FOR_CHILDREN(heat_yaml_find(root, key->name), parameter)
    {
        if (!heat_formula_is_free_name(parameter->name)) {
            return heat_yaml_refuse(parameter, error,
                                    "must be letters, digits and _, from a letter, and in no "
                                    "letter case a name that formulas have, as x, T, e or exp is");
        }
    }
    return HEAT_OK;
}

HeatStatus heat_case_conform(HeatYamlNode *root, HeatPool *pool, HeatError *error)
{
    HEAT_TRY(conform_parameters(root, pool, error));
    HEAT_TRY(conform_map(heat_key_root(), root, pool, error));
    HEAT_FOR_CHILDREN(heat_yaml_find(root, "parameters"), parameter)
    {
        if (parameter->is_added) {
            return heat_yaml_refuse(parameter, error,
                                    "is a new name, and no formula uses it (letter case counts)");
        }
    }
    return HEAT_OK;
}
