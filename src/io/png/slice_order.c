/* Finds the order of slices from the numbers in their names. */
#include "io/png/slice_folder.h"
#include "util/names.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define ADVICE "number the slices 0, 1, 2 and so on"

/* A number in a name, with the text before it. */
typedef struct field {
    const char *text;
    size_t text_length;
    char sign;        /* a '-' or '+' between the text and the number, or 0 */
    long double size; /* without the sign */
    double unit;      /* of its last digit */
    bool is_padded;
} field;

typedef struct slice {
    char *path;
    const char *name;
    const char *rest; /* what is not yet parsed */
    field last;
    long double position;
} slice;

typedef enum verdict { EVEN, NO_NUMBER, OTHER_NAME, REPEATED, UNEVEN, SIGN_UNCLEAR } verdict;

/* The result of one way of reading the names. */
typedef struct finding {
    verdict verdict;
    const char *a, *b; /* the names at fault */
    long double step;
} finding;

static bool is_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

/* Parses the next number. Returns false if there is none, with the remaining text in `last`. */
static bool parse_field(slice *one, bool decimals) {
    const char *at = one->rest + strcspn(one->rest, DIGITS);
    field *found = &one->last;
    *found = (field){.text = one->rest, .text_length = at - one->rest, .unit = 1};
    if (!*at)
        return false;
    if (found->text_length > 0 && (at[-1] == '-' || at[-1] == '+'))
        found->sign = found->text[--found->text_length];
    found->is_padded = at[0] == '0' && isdigit((unsigned char)at[1]);
    for (; isdigit((unsigned char)*at); at++)
        found->size = 10 * found->size + (*at - '0');
    if (decimals && (*at == '.' || *at == ',') && isdigit((unsigned char)at[1])) {
        long double scale = 1;
        for (at++; isdigit((unsigned char)*at); at++) {
            found->size = 10 * found->size + (*at - '0');
            scale *= 10;
        }
        found->size /= scale;
        found->unit = (double)(1 / scale);
    }
    one->rest = at;
    return true;
}

static bool same_text(const field *a, const field *b) {
    return a->text_length == b->text_length && strncasecmp(a->text, b->text, a->text_length) == 0;
}

static bool follows_word_for_position(const field *number) {
    static const char *const words[] = {"x", "y", "z", "pos", "position", "loc", "location"};
    size_t start = number->text_length;
    while (start > 0 && is_letter(number->text[start - 1]))
        start--;
    const field word = {.text = number->text + start, .text_length = number->text_length - start};
    for (size_t at = 0; at < VH_COUNT(words); at++)
        if (same_text(&word, &(field){.text = words[at], .text_length = strlen(words[at])}))
            return true;
    return false;
}

typedef enum dash { SEPARATOR, MINUS, EITHER } dash;

/* If every number follows a dash, that is a separator in slice-1, but a sign in slice_-1 and z-10.
 */
static dash meaning_of_dash(const slice *slices, int count) {
    const field *first = &slices[0].last;
    long double least = first->size, greatest = first->size;
    bool is_padded = false, are_whole = true;
    for (const slice *one = slices; one < slices + count; one++) {
        if (one->last.sign != '-')
            return MINUS;
        least = fminl(least, one->last.size);
        greatest = fmaxl(greatest, one->last.size);
        is_padded |= one->last.is_padded;
        are_whole &= one->last.unit == 1;
    }
    /* Slices are often counted from 0, but a position just below it is printed as -0.0. */
    if (least == 0 && are_whole && (is_padded || greatest == count - 1))
        return SEPARATOR;
    if (first->text_length == 0)
        return first->text == slices[0].name ? MINUS : SEPARATOR;
    if (strchr("_-= ([", first->text[first->text_length - 1]))
        return MINUS;
    if (!follows_word_for_position(first))
        return SEPARATOR;
    if (least == 0)
        return EITHER;
    if (least == 1 && greatest == count)
        return is_padded ? SEPARATOR : EITHER;
    return MINUS;
}

static int by_position(const void *first, const void *second) {
    const slice *a = first, *b = second;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Sorts the slices. Decimals may have been rounded, so their steps may differ by a last digit. */
static finding check_steps(slice *slices, int count) {
    qsort(slices, count, sizeof *slices, by_position);
    int least = 1, greatest = 1;
    long double least_step = INFINITY, greatest_step = 0;
    double unit = slices[0].last.unit;
    for (int k = 1; k < count; k++) {
        const long double step = slices[k].position - slices[k - 1].position;
        least = step < least_step ? k : least;
        greatest = step > greatest_step ? k : greatest;
        least_step = fminl(least_step, step);
        greatest_step = fmaxl(greatest_step, step);
        unit = fmin(unit, slices[k].last.unit);
    }
    if (least_step == 0)
        return (finding){REPEATED, slices[least - 1].name, slices[least].name, 0};
    const long double tolerance = unit < 1 ? fminl(unit + least_step / 100, 0.4L * least_step) : 0;
    return (finding){greatest_step - least_step <= tolerance ? EVEN : UNEVEN,
                     slices[greatest - 1].name, slices[greatest].name, least_step};
}

/* Returns NO_NUMBER if the number that was parsed last is the same in all names. */
static finding check_field(slice *slices, int count) {
    const dash meaning = meaning_of_dash(slices, count);
    bool varies = false;
    for (slice *one = slices; one < slices + count; one++) {
        const bool is_negative = meaning == MINUS && one->last.sign == '-';
        one->position = is_negative ? -one->last.size : one->last.size;
        varies |= one->position != slices[0].position;
    }
    if (!varies)
        return (finding){.verdict = NO_NUMBER};
    finding found = check_steps(slices, count);
    if (found.verdict == EVEN && meaning == EITHER)
        found.verdict = SIGN_UNCLEAR;
    return found;
}

/* The first number that rises evenly gives `order`. Other numbers, such as a time or a position,
 * may vary in any way. But they may not repeat, since that would mean several series. */
static finding order_by_numbers(slice *slices, int count, bool decimals, char **order) {
    finding best = {NO_NUMBER, slices[0].name, slices[1].name, 0}, repeat = {.verdict = EVEN};
    for (slice *one = slices; one < slices + count; one++)
        one->rest = one->name;
    for (;;) {
        const bool has_number = parse_field(slices, decimals);
        for (slice *one = slices + 1; one < slices + count; one++)
            if (parse_field(one, decimals) != has_number || !same_text(&one->last, &slices[0].last))
                return (finding){OTHER_NAME, slices[0].name, one->name, 0};
        if (!has_number)
            return repeat.verdict == REPEATED ? repeat : best;
        const finding found = check_field(slices, count);
        if (found.verdict == REPEATED && repeat.verdict != REPEATED)
            repeat = found;
        if (best.verdict == EVEN || (found.verdict != EVEN && best.verdict != NO_NUMBER) ||
            found.verdict == NO_NUMBER)
            continue;
        best = found;
        for (int k = 0; k < count; k++)
            order[k] = slices[k].path;
    }
}

/* Orders names like a.png, b.png and c.png. */
static bool order_by_letter(slice *slices, int count, char **order) {
    const char *first = slices[0].name;
    size_t at = 0;
    while (first[at] && strncasecmp(first + at, slices[1].name + at, 1) == 0)
        at++;
    for (slice *one = slices; one < slices + count; one++) {
        if (strncasecmp(one->name, first, at) != 0 || !is_letter(one->name[at]) || !first[at] ||
            strcasecmp(one->name + at + 1, first + at + 1) != 0)
            return false;
        one->position = one->name[at] | ('a' ^ 'A');
        one->last.unit = 1;
    }
    const finding found = check_steps(slices, count);
    for (int k = 0; k < count; k++)
        order[k] = slices[k].path;
    return found.verdict == EVEN && found.step == 1;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const slice *)a)->name, ((const slice *)b)->name);
}

/* A dot may be a decimal point, as in s1.25, or separate two numbers, as in 1.9 before 1.10. */
static finding find_order(slice *slices, int count, char **order) {
    /* Sorting makes the messages name the same files each time. */
    qsort(slices, count, sizeof *slices, by_name);
    const bool differ_in_length = strlen(slices[0].name) != strlen(slices[1].name);
    const finding whole = order_by_numbers(slices, count, false, order);
    /* Two decimals are always evenly spaced, so they prove nothing. */
    if (count == 2 && differ_in_length && whole.verdict == EVEN && whole.step == 1)
        return whole;
    const finding decimal = order_by_numbers(slices, count, true, order);
    if (decimal.verdict == EVEN || decimal.verdict == SIGN_UNCLEAR)
        return decimal;
    if (whole.verdict == EVEN)
        return order_by_numbers(slices, count, false, order);
    if (order_by_letter(slices, count, order))
        return (finding){.verdict = EVEN};
    return whole.verdict == UNEVEN ? whole : decimal;
}

static vh_status refuse(vh_context *context, const char *folder, finding found) {
    if (found.verdict == OTHER_NAME)
        return vh_fail_file(context, folder,
                            "%s and %s are not named as slices of one series; keep only the slices "
                            "of one volume in the folder, or name one file",
                            found.a, found.b);
    if (found.verdict == UNEVEN)
        return vh_fail_file(context, folder,
                            "the slices are not numbered evenly, so one may be missing between %s "
                            "and %s; put it back, or if none is, " ADVICE,
                            found.a, found.b);
    if (found.verdict == SIGN_UNCLEAR)
        return vh_fail_file(context, folder,
                            "the dash in %s may or may not be a minus sign, which would reverse "
                            "the volume; " ADVICE,
                            found.a);
    return vh_fail_file(context, folder,
                        "%s and %s share a number where the slices are numbered, so the folder may "
                        "hold two series; keep only one there, or " ADVICE,
                        found.a, found.b);
}

vh_status vh_order_slices(vh_context *context, const char *folder, char **paths, int count,
                          bool *are_alike) {
    *are_alike = count > 1;
    if (count < 2)
        return VH_OK;
    slice *slices = calloc(count, sizeof *slices);
    if (!slices)
        return vh_fail_memory(context);
    for (int k = 0; k < count; k++)
        slices[k] = (slice){.path = paths[k], .name = vh_base_name(paths[k])};
    const finding found = find_order(slices, count, paths);
    free(slices);
    *are_alike = found.verdict != OTHER_NAME && found.verdict != NO_NUMBER;
    return found.verdict == EVEN ? VH_OK : refuse(context, folder, found);
}
