/* Reads the voxels that an open file stores one after another, whole or in pieces. */
#ifndef VH_IO_VOXEL_FILE_H
#define VH_IO_VOXEL_FILE_H

#include "core/memory.h"
#include "io/convert/convert.h"
#include "io/files.h"
#include "io/input.h"

#include <limits.h>

/* This internal status says that a file cannot be handled in pieces after all, and must be read
 * again as a whole. It sets no message, and never reaches a caller of the library. */
#define VH_RETRY_WHOLE ((vh_status)100)

struct vh_voxel_file {
    vh_input input;
    char path[PATH_MAX]; /* the input's */
    const char *name;    /* as the caller gave it, which may be the other half of a pair */
    vh_stored_voxels stored;
    bool converts, swaps;
    bool says_labels, says_mask;
    int64_t start, bytes; /* of the volumes that are wanted */
    int64_t end;          /* of all volumes */
    int64_t slice_bytes;
    const char *anomaly; /* as in vh_nifti_file */
    int64_t surplus;     /* bytes after `end`, known once the last voxel is read */
    int64_t decoded;     /* bytes */
};

/* Tells whether it may be read a piece at a time. */
bool vh_voxel_file_has_pieces(const vh_voxel_file *file);

/* Starts to inflate on the threads of the input's context, if that pays. Reading does so too. */
vh_status vh_voxel_file_start_inflating(vh_voxel_file *file);

/* Reads the next bytes as they are stored, into memory of the input's context. After the last of
 * them it checks the rest of the file. */
vh_status vh_voxel_file_read(vh_voxel_file *file, int64_t bytes, vh_block **out);

/* Gives a grid its type, content and voxels from what was read for it. It takes the block, and does
 * not touch the input, which another thread may be reading. It returns VH_RETRY_WHOLE for a piece
 * whose values can only be judged with the rest. */
vh_status vh_voxel_file_decode(vh_context *context, vh_voxel_file *file, vh_block *stored,
                               vh_image *image);

/* Reads and decodes all the voxels. */
vh_status vh_voxel_file_read_all(vh_voxel_file *file, vh_image *image);

/* For a grid, this is what the header claims. */
vh_content vh_voxel_file_content(const vh_voxel_file *file, const vh_image *image);

void vh_voxel_file_close(vh_voxel_file *file);

#endif
