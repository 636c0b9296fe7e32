/* The names and colours of an image's labels. docs/labels.md says where they come from.
 *
 * vh_read takes them from the file, vh_image_copy shares them, and vh_write stores them in a format
 * that can hold them. A step's result has its input's names if the label numbers keep their
 * meaning, as after `crop`, and otherwise has none. */
#ifndef VOXHALO_LABEL_NAMES_H
#define VOXHALO_LABEL_NAMES_H

#include "voxhalo/chain.h"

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
/* Gives `image` the names of `source`, or none if that has none. */
VH_API void vh_image_copy_label_names(vh_image *image, const vh_image *source);
/* Finds whether the two images give one name different numbers, in any letter case. */
VH_API vh_status vh_image_label_names_conflict(vh_context *context, const vh_image *a,
                                               const vh_image *b, bool *conflict);

/* Replaces the image's names with those of a file: an ITK-SNAP label description, a colour table of
 * 3D Slicer or FreeSurfer, nnU-Net's dataset.json, a .seg.nrrd, or a NIfTI file that has names.
 * Returns VH_ERROR_FILE if the file is none of those or names no label. */
VH_API vh_status vh_image_read_label_names(vh_context *context, vh_image *image, const char *path);

/* Gives the content of the NIfTI extension, with the code 0, in which vh_write would store the
 * image's names. It is for programs that write their own headers. The result is the size in bytes,
 * or 0 if there are no names, and `content` is only written if `capacity` is at least that. */
VH_API size_t vh_image_label_extension(const vh_image *image, void *content, size_t capacity);

/* Reads a names file for a chain, as the command's --names does. Its names replace those of the
 * label maps that the chain reads from files, and name the result of `argmax`. Images that the
 * caller passes keep their own names, and in a chain with `compare`, so does a file whose names
 * conflict with these. vh_chain_needed_file lists the file. */
VH_API vh_status vh_chain_read_label_names(vh_context *context, vh_chain *chain, const char *path);
/* Does the same with the names of `source`, or takes the chain's away if that has none. */
VH_API void vh_chain_copy_label_names(vh_chain *chain, const vh_image *source);
/* Whether the steps take an image as a label map, so that it would get the chain's names if it were
 * read from a file. `image` was given to vh_chain_add_image, or is NULL for the input. */
VH_API bool vh_chain_takes_label_map(const vh_chain *chain, const vh_image *image);

VH_END_C
#endif
