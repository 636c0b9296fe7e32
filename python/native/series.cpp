// The list of a DICOM folder's series.
#include "context.h"

#include <cmath>

// The library calls back without the GIL, and its text does not last.
struct Series {
    vh_series_info info;
    std::array<std::string, 5> texts;
};

static void keep_series(void *list, const vh_series_info *info) noexcept {
    static_cast<std::vector<Series> *>(list)->push_back(
        {*info,
         {info->modality, info->description, info->kind, info->plane,
          info->problem != nullptr ? info->problem : ""}});
}

static nb::object text_or_none(const std::string &text) {
    return text.empty() ? nb::none() : nb::object(nb::str(text.c_str()));
}

static nb::object number_or_none(double number) {
    return std::isnan(number) ? nb::none() : nb::object(nb::float_(number));
}

static nb::dict describe(const Series &series) {
    const vh_series_info &info = series.info;
    const auto &[modality, description, kind, plane, problem] = series.texts;
    nb::dict row;
    row["series"] = info.series;
    row["modality"] = text_or_none(modality);
    row["description"] = text_or_none(description);
    row["series_number"] = std::isnan(info.series_number)
                               ? nb::none()
                               : nb::object(nb::int_(static_cast<int>(info.series_number)));
    row["kind"] = text_or_none(kind);
    row["echo_ms"] = number_or_none(info.echo_ms);
    row["plane"] = text_or_none(plane);
    row["size"] = nb::make_tuple(info.size[0], info.size[1], info.size[2]);
    row["volumes"] = info.size[3];
    row["spacing_mm"] =
        nb::make_tuple(number_or_none(info.spacing[0]), number_or_none(info.spacing[1]),
                       number_or_none(info.spacing[2]));
    row["problem"] = text_or_none(problem);
    return row;
}

static nb::list list_series(Context &context, nb::handle path) {
    const nb::bytes file = encoded(path);
    const char *name = file.c_str();
    std::vector<Series> found;
    context.work([&] { return vh_list_series(context.get(), name, keep_series, &found); });
    nb::list rows;
    for (const Series &series : found)
        rows.append(describe(series));
    return rows;
}

void bind_series(nb::module_ &module) {
    module.def("list_series", list_series);
}
