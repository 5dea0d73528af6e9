#include "latent_views.h"

#include "base/random.h"
#include "check.h"

cof_views planted_views(int64_t samples, int64_t features, double noise, double zero_share,
                        uint64_t seed, cof_pool *pool)
{
    cof_random random = cof_random_stream(seed, 0);
    cof_view *items = COF_NEW(pool, cof_view, PLANTED_VIEWS);
    double *scores = COF_NEW(pool, double, (samples * PLANTED_RANK));
    require(items && scores, "out of memory");
    for (int64_t at = 0; at < samples * PLANTED_RANK; at++)
        scores[at] = cof_random_normal(&random) * (2 - 0.5 * (double)(at % PLANTED_RANK));
    for (int v = 0; v < PLANTED_VIEWS; v++) {
        int64_t columns = features - 3 * v;
        double *values = COF_NEW(pool, double, (samples * columns));
        require(values, "out of memory");
        for (int64_t j = 0; j < columns; j++) {
            double loadings[PLANTED_RANK] = {0}, mean = cof_random_normal(&random);
            for (int k = 0; k < PLANTED_RANK - v; k++)
                loadings[k] = cof_random_normal(&random) / 2;
            for (int64_t n = 0; n < samples; n++) {
                double value = mean + noise * (1 + (double)(j % 3)) * cof_random_normal(&random);
                for (int k = 0; k < PLANTED_RANK; k++)
                    value += scores[n * PLANTED_RANK + k] * loadings[k];
                values[n * columns + j] = cof_random_uniform(&random) < zero_share ? 0 : value;
            }
        }
        items[v] =
            (cof_view){.matrix = {samples, columns, COF_FLOAT64, .values = values},
                       .preprocessing = {COF_NORMALIZE_NONE, COF_TRANSFORM_NONE, COF_SCALE_NONE}};
    }
    return (cof_views){PLANTED_VIEWS, items, samples};
}

cof_view *view_of(const cof_views *views, int view)
{
    return (cof_view *)&views->items[view];
}

double *entry_of(const cof_views *views, int view, int64_t row, int64_t column)
{
    const cof_matrix *matrix = &views->items[view].matrix;
    return (double *)matrix->values + row * matrix->columns + column;
}

static void store(cof_matrix *matrix, storage kind, cof_pool *pool)
{
    const double *source = matrix->values;
    int64_t size = matrix->rows * matrix->columns, stored = 0;
    bool sparse = kind >= FLOAT_SPARSE, wide = kind == DOUBLE_ROWS || kind == DOUBLE_SPARSE;
    double *doubles = COF_NEW(pool, double, size);
    float *floats = COF_NEW(pool, float, size);
    int32_t *indices = COF_NEW(pool, int32_t, size);
    int64_t *starts = COF_NEW(pool, int64_t, matrix->rows + 1);
    require(!pool->failed, "out of memory");
    for (int64_t at = 0; at < size; at++) {
        int64_t row = at / matrix->columns, column = at % matrix->columns;
        int64_t place = kind == FLOAT_COLUMNS ? column * matrix->rows + row : stored;
        floats[place] = (float)(doubles[place] = source[at]);
        indices[place] = (int32_t)column;
        starts[row + 1] = stored += !sparse || source[at] != 0;
    }
    matrix->type = wide ? COF_FLOAT64 : COF_FLOAT32;
    matrix->values = wide ? (void *)doubles : floats;
    matrix->column_major = kind == FLOAT_COLUMNS;
    matrix->row_starts = sparse ? starts : NULL;
    matrix->column_indices = sparse ? indices : NULL;
}

cof_views stored_as(const cof_views *views, storage kind, cof_pool *pool)
{
    cof_view *items = cof_pool_copy(pool, views->items, views->count, sizeof *items);
    require(items, "out of memory");
    for (int v = 0; v < views->count; v++)
        store(&items[v].matrix, kind, pool);
    return (cof_views){views->count, items, views->samples};
}

cof_latent_options options_for(cof_latent_method method, int rank)
{
    cof_latent_options options;
    cof_latent_options_init(&options, method);
    options.rank = rank;
    options.starts = 1;
    return options;
}

cof_latent *fitted(const cof_views *views, cof_latent_options options)
{
    cof_latent *fit;
    assert_ok(cof_latent_fit(views, &options, &(cof_run){.threads = 1}, &fit, &error));
    return fit;
}

double largest_difference(const double *a, const double *b, int64_t count)
{
    double difference = 0, size = 1e-300;
    for (int64_t at = 0; at < count; at++) {
        difference = isfinite(a[at] - b[at]) ? fmax(difference, fabs(a[at] - b[at])) : INFINITY;
        size = fmax(size, fabs(b[at]));
    }
    return difference / size;
}
