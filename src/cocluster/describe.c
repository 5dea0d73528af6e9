#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "cocluster/fit.h"

#include <math.h>
#include <string.h>

/* `order` lists the old numbers of the non-empty clusters in their new order. */
typedef struct numbering {
    cof_keyed *order;
    int count;
} numbering;

static void renumber(numbering *of, int clusters, int32_t *labels, int64_t count,
                     int32_t *new_number)
{
    cof_sort_keyed(of->order, clusters);
    for (of->count = 0; of->count < clusters && of->order[of->count].key < INFINITY; of->count++)
        new_number[of->order[of->count].index] = of->count;
    for (int64_t i = 0; i < count; i++)
        labels[i] = new_number[labels[i]];
}

/* Largest first; of two alike, the one that begins first, so that a partition has one numbering. */
static void order_segments(const cof_fit *fit, cof_keyed *order)
{
    int64_t pixels = fit->image.data.rows;
    for (int r = 0; r < fit->segments; r++)
        order[r] = (cof_keyed){INFINITY, r};
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        double *key = &order[fit->segment_of[pixel]].key;
        *key = (*key == INFINITY ? (double)pixel / (double)pixels : *key) - 1;
    }
}

static int modality_of(const cof_fit *fit, int feature)
{
    int modality = 0;
    while (modality + 1 < fit->image.preparation.modality_count &&
           fit->image.preparation.modalities[modality + 1].first <= feature)
        modality++;
    return modality;
}

/* By modality, then by the segment that a module is highest in, which draws the means as a stair.
 */
static void order_modules(const cof_fit *fit, const numbering *segments, cof_keyed *order)
{
    for (int k = 0; k < fit->modules; k++)
        order[k] = (cof_keyed){INFINITY, k};
    for (int feature = 0; feature < fit->image.data.width; feature++) {
        int k = fit->module_of[feature], peak = 0;
        const double *means = fit->means + k * fit->segments;
        for (int r = 1; r < segments->count; r++)
            peak = means[segments->order[r].index] > means[segments->order[peak].index] ? r : peak;
        order[k].key = 1000.0 * modality_of(fit, feature) + 2 * peak -
                       atan(means[segments->order[peak].index]) / M_PI;
    }
}

static void reorder_rows(double *rows, int64_t width, const numbering *segments, int before,
                         cof_pool *pool)
{
    const double *old = cof_pool_copy(pool, rows, width * before, sizeof *rows);
    for (int r = 0; old && width > 0 && r < segments->count; r++)
        memcpy(rows + r * width, old + segments->order[r].index * width,
               (size_t)width * sizeof *rows);
}

static bool carry_over_means(cof_fit *fit, const numbering *segments, const numbering *modules)
{
    cof_segment_model *model = fit->model;
    cof_lens *lens = &model->lens;
    double *means = COF_NEW(fit->kept, double, (modules->count * segments->count));
    reorder_rows(model->means, model->signals, segments, fit->segments, &fit->pool);
    reorder_rows(model->weights, model->signals, segments, fit->segments, &fit->pool);
    reorder_rows(lens->means, lens->directions.width, segments, fit->segments, &fit->pool);
    reorder_rows(lens->weights, lens->directions.width, segments, fit->segments, &fit->pool);
    if (!means || fit->pool.failed)
        return false;
    for (int feature = 0; feature < fit->image.data.width; feature++) {
        const cof_modality *modality =
            fit->image.preparation.modalities + modality_of(fit, feature);
        int k = fit->module_of[feature];
        const double *stored = fit->means + modules->order[k].index * fit->segments;
        for (int r = 0; r < segments->count; r++)
            means[k * segments->count + r] =
                modality->centre + modality->unit * stored[segments->order[r].index];
    }
    fit->result->means = means;
    fit->result->segments = model->segments = segments->count;
    fit->result->modules = modules->count;
    return true;
}

/* Cohen's d: the gap between the means inside and outside, over their pooled standard deviation. */
static double effect_size(double inside, double size, double sum, double squares, double pixels)
{
    double rest = pixels - size, scatter = squares - sum * sum / pixels;
    if (rest == 0 || scatter <= 1e-12 * squares)
        return 0;
    double gap = inside / size - (sum - inside) / rest;
    double within = fmax(scatter - gap * gap * size * rest / pixels, 1e-8 * scatter);
    return gap / sqrt(within / fmax(pixels - 2, 1));
}

static bool find_markers(cof_fit *fit)
{
    const cof_skinny *data = &fit->image.data;
    int64_t segments = fit->result->segments;
    cof_totals totals;
    cof_totals_new(&totals, data, (int)segments, &fit->pool);
    double *squares = COF_NEW(&fit->pool, double, data->stride);
    double *profiles = COF_NEW(fit->kept, double, (data->width * segments));
    double *effects = COF_NEW(fit->kept, double, (data->width * segments));
    if (fit->pool.failed || fit->kept->failed || !cof_rows_products(data, data, squares, fit->job))
        return false;
    cof_totals_update(&totals, fit->segment_of, fit->job);
    for (int i = 0; i < data->width; i++) {
        const cof_modality *modality = fit->image.preparation.modalities + modality_of(fit, i);
        double sum = 0;
        for (int64_t r = 0; r < segments; r++)
            sum += totals.sums[r * data->stride + i];
        for (int64_t r = 0; r < segments; r++) {
            double inside = totals.sums[r * data->stride + i];
            profiles[i * segments + r] =
                modality->centre + modality->unit * inside / totals.sizes[r];
            effects[i * segments + r] =
                effect_size(inside, totals.sizes[r], sum, squares[i], (double)data->rows);
        }
    }
    fit->result->profiles = profiles;
    fit->result->effects = effects;
    return true;
}

static void carry_over_noise(cof_fit *fit)
{
    const cof_preparation *preparation = &fit->image.preparation;
    for (int number = 0; number < preparation->modality_count; number++) {
        const cof_modality *modality = preparation->modalities + number;
        fit->tau[number] *= modality->unit * modality->unit;
        fit->result->tau += fit->tau[number] * modality->features / fit->image.data.width;
    }
    fit->result->modality_tau = fit->tau;
}

cof_status cof_fit_describe(cof_fit *fit, cof_error *error)
{
    numbering segments = {COF_NEW(&fit->pool, cof_keyed, fit->segments), 0};
    numbering modules = {COF_NEW(&fit->pool, cof_keyed, fit->modules), 0};
    int32_t *new_number = COF_NEW(&fit->pool, int32_t, COF_MAX(fit->segments, fit->modules));
    if (fit->pool.failed)
        return COF_FAIL_MEMORY(error);
    order_segments(fit, segments.order);
    renumber(&segments, fit->segments, fit->segment_of, fit->image.data.rows, new_number);
    order_modules(fit, &segments, modules.order);
    renumber(&modules, fit->modules, fit->module_of, fit->image.data.width, new_number);
    carry_over_noise(fit);
    fit->result->module_of = fit->module_of;
    fit->result->feature_confidence = fit->feature_confidence;
    bool ok = carry_over_means(fit, &segments, &modules) && find_markers(fit) &&
              cof_place_pixels(fit->result, &fit->image.layout, fit->segment_of,
                               fit->pixel_confidence, fit->kept);
    return ok ? COF_OK : COF_FAIL_MEMORY(error);
}
