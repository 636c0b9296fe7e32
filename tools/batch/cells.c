#include "cells.h"

#include "../console.h"
#include "../json_values.h"

#include <ctype.h>
#include <float.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

/* How they begin in English, German, French, Spanish, Italian, Portuguese, Dutch and Swedish. */
static bool is_month(const char *word) {
    static const char *const months[] = {
        "jan", "ene", "gen", "feb", "fev", "fév", "fÉv", "mar", "mär", "mÄr", "mrz",
        "mrt", "maa", "apr", "avr", "abr", "may", "mai", "mag", "mei", "maj", "jun",
        "jui", "giu", "jul", "lug", "aug", "ago", "aoû", "aoÛ", "sep", "set", "oct",
        "okt", "ott", "out", "nov", "dec", "dez", "déc", "dÉc", "dic"};
    for (size_t index = 0; index < VH_COUNT(months); index++)
        if (strncasecmp(word, months[index], strlen(months[index])) == 0)
            return true;
    return false;
}

/* An exponent's letter, or a part of a time. */
static bool may_follow_number(const char *word, size_t length) {
    return (length == 1 && strchr("aeptz", tolower((unsigned char)*word))) ||
           (length == 2 && (strncasecmp(word, "am", 2) == 0 || strncasecmp(word, "pm", 2) == 0));
}

/* It has a digit, and no word that a number or a date could not have. */
static bool resembles_value(const char *text) {
    const char *digit = strpbrk(text, DIGITS);
    for (const char *word = text; digit && *word;) {
        size_t length = 0;
        while (isalpha((unsigned char)word[length]) || (length > 0 && word[length] & 0x80))
            length++;
        if (length > 0 && !is_month(word) && !(word > digit && may_follow_number(word, length)))
            return false;
        word += length > 0 ? length : 1;
    }
    return digit != NULL;
}

bool needs_apostrophe(const char *text) {
    return text[0] && (strchr("=+-@#'", text[0]) || isspace((unsigned char)text[0]) ||
                       strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0 ||
                       resembles_value(text));
}

bool is_plain_number(const char *text) {
    text += *text == '-';
    const size_t whole = strspn(text, DIGITS);
    const size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    if (whole == 0 || (whole > 1 && text[0] == '0') || (fraction == 0 && whole > DBL_DIG))
        return false;
    return text[whole + (fraction > 0) + fraction] == '\0';
}

/* Semicolons and tabs too, since a spreadsheet may be set to split at them. */
static void put_after(FILE *file, const char *start, const char *text) {
    const size_t length = strlen(text);
    const bool quotes =
        strpbrk(text, "\",;\t\r\n") || (length > 0 && (text[0] == ' ' || text[length - 1] == ' '));
    fprintf(file, "%s%s", quotes ? "\"" : "", start);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputs(quotes ? "\"" : "", file);
}

void put_cell(FILE *file, const char *text) {
    put_after(file, "", text);
}

void put_text(FILE *file, const char *text) {
    json_t *valid = text_json(text);
    put_after(file, needs_apostrophe(text) ? "'" : "", valid ? json_string_value(valid) : text);
    json_decref(valid);
}

const char *unguarded(const char *cell) {
    return cell + (cell[0] == '\'' && needs_apostrophe(cell + 1));
}

void turn_decimal_comma(char *number) {
    char *comma = strchr(number, ',');
    if (comma && isdigit((unsigned char)comma[1]) && !strchr(comma + 1, ',') &&
        !strchr(number, '.'))
        *comma = '.';
}
