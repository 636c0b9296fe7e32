/* Signals stop the work at its next progress call, so that temporary files can be removed. */
#ifndef VH_TOOLS_SIGNALS_H
#define VH_TOOLS_SIGNALS_H

#include <stdbool.h>

void catch_signals(void);
bool interrupted(void);
/* Dies by the signal that was caught, if any: a shell needs that to stop its own loop. */
void die_if_interrupted(void);

#endif
