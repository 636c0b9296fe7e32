#include "text_header.h"

#include "io/files.h"

#include <float.h>
#include <math.h>

enum { OUTPUT = 3, SECOND_VOLUME = 4, AS_LABELS = 8, GZIP_DATA = 16 };
/* bzip2 lets a few bytes claim more memory than the fuzzer allows. */
enum { MOST_VOXELS = 1 << 20 };

static void save_files(unsigned choices, span rest) {
    const uint8_t *end = memmem(rest.data, rest.size, "\1\1\1\1", 4);
    const span header = {rest.data, end ? (size_t)(end - rest.data) : rest.size};
    const size_t taken = header.size + (end ? 4 : 0);
    const span data = {rest.data + taken, rest.size - taken};
    confine_paths(header, "/");
    save_file("in", header);
    const span packed = choices & GZIP_DATA ? gzipped(data) : data;
    save_file("data", packed);
    if (choices & GZIP_DATA)
        free(packed.data);
}

/* Other formats, which a changed start may give, have targets of their own. */
static bool is_worth_reading(void) {
    vh_image *grid;
    if (!accepted(vh_read_grid(context, "in", NULL, &grid)))
        return false;
    const char *format = vh_image_format(grid);
    const bool is_worth = vh_image_voxel_count(grid) <= MOST_VOXELS &&
                          (strstr(format, "NRRD") || strstr(format, "MetaImage"));
    vh_image_free(grid);
    return is_worth;
}

static void assert_same_geometry(const vh_image *image, const vh_image *again, bool is_nrrd) {
    double a[12], b[12];
    const bool is_placed = vh_image_affine(image, a), stays_placed = vh_image_affine(again, b);
    assert(is_placed == stays_placed);
    /* MetaImage stores a step as a product, which cannot give every number. */
    for (int at = 0; at < 12; at++)
        assert(a[at] == b[at] ||
               (!is_nrrd && fabs(a[at] - b[at]) < DBL_EPSILON * fabs(a[at]) + 1e-200));
    assert(!isnan(vh_image_voxel_mm3(image)) == !isnan(vh_image_voxel_mm3(again)));
    assert(vh_image_has_orientation(image) == vh_image_has_orientation(again));
}

static void assert_same_names(const vh_image *image, const vh_image *again) {
    const vh_label_name *name;
    for (size_t at = 0; (name = vh_image_label_name_at(image, at)); at++) {
        const vh_label_name *found = vh_image_label_name(again, name->label);
        assert(found && strcmp(found->name, name->name) == 0);
        assert(found->has_colour == name->has_colour);
        assert(!name->has_colour || memcmp(found->colour, name->colour, sizeof name->colour) == 0);
    }
}

/* Returns NULL for an image that is no label map. */
static vh_image *through_segmentation(const vh_image *image, const char *path) {
    if (!accepted(vh_write(context, image, path)))
        return NULL;
    vh_image *again;
    must(vh_read(context, path, NULL, &again));
    assert(vh_image_content(again) != VH_CONTENT_VALUES);
    if (vh_image_type(image) != VH_FLOAT32)
        assert_same_voxels(image, again);
    return again;
}

static int count_file(void *user, const char *path) {
    ++*(int *)user;
    return 0;
}

void try_text_header(unsigned choices, span rest, const char *const outputs[4]) {
    save_files(choices, rest);
    int files = 0;
    vh_visit_input_files("in", count_file, &files);
    vh_read_options options = VH_READ_OPTIONS;
    options.volume = choices & SECOND_VOLUME ? 1 : VH_ALL_VOLUMES;
    options.labels = choices & AS_LABELS;
    vh_image *image = is_worth_reading() ? read_checked("in", &options) : NULL;
    if (!image)
        return;
    assert(files == (strstr(vh_image_format(image), "detached") ? 2 : 1));

    const char *output = outputs[choices & OUTPUT];
    const bool is_segmentation = strstr(output, ".seg") != NULL;
    const bool is_nrrd = strstr(output, ".n") != NULL;
    vh_image *again =
        is_segmentation ? through_segmentation(image, output) : round_trip(image, output);
    if (again)
        assert_same_geometry(image, again, is_nrrd);
    if (again && is_nrrd && (!is_segmentation || vh_image_size(image, 3) == 1))
        assert_same_names(image, again);
    vh_image_free(image);
    vh_image_free(again);
    empty_folder();
}
