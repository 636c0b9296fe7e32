/* Finds the files that belong to one half of a .hdr and .img pair. */
#include "io/nifti/format.h"
#include "util/names.h"

#include <stdio.h>
#include <unistd.h>

enum { HALF_LETTERS = 3, CASE_BIT = 'a' ^ 'A' };

void vh_other_half_name(const char *path, char other[PATH_MAX]) {
    const char *letters = vh_name_has_format(path, ".hdr") ? "IMG" : "HDR";
    snprintf(other, PATH_MAX, "%s", path);
    char *ending = other + vh_length_without_gz(other) - HALF_LETTERS;
    for (int at = 0; at < HALF_LETTERS; at++)
        ending[at] = (char)(letters[at] | (ending[at] & CASE_BIT));
}

bool vh_find_other_half(const char *path, char other[PATH_MAX]) {
    const size_t end = vh_length_without_gz(path);
    /* The half that is packed like this one comes first: the other may be an older copy. */
    const char *const packings[] = {path + end, "", ".gz", ".GZ"};
    for (size_t packing = 0; packing < VH_COUNT(packings); packing++) {
        for (int flips = 0; flips < 1 << HALF_LETTERS; flips++) {
            vh_other_half_name(path, other);
            for (int at = 0; at < HALF_LETTERS; at++)
                if (flips >> at & 1)
                    other[end - HALF_LETTERS + at] ^= CASE_BIT;
            snprintf(other + end, PATH_MAX - end, "%s", packings[packing]);
            if (access(other, F_OK) == 0)
                return true;
        }
    }
    vh_other_half_name(path, other);
    return false;
}

bool vh_find_matrix_file(const char *half, char path[PATH_MAX]) {
    static const char *const endings[] = {"mat", "MAT", "mat.gz", "MAT.gz", "MAT.GZ"};
    const bool gzipped = vh_name_ends(half, ".gz");
    const int stem = (int)vh_length_without_gz(half) - HALF_LETTERS;
    /* The one that is packed like this half comes first: the other may be an older copy. */
    for (size_t at = 0; at < VH_COUNT(endings); at++) {
        snprintf(path, PATH_MAX, "%.*s%s", stem, half,
                 endings[(at + (gzipped ? 2 : 0)) % VH_COUNT(endings)]);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}
