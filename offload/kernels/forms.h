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

/* 1 for kind 0, -1 for kind 1, and 0 for any other. Of a choice, a compiler would make a branch. */
HEAT_INLINE int8_t heat_sign_of_kind(uint8_t kind)
{
    return (int8_t)((kind == 0) - (kind == 1));
}

#define HEAT_LARGER(a, b) ((a) > (b) ? (a) : (b))

/* Exactly `first` for kind 0, `second` for kind 1, and 0 for any other. Neither may be negative. */
#define HEAT_OF_PAIR(Real, fma, first, second, kind) \
    HEAT_LARGER((Real)heat_sign_of_kind(kind) * (first), (Real)heat_sign_of_kind(kind) * -(second))

/* The same for a face, from one axis's part of a table. */
#define HEAT_FACE_OF_PAIR(Real, fma, part, width, kind, other)                       \
    HEAT_OF_PAIR(Real, fma, HEAT_OF_PAIR(Real, fma, (part)[0], (part)[width], kind), \
                 HEAT_OF_PAIR(Real, fma, (part)[1], (part)[(width) + 1], kind), other)

#endif
