#include "steps/labels/name_search.h"

#include "util/spelling.h"

#include <stdio.h>
#include <string.h>

enum { LISTED_BYTES = 400 };

/* Reads a character and returns its lower case, whatever the locale. It knows the accented Latin,
 * Greek and Cyrillic letters. Longer characters of UTF-8 are read byte by byte. */
static int take_lower(const unsigned char **text) {
    static const struct {
        int first, last, step, offset;
    } capitals[] = {{'A', 'Z', 1, 32},     {0xC0, 0xD6, 1, 32},  {0xD8, 0xDE, 1, 32},
                    {0x100, 0x12E, 2, 1},  {0x132, 0x136, 2, 1}, {0x139, 0x147, 2, 1},
                    {0x14A, 0x176, 2, 1},  {0x179, 0x17D, 2, 1}, {0x391, 0x3A9, 1, 32},
                    {0x400, 0x40F, 1, 80}, {0x410, 0x42F, 1, 32}};
    int code = *(*text)++;
    if ((code & 0xE0) == 0xC0 && (**text & 0xC0) == 0x80)
        code = (code & 0x1F) << 6 | (*(*text)++ & 0x3F);
    else if (code >= 0x80)
        return -code;
    for (size_t row = 0; row < VH_COUNT(capitals) && code >= capitals[row].first; row++)
        if (code <= capitals[row].last && (code - capitals[row].first) % capitals[row].step == 0)
            return code + capitals[row].offset;
    return code;
}

static bool is_same_in_any_case(const char *a, const char *b) {
    const unsigned char *in_a = (const unsigned char *)a, *in_b = (const unsigned char *)b;
    while (*in_a && *in_b)
        if (take_lower(&in_a) != take_lower(&in_b))
            return false;
    return *in_a == *in_b;
}

static const vh_label_name *find_from(const vh_label_names *names, size_t index, const char *name,
                                      bool exactly) {
    for (; index < vh_label_names_count(names); index++) {
        const char *own = names->entries[index].name;
        if (exactly ? strcmp(own, name) == 0 : is_same_in_any_case(own, name))
            return &names->entries[index];
    }
    return NULL;
}

const vh_label_name *vh_next_named(const vh_label_names *names, const char *name,
                                   const vh_label_name *after) {
    if (after)
        return find_from(names, after + 1 - names->entries, name, strcmp(after->name, name) == 0);
    const vh_label_name *exact = find_from(names, 0, name, true);
    return exact ? exact : find_from(names, 0, name, false);
}

/* Appends a name as it must be typed. The list has room for it. */
static size_t append_name(char *list, size_t length, const char *name) {
    length += length ? (size_t)sprintf(list + length, ", ") : 0;
    for (; *name; name++) {
        if (strchr(",=\\", *name))
            list[length++] = '\\';
        list[length++] = *name;
    }
    list[length] = '\0';
    return length;
}

static int rank_of(const char *name, const vh_spelling *spelling) {
    return name == spelling->best ? 0 : strcasestr(name, spelling->typed) ? 1 : 2;
}

vh_status vh_require_named(vh_context *context, const vh_label_names *names, const char *name) {
    if (vh_next_named(names, name, NULL))
        return VH_OK;
    if (!names)
        return vh_fail(context, VH_ERROR_DATA,
                       "no label is named '%s', since the image has no names; give the label's "
                       "number, or a table of names with --names FILE",
                       name);
    vh_spelling spelling = {.typed = name};
    for (size_t index = 0; index < names->count; index++)
        vh_spelling_offer(&spelling, names->entries[index].name);
    char list[LISTED_BYTES + 2 * VH_MAX_LABEL_NAME + sizeof ", "] = "";
    size_t length = 0, left = names->count;
    for (int rank = 0; rank < 3; rank++) {
        for (size_t index = 0; index < names->count && length < LISTED_BYTES; index++) {
            if (rank_of(names->entries[index].name, &spelling) == rank) {
                length = append_name(list, length, names->entries[index].name);
                left--;
            }
        }
    }
    char more[40] = "";
    if (left > 0)
        snprintf(more, sizeof more, " and %zu more", left);
    return vh_fail(context, VH_ERROR_DATA, "no label is named '%s'; the names are %s%s", name, list,
                   more);
}
