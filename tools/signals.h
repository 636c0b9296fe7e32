/* A signal cancels the work at the next progress callback, so that temporary files are removed. */
#ifndef VH_TOOLS_SIGNALS_H
#define VH_TOOLS_SIGNALS_H

#include <stdbool.h>

void catch_signals(void);
bool interrupted(void);
/* Raises the caught signal again, if there was one. A shell needs this to stop its own loop. */
void die_if_interrupted(void);

#endif
