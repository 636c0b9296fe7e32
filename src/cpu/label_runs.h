/* This finds the runs of equal labels in a volume. */
#ifndef VH_CPU_LABEL_RUNS_H
#define VH_CPU_LABEL_RUNS_H

#include "core/volume.h"

/* Shorter runs of a label are not worth the vectors. */
enum { VH_LONG_RUN = 16 };

/* Counts the voxels from `index` on that equal the first, up to `most`. */
static inline int vh_label_run_length(const vh_volume *labels, int64_t index, int most) {
    VH_FOR_TYPE(labels->type, T, {
        const char *first = (const char *)labels->data + index * sizeof(T);
        int length = 1;
        while (length + VH_LONG_RUN <= most &&
               memcmp(first + length * sizeof(T), first + (length - 1) * sizeof(T),
                      VH_LONG_RUN * sizeof(T)) == 0)
            length += VH_LONG_RUN;
        while (length < most && memcmp(first + length * sizeof(T), first, sizeof(T)) == 0)
            length++;
        return length;
    });
}

#endif
