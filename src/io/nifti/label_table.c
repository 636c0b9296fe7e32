#include "io/nifti/label_table.h"

#include "io/names/name_list.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

enum { CARET_CODE = 30 };

#define SPACES " \t\r\n"
#define TEXT_START "<![CDATA["
#define TEXT_END "]]>"

/* The text of a label. One that is too long for a name is cut at one byte too many. */
typedef struct label_text {
    char bytes[VH_MAX_LABEL_NAME + 2];
    size_t length;
} label_text;

typedef enum attribute { KEY, RED, GREEN, BLUE, ATTRIBUTES } attribute;

static const char *const attribute_names[ATTRIBUTES] = {"Key", "Red", "Green", "Blue"};

static bool contains(vh_bytes content, const char *text) {
    return memmem(content.data, content.size, text, strlen(text)) != NULL;
}

bool vh_is_label_table(int32_t code, vh_bytes content) {
    return (code == VH_LABEL_TABLE_CODE || code == CARET_CODE) &&
           contains(content, "<CaretExtension") && contains(content, "<LabelTable");
}

static bool take(const char **at, const char *text) {
    const bool matches = vh_starts_with(*at, text);
    *at += matches ? strlen(text) : 0;
    return matches;
}

/* Moves past the next `end`. Returns false if there is none. */
static bool skip_past(const char **at, const char *end) {
    for (; **at; ++*at)
        if (take(at, end))
            return true;
    return false;
}

static void append(label_text *text, const char *bytes, size_t length) {
    for (size_t at = 0; at < length && text->length <= VH_MAX_LABEL_NAME; at++)
        text->bytes[text->length++] = bytes[at];
}

static void append_character(label_text *text, unsigned long code) {
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    char bytes[4] = {(char)(more ? 0xFF80U >> more | code >> 6 * more : code)};
    for (int index = 1; index <= more; index++)
        bytes[index] = (char)(0x80 | (code >> 6 * (more - index) & 0x3F));
    append(text, bytes, more + 1);
}

/* `*at` follows the ampersand. */
static bool take_entity(const char **at, label_text *text) {
    static const char *const names[] = {"amp;", "lt;", "gt;", "quot;", "apos;"};
    for (size_t index = 0; index < VH_COUNT(names); index++) {
        if (take(at, names[index])) {
            append(text, &"&<>\"'"[index], 1);
            return true;
        }
    }
    if (!take(at, "#"))
        return false;
    const int base = take(at, "x") ? 16 : 10;
    char *end;
    const unsigned long code = strtoul(*at, &end, base);
    *at = end;
    if (code == 0 || code > 0x10FFFF || !take(at, ";"))
        return false;
    append_character(text, code);
    return true;
}

/* White space around the text is layout, unless it is in a CDATA section. */
static bool take_text(const char **at, label_text *text) {
    size_t kept = 0;
    for (*at += strspn(*at, SPACES); !take(at, "</Label");) {
        const char *start = *at;
        if (take(at, TEXT_START)) {
            start = *at;
            if (!skip_past(at, TEXT_END))
                return false;
            append(text, start, *at - start - strlen(TEXT_END));
        } else if (take(at, "&")) {
            if (!take_entity(at, text))
                return false;
        } else if (!**at || **at == '<') {
            return false;
        } else {
            append(text, (*at)++, 1);
            if (strchr(SPACES, *start))
                continue;
        }
        kept = text->length;
    }
    text->length = kept;
    *at += strspn(*at, SPACES);
    return take(at, ">");
}

static bool take_attribute(const char **at, vh_span values[ATTRIBUTES]) {
    const char *name = *at;
    const size_t length = strcspn(name, SPACES "=<>");
    *at += length;
    *at += strspn(*at, SPACES);
    if (!take(at, "="))
        return false;
    *at += strspn(*at, SPACES);
    const char *end = **at == '"' || **at == '\'' ? strchr(*at + 1, **at) : NULL;
    if (!end)
        return false;
    for (attribute index = 0; index < ATTRIBUTES; index++)
        if (length == strlen(attribute_names[index]) &&
            memcmp(name, attribute_names[index], length) == 0)
            values[index] = vh_span_trim((vh_span){*at + 1, end - *at - 1});
    *at = end + 1;
    return true;
}

/* `*at` follows the element's name. */
static bool take_element(const char **at, vh_span values[ATTRIBUTES], label_text *text) {
    for (;;) {
        *at += strspn(*at, SPACES);
        if (take(at, "/>"))
            return true;
        if (take(at, ">"))
            return take_text(at, text);
        if (!take_attribute(at, values))
            return false;
    }
}

static vh_status parse_label(vh_name_list *list, const char **at) {
    vh_span values[ATTRIBUTES] = {{NULL, 0}};
    label_text text = {.length = 0};
    if (!take_element(at, values, &text))
        return vh_name_list_fail(list, "a <Label> is not valid XML");
    int32_t label;
    VH_TRY(vh_read_label(list, values[KEY], &label));
    const vh_span name = {text.bytes, text.length};
    if (!values[RED].text && !values[GREEN].text && !values[BLUE].text)
        return vh_name_list_add(list, label, name, NULL);
    uint8_t colour[3];
    VH_TRY(vh_read_colour(list, values + RED, 1, colour));
    return vh_name_list_add(list, label, name, colour);
}

/* Workbench writes a table for each volume. They are joined, unless they disagree. */
static vh_status parse_labels(vh_name_list *list, const char *at) {
    while ((at = strchr(at, '<'))) {
        if (take(&at, "</CaretExtension"))
            return VH_OK;
        if (take(&at, TEXT_START))
            skip_past(&at, TEXT_END);
        else if (take(&at, "<!--"))
            skip_past(&at, "-->");
        else if (!take(&at, "<Label"))
            at++;
        else if (*at && strchr(SPACES ">", *at))
            VH_TRY(parse_label(list, &at));
    }
    return vh_name_list_fail(list, "its end is missing");
}

vh_status vh_parse_label_table(vh_context *context, vh_bytes content, vh_label_names **out) {
    char *text = strndup(content.data, content.size);
    vh_name_list list = {.context = context};
    const vh_status status = text ? parse_labels(&list, text) : vh_fail_memory(context);
    free(text);
    return vh_name_list_finish(&list, status, out);
}

typedef struct printer {
    char *to; /* NULL if the bytes are only counted */
    size_t size;
} printer;

static void put_some(printer *out, const char *text, size_t length) {
    if (out->to)
        memcpy(out->to + out->size, text, length);
    out->size += length;
}

static void put(printer *out, const char *text) {
    put_some(out, text, strlen(text));
}

static void put_label(printer *out, const vh_label_name *entry) {
    char text[64];
    snprintf(text, sizeof text, "<Label Key=\"%d\"", entry->label);
    put(out, text);
    for (int part = 0; entry->has_colour && part < 3; part++) {
        /* These are printed as integers, since the caller's locale may have a decimal comma. */
        const int millionths = (entry->colour[part] * 1000000 + UINT8_MAX / 2) / UINT8_MAX;
        snprintf(text, sizeof text, " %s=\"%d.%06d\"", attribute_names[RED + part],
                 millionths / 1000000, millionths % 1000000);
        put(out, text);
    }
    put(out, entry->has_colour ? " Alpha=\"1\">" TEXT_START : ">" TEXT_START);
    const char *rest = entry->name;
    /* A section cannot hold its own end, so that is split over two. */
    for (const char *end; (end = strstr(rest, TEXT_END)); rest = end + 2) {
        put_some(out, rest, end + 2 - rest);
        put(out, TEXT_END TEXT_START);
    }
    put(out, rest);
    put(out, TEXT_END "</Label>\n");
}

size_t vh_print_label_table(const vh_label_names *names, char *to) {
    printer out = {.size = 0};
    out.to = to;
    put(&out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
              "<CaretExtension>\n<VolumeInformation Index=\"0\">\n<LabelTable>\n");
    for (size_t index = 0; index < names->count; index++)
        put_label(&out, &names->entries[index]);
    put(&out, "</LabelTable>\n<VolumeType>" TEXT_START "Label" TEXT_END "</VolumeType>\n"
              "</VolumeInformation>\n</CaretExtension>\n");
    return out.size;
}
