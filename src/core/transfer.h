/* These functions copy between the host and the GPU. DMA needs pinned memory, and one thread cannot
 * fill that as fast as DMA reads it. So several threads copy through a ring of small pinned buffers
 * (slots) while DMA runs. */
#ifndef VH_CORE_TRANSFER_H
#define VH_CORE_TRANSFER_H

#include "core/context.h"

VH_BEGIN_C

/* A transfer copies between strided rows on the host and contiguous memory on the GPU. */
typedef struct vh_transfer {
    bool uploads;
    char *gpu, *host;
    size_t row_bytes, rows, slices;
    size_t row_stride, slice_stride; /* on the host, in bytes */
} vh_transfer;

enum { VH_MAX_TRANSFERS = 4 };

/* Runs the transfers concurrently, and adds their time to the report. They do not wait for the
 * context's stream, so work that is queued there must not touch their memory. */
vh_status vh_transfer_all(vh_context *context, const vh_transfer *transfers, int count);

/* Downloads a small result, such as a count, after the queued work has finished. */
vh_status vh_transfer_result(vh_context *context, void *to, const void *from, size_t bytes);

/* Frees the pinned memory. */
void vh_transfer_close(vh_context *context);

VH_END_C
#endif
