#include "cells.h"

#include "console.h"
#include "json.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

/* These cover English, German, French, Spanish, Italian, Portuguese, Dutch and Swedish. */
static const char months[] =
    "january januari janvier janeiro enero gennaio february februari février fevrier febrero "
    "febbraio fevereiro march märz mrz mars marzo março maart mrt aprile avril abril mayo maio "
    "maggio mei maj june junio junho juin giugno july julio julho juillet luglio augustus augusti "
    "août agosto september septembre septiembre settembre setembro october octobre octubre oktober "
    "ottobre outubro november novembre noviembre novembro december dezember décembre diciembre "
    "dicembre dezembro ";

/* A month may be shortened to three letters or more. */
static bool is_month(const char *word, size_t length) {
    for (const char *month = months; length >= 3 && *month; month = strchr(month, ' ') + 1)
        if (strncasecmp(word, month, length) == 0)
            return true;
    return false;
}

/* The numbers of parts of each kind in a text. */
typedef struct parts {
    int numbers, undatable,
        small; /* An undatable one is no day or year, and a small one is 1-12. */
    int months, exponents, am_pm, points, dashes, others;
} parts;

static size_t count_number(const char *at, parts *found) {
    const size_t length = strspn(at, DIGITS);
    const long value = strtol(at, NULL, 10);
    found->numbers++;
    found->undatable += length > 2 && (length != 4 || value < 1900);
    found->small += length <= 2 && value >= 1 && value <= 12;
    return length;
}

static size_t count_word(const char *at, bool has_clock, parts *found) {
    size_t length = 1;
    while (isalpha((unsigned char)at[length]) || at[length] & 0x80)
        length++;
    const int letter = found->numbers > 0 && length == 1 ? tolower((unsigned char)*at) : ' ';
    const size_t sign = at[length] == '+' || at[length] == '-';
    if (letter == 'e' && isdigit((unsigned char)at[length + sign]) &&
        !isspace((unsigned char)at[-1])) {
        found->exponents++;
        return length + sign;
    }
    if (found->numbers > 0 && strchr("aApP", *at) && !at[length] &&
        (length == 1 ? has_clock || at[-1] == ' ' : length == 2 && strchr("mM", at[1])))
        found->am_pm++;
    else if (is_month(at, length))
        found->months++;
    else if (!has_clock || (letter != 't' && letter != 'z'))
        found->others++;
    return length;
}

/* Tells whether a spreadsheet in some locale would read it as a number, a date or a time. */
static bool resembles_value(const char *text) {
    const bool has_clock = strchr(text, ':') != NULL;
    parts found = {0};
    for (const char *at = text; *at && found.others == 0;) {
        if (isdigit((unsigned char)*at)) {
            at += count_number(at, &found);
        } else if (isalpha((unsigned char)*at)) {
            at += count_word(at, has_clock, &found);
        } else { /* A byte beyond ASCII may be part of a currency sign. */
            found.points += *at == '.';
            found.dashes += (*at == '-' && at[1]) || *at == '/';
            found.others += !(*at & 0x80) && !strchr(" .,:/-+'%$()", *at);
            at++;
        }
    }
    if (found.numbers == 0 || found.others > 0 || found.months > 1 || found.exponents > 1)
        return false;
    if (has_clock)
        return true;
    if (found.months > 0 || found.dashes > 0 || found.am_pm > 0)
        return found.undatable == 0 && found.numbers <= 3 && found.months + found.small > 0;
    return found.points <= 3;
}

/* Spreadsheets write errors like #N/A and #REF!. */
static bool resembles_error(const char *text) {
    return text[0] == '#' &&
           (strchr("!?", strchr(text, '\0')[-1]) || strcasecmp(text, "#N/A") == 0);
}

static bool needs_apostrophe(const char *text) {
    return text[0] && (strchr("=+-@'", text[0]) || isspace((unsigned char)text[0]) ||
                       strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0 ||
                       resembles_error(text) || resembles_value(text));
}

bool is_plain_number(const char *text) {
    text += *text == '-';
    const size_t whole = strspn(text, DIGITS);
    const size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    if (whole == 0 || (whole > 1 && text[0] == '0') || (fraction == 0 && whole > DBL_DIG))
        return false;
    return text[whole + (fraction > 0) + fraction] == '\0';
}

/* Semicolons and tabs also need quotes, because a spreadsheet may be set to split at them. */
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

void put_number_or_text(FILE *file, const char *text) {
    (is_plain_number(text) ? put_cell : put_text)(file, text);
}

const char *unescaped(const char *cell) {
    return cell + (cell[0] == '\'');
}

void replace_decimal_comma(char *number) {
    char *comma = strchr(number, ',');
    if (comma && isdigit((unsigned char)comma[1]) && !strchr(comma + 1, ',') &&
        !strchr(number, '.'))
        *comma = '.';
}

/* Accountants write -500 as (500), so a single number keeps round brackets, and is then refused. */
bool drop_brackets(char *value) {
    const size_t length = strlen(value);
    if (length <= 2 || !((value[0] == '[' && value[length - 1] == ']') ||
                         (value[0] == '(' && value[length - 1] == ')' && strchr(value, ','))))
        return false;
    ((char *)memmove(value, value + 1, length - 2))[length - 2] = '\0';
    return true;
}

static double number_in(const char *cell) {
    char number[NUMBER_SIZE], *end;
    const bool fits = snprintf(number, sizeof number, "%s", cell) < (int)sizeof number;
    replace_decimal_comma(number);
    const double value = strtod(number, &end);
    return fits && !*end ? value : NAN;
}

bool is_same_cell(const char *first, const char *second) {
    return strcmp(first, second) == 0 || number_in(first) == number_in(second);
}

bool may_group_thousands(const char *number) {
    number += *number == '-' || *number == '+';
    const size_t whole = strspn(number, DIGITS);
    return whole >= 1 && whole <= 3 && number[0] != '0' && number[whole] == '.' &&
           strspn(number + whole + 1, DIGITS) == 3 && !strpbrk(number, ",eE");
}

bool may_have_decimal_comma(const char *number) {
    const char *comma = number + strspn(number, DIGITS);
    return comma > number && *comma == ',' && isdigit((unsigned char)comma[1]) &&
           !strpbrk(comma + 1, ",.");
}
