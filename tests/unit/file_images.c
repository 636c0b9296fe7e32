#include "file_images.h"

#include "core/voxel.h"

vh_image *noise_image(vh_type type, const int64_t size[4], uint32_t bound) {
    vh_image *image;
    ASSERT_OK(vh_image_create(context, type, 4, size, VH_MEMORY_HOST, &image));
    uint64_t state = bound + size[0];
    for (size_t at = 0; bound == 0 && at < vh_image_bytes(image); at++)
        ((uint8_t *)image->data)[at] = (uint8_t)random_below(&state, 256);
    for (int64_t at = 0; bound > 0 && at < vh_image_voxel_count(image); at++)
        VH_FOR_TYPE(type, T, ((T *)image->data)[at] = (T)random_below(&state, bound));
    return image;
}

vh_image *small_noise(uint32_t bound) {
    return noise_image(VH_INT16, (int64_t[]){7, 5, 3, 1}, bound);
}

vh_image *read_back(const char *path) {
    vh_image *image;
    ASSERT_OK(vh_read(context, path, NULL, &image));
    return image;
}

void assert_file_holds(const char *path, const vh_image *expected) {
    vh_image *found = read_back(path);
    ck_assert_int_eq(found->type, expected->type);
    ck_assert_mem_eq(found->size, expected->size, sizeof found->size);
    ck_assert(memcmp(found->data, expected->data, vh_image_bytes(found)) == 0);
    vh_image_free(found);
}
