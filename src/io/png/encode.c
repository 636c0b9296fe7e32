#include "core/voxel.h"
#include "io/png/session.h"
#include "util/sync.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* On CT slices, zlib's default of 6 takes three times as long for a tenth fewer bytes. */
enum { COMPRESSION_LEVEL = 2 };

typedef struct encoder {
    vh_png_session session;
    vh_type type;
    const void *voxels;
    bool is_mask;
    bool is_rgb; /* three voxels make a pixel */
    uint8_t *row;
} encoder;

static void write_bytes(png_structp state, png_bytep from, size_t size) {
    const vh_png_session *session = png_get_io_ptr(state);
    if (fwrite(from, 1, size, session->file) == size)
        return;
    session->png->write_error = errno;
    vh_png_stop(session, VH_ERROR_FILE, "cannot be written");
}

/* Closing the file flushes it and checks for errors. */
static void skip_flush(png_structp state) {}

static int64_t row_samples(const encoder *job) {
    return job->session.png->width * (job->is_rgb ? 3 : 1);
}

static void fill_row(const encoder *job, int64_t row) {
    const int64_t width = row_samples(job);
    const bool wide = job->session.png->bits == 16;
    uint8_t *to = job->row;
    VH_FOR_TYPE(job->type, T, {
        const T *from = (const T *)job->voxels + row * width;
        for (int64_t at = 0; at < width; at++) {
            int value = VH_IS_FLOAT(T) ? (int)rintf((float)from[at]) : (int)from[at];
            if (job->is_mask)
                value = from[at] != 0 ? UINT8_MAX : 0;
            if (wide)
                *to++ = (uint8_t)(value >> 8);
            *to++ = (uint8_t)value;
        }
    });
}

static void write_pixels(void *shared) {
    encoder *job = shared;
    vh_png_session *session = &job->session;
    const vh_png *png = session->png;
    png_structp state = session->state;
    png_set_write_fn(state, session, write_bytes, skip_flush);
    png_set_user_limits(state, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(state, COMPRESSION_LEVEL);
    png_set_IHDR(state, session->info, (png_uint_32)png->width, (png_uint_32)png->height, png->bits,
                 job->is_rgb ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(state, session->info);
    job->row = calloc(row_samples(job), png->bits / 8);
    if (!job->row)
        vh_png_stop(session, VH_ERROR_MEMORY, "out of memory");
    for (int64_t row = 0; row < png->height; row++) {
        vh_png_report_row(session, row, (double)row / (double)png->height);
        fill_row(job, row);
        png_write_row(state, job->row);
    }
    png_write_end(state, NULL);
}

/* Sizes and bits are checked beforehand, so libpng can only fail for lack of memory. */
static _Noreturn void on_error(png_structp state, const char *message) {
    vh_png_record(png_get_error_ptr(state), VH_ERROR_MEMORY, "%s", message);
    png_longjmp(state, 1);
}

/* The default handler would print. */
static void on_warning(png_structp state, const char *message) {}

static void write_file(encoder *job) {
    vh_png_session *session = &job->session;
    vh_png *png = session->png;
    session->state = png_create_write_struct(PNG_LIBPNG_VER_STRING, png, on_error, on_warning);
    vh_png_guard(session, write_pixels);
    free(job->row);
    png_destroy_write_struct(&session->state, &session->info);
    const int error = vh_close_written(session->file);
    if (error && png->status == VH_OK) {
        png->write_error = error;
        png->status = VH_ERROR_FILE;
    }
}

void vh_png_encode(vh_png *png, FILE *file, vh_type type, bool is_mask, const void *voxels) {
    write_file(&(encoder){
        .session = {.png = png, .file = file}, .type = type, .voxels = voxels, .is_mask = is_mask});
}

void vh_png_encode_rgb(vh_png *png, FILE *file, const void *pixels) {
    write_file(&(encoder){
        .session = {.png = png, .file = file}, .type = VH_UINT8, .voxels = pixels, .is_rgb = true});
}
