/* Chains: steps in the command line's words, run left to right with one upload and one download. */
#ifndef VOXHALO_CHAIN_H
#define VOXHALO_CHAIN_H

#include "voxhalo/files.h"
#include "voxhalo/step_info.h"

VH_BEGIN_C

/* A list of steps. Running does not change it, so threads may share it. */
typedef struct vh_chain vh_chain;

/* An empty chain, or NULL when out of memory. */
VH_API vh_chain *vh_chain_create(void);
VH_API void vh_chain_free(vh_chain *chain);

/* Adds whole steps, like {"median", "--size", "3", "save", "out.nii"}, and checks all that needs
 * no image. The words are copied, and a recipe is read and replaced by its steps. After a failure
 * the chain is as it was. */
VH_API vh_status vh_chain_append(vh_context *context, vh_chain *chain, const char *const *words,
                                 size_t word_count);
/* The same for text like "median --size 3 save 'my out.nii'". It has a recipe file's quotes and
 * comments, but no `version` line. */
VH_API vh_status vh_chain_append_text(vh_context *context, vh_chain *chain, const char *text);

/* Lets the steps that are appended next take `image` as the argument @name. The chain keeps a
 * reference, so the image may be freed, but wrapped voxels must outlive the chain's runs. */
VH_API vh_status vh_chain_add_image(vh_context *context, vh_chain *chain, const char *name,
                                    const vh_image *image);

/* The number of steps, `as`, `use` and `save` included. */
VH_API size_t vh_chain_length(const vh_chain *chain);
/* What each of them is, counted from 0; NULL past the end. */
VH_API const vh_step_info *vh_chain_step(const vh_chain *chain, size_t index);
/* The built-in recipe that brought that step in, the outermost if they nest; NULL if none did. */
VH_API const vh_recipe_info *vh_chain_recipe(const vh_chain *chain, size_t index);

/* The type of the result for that input, whose voxels are not looked at. It checks the chain as a
 * run would. */
VH_API vh_status vh_chain_result_type(vh_context *context, const vh_chain *chain,
                                      const vh_image *input, vh_type *type);
/* The same with the result's size along i, j, k and the volumes. All four are 0 if only the voxels
 * can tell, as after `crop` around a mask or `load` of a file. */
VH_API vh_status vh_chain_result_size(vh_context *context, const vh_chain *chain,
                                      const vh_image *input, vh_type *type, int64_t size[4]);

/* How many voxels along i, j and k lie between a result's voxel and the furthest input that it
 * depends on. A block that is cut out with this halo, where the image has it, gives the bits of the
 * whole image. Of `input` only the spacing counts, and whether it is 2D. A step that looks at the
 * whole image, changes the grid or names a file is VH_ERROR_ARGUMENT. */
VH_API vh_status vh_chain_halo(vh_context *context, const vh_chain *chain, const vh_image *input,
                               int64_t halo[3]);

/* vh_read for a chain's input. It checks the chain against the headers of all its files, and the
 * names of its outputs, before any voxel is read. */
VH_API vh_status vh_chain_read(vh_context *context, const vh_chain *chain, const char *path,
                               const vh_read_options *options, vh_image **out);

/* Runs every step. A new `*out` is in the same memory as the input; `out` itself may be NULL if
 * only the saved files are wanted. They appear together, once every step has succeeded. The
 * context's report is then the last step's, even if that is `save`. */
VH_API vh_status vh_chain_run(vh_context *context, const vh_chain *chain, const vh_image *input,
                              vh_image **out);

/* A chain part of the way through, for callers who want each step's image or report. */
typedef struct vh_run vh_run;

#define VH_RUN_SKIP_SAVES 1U /* `save`, `mesh` and previews write nothing */
/* For vh_run_open: makes VH_DEVICE_CUDA the context's device, or fails, as vh_context_set_device
 * would, but starts the GPU while the file is being read. */
#define VH_RUN_SET_CUDA 2U
/* For vh_run_open: if the result is a mask or labels, and the step that made it does not report its
 * "voxels", vh_run_image gives it even where it could have gone straight to its file. */
#define VH_RUN_KEEP_MASK 4U
/* Saves time on images that only later steps read, and vh_run_image gives NULL for those. A mask
 * may stay one bit a voxel, and `resample` may do the work of a `gaussian` before it. The chain's
 * result, and an image that is saved or measured, is always made. */
#define VH_RUN_OMIT_IMAGES 8U

/* Checks the chain against the input and chooses the device. `flags` is 0 or VH_RUN_... joined
 * by |. The context, the chain and any wrapped voxels must outlive the run, and steps appended
 * later are not part of it. The input image may be freed at once, which lets its memory go as soon
 * as no step needs it. `*out` is only written. */
VH_API vh_status vh_run_start(vh_context *context, const vh_chain *chain, const vh_image *input,
                              unsigned flags, vh_run **out);

/* vh_chain_read and vh_run_start in one, with the same results, mostly in less time and memory.
 * The device is chosen from the headers, and a GPU starts while the file is read. Filters, interval
 * thresholds, maps of values and NIfTI saves at the head of the chain may be run here, on slabs as
 * they arrive; vh_run_step then only gives their reports and notes. The context's report is that of
 * "read": the time spent reading or waiting for voxels as compute_ms, and the input's `nan_voxels`.
 */
VH_API vh_status vh_run_open(vh_context *context, const vh_chain *chain, const char *path,
                             const vh_read_options *options, unsigned flags, vh_run **out);

/* Runs the next step, of vh_chain_length in all; vh_context_report then describes it. The last
 * one makes the saved files appear. After a failure the run can only be freed. */
VH_API vh_status vh_run_step(vh_run *run);

/* Runs the steps that are left, if any, and gives the result as vh_chain_run does; after
 * vh_run_open a new one is on the host. It is VH_ERROR_ARGUMENT to ask for a result that
 * vh_run_image would give as NULL. The run can then only be freed. */
VH_API vh_status vh_run_finish(vh_run *run, vh_image **out);

/* The current image, in either memory, valid until the next vh_run_step or vh_run_free. After
 * vh_run_open it is NULL if it never existed whole. The chain's result always does, unless the last
 * step is `save`. A `resample` that is followed by `argmax` does both, and gives the labels. */
VH_API const vh_image *vh_run_image(const vh_run *run);

/* An unfinished run leaves no file behind. */
VH_API void vh_run_free(vh_run *run);

VH_END_C
#endif
