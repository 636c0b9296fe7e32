#include "seats.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>

enum { LEAST_MAPPED_BYTES = 1 << 20 };

void seating_open(seating *all, int jobs, int threads, size_t memory) {
    /* Left to itself, malloc would keep freed images of up to 32 MiB in each thread's arena. */
    mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BYTES);
    *all = (seating){.jobs = jobs,
                     .threads = threads,
                     .memory = memory,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .freed = PTHREAD_COND_INITIALIZER};
}

static void free_seat(seat *one) {
    if (one)
        vh_context_free(one->context);
    free(one);
}

/* Keeps the idle seats that fit in `room`. */
static void trim_idle(seating *all, size_t room) {
    for (seat **link = &all->idle; *link;) {
        seat *one = *link;
        if (one->bytes <= room) {
            room -= one->bytes;
            link = &one->next;
        } else {
            *link = one->next;
            free_seat(one);
        }
    }
}

void seating_close(seating *all) {
    trim_idle(all, 0);
}

static size_t free_bytes(const seating *all) {
    return all->busy_bytes < all->memory ? all->memory - all->busy_bytes : 0;
}

static bool has_room(const seating *all, size_t bytes) {
    return all->busy_seats == 0 || (all->busy_threads < all->threads && bytes <= free_bytes(all));
}

/* An equal part of the free threads, or more if it takes more than that of the free memory. */
static int share_of_threads(const seating *all, size_t bytes) {
    const double part = fmax(1.0 / (all->jobs - all->busy_seats),
                             (double)bytes / fmax((double)bytes, (double)free_bytes(all)));
    return (int)fmax(1, round(part * (all->threads - all->busy_threads)));
}

/* One that a much larger item has filled would keep others waiting. */
static bool suits(const seating *all, const seat *one, size_t bytes) {
    return one->bytes <= free_bytes(all) &&
           (one->bytes / 2 <= bytes || one->bytes <= all->memory / (size_t)all->jobs);
}

static seat *find_seat(seating *all, size_t bytes) {
    seat *found = all->idle;
    if (found) {
        all->idle = found->next;
        if (suits(all, found, bytes))
            return found;
        free_seat(found);
    }
    found = calloc(1, sizeof *found);
    if (found && (found->context = vh_context_create()))
        return found;
    free(found);
    return NULL;
}

seat *take_seat(seating *all, size_t bytes) {
    pthread_mutex_lock(&all->lock);
    for (const size_t ticket = all->tickets++; ticket != all->turn || !has_room(all, bytes);)
        pthread_cond_wait(&all->freed, &all->lock);
    seat *taken = find_seat(all, bytes);
    if (taken) {
        taken->threads = share_of_threads(all, bytes);
        taken->bytes = taken->bytes > bytes ? taken->bytes : bytes;
        all->busy_seats++;
        all->busy_threads += taken->threads;
        all->busy_bytes += taken->bytes;
        trim_idle(all, free_bytes(all));
    }
    all->turn++;
    pthread_cond_broadcast(&all->freed);
    pthread_mutex_unlock(&all->lock);
    return taken;
}

void leave_seat(seating *all, seat *taken) {
    pthread_mutex_lock(&all->lock);
    all->busy_seats--;
    all->busy_threads -= taken->threads;
    all->busy_bytes -= taken->bytes;
    taken->next = all->idle;
    all->idle = taken;
    pthread_cond_broadcast(&all->freed);
    pthread_mutex_unlock(&all->lock);
}

void retire_seat(seating *all) {
    pthread_mutex_lock(&all->lock);
    seat *spare = all->idle;
    if (spare)
        all->idle = spare->next;
    pthread_mutex_unlock(&all->lock);
    free_seat(spare);
}
