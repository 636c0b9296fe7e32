/* The table of file formats. A format defines one vh_format in its own folder, and is listed in
 * formats.c. Code outside that folder never tests a name for the format's endings. */
#ifndef VH_IO_FORMATS_H
#define VH_IO_FORMATS_H

#include "core/image.h"
#include "io/files.h"
#include "io/input.h"
#include "io/series.h"
#include "io/voxel_file.h"

/* This much of a file's start is enough to tell its format. It is a NIfTI-1 header. */
enum { VH_START_BYTES = 348 };

typedef struct vh_reading {
    vh_context *context;
    const char *path; /* as the caller gave it */
    vh_read_options options;
    bool grid_only; /* the voxels are not wanted */

    /* Unless `path` is a folder, `input` is the header's file, read to the end of `start`. */
    vh_input *input;
    uint8_t start[VH_START_BYTES]; /* padded with zeros */

    /* The format makes these, and its caller frees them after a failure. */
    vh_image *image;
    vh_voxel_file *voxels; /* NULL unless the format leaves the voxels to its caller */
    /* The format has refused a folder whose files may only lie beside those of another format. */
    bool yields_folder;
} vh_reading;

typedef struct vh_format {
    vh_format_info info;
    const char *read_names;   /* what messages list as readable, or NULL if another format's do */
    const char *usual_ending; /* of a format that is only read, and so has no `endings`; or NULL */

    /* Optional. Returns true if `path` names only voxels, and gives the name of their header. */
    bool (*header_name)(const char *path, char header[PATH_MAX]);
    /* Tells from the start of a file whether it has this format. */
    bool (*probe)(const vh_reading *reading);
    /* Reads the header and makes the image. If the voxels are stored one after another, it also
     * sets `voxels`, and the caller reads them, whole or in slabs. Otherwise it reads them itself,
     * unless `grid_only` is set. */
    vh_status (*read)(vh_reading *reading);
    /* Optional. Reads a folder, or leaves the image NULL if it has no files of this format. */
    vh_status (*read_folder)(vh_reading *reading);
    /* Optional. These visit the other files that a file is read with, and the files of a folder.
     * Each format is asked about every path. */
    int (*visit_companions)(const char *path, vh_file_fn visit, void *user);
    int (*visit_folder)(const char *folder, vh_file_fn visit, void *user);

    /* Optional. Returns true if writing `path` makes a second file, and gives its name. */
    bool (*second_output)(const char *path, char second[PATH_MAX]);
    /* Optional. Refuses a grid that the format cannot hold. */
    vh_status (*check_grid)(vh_context *context, const char *path, const vh_image *grid);
    /* A format with endings has one of these two. `begin` writes the header and leaves `voxels`
     * open for the caller, who may add them slab by slab. `write` writes a whole host image. */
    vh_status (*begin)(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                       const char *path, vh_writer *voxels);
    vh_status (*write)(vh_context *context, vh_outputs *outputs, const vh_image *image,
                       const char *path);
} vh_format;

/* All formats, in the order in which they are probed. A NULL ends the list. */
extern const vh_format *const vh_formats[];

/* Returns the format whose ending the name has, or NULL. */
const vh_format *vh_format_by_ending(const char *path);
/* Tells whether a file looks like an image of any kind, even one that cannot be read. */
bool vh_looks_like_image(const char *path);

/* These write a list for a message, like "a, b or c". */
enum { VH_LIST_SIZE = 256 };
const char *vh_list_endings(bool only_of_slices, char text[VH_LIST_SIZE]);
const char *vh_list_readable(char text[VH_LIST_SIZE]);

/* Refuses a `volume` option that a file with so many volumes cannot meet. */
vh_status vh_check_volume(const vh_reading *reading, int64_t volumes);

#endif
