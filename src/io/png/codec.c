#include "io/png/codec.h"

#include "io/output/destination.h"

enum { ROWS_BETWEEN_REPORTS = 256 };

void vh_png_record(vh_png *png, vh_status status, const char *format, const char *detail) {
    if (png->status != VH_OK)
        return;
    png->status = status;
    snprintf(png->problem, sizeof png->problem, format, detail);
}

void vh_png_guard(vh_png *png, void (*work)(void *job), void *job) {
    png->info = png_create_info_struct(png->state);
    if (!png->info)
        vh_png_record(png, VH_ERROR_MEMORY, "%s", "out of memory");
    else if (setjmp(png_jmpbuf(png->state)) == 0)
        work(job);
}

void vh_png_stop(vh_png *png, vh_status status, const char *problem) {
    vh_png_record(png, status, "%s", problem);
    png_longjmp(png->state, 1);
}

void vh_png_report_row(vh_png *png, int64_t row, double done) {
    vh_context *context = png->progress;
    if (context && row % ROWS_BETWEEN_REPORTS == 0 && vh_progress(context, done) != VH_OK)
        vh_png_stop(png, VH_ERROR_CANCELLED, "cancelled");
}

vh_status vh_png_status(vh_context *context, const vh_png *png, const char *path) {
    if (png->write_error)
        return vh_fail_writing(context, path, png->write_error);
    if (png->status == VH_ERROR_FILE)
        return vh_fail_file(context, path, "%s", png->problem);
    return png->status == VH_ERROR_MEMORY ? vh_fail_memory(context) : png->status;
}
