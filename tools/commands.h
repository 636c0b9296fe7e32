/* Each command is declared once, in tools/commands. The parser, the help and the shell completion
 * all read that declaration. */
#ifndef VH_TOOLS_COMMANDS_H
#define VH_TOOLS_COMMANDS_H

#include "console.h"
#include "options.h"

/* Runs a command. The context is new, and the function configures it after its own checks. */
typedef exit_status command_fn(vh_context *context, const arguments *args);

typedef struct command {
    const char *name;
    const char *usage; /* the usage line, without the name */
    const char *summary;
    const char *details;
    /* Each example leaves out the name, and the list ends with NULL. They use the files from the
     * first example of `phantom`, so that anyone can try them. */
    const char *examples[5];
    const char *operand; /* the first positional argument, like "INPUT", or NULL */
    const char *second_operand;
    bool operand_is_optional;
    bool takes_inputs; /* It takes any number of inputs, and the steps follow "--". */
    bool takes_steps;
    uint64_t options; /* the OPTION_BIT of each option other than --json and --quiet */
    command_fn *perform;
} command;

/* Several commands share these sets of options. */
#define READING_OPTIONS                                                                        \
    (OPTION_BIT(OPTION_SPACING) | OPTION_BIT(OPTION_ORIENTATION) | OPTION_BIT(OPTION_VOLUME) | \
     OPTION_BIT(OPTION_SERIES) | OPTION_BIT(OPTION_EVEN_SLICES) | OPTION_BIT(OPTION_NAMES) |   \
     OPTION_BIT(OPTION_THREADS))
#define COMPUTING_OPTIONS (OPTION_BIT(OPTION_SIMD) | OPTION_BIT(OPTION_GPU_MEMORY))
#define PREVIEW_OPTIONS (OPTION_BIT(OPTION_PREVIEW) | OPTION_BIT(OPTION_WINDOW))

extern const command run_command, batch_command, check_command, info_command, view_command,
    stats_command, compare_command, phantom_command, devices_command, help_command, version_command;

/* These return NULL past the last command, or for an unknown name. The index counts from 0. */
const command *command_at(size_t index);
const command *command_named(const char *name);
bool command_takes(const command *chosen, option_id id);

#endif
