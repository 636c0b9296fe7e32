#include "io/png/session.h"

enum { ROWS_BETWEEN_REPORTS = 256 };

void vh_png_record(vh_png *png, vh_status status, const char *format, const char *detail) {
    if (png->status != VH_OK)
        return;
    png->status = status;
    snprintf(png->problem, sizeof png->problem, format, detail);
}

void vh_png_guard(vh_png_session *session, void (*work)(void *)) {
    session->info = png_create_info_struct(session->state);
    if (!session->info)
        vh_png_record(session->png, VH_ERROR_MEMORY, "%s", "out of memory");
    else if (setjmp(png_jmpbuf(session->state)) == 0)
        work(session);
}

void vh_png_stop(const vh_png_session *session, vh_status status, const char *problem) {
    vh_png_record(session->png, status, "%s", problem);
    png_longjmp(session->state, 1);
}

void vh_png_report_row(const vh_png_session *session, int64_t row, double done) {
    vh_context *context = session->png->progress;
    if (context && row % ROWS_BETWEEN_REPORTS == 0 && vh_progress(context, done) != VH_OK)
        vh_png_stop(session, VH_ERROR_CANCELLED, "cancelled");
}
