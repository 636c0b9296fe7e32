#include "scores.h"

#include "draws.h"

/* As in a network's scores, most classes can then be ruled out over a whole region. */
static void give_one_class_the_lead(step_case *each) {
    const vh_image *scores = each->input;
    const int64_t voxels = vh_voxels_per_volume(scores);
    const double lead = scores->type == VH_UINT16 ? 0x7000 : fmin(type_greatest(scores->type), 1e6);
    for (int64_t first = 0, length; first < voxels; first += length) {
        length = vh_min(1 + draw_below(each, voxels), voxels - first);
        const int64_t start = draw_below(each, scores->size[3]) * voxels + first;
        for (int64_t at = start; at < start + length; at++)
            VH_FOR_TYPE(scores->type, T, ((T *)scores->data)[at] = (T)lead);
    }
}

void make_scores(step_case *each) {
    vh_image *one = each->input;
    const int64_t voxels = vh_voxels_per_volume(one);
    const int64_t classes = voxels < 50 ? (int64_t)ONE_OF(each, 3, 256, 257)
                                        : 2 + draw_below(each, voxels < 5000 ? 8 : 2);
    const int64_t size[4] = {one->size[0], one->size[1], one->size[2], classes};
    const pattern kind = (pattern)ONE_OF(each, TISSUE, TISSUE, EXTREMES, BLOBS);
    each->input = make_image(one->type, size, kind, &each->random);
    if (draw_below(each, 2))
        give_one_class_the_lead(each);
    ASSERT_OK(vh_image_copy_geometry(context, each->input, one));
    if (one->type == VH_UINT16)
        ASSERT_OK(vh_image_set_encoding(context, each->input, (vh_encoding)draw_below(each, 3)));
    vh_image_free(one);
}

static double decode(int bits, int fraction_bits) {
    const int top = (1 << (15 - fraction_bits)) - 1, exponent = bits >> fraction_bits & top;
    const double fraction = ldexp(bits & ((1 << fraction_bits) - 1), -fraction_bits);
    const double size = exponent == top ? (fraction > 0 ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, 1 - top / 2)
                                        : ldexp(1 + fraction, exponent - top / 2);
    return bits >> 15 ? -size : size;
}

vh_image *decoded_copy(const vh_image *image) {
    if (image->encoding == VH_ENCODING_PLAIN)
        return vh_image_retain(image);
    vh_image *copy;
    ASSERT_OK(vh_image_create(context, VH_FLOAT32, 4, image->size, VH_MEMORY_HOST, &copy));
    ASSERT_OK(vh_image_copy_geometry(context, copy, image));
    for (int64_t index = 0; index < vh_image_voxel_count(image); index++)
        ((float *)copy->data)[index] = (float)decode(
            (int)voxel_at(image, index), image->encoding == VH_ENCODING_FLOAT16 ? 10 : 7);
    return copy;
}

void expect_argmax(const volume *v, const vh_image *scores) {
    const vh_image *result = v->each->expected;
    const int64_t count = vh_voxels_per_volume(scores), classes = scores->size[3];
    EXPECT(memcmp(result->size, scores->size, 3 * sizeof *result->size) == 0, v->each, 0);
    EXPECT(result->size[3] == 1 && result->content == VH_CONTENT_LABELS, v->each, 0);
    EXPECT(result->type == (classes <= 256 ? VH_UINT8 : VH_UINT16), v->each, 0);
    for (int64_t index = 0; index < count; index++) {
        int64_t winner = 0;
        for (int64_t label = 1; label < classes; label++) {
            const double best = voxel_at(scores, winner * count + index);
            const double own = voxel_at(scores, label * count + index);
            winner = own > best || (isnan(own) && !isnan(best)) ? label : winner;
        }
        EXPECT(v->result[index] == (double)winner, v->each, index);
    }
}
