// Converts a table to dictionaries with the keys of the command's JSON.
#include "context.h"

#include <algorithm>
#include <string_view>

// The library measures along the axes in memory. Its columns NAME_i, NAME_j and NAME_k are
// adjacent, and this finds the one that holds what the caller's index order calls `name`.
static size_t source_column(std::string_view name, size_t column, const int order[3]) {
    const int index = name.back() - 'i';
    if (name.size() < 2 || name[name.size() - 2] != '_' || index < 0 || index > 2)
        return column;
    return column - index + (std::find(order, order + 3, index) - order);
}

static nb::object cell_of(const vh_table *table, size_t row, size_t column) {
    const vh_column_info *info = vh_table_column_at(table, column);
    if (info->text)
        return nb::str(vh_table_text(table, row, column));
    const double value = vh_table_value(table, row, column);
    return info->integer ? nb::cast(static_cast<int64_t>(value)) : nb::cast(value);
}

nb::list rows_of(const vh_table *table, const vh_image *image) {
    int order[3];
    vh_image_index_order(image, order);
    nb::list rows;
    for (size_t row = 0; row < vh_table_row_count(table); row++)
        rows.append(nb::dict());
    for (size_t column = 0; const vh_column_info *info = vh_table_column_at(table, column);
         column++) {
        const nb::str name(info->name);
        const size_t source = source_column(info->name, column, order);
        for (size_t row = 0; row < rows.size(); row++)
            rows[row][name] = cell_of(table, row, source);
    }
    return rows;
}
