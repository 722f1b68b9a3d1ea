#include "decomposition/backends.h"

#include "base/text.h"

#include <strings.h>

/* Every back end that a build can have, and whose GPUs it drives, the likeliest first. */
static const struct {
    const char *name;
    enum HeatVendor vendors[3];
} models[] = {
    {"cuda", {HEAT_VENDOR_NVIDIA}},
    {"openmp", {HEAT_VENDOR_AMD, HEAT_VENDOR_NVIDIA, HEAT_VENDOR_INTEL}},
    {"hip", {HEAT_VENDOR_AMD}},
    {"sycl", {HEAT_VENDOR_INTEL, HEAT_VENDOR_NVIDIA, HEAT_VENDOR_AMD}},
    {"cpu", {HEAT_VENDOR_NONE}},
    {"kokkos", {HEAT_VENDOR_NVIDIA, HEAT_VENDOR_AMD, HEAT_VENDOR_INTEL}},
    {"raja", {HEAT_VENDOR_NVIDIA}},
    {"openacc", {HEAT_VENDOR_NVIDIA, HEAT_VENDOR_AMD}},
    {"opencl", {HEAT_VENDOR_NVIDIA, HEAT_VENDOR_AMD, HEAT_VENDOR_INTEL}},
};

enum {
    PREFERRED_COUNT = 4 /* the first models: `auto` takes each for its likeliest vendor */
};

static int find_model(const char *name)
{
    for (int n = 0; n < HEAT_LENGTH(models); n++) {
        if (strcasecmp(name, models[n].name) == 0) {
            return n;
        }
    }
    return -1;
}

static HeatStatus refuse(const char *name, HeatError *error)
{
    HeatText built = {0};
    for (int n = 0; heat_backend_at(n); n++) {
        heat_text_add(&built, ", %s", heat_backend_name(heat_backend_at(n)));
    }
    heat_error_record(error, HEAT_BAD_INPUT, "--backend %s: %s; choose from auto%s", name,
                      find_model(name) < 0 ? "there is no such back end"
                                           : "this build lacks it (CMake says why)",
                      heat_text_get(&built));
    heat_text_free(&built);
    return HEAT_BAD_INPUT;
}

bool heat_backends_is_auto(const char *name)
{
    return !name || strcasecmp(name, "auto") == 0;
}

const HeatBackend *heat_backends_find(const char *name)
{
    for (int n = 0; heat_backend_at(n); n++) {
        if (strcasecmp(name, heat_backend_name(heat_backend_at(n))) == 0) {
            return heat_backend_at(n);
        }
    }
    return NULL;
}

const char *heat_backends_preferred(int index)
{
    return index < PREFERRED_COUNT ? models[index].name : NULL;
}

HeatStatus heat_backends_list_devices(const char *name, HeatDeviceList *devices, HeatError *error)
{
    devices->count = 0;
    const HeatBackend *backend = heat_backends_find(name);
    if (!backend) {
        return refuse(name, error);
    }
    if (backend == heat_backend_at(0)) {
        return HEAT_OK;
    }
    HeatError why = {0};
    const int count = heat_backend_count_devices(backend, &why);
    if (count < 1) {
        return heat_fail(error, HEAT_BAD_INPUT, "--backend %s finds no device%s%.800s", name,
                         *why.message ? ": " : "", why.message);
    }
    for (int index = 0; index < count && devices->count < HEAT_MAX_DEVICES; index++) {
        const HeatDeviceInfo info = heat_backend_describe(backend, index);
        const bool has_gpus = devices->count > 0 && devices->info[0].is_gpu;
        if (info.is_gpu && !has_gpus) {
            devices->count = 0;
        }
        if (info.is_gpu || !has_gpus) {
            devices->index[devices->count] = index;
            devices->info[devices->count++] = info;
        }
    }
    return HEAT_OK;
}

/* The first that has GPUs on the node, and that this build has; or else the first that has GPUs. */
static const char *suit_automatically(hwloc_topology_t node, HeatDeviceList *devices)
{
    for (int n = 0; n < 2 * PREFERRED_COUNT; n++) {
        const char *name = models[n % PREFERRED_COUNT].name;
        if (n >= PREFERRED_COUNT || heat_backends_find(name)) {
            heat_node_list_gpus(node, models[n % PREFERRED_COUNT].vendors[0], devices);
        }
        if (devices->count > 0) {
            return name;
        }
    }
    return "cpu";
}

HeatStatus heat_backends_suit(hwloc_topology_t node, const char *name, const char **chosen,
                              HeatDeviceList *devices, HeatError *error)
{
    devices->count = 0;
    if (heat_backends_is_auto(name)) {
        *chosen = suit_automatically(node, devices);
        return HEAT_OK;
    }
    const int model = find_model(name);
    if (model < 0) {
        return refuse(name, error);
    }
    *chosen = models[model].name;
    const enum HeatVendor *vendors = models[model].vendors;
    for (int n = 0; n < 3 && vendors[n] != HEAT_VENDOR_NONE && devices->count == 0; n++) {
        heat_node_list_gpus(node, vendors[n], devices);
    }
    if (devices->count == 0 && vendors[0] != HEAT_VENDOR_NONE) {
        return heat_fail(error, HEAT_BAD_INPUT, "--backend %s: the node has no GPU that it can use",
                         name);
    }
    return HEAT_OK;
}
