/* A formula or a table as a program for any device, with the same bits on all.
 *
 * The machine has an accumulator, and a stack below it that shifts, so that a GPU can keep it in
 * registers. All threads take the same branches. io/formula/compile.h writes the programs. */
#ifndef HEAT_PROGRAM_H
#define HEAT_PROGRAM_H

#include "base/elementary.h"

enum {
    HEAT_PROGRAM_DEPTH = 8
};

// clang-format off
typedef enum {
    HEAT_OP_END, HEAT_OP_LOAD,
    HEAT_OP_CHOOSE,               /* accumulator ? operand : the next on the stack */
    HEAT_OP_LINEAR, HEAT_OP_HELD, /* a table, whose arguments and values follow in pairs */

    /* Of the accumulator and the operand. */
    HEAT_OP_ADD, HEAT_OP_SUBTRACT, HEAT_OP_MULTIPLY, HEAT_OP_DIVIDE, HEAT_OP_POW, HEAT_OP_MOD,
    HEAT_OP_MIN, HEAT_OP_MAX, HEAT_OP_HYPOT, HEAT_OP_ATAN2, HEAT_OP_AND, HEAT_OP_OR, HEAT_OP_LESS,
    HEAT_OP_AT_MOST, HEAT_OP_GREATER, HEAT_OP_AT_LEAST, HEAT_OP_EQUAL, HEAT_OP_UNEQUAL,

    /* Of the accumulator alone. */
    HEAT_OP_SQUARE, HEAT_OP_SQRT, HEAT_OP_ABS, HEAT_OP_SIGN, HEAT_OP_FLOOR, HEAT_OP_CEIL,
    HEAT_OP_RINT, HEAT_OP_EXP, HEAT_OP_LOG, HEAT_OP_LOG2, HEAT_OP_LOG10, HEAT_OP_SIN, HEAT_OP_COS,
    HEAT_OP_TAN, HEAT_OP_ASIN, HEAT_OP_ACOS, HEAT_OP_ATAN, HEAT_OP_SINH, HEAT_OP_COSH, HEAT_OP_TANH,
    HEAT_OP_ASINH, HEAT_OP_ACOSH, HEAT_OP_ATANH, HEAT_OP_ERF, HEAT_OP_ERFC
} HeatOperation;
// clang-format on

typedef enum {
    HEAT_FROM_NUMBER,
    HEAT_FROM_STACK,
    HEAT_FROM_COLUMN, /* of the place: x, y, z, and then what else depends on place alone */
    HEAT_FROM_TIME,
    HEAT_FROM_TEMPERATURE
} HeatOperand;

typedef struct {
    uint8_t operation, operand;
    uint8_t is_swapped; /* its two values change places */
    int32_t index;      /* the column; or a table's count of points */
    double number;
} HeatInstruction;

/* The functions that few formulas have. */
HEAT_INLINE double heat_apply_rare(int operation, double a, double b)
{
    const double size = fabs(a);
    switch (operation) {
    case HEAT_OP_ATAN2:
    case HEAT_OP_ATAN:
    case HEAT_OP_ASIN:
    case HEAT_OP_ACOS:
        b = operation == HEAT_OP_ATAN2  ? b
            : operation == HEAT_OP_ATAN ? 1
                                        : sqrt((1 - a) * (1 + a));
        return heat_atan2(operation == HEAT_OP_ACOS ? b : a, operation == HEAT_OP_ACOS ? a : b);
    case HEAT_OP_SINH:
    case HEAT_OP_COSH:
    case HEAT_OP_TANH:
        b = heat_exp(size);
        if (operation == HEAT_OP_COSH) {
            return (b + 1 / b) / 2;
        }
        b = size < 1e-3 ? size + size * size * size / (operation == HEAT_OP_SINH ? 6 : -3)
            : operation == HEAT_OP_SINH ? (b - 1 / b) / 2
                                        : 1 - 2 / (b * b + 1);
        return a < 0 ? -b : b;
    case HEAT_OP_ASINH:
    case HEAT_OP_ACOSH:
    case HEAT_OP_ATANH:
        b = heat_log(operation == HEAT_OP_ASINH   ? size + sqrt(a * a + 1)
                     : operation == HEAT_OP_ACOSH ? a + sqrt(a - 1) * sqrt(a + 1)
                                                  : sqrt((1 + size) / (1 - size)));
        if (size < 1e-3 && operation != HEAT_OP_ACOSH) {
            b = size + size * size * size / (operation == HEAT_OP_ASINH ? -6 : 3);
        }
        return a < 0 ? -b : b;
    default:
        return heat_erf(a, operation == HEAT_OP_ERFC);
    }
}

HEAT_INLINE double heat_apply(int operation, double a, double b)
{
    // clang-format off
    switch (operation) {
    case HEAT_OP_ADD:      return a + b;
    case HEAT_OP_SUBTRACT: return a - b;
    case HEAT_OP_MULTIPLY: return a * b;
    case HEAT_OP_DIVIDE:   return a / b;
    case HEAT_OP_POW:      return heat_pow(a, b);
    case HEAT_OP_MOD:      return a - b * floor(a / b);
    case HEAT_OP_MIN:      return -heat_max_or_nan(-a, -b);
    case HEAT_OP_MAX:      return heat_max_or_nan(a, b);
    case HEAT_OP_HYPOT:    return sqrt(a * a + b * b);
    case HEAT_OP_AND:      return a != 0 && b != 0;
    case HEAT_OP_OR:       return a != 0 || b != 0;
    case HEAT_OP_LESS:     return a < b;
    case HEAT_OP_AT_MOST:  return a <= b;
    case HEAT_OP_GREATER:  return a > b;
    case HEAT_OP_AT_LEAST: return a >= b;
    case HEAT_OP_EQUAL:    return a == b;
    case HEAT_OP_UNEQUAL:  return a != b;
    case HEAT_OP_SQUARE:   return a * a;
    case HEAT_OP_SQRT:     return sqrt(a);
    case HEAT_OP_ABS:      return fabs(a);
    case HEAT_OP_SIGN:     return a > 0 ? 1 : a < 0 ? -1 : a;
    case HEAT_OP_FLOOR:    return floor(a);
    case HEAT_OP_CEIL:     return -floor(-a);
    case HEAT_OP_RINT:     return rint(a);
    case HEAT_OP_EXP:      return heat_exp(a);
    case HEAT_OP_LOG:      return heat_log(a);
    case HEAT_OP_LOG2:
    case HEAT_OP_LOG10:
        a = heat_log_parts(a, &b);
        return (b + a / HEAT_LN2) * (operation == HEAT_OP_LOG2 ? 1 : 0.3010299956639812);
    case HEAT_OP_SIN:
    case HEAT_OP_COS:      return heat_sine(a, operation == HEAT_OP_COS);
    case HEAT_OP_TAN:      return heat_sine(a, 0) / heat_sine(a, 1);
    default:               return heat_apply_rare(operation, a, b);
    }
    // clang-format on
}

HEAT_INLINE double heat_look_up(HEAT_GLOBAL const HeatInstruction *pairs, int64_t count,
                                bool is_held, double u)
{
    int64_t below = 0;
    for (int64_t above = count; above - below > 1;) {
        const int64_t middle = (below + above) / 2;
        below = pairs[2 * middle].number <= u ? middle : below;
        above = below == middle ? above : middle;
    }
    pairs += 2 * below;
    if (is_held || below == count - 1 || u < pairs[0].number) {
        return pairs[1].number;
    }
    const double share = (u - pairs[0].number) / (pairs[2].number - pairs[0].number);
    return pairs[1].number + share * (pairs[3].number - pairs[1].number);
}

/* Column n of the place is columns[n * stride]. */
HEAT_INLINE double heat_program_run(HEAT_GLOBAL const HeatInstruction *code,
                                    HEAT_GLOBAL const double *columns, int64_t stride, double time,
                                    double temperature)
{
    double top = 0;
    double stack[HEAT_PROGRAM_DEPTH] = {0};
    for (HeatInstruction step = *code++; step.operation != HEAT_OP_END; step = *code++) {
        const double operand = step.operand == HEAT_FROM_NUMBER   ? step.number
                               : step.operand == HEAT_FROM_STACK  ? stack[0]
                               : step.operand == HEAT_FROM_COLUMN ? columns[step.index * stride]
                               : step.operand == HEAT_FROM_TIME   ? time
                                                                  : temperature;
        int pops = step.operand == HEAT_FROM_STACK;
        if (step.operation >= HEAT_OP_ADD) {
            top = heat_apply(step.operation, step.is_swapped ? operand : top,
                             step.is_swapped ? top : operand);
        } else if (step.operation == HEAT_OP_LOAD) {
            HEAT_UNROLL
            for (int n = HEAT_PROGRAM_DEPTH - 1; n > 0; n--) {
                stack[n] = stack[n - 1];
            }
            stack[0] = top;
            top = operand;
        } else if (step.operation == HEAT_OP_CHOOSE) {
            top = (top == 0) == (step.is_swapped != 0) ? operand : stack[1];
            pops++;
        } else {
            top = heat_look_up(code, step.index, step.operation == HEAT_OP_HELD, top);
            code += 2 * (int64_t)step.index;
        }
        for (; pops > 0; pops--) {
            HEAT_UNROLL
            for (int n = 1; n < HEAT_PROGRAM_DEPTH; n++) {
                stack[n - 1] = stack[n];
            }
        }
    }
    return top;
}

#endif
