/* voxhalo batch. The work is done in tools/batch. */
#include "../commands.h"

#define BATCH_OPTIONS                                                                    \
    (OPTION_BIT(OPTION_LIST) | OPTION_BIT(OPTION_REPORT) | OPTION_BIT(OPTION_RESUME) |   \
     OPTION_BIT(OPTION_OVERWRITE) | OPTION_BIT(OPTION_SHARD) | OPTION_BIT(OPTION_JOBS) | \
     OPTION_BIT(OPTION_MEMORY))

const command batch_command = {
    .name = "batch",
    .usage = "INPUT... -- STEP... -o TEMPLATE",
    .summary = "Process many images in parallel",
    .details = "Does the same as run for each input. The steps, -o and --preview can contain "
               "fields: {stem} is the input's file name without its extension, {name} is the whole "
               "file name, {folder} is the path of its folder, {parent} is the name of that "
               "folder, and {row} is the number of the input. With --list cohort.csv instead of "
               "the inputs, each column is also a field, as in grow --seed {seed}. Missing folders "
               "are created. The batch does not start if two inputs would write the same file, and "
               "it keeps any file that was corrected by hand. If an input fails, the failure is "
               "recorded, the other inputs continue, and the exit status is 1.",
    .examples =
        {"chest.nii.gz -- recipe lungs -o out/{stem}_lungs.nii.gz --report lungs.csv",
         "chest.nii.gz truth.nii.gz -- median -o out/{stem}.nii.gz --report r.csv --resume"},
    .takes_inputs = true,
    .takes_steps = true,
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_DEVICE) | BATCH_OPTIONS |
               PREVIEW_OPTIONS | READING_OPTIONS | COMPUTING_OPTIONS,
    .perform = perform_batch,
};
