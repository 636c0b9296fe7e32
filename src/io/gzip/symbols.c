#include "io/gzip/symbols.h"

#include "util/integers.h"

enum { GZIP_MAGIC = 0x088b1f, GZIP_HEADER_BYTES = 10 };
enum { GZIP_TEXT = 1, GZIP_EXTRA = 4, GZIP_NAME = 8, GZIP_COMMENT = 16 };
enum { ZLIB_DEFLATE = 8, ZLIB_LARGEST_WINDOW = 7, ZLIB_DICTIONARY = 32, ZLIB_DIVISOR = 31 };
/* Matches are copied in groups of this many symbols. */
enum { GROUP = 8 };
/* A pass of the decoding loop reads no further than this past where it began. */
enum { PASS_BYTES = 32 };

/* Returns 0 unless the header is plain, and ends within `available` bytes. */
static int64_t gzip_header_bytes(const uint8_t *header, int64_t available) {
    const int flags = header[3];
    if ((vh_load_bits(header) & 0xffffff) != GZIP_MAGIC ||
        flags & ~(GZIP_TEXT | GZIP_EXTRA | GZIP_NAME | GZIP_COMMENT))
        return 0;
    int64_t bytes = GZIP_HEADER_BYTES;
    if (flags & GZIP_EXTRA)
        bytes += 2 + (uint16_t)vh_load_bits(header + bytes);
    for (int text = GZIP_NAME; text <= GZIP_COMMENT; text *= 2)
        if (flags & text && bytes <= available)
            bytes += (int64_t)strnlen((const char *)header + bytes, available - bytes) + 1;
    return bytes <= available ? bytes : 0;
}

static int64_t zlib_header_bytes(const uint8_t *header) {
    const bool is_plain = (header[0] & 15) == ZLIB_DEFLATE &&
                          header[0] >> 4 <= ZLIB_LARGEST_WINDOW && !(header[1] & ZLIB_DICTIONARY) &&
                          (header[0] << 8 | header[1]) % ZLIB_DIVISOR == 0;
    return is_plain ? 2 : 0;
}

bool vh_skip_member_header(vh_bit_reader *reader, vh_wrapper wrapper) {
    if (!vh_bits_fill(reader))
        return false;
    const uint8_t *header = vh_bits_byte(reader, reader->bit);
    const int64_t available = vh_min(VH_LOOKAHEAD_BYTES, reader->file_bytes - reader->bit / 8);
    const int64_t bytes =
        wrapper == VH_WRAP_GZIP ? gzip_header_bytes(header, available) : zlib_header_bytes(header);
    reader->bit += 8 * bytes;
    return bytes > 0;
}

/* The next bits of the stream, held in registers. */
typedef struct bit_queue {
    const uint8_t *next;
    uint64_t bits;
    unsigned count;
} bit_queue;

/* Afterwards all 64 bits are the stream's, and at least 56 of them may be dropped. */
static inline void top_up(bit_queue *queue) {
    queue->bits |= vh_load_bits(queue->next) << queue->count;
    queue->next += (63 - queue->count) >> 3;
    queue->count |= 56;
}

static inline void drop(bit_queue *queue, unsigned count) {
    queue->bits >>= count;
    queue->count -= count;
}

/* Writes a literal, and returns the next entry. */
static inline uint32_t put_literal(const vh_huffman *literals, uint32_t entry, bit_queue *queue,
                                   uint16_t **out) {
    *(*out)++ = (uint16_t)(entry >> 16);
    drop(queue, vh_entry_bits(entry));
    return vh_huffman_entry(literals, VH_LITERALS, queue->bits);
}

/* It may write up to a group too many. */
static inline void copy_match(uint16_t *out, int64_t distance, int64_t length) {
    const uint16_t *end = out + length;
    if (__builtin_expect(distance >= GROUP, 1)) {
        do {
            memcpy(out, out - distance, GROUP * sizeof *out);
            out += GROUP;
        } while (out < end);
        return;
    }
    for (int at = 0; at < GROUP; at++)
        out[at] = out[at - distance];
    if (length <= GROUP)
        return;
    uint16_t pattern[GROUP];
    memcpy(pattern, out, sizeof pattern);
    const int stride = GROUP - GROUP % (int)distance;
    for (out += stride; out < end; out += stride)
        memcpy(out, pattern, sizeof pattern);
}

/* Decodes until the block, the buffered input or the room ends. Returns false for an invalid code
 * or distance. */
static bool decode_codes(vh_symbol_decoder *decoder) {
    vh_bit_reader *reader = &decoder->reader;
    const vh_huffman *literals = &decoder->block.literals, *distances = &decoder->block.distances;
    const uint8_t *in_end = vh_bits_byte(reader, 8 * reader->end) +
                            (reader->end == reader->file_bytes ? PASS_BYTES : -PASS_BYTES);
    uint16_t *out = decoder->symbols + decoder->count;
    const uint16_t *out_end = decoder->symbols + decoder->capacity;
    const uint16_t *earliest =
        decoder->symbols +
        (decoder->end_count > 0 ? decoder->ends[decoder->end_count - 1].count : -decoder->reach);
    bit_queue queue = {.next = vh_bits_byte(reader, reader->bit)};
    top_up(&queue);
    drop(&queue, reader->bit & 7);
    uint32_t entry = vh_huffman_entry(literals, VH_LITERALS, queue.bits);
    while (queue.next < in_end && out < out_end) {
        top_up(&queue);
        if (entry & VH_ENTRY_LITERAL) {
            entry = put_literal(literals, entry, &queue, &out);
            if (entry & VH_ENTRY_LITERAL) {
                entry = put_literal(literals, entry, &queue, &out);
                if (entry & VH_ENTRY_LITERAL) {
                    entry = put_literal(literals, entry, &queue, &out);
                    continue;
                }
            }
            top_up(&queue);
        }
        if (__builtin_expect(entry & (VH_ENTRY_LONG | VH_ENTRY_END | VH_ENTRY_INVALID), 0)) {
            if (entry & VH_ENTRY_LONG) {
                entry = vh_huffman_long_entry(literals, VH_LITERALS, queue.bits);
                continue;
            }
            drop(&queue, vh_entry_bits(entry));
            decoder->in_block = false;
            break;
        }
        const int64_t length = vh_entry_value(entry, queue.bits);
        drop(&queue, vh_entry_bits(entry));
        entry = vh_huffman_entry(distances, VH_DISTANCES, queue.bits);
        if (__builtin_expect(entry & (VH_ENTRY_LONG | VH_ENTRY_INVALID), 0)) {
            if (entry & VH_ENTRY_LONG)
                entry = vh_huffman_long_entry(distances, VH_DISTANCES, queue.bits);
            if (entry & VH_ENTRY_INVALID)
                break;
        }
        const int64_t distance = vh_entry_value(entry, queue.bits);
        drop(&queue, vh_entry_bits(entry));
        if (__builtin_expect(out - distance < earliest, 0)) {
            if (decoder->end_count > 0) {
                entry = VH_ENTRY_INVALID;
                break;
            }
            earliest = out - distance;
            decoder->reach = decoder->symbols - earliest;
        }
        /* A match takes at most 48 bits, so the next entry can be fetched during the copy. */
        entry = vh_huffman_entry(literals, VH_LITERALS, queue.bits);
        copy_match(out, distance, length);
        out += length;
    }
    reader->bit = 8 * (reader->start + (queue.next - reader->buffer)) - queue.count;
    decoder->count = out - decoder->symbols;
    return !(entry & VH_ENTRY_INVALID);
}

static void copy_stored(vh_symbol_decoder *decoder) {
    vh_bit_reader *reader = &decoder->reader;
    /* At the file's end it takes one of the zeros, so that the reader finds the truncation. */
    const int64_t buffered = vh_max(1, reader->end - reader->bit / 8);
    const int64_t bytes =
        vh_min(decoder->block.stored_bytes, vh_min(buffered, decoder->capacity - decoder->count));
    const uint8_t *restrict in = vh_bits_byte(reader, reader->bit);
    uint16_t *restrict out = decoder->symbols + decoder->count;
    for (int64_t at = 0; at < bytes; at++)
        out[at] = in[at];
    reader->bit += 8 * bytes;
    decoder->count += bytes;
    decoder->block.stored_bytes -= (uint32_t)bytes;
    decoder->in_block = decoder->block.stored_bytes > 0;
}

static vh_decoded end_member(vh_symbol_decoder *decoder) {
    vh_bit_reader *reader = &decoder->reader;
    if (!vh_bits_fill(reader))
        return VH_DECODED_UNREADABLE;
    reader->bit = vh_round_up(reader->bit, 8);
    vh_member_end *end = &decoder->ends[decoder->end_count++];
    *end = (vh_member_end){.count = decoder->count, .checksum = vh_bits_take(reader, 32)};
    if (decoder->wrapper == VH_WRAP_ZLIB) {
        end->checksum = __builtin_bswap32(end->checksum);
        return VH_DECODED_ALL;
    }
    end->length = vh_bits_take(reader, 32);
    return vh_skip_member_header(reader, VH_WRAP_GZIP) ? VH_DECODED_PART : VH_DECODED_ALL;
}

static vh_decoded decode_blocks(vh_symbol_decoder *decoder, int64_t stop) {
    vh_bit_reader *reader = &decoder->reader;
    vh_decoded outcome = VH_DECODED_PART;
    while (outcome == VH_DECODED_PART && vh_bits_fill(reader)) {
        if (!decoder->in_block)
            vh_skip_block_padding(reader);
        if (decoder->count >= decoder->capacity || decoder->end_count == VH_MOST_MEMBER_ENDS ||
            (!decoder->in_block && reader->bit >= stop && !vh_is_skipped_final_block(reader)))
            break;
        if (!decoder->in_block) {
            decoder->in_block = true;
            if (!vh_read_block_header(reader, &decoder->block))
                return VH_DECODED_BAD_CODES;
            continue;
        }
        if (decoder->block.is_stored)
            copy_stored(decoder);
        else if (!decode_codes(decoder))
            return VH_DECODED_BAD_CODES;
        if (!decoder->in_block && decoder->block.is_final)
            outcome = end_member(decoder);
    }
    return outcome;
}

void vh_prepare_decoder(vh_symbol_decoder *decoder, vh_wrapper wrapper, uint16_t *room,
                        int64_t capacity) {
    decoder->wrapper = wrapper;
    decoder->symbols = room + VH_WINDOW_BYTES;
    decoder->capacity = capacity;
    /* With the markers before the output, a match need not know whether it reaches the window. */
    for (int place = 0; place < VH_WINDOW_BYTES; place++)
        room[place] = (uint16_t)(VH_FIRST_MARKER + place);
}

void vh_decode_symbols(vh_symbol_decoder *decoder, int64_t stop) {
    decoder->count = decoder->reach = decoder->end_count = 0;
    const vh_decoded outcome = decode_blocks(decoder, stop);
    /* What was made of the zeros past the file's end does not count. */
    decoder->outcome = vh_bits_fill(&decoder->reader) ? outcome : VH_DECODED_UNREADABLE;
}
