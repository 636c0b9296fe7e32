#include "steps/intensity/stored_rounding.h"

#include "core/gpu.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/unrounded.h"

enum { TASK_VOXELS = 64 * VH_VALUE_BLOCK };

typedef struct rounding {
    const vh_stored_values *stored;
    int64_t start; /* the index of the volume's first stored value */
    const float *voxels;
    vh_volume out;
    vh_rounded_values *found; /* for each task */
} rounding;

static void round_task(void *shared, int64_t task, int worker) {
    const rounding *work = shared;
    const int64_t end = vh_min((task + 1) * TASK_VOXELS, vh_voxel_count(&work->out));
    const vh_interval room = vh_type_range(work->out.type);
    vh_rounded_values found = {{INFINITY, -INFINITY}, 0};
    double values[VH_VALUE_BLOCK];
    for (int64_t first = task * TASK_VOXELS; first < end; first += VH_VALUE_BLOCK) {
        const int count = (int)vh_min(VH_VALUE_BLOCK, end - first);
        vh_stored_load(work->stored, work->start + first, count, values);
        for (int at = 0; at < count; at++) {
            /* The caller may have changed a voxel since it was read. */
            const float voxel = work->voxels[first + at];
            const double whole =
                rint(voxel == vh_round_to_float(values[at]) ? values[at] : (double)voxel);
            VH_LOWER_TO(found.range.lower, whole);
            VH_RAISE_TO(found.range.upper, whole);
            found.nan_count += isnan(whole) != 0;
            values[at] = whole >= room.lower && whole <= room.upper ? whole : 0;
        }
        VH_FOR_TYPE(work->out.type, T, {
            for (int at = 0; at < count; at++)
                ((T *)work->out.data)[first + at] = (T)values[at];
        });
    }
    work->found[task] = found;
}

/* Gives the current volume's voxels in host memory. */
static vh_status voxels_on_host(const vh_job *job, const float **voxels) {
    vh_volume volume = vh_job_volume(job, job->given_image);
    if (job->backend->memory == VH_MEMORY_HOST) {
        volume = job->in;
    } else if (job->given_image->memory != VH_MEMORY_HOST) {
        VH_TRY(vh_scratch_volume(job->context, VH_MEMORY_HOST, &job->in, VH_FLOAT32, &volume));
        VH_TRY(vh_gpu_copy(job->context, volume.data, job->in.data, vh_volume_bytes(&volume)));
    }
    *voxels = volume.data;
    return VH_OK;
}

vh_status vh_job_round_stored(const vh_job *job, vh_rounded_values *found) {
    vh_context *context = job->context;
    const int64_t voxels = vh_voxel_count(&job->out), tasks = vh_divide_up(voxels, TASK_VOXELS);
    const bool uploads = job->backend->memory == VH_MEMORY_CUDA;
    rounding work = {&job->given_image->unrounded->values, job->volume * voxels, NULL, job->out,
                     NULL};
    VH_TRY(voxels_on_host(job, &work.voxels));
    if (uploads)
        VH_TRY(vh_scratch_volume(context, VH_MEMORY_HOST, &job->out, job->out.type, &work.out));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, tasks * sizeof *work.found, &work.found));
    VH_TRY(vh_parallel(context, tasks, round_task, &work));
    *found = work.found[0];
    for (int64_t task = 1; task < tasks; task++) {
        VH_LOWER_TO(found->range.lower, work.found[task].range.lower);
        VH_RAISE_TO(found->range.upper, work.found[task].range.upper);
        found->nan_count += work.found[task].nan_count;
    }
    return uploads ? vh_gpu_copy(context, job->out.data, work.out.data, vh_volume_bytes(&job->out))
                   : VH_OK;
}
