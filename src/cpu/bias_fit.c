/* An iteration of N4. Vectors run along x, and threads take columns: pieces of all rows of a slice.
 */
#include "cpu/bias_rows.h"
#include "cpu/simd.h"

/* A task has about this many samples. */
enum { TASK_SAMPLES = 1 << 13 };
/* Samples outside the mask are counted in spare bins, which saves a branch. There are several, so
 * that neighbours need not wait for each other. */
enum { SPARE_BINS = 16 };

/* A bin has the number of samples between it and the next one, and the next one's share of them. */
typedef struct tally {
    _Alignas(64) uint64_t bins[VH_BIAS_BINS + SPARE_BINS][2];
    vh_bias_change change;
} tally;

typedef struct fitting fitting;
typedef void (*column_fn)(const fitting *work, int64_t x, int64_t z, int worker);

struct fitting {
    const vh_bias_fit *fit;
    int64_t nx, ny, pieces, columns, task_columns;
    column_fn run;
    tally *tallies; /* for each worker */
};

static void find_residuals(vh_bias_state *state) {
    enum { PAD = VH_BIAS_WIENER_RADIUS, GROUP = 64 };
    float counts[VH_BIAS_BINS + 2 * PAD] = {0}, sharp[VH_BIAS_BINS + 2 * PAD] = {0};
    const vh_bias_filters filters = state->filters;
    for (int bin = 0; bin < VH_BIAS_BINS; bin++)
        counts[PAD + bin] = (float)(int64_t)state->histogram[bin];
    float totals[GROUP], residuals[GROUP];
    for (int bin = 0; bin < VH_BIAS_BINS; bin += GROUP)
        vh_bias_sharpen(&filters, counts + PAD + bin, GROUP, sharp + PAD + bin);
    for (int bin = 0; bin < VH_BIAS_BINS; bin += GROUP) {
        vh_bias_expect(&filters, sharp + PAD + bin, GROUP, totals, residuals);
        memcpy(state->residuals + bin, residuals, sizeof residuals);
    }
}

VH_INLINE void add_weighted(float *restrict sums, float weight, const float *restrict values,
                            int64_t count) {
    for (int64_t at = 0; at < count; at++)
        sums[at] += weight * values[at];
}

static void read_residuals(const float *restrict table, const int32_t *restrict positions,
                           int count, float *restrict residuals) {
    float pairs[VH_BIAS_PIECE][2];
    for (int at = 0; at < count; at++)
        memcpy(pairs[at], table + vh_bias_bin(positions[at] < 0 ? 0 : positions[at]),
               sizeof *pairs);
    for (int at = 0; at < count; at++)
        residuals[at] = vh_bias_residual(positions[at], pairs[at][0], pairs[at][1]);
}

static void sum_along_y(const fitting *work, int64_t x, int64_t z, int worker) {
    const vh_bias_fit *fit = work->fit;
    const vh_spline_axis *axis = &fit->sum_axes[1];
    const int64_t nx = work->nx;
    const int count = (int)vh_min(VH_BIAS_PIECE, nx - x);
    float values[VH_BIAS_PIECE], *sums = fit->planes + z * axis->controls * nx + x;
    for (int control = 0; control < axis->controls; control++)
        memset(sums + control * nx, 0, count * sizeof *sums);
    for (int64_t y = 0; y < work->ny; y++) {
        const int64_t first = (z * work->ny + y) * nx + x;
        if (fit->starts_level)
            for (int at = 0; at < count; at++)
                values[at] = fit->samples[first + at] > 0 ? 1 : 0;
        else
            read_residuals(fit->state->residuals, fit->positions + first, count, values);
        const vh_spline_taps taps = axis->taps[y];
        for (int tap = 0; tap < 4; tap++)
            add_weighted(sums + (taps.first + tap) * nx, taps.weights[tap], values, count);
    }
}

static void update_controls(const vh_bias_fit *fit) {
    const vh_spline_axis *axes = fit->sum_axes;
    const int64_t plane = axes[0].points * axes[1].controls;
    memset(fit->spline.lines, 0, plane * axes[2].controls * sizeof(float));
    for (int64_t z = 0; z < axes[2].points; z++)
        for (int tap = 0; tap < 4; tap++)
            add_weighted(fit->spline.lines + (axes[2].taps[z].first + tap) * plane,
                         axes[2].taps[z].weights[tap], fit->planes + z * plane, plane);
    for (int64_t line = 0; line < vh_spline_line_count(&fit->spline); line++)
        for (int control = 0; control < axes[0].controls; control++)
            vh_bias_update_control(fit, control, line);
}

static void add_moves(const int32_t *from, const int32_t *to, int count, vh_bias_change *change) {
    int32_t sum = 0;
    int64_t squares = 0;
    for (int at = 0; at < count; at++) {
        const int32_t move = vh_bias_move(from[at], to[at]);
        sum += move;
        squares += move * move;
    }
    change->sum += sum;
    change->squares += squares;
}

static void count_positions(const int32_t *restrict positions, int count, tally *restrict own) {
    typedef uint64_t pair __attribute__((vector_size(16), may_alias));
    int32_t bins[VH_BIAS_PIECE];
    for (int at = 0; at < count; at++)
        bins[at] = positions[at] < 0 ? VH_BIAS_BINS + at % SPARE_BINS : vh_bias_bin(positions[at]);
    for (int at = 0; at < count; at++)
        *(pair *)own->bins[bins[at]] += (pair){1, (uint64_t)vh_bias_share(positions[at])};
}

static void place_samples(const fitting *work, int64_t x, int64_t z, int worker) {
    const vh_bias_fit *fit = work->fit;
    vh_spline_walk walk;
    vh_spline_walk_start(&walk, &fit->spline, x);
    const int count = walk.count;
    int32_t positions[VH_BIAS_PIECE];
    for (int64_t y = 0; y < work->ny; y++) {
        const int64_t first = (z * work->ny + y) * work->nx + x;
        const vh_spline_taps taps = vh_spline_walk_to(&walk, y, z);
        const float *samples = fit->samples + first;
        for (int at = 0; at < count; at++)
            positions[at] = vh_bias_position(samples[at], vh_spline_walk_at(&walk, &taps, at));
        if (fit->wants_change)
            add_moves(fit->positions + first, positions, count, &work->tallies[worker].change);
        memcpy(fit->positions + first, positions, count * sizeof *positions);
        count_positions(positions, count, &work->tallies[worker]);
    }
}

static void run_task(void *shared, int64_t task, int worker) {
    const fitting *work = shared;
    const int64_t end = vh_min((task + 1) * work->task_columns, work->columns);
    for (int64_t column = task * work->task_columns; column < end; column++)
        work->run(work, column % work->pieces * VH_BIAS_PIECE, column / work->pieces, worker);
}

static void join_tallies(const tally *tallies, int workers, vh_bias_fit *fit) {
    uint64_t *histogram = fit->state->histogram;
    memset(histogram, 0, sizeof fit->state->histogram);
    fit->change = (vh_bias_change){0, 0};
    for (const tally *own = tallies; own < tallies + workers; own++) {
        for (int bin = 0; bin + 1 < VH_BIAS_BINS; bin++) {
            histogram[bin] += own->bins[bin][0] * VH_BIAS_WHOLE - own->bins[bin][1];
            histogram[bin + 1] += own->bins[bin][1];
        }
        fit->change.sum += own->change.sum;
        fit->change.squares += own->change.squares;
    }
}

vh_status VH_CPU(fit_bias)(vh_context *context, vh_bias_fit *fit) {
    const vh_spline_axis *axes = fit->spline.axes;
    fitting work = {.fit = fit, .nx = axes[0].points, .ny = axes[1].points, .run = sum_along_y};
    work.pieces = vh_divide_up(work.nx, VH_BIAS_PIECE);
    work.columns = work.pieces * axes[2].points;
    work.task_columns = vh_divide_up(TASK_SAMPLES, vh_min(work.nx, VH_BIAS_PIECE) * work.ny);
    const int64_t tasks = vh_divide_up(work.columns, work.task_columns);
    const int workers = vh_workers(context, tasks);
    VH_TRY(vh_scratch_zeros(context, workers * sizeof(tally), &work.tallies));

    if (!fit->starts_level)
        find_residuals(fit->state);
    VH_TRY(vh_parallel_part(context, 0, 0.5, tasks, run_task, &work));
    update_controls(fit);
    vh_spline_fill_lines(&fit->spline);
    work.run = place_samples;
    VH_TRY(vh_parallel_part(context, 0.5, 1, tasks, run_task, &work));
    join_tallies(work.tallies, workers, fit);
    return VH_OK;
}
