#include "folder.h"

#include "core/context.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

static char folder[64];
char notes[NOTES_SIZE];

static void keep_note(void *user, const char *note) {
    snprintf(notes + strlen(notes), sizeof notes - strlen(notes), "%s\n", note);
}

static void enter_folder_in(const char *parent) {
    snprintf(folder, sizeof folder, "%s/voxhalo-files-XXXXXX", parent);
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(chdir(folder), 0);
    notes[0] = 0;
    vh_context_set_notes(context, keep_note, NULL);
}

void enter_folder(void) {
    enter_folder_in("/tmp");
}

void enter_memory_folder(void) {
    enter_folder_in("/dev/shm");
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    return remove(path);
}

void remove_folder(void) {
    ck_assert_ptr_null(context->scratch);
    ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

size_t count_entries(void) {
    glob_t found;
    ck_assert_int_eq(glob("*", GLOB_PERIOD, NULL, &found), 0);
    const size_t count = found.gl_pathc - 2;
    globfree(&found);
    return count;
}

struct stat facts_of(const char *path) {
    struct stat facts;
    ck_assert_int_eq(lstat(path, &facts), 0);
    return facts;
}

uint8_t *load_bytes(const char *path, size_t *size) {
    *size = facts_of(path).st_size;
    uint8_t *bytes = calloc(*size, 1);
    FILE *file = fopen(path, "rb");
    ck_assert_uint_eq(fread(bytes, 1, *size, file), *size);
    fclose(file);
    return bytes;
}

uint8_t *load_content(const char *path, size_t most, size_t *size) {
    uint8_t *bytes = malloc(most);
    gzFile file = gzopen(path, "rb");
    *size = gzfread(bytes, 1, most, file);
    int error;
    gzerror(file, &error);
    ck_assert(*size < most && error == Z_OK && gzclose(file) == Z_OK);
    return bytes;
}

void save_bytes(const char *path, const uint8_t *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

void assert_same_bytes(const char *a, const char *b) {
    size_t a_size, b_size;
    uint8_t *a_bytes = load_bytes(a, &a_size), *b_bytes = load_bytes(b, &b_size);
    ck_assert_msg(a_size == b_size && memcmp(a_bytes, b_bytes, a_size) == 0, "%s and %s differ", a,
                  b);
    free(a_bytes);
    free(b_bytes);
}
