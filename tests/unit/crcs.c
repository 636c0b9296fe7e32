#include "crcs.h"

#include "core/image.h"

#include <zlib.h>

uint32_t crc_of_bytes(uint32_t sum, const void *bytes, size_t count) {
    return (uint32_t)crc32_z(sum, bytes, count);
}

uint32_t crc_of_grid(uint32_t sum, const vh_image *image) {
    sum = crc_of_bytes(sum, &image->type, sizeof image->type);
    sum = crc_of_bytes(sum, image->size, sizeof image->size);
    sum = crc_of_bytes(sum, image->geometry.spacing, sizeof image->geometry.spacing);
    return crc_of_bytes(sum, image->geometry.affine, sizeof image->geometry.affine);
}

uint32_t crc_of_image(uint32_t sum, const vh_image *image) {
    return crc_of_bytes(crc_of_grid(sum, image), image->data, vh_image_bytes(image));
}

uint32_t crc_of_results(uint32_t sum, const vh_context *where) {
    const vh_report *report = vh_context_report(where);
    for (size_t index = 0; index < report->result_count; index++)
        sum = crc_of_bytes(sum, report->results[index].values,
                           report->results[index].count * sizeof(double));
    const vh_table *table = report->table;
    for (size_t row = 0; table && row < vh_table_row_count(table); row++)
        for (size_t column = 0; vh_table_column_at(table, column); column++)
            sum = crc_of_bytes(sum, &(double){vh_table_value(table, row, column)}, sizeof(double));
    return sum;
}

static uint32_t crc_of_status(uint32_t sum, vh_status status) {
    return crc_of_bytes(sum, &status, sizeof status);
}

uint32_t crc_of_step_case(uint32_t sum, const step_case *each) {
    if (!each->expected)
        return crc_of_status(sum, VH_ERROR_DATA);
    sum = crc_of_image(crc_of_status(sum, VH_OK), each->expected);
    for (const kept_result *result = each->results; result < each->results + each->result_count;
         result++)
        sum = crc_of_bytes(sum, result->values, result->count * sizeof(double));
    return sum;
}

uint32_t crc_of_step(uint32_t sum, vh_context *where, const step_case *each) {
    vh_image *out = NULL;
    const vh_status status = vh_step_call(where, each->step, each->input, &each->options, &out);
    sum = crc_of_status(sum, status);
    if (status == VH_OK)
        sum = crc_of_results(crc_of_image(sum, out), where);
    vh_image_free(out);
    return sum;
}

/* Only the cases with a bound have every figure. */
static uint32_t crc_of_tables(uint32_t sum, const measure_case *each, const vh_stats_table *table,
                              const vh_comparison *found) {
    const bool has_all = !isnan(each->bound);
    for (size_t row = 0; table && vh_stats_row(table, row); row++)
        sum = crc_of_bytes(sum, vh_stats_row(table, row),
                           has_all ? offsetof(vh_label_stats, name)
                                   : offsetof(vh_label_stats, median));
    for (int64_t volume = 0; found && vh_comparison_difference(found, volume); volume++) {
        sum = crc_of_bytes(sum, vh_comparison_difference(found, volume), sizeof(vh_difference));
        for (size_t row = 0; vh_comparison_overlap(found, volume, row); row++)
            sum = crc_of_bytes(sum, vh_comparison_overlap(found, volume, row),
                               has_all ? offsetof(vh_overlap, name)
                                       : offsetof(vh_overlap, precision));
    }
    return sum;
}

uint32_t crc_of_measure_case(uint32_t sum, const measure_case *each) {
    sum = crc_of_status(sum, each->refusal[0] ? VH_ERROR_DATA : VH_OK);
    return crc_of_tables(sum, each, each->table, each->comparison);
}

uint32_t crc_of_measure(uint32_t sum, vh_context *where, const measure_case *each) {
    vh_stats_table *table = NULL;
    vh_comparison *comparison = NULL;
    const vh_status status = measure(where, each, each->first, each->second, &table, &comparison);
    sum = crc_of_tables(crc_of_status(sum, status), each, table, comparison);
    vh_stats_free(table);
    vh_comparison_free(comparison);
    return sum;
}
