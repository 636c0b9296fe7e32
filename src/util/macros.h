/* Small macros that C11 lacks. */
#ifndef VH_UTIL_MACROS_H
#define VH_UTIL_MACROS_H

#define VH_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define VH_PRINTF(format_at) __attribute__((format(printf, format_at, format_at + 1)))

#endif
