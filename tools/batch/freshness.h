/* Tells whether an earlier run's work on an item still stands. Items must have been planned. */
#ifndef VH_TOOLS_BATCH_FRESHNESS_H
#define VH_TOOLS_BATCH_FRESHNESS_H

#include "item.h"

enum { FINGERPRINT_SIZE = 18 };

/* A hash of all that decides the result: the version, the words, the options of reading and
 * drawing, and the size and time of each file that is read. */
void take_fingerprint(const item *one, char fingerprint[FINGERPRINT_SIZE]);

/* A hash of the size and time of the item's output, which shows later if anyone has changed it.
 * False, with "", if there is no such file. */
bool stamp_output(const item *one, char text[FINGERPRINT_SIZE]);

bool outputs_exist(vh_context *context, const item *one);
/* They exist, and nothing that the item reads has changed since they were written. */
bool outputs_are_newer(vh_context *context, const item *one);

#endif
