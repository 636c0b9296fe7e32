/* Carries what a NIfTI file says besides its voxels and geometry from the input to the output. */
#ifndef VH_IO_NIFTI_METADATA_H
#define VH_IO_NIFTI_METADATA_H

#include "io/gzip/deflate.h"
#include "io/nifti/header.h"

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
