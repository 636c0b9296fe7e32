/* Inflates from the start of any block without knowing the window before it. The output is 16-bit
 * symbols: a byte, or a marker, which is 256 plus a place in that window. */
#ifndef VH_IO_GZIP_SYMBOLS_H
#define VH_IO_GZIP_SYMBOLS_H

#include "io/gzip/blocks.h"
#include "io/gzip/wrapper.h"

enum { VH_WINDOW_BYTES = 32 << 10, VH_FIRST_MARKER = 256 };
/* Besides its capacity, the output needs room for a window before it and a match after it. */
enum { VH_SPARE_SYMBOLS = VH_WINDOW_BYTES + 288 };
enum { VH_MOST_MEMBER_ENDS = 1024 };

typedef struct vh_member_end {
    int64_t count;             /* of the symbols before it */
    uint32_t checksum, length; /* from its trailer; a zlib stream has no length */
} vh_member_end;

typedef enum vh_decoded {
    VH_DECODED_PART,
    VH_DECODED_ALL, /* a member has ended, and no plain gzip header follows at once */
    VH_DECODED_BAD_CODES,
    VH_DECODED_UNREADABLE /* the reader has an error */
} vh_decoded;

typedef struct vh_symbol_decoder {
    vh_wrapper wrapper;
    bool in_block;
    uint16_t *symbols;
    int64_t capacity;

    /* What the last call of vh_decode_symbols gave: */
    vh_decoded outcome;
    int64_t count;
    int64_t reach; /* how far its matches went back into the window */
    int end_count;
    vh_member_end ends[VH_MOST_MEMBER_ENDS];

    vh_deflate_block block;
    vh_bit_reader reader;
} vh_symbol_decoder;

/* `room` holds `capacity` and the spare symbols. The caller then opens the reader. */
void vh_prepare_decoder(vh_symbol_decoder *decoder, vh_wrapper wrapper, uint16_t *room,
                        int64_t capacity);

/* Skips a member's header. Returns false and stays, unless it is a sound one that is short and has
 * no checksum of its own. */
bool vh_skip_member_header(vh_bit_reader *reader, vh_wrapper wrapper);

/* Replaces the symbols with those that come next. It stops where a search from the bit `stop`
 * should end, or earlier if the symbols or the members' ends fill their room. */
void vh_decode_symbols(vh_symbol_decoder *decoder, int64_t stop);

#endif
