/* The few words in which C, C++, CUDA, HIP and OpenCL C differ. Code that is written with them
 * compiles for the host and for every device. */
#ifndef HEAT_PORTABLE_H
#define HEAT_PORTABLE_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef long int64_t;
typedef ulong uint64_t;
typedef int int32_t;
typedef uint uint32_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef char int8_t;
typedef uchar uint8_t;
#define fabsf fabs
#define fmaf fma
#define fmaxf fmax
#define fminf fmin
#define sqrtf sqrt
#define HEAT_GLOBAL __global
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#define HEAT_GLOBAL
#endif

#if defined(__CUDACC__) || defined(__HIPCC__)
#define HEAT_INLINE static inline __host__ __device__ __attribute__((always_inline))
#else
#define HEAT_INLINE static inline __attribute__((always_inline))
#endif

/* Before a loop of constant length, so that the arrays it indexes can live in registers. */
#if defined(__clang__) || defined(__CUDA_ARCH__) || defined(__OPENCL_VERSION__)
#define HEAT_UNROLL _Pragma("unroll")
#define HEAT_NO_UNROLL _Pragma("unroll 1")
#define HEAT_UNROLL_BY_4 _Pragma("unroll 4")
#elif defined(__GNUC__) && !defined(__CUDACC__) && !defined(__NVCOMPILER)
#define HEAT_UNROLL _Pragma("GCC unroll 32")
#define HEAT_NO_UNROLL _Pragma("GCC unroll 1")
#define HEAT_UNROLL_BY_4
#else
#define HEAT_UNROLL
#define HEAT_NO_UNROLL
#define HEAT_UNROLL_BY_4
#endif

/* A hint that an address will be read soon. */
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
#define HEAT_NVCC_DEVICE
#endif
#if defined(HEAT_NVCC_DEVICE) || (defined(__NVPTX__) && defined(_OPENMP))
#define HEAT_PREFETCH(address) __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(address))
#else
#define HEAT_PREFETCH(address) (void)(address)
#endif

#ifdef __cplusplus
#define HEAT_BEGIN_C extern "C" {
#define HEAT_END_C }
#else
#define HEAT_BEGIN_C
#define HEAT_END_C
#endif

HEAT_INLINE int64_t heat_least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

HEAT_INLINE int64_t heat_most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* How many parts of `size` cover `count`. */
HEAT_INLINE int64_t heat_parts(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

/* How many of `count` rising numbers, which lie `stride` doubles apart, do not exceed `value`. */
HEAT_INLINE int64_t heat_count_up_to(HEAT_GLOBAL const double *numbers, int64_t count,
                                     int64_t stride, double value)
{
    int64_t below = 0;
    while (below < count) {
        const int64_t middle = (below + count) / 2;
        const bool is_reached = numbers[middle * stride] <= value;
        below = is_reached ? middle + 1 : below;
        count = is_reached ? count : middle;
    }
    return below;
}

/* The larger of two numbers, or NaN if either is one. fmax would drop the NaN. */
HEAT_INLINE double heat_max_or_nan(double a, double b)
{
    return ((a > b) | (a != a)) ? a : b;
}

#endif
