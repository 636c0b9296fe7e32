/* This declares the primitives of vh_backend_slabs, and their helpers. */
#ifndef VH_GPU_SLABS_PRIMITIVES_H
#define VH_GPU_SLABS_PRIMITIVES_H

#include "kernels/backend.h"

#define VH_DECLARE(entry) __typeof__(*((vh_backend *)0)->entry) vh_slabs_##entry;
VH_PRIMITIVES(VH_DECLARE)

/* Copies host bytes to new GPU scratch memory, whose address it stores at `pointer`. */
vh_status vh_slabs_upload(vh_context *context, const void *from, size_t bytes, void *pointer);
vh_status vh_slabs_download(vh_context *context, void *to, const void *from, size_t bytes);

#endif
