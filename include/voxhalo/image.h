/* An image is an array of voxels in host or GPU memory, with its position in the patient. */
#ifndef VOXHALO_IMAGE_H
#define VOXHALO_IMAGE_H

#include "voxhalo/context.h"

VH_BEGIN_C

typedef enum vh_type {
    VH_UINT8 = 0,
    VH_INT16 = 1,
    VH_UINT16 = 2,
    VH_INT32 = 3,
    VH_FLOAT32 = 4
} vh_type;

typedef enum vh_memory { VH_MEMORY_HOST = 0, VH_MEMORY_CUDA = 1 } vh_memory;

/* The content says what the voxels mean. It decides how they are written to a file: for example, a
 * mask is 0 and 255 in a PNG. */
typedef enum vh_content {
    VH_CONTENT_VALUES = 0,
    VH_CONTENT_MASK = 1,  /* uint8, 0 or 1 */
    VH_CONTENT_LABELS = 2 /* integers from 1, on a background of 0 */
} vh_content;

/* The voxels are contiguous, along the axes i (fastest), j, k and volume. An image with one slice
 * along k is 2D. Steps process each volume separately. Any number of threads and contexts may read
 * one image at the same time. */
typedef struct vh_image vh_image;

/* These return a type's name, such as "uint8", and its bytes per voxel. For an unknown type they
 * return NULL and 0. */
VH_API const char *vh_type_name(vh_type type);
VH_API size_t vh_type_size(vh_type type);

/* Creates an image with uninitialised voxels, a spacing of 1 and no position in the patient. `size`
 * holds `rank` (1 to 4) lengths, each at least 1. The previous value of `*out` is ignored. */
VH_API vh_status vh_image_create(vh_context *context, vh_type type, int rank, const int64_t *size,
                                 vh_memory memory, vh_image **out);

/* Like vh_image_create, but uses the caller's voxels. They are not copied, and must stay valid
 * until the image is freed. They need only the alignment of their type. GPU memory must be on the
 * context's GPU. */
VH_API vh_status vh_image_wrap(vh_context *context, vh_type type, int rank, const int64_t *size,
                               vh_memory memory, void *voxels, vh_image **out);

/* Copies the voxels, the geometry and any label names. If `*out` is NULL, the copy is a new image
 * in `memory`. Otherwise `*out` is overwritten, and `memory` is ignored. */
VH_API vh_status vh_image_copy(vh_context *context, const vh_image *image, vh_memory memory,
                               vh_image **out);

/* Frees an image. The next step may reuse its memory at once, so the caller's own GPU work on it
 * must be finished, or be queued on the stream of the context that made the image. */
VH_API void vh_image_free(vh_image *image);

VH_API vh_type vh_image_type(const vh_image *image);
VH_API vh_memory vh_image_memory(const vh_image *image);
/* Returns the length of axis 0 (i), 1 (j), 2 (k) or 3 (volumes), and 1 for any other axis. */
VH_API int64_t vh_image_size(const vh_image *image, int axis);
/* Returns the number of voxels in all volumes together. */
VH_API int64_t vh_image_voxel_count(const vh_image *image);
/* Returns the address of the first voxel, which is a device pointer for an image in GPU memory. */
VH_API void *vh_image_data(const vh_image *image);

VH_API vh_content vh_image_content(const vh_image *image);
VH_API void vh_image_set_content(vh_image *image, vh_content content);

/* Returns whether the image is marked as the result of vh_label, or a copy of one. Such labels only
 * number the components of one mask, so steps that refuse other label maps accept them.
 * vh_image_set_content removes the mark. */
VH_API bool vh_image_holds_components(const vh_image *image);
/* Sets that mark. A language binding needs this when it wraps such a result again. */
VH_API void vh_image_mark_components(vh_image *image);

/* Gives the distance between voxel centres along i, j and k, in millimetres. docs/geometry.md says
 * where the spacing comes from. */
VH_API void vh_image_spacing(const vh_image *image, double spacing[3]);
/* Sets the spacing. The affine and any NIfTI header are scaled to match, and voxel 0,0,0 stays
 * where it is, so results have the new spacing too. Steps on this image still accept image
 * arguments that are on its former grid. */
VH_API vh_status vh_image_set_spacing(vh_context *context, vh_image *image,
                                      const double spacing[3]);
/* Returns a voxel's volume in cubic millimetres. On a sheared grid, that is less than the product
 * of the spacings. Returns NaN if the image's header gives no spacing, or two that disagree. */
VH_API double vh_image_voxel_mm3(const vh_image *image);

/* Returns whether it is known where the image's axes point in the patient. An image can have an
 * affine but no orientation: the affine of an Analyze file is only a convention. */
VH_API bool vh_image_has_orientation(const vh_image *image);
/* Gives an orientation to an image that has none. The letters say towards which side of the patient
 * each index increases: "LPS" means left, posterior and superior. They may be in upper or lower
 * case. The image then has an affine, and so do its results. Returns VH_ERROR_DATA if the image
 * already has a different orientation. */
VH_API vh_status vh_image_set_orientation(vh_context *context, vh_image *image,
                                          const char *letters);

/* Gives the affine: three rows of four numbers that map (i, j, k, 1) to RAS millimetres. Returns
 * false if the image has no position in the patient. The matrix then holds only the spacing. */
VH_API bool vh_image_affine(const vh_image *image, double affine[12]);
/* Replaces the whole geometry. The spacing becomes the lengths of the first three columns. */
VH_API vh_status vh_image_set_affine(vh_context *context, vh_image *image, const double affine[12]);

/* Describes an array whose first index is not its fastest. `order` gives the positions of the axes
 * i, j and k in the caller's index: it is {2, 1, 0} for C's voxels[z][y][x]. Steps then read seeds,
 * per-axis options and the letters i, j, k in the caller's order, and their messages use that order
 * too. Other images are matched by the caller's indices, and files are written with the caller's
 * first index as i. Sizes, spacing, the affine's columns, measurements and pictures keep the order
 * in memory. Results inherit the index order with the geometry.
 * The call fails for an image with a NIfTI header. Setting a header or an affine later resets the
 * index order. */
VH_API vh_status vh_image_set_index_order(vh_context *context, vh_image *image, const int order[3]);
/* Gives that order, which is {0, 1, 2} unless it was set. */
VH_API void vh_image_index_order(const vh_image *image, int order[3]);

/* Gives `image` the geometry of `source`, including its NIfTI header. The two images must have the
 * same size along i, j and k. */
VH_API vh_status vh_image_copy_geometry(vh_context *context, vh_image *image,
                                        const vh_image *source);

/* Reads the voxel at (i, j, k, volume). Returns VH_ERROR_DATA if that is outside the image. */
VH_API vh_status vh_image_value(vh_context *context, const vh_image *image, const int64_t index[4],
                                double *value);

/* Finds the least and the greatest finite value, which are NaN if there is none, and counts the NaN
 * voxels. This runs on the device that holds the voxels. Any of the three pointers may be NULL. */
VH_API vh_status vh_image_range(vh_context *context, const vh_image *image, double *min,
                                double *max, int64_t *nan_count);

VH_END_C
#endif
