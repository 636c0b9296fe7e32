/* A round decodes many chunks at once. The first goes on from where the stream is known to be, and
 * the others guess. A guess is used only if the chunk before it stops at that very bit. */
#include "io/gzip/parallel_inflate.h"

#include "core/memory.h"
#include "core/parallel.h"
#include "io/gzip/symbols.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zlib.h>

enum { NO_START = -1 };
/* A wrong guess mostly goes astray before it has given this many symbols. */
enum { DOUBTFUL_SYMBOLS = 128 << 10, MOST_GUESSES = 16 };
enum { PIECE_SYMBOLS = 128 << 10, MOST_PIECES = 512, CACHED_SYMBOLS = 8 << 10, RUN_SYMBOLS = 32 };

/* Its symbols follow it in memory. */
typedef struct chunk {
    int64_t start; /* the bit that was guessed, or NO_START */
    int64_t given; /* symbols */
    int ends_given;
    uint8_t bytes[VH_FIRST_MARKER + VH_WINDOW_BYTES]; /* what each symbol stands for */
    vh_symbol_decoder decoder;
} chunk;

/* Symbols of one chunk and one member, which a thread turns into bytes. */
typedef struct piece {
    const chunk *from;
    int64_t first, count;
    uint8_t *to;
    const vh_member_end *end; /* or NULL if the member goes on */
    uint32_t checksum;
} piece;

struct vh_parallel_inflater {
    vh_context *context;
    vh_deflated_file file;
    vh_chunking chunking;
    vh_parallel_progress progress;
    bool has_started; /* its first round is over */

    int64_t round_start, chunk_bytes; /* in the file */
    int64_t round_symbols;            /* that have been accepted */
    int current, last;                /* the accepted chunks that are still to be given */
    uint8_t window[VH_WINDOW_BYTES];  /* after the last of them */
    int64_t history;                  /* the bytes of its member up to there */

    uint32_t checksum, length; /* of what has been given of this member */
    piece pieces[MOST_PIECES];
    vh_block *memory[VH_MOST_CHUNKS];
    chunk *chunks[VH_MOST_CHUNKS];
};

static double fraction_done(const vh_parallel_inflater *inflater) {
    return (double)inflater->progress.file_position / (double)inflater->file.file_bytes;
}

static int64_t first_bit(const vh_parallel_inflater *inflater, int64_t index) {
    return 8 * (inflater->round_start + index * inflater->chunk_bytes);
}

static bool went_astray(const vh_symbol_decoder *decoder) {
    const bool ended_file =
        decoder->outcome == VH_DECODED_ALL && decoder->reader.bit == 8 * decoder->reader.file_bytes;
    return decoder->outcome != VH_DECODED_PART && !ended_file && decoder->count < DOUBTFUL_SYMBOLS;
}

/* This first touches a chunk's memory, so the thread that uses it should take the page faults. */
static void prepare_chunk(const vh_parallel_inflater *inflater, chunk *own) {
    for (int byte = 0; byte < VH_FIRST_MARKER; byte++)
        own->bytes[byte] = (uint8_t)byte;
    vh_prepare_decoder(&own->decoder, inflater->file.wrapper, (uint16_t *)(own + 1),
                       inflater->chunking.capacity);
}

static void move_to_block(const vh_deflated_file *file, vh_symbol_decoder *decoder, int64_t bit) {
    decoder->in_block = false;
    vh_bits_open(&decoder->reader, file->descriptor, file->file_bytes, bit);
}

static int64_t guess_and_decode(const vh_deflated_file *file, vh_symbol_decoder *decoder,
                                int64_t from, int64_t stop) {
    for (int guess = 0; guess < MOST_GUESSES; guess++) {
        move_to_block(file, decoder, from);
        if (!vh_find_block(&decoder->reader, stop, &decoder->block))
            break;
        const int64_t start = decoder->reader.bit;
        vh_decode_symbols(decoder, stop);
        if (!went_astray(decoder))
            return start;
        from = start + 1;
    }
    return NO_START;
}

static void decode_chunk(void *shared, int64_t index, int worker) {
    const vh_parallel_inflater *inflater = shared;
    chunk *own = inflater->chunks[index];
    const int64_t stop = first_bit(inflater, index + 1);
    if (index > 0 && !inflater->has_started)
        prepare_chunk(inflater, own);
    if (index == 0)
        vh_decode_symbols(&own->decoder, stop);
    else
        own->start =
            guess_and_decode(&inflater->file, &own->decoder, first_bit(inflater, index), stop);
}

static void swap_chunks(vh_parallel_inflater *inflater, int one, int other) {
    chunk *moved = inflater->chunks[one];
    inflater->chunks[one] = inflater->chunks[other];
    inflater->chunks[other] = moved;
}

static vh_status decode_round(vh_parallel_inflater *inflater) {
    swap_chunks(inflater, 0, inflater->last);
    inflater->current = inflater->last = 0;
    const int64_t start = inflater->progress.file_position;
    if (inflater->round_symbols > 0 && start > inflater->round_start)
        inflater->chunking.ratio =
            (double)inflater->round_symbols / (double)(start - inflater->round_start);
    inflater->round_start = start;
    inflater->round_symbols = 0;
    inflater->chunk_bytes = vh_chunk_bytes(&inflater->chunking, inflater->file.file_bytes - start);
    const double done = fraction_done(inflater);
    return vh_parallel_part(inflater->context, done, done, inflater->chunking.chunks, decode_chunk,
                            inflater);
}

static void resolve(const uint8_t *restrict bytes, const uint16_t *restrict symbols, int64_t count,
                    uint8_t *restrict to) {
    const int64_t in_runs = count - count % RUN_SYMBOLS;
    for (int64_t done = 0; done < in_runs; done += RUN_SYMBOLS) {
        uint16_t joined = 0;
        for (int64_t at = done; at < done + RUN_SYMBOLS; at++) {
            joined |= symbols[at];
            to[at] = (uint8_t)symbols[at];
        }
        if (joined >= VH_FIRST_MARKER)
            for (int64_t at = done; at < done + RUN_SYMBOLS; at++)
                to[at] = bytes[symbols[at]];
    }
    for (int64_t at = in_runs; at < count; at++)
        to[at] = bytes[symbols[at]];
}

/* Gives a chunk its window, and takes the next window from it. Only this is done in order. */
static void accept_chunk(vh_parallel_inflater *inflater, chunk *next) {
    const vh_symbol_decoder *decoder = &next->decoder;
    if (decoder->outcome == VH_DECODED_BAD_CODES || decoder->reach > inflater->history)
        inflater->progress.outcome = VH_INFLATED_BAD_CODES;
    inflater->progress.read_error = decoder->reader.error;
    inflater->progress.file_position = vh_min(decoder->reader.bit / 8, inflater->file.file_bytes);
    inflater->round_symbols += decoder->count;
    inflater->history = decoder->end_count > 0
                            ? decoder->count - decoder->ends[decoder->end_count - 1].count
                            : inflater->history + decoder->count;
    next->given = next->ends_given = 0;
    memcpy(next->bytes + VH_FIRST_MARKER, inflater->window, VH_WINDOW_BYTES);
    const int64_t added = vh_min(decoder->count, VH_WINDOW_BYTES), kept = VH_WINDOW_BYTES - added;
    memmove(inflater->window, inflater->window + added, kept);
    resolve(next->bytes, decoder->symbols + decoder->count - added, added, inflater->window + kept);
}

static bool goes_on(const vh_parallel_inflater *inflater) {
    return inflater->progress.outcome == VH_INFLATED_SOME && !inflater->progress.read_error;
}

/* Returns the first chunk whose guess the stream has not yet passed, or 0 if there is none. */
static int next_guess(const vh_parallel_inflater *inflater) {
    const vh_symbol_decoder *known = &inflater->chunks[inflater->last]->decoder;
    for (int index = inflater->last + 1; index < inflater->chunking.chunks; index++)
        if (inflater->chunks[index]->start >= known->reader.bit + known->in_block)
            return index;
    return 0;
}

/* Accepts the last chunk, which was just decoded, and those that follow on from it. */
static void accept_chunks(vh_parallel_inflater *inflater) {
    for (;;) {
        const vh_symbol_decoder *known = &inflater->chunks[inflater->last]->decoder;
        accept_chunk(inflater, inflater->chunks[inflater->last]);
        const int next = next_guess(inflater);
        if (!goes_on(inflater) || known->outcome != VH_DECODED_PART || next == 0 ||
            inflater->chunks[next]->start != known->reader.bit)
            return;
        inflater->progress.guessed_symbols += inflater->chunks[next]->decoder.count;
        swap_chunks(inflater, ++inflater->last, next);
    }
}

/* Once all has been given, this decodes up to the next guess on one thread, or else a new round. */
static vh_status decode_more(vh_parallel_inflater *inflater) {
    vh_symbol_decoder *known = &inflater->chunks[inflater->last]->decoder;
    if (known->outcome == VH_DECODED_ALL) {
        inflater->progress.outcome = VH_INFLATED_MEMBER;
        return VH_OK;
    }
    const int next = next_guess(inflater);
    /* Where no block was found, another search would find none either. */
    const int64_t stop =
        next > 0 ? inflater->chunks[next]->start : first_bit(inflater, inflater->chunking.chunks);
    if (known->reader.bit < stop) {
        VH_TRY(vh_progress(inflater->context, fraction_done(inflater)));
        vh_decode_symbols(known, stop);
        inflater->current = inflater->last;
    } else {
        VH_TRY(decode_round(inflater));
    }
    accept_chunks(inflater);
    return VH_OK;
}

static uint32_t empty_checksum(const vh_parallel_inflater *inflater) {
    return inflater->file.wrapper == VH_WRAP_GZIP ? 0 : 1;
}

static void resolve_piece(void *shared, int64_t index, int worker) {
    vh_parallel_inflater *inflater = shared;
    piece *own = &inflater->pieces[index];
    uint8_t skipped[CACHED_SYMBOLS];
    uint32_t checksum = empty_checksum(inflater);
    for (int64_t done = 0; done < own->count; done += CACHED_SYMBOLS) {
        const int64_t count = vh_min(CACHED_SYMBOLS, own->count - done);
        uint8_t *to = own->to ? own->to + done : skipped;
        resolve(own->from->bytes, own->from->decoder.symbols + own->first + done, count, to);
        checksum = inflater->file.wrapper == VH_WRAP_GZIP ? crc32_gzip_refl(checksum, to, count)
                                                          : isal_adler32(checksum, to, count);
    }
    own->checksum = checksum;
}

/* Cuts the accepted chunks into pieces until `*got` reaches `bytes`, and returns their number. */
static int cut_pieces(vh_parallel_inflater *inflater, uint8_t *to, int64_t bytes, int64_t *got) {
    int count = 0;
    while (count < MOST_PIECES && *got < bytes && inflater->current <= inflater->last) {
        chunk *from = inflater->chunks[inflater->current];
        const vh_symbol_decoder *decoder = &from->decoder;
        const vh_member_end *end =
            from->ends_given < decoder->end_count ? &decoder->ends[from->ends_given] : NULL;
        const int64_t left = (end ? end->count : decoder->count) - from->given;
        const int64_t size = vh_min(left, vh_min(PIECE_SYMBOLS, bytes - *got));
        piece *next = &inflater->pieces[count++];
        *next = (piece){.from = from, .first = from->given, .count = size};
        next->to = to ? to + *got : NULL;
        next->end = size == left ? end : NULL;
        from->given += size;
        *got += size;
        if (size == left && end)
            from->ends_given++;
        else if (size == left)
            inflater->current++;
    }
    return count;
}

static void join_checksum(vh_parallel_inflater *inflater, const piece *next) {
    const bool is_gzip = inflater->file.wrapper == VH_WRAP_GZIP;
    inflater->checksum = is_gzip ? crc32_combine(inflater->checksum, next->checksum, next->count)
                                 : adler32_combine(inflater->checksum, next->checksum, next->count);
    inflater->length += (uint32_t)next->count;
    if (!next->end)
        return;
    if (inflater->checksum != next->end->checksum ||
        (is_gzip && inflater->length != next->end->length))
        inflater->progress.outcome = VH_INFLATED_BAD_CHECKSUM;
    inflater->checksum = empty_checksum(inflater);
    inflater->length = 0;
}

vh_status vh_parallel_inflate(vh_parallel_inflater *inflater, uint8_t *to, int64_t bytes,
                              int64_t *got) {
    for (*got = 0; *got < bytes && goes_on(inflater);) {
        if (inflater->current > inflater->last) {
            VH_TRY(decode_more(inflater));
            continue;
        }
        const int count = cut_pieces(inflater, to, bytes, got);
        const double done = fraction_done(inflater);
        VH_TRY(vh_parallel_part(inflater->context, done, done, count, resolve_piece, inflater));
        for (int index = 0; index < count; index++)
            join_checksum(inflater, &inflater->pieces[index]);
    }
    return VH_OK;
}

vh_parallel_progress vh_parallel_inflater_progress(const vh_parallel_inflater *inflater) {
    return inflater->progress;
}

static bool make_chunks(vh_parallel_inflater *inflater) {
    const int64_t symbols = inflater->chunking.capacity + VH_SPARE_SYMBOLS;
    for (int index = 0; index < inflater->chunking.chunks; index++) {
        if (vh_block_acquire(inflater->context, VH_MEMORY_HOST,
                             sizeof(chunk) + symbols * sizeof(uint16_t),
                             &inflater->memory[index]) != VH_OK)
            return false;
        inflater->chunks[index] = inflater->memory[index]->data;
    }
    return inflater->chunking.chunks > 0;
}

static bool enter_stream(vh_parallel_inflater *inflater) {
    vh_bit_reader *reader = &inflater->chunks[0]->decoder.reader;
    prepare_chunk(inflater, inflater->chunks[0]);
    move_to_block(&inflater->file, &inflater->chunks[0]->decoder, 8 * inflater->file.start);
    const bool entered = vh_skip_member_header(reader, inflater->file.wrapper);
    inflater->progress.file_position = reader->bit / 8;
    inflater->checksum = empty_checksum(inflater);
    return entered;
}

/* Some writers make one endless block, or use only the fixed codes. A guess is sound if it joins
 * the one before, or lasts until the room is full. */
static bool has_sound_guess(const vh_parallel_inflater *inflater) {
    const chunk *before = inflater->chunks[0];
    for (int index = 1; index < inflater->chunking.chunks; index++) {
        const chunk *next = inflater->chunks[index];
        if (next->start == NO_START)
            continue;
        if (next->start == before->decoder.reader.bit ||
            next->decoder.count >= next->decoder.capacity)
            return true;
        before = next;
    }
    return false;
}

vh_status vh_parallel_inflater_start(vh_context *context, const vh_deflated_file *file,
                                     const vh_chunking *chunking, vh_parallel_inflater **out) {
    *out = NULL;
    vh_parallel_inflater *inflater = calloc(1, sizeof *inflater);
    if (!inflater)
        return VH_OK;
    inflater->context = context;
    inflater->file = *file;
    inflater->chunking = *chunking;
    const bool is_ready = make_chunks(inflater) && enter_stream(inflater);
    const vh_status status = is_ready ? decode_round(inflater) : VH_OK;
    if (is_ready && status == VH_OK && has_sound_guess(inflater)) {
        inflater->has_started = true;
        accept_chunks(inflater);
        *out = inflater;
    } else {
        vh_parallel_inflater_free(inflater);
    }
    return status;
}

void vh_parallel_inflater_free(vh_parallel_inflater *inflater) {
    for (int index = 0; inflater && index < inflater->chunking.chunks; index++)
        if (inflater->memory[index])
            vh_block_release(inflater->memory[index]);
    free(inflater);
}
