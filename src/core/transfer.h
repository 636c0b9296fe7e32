/* Copies between host and GPU. DMA needs pinned pages, and one thread fills those at a fraction of
 * its speed, so several threads copy through a ring of small pinned slots while DMA runs. */
#ifndef VH_CORE_TRANSFER_H
#define VH_CORE_TRANSFER_H

#include "core/context.h"

VH_BEGIN_C

/* Between a box of rows on the host and the same bytes, without gaps, on the GPU. */
typedef struct vh_transfer {
    bool uploads;
    char *gpu, *host;
    size_t row_bytes, rows, slices;
    size_t row_stride, slice_stride; /* on the host, in bytes */
} vh_transfer;

enum { VH_MAX_TRANSFERS = 3 };

/* Makes the transfers at the same time, and adds their time to the report. They may overtake work
 * that is queued on the context's stream, which must therefore not touch their memory. */
vh_status vh_transfer_all(vh_context *context, const vh_transfer *transfers, int count);

/* Brings a count or a few totals to the host, after the work that is queued. */
vh_status vh_transfer_result(vh_context *context, void *to, const void *from, size_t bytes);

/* Frees the pinned memory. */
void vh_transfer_close(vh_context *context);

VH_END_C
#endif
