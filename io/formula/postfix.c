/* Precedence climbing, with muparser's precedences. */
#include "io/formula/postfix.h"

#include "base/c_locale.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *next;
    HeatPostfix *postfix;
    int depth, deepest; /* of the stack */
} Parser;

enum {
    POWER = 6 /* the one operator that binds to the right, and closer than a sign */
};

static const struct {
    const char *symbol;
    int precedence;
    HeatOperation operation;
    HeatBoundsOperator *bounds;
} operators[] = {
    {"||", 1, HEAT_OP_OR, heat_bounds_or},
    {"&&", 2, HEAT_OP_AND, heat_bounds_and},
    {"<=", 3, HEAT_OP_AT_MOST, heat_bounds_at_most},
    {">=", 3, HEAT_OP_AT_LEAST, heat_bounds_at_least},
    {"==", 3, HEAT_OP_EQUAL, heat_bounds_equal},
    {"!=", 3, HEAT_OP_UNEQUAL, heat_bounds_unequal},
    {"<", 3, HEAT_OP_LESS, heat_bounds_less},
    {">", 3, HEAT_OP_GREATER, heat_bounds_greater},
    {"+", 4, HEAT_OP_ADD, heat_bounds_add},
    {"-", 4, HEAT_OP_SUBTRACT, heat_bounds_subtract},
    {"*", 5, HEAT_OP_MULTIPLY, heat_bounds_multiply},
    {"/", 5, HEAT_OP_DIVIDE, heat_bounds_divide},
    {"^", POWER, HEAT_OP_POW, heat_bounds_pow},
};

static void emit(Parser *parser, HeatPostfixStep step)
{
    HeatPostfix *postfix = parser->postfix;
    HeatPostfixStep *end = postfix->program + postfix->length;
    parser->depth += 1 - step.operands;
    parser->deepest = parser->depth > parser->deepest ? parser->depth : parser->deepest;
    if (step.binary && !end[-1].operands && !end[-1].name && !end[-2].operands && !end[-2].name) {
        const HeatBounds a = heat_bounds_point(end[-2].number);
        const HeatBounds b = heat_bounds_point(end[-1].number);
        end[-2].number = step.binary(&a, &b).lo;
        postfix->length--;
    } else {
        postfix->program[postfix->length++] = step;
    }
}

static void emit_binary(Parser *parser, HeatOperation operation, HeatBoundsOperator *bounds)
{
    emit(parser, (HeatPostfixStep){.operands = 2, .operation = operation, .binary = bounds});
}

static bool take(Parser *parser, const char *symbol)
{
    parser->next += strspn(parser->next, " ");
    const bool is_next = strncmp(parser->next, symbol, strlen(symbol)) == 0;
    parser->next += is_next ? strlen(symbol) : 0;
    return is_next;
}

static void parse_choice(Parser *parser);
static void parse_operators(Parser *parser, int precedence);

static void parse_name(Parser *parser, const HeatFormulaName *name)
{
    if (!take(parser, "(")) {
        emit(parser,
             (HeatPostfixStep){.name = name->variable ? name : NULL, .number = name->constant});
        return;
    }
    parse_choice(parser);
    if (name->unary) {
        emit(parser, (HeatPostfixStep){.operands = 1, .operation = name->operation, .name = name});
    }
    while (take(parser, ",")) {
        parse_choice(parser);
        emit_binary(parser, name->operation, name->bounds);
    }
    take(parser, ")");
}

static void parse_operand(Parser *parser)
{
    if (take(parser, "-")) {
        parse_operators(parser, POWER);
        emit(parser, (HeatPostfixStep){.number = -1});
        emit_binary(parser, HEAT_OP_MULTIPLY, heat_bounds_multiply);
    } else if (take(parser, "+")) {
        parse_operators(parser, POWER);
    } else if (take(parser, "(")) {
        parse_choice(parser);
        take(parser, ")");
    } else if (isalpha((unsigned char)*parser->next)) {
        const char *start = parser->next;
        while (isalnum((unsigned char)*parser->next)) {
            parser->next++;
        }
        parse_name(parser, heat_formula_name_find(start, (size_t)(parser->next - start)));
    } else {
        char *end = NULL;
        emit(parser, (HeatPostfixStep){.number = strtod(parser->next, &end)});
        parser->next = end;
    }
}

/* Operands, joined by operators of at least this precedence. */
static void parse_operators(Parser *parser, int precedence)
{
    parse_operand(parser);
    for (int n = 0; n < HEAT_LENGTH(operators); n++) {
        const int own = operators[n].precedence;
        if (own >= precedence && take(parser, operators[n].symbol)) {
            parse_operators(parser, own == POWER ? own : own + 1);
            emit_binary(parser, operators[n].operation, operators[n].bounds);
            n = -1;
        }
    }
}

static void parse_choice(Parser *parser)
{
    parse_operators(parser, 0);
    if (take(parser, "?")) {
        parse_choice(parser);
        take(parser, ":");
        parse_choice(parser);
        emit(parser, (HeatPostfixStep){.operands = 3, .operation = HEAT_OP_CHOOSE});
    }
}

HeatPostfix *heat_postfix_create(const char *text, HeatError *error)
{
    HeatPostfix *postfix = heat_allocate(1, sizeof *postfix, error);
    Parser parser = {text, postfix, 0, 0};
    if (postfix) { /* no character gives more than three instructions */
        postfix->program = heat_allocate(3 * strlen(text) + 1, sizeof(HeatPostfixStep), error);
    }
    if (postfix && postfix->program) {
        const locale_t before = heat_c_locale_enter();
        parse_choice(&parser);
        heat_c_locale_leave(before);
        postfix->stack = heat_allocate((size_t)parser.deepest, sizeof(HeatBounds), error);
    }
    if (!postfix || !postfix->stack) {
        heat_error_record(error, HEAT_FAILED, "out of host memory for a formula");
        heat_postfix_destroy(postfix);
        return NULL;
    }
    return postfix;
}

void heat_postfix_destroy(HeatPostfix *postfix)
{
    if (postfix) {
        free(postfix->program);
        free(postfix->stack);
    }
    free(postfix);
}

HeatBounds heat_postfix_run(HeatPostfix *postfix, const double lo[5], const double hi[5])
{
    int depth = 0;
    for (int n = 0; n < postfix->length; n++) {
        const HeatPostfixStep *step = &postfix->program[n];
        depth -= step->operands;
        HeatBounds *top = &postfix->stack[depth++];
        if (step->binary) {
            *top = step->binary(top, top + 1);
        } else if (step->operands == 3) {
            *top = heat_bounds_choose(top, top + 1, top + 2);
        } else if (step->operands == 1) {
            *top = heat_bounds_apply(step->name->unary, step->name->curve, top);
        } else if (step->name) {
            const int axis = __builtin_ctz(step->name->variable);
            *top = heat_bounds_variable(step->name->variable, lo[axis], hi[axis]);
        } else {
            *top = heat_bounds_point(step->number);
        }
    }
    return postfix->stack[0];
}
