#include "tissue.h"

#include "core/image.h"
#include "patterns.h"

const int64_t tissue_size[4] = {150, 130, 40, 1};

vh_image *tissue(void) {
    uint64_t random = 5;
    return make_image(VH_INT16, tissue_size, TISSUE, &random);
}

vh_image *median_on(vh_device device, const vh_image *image) {
    vh_image *result = NULL;
    ASSERT_OK(vh_context_set_device(context, device, 0));
    ASSERT_OK(vh_median(context, image, NULL, &result));
    return result;
}

void assert_same(vh_image *found, const vh_image *expected) {
    vh_image *on_host = NULL;
    ASSERT_OK(vh_image_copy(context, found, VH_MEMORY_HOST, &on_host));
    ck_assert(memcmp(on_host->data, expected->data, vh_image_bytes(expected)) == 0);
    vh_image_free(on_host);
    vh_image_free(found);
}
