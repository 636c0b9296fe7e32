#include "guarded.h"

#include "core/image.h"
#include "crcs.h"

enum { GUARD = 512, POISON = 0xa5 };

guarded guard(const vh_image *like, bool with_voxels, vh_memory memory, uint64_t *random) {
    if (!like)
        return (guarded){0};
    const uint32_t shift = random_below(random, 2) ? random_below(random, 16) : 0;
    guarded made = {.offset = GUARD + shift * vh_type_size(like->type)};
    const int64_t size = (int64_t)(made.offset + vh_image_bytes(like) + GUARD);
    vh_image *bytes = NULL;
    ASSERT_OK(vh_image_create(context, VH_UINT8, 1, &size, VH_MEMORY_HOST, &bytes));
    memset(bytes->data, POISON, size);
    if (with_voxels)
        memcpy((char *)bytes->data + made.offset, like->data, vh_image_bytes(like));
    ASSERT_OK(vh_image_place(context, bytes, memory, &made.buffer));
    vh_image_free(bytes);
    ASSERT_OK(vh_image_wrap(context, like->type, 4, like->size, memory,
                            (char *)made.buffer->data + made.offset, &made.image));
    if (with_voxels) {
        ASSERT_OK(vh_image_copy_geometry(context, made.image, like));
        made.image->content = like->content;
        made.image->encoding = like->encoding;
    }
    return made;
}

void assert_same_image(const vh_image *found, const vh_image *expected, const char *case_name,
                       const char *role) {
    if (found->type != expected->type || found->content != expected->content ||
        memcmp(found->size, expected->size, sizeof found->size) != 0)
        ck_abort_msg("%s: the %s has another type, content or size", case_name, role);
    if (crc_of_grid(0, found) != crc_of_grid(0, expected))
        ck_abort_msg("%s: the %s has another geometry", case_name, role);
    vh_image *on_host;
    ASSERT_OK(vh_image_place(context, found, VH_MEMORY_HOST, &on_host));
    const uint8_t *got = on_host->data, *wanted = expected->data;
    if (memcmp(got, wanted, vh_image_bytes(expected)) != 0) {
        long byte = 0;
        while (got[byte] == wanted[byte])
            byte++;
        ck_abort_msg("%s: %s byte %ld is %#x, not %#x", case_name, role, byte, got[byte],
                     wanted[byte]);
    }
    vh_image_free(on_host);
}

static bool is_poison(const uint8_t *bytes, size_t count) {
    return bytes[0] == POISON && memcmp(bytes, bytes + 1, count - 1) == 0;
}

void assert_holds(guarded *held, const vh_image *expected, const char *case_name,
                  const char *role) {
    if (!held->buffer)
        return;
    assert_same_image(held->image, expected, case_name, role);
    vh_image *on_host;
    ASSERT_OK(vh_image_place(context, held->buffer, VH_MEMORY_HOST, &on_host));
    const uint8_t *bytes = on_host->data;
    if (!is_poison(bytes, held->offset) || !is_poison(bytes + on_host->size[0] - GUARD, GUARD))
        ck_abort_msg("%s: bytes outside the %s were written", case_name, role);
    vh_image_free(on_host);
    vh_image_free(held->image);
    vh_image_free(held->buffer);
}
