/* The back ends of this build. */
#include "offload/backends/backend.h"

static const HeatBackend *const backends[] = {
    &heat_backend_cpu,
#ifdef HEAT_HAVE_OPENMP
    &heat_backend_openmp,
#endif
#if defined(HEAT_HAVE_CUDA) || defined(HEAT_HAVE_HIP)
    &heat_backend_gpu,
#endif
#ifdef HEAT_HAVE_SYCL
    &heat_backend_sycl,
#endif
#ifdef HEAT_HAVE_KOKKOS
    &heat_backend_kokkos,
#endif
#ifdef HEAT_HAVE_RAJA
    &heat_backend_raja,
#endif
#ifdef HEAT_HAVE_OPENACC
    &heat_backend_openacc,
#endif
#ifdef HEAT_HAVE_OPENCL
    &heat_backend_opencl,
#endif
    NULL,
};

const HeatBackend *heat_backend_at(int index)
{
    return index < HEAT_LENGTH(backends) ? backends[index] : NULL;
}

const char *heat_backend_name(const HeatBackend *backend)
{
    return backend->name;
}

int heat_backend_count_devices(const HeatBackend *backend, HeatError *why)
{
    return backend->count_devices(why);
}

HeatDeviceInfo heat_backend_describe(const HeatBackend *backend, int index)
{
    return backend->describe(index);
}
