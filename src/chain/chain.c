#include "chain/chain.h"

#include "voxhalo/forecast.h"

#include <stdlib.h>

vh_chain *vh_chain_create(void) {
    return calloc(1, sizeof(vh_chain));
}

vh_stage *vh_chain_add_stage(vh_chain *chain, const vh_step *step) {
    vh_stage *stages = chain->stages;
    if (chain->length == chain->capacity) {
        const size_t capacity = 2 * chain->capacity + 1;
        stages = reallocarray(stages, capacity, sizeof *stages);
        if (!stages)
            return NULL;
        chain->stages = stages;
        chain->capacity = capacity;
    }
    chain->saves += vh_step_saves(step);
    const bool makes_image = step->info.kind == VH_STEP_IMAGE;
    stages[chain->length] =
        (vh_stage){.step = step,
                   .made_at = makes_image ? chain->length + 1 : vh_made_at(chain, chain->length)};
    return &stages[chain->length++];
}

void vh_chain_shorten(vh_chain *chain, size_t length) {
    while (chain->length > length) {
        vh_stage *stage = &chain->stages[--chain->length];
        chain->saves -= vh_step_saves(stage->step);
        free(stage->operand);
        free(stage->origin);
        free(stage->recipe_file);
        free(stage->points);
        for (size_t index = 0; index < VH_MAX_OPTIONS; index++) {
            free(stage->texts[index]);
            free(stage->sources[index].path);
        }
    }
}

vh_status vh_check_image_name(vh_context *context, const char *name) {
    if (strcmp(name, "input") == 0)
        return vh_fail(context, VH_ERROR_ARGUMENT, "'input' is taken; choose another name");
    if (name[0] == '\0' || name[0] == '@')
        return vh_fail(context, VH_ERROR_ARGUMENT, "a name cannot be empty or start with @");
    return VH_OK;
}

vh_status vh_chain_add_image(vh_context *context, vh_chain *chain, const char *name,
                             const vh_image *image) {
    if (!chain || !name || !image)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain, name and image must not be NULL");
    VH_TRY(vh_check_image_name(context, name));
    const size_t bytes = strlen(name) + 1;
    vh_added_image *added = malloc(sizeof *added + bytes);
    if (!added)
        return vh_fail_memory(context);
    *added = (vh_added_image){chain->added, vh_image_retain(image), chain->length};
    memcpy(added->name, name, bytes);
    chain->added = added;
    return VH_OK;
}

void vh_chain_free(vh_chain *chain) {
    if (!chain)
        return;
    vh_chain_shorten(chain, 0);
    free(chain->stages);
    while (chain->added) {
        vh_added_image *added = chain->added;
        chain->added = added->earlier;
        vh_image_free(added->image);
        free(added);
    }
    vh_label_names_free(chain->label_names);
    free(chain->names_file);
    free(chain);
}

size_t vh_chain_length(const vh_chain *chain) {
    return chain->length;
}

const vh_step_info *vh_chain_step(const vh_chain *chain, size_t index) {
    return index < chain->length ? &chain->stages[index].step->info : NULL;
}

const vh_recipe_info *vh_chain_recipe(const vh_chain *chain, size_t index) {
    return index < chain->length ? chain->stages[index].built_in : NULL;
}

const char *vh_chain_needed_file(const vh_chain *chain, size_t index) {
    const char *recipe = "";
    for (size_t at = 0; at < chain->length; at++) {
        const vh_stage *stage = &chain->stages[at];
        if (stage->recipe_file && strcmp(stage->recipe_file, recipe) != 0) {
            recipe = stage->recipe_file;
            if (index-- == 0)
                return recipe;
        }
        for (size_t option = 0; option < VH_MAX_OPTIONS; option++)
            if (stage->sources[option].path && index-- == 0)
                return stage->sources[option].path;
    }
    return index == 0 ? chain->names_file : NULL;
}

void vh_stage_bind(const vh_stage *stage, const vh_image *const *images, vh_any_options *options,
                   const char **paths) {
    for (size_t index = 0; index < stage->step->option_count; index++) {
        paths[index] = stage->sources[index].path;
        if (stage->sources[index].given)
            *vh_option_image(&stage->step->options[index], options) = images[index];
    }
}

vh_status vh_locate_error(vh_context *context, const vh_stage *stage, vh_status status) {
    if (status != VH_OK && status != VH_ERROR_CANCELLED && stage->origin)
        vh_prefix_error(context, "%s", stage->origin);
    return status;
}
