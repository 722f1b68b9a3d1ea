/* muparser compiles and evaluates. It also accepts much that in a case file can only be a slip
 * ("1,5" is 5, "x = 1" assigns, "0 < x < 1" compares a truth value), so a scan comes first. */
#include "io/formula.h"

#include "base/c_locale.h"
#include "io/formula/names.h"
#include "io/formula/postfix.h"

#include <muParserDLL.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum {
    MAX_PARENTHESES = 100
};

struct HeatFormula {
    muParserHandle_t parser; /* NULL for a constant or a table */
    HeatPostfix *postfix;
    const HeatTable *table;
    int argument; /* of the table, among the variables */
    double value;
    double variables[5]; /* in the order of their HEAT_USES bits */
};

/* ---- The scan ---- */

typedef struct {
    const char *next;
    char *out; /* the same formula as muparser wants it, which is never longer */
    unsigned uses;
    int depth;
    bool compared[MAX_PARENTHESES + 1]; /* at each depth, since the last && || ? : or comma */
    HeatError *error;
} Scan;

#define refuse(scan, ...) heat_fail((scan)->error, HEAT_BAD_INPUT, __VA_ARGS__)

static bool is_in(char c, const char *set)
{
    return c && strchr(set, c);
}

/* If `from` comes next, writes `to` in its place. */
static bool take(Scan *scan, const char *from, const char *to)
{
    if (strncmp(scan->next, from, strlen(from)) != 0) {
        return false;
    }
    scan->next += strlen(from);
    scan->out = stpcpy(scan->out, to);
    return true;
}

static void scan_number(Scan *scan)
{
    const char *c = scan->next;
    for (; is_in(*c, DIGITS ".") || (*c == '_' && is_in(c[1], DIGITS)); c++) {
        if (*c != '_') {
            *scan->out++ = *c;
        }
    }
    if (is_in(*c, "eE")) {
        const size_t mark = is_in(c[1], "+-") ? 2 : 1;
        const size_t digits = strspn(c + mark, DIGITS);
        if (digits > 0) {
            scan->out = mempcpy(scan->out, c, mark + digits);
            c += mark + digits;
        }
    }
    scan->next = c;
}

static HeatStatus scan_name(Scan *scan)
{
    const size_t length = strspn(scan->next, LETTERS DIGITS);
    const HeatFormulaName *name = heat_formula_name_find(scan->next, length);
    if (!name) {
        return refuse(scan, "unknown name '%.*s' (numbers are in SI units, with no unit written)",
                      (int)heat_least((int64_t)length, 40), scan->next);
    }
    scan->uses |= name->variable;
    scan->out = stpcpy(scan->out, name->name);
    scan->next += length;
    /* muparser knows a function only with its parenthesis right behind it. */
    const size_t gap = strspn(scan->next, " ");
    scan->next += scan->next[gap] == '(' ? gap : 0;
    return HEAT_OK;
}

static bool take_any(Scan *scan, const char *const *symbols)
{
    for (; *symbols; symbols++) {
        if (take(scan, *symbols, *symbols)) {
            return true;
        }
    }
    return false;
}

static HeatStatus scan_symbol(Scan *scan)
{
    static const char *const comparisons[] = {"<=", ">=", "==", "!=", "<", ">", NULL};
    static const char *const separators[] = {"&&", "||", "?", ":", ",", NULL};
    static const char *const arithmetic[] = {"+", "-", "*", "/", "^", " ", NULL};
    if (*scan->next == ',' && scan->depth == 0) {
        return refuse(scan, "a comma: write 1.5 with a point, 1500 without one, a list in [ ]");
    }
    if (take_any(scan, comparisons)) {
        if (scan->compared[scan->depth]) {
            return refuse(scan, "comparisons do not chain: write a < x && x < b");
        }
        scan->compared[scan->depth] = true;
    } else if (take_any(scan, separators)) {
        scan->compared[scan->depth] = false;
    } else if (take(scan, "(", "(")) {
        if (scan->depth == MAX_PARENTHESES) {
            return refuse(scan, "parentheses are nested more than %d deep", MAX_PARENTHESES);
        }
        scan->compared[++scan->depth] = false;
    } else if (take(scan, ")", ")")) {
        if (scan->depth-- == 0) {
            return refuse(scan, "a ')' closes nothing");
        }
    } else if (*scan->next == '=') {
        return refuse(scan, "a formula cannot assign; to compare, write ==");
    } else if (!take(scan, "**", "^") && !take(scan, "\u2212", "-") && !take(scan, "\u00a0", " ") &&
               !take(scan, "\t", " ") && !take(scan, "\n", " ") && !take_any(scan, arithmetic)) {
        return refuse(scan, "unexpected character at '%.12s'", scan->next);
    }
    return HEAT_OK;
}

static HeatStatus scan_all(Scan *scan)
{
    if (strlen(scan->next) > HEAT_FORMULA_MAX_LENGTH) {
        return refuse(scan, "a formula may have at most %d characters", HEAT_FORMULA_MAX_LENGTH);
    }
    while (*scan->next) {
        if (is_in(*scan->next, DIGITS ".")) {
            scan_number(scan);
        } else {
            HEAT_TRY(is_in(*scan->next, LETTERS) ? scan_name(scan) : scan_symbol(scan));
        }
    }
    *scan->out = '\0';
    return scan->depth > 0 ? refuse(scan, "a '(' is never closed (inside { } or [ ], a formula "
                                          "with a comma needs quotes)")
                           : HEAT_OK;
}

/* ---- Parameters ---- */

bool heat_formula_is_free_name(const char *name)
{
    const size_t length = strspn(name, LETTERS DIGITS);
    return is_in(*name, LETTERS) && !name[length] && !heat_formula_name_find(name, length);
}

/* The letters of 1e5 are in the number's own word, and name nothing. */
void heat_formula_substitute(const char *text,
                             bool (*find)(void *context, const char *name, size_t length,
                                          double *value),
                             void *context, HeatText *formula)
{
    for (size_t length; *text; text += length) {
        length = strspn(text, is_in(*text, LETTERS) ? LETTERS DIGITS : LETTERS DIGITS ".");
        length += length == 0;
        double value;
        if (is_in(*text, LETTERS) && find(context, text, length, &value)) {
            heat_text_add(formula, "(%.17g)", value);
        } else {
            heat_text_append(formula, text, length);
        }
    }
}

/* ---- Compiling ---- */

static void define_names(HeatFormula *formula)
{
    mupClearFun(formula->parser);
    mupClearConst(formula->parser);
    const HeatFormulaName *name;
    for (int n = 0; (name = heat_formula_name_at(n)); n++) {
        if (name->variable) {
            mupDefineVar(formula->parser, name->name, &formula->variables[n]);
        } else if (name->unary) {
            mupDefineFun1(formula->parser, name->name, name->unary, true);
        } else if (name->binary) {
            mupDefineFun2(formula->parser, name->name, name->binary, true);
        } else if (name->variadic) {
            mupDefineMultFun(formula->parser, name->name, name->variadic, true);
        } else {
            mupDefineConst(formula->parser, name->name, name->constant);
        }
    }
}

/* A plain number needs no parser. */
static bool read_number(const char *text, double *value)
{
    char *end = NULL;
    const locale_t before = heat_c_locale_enter();
    *value = strtod(text, &end);
    heat_c_locale_leave(before);
    return end != text && !*end && !strchr(text, 'x');
}

static void release(HeatFormula *formula)
{
    if (formula->parser) {
        mupRelease(formula->parser);
    }
    heat_postfix_destroy(formula->postfix);
}

static HeatStatus compile(const char *text, HeatFormula *formula, unsigned *uses, HeatError *error)
{
    char clean[HEAT_FORMULA_MAX_LENGTH + 1];
    Scan scan = {.next = text, .out = clean, .error = error};
    HEAT_TRY(scan_all(&scan));
    *uses = scan.uses;
    if (read_number(clean, &formula->value)) {
        return HEAT_OK;
    }
    formula->parser = mupCreate(muBASETYPE_FLOAT);
    define_names(formula);
    mupSetExpr(formula->parser, clean);
    formula->value = mupEval(formula->parser);
    if (!mupError(formula->parser)) {
        formula->postfix = heat_postfix_create(clean, error);
        return formula->postfix ? HEAT_OK : HEAT_FAILED;
    }
    /* Not mupGetErrorMsg: it prints into a static buffer, which a long formula overruns. */
    const int position = mupGetErrorPos(formula->parser);
    if (position <= 0 || position >= (int)strlen(clean)) {
        return refuse(&scan, "an operator, a value or an argument is missing or out of place");
    }
    return refuse(&scan,
                  "an operator, a value or an argument is missing or out of place near '%.20s'",
                  clean + position - 1);
}

HeatStatus heat_formula_check(const char *text, HeatExpression *expression, HeatError *error)
{
    HeatFormula formula = {0};
    const HeatStatus status = compile(text, &formula, &expression->uses, error);
    release(&formula);
    HEAT_TRY(status);
    expression->value = expression->uses ? 0 : formula.value;
    return isfinite(expression->value)
               ? HEAT_OK
               : heat_fail(error, HEAT_BAD_INPUT, "its value is not a finite number");
}

HeatStatus heat_formula_create(const HeatExpression *expression, HeatFormula **created,
                               HeatError *error)
{
    *created = heat_allocate(1, sizeof **created, error);
    if (!*created) {
        return HEAT_FAILED;
    }
    (*created)->value = expression->value;
    if (expression->table) {
        (*created)->table = expression->table;
        (*created)->argument = __builtin_ctz(expression->uses);
        return HEAT_OK;
    }
    unsigned uses = 0;
    const HeatStatus status =
        expression->uses ? compile(expression->text, *created, &uses, error) : HEAT_OK;
    if (status != HEAT_OK) {
        heat_formula_destroy(*created);
        *created = NULL;
    }
    return status;
}

void heat_formula_destroy(HeatFormula *formula)
{
    if (formula) {
        release(formula);
    }
    free(formula);
}

double heat_formula_evaluate_with(HeatFormula *formula, const double at[3], double t,
                                  double temperature)
{
    if (!formula->parser && !formula->table) {
        return formula->value;
    }
    memcpy(formula->variables, at, 3 * sizeof *at);
    formula->variables[3] = t;
    formula->variables[4] = temperature;
    return formula->table ? heat_table_value(formula->table, formula->variables[formula->argument])
                          : mupEval(formula->parser);
}

double heat_formula_evaluate(HeatFormula *formula, const double at[3], double t)
{
    return heat_formula_evaluate_with(formula, at, t, NAN);
}

const HeatPostfix *heat_formula_postfix(const HeatFormula *formula)
{
    return formula->postfix;
}

const HeatTable *heat_formula_time_table(const HeatFormula *formula)
{
    return 1U << formula->argument == HEAT_USES_T ? formula->table : NULL;
}

static HeatBounds bound_table(const HeatTable *table, unsigned variable, double lo, double hi)
{
    const HeatTableSpan span = heat_table_span(table, lo, hi);
    const double first = fmin(span.lo, heat_table_value(table, hi));
    const double last = fmax(span.hi, heat_table_value(table, hi));
    if (first == last) {
        return heat_bounds_point(first);
    }
    const unsigned kind = variable == HEAT_USES_T ? HEAT_SWITCHES_IN_TIME : HEAT_SWITCHES_IN_SPACE;
    return (HeatBounds){first, last, .varies = variable,
                        .switches = heat_table_next_point(table, lo) > hi ? 0 : kind, .rate = NAN};
}

HeatBounds heat_formula_bound_with(HeatFormula *formula, const double lo[5], const double hi[5])
{
    const int n = formula->argument;
    return formula->table    ? bound_table(formula->table, 1U << n, lo[n], hi[n])
           : formula->parser ? heat_postfix_run(formula->postfix, lo, hi)
                             : heat_bounds_point(formula->value);
}

HeatBounds heat_formula_bound(HeatFormula *formula, const double lo[4], const double hi[4])
{
    return heat_formula_bound_with(formula, (double[5]){lo[0], lo[1], lo[2], lo[3], -INFINITY},
                                   (double[5]){hi[0], hi[1], hi[2], hi[3], INFINITY});
}
