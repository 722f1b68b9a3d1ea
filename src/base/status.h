/* Failing, and passing a failure on. */
#ifndef HEAT_BASE_STATUS_H
#define HEAT_BASE_STATUS_H

#include "base/portable.h"
#include "heat_status.h"

#include <stddef.h>

HEAT_BEGIN_C

#define HEAT_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define HEAT_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Returns from the caller unless `call` gives HEAT_OK. */
#define HEAT_TRY(call)                   \
    do {                                 \
        const HeatStatus tried = (call); \
        if (tried != HEAT_OK) {          \
            return tried;                \
        }                                \
    } while (0)

/* Records a failure and yields `status`. The first failure is the cause, so it is the one kept.
 * A macro, so that static analysis sees which status comes back. */
#define heat_fail(error, status, ...) (heat_error_record(error, status, __VA_ARGS__), (status))
void heat_error_record(HeatError *error, HeatStatus status, const char *format, ...)
    HEAT_PRINTF(3, 4);

/* `count` zeroed items for free(), or NULL with the failure recorded. A count of 0 is allowed. */
void *heat_allocate(size_t count, size_t size, HeatError *error);

/* Makes room for `needed` items in an array for free(), which starts as NULL with a `capacity` of
 * 0. False, with the failure recorded and both as they were, if there is no memory. */
#define HEAT_RESERVE(array, capacity, needed, error) \
    ((needed) <= (capacity) ||                       \
     heat_grow((void *)&(array), &(capacity), needed, sizeof *(array), error))
bool heat_grow(void *array, int64_t *capacity, int64_t needed, size_t size, HeatError *error);

/* Where warnings and remarks go, since the library never prints. `hear` may be NULL. */
typedef struct {
    void (*hear)(void *context, const char *line);
    void *context;
} HeatListener;

void heat_tell(const HeatListener *listener, const char *format, ...) HEAT_PRINTF(2, 3);

HEAT_END_C

#endif
