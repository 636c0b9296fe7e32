/* Our gzip reader must take just the files that zlib takes, and give the same bytes, on one thread
 * and in chunks. */
#include "io/gzip/parallel_inflate.h"
#include "io/input.h"
#include "support.h"

#include <math.h>
#include <zlib.h>

/* Straddling is slow, so it takes three bits. */
enum { REPAIR = 1, STRADDLE = 14, PIECE_SHIFT = 4 };
enum { MOST_BYTES = 8 << 20, GZIP_WINDOW = MAX_WBITS + 16, TRAILER_BYTES = 8 };
/* The reader takes a file in buffers of this size, or of a half, a quarter and so on. */
enum { BUFFER_BYTES = 256 << 10, FILLER_BYTES = BUFFER_BYTES - 4096 };
enum { REFUSED = -1, BAD_TABLE = -2 };

static uint8_t expected[MOST_BYTES], found[MOST_BYTES];

/* Neither inflater is traced, so the search is led by how zlib's members end, and how far in. */
__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t endings[1 << 12];

static void count_ending(const z_stream *stream) {
    const char *cause = stream->msg ? stream->msg : "";
    const uLong depth = (uLong)log2((double)stream->total_out + 1);
    endings[(crc32_z(0, (const Bytef *)cause, strlen(cause)) + depth) % sizeof endings]++;
}

/* These show that small files are really split. */
static long split_files, guessing_files, sound_guessing_files;

static void print_counts(void) {
    fprintf(stderr, "in chunks: %ld files, %ld with accepted guesses, %ld of those sound\n",
            split_files, guessing_files, sound_guessing_files);
}

void set_up(void) {
    atexit(print_counts);
}

static bool inflate_member(z_stream *stream, bool repair) {
    const uint8_t *start = stream->next_out;
    inflateReset(stream);
    inflateValidate(stream, !repair);
    if (inflate(stream, Z_FINISH) != Z_STREAM_END)
        return false;
    const uint32_t trailer[] = {htole32(crc32(0, start, stream->total_out)),
                                htole32(stream->total_out)};
    if (repair)
        memcpy(stream->next_in - TRAILER_BYTES, trailer, TRAILER_BYTES);
    return true;
}

/* zlib refuses a table with unused codes. ISA-L reads on, and the checksum then decides. */
static bool has_bad_table(const z_stream *stream) {
    return stream->msg && strstr(stream->msg, " set");
}

typedef struct verdict {
    int64_t size;     /* of the content, or REFUSED or BAD_TABLE */
    int64_t inflated; /* also before a refusal */
    int members;      /* that were begun */
} verdict;

/* Members may be padded with zeros, and the last one
 * followed by anything that does not start like another. `repair` puts their checksums right. */
static verdict inflate_by_zlib(span file, bool repair) {
    z_stream stream = {.next_in = file.data,
                       .avail_in = (uInt)file.size,
                       .next_out = expected,
                       .avail_out = MOST_BYTES};
    inflateInit2(&stream, GZIP_WINDOW);
    bool is_sound = true;
    int members = 0;
    for (; is_sound && stream.avail_in > 0 && *stream.next_in == 0x1f; members++) {
        is_sound = inflate_member(&stream, repair);
        count_ending(&stream);
        for (; stream.avail_in > 0 && *stream.next_in == 0; stream.avail_in--)
            stream.next_in++;
    }
    const int64_t failure = has_bad_table(&stream) ? BAD_TABLE : REFUSED;
    inflateEnd(&stream);
    const int64_t inflated = stream.next_out - expected;
    return (verdict){is_sound ? inflated : failure, inflated, members};
}

static void check_against(verdict zlib, int64_t skipped, int64_t piece, vh_chunking chunking) {
    vh_input input;
    must(vh_input_open(context, "in.gz", -1, &input));
    assert(input.gzip);
    must(vh_input_inflate_in_parallel(&input, &chunking));
    const bool is_split = vh_input_parallel_inflater(&input);
    bool has_guessed = false;
    vh_status status = vh_input_skip_to(&input, skipped);
    int64_t size = 0;
    for (int64_t got = piece; status == VH_OK && got == piece; size += got) {
        const vh_parallel_inflater *parallel = vh_input_parallel_inflater(&input);
        has_guessed |= parallel && vh_parallel_inflater_progress(parallel).guessed_symbols > 0;
        piece = vh_min(piece + size / 8, MOST_BYTES - size);
        status = vh_input_read_some(&input, found + size, piece, &got);
    }
    vh_input_close(&input);
    split_files += is_split;
    guessing_files += has_guessed;
    sound_guessing_files += has_guessed && status == VH_OK;
    if (!accepted(status))
        assert(zlib.size < 0);
    else if (zlib.size == BAD_TABLE) /* A later member may have been left to ISA-L. */
        assert(!is_split || zlib.members > 1);
    else
        assert(size == zlib.size && memcmp(found, expected, size) == 0);
}

/* Chunks of tens or hundreds of bytes. Their room grows with the content, to keep a run short. */
static vh_chunking tiny_chunking(unsigned choice, int64_t inflated) {
    return (vh_chunking){.chunks = 2 + (int)(choice & 3),
                         .symbols = 64 << (choice >> 2 & 3),
                         .capacity = inflated / 32 + (16 << (choice >> 4 & 7)),
                         .ratio = choice >> 7 ? 4 : 1};
}

/* Puts a member and padding first, so that one of the reader's buffers ends `cut` bytes in. */
static void save_straddling(span file, size_t cut) {
    const size_t start = BUFFER_BYTES - cut;
    const span whole = {calloc(start + file.size, 1), start + file.size};
    const span filler = gzipped((span){whole.data, FILLER_BYTES});
    assert(filler.size <= start);
    memcpy(whole.data, filler.data, filler.size);
    memcpy(whole.data + start, file.data, file.size);
    save_file("in.gz", whole);
    free(filler.data);
    free(whole.data);
}

/* A byte that says where to cut, and which chunks to take, comes before the file. */
void try_input(unsigned choices, span rest) {
    const span file = {rest.data + 1, rest.size - 1};
    if (file.size < 3 || file.size * VH_MAX_DEFLATE_RATIO >= MOST_BYTES)
        return;
    memcpy(file.data, "\x1f\x8b\x08", 3);
    if (choices & REPAIR)
        inflate_by_zlib(file, true);
    const bool straddles = (choices & STRADDLE) == STRADDLE;
    if (straddles)
        save_straddling(file, rest.data[0]);
    else
        save_file("in.gz", file);
    const int64_t piece = INT64_C(1) << (choices >> PIECE_SHIFT);
    const verdict zlib = inflate_by_zlib(file, false);
    check_against(zlib, straddles ? FILLER_BYTES : 0, piece, (vh_chunking){0});
    if (!straddles)
        check_against(zlib, 0, piece, tiny_chunking(rest.data[0], zlib.inflated));
}
