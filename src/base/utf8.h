/* Reading UTF-8 (RFC 3629) that may be broken. */
#ifndef HEAT_UTF8_H
#define HEAT_UTF8_H

#include <stdbool.h>
#include <stdint.h>

#define HEAT_UTF8_REPLACEMENT "\xef\xbf\xbd" /* U+FFFD */

typedef struct {
    uint32_t code;   /* U+FFFD if it is broken */
    int length;      /* in bytes; 1 if it is broken */
    bool is_broken;  /* not a well-formed sequence */
    bool is_control; /* C0, C1 or DEL: a terminal might obey it */
} HeatCharacter;

/* The first character of a string that is not empty. */
HeatCharacter heat_utf8_first(const char *text);

bool heat_utf8_is_valid(const char *text);

#endif
