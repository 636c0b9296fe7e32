#include "core/grid_advice.h"

#include <stdio.h>
#include <string.h>

enum { WORD_BYTES = sizeof((vh_geometry){0}.path) + 8 };

/* Gives the file that has the image's grid as a shell would need it, or returns false. */
static bool file_word(const vh_image *image, char word[WORD_BYTES]) {
    const char *path = image->geometry.path;
    const char *quote = strpbrk(path, " \t\n\"\\$`!&|;<>()[]{}*?#~") ? "'" : "";
    snprintf(word, WORD_BYTES, "%s%s%s%s", quote, path[0] == '-' || path[0] == '@' ? "./" : "",
             path, quote);
    return path[0] && !strchr(path, '\'') && !image->geometry.former.exists;
}

void vh_advise_resampling(const vh_image *reference, const vh_image *other, vh_remedy remedy,
                          char text[VH_ADVICE_BYTES]) {
    const bool moves_other = remedy == VH_RESAMPLE_OTHER || remedy == VH_RESAMPLE_OTHER_LABELS;
    const vh_image *moved = moves_other ? other : reference;
    char like[WORD_BYTES], file[WORD_BYTES];
    const bool has_like = file_word(moves_other ? reference : other, like);
    const bool is_file = file_word(moved, file) && !moved->geometry.is_computed;
    const bool is_unclear =
        (remedy == VH_RESAMPLE_OTHER_LABELS || remedy == VH_RESAMPLE_REFERENCE_LABELS) &&
        moved->content == VH_CONTENT_VALUES;
    const char *method = is_unclear ? " --interpolation labels" : "";
    const char *remark = is_unclear ? " (for a scan, `--interpolation linear`)" : "";
    const char *target = has_like ? like : "@NAME";
    const char *naming = has_like      ? ""
                         : moves_other ? "name the image with `as NAME`, and "
                                       : "name the other image with `as NAME`, and ";
    if (remedy == VH_RESAMPLE_INSTEAD)
        snprintf(text, VH_ADVICE_BYTES, "use `resample --like %s` instead", target);
    else if (is_file && has_like)
        snprintf(text, VH_ADVICE_BYTES,
                 "run `voxhalo run %s resample --like %s%s -o resampled.nii.gz`%s, and use that "
                 "file",
                 file, like, method, remark);
    else if (is_file && moves_other)
        snprintf(text, VH_ADVICE_BYTES,
                 "put `as here load %s resample --like @here%s as other use here`%s before this "
                 "step, and give it @other",
                 file, method, remark);
    else
        snprintf(text, VH_ADVICE_BYTES, "%sput `resample --like %s%s` %s%s", naming, target, method,
                 moves_other ? "after the steps that make or load the other" : "before this step",
                 remark);
}
