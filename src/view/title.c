/* A batch compares a picture's bytes after its study has moved. So a name never depends on how a
 * path was typed, or on the folders that the file shares with the picture. */
#include "view/title.h"

#include "core/image.h"
#include "util/paths.h"

#include <stdio.h>

enum { INPUT_LETTERS = 80, OTHER_LETTERS = 48 };

/* Returns the part of `file` below the folders that it shares with `picture`. A top-level folder,
 * like /home, counts as shared. Both paths are resolved. */
static const char *unshared_part(const char *file, const char *picture) {
    const char *top_end = strchr(file + 1, '/');
    const char *part = top_end ? top_end + 1 : file + 1;
    for (size_t at = 0; file[at] && file[at] == picture[at]; at++)
        if (file[at] == '/' && file + at >= part)
            part = file + at + 1;
    return part;
}

/* Returns where the file or folder whose name ends at `end` begins. */
static const char *name_start(const char *part, const char *end) {
    while (end > part && end[-1] != '/')
        end--;
    return end;
}

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* One digit may be part of a sequence's name, like T1. */
static bool has_case_number(const char *text) {
    for (; *text; text++)
        if (is_digit(text[0]) && is_digit(text[1]))
            return true;
    return false;
}

/* Takes the file's folder too, as in p01/ct.nii, and a second one as in p01/ct/image.nii. */
static const char *short_name(const char *file, const char *picture) {
    const char *part = unshared_part(file, picture);
    const char *name = name_start(part, part + strlen(part));
    if (name > part)
        name = name_start(part, name - 1);
    if (name > part && !has_case_number(name) && has_case_number(name_start(part, name - 1)))
        name = name_start(part, name - 1);
    return name;
}

/* A copy or a step's result is named after the file that has its grid. */
static const char *name_of(const vh_image *image, const char *picture, char file[PATH_MAX]) {
    file[0] = '\0';
    if (image && image->source_path)
        snprintf(file, PATH_MAX, "%s", image->source_path);
    else if (image && image->geometry.path[0])
        vh_resolve_folders(image->geometry.path, file);
    return file[0] ? short_name(file, picture) : "";
}

void vh_make_title(const vh_picture *picture, const char *path, vh_title *title) {
    const vh_view_options *options = &picture->options;
    char resolved[PATH_MAX], input[PATH_MAX], other[PATH_MAX];
    vh_resolve_folders(path, resolved);
    *title = (vh_title){0};
    vh_spell_text(name_of(picture->input, resolved, input), INPUT_LETTERS, title->input);
    const vh_image *const others[] = {options->mask ? options->mask : options->values,
                                      options->versus};
    for (int side = 0; side < 2; side++) {
        if (!others[side] || !(options->versus || others[side]->source_path))
            continue;
        const char *name = name_of(others[side], resolved, other);
        if (strcmp(other, input) != 0)
            vh_spell_text(name, OTHER_LETTERS, title->others[side]);
    }
}
