/* A deflated chunk inflates to its bytes, and is the same wherever its packer lies. */
#include "harness.h"

#include "io/gzip/deflate_chunk.h"
#include "util/macros.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static uint8_t plain[VH_CHUNK_BYTES], inflated[VH_CHUNK_BYTES + 1];
static uint8_t packed[VH_PACKED_CHUNK_BYTES], packed_again[VH_PACKED_CHUNK_BYTES];

static void fill(uint32_t size, uint32_t run, uint8_t repeated, unsigned values) {
    uint64_t state = size + run;
    for (uint32_t at = 0; at < size; at++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        plain[at] = at < run ? repeated : (uint8_t)((state >> 33) % values);
    }
}

static void assert_inflates(uint32_t packed_size, uint32_t size, bool is_last) {
    z_stream stream = {.next_in = packed,
                       .avail_in = packed_size,
                       .next_out = inflated,
                       .avail_out = sizeof inflated};
    ck_assert_int_eq(inflateInit2(&stream, -MAX_WBITS), Z_OK);
    ck_assert_int_eq(inflate(&stream, Z_SYNC_FLUSH), is_last ? Z_STREAM_END : Z_OK);
    ck_assert(stream.avail_in == 0 && stream.total_out == size &&
              memcmp(inflated, plain, size) == 0);
    /* zlib's code for the end of a block, with no bits left over. */
    ck_assert(is_last || stream.data_type == 128);
    inflateEnd(&stream);
}

START_TEST(any_chunk_inflates) {
    static const uint32_t sizes[] = {1, 7, 8, 9, 33, 320, 4104, 4105, 65900, VH_CHUNK_BYTES};
    static const uint32_t runs[] = {0, 7, 8, 4103, 4104, 70000, VH_CHUNK_BYTES - 1, VH_CHUNK_BYTES};
    static const uint8_t repeated[] = {0, 255, 7};
    vh_packer *packer = aligned_alloc(_Alignof(vh_packer), sizeof *packer);
    const bool is_last = _i % 2;
    for (size_t size = 0; size < VH_COUNT(sizes); size++) {
        for (size_t run = 0; run < VH_COUNT(runs); run++) {
            for (unsigned values = 2; values <= 256; values *= 128) {
                fill(sizes[size], runs[run], repeated[_i / 2], values);
                assert_inflates(vh_deflate_chunk(packer, plain, sizes[size], is_last, packed),
                                sizes[size], is_last);
            }
        }
    }
    free(packer);
}
END_TEST

/* ISA-L can hash an address's bits from 16 up. A short chunk has a small table, in which that often
 * meets a real entry. */
START_TEST(a_chunk_does_not_depend_on_its_packer) {
    enum { PLACES = 512, STRIDE = 1 << 16, SIZE = 500 };
    uint8_t *room = aligned_alloc(_Alignof(vh_packer), sizeof(vh_packer) + (size_t)PLACES * STRIDE);
    fill(SIZE, 0, 0, 2 + _i);
    const uint32_t size = vh_deflate_chunk((vh_packer *)room, plain, SIZE, true, packed);
    for (size_t place = 1; place < PLACES; place++) {
        vh_packer *packer = (vh_packer *)(room + place * STRIDE);
        memset(packer, (int)place, sizeof *packer);
        ck_assert(vh_deflate_chunk(packer, plain, SIZE, true, packed_again) == size &&
                  memcmp(packed, packed_again, size) == 0);
    }
    free(room);
}
END_TEST

int main(void) {
    TCase *tests = new_case("deflate chunk");
    tcase_add_loop_test(tests, any_chunk_inflates, 0, 6);
    tcase_add_loop_test(tests, a_chunk_does_not_depend_on_its_packer, 0, 3);
    return run_case(tests);
}
