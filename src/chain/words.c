#include "chain/words.h"

#include "util/text.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\f\v"
#define LINE_ENDS "\r\n"

/* Here and below, strchr also finds the 0 that ends the text. */
static bool at_continuation(const char *at) {
    return *at == '\\' && strchr(LINE_ENDS, at[1 + strspn(at + 1, BLANKS)]);
}

static bool at_word_end(const char *at) {
    return strchr(BLANKS LINE_ENDS, *at) || at_continuation(at);
}

/* What word processors, web pages and terminals slip into plain text. */
static vh_status refuse_stray(vh_context *context, const char *at) {
    static const struct {
        const char *first, *last, *what, *cure;
    } ranges[] = {
        {"\x01", "\x1F", "a control character", "save the recipe as plain text"},
        {"\u2010", "\u2015", "a typographic dash", "type - or -- in its place"},
        {"\u2212", "\u2212", "a typographic dash", "type - in its place"},
        {"\u2018", "\u201F", "a typographic quote", "type \" in its place"},
        {"\u00A0", "\u00A0", "a no-break space", "type a plain space in its place"},
        {"\u202F", "\u202F", "a no-break space", "type a plain space in its place"},
        {"\u2000", "\u200F", "an invisible character", "type the line again"},
        {"\uFEFF", "\uFEFF", "an invisible byte order mark", "type the line again"},
    };
    for (size_t index = 0; index < VH_COUNT(ranges); index++) {
        const size_t length = strlen(ranges[index].first);
        if (strncmp(at, ranges[index].first, length) >= 0 &&
            strncmp(at, ranges[index].last, length) <= 0)
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "'%.*s' is %s; %s, or put a file name that has one in straight quotes",
                           (int)length, at, ranges[index].what, ranges[index].cure);
    }
    return VH_OK;
}

/* Copies a word without its quotes, and moves both cursors past it. */
static vh_status copy_word(vh_context *context, const char **from, char **to) {
    const char *at = *from;
    while (!at_word_end(at)) {
        if (*at != '"' && *at != '\'') {
            VH_TRY(refuse_stray(context, at));
            *(*to)++ = *at++;
            continue;
        }
        const char quote = *at++;
        const size_t length = strcspn(at, quote == '"' ? "\"" LINE_ENDS : "'" LINE_ENDS);
        if (at[length] != quote)
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "the quote %c is not closed on this line; if it is part of a name, put "
                           "the name in the other kind of quotes",
                           quote);
        *to = mempcpy(*to, at, length);
        at += length + 1;
    }
    *(*to)++ = '\0';
    *from = at;
    return VH_OK;
}

vh_status vh_words_split(vh_context *context, const char *text, vh_words *words, int *line) {
    const size_t size = strlen(text) + 1;
    const size_t most = size / 2 + 1;
    *words = (vh_words){.items = calloc(most, sizeof *words->items),
                        .lines = calloc(most, sizeof *words->lines),
                        .letters = malloc(size)};
    *line = 1;
    if (!words->items || !words->lines || !words->letters)
        return vh_fail_memory(context);
    char *to = words->letters;
    const char *at = vh_skip_byte_order_mark(text);
    while (*at) {
        if (*at == '#') {
            at += strcspn(at, LINE_ENDS);
        } else if (at_word_end(at)) {
            *line += vh_ends_line(at);
            at++;
        } else {
            words->items[words->count] = to;
            words->lines[words->count++] = *line;
            VH_TRY(copy_word(context, &at, &to));
        }
    }
    return VH_OK;
}

void vh_words_free(vh_words *words) {
    free(words->items);
    free(words->lines);
    free(words->letters);
}
