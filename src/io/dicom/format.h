/* What other formats need to know of DICOM. */
#ifndef VH_IO_DICOM_FORMAT_H
#define VH_IO_DICOM_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

/* Tells whether a folder holds DICOM at any depth. PNG files in it are then pictures, not slices.
 */
bool vh_holds_dicom(const char *folder);

/* Tells whether "DICM" follows a file's preamble, which may itself start like another format. */
bool vh_has_dicom_prefix(const uint8_t *start);

#endif
