#include "cocluster/leftover.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

/* Of a feature's variance; the estimate of its noise is too rough to go lower. */
static const double least_noise = 0.05;

/* Fill `links` with G'WG and return its sum. */
static double count_links(const cof_leftover *of, const int32_t *labels, int segments)
{
    double total = 0;
    memset(of->links, 0, (size_t)segments * segments * sizeof *of->links);
    for (int32_t pixel = 0; pixel < of->image->layout.count; pixel++) {
        cof_stencil row = cof_stencil_at(&of->image->graph, pixel);
        for (int32_t i = 0; i < row.length; i++) {
            of->links[labels[pixel] * segments + labels[pixel + row.offsets[i]]] += row.weights[i];
            total += row.weights[i];
        }
    }
    return total;
}

/* Per feature, (x - Gm)'W(x - Gm) over a pixel's usual weight of links. */
static void measure_parts(cof_leftover *of, const int32_t *labels, int segments, cof_job *job)
{
    const cof_skinny *data = &of->image->data;
    cof_totals_update(&of->own, labels, job);
    cof_totals_update(&of->linked, labels, job);
    double scale = (double)data->rows / fmax(count_links(of, labels, segments), 1);
    for (int64_t i = 0; i < data->width; i++) {
        double means[COF_MAX_CLUSTERS], sum = of->products[i];
        for (int64_t r = 0; r < segments; r++) {
            means[r] = of->own.sums[r * data->stride + i] / COF_MAX(of->own.sizes[r], 1);
            sum -= 2 * means[r] * of->linked.sums[r * data->stride + i];
            for (int64_t s = 0; s <= r; s++)
                sum += (s < r ? 2 : 1) * of->links[r * segments + s] * means[r] * means[s];
        }
        of->parts[i] = scale * sum;
    }
}

bool cof_leftover_new(cof_leftover *leftover, const cof_image *image, int most_segments,
                      cof_pool *pool, cof_job *job)
{
    const cof_skinny *data = &image->data;
    cof_skinny linked = cof_skinny_new(pool, data->rows, data->width);
    const int32_t *one_segment = COF_NEW(pool, int32_t, data->rows);
    *leftover = (cof_leftover){.image = image,
                               .products = COF_NEW(pool, double, data->stride),
                               .weights = COF_NEW(pool, double, data->stride),
                               .links = COF_NEW(pool, double, (most_segments * most_segments)),
                               .parts = COF_NEW(pool, double, data->stride)};
    cof_totals_new(&leftover->own, data, most_segments, pool);
    cof_totals_new(&leftover->linked, &linked, most_segments, pool);
    if (pool->failed)
        return false;
    cof_rows_filter(data, &image->graph, &linked, job);
    if (!cof_rows_products(data, &linked, leftover->products, job) ||
        !cof_rows_products(data, data, leftover->weights, job))
        return false;
    measure_parts(leftover, one_segment, 1, job);
    double pixels = (double)data->rows;
    for (int i = 0; i < data->width; i++) {
        double squares = leftover->weights[i];
        double scatter = squares - leftover->own.sums[i] * leftover->own.sums[i] / pixels;
        bool counts = scatter > 1e-6 * squares && !cof_is_patchy(image, i);
        leftover->weights[i] =
            counts ? pixels / fmax(scatter - leftover->parts[i], least_noise * scatter) : 0;
        leftover->features += counts;
    }
    const double links_per_pixel = 6;
    leftover->standard_error = sqrt(2 * pixels * leftover->features / links_per_pixel);
    return true;
}

double cof_leftover_of(cof_leftover *leftover, const int32_t *labels, int segments, cof_job *job)
{
    measure_parts(leftover, labels, segments, job);
    double sum = 0;
    for (int i = 0; i < leftover->image->data.width; i++)
        sum += leftover->weights[i] * leftover->parts[i];
    return sum;
}
