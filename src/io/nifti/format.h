/* The parts of vh_format_nifti. */
#ifndef VH_IO_NIFTI_FORMAT_H
#define VH_IO_NIFTI_FORMAT_H

#include "io/formats.h"
#include "io/gzip/deflate.h"
#include "io/nifti/header.h"

vh_status vh_nifti_read(vh_reading *reading);
vh_status vh_nifti_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                         const char *path, vh_writer *voxels);

/* Gives x.img for x.hdr and the reverse, with the same letter case and ".gz". */
void vh_other_half_name(const char *path, char other[PATH_MAX]);
/* Finds the other half in any letter case, gzipped or not. If there is none, it returns false and
 * gives the expected name. */
bool vh_find_other_half(const char *path, char other[PATH_MAX]);
/* Finds SPM's .mat file beside either half, gzipped or not. Returns false if there is none. */
bool vh_find_matrix_file(const char *half, char path[PATH_MAX]);

/* Reads the extensions after the header, as far as they are valid. `*out` must be freed, even after
 * a failure. */
vh_status vh_nifti_read_metadata(vh_input *input, vh_nifti_file *file, vh_metadata **out);

/* Sets the fields of an output's header that describe its values: from the image's metadata if it
 * has any, and from its content. */
void vh_nifti_describe_values(const vh_image *image, nifti_2_header *header);

typedef struct vh_extension_start {
    int32_t size; /* with these two fields */
    int32_t code;
} vh_extension_start;

enum { VH_EXTENSION_MULTIPLE = 16 };

/* Returns the extensions that were read, in this machine's byte order. `metadata` may be NULL. */
vh_bytes vh_nifti_stored_extensions(const vh_metadata *metadata);
/* Gives the extensions of an output: those that were read, with a table of the image's label names.
 * Fails, naming the output `path`, if they are too large. The caller frees `*buffer`. */
vh_status vh_nifti_extensions(vh_context *context, const vh_image *image, const char *path,
                              vh_bytes *extensions, void **buffer);

/* Gives the image the names of the label table in the metadata, if there is one. A damaged table
 * only gets a note, which starts with `source`. */
vh_status vh_nifti_take_names(vh_context *context, const vh_metadata *metadata, const char *source,
                              vh_image *image);
/* Replaces the label table among the extensions, unless it already has these names. The new
 * extensions are then in `*buffer`. */
vh_status vh_nifti_put_names(vh_context *context, const vh_label_names *names, const char *path,
                             vh_bytes *extensions, void **buffer);

#endif
