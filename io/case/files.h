/* The text files of a case: its own, and those attached to it, such as tables. Private to io/case.
 */
#ifndef HEAT_CASE_FILES_H
#define HEAT_CASE_FILES_H

#include "io/case/case_file.h"
#include "io/case/tree.h"

/* Adds text of that character set as UTF-8. False if it is not such text. */
bool heat_case_convert(const char *charset, const char *bytes, size_t length, HeatText *text);

/* Gathers the attached files while a case is built. */
typedef struct HeatAttacher {
    const HeatStoredCase *stored; /* may be NULL */
    bool trusts_stored;           /* the case is no user's file, so its paths lead nowhere */
    HeatText files;               /* as in HeatFiles */
    uint64_t checksum;
} HeatAttacher;

/* Hands the files to the case, and puts their checksum into its tree. Whatever compares the texts
 * of two cases then compares their files too. */
HeatStatus heat_attacher_finish(const HeatAttacher *attacher, HeatYamlNode *root, HeatPool *pool,
                                HeatFiles *files, HeatError *error);

#endif
