/* A chip's floorplan with its columns of the power trace, as plain data that the case owns. */
#ifndef HEAT_BASE_FLOORPLAN_H
#define HEAT_BASE_FLOORPLAN_H

#include "base/case.h"

typedef struct {
    char *name;          /* no other block of the case has it */
    double lo[2], hi[2]; /* on the grid; its source's box has the two z */
    int64_t line;
} HeatChipBlock;

typedef struct HeatFloorplan {
    const char *file, *trace;
    int column_count; /* of the trace, which may serve other dies too */
    int block_count;
    HeatChipBlock *blocks;
    int64_t row_count;
    double interval;          /* s; infinite if there is one row for all time */
    double *watts;            /* by row and block, times the source's scale */
    int64_t line_with_extras; /* the first that gives a block its own material, or 0 */
} HeatFloorplan;

static inline int heat_source_block_count(const HeatPowerSource *source)
{
    return source->floorplan ? source->floorplan->block_count : 0;
}

static inline int heat_case_block_count(const HeatCase *problem)
{
    int count = 0;
    for (int n = 0; n < problem->source_count; n++) {
        count += heat_source_block_count(&problem->sources[n]);
    }
    return count;
}

/* Visits the blocks of all a case's floorplans, in the order in which they are numbered. */
#define HEAT_FOR_BLOCKS(problem, block)                                                          \
    for (int die = 0; die < (problem)->source_count; die++)                                      \
        for (int place = 0; place < heat_source_block_count(&(problem)->sources[die]); place++)  \
            for (const HeatChipBlock *block = &(problem)->sources[die].floorplan->blocks[place]; \
                 block; (block) = NULL)

#endif
