/* Reads the text of a NRRD or MetaImage header, and the words and numbers in it. Nothing here
 * depends on the locale. */
#ifndef VH_IO_TEXT_HEADER_TEXT_H
#define VH_IO_TEXT_HEADER_TEXT_H

#include "io/formats.h"
#include "io/names/name_list.h"

enum { VH_MAX_HEADER_BYTES = 16 << 20 };

/* What the shared code must know of a format's header. */
typedef struct vh_header_syntax {
    /* Tells from a file's name and first VH_START_BYTES whether it is such a header. */
    bool (*starts)(const char *path, const uint8_t *start);
    bool (*is_last_line)(vh_span line);
    /* Returns the name of the data file, which is empty if the data are attached. */
    vh_span (*data_name)(const char *header);
} vh_header_syntax;

typedef struct vh_header_text {
    char *text;
    int64_t bytes;  /* of the file, up to where attached data start */
    bool is_closed; /* its last line and that line's end were found */
} vh_header_text;

/* Returns 0 or an errno, which is EFBIG for a header that does not end. The caller frees the text,
 * also after a failure. */
int vh_load_header(int descriptor, const vh_header_syntax *syntax, vh_header_text *header);
/* Does the same for a file that is being read as an image. */
vh_status vh_read_header_text(const vh_reading *reading, const vh_header_syntax *syntax,
                              vh_header_text *header);

/* Names the field but not its value, since a header may hold anything about a patient. */
vh_status vh_refuse_field(const vh_reading *reading, const char *field, const char *expected);

/* Tells whether the text is one of the names, which are parted by |. Letter case, spaces, hyphens
 * and underscores do not count. */
bool vh_span_is(vh_span text, const char *names);
/* Returns the index of the entry that vh_span_is finds the text in, or -1. Entries may be NULL. */
int vh_span_index(vh_span text, const char *const *entries, size_t count);

/* Works like vh_span_number, but also reads NaN and infinity. */
bool vh_span_real(vh_span text, double *value);
/* Reads exactly `count` of those, parted by white space. */
bool vh_span_reals(vh_span text, int count, double *values);
/* Reads exactly `count` whole numbers, each from `least` to 2^53. */
bool vh_span_integers(vh_span text, int count, int64_t least, int64_t *values);

/* Returns the millimetres in a unit of length, 1 for no unit, and 0 for an unknown one. */
double vh_unit_millimetres(vh_span unit);

#endif
