/* What a NIfTI file says besides its voxels and geometry, from reading to writing. */
#ifndef VH_IO_NIFTI_METADATA_H
#define VH_IO_NIFTI_METADATA_H

#include "io/gzip/deflate.h"
#include "io/nifti/header.h"

/* Reads on from the header's end, through the extensions as far as they are sound. `*out` is to be
 * freed, after a failure too. */
vh_status vh_nifti_read_metadata(vh_input *input, vh_nifti_file *file, vh_metadata **out);

/* Sets the fields of an output's header that describe its values: from the image's metadata if it
 * has any, and from its content. */
void vh_nifti_describe_values(const vh_image *image, nifti_2_header *header);

/* The image's extensions, as a file in this machine's byte order holds them. Those that were too
 * large to keep are an error about the output `path`. */
vh_status vh_nifti_extensions(vh_context *context, const vh_image *image, const char *path,
                              vh_bytes *extensions);

#endif
