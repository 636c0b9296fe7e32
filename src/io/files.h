/* What chains need from files: headers before voxels, and outputs that appear together. */
#ifndef VH_IO_FILES_H
#define VH_IO_FILES_H

#include "core/context.h"
#include "voxhalo/approval.h"
#include "voxhalo/files.h"
#include "voxhalo/formats.h"

typedef struct vh_voxel_file vh_voxel_file;
typedef struct vh_writer vh_writer;

/* Reads an image's size and geometry, without its voxels and without notes. The type is
 * provisional, since the values may decide it. */
vh_status vh_read_grid(vh_context *context, const char *path, const vh_read_options *options,
                       vh_image **out);

/* Does the same with the header's notes. `*voxels` is the open file, or NULL if the format reads
 * the voxels itself. */
vh_status vh_read_header(vh_context *context, const char *path, const vh_read_options *options,
                         vh_image **grid, vh_voxel_file **voxels);

/* Refuses, without creating anything, an output whose name gives no format (VH_ERROR_ARGUMENT),
 * whose folder cannot be written, or whose format cannot hold `grid`. `grid` may be NULL, and then
 * only the name is checked. */
vh_status vh_check_output(vh_context *context, const char *path, const vh_image *grid);

/* Does the same for a picture, which is one PNG. */
vh_status vh_check_picture(vh_context *context, const char *path);

typedef enum vh_path_overlap {
    VH_OVERLAP_NONE,
    VH_OVERLAP_WHOLE, /* the output's file, its other half, or the folder of its slices */
    VH_OVERLAP_SLICE, /* one of the output's slices */
    VH_OVERLAP_FOLDER /* a folder, to whose slices the output would add one */
} vh_path_overlap;

/* Tells what `path` is to an output, however either is spelt, by the rule of vh_path_list. */
vh_status vh_find_overlap(vh_context *context, const char *output, const char *path,
                          vh_path_use use, vh_path_overlap *overlap);

/* A list of files that are written under temporary names. It starts as {0}. */
typedef struct vh_outputs {
    struct vh_pending_file *files; /* in the order of adding */
    size_t count, room;
    struct vh_staging *stagings;
    struct vh_new_folder *folders;
    vh_approve_fn approve; /* or NULL */
    void *approve_user;
} vh_outputs;

/* Writes an image, in either memory, as files that stay hidden until the commit. After a failure,
 * the outputs can only be discarded. */
vh_status vh_outputs_add(vh_context *context, vh_outputs *outputs, const vh_image *image,
                         const char *path);
/* Tells whether the format of this name can be written slab by slab. */
bool vh_output_takes_slabs(const char *path);
/* Starts such an output, whose name has been checked. The caller adds the slabs with
 * vh_writer_add_voxels. `voxels` starts as {0}, and must be freed even after a failure. */
vh_status vh_outputs_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                           const char *path, vh_writer *voxels);
/* Writes packed 8-bit RGB pixels as a PNG that stays hidden until the commit. */
vh_status vh_outputs_add_picture(vh_context *context, vh_outputs *outputs, int width, int height,
                                 const void *pixels, const char *path);
/* Syncs every file and gives it its name, or none if it fails, and empties the list. It can be
 * cancelled until the first rename. */
vh_status vh_outputs_commit(vh_context *context, vh_outputs *outputs);
/* Removes whatever has not been committed. */
void vh_outputs_discard(vh_outputs *outputs);

#endif
