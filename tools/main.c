/* The voxhalo command. docs/command.md is its manual. */
#include "command_line.h"
#include "completion.h"
#include "signals.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* If a standard stream is closed, the next file to be opened gets its descriptor and so receives
 * our messages. The placeholders are read-only, so writing to them still fails. */
static void reserve_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

static exit_status dispatch(const char **words) {
    const command *chosen;
    arguments args;
    TRY(parse_command_line(words, &chosen, &args));
    vh_context *context = vh_context_create();
    if (!context)
        return FAIL_MEMORY();
    vh_context_set_notes(context, show_note, NULL);
    const exit_status status = chosen->perform(context, &args);
    vh_context_free(context);
    return status;
}

int main(int argc, char **argv) {
    const char **words = (const char **)argv + (argc > 0);
    if (words[0] && strcmp(words[0], "--complete") == 0) {
        print_completions(words + 1);
        return STATUS_DONE;
    }
    reserve_closed_streams();
    /* The library adds the entries that it needs, and DCMTK's own dictionary takes 20 ms to load.
     */
    setenv("DCMDICTPATH", "/dev/null", 1);
    catch_signals();
    console_open(has_word(words, "--json"), has_word(words, "--quiet"));
    const exit_status status = console_close(dispatch(words));
    die_if_interrupted();
    return (int)status;
}
