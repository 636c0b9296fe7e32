/* The decoder and the encoder share this code. libpng's simplified API applies gamma and alpha, so
 * they use the classic one, which reports errors by longjmp. */
#ifndef VH_IO_PNG_SESSION_H
#define VH_IO_PNG_SESSION_H

#include "io/png/codec.h"

#include <png.h>

/* This must be the first member of a decoder or an encoder. */
typedef struct vh_png_session {
    vh_png *png;
    FILE *file;
    png_structp state; /* NULL if there was no memory for it */
    png_infop info;
} vh_png_session;

/* Records a failure, unless there is one already. `format` takes `detail` as its one string. */
void vh_png_record(vh_png *png, vh_status status, const char *format, const char *detail);

/* Calls `work` with the decoder or encoder, and catches its longjmp. */
void vh_png_guard(vh_png_session *session, void (*work)(void *));
/* These two may leave `work` by longjmp. */
_Noreturn void vh_png_stop(const vh_png_session *session, vh_status status, const char *problem);
void vh_png_report_row(const vh_png_session *session, int64_t row, double done);

#endif
