/* The noise is estimated from the median residual at the flattest sites of the foreground. */
#include "steps/filters/noise.h"

#include "core/memory.h"
#include "engine/space.h"
#include "steps/common/estimates.h"

/* The sites are in random order, so the first PILOT of them are enough to find a threshold. */
enum { FIRST_SITES = 1 << 14, MOST_SITES = 1 << 20, ENOUGH = 4096, PILOT = 1024 };

/* Fewer usable sites than this are the corners of a drawing, and not noise. */
enum { FEWEST = 16 };
/* The median of this many residuals is right to about 6%, which is enough to compare the lags. */
enum { RELIABLE = 400 };

/* This is the median magnitude of a standard normal variable. */
static const double median_deviation = 0.6744897501960817;

typedef struct sample_list {
    vh_noise_sample *samples;
    int64_t count;
    float *values; /* room for one figure of each sample */
} sample_list;

static vh_sites noise_sites(const vh_job *job) {
    const int64_t *size = job->image->size;
    const double *spacing = job->image->geometry.spacing;
    const double finest = vh_finest_spacing(job->image);
    vh_sites sites = vh_job_sites(job, &job->in);
    sites.run_bits = 2;
    /* Thick slices have independent noise, and distant ones would show other anatomy. */
    for (int axis = 0; axis < 3; axis++)
        sites.margin[axis] =
            (int)vh_min(spacing[axis] < 2 * finest ? VH_NOISE_LAGS : 1, (size[axis] - 1) / 2);
    return sites;
}

static float quantile_of(const sample_list *list, size_t field, int64_t most, double part) {
    const int64_t count = vh_min(list->count, most);
    for (int64_t index = 0; index < count; index++)
        memcpy(&list->values[index], (const char *)&list->samples[index] + field, sizeof(float));
    return vh_quantile(list->values, count, part);
}

static void keep_samples(sample_list *list, float least_mean, float greatest_slope) {
    int64_t kept = 0;
    for (int64_t index = 0; index < list->count; index++) {
        const vh_noise_sample sample = list->samples[index];
        list->samples[kept] = sample;
        kept += (sample.mean >= least_mean) & (sample.slope <= greatest_slope);
    }
    list->count = kept;
}

/* The noise of air differs from that of tissue: a magnitude or a least value cuts it off. */
static void keep_foreground(sample_list *list) {
    const double dark = quantile_of(list, offsetof(vh_noise_sample, mean), PILOT, 0.05);
    const double bright = quantile_of(list, offsetof(vh_noise_sample, mean), PILOT, 0.95);
    keep_samples(list, (float)(dark + (bright - dark) / 4), INFINITY);
}

static vh_status sample_foreground(const vh_job *job, const vh_sites *sites, int64_t count,
                                   sample_list *list) {
    vh_noise_samples work = {.sites = *sites};
    const size_t bytes = count * sizeof *work.samples;
    VH_TRY(vh_scratch(job->context, job->backend->memory, bytes, &work.samples));
    VH_TRY(VH_FOR_ITEMS(job, sample_noise, &work, count));
    VH_TRY(vh_job_fetch_samples(job, work.samples, bytes, &list->samples));
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, count * sizeof(float), &list->values));
    list->count = count;
    keep_samples(list, -INFINITY, INFINITY);
    if (list->count < FEWEST)
        list->count = 0;
    else
        keep_foreground(list);
    return VH_OK;
}

/* Goes from one estimate to another as `ratio` rises from `first` to `last`. */
static double blend(double from, double to, double ratio, double first, double last) {
    return from + (to - from) * fmin(fmax((ratio - first) / (last - first), 0), 1);
}

/* Reconstruction and resampling make the noise of neighbours alike, and then the shortest lag sees
 * too little of it. The longer lags see anatomy too. They count if they level off, since anatomy
 * triples its variance from lag 2 to lag 3, or if they are several times the shortest. */
static double join_lags(const double noise[VH_NOISE_LAGS]) {
    const double second = noise[1] * noise[1], third = noise[2] * noise[2];
    const double level =
        sqrt(third < second ? (second + third) / 2 : fmax(second - (third - second) / 2, 0));
    const double shortest = fmax(noise[0], DBL_MIN), rise = noise[1] / shortest;
    const double wide =
        rise < 3 ? blend(noise[0], noise[1], rise, 2, 3) : blend(noise[1], noise[2], rise, 3, 4.5);
    return fmax(wide, blend(noise[0], level, level / shortest, 1.15, 1.35));
}

static vh_status estimate(const vh_job *job, double *noise) {
    const vh_sites sites = noise_sites(job);
    *noise = 0;
    if (sites.margin[0] + sites.margin[1] + sites.margin[2] == 0)
        return VH_OK;
    const int64_t most = vh_min(MOST_SITES, 2 * vh_voxel_count(&job->in));
    const int64_t first = vh_min(FIRST_SITES, most);
    sample_list list;
    VH_TRY(sample_foreground(job, &sites, first, &list));
    if (list.count < ENOUGH && first < most)
        VH_TRY(sample_foreground(job, &sites, vh_min(most, first * 2 * ENOUGH / (list.count + 1)),
                                 &list));
    if (list.count == 0)
        return VH_OK;
    const double flattest = fmin(fmax(0.25, (double)RELIABLE / (double)list.count), 1);
    keep_samples(&list, -INFINITY,
                 quantile_of(&list, offsetof(vh_noise_sample, slope), PILOT, flattest));
    double by_lag[VH_NOISE_LAGS];
    for (int lag = 0; lag < VH_NOISE_LAGS; lag++)
        by_lag[lag] = quantile_of(&list, offsetof(vh_noise_sample, residuals) + lag * sizeof(float),
                                  list.count, 0.5) /
                      median_deviation;
    const double joined =
        fmin(list.count < RELIABLE / 2 ? by_lag[0] : join_lags(by_lag), VH_GREATEST_STRENGTH);
    *noise = joined < VH_LEAST_STRENGTH ? 0 : vh_three_digits(joined);
    return VH_OK;
}

void vh_plan_denoising(vh_plan *plan, double noise, double cpu_ns) {
    plan->type = VH_FLOAT32;
    plan->content = VH_CONTENT_VALUES;
    plan->cpu_ns = cpu_ns;
    plan->cut = isnan(noise) ? VH_CUT_NEVER : VH_CUT_FREELY;
    plan->estimates = isnan(noise) ? "noise" : NULL;
}

vh_status vh_job_noise(const vh_job *job, double given, double *noise) {
    *noise = given;
    if (isnan(given)) {
        const vh_block *mark = job->context->scratch;
        vh_progress_part(job->context, 0, INT32_MAX); /* It takes next to no time. */
        VH_TRY(estimate(job, noise));
        vh_progress_part(job->context, 0, 1);
        vh_scratch_release(job->context, mark);
        vh_report_add(job->context, "noise", *noise);
    }
    if (*noise >= VH_LEAST_STRENGTH)
        return VH_OK;
    *noise = 0;
    if (isnan(given))
        vh_note_step(job->context, "no noise was found, so the values are unchanged; to smooth "
                                   "them, give --noise");
    return job->backend->map(job->context, &job->in,
                             &(vh_mapping){.kind = VH_MAP_COPY, .for_nan = NAN}, NULL, &job->out);
}
