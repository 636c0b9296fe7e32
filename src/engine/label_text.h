/* Reads the text of a list of labels, like "1,3-5,liver", or of a map, like "10-11=1,liver=2". A
 * backslash makes the next character part of a name. */
#ifndef VH_ENGINE_LABEL_TEXT_H
#define VH_ENGINE_LABEL_TEXT_H

#include "core/label_names.h"
#include "voxhalo/step_info.h"

typedef struct vh_label_item {
    char name[VH_MAX_LABEL_NAME + 1]; /* empty if the item gives numbers instead */
    int32_t first, last;
    int32_t to; /* only in a map */
} vh_label_item;

/* Reads the item at `*text`. It then sets `*text` to the next item, or to NULL after the last. */
vh_status vh_read_label_item(vh_context *context, const vh_option_info *option, const char **text,
                             vh_label_item *item);

/* Checks the form of the whole text. */
vh_status vh_check_label_text(vh_context *context, const vh_option_info *option, const char *text);

#endif
