#include "io/gzip/chunking.h"

#include "core/cores.h"
#include "util/integers.h"

#include <math.h>

/* With two threads, one inflates as fast while the other runs the steps. */
enum { LEAST_THREADS = 3, LEAST_DEFLATED_BYTES = 2 << 20 };
/* Outside these ratios one thread is quick, as the blocks are stored or the matches are long. */
static const double least_ratio = 1.02, most_ratio = 16;
enum { CHUNKS_PER_THREAD = 2 };
/* With its decoder, a usual chunk touches one huge page, and a full one two. */
enum { CHUNK_SYMBOLS = 768 << 10, CHUNK_CAPACITY = 1920 << 10 };
/* A shorter chunk would spend too much of its time on the search for its first block. */
enum { LEAST_CHUNK_BYTES = 128 << 10 };

/* Approximate measurements of one core. */
static const double deflated_bytes_per_ms = 2.8e5;
static const double copied_bytes_per_ms = 3e6;
static const double parallel_work = 1.9; /* over that of one thread */
static const double extra_core_efficiency = 0.7;

vh_chunking vh_choose_chunking(int threads, int64_t deflated_bytes, int64_t inflated_bytes) {
    if (threads < LEAST_THREADS || deflated_bytes < LEAST_DEFLATED_BYTES)
        return (vh_chunking){0};
    const double ratio = (double)inflated_bytes / (double)deflated_bytes;
    if (ratio < least_ratio || ratio > most_ratio)
        return (vh_chunking){0};
    const int64_t chunks = vh_min((int64_t)CHUNKS_PER_THREAD * threads, VH_MOST_CHUNKS);
    return (vh_chunking){.chunks = (int)vh_min(chunks, deflated_bytes / LEAST_CHUNK_BYTES),
                         .symbols = CHUNK_SYMBOLS,
                         .capacity = CHUNK_CAPACITY,
                         .ratio = ratio};
}

/* All rounds are made equally long, so that the last one also has work for every thread. */
int64_t vh_chunk_bytes(const vh_chunking *chunking, int64_t bytes_left) {
    const double most = (double)chunking->symbols / fmin(fmax(chunking->ratio, 1), most_ratio);
    const int64_t rounds = vh_divide_up(bytes_left, (int64_t)ceil(most) * chunking->chunks);
    return rounds > 0 ? vh_divide_up(bytes_left, rounds * chunking->chunks) : 1;
}

double vh_estimate_inflate_ms(int threads, int64_t deflated_bytes, int64_t inflated_bytes) {
    const double one_thread_ms = (double)deflated_bytes / deflated_bytes_per_ms +
                                 (double)inflated_bytes / copied_bytes_per_ms;
    const int chunks = vh_choose_chunking(threads, deflated_bytes, inflated_bytes).chunks;
    if (chunks == 0)
        return one_thread_ms;
    const int64_t cores = vh_min(vh_min(threads, chunks), vh_usable_cores());
    return one_thread_ms * parallel_work / (1 + (double)(cores - 1) * extra_core_efficiency);
}
