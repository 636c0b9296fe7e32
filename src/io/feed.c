/* The thread never waits: slabs pile up while the caller is slower, at worst to the whole image,
 * and the sooner it has finished the sooner the caller has every core. */
#include "io/feed.h"

#include "core/parallel.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { PATIENCE_NS = 50000000, SECOND_NS = 1000000000 };

struct vh_feed {
    vh_context *context;
    vh_voxel_file *file;
    const vh_image *grid;
    int64_t slices, slab_count, taken_count;

    vh_context *reader; /* the thread's own, or NULL if there is no thread */
    pthread_t thread;
    atomic_bool unwanted;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t news;
    vh_status status;
    int64_t read_count;
    vh_block *stored[]; /* by slab */
};

bool vh_feed_reads_ahead(const vh_context *context, const vh_voxel_file *file) {
    return file->input.gzip && context->threads > 1;
}

static int64_t slices_in(const vh_feed *feed, int64_t slab) {
    return vh_min(feed->slices, feed->grid->size[2] - slab * feed->slices);
}

static vh_status read_slab(vh_feed *feed, int64_t slab) {
    const int64_t bytes = feed->file->bytes / feed->grid->size[2] * slices_in(feed, slab);
    vh_block *stored = NULL;
    const vh_status status = vh_voxel_file_read(feed->file, bytes, &stored);
    pthread_mutex_lock(&feed->lock);
    feed->status = status;
    if (status == VH_OK)
        feed->stored[feed->read_count++] = stored;
    pthread_cond_signal(&feed->news);
    pthread_mutex_unlock(&feed->lock);
    return status;
}

static bool is_wanted(void *user, const char *task, double done) {
    return !((vh_feed *)user)->unwanted;
}

static void *read_ahead(void *argument) {
    vh_feed *feed = argument;
    for (int64_t slab = 0; slab < feed->slab_count && !feed->unwanted; slab++)
        if (read_slab(feed, slab) != VH_OK)
            break;
    vh_memory_close(feed->file->input.context); /* Slabs are now freed as they are used up. */
    return NULL;
}

vh_status vh_feed_start(vh_context *context, vh_voxel_file *file, const vh_image *grid,
                        int64_t slices, vh_feed **out) {
    const int64_t slab_count = vh_divide_up(grid->size[2], slices);
    vh_feed *feed = *out = malloc(sizeof *feed + slab_count * sizeof(vh_block *));
    if (!feed)
        return vh_fail_memory(context);
    *feed = (vh_feed){.context = context,
                      .file = file,
                      .grid = grid,
                      .slices = slices,
                      .slab_count = slab_count,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .news = PTHREAD_COND_INITIALIZER};
    if (!vh_feed_reads_ahead(context, file))
        return VH_OK;
    vh_context *reader = vh_context_create();
    if (!reader)
        return vh_fail_memory(context);
    vh_context_set_progress(reader, is_wanted, feed);
    file->input.context = reader;
    if (vh_start_thread(&feed->thread, read_ahead, feed)) {
        feed->reader = reader;
    } else { /* The caller then reads for itself. */
        file->input.context = context;
        vh_context_free(reader);
    }
    return VH_OK;
}

/* Waits only a while, so that the caller can cancel. */
static vh_status look_for_slab(vh_feed *feed, bool *found) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + PATIENCE_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + PATIENCE_NS) % SECOND_NS;
    pthread_mutex_lock(&feed->lock);
    if (feed->read_count == feed->taken_count && feed->status == VH_OK)
        pthread_cond_clockwait(&feed->news, &feed->lock, CLOCK_MONOTONIC, &until);
    *found = feed->read_count > feed->taken_count;
    const vh_status status = feed->status;
    pthread_mutex_unlock(&feed->lock);
    if (status != VH_OK)
        return vh_fail(feed->context, status, "%s", vh_context_error(feed->reader));
    return vh_progress(feed->context, 0);
}

vh_status vh_feed_next(vh_feed *feed, vh_image **slab) {
    vh_context *context = feed->context;
    context->task = "read";
    if (!feed->reader)
        VH_TRY(read_slab(feed, feed->taken_count));
    for (bool found = !feed->reader; !found;)
        VH_TRY(look_for_slab(feed, &found));

    const vh_image *grid = feed->grid;
    const int64_t size[] = {grid->size[0], grid->size[1], slices_in(feed, feed->taken_count)};
    vh_image *image;
    VH_TRY(vh_image_create_grid(context, grid->type, 3, size, &image));
    image->geometry = grid->geometry;
    const vh_status status =
        vh_voxel_file_decode(context, feed->file, feed->stored[feed->taken_count++], image);
    if (status == VH_OK)
        *slab = image;
    else
        vh_image_free(image);
    return status;
}

double vh_feed_unread(vh_feed *feed) {
    pthread_mutex_lock(&feed->lock);
    const int64_t unread = feed->reader ? feed->slab_count - feed->read_count : 0;
    pthread_mutex_unlock(&feed->lock);
    return (double)unread / (double)feed->slab_count;
}

void vh_feed_free(vh_feed *feed) {
    if (!feed)
        return;
    feed->unwanted = true;
    if (feed->reader)
        pthread_join(feed->thread, NULL);
    while (feed->taken_count < feed->read_count)
        vh_block_give_back(feed->stored[feed->taken_count++]);
    feed->file->input.context = feed->context;
    vh_context_free(feed->reader);
    free(feed);
}
