/* Whatever names are read, from a names file or a NIfTI extension, must be written to NIfTI and
 * read back the same. */
#include "support.h"

enum { AS_EXTENSION = 1, THROUGH_A_STEP = 2 };

/* A NIfTI-1 header, and the start of its first extension. */
typedef struct file_start {
    int32_t header_bytes;
    char unused[340], magic[4], extender[4];
    int32_t size, code;
} file_start;

/* A damaged table must not fail the call. */
static void give_extension(vh_image *image, span content) {
    const file_start start = {.header_bytes = 348,
                              .magic = "n+1",
                              .extender = {1},
                              .size = (int32_t)(content.size + 2 * sizeof(int32_t))};
    char *bytes = malloc(sizeof start + content.size);
    assert(bytes);
    memcpy(mempcpy(bytes, &start, sizeof start), content.data, content.size);
    must(vh_image_set_metadata(context, image, bytes, sizeof start + content.size));
    free(bytes);
}

static void assert_same_names(const vh_image *image, const vh_image *again) {
    size_t count = 0;
    for (const vh_label_name *name; (name = vh_image_label_name_at(image, count)); count++) {
        const vh_label_name *other = vh_image_label_name(again, name->label);
        assert(name->label > 0 && other && other == vh_image_label_name_at(again, count));
        assert(name->name[0] && strlen(name->name) <= VH_MAX_LABEL_NAME);
        assert(strcmp(name->name, other->name) == 0 && name->has_colour == other->has_colour);
        assert(memcmp(name->colour, other->colour, sizeof name->colour) == 0);
    }
    assert(!vh_image_label_name_at(again, count));
}

void try_input(unsigned choices, span rest) {
    uint8_t voxel = 1;
    vh_image *image, *result = NULL;
    must(vh_image_wrap(context, VH_UINT8, 1, (int64_t[]){1}, VH_MEMORY_HOST, &voxel, &image));
    if (choices & AS_EXTENSION) {
        give_extension(image, rest);
    } else {
        save_file("names", rest);
        const bool is_read = accepted(vh_image_read_label_names(context, image, "names"));
        assert(is_read == (vh_image_label_name_at(image, 0) != NULL));
    }
    if (vh_image_label_name_at(image, 0)) {
        if (choices & THROUGH_A_STEP)
            must(vh_crop(context, image, NULL, &result));
        vh_image *again = round_trip(result ? result : image, "out.nii");
        assert_same_names(image, again);
        vh_image_free(again);
    }
    vh_image_free(result);
    vh_image_free(image);
}
