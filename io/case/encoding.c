/* Editors on Windows save UTF-16 or Windows-1252, and one "°C" in a comment should not stop a job.
 * iconv would do this, but loads its tables from files that containers often lack. */
#include "tree.h"

#include "utf8.h"

#include <string.h>

void heat_case_make_printable(char *message)
{
    while (*message) {
        const HeatCharacter character = heat_utf8_first(message);
        if (character.is_broken || character.is_control) {
            memset(message, '?', (size_t)character.length);
        }
        message += character.length;
    }
}

static void add_character(HeatText *text, uint32_t code)
{
    static const unsigned char lead[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned char bytes[5] = {0};
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (int n = more; n > 0; n--, code >>= 6) {
        bytes[n] = (unsigned char)(0x80 | (code & 0x3f));
    }
    bytes[0] = (unsigned char)(lead[more] | code);
    heat_text_add(text, "%s", (const char *)bytes);
}

/* By its byte order mark, or else because most of it is ASCII with a zero beside each byte. */
static bool is_utf16(const unsigned char *bytes, size_t length, bool big)
{
    size_t plain = 0;
    for (size_t at = 0; at + 1 < length; at += 2) {
        plain += bytes[at + !big] == 0;
    }
    return plain > length / 4 || (length >= 2 && bytes[!big] == 0xfe && bytes[big] == 0xff);
}

static bool decode_utf16(const unsigned char *bytes, size_t length, bool big, HeatText *text)
{
    uint32_t high = 0; /* the first half of a surrogate pair */
    for (size_t at = 0; at + 1 < length; at += 2) {
        const uint32_t unit = (uint32_t)bytes[at + !big] << 8 | bytes[at + big];
        if (unit == 0) {
            return false;
        }
        if (unit >> 10 == 0xd800 >> 10) {
            high = unit & 0x3ff;
        } else if (unit >> 10 == 0xdc00 >> 10) {
            add_character(text, 0x10000 + (high << 10 | (unit & 0x3ff)));
        } else if (unit != 0xfeff) {
            add_character(text, unit);
        }
    }
    return length % 2 == 0;
}

static void decode_windows_1252(const unsigned char *bytes, size_t length, HeatText *text)
{
    /* From 0x80 to 0x9f. Every other byte is its own code point. */
    static const uint16_t codes[] = u"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
    for (size_t at = 0; at < length; at++) {
        add_character(text, bytes[at] >> 5 == 0x80 >> 5 ? codes[bytes[at] - 0x80] : bytes[at]);
    }
}

static bool decode(const unsigned char *bytes, size_t length, HeatText *text)
{
    for (int big = 0; big < 2; big++) {
        if (is_utf16(bytes, length, big)) {
            return decode_utf16(bytes, length, big, text);
        }
    }
    if (memchr(bytes, 0, length)) {
        return false;
    }
    if (length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0) {
        bytes += 3;
        length -= 3;
    }
    if (length > 0 && bytes[length - 1] == 0x1a) { /* the end-of-file mark of DOS */
        length--;
    }
    heat_text_append(text, (const char *)bytes, length);
    if (!heat_utf8_is_valid(heat_text_get(text))) {
        heat_text_free(text);
        decode_windows_1252(bytes, length, text);
    }
    return true;
}

/* Text copied from a web page brings no-break spaces, and the fences of a Markdown code block. */
static void mend_pasted_text(HeatText *text)
{
    char *out = text->chars;
    char last = '\n';
    for (const char *c = text->chars; *c; last = *out++) {
        if (strchr("\n\r :,-[{", last) && strncmp(c, "\u00a0", 2) == 0) {
            *out = ' ';
            c += 2;
        } else if (strchr("\n\r", last) && strncmp(c, "```", 3) == 0) {
            *out = '#';
            c++;
        } else {
            *out = *c++;
        }
    }
    *out = '\0';
    text->length = (size_t)(out - text->chars);
}

bool heat_case_decode(const unsigned char *bytes, size_t length, HeatText *text)
{
    const bool is_text = decode(bytes, length, text);
    if (is_text && text->chars) {
        mend_pasted_text(text);
    }
    return is_text;
}
