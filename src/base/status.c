#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void heat_error_record(HeatError *error, HeatStatus status, const char *format, ...)
{
    if (error->status != HEAT_OK) {
        return;
    }
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void *heat_allocate(size_t count, size_t size, HeatError *error)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        heat_error_record(error, HEAT_FAILED, "out of host memory: %zu items of %zu bytes", count,
                          size);
    }
    return memory;
}

bool heat_grow(void *array, int64_t *capacity, int64_t needed, size_t size, HeatError *error)
{
    const size_t count = (size_t)heat_most(2 * *capacity, needed);
    void *items = NULL;
    memcpy((void *)&items, array, sizeof items);
    void *larger = realloc(items, count * size);
    if (!larger) {
        heat_error_record(error, HEAT_FAILED, "out of host memory: %zu items of %zu bytes", count,
                          size);
        return false;
    }
    memcpy(array, (void *)&larger, sizeof larger);
    *capacity = (int64_t)count;
    return true;
}

void heat_tell(const HeatListener *listener, const char *format, ...)
{
    if (!listener || !listener->hear) {
        return;
    }
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    listener->hear(listener->context, line);
}
