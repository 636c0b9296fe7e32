/* How much of a chain to run on slabs, and how deep a filter's slabs must be to pay. */
#include "chain/streaming/stream.h"
#include "engine/device_choice.h"

/* What slabs save for each voxel in any case: they stay in the cache and need no fresh pages. */
static const double saved_cpu_ns = 0.3;
/* Of the time that reading leaves other cores idle. It is small, since costs are only rough. */
static const double idle_part_to_spend = 0.25;

enum { LEAST_HALOS_DEEP = 4 };

/* The time that a filter may spend on computing halos, which is lost. */
static double allowance_ms(const vh_context *context, const vh_stream_input *input) {
    const double idle_ms = input->reads_ahead ? input->read_ms * (1 - 1.0 / context->threads) : 0;
    return vh_estimate_compute_ms(context, VH_MEMORY_HOST, input->grid, saved_cpu_ns) +
           idle_ms * idle_part_to_spend;
}

static bool passes_slabs_on(const vh_stage *stage) {
    return stage->step == &vh_step_as ||
           (stage->step == &vh_step_save && vh_output_takes_slabs(stage->operand));
}

vh_status vh_plan_stream(const vh_run *run, const vh_stream_input *input, vh_stream_plan *plan) {
    vh_context *context = run->context;
    vh_image grid = vh_grid_like(input->grid);
    const double all_slices = (double)grid.size[2];
    double spare_ms = allowance_ms(context, input);
    int64_t slices = input->slices;

    *plan = (vh_stream_plan){0};
    for (; plan->length < run->length && plan->length < VH_MAX_STREAMED; plan->length++) {
        const vh_stage *stage = &run->chain->stages[plan->length];
        vh_stream_stage *next = &plan->stages[plan->length];
        next->plan = (vh_plan){.type = grid.type, .content = grid.content};
        if (stage->step->run && !vh_stage_takes_images(stage))
            VH_TRY(vh_step_plan(context, stage->step, &stage->options, &grid, &next->plan));
        if (next->plan.cut != VH_CUT_FREELY && !passes_slabs_on(stage))
            break;

        const double whole_ms =
            vh_estimate_compute_ms(context, run->memory, &grid, next->plan.cpu_ns);
        const double halo = (double)next->plan.halo[2];
        if (halo > 0) {
            const double depth = fmax(fmax((double)input->slices, LEAST_HALOS_DEEP * halo),
                                      ceil(2 * halo * whole_ms / spare_ms));
            if (2 * (depth + 2 * halo) > all_slices)
                break;
            slices = (int64_t)(depth + 2 * halo);
            spare_ms /= 2; /* So all filters together spend at most twice the allowance. */
        }
        next->most_slices = slices;
        next->slice_ms = whole_ms / all_slices;
        plan->cpu_ns += next->plan.cpu_ns;
        grid.type = next->plan.type;
        grid.content = next->plan.content;
    }
    plan->saves_memory =
        plan->length == run->length || vh_type_size(grid.type) < vh_type_size(input->grid->type);
    return VH_OK;
}
