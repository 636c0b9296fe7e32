/* Helpers for the commands that read images or run steps. */
#ifndef VH_TOOLS_WORK_H
#define VH_TOOLS_WORK_H

#include "commands.h"

/* Applies --threads, --simd and --gpu-memory, and leaves the context on the CPU. */
exit_status configure(vh_context *context, const arguments *args);

/* Builds a chain from the steps on the command line, calls `work` with it, and frees it. */
typedef exit_status chain_fn(vh_context *context, const arguments *args, vh_chain *chain);
exit_status with_chain(vh_context *context, const arguments *args, chain_fn *work);
exit_status append_save(vh_context *context, vh_chain *chain, const char *path);
bool has_step_of_kind(const vh_chain *chain, vh_step_kind kind);
#define NO_TABLE_STEP "--table would get no rows; add the step `stats` or `compare`"
/* The last step commits a run's files. This makes sure that it computes nothing, so that all
 * figures are known before the files appear. The chain must not be empty. */
vh_status separate_commit(vh_context *context, vh_chain *chain);

/* Shows a note if an input has NaN voxels. */
void note_nan_count(const char *path, int64_t count);
/* Counts the NaN voxels, and then shows that note. */
exit_status note_nans(vh_context *context, const char *path, const vh_image *image, int64_t *count);

/* Fails if --at is not a voxel of the image. */
exit_status check_at(vh_context *context, const arguments *args, const vh_image *image);

void add_input_json(const char *path, int64_t nan_count, double read_ms);

/* Calls vh_run_step, unless a signal has arrived. */
exit_status next_step(vh_context *context, vh_run *run);

/* Returns the "voxels" of a step's report, over all volumes, or NaN. */
double reported_voxels(const vh_report *report);
/* Runs a step that reports the non-zero voxels of a mask or labels. */
vh_status count_voxels(vh_context *context, const vh_image *image);

#endif
