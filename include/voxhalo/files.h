/* Reading and writing image files. docs/files.md gives the formats in full. */
#ifndef VOXHALO_FILES_H
#define VOXHALO_FILES_H

#include "voxhalo/image.h"

VH_BEGIN_C

#define VH_ALL_VOLUMES (-1)

typedef struct vh_read_options {
    size_t struct_size;
    bool labels;       /* the file is a mask or labels: refuse it if its colours would merge */
    int64_t volume;    /* one volume of a 4D file, from 0, or VH_ALL_VOLUMES */
    double spacing[3]; /* as vh_image_set_spacing; 0 keeps the file's on that axis */
    const char *orientation; /* as vh_image_set_orientation, or NULL */
    /* These two are for DICOM, and other formats ignore them. */
    bool even_slices; /* interpolate uneven or missing slices, which are otherwise refused */
    int32_t series;   /* one from vh_list_series, from 1, or 0 if there is only one */
} vh_read_options;

/* clang-format off */
#define VH_READ_OPTIONS {sizeof(vh_read_options), false, VH_ALL_VOLUMES, {0, 0, 0}, NULL, false, 0}
/* clang-format on */

/* Reads NIfTI, Analyze, NRRD, MetaImage, DICOM or PNG into a new host image. `path` may be a folder
 * of DICOM files or of PNG slices. The format is told by content. A folder with several series
 * gives VH_ERROR_DATA unless the options choose one. `options` may be NULL. `*out` is only written.
 */
VH_API vh_status vh_read(vh_context *context, const char *path, const vh_read_options *options,
                         vh_image **out);

/* One of the images in a DICOM folder or file. Text is UTF-8, and names or dates no person. Later
 * releases may add fields at the end. */
typedef struct vh_series_info {
    int32_t series;          /* what vh_read_options takes for it */
    int32_t count;           /* of the series in the list */
    const char *summary;     /* the rest in one line, for people */
    const char *modality;    /* like "CT"; this and the next three may be empty */
    const char *description; /* the Series Description */
    const char *kind;        /* for MRI other than magnitude, like "phase" */
    const char *plane;       /* the nearest of "axial", "coronal" and "sagittal" */
    const char *problem;     /* NULL, or why vh_read refuses it, like "uneven slices" */
    double series_number;    /* the scanner's Series Number; numbers that are not known are NaN */
    double echo_ms;
    int64_t size[4];
    double spacing[3];
} vh_series_info;

/* `info` and its text last only during the call, which must not use the context. */
typedef void (*vh_series_fn)(void *user, const vh_series_info *info);

/* Calls `visit` for each series of a DICOM folder or file, in order, after reading only headers.
 * Localizers and pages of text are left out, unless there is nothing else. For any other format it
 * makes no call. */
VH_API vh_status vh_list_series(vh_context *context, const char *path, vh_series_fn visit,
                                void *user);

/* Writes an image in host or GPU memory, in the format that the name ends with: .nii, .hdr or
 * .img, each with or without .gz; .nrrd, .seg.nrrd or .nhdr; .mha or .mhd; or .png, where {k} in
 * the name gives a file for each slice.
 * Files appear whole or not at all: after a failure, existing ones are as they were. */
VH_API vh_status vh_write(vh_context *context, const vh_image *image, const char *path);

/* How the image was stored, for people, like "NIfTI-1, gzip, int16"; "" if it was not read. */
VH_API const char *vh_image_format(const vh_image *image);

#define VH_NIFTI_HEADER_BYTES 540

/* Gives the image the geometry of a NIfTI-1 or NIfTI-2 header in either byte order, as if it had
 * been read with it. The header's i, j and k sizes must be the image's; its voxel type and scaling
 * are ignored. */
VH_API vh_status vh_image_set_nifti_header(vh_context *context, vh_image *image, const void *header,
                                           size_t bytes);

/* The header whose geometry the image has, as NIfTI-2, for vh_image_set_nifti_header. An image from
 * DICOM has one too, and so does any image whose spacing or orientation is in doubt, which an
 * affine could not say. Returns false, and writes nothing, if it has none. */
VH_API bool vh_image_nifti_header(const vh_image *image,
                                  unsigned char header[VH_NIFTI_HEADER_BYTES]);

/* What a NIfTI file says besides its voxels and geometry: the intent and its parameters, the
 * description, auxiliary file name and display range, and the extensions. vh_image_copy and
 * vh_write keep it; the result of a step has none. The bytes are the start of a NIfTI-2 file, and
 * last until the image is freed or overwritten. NULL if the image has none. */
VH_API const void *vh_image_metadata(const vh_image *image, size_t *bytes);
/* Gives the image the metadata of a NIfTI-1 or NIfTI-2 header in either byte order, which
 * extensions may follow as in a file. The bytes are copied. NULL takes the metadata away. If an
 * extension holds label names, they replace the image's. vh_write stores the names that the image
 * then has. */
VH_API vh_status vh_image_set_metadata(vh_context *context, vh_image *image, const void *metadata,
                                       size_t bytes);

typedef enum vh_stored_type {
    VH_STORED_INT8 = 0,
    VH_STORED_UINT8 = 1,
    VH_STORED_INT16 = 2,
    VH_STORED_UINT16 = 3,
    VH_STORED_INT32 = 4,
    VH_STORED_UINT32 = 5,
    VH_STORED_INT64 = 6,
    VH_STORED_UINT64 = 7,
    VH_STORED_FLOAT32 = 8,
    VH_STORED_FLOAT64 = 9
} vh_stored_type;

/* Numbers as a file or an array holds them: dense, aligned, in host memory and in this machine's
 * byte order. A value is its number times `slope` plus `intercept`. */
typedef struct vh_stored_values {
    const void *data;
    vh_stored_type type;
    int32_t reserved; /* leave 0 */
    double slope;
    double intercept;
} vh_stored_values;

/* A new host image of those values, in the type that vh_read would give them, or VH_ERROR_DATA
 * where vh_read would refuse them. `labels` is as in vh_read_options, and the rest as in
 * vh_image_create. The numbers are not copied, and must outlive the image and its copies. */
VH_API vh_status vh_image_convert(vh_context *context, const vh_stored_values *stored, bool labels,
                                  int rank, const int64_t *size, vh_image **out);

/* An image whose voxels were rounded by vh_read or vh_image_convert keeps the stored values.
 * vh_compare and vh_write use them wherever the voxel has not been changed since, and vh_image_copy
 * shares them. They last until the image is freed or overwritten. Returns false, and
 * writes nothing, if the image has none. */
VH_API bool vh_image_stored_values(const vh_image *image, vh_stored_values *stored);
/* Says which values a float32 or int32 image was rounded from, one for each voxel. They are not
 * copied, and must outlive the image and its copies. NULL takes them away, and frees any that were
 * read. */
VH_API vh_status vh_image_set_stored_values(vh_context *context, vh_image *image,
                                            const vh_stored_values *stored);

VH_END_C
#endif
