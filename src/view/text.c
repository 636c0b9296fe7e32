#include "view/text.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_LATIN = 0xc0, FIRST_ACCENT = 0x300, LAST_ACCENT = 0x36f, SPELLING_SIZE = 12 };

/* The base letter of each character from FIRST_LATIN, or a space if it has none. */
static const char base_letters[] =
    "AAAAAA CEEEEIIIIDNOOOOO OUUUUY  aaaaaa ceeeeiiiidnooooo ouuuuy y"
    "AaAaAaCcCcCcCcDdDdEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIi  JjKk LlLlLlL"
    "lLlNnNnNn   OoOoOo  RrRrRrSsSsSsSsTtTtTtUuUuUuUuUuUuWwYyYZzZzZz ";

static const struct {
    uint32_t code;
    const char *letters;
} ligatures[] = {{0xc6, "AE"}, {0xdf, "ss"}, {0xe6, "ae"}, {0x152, "OE"}, {0x153, "oe"}};

/* Returns the length of the UTF-8 character at `text`, or 0 if there is none. */
static int decode(const unsigned char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = *text;
    if (*text < 0x80)
        return 1;
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;
    const int length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
    *code &= 0x7f >> length;
    for (int at = 1; at < length; at++) {
        if ((text[at] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[at] & 0x3f);
    }
    return *code >= least[length] ? length : 0;
}

static void spell_code(uint32_t code, char spelling[SPELLING_SIZE]) {
    snprintf(spelling, SPELLING_SIZE, code > 0xffff ? "\\U%08x" : "\\u%04x", (unsigned)code);
    if (code >= ' ' && code <= '~')
        snprintf(spelling, SPELLING_SIZE, "%c", (int)code);
    const uint32_t latin = code - FIRST_LATIN;
    if (latin < sizeof base_letters - 1 && base_letters[latin] != ' ')
        snprintf(spelling, SPELLING_SIZE, "%c", base_letters[latin]);
    if (code >= FIRST_ACCENT && code <= LAST_ACCENT) /* macOS stores accents on their own. */
        spelling[0] = '\0';
    for (size_t at = 0; at < sizeof ligatures / sizeof *ligatures; at++)
        if (ligatures[at].code == code)
            snprintf(spelling, SPELLING_SIZE, "%s", ligatures[at].letters);
}

/* Spells the character at `*text`, moves past it, and returns the spelling's length. */
static size_t spell_next(const char **text, char spelling[SPELLING_SIZE]) {
    uint32_t code;
    const int length = decode((const unsigned char *)*text, &code);
    if (length > 0)
        spell_code(code, spelling);
    else
        snprintf(spelling, SPELLING_SIZE, "\\x%02x", (unsigned char)**text);
    *text += length > 0 ? length : 1;
    return strlen(spelling);
}

void vh_spell_text(const char *text, size_t letters, char line[VH_LINE_SIZE]) {
    static const char dots[] = "...";
    char spelling[SPELLING_SIZE];
    size_t total = 0;
    for (const char *rest = text; *rest;)
        total += spell_next(&rest, spelling);
    const size_t kept = letters - strlen(dots);
    const size_t head_end = total > letters ? kept / 2 : total;
    const size_t tail_start = total > letters ? total - (kept - head_end) : total;
    char *end = line;
    *end = '\0';
    for (size_t start = 0; *text;) {
        const size_t length = spell_next(&text, spelling);
        if (start + length <= head_end || start >= tail_start)
            end = stpcpy(end, spelling);
        else if (start <= head_end)
            end = stpcpy(end, dots);
        start += length;
    }
}
