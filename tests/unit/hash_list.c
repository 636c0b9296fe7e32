#include "hash_list.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char path[] = "tests/unit/hashes.txt";

enum { MAX_LINES = 2048 };

typedef struct line {
    uint32_t hash;
    hash_name name;
} line;

static line lines[MAX_LINES];
static int line_count;
static bool is_recording;

hash_name hash_name_of(const char *format, ...) {
    hash_name name;
    va_list values;
    va_start(values, format);
    vsnprintf(name.text, sizeof name.text, format, values);
    va_end(values);
    return name;
}

void start_recording_hashes(void) {
    is_recording = true;
}

/* Each test has a process of its own, so each reads what the last one recorded. */
static void load(void) {
    FILE *file = fopen(path, "r");
    ck_assert_msg(file, "no %s: run this from the repository's root", path);
    char text[sizeof(line) + 16];
    for (line_count = 0; fgets(text, sizeof text, file); line_count++) {
        char *rest;
        lines[line_count].hash = (uint32_t)strtoul(text, &rest, 16);
        if (*rest != ' ' || line_count + 1 == MAX_LINES)
            ck_abort_msg("%s: line %d cannot be read", path, line_count + 1);
        lines[line_count].name = hash_name_of("%.*s", (int)strcspn(rest + 1, "\n"), rest + 1);
    }
    fclose(file);
}

static void save(void) {
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    for (const line *each = lines; each < lines + line_count; each++)
        fprintf(file, "%08x %s\n", each->hash, each->name.text);
    ck_assert_int_eq(fclose(file), 0);
}

void assert_hash(const char *name, uint32_t found, const char *source) {
    load();
    int at = 0;
    while (at < line_count && strcmp(lines[at].name.text, name) != 0)
        at++;
    const bool is_new = at == line_count;
    if (!is_new && lines[at].hash == found)
        return;
    ck_assert_msg(is_recording || !is_new, "%s has no hash: run test_hashes --record", name);
    ck_assert_msg(is_recording, "%s: %s gives %08x, but %s has %08x", name, source, found, path,
                  lines[at].hash);
    printf("%s: %s\n", is_new ? "new" : "changed", name);
    fflush(stdout);
    line_count += is_new;
    lines[at] = (line){found, hash_name_of("%s", name)};
    save();
}

void assert_no_stale_hash(bool (*is_checked)(const char *name)) {
    load();
    int kept = 0;
    for (const line *each = lines; each < lines + line_count; each++) {
        if (is_checked(each->name.text))
            lines[kept++] = *each;
        else if (!is_recording)
            ck_abort_msg("%s lists %s, which no test checks", path, each->name.text);
    }
    if (kept < line_count) {
        line_count = kept;
        save();
    }
}
