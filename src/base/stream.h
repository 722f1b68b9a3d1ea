/* Moving a field through a bounded buffer. No rank holds a host copy of its block: whoever has
 * the values (a device, a file, a formula) hands them over part by part. */
#ifndef HEAT_STREAM_H
#define HEAT_STREAM_H

#include "base/box.h"
#include "base/status.h"

enum {
    HEAT_STREAM_CELLS = 1 << 20, /* a part's usual limit */
    HEAT_THREAD_CELLS = 1 << 15  /* that of a thread's piece of a part */
};

/* Something that can be asked for the values of any part of a rank's block. `read` fills a dense
 * array, x fastest, of the type that the source's maker states. It is never collective. */
typedef struct {
    HeatStatus (*read)(void *context, HeatBox part, void *values, HeatError *error);
    void *context;
} HeatSource;

/* Something that takes a part of a rank's block as a dense array, which it may change. `write` is
 * never collective. */
typedef struct {
    HeatStatus (*write)(void *context, HeatBox part, void *values, HeatError *error);
    void *context;
} HeatSink;

/* A dense array of a box in the host's memory, which stays its owner's. */
typedef struct {
    HeatBox box;
    const void *values;
    int64_t cell_bytes;
} HeatHostArray;

/* Reads any part of it, for as long as `array` lives. */
HeatSource heat_host_array_source(const HeatHostArray *array);

/* Cuts `box` into parts of at most `limit` cells: whole planes, or else whole rows of one plane,
 * or else pieces of one row. One after another they are the dense array of `box`. */
int64_t heat_stream_part_count(HeatBox box, int64_t limit);

/* Part `index` of those. Past the last it is empty, as a collective write needs. */
HeatBox heat_stream_part(HeatBox box, int64_t limit, int64_t index);

/* Visits those parts of `box`, at the usual limit, as `part`. `break` does not leave it. */
#define HEAT_FOR_PARTS(box, part)                                                                 \
    for (int64_t part##_index = 0, part##_count = heat_stream_part_count(box, HEAT_STREAM_CELLS); \
         part##_index < part##_count; part##_index++)                                             \
        for (HeatBox part = heat_stream_part(box, HEAT_STREAM_CELLS, part##_index),               \
                     *part##_once = &part;                                                        \
             part##_once; part##_once = NULL)

/* The most cells in any of them. */
static inline size_t heat_stream_buffer_cells(HeatBox box)
{
    return (size_t)heat_least(heat_box_count(box), HEAT_STREAM_CELLS);
}

/* How many of `threads` find work in the pieces of those parts. */
static inline int heat_stream_threads(HeatBox box, int threads)
{
    const int64_t pieces = heat_parts((int64_t)heat_stream_buffer_cells(box), HEAT_THREAD_CELLS);
    return (int)heat_most(heat_least(pieces, threads), 1);
}

/* Moves all those parts from a source to a sink, unless `error` holds a failure. */
HeatStatus heat_stream_copy(HeatBox box, int64_t cell_bytes, HeatSource source, HeatSink sink,
                            HeatError *error);

#endif
