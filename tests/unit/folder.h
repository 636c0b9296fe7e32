/* A fresh working folder for each test, and the files in it. */
#ifndef VH_TESTS_FOLDER_H
#define VH_TESTS_FOLDER_H

#include "harness.h"

#include <sys/stat.h>

enum { NOTES_SIZE = 4096 };

/* The context's notes so far, a line each. */
extern char notes[NOTES_SIZE];

/* A fixture. */
void enter_folder(void);
/* The same in memory, where syncing costs nothing: for thousands of small files. */
void enter_memory_folder(void);
void remove_folder(void);

/* Hidden ones included. */
size_t count_entries(void);
struct stat facts_of(const char *path);

/* The caller frees them. */
uint8_t *load_bytes(const char *path, size_t *size);
/* The same, inflated if they are gzip, of a file that holds fewer than `most`. */
uint8_t *load_content(const char *path, size_t most, size_t *size);
void save_bytes(const char *path, const uint8_t *bytes, size_t size);
void assert_same_bytes(const char *a, const char *b);

#endif
