#include "guarded.h"

#include "core/image.h"

enum { GUARD = 512, POISON = 0xa5 };

/* What the buffer should hold: the image's voxels, or poison in their place, amid poison. */
static vh_image *lay_out(const vh_image *image, size_t offset, bool with_voxels) {
    const int64_t size = (int64_t)(offset + vh_image_bytes(image) + GUARD);
    vh_image *bytes = NULL;
    ASSERT_OK(vh_image_create(context, VH_UINT8, 1, &size, VH_MEMORY_HOST, &bytes));
    memset(bytes->data, POISON, size);
    if (with_voxels)
        memcpy((char *)bytes->data + offset, image->data, vh_image_bytes(image));
    return bytes;
}

guarded guard(const vh_image *like, bool with_voxels, vh_memory memory, uint64_t *random) {
    if (!like)
        return (guarded){0};
    const uint32_t shift = random_below(random, 2) ? random_below(random, 16) : 0;
    guarded made = {.offset = GUARD + shift * vh_type_size(like->type)};
    vh_image *bytes = lay_out(like, made.offset, with_voxels);
    ASSERT_OK(vh_image_copy(context, bytes, memory, &made.buffer));
    vh_image_free(bytes);
    ASSERT_OK(vh_image_wrap(context, like->type, 4, like->size, memory,
                            (char *)made.buffer->data + made.offset, &made.image));
    ASSERT_OK(vh_image_copy_geometry(context, made.image, like));
    return made;
}

void assert_holds(guarded *held, const vh_image *expected, const char *case_name,
                  const char *role) {
    if (!held->buffer)
        return;
    vh_image *want = lay_out(expected, held->offset, true);
    vh_image *got = NULL;
    ASSERT_OK(vh_image_copy(context, held->buffer, VH_MEMORY_HOST, &got));
    const uint8_t *wanted = want->data, *found = got->data;
    if (memcmp(found, wanted, want->size[0]) != 0) {
        int64_t byte = 0;
        while (found[byte] == wanted[byte])
            byte++;
        ck_abort_msg("%s: %s byte %ld is %#x, not %#x", case_name, role,
                     (long)(byte - held->offset), found[byte], wanted[byte]);
    }
    vh_image_free(got);
    vh_image_free(want);
    vh_image_free(held->image);
    vh_image_free(held->buffer);
}
