/* A device: memory and queues, whatever the programming model. launch.h runs kernels on it.
 *
 * Errors are sticky. After the first, calls do nothing, and heat_device_wait reports it. So a
 * solver launches its kernels as the textbook writes them, and asks once. */
#ifndef HEAT_DEVICE_H
#define HEAT_DEVICE_H

#include "base/status.h"
#include "offload/kernels/kernel.h"
#include "offload/ranges.h"

HEAT_BEGIN_C

typedef struct HeatBackend HeatBackend;

/* What a back end knows of a device before opening it. */
typedef struct {
    char name[96];
    char pci[16];          /* "0000:4e:00.0", or empty */
    int64_t free_bytes;    /* known once it is open; 0 where the model cannot tell */
    int multiprocessors;   /* of a GPU: its SMs or compute units; 0 where the model cannot tell */
    bool is_gpu;           /* else kernels run on the host's cores */
    bool is_host_memory;   /* the host can read its arrays: a CPU or an APU */
    bool has_raw_pointers; /* its arrays have addresses that a GPU-aware MPI could take */
    bool is_asynchronous;  /* a launch returns before the kernel ends */
    bool has_lone_threads; /* once it is open: a bad build leaves its teams one thread each */
    enum HeatVendor {
        HEAT_VENDOR_NONE,
        HEAT_VENDOR_NVIDIA,
        HEAT_VENDOR_AMD,
        HEAT_VENDOR_INTEL
    } vendor;
} HeatDeviceInfo;

/* Work on one queue runs in order. The halo's queue overtakes the main one where it can. */
typedef enum {
    HEAT_QUEUE_MAIN,
    HEAT_QUEUE_HALO,
    HEAT_QUEUE_COUNT
} HeatQueue;

typedef struct {
    const HeatBackend *backend;
    void *context; /* the back end's own */
    int index;
    int threads; /* of the host, for this rank */
    HeatDeviceInfo info;
    int64_t bytes, peak_bytes;           /* allocated */
    HeatSpan partials[HEAT_QUEUE_COUNT]; /* of reductions under way */
    HeatSpan staging;                    /* dense parts on their way to or from the host */
    HeatRanges ranges;
    HeatError error;
} HeatDevice;

/* ---- Finding a device ---- */

/* The back ends of this build, `cpu` first; NULL past the last. */
const HeatBackend *heat_backend_at(int index);
const char *heat_backend_name(const HeatBackend *backend);

/* How many devices this process sees; `cpu` has one. With none, `why` says what is missing. */
int heat_backend_count_devices(const HeatBackend *backend, HeatError *why);
HeatDeviceInfo heat_backend_describe(const HeatBackend *backend, int index);

/* Bind the process first: the host's threads start here. Close the device even after a failure. */
HeatStatus heat_device_open(const HeatBackend *backend, int index, int threads, HeatDevice *device,
                            HeatError *error);
void heat_device_close(HeatDevice *device);

/* A launch over fewer points than this takes hardly less time. */
static inline int64_t heat_device_least_points(const HeatDevice *device)
{
    return device->info.is_gpu ? 1 << 14 : 1 << 11;
}

/* ---- Memory ---- */

/* Zeroed, and aligned to 256 bytes. On failure the handle is NULL. */
HeatSpan heat_device_allocate(HeatDevice *device, int64_t bytes);
void heat_device_free(HeatDevice *device, HeatSpan *span);

/* The same for any number of HeatSpan *. */
#define HEAT_FREE_ALL(device, ...) heat_device_free_all(device, (HeatSpan *[]){__VA_ARGS__, NULL})
void heat_device_free_all(HeatDevice *device, HeatSpan *const *spans);

/* For memory that one can do without: it holds anything, and a NULL handle is no failure. */
HeatSpan heat_device_try_allocate(HeatDevice *device, int64_t bytes);

/* A new array that holds a copy of the host's `bytes`. */
HeatSpan heat_device_duplicate(HeatDevice *device, const void *from, int64_t bytes);

/* The same two for an array of `count` items. */
#define HEAT_ALLOCATE(device, Item, count) \
    HEAT_AS(Item, heat_device_allocate(device, (count) * (int64_t)sizeof(Item)))
#define HEAT_DUPLICATE(device, Item, from, count) \
    HEAT_AS(Item, heat_device_duplicate(device, from, (count) * (int64_t)sizeof(Item)))

/* The device's own array for a part on its way to or from the host, until the next call. */
HeatSpan heat_device_staging(HeatDevice *device, int64_t bytes);

/* Host memory that the device copies to and from at full speed. */
void *heat_device_allocate_pinned(HeatDevice *device, int64_t bytes);
void heat_device_free_pinned(HeatDevice *device, void *memory);

/* Queued: leave the host's side alone until the queue has been waited for. */
void heat_device_upload(HeatDevice *device, HeatQueue queue, HeatSpan to, const void *from,
                        int64_t bytes);
void heat_device_download(HeatDevice *device, HeatQueue queue, void *to, HeatSpan from,
                          int64_t bytes);

/* The same on the main queue, and heat_device_wait. */
HeatStatus heat_device_write(HeatDevice *device, HeatSpan to, const void *from, int64_t bytes);
HeatStatus heat_device_read(HeatDevice *device, void *to, HeatSpan from, int64_t bytes);

/* Downloads at once, beside the queues. Unlike all else here, any thread may call it. */
HeatStatus heat_device_fetch(HeatDevice *device, void *to, HeatSpan from, int64_t bytes,
                             HeatError *error);

/* Only where info.has_raw_pointers. */
static inline void *heat_span_pointer(HeatSpan span)
{
    return span.handle ? (char *)span.handle + span.offset : NULL;
}

static inline HeatSpan heat_span_add(HeatSpan span, int64_t bytes)
{
    span.offset += bytes;
    return span;
}

/* Passes the device's failure, if it has one, on to `error`. */
HeatStatus heat_device_report(const HeatDevice *device, HeatError *error);

/* ---- Order ---- */

/* Later work on `queue` starts after what `other` holds now. The host does not wait. */
void heat_device_follow(HeatDevice *device, HeatQueue queue, HeatQueue other);

/* Sets what the queues hold going, before the host turns to other work. A back end may otherwise
 * keep launches back until they are waited for. */
void heat_device_flush(HeatDevice *device);

/* Waits for the queue to drain. Returns the device's status; the message is in device->error. */
HeatStatus heat_device_wait(HeatDevice *device, HeatQueue queue);

/* Whether the queue is known to be still at work. */
bool heat_device_is_busy(HeatDevice *device, HeatQueue queue);

/* ---- Recordings: many launches for the price of one ---- */

/* Starts to record launches instead of running them. False where the model cannot. Until the end,
 * nothing may wait, allocate or touch host memory, and the main queue must follow the other last.
 */
bool heat_device_record(HeatDevice *device);
void *heat_device_end_recording(HeatDevice *device);

/* Runs a recording on the main queue. */
void heat_device_replay(HeatDevice *device, void *recording);
void heat_device_free_recording(HeatDevice *device, void *recording);

HEAT_END_C

#endif
