/* Prints the chief figures of a summary, with a line for each label. */
#ifndef VH_TOOLS_BATCH_SUMMARY_TEXT_H
#define VH_TOOLS_BATCH_SUMMARY_TEXT_H

#include <jansson.h>

/* `summary` comes from summarise. `items` counts the inputs of the batch, failed ones included. */
void print_summary(const json_t *summary, size_t items);

#endif
