/* Tells what a file is, and which study, series and instance it belongs to. */
#include "io/dicom/file.h"

#include "io/dicom/attributes.h"
#include "io/dicom/format.h"
#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <isa-l/crc64.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { START_BYTES = VH_DICOM_PREAMBLE_BYTES + 4 };

static bool is_capital(uint8_t letter) {
    return letter >= 'A' && letter <= 'Z';
}

bool vh_has_dicom_prefix(const uint8_t *start) {
    return memcmp(start + VH_DICOM_PREAMBLE_BYTES, "DICM", 4) == 0;
}

/* A file without a preamble opens with an early, short element of group 2 or 8. */
bool vh_dicom_starts_file(const uint8_t *start) {
    const bool has_vr = is_capital(start[4]) && is_capital(start[5]);
    const bool is_big_endian = has_vr && start[0] == 0;
    const uint8_t *low = start + is_big_endian, *high = start + !is_big_endian;
    const bool is_early = (low[0] == 2 || low[0] == 8) && !high[0] && low[2] <= 0x18 && !high[2];
    const bool is_short = has_vr ? !high[6] : start[4] && !start[5] && !start[6] && !start[7];
    return vh_has_dicom_prefix(start) || (is_early && is_short);
}

static uint64_t add_attribute(uint64_t sum, vh_dicom_item *data, vh_dicom_tag tag) {
    char text[VH_DICOM_TEXT_SIZE];
    vh_dicom_code(data, tag, text);
    return *text ? crc64_ecma_refl(sum, (const uint8_t *)text, strlen(text)) : sum;
}

/* Where an anonymiser has emptied the series' UID, its study and its folder stand for it. */
static void identify(vh_dicom_item *data, vh_dicom_file *file) {
    file->study =
        add_attribute(add_attribute(0, data, VH_TAG_STUDY_INSTANCE), data, VH_TAG_PATIENT_ID);
    file->series = add_attribute(0, data, VH_TAG_SERIES_INSTANCE);
    if (file->series == 0)
        file->series = crc64_ecma_refl(file->study, (const uint8_t *)file->path,
                                       vh_base_name(file->path) - file->path);
    file->instance = add_attribute(0, data, VH_TAG_SOP_INSTANCE);
    file->series_number = vh_dicom_integer(data, VH_TAG_SERIES_NUMBER, VH_DICOM_NO_NUMBER);
    file->instance_number = vh_dicom_integer(data, VH_TAG_INSTANCE_NUMBER, VH_DICOM_NO_NUMBER);
    char text[VH_DICOM_TEXT_SIZE];
    size_t letters = 0;
    for (vh_dicom_code(data, VH_TAG_MODALITY, text); is_capital(text[letters]);)
        letters++;
    if (!text[letters] && letters < sizeof file->modality)
        memcpy(file->modality, text, letters + 1);
}

static void read_acquisition(vh_dicom_item *data, vh_dicom_file *file) {
    static const vh_dicom_tag tags[] = {VH_TAG_ACQUISITION_NUMBER, VH_TAG_TRIGGER_TIME,
                                        VH_TAG_ACQUISITION_TIME};
    for (size_t at = 0; at < VH_COUNT(tags); at++)
        if (!vh_dicom_numbers(data, tags[at], 1, &file->acquisition[at]))
            file->acquisition[at] = 0;
}

/* The frames of these objects mean something only with attributes that are not read. */
static void check_object(vh_dicom_item *data, vh_dicom_file *file) {
    char text[VH_DICOM_TEXT_SIZE];
    if (strcmp(file->modality, "SEG") == 0)
        vh_dicom_mark_unsupported(file, "is a segmentation object (SEG)");
    if (strcmp(file->modality, "RTDOSE") == 0)
        vh_dicom_mark_unsupported(file, "is a radiotherapy dose (RTDOSE)");
    if (vh_dicom_has_value(vh_dicom_code(data, VH_TAG_IMAGE_TYPE, text), "MOSAIC") ||
        (strcmp(vh_dicom_code(data, VH_TAG_UIH_PARAMETERS_CREATOR, text), "IMAGE PRIVATE HEADER") ==
             0 &&
         vh_dicom_number(data, VH_TAG_UIH_SLICES_IN_GRID, 1) > 1))
        vh_dicom_mark_unsupported(file, "is a mosaic of slices");
}

/* A file that was cut short may be a slice, unless what is left says that it is no image. */
static bool is_other_object(const vh_dicom_header *header) {
    char uid[VH_DICOM_TEXT_SIZE], later[VH_DICOM_TEXT_SIZE];
    if (!*vh_dicom_code(header->meta, VH_TAG_MEDIA_SOP_CLASS, uid) ||
        !*vh_dicom_code(header->meta, VH_TAG_TRANSFER_SYNTAX, later)) {
        vh_dicom_code(header->data, VH_TAG_SOP_CLASS, uid);
        vh_dicom_code(header->data, VH_TAG_SOP_INSTANCE, later);
    }
    return *uid && *later && !vh_dicom_is_image_class(uid);
}

/* Makers' private objects may have pixel data with nothing in it. */
static bool is_image(const vh_dicom_header *header) {
    return vh_dicom_has_pixel_data(header) &&
           (vh_dicom_integer(header->data, VH_TAG_ROWS, 0) > 0 || !is_other_object(header));
}

static void read_image(const vh_dicom_header *header, int descriptor, vh_dicom_file *file,
                       _Atomic int64_t *frames_left) {
    identify(header->data, file);
    read_acquisition(header->data, file);
    check_object(header->data, file);
    vh_dicom_read_description(header->data, file);
    const int64_t room = vh_dicom_read_layout(header, file);
    int64_t count = vh_max(1, vh_dicom_integer(header->data, VH_TAG_NUMBER_OF_FRAMES, 1));
    if (count > room) {
        vh_dicom_mark_damaged(file, "has less pixel data than its header describes");
        count = 1;
    }
    if (atomic_fetch_sub(frames_left, count) < count)
        return;
    file->frames = calloc(count, sizeof *file->frames);
    if (!file->frames) {
        file->error = ENOMEM;
        return;
    }
    file->frame_count = count;
    vh_dicom_read_frames(header, file);
    if (!file->problem)
        vh_dicom_locate_frames(header, descriptor, file);
}

static void read_header(int descriptor, vh_dicom_file *file, _Atomic int64_t *frames_left) {
    vh_dicom_header header;
    if (!vh_dicom_parse(file->path, &header))
        file->error = ENOMEM;
    else if (is_image(&header))
        read_image(&header, descriptor, file, frames_left);
    else if (!is_other_object(&header))
        vh_dicom_mark_damaged(file, header.problem ? header.problem : "has no pixel data");
    vh_dicom_header_free(&header);
}

void vh_dicom_read_file(vh_dicom_file *file, _Atomic int64_t *frames_left) {
    const int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    static const uint8_t zeros[START_BYTES];
    uint8_t start[START_BYTES] = {0};
    const ssize_t got = descriptor < 0 ? -1 : pread(descriptor, start, sizeof start, 0);
    if (got < 0)
        file->error = errno;
    /* A preamble may start like a TIFF file. */
    file->starts_with_zeros = memcmp(start + 4, zeros, VH_DICOM_PREAMBLE_BYTES - 4) == 0;
    file->is_dicom = vh_dicom_starts_file(start);
    if (got > 0 && got < START_BYTES && memcmp(start, zeros, VH_DICOM_PREAMBLE_BYTES) == 0)
        vh_dicom_mark_damaged(file, "is cut short");
    else if (file->is_dicom && vh_dicom_is_supported())
        read_header(descriptor, file, frames_left);
    if (descriptor >= 0)
        close(descriptor);
}

void vh_dicom_file_free(vh_dicom_file *file) {
    free(file->path);
    free(file->description);
    free(file->frames);
}
