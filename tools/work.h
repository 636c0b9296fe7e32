/* What the commands that read or compute share. */
#ifndef VH_TOOLS_WORK_H
#define VH_TOOLS_WORK_H

#include "commands.h"

/* Applies --threads, --simd and --gpu-memory, and leaves the context on the CPU. */
exit_status configure(vh_context *context, const arguments *args);

/* Calls `work` with a chain of the typed steps, which lasts for that call. */
typedef exit_status chain_fn(vh_context *context, const arguments *args, vh_chain *chain);
exit_status with_chain(vh_context *context, const arguments *args, chain_fn *work);
exit_status append_save(vh_context *context, vh_chain *chain, const char *path);

/* Says so if an input has NaN voxels. */
void note_nan_count(const char *path, int64_t count);
/* Counts them first. */
exit_status note_nans(vh_context *context, const char *path, const vh_image *image, int64_t *count);

/* Refuses an --at that is no voxel of the operand. */
exit_status check_at(vh_context *context, const arguments *args, const vh_image *image);

void add_input_json(const char *path, int64_t nan_count, double read_ms);

/* vh_run_step, unless a signal has come. */
exit_status next_step(vh_context *context, vh_run *run);

#endif
