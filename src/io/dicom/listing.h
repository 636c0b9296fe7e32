/* Describes the stacks of a folder to users, and takes the one that they choose. */
#ifndef VH_IO_DICOM_LISTING_H
#define VH_IO_DICOM_LISTING_H

#include "io/dicom/catalogue.h"
#include "io/formats.h"

/* Gives the stack that the options name, if it can be read with them. */
vh_status vh_dicom_choose_stack(const vh_reading *reading, const vh_dicom_stacks *stacks,
                                const vh_dicom_stack **out);

/* Returns the distance between slices, or a single slice's thickness, or 0 if neither is known. */
double vh_dicom_slice_spacing(const vh_dicom_stack *stack);

/* Gives the folder that a DICOMDIR indexes, or else the path itself. */
const char *vh_dicom_searched_path(const char *path, char folder[PATH_MAX]);

#endif
