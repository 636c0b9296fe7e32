/* One row of the list, with its files found, its fields filled in and its chain built. */
#ifndef VH_TOOLS_BATCH_ITEM_H
#define VH_TOOLS_BATCH_ITEM_H

#include "cohort.h"

typedef struct item {
    const cohort *batch;
    size_t row;
    char input[PATH_MAX];
    char **words;       /* one for each word of the template; NULL if it could not be filled in */
    char **outputs;     /* the words that name files to write; a NULL ends the list */
    const char *output; /* that of -o, or else of the last `save` or `mesh`, or "" */
    vh_read_options read;
    vh_chain *chain;
    vh_status status;
    bool is_usage_error; /* The command line is at fault, so the batch must not start. */
    char error[2 * PATH_MAX];
} item;

/* These return false after a failure, and the item keeps the first error. It must always be freed.
 * item_plan builds the chain without its outputs, and changes nothing on disk. item_prepare then
 * creates the folders of the outputs, and builds the whole chain. */
bool item_fill(const cohort *batch, size_t row, item *out);
bool item_plan(item *one, vh_context *context);
bool item_prepare(item *one, vh_context *context);
void item_free(item *one);

/* These fail the item with a message, with the error of a library call, or with the errno of
 * reading a file. The last two return true if there is no error. */
bool item_fails(item *one, vh_status status, const char *format, ...) VH_PRINTF(3);
bool item_checked(item *one, const vh_context *context, vh_status status);
bool item_could_read(item *one, const char *path, int error);
#define ITEM_FAILS_MEMORY(one) item_fails(one, VH_ERROR_MEMORY, "out of memory")

/* Returns the files that the item reads, starting with the input, and then NULL. `*cursor` starts
 * at 0. */
const char *item_next_source(const item *one, size_t *cursor);

bool path_exists(const char *path);
/* Tells whether the path is a regular file that is not empty. */
bool has_content(const char *path);

#endif
