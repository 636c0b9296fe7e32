/* A folder of DICOM files, with the word NEXT between them. */
#include "io/files.h"
#include "support.h"

/* A compressed frame may claim any size, and only its decoder can tell otherwise. */
enum { MOST_VOXELS = 1 << 20, MOST_FILES = 8 };

static const char separator[] = "NEXT";

static void check_series(void *count, const vh_series_info *info) {
    assert(info->series == ++*(int32_t *)count && info->series <= info->count);
    assert(info->summary[0] && !strchr(info->summary, '\n'));
}

static void save_files(span rest) {
    for (int index = 0; index < MOST_FILES && rest.size > 0; index++) {
        const uint8_t *end = memmem(rest.data, rest.size, separator, strlen(separator));
        const size_t size = end ? (size_t)(end - rest.data) : rest.size;
        save_file((char[]){(char)('0' + index), '\0'}, (span){rest.data, size});
        const size_t taken = end ? size + strlen(separator) : size;
        rest = (span){rest.data + taken, rest.size - taken};
    }
}

void try_input(unsigned choices, span rest) {
    empty_folder();
    save_files(rest);
    int32_t count = 0;
    if (!accepted(vh_list_series(context, ".", check_series, &count)))
        return;
    vh_read_options options = VH_READ_OPTIONS;
    options.even_slices = choices & 1;
    options.labels = choices & 2;
    options.volume = choices & 4 ? 1 : VH_ALL_VOLUMES;
    for (options.series = 1; options.series <= count && options.series <= 2; options.series++) {
        vh_image *image;
        if (!accepted(vh_read_grid(context, ".", &options, &image)))
            continue;
        const bool is_small = vh_image_voxel_count(image) <= MOST_VOXELS;
        vh_image_free(image);
        image = is_small ? read_checked(".", &options) : NULL;
        if (image)
            vh_image_free(round_trip(image, ".again.nii"));
        vh_image_free(image);
    }
}

/* DCMTK reserves the length that a value in a deflated file claims, and copes if it cannot. */
__attribute__((visibility("default"))) const char *
__asan_default_options(void) { /* NOLINT(*-reserved-identifier) */
    return "allocator_may_return_null=1:max_allocation_size_mb=256";
}
