/* The commands, each declared once for parsing, dispatch and help. */
#ifndef VH_TOOLS_COMMANDS_H
#define VH_TOOLS_COMMANDS_H

#include "console.h"
#include "options.h"

/* The context is fresh, and the function configures it once the command line has passed. */
typedef exit_status command_fn(vh_context *context, const arguments *args);

typedef struct command {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    const char *details;
    const char *examples[4]; /* what follows the name; ends with NULL */
    const char *operand;     /* the first bare word, like "INPUT", or NULL if it takes none */
    const char *second_operand;
    bool operand_is_optional;
    bool takes_inputs; /* any number of them, and the steps then follow -- */
    bool takes_steps;
    unsigned options; /* OPTION_BIT of each, beside --json and --quiet */
    command_fn *perform;
} command;

/* Counted from 0; NULL past the end, or for an unknown name. */
const command *command_at(size_t index);
const command *command_named(const char *name);
bool command_takes(const command *chosen, option_id id);

command_fn perform_run;
command_fn perform_batch;
command_fn perform_check;
command_fn perform_info;
command_fn perform_view;
command_fn perform_stats;
command_fn perform_compare;
command_fn perform_phantom;
command_fn perform_devices;
command_fn perform_help;
command_fn perform_version;

#endif
