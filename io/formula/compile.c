/* The operand that needs the deeper stack goes first (Sethi and Ullman, 1970), so that a formula
 * needs hundreds of terms in a balanced tree to fill the machine's. */
#include "io/formula/compile.h"

#include "io/formula.h"
#include "io/formula/postfix.h"

#include <stdlib.h>

typedef struct Node {
    HeatInstruction step; /* a leaf loads */
    struct Node *operands[3];
    unsigned uses;
    int need; /* of the stack, below the accumulator */
} Node;

typedef struct {
    HeatCode *code;
    HeatParts *parts;
    HeatError *error;
} Compiler;

static void put(const Compiler *compiler, HeatInstruction step)
{
    HeatCode *code = compiler->code;
    if (code->length == 1 << 28) {
        heat_error_record(compiler->error, HEAT_FAILED, "out of host memory for a formula");
    } else if (HEAT_RESERVE(code->instructions, code->capacity, code->length + 1,
                            compiler->error)) {
        code->instructions[code->length++] = step;
    }
}

static HeatInstruction load_number(double number)
{
    return (HeatInstruction){HEAT_OP_LOAD, HEAT_FROM_NUMBER, .number = number};
}

static HeatInstruction load_variable(unsigned variable)
{
    return (HeatInstruction){HEAT_OP_LOAD,
                             variable == HEAT_USES_T             ? HEAT_FROM_TIME
                             : variable == HEAT_USES_TEMPERATURE ? HEAT_FROM_TEMPERATURE
                                                                 : HEAT_FROM_COLUMN,
                             .index = __builtin_ctz(variable)};
}

static bool is_leaf(const Node *node)
{
    return node->step.operation == HEAT_OP_LOAD;
}

/* ---- The tree ---- */

/* A leaf that comes second is read where it is. */
static void order_operands(Node *node)
{
    Node *first = node->operands[0];
    Node *second = node->operands[1];
    if (second && (second->need > first->need || (is_leaf(first) && !is_leaf(second)))) {
        node->operands[0] = second;
        node->operands[1] = first;
        node->step.is_swapped = !node->step.is_swapped;
    }
    for (int n = 0; n < 3 && node->operands[n]; n++) {
        const bool is_read = n == 1 && !node->operands[2] && is_leaf(node->operands[1]);
        node->need = (int)heat_most(node->need, is_read ? 0 : node->operands[n]->need + n);
    }
}

static Node make_node(const HeatPostfixStep *step, Node **operands)
{
    if (step->operands == 0) {
        return step->name
                   ? (Node){load_variable(step->name->variable), .uses = step->name->variable}
                   : (Node){.step = load_number(step->number)};
    }
    Node node = {.step = {.operation = (uint8_t)step->operation}};
    for (int n = 0; n < step->operands; n++) { /* a choice is stacked from its end */
        node.operands[n] = operands[step->operands == 3 ? 2 - n : n];
        node.uses |= operands[n]->uses;
    }
    const double a = operands[0]->step.number;
    const double b = operands[step->operands > 1]->step.number;
    if (!node.uses) {
        return (Node){.step =
                          load_number(step->operands < 3 ? heat_apply(node.step.operation, a, b)
                                                         : operands[a != 0 ? 1 : 2]->step.number)};
    }
    if (step->operation == HEAT_OP_POW && !operands[1]->uses && b == 2) {
        node.step.operation = HEAT_OP_SQUARE;
        node.operands[1] = NULL;
    }
    order_operands(&node);
    return node;
}

/* ---- The program ---- */

static void emit(const Compiler *compiler, const Node *node)
{
    HeatInstruction step = node->step;
    for (int n = 0; n < 3 && node->operands[n]; n++) {
        const Node *operand = node->operands[n];
        if (n == 1 && !node->operands[2] && is_leaf(operand)) {
            step = operand->step;
            step.operation = node->step.operation;
            step.is_swapped = node->step.is_swapped;
        } else {
            emit(compiler, operand);
            step.operand = n > 0 ? HEAT_FROM_STACK : HEAT_FROM_NUMBER;
            step.is_swapped = node->step.is_swapped != (n == 1); /* the second is now on top */
        }
    }
    put(compiler, step);
}

static void hoist_parts(const Compiler *compiler, Node *node)
{
    HeatParts *parts = compiler->parts;
    if (!is_leaf(node) && !(node->uses & ~(unsigned)HEAT_USES_SPACE) &&
        parts->count < HEAT_MOST_PARTS) {
        parts->starts[parts->count] = compiler->code->length;
        emit(compiler, node);
        put(compiler, (HeatInstruction){.operation = HEAT_OP_END});
        *node = (Node){.step = {HEAT_OP_LOAD, HEAT_FROM_COLUMN, .index = 3 + parts->count++}};
    }
    for (int n = 0; n < 3 && node->operands[n]; n++) {
        hoist_parts(compiler, node->operands[n]);
    }
}

static void emit_formula(const Compiler *compiler, const HeatPostfix *postfix, int32_t *start)
{
    Node *nodes = heat_allocate((size_t)postfix->length, sizeof *nodes, compiler->error);
    Node **stack = (Node **)heat_allocate((size_t)postfix->length, sizeof *stack, compiler->error);
    for (int n = 0, depth = 0; nodes && stack && n < postfix->length; n++) {
        depth -= postfix->program[n].operands;
        nodes[n] = make_node(&postfix->program[n], &stack[depth]);
        stack[depth++] = &nodes[n];
    }
    if (nodes && stack) {
        Node *root = &nodes[postfix->length - 1];
        if (root->need > HEAT_PROGRAM_DEPTH) {
            heat_error_record(compiler->error, HEAT_BAD_INPUT,
                              "a formula on a surface may keep at most %d results waiting: "
                              "simplify its nested conditions",
                              HEAT_PROGRAM_DEPTH);
        }
        if (compiler->parts) {
            hoist_parts(compiler, root);
        }
        *start = compiler->code->length;
        emit(compiler, root);
    }
    free(nodes);
    free((void *)stack);
}

static void emit_table(const Compiler *compiler, const HeatTable *table, unsigned variable)
{
    put(compiler, load_variable(variable));
    if (table->period > 0) {
        put(compiler, (HeatInstruction){HEAT_OP_MOD, .number = table->period});
    }
    put(compiler, (HeatInstruction){table->is_held ? HEAT_OP_HELD : HEAT_OP_LINEAR,
                                    .index = (int32_t)table->count});
    for (int64_t n = 0; n < table->count; n++) {
        put(compiler, load_number(table->at[n]));
        put(compiler, load_number(table->values[n]));
    }
}

HeatStatus heat_code_add(HeatCode *code, const HeatExpression *expression, HeatParts *parts,
                         int32_t *start, HeatError *error)
{
    const Compiler compiler = {code, parts, error};
    *start = code->length;
    if (expression->table) {
        emit_table(&compiler, expression->table, expression->uses);
    } else if (!expression->uses) {
        put(&compiler, load_number(expression->value));
    } else {
        HeatFormula *formula = NULL;
        HEAT_TRY(heat_formula_create(expression, &formula, error));
        emit_formula(&compiler, heat_formula_postfix(formula), start);
        heat_formula_destroy(formula);
    }
    put(&compiler, (HeatInstruction){.operation = HEAT_OP_END});
    return error->status;
}
