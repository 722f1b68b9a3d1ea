#include "io/lines.h"

#include "base/c_locale.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\v\f"

bool heat_lines_next(HeatLines *lines)
{
    while (*lines->rest) {
        lines->at = lines->rest;
        lines->end = strchrnul(lines->at, '\n');
        lines->rest = lines->end + (*lines->end == '\n');
        lines->number++;
        if (lines->at + strspn(lines->at, SPACES) < lines->end) {
            return true;
        }
    }
    return false;
}

/* An empty cell would shift those after it, so a line with one stays a single word. */
static bool is_split_by(const HeatLines *lines, char mark)
{
    const char *last = lines->end;
    while (last[-1] == mark || strchr(SPACES, last[-1])) {
        last--;
    }
    bool is_after_mark = true;
    for (const char *at = lines->at; at < last; at++) {
        const bool is_space = strchr(SPACES, *at);
        if (is_after_mark ? *at == mark : is_space) {
            return false;
        }
        is_after_mark = is_space || *at == mark;
    }
    return memchr(lines->at, mark, (size_t)(lines->end - lines->at));
}

bool heat_lines_next_row(HeatLines *lines)
{
    while (heat_lines_next(lines)) {
        if (lines->at + strspn(lines->at, SPACES ",;") < lines->end) {
            lines->separator =
                (char)(is_split_by(lines, ';') ? ';' : is_split_by(lines, ',') * ',');
            return true;
        }
    }
    return false;
}

int64_t heat_lines_count(const HeatLines *lines)
{
    int64_t count = 1;
    for (const char *end = strchr(lines->rest, '\n'); end; end = strchr(end + 1, '\n')) {
        count++;
    }
    return count;
}

HeatWord heat_lines_word(HeatLines *lines)
{
    const char ends[] = {'\n', ' ', '\t', '\v', '\f', lines->separator, '\0'};
    const char *start = lines->at + strspn(lines->at, ends + 1);
    lines->at = start + strcspn(start, ends);
    return (HeatWord){start, (int)(lines->at - start)};
}

HeatStatus heat_lines_number(HeatLines *lines, const char *what, double *value, HeatError *error)
{
    const HeatWord word = heat_lines_word(lines);
    if (word.length == 0) {
        return heat_lines_refuse(lines, error, "%s is missing", what);
    }
    return heat_word_number_with(word, lines->separator == ';' ? ',' : '.', value)
               ? HEAT_OK
               : heat_lines_refuse(lines, error, "%s must be a number, not '%.*s'", what,
                                   HEAT_WORD_SHOWN(word));
}

bool heat_word_number_with(HeatWord word, char mark, double *value)
{
    char text[64];
    if (word.length == 0 || word.length >= (int)sizeof text) {
        return false;
    }
    for (int n = 0; n < word.length; n++) {
        text[n] = (char)(word.chars[n] == mark ? '.' : word.chars[n]);
    }
    text[word.length] = '\0';
    char *end = NULL;
    const locale_t before = heat_c_locale_enter();
    *value = strtod(text, &end);
    heat_c_locale_leave(before);
    return !*end && isfinite(*value) && !strpbrk(text, "xX");
}

bool heat_word_number(HeatWord word, double *value)
{
    return heat_word_number_with(word, '.', value);
}

void heat_lines_record(const HeatLines *lines, HeatError *error, const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    heat_error_record(error, HEAT_BAD_INPUT, "%s:%" PRId64 ": %s", lines->name, lines->number,
                      cause);
}
