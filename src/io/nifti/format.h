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

/* Gives the image's extensions as a file in this machine's byte order holds them. Fails, naming the
 * output `path`, if they were too large to be kept. */
vh_status vh_nifti_extensions(vh_context *context, const vh_image *image, const char *path,
                              vh_bytes *extensions);

#endif
