#ifndef VH_UTIL_CLOCK_H
#define VH_UTIL_CLOCK_H

/* Returns the time since an arbitrary start. It never goes back. */
double vh_now_ms(void);

#endif
