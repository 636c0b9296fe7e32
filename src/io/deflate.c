/* Each chunk is a deflate stream of its own that ends on a byte, so chunks can be joined. Several
 * gzip members would be simpler, but viewers in browsers read only the first. */
#include "io/deflate.h"

#include "core/memory.h"
#include "io/batch.h"
#include "io/names.h"
#include "io/outputs.h"

#include <endian.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

enum {
    CHUNK_BYTES = 1 << 20,
    PACKED_BYTES = CHUNK_BYTES + 4096, /* noise is stored, at 5 more bytes for each 64 KiB */
    CHUNKS_PER_WORKER = 4,
    MAX_BATCH_CHUNKS = 128,
    LEVEL = 2,
    LEVEL_BYTES = ISAL_DEF_LVL2_DEFAULT
};

/* Deflate, no name, no time, written on Unix. */
static const uint8_t gzip_header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};

typedef struct packer {
    struct isal_zstream stream;
    _Alignas(64) uint8_t level_buffer[LEVEL_BYTES];
} packer;

typedef struct chunk {
    int64_t plain_size;
    uint32_t packed_size; /* 0 if deflating failed */
    uint32_t crc;
    uint8_t packed[PACKED_BYTES];
} chunk;

typedef struct batch {
    chunk *chunks;
    int64_t first;
    int64_t count;
} batch;

typedef struct gzip_job {
    FILE *file;
    vh_bytes head;
    vh_bytes body;
    int64_t chunk_count;
    packer *packers;
    batch packing;
    batch packed; /* the batch before, which is written meanwhile */
    uLong crc;
    int error;
} gzip_job;

static vh_bytes plain_chunk(const gzip_job *job, int64_t index) {
    if (job->head.size > 0 && index-- == 0)
        return job->head;
    const int64_t first = index * CHUNK_BYTES;
    return (vh_bytes){(const char *)job->body.data + first,
                      vh_min(CHUNK_BYTES, job->body.size - first)};
}

static void pack(const gzip_job *job, int64_t index, packer *tools, chunk *out) {
    const vh_bytes plain = plain_chunk(job, index);
    struct isal_zstream *stream = &tools->stream;
    isal_deflate_stateless_init(stream);
    stream->level = LEVEL;
    stream->level_buf = tools->level_buffer;
    stream->level_buf_size = LEVEL_BYTES;
    stream->end_of_stream = index == job->chunk_count - 1;
    stream->flush = stream->end_of_stream ? NO_FLUSH : FULL_FLUSH;
    stream->next_in = (uint8_t *)plain.data;
    stream->avail_in = (uint32_t)plain.size;
    stream->next_out = out->packed;
    stream->avail_out = PACKED_BYTES;
    out->packed_size = isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
    out->plain_size = plain.size;
    out->crc = crc32_gzip_refl(0, plain.data, plain.size);
}

static void put(gzip_job *job, const void *bytes, size_t size) {
    if (!job->error && fwrite(bytes, 1, size, job->file) != size)
        job->error = errno;
}

static void write_packed(gzip_job *job) {
    for (int64_t at = 0; at < job->packed.count; at++) {
        const chunk *next = &job->packed.chunks[at];
        if (next->packed_size == 0)
            job->error = ENOBUFS;
        put(job, next->packed, next->packed_size);
        job->crc = crc32_combine(job->crc, next->crc, next->plain_size);
    }
}

static void write_or_pack(void *shared, int64_t task, int worker) {
    gzip_job *job = shared;
    if (task == 0)
        write_packed(job);
    else
        pack(job, job->packing.first + task - 1, &job->packers[worker],
             &job->packing.chunks[task - 1]);
}

static vh_status write_member(vh_context *context, gzip_job *job, const char *path) {
    const int64_t batch_chunks =
        vh_min(job->chunk_count, vh_min(CHUNKS_PER_WORKER * context->threads, MAX_BATCH_CHUNKS));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST,
                      vh_workers(context, batch_chunks + 1) * sizeof(packer), &job->packers));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, batch_chunks * sizeof(chunk), &job->packing.chunks));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, batch_chunks * sizeof(chunk), &job->packed.chunks));

    put(job, gzip_header, sizeof gzip_header);
    for (int64_t first = 0; first < job->chunk_count && !job->error; first += batch_chunks) {
        job->packing.first = first;
        job->packing.count = vh_min(batch_chunks, job->chunk_count - first);
        VH_TRY(vh_parallel_batch(context, (double)first / (double)job->chunk_count,
                                 job->packing.count + 1, write_or_pack, job));
        const batch written = job->packed;
        job->packed = job->packing;
        job->packing = written;
    }
    write_packed(job);
    const uint32_t trailer[] = {htole32((uint32_t)job->crc),
                                htole32((uint32_t)(job->head.size + job->body.size))};
    put(job, trailer, sizeof trailer);
    return job->error ? vh_fail_writing(context, path, job->error) : VH_OK;
}

vh_status vh_write_gzip(vh_context *context, FILE *file, const char *path, vh_bytes head,
                        vh_bytes body) {
    gzip_job job = {.file = file,
                    .head = head,
                    .body = body,
                    .chunk_count = (head.size > 0) + vh_divide_up(body.size, CHUNK_BYTES)};
    const vh_block *mark = context->scratch;
    const vh_status status = write_member(context, &job, path);
    vh_scratch_release(context, mark);
    return status;
}
