/* Tissue and its surroundings differ in total signal, and the surroundings lie along the rim of the
 * measured area. A section in which no such split stands out is left whole. */
#include "cocluster/mask.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "matrix/view.h"
#include "spatial/graph.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>

enum {
    LEVELS = 256,
    RIM_STRIPS = 64,
    SMOOTHING_ROUNDS = 2,
    VOTING_SEGMENTS = 8
};

/* The two classes must explain this share of the variance; a normal distribution gives 0.64. */
static const double least_separation = 0.7;
/* Tissue itself often differs twofold. */
static const double least_contrast = 2.5;
/* Background holds this share of the rim. Less will do where a full rectangle was measured, since
 * the tissue may run out of the frame; a traced outline with a dim half is tissue throughout. */
static const double surrounding_share = 0.85, framed_share = 0.4, full_frame = 0.9;
/* A segment stays when this share of it looks like tissue: losing tissue is the worse mistake. */
static const double least_tissue_share = 0.3;

/* The total times the number of features detected, as the surroundings fall short in both. */
static bool measure_brightness(const cof_matrix *data, const cof_layout *layout, double *levels,
                               double *spare, cof_pool *pool, const cof_job *job)
{
    double *buffers = COF_NEW(pool, double, (data->columns * job->threads));
    if (!buffers)
        return false;
#pragma omp parallel for num_threads(job->threads)
    for (int32_t pixel = 0; pixel < layout->count; pixel++) {
        double *values = buffers + data->columns * omp_get_thread_num(), total = 0, detected = 0;
        const int32_t *columns;
        int64_t count = cof_matrix_entries(data, layout->rows[pixel], values, &columns);
        for (int64_t i = 0; i < count; i++)
            if (values[i] > 0 && values[i] < INFINITY)
                total += values[i], detected++;
        levels[pixel] = spare[pixel] = total * detected;
    }
    double bright = cof_select(spare, layout->count, (int64_t)(0.97 * layout->count));
    for (int32_t pixel = 0; pixel < layout->count; pixel++)
        levels[pixel] = bright > 0 ? log(fmin(levels[pixel] / bright, 1.5) + 0.05) : 0;
    return true;
}

static void smooth(const cof_stencils *graph, int32_t pixels, double *values, double *spare)
{
    for (int round = 0; round < SMOOTHING_ROUNDS; round++) {
        for (int32_t pixel = 0; pixel < pixels; pixel++) {
            cof_stencil links = cof_stencil_at(graph, pixel);
            double sum = values[pixel], weight = 1;
            for (int32_t i = 0; i < links.length; i++) {
                sum += links.weights[i] * values[pixel + links.offsets[i]];
                weight += links.weights[i];
            }
            spare[pixel] = sum / weight;
        }
        for (int32_t pixel = 0; pixel < pixels; pixel++)
            values[pixel] = spare[pixel];
    }
}

/* Otsu's threshold, or NaN when the values do not fall into two classes. */
static double split_level(const double *values, int32_t count)
{
    double low = INFINITY, high = -INFINITY, sum = 0, squares = 0;
    for (int32_t i = 0; i < count; i++) {
        low = fmin(low, values[i]), high = fmax(high, values[i]);
        sum += values[i], squares += values[i] * values[i];
    }
    if (!(high - low > 0.1))
        return NAN;
    double counts[LEVELS] = {0}, sums[LEVELS] = {0}, step = (high - low) / (LEVELS - 1);
    for (int32_t i = 0; i < count; i++) {
        int level = (int)((values[i] - low) / step);
        counts[level]++, sums[level] += values[i];
    }
    double below = 0, below_sum = 0, threshold = NAN;
    double most = least_separation * (squares - sum * sum / count);
    for (int level = 0; level < LEVELS && (below += counts[level]) < count; level++) {
        below_sum += sums[level];
        double dim = below_sum / below, bright = (sum - below_sum) / (count - below);
        double explained = (bright - dim) * (bright - dim) * below * (count - below) / count;
        if (explained > most && bright - dim > log(least_contrast))
            most = explained, threshold = (dim + bright) / 2;
    }
    return threshold;
}

typedef struct rim {
    double dim_share;
    double filled; /* the share of the bounding box that was measured */
} rim;

/* The rim is the two outermost pixels of each strip, along x and along y. */
static rim survey_rim(const cof_place *places, const double *levels, int32_t count,
                      double threshold)
{
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int32_t pixel = 0; pixel < count; pixel++)
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = fmin(low[axis], places[pixel].at[axis]);
            high[axis] = fmax(high[axis], places[pixel].at[axis] + 1);
        }
    double ends = 0, dim = 0, spans = 0;
    for (int axis = 0; axis < 2; axis++) {
        int32_t first[RIM_STRIPS] = {0}, last[RIM_STRIPS] = {0}; /* pixel + 1 */
        int across = !axis;
        for (int32_t pixel = 0; pixel < count; pixel++) {
            const double *at = places[pixel].at;
            int strip =
                (int)(RIM_STRIPS * (at[across] - low[across]) / (high[across] - low[across]));
            if (!first[strip] || at[axis] < places[first[strip] - 1].at[axis])
                first[strip] = pixel + 1;
            if (!last[strip] || at[axis] > places[last[strip] - 1].at[axis])
                last[strip] = pixel + 1;
        }
        for (int strip = 0; strip < RIM_STRIPS; strip++)
            if (first[strip] && last[strip]) {
                ends += 2;
                dim +=
                    (levels[first[strip] - 1] < threshold) + (levels[last[strip] - 1] < threshold);
                spans +=
                    2 * (places[last[strip] - 1].at[axis] - places[first[strip] - 1].at[axis] + 1) /
                    (high[axis] - low[axis]);
            }
    }
    return (rim){dim / ends, spans / ends};
}

/* Replace the levels of one section by 1 for tissue and 0 for background. */
static void classify(const cof_place *places, double *levels, int32_t count)
{
    double threshold = split_level(levels, count);
    bool dim_is_tissue = true, bright_is_tissue = true;
    if (!isnan(threshold)) {
        rim edge = survey_rim(places, levels, count, threshold);
        dim_is_tissue =
            edge.dim_share < (edge.filled > full_frame ? framed_share : surrounding_share);
        bright_is_tissue = edge.filled <= full_frame || 1 - edge.dim_share < surrounding_share;
    }
    for (int32_t pixel = 0; pixel < count; pixel++)
        levels[pixel] = levels[pixel] < threshold ? dim_is_tissue : bright_is_tissue;
}

/* Write 1 for each row that is tissue by its brightness. */
static cof_status judge_brightness(const cof_matrix *data, const cof_points *pixels,
                                   const bool *within, double *votes, cof_job *job,
                                   cof_error *error)
{
    cof_pool pool = {0};
    cof_layout layout;
    cof_stencils graph;
    cof_status status = cof_layout_points(&layout, pixels, within, &pool, error);
    if (status == COF_OK)
        status = cof_graph_link(&graph, &layout, &pool, job, error);
    if (status != COF_OK)
        goto out;
    double *levels = COF_NEW(&pool, double, layout.count),
           *spare = COF_NEW(&pool, double, layout.count);
    if (pool.failed || !measure_brightness(data, &layout, levels, spare, &pool, job)) {
        status = COF_FAIL_MEMORY(error);
        goto out;
    }
    smooth(&graph, layout.count, levels, spare);
    for (const int32_t *start = layout.section_starts; *start < layout.count; start++)
        classify(layout.places + start[0], levels + start[0], start[1] - start[0]);
    for (int32_t pixel = 0; pixel < layout.count; pixel++)
        votes[layout.rows[pixel]] = levels[pixel];
out:
    cof_pool_free(&pool);
    return status;
}

/* Brightness alone frays the outline and cuts into dim tissue, so whole segments vote. */
static void keep_tissue_segments(const cof_coclustering *segments, const double *votes, bool *mask,
                                 const cof_job *job)
{
    double sums[VOTING_SEGMENTS] = {0};
    int64_t within = 0, background = 0;
    for (int64_t row = 0; row < segments->pixels; row++)
        if (segments->segment_of[row] >= 0)
            sums[segments->segment_of[row]] += votes[row] - least_tissue_share;
    for (int64_t row = 0; row < segments->pixels; row++)
        if (segments->segment_of[row] >= 0) {
            mask[row] = sums[segments->segment_of[row]] > 0;
            within++;
            background += !mask[row];
        }
    if (background > 0)
        cof_job_say(job, COF_NOTE,
                    "the automatic mask takes %" PRId64 " of %" PRId64 " pixels as background",
                    background, within);
    else
        cof_job_say(job, COF_WARNING,
                    "the automatic mask found no background that differs in total signal and "
                    "surrounds the tissue; all pixels are used");
}

cof_status cof_find_tissue(cof_tissue *tissue, const cof_matrix *data, const cof_points *pixels,
                           cof_pool *pool, cof_job *job, cof_error *error)
{
    if (!tissue->find_mask || !data)
        return COF_OK;
    int64_t within = 0;
    for (int64_t row = 0; row < data->rows; row++)
        within += !tissue->mask || tissue->mask[row];
    cof_cocluster_options options;
    cof_cocluster_options_init(&options);
    options.tissue.mask = tissue->mask;
    options.segments = (int)COF_MAX(1, COF_MIN(VOTING_SEGMENTS, within / 16));
    options.starts = 2;
    cof_run quiet = job->run;
    quiet.message = NULL;
    cof_coclustering *segments;
    cof_status status = cof_cocluster(data, pixels, &options, &quiet, &segments, error);
    if (status != COF_OK)
        return status;
    bool *mask = COF_NEW(pool, bool, segments->pixels);
    double *votes = COF_NEW(pool, double, segments->pixels);
    status = pool->failed ? COF_FAIL_MEMORY(error)
                          : judge_brightness(data, pixels, tissue->mask, votes, job, error);
    if (status == COF_OK) {
        keep_tissue_segments(segments, votes, mask, job);
        tissue->mask = mask;
    }
    cof_coclustering_free(segments);
    return status;
}
