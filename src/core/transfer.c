#include "core/transfer.h"

#include "core/gpu.h"
#include "core/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A thread fills or empties one of its slots while DMA works on the other. */
enum { THREAD_SLOTS = 2, RESULT_BYTES = 512 << 10 };

typedef struct slot {
    char *pinned;
    void *queue;
} slot;

struct vh_ring {
    void *result;     /* pinned buffer of RESULT_BYTES */
    size_t traffic;   /* the bytes of all transfers so far */
    size_t slot_size; /* tuning.slot_bytes when the ring was made */
    int slot_count;
    slot slots[VH_MAX_THREADS * THREAD_SLOTS];
};

typedef struct active_transfer {
    vh_transfer transfer;
    size_t bytes;
    bool skips_slots; /* the host memory is already pinned */
    atomic_size_t taken;
} active_transfer;

typedef struct transfer_batch {
    const vh_ring *ring;
    int gpu, count;
    active_transfer transfers[VH_MAX_TRANSFERS];
    atomic_int failure;
} transfer_batch;

/* The part of a transfer that one slot holds. `of` is NULL if the slot is empty. */
typedef struct chunk {
    const active_transfer *of;
    size_t offset, bytes;
} chunk;

static vh_status open_ring(vh_context *context) {
    if (context->ring)
        return VH_OK;
    context->ring = calloc(1, sizeof *context->ring);
    if (!context->ring)
        return vh_fail_memory(context);
    context->ring->slot_size = context->tuning.slot_bytes;
    return VH_OK;
}

void vh_transfer_close(vh_context *context) {
    vh_ring *ring = context->ring;
    if (!ring)
        return;
    for (int index = 0; index < ring->slot_count; index++) {
        vh_gpu_close_queue(context->gpu, ring->slots[index].queue);
        vh_gpu_unpin(context->gpu, ring->slots[index].pinned);
    }
    if (ring->result)
        vh_gpu_unpin(context->gpu, ring->result);
    free(ring);
    context->ring = NULL;
}

static bool add_slot(vh_ring *ring, int gpu) {
    slot *added = &ring->slots[ring->slot_count];
    added->pinned = vh_gpu_pin(gpu, ring->slot_size);
    if (!added->pinned)
        return false;
    added->queue = vh_gpu_open_queue(gpu);
    if (added->queue)
        ring->slot_count++;
    else
        vh_gpu_unpin(gpu, added->pinned);
    return added->queue != NULL;
}

/* Returns how many threads get slots; 0 leaves the copying to CUDA. Pinning a page costs as much as
 * copying it many times, so the ring doubles only after enough bytes were transferred. */
static int prepare_threads(vh_context *context, size_t bytes, bool scattered) {
    vh_ring *ring = context->ring;
    const vh_tuning *tuning = &context->tuning;
    const size_t thread_bytes = THREAD_SLOTS * ring->slot_size;
    ring->traffic += bytes;
    int64_t threads = 0;
    for (int64_t more = 1; more * thread_bytes * tuning->pinned_reuses <= ring->traffic; more *= 2)
        threads = more;
    threads = vh_max(scattered, vh_min(threads, (int64_t)(bytes / thread_bytes)));
    threads = vh_min(threads, vh_min(context->threads, tuning->most_threads));
    while (ring->slot_count < threads * THREAD_SLOTS && add_slot(ring, context->gpu))
        continue;
    return (int)vh_min(threads, ring->slot_count / THREAD_SLOTS);
}

/* Merges contiguous rows and slices. */
static vh_transfer join_rows(vh_transfer transfer) {
    if (transfer.rows > 1 && transfer.row_stride != transfer.row_bytes)
        return transfer;
    transfer.row_bytes *= transfer.rows;
    transfer.rows = 1;
    if (transfer.slice_stride == transfer.row_bytes) {
        transfer.row_bytes *= transfer.slices;
        transfer.slices = 1;
    }
    return transfer;
}

static char *host_at(const vh_transfer *transfer, size_t offset) {
    const size_t row = offset / transfer->row_bytes;
    return transfer->host + row / transfer->rows * transfer->slice_stride +
           row % transfer->rows * transfer->row_stride + offset % transfer->row_bytes;
}

/* Fills the slot for an upload, or empties it after a download. */
static void copy_with_slot(const chunk *part, const slot *buffer) {
    const vh_transfer *transfer = &part->of->transfer;
    for (size_t done = 0, bytes; done < part->bytes; done += bytes) {
        const size_t offset = part->offset + done;
        bytes = vh_min_size(part->bytes - done, transfer->row_bytes - offset % transfer->row_bytes);
        if (transfer->uploads)
            memcpy(buffer->pinned + done, host_at(transfer, offset), bytes);
        else
            memcpy(host_at(transfer, offset), buffer->pinned + done, bytes);
    }
}

/* A thread's two slots take from opposite ends of the list, to keep both directions busy. */
static chunk take_chunk(transfer_batch *work, bool from_end) {
    const size_t size = work->ring->slot_size;
    for (int index = 0; index < work->count && !work->failure; index++) {
        active_transfer *next = &work->transfers[from_end ? work->count - 1 - index : index];
        const size_t offset = atomic_fetch_add(&next->taken, size);
        if (offset < next->bytes)
            return (chunk){next, offset, vh_min_size(size, next->bytes - offset)};
    }
    return (chunk){0};
}

static int start_copy(int gpu, const chunk *part, const slot *buffer) {
    const vh_transfer *transfer = &part->of->transfer;
    char *on_gpu = transfer->gpu + part->offset;
    char *pinned = part->of->skips_slots ? transfer->host + part->offset : buffer->pinned;
    if (!transfer->uploads)
        return vh_gpu_enqueue(gpu, buffer->queue, pinned, on_gpu, part->bytes);
    if (!part->of->skips_slots)
        copy_with_slot(part, buffer);
    return vh_gpu_enqueue(gpu, buffer->queue, on_gpu, pinned, part->bytes);
}

static int finish_copy(int gpu, const chunk *part, const slot *buffer) {
    const int failure = vh_gpu_drain(gpu, buffer->queue);
    if (!failure && !part->of->transfer.uploads && !part->of->skips_slots)
        copy_with_slot(part, buffer);
    return failure;
}

static void copy_chunks(void *shared, int64_t thread, int worker) {
    transfer_batch *work = shared;
    chunk chunks[THREAD_SLOTS] = {{0}};
    int turn = 0;
    do {
        const slot *buffer = &work->ring->slots[thread * THREAD_SLOTS + turn];
        int failure = chunks[turn].of ? finish_copy(work->gpu, &chunks[turn], buffer) : 0;
        chunks[turn] = failure ? (chunk){0} : take_chunk(work, turn);
        if (chunks[turn].of)
            failure = start_copy(work->gpu, &chunks[turn], buffer);
        if (failure)
            work->failure = failure;
        turn = !turn;
    } while (chunks[0].of || chunks[1].of);
}

static vh_status copy_by_ring(vh_context *context, transfer_batch *work, int threads) {
    /* Transfers are short, and their progress would be mistaken for the step's. */
    const vh_progress_fn progress = context->progress;
    context->progress = NULL;
    const vh_status status = vh_parallel(context, threads, copy_chunks, work);
    context->progress = progress;
    return work->failure ? vh_gpu_status(context, work->failure) : status;
}

static vh_status copy_directly(vh_context *context, const transfer_batch *work) {
    for (const active_transfer *next = work->transfers; next < work->transfers + work->count;
         next++) {
        const vh_transfer *transfer = &next->transfer;
        for (size_t offset = 0; offset < next->bytes; offset += transfer->row_bytes) {
            char *on_gpu = transfer->gpu + offset, *on_host = host_at(transfer, offset);
            VH_TRY(vh_gpu_copy(context, transfer->uploads ? on_gpu : on_host,
                               transfer->uploads ? on_host : on_gpu, transfer->row_bytes));
        }
    }
    return VH_OK;
}

vh_status vh_transfer_all(vh_context *context, const vh_transfer *transfers, int count) {
    VH_TRY(open_ring(context));
    const double start = vh_now_ms();
    transfer_batch work = {.ring = context->ring, .gpu = context->gpu, .count = count};
    size_t bytes = 0, uploaded = 0;
    bool scattered = false;
    for (int index = 0; index < count; index++) {
        active_transfer *next = &work.transfers[index];
        next->transfer = join_rows(transfers[index]);
        next->bytes = next->transfer.row_bytes * next->transfer.rows * next->transfer.slices;
        const bool whole = next->bytes == next->transfer.row_bytes;
        next->skips_slots = whole && vh_gpu_is_pinned(context->gpu, next->transfer.host);
        scattered |= !whole;
        bytes += next->bytes;
        uploaded += next->transfer.uploads ? next->bytes : 0;
    }
    if (bytes == 0)
        return VH_OK;
    const bool one_dma = count == 1 && work.transfers[0].skips_slots;
    const int threads = one_dma ? 0 : prepare_threads(context, bytes, scattered);
    VH_TRY(threads ? copy_by_ring(context, &work, threads) : copy_directly(context, &work));

    const double ms_per_byte = (vh_now_ms() - start) / (double)bytes;
    context->report.upload_ms += ms_per_byte * (double)uploaded;
    context->report.download_ms += ms_per_byte * (double)(bytes - uploaded);
    return VH_OK;
}

vh_status vh_transfer_result(vh_context *context, void *to, const void *from, size_t bytes) {
    VH_TRY(open_ring(context));
    vh_ring *ring = context->ring;
    if (!ring->result)
        ring->result = vh_gpu_pin(context->gpu, RESULT_BYTES);
    if (!ring->result || bytes > RESULT_BYTES)
        return vh_gpu_copy(context, to, from, bytes);
    VH_TRY(vh_gpu_copy_to_pinned(context, ring->result, from, bytes));
    memcpy(to, ring->result, bytes);
    return VH_OK;
}
