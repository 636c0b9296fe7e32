/* Gets written bytes to the disk. Each function returns 0 or an errno. */
#ifndef VH_UTIL_SYNC_H
#define VH_UTIL_SYNC_H

#include <stdio.h>

/* These are fwrite and fclose, but they start the write-back, so that a later sync is quick. */
int vh_put_bytes(FILE *file, const void *bytes, size_t size);
int vh_close_written(FILE *file);

/* Calls fsync. It is no error if the file system cannot sync, as many cannot for folders. */
int vh_sync(int descriptor);
/* Syncs a file that has been closed. */
int vh_sync_file(const char *path);
/* Syncs the folder that holds a file, so that the file's name outlives a power cut. */
int vh_sync_folder_of(const char *path);
/* Makes and syncs the missing folders above a file. */
int vh_make_folders_for(const char *path);

#endif
