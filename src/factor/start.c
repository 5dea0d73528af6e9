#include "factor/start.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "matrix/gaps.h"
#include "matrix/pass.h"

#include <math.h>

static double observed_share(const cof_data *data)
{
    return fmax(1 - (double)data->missing_count / (double)data->rows / (double)data->columns, 1e-9);
}

static void draw_terms(const cof_data *data, cof_model *model, int first_term, double share,
                       uint64_t seed)
{
    double mean = data->sum / (double)data->rows / (double)data->columns / observed_share(data);
    double size = 2 * pow(share * mean / model->rank, 1.0 / model->order);
    for (int mode = 0; mode < model->order; mode++) {
        const cof_factor *factor = &model->factors[mode];
        cof_random random = cof_random_stream(seed, (uint64_t)mode);
        for (int64_t row = 0; !factor->fixed && row < factor->values.rows; row++)
            for (int term = first_term; term < model->rank; term++)
                cof_skinny_row(&factor->values, row)[term] =
                    (float)(size * cof_random_uniform(&random));
    }
}

void cof_start_at_random(const cof_data *data, cof_model *model, uint64_t seed)
{
    draw_terms(data, model, 0, 1, seed);
}

/* The outer product of the margins, over the total to the power count - 1, keeps those margins. */
void cof_start_from_joint(const float *joint, cof_factor *factors, int count, int term)
{
    int64_t length = 1, outer = 1;
    double total = 0;
    for (int mode = 0; mode < count; mode++)
        length *= factors[mode].values.rows;
    for (int64_t i = 0; count > 1 && i < length; i++)
        total += joint[i];
    double scale = total > 0 ? pow(total, 1.0 / count - 1) : 1;
    for (int mode = 0; mode < count; mode++) {
        const cof_skinny *values = &factors[mode].values;
        int64_t inner = length / outer / values->rows;
        for (int64_t row = 0; !factors[mode].fixed && row < values->rows; row++) {
            double sum = 0;
            for (int64_t n = 0; n < outer; n++)
                for (int64_t i = 0; i < inner; i++)
                    sum += joint[(n * values->rows + row) * inner + i];
            cof_skinny_row(values, row)[term] = (float)(sum * scale);
        }
        outer *= values->rows;
    }
}

static void sum_squares_by_sign(const cof_skinny *vectors, double *positive, double *negative)
{
    for (int64_t row = 0; row < vectors->rows; row++)
        for (int term = 0; term < vectors->width; term++) {
            double value = cof_skinny_row(vectors, row)[term], part = value > 0 ? value : 0;
            positive[term] += part * part;
            negative[term] += (value - part) * (value - part);
        }
}

cof_status cof_start_from_vectors(const cof_data *data, const cof_truncated_svd *svd,
                                  cof_model *model, uint64_t seed, cof_error *error)
{
    const cof_skinny *vectors[2] = {&svd->left, &svd->right};
    int split = cof_model_row_modes(model, data), width = svd->left.width, term = 0;
    cof_pool pool = {0};
    float *joint = COF_NEW(&pool, float, COF_MAX(data->rows, data->columns));
    double *squares = COF_NEW(&pool, double, 4 * width); /* by sign, side and term */
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    for (int side = 0; side < 2; side++)
        sum_squares_by_sign(vectors[side], squares + side * width, squares + (2 + side) * width);
    for (; term < COF_MIN(model->rank, width) && svd->values[term] > 0; term++) {
        const double *of_term = squares + term;
        bool negative = of_term[2 * width] * of_term[3 * width] > of_term[0] * of_term[width];
        of_term += negative ? 2 * width : 0;
        double size = sqrt(svd->values[term] * sqrt(of_term[0] * of_term[width]));
        for (int side = 0; side < 2; side++) {
            double length = sqrt(of_term[side * width]);
            float scale = length > 0 ? (float)((negative ? -size : size) / length) : 0;
            for (int64_t row = 0; row < vectors[side]->rows; row++)
                joint[row] = COF_MAX(scale * cof_skinny_row(vectors[side], row)[term], 0);
            cof_start_from_joint(joint, model->factors + (side ? split : 0),
                                 side ? model->order - split : split, term);
        }
    }
    if (term < model->rank)
        draw_terms(data, model, term, 0.1, seed);
    cof_pool_free(&pool);
    return COF_OK;
}

cof_status cof_start_from_svd(const cof_data *data, cof_model *model, uint64_t seed, cof_job *job,
                              cof_error *error)
{
    cof_pool pool = {0};
    cof_truncated_svd svd;
    cof_svd_settings settings = {model->rank, 6, 1, seed};
    cof_status status = cof_data_svd(data, settings, &pool, job, &svd, error);
    if (status == COF_OK)
        status = cof_start_from_vectors(data, &svd, model, seed, error);
    cof_pool_free(&pool);
    return status;
}

bool cof_has_full_rank(const cof_data *data, const cof_model *model)
{
    for (int mode = 0; mode < model->order; mode++)
        if (model->factors[mode].l1 > 0 || model->factors[mode].l2 > 0)
            return false;
    return model->order == 2 && model->rank == COF_MIN(data->rows, data->columns) &&
           !cof_data_has_gaps(data);
}

cof_status cof_start_exactly(const cof_data *data, cof_model *model, cof_job *job, cof_error *error)
{
    int shorter = data->columns <= data->rows;
    const cof_skinny *identity = &model->factors[shorter].values;
    cof_skinny_clear(identity);
    for (int term = 0; term < model->rank; term++)
        cof_skinny_row(identity, term)[term] = 1;
    cof_data along = shorter ? *data : cof_data_transposed(data);
    return cof_data_multiply(&along, identity, job, &model->factors[!shorter].values, error);
}

void cof_start_off_zero(cof_model *model)
{
    double sums[COF_MAX_RANK];
    for (int mode = 0; mode < model->order; mode++) {
        const cof_skinny *values = &model->factors[mode].values;
        cof_column_sums(values, sums, NULL);
        for (int64_t row = 0; !model->factors[mode].fixed && row < values->rows; row++)
            for (int term = 0; term < model->rank; term++)
                cof_skinny_row(values, row)[term] +=
                    (float)(0.2 * sums[term] / (double)values->rows + 1e-9);
    }
}
