/* Reading a text by lines and words, with errors that name the line. Nothing here is collective. */
#ifndef HEAT_LINES_H
#define HEAT_LINES_H

#include "base/status.h"

/* Start with {name, text}, whose lines end in '\n'. A copy goes on from the same place. */
typedef struct {
    const char *name;
    const char *rest;     /* the text after this line */
    const char *at, *end; /* what is left of this line */
    int64_t number;       /* of this line, from 1 */
    char separator;       /* of this line's words, beside white space; or 0 */
} HeatLines;

typedef struct {
    const char *chars;
    int length;
} HeatWord;

/* For "%.*s" in a message. */
#define HEAT_WORD_SHOWN(word) (int)heat_least((word).length, 60), (word).chars

/* Moves to the next line that is not blank. False at the end. */
bool heat_lines_next(HeatLines *lines);

/* The same for a file whose words are split by white space, but which a spreadsheet may have saved:
 * a line that has only commas or only semicolons between its words is split at those. */
bool heat_lines_next_row(HeatLines *lines);

/* No fewer than the lines that are still to come. */
int64_t heat_lines_count(const HeatLines *lines);

/* Takes the next word, up to white space. At the end of the line its length is 0. */
HeatWord heat_lines_word(HeatLines *lines);

/* Takes a word that must be a number. `what` is for the message, as in "the width". */
HeatStatus heat_lines_number(HeatLines *lines, const char *what, double *value, HeatError *error);

/* Whether it is a finite decimal number, with a point or with that other mark. */
bool heat_word_number(HeatWord word, double *value);
bool heat_word_number_with(HeatWord word, char mark, double *value);

/* Records bad input as "FILE:LINE: cause". */
#define heat_lines_refuse(lines, error, ...) \
    (heat_lines_record(lines, error, __VA_ARGS__), HEAT_BAD_INPUT)
void heat_lines_record(const HeatLines *lines, HeatError *error, const char *format, ...)
    HEAT_PRINTF(3, 4);

#endif
