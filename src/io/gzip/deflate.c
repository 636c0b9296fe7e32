/* Chunks are deflated separately and then joined. Several gzip members would be simpler, but
 * viewers in browsers read only the first. */
#include "io/gzip/deflate.h"

#include "core/memory.h"
#include "core/parallel.h"
#include "io/gzip/deflate_chunk.h"
#include "io/output/destination.h"
#include "util/sync.h"

#include <endian.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { CHUNKS_PER_WORKER = 4, MAX_BATCH_CHUNKS = 128 };

/* This header says: deflate, no name, no time, written on Unix. */
static const uint8_t gzip_header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
/* This one says: deflate with a window of 32 KiB, at a fast level. */
static const uint8_t zlib_header[] = {0x78, 0x5e};

typedef struct chunk {
    vh_bytes plain;
    bool is_last;
    uint32_t packed_size; /* 0 if deflating failed */
    uint32_t checksum;
    uint8_t packed[VH_PACKED_CHUNK_BYTES];
} chunk;

typedef struct batch {
    chunk *chunks;
    int64_t count;
} batch;

struct vh_deflater {
    vh_context *context;
    FILE *file;
    const char *path;
    vh_wrapper wrapper;
    int64_t total_bytes;
    int64_t queued_bytes;
    vh_block *memory; /* holds the packers, both batches and the partial chunk */
    vh_packer *packers;
    int64_t batch_chunks;
    batch packing;
    batch packed;        /* the previous batch, which is written meanwhile */
    char *partial_chunk; /* the start of a chunk that a later piece completes */
    int64_t partial_bytes;
    uLong checksum;
    int error;
};

static void pack(vh_packer *packer, vh_wrapper wrapper, chunk *next) {
    next->packed_size = vh_deflate_chunk(packer, next->plain.data, (uint32_t)next->plain.size,
                                         next->is_last, next->packed);
    next->checksum = wrapper == VH_WRAP_GZIP
                         ? crc32_gzip_refl(0, next->plain.data, next->plain.size)
                         : isal_adler32(1, next->plain.data, next->plain.size);
}

static void put(vh_deflater *gzip, const void *bytes, size_t size) {
    if (!gzip->error)
        gzip->error = vh_put_bytes(gzip->file, bytes, size);
}

static void write_packed(vh_deflater *gzip) {
    for (int64_t at = 0; at < gzip->packed.count; at++) {
        const chunk *next = &gzip->packed.chunks[at];
        if (next->packed_size == 0)
            gzip->error = ENOBUFS;
        put(gzip, next->packed, next->packed_size);
        gzip->checksum = gzip->wrapper == VH_WRAP_GZIP
                             ? crc32_combine(gzip->checksum, next->checksum, next->plain.size)
                             : adler32_combine(gzip->checksum, next->checksum, next->plain.size);
    }
}

static void put_trailer(vh_deflater *gzip) {
    const uint32_t checksum = (uint32_t)gzip->checksum;
    const uint32_t of_gzip[] = {htole32(checksum), htole32((uint32_t)gzip->total_bytes)};
    const uint32_t of_zlib = htobe32(checksum);
    if (gzip->wrapper == VH_WRAP_GZIP)
        put(gzip, of_gzip, sizeof of_gzip);
    else
        put(gzip, &of_zlib, sizeof of_zlib);
}

static void write_or_pack(void *shared, int64_t task, int worker) {
    vh_deflater *gzip = shared;
    if (task == 0)
        write_packed(gzip);
    else
        pack(&gzip->packers[worker], gzip->wrapper, &gzip->packing.chunks[task - 1]);
}

static void queue(vh_deflater *gzip, vh_bytes plain) {
    chunk *next = &gzip->packing.chunks[gzip->packing.count++];
    gzip->queued_bytes += plain.size;
    next->plain = plain;
    next->is_last = gzip->queued_bytes == gzip->total_bytes;
}

static vh_status pack_queued(vh_deflater *gzip, double done) {
    VH_TRY(
        vh_parallel_part(gzip->context, done, done, gzip->packing.count + 1, write_or_pack, gzip));
    const batch written = {gzip->packed.chunks, 0};
    gzip->packed = gzip->packing;
    gzip->packing = written;
    if (gzip->queued_bytes == gzip->total_bytes) {
        write_packed(gzip);
        put_trailer(gzip);
    }
    return gzip->error ? vh_fail_writing(gzip->context, gzip->path, gzip->error) : VH_OK;
}

vh_status vh_deflater_start(vh_context *context, FILE *file, const char *path, vh_wrapper wrapper,
                            vh_bytes head, int64_t body_bytes, vh_deflater **out) {
    vh_deflater *gzip = *out = malloc(sizeof *gzip);
    if (!gzip)
        return vh_fail_memory(context);
    const int64_t chunks = vh_min(vh_max(1, vh_divide_up(body_bytes, VH_CHUNK_BYTES)),
                                  vh_min(CHUNKS_PER_WORKER * context->threads, MAX_BATCH_CHUNKS));
    *gzip = (vh_deflater){.context = context,
                          .file = file,
                          .path = path,
                          .wrapper = wrapper,
                          .checksum = wrapper == VH_WRAP_GZIP ? 0 : 1,
                          .total_bytes = head.size + body_bytes,
                          .batch_chunks = chunks};
    const int workers = vh_workers(context, chunks + 1);
    VH_TRY(vh_block_acquire(
        context, VH_MEMORY_HOST,
        workers * sizeof(vh_packer) + 2 * chunks * sizeof(chunk) + VH_CHUNK_BYTES, &gzip->memory));
    gzip->packers = gzip->memory->data;
    gzip->packing.chunks = (chunk *)(gzip->packers + workers);
    gzip->packed.chunks = gzip->packing.chunks + chunks;
    gzip->partial_chunk = (char *)(gzip->packed.chunks + chunks);

    if (wrapper == VH_WRAP_GZIP)
        put(gzip, gzip_header, sizeof gzip_header);
    else
        put(gzip, zlib_header, sizeof zlib_header);
    if (head.size == 0)
        return VH_OK;
    queue(gzip, head);
    return pack_queued(gzip, 0);
}

static int64_t next_chunk_bytes(const vh_deflater *gzip) {
    return vh_min(VH_CHUNK_BYTES, gzip->total_bytes - gzip->queued_bytes);
}

static vh_bytes take(vh_bytes *piece, int64_t size) {
    const vh_bytes front = {piece->data, vh_min(size, piece->size)};
    *piece = (vh_bytes){(const char *)piece->data + front.size, piece->size - front.size};
    return front;
}

static void extend_partial_chunk(vh_deflater *gzip, vh_bytes *piece) {
    const vh_bytes front = take(piece, next_chunk_bytes(gzip) - gzip->partial_bytes);
    memcpy(gzip->partial_chunk + gzip->partial_bytes, front.data, front.size);
    gzip->partial_bytes += front.size;
}

static bool holds_chunk(const vh_deflater *gzip, vh_bytes piece) {
    return piece.size > 0 && piece.size >= next_chunk_bytes(gzip);
}

vh_status vh_deflater_add(vh_deflater *gzip, vh_bytes piece) {
    const double size = (double)piece.size;
    if (gzip->partial_bytes > 0) {
        extend_partial_chunk(gzip, &piece);
        if (gzip->partial_bytes < next_chunk_bytes(gzip))
            return VH_OK;
        queue(gzip, (vh_bytes){gzip->partial_chunk, gzip->partial_bytes});
        gzip->partial_bytes = 0;
    }
    while (gzip->packing.count > 0 || holds_chunk(gzip, piece)) {
        const double done = 1 - (double)piece.size / size;
        while (gzip->packing.count < gzip->batch_chunks && holds_chunk(gzip, piece))
            queue(gzip, take(&piece, VH_CHUNK_BYTES));
        VH_TRY(pack_queued(gzip, done));
    }
    if (piece.size > 0)
        extend_partial_chunk(gzip, &piece);
    return VH_OK;
}

void vh_deflater_free(vh_deflater *gzip) {
    if (gzip && gzip->memory)
        vh_block_release(gzip->memory);
    free(gzip);
}
