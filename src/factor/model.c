#include "factor/model.h"

#include "base/numbers.h"

cof_model cof_model_new(cof_pool *pool, int order, const int64_t *sizes, int rank)
{
    cof_model model = {.order = order, .rank = rank};
    for (int mode = 0; mode < order; mode++)
        model.factors[mode].values = cof_skinny_new(pool, sizes[mode], rank);
    return model;
}

cof_model cof_model_copy(cof_pool *pool, const cof_model *model)
{
    cof_model copy = *model;
    for (int mode = 0; mode < model->order; mode++) {
        cof_skinny *values = &copy.factors[mode].values;
        values->values =
            cof_pool_copy(pool, values->values, values->rows * values->stride, sizeof(float));
    }
    return copy;
}

void cof_model_assign(const cof_model *source, const cof_model *target)
{
    for (int mode = 0; mode < target->order; mode++)
        if (!target->factors[mode].fixed)
            cof_skinny_copy(&source->factors[mode].values, &target->factors[mode].values);
}

int cof_model_row_modes(const cof_model *model, const cof_data *data)
{
    int modes = 1;
    for (int64_t rows = model->factors[0].values.rows; rows < data->rows; modes++)
        rows *= model->factors[modes].values.rows;
    return modes;
}

int64_t cof_unfolded_rows(int order, const int64_t *sizes)
{
    int64_t rows = sizes[0], columns = 1;
    for (int mode = 1; mode < order; mode++)
        columns *= sizes[mode];
    for (int mode = 1; mode < order - 1 && rows * sizes[mode] < columns; mode++) {
        rows *= sizes[mode];
        columns /= sizes[mode];
    }
    return rows;
}

void cof_khatri_rao(const cof_factor *factors, int count, int skipped, const cof_skinny *product)
{
    int stride = product->stride;
    int64_t filled = 1;
    for (int j = 0; j < product->width; j++)
        product->values[j] = 1;
    /* Each factor multiplies the rows so far, from the last, so that none is overwritten early. */
    for (int mode = count - 1; mode >= 0; mode--) {
        if (mode == skipped)
            continue;
        const cof_skinny *factor = &factors[mode].values;
        for (int64_t i = factor->rows - 1; i >= 0; i--) {
            const float *weights = cof_skinny_row(factor, i);
            for (int64_t row = 0; row < filled; row++) {
                const float *source = cof_skinny_row(product, row);
                float *target = cof_skinny_row(product, i * filled + row);
                for (int j = 0; j < stride; j += 8)
#pragma omp simd
                    for (int lane = 0; lane < 8; lane++)
                        target[j + lane] = source[j + lane] * weights[j + lane];
            }
        }
        filled *= factor->rows;
    }
}

void cof_column_sums(const cof_skinny *matrix, double *sums, double *squares)
{
    for (int j = 0; j < matrix->width; j++) {
        if (sums)
            sums[j] = 0;
        if (squares)
            squares[j] = 0;
    }
    for (int64_t row = 0; row < matrix->rows; row++) {
        const float *values = cof_skinny_row(matrix, row);
        for (int j = 0; sums && j < matrix->width; j++)
            sums[j] += values[j];
        for (int j = 0; squares && j < matrix->width; j++)
            squares[j] += (double)values[j] * values[j];
    }
}

double cof_factor_penalty(const cof_factor *factor)
{
    if (factor->l1 == 0 && factor->l2 == 0)
        return 0;
    const float *values = factor->values.values;
    double sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares)
    for (int64_t i = 0; i < factor->values.rows * factor->values.stride; i++) {
        sum += values[i];
        squares += (double)values[i] * values[i];
    }
    return factor->l1 * sum + factor->l2 * squares / 2;
}
