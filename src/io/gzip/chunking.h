/* Decides whether a deflate stream is inflated in parallel, and how it is cut up. */
#ifndef VH_IO_GZIP_CHUNKING_H
#define VH_IO_GZIP_CHUNKING_H

#include <stdint.h>

enum { VH_MOST_CHUNKS = 64 };

/* These sizes never change the bytes that are read. */
typedef struct vh_chunking {
    int chunks;       /* in one round, up to VH_MOST_CHUNKS; 0 to stay on one thread */
    int64_t symbols;  /* that a chunk should give */
    int64_t capacity; /* the symbols that it has room for */
    double ratio;     /* of inflated to deflated bytes, as far as is known */
} vh_chunking;

vh_chunking vh_choose_chunking(int threads, int64_t deflated_bytes, int64_t inflated_bytes);

/* Returns the deflated bytes of each chunk in the next round, when so many are left. */
int64_t vh_chunk_bytes(const vh_chunking *chunking, int64_t bytes_left);

/* Estimates the time to inflate a stream into fresh memory. */
double vh_estimate_inflate_ms(int threads, int64_t deflated_bytes, int64_t inflated_bytes);

#endif
