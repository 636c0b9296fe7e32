#ifndef VH_IO_DICOM_READ_H
#define VH_IO_DICOM_READ_H

#include "io/dicom/stack.h"
#include "io/formats.h"

/* Makes the image of the stack that the reading's options choose. */
vh_status vh_dicom_read_stack(vh_reading *reading, const vh_dicom_stacks *stacks);

#endif
