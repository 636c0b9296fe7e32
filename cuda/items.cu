// Runs the item functions of kernels/items.h, with a thread for each item.
#include "launch.cuh"

namespace vh {
namespace {

#define DEFINE_KERNEL(name, type)                                                           \
    __global__ void name##_kernel(const __grid_constant__ type work, const int64_t count) { \
        if (thread_index() < count)                                                         \
            vh_item_##name(&work, thread_index());                                          \
    }
VH_ITEM_FUNCTIONS(DEFINE_KERNEL)

} // namespace

#define LAUNCH(name, type)                                                                       \
    case VH_ITEM_##name:                                                                         \
        return launch(context, name##_kernel, covering(count), *static_cast<const type *>(work), \
                      count);

vh_status for_items(vh_context *context, vh_item_function function, const void *work,
                    int64_t count) {
    switch (function) { VH_ITEM_FUNCTIONS(LAUNCH) }
    return VH_OK;
}

} // namespace vh
