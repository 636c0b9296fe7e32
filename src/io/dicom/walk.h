/* Finds the files of a folder. */
#ifndef VH_IO_DICOM_WALK_H
#define VH_IO_DICOM_WALK_H

#include <sys/stat.h>

/* Returns 0 to go on. `facts` is NULL for a file or folder that cannot be examined. */
typedef int (*vh_dicom_entry_fn)(void *user, const char *path, const struct stat *facts, int error);
/* Visits a file, or the files of a folder to any depth, apart from hidden ones. Returns 0, or the
 * first other result of `visit`, or an errno. */
int vh_dicom_walk(const char *path, vh_dicom_entry_fn visit, void *user);

#endif
