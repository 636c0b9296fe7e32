/* voxhalo devices */
#include "../commands.h"
#include "../json.h"

static json_t *describe_gpu(int gpu, const vh_gpu_info *info) {
    print_text("cuda:%-3d%s, %.1f GiB, compute capability %d.%d, %d multiprocessors\n", gpu,
               info->name, (double)info->memory_bytes / (1 << 30), info->compute_major,
               info->compute_minor, info->multiprocessors);
    return json_pack("{si so sI so si}", "index", gpu, "name", text_json(info->name),
                     "memory_bytes", (json_int_t)info->memory_bytes, "compute_capability",
                     json_sprintf("%d.%d", info->compute_major, info->compute_minor),
                     "multiprocessors", info->multiprocessors);
}

static exit_status perform_devices(vh_context *context, const arguments *args) {
    const char *simd = vh_simd_name(vh_context_simd(context));
    const int threads = vh_context_threads(context);
    print_text("cpu     %s, %d thread%s\n", simd, threads, threads > 1 ? "s" : "");

    json_t *gpus = json_array();
    const vh_gpu_info *info;
    int count = 0;
    for (; vh_gpu_describe(context, count, &info) == VH_OK; count++)
        json_array_append_new(gpus, describe_gpu(count, info));
    const char *reason = count == 0 ? vh_context_error(context) : NULL;
    if (reason)
        print_text("cuda    %s\n", reason);
    add_json(json_pack("{s{ss si} so so}", "cpu", "simd", simd, "threads", threads, "gpus", gpus,
                       "no_gpu_reason", text_json(reason)));
    return STATUS_DONE;
}

const command devices_command = {
    .name = "devices",
    .usage = "",
    .summary = "List the CPU and the GPUs",
    .details = "Prints the CPU's instruction set and number of threads, and then each GPU. If no "
               "GPU can be used, it prints the reason.",
    .examples = {"--json"},
    .perform = perform_devices,
};
