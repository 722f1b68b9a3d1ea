/* Arrays on a device, as the host holds them. */
#ifndef HEAT_KERNELS_ARRAY_H
#define HEAT_KERNELS_ARRAY_H

#include "base/portable.h"

/* A place in device memory. Some models cannot add to a handle, so the offset travels beside it. */
typedef struct {
    void *handle;
    int64_t offset; /* bytes */
    int64_t bytes;  /* of the whole allocation */
} HeatSpan;

/* A span that knows what its items are, which is all that a kernel accepts. Each kind of item makes
 * a type of its own. What only moves bytes, such as a halo or a download, takes the `span`. */
#define HEAT_ARRAY(Item) union HeatArrayOf_##Item

#define HEAT_DEFINE_ARRAY(Item)    \
    HEAT_ARRAY(Item)               \
    {                              \
        struct {                   \
            void *handle;          \
            int64_t offset, bytes; \
        };                         \
        HeatSpan span;             \
    }

HEAT_DEFINE_ARRAY(double);
HEAT_DEFINE_ARRAY(float);
HEAT_DEFINE_ARRAY(int64_t);
HEAT_DEFINE_ARRAY(uint32_t);
HEAT_DEFINE_ARRAY(uint8_t);
HEAT_DEFINE_ARRAY(void); /* for a kernel that is told their size */

/* Takes bytes for items, as a cast would. */
#define HEAT_AS(Item, bytes) ((HEAT_ARRAY(Item)){.span = (bytes)})

/* In place of an array that a launch will not touch. */
#define HEAT_NO_ARRAY(Item) HEAT_AS(Item, (HeatSpan){0})

#endif
