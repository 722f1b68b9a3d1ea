/* What the writer and the reader of a state file's HDF5 structure share. Not collective. */
#ifndef HEAT_STATE_STRUCTURE_H
#define HEAT_STATE_STRUCTURE_H

#include "io/hdf5_support.h"
#include "io/state/arrays.h"

/* Where the numbers go that are written after the structure. An offset of 0: no such array. */
typedef struct {
    int64_t array[HEAT_ARRAY_COUNT], checksum[HEAT_ARRAY_COUNT];
    int64_t write_seconds;
    int64_t file_bytes, block_bytes; /* the second suits the file's stripes */
} HeatFileLayout;

/* Creates the file at its full size, for `ranks` ranks to fill: complete but for the arrays' values
 * and what the next function adds. Both return 0 or an errno. */
int heat_format_create(const char *path, const HeatFileContents *contents, int ranks,
                       HeatFileLayout *layout);
int heat_format_seal(int descriptor, const HeatFileLayout *layout,
                     const uint64_t checksums[HEAT_ARRAY_COUNT], double write_seconds);

/* Fills the reader's header and case_text from its path. */
HeatStatus heat_format_read(HeatStateReader *reader, HeatError *error);

/* A member of HeatState, stored as an attribute of the root. `outcome` is kept apart, by name. */
typedef struct {
    const char *name;
    size_t offset;
    bool is_real;   /* double, or else int64_t */
    bool is_later;  /* than release 0.1.0, whose files give it 0 */
    bool is_sparse; /* left out while it is 0, as in a run that has no use for it */
} HeatStateMember;

const HeatStateMember *heat_format_member(int index); /* NULL past the last */
bool heat_format_stores(const HeatState *state, const HeatStateMember *member);

uint64_t heat_format_text_checksum(const char *text);
uint64_t heat_format_state_checksum(const HeatState *state, const char *build);
uint64_t heat_format_later_state_checksum(const HeatState *state);
uint64_t heat_format_accounts_checksum(HeatAccounts accounts);

/* The grid and the precision of the arrays that a file will hold. */
HeatGrid heat_format_grid(const HeatFileContents *contents);
bool heat_format_is_single(const HeatFileContents *contents);

hid_t heat_format_number_type(HeatFileArray array, bool is_single);

/* The extents of a box of an array, slowest first. Returns how many there are. */
int heat_format_shape(HeatFileArray array, HeatBox box, hsize_t shape[4]);

#endif
