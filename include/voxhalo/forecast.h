/* What a chain will need, for callers who run many at once or skip work that is done. */
#ifndef VOXHALO_FORECAST_H
#define VOXHALO_FORECAST_H

#include "voxhalo/chain.h"

VH_BEGIN_C

/* The files that the chain needs beside its input, counted from 0: image arguments and recipes, in
 * the order of its steps, and then any names file. A file may come more than once. NULL past the
 * end. */
VH_API const char *vh_chain_needed_file(const vh_chain *chain, size_t index);

/* Times are rough, and for one thread. None holds CUDA's start-up, nor the writing of files. */
typedef struct vh_forecast {
    size_t struct_size;
    int64_t size[4];     /* of the input: i, j, k and volumes */
    double spacing[3];   /* of the input, as vh_image_spacing gives it */
    size_t memory_bytes; /* a generous estimate of the host memory, with what a context pools */
    double read_ms;      /* to read the file */
    double cpu_ms;       /* to run the steps on the CPU */
    double cuda_ms;      /* or on a GPU, transfers included */
    double voxel_mm3;    /* of the result, as vh_image_voxel_mm3 gives it */
} vh_forecast;

/* clang-format off */
#define VH_FORECAST {sizeof(vh_forecast), {0, 0, 0, 0}, {0, 0, 0}, 0, 0, 0, 0, 0}
/* clang-format on */

/* Checks the chain against the headers as vh_run_open would, without notes, and reads no voxel.
 * `options` may be NULL. `*forecast` starts as VH_FORECAST. */
VH_API vh_status vh_chain_forecast(vh_context *context, const vh_chain *chain, const char *path,
                                   const vh_read_options *options, vh_forecast *forecast);

VH_END_C
#endif
