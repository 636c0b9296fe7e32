/* File formats, and the files that a name stands for. A program that handles many images can ask
 * here, and needs no knowledge of any format. The functions without a context are thread-safe. */
#ifndef VOXHALO_FORMATS_H
#define VOXHALO_FORMATS_H

#include "voxhalo/context.h"

VH_BEGIN_C

typedef struct vh_format_info {
    const char *name;
    const char *const *endings; /* like ".nii.gz", in lower case; a NULL ends the list */
    bool has_slices;  /* a folder of its files is one volume, which {k} in a name writes */
    bool is_unsigned; /* it cannot hold negative values */
} vh_format_info;

/* Returns the format whose ending the name has, in any letter case, or NULL. */
VH_API const vh_format_info *vh_format_of_name(const char *path);
/* Returns the length of the name without that ending, or without ".dcm". */
VH_API size_t vh_stem_length(const char *path);

/* Returns 0 to go on to the next file. */
typedef int (*vh_file_fn)(void *user, const char *path);

/* Calls `visit` for each file on which reading `path` depends. For a file, these are the file
 * itself, even if it is missing, and then those that exist beside it: the other half of a
 * pair and then SPM's .mat file, or the data file that a header names. For a folder or a DICOMDIR,
 * they are its PNG slices or DICOM files, in no fixed order. Returns 0, or the first other result
 * of `visit`, or the errno of listing the folder. */
VH_API int vh_visit_input_files(const char *path, vh_file_fn visit, void *user);

/* Gives the name of a file that writing `output` makes. File 0 is the output itself, and file 1 is
 * the other half of a pair or a header's .raw file. If the name has {k}, file k is slice k, however
 * many slices there are; with {label}, file k is likewise the mesh of label k. Returns false after
 * the last file, or if the name needs more than `size` bytes. */
VH_API bool vh_output_file(const char *output, int64_t index, char *path, size_t size);
/* Returns the field that numbers the files of an output with this ending, whether or not the name
 * has it: "{k}" for slices, "{label}" for meshes, or else NULL. */
VH_API const char *vh_output_field(const char *output);
/* Returns the number for which that field gives a file's name, in whatever folder, or -1. */
VH_API int64_t vh_output_index(const char *output, const char *path);
/* Calls `visit` for the files of an output that exist: in order up to the first that is missing, or
 * with {label} for all, in no fixed order. Returns as vh_visit_input_files does. */
VH_API int vh_visit_output_files(const char *output, vh_file_fn visit, void *user);

/* A list of the names that some work reads and writes, to find conflicts before the work starts.
 * Names are compared by the files that they stand for, whatever their spelling. The time for n
 * names grows as n log n. Only one thread at a time may use a list. */
typedef struct vh_path_list vh_path_list;

typedef enum vh_path_use { VH_PATH_WRITTEN = 0, VH_PATH_READ = 1 } vh_path_use;

typedef enum vh_conflict_kind {
    VH_CONFLICT_WRITTEN_TWICE = 0,  /* two outputs make the same file */
    VH_CONFLICT_REPLACES_INPUT = 1, /* an output replaces a file that is read */
    VH_CONFLICT_JOINS_INPUT = 2     /* an output becomes a slice of a folder that is read */
} vh_conflict_kind;

typedef struct vh_path_conflict {
    const char *path; /* the file or folder, as an absolute path */
    size_t writer;    /* the owner of the output */
    size_t other;     /* the owner of the other output, or of the input */
    vh_conflict_kind kind;
} vh_path_conflict;

/* Adds a name, which need not exist or be an image's. `*list` starts as NULL, and must be freed
 * even after a failure. `owner` is any number by which the caller recognises the name. */
VH_API vh_status vh_path_list_add(vh_context *context, vh_path_list **list, const char *path,
                                  vh_path_use use, size_t owner);
/* Returns one conflict, or NULL if there is none. It is valid until the next call on the list. */
VH_API const vh_path_conflict *vh_path_list_conflict(vh_path_list *list);
VH_API void vh_path_list_free(vh_path_list *list);

VH_END_C
#endif
