/* The thread never waits: slabs pile up while the caller is slower, at worst to the whole image,
 * and the sooner it has finished the sooner the caller has every core. */
#include "io/read_ahead.h"

#include "core/parallel.h"

#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

enum { POLL_NS = 50000000, SECOND_NS = 1000000000 };

struct vh_read_ahead {
    vh_context *context;
    vh_voxel_file *file;
    const vh_image *grid;
    int64_t slices, slab_count, taken_count;

    vh_context *reader; /* the thread's own, or NULL if there is no thread */
    pthread_t thread;
    atomic_bool unwanted;
    sem_t progressed; /* is posted after each slab, and after a failure */
    _Atomic vh_status status;
    _Atomic int64_t read_count;
    vh_block *stored[]; /* by slab */
};

static bool has_use_for_thread(const vh_context *context, const vh_voxel_file *file) {
    return file->input.gzip && context->threads > 1 && !vh_input_parallel_inflater(&file->input);
}

bool vh_can_read_ahead(const vh_context *context, const vh_voxel_file *file) {
    return has_use_for_thread(context, file) &&
           vh_input_chunking(&file->input, context->threads, file->end).chunks == 0;
}

static int64_t slices_in(const vh_read_ahead *ahead, int64_t slab) {
    return vh_min(ahead->slices, ahead->grid->size[2] - slab * ahead->slices);
}

static vh_status read_slab(vh_read_ahead *ahead) {
    const int64_t bytes =
        ahead->file->bytes / ahead->grid->size[2] * slices_in(ahead, ahead->read_count);
    VH_TRY(vh_voxel_file_read(ahead->file, bytes, &ahead->stored[ahead->read_count]));
    ahead->read_count++;
    return VH_OK;
}

static bool is_wanted(void *user, const char *task, double done) {
    return !((vh_read_ahead *)user)->unwanted;
}

static void *read_ahead(void *argument) {
    vh_read_ahead *ahead = argument;
    while (ahead->status == VH_OK && ahead->read_count < ahead->slab_count && !ahead->unwanted) {
        ahead->status = read_slab(ahead);
        sem_post(&ahead->progressed);
    }
    vh_memory_close(ahead->file->input.context); /* Slabs are now freed as they are used up. */
    return NULL;
}

vh_status vh_read_ahead_start(vh_context *context, vh_voxel_file *file, const vh_image *grid,
                              int64_t slices, vh_read_ahead **out) {
    const int64_t slab_count = vh_divide_up(grid->size[2], slices);
    vh_read_ahead *ahead = *out = malloc(sizeof *ahead + slab_count * sizeof(vh_block *));
    if (!ahead)
        return vh_fail_memory(context);
    *ahead = (vh_read_ahead){
        .context = context, .file = file, .grid = grid, .slices = slices, .slab_count = slab_count};
    sem_init(&ahead->progressed, 0, 0);
    context->task = "read";
    VH_TRY(vh_voxel_file_start_inflating(file));
    if (!has_use_for_thread(context, file))
        return VH_OK;
    vh_context *reader = vh_context_create();
    if (!reader)
        return vh_fail_memory(context);
    vh_context_set_progress(reader, is_wanted, ahead);
    file->input.context = reader;
    if (vh_start_thread(&ahead->thread, read_ahead, ahead)) {
        ahead->reader = reader;
    } else { /* The caller then reads for itself. */
        file->input.context = context;
        vh_context_free(reader);
    }
    return VH_OK;
}

/* It wakes at intervals, so that the caller can cancel. */
static vh_status await_slab(vh_read_ahead *ahead) {
    for (bool is_ready = false; !is_ready;) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (until.tv_nsec + POLL_NS) / SECOND_NS;
        until.tv_nsec = (until.tv_nsec + POLL_NS) % SECOND_NS;
        if (ahead->read_count == ahead->taken_count)
            sem_clockwait(&ahead->progressed, CLOCK_MONOTONIC, &until);
        is_ready = ahead->read_count > ahead->taken_count;
        if (ahead->status != VH_OK)
            return vh_fail(ahead->context, ahead->status, "%s", vh_context_error(ahead->reader));
        VH_TRY(vh_progress(ahead->context, 0));
    }
    return VH_OK;
}

vh_status vh_read_ahead_next(vh_read_ahead *ahead, vh_image **slab) {
    vh_context *context = ahead->context;
    context->task = "read";
    VH_TRY(ahead->reader ? await_slab(ahead) : read_slab(ahead));

    const vh_image *grid = ahead->grid;
    const int64_t size[] = {grid->size[0], grid->size[1], slices_in(ahead, ahead->taken_count)};
    vh_image *image;
    VH_TRY(vh_image_create_grid(context, grid->type, 3, size, &image));
    image->geometry = grid->geometry;
    const vh_status status =
        vh_voxel_file_decode(context, ahead->file, ahead->stored[ahead->taken_count++], image);
    if (status == VH_OK)
        *slab = image;
    else
        vh_image_free(image);
    return status;
}

double vh_read_ahead_unread(vh_read_ahead *ahead) {
    const int64_t unread = ahead->reader ? ahead->slab_count - ahead->read_count : 0;
    return (double)unread / (double)ahead->slab_count;
}

void vh_read_ahead_free(vh_read_ahead *ahead) {
    if (!ahead)
        return;
    ahead->unwanted = true;
    if (ahead->reader)
        pthread_join(ahead->thread, NULL);
    while (ahead->taken_count < ahead->read_count)
        vh_block_release(ahead->stored[ahead->taken_count++]);
    ahead->file->input.context = ahead->context;
    vh_context_free(ahead->reader);
    sem_destroy(&ahead->progressed);
    free(ahead);
}
