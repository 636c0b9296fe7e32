/* The file of the report. One batch at a time locks it, and it survives a kill or a power cut. */
#ifndef VH_TOOLS_BATCH_REPORT_FILE_H
#define VH_TOOLS_BATCH_REPORT_FILE_H

#include "../console.h"

#include <sys/types.h>

typedef struct report_file {
    const char *path;
    int descriptor; /* It holds the lock. */
    off_t size;     /* as this batch last saw or left it */
    bool is_new;    /* It was created only to be locked. */
    double sync_due_ms;
} report_file;

/* Locks the file, and creates it if necessary. The caller closes it, even after a failure. */
exit_status report_file_open(const char *path, report_file *out);
void report_file_close(report_file *file);

/* Both refuse a file that another program has saved meanwhile. */
exit_status report_file_replace(report_file *file, const char *text);
/* The file is synced at most once a second, unless `must_sync` is set. */
exit_status report_file_append(report_file *file, const char *text, bool must_sync);

#endif
