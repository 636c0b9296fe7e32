/* The names and colours of an image's labels. docs/labels.md says where they come from.
 *
 * vh_read takes them from the file, vh_image_copy shares them, and vh_write stores them in a format
 * that can hold them. A step's result has its input's names if the label numbers keep their
 * meaning, as after `crop`, and otherwise has none. */
#ifndef VOXHALO_LABEL_NAMES_H
#define VOXHALO_LABEL_NAMES_H

#include "voxhalo/image.h"

VH_BEGIN_C

/* The longest name, in bytes and without its final 0. */
#define VH_MAX_LABEL_NAME 255

typedef struct vh_label_name {
    int32_t label;     /* from 1; the background has no name */
    const char *name;  /* UTF-8 with no control character; never NULL or empty */
    uint8_t colour[3]; /* red, green and blue */
    bool has_colour;
} vh_label_name;

/* Returns the name of a label, or NULL if it has none. An image may name labels that no voxel has.
 * The result lasts until the image is freed or overwritten, or its names are replaced. */
VH_API const vh_label_name *vh_image_label_name(const vh_image *image, int32_t label);
/* Returns the names in ascending order of label, from index 0, and NULL past the last one. */
VH_API const vh_label_name *vh_image_label_name_at(const vh_image *image, size_t index);

/* Replaces the image's names with a copy of these, which may be in any order. A count of 0 takes
 * the names away. Two labels may share a name, but a label may be listed only once. After a failure
 * the image keeps the names that it had. */
VH_API vh_status vh_image_set_label_names(vh_context *context, vh_image *image,
                                          const vh_label_name *names, size_t count);

VH_END_C
#endif
