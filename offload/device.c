#include "offload/device.h"

#include "offload/backends/backend.h"

#include <stdlib.h>

static bool is_sound(const HeatDevice *device)
{
    return device->error.status == HEAT_OK;
}

HeatStatus heat_device_report(const HeatDevice *device, HeatError *error)
{
    if (is_sound(device)) {
        return HEAT_OK;
    }
    return heat_fail(error, device->error.status, "%s", device->error.message);
}

HeatStatus heat_device_open(const HeatBackend *backend, int index, int threads, HeatDevice *device,
                            HeatError *error)
{
    *device = (HeatDevice){.backend = backend,
                           .index = index,
                           .threads = threads,
                           .info = backend->describe(index),
                           .ranges = heat_ranges_find()};
    backend->open(device);
    return heat_device_report(device, error);
}

void heat_device_close(HeatDevice *device)
{
    if (!device->backend) {
        return;
    }
    for (int queue = 0; queue < HEAT_QUEUE_COUNT; queue++) {
        heat_device_free(device, &device->partials[queue]);
    }
    heat_device_free(device, &device->staging);
    device->backend->close(device);
    device->backend = NULL;
}

HeatSpan heat_device_try_allocate(HeatDevice *device, int64_t bytes)
{
    bytes = heat_most(heat_parts(bytes, sizeof(double)), 1) * (int64_t)sizeof(double);
    void *handle = is_sound(device) ? device->backend->allocate(device, bytes) : NULL;
    if (!handle) {
        return (HeatSpan){0};
    }
    device->bytes += bytes;
    device->peak_bytes = heat_most(device->peak_bytes, device->bytes);
    return (HeatSpan){.handle = handle, .bytes = bytes};
}

HeatSpan heat_device_allocate(HeatDevice *device, int64_t bytes)
{
    const HeatSpan span = heat_device_try_allocate(device, bytes);
    if (!span.handle) {
        heat_error_record(&device->error, HEAT_FAILED,
                          "out of memory on %s: %.1f MiB more were needed beside %.1f MiB; "
                          "use more ranks",
                          device->info.name, (double)bytes / 0x1p20,
                          (double)device->bytes / 0x1p20);
        return span;
    }
    /* A kernel zeroes it, so on a CPU each page is first touched by the thread that will use it. */
    const HeatBox words = heat_box_of_size(span.bytes / (int64_t)sizeof(double), 1, 1);
    HEAT_LAUNCH(device, fill, &(HeatFillArgs){.value = 0}, words, .to = HEAT_AS(double, span));
    heat_device_follow(device, HEAT_QUEUE_HALO, HEAT_QUEUE_MAIN);
    return span;
}

void heat_device_free(HeatDevice *device, HeatSpan *span)
{
    if (span->handle) {
        for (int queue = 0; queue < HEAT_QUEUE_COUNT; queue++) {
            heat_device_wait(device, queue);
        }
        device->backend->release(device, span->handle);
        device->bytes -= span->bytes;
    }
    *span = (HeatSpan){0};
}

void heat_device_free_all(HeatDevice *device, HeatSpan *const *spans)
{
    for (; *spans; spans++) {
        heat_device_free(device, *spans);
    }
}

HeatSpan heat_device_duplicate(HeatDevice *device, const void *from, int64_t bytes)
{
    const HeatSpan span = heat_device_allocate(device, bytes);
    heat_device_write(device, span, from, bytes);
    return span;
}

HeatSpan heat_device_staging(HeatDevice *device, int64_t bytes)
{
    if (device->staging.bytes < bytes) {
        heat_device_free(device, &device->staging);
        device->staging = heat_device_allocate(device, bytes);
    }
    return device->staging;
}

void *heat_device_allocate_pinned(HeatDevice *device, int64_t bytes)
{
    if (!is_sound(device)) {
        return NULL;
    }
    bytes = heat_most(bytes, 1);
    void *memory = device->backend->allocate_pinned
                       ? device->backend->allocate_pinned(device, bytes)
                       : malloc((size_t)bytes);
    if (!memory) {
        heat_error_record(&device->error, HEAT_FAILED, "out of pinned host memory: %.1f MiB",
                          (double)bytes / 0x1p20);
    }
    return memory;
}

void heat_device_free_pinned(HeatDevice *device, void *memory)
{
    if (memory && device->backend->release_pinned) {
        device->backend->release_pinned(device, memory);
    } else {
        free(memory);
    }
}

void heat_device_upload(HeatDevice *device, HeatQueue queue, HeatSpan to, const void *from,
                        int64_t bytes)
{
    if (is_sound(device) && bytes > 0) {
        device->backend->upload(device, queue, to, from, bytes);
    }
}

void heat_device_download(HeatDevice *device, HeatQueue queue, void *to, HeatSpan from,
                          int64_t bytes)
{
    if (is_sound(device) && bytes > 0) {
        device->backend->download(device, queue, to, from, bytes);
    }
}

HeatStatus heat_device_write(HeatDevice *device, HeatSpan to, const void *from, int64_t bytes)
{
    heat_device_upload(device, HEAT_QUEUE_MAIN, to, from, bytes);
    return heat_device_wait(device, HEAT_QUEUE_MAIN);
}

HeatStatus heat_device_read(HeatDevice *device, void *to, HeatSpan from, int64_t bytes)
{
    heat_device_download(device, HEAT_QUEUE_MAIN, to, from, bytes);
    return heat_device_wait(device, HEAT_QUEUE_MAIN);
}

HeatStatus heat_device_fetch(HeatDevice *device, void *to, HeatSpan from, int64_t bytes,
                             HeatError *error)
{
    if (bytes > 0 && !device->backend->fetch(device, to, from, bytes)) {
        return heat_fail(error, HEAT_FAILED, "cannot copy from %s", device->info.name);
    }
    return HEAT_OK;
}

void heat_device_follow(HeatDevice *device, HeatQueue queue, HeatQueue other)
{
    if (is_sound(device) && device->backend->follow) {
        device->backend->follow(device, queue, other);
    }
}

void heat_device_flush(HeatDevice *device)
{
    if (is_sound(device) && device->backend->flush) {
        device->backend->flush(device);
    }
}

HeatStatus heat_device_wait(HeatDevice *device, HeatQueue queue)
{
    if (is_sound(device) && device->backend->wait) {
        device->backend->wait(device, queue);
    }
    return device->error.status;
}

bool heat_device_is_busy(HeatDevice *device, HeatQueue queue)
{
    return is_sound(device) && device->backend->is_busy && device->backend->is_busy(device, queue);
}

bool heat_device_record(HeatDevice *device)
{
    if (!is_sound(device) || !device->backend->record) {
        return false;
    }
    device->backend->record(device);
    return is_sound(device);
}

void *heat_device_end_recording(HeatDevice *device)
{
    return device->backend->end_recording(device);
}

void heat_device_replay(HeatDevice *device, void *recording)
{
    if (is_sound(device)) {
        device->backend->replay(device, recording);
    }
}

void heat_device_free_recording(HeatDevice *device, void *recording)
{
    if (recording) {
        device->backend->free_recording(device, recording);
    }
}
