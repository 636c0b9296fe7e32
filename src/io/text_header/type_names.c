#include "io/text_header/type_names.h"

#include <nifti1.h>
#include <string.h>

const vh_datatype *vh_type_named(vh_span name, const vh_type_names names) {
    static const int codes[] = {DT_INT8,   DT_UINT8, DT_INT16,  DT_UINT16,  DT_INT32,
                                DT_UINT32, DT_INT64, DT_UINT64, DT_FLOAT32, DT_FLOAT64};
    for (size_t at = 0; at < VH_COUNT(codes); at++) {
        const vh_datatype *type = vh_datatype_of(codes[at]);
        if (vh_span_is(name, names[type->numbers]))
            return type;
    }
    return NULL;
}

void vh_print_type(vh_printer *out, const vh_datatype *type, const vh_type_names names) {
    const char *name = names[type->numbers];
    vh_print(out, "%.*s", (int)strcspn(name, "|"), name);
}
