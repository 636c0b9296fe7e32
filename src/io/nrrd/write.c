/* Writes NRRD, as one file or a header with a data file. */
#include "io/nrrd/format.h"
#include "io/text_header/data_file.h"

#include <inttypes.h>

static void print_vector(vh_printer *out, const double vector[3], int rank) {
    vh_print(out, " (");
    vh_print_numbers(out, vector, rank, ",");
    vh_print(out, ")");
}

/* `before` and `after` tell where the axis of volumes stands, if there is one. */
static void print_geometry(vh_printer *out, const vh_description *image, bool before, bool after) {
    const int rank = image->space_rank;
    if (image->is_placed) {
        /* NRRD names no space of two dimensions, and a name would state an assumed orientation. */
        if (rank == 3 && !(image->marks & VH_MARK_NO_ORIENTATION))
            vh_print(out, "space: left-posterior-superior\n");
        else
            vh_print(out, "space dimension: %d\n", rank);
        vh_print(out, "space directions:%s", before ? " none" : "");
        for (int axis = 0; axis < rank; axis++)
            print_vector(out, image->steps[axis], rank);
        vh_print(out, "%s\nspace origin:", after ? " none" : "");
        print_vector(out, image->origin, rank);
        vh_print(out, "\n");
    } else if (image->has_spacing) {
        vh_print(out, "spacings: %s", before ? "nan " : "");
        vh_print_numbers(out, image->spacing, rank, " ");
        vh_print(out, "%s\n", after ? " nan" : "");
    }
}

void vh_nrrd_print_fields(vh_printer *out, const vh_description *image, bool volumes_first,
                          bool is_compressed) {
    const bool has_volumes = image->size[3] > 1;
    const bool before = has_volumes && volumes_first, after = has_volumes && !volumes_first;
    vh_print(out, "NRRD0004\ntype: ");
    vh_print_type(out, image->type, vh_nrrd_types);
    vh_print(out, "\ndimension: %d\nsizes:", image->space_rank + has_volumes);
    vh_description in_space = *image;
    if (before) {
        vh_print(out, " %" PRId64, image->size[3]);
        in_space.size[3] = 1;
    }
    vh_print_sizes(out, &in_space);
    vh_print(out, "\nkinds:%s domain domain%s%s\n", before ? " list" : "",
             image->space_rank == 3 ? " domain" : "", after ? " list" : "");
    print_geometry(out, image, before, after);
    vh_print(out, "endian: %s\nencoding: %s\n",
             __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "big" : "little",
             is_compressed ? "gzip" : "raw");
    vh_print_marks(out, ":=", image->marks);
}

void vh_nrrd_print_name(vh_printer *out, size_t index, const vh_label_name *name, int64_t layer) {
    char escaped[2 * VH_MAX_LABEL_NAME + 1], *end = escaped;
    for (const char *letter = name->name; *letter; *end++ = *letter++)
        if (*letter == '\\')
            *end++ = '\\';
    *end = '\0';
    vh_print(out, "Segment%zu_Name:=%s\nSegment%zu_LabelValue:=%d\nSegment%zu_Layer:=%" PRId64 "\n",
             index, escaped, index, name->label, index, layer);
    if (!name->has_colour)
        return;
    double colour[3];
    for (int part = 0; part < 3; part++)
        colour[part] = name->colour[part] / (double)UINT8_MAX;
    vh_print(out, "Segment%zu_Color:=", index);
    vh_print_numbers(out, colour, 3, " ");
    vh_print(out, "\n");
}

vh_status vh_nrrd_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                        const char *path, vh_writer *voxels) {
    char data[PATH_MAX];
    vh_header_output output = {.path = path,
                               .data = vh_data_output(path, VH_NRRD_DETACHED, data) ? data : NULL,
                               .wrapper = VH_WRAP_GZIP};
    vh_description image = vh_describe(grid);
    if (grid->label_names && grid->content == VH_CONTENT_VALUES)
        image.marks |= VH_MARK_VALUES; /* Names alone would make it labels. */
    vh_nrrd_print_fields(&output.header, &image, false, !output.data);
    /* Without an ID, these are no segments to 3D Slicer, which would hide the unnamed labels. */
    for (size_t index = 0; index < vh_label_names_count(grid->label_names); index++)
        vh_nrrd_print_name(&output.header, index, &grid->label_names->entries[index], 0);
    if (output.data) {
        vh_print(&output.header, "data file: ");
        vh_print_data_name(&output.header, data);
    } else {
        vh_print(&output.header, "\n");
    }
    return vh_begin_with_header(context, outputs, &output, &image, voxels);
}
