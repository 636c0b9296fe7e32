/* The headers of a DICOM file, or of all those in a folder, and the volumes that they make. */
#ifndef VH_IO_DICOM_CATALOGUE_H
#define VH_IO_DICOM_CATALOGUE_H

#include "io/dicom/stack.h"

typedef struct vh_dicom_catalogue {
    vh_dicom_file *files; /* of any kind */
    size_t file_count, file_room;
    uint64_t state; /* changes with any of the files */
    bool holds_dicom;
    vh_dicom_stacks stacks;
} vh_dicom_catalogue;

/* Reads the headers. The result belongs to the context, which gives it again while the files stay
 * the same, since a run asks for the grid before the voxels. */
vh_status vh_dicom_catalogue_of(vh_context *context, const char *path,
                                const vh_dicom_catalogue **out);

/* Fails with the file's error or problem. */
vh_status vh_dicom_refuse_file(vh_context *context, const vh_dicom_file *file);
/* Writes the command that converts a folder, or the folder of a file, and returns it. */
const char *vh_dicom_conversion_command(const char *path, char command[VH_MESSAGE_SIZE]);

#endif
