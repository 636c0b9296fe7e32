/* Reads a scan, grows a region from one voxel, and writes the mask. This is both C and C++.
 *
 *     file_to_mask sample_data/chest.nii.gz 28 48 24 -1100 -500 lung.nii.gz */
#include <stdio.h>
#include <stdlib.h>
#include <voxhalo/voxhalo.h>

static bool read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0';
}

int main(int argc, char **argv) {
    vh_point seed = {{0, 0, 0}, VH_SPACE_VOXEL};
    vh_grow_options grow = VH_GROW_OPTIONS;
    grow.seed = &seed;
    grow.seed_count = 1;
    if (argc != 8 || !read_number(argv[2], &seed.position[0]) ||
        !read_number(argv[3], &seed.position[1]) || !read_number(argv[4], &seed.position[2]) ||
        !read_number(argv[5], &grow.lower) || !read_number(argv[6], &grow.upper)) {
        fputs("usage: file_to_mask INPUT I J K LOWER UPPER OUTPUT\n", stderr);
        return 2;
    }

    vh_context *context = vh_context_create();
    if (!context) {
        fputs("out of memory\n", stderr);
        return 1;
    }
    vh_image *scan = NULL, *mask = NULL;
    const bool failed = vh_read(context, argv[1], NULL, &scan) ||
                        vh_grow(context, scan, &grow, &mask) || vh_write(context, mask, argv[7]);
    if (failed)
        fprintf(stderr, "%s\n", vh_context_error(context));
    else
        printf("%.0f voxels\n", vh_context_result(context, "voxels"));
    vh_image_free(scan);
    vh_image_free(mask);
    vh_context_free(context);
    return failed ? 1 : 0;
}
