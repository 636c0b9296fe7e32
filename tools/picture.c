#include "picture.h"

#include "json.h"

vh_view_options picture_options(const arguments *args) {
    vh_view_options picture = VH_VIEW_OPTIONS;
    if (args->given[OPTION_WINDOW]) {
        picture.lower = args->window[0];
        picture.upper = args->window[1];
    }
    return picture;
}

exit_status check_picture(vh_context *context, const arguments *args, const char *path,
                          const vh_chain *chain) {
    if (!path && args->given[OPTION_WINDOW])
        return FAIL(STATUS_USAGE,
                    "--window sets the greys of a picture, so it needs --preview PNG%s",
                    chain ? "; the step that changes values is `window --lower L --upper U`" : "");
    const char *const inputs[] = {args->operand, args->second_operand, args->mask, args->image};
    for (size_t index = 0; path && index < VH_COUNT(inputs); index++)
        TRY(checked(context, vh_view_check(context, path, inputs[index], chain)));
    return STATUS_DONE;
}

static json_t *result_json(const vh_context *context, const char *name) {
    return number_json(vh_context_result(context, name));
}

json_t *picture_json(const vh_context *context, const arguments *args, const char *path) {
    json_t *volume = args->read.volume == VH_ALL_VOLUMES ? result_json(context, "volume")
                                                         : json_integer(args->read.volume);
    json_t *at = isnan(vh_context_result(context, "i"))
                     ? json_null()
                     : json_pack("[ooo]", result_json(context, "i"), result_json(context, "j"),
                                 result_json(context, "k"));
    return json_pack("{so so so s[oo]}", "output", text_json(path), "at", at, "volume", volume,
                     "window", result_json(context, "lower"), result_json(context, "upper"));
}
