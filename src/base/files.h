/* The text files that a case names, such as tables and scan paths. They travel with the case: to
 * the other ranks, and into checkpoints. */
#ifndef HEAT_FILES_H
#define HEAT_FILES_H

#include "base/checksum.h"

#include <stddef.h>

enum {
    HEAT_FILES_MAX_BYTES = 256 << 20
};

/* For each file, its path as the case writes it, a zero, its text in UTF-8, and a zero. */
typedef struct {
    char *bytes;
    size_t length;
} HeatFiles;

/* Files store it: changing it needs a new format version. */
static inline uint64_t heat_files_checksum(HeatFiles files)
{
    uint64_t sum = 0;
    for (size_t n = 0; n < files.length; n++) {
        sum += heat_checksum_cell((int64_t)n, (unsigned char)files.bytes[n]);
    }
    return sum;
}

#endif
