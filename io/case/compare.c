/* Whether a case is the one that a checkpoint was made from. */
#include "io/case/keys.h"

#include <string.h>

static bool same_scalar(const HeatYamlNode *a, const HeatYamlNode *b)
{
    if (a->word || b->word) {
        return a->word == b->word;
    }
    if (a->is_number && b->is_number && !a->number.uses && !b->number.uses) {
        return a->number.value == b->number.value;
    }
    return strcmp(a->text, b->text) == 0;
}

/* The node of either tree at which the two first differ, or NULL. */
static const HeatYamlNode *difference(const HeatKey *key, const HeatYamlNode *a,
                                      const HeatYamlNode *b)
{
    if (!a || !b) {
        return a ? a : b;
    }
    if (a->type != b->type || a->type == HEAT_YAML_SCALAR) {
        return a->type == b->type && same_scalar(a, b) ? NULL : a;
    }
    const HeatYamlNode *found = NULL;
    key = heat_key_form(key, a);
    if (key->keys) {
        for (const HeatKey *child = key->keys; child->name && !found; child++) {
            found =
                difference(child, heat_yaml_find(a, child->name), heat_yaml_find(b, child->name));
        }
        return found;
    }
    /* Names go by order, as items do: that of the materials numbers the cells' kinds. */
    for (a = a->first, b = b->first; a && b && !found; a = a->next, b = b->next) {
        const bool renamed = a->name && strcmp(a->name, b->name) != 0;
        found = renamed ? a : difference(heat_key_of_child(key, a), a, b);
    }
    return found ? found : difference(key, a, b);
}

HeatStatus heat_case_compare(const HeatYamlNode *root, const HeatYamlNode *stored, HeatError *error)
{
    for (const HeatKey *key = heat_key_root()->keys; key->name; key++) {
        const HeatYamlNode *found =
            difference(key, heat_yaml_find(root, key->name), heat_yaml_find(stored, key->name));
        if (found && !key->may_change) {
            const HeatYamlNode *top = found;
            while (top->parent) {
                top = top->parent;
            }
            return heat_yaml_refuse(
                found, error, "%s %s; a restart may change only solve, probes, monitors and output",
                top == stored ? "is missing now, but is in the case of"
                              : "differs from the case of",
                stored->file);
        }
    }
    return HEAT_OK;
}
