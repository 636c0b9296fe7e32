/* Runs the item functions of kernels/items.h on threads. */
#include "cpu/kernels.h"

/* An item costs about as much as a row of this many voxels. */
enum { ITEM_COST = 64 };

/* The local copy of the work cannot alias what the items write, so it stays in registers. */
#define DEFINE_LOOP(name, type)                                                     \
    static void name##_loop(void *shared, int64_t first, int64_t end, int worker) { \
        const type work = *(const type *)shared;                                    \
        for (int64_t item = first; item < end; item++)                              \
            vh_item_##name(&work, item);                                            \
    }
VH_ITEM_FUNCTIONS(DEFINE_LOOP)

#define LOOP(name, type) name##_loop,

vh_status VH_CPU(for_items)(vh_context *context, vh_item_function function, const void *work,
                            int64_t count) {
    static const vh_rows_fn loops[] = {VH_ITEM_FUNCTIONS(LOOP)};
    return VH_CPU(for_rows)(context, ITEM_COST, count, loops[function], (void *)work);
}
