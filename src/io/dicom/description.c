/* The Series Description is the only free text that is shown. Staff type it, so it is withheld if
 * it repeats a name or number of its file, or holds anything like a date. */
#include "io/dicom/attributes.h"
#include "io/dicom/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const vh_dicom_tag personal_tags[] = {
    VH_TAG_PATIENT_NAME,        VH_TAG_OTHER_PATIENT_NAMES,
    VH_TAG_PATIENT_ID,          VH_TAG_OPERATOR,
    VH_TAG_REFERRING_PHYSICIAN, VH_TAG_PERFORMING_PHYSICIAN,
    VH_TAG_ACCESSION_NUMBER,    VH_TAG_OTHER_PATIENT_IDS,
    VH_TAG_BIRTH_NAME,          VH_TAG_MOTHERS_BIRTH_NAME,
    VH_TAG_PHYSICIAN_OF_RECORD, VH_TAG_READING_PHYSICIAN,
    VH_TAG_REQUESTING_PHYSICIAN};

/* Makes all bytes beyond ASCII equal, so that letters match in either case in any character set. */
static char *folded(vh_dicom_item *data, vh_dicom_tag tag, char text[VH_DICOM_TEXT_SIZE]) {
    vh_dicom_code(data, tag, text);
    for (char *letter = text; *letter; letter++)
        *letter = (char)(*letter & 0x80 ? '\x80' : *letter);
    return text;
}

static bool is_letter(char letter) {
    return letter >= 'A' && letter <= 'Z';
}

/* A name of two letters counts only as a whole word, and an initial does not count. */
static bool holds_word(const char *text, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = text; length > 1 && (at = strstr(at, word)); at++)
        if (length > 2 || !((at > text && is_letter(at[-1])) || is_letter(at[length])))
            return true;
    return false;
}

static bool repeats_an_identifier(vh_dicom_item *data, const char *description) {
    static const char separators[] = "^=\\ ,._-'/()";
    for (size_t index = 0; index < VH_COUNT(personal_tags); index++) {
        char text[VH_DICOM_TEXT_SIZE], *rest;
        for (const char *word =
                 strtok_r(folded(data, personal_tags[index], text), separators, &rest);
             word; word = strtok_r(NULL, separators, &rest))
            if (holds_word(description, word))
                return true;
    }
    return false;
}

/* Finds a year from 1900 to 2099, six digits in a row, or three numbers like 3/12/61. */
static bool holds_a_date(const char *text) {
    for (size_t digits; *(text += strcspn(text, DIGITS)); text += digits) {
        digits = strspn(text, DIGITS);
        const char *next = text + digits;
        const size_t more = *next && strchr("/.-", *next) ? strspn(next + 1, DIGITS) : 0;
        if (digits >= 6 || (digits == 4 && (!strncmp(text, "19", 2) || !strncmp(text, "20", 2))) ||
            (more > 0 && next[more + 1] == *next && strspn(next + more + 2, DIGITS) > 0))
            return true;
    }
    return false;
}

/* Finds a month, in full or cut short, before a number. */
static bool holds_a_month(const char *text) {
    static const char *const months[] = {"JANUARY",   "FEBRUARY", "MARCH",    "APRIL",
                                         "MAY",       "JUNE",     "JULY",     "AUGUST",
                                         "SEPTEMBER", "OCTOBER",  "NOVEMBER", "DECEMBER"};
    for (size_t letters; *(text += strcspn(text, LETTERS)); text += letters) {
        letters = strspn(text, LETTERS);
        const char *next = text + letters + strspn(text + letters, " ,./_-'");
        for (size_t month = 0; letters >= 3 && month < VH_COUNT(months); month++)
            if (strncmp(text, months[month], letters) == 0 && strspn(next, DIGITS) > 0)
                return true;
    }
    return false;
}

static bool holds_number(const char *text, const char *two_digits) {
    const long wanted = 10 * (two_digits[0] - '0') + two_digits[1] - '0';
    for (; *(text += strcspn(text, DIGITS)); text += strspn(text, DIGITS))
        if (strtol(text, NULL, 10) == wanted)
            return true;
    return false;
}

/* Finds its day, month and short year, in any order and with anything between them. */
static bool holds_the_birth_date(vh_dicom_item *data, const char *text) {
    char date[VH_DICOM_TEXT_SIZE];
    return strspn(vh_dicom_code(data, VH_TAG_BIRTH_DATE, date), DIGITS) == 8 &&
           holds_number(text, date + 2) && holds_number(text, date + 4) &&
           holds_number(text, date + 6);
}

static bool names_localizer(const char *description) {
    static const char *const words[] = {"LOCALI",  "SCOUT",   "SURVEY", "3PLANE",
                                        "3 PLANE", "3-PLANE", "3_PLANE"};
    for (size_t index = 0; index < VH_COUNT(words); index++)
        if (strstr(description, words[index]))
            return true;
    return false;
}

void vh_dicom_read_description(vh_dicom_item *data, vh_dicom_file *file) {
    char text[VH_DICOM_TEXT_SIZE];
    if (!*folded(data, VH_TAG_SERIES_DESCRIPTION, text))
        return;
    file->names_localizer = names_localizer(text);
    if (holds_a_date(text) || holds_a_month(text) || holds_the_birth_date(data, text) ||
        repeats_an_identifier(data, text))
        return;
    const bool is_ascii = !strpbrk(text, "\x80\x1b");
    vh_dicom_text(data, VH_TAG_SERIES_DESCRIPTION, text, sizeof text);
    if (!is_ascii)
        vh_dicom_to_utf8(data, text, sizeof text);
    size_t length = 0;
    for (size_t at = 0; text[at]; at++) {
        if (text[at] == '\xc2' && ((uint8_t)text[at + 1] & 0xe0) == 0x80) /* a C1 control */
            text[at] = text[at + 1] = ' ';
        if ((uint8_t)text[at] <= ' ' || text[at] == '\x7f')
            text[at] = ' ';
        else
            length = at + 1;
    }
    if (length > 0 && !(file->description = strndup(text, length)))
        file->error = ENOMEM;
}
