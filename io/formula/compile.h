/* Writes the programs of base/program.h. Nothing here is collective. */
#ifndef HEAT_FORMULA_COMPILE_H
#define HEAT_FORMULA_COMPILE_H

#include "base/case.h"
#include "base/program.h"
#include "base/status.h"

enum {
    HEAT_MOST_PARTS = 4
};

/* Any number of programs, end to end. Start with {0}, and free `instructions`. */
typedef struct {
    HeatInstruction *instructions;
    int32_t length;
    int64_t capacity;
} HeatCode;

/* What depends on place alone, to be evaluated once: part n is column 3 + n. */
typedef struct {
    int count;
    int32_t starts[HEAT_MOST_PARTS]; /* of their programs, which read x, y and z */
} HeatParts;

/* Adds a program, and sets where it starts. With no `parts` it reads only x, y and z. */
HeatStatus heat_code_add(HeatCode *code, const HeatExpression *expression, HeatParts *parts,
                         int32_t *start, HeatError *error);

#endif
