#include "commands.h"

#include <string.h>

/* The help lists them in this order. */
static const command *const commands[] = {&run_command,     &batch_command,   &check_command,
                                          &info_command,    &view_command,    &stats_command,
                                          &compare_command, &phantom_command, &devices_command,
                                          &help_command,    &version_command};

const command *command_at(size_t index) {
    return index < VH_COUNT(commands) ? commands[index] : NULL;
}

const command *command_named(const char *name) {
    for (size_t index = 0; index < VH_COUNT(commands); index++)
        if (strcmp(commands[index]->name, name) == 0)
            return commands[index];
    return NULL;
}

bool command_takes(const command *chosen, option_id id) {
    return id == OPTION_JSON || id == OPTION_QUIET || (chosen->options & OPTION_BIT(id));
}
