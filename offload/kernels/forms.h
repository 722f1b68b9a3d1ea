/* The kernels that a solve spends its time in come in forms, which find the same conductances in
 * different ways. Each is a family, whose body sees the form as a constant. */
#ifndef HEAT_KERNELS_FORMS_H
#define HEAT_KERNELS_FORMS_H

#include "offload/kernels/kernel.h"

typedef enum {
    HEAT_FORM_2D, /* these two look them up in the table */
    HEAT_FORM_3D,
    HEAT_FORM_PAIR,  /* two materials, on a CPU: its vectors multiply faster than they gather */
    HEAT_FORM_SOLID, /* one material, which needs no arrays */
    HEAT_FORM_FACES  /* the table holds one for each face */
} HeatForm;

/* Makes the kernels family_2d, … */
#define HEAT_DEFINE_FORMS(family)                      \
    HEAT_FORM(family##_2d, family, HEAT_FORM_2D)       \
    HEAT_FORM(family##_3d, family, HEAT_FORM_3D)       \
    HEAT_FORM(family##_pair, family, HEAT_FORM_PAIR)   \
    HEAT_FORM(family##_solid, family, HEAT_FORM_SOLID) \
    HEAT_FORM(family##_faces, family, HEAT_FORM_FACES)

HEAT_INLINE int heat_form_sides(int form)
{
    return form == HEAT_FORM_2D ? 4 : 6;
}

HEAT_INLINE uint32_t heat_float_bits(float value)
{
#ifdef __OPENCL_VERSION__
    return as_uint(value);
#else
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
#endif
}

HEAT_INLINE float heat_float_of_bits(uint32_t bits)
{
#ifdef __OPENCL_VERSION__
    return as_float(bits);
#else
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
#endif
}

/* These two give exactly `first` for kind 0, `second` for kind 1, and 0 for any other. Of a choice,
 * a compiler would make a branch. Each takes the fewest vector instructions for its type. */
HEAT_INLINE float heat_float_of_pair(float first, float second, int32_t kind)
{
    return heat_float_of_bits((heat_float_bits(first) & -(uint32_t)(kind == 0)) |
                              (heat_float_bits(second) & -(uint32_t)(kind == 1)));
}

/* Neither may be negative. */
HEAT_INLINE double heat_double_of_pair(double first, double second, uint8_t kind)
{
    const double sign = (int8_t)((kind == 0) - (kind == 1));
    return sign * first > sign * -second ? sign * first : sign * -second;
}

/* The same for a face, from one axis's part of a table. */
#define HEAT_FACE_OF_PAIR(Real, part, width, kind, other)                        \
    heat_##Real##_of_pair(heat_##Real##_of_pair((part)[0], (part)[width], kind), \
                          heat_##Real##_of_pair((part)[1], (part)[(width) + 1], kind), other)

#endif
