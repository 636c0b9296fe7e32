/* Reads attributes as words and numbers, and finds those of a frame in its functional groups. */
#ifndef VH_IO_DICOM_ATTRIBUTES_H
#define VH_IO_DICOM_ATTRIBUTES_H

#include "io/dicom/libraries.h"

/* This holds any attribute that is read, apart from a lookup table. */
enum { VH_DICOM_TEXT_SIZE = 512 };

/* Gives an attribute's text in upper case, without the padding around it. Returns `text`. */
const char *vh_dicom_code(vh_dicom_item *item, vh_dicom_tag tag, char text[VH_DICOM_TEXT_SIZE]);
/* Tells whether one of the values in such a text is in `values`, which is like "A\\B". */
bool vh_dicom_has_value(const char *text, const char *values);

/* Returns false unless the attribute starts with `count` finite numbers. */
bool vh_dicom_numbers(vh_dicom_item *item, vh_dicom_tag tag, int count, double *numbers);
/* Returns `missing` if the attribute is empty or absent, and NaN if it is no number. */
double vh_dicom_number(vh_dicom_item *item, vh_dicom_tag tag, double missing);
/* Returns `missing` unless it is a whole number that fits. */
int32_t vh_dicom_integer(vh_dicom_item *item, vh_dicom_tag tag, int32_t missing);

/* Where the attributes of a frame stand. Only an enhanced file has `own` and `shared`. */
typedef struct vh_dicom_scope {
    vh_dicom_item *own, *shared, *data;
} vh_dicom_scope;

/* Returns the frame's functional group, or else the shared one, or else the data set. */
vh_dicom_item *vh_dicom_group(const vh_dicom_scope *scope, vh_dicom_tag group);

#endif
