#include "io/gzip/bit_reader.h"

#include "io/input.h"

void vh_bits_open(vh_bit_reader *reader, int descriptor, int64_t file_bytes, int64_t bit) {
    reader->descriptor = descriptor;
    reader->error = 0;
    reader->file_bytes = file_bytes;
    reader->bit = bit;
    reader->start = reader->end = 0;
}

bool vh_bits_fill(vh_bit_reader *reader) {
    const int64_t byte = reader->bit >> 3;
    if (!reader->error && reader->bit > 8 * reader->file_bytes)
        reader->error = VH_FILE_ENDED;
    if (reader->error)
        return false;
    if (byte >= reader->start &&
        vh_min(byte + VH_LOOKAHEAD_BYTES, reader->file_bytes) <= reader->end)
        return true;
    const int64_t bytes = vh_min(VH_BIT_BUFFER_BYTES, reader->file_bytes - byte);
    reader->start = byte;
    reader->end = byte + bytes;
    reader->error = vh_read_at(reader->descriptor, reader->buffer, bytes, byte);
    memset(reader->buffer + bytes, 0, VH_LOOKAHEAD_BYTES);
    return !reader->error;
}
