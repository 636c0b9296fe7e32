/* The inside of an image. */
#ifndef VH_CORE_IMAGE_H
#define VH_CORE_IMAGE_H

#include "core/index_map.h"
#include "voxhalo/files.h"

#include <stdatomic.h>

/* Far above any memory, and low enough that no product with a few dozen bytes can overflow. */
#define VH_MAX_VOXELS (INT64_C(1) << 48)

/* How far the spacing along an axis can be trusted. */
typedef enum vh_spacing_state {
    VH_SPACING_DEFAULT, /* 1 mm, for a PNG or a bare array */
    VH_SPACING_KNOWN,
    VH_SPACING_MISSING, /* the header's is 0 or NaN */
    VH_SPACING_CONFLICT /* the header's pixdim contradicts its sform */
} vh_spacing_state;

/* Where an image lay before its spacing or orientation was replaced. Its masks may still lie there.
 */
typedef struct vh_former_grid {
    bool exists, placed;
    double affine[3][4];
} vh_former_grid;

typedef struct vh_geometry {
    double spacing[3];   /* millimetres, positive: the lengths of the affine's columns */
    double affine[3][4]; /* voxel to RAS millimetres; only the spacings unless `placed` */
    int index_shift[3];  /* from each axis to its place in the caller's index */
    vh_spacing_state spacing_state[3];
    double pixdim[3];   /* the header's own spacing in millimetres, for messages */
    double angle_error; /* in radians: how coarsely a qform gives the affine's rotation */
    bool placed;
    bool orientation_assumed; /* it is placed by a convention that the file need not follow */
    bool is_registration;     /* the affine leads to a template, so the spacing is pixdim's */
    bool forms_differ;        /* the file's qform and sform put voxels in different places */
    bool has_header;
    bool new_spacing, new_orientation;           /* given since the header was read */
    unsigned char header[VH_NIFTI_HEADER_BYTES]; /* src/io's own, to be written back */
    vh_former_grid former;
    bool is_moved;           /* a step has changed the grid */
    vh_grid_change original; /* if so, the change that leads back to the grid before the first */
} vh_geometry;

/* What vh_image_metadata gives. Only src/io reads the bytes. */
typedef struct vh_metadata {
    atomic_int references;
    size_t size;
    unsigned char bytes[];
} vh_metadata;

typedef struct vh_unrounded vh_unrounded;

struct vh_image {
    atomic_int references;
    vh_type type;
    vh_content content;
    vh_memory memory;
    int gpu;
    bool is_private;       /* a running chain made it, and no caller holds it */
    bool holds_components; /* as vh_image_holds_components */
    bool is_provisional;   /* a planned grid, whose extent only the voxels will settle */
    int64_t size[4];
    void *data;      /* NULL in an image that is only a grid */
    vh_block *block; /* NULL if the voxels are the caller's */
    vh_geometry geometry;
    char format[96];     /* for vh_image_format */
    int64_t file_volume; /* which of its file's volumes it is, or VH_ALL_VOLUMES */
    /* These two go with the voxels as they were read. Either may be NULL, and copies share them. */
    vh_metadata *metadata;
    vh_unrounded *unrounded;
};

/* An image without voxels, with spacing 1. Sizes whose bytes would overflow are refused. */
vh_status vh_image_create_grid(vh_context *context, vh_type type, int rank, const int64_t *size,
                               vh_image **out);
/* The grid of `like` as a value, with its type and content. It is not to be retained or freed. */
vh_image vh_grid_like(const vh_image *like);
/* Gives a grid its voxels, of its current type. */
vh_status vh_image_allocate(vh_context *context, vh_image *image, vh_memory memory);

/* Another reference, to be dropped with vh_image_free. */
vh_image *vh_image_retain(const vh_image *image);

/* These take NULL too. */
vh_metadata *vh_metadata_retain(vh_metadata *metadata);
void vh_metadata_free(vh_metadata *metadata);
/* Drops the metadata and the unrounded values, for an image that gets other voxels. */
void vh_image_forget_source(vh_image *image);

/* GPU memory means that of the context's own GPU. */
bool vh_image_is_in(const vh_context *context, const vh_image *image, vh_memory memory);

/* A reference to the image if it is in that memory, else to a copy that is. */
vh_status vh_image_place(vh_context *context, const vh_image *image, vh_memory memory,
                         vh_image **out);

/* Moves a private image's voxels from the GPU to the host, for all who hold it. Any other image,
 * or NULL, is left alone. */
vh_status vh_image_vacate_gpu(vh_context *context, vh_image *image);

/* The two halves of vh_image_copy. They add to the current report instead of starting one. */
vh_status vh_image_duplicate(vh_context *context, const vh_image *image, vh_memory memory,
                             vh_image **out);
vh_status vh_image_overwrite(vh_context *context, vh_image *to, const vh_image *from);

/* Refuses a caller's output that is not of the result's type and size. */
vh_status vh_image_check_output(vh_context *context, const vh_image *output,
                                const vh_image *result);
bool vh_images_overlap(const vh_image *a, const vh_image *b);

size_t vh_image_bytes(const vh_image *image);
/* The voxels in one volume. */
int64_t vh_voxels_per_volume(const vh_image *image);

#endif
