/* Writes MetaImage, as one file or a header with a data file. */
#include "io/text_header/write.h"
#include "core/geometry.h"
#include "io/metaimage/format.h"
#include "io/text_header/data_file.h"
#include "util/orientation.h"

#include <string.h>

enum { MOST_NUDGES = 4096 };

static bool divides_exactly(const double step[3], double spacing, double direction[3]) {
    bool is_exact = true;
    for (int row = 0; row < 3; row++) {
        direction[row] = step[row] / spacing;
        is_exact &= direction[row] * spacing == step[row];
    }
    return is_exact;
}

/* A reader multiplies the direction by the spacing. The spacing's last bits are chosen so that this
 * gives the step again, which fails by one bit for about one oblique step in 100,000. */
static double split_step(const double step[3], double length, double direction[3]) {
    double spacing = length;
    for (int nudge = 0; nudge < MOST_NUDGES; nudge++) {
        if (divides_exactly(step, spacing, direction))
            return spacing;
        spacing = nextafter(spacing, INFINITY);
    }
    divides_exactly(step, length, direction);
    return length;
}

static void print_key(vh_printer *out, const char *key, const double *values, int count) {
    vh_print(out, "%s = ", key);
    vh_print_numbers(out, values, count, " ");
    vh_print(out, "\n");
}

/* These letters say where each axis starts, whereas ours say where it leads. */
static void print_letters(vh_printer *out, const vh_image *grid) {
    vh_orientation found = vh_find_orientation((const double *)grid->geometry.affine);
    if (!found.letters[0])
        return;
    for (int axis = 0; axis < 3; axis++)
        found.letters[axis] = "LRPAIS"[vh_direction_of(found.letters[axis])];
    vh_print(out, "AnatomicalOrientation = %s\n", found.letters);
}

static void print_geometry(vh_printer *out, const vh_description *image, int rank) {
    double spacing[4] = {1, 1, 1, 1}, origin[4] = {0}, matrix[4 * 4] = {[4 * 4 - 1] = 1};
    memcpy(spacing, image->spacing, sizeof image->spacing);
    memcpy(origin, image->origin, sizeof image->origin);
    if (image->is_placed) {
        for (int axis = 0; axis < image->space_rank; axis++)
            spacing[axis] = split_step(image->steps[axis], spacing[axis], matrix + axis * rank);
        print_key(out, "TransformMatrix", matrix, rank * rank);
        print_key(out, "Offset", origin, rank);
    }
    if (image->has_spacing)
        print_key(out, "ElementSpacing", spacing, rank);
}

vh_status vh_metaimage_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                             const char *path, vh_writer *voxels) {
    char data[PATH_MAX];
    const bool is_detached = vh_data_output(path, VH_METAIMAGE_DETACHED, data);
    vh_header_output output = {
        .path = path, .data = is_detached ? data : NULL, .wrapper = VH_WRAP_ZLIB};
    vh_printer *out = &output.header;
    const vh_description image = vh_describe(grid);
    const int rank = image.space_rank + (image.size[3] > 1);
    vh_print(out,
             "ObjectType = Image\nNDims = %d\nBinaryData = True\nBinaryDataByteOrderMSB = %s\n"
             "CompressedData = %s\n",
             rank, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "True" : "False",
             is_detached ? "False" : "True");
    if (!is_detached) {
        vh_print(out, "CompressedDataSize = ");
        output.size_at = (int64_t)out->size;
        vh_print(out, "%*s\n", VH_SIZE_DIGITS, "");
    }
    print_geometry(out, &image, rank);
    if (rank == 3 && vh_has_orientation(&grid->geometry))
        print_letters(out, grid);
    vh_print_marks(out, " = ", image.marks);
    vh_print(out, "DimSize =");
    vh_print_sizes(out, &image);
    vh_print(out, "\nElementType = ");
    vh_print_type(out, image.type, vh_metaimage_types);
    vh_print(out, "\nElementDataFile = ");
    if (is_detached)
        vh_print_data_name(out, data);
    else
        vh_print(out, "LOCAL\n");
    return vh_begin_with_header(context, outputs, &output, &image, voxels);
}
