#include "io/output/writer.h"

#include "core/memory.h"
#include "core/parallel.h"
#include "core/unrounded.h"
#include "io/output/outputs.h"
#include "util/names.h"
#include "util/sync.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STEP_BYTES = 8 << 20 };
/* This many float64 values are prepared at a time, enough for many threads to deflate. */
enum { PIECE_VALUES = 1024 * VH_VALUE_BLOCK };

static void *sync_file(void *shared) {
    vh_writer *writer = shared;
    writer->sync_error = vh_sync(writer->descriptor);
    writer->is_syncing = false;
    return NULL;
}

/* Returns 0, or an errno that no later sync would repeat. */
static int join_sync(vh_writer *writer) {
    if (writer->has_sync_thread)
        pthread_join(writer->sync_thread, NULL);
    writer->has_sync_thread = false;
    return writer->sync_error;
}

/* Starting the write-back does not empty the disk's own cache, so without this the last sync would
 * wait for all of it. */
static void sync_early(vh_writer *writer) {
    const int64_t written = ftello(writer->file);
    if (writer->context->threads == 1 || written - writer->synced_bytes < STEP_BYTES ||
        writer->is_syncing || join_sync(writer))
        return;
    writer->descriptor = fileno(writer->file);
    writer->synced_bytes = written;
    writer->is_syncing = true; /* It stays so if no thread starts, and the last sync does it all. */
    writer->has_sync_thread = vh_start_thread(&writer->sync_thread, sync_file, writer);
}

static vh_status write_plain(vh_writer *writer, vh_bytes piece) {
    for (int64_t done = 0; done < piece.size; done += STEP_BYTES) {
        VH_TRY(vh_progress(writer->context, (double)done / (double)piece.size));
        if (done > 0)
            sync_early(writer);
        const int64_t size = vh_min(STEP_BYTES, piece.size - done);
        const int error = vh_put_bytes(writer->file, (const char *)piece.data + done, size);
        if (error)
            return vh_fail_writing(writer->context, writer->path, error);
    }
    return VH_OK;
}

/* Returns 0 or an errno. */
static int fill_in_size(const vh_writer *writer) {
    const int64_t size = ftello(writer->file) - writer->body_at;
    return fseeko(writer->file, writer->size_at, SEEK_SET) == 0 &&
                   fprintf(writer->file, "%" PRId64, size) > 0
               ? 0
               : errno;
}

static vh_status close_if_complete(vh_writer *writer) {
    if (writer->bytes_left > 0) {
        sync_early(writer);
        return VH_OK;
    }
    const int size_error = writer->size_at ? fill_in_size(writer) : 0;
    if (size_error)
        return vh_fail_writing(writer->context, writer->path, size_error);
    const int sync_error = join_sync(writer);
    const int close_error = vh_close_written(writer->file);
    const int error = sync_error ? sync_error : close_error;
    writer->file = NULL;
    return error ? vh_fail_writing(writer->context, writer->path, error) : VH_OK;
}

vh_status vh_writer_open_numbered(vh_context *context, vh_outputs *outputs, const char *output,
                                  const vh_series *series, int64_t number, vh_bytes head,
                                  int64_t body_bytes, vh_writer *writer) {
    char name[PATH_MAX];
    const char *path = vh_series_name(output, number, name) ? name : output;
    *writer = (vh_writer){.context = context, .path = strdup(path), .bytes_left = body_bytes};
    if (!writer->path)
        return vh_fail_memory(context);
    VH_TRY(vh_outputs_open(context, outputs, output, series, number, &writer->file));
    VH_TRY(vh_name_ends(path, ".gz")
               ? vh_deflater_start(context, writer->file, writer->path, VH_WRAP_GZIP, head,
                                   body_bytes, &writer->gzip)
               : write_plain(writer, head));
    return close_if_complete(writer);
}

vh_status vh_writer_open(vh_context *context, vh_outputs *outputs, const char *path, vh_bytes head,
                         int64_t body_bytes, vh_writer *writer) {
    return vh_writer_open_numbered(context, outputs, path, NULL, 0, head, body_bytes, writer);
}

vh_status vh_writer_open_packed(vh_context *context, vh_outputs *outputs, const char *path,
                                vh_bytes head, int64_t size_at, vh_wrapper wrapper,
                                int64_t body_bytes, vh_writer *writer) {
    VH_TRY(vh_writer_open(context, outputs, path, head, body_bytes, writer));
    writer->body_at = head.size;
    writer->size_at = size_at;
    return vh_deflater_start(context, writer->file, writer->path, wrapper, (vh_bytes){NULL, 0},
                             body_bytes, &writer->gzip);
}

vh_status vh_writer_add(vh_writer *writer, vh_bytes piece) {
    VH_TRY(writer->gzip ? vh_deflater_add(writer->gzip, piece) : write_plain(writer, piece));
    writer->bytes_left -= piece.size;
    return close_if_complete(writer);
}

vh_status vh_writer_add_voxels(vh_writer *writer, const vh_image *image) {
    if (!writer->is_float64)
        return vh_writer_add(writer, (vh_bytes){image->data, (int64_t)vh_image_bytes(image)});
    const int64_t all = vh_image_voxel_count(image);
    vh_block *block;
    VH_TRY(vh_block_acquire(writer->context, VH_MEMORY_HOST,
                            vh_min(all, PIECE_VALUES) * sizeof(double), &block));
    double *values = block->data;
    vh_status status = VH_OK;
    for (int64_t first = 0; first < all && status == VH_OK; first += PIECE_VALUES) {
        const int64_t count = vh_min(PIECE_VALUES, all - first);
        for (int64_t at = 0; at < count; at += VH_VALUE_BLOCK)
            vh_image_exact_values(image, first + at, (int)vh_min(VH_VALUE_BLOCK, count - at),
                                  values + at);
        status = vh_writer_add(writer, (vh_bytes){values, count * (int64_t)sizeof *values});
    }
    vh_block_release(block);
    return status;
}

void vh_writer_free(vh_writer *writer) {
    join_sync(writer);
    vh_deflater_free(writer->gzip);
    if (writer->file)
        fclose(writer->file);
    free(writer->path);
}
