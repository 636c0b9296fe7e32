/* The grouping of DICOM frames. Each 12 bytes describe a file of one frame, in so few values that
 * frames often agree. */
#include "io/dicom/listing.h"
#include "io/dicom/values.h"
#include "support.h"
#include "util/elementary.h"

#include <math.h>

enum { RECORD_BYTES = 12, MOST_FILES = 96 };

static const double planes[][2][3] = {{{1, 0, 0}, {0, 1, 0}},     {{1, 0, 0}, {0, 0, -1}},
                                      {{0, 1, 0}, {0, 0, -1}},    {{1, 0, 0}, {0, 0.8, -0.6}},
                                      {{-1, 0, 0}, {0, 1, 0}},    {{1, 6e-4, 0}, {-6e-4, 1, 0}},
                                      {{1, 12e-4, 0}, {0, 1, 0}}, {{0.6, 0.8, 0}, {0, 1, 0}}};
static const double lengths[] = {1, 0.5, 1.0005, 2.5, 0.004, 1e-6, 9e4, 0};

typedef struct folder {
    vh_dicom_file files[MOST_FILES];
    vh_dicom_frame frames[MOST_FILES];
    vh_dicom_stacks stacks;
} folder;

/* Two records give the same instance only if they are equal, as copies of a file are. */
static void describe(const uint8_t *bytes, vh_dicom_file *file, vh_dicom_frame *frame) {
    uint64_t instance = 0;
    for (int at = 0; at < RECORD_BYTES; at++)
        instance = (instance + bytes[at] + 1) * UINT64_C(0x9e3779b97f4a7c15);
    *file =
        (vh_dicom_file){.path = "slice",
                        .problem = bytes[0] == 0xff ? "is cut short" : NULL,
                        .series = bytes[0] & 1,
                        .study = bytes[0] & 2,
                        .series_number = bytes[0] >> 2 & 1,
                        .instance = instance,
                        .instance_number = bytes[1],
                        .names_localizer = bytes[0] & 8,
                        .pixels = {.rows = 2 + (bytes[0] >> 4 & 1), .columns = 2, .channels = 1},
                        .frame_count = 1,
                        .frames = frame};
    *frame = (vh_dicom_frame){.file = file,
                              .temporal_position = bytes[2] & 3,
                              .echo_ms = bytes[2] & 4,
                              .kind = bytes[2] >> 3 & 1,
                              .role = (bytes[2] >> 4) % 3,
                              .is_placed = bytes[3] < 0xf0,
                              .spacing = {lengths[bytes[4] & 7], lengths[bytes[4] & 7]},
                              .thickness = lengths[bytes[4] >> 3 & 7]};
    if (!frame->is_placed)
        return;
    memcpy(frame->axes, planes[bytes[3] & 7], sizeof frame->axes);
    for (int row = 0; row < 3; row++)
        frame->position[row] =
            (int8_t)bytes[6 + row] * lengths[bytes[5] & 7] + (int8_t)bytes[9 + row] / 512.0;
}

static void group(span input, size_t count, bool backwards, folder *made) {
    for (size_t at = 0; at < count; at++)
        describe(input.data + RECORD_BYTES * (backwards ? count - 1 - at : at), &made->files[at],
                 &made->frames[at]);
    made->stacks = (vh_dicom_stacks){0};
    must(vh_dicom_find_stacks(context, made->files, count, &made->stacks));
}

static void assert_same_stacks(const vh_dicom_stacks *a, const vh_dicom_stacks *b) {
    assert(a->count == b->count && a->listed == b->listed);
    for (size_t index = 0; index < a->count; index++) {
        const vh_dicom_stack *one = &a->all[index], *other = &b->all[index];
        assert(one->frame_count == other->frame_count && one->flaw == other->flaw);
        for (int64_t at = 0; at < one->frame_count; at++)
            assert(one->frames[at]->file->instance == other->frames[at]->file->instance);
    }
}

static int count_uses(const vh_dicom_stacks *stacks, uint64_t instance) {
    int uses = 0;
    for (const vh_dicom_stack *stack = stacks->all; stack < stacks->all + stacks->count; stack++)
        for (int64_t at = 0; at < stack->frame_count; at++)
            uses += stack->frames[at]->file->instance == instance;
    return uses;
}

/* Each frame lies nearer to its own place on the grid than to any other. */
static void assert_is_grid(const vh_dicom_stack *stack) {
    const vh_dicom_frame *first = stack->frames[0];
    assert(stack->frame_count == stack->positions * stack->repeats);
    const double gap = vh_dot(stack->step, stack->normal);
    assert(!first->is_placed || (gap > 0) == (stack->positions > 1));
    for (int64_t at = 0; at < stack->frame_count; at++) {
        const vh_dicom_frame *frame = stack->frames[at];
        assert(frame->file->series == first->file->series && frame->kind == first->kind &&
               frame->file->pixels.rows == first->file->pixels.rows &&
               frame->echo_ms == first->echo_ms && !frame->file->problem);
        const double along =
            vh_dot(frame->position, stack->normal) - vh_dot(first->position, stack->normal);
        const int64_t k = at / stack->repeats;
        assert(fabs(along - (double)k * gap) <= gap / 4 + 0.021);
    }
}

static void check_choice(const vh_dicom_stacks *stacks, int32_t series, bool even_slices) {
    vh_reading reading = {.context = context, .path = "study", .options = VH_READ_OPTIONS};
    reading.options.series = series;
    reading.options.even_slices = even_slices;
    const vh_dicom_stack *stack;
    if (!accepted(vh_dicom_choose_stack(&reading, stacks, &stack)))
        return;
    assert(series > 0 || stacks->listed == 1);
    int64_t slices;
    if (!even_slices)
        assert_is_grid(stack);
    else if (!stack->is_even && accepted(vh_dicom_count_even_slices(&reading, stack, &slices)))
        assert(slices >= 2);
}

void try_input(unsigned choices, span rest) {
    static folder forwards, backwards;
    const size_t count = vh_min_size(rest.size / RECORD_BYTES, MOST_FILES);
    group(rest, count, false, &forwards);
    group(rest, count, true, &backwards);
    assert_same_stacks(&forwards.stacks, &backwards.stacks);
    for (size_t at = 0; at < count; at++)
        assert(count_uses(&forwards.stacks, forwards.files[at].instance) == 1);
    for (size_t series = 0; series <= vh_min_size(forwards.stacks.listed + 1, 4); series++)
        check_choice(&forwards.stacks, (int32_t)series, choices & 1);
    vh_dicom_stacks_free(&forwards.stacks);
    vh_dicom_stacks_free(&backwards.stacks);
}
