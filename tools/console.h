/* All output of the command: results, errors, notes and progress. */
#ifndef VH_TOOLS_CONSOLE_H
#define VH_TOOLS_CONSOLE_H

#include "util/clock.h"
#include "util/macros.h"
#include "voxhalo/voxhalo.h"

#include <jansson.h>

typedef enum exit_status {
    STATUS_DONE = 0,
    STATUS_DIFFERENT = 1,
    STATUS_ITEM_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_DATA = 3,
    STATUS_DEVICE = 4
} exit_status;

#define TRY(call)                         \
    do {                                  \
        const exit_status tried = (call); \
        if (tried != STATUS_DONE)         \
            return tried;                 \
    } while (0)

void console_open(bool json, bool quiet);
/* Prints the JSON object if --json was given, and returns the final exit status. */
exit_status console_close(exit_status status);

/* Lets a command build only one form of a long result. */
bool wants_json(void);

/* A command reports its results both as text and as JSON. Only one of the two is printed. */
void print_text(const char *format, ...) VH_PRINTF(1);
/* Adds the members of an object to the JSON output, and takes ownership of that object. */
void add_json(json_t *members);
/* Prints enough digits to read back exactly this value, so that it can be used as a bound. */
void print_number(double value);
enum { NUMBER_SIZE = 32 };
void format_number(double value, char text[NUMBER_SIZE]);
/* A measurement in CSV, such as a volume, has this many significant digits. */
enum { MEASURED_DIGITS = 10 };
/* Returns a cell of a table as text, which is not yet escaped for CSV. It may lie in `digits`. */
const char *format_cell(const vh_table *table, size_t row, size_t column, char digits[NUMBER_SIZE]);
/* Prints a file name, with '?' in place of each control character. */
void print_name(const char *name);
/* These print a column of names. Its width starts as 0, and stays so if all names are empty. */
int widen(int width, const char *name);
void print_padded(const char *name, int width);
/* Prints a table as CSV with a header, without its secondary columns. */
void print_table(const vh_table *table);
/* While this is on, text goes to standard error, unless --quiet hides it. */
void divert_text(bool on);
/* Fails if Jansson has run out of memory. Call it before relying on a JSON value being complete. */
exit_status check_json(void);
/* Flushes standard output, and fails if any write to it has failed. */
exit_status flush_results(void);

void note(const char *format, ...) VH_PRINTF(1);

/* These show a note or an error about one of many inputs. They put the name of the input first,
 * unless the text already starts with it. Such an error does not end the command. */
void note_about(const char *input, const char *text);
void show_failure(const char *input, const char *text);

/* Only the first error is shown, because later errors usually follow from it. */
void show_error(const char *format, ...) VH_PRINTF(1);
#define FAIL(status, ...) (show_error(__VA_ARGS__), (status))
#define FAIL_MEMORY() FAIL(STATUS_DEVICE, "out of memory")
exit_status exit_status_of(vh_status status);
/* Turns the result of a library call into an exit status, showing the context's error if any. */
exit_status checked(const vh_context *context, vh_status status);

/* These are callbacks for a context. show_progress cancels the work after a signal. */
void show_note(void *user, const char *text);
bool show_progress(void *user, const char *task, double done);

/* On a terminal, show_status replaces the status line, at most ten times a second. */
bool wants_progress(void);
void show_status(const char *format, ...) VH_PRINTF(1);

#endif
