#include "workflow/segment_images.h"

#include "base/numbers.h"
#include "base/random.h"
#include "io/decimal.h"
#include "matrix/view.h"

#include <math.h>

enum {
    AVERAGED_PIXELS = 2000,
    TRACE_BINS = 2000
};

typedef struct spectrum_rows {
    int64_t count;
    double *masses, *intensities;
    const char **features;
    int32_t *modules, *segments;
} spectrum_rows;

static void add_point(spectrum_rows *rows, double mass, double intensity)
{
    rows->modules[rows->count] = rows->segments[rows->count] = -1;
    rows->masses[rows->count] = mass;
    rows->intensities[rows->count++] = intensity;
}

/* The lowest and the highest point of each bin draw the same line as all of them. */
static void add_trace(spectrum_rows *rows, const cof_mean_spectrum *trace)
{
    double low = trace->masses[0], width = (trace->masses[trace->count - 1] - low) / TRACE_BINS;
    for (int64_t bin = 1, i = 0; bin <= TRACE_BINS; bin++) {
        int64_t first = i, least = i, most = i;
        for (; i < trace->count &&
               (bin == TRACE_BINS || trace->masses[i] < low + (double)bin * width);
             i++) {
            least = trace->values[i] < trace->values[least] ? i : least;
            most = trace->values[i] > trace->values[most] ? i : most;
        }
        int64_t ends[2] = {COF_MIN(least, most), COF_MAX(least, most)};
        for (int k = 0; i > first && k < 1 + (least != most); k++)
            add_point(rows, trace->masses[ends[k]], trace->values[ends[k]]);
    }
}

/* `after` is where the search goes on from, since peaks come by rising mass. */
static double height_at(const cof_mean_spectrum *trace, double mass, int64_t *after)
{
    *after = *after > 0 && trace->masses[*after - 1] > mass ? 0 : *after;
    while (*after + 1 < trace->count && trace->masses[*after] < mass)
        ++*after;
    return COF_MAX(trace->values[*after], trace->values[COF_MAX(*after - 1, 0)]);
}

static double *mean_intensities(const cof_matrix *table, cof_pool *pool)
{
    double *means = COF_NEW(pool, double, table->columns),
           *row = COF_NEW(pool, double, table->columns);
    int64_t count = COF_MIN(table->rows, AVERAGED_PIXELS);
    cof_random random = {0};
    for (int64_t i = 0; i < count && !pool->failed; i++) {
        cof_matrix_row(
            table, i * table->rows / count + cof_random_below(&random, table->rows / count), row);
        for (int64_t j = 0; j < table->columns; j++)
            means[j] += isnan(row[j]) ? 0 : row[j] / (double)count;
    }
    return means;
}

void cof_result_spectrum(cof_result *result, const cof_coclustering *fit, const cof_study *study)
{
    if (!study->datasets[0]->peaks)
        return;
    cof_pool pool = {0};
    const cof_mean_spectrum *trace = &study->datasets[0]->mean_spectrum;
    int64_t features = study->tables->columns, room = features + 2 * TRACE_BINS;
    const double *means = trace->count > 0 ? NULL : mean_intensities(study->tables, &pool);
    spectrum_rows rows = {0,
                          COF_NEW(&pool, double, room),
                          COF_NEW(&pool, double, room),
                          COF_NEW(&pool, const char *, room),
                          COF_NEW(&pool, int32_t, room),
                          COF_NEW(&pool, int32_t, room)};
    for (int64_t j = 0, after = 0; j < features && !pool.failed; j++) {
        double mass;
        if (!cof_parse_number(study->views->features[j], &mass))
            continue;
        const double *profile = fit->profiles + j * fit->segments;
        int32_t highest = 0;
        for (int r = 1; r < fit->segments; r++)
            highest = profile[r] > profile[highest] ? r : highest;
        add_point(&rows, mass, means ? means[j] : height_at(trace, mass, &after));
        rows.features[rows.count - 1] = study->views->features[j];
        rows.modules[rows.count - 1] = fit->module_of[j];
        rows.segments[rows.count - 1] = highest;
    }
    if (trace->count > 0 && !pool.failed)
        add_trace(&rows, trace);
    cof_result_check_memory(result, pool.failed);
    cof_result_table(result, COF_SPECTRUM_FILE,
                     COF_CSV_TABLE(rows.count, {"mz", .doubles = rows.masses},
                                   {"intensity", .doubles = rows.intensities},
                                   {"feature", .texts = rows.features},
                                   {"module", .labels = rows.modules},
                                   {"segment", .labels = rows.segments}));
    cof_pool_free(&pool);
}
