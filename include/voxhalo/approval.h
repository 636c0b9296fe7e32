/* An approval callback lets a program inspect a run's new files before they replace old ones. */
#ifndef VOXHALO_APPROVAL_H
#define VOXHALO_APPROVAL_H

#include "voxhalo/chain.h"

VH_BEGIN_C

/* The callback receives `count` complete files under their `temporaries`. They are about to be
 * renamed to their `paths`, in which symbolic links have been resolved. Each PNG slice counts as
 * one file, and so does each half of a .hdr and .img pair. If the callback returns false, no file
 * is renamed, and the run fails with VH_ERROR_CANCELLED. The callback must not use the run or its
 * context. */
typedef bool (*vh_approve_fn)(void *user, const char *const *paths, const char *const *temporaries,
                              size_t count);

/* Sets the callback. It is called once, after the last step, if the run has written any file. */
VH_API void vh_run_set_approval(vh_run *run, vh_approve_fn approve, void *user);

VH_END_C
#endif
