/* Inflating in chunks gives zlib's bytes or zlib's refusal. */
#include "deflate_streams.h"
#include "folder.h"

#include "core/memory.h"
#include "io/gzip/parallel_inflate.h"
#include "io/input.h"

#include <sys/wait.h>
#include <unistd.h>

enum { REFUSED = -1, THREADS = 3, GZIP_HEADER_BYTES = 10 };

static const vh_chunking small_chunks = {.chunks = 7, .symbols = 6000, .capacity = 20000};

static byte_string file, expected, found;

typedef struct reading {
    int64_t size; /* or REFUSED */
    bool is_split;
    int64_t guessed;
    size_t peak_bytes;
} reading;

static void set_up(void) {
    enter_memory_folder();
    ASSERT_OK(vh_context_set_threads(context, THREADS));
    file.size = 0;
}

/* Members may be padded with zeros, and followed by anything that does not start like another. */
static int64_t inflate_by_zlib(void) {
    z_stream stream = {.next_in = file.data,
                       .avail_in = (uInt)file.size,
                       .next_out = expected.data,
                       .avail_out = MOST_STREAM_BYTES};
    inflateInit2(&stream, file.data[0] == 0x1f ? GZIP_STREAM : ZLIB_STREAM);
    bool is_sound;
    do {
        is_sound = inflate(&stream, Z_FINISH) == Z_STREAM_END;
        for (; stream.avail_in > 0 && *stream.next_in == 0; stream.avail_in--)
            stream.next_in++;
        inflateReset2(&stream, GZIP_STREAM);
    } while (is_sound && stream.avail_in > 0 && *stream.next_in == 0x1f);
    inflateEnd(&stream);
    ck_assert_uint_gt(stream.avail_out, 0);
    return is_sound ? stream.next_out - expected.data : REFUSED;
}

static void open_file(vh_input *input) {
    save_bytes("in.gz", file.data, file.size);
    ASSERT_OK(vh_input_open_plain(context, "in.gz", input));
    ASSERT_OK(vh_input_decompress_from(input, 0, VH_DEFLATE));
}

/* The first `head` bytes are read on one thread, as a header is. */
static reading inflate_by_us(const vh_chunking *chunking, int64_t head, uint64_t *random) {
    vh_input input;
    open_file(&input);
    reading done = {0};
    vh_status status = vh_input_read_some(&input, found.data, head, &done.size);
    if (status == VH_OK)
        status = vh_input_inflate_in_parallel(&input, chunking);
    done.is_split = vh_input_parallel_inflater(&input);
    for (int64_t piece = 0, got = 0; status == VH_OK && got == piece; done.size += got) {
        const vh_parallel_inflater *parallel = vh_input_parallel_inflater(&input);
        if (parallel)
            done.guessed = vh_parallel_inflater_progress(parallel).guessed_symbols;
        done.peak_bytes =
            vh_max((int64_t)done.peak_bytes, (int64_t)vh_memory_in_use(context, VH_MEMORY_HOST));
        piece = vh_min(1 + random_below(random, 1U << random_below(random, 17)),
                       MOST_STREAM_BYTES - done.size);
        status = vh_input_read_some(&input, found.data + done.size, piece, &got);
    }
    vh_input_close(&input);
    ck_assert(status == VH_OK || status == VH_ERROR_FILE);
    done.size = status == VH_OK ? done.size : REFUSED;
    return done;
}

static reading assert_as_zlib(const vh_chunking *chunking, int64_t head, uint64_t *random) {
    const reading done = inflate_by_us(chunking, head, random);
    ck_assert_int_eq(done.size, inflate_by_zlib());
    ck_assert(done.size == REFUSED || memcmp(found.data, expected.data, done.size) == 0);
    return done;
}

static vh_chunking draw_chunking(uint64_t *random) {
    return (vh_chunking){.chunks = 4 + (int)random_below(random, 12),
                         .symbols = 2000 + random_below(random, 8000),
                         .capacity = 3000 + random_below(random, 30000)};
}

START_TEST(each_kind_of_block) {
    const block_kind kind = _i / 2;
    uint64_t random = _i + 1;
    append_member(&file, _i % 2 ? ZLIB_STREAM : GZIP_STREAM, kind, 200, 3000, &random);
    const reading done = assert_as_zlib(&small_chunks, 348, &random);
    ck_assert_int_gt(done.size, 0);
    if (kind == NOISY_BLOCKS || kind == SKEWED_BLOCKS || kind == STORED_BLOCKS)
        ck_assert_int_gt(done.guessed, done.size / 2);
    if (kind == DECOY_BLOCKS || kind == MIXED_BLOCKS)
        ck_assert_int_gt(done.guessed, 0);
    for (int round = 0; round < 6; round++) {
        const vh_chunking chunking = draw_chunking(&random);
        assert_as_zlib(&chunking, random_below(&random, 50000), &random);
    }
}
END_TEST

/* These blocks are longer than the readers' buffers, and some than a chunk's room. */
START_TEST(long_blocks) {
    uint64_t random = _i + 1;
    append_member(&file, GZIP_STREAM, MIXED_BLOCKS, 18, 200000, &random);
    const vh_chunking chunking = {.chunks = 5, .symbols = 150000, .capacity = 400000 >> _i};
    ck_assert_int_gt(assert_as_zlib(&chunking, 0, &random).guessed, 0);
}
END_TEST

START_TEST(memory_does_not_grow_with_the_ratio) {
    uint64_t random = 1;
    append_member(&file, GZIP_STREAM, NOISY_BLOCKS, 40, 3000, &random);
    const reading usual = assert_as_zlib(&small_chunks, 0, &random);
    append_member(&file, GZIP_STREAM, REPEATING_BLOCKS, 20, 250000, &random);
    const reading packed = assert_as_zlib(&small_chunks, 0, &random);
    ck_assert(usual.is_split && packed.is_split && packed.size > 30 * usual.size);
    ck_assert_uint_eq(packed.peak_bytes, usual.peak_bytes);
    ck_assert_uint_eq(vh_memory_in_use(context, VH_MEMORY_HOST), 0);
}
END_TEST

START_TEST(a_stream_without_block_starts_stays_on_one_thread) {
    uint64_t random = 3;
    append_member(&file, GZIP_STREAM, FIXED_BLOCKS, 1, 250000, &random);
    const reading done = assert_as_zlib(&small_chunks, 0, &random);
    ck_assert(done.size > 4 * small_chunks.symbols && !done.is_split);
}
END_TEST

/* As bgzip writes them, and so many that they overflow a chunk's list. */
START_TEST(many_members) {
    uint64_t random = _i + 1;
    for (int member = 0; member < 60; member++)
        append_member(&file, GZIP_STREAM, NOISY_BLOCKS, 1 + _i, 3000, &random);
    const reading done = assert_as_zlib(&small_chunks, 0, &random);
    ck_assert_int_gt(done.guessed, done.size / 2);
    const size_t first = file.size;
    append_member(&file, GZIP_STREAM, NOISY_BLOCKS, _i, 2, &random);
    for (size_t copy = 0, size = file.size - first; copy < 5000; copy++)
        append_bytes(&file, file.data + first, size);
    const vh_chunking chunking = {.chunks = 3, .symbols = 40000, .capacity = 200000};
    ck_assert(assert_as_zlib(&chunking, 0, &random).is_split);
}
END_TEST

static void append_member_with_fields(uint8_t flags, const void *fields, size_t size,
                                      uint64_t *random) {
    uint8_t *header = file.data + file.size, *body = header + GZIP_HEADER_BYTES;
    append_member(&file, GZIP_STREAM, NOISY_BLOCKS, 20, 3000, random);
    memmove(body + size, body, file.data + file.size - body);
    memcpy(body, fields, size);
    header[3] = flags;
    file.size += size;
}

START_TEST(what_follows_a_member) {
    static const struct {
        const char *bytes;
        size_t size;
    } gaps[] = {{"", 0}, {"\0\0\0", 3}, {"other bytes", 11}, {"\x1f", 1}, {"\x1f\x8b\x08\x20", 4}};
    static const char fields[] = "\2\0BCname\0comment";
    char long_name[2000] = {0};
    memset(long_name, 'n', sizeof long_name - 1);
    uint64_t random = _i + 1;
    append_member_with_fields(0x1c, fields, sizeof fields, &random);
    append_bytes(&file, gaps[_i].bytes, gaps[_i].size);
    ck_assert(assert_as_zlib(&small_chunks, 0, &random).is_split);
    append_member_with_fields(0x1c, fields, sizeof fields, &random);
    append_member_with_fields(8, long_name, sizeof long_name, &random);
    for (int64_t head = 0; head < 100000; head += 20000)
        assert_as_zlib(&small_chunks, head, &random);
}
END_TEST

START_TEST(damaged_streams) {
    uint64_t random = _i + 1;
    const bool is_zlib = _i % 2;
    append_member(&file, is_zlib ? ZLIB_STREAM : GZIP_STREAM, MIXED_BLOCKS, 50, 2000, &random);
    const size_t size = file.size;
    int split = 0;
    for (uint32_t round = 0; round < 60; round++) {
        file.size = size - 1 - (round < 20 ? round : random_below(&random, size - 1));
        ck_assert_int_eq(assert_as_zlib(&small_chunks, 0, &random).size, REFUSED);
        ck_assert(strstr(vh_context_error(context), "truncated"));
        file.size = size;
        const size_t at = size - 1 - (round < 8 ? round : random_below(&random, size - 12));
        const uint8_t flip = 1 << random_below(&random, 8);
        file.data[at] ^= flip;
        split += assert_as_zlib(&small_chunks, 0, &random).is_split;
        file.data[at] ^= flip;
    }
    ck_assert_int_gt(split, 50);
}
END_TEST

/* The codes of a block that holds the byte 0 and then perhaps a match of 3 bytes. */
typedef struct odd_block {
    uint8_t zero, end, match, distances[2]; /* lengths, of at most 2 */
    bool has_match, is_far, is_sound;
} odd_block;

/* The precode gives each of the lengths 0 to 3 two bits. */
static void put_length(size_t *bit, uint32_t length) {
    put_bits(&file, bit, length >> 1 | (length & 1) << 1, 2);
}

static void append_odd_member(const odd_block *block) {
    append_bytes(&file, "\x1f\x8b\x08\0\0\0\0\0\0\3", GZIP_HEADER_BYTES);
    size_t bit = 8 * file.size;
    put_bits(&file, &bit, 1 | 2 << 1 | 1 << 3 | 1 << 8 | 14 << 13, 17); /* 258, 2 and 18 codes */
    for (int place = 0; place < 18; place++)
        put_bits(&file, &bit, place == 3 || (place >= 13 && place % 2) ? 2 : 0, 3);
    for (int symbol = 0; symbol < 256; symbol++)
        put_length(&bit, symbol == 0 ? block->zero : 0);
    const uint8_t others[] = {block->end, block->match, block->distances[0], block->distances[1]};
    for (size_t at = 0; at < sizeof others; at++)
        put_length(&bit, others[at]);
    put_bits(&file, &bit, 0, block->zero);
    if (block->has_match)
        put_bits(&file, &bit, 3 | block->is_far << 2, block->match + block->distances[0]);
    put_bits(&file, &bit, 1, block->end);
    const uint32_t size = block->has_match ? 4 : 1;
    bit = 8 * file.size;
    put_bits(&file, &bit, crc32(0, (const Bytef *)"\0\0\0", size), 32);
    put_bits(&file, &bit, size, 32);
}

/* Their checksums are right, so only the decoder can refuse them. The member before ends in zeros,
 * as a match that went too far back would need. */
START_TEST(incomplete_codes_and_far_matches) {
    static const odd_block blocks[] = {
        {1, 1, 0, {0, 0}, .is_sound = true},
        {1, 2, 2, {1, 1}, .has_match = true, .is_sound = true},
        {1, 2, 2, {1, 0}, .has_match = true, .is_sound = true},
        {1, 2, 2, {1, 0}, .has_match = true, .is_far = true},
        {1, 2, 2, {1, 1}, .has_match = true, .is_far = true},
        {1, 2, 2, {2, 0}, .has_match = true},
        {1, 2, 2, {0, 0}, .has_match = true},
        {1, 2, 0, {1, 1}, .is_sound = false},
        {1, 1, 2, {1, 1}, .is_sound = false},
    };
    uint64_t random = 1;
    append_member(&file, GZIP_STREAM, NOISY_BLOCKS, 20, 3000, &random);
    append_odd_member(&blocks[1]);
    append_odd_member(&blocks[_i]);
    const reading done = assert_as_zlib(&small_chunks, 0, &random);
    ck_assert(done.is_split && (done.size != REFUSED) == blocks[_i].is_sound);
}
END_TEST

/* Here a guessed chunk has the match, and cannot know where the member began. It copies zeros, as
 * the window first holds. */
START_TEST(a_match_before_the_start_is_refused) {
    enum { STORED_BYTES = 1000, BLOCKS = 20, CONTENT_BYTES = STORED_BYTES * BLOCKS + 3 };
    enum { LEAST_DISTANCE = 16385 };
    static const uint8_t zeros[CONTENT_BYTES];
    append_bytes(&file, "\x1f\x8b\x08\0\0\0\0\0\0\3", GZIP_HEADER_BYTES);
    for (int block = 0; block < BLOCKS; block++) {
        append_bytes(&file, "\0\xe8\x03\x17\xfc", 5);
        append_bytes(&file, zeros, STORED_BYTES);
    }
    size_t bit = 8 * file.size;
    put_bits(&file, &bit, 1 | 1 << 1 | 64 << 3 | 7 << 10, 15); /* fixed codes 257 and 28 */
    put_bits(&file, &bit, STORED_BYTES * BLOCKS + _i - LEAST_DISTANCE, 13 + 7);
    bit = 8 * file.size;
    put_bits(&file, &bit, crc32(0, zeros, CONTENT_BYTES), 32);
    put_bits(&file, &bit, CONTENT_BYTES, 32);
    uint64_t random = 1;
    const reading done = assert_as_zlib(&small_chunks, 0, &random);
    ck_assert(done.guessed > 0 && done.size == (_i ? REFUSED : CONTENT_BYTES));
}
END_TEST

START_TEST(skipping) {
    uint64_t random = 1;
    append_member(&file, GZIP_STREAM, MIXED_BLOCKS, 100, 3000, &random);
    const int64_t size = inflate_by_zlib(), kept = 5000;
    vh_input input;
    open_file(&input);
    ASSERT_OK(vh_input_inflate_in_parallel(&input, &small_chunks));
    ASSERT_OK(vh_input_skip_to(&input, size / 2));
    ASSERT_OK(vh_input_read(&input, found.data, kept));
    ck_assert(vh_input_parallel_inflater(&input) &&
              memcmp(found.data, expected.data + size / 2, kept) == 0);
    ASSERT_FAILS(vh_input_skip_to(&input, size + 1), VH_ERROR_FILE, "truncated");
    vh_input_close(&input);
}
END_TEST

static bool goes_on_to_half(void *user, const char *task, double done) {
    double *last = user;
    *last = done >= *last ? done : 2;
    return done < 0.5;
}

START_TEST(cancelling) {
    uint64_t random = 1;
    append_member(&file, GZIP_STREAM, NOISY_BLOCKS, 300, 3000, &random);
    vh_input input;
    open_file(&input);
    double last = 0;
    vh_context_set_progress(context, goes_on_to_half, &last);
    ASSERT_OK(vh_input_inflate_in_parallel(&input, &small_chunks));
    ck_assert_int_eq(vh_input_read(&input, found.data, inflate_by_zlib()), VH_ERROR_CANCELLED);
    ck_assert(vh_input_parallel_inflater(&input) && last >= 0.5 && last < 1);
    vh_input_close(&input);
}
END_TEST

START_TEST(a_forked_child_reads_on) {
    if (!may_fork_threads("a_forked_child_reads_on"))
        return;
    uint64_t random = 1;
    append_member(&file, GZIP_STREAM, NOISY_BLOCKS, 100, 3000, &random);
    const int64_t size = inflate_by_zlib();
    vh_input input;
    open_file(&input);
    ASSERT_OK(vh_input_inflate_in_parallel(&input, &small_chunks));
    ck_assert(vh_input_parallel_inflater(&input));
    const pid_t child = fork();
    const bool is_right = vh_input_read(&input, found.data, size) == VH_OK &&
                          memcmp(found.data, expected.data, size) == 0;
    if (child == 0)
        _exit(!is_right);
    int status;
    ck_assert(is_right && waitpid(child, &status, 0) == child && status == 0);
    vh_input_close(&input);
}
END_TEST

START_TEST(which_streams_are_cut) {
    const int64_t large = 100 << 20;
    ck_assert_int_eq(vh_choose_chunking(1, large, 2 * large).chunks, 0);
    ck_assert_int_eq(vh_choose_chunking(2, large, 2 * large).chunks, 0);
    ck_assert_int_eq(vh_choose_chunking(16, 1 << 20, 2 << 20).chunks, 0);
    ck_assert_int_eq(vh_choose_chunking(16, large, large).chunks, 0);
    ck_assert_int_eq(vh_choose_chunking(16, large, 1000 * large).chunks, 0);
    ck_assert_int_ge(vh_choose_chunking(16, large, 2 * large).chunks, 16);
    ck_assert_int_eq(vh_choose_chunking(VH_MAX_THREADS, large, 2 * large).chunks, VH_MOST_CHUNKS);
}
END_TEST

int main(void) {
    TCase *tests = new_case("parallel inflate");
    tcase_add_checked_fixture(tests, set_up, remove_folder);
    tcase_add_loop_test(tests, each_kind_of_block, 0, 2 * (MIXED_BLOCKS + 1));
    tcase_add_loop_test(tests, long_blocks, 0, 3);
    tcase_add_test(tests, memory_does_not_grow_with_the_ratio);
    tcase_add_test(tests, a_stream_without_block_starts_stays_on_one_thread);
    tcase_add_loop_test(tests, many_members, 0, 2);
    tcase_add_loop_test(tests, what_follows_a_member, 0, 5);
    tcase_add_loop_test(tests, damaged_streams, 0, 4);
    tcase_add_loop_test(tests, incomplete_codes_and_far_matches, 0, 9);
    tcase_add_loop_test(tests, a_match_before_the_start_is_refused, 0, 2);
    tcase_add_test(tests, skipping);
    tcase_add_test(tests, cancelling);
    tcase_add_test(tests, a_forked_child_reads_on);
    tcase_add_test(tests, which_streams_are_cut);
    return run_case(tests);
}
