/* All that the command says: results, the one error, notes and progress. */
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
/* Prints the JSON object if one was asked for, and gives the status to exit with. */
exit_status console_close(exit_status status);

/* For results so long that making both forms would be slow. */
bool wants_json(void);

/* A command gives its results both ways, and the user sees the one that was asked for. */
void print_text(const char *format, ...) VH_PRINTF(1);
/* Takes over `members`, an object, and adds them to the JSON object. */
void add_json(json_t *members);
/* The shortest digits that read back as exactly this value, so that it can serve as a bound. */
void print_number(double value);
enum { NUMBER_SIZE = 32 };
void format_number(double value, char text[NUMBER_SIZE]);
/* Of a measured figure in CSV, such as a volume. */
enum { MEASURED_DIGITS = 10 };
/* A file's name, kept to one plain line. */
void print_name(const char *name);
/* Fails if a JSON value has lacked memory. Due before one is relied on, as it may be incomplete. */
exit_status check_json(void);
/* Fails if standard output has not taken all that was said. */
exit_status flush_results(void);

void note(const char *format, ...) VH_PRINTF(1);

/* A note or an error about one input among many, which it names unless the text starts so. Such an
 * error does not end the command. */
void note_about(const char *input, const char *text);
void show_failure(const char *input, const char *text);

/* Only the first error is shown: later ones are its consequences. */
void show_error(const char *format, ...) VH_PRINTF(1);
#define FAIL(status, ...) (show_error(__VA_ARGS__), (status))
#define FAIL_MEMORY() FAIL(STATUS_DEVICE, "out of memory")
exit_status exit_status_of(vh_status status);
/* Turns the result of a library call into an exit status, showing the context's error if any. */
exit_status checked(const vh_context *context, vh_status status);

/* Callbacks for a context. Progress cancels the work once a signal has come. */
void show_note(void *user, const char *text);
bool show_progress(void *user, const char *task, double done);

/* On a terminal, a line that the next one replaces. Most are dropped if they come quickly. */
bool wants_progress(void);
void show_status(const char *format, ...) VH_PRINTF(1);

#endif
