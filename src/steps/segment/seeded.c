#include "steps/segment/seeded.h"

#include "core/memory.h"
#include "engine/box.h"
#include "engine/options.h"

/* Gives the places of those points that lie in a box, in its bits. */
static vh_status move_points(const vh_work_box *box, const vh_bits *whole, const vh_bits *part,
                             vh_seeds *seeds) {
    int64_t *moved, count = 0;
    VH_TRY(
        vh_scratch(box->job.context, VH_MEMORY_HOST, seeds->place_count * sizeof *moved, &moved));
    for (int64_t seed = 0; seed < seeds->place_count; seed++) {
        const vh_word_place at = vh_place_of_word(whole, seeds->places[seed] / 64);
        const int64_t x = at.x + seeds->places[seed] % 64 - box->first[0];
        const int64_t y = at.y - box->first[1], z = at.z - box->first[2];
        if (x >= 0 && x < part->nx && y >= 0 && y < part->ny && z >= 0 && z < part->nz)
            moved[count++] = (z * part->ny + y) * part->row_words * 64 + x;
    }
    seeds->places = moved;
    seeds->place_count = count;
    return VH_OK;
}

static vh_status keep_seeded_in_box(const vh_work_box *box, const vh_components *components,
                                    vh_seeds seeds, const vh_bits *out) {
    const vh_job *job = &box->job;
    vh_bits reached = seeds.mask ? *seeds.mask : *out;
    VH_TRY(seeds.mask ? vh_enter_box(box, &reached) : vh_job_bits(job, &reached));
    seeds.mask = seeds.mask ? &reached : NULL;
    VH_TRY(move_points(box, out, &reached, &seeds));
    VH_TRY(job->backend->keep_seeded(job->context, components, &seeds, false, &reached));
    return vh_paste_box(box, &reached, out);
}

vh_status vh_job_keep_seeded(const vh_job *job, vh_interval interval, const vh_bits *within,
                             int connectivity, const vh_seeds *seeds, const vh_bits *out) {
    const vh_block *mark = job->context->scratch;
    vh_bits allowed;
    vh_components components;
    vh_work_box box;
    VH_TRY(vh_job_select(job, interval, within, &allowed));
    VH_TRY(vh_find_component_box(job, &allowed, 0, &box));
    VH_TRY(vh_enter_box(&box, &allowed));
    VH_TRY(job->backend->find_components(job->context, &allowed, vh_connectivity_of(connectivity),
                                         &components));
    VH_TRY(box.is_whole ? job->backend->keep_seeded(job->context, &components, seeds, false, out)
                        : keep_seeded_in_box(&box, &components, *seeds, out));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}
