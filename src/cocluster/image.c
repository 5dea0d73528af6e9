#include "cocluster/image.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"

#include "cocluster/filling.h"
#include "cocluster/mending.h"
#include "matrix/profile.h"
#include "matrix/view.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>

enum {
    MOST_PIXELS = 1 << 30,
    MOST_FEATURES = 1 << 24,
    FEWEST_TO_NORMALIZE = 6,
    RANGE_SAMPLES = 64,
    PIXELS_PER_TASK = 512
};

/* Rare peaks and rare cells reach z-scores in the hundreds, and would claim segments for
 * themselves. */
static const double z_score_cap = 3;

typedef struct source {
    const cof_matrix *data;
    const cof_points *pixels;
    const cof_tissue *tissue;
} source;

static const cof_matrix *table_of(const source *from, int modality)
{
    return modality == 0 ? from->data : from->tissue->modalities + modality - 1;
}

static cof_status refuse(cof_finding found, const char *what, const char *remedy, cof_error *error)
{
    return COF_FAIL(error, COF_BAD_INPUT,
                    "row %" PRId64 ", feature %" PRId64 ": %s value (%" PRId64 " in all); %s",
                    found.row + 1, found.column + 1, what, found.count, remedy);
}

void cof_blame_modality(const cof_image *image, int number, cof_error *error)
{
    char place[40];
    snprintf(place, sizeof place, number > 0 ? "--modality number %d" : "the main input", number);
    if (image->preparation.modality_count > 1)
        cof_error_prefix(error, place);
}

static cof_status check_shapes(const source *from, cof_error *error)
{
    if (!from->data || from->tissue->modality_count < 0 ||
        (from->tissue->modality_count > 0 && !from->tissue->modalities))
        return COF_FAIL(error, COF_BAD_CALL, "a table of data is missing");
    double features = 0;
    for (int modality = 0; modality <= from->tissue->modality_count; modality++) {
        const cof_matrix *table = table_of(from, modality);
        features += (double)table->columns;
        if (from->pixels && from->pixels->count > 0 && table->rows != from->pixels->count)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "the data has %" PRId64 " rows, but there are %" PRId64 " positions",
                            table->rows, from->pixels->count);
    }
    if (from->data->rows > MOST_PIXELS || features > MOST_FEATURES)
        return COF_FAIL(error, COF_BAD_INPUT, "the limits are %d pixels and %d features",
                        MOST_PIXELS, MOST_FEATURES);
    return cof_check_memory((double)from->data->rows * (8 * features + 400),
                            "co-clustering this image",
                            "keep fewer features, or fit a part and project the rest", error);
}

static cof_status profile_table(cof_image *image, const cof_matrix *table, cof_profile *profile,
                                cof_job *job, cof_error *error)
{
    cof_status status = cof_profile_matrix(table, job, profile, error);
    if (status != COF_OK)
        return status;
    if (profile->infinite.count > 0)
        return refuse(profile->infinite, "an infinite", "correct it or leave it empty", error);
    image->missing_count += profile->missing.count;
    return COF_OK;
}

static cof_status lay_out(cof_image *image, const source *from, cof_pool *pool, cof_job *job,
                          cof_error *error)
{
    cof_status status =
        cof_layout_points(&image->layout, from->pixels, from->tissue->mask, pool, error);
    if (status != COF_OK)
        return status;
    if (image->layout.count == 0)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the mask is empty: it marks no pixel as tissue, so nothing is left");
    return cof_graph_link(&image->graph, &image->layout, pool, job, error);
}

static cof_status choose_recipe(cof_recipe *recipe, cof_preprocessing steps, int64_t features,
                                const cof_profile *profile, const cof_job *job, cof_error *error)
{
    bool is_signed = profile->is_signed;
    /* The total of a few features is mostly their signal, which normalizing would remove. */
    if (steps.normalize == COF_NORMALIZE_DEFAULT)
        steps.normalize =
            is_signed || features < FEWEST_TO_NORMALIZE ? COF_NORMALIZE_NONE : COF_NORMALIZE_TOTAL;
    if (steps.transform == COF_TRANSFORM_DEFAULT)
        steps.transform = is_signed ? COF_TRANSFORM_NONE : COF_TRANSFORM_SQRT;
    if (steps.scale == COF_SCALE_DEFAULT)
        steps.scale = COF_SCALE_STANDARD;
    *recipe = (cof_recipe){
        .steps = steps,
        .clip_negative =
            steps.normalize != COF_NORMALIZE_NONE || steps.transform != COF_TRANSFORM_NONE,
        .cap = steps.scale == COF_SCALE_STANDARD ? z_score_cap : 0,
    };
    if (recipe->clip_negative && is_signed)
        return refuse(profile->negative, "a negative",
                      "signed data takes neither --normalize nor --transform", error);
    cof_job_say(job, COF_NOTE, "preprocessing%s: normalize %s, transform %s, scale %s",
                is_signed ? " signed data" : "", cof_normalize_names()[steps.normalize],
                cof_transform_names()[steps.transform], cof_scale_names()[steps.scale]);
    return COF_OK;
}

static void warn_of_clipping(const cof_recipe *recipe, const cof_profile *profile,
                             const cof_job *job)
{
    if (recipe->clip_negative && profile->negative.count > 0)
        cof_job_say(job, COF_WARNING, "negative values set to zero: %" PRId64,
                    profile->negative.count);
}

/* Find a centre and a unit that keep float32 from losing a large offset or an extreme scale. */
static cof_status measure_range(cof_modality *modality, const cof_matrix *table,
                                const cof_layout *layout, cof_error *error)
{
    modality->unit = 1;
    if (cof_modality_is_standard(modality))
        return COF_OK;
    cof_pool pool = {0};
    double *values = COF_NEW(&pool, double, table->columns), means[RANGE_SAMPLES], spread = 0;
    if (!values)
        return COF_FAIL_MEMORY(error);
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = 0; i < RANGE_SAMPLES; i++) {
            cof_matrix_row(table, layout->rows[i * layout->count / RANGE_SAMPLES], values);
            cof_recipe_apply(&modality->recipe, NULL, table->columns, values);
            double sum = 0, count = 0;
            for (int64_t column = 0; column < table->columns; column++)
                if (!isnan(values[column])) {
                    sum += values[column], count++;
                    spread = fmax(spread, pass * fabs(values[column] - modality->centre));
                }
            means[i] = count > 0 ? sum / count : 0;
        }
        modality->centre = cof_median(means, RANGE_SAMPLES);
    }
    modality->unit = spread > 0 ? ldexp(1, ilogb(spread)) : 1;
    cof_pool_free(&pool);
    return COF_OK;
}

/* Returns the pixel's total over the usual one, in the modality where that is highest. */
static float narrow_pixel(const cof_image *image, const source *from, int32_t pixel, double *values)
{
    double brightness = 0;
    for (int number = 0; number < image->preparation.modality_count; number++) {
        const cof_modality *modality = image->preparation.modalities + number;
        cof_matrix_row(table_of(from, number), image->layout.rows[pixel], values);
        brightness =
            fmax(brightness, cof_recipe_apply(&modality->recipe, NULL, modality->features, values));
        float *row = cof_skinny_row(&image->data, pixel) + modality->first;
        double centre = modality->centre, factor = 1 / modality->unit;
        /* Squares must stay within float32 too. */
        const float largest = 1e15F;
        for (int i = 0; i < modality->features; i++) {
            float value = (float)((values[i] - centre) * factor);
            value = value > largest ? largest : value;
            row[i] = value < -largest ? -largest : value;
        }
    }
    return (float)fmin(brightness, 1e30);
}

static cof_status narrow(cof_image *image, const source *from, cof_pool *pool, cof_job *job,
                         cof_error *error)
{
    const cof_preparation *preparation = &image->preparation;
    const cof_modality *last = preparation->modalities + preparation->modality_count - 1;
    int32_t pixels = image->layout.count;
    cof_pool scratch = {0};
    image->data = cof_skinny_new(pool, pixels, last->first + last->features);
    double *buffers = COF_NEW(&scratch, double, ((int64_t)image->data.stride * job->threads));
    float *brightness = COF_NEW(&scratch, float, pixels);
    bool ok = !pool->failed && !scratch.failed;
#pragma omp parallel for num_threads(job->threads) schedule(guided)
    for (int32_t first = 0; first < (ok ? pixels : 0); first += PIXELS_PER_TASK) {
        double *values = buffers + (int64_t)image->data.stride * omp_get_thread_num();
        if (!cof_job_continues(job, "preprocessing", (double)first / pixels))
            continue;
        for (int32_t pixel = first; pixel < COF_MIN(first + PIXELS_PER_TASK, pixels); pixel++)
            brightness[pixel] = narrow_pixel(image, from, pixel, values);
    }
    ok = ok && (image->missing_count == 0 || cof_fill_from_neighbours(image, pool, job));
    ok = ok && (!preparation->centre_sections || cof_centre_sections(image, job));
    ok = ok && (!preparation->calm_outliers || cof_calm_outliers(image, brightness, job));
    int32_t empty = 0;
    while (ok && empty < pixels && brightness[empty] == 0)
        empty++;
    cof_pool_free(&scratch);
    if (empty == pixels && cof_job_status(job, error) == COF_OK)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "no pixel has any signal: all values are zero or missing");
    return ok ? cof_job_status(job, error) : COF_FAIL_MEMORY(error);
}

static cof_status learn_modality(cof_image *image, const source *from, int number,
                                 const cof_cocluster_options *options, cof_pool *kept, cof_job *job,
                                 cof_error *error)
{
    const cof_matrix *table = table_of(from, number);
    cof_modality *modality = image->preparation.modalities + number;
    modality->first = number > 0 ? modality[-1].first + modality[-1].features : 0;
    modality->features = (int)table->columns;
    cof_profile profile;
    cof_status status = profile_table(image, table, &profile, job, error);
    if (status != COF_OK)
        return status;
    if (profile.missing.count > 0 && options->method != COF_METHOD_SPATIAL)
        return refuse(profile.missing, "a missing", "only --method spatial accepts them", error);
    cof_preprocessing steps = number > 0 && options->modality_preprocessing
                                  ? options->modality_preprocessing[number - 1]
                                  : options->preprocessing;
    status = cof_preprocessing_check(steps, error);
    if (status == COF_OK)
        status = choose_recipe(&modality->recipe, steps, table->columns, &profile, job, error);
    if (status != COF_OK)
        return status;
    warn_of_clipping(&modality->recipe, &profile, job);
    status = cof_recipe_learn(&modality->recipe, table, image->layout.rows, image->layout.count,
                              kept, job, error);
    return status == COF_OK ? measure_range(modality, table, &image->layout, error) : status;
}

cof_status cof_image_learn(cof_image *image, const cof_matrix *data, const cof_points *pixels,
                           const cof_cocluster_options *options, cof_pool *kept, cof_pool *pool,
                           cof_job *job, cof_error *error)
{
    source from = {data, pixels, &options->tissue};
    cof_status status = check_shapes(&from, error);
    if (status != COF_OK)
        return status;
    int count = options->tissue.modality_count + 1;
    *image = (cof_image){
        .preparation = {count, COF_NEW(kept, cof_modality, count), options->centre_sections,
                        options->method == COF_METHOD_SPATIAL && options->smoothing > 0}};
    if (kept->failed)
        return COF_FAIL_MEMORY(error);
    status = lay_out(image, &from, pool, job, error);
    for (int number = 0; status == COF_OK && number < count; number++)
        if ((status = learn_modality(image, &from, number, options, kept, job, error)) ==
            COF_BAD_INPUT)
            cof_blame_modality(image, number, error);
    return status == COF_OK ? narrow(image, &from, pool, job, error) : status;
}

static cof_status check_modality(cof_image *image, const cof_matrix *table,
                                 const cof_modality *modality, cof_job *job, cof_error *error)
{
    if (table->columns != modality->features)
        return COF_FAIL(error, COF_BAD_INPUT, "the data has %" PRId64 " features, and the fit %d",
                        table->columns, modality->features);
    cof_profile profile;
    cof_status status = profile_table(image, table, &profile, job, error);
    if (status != COF_OK)
        return status;
    if (profile.is_signed && modality->recipe.clip_negative)
        return refuse(profile.negative, "a negative",
                      "the fit was made on raw intensities, so give those", error);
    warn_of_clipping(&modality->recipe, &profile, job);
    return COF_OK;
}

cof_status cof_image_replay(cof_image *image, const cof_matrix *data, const cof_points *pixels,
                            const cof_tissue *tissue, const cof_preparation *preparation,
                            cof_pool *pool, cof_job *job, cof_error *error)
{
    source from = {data, pixels, tissue};
    *image = (cof_image){.preparation = *preparation};
    if (tissue->modality_count + 1 != preparation->modality_count)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the fit has %d modalities, and %d were given; add each with --modality",
                        preparation->modality_count, tissue->modality_count + 1);
    cof_status status = check_shapes(&from, error);
    for (int number = 0; status == COF_OK && number < preparation->modality_count; number++)
        status = check_modality(image, table_of(&from, number), preparation->modalities + number,
                                job, error);
    if (status == COF_OK)
        status = lay_out(image, &from, pool, job, error);
    return status == COF_OK ? narrow(image, &from, pool, job, error) : status;
}
