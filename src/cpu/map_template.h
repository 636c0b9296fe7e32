/* map.c includes this once with REAL as float, and once as double. */

#define TYPED(name) VH_JOIN(name, REAL)

/* The results replace the first input. */
VH_INLINE void TYPED(apply_as_)(vh_mapping_kind kind, int inputs, const vh_mapping *mapping,
                                REAL (*restrict values)[BLOCK], int count) {
    const vh_mapping own = *mapping; /* Loads that depend on a value would not be vectorised. */
    for (int at = 0; at < count; at++) {
        REAL voxels[VH_MAX_MAP_INPUTS] = {0};
        for (int input = 0; input < inputs; input++)
            voxels[input] = values[input][at];
        values[0][at] = TYPED(vh_map_)(kind, &own, voxels);
    }
}

/* vh_class_of with its loops exchanged, so that the inner one is vectorised: 3 times as fast. */
VH_INLINE void TYPED(classify_)(const vh_mapping *restrict mapping, REAL *restrict values,
                                int count) {
    const REAL for_nan = (REAL)mapping->for_nan;
    REAL classes[BLOCK];
    for (int at = 0; at < count; at++)
        classes[at] = isnan(values[at]) ? for_nan : 0;
    for (int edge = 0; edge < mapping->edge_count; edge++)
        for (int at = 0; at < count; at++)
            classes[at] += values[at] > mapping->edges[edge] ? 1 : 0;
    for (int at = 0; at < count; at++)
        values[at] = classes[at];
}

#define APPLY(name, inputs, exact_in_float, formula)                                          \
    if (mapping->kind == VH_MAP_##name && ((exact_in_float) || sizeof(REAL) > sizeof(float))) \
        VH_MAP_##name == VH_MAP_CLASSES                                                       \
            ? TYPED(classify_)(mapping, values[0], count)                                     \
            : TYPED(apply_as_)(VH_MAP_##name, inputs, mapping, values, count);

static void TYPED(map_block_)(const mapping_work *work, int64_t first, int count,
                              const uint64_t *within) {
    const vh_mapping *mapping = work->mapping;
    _Alignas(64) REAL values[VH_MAX_MAP_INPUTS][BLOCK];
    for (int input = 0; input < work->input_count; input++)
        VH_FOR_TYPE(work->in[input].type, T, {
            const T *from = (const T *)work->in[input].data + first;
            for (int at = 0; at < count; at++)
                values[input][at] = (REAL)from[at];
        });
    VH_MAP_FUNCTIONS(APPLY)
    const REAL outside = (REAL)mapping->outside;
    for (int start = 0; within && start < count; start += 64) {
        if (within[start / 64] == UINT64_MAX)
            continue;
        uint8_t inside[64];
        vh_unpack_bits(within[start / 64], inside);
        for (int at = 0; at < 64; at++)
            values[0][start + at] = inside[at] ? values[0][start + at] : outside;
    }
    VH_FOR_TYPE(work->out->type, T, {
        T *to = (T *)work->out->data + first;
        for (int at = 0; at < count; at++)
            to[at] = VH_TO_VOXEL(T, values[0][at]);
    });
}

#undef APPLY
#undef TYPED
#undef REAL
