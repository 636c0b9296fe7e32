#include "option_names.h"

#include <string.h>
#include <strings.h>

option_id option_named(const char *word) {
    const size_t length = strcspn(word, "=");
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const char *name = word[0] && word[1] == '-' ? options[id].name : options[id].short_name;
        if (name && strncmp(name, word, length) == 0 && !name[length])
            return id;
    }
    return OPTION_COUNT;
}

const vh_option_info *step_option_named(const vh_step_info *step, const char *word) {
    if (!step || strncmp(word, "--", 2) != 0)
        return NULL;
    const size_t length = strcspn(word + 2, "=");
    const vh_option_info *info;
    for (size_t index = 0; (info = vh_step_option_at(step, index)); index++)
        if (strncasecmp(info->name, word + 2, length) == 0 && !info->name[length])
            break;
    return info;
}
