/* Tells whether an earlier run's work on an item still stands. Items must have been planned. */
#ifndef VH_TOOLS_BATCH_FRESHNESS_H
#define VH_TOOLS_BATCH_FRESHNESS_H

#include "item.h"

enum { FINGERPRINT_SIZE = 18 };

/* A hash of all that decides the result: the version, the words, the options of reading and
 * drawing, and the size and time of each file that is read. */
void take_fingerprint(const item *one, char fingerprint[FINGERPRINT_SIZE]);

/* A new string with hashes of the name, size and time of each output; NULL when out of memory. */
char *stamp_outputs(const item *one);
/* The first output that exists and is not as those stamps have it, or NULL. A save or a preview
 * whose name they lack is new to the command, and does not count. */
const char *changed_output(const item *one, const char *stamps);

bool outputs_exist(vh_context *context, const item *one);
/* They exist, and nothing that the item reads has changed since they were written. */
bool outputs_are_newer(vh_context *context, const item *one);

#endif
