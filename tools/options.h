/* The options of the commands. The library declares and parses the options of the steps. */
#ifndef VH_TOOLS_OPTIONS_H
#define VH_TOOLS_OPTIONS_H

#include "voxhalo/voxhalo.h"

typedef enum option_id {
    OPTION_OUTPUT,
    OPTION_PREVIEW,
    OPTION_WINDOW,
    OPTION_TABLE,
    OPTION_GALLERY,
    OPTION_LIST,
    OPTION_REPORT,
    OPTION_RESUME,
    OPTION_OVERWRITE,
    OPTION_SHARD,
    OPTION_JOBS,
    OPTION_MEMORY,
    OPTION_MASK,
    OPTION_IMAGE,
    OPTION_PERCENTILES,
    OPTION_BELOW,
    OPTION_KIND,
    OPTION_TOLERANCE,
    OPTION_TRUTH,
    OPTION_SIZE,
    OPTION_AT,
    OPTION_PROJECT,
    OPTION_AGAINST,
    OPTION_DEVICE,
    OPTION_THREADS,
    OPTION_SIMD,
    OPTION_GPU_MEMORY,
    OPTION_SPACING,
    OPTION_ORIENTATION,
    OPTION_VOLUME,
    OPTION_SERIES,
    OPTION_EVEN_SLICES,
    OPTION_NAMES,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_COUNT
} option_id;

/* A set of options is a bit mask. */
#define OPTION_BIT(id) (UINT64_C(1) << (id))

/* A parsed command line. */
typedef struct arguments {
    const char *operand;  /* the input file or help topic */
    bool operand_is_step; /* The help topic is a step, even if a command has the same name. */
    const char *second_operand;
    const char **inputs; /* for a command that takes any number of inputs */
    size_t input_count;
    const char **step_words;
    size_t step_word_count;
    const char *given[OPTION_COUNT]; /* the value of each option that was given; "" for a flag */

    const char *output;
    const char *preview;
    double window[2];
    const char *table;
    const char *gallery;
    const char *list;
    const char *report;
    int shard, shards; /* `shard` counts from 1. */
    int jobs;
    size_t memory;
    const char *mask;
    const char *image;
    vh_numbers percentiles;
    double below;
    vh_compare_kind kind;
    double tolerance;
    const char *truth;
    int64_t size[3];
    int64_t at[3];
    int at_count;
    bool against_scalar;
    vh_device device;
    int gpu;
    int threads;
    vh_simd simd;
    size_t gpu_memory;
    vh_read_options read;
    const char *names;
} arguments;

typedef struct option {
    const char *name;        /* with its dashes */
    const char *short_name;  /* or NULL */
    const char *placeholder; /* NULL for a flag */
    const char *summary;
    const char *default_text; /* as it would be typed; NULL if there is none */
    const char *expected;     /* completes "--name takes ..." */
    bool (*parse)(const char *text, arguments *into);
    size_t text_offset; /* If `parse` is NULL, the text is stored at this offset in `arguments`. */
    bool takes_fields;  /* In a batch, the value may contain {fields}, and each item parses it. */
} option;

extern const option options[OPTION_COUNT];

/* Parses and stores the value of an option. Returns false if the text is invalid. */
bool take_value(option_id id, const char *text, arguments *into);

/* Finds the option that a word like --name or --name=value names, or returns OPTION_COUNT. */
option_id option_named(const char *word);

#endif
