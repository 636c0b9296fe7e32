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

static bool works_on_slabs(const vh_stage *stage, const vh_plan *plan) {
    return stage->step->info.kind == VH_STEP_NAME ||
           (stage->step->stores_image && vh_output_takes_slabs(stage->operand)) ||
           (plan->cut == VH_CUT_FREELY && !vh_stage_takes_images(stage));
}

void vh_plan_stream(const vh_run *run, const vh_stream_input *input, vh_stream_plan *plan) {
    vh_context *context = run->context;
    const vh_slot_plan *slots = run->plan->slots;
    const double all_slices = (double)input->grid->size[2];
    double spare_ms = allowance_ms(context, input);
    int64_t slices = input->slices;

    *plan = (vh_stream_plan){0};
    for (; plan->length < run->length && plan->length < VH_MAX_STREAMED; plan->length++) {
        const vh_plan *step = &slots[plan->length + 1].step;
        if (!works_on_slabs(&run->chain->stages[plan->length], step))
            break;
        const double whole_ms =
            vh_estimate_compute_ms(context, run->memory, input->grid, step->cpu_ns);
        const double halo = (double)step->halo[2];
        if (halo > 0) {
            const double depth = fmax(fmax((double)input->slices, LEAST_HALOS_DEEP * halo),
                                      ceil(2 * halo * whole_ms / spare_ms));
            if (2 * (depth + 2 * halo) > all_slices)
                break;
            slices = (int64_t)(depth + 2 * halo);
            spare_ms /= 2; /* So all filters together spend at most twice the allowance. */
        }
        plan->stages[plan->length] =
            (vh_stream_stage){step->halo[2], slices, whole_ms / all_slices};
        plan->cpu_ns += step->cpu_ns;
    }
    plan->saves_memory = plan->length == run->length ||
                         vh_image_bytes(&slots[plan->length].grid) < vh_image_bytes(&slots[0].grid);
}
