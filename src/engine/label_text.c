#include "engine/label_text.h"

#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"

enum { MOST_QUOTED = 60 };

/* Finds the first of those characters that no backslash precedes, or else the text's end. */
static const char *find_separator(const char *text, const char *separators) {
    for (; *text && !strchr(separators, *text); text++)
        text += text[0] == '\\' && text[1];
    return text;
}

/* Reads a label and the blanks around it. It returns what follows, or NULL if there is no label. */
static const char *scan_label(const char *text, int32_t *label) {
    text += strspn(text, BLANKS);
    const size_t digits = strspn(text, DIGITS);
    int64_t value = 0;
    for (size_t at = 0; at < digits && value <= INT32_MAX; at++)
        value = 10 * value + (text[at] - '0');
    if (digits == 0 || value > INT32_MAX)
        return NULL;
    *label = (int32_t)value;
    return text + digits + strspn(text + digits, BLANKS);
}

static bool scan_range(const char *text, const char *end, vh_label_item *item) {
    text = scan_label(text, &item->first);
    item->last = item->first;
    if (text && *text == '-')
        text = scan_label(text + 1, &item->last);
    return text == end;
}

static bool scan_name(const char *text, const char *end, char *name) {
    size_t length = 0, kept = 0;
    for (text += strspn(text, BLANKS); text < end; text++) {
        const bool is_blank = strchr(BLANKS, *text);
        text += *text == '\\' && text + 1 < end;
        if (length < VH_MAX_LABEL_NAME)
            name[length++] = *text;
        else if (!is_blank)
            return false;
        kept = is_blank ? kept : length;
    }
    name[kept] = '\0';
    return true;
}

/* Returns what is wrong with an item, as words that follow it, or NULL. */
static const char *scan_item(const char *text, const char *end, bool is_map, vh_label_item *item) {
    const char *equals = find_separator(text, ",=");
    if (text + strspn(text, BLANKS) == equals)
        return "names no label";
    if (is_map != (equals < end))
        return is_map ? "has no =" : "has a =, which is for `relabel --map`";
    if (is_map && scan_label(equals + 1, &item->to) != end)
        return "needs one whole number from 0 to 2147483647 after the =";
    /* Text of these characters alone is a mistyped number rather than a name. */
    if (text + strspn(text, BLANKS DIGITS "+-.:;") < equals)
        return scan_name(text, equals, item->name) ? NULL : "is too long for a name";
    if (!scan_range(text, equals, item))
        return "is no whole number from 0 to 2147483647, nor a range of them";
    return item->first <= item->last ? NULL : "runs backwards";
}

vh_status vh_read_label_item(vh_context *context, const vh_option_info *option, const char **text,
                             vh_label_item *item) {
    const char *start = *text, *end = find_separator(start, ",");
    const bool is_map = option->kind == VH_OPTION_LABEL_MAP;
    item->name[0] = '\0';
    item->first = item->last = item->to = 0;
    *text = *end ? end + 1 : NULL;
    const char *fault = scan_item(start, end, is_map, item);
    if (!fault)
        return VH_OK;
    int quoted = (int)vh_min(end - start, MOST_QUOTED);
    while (quoted > 0 && (start[quoted] & 0xC0) == 0x80) /* Do not cut a UTF-8 character. */
        quoted--;
    return vh_fail(context, VH_ERROR_ARGUMENT, "--%s takes %s; '%.*s%s' %s", option->name,
                   is_map ? "pairs OLD=NEW with commas between, like 10-11=1,liver=2"
                          : "numbers, ranges and names with commas between, like 1,3-5,liver",
                   quoted, start, start + quoted < end ? "..." : "", fault);
}

vh_status vh_check_label_text(vh_context *context, const vh_option_info *option, const char *text) {
    vh_label_item item;
    while (text)
        VH_TRY(vh_read_label_item(context, option, &text, &item));
    return VH_OK;
}
