/* The table of the case file's keys, and the passes over a tree that it drives. Private to io/case.
 *
 * To add a key: a line in keys.c, its use in one of the builders of build.h, and its description
 * in docs/case-file.md, without which a test fails. */
#ifndef HEAT_CASE_KEYS_H
#define HEAT_CASE_KEYS_H

#include "io/case/tree.h"

typedef enum {
    HEAT_VALUE_NONE, /* no scalar, unless one of the key's words */
    HEAT_VALUE_TEXT,
    HEAT_VALUE_FLAG,
    HEAT_VALUE_REAL,
    HEAT_VALUE_POSITIVE,
    HEAT_VALUE_NOT_NEGATIVE,
    HEAT_VALUE_FRACTION,
    HEAT_VALUE_WHOLE,   /* from `least` to `most` */
    HEAT_VALUE_FORMULA, /* in the `variables` */
    HEAT_VALUE_FIELD    /* the same, or the path of an HDF5 file */
} HeatValueType;

typedef struct HeatKey HeatKey;

/* A key may take a scalar, a list, a mapping, or any of several of these. */
struct HeatKey {
    const char *name, *meaning;
    HeatValueType value;
    int rivals; /* the keys of one mapping that share a number above 0 exclude each other */
    const char *const *words; /* ends with NULL */
    const HeatKey *item;      /* of a list */
    const HeatKey *keys;      /* of a mapping with fixed keys; ends with a NULL name */
    const HeatKey *entry;     /* of a mapping whose keys are the user's names */
    int64_t least, most;
    unsigned variables; /* that a number may depend on; with t or T it may be a table too */
    bool per_axis;      /* it may also be a list of such values */
    bool may_change;    /* on a restart */
};

#define HEAT_FILES_KEY "files_checksum" /* written by the program alone: see files.h */

/* The whole file. */
const HeatKey *heat_key_root(void);

/* Whether two spellings are one word: letter case, and '-' or ' ' for '_', do not count. */
bool heat_key_same_word(const char *a, const char *b);

/* The key of that mapping which `name` spells, or NULL. */
const HeatKey *heat_key_find(const HeatKey *map, const char *name);

/* What a child of a node of this key must be, or NULL if the key allows no such child. */
const HeatKey *heat_key_of_child(const HeatKey *key, const HeatYamlNode *child);

/* The key of tables if `node` is one, as a value of `key`; else `key`. With no node, if it may be.
 */
const HeatKey *heat_key_form(const HeatKey *key, const HeatYamlNode *node);

/* The least and the most that a number of this key may be. */
void heat_key_range(const HeatKey *key, double ends[2]);

/* Refuses `node`, whose name is no key of `map`, with the likeliest meaning. */
HeatStatus heat_key_refuse_unknown(const HeatKey *map, const HeatYamlNode *node, HeatError *error);

/* Applies one "KEY=VALUE" to a tree that is yet to be conformed. */
HeatStatus heat_case_override(HeatYamlNode *root, const char *setting, HeatPool *pool,
                              HeatError *error);

/* Checks all that can be told of each key alone. Spells keys as the table does, evaluates numbers,
 * and removes nulls and empty sections. */
HeatStatus heat_case_conform(HeatYamlNode *root, HeatPool *pool, HeatError *error);

/* Refuses a conformed tree that differs from a checkpoint's in more than a restart may change. */
HeatStatus heat_case_compare(const HeatYamlNode *root, const HeatYamlNode *stored,
                             HeatError *error);

/* A stored case of format 1 counts its surfaces in steps, and a restart keeps to steps. This says
 * so in those of the two conformed trees where it matters. */
HeatStatus heat_case_keep_steps(HeatYamlNode *root, HeatYamlNode *stored, int64_t format,
                                HeatPool *pool, HeatError *error);

/* Sets the texts and the format of a case that has been built from `root`. */
HeatStatus heat_case_keep_text(HeatCase *problem, HeatYamlNode *root, HeatPool *pool,
                               HeatError *error);

#endif
