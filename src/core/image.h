/* This header defines the image, and the library's internal functions on it. */
#ifndef VH_CORE_IMAGE_H
#define VH_CORE_IMAGE_H

#include "core/index_map.h"
#include "core/label_names.h"
#include "voxhalo/files.h"
#include "voxhalo/resample.h"

#include <stdatomic.h>

/* This limit is far above any real memory, and low enough that byte counts cannot overflow. */
#define VH_MAX_VOXELS (INT64_C(1) << 48)

/* This says how far the spacing along an axis can be trusted. */
typedef enum vh_spacing_state {
    VH_SPACING_DEFAULT, /* 1 mm, for a PNG or a bare array */
    VH_SPACING_KNOWN,
    VH_SPACING_MISSING, /* the header's is 0 or NaN */
    VH_SPACING_CONFLICT /* the header's pixdim contradicts its sform */
} vh_spacing_state;

/* This is an image's grid before the user overrode its spacing or orientation. Its masks may still
 * be on that grid. */
typedef struct vh_former_grid {
    bool exists, placed;
    double affine[3][4];
    double stated[3][4]; /* the same, before any step changed the grid */
} vh_former_grid;

/* This says where an image's outer faces lie in the grid that it was made from, in voxels of that
 * grid. It takes the place of a position for an image that has none. */
typedef struct vh_source_box {
    int64_t size[3]; /* of that grid */
    double first[3], length[3];
} vh_source_box;

typedef struct vh_geometry {
    double spacing[3];   /* millimetres, positive: the lengths of the affine's columns */
    double affine[3][4]; /* voxel to RAS millimetres; only the spacings unless `placed` */
    int index_shift[3];  /* from each axis to its place in the caller's index */
    vh_spacing_state spacing_state[3];
    double pixdim[3];   /* the header's own spacing in millimetres, for messages */
    double angle_error; /* in radians: the uncertainty of a qform's rotation */
    bool placed;
    bool orientation_assumed; /* the orientation comes from a convention, not from the file */
    bool is_registration;     /* the affine maps to a template; the spacing is from pixdim */
    bool forms_differ;        /* the file's qform and sform put voxels in different places */
    bool has_header;
    bool new_spacing, new_orientation;           /* overridden since the header was read */
    unsigned char header[VH_NIFTI_HEADER_BYTES]; /* kept by src/io, to be written back */
    vh_former_grid former;
    bool is_moved;            /* a step has changed the grid */
    vh_grid_change original;  /* if so, the change back to the original grid */
    bool is_resampled;        /* that original was itself made by resampling */
    vh_source_box source;     /* if so, where it lies */
    char path[256];           /* for messages: the file that has this grid, or "" */
    bool is_computed;         /* the voxels are a step's, and not that file's */
    bool is_inverted;         /* pictures show the least value as white */
    int16_t declared_padding; /* a CT's value outside its field of view, if known; or 0 */
} vh_geometry;

/* This holds a file's metadata for vh_image_metadata. Only src/io interprets the bytes. */
typedef struct vh_metadata {
    atomic_int references;
    size_t size;
    unsigned char bytes[];
} vh_metadata;

/* This is the part of a file or folder that was chosen, as in vh_read_options. */
typedef struct vh_file_part {
    int64_t volume;
    int32_t series;
    bool even_slices;
} vh_file_part;

typedef struct vh_unrounded vh_unrounded;

struct vh_image {
    atomic_int references;
    vh_type type;
    vh_content content;
    vh_encoding encoding;
    vh_memory memory;
    int gpu;
    bool is_private;       /* a running chain made it, and no caller holds it */
    bool is_packed;        /* it is a private mask whose data are the words of vh_bits */
    bool holds_components; /* as vh_image_holds_components */
    bool is_provisional;   /* a planned grid whose final size depends on the voxels */
    int64_t size[4];
    void *data;      /* NULL in an image that is only a grid */
    vh_block *block; /* NULL if the voxels are the caller's */
    vh_geometry geometry;
    char format[96]; /* for vh_image_format */
    vh_file_part part;
    char *source_path; /* of the file that it was read from, with its folders resolved; or NULL */
    /* These two describe the voxels as they were read. Either may be NULL, and copies share
     * them. */
    vh_metadata *metadata;
    vh_unrounded *unrounded;
    /* NULL if no label has a name. A grid that is held by value only borrows it. */
    vh_label_names *label_names;
};

/* Creates an image with spacing 1 and no voxels. It refuses sizes above VH_MAX_VOXELS. */
vh_status vh_image_create_grid(vh_context *context, vh_type type, int rank, const int64_t *size,
                               vh_image **out);
/* Returns the grid, type, content and label names of `like` by value. Do not retain or free the
 * result, and use its names only while `like` has them. */
vh_image vh_grid_like(const vh_image *like);
/* Creates an image with the type, size and packing of `like`, and no geometry. */
vh_status vh_image_create_like(vh_context *context, const vh_image *like, vh_memory memory,
                               vh_image **out);
/* Creates an image with no geometry whose voxels are those of `image`. Neither may be written. */
vh_status vh_image_share_voxels(vh_context *context, const vh_image *image, vh_image **out);
/* Allocates the voxels of an image that is only a grid. */
vh_status vh_image_allocate(vh_context *context, vh_image *image, vh_memory memory);

/* Adds a reference, which vh_image_free releases. */
vh_image *vh_image_retain(const vh_image *image);

/* These two accept NULL. */
vh_metadata *vh_metadata_retain(vh_metadata *metadata);
void vh_metadata_free(vh_metadata *metadata);
/* Drops the metadata and the unrounded values. Call it when the image's voxels are replaced. */
void vh_image_forget_source(vh_image *image);
/* Drops `source_path`, so that a picture of other voxels is not named after the file. */
void vh_image_forget_path(vh_image *image);

/* Returns whether the image is in that memory. GPU memory must be on the context's own GPU. */
bool vh_image_is_in(const vh_context *context, const vh_image *image, vh_memory memory);

/* Gives a new reference to the image if it is in that memory, or else a copy in that memory. */
vh_status vh_image_place(vh_context *context, const vh_image *image, vh_memory memory,
                         vh_image **out);

/* Moves a private image's voxels from the GPU to the host, in place. It ignores any other image,
 * and NULL. */
vh_status vh_image_evict(vh_context *context, vh_image *image);

/* These implement vh_image_copy, but add to the current report instead of starting a new one. */
vh_status vh_image_duplicate(vh_context *context, const vh_image *image, vh_memory memory,
                             vh_image **out);
vh_status vh_image_overwrite(vh_context *context, vh_image *to, const vh_image *from);

/* Refuses a caller's output that is not of the result's type and size. */
vh_status vh_image_check_output(vh_context *context, const vh_image *output,
                                const vh_image *result);
bool vh_images_overlap(const vh_image *a, const vh_image *b);

size_t vh_image_bytes(const vh_image *image);
int64_t vh_voxels_per_volume(const vh_image *image);

#endif
